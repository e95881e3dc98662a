"""The misfits of wiring that a patch introduces, from the verdicts on both revisions."""

import ast
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks.callbacks.verdicts import Verdict
from blastradius.model.report import Edit
from blastradius.rules.shared.evidence import Evidence, edit
from blastradius.semantic.plain_files import file_text
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import Span, span_of, text_of
from blastradius.syntax.symbols import Symbol


def new_misfits(patch: Patch, judge: Callable[[Program], Iterable[Verdict]]) -> Iterator[Evidence]:
    """The head's misfits that the base did not have. The base is judged only if the head has any."""
    misfits = [verdict for verdict in judge(patch.head) if verdict.problem]
    earlier: dict[Hashable, list[Verdict]] = {}
    for verdict in judge(patch.base) if misfits else ():
        earlier.setdefault(tuple(_in_head(patch, part) for part in verdict.key), []).append(verdict)
    counts = Counter(verdict.key for verdict in misfits)
    told: set[Hashable] = set()
    for misfit in misfits:
        before = earlier.get(misfit.key, [])
        fitted = next((verdict for verdict in before if not verdict.problem), None)
        old = [_line(patch.base, verdict) for verdict in before if verdict.problem]
        if misfit.needs_precedent and not fitted:
            if misfit.suspicion is None:
                continue
            misfit = misfit._replace(problem=misfit.problem + misfit.suspicion, confidence="likely")
        if misfit.is_echo or (misfit.at, misfit.cause) in told:
            continue
        if old and (counts[misfit.key] <= len(old) or _line(patch.head, misfit) in old):
            continue
        told.add((misfit.at, misfit.cause))
        successor = _successor(patch, fitted, misfit) if fitted else ""
        is_news = successor and misfit.spelled and f"'{successor}'" not in misfit.problem
        yield Evidence(
            misfit.at,
            misfit.problem + (f" (it is now '{successor}')" if is_news else ""),
            fitted.cause if fitted and isinstance(misfit.cause, str) else misfit.cause,
            misfit.confidence,
            edits=_renaming(misfit, successor) if successor and misfit.confidence == "certain" else (),
        )


def _in_head(patch: Patch, part: Hashable) -> Hashable:
    is_old = isinstance(part, Symbol) and not patch.is_in_head(part.module)
    return (patch.counterpart(part) or part) if is_old and isinstance(part, Symbol) else part


def _line(program: Program, verdict: Verdict) -> str:
    at = span_of(verdict.at) if isinstance(verdict.at, ast.AST) else verdict.at
    module = program.module(at.path)
    lines = module.lines if module else file_text(program, at.path).split("\n")
    return "".join(lines[at.line - 1 : at.line]).strip()


def _successor(patch: Patch, fitted: Verdict, misfit: Verdict) -> str:
    """The one new name that stands for what the lost name stood for."""
    if misfit.name not in fitted.known or misfit.name in misfit.known:
        return ""
    meaning = _in_head(patch, fitted.known[misfit.name])
    names = [name for name, other in misfit.known.items() if other == meaning and name not in fitted.known]
    return names[0] if len(names) == 1 else ""


def _renaming(misfit: Verdict, successor: str) -> tuple[Edit, ...]:
    spelled, name = misfit.spelled, misfit.name
    if spelled is None:
        return ()
    if isinstance(spelled, Span):
        span, offset = spelled, 0
    elif isinstance(spelled, ast.Attribute):
        span, offset = span_of(spelled), text_of(spelled).rfind(name)
    else:
        span, offset = span_of(spelled), text_of(spelled).find(name)
    if offset < 0 or (span.line != span.end_line and not isinstance(spelled, ast.keyword)):
        return ()
    column = span.column + offset
    return (edit(Span(span.path, span.line, column, span.line, column + len(name)), name, successor),)
