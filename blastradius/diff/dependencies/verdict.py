"""What a bump does to one use."""

import ast
from typing import Literal, NamedTuple

from blastradius.diff.bodies import Body
from blastradius.diff.symbol_change import SymbolChange
from blastradius.semantic.definitions import decorated_source_of
from blastradius.syntax.ancestry import module_of
from blastradius.syntax.nodes import start
from blastradius.syntax.symbols import Symbol

Outcome = Literal["broken", "deprecated", "new default", "changed", "same"]
OUTCOMES: tuple[Outcome, ...] = ("broken", "deprecated", "new default", "changed", "same")


class Verdict(NamedTuple):
    outcome: Outcome
    # The library's file that it is about, and the name there as its users would spell it.
    path: str
    name: str
    # What happened, to follow the name.
    text: str = ""
    old: Symbol | None = None
    new: Symbol | None = None
    is_proved: bool = True
    # What the use raises, and so what code that is ready for it catches.
    raises: str = "AttributeError"
    # The module from which a lost name can now be imported.
    new_home: str = ""
    # The keywords that only have another name now, old and new.
    renamed: tuple[tuple[str, str], ...] = ()

    @property
    def cause(self) -> str:
        symbol = self.old or self.new
        return symbol.id if symbol else f"{self.path}::{self.name.rpartition('.')[2]}"


class Judged(NamedTuple):
    node: ast.AST
    verdict: Verdict

    @property
    def path(self) -> str:
        return module_of(self.node).path

    @property
    def line(self) -> int:
        return start(self.node)[0]


def differs(old: Symbol, new: Symbol) -> bool:
    """Whether the definition's own code may behave otherwise. A class's is that of all its members."""
    if old is new or old.kind == "module" or decorated_source_of(old) == decorated_source_of(new):
        return False
    if old.kind != new.kind:
        return True
    if old.kind == "class" and any(
        (twin := new.member(member.name)) is None or differs(member, twin) for member in old.members
    ):
        return True
    return SymbolChange("modified", Body(old), Body(new)).changes_behaviour
