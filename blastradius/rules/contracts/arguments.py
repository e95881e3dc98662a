"""A call no longer fits what it calls, or new code never did."""

import ast
from collections.abc import Callable, Iterator

from blastradius.diff.contracts import misfit
from blastradius.diff.patch import Patch
from blastradius.model.report import Edit
from blastradius.model.text import quoted
from blastradius.rules.contracts.call_faults import CallFault, call_faults
from blastradius.rules.contracts.call_messages import evidence_of, renamed_keywords
from blastradius.rules.contracts.call_search import broken_decorations
from blastradius.rules.shared.evidence import Evidence, detector, edit
from blastradius.rules.shared.wording import pronoun
from blastradius.syntax.ancestry import module_of, parent, span_of, text_of


def _reported(patch: Patch, pattern: str, describe: Callable[[CallFault], str]) -> Iterator[Evidence]:
    for fault in call_faults(patch):
        if fault.pattern == pattern:
            edits = renamed_keywords(fault) if pattern == "params-renamed" else ()
            edits += _named_arguments(fault) if pattern == "param-kind-changed" else ()
            yield evidence_of(fault, describe(fault))._replace(edits=edits)


@detector("required-param-added")
def required_param_added(patch: Patch) -> Iterator[Evidence]:
    def describe(fault: CallFault) -> str:
        change = f"{fault.call.new.name} now requires {quoted(fault.names)}"
        return f"{change}; this call does not pass {pronoun(fault.names)}"

    yield from _reported(patch, "required-param-added", describe)
    for use, missing in broken_decorations(patch):
        message = (
            f"{use.target.name}() now requires {quoted(missing)}; as a decorator it gets only the definition"
        )
        yield Evidence(use.node, message, use.target, use.confidence)


@detector("params-renamed")
def params_renamed(patch: Patch) -> Iterator[Evidence]:
    def describe(fault: CallFault) -> str:
        renamed = fault.call.diff.renamed if fault.call.diff else {}
        news = quoted(renamed[name] for name in fault.names)
        effect = ", which now ends up among its other keywords" if fault.call.faults.fits else ""
        change = f"{fault.call.new.name} renamed {quoted(fault.names)} to {news}"
        return f"{change}; this call uses the old name{effect}"

    return _reported(patch, "params-renamed", describe)


@detector("param-removed")
def param_removed(patch: Patch) -> Iterator[Evidence]:
    def describe(fault: CallFault) -> str:
        change = f"{fault.call.new.name} no longer takes {quoted(fault.names)}"
        return f"{change}; this call still passes {pronoun(fault.names)}"

    return _reported(patch, "param-removed", describe)


@detector("param-kind-changed")
def param_kind_changed(patch: Patch) -> Iterator[Evidence]:
    def describe(fault: CallFault) -> str:
        by_position = fault.call.old is not None and fault.names[0] in fault.call.old.bound.by_position
        new_way, old_way = ("keyword", "position") if by_position else ("position", "keyword")
        takes = f"{fault.call.new.name} now takes {quoted(fault.names)} only by {new_way}"
        return f"{takes}; this call passes {pronoun(fault.names)} by {old_way}"

    return _reported(patch, "param-kind-changed", describe)


@detector("param-order-changed")
def param_order_changed(patch: Patch) -> Iterator[Evidence]:
    def describe(fault: CallFault) -> str:
        old, new = fault.call.old, fault.call.new
        pairs = zip(old.bound.by_position if old else (), new.bound.by_position, strict=False)
        moves = [f"for '{before}' now goes to '{after}'" for before, after in pairs if before != after]
        return f"the parameters of {new.name} moved: the argument {', and that '.join(moves[:3])}"

    return _reported(patch, "param-order-changed", describe)


@detector("call-mismatch")
def call_mismatch(patch: Patch) -> Iterator[Evidence]:
    def describe(fault: CallFault) -> str:
        return f"{fault.call.new.name} {misfit(fault.call.new.signature, fault.call.faults)}"

    return _reported(patch, "call-mismatch", describe)


def _named_arguments(fault: CallFault) -> tuple[Edit, ...]:
    """Gives the last positional arguments their keywords, if the call then fits."""
    old, new, call = fault.call.old, fault.call.new, fault.call.site.call
    names = old.bound.by_position[-len(fault.names) :] if old else ()
    passed = new.arguments.positional[-len(names) :]
    if list(names) != fault.names or new.arguments.unpacks_at is not None:
        return ()
    mended = new.arguments._replace(
        positional=new.arguments.positional[: -len(names)],
        keywords=(*zip(names, passed, strict=True), *new.arguments.keywords),
    )
    written = [node for node in passed if node and parent(node) is call and _stands_bare(node)]
    if len(written) < len(names) or fault.call.site.through or not new.signature.bind(mended).fits:
        return ()
    return tuple(
        edit(span_of(node), text_of(node), f"{name}={text_of(node)}")
        for name, node in zip(names, written, strict=True)
    )


def _stands_bare(node: ast.expr) -> bool:
    """False inside parentheses of its own, where a keyword cannot go."""
    span, call = span_of(node), parent(node)
    assert isinstance(call, ast.Call)
    lines = module_of(node).lines
    before = "\n".join([*lines[call.lineno - 1 : span.line - 1], lines[span.line - 1][: span.column - 1]])
    is_first = node is call.args[0]
    opened = len(before.rstrip()) - len(before.rstrip().rstrip("("))
    return opened == is_first and not isinstance(node, ast.GeneratorExp | ast.NamedExpr)
