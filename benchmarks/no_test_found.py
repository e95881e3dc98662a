"""How often "no test found" is true, by a recording of the clone's suite.

Each function that the last commits before the recorded one added or edited is changed once more, alone, and
analyzed without the recording. Their names split them into two halves, so that one can be held out.
"""

from __future__ import annotations

import argparse
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from blastradius.diff.impact.patch_impact import impact_of
from blastradius.engine.workspace import Workspace
from blastradius.storage.recording import Recording, read_recording
from blastradius.storage.snapshot.tree import Comparison, Snapshot
from blastradius.syntax.nodes import first_line
from blastradius.syntax.symbols import Symbol

NONE_FOUND = "no test found"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("recording", type=Path)
    parser.add_argument("--commits", type=int, default=60, help="along first parents")
    parser.add_argument("--half", type=int, choices=(0, 1))
    options = parser.parse_args()
    recording = read_recording(options.recording)
    said, ran = Counter[str](), Counter[str]()
    with Workspace(options.clone) as workspace:
        recorded = workspace.snapshot(recording.commit)
        earlier = workspace.snapshot(f"{recording.commit}~{options.commits}")
        for function in changed_functions(workspace, Comparison(earlier, recorded)):
            if options.half in (None, zlib.crc32(function.id.encode()) % 2):
                answer, tests = answer_for(workspace, recorded, function), tests_of(recording, function)
                said[answer] += 1
                ran[answer] += bool(tests)
                if answer == NONE_FOUND and tests:
                    print(f"{function.id} is run by {tests[0]}", flush=True)
    for answer, count in said.most_common():
        print(f"{answer}: {count} of {said.total()} functions, and a test ran {ran[answer]} of them")


def changed_functions(workspace: Workspace, comparison: Comparison) -> list[Symbol]:
    heads = (change.head for change in workspace.patch(comparison).source_changes)
    return [head for head in heads if head and head.function and not head.is_local and any(_edit(head))]


def tests_of(recording: Recording, function: Symbol) -> list[str]:
    trace = recording.functions.get(function.id)
    return recording.named(trace.tests) if trace else []


def answer_for(workspace: Workspace, recorded: Snapshot, function: Symbol) -> str:
    edited = recorded.overlaid({function.path: "\n".join(_edit(function)).encode()}, "edited")
    patch = workspace.patch(Comparison(recorded, edited))
    reaching, symbol = impact_of(patch).reaching, patch.head.symbol(function.id)
    assert symbol
    return "tests named" if reaching.of(symbol) else "tests unknown" if reaching.gap(symbol) else NONE_FOUND


def _edit(function: Symbol) -> Iterator[str]:
    """The file with a call before the function's last statement. Nothing for a function on one line."""
    assert function.function
    last, lines = function.function.body[-1], function.module.lines
    at = first_line(last) - 1
    if not (indent := lines[at][: last.col_offset]).strip():
        yield from (*lines[:at], f"{indent}print()", *lines[at:])


if __name__ == "__main__":
    main()
