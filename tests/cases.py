"""A patch in one string, with the expected findings marked in place.

    -- PATH --          a file that both revisions have
    -- base: PATH --    its text before the patch
    -- head: PATH --    its text after the patch
    -- wheel: NAME==VERSION/PATH --    a file of a release, which can then be fetched

A line of the head that ends in `#! PATTERN` must get that finding, and `#! PATTERN LEVEL` at that level.
`check` also replays the case in disguise (see `disguises`).
"""

import re
from functools import partial
from textwrap import dedent

from packaging.version import Version

from blastradius.diff.patch import Patch
from blastradius.engine.pipeline import Options, report_on
from blastradius.engine.policy.loading import settings_in
from blastradius.engine.policy.review import review
from blastradius.model.limits import Limits
from blastradius.rules.catalog import entries
from blastradius.semantic.loader import Loader
from blastradius.semantic.program import Program
from blastradius.storage.cache.store import Cache
from blastradius.storage.packages.release import Release, Unavailable
from blastradius.storage.snapshot.tree import Comparison, Snapshot
from tests.disguises import Project, among_decoys, behind_aliases, in_renamed_folders

_MARK = re.compile(r"\s*#! ([a-z-]+)(?: (error|warning|note))?$")


class Case:
    def __init__(self, text):
        self.base, self.head, self.marks, self.wheels = {}, {}, [], {}
        sides, path = [], None
        for line in dedent(text).split("\n"):
            if header := re.fullmatch(r"-- (base: |head: |wheel: )?(.+) --", line):
                own = {"base: ": self.base, "head: ": self.head, "wheel: ": self.wheels}
                sides = [own[header[1]]] if header[1] else [self.base, self.head]
                path = header[2]
                for side in sides:
                    side[path] = ""
                continue
            while mark := _MARK.search(line):
                self.marks.append((mark[1], path, self.head[path].count("\n") + 1, mark[2]))
                line = line[: mark.start()]
            for side in sides:
                side[path] += line + "\n"


class Shelf:
    """The releases of a case, handed out as a `Fetcher` would. `tests/index.py` has the real thing."""

    def __init__(self, wheels):
        self.files = {}
        for name, text in wheels.items():
            release, _, path = name.partition("/")
            self.files.setdefault(tuple(release.split("==")), {})[path] = text

    def fetch(self, orders):
        return {order: self._release(order) for order in orders}

    def _release(self, order):
        versions = [version for package, version in self.files if package == order.package]
        if not (allowed := list(order.allowed.filter(versions))):
            return Unavailable("there is no such wheel")
        files = dict(self.files[order.package, (version := max(allowed, key=Version))])
        metadata = f"Version: {version}\n{files.pop('METADATA', '')}"
        return Release(metadata, {path: text.encode() for path, text in files.items()})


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


def analyze_files(base, head, wheels=None, **options):
    comparison = Comparison(snapshot(base), snapshot(head))
    patch = Patch(
        *programs(comparison.base, comparison.head, limits=Options(**options).limits),
        comparison.changed_paths(),
    )
    patch.fetcher = Shelf(wheels) if wheels else None
    judge = partial(review, comparison=comparison, settings=patch.settings, trust="head")
    return report_on(patch, comparison, Options(**options), judge)


def analyze(text, **options):
    case = Case(text)
    return analyze_files(case.base, case.head, case.wheels, **options)


def check(pattern, text):
    """Every detector runs. The findings of this pattern, and all above a note, must be the marks."""
    case = Case(text)
    # The type checker takes longer than all the rest, so it hears only the cases about code and types.
    hears_witness = entries.entry(pattern).change_type in ("broken-code", "contract-change", "type-widening")
    report = analyze_files(case.base, case.head, case.wheels, hears_witness=hears_witness)
    assert report.is_complete and not report.skipped
    marked = {pattern, *(mark[0] for mark in case.marks)}
    judged = _judged(report, marked, {})
    messages = [finding.message for finding in report.findings]
    assert [finding[:3] for finding in judged] == sorted(mark[:3] for mark in case.marks), messages
    assert all(mark in judged for mark in case.marks if mark[3]), judged
    for side in (case.base, case.head):  # an empty diff would prove little, so shift every line
        shifted = {
            path: f"# shifted\n{text}" if path.endswith(".py") else text for path, text in side.items()
        }
        assert not analyze_files(side, shifted).findings
    _check_disguised(Project(case.base, case.head, {}), marked, judged, case.wheels)
    return report


def _judged(report, marked, origins):
    return sorted(
        (finding.pattern, origins.get(finding.path, finding.path), finding.line, finding.level)
        for finding in report.findings
        if finding.pattern in marked or finding.level != "note"
    )


def _check_disguised(project, marked, expected, wheels):
    """One replay under all disguises. Only if that differs are they put on one by one, to name the cause."""
    stages = {}
    for disguise in (behind_aliases, in_renamed_folders, among_decoys):
        project = stages[disguise] = disguise(project)

    def replay(project, hears_witness=True):
        report = analyze_files(project.base, project.head, wheels, hears_witness=hears_witness)
        assert report.is_complete
        return report, _judged(report, marked, project.origins)

    if replay(project, hears_witness=False)[1] == expected or replay(project)[1] == expected:
        return
    for disguise, project in stages.items():
        report, found = replay(project)
        # A search that says it was cut may miss a finding, or be less sure of one. It may not invent one.
        is_cut = disguise is among_decoys and any(notice.kind == "cut" for notice in report.notices)
        is_excused = is_cut and {finding[:3] for finding in found} <= {finding[:3] for finding in expected}
        assert found == expected or is_excused, f"{disguise.__name__}: {found} instead of {expected}"
