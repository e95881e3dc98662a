"""The words for the pins that a patch moves."""

from blastradius.model.report import Dependency, Report
from blastradius.model.text import count, some

HEADING = "Dependencies"


def dependency_rows(report: Report) -> list[tuple[Dependency, str, str]]:
    """Each pin that needs a line of its own, its label and its sentence."""
    return [
        (moved, _label(moved), _sentence(moved)) for moved in report.dependencies if moved.checked != "unused"
    ]


def unused_sentence(report: Report) -> str:
    """One sentence for the many pins of a lock file that the project's own code never meets."""
    names = [moved.package for moved in report.dependencies if moved.checked == "unused"]
    return f"Not checked, since the project does not import them: {some(names, 6)}." if names else ""


def unchecked_sentence(report: Report) -> str:
    """For the verdict, which must not read as if these were safe."""
    unchecked = sum(moved.checked in ("none", "unused") for moved in report.dependencies)
    return f" {count(unchecked, 'moved pin')} went unchecked." if unchecked else ""


def _label(moved: Dependency) -> str:
    return f"{moved.package} {moved.old} → {moved.new}"


def _sentence(moved: Dependency) -> str:
    places = f" It is imported at {some(moved.users)}." if moved.checked == "none" and moved.users else ""
    return moved.summary + places
