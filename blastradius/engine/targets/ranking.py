"""Which symbols deserve a test first. Every part of a score comes with the words that explain it."""

from collections import Counter
from collections.abc import Sequence
from math import log2

from blastradius.diff.impact.neighbours import neighbours
from blastradius.diff.impact.patch_impact import Impact
from blastradius.diff.impact.walk import Reached
from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.engine.targets.advice import Candidate, described
from blastradius.model.report import EntryPoint, Finding, Target
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.nodes import last_name
from blastradius.syntax.symbols import Symbol

_NEIGHBOUR_POINTS = 2.5
_FEW_REPEATS = 2
_LONG = 30
_FINDING_POINTS = {"error": 100.0, "warning": 30.0, "note": 0.3}


def ranked_targets(
    patch: Patch,
    impact: Impact,
    findings: Sequence[Finding],
    entry_points: Sequence[EntryPoint],
    most: int | None,
) -> tuple[list[Target], int]:
    """The best targets, and how many there are in all."""
    candidates: dict[Symbol, Candidate] = {}

    def candidate(symbol: Symbol) -> Candidate:
        return candidates.setdefault(symbol, Candidate(symbol))

    edits = {edit: _gist(edit) for edit in patch.source_changes if edit.head and _is_testable(edit)}
    repeats = Counter(filter(None, edits.values()))
    for change, gist in edits.items():
        _weigh_change(candidate(change.symbol), change, impact, repeats[gist])
    for reached in impact.impacted:
        if reached.symbol.kind == "function":
            _weigh_impact(candidate(reached.symbol), reached, impact)
    closest = {tie.symbol: tie for tie in sorted(neighbours(patch), key=lambda tie: tie.closeness)}
    for symbol, neighbour in closest.items():
        near, points = candidate(symbol), _NEIGHBOUR_POINTS * neighbour.closeness * _substance(symbol)
        if points * 2 > near.score:  # beside a strong reason, a weak one only distracts
            near.add(points, neighbour.reason)
            near.cause = neighbour.cause
    for finding in findings:
        if subject := _subject(patch, finding):
            candidate(subject).add_finding(finding, _FINDING_POINTS[finding.level])
    for entry in entry_points:
        if (handler := patch.head.symbol(entry.id)) and handler in candidates:
            candidates[handler].add(0.3, f"it is the {entry.kind} {entry.label}")
    for target in candidates.values():
        if (
            target.symbol.kind == "function"
            and not patch.change_of(target.symbol)
            and _lines(target.symbol) >= _LONG
        ):
            target.reasons.append(f"it is {_lines(target.symbol)} lines long")
    ranked = sorted(candidates.values(), key=lambda candidate: (-candidate.score, candidate.symbol.id))
    targets = [
        described(patch, impact, candidate, rank, entry_points)
        for rank, candidate in enumerate(ranked[:most], 1)
    ]
    return targets, len(ranked)


def _is_testable(change: SymbolChange) -> bool:
    symbol = change.symbol
    if not change.changes_behaviour or (symbol.kind == "variable" and symbol.is_special):
        return False
    return (
        symbol.kind == "function" or change.kind != "added" or (symbol.kind == "class" and not symbol.members)
    )


def _subject(patch: Patch, finding: Finding) -> Symbol | None:
    """The symbol to test for a finding: where it points or, if that is test code, its cause."""
    for symbol_id in (finding.symbol if finding.side == "head" else "", finding.cause):
        symbol = patch.head.symbol(symbol_id)
        if symbol and symbol.kind != "import" and not patch.head.is_test(symbol):
            return symbol
    return None


def _gist(change: SymbolChange) -> frozenset[str]:
    """The names that an edit brings in or drops. They are the same wherever a mechanical edit was made."""
    now, before = (
        {last_name(node) for node in nodes_among(clauses)} for clauses in (change.added, change.dropped)
    )
    return frozenset(now ^ before if change.kind == "modified" else ())


def _lines(function: Symbol) -> int:
    return function.end_line - function.main.line + 1 if function.main else 0


def _substance(function: Symbol) -> float:
    """A function that only hands its work on has little to break, and a long one much."""
    return min(0.55 + 0.15 * log2(max(_lines(function), 2)), 1.4)


def _weigh_change(candidate: Candidate, change: SymbolChange, impact: Impact, repeats: int) -> None:
    size = len(change.added) + len(change.dropped)
    points = (5.0 if change.symbol.kind == "function" else 1.5) + min(log2(1 + size), 5) / 2
    if change.kind == "added":
        candidate.add(points - 0.5, "it is new")
    else:
        edited = (
            f"{len(change.added)} of its statements are new or edited"
            if len(change.added) > 1
            else "its code changed"
        )
        said = [edited if difference == "body changed" else difference for difference in change.differences()]
        candidate.add(points, ", ".join(said) or f"it was {change.kind}")
    if repeats > _FEW_REPEATS:
        candidate.add(-min(log2(repeats), 5) / 4, f"much the same edit was made in {repeats} places")
    reached = impact.walk.reached.get(change.symbol)
    if change.symbol.kind == "function" and reached and reached.is_searched and not reached.dependents:
        candidate.add(0, "no caller was found, though a framework or other project may call it")
    if impact.patch_tests and not impact.patch_tests_reaching(change.symbol):
        candidate.add(0.2, "none of the patch's tests was found to reach it")


def _weigh_impact(candidate: Candidate, reached: Reached, impact: Impact) -> None:
    assert reached.link and reached.toward
    changed, toward = reached.via[-1], reached.toward.symbol
    how = f"it {reached.link.relation} {toward.qualname}"
    how += ", which changed" if toward is changed else f", which leads to the change in {changed.qualname}"
    candidate.add(
        4 * reached.score * _substance(reached.symbol),
        how if reached.confidence == "certain" else f"{how} ({reached.confidence})",
    )
    if not impact.tests_reaching(reached.symbol) and impact.saw_all_tests(reached.symbol):
        candidate.add(0.1, "no test was found that reaches it")
