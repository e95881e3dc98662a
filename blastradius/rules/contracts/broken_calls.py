"""Binds each call that a patch bears on against both revisions, and keeps those that it made worse."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.diff.contracts import SignatureDiff
from blastradius.diff.patch import Patch
from blastradius.frameworks.testing.collection import looks_like_test
from blastradius.model.report import Notice, Silencer
from blastradius.rules.contracts.call_search import (
    contracts_of,
    may_break_calls,
    sites_reaching,
    targets_of_use,
)
from blastradius.rules.contracts.call_sites import Site, sites_in
from blastradius.rules.contracts.callables import (
    Target,
    function_targets,
    overriding,
    targets_at,
)
from blastradius.rules.contracts.doubtful_targets import (
    fits_behind_protocol,
    fits_namesakes,
    follows_its_base,
    may_be_rewrapped,
    only_shares_a_name,
)
from blastradius.rules.contracts.forwarding import forwarded_to
from blastradius.rules.contracts.replacements import replacements
from blastradius.semantic.definitions import decorators_of, source_of
from blastradius.semantic.expected_errors import has_type_ignore, is_excused
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import SHALLOW, Callee
from blastradius.semantic.references.uses import Use
from blastradius.syntax.ancestry import holder_of, statement_of, text_of
from blastradius.syntax.edited_code import calls_among
from blastradius.syntax.flow import reaching
from blastradius.syntax.nodes import dotted, uncalled
from blastradius.syntax.signatures import Bound, Signature
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol

_SIGNS_OF_INJECTION = ("inject", "autoparams", "signature", "getfullargspec", "get_type_hints")


class CallComparison(NamedTuple):
    """One call against both revisions. Without `old`, no change of the callee explains the misfit."""

    site: Site
    new: Target
    old: Target | None
    # What is wrong now and was not before.
    faults: Bound
    # Whether the call fails for everything that it can run.
    is_sure: bool
    # Whether the base has this very call.
    is_unchanged: bool

    @property
    def diff(self) -> SignatureDiff | None:
        return SignatureDiff.between(self.old.signature, self.new.signature) if self.old else None


@memoized
def compared_calls(patch: Patch) -> list[CallComparison]:
    """The calls that newly fail, and the unchanged ones whose arguments go elsewhere than they did."""
    sites: dict[ast.expr, Site] = {}
    leads: dict[ast.expr, list[Use]] = {}
    for replaced in replacements(patch):
        for site, use in sites_reaching(patch, replaced) if may_break_calls(patch, replaced) else ():
            sites[site.callee] = site
            leads.setdefault(site.callee, []).extend([use] if use else [])
    for _, call in patch.new_nodes(ast.Call):
        sites.update({site.callee: site for site in sites_in(call) if _may_be_ours(patch, site)})
    found = [_comparison(patch, site, leads.get(site.callee)) for site in sites.values()]
    failing = {comparison.site.callee for comparison in found if comparison}
    for callee in leads:
        found += () if callee in failing else _through_wrapper(patch, sites[callee])
    return [
        call for call in found if call and call.site.is_real(patch.head) and not _is_expected(patch, call)
    ]


def _through_wrapper(patch: Patch, inner: Site) -> Iterator[CallComparison]:
    """The fault of a call that only hands arguments on is with those who supply them."""
    earlier = _origins(patch, inner)
    for outer, arguments, is_sure in forwarded_to(patch.head, inner) if earlier else ():
        origins = [origin._replace(arguments=arguments) for origin in earlier]
        found = _compared(patch, inner._replace(arguments=arguments), origins, [])
        if found and found.old and not is_excused(patch.head, inner.call):
            is_unchanged = bool(patch.origins(outer.call))
            yield found._replace(site=outer, is_sure=found.is_sure and is_sure, is_unchanged=is_unchanged)


def _may_be_ours(patch: Patch, site: Site) -> bool:
    """A cheap look, since new code is mostly right and following its values far costs the most."""
    return bool(patch.head.callees(ast.Call(site.callee, [], []), SHALLOW + 2))


def _comparison(patch: Patch, site: Site, leads: list[Use] | None) -> CallComparison | None:
    """Without `leads`, no change leads to the site, and only its being new makes it a suspect."""
    if leads is None and all(target.bound.fits for target in targets_at(patch.head, site)):
        return None
    return _compared(patch, site, _origins(patch, site), leads or [])


def _origins(patch: Patch, site: Site) -> list[Site]:
    return [same for call in patch.origins(site.call) for same in _same_site(site, call)]


def _compared(patch: Patch, site: Site, origins: list[Site], leads: list[Use]) -> CallComparison | None:
    resolved = targets_at(patch.head, site)
    guessed = [
        (target, use)
        for use in leads
        if all(known.symbol is not use.target for known in resolved)
        and not follows_its_base(patch, use, resolved)
        if not only_shares_a_name(patch, use, resolved)
        if resolved or not fits_namesakes(patch, use, site)
        for target in targets_of_use(patch.head, use, site, use.target)
    ]
    is_unchanged = bool(origins) and not _has_new_inputs(patch, site)
    found = []
    for new, use in [*((target, None) for target in resolved), *guessed]:
        old = _before(patch, site, origins, new, use)
        if (origins and old is None) or not _is_comparable(patch, old, new):
            continue
        if patch.head.is_test(new.symbol) and not patch.head.is_test(holder_of(site.call)):
            continue  # a fake that a test passes in is stale; the call is right
        faults = _new_faults(site, old if origins else _as_it_was_written(patch, site), new)
        if faults.fits and not (new.bound.fits and old and old.bound.fits and old.bound != new.bound):
            continue
        if faults.fits and old and _joins_the_caller(patch, site, old, new):
            continue
        is_explained = old is not None and old.signature.text() != new.signature.text()
        is_explained |= old is not None and old.bound.fits
        is_firm = new.confidence == "certain" or patch.head.is_unique_name(new.symbol.name)
        if not is_explained and (not is_firm or any(target.bound.fits for target in resolved)):
            continue  # with no change to blame, a wrong guess is likelier than a wrong call
        if not is_explained and (fits_behind_protocol(patch, new, site) or may_be_rewrapped(patch, new)):
            continue
        found.append(CallComparison(site, new, old if is_explained else None, faults, False, is_unchanged))
    if not found:
        return None
    worst = min(found, key=lambda one: (one.faults.fits, one.new.confidence == "possible"))
    is_sure = not worst.faults.fits and _all_fail(patch, resolved) and site.is_proved(patch.head)
    return worst._replace(is_sure=is_sure)


def _joins_the_caller(patch: Patch, site: Site, old: Target, new: Target) -> bool:
    """Whether the method's class only now inherits from the caller, so that it never ran here."""
    method = holder_of(site.call)
    while method.parent and method.parent.kind == "function":
        method = method.parent
    caller, was, now = method.owner, old.symbol.owner, new.symbol.owner
    earlier = patch.counterpart(caller) if caller else None
    if not (caller and earlier and was and now) or patch.counterpart(now) is not was:
        return False
    is_own = isinstance(site.callee, ast.Attribute) and dotted(site.callee.value) in ("self", "cls")
    return (
        is_own
        and patch.head.classes.is_subclass(now, caller)
        and not patch.base.classes.is_subclass(was, earlier)
    )


def _has_new_inputs(patch: Patch, site: Site) -> bool:
    """Whether the patch edits what the call's variables are given, and may have swapped them there."""
    change = patch.change_of(holder_of(site.call))
    if change is None:
        return False
    names = [node for node in site.arguments.positional if isinstance(node, ast.Name)]
    edited = [any(statement_of(binding) in change.added for binding in reaching(name)) for name in names]
    return sum(edited) > 1


def _all_fail(patch: Patch, resolved: list[Target]) -> bool:
    def fails(target: Target | None) -> bool:
        return target is not None and target.is_direct and not target.bound.fits

    return bool(resolved) and all(
        fails(target) and all(map(fails, overriding(patch.head, target))) for target in resolved
    )


def _same_site(site: Site, call: ast.Call) -> Iterator[Site]:
    return (other for other in sites_in(call) if structure_key(other.callee) == structure_key(site.callee))


def _before(patch: Patch, site: Site, origins: list[Site], new: Target, use: Use | None) -> Target | None:
    """What the site ran in the base or, for new code, would have run."""
    symbol = patch.counterpart(new.symbol)
    earlier = [target for origin in origins for target in targets_at(patch.base, origin)]
    if use is not None:
        if symbol is None:  # a new override takes the calls of what it overrides
            return earlier[0] if earlier and use.confidence != "possible" else None
        earlier = targets_of_use(patch.base, use, site, symbol)
    elif not earlier and symbol is not None:
        earlier = _counterparts(patch, symbol, new)
    alike = [target for target in earlier if target.symbol is symbol] or earlier
    return min(alike, key=lambda target: target.bound.fits, default=None)


def _counterparts(patch: Patch, symbol: Symbol, new: Target) -> list[Target]:
    if symbol.function and new.symbol.function and new.signature == Signature.of(new.symbol.function):
        return function_targets(patch.base, Callee(symbol, "certain", new.arguments))  # nothing is bound
    return [contract._replace(arguments=new.arguments) for contract in contracts_of(patch.base, symbol)]


def _as_it_was_written(patch: Patch, site: Site) -> Target | None:
    """For an edited call: its earlier form, if that did not fit either."""
    change = patch.change_of(holder_of(site.call))
    dropped = calls_among(change.dropped if change else ())
    sites = [same for call in dropped for same in _same_site(site, call)]
    earlier = [target for same in sites for target in targets_at(patch.base, same)]
    return next((target for target in earlier if target.is_direct and not target.bound.fits), None)


def _is_comparable(patch: Patch, old: Target | None, new: Target) -> bool:
    """Under an unreadable decorator, only if it is the same one and the call used to fit the `def`."""
    if new.is_direct:
        return True
    if old is None or old.is_direct or not old.bound.fits:
        return False
    before, after = (decorators_of(target.symbol) for target in (old, new))
    if any(_may_supply(patch, node, new.bound.missing) for node in after):
        return False
    edited = {change.symbol.qualname.partition(".")[0] for change in patch.changes}
    is_same = [*map(structure_key, before)] == [*map(structure_key, after)]
    return is_same and edited.isdisjoint(new.symbol.decorators)


def _may_supply(patch: Patch, decorator: ast.expr, names: tuple[str, ...]) -> bool:
    """Whether it speaks of one of these parameters, or fills parameters in by looking at the signature."""
    own = patch.head.named(uncalled(decorator))
    code = " ".join([text_of(decorator), *map(source_of, own)])
    return bool(names) and not {*names, *_SIGNS_OF_INJECTION}.isdisjoint(re.findall(r"\w+", code))


def _new_faults(site: Site, old: Target | None, new: Target) -> Bound:
    now = new.bound
    # What a `partial` holds is judged where the `partial` is made.
    held = [name for name, _ in new.arguments.keywords if name not in dict(site.arguments.keywords)]
    now = now._replace(unexpected=tuple(name for name in now.unexpected if name not in held))
    earlier = new.arguments.positional[: len(new.arguments.positional) - len(site.arguments.positional)]
    if all(earlier) and len(earlier) > len(new.signature.positional):
        now = now._replace(surplus=0)
    if held and now.unexpected != new.bound.unexpected:
        now = now._replace(missing=())
    if old is None or not old.is_direct or (was := old.bound).fits:
        return now
    return now._replace(
        missing=now.missing if len(now.missing) > len(was.missing) and not was.unexpected else (),
        unexpected=tuple(name for name in now.unexpected if name not in was.unexpected),
        repeated=tuple(name for name in now.repeated if name not in was.repeated),
        surplus=0 if was.surplus else now.surplus,
    )


def _is_expected(patch: Patch, comparison: CallComparison) -> bool:
    record, call = comparison.new.record, comparison.site.call
    return is_excused(patch.head, call, *(record.errors if record else ())) or _tests_the_types(patch, call)


def _tests_the_types(patch: Patch, call: ast.Call) -> bool:
    """Test code that nothing runs, written to show that a type checker refuses the call."""
    holder = holder_of(call)
    if not has_type_ignore(call) or not patch.head.is_test(holder) or holder.kind != "function":
        return False
    if holder.decorators or looks_like_test(patch.head, holder) or patch.head.uses(holder):
        return False
    if any(map(has_type_ignore, patch.origins(call))):
        message = f"calls marked type: ignore in {holder.path} are taken for typing tests"
        patch.notices.append(Notice("info", message))
    else:
        detail = "type: ignore marks this call, which nothing runs, as a typing test"
        patch.silencers.append(Silencer("comment", holder.path, call.lineno, detail, obeyed=True))
    return True
