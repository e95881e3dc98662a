"""A test that has been written and not yet verified."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from blastradius.execution.synth.probes import Imports, Kind, Origin
from blastradius.execution.synth.targets import SynthTarget
from blastradius.execution.verify.verdicts import Verdict

Strategy = Literal["differential", "contract", "endpoint", "migration", "generator"]


@dataclass(frozen=True)
class Draft:
    """`header` is the `def` line with any decorators, with `{name}` for the name. `helpers` go above it.

    A method has its class in `owner`, without the tests. The draft is kept if its verdict is `accepted`.
    """

    target: SynthTarget
    strategy: Strategy
    name: str
    about: str
    body: tuple[str, ...]
    accepted: tuple[Verdict, ...]
    imports: Imports = field(default_factory=dict)
    header: str = "def {name}():"
    helpers: tuple[str, ...] = ()
    owner: str = ""
    kind: Kind | None = None
    origin: Origin | None = None
    example: str = ""
    # Why a failure of this test would not be a fault.
    doubt: str = ""
    # Helpers that are no concern of the reader's, and go below the tests.
    appendix: tuple[str, ...] = ()


@dataclass(frozen=True)
class Untested:
    """Why a target got no test, or lacks one of its tests."""

    target: str
    reason: str
