"""The findings in the text report: the gravest faults in full, the rest in a line or two each."""

from collections import Counter
from collections.abc import Sequence

from blastradius.frontends.render.entries import doubt, one_of_each_pattern_first, own_words, remedies
from blastradius.frontends.render.faults import Fault, signature_diff
from blastradius.frontends.render.source_lines import telling_lines
from blastradius.frontends.render.terminal import WIDTH, Page, excerpt
from blastradius.frontends.render.wording import SEE_ALL, listed, name_of, place_of, what_changed
from blastradius.model.report import Change, Finding
from blastradius.model.text import clipped, count

_LINES_IN_FULL = 26
_BRIEF_FAULTS = 5
_BRIEF_NOTES = 4
_LONGEST_BRIEF = 240
_SOURCE_LINES = 3
_LABEL = "  {:<7}"
_INDENT = _LABEL.format("")


def write_faults(page: Page, faults: Sequence[Fault]) -> None:
    """The errors and warnings."""
    grave = [fault for fault in faults if fault.level != "note"]
    start = len(page.lines)
    told: set[str] = set()
    places = page.limit(4 if len(grave) == 1 else 2)
    while grave and (page.full or len(page.lines) - start < _LINES_IN_FULL):
        _write_fault(page, grave.pop(0), told, places)
    _write_briefly(page, grave, page.limit(_BRIEF_FAULTS))


def write_notes(page: Page, faults: Sequence[Fault]) -> None:
    """A pattern's further notes mostly say the same of other names, so they are only counted."""
    notes = [fault for fault in faults if fault.level == "note"]
    if page.full:
        told: set[str] = set()
        for note in notes:
            _write_fault(page, note, told, None)
    else:
        most = 2 if len(notes) == 2 else min(len({note.pattern for note in notes}), _BRIEF_NOTES)
        _write_briefly(page, one_of_each_pattern_first(notes), most)


def _write_fault(page: Page, fault: Fault, told: set[str], most: int | None) -> None:
    page.line()
    page.paragraph((fault.level, f"{fault.level:<9}"), f"{fault.message}  [{fault.pattern}]", "bold")
    if len(fault.places) > 1:
        files = len({place.path for place in fault.places})
        page.line(("dim", _LABEL.format("at")), f"{len(fault.places):,} places in {count(files, 'file')}")
    places = one_of_each_pattern_first(fault.places)
    for place in places[:most]:
        _write_place(page, place, fault)
    if rest := places[len(places[:most]) :]:
        page.paragraph(("", _INDENT), f"also {listed([place_of(place) for place in rest], 4)}", most=2)
    if change := fault.telling_change:
        _write_cause(page, change, repeated=change.id in told)
        told.add(change.id)
    if remedy := remedies(fault):
        page.paragraph(("dim", _LABEL.format("fix")), remedy)


def _write_place(page: Page, place: Finding, fault: Fault) -> None:
    asides = [
        f"in {name_of(place.symbol)}" if name_of(place.symbol) not in ("", place.path) else "",
        "in the base" if place.side == "base" else "",
        f"a {place.confidence} link" if place.confidence != "certain" else "",
    ]
    page.line(
        ("dim", _LABEL.format("at" if len(fault.places) == 1 else "")),
        ("place", f"{place.path}:{place.line}:{place.column}"),
        ("dim", f"  {', '.join(filter(None, asides))}"),
    )
    if words := own_words(place, fault):
        page.paragraph(("", f"{_INDENT}  "), words, most=2)
    for line in telling_lines(place, page.limit(_SOURCE_LINES)):
        source, carets = excerpt(*line, WIDTH - len(_INDENT) - 2)
        for row in filter(lambda row: row[1], (("", source), (place.level, carets))):
            page.line(("dim", f"{_INDENT}│ "), row)


def _write_cause(page: Page, change: Change, repeated: bool) -> None:
    label = _LABEL.format("cause")
    if repeated:
        page.line(("dim", label), f"{name_of(change.id)}, as above")
        return
    diff = signature_diff(change)
    summary = name_of(change.id) + ("" if len(diff) == 2 else f": {what_changed(change)}")
    room = WIDTH - len(label) - 2
    page.line(("dim", label), ("place", f"{change.path}:{change.line}"), "  ", clipped(summary, room))
    # Long signatures are shown from shortly before the place where they part.
    texts = [signature for _, signature in diff]
    too_long = len(texts) == 2 and max(map(len, texts)) > room and not page.full
    skipped = max(_shared_start(*texts) - room // 3, 0) if too_long else 0
    for sign, signature in diff:
        shown = f"…{signature[skipped:]}" if skipped else signature
        page.line(
            _INDENT, ("-" if sign == "-" else "+", f"{sign} {shown if page.full else clipped(shown, room)}")
        )


def _shared_start(old: str, new: str) -> int:
    return next(
        (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
    )


def _write_briefly(page: Page, faults: Sequence[Fault], most: int | None) -> None:
    if faults:
        page.line()
    for fault in faults[:most]:
        times = f", {len(fault.places):,} places" if fault.places[1:] else ""
        said = "; ".join(filter(None, [clipped(fault.message, _LONGEST_BRIEF), doubt(fault)]))
        text = f"{said}  [{fault.pattern}{times}]"
        page.paragraph((fault.level, f"{fault.level:<9}"), text, most=5, place=place_of(fault.places[0]))
    hidden = [place for fault in faults[len(faults[:most]) :] for place in fault.places]
    if hidden:
        levels = Counter(place.level for place in hidden)
        numbers = listed([count(number, f"more {level}") for level, number in levels.items()])
        patterns = listed(list(dict.fromkeys(place.pattern for place in hidden)), 3)
        page.paragraph(("", _INDENT), f"… {numbers}: {patterns} ({SEE_ALL})", "dim")
