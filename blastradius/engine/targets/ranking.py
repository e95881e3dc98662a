"""Which symbols deserve a test first. The main parts of a score come with the words that explain them."""

from collections import Counter
from collections.abc import Sequence
from math import log2

from blastradius.diff.impact.neighbours import neighbours
from blastradius.diff.impact.patch_impact import Impact
from blastradius.diff.impact.walk import Reached
from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.engine.targets.advice import Candidate, described
from blastradius.engine.targets.cases import cases_of, is_routine
from blastradius.frameworks.orm.migration_paths import may_be_migration
from blastradius.model.report import UNTESTED, EntryPoint, Finding, Target
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.nodes import last_name
from blastradius.syntax.symbols import Symbol

_NEIGHBOUR_POINTS = 2.5
_FEW_REPEATS = 2
_LONG = 30
# A test of the patch may miss the changed lines, so it pushes nothing out of this many.
_RISKIEST = 10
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

    edits = {edit: _gist(edit) for edit in patch.source_changes if edit.head and _is_testable(patch, edit)}
    repeats = Counter(filter(None, edits.values()))
    for change, gist in edits.items():
        _weigh_change(candidate(change.symbol), change, impact, repeats[gist])
    for reached in impact.impacted:
        if reached.symbol.kind == "function" and not _is_namesake_or_wrapper(impact, reached):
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
    for handler in (patch.head.symbol(entry.id) for entry in entry_points):
        if handler in candidates:
            candidates[handler].score += 0.3
    for target in candidates.values():
        if (
            target.symbol.kind == "function"
            and not patch.change_of(target.symbol)
            and _lines(target.symbol) >= _LONG
        ):
            target.reasons.append(f"it is {_lines(target.symbol)} lines long")
    ranked = sorted(candidates.values(), key=lambda candidate: (-candidate.score, candidate.symbol.id))
    told: dict[object, Symbol] = {}
    for part in (slice(_RISKIEST), slice(_RISKIEST, most)):
        ranked[part] = sorted(ranked[part], key=lambda candidate: _turn(patch, impact, candidate, told))
    targets = [
        described(patch, impact, candidate, rank, entry_points)
        for rank, candidate in enumerate(ranked[:most], 1)
    ]
    return targets, len(ranked)


def _turn(patch: Patch, impact: Impact, candidate: Candidate, told: dict[object, Symbol]) -> tuple[bool, ...]:
    """Faults first, the plainest tests next, and last what the patch's tests reach.

    `told` holds the first symbol with each warning and each set of outcomes: a second one says little.
    """
    symbol, findings = candidate.symbol, candidate.findings
    faults = [finding for finding in findings if finding.level != "note"]
    if any(
        fault.level == "error" or told.setdefault((fault.pattern, fault.cause), symbol) is symbol
        for fault in faults
    ):
        return ()
    change = patch.change_of(symbol)
    cases = cases_of(patch, change) if change and change.head is symbol else []
    is_neighbour = not (change or findings or symbol in impact.walk.reached)
    is_covered = impact.patch_tests_reaching(symbol) and UNTESTED.isdisjoint(one.pattern for one in findings)
    is_refusal = any(case.outcome.startswith("status 4") for case in cases[:1])
    is_repeat = told.setdefault(tuple(case.outcome for case in cases), symbol) is not symbol
    is_minor = not cases or is_repeat or is_routine(patch, symbol)
    return bool(is_covered and not faults), is_neighbour, not is_refusal, not (cases or faults), is_minor


def _is_namesake_or_wrapper(impact: Impact, reached: Reached) -> bool:
    """Whether only a common name ties it to the change, or it merely runs whatever it is handed."""
    return bool(reached.link and (reached.link.is_go_between or impact.walk.is_by_common_name(reached.link)))


def _is_testable(patch: Patch, change: SymbolChange) -> bool:
    symbol = change.symbol
    if not change.changes_behaviour or (symbol.kind == "variable" and symbol.is_special):
        return False
    if _only_declares_schema(patch, symbol):
        return False
    if symbol.kind == "variable" and change.kind == "added" and symbol.owner:
        return bool(patch.counterpart(symbol.owner) and cases_of(patch, change))
    return (
        symbol.kind == "function" or change.kind != "added" or (symbol.kind == "class" and not symbol.members)
    )


def _only_declares_schema(patch: Patch, symbol: Symbol) -> bool:
    """Whether it is a part of a migration that moves no data. What can go wrong there is a finding."""
    if not may_be_migration(symbol.path):
        return False
    from blastradius.frameworks.orm.migrations import all_steps, migration_in

    if not (migration := migration_in(patch.head, symbol.path)):
        return False
    steps = all_steps(patch.head, [migration])
    return symbol.kind != "function" or all(step.kind not in ("data", "unknown") for step in steps)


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
        is_field = change.symbol.kind == "variable" and change.symbol.owner
        candidate.add(points + (1.5 if is_field else -0.5), "it is new")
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
        candidate.score += 0.2


def _weigh_impact(candidate: Candidate, reached: Reached, impact: Impact) -> None:
    assert reached.link and reached.toward
    changed, toward = reached.via[-1], reached.toward.symbol
    how = f"it {reached.link.relation} {toward.spoken}"
    how += ", which changed" if toward is changed else f", which leads to the change in {changed.spoken}"
    candidate.add(
        4 * reached.score * _substance(reached.symbol),
        how if reached.confidence == "certain" else f"{how} ({reached.confidence})",
    )
    if not impact.tests_reaching(reached.symbol) and not impact.reaching.gap(reached.symbol):
        candidate.score += 0.1
