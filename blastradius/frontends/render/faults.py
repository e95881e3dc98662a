"""Groups findings by cause, so that forty broken calls read as one fault with forty places."""

from dataclasses import dataclass

from blastradius.model.grades import LEVELS, Level
from blastradius.model.report import Change, Finding, Report


@dataclass(frozen=True)
class Fault:
    """The places where one pattern fired at one level for one cause. `change` is that cause, if known."""

    level: Level
    pattern: str
    cause: str
    change: Change | None
    places: tuple[Finding, ...]

    @property
    def message(self) -> str:
        return self.places[0].message

    @property
    def remedy(self) -> str:
        return self.places[0].remedy

    @property
    def is_fixable(self) -> bool:
        return any(place.edits for place in self.places)

    @property
    def telling_change(self) -> Change | None:
        """The change, unless showing it would only repeat where the fault is."""
        change = self.change
        if change is None or _signature_moved(change):
            return change
        return None if all(place.symbol == change.id for place in self.places) else change


def faults_of(report: Report) -> list[Fault]:
    """Gravest first; within a level, the faults of one cause stand together, in the report's order."""
    changes = changes_by_id(report)
    groups: dict[tuple[Level, str, str], list[Finding]] = {}
    cause_order: dict[str, int] = {}
    for finding in report.findings:
        groups.setdefault((finding.level, finding.pattern, finding.cause), []).append(finding)
        cause_order.setdefault(finding.cause, len(cause_order))
    faults = [Fault(*key, changes.get(key[2]), tuple(places)) for key, places in groups.items()]
    return sorted(faults, key=lambda fault: (LEVELS.index(fault.level), cause_order[fault.cause]))


def holder_id(finding: Finding) -> str:
    """The symbol that holds the place, or else its file."""
    return finding.symbol or f"{finding.path}::<module>"


def changes_by_id(report: Report) -> dict[str, Change]:
    """A renamed or moved symbol answers to its old id too. The libraries' definitions are among them."""
    in_packages = (change for moved in report.dependencies for change in moved.changes)
    current = {change.id: change for change in (*report.changes, *in_packages)}
    return {change.old_id: change for change in current.values() if change.old_id} | current


def signature_diff(change: Change) -> list[tuple[str, str]]:
    """The old and the new signature, each on one line after its `-` or `+`. Empty if they are equal."""
    if not _signature_moved(change):
        return []
    sides = ("-", change.old_signature), ("+", change.new_signature)
    return [(sign, " ".join(signature.split())) for sign, signature in sides if signature]


def moves_contract(change: Change) -> bool:
    """Whether there is more to say of it than that it is new or was edited, which any diff shows."""
    return change.kind in ("renamed", "moved") or _signature_moved(change)


def _signature_moved(change: Change) -> bool:
    return change.kind != "added" and change.old_signature != change.new_signature
