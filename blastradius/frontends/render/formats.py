"""The output formats by name. Only the renderer that is asked for gets imported."""

from importlib import import_module

from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Report

FORMATS = ("text", "json", "markdown", "sarif", "github", "gitlab", "html")


def render(report: Report, format: str, *, colour: bool = False, full: bool = False) -> str:
    """The report in one of `FORMATS`. `full` lifts the cuts of text and Markdown; `colour` is for text."""
    if format not in FORMATS:
        raise BlastradiusError(f"there is no format {format!r}. Choose one of {', '.join(FORMATS)}.")
    if report.merged_lines and format in ("text", "sarif", "github", "gitlab"):
        from blastradius.frontends.render.merged_lines import as_committed

        report = as_committed(report)
    options = {"text": {"colour": colour, "full": full}, "markdown": {"full": full}}.get(format, {})
    rendered: str = import_module(f"blastradius.frontends.render.{format}_report").render(report, **options)
    return rendered
