"""The report as one HTML page that works offline. Python words the data; the page's script lays it out."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

import jinja2

from blastradius.frontends.render import formats, wording
from blastradius.frontends.render.html_graph import Graph
from blastradius.frontends.render.html_topics import sections
from blastradius.frontends.render.safe_text import plain
from blastradius.model.report import Report

# They become one module, in this order.
_SCRIPTS = ("elements", "report", "address", "subgraph", "layout", "graph", "list", "details", "keys", "main")


def render(report: Report) -> str:
    style = _asset("page.css")
    script = "\n".join(_asset(f"script/{name}.js") for name in _SCRIPTS)
    environment = jinja2.Environment(
        autoescape=True,
        finalize=_inert,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    graph = Graph(report)
    data = {
        "nodes": list(graph.nodes.values()),
        "edges": list(graph.edges.values()),
        "sections": sections(report, graph),
    }
    page = environment.from_string(_asset("page.html")).render(
        report=report,
        data=_inert(data),
        text=formats.render(report, "text").splitlines(),
        wording=wording,
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}",
    )
    return page + "\n"


def _asset(name: str) -> str:
    return files("blastradius.frontends.render").joinpath(f"html/{name}").read_text(encoding="utf-8")


def _inert(value: Any) -> Any:
    """Escaping keeps out markup; this keeps out direction overrides and the like. Our own assets pass."""
    if isinstance(value, dict):
        return {key: _inert(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_inert, value))
    return plain(value) if type(value) is str else value


def _hash(asset: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(asset.encode()).digest()).decode()}'"
