"""Hears the type checker on a patch: first on the head, then, for what is worth it, on types and the base."""

import ast
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.frameworks.orm.migration_paths import is_in_history
from blastradius.model.report import Notice
from blastradius.rules.broken_code.witness.complaints import Complaint, complaint_of
from blastradius.semantic.definitions import declared_value
from blastradius.semantic.program import Program
from blastradius.semantic.python_versions import oldest_python
from blastradius.semantic.witness.checker import Check, Diagnostic, WitnessError
from blastradius.semantic.witness.staging import Stage, stage_for
from blastradius.semantic.witness.types import answers_in, with_questions
from blastradius.semantic.word_search import search_files
from blastradius.syntax.ancestry import holder_of, module_of, span_of, statement_of
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.qualified import real_name
from blastradius.syntax.structure import head_key, structure_key
from blastradius.syntax.symbols import Symbol

# The checker's stubs describe no older Python than the first. The second is for a project that names none.
_OLDEST_KNOWN, _USUAL = (3, 10), (3, 13)
# Where the code itself contradicts a type, the checker's other conclusions from it are worth nothing.
_CONTRADICTIONS = ("bad-assignment", "bad-function-definition")


class Heard(NamedTuple):
    """A complaint that the base does not draw, with the whole type of each of its subjects."""

    complaint: Complaint
    types: list[str]
    sees_libraries: bool


class _Hearing(NamedTuple):
    stage: Stage
    check: Check
    sees_libraries: bool


class Testimony:
    """The checker starts at once, for each service that the patch touches, and works beside the rules.

    The installed packages get a hearing of their own, so that their types add nothing to the first unvetted.
    """

    def __init__(self, patch: Patch) -> None:
        self._patch = patch
        self._checks = ExitStack()
        self._hearings: list[_Hearing] = []
        services: dict[str, list[str]] = {}
        for path in _worth_checking(patch):
            services.setdefault(patch.head.layout.project_of(path), []).append(path)
        try:
            for paths in patch.cuts.first(services.values(), "few", "projects of the repository"):
                stage = stage_for(patch.head, paths)
                if staged := [path for path in paths if path in stage.contents]:
                    for sees_libraries in (False, True) if patch.head.environment else (False,):
                        check = self._start(stage, staged, sees_libraries)
                        self._hearings.append(_Hearing(stage, check, sees_libraries))
        except WitnessError as error:
            self._give_up(error)

    def close(self) -> None:
        self._checks.close()

    def heard(
        self, is_worth_asking: Callable[[Complaint], bool], sees_libraries: bool = False
    ) -> list[Heard]:
        """Waits for the checker. Only complaints that pass the test cost a second round."""
        hearings = [hearing for hearing in self._hearings if hearing.sees_libraries == sees_libraries]
        try:
            return [heard for hearing in hearings for heard in self._hear(hearing, is_worth_asking)]
        except WitnessError as error:
            self._give_up(error)
            return []

    def _start(self, stage: Stage, paths: list[str], sees_libraries: bool) -> Check:
        head, folders = self._patch.head, []
        if sees_libraries and head.environment:
            from blastradius.semantic.witness.libraries import libraries_of

            stage, folders = libraries_of(head).shielded(stage), [*map(str, head.environment.site_packages)]
        return self._checks.enter_context(
            closing(Check(stage, paths, checked_version(head, paths[0]), folders))
        )

    def _give_up(self, error: WitnessError) -> None:
        self._hearings = []
        message = f"the type checker, pyrefly, {error}. Faults that only its types show may be missing"
        self._patch.notices.append(Notice("blind-spot", message))

    def _hear(self, hearing: _Hearing, is_worth_asking: Callable[[Complaint], bool]) -> Iterator[Heard]:
        patch, diagnostics = self._patch, hearing.check.diagnostics()
        doubted = _contradicted(patch.head, diagnostics)
        complaints = [
            complaint
            for complaint in _merged(_complaints(patch.head, diagnostics))
            if (complaint.kind in ("member", "call", "callback") or holder_of(complaint.node) not in doubted)
            and is_worth_asking(complaint)
        ]
        if not complaints:
            return
        subjects = list(
            dict.fromkeys(subject for complaint in complaints for subject, _ in complaint.subjects)
        )
        asked = sorted({module_of(subject).path for subject in subjects})
        start = partial(self._start, sees_libraries=hearing.sees_libraries)
        questions = start(with_questions(hearing.stage, subjects), asked) if subjects else None
        old_paths = _earlier_homes(patch, complaints)
        before = start(stage_for(patch.base, old_paths), old_paths).diagnostics() if old_paths else []
        answers = answers_in(questions.diagnostics()) if questions else {}
        types = {subject: answers.get(number, "Unknown") for number, subject in enumerate(subjects)}
        known = {key for complaint in _complaints(patch.base, before) for key in _identities(complaint)}
        for complaint in complaints:
            if known.isdisjoint(_identities(complaint)):
                yield Heard(
                    complaint, [types[subject] for subject, _ in complaint.subjects], hearing.sees_libraries
                )


def checked_version(program: Program, path: str) -> tuple[int, int]:
    """The Python whose standard library the file is held against."""
    return max(oldest_python(program, path) or _USUAL, _OLDEST_KNOWN)


def _worth_checking(patch: Patch) -> list[str]:
    """The changed files and the users of what changed; not tests, which their author runs anyway."""
    head = patch.head
    edited = {change.symbol.path for change in patch.source_changes if change.head}
    paths = [
        module.path
        for before, module in patch.changed_modules
        if module
        and (module.path in edited or not before or before.outline.imports != module.outline.imports)
    ]
    moved = [change for change in patch.source_changes if _moves_a_contract(change)]
    users = {path for change in moved if change.base for path in _users(head, change)} - {*paths}
    if users:
        paths += search_files(
            head,
            [path for path in users if _is_checkable(head, path)],
            moved[0].symbol.path,
            "some",
            "users of what changed, for the type checker",
        )
    return [
        path
        for path in paths
        if _is_checkable(head, path)
        and not (outline := head.files.module(path).outline).problem
        and not outline.caveat
    ]


def _is_checkable(program: Program, path: str) -> bool:
    return path.endswith(".py") and not program.layout.is_test(path) and not is_in_history(path)


def _moves_a_contract(change: SymbolChange) -> bool:
    """What our own inference may not follow: a member that goes or takes other arguments, or a new type."""
    base, head = change.base, change.head
    if base is None or base.is_local or base.is_special:
        return False
    if head is None or head.name != base.name or (change.signatures and change.signatures.may_break_calls):
        return base.owner is not None
    if base.kind == head.kind == "variable" and _made_as(base) != _made_as(head):
        return True
    annotations = [
        symbol.function.returns
        if symbol.function
        else getattr(symbol.node and statement_of(symbol.node), "annotation", None)
        for symbol in (base, head)
    ]
    return None not in annotations and len(set(map(structure_key, annotations))) > 1


def _made_as(variable: Symbol) -> object:
    """Differs where the value may be of another class, as a `Path(...)` in the place of a string."""
    value = declared_value(variable)
    if isinstance(value, ast.Constant):
        return type(value.value)
    rows = {len(row.elts) for row in getattr(value, "elts", ()) if isinstance(row, ast.Tuple)}
    return type(value), real_name(value) if isinstance(value, ast.Call) else "", rows


def _users(program: Program, change: SymbolChange) -> frozenset[str]:
    """A common name says little, so then the file must also speak of the class."""
    assert change.base is not None
    name, owner = change.base.name, change.base.owner
    paths = program.files.containing(name, WordContext.AFTER_DOT) if owner else program.files.containing(name)
    if owner and not program.is_rare_name(name):
        return paths & (program.files.containing(owner.name) | program.files.containing(owner.name.lower()))
    return paths


def _complaints(program: Program, diagnostics: list[Diagnostic]) -> Iterator[Complaint]:
    for diagnostic in diagnostics:
        module = program.module(diagnostic.span.path)
        if module and (complaint := complaint_of(module, diagnostic)):
            yield complaint


def _merged(complaints: Iterator[Complaint]) -> list[Complaint]:
    """The checker complains once for each member of a union."""
    merged: dict[tuple[ast.AST, str], Complaint] = {}
    for complaint in complaints:
        first = merged.setdefault((complaint.node, complaint.kind), complaint)
        pairs = zip(first.subjects, complaint.subjects, strict=False)
        merged[complaint.node, complaint.kind] = first._replace(
            subjects=tuple((one[0], one[1] | other[1]) for one, other in pairs)
        )
    return list(merged.values())


def _contradicted(program: Program, diagnostics: list[Diagnostic]) -> set[object]:
    return {
        module.symbol_at(diagnostic.span.line)
        for diagnostic in diagnostics
        if (diagnostic.kind in _CONTRADICTIONS and "`None`" not in diagnostic.text[:20])
        or "in function `dict.__setitem__`" in diagnostic.text
        or "in function `list.append`" in diagnostic.text
        if (module := program.module(diagnostic.span.path))
    }


def _earlier_homes(patch: Patch, complaints: list[Complaint]) -> list[str]:
    """The base's files that the flagged code stood in, also before it moved."""
    paths = {module_of(complaint.node).path for complaint in complaints}
    for complaint in complaints:
        if before := patch.counterpart(holder_of(complaint.node)):
            paths.add(before.path)
        paths.update(module_of(origin).path for origin in patch.origins(statement_of(complaint.node)))
    return sorted(
        path for path in paths if (module := patch.base.module(path)) and not module.outline.problem
    )


def _identities(complaint: Complaint) -> tuple[object, ...]:
    """The same words anywhere in the file, or the same objection to the same code, are the same old fault."""
    words = complaint.diagnostic.text.partition("\n")[0]
    statement = head_key(statement_of(complaint.node))
    is_specific = complaint.kind != "operation" and "NoneType" not in words
    place = span_of(complaint.node).path if is_specific else holder_of(complaint.node).qualname
    return (place, words), (
        statement,
        complaint.kind,
        complaint.name.rpartition(".")[2],
        complaint.parameter[0],
        complaint.wording,
    )
