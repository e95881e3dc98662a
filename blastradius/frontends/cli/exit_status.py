"""The exit status of a command that ends with a report."""

import typer

from blastradius.frontends.cli.options import Threshold
from blastradius.model.errors import BlastradiusError
from blastradius.model.grades import LEVELS
from blastradius.model.report import Report


def exit_as(report: Report, fail_on: Threshold) -> None:
    """1 for a finding at the threshold; else 2 if the report is incomplete, since that proves nothing."""
    if any(report.has_findings(level) for level in LEVELS if level == fail_on.value):
        raise typer.Exit(1)
    for notice in report.notices:
        if notice.kind == "failure":
            raise BlastradiusError(f"the report is incomplete: {notice.message}")
