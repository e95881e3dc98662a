"""Finds the call sites on which a patch can have a bearing."""

import ast
from collections.abc import Callable, Iterator
from functools import partial

from blastradius.diff.contracts import SignatureDiff
from blastradius.diff.patch import Patch
from blastradius.rules.contracts.call_sites import Site, site_of, sites_in
from blastradius.rules.contracts.callables import Target, constructors_of, function_targets, method_targets
from blastradius.rules.contracts.replacements import Replacement, replacements
from blastradius.semantic.expected_errors import expects
from blastradius.semantic.inference.calls import held_arguments
from blastradius.semantic.inference.values import Function, Instance
from blastradius.semantic.program import Callee, Program
from blastradius.semantic.references.links import CONSTRUCTORS, OWN_CLASS
from blastradius.semantic.references.uses import Use
from blastradius.syntax.ancestry import call_of, decorated_by, nodes_in
from blastradius.syntax.nodes import last_name
from blastradius.syntax.signatures import Arguments, Param, Signature
from blastradius.syntax.symbols import Symbol

_SOMETHING = ast.Constant(...)


def contracts_of(program: Program, symbol: Symbol) -> list[Target]:
    """How a function, method or class is usually called, with no arguments yet."""
    if symbol.kind != "function":
        return constructors_of(program, symbol, Arguments())
    return method_targets(program, symbol, Arguments())


def contract_diffs(patch: Patch, replaced: Replacement) -> list[SignatureDiff]:
    before, after = contracts_of(patch.base, replaced.old), contracts_of(patch.head, replaced.new)
    return [SignatureDiff.between(old.signature, new.signature) for old in before for new in after]


def usual_arguments(signature: Signature) -> list[Arguments]:
    """Three calls that fit: the least that will do, everything by position, and everything by keyword."""
    named = [param for param in signature.params if not param.is_variadic]
    required = [param for param in named if param.is_required]

    def passing(params: list[Param], by_keyword: bool) -> Arguments:
        names = [one.name for one in params if one.takes_keyword and (by_keyword or not one.takes_position)]
        keywords = tuple((name, _SOMETHING) for name in names)
        return Arguments((_SOMETHING,) * (len(params) - len(names)), keywords)

    return [passing(required, False), passing(named, False), passing(named, True)]


def may_break_calls(patch: Patch, replaced: Replacement) -> bool:
    old, new = replaced
    if old.kind == new.kind == "function":
        change = patch.change_of(new)
        if change and change.base is old and not change.heads_changed:
            return False
        if _binding_style(old) != _binding_style(new) or _is_unwrapped(patch, replaced):
            return True
    if new.kind == "class" and _leaves_to_method(patch, replaced):
        return False
    # A model drops an unknown keyword, where a function with `**kwargs` may still act on it.
    return any(
        diff.may_break_calls or (diff.removed and new.kind == "class")
        for diff in contract_diffs(patch, replaced)
    )


def sites_reaching(patch: Patch, replaced: Replacement) -> Iterator[tuple[Site, Use | None]]:
    """Every site of the head that may run the new definition, and could tell it from the old one."""
    new = replaced.new
    if new.kind != "function":
        yield from ((site, None) for site in _constructions(patch.head, new))
        return
    differs = partial(_binds_otherwise, patch, replaced)
    for use in patch.head.uses(new, partial(_is_wanted, new, differs)):
        site = site_of(use.node) if use.kind in ("call", "reference") else None
        # A class that is handed over, or a function whose result is called, is no use of this kind.
        if site and not new.is_property and (use.call or site.through):
            yield site, use


def broken_decorations(patch: Patch) -> Iterator[tuple[Use, tuple[str, ...]]]:
    """Each bare `@name` that no longer suffices, and the parameters that it leaves out."""
    alone = Arguments((_SOMETHING,))
    for old, new in replacements(patch):
        change = patch.change_of(new)
        if not (old.function and new.function and change and change.heads_changed):
            continue
        before, after = method_targets(patch.base, old, alone), method_targets(patch.head, new, alone)
        fitted = all(target.bound.fits for target in before)
        if after and fitted and all(target.is_direct and target.bound.missing for target in after):
            for use in patch.head.uses(new, lambda node: decorated_by(node) is not None):
                if decorated_by(use.node) and not expects(patch.head, use.node, "TypeError"):
                    yield use, after[0].bound.missing


def targets_of_use(program: Program, use: Use, site: Site, symbol: Symbol) -> list[Target]:
    """What the site would run if, as the use suggests, it leads to this function."""
    held = use.held
    if symbol is not use.target and symbol.owner and _binding_style(symbol) != _binding_style(use.target):
        held = held_arguments(Function(symbol, Instance(symbol.owner)))
    return function_targets(program, Callee(symbol, use.confidence, site.arguments.after(held)))


def _is_wanted(target: Symbol, differs: Callable[[Arguments], bool], node: ast.AST) -> bool:
    call = call_of(node)
    if call and (any(not keyword.arg for keyword in call.keywords) or ast.Starred in map(type, call.args)):
        return True  # it may hand on what its own callers pass
    # Under another name it may be a `partial`, which holds arguments of its own.
    return call is None or last_name(node) != target.name or differs(sites_in(call)[0].arguments)


def _binds_otherwise(patch: Patch, replaced: Replacement, arguments: Arguments) -> bool:
    old, new = replaced
    if old.kind != "function" or old.decorators != new.decorators or bool(old.owner) != bool(new.owner):
        return True
    pairs = [
        (method_targets(patch.base, old, arguments), method_targets(patch.head, new, arguments)),
        (
            function_targets(patch.base, Callee(old, "certain", arguments)),
            function_targets(patch.head, Callee(new, "certain", arguments)),
        ),
    ]
    return any(_matters(was, now) for before, after in pairs for was in before for now in after)


def _matters(was: Target, now: Target) -> bool:
    """A call by position that still fits does not notice that its parameters have other names."""
    if not was.bound.fits or was.bound == now.bound:
        return False
    if not now.bound.fits or was.arguments.keywords:
        return True
    return any(
        before != after and (now.signature.get(before) or was.signature.get(after))
        for before, after in zip(was.bound.by_position, now.bound.by_position, strict=False)
    )


def _binding_style(function: Symbol) -> list[str]:
    return [decorator for decorator in function.decorators if decorator in ("staticmethod", "classmethod")]


def _is_unwrapped(patch: Patch, replaced: Replacement) -> bool:
    """Whether a decorator that may have supplied or swallowed arguments is gone."""
    return not patch.base.keeps_signature(replaced.old) and patch.head.keeps_signature(replaced.new)


def _leaves_to_method(patch: Patch, replaced: Replacement) -> bool:
    """Whether the class has the same written constructor as before, whose own change tells the rest."""
    before, after = contracts_of(patch.base, replaced.old), contracts_of(patch.head, replaced.new)
    same = [target.symbol.id for target in before] == [target.symbol.id for target in after]
    return same and all(target.symbol.kind == "function" for target in (*before, *after))


def _constructions(program: Program, cls: Symbol) -> list[Site]:
    """The sites that build the class or a subclass, or hand arguments up to its constructor."""
    family = [cls, *program.classes.subclasses(cls)]
    nodes = [use.node for symbol in family for use in program.uses(symbol)]
    for method in (member for subclass in family for member in subclass.members if member.kind == "function"):
        calls = nodes_in(method, ast.Call)
        nodes += [call.func for call in calls if last_name(call) in (*OWN_CLASS, *CONSTRUCTORS)]
    return [site for node in dict.fromkeys(nodes) if (site := site_of(node))]
