"""The assertions that hold for one side's observation and not for the other's."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from blastradius.execution.synth.pinning import equality
from blastradius.execution.synth.probes import Observation

_LONGEST_VALUE = 100
_CONTEXT = 30
_MOST_LINES = 3
# Identifiers, tokens, addresses, times and temporary files, which are others in every run.
_NOISE = re.compile(
    r"[0-9a-f]{8}-[0-9a-f-]{27}|(?<![\w-])(?=[\w-]*\d)[\w-]{20,}|0x[0-9a-f]{6,}|\d{9,}(\.\d+)?"
    r"|\d\d:\d\d:\d\d(\.\d+)?|(?<=datetime\()[\d, ]+|/[^\s'\"]*/(base|head)(-tmp/[\w.-]+|-home)?\b"
)
_GAP = "\0"


class Check(NamedTuple):
    """`operator` is `==`, or `in` or `not in` with a part of a long text as the literal."""

    view: str
    operator: str
    literal: str

    def holds_for(self, observation: Observation) -> bool:
        seen = observation.literal(self.view)
        if seen is None or self.operator == "==":
            return seen == self.literal
        return _is_text(seen) and (ast.literal_eval(self.literal) in ast.literal_eval(seen)) == (
            self.operator == "in"
        )

    @property
    def statement(self) -> str:
        if self.operator != "==":
            return f"assert {self.literal} {self.operator} {self.view}"
        return equality(self.view, self.literal)


def telling_apart(expected: Observation, other: Observation) -> list[Check]:
    """Best first. Only views that both have count, since a new attribute alone changes no behaviour."""
    return sorted(_differences(expected, other), key=lambda check: check.operator == "not in")


def _differences(expected: Observation, other: Observation) -> Iterator[Check]:
    for view, (literal, _) in expected.views.items():
        rival = other.literal(view) or literal
        if rival == literal or _NOISE.sub(_GAP, rival) == _NOISE.sub(_GAP, literal):
            continue
        if _is_steady(literal):
            yield Check(view, "==", literal)
        elif _is_text(literal):
            text, rival = (
                _NOISE.sub(_GAP, ast.literal_eval(it)) if _is_text(it) else "" for it in (literal, rival)
            )
            yield from (Check(view, "in", repr(part)) for part in _own_parts(text, rival))
            yield from (Check(view, "not in", repr(part)) for part in _own_parts(rival, text))


def describing(expected: Observation) -> Iterator[Check]:
    """For where the other side raises, so that any true assertion will do."""
    return (
        Check(view, "==", literal) for view, (literal, _) in expected.views.items() if _is_steady(literal)
    )


def _is_steady(literal: str) -> bool:
    return len(literal) <= _LONGEST_VALUE and not _NOISE.search(literal)


def _is_text(literal: str) -> bool:
    return literal[0] in "'\""


def _own_parts(text: str, other: str) -> Iterator[str]:
    """Whole words around the place where a line begins to differ from the other text's."""
    lines, others = (dict.fromkeys(it.split("\n")) for it in (text, other))
    rivals = [line for line in others if line not in lines][: _MOST_LINES**2]
    for line in [line for line in lines if line not in others][:_MOST_LINES]:
        start = max((_shared_length(line, rival) for rival in rivals), default=0)
        before = re.sub(r"^\S*\s", "", line[start - _CONTEXT : start]) if start > _CONTEXT else line[:start]
        after = re.findall(rf"(?s).{{0,{_CONTEXT}}}\w{{0,{_CONTEXT}}}", line[start:])[0]
        part = (before.rpartition(_GAP)[2] + after.partition(_GAP)[0]).strip()
        if part not in other:
            yield part


def _shared_length(one: str, other: str) -> int:
    return len([*takewhile(bool, map(str.__eq__, one, other))])
