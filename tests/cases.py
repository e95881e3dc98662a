"""A patch in one string, with the expected findings marked in place.

    -- PATH --          a file that both revisions have
    -- base: PATH --    its text before the patch
    -- head: PATH --    its text after the patch

A line of the head that ends in `#! PATTERN` must get that finding, and `#! PATTERN LEVEL` at that level.
"""

import re
from functools import partial
from textwrap import dedent

from blastradius.diff.patch import Patch
from blastradius.engine.pipeline import Options, report_on
from blastradius.engine.policy.loading import settings_in
from blastradius.engine.policy.review import review
from blastradius.model.limits import Limits
from blastradius.semantic.loader import Loader
from blastradius.semantic.program import Program
from blastradius.storage.cache.store import Cache
from blastradius.storage.snapshot.tree import Comparison, Snapshot

_MARK = re.compile(r"\s*#! ([a-z-]+)(?: (error|warning|note))?$")


class Case:
    def __init__(self, text):
        self.base, self.head, self.marks = {}, {}, []
        sides, path = [], None
        for line in dedent(text).split("\n"):
            if header := re.fullmatch(r"-- (base: |head: )?(.+) --", line):
                sides = {"base: ": [self.base], "head: ": [self.head], None: [self.base, self.head]}[
                    header[1]
                ]
                path = header[2]
                for side in sides:
                    side[path] = ""
                continue
            while mark := _MARK.search(line):
                self.marks.append((mark[1], path, self.head[path].count("\n") + 1, mark[2]))
                line = line[: mark.start()]
            for side in sides:
                side[path] += line + "\n"


def snapshot(files):
    return Snapshot.of(
        {path: text if isinstance(text, bytes) else text.encode() for path, text in files.items()}
    )


def programs(*snapshots, limits=Limits()):
    loader = Loader(Cache.open("tests", enabled=False))
    return Program.of(snapshots, settings_in(snapshots[-1]), loader, limits)


def program(text):
    """The head of a case, for questions about one revision."""
    return programs(snapshot(Case(text).head))[0]


def analyze_files(base, head, **options):
    comparison = Comparison(snapshot(base), snapshot(head))
    patch = Patch(
        *programs(comparison.base, comparison.head, limits=Options(**options).limits),
        comparison.changed_paths(),
    )
    judge = partial(review, comparison=comparison, settings=patch.settings, trust="head")
    return report_on(patch, comparison, Options(**options), judge)


def analyze(text, **options):
    case = Case(text)
    return analyze_files(case.base, case.head, **options)


def check(pattern, text):
    """Every detector runs. The findings of this pattern, and all above a note, must be the marks."""
    case = Case(text)
    report = analyze_files(case.base, case.head)
    assert report.is_complete and not report.skipped
    marked = {pattern, *(mark[0] for mark in case.marks)}
    judged = [it for it in report.findings if it.pattern in marked or it.level != "note"]
    found = sorted((it.pattern, it.path, it.line) for it in judged)
    assert found == sorted(mark[:3] for mark in case.marks), [it.message for it in judged]
    for *place, level in case.marks:
        assert level in (None, *(it.level for it in judged if [it.pattern, it.path, it.line] == place)), place
    for side in (case.base, case.head):  # an empty diff would prove little, so shift every line
        shifted = {
            path: f"# shifted\n{text}" if path.endswith(".py") else text for path, text in side.items()
        }
        assert not analyze_files(side, shifted).findings
    return report
