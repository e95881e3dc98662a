"""The report as one HTML page that works offline. Python words the data; the page's script lays it out."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

import jinja2

from blastradius.frontends.render import wording
from blastradius.frontends.render.faults import Fault, faults_of, signature_diff
from blastradius.frontends.render.html_graph import graph_data
from blastradius.frontends.render.safe_text import plain
from blastradius.model.report import Report


def render(report: Report) -> str:
    assets = files("blastradius.frontends.render") / "html"
    style, script, template = (
        (assets / name).read_text(encoding="utf-8") for name in ("page.css", "page.js", "page.html")
    )
    environment = jinja2.Environment(
        autoescape=True,
        finalize=_inert,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    faults = faults_of(report)
    graph = graph_data(report)
    page = environment.from_string(template).render(
        report=report,
        faults=faults,
        graph=graph,
        numbers={node["id"]: number for number, node in enumerate(graph)},
        mood=_mood(report, faults),
        wording=wording,
        signature_diff=signature_diff,
        plain=plain,
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}",
    )
    return page + "\n"


def _mood(report: Report, faults: list[Fault]) -> str:
    if not report.is_complete:
        return "error"
    if faults and faults[0].level != "note":
        return faults[0].level
    return "warning" if report.skipped else "good"


def _inert(value: Any) -> Any:
    """Escaping keeps out markup; this keeps out direction overrides and the like. Our own assets pass."""
    return plain(value) if type(value) is str else value


def _hash(asset: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(asset.encode()).digest()).decode()}'"
