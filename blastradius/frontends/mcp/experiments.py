"""The tools that run the project's code. Each docstring is the description that the agent sees."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from blastradius.engine.workspace import Workspace
from blastradius.execution.synth.synthesis import Synthesizer
from blastradius.execution.verify.isolation import Isolation
from blastradius.execution.verify.setup import open_change
from blastradius.execution.verify.verdicts import REPEATS
from blastradius.execution.verify.verification import Request, verify
from blastradius.frontends.mcp.answer import bounded
from blastradius.frontends.render import synth_text as synth_text
from blastradius.frontends.render import verify_text as verify_text
from blastradius.model.errors import BlastradiusError
from blastradius.model.progress import silent
from blastradius.storage.snapshot.selection import ChangeSpec

_LONGEST_SEARCH_SECONDS = 300


class Experiments:
    """The interpreter, the variables and the sandbox are the user's to choose, so no tool takes them."""

    def __init__(self, workspace: Callable[[], Workspace], isolation: Isolation) -> None:
        self._workspace = workspace
        self._isolation = isolation

    def verify_change(self, change: str = "", staged: bool = False, tests: Sequence[str] = ()) -> str:
        """Run tests on scratch copies before and after a change, and judge each. Runs project code.

        `change` and `staged` are as for analyze_change. `tests` are pytest node ids; without them, the
        change's own tests and those near it run.
        """
        for test in tests:
            self._inside(test.partition("::")[0])
        spec = ChangeSpec(change or None, staged)
        with open_change(self._workspace(), spec, self._isolation) as (environment, report, patch):
            done = verify(environment, report, patch, Request(tests))
        if not done.ran_anything:
            reason = done.results[0].reason if done.results else "none was found that reaches the change"
            raise BlastradiusError(f"no test could be run: {reason}")
        return bounded(verify_text.render(done, colour=False))

    def synthesize_tests(self, out: str, change: str = "", staged: bool = False, budget: int = 20) -> str:
        """Write pytest files for a change's targets, each tried before and after it. Runs project code.

        `out` is a folder in the repository; no file is overwritten. `budget` (1 to 300 seconds) bounds the
        search for inputs. `change` and `staged` are as for analyze_change.
        """
        if not 1 <= budget <= _LONGEST_SEARCH_SECONDS:
            raise BlastradiusError(
                f"budget must be from 1 to {_LONGEST_SEARCH_SECONDS} seconds, not {budget}."
            )
        folder, spec = self._inside(out), ChangeSpec(change or None, staged)
        with open_change(self._workspace(), spec, self._isolation) as (environment, report, patch):
            done = Synthesizer(environment, report, patch.head, folder, REPEATS, silent).run(budget)
        return bounded(synth_text.render(done, colour=False))

    def _inside(self, path: str) -> Path:
        root = self._workspace().repository.root
        found = (root / path).resolve()
        if not found.is_relative_to(root) or ".git" in found.relative_to(root).parts:
            raise BlastradiusError(f"{path} is not among the repository's files. Give a path below its top.")
        return found
