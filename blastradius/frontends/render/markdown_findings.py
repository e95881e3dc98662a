"""The findings in Markdown: each cause once, with its places as links."""

from collections.abc import Set

from blastradius.frontends.render.entries import doubt, one_of_each_pattern_first, own_words, remedies
from blastradius.frontends.render.faults import Fault
from blastradius.frontends.render.markdown_lists import Lists
from blastradius.frontends.render.safe_markdown import Permalinks, code, prose
from blastradius.frontends.render.source_lines import telling_lines
from blastradius.frontends.render.wording import listed, name_of, what_changed
from blastradius.model.report import Change, Finding, Side
from blastradius.model.text import clipped, count

_PLACES_IN_VIEW = 3
_LONGEST_SOURCE = 100
# Such a line would only name the symbol again.
_DEFINITIONS = ("def ", "async def ", "class ")


class FindingWriter:
    """`new` holds the fingerprints that the last push did not have."""

    def __init__(self, links: Permalinks, lists: Lists, new: Set[str]) -> None:
        self.links = links
        self.lists = lists
        self.new = new

    def is_new(self, fault: Fault) -> bool:
        return any(place.fingerprint in self.new for place in fault.places)

    def in_full(self, fault: Fault) -> list[str]:
        places = self._places(fault)
        shown, rest = places[:_PLACES_IN_VIEW], places[_PLACES_IN_VIEW:]
        patterns = listed([*map(code, dict.fromkeys(place.pattern for place in places))])
        change, remedy = fault.telling_change, remedies(fault)
        closing = [
            f"**Cause:** {self.change(change)}." if change else "",
            f"**Fix:** {prose(remedy)}" if remedy else "",
            f"({patterns}{f' at {len(places):,} places' if places[1:] else ''})",
        ]
        folded = self.lists.folded(
            count(len(rest), "more place"), self.lists.cut(rest, 40, lambda one: self._place(one, fault))
        )
        return [
            f"#### {fault.level.capitalize()}: {prose(fault.message)}",
            "",
            *dict.fromkeys(line for place in shown for line in self._place(place, fault)),
            *(["", *folded] if folded else []),
            "",
            " ".join(filter(None, closing)),
        ]

    def in_brief(self, fault: Fault) -> list[str]:
        places = listed([self.at(place) for place in self._places(fault)], self.lists.limit(3))
        level = f"new {fault.level}" if self.is_new(fault) else fault.level
        line = f"- **{level}** {prose(fault.message)} ({code(fault.pattern)}) at {places}"
        return ["; ".join(filter(None, [line, prose(doubt(fault))]))]

    def at(self, finding: Finding) -> str:
        return self.links.to(finding.path, finding.line, finding.side)

    def change(self, change: Change) -> str:
        side: Side = "base" if change.kind == "removed" else "head"
        return f"{self.links.named(change.id, change.path, change.line, side)}: {prose(what_changed(change))}"

    def _places(self, fault: Fault) -> list[Finding]:
        """A reviewer sees the diff anyway; what is new, or lies outside it, is what they would miss."""
        changed = self.links.report.changed_files
        return one_of_each_pattern_first(
            sorted(fault.places, key=lambda one: (one.fingerprint not in self.new, one.path in changed))
        )

    def _place(self, place: Finding, fault: Fault) -> list[str]:
        line = f"- {'**New:** ' if place.fingerprint in self.new else ''}{self.at(place)}"
        if name_of(place.symbol) not in ("", place.path):
            line += f" in {code(name_of(place.symbol))}"
        if place.path not in self.links.report.changed_files:
            line += ", **outside the diff**"
        if place.confidence != "certain":
            line += f", a {place.confidence} link"
        source = " ".join(one.text.strip() for one in telling_lines(place, 3))
        if source.startswith(_DEFINITIONS):
            source = ""
        said = prose(own_words(place, fault)) or (source and code(clipped(source, _LONGEST_SOURCE)))
        return [f"{line}: {said}" if said else line]
