"""Replays beets' real signature changes, with its plug-ins moved into a checkout of their own.

A commit counts if it changes a function of `beets/` so that some calls no longer fit, and edits a line of
`beetsplug/` that calls a function of that name and did not fit the new signature. The checkout
holds the plug-ins as they were before the commit, and then as they were after it, where nothing should be
found. The baseline, a grep for the name, flags both by construction.
"""

from __future__ import annotations

import argparse
import ast
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import edited_lines, git
from blastradius.diff.patch import Patch
from blastradius.engine.workspace import Options, Workspace
from blastradius.model.report import Finding
from blastradius.storage.snapshot.selection import ChangeSpec
from blastradius.storage.snapshot.tree import Comparison, Snapshot
from blastradius.syntax.ancestry import call_of
from blastradius.syntax.signatures import RECEIVER, Arguments

_PLUGINS = "beetsplug/"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--since", default="2015-01-01")
    options = parser.parse_args()
    counts: Counter[str] = Counter()
    with Workspace(options.clone) as workspace:
        for commit in _candidates(options.clone, options.since):
            whole = workspace.compare(ChangeSpec(f"{commit}^!", False, None, None))
            edited = edited_lines(options.clone, commit)
            if not (stale := _stale_calls(workspace.patch(whole)) & edited):
                continue
            before, after = (_findings(options.clone, whole, side) for side in (whole.base, whole.head))
            found = {(it.path.partition("/")[2], it.line) for it in before}
            facts = {"found": stale & found, "flagged though updated": after}
            counts.update(["commits", *(fact for fact in facts if facts[fact])])
            print(
                commit[:10],
                f"{len(stale & found)} of {len(stale)}",
                *(it.message for it in after),
                flush=True,
            )
    print(dict(counts))


def _candidates(clone: Path, since: str) -> Iterator[str]:
    log = git(clone, "log", "--no-merges", f"--since={since}", "--format=%H", "-G^ *def ", "--", "beets")
    for commit in log.split():
        library, plugins = (git(clone, "diff", "-U3", f"{commit}^!", "--", it) for it in ("beets", _PLUGINS))
        if any(f"{name}(" in plugins for name in re.findall(r"(?m)^-\s*def ([a-z]\w+)\(", library)):
            yield commit


def _stale_calls(patch: Patch) -> set[tuple[str, int]]:
    """By name and arguments alone, without the resolution that is being measured."""
    plugins = patch.base.files.modules(path for path in patch.base.files.blobs if path.startswith(_PLUGINS))
    found = set()
    for change in patch.changes:
        if not (change.signatures and change.base and change.base.path.startswith("beets/")):
            continue
        symbol, diff = change.base, change.signatures
        named = [(module.path, node) for module in plugins for node in module.mentions(symbol.name)]
        for path, node in named:
            if isinstance(node, ast.expr) and (call := call_of(node)) and not symbol.is_special:
                is_bound = symbol.is_method and "staticmethod" not in symbol.decorators
                arguments = Arguments.of(call).after(RECEIVER if is_bound else Arguments())
                if diff.old.bind(arguments).fits and not diff.new.bind(arguments).fits:
                    found.add((path, call.lineno))
    return found


def _findings(clone: Path, whole: Comparison, plugins: Snapshot) -> list[Finding]:
    with TemporaryDirectory() as folder:
        for path in (path for path in plugins.files if path.startswith(_PLUGINS)):
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(plugins.read(path))
        base, head = (
            side.overlaid(dict.fromkeys(path for path in side.files if path.startswith(_PLUGINS)), side.label)
            for side in (whole.base, whole.head)
        )
        with Workspace(clone, downstream=[Path(folder)]) as workspace:
            report = workspace.analyze(Comparison(base, head), Options(walks=False, hears_witness=False))
    return [finding for finding in report.findings if finding.checkout and finding.level != "note"]


if __name__ == "__main__":
    main()
