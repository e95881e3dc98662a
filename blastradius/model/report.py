"""What an analysis says. Field names and their order are those of the JSON report.

Symbol ids are `PATH::QUALNAME`. Lines and columns count from 1, columns in code points, and
`end_column` is exclusive. A field added after a release needs a default, so that saved reports still open.
"""

from dataclasses import dataclass
from typing import Literal

from blastradius.model.grades import Confidence, Level, at_least

SCHEMA_VERSION = 1
# The patterns which say that the tests of a function miss a part of it.
UNTESTED = frozenset(("error-path-untested", "boundary-untested"))

ChangeKind = Literal["added", "removed", "modified", "renamed", "moved"]
SymbolKind = Literal["function", "method", "class", "field", "constant", "module"]
Side = Literal["base", "head"]


@dataclass(frozen=True)
class Revision:
    """One side of the comparison. `commit` is null for a working tree, an index or a patched tree."""

    label: str
    commit: str | None = None


@dataclass(frozen=True)
class Change:
    """A symbol that differs between the revisions. The lines of a removed one are the base's."""

    id: str
    kind: ChangeKind
    path: str
    line: int
    end_line: int
    symbol_kind: SymbolKind
    is_test: bool = False
    old_id: str | None = None
    old_signature: str | None = None
    new_signature: str | None = None
    differences: tuple[str, ...] = ()
    changed_lines: tuple[int, ...] = ()
    # Its own lines as a unified diff. Where that is cut, a last row that starts with a backslash says so.
    diff: tuple[str, ...] = ()
    # These four are as in `Impacted`.
    existing_tests: tuple[str, ...] = ()
    patch_tests: tuple[str, ...] = ()
    all_tests_seen: bool = False
    test_count: int = 0


@dataclass(frozen=True)
class Impacted:
    """An unchanged symbol that the change reaches. `via` runs from it to the changed symbol."""

    id: str
    path: str
    line: int
    distance: int
    confidence: Confidence
    via: tuple[str, ...]
    relation: str = "calls"
    use_line: int = 0
    source: str = ""
    existing_tests: tuple[str, ...] = ()
    patch_tests: tuple[str, ...] = ()
    # False if the walk stopped above this symbol, so that more tests may reach it than are listed.
    all_tests_seen: bool = True
    # How many tests were found, of which `existing_tests` names the nearest.
    test_count: int = 0
    # It only lists views under their URLs, which the entry points say better.
    is_route_table: bool = False


@dataclass(frozen=True)
class Edge:
    """One changed or impacted symbol uses another. `line` and `source` are the caller's."""

    caller: str
    callee: str
    relation: str
    confidence: Confidence
    line: int
    source: str = ""


@dataclass(frozen=True)
class Edit:
    """A mechanical fix: in the head's file, `old_text` stands at this span and becomes `new_text`."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    old_text: str
    new_text: str


@dataclass(frozen=True)
class Finding:
    """One place where a pattern fired. `cause` is a symbol id; `symbol` holds the place."""

    pattern: str
    change_type: str
    level: Level
    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    cause: str
    fingerprint: str
    message: str
    confidence: Confidence = "certain"
    side: Side = "head"
    symbol: str = ""
    source: str = ""
    remedy: str = ""
    edits: tuple[Edit, ...] = ()
    # On a note whose evidence meets this level but is too often unwanted. A `levels` setting restores it.
    lowered_from: Level | None = None
    # Where the place spans lines: those that follow `source`.
    more_source: tuple[str, ...] = ()
    # For a place in a `--downstream` checkout: that folder's name. `path` then starts with `@NAME/`.
    checkout: str = ""


@dataclass(frozen=True)
class Suppressed:
    """A finding that a comment or the baseline file accepts. It does not decide the exit status."""

    finding: Finding
    by: Literal["comment", "baseline"]
    reason: str = ""


@dataclass(frozen=True)
class Silencer:
    """A suppression, baseline entry or setting that the patch itself adds, and whether it was obeyed."""

    kind: Literal["comment", "baseline", "setting"]
    path: str
    line: int
    detail: str
    obeyed: bool


@dataclass(frozen=True)
class Case:
    """One test to write: under `condition`, which may be empty, expect `outcome`. `line` is the edit's."""

    condition: str
    outcome: str
    line: int


@dataclass(frozen=True)
class Target:
    """A symbol that deserves a test: why, how to reach it, and what to assert."""

    id: str
    rank: int
    path: str
    line: int
    patterns: tuple[str, ...]
    reason: str
    check: str
    reach: str = ""
    signature: str = ""
    via: tuple[str, ...] = ()
    existing_tests: tuple[str, ...] = ()
    patch_tests: tuple[str, ...] = ()
    # Where no test was found: why some may reach it all the same.
    tests_unknown: str = ""
    way_in: str = ""
    cases: tuple[Case, ...] = ()
    # What the catalog advises for its findings.
    recipes: tuple[str, ...] = ()
    test_to_copy: str = ""
    test_file: str = ""


@dataclass(frozen=True)
class EntryPoint:
    """A way in from outside that the change reaches, such as the route `POST /orders`."""

    kind: str
    label: str
    id: str
    path: str
    line: int


@dataclass(frozen=True)
class Skipped:
    """A file that could not be read as Python."""

    path: str
    reason: str


@dataclass(frozen=True)
class Notice:
    """Something that the analysis could not see or left out. A `failure` makes the report incomplete."""

    kind: Literal["blind-spot", "cut", "failure", "info"]
    message: str


@dataclass(frozen=True)
class Installed:
    """The environment whose packages were read. `digest` stands for their names and versions."""

    python: str | None
    distributions: int
    digest: str


@dataclass(frozen=True)
class Dependency:
    """A pin that moved. `old` and `new` are as the project writes them; the releases are as read."""

    package: str
    path: str
    line: int
    old: str
    new: str
    # Which of the two releases the project's uses were held against; `unused` if it has none.
    checked: Literal["both", "new", "none", "unused"]
    summary: str
    old_release: str = ""
    new_release: str = ""
    # The first imports of it, as `PATH:LINE`.
    users: tuple[str, ...] = ()
    # The definitions that the project uses and that differ. Their paths start with `../site-packages/`.
    changes: tuple[Change, ...] = ()


@dataclass(frozen=True)
class MergedLines:
    """Lines of a file under `--merge`, which start at `side_line` of `side_path` in that side's commit."""

    path: str
    line: int
    end_line: int
    side: Side
    side_path: str
    side_line: int


@dataclass(frozen=True)
class Report:
    """Everything that `analyze` found. Lists run best first."""

    schema_version: int = SCHEMA_VERSION
    base: Revision = Revision("base")
    head: Revision = Revision("head")
    change_types: tuple[str, ...] = ()
    changed_files: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()
    impacted: tuple[Impacted, ...] = ()
    findings: tuple[Finding, ...] = ()
    targets: tuple[Target, ...] = ()
    tests: tuple[str, ...] = ()
    patch_tests: tuple[str, ...] = ()
    entry_points: tuple[EntryPoint, ...] = ()
    suppressed: tuple[Suppressed, ...] = ()
    silencers: tuple[Silencer, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    notices: tuple[Notice, ...] = ()
    environment: Installed | None = None
    edges: tuple[Edge, ...] = ()
    dependencies: tuple[Dependency, ...] = ()
    # For the files named above that the head's commit lacks or has otherwise. The first that fits counts.
    merged_lines: tuple[MergedLines, ...] = ()

    @property
    def is_complete(self) -> bool:
        """False if a part of the analysis failed, so that an empty `findings` proves nothing."""
        return all(notice.kind != "failure" for notice in self.notices)

    def has_findings(self, level: Level = "error") -> bool:
        """Whether any finding is at or above this level."""
        return any(at_least(finding.level, level) for finding in self.findings)
