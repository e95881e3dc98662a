"""The list of the HTML page. Each of its topics chooses a part of the graph, and has details to read."""

from collections import Counter

from blastradius.frontends.render import dependencies, wording
from blastradius.frontends.render.entries import entries_of, own_words, remedies
from blastradius.frontends.render.faults import Fault, holder_id
from blastradius.frontends.render.html_graph import Graph, Json
from blastradius.frontends.render.source_lines import source_lines
from blastradius.model.report import Finding, Report
from blastradius.model.text import count


def sections(report: Report, graph: Graph) -> list[Json]:
    """What matters most comes first. `first` topics of a section are listed until more are asked for."""
    faults = [_fault(report, graph, fault) for fault in entries_of(report)]
    grave = [fault for fault in faults if fault["level"] != "note"]
    nodes = list(graph.nodes.values())
    reach = Counter(impacted.via[-1] for impacted in report.impacted if impacted.via)
    reach.update(entry.id for entry in report.entry_points)
    packages = [node for node in nodes if "isPackage" in node]
    changed = [node for node in nodes if "changed" in node and "isPackage" not in node]
    changed.sort(key=lambda node: -reach[node["id"]])
    others = [node for node in nodes if "changed" not in node and "isEntry" not in node]
    targets = [{"key": f"target:{target.id}", "node": target.id} for target in report.targets]
    leading = [
        *(id for fault in grave for id in fault["nodes"]),
        *(node["id"] for node in changed + packages),
    ]
    listed = [
        ("", 2, [_whole(report, list(dict.fromkeys(leading))), *_left_out(report)]),
        ("Errors and warnings", 10, grave),
        (dependencies.HEADING, 4, _symbols(packages)),
        ("What to test", 3, targets),
        ("Entry points", 4, _symbols([node for node in nodes if "isEntry" in node])),
        ("Notes", 2, [fault for fault in faults if fault["level"] == "note"]),
        ("Changes", 5, _symbols(changed)),
        ("Reached code", 5, _symbols(others)),
    ]
    return [{"title": title, "first": first, "topics": topics} for title, first, topics in listed if topics]


def _symbols(nodes: list[Json]) -> list[Json]:
    return [{"key": f"symbol:{node['id']}", "node": node["id"]} for node in nodes]


def _fault(report: Report, graph: Graph, fault: Fault) -> Json:
    causes = {graph.cause_of(place) for place in fault.places}
    return {
        "key": f"finding:{fault.places[0].fingerprint}",
        "title": fault.message,
        "aside": f"{fault.pattern} · {count(len(fault.places), 'place')}",
        "level": fault.level,
        "cause": causes.pop() if len(causes) == 1 else None,
        "nodes": list(dict.fromkeys(map(holder_id, fault.places))),
        "places": [_place(report, place, fault) for place in fault.places],
        "remedy": remedies(fault),
    }


def _place(report: Report, place: Finding, fault: Fault) -> Json:
    asides = {
        "in the base": place.side == "base",
        f"in the checkout {place.checkout}": bool(place.checkout),
        "outside the diff": not place.checkout and place.path not in report.changed_files,
        f"a {place.confidence} link": place.confidence != "certain",
    }
    return {
        "node": holder_id(place),
        "level": place.level,
        "message": place.message,
        "pattern": place.pattern,
        "ownWords": own_words(place, fault),
        "place": f"{place.path}:{place.line}",
        "column": place.column,
        "asides": [aside for aside, holds in asides.items() if holds],
        "source": [[text[:start], text[start:end], text[end:]] for text, start, end in source_lines(place)],
    }


def _whole(report: Report, leading: list[str]) -> Json:
    rows = [
        ("compared", wording.comparison(report)),
        ("extent", wording.extent(report)),
        ("change types", wording.listed(report.change_types)),
        ("environment", wording.environment(report.environment) if report.environment else ""),
    ]
    facts = {"nodes": leading, "isWhole": True, "rows": [row for row in rows if row[1]]}
    return {
        "key": "whole",
        "title": "The whole change",
        "aside": count(len(report.changed_files), "file"),
        **facts,
    }


def _left_out(report: Report) -> list[Json]:
    rows = wording.caveats(report)
    if unused := dependencies.unused_sentence(report):
        rows.append(("pins", unused))
    for one in report.suppressed:
        place = wording.place_of(one.finding)
        rows.append(("accepted", f"`{place}` {one.finding.pattern}, by {one.by}. {one.reason}"))
    aside = count(len(rows), "remark")
    topic = {"key": "left-out", "title": wording.LEFT_OUT, "aside": aside, "nodes": [], "rows": rows}
    return [topic] if rows else []
