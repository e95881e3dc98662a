"""Words a target so that a person or a model can write the test from that entry alone."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field

from blastradius.diff.contracts import brief, signature_text
from blastradius.diff.impact.patch_impact import Impact
from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.model.report import EntryPoint, Finding, Target
from blastradius.rules.catalog import entries
from blastradius.semantic.inference.values import takes_class
from blastradius.semantic.program import Program
from blastradius.syntax.flow import conditions_at
from blastradius.syntax.signatures import Signature
from blastradius.syntax.symbols import Symbol

_NEAREST_TESTS = 5
_MOST_RECIPES = 2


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
            elif finding.pattern == "cascade-blindness":
                self.reasons.append("none of the patch's tests was found to reach it")
            else:
                self.reasons.append(finding.message)
        self.findings.append(finding)


def described(
    patch: Patch, impact: Impact, candidate: Candidate, rank: int, entry_points: Sequence[EntryPoint]
) -> Target:
    symbol = candidate.symbol
    reached = impact.walk.reached.get(symbol)
    via = reached.via if reached else [symbol, *filter(None, [candidate.cause])]
    reason = "; ".join(dict.fromkeys(candidate.reasons))
    return Target(
        symbol.id,
        rank,
        symbol.path,
        symbol.line,
        tuple(dict.fromkeys(finding.pattern for finding in candidate.findings)),
        reason=reason,
        check=_check(patch, candidate, via[-1]),
        reach=_reach(patch.head, impact, symbol, entry_points),
        signature=signature_text(symbol) or "",
        via=tuple(step.id for step in via),
        existing_tests=tuple(impact.ids_of(impact.tests_reaching(symbol)[:_NEAREST_TESTS])),
    )


def _check(patch: Patch, candidate: Candidate, cause: Symbol) -> str:
    symbol = candidate.symbol
    recipes = {}
    for finding in candidate.findings:
        recipe = entries.entry(finding.pattern).test_recipe
        cause_name = finding.cause.rpartition("::")[2]
        caller = patch.head.symbol(finding.symbol) or symbol
        recipes[finding.pattern] = recipe.replace("{caller}", _spoken(caller)).replace("{cause}", cause_name)
    advice = list(recipes.values())[:_MOST_RECIPES]
    change = patch.change_of(cause)
    if not advice and cause is not symbol:
        advice.append(
            f"Run {_spoken(symbol)} together with {cause.qualname}, mocking neither, "
            "and assert that its result is still what its callers expect."
        )
    elif not advice:
        advice.append(_for_own_change(symbol, change))
    is_about_behaviour = not recipes or list(recipes) == ["cascade-blindness"]
    if change and is_about_behaviour and (where := _way_to_changed_lines(change)):
        advice.append(where)
    return " ".join(advice)


def _for_own_change(symbol: Symbol, change: SymbolChange | None) -> str:
    if symbol.kind != "function":
        return f"Run code that depends on {_spoken(symbol)}, and assert on a result that the change affects."
    if change is None or change.kind == "added":
        return f"Call {symbol.qualname} with an input for each branch, and assert on each result."
    return (
        f"Call {symbol.qualname} with an input that takes the changed lines and assert on the new result; "
        "then with one that does not, and assert that the result is as before."
    )


def _way_to_changed_lines(change: SymbolChange) -> str:
    if change.kind == "added" or not change.added or change.symbol.kind != "function":
        return ""
    first = change.added[0]
    conditions = [
        brief(test) if outcome else f"not ({brief(test)})" for test, outcome in conditions_at(first)
    ]
    when = f", and runs when `{' and '.join(reversed(conditions[:2]))}`" if conditions else ""
    line = getattr(first, "lineno", change.symbol.line)
    return f"The first changed line of {change.symbol.name} is {line}, `{brief(first)}`{when}."


def _spoken(symbol: Symbol) -> str:
    return symbol.qualname if symbol.main else f"the top level of {symbol.path}"


def _reach(program: Program, impact: Impact, symbol: Symbol, entry_points: Sequence[EntryPoint]) -> str:
    """The shortest way for a test to get there: from outside if there is one, and else by import."""
    outer = symbol
    while outer.is_local and outer.parent:
        outer = outer.parent
    ways = [f"the {point.kind} {point.label}" for point in entry_points if point.id == outer.id]
    direct = _import_and_call(program, outer)
    if outer.name.startswith("_") and not outer.is_special:
        callers = [
            dependent.symbol
            for dependent in impact.dependents_of(outer)
            if dependent.confidence != "possible"
        ]
        public = [
            caller
            for caller in callers
            if caller.kind == "function" and caller.name[0] != "_" and not program.is_test(caller)
        ]
        direct += f", or through {public[0].qualname}" if public else ""
    inner = f", which defines {symbol.name}" if outer is not symbol else ""
    return ", or ".join([*ways[:1], direct + inner])


def _import_and_call(program: Program, symbol: Symbol) -> str:
    module = program.layout.module_name(symbol.path)
    if symbol.main is None:
        return f"import {module}"
    imported = f"from {module} import {symbol.qualname.partition('.')[0]}"
    if symbol.function is None:
        return imported
    owner, is_static = symbol.owner, "staticmethod" in symbol.decorators
    call = _required_arguments(symbol, skip=owner is not None and not is_static)
    if owner and symbol.name in ("__init__", "__new__"):
        return f"{imported}; {owner.qualname}{call}"
    awaited = "await " if isinstance(symbol.function, ast.AsyncFunctionDef) else ""
    if owner is None or is_static or takes_class(symbol):
        return f"{imported}; {awaited}{symbol.qualname}{call}"
    constructor = program.classes.lookup(owner, "__init__")
    built = (
        _required_arguments(constructor, skip=True) if constructor else "(...)" if owner.decorators else "()"
    )
    return f"{imported}; {awaited}{owner.qualname}{built}.{symbol.name}{'' if symbol.is_property else call}"


def _required_arguments(function: Symbol, skip: bool) -> str:
    params = Signature.of(function.function).params[skip:] if function.function else ()
    required = [
        param.name if param.takes_position else f"{param.name}=..." for param in params if param.is_required
    ]
    return f"({', '.join(required)})"
