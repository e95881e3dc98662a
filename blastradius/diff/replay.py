"""A recording of the suite, with what has changed since it was made."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from blastradius.model.text import count

if TYPE_CHECKING:
    from blastradius.diff.patch import Patch
    from blastradius.storage.recording import Recording


class Replay(NamedTuple):
    """`drift` leads from the recorded files to the side of the patch that is nearer to them."""

    recording: Recording
    drift: Patch
    # Files that differ from the recorded ones, whose recorded text the repository lacks.
    unseen: list[str]

    @property
    def summary(self) -> str:
        commit, changed = self.recording.commit, len(self.drift.changed_paths) + len(self.unseen)
        origin = f"the recording of {count(len(self.recording.tests), 'test')}"
        origin += f" at {commit[:12]}" if commit else ""
        if not changed:
            return f"{origin} is up to date"
        lacking = "; fetch that commit to narrow this" if self.unseen and commit else ""
        origin += f" differs in {count(changed, 'file')}"
        return f"{origin}: the static graph speaks for the tests that those affect{lacking}"

    def unchanged_tests(self, files: Mapping[str, str]) -> set[str]:
        """The recorded tests whose own file is the same among these."""
        recorded = self.recording.files
        return {
            test
            for test in self.recording.tests
            if files.get(path := test.partition("::")[0]) == recorded.get(path)
        }
