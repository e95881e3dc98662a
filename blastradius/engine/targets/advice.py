"""Words a target so that a person or a model can write the test from that entry alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from blastradius.diff.contracts import brief, signature_text
from blastradius.diff.impact.patch_impact import Impact
from blastradius.diff.patch import Patch
from blastradius.engine.targets.cases import cases_of
from blastradius.engine.targets.examples import closest_first, most_alike, tests_about
from blastradius.engine.targets.homes import file_for
from blastradius.engine.targets.ways_in import reach, way_in
from blastradius.model.report import Case, EntryPoint, Finding, Target
from blastradius.rules.catalog import entries
from blastradius.syntax.symbols import Symbol

_NEAREST_TESTS = 5
_MOST_RECIPES = 2
# So many targets have further files read for them.
_SEARCHED = 3


@dataclass
class Candidate:
    symbol: Symbol
    score: float = 0.0
    reasons: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    # The changed symbol that it is tied to, where the walk does not say.
    cause: Symbol | None = None

    def add(self, points: float, reason: str) -> None:
        self.score += points
        self.reasons.append(reason)

    def add_finding(self, finding: Finding, points: float) -> None:
        """Findings arrive gravest first, and only the first counts in full."""
        if not self.findings:
            self.score += points
            if finding.level != "note":
                where = "line " if finding.path == self.symbol.path else f"{finding.path}:"
                self.reasons.insert(0, f"{finding.level} at {where}{finding.line}: {finding.message}")
            elif finding.pattern != "cascade-blindness":
                self.reasons.append(finding.message)
        self.findings.append(finding)


def described(
    patch: Patch, impact: Impact, candidate: Candidate, rank: int, entry_points: Sequence[EntryPoint]
) -> Target:
    program, symbol = patch.head, candidate.symbol
    reached = impact.walk.reached.get(symbol)
    via = reached.via if reached else [symbol, *filter(None, [candidate.cause])]
    change = patch.change_of(symbol)
    cases = tuple(cases_of(patch, change)) if change and change.head is symbol else ()
    way = way_in(program, impact, symbol, cases[0].line if cases else 0, entry_points, rank <= _SEARCHED)
    tests = closest_first(impact.tests_reaching(symbol), symbol)
    recipes = _recipes(patch, candidate, cases)
    model, file = (tests[0], tests[0].path) if tests else (None, "")
    if (cases or recipes) and (rank <= _SEARCHED or not tests):
        file = file_for(program, symbol, [*dict.fromkeys(test.path for test in tests)])
        if rank <= _SEARCHED:
            beside = [test for test in tests if test.path == file] or tests_about(program, file, symbol)
            model = most_alike(beside, symbol, cases)
            tests.sort(key=lambda test: test is not model)
    return Target(
        symbol.id,
        rank,
        symbol.path,
        symbol.line,
        tuple(dict.fromkeys(finding.pattern for finding in candidate.findings)),
        reason="; ".join(dict.fromkeys(candidate.reasons)),
        check=_check(patch, symbol, way, recipes, cases, via[-1] if reached else symbol),
        reach=reach(program, impact, symbol, entry_points),
        signature=signature_text(symbol) or "",
        via=tuple(step.id for step in via),
        existing_tests=tuple(impact.ids_of(tests[:_NEAREST_TESTS])),
        patch_tests=tuple(impact.ids_of(impact.patch_tests_reaching(symbol)[:_NEAREST_TESTS])),
        tests_unknown="" if tests else impact.reaching.gap(symbol),
        way_in=way,
        cases=cases,
        recipes=recipes,
        test_to_copy=impact.ids_of([model])[0] if model else "",
        test_file=file,
    )


def _recipes(patch: Patch, candidate: Candidate, cases: Sequence[Case]) -> tuple[str, ...]:
    """What the catalog advises for its findings. A case says more than the advice for a note."""
    recipes = {}
    for finding in candidate.findings:
        if finding.pattern != "cascade-blindness" and not (cases and finding.level == "note"):
            recipe = entries.entry(finding.pattern).test_recipe
            caller = patch.head.symbol(finding.symbol) or candidate.symbol
            spoken = caller.qualname if caller.main else f"the top level of {caller.path}"
            cause = finding.cause.rpartition("::")[2]
            recipes[finding.pattern] = recipe.replace("{caller}", spoken).replace("{cause}", cause)
    return tuple(recipes.values())[:_MOST_RECIPES]


def _check(
    patch: Patch, symbol: Symbol, way: str, recipes: Sequence[str], cases: Sequence[Case], cause: Symbol
) -> str:
    """All the advice as one text."""
    openings = [f"{way} {case.condition}".rstrip() for case in cases[:1]]
    openings += [case.condition[:1].upper() + case.condition[1:] or "Also" for case in cases[1:]]
    sentences = [f"{opening}: expect {case.outcome}." for opening, case in zip(openings, cases, strict=True)]
    change = patch.change_of(cause)
    unmocked = f", without mocking {cause.spoken}" if cause is not symbol else ""
    edit = f", so that `{brief(change.added[0])}` runs" if change and change.added and cause.function else ""
    return " ".join([*recipes, *sentences]) or f"Go through {way}{unmocked}{edit}."
