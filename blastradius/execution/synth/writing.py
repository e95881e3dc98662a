"""Lays drafts out as test files, one for each module under test."""

from __future__ import annotations

import re
import sys
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from blastradius.execution.synth.cases import as_method
from blastradius.execution.synth.drafts import Draft
from blastradius.execution.synth.placement import Placement
from blastradius.execution.synth.probes import FUTURE, needed_imports
from blastradius.execution.synth.style import Style
from blastradius.execution.verify.verdicts import Result
from blastradius.model.text import visible

_WIDTH = 100
_INDENT = "    "


@dataclass(frozen=True)
class Sheet:
    """One file. Its drafts have distinct names, and agree on every helper and import."""

    name: str
    drafts: tuple[Draft, ...]


def node_of(draft: Draft) -> str:
    owner = re.search(r"(?m)^class (\w+)", draft.owner)
    return f"{owner[1]}::{draft.name}" if owner else draft.name


def sheets_of(drafts: Iterable[Draft], placement: Placement) -> list[Sheet]:
    groups: dict[tuple[str, bool], list[list[Draft]]] = defaultdict(list)
    for draft in drafts:
        draft = as_method(draft, stem_of(draft.target.module), placement.runner.kind)
        draft = replace(draft, imports=needed_imports(draft.imports, _code_of(draft)))
        piles = groups[draft.target.module, draft.strategy == "endpoint"]
        pile = next((pile for pile in piles if all(_can_share(draft, other) for other in pile)), None)
        if pile is None:
            piles.append(pile := [])
        taken = sum(re.fullmatch(rf"{draft.name}(_\d+)?", other.name) is not None for other in pile)
        pile.append(replace(draft, name=f"{draft.name}_{taken + 1}") if taken else draft)
    return [
        Sheet(placement.free_name(stem_of(module)), tuple(pile))
        for (module, _), piles in groups.items()
        for pile in piles
    ]


def stem_of(module: str) -> str:
    return re.sub(r"\W", "_", module.rpartition(".")[2]).strip("_") or "module"


def text_of(sheet: Sheet, results: Mapping[str, Result], prelude: list[str], style: Style) -> str:
    """`results` are by node; before the verification there are none."""
    imports = {line for draft in sheet.drafts for line in draft.imports.values()} - set(prelude)
    path = sheet.drafts[0].target.symbol.path
    top = [
        _docstring(f"Tests for {path}, written by `blastradius synth`.", ""),
        FUTURE * (FUTURE in imports),
        "\n".join(prelude),
    ]
    blocks = list(dict.fromkeys(helper for draft in sheet.drafts for helper in draft.helpers))
    for owner in dict.fromkeys(draft.owner for draft in sheet.drafts):
        tests = [
            _test(draft, results.get(node_of(draft)), style) for draft in sheet.drafts if draft.owner == owner
        ]
        blocks += [owner + "\n" * (2 - owner.endswith(":")) + "\n\n".join(tests)] if owner else tests
    head = "\n\n".join(filter(None, [*top, *_import_blocks(imports - {FUTURE}, style.is_first_party)]))
    return style.quoted("\n\n\n".join([head, *blocks, *sheet.drafts[0].appendix]) + "\n")


def verdict_sentence(result: Result) -> str:
    return f"Verdict: {result.verdict} ({result.on_base} on base, {result.on_head} on head)."


def _code_of(draft: Draft) -> str:
    return "\n".join([*draft.helpers, draft.owner, draft.header, *draft.body, *draft.appendix])


def _can_share(one: Draft, other: Draft) -> bool:
    is_consistent = all(other.imports.get(name, line) == line for name, line in one.imports.items())
    return is_consistent and (one.helpers, one.owner, one.appendix) == (
        other.helpers,
        other.owner,
        other.appendix,
    )


def _test(draft: Draft, result: Result | None, style: Style) -> str:
    indent = _INDENT if draft.owner else ""
    about = [draft.about, verdict_sentence(result)] if result else [draft.about]
    body = [style.wrapped(statement, _WIDTH - len(indent + _INDENT)) for statement in draft.body]
    lines = textwrap.indent("\n".join([_docstring("\n\n".join(about), indent + _INDENT), *body]), _INDENT)
    return textwrap.indent(f"{draft.header.replace('{name}', draft.name)}\n{lines}", indent)


def _docstring(text: str, indent: str) -> str:
    """The text quotes the project's messages, so nothing in it may end the string."""
    paragraphs = (visible(part).replace("\\", "\\\\").replace('"""', "'''") for part in text.split("\n\n"))
    width = _WIDTH - len(indent) - 3
    filled = "\n\n".join(
        textwrap.fill(paragraph, width, break_long_words=False, break_on_hyphens=False)
        for paragraph in paragraphs
    )
    return f'"""{filled}\n"""' if "\n" in filled or filled.endswith('"') else f'"""{filled}"""'


def _import_blocks(statements: set[str], is_first_party: Callable[[str], bool]) -> list[str]:
    """The standard library, other packages, the project. Star imports lead, so that they shadow nothing."""
    names: dict[str, list[str]] = defaultdict(list)
    for statement in sorted(statements):
        lead, _, name = statement.partition(" import ")
        names[lead if name not in ("", "*") else statement].append(name)
    blocks: dict[int, list[str]] = defaultdict(list)
    for lead in sorted(names, key=lambda start: (start.startswith("from"), start)):
        top = lead.split()[1].partition(".")[0]
        group = 0 if lead[-1] == "*" else 1 if top in sys.stdlib_module_names else 2 + is_first_party(top)
        line = lead if names[lead][0] in ("", "*") else f"{lead} import {', '.join(names[lead])}"
        blocks[group].append(line)
    return ["\n".join(blocks[group]) for group in sorted(blocks)]
