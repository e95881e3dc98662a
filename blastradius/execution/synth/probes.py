"""A probe is one input for a target, as source text; an observation is what one side made of it."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

Origin = Literal["patch-test", "existing-test", "call-site", "annotations"]
Kind = Literal["regression", "fix", "value-changed"]
Place = tuple[str, int]
Environment = tuple[tuple[str, str], ...]
# Each name with the statement that binds it. A star import is its own key.
Imports = Mapping[str, str]
# So is this, without which borrowed annotations may name what only a type checker imports.
FUTURE = "from __future__ import annotations"


def needed_imports(imports: Imports, code: str) -> dict[str, str]:
    words = set(re.findall(r"(?<![\w.])\w+", code))
    return {name: line for name, line in imports.items() if name.partition(".")[0] in words or name == line}


@dataclass(frozen=True)
class Probe:
    """`is_direct` is false for an expression from a test, which reaches the target through other code."""

    call: str
    setup: tuple[str, ...] = ()
    variables: Environment = ()
    imports: Imports = field(default_factory=dict, compare=False)
    origin: Origin = field(default="annotations", compare=False)
    is_direct: bool = field(default=True, compare=False)
    is_varied: bool = field(default=False, compare=False)
    # The context managers that are open during the call.
    within: tuple[str, ...] = ()

    @cached_property
    def code(self) -> str:
        return "\n".join([*self.setup, self.call])

    @cached_property
    def import_lines(self) -> list[str]:
        """Star imports first, so that they shadow nothing."""
        needed = needed_imports(self.imports, "\n".join([self.code, *self.within]))
        return sorted(needed.values(), key=lambda line: line[-1] != "*")

    @property
    def identity(self) -> tuple[object, ...]:
        """Across targets, where one name can stand for functions of several modules."""
        return self, *sorted(self.import_lines)

    def makes_call_of(self, other: Probe) -> bool:
        return self.call == other.call and {*self.import_lines} == {*other.import_lines}

    @property
    def size(self) -> int:
        return len(self.code) + len(self.variables)

    def watched(self) -> list[str]:
        """The variables that the call is given, and whose state it may change."""
        assigned = {found[1] for line in self.setup if (found := re.match(r"(\w+) = ", line))}
        names = (node.id for node in ast.walk(ast.parse(self.call)) if isinstance(node, ast.Name))
        return [name for name in dict.fromkeys(names) if name in assigned and name != "result"]


@dataclass(frozen=True)
class Raised:
    name: str
    imports: Imports
    message: str
    frames: tuple[Place, ...]
    on_import: bool


@dataclass(frozen=True)
class Observation:
    """Exactly one of `unfit`, `raised` and `views` is set. See the guest's `views` and `attempt`."""

    unfit: str = ""
    raised: Raised | None = None
    views: Mapping[str, tuple[str, Imports]] = field(default_factory=dict)
    wrapper: str = "{}"
    wrapper_imports: Imports = field(default_factory=dict)
    lines: frozenset[Place] = frozenset()
    influences: frozenset[str] = frozenset()
    seconds: float = 0

    @property
    def ending(self) -> str:
        return self.raised.name if self.raised else "unfit" if self.unfit else "returned"

    def literal(self, view: str) -> str | None:
        return self.views[view][0] if view in self.views else None


@dataclass(frozen=True)
class Difference:
    probe: Probe
    base: Observation
    head: Observation

    @classmethod
    def of(cls, probe: Probe, base: Observation, head: Observation) -> Difference | None:
        found = cls(probe, base, head)
        if base.unfit or head.unfit:
            return None
        if base.raised and head.raised:  # only a failure that head means is worth a test
            return found if base.ending != head.ending and head.ending not in ACCIDENTS else None
        return found if base.raised or head.raised or found.differing_views else None

    @property
    def kind(self) -> Kind:
        if bool(self.base.raised) == bool(self.head.raised):
            return "value-changed"
        return "fix" if self.base.raised else "regression"

    @property
    def signature(self) -> tuple[str, str]:
        return self.base.ending, self.head.ending

    @cached_property
    def differing_views(self) -> list[str]:
        """Those that both sides have, since a new attribute alone changes no behaviour."""
        shared = (view for view in self.head.views if view in self.base.views)
        return [view for view in shared if self.base.literal(view) != self.head.literal(view)]


ACCIDENTS = ("TypeError", "AttributeError", "IndexError", "KeyError", "RecursionError", "UnboundLocalError")
