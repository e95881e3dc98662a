"""Where a template's variable comes from, and which classes it and its attributes may have."""

import ast
from typing import NamedTuple

from blastradius.frameworks.orm.models import model_of
from blastradius.frameworks.templates.contexts import context_of
from blastradius.frameworks.templates.index import (
    included_by,
    inclusions_of,
    possible_includers,
    template_at,
)
from blastradius.frameworks.templates.outline import Local, Read, Template
from blastradius.frameworks.templates.renders import renders_of
from blastradius.semantic.inference import calls, containers
from blastradius.semantic.inference.values import (
    ANYTHING,
    Container,
    Function,
    Instance,
    Literal,
    Value,
    Values,
    union,
)
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import module_of
from blastradius.syntax.nodes import string_of
from blastradius.syntax.qualified import refers_to

_NESTING = 5
_INFERENCE_DEPTH = 5
# A layout or a snippet that more templates load gets values of all kinds, so its variables count as unknown.
_SHARED_FROM = 12
_SAME_ROWS = ("all", "iterator", "select_related", "distinct", "reverse", "object_list", "order_by", "filter")
_PAGES = ("page", "get_page")
_ONE_ROW = ("first", "last", "get")


class Supply(NamedTuple):
    """What the views and the including templates give to one template."""

    given: tuple[ast.expr | Values | Local, ...]
    # Whether something that we cannot read may give it too.
    is_open: bool
    # The other keys that it is given.
    keys: frozenset[str]


@memoized
def supply_of(program: Program, path: str, key: str, depth: int = _NESTING) -> Supply:
    """What stands under the key when the template is rendered."""
    if not depth or is_widely_used(program, path):
        return Supply((), True, frozenset())
    renders = [
        render
        for render in renders_of(program, path)
        if not program.layout.is_test(module_of(render.node).path)
    ]
    contexts, inclusions = [context_of(program, render) for render in renders], inclusions_of(program, path)
    given: list[ast.expr | Values | Local] = [value for own in contexts for value in own.entries.get(key, ())]
    is_open = not (contexts or inclusions) or any(own.is_open and key not in own.entries for own in contexts)
    keys = {other for context in contexts for other in context.entries}
    for inclusion in inclusions:
        keys.update(inclusion.scope)
        holder = template_at(program, inclusion.name.span.path)
        if key in inclusion.scope:
            given.append(inclusion.scope[key])
        elif not inclusion.is_isolated:
            above = supply_of(program, holder.path, key, depth - 1)
            given += [*above.given, *[ANYTHING] * (inclusion.kind == "extends" and key in holder.bound)]
            is_open |= above.is_open
            keys |= above.keys
    if _is_bound_by_layout(program, template_at(program, path), key, depth):
        given.append(ANYTHING)
    return Supply(tuple(given), is_open, frozenset(keys))


def is_widely_used(program: Program, path: str) -> bool:
    """Whether so many templates load this one that its variables are not followed back."""
    return len(possible_includers(program, path)) >= _SHARED_FROM


def values_before(program: Program, read: Read, position: int, depth: int = _NESTING) -> Values:
    """What the first `position` words of the read may be."""
    return _values(program, read, position, depth) if depth else ANYTHING


@memoized
def _values(program: Program, read: Read, position: int, depth: int) -> Values:
    word = read.words[position - 1]
    if position > 1:
        holders = values_before(program, read, position - 1, depth)
        return union(_attribute(program, holder, word.text) for holder in holders)
    if read.local:
        return _values_of(program, read.local, depth)
    supply = supply_of(program, word.span.path, word.text)
    found = [_values_of(program, given, depth) for given in supply.given]
    return union([*found, ANYTHING if supply.is_open or not found else ()])


def _values_of(program: Program, given: ast.expr | Values | Local, depth: int) -> Values:
    if isinstance(given, ast.expr):
        return _page_of_rows(program, given) or program.values(given, _INFERENCE_DEPTH)
    if not isinstance(given, Local):
        return given
    if given.source is None:
        return ANYTHING
    values = values_before(program, given.source, len(given.source.words), depth - 1)
    return (
        (containers.elements(program.inference.plain, values, _INFERENCE_DEPTH) or ANYTHING)
        if given.is_item
        else values
    )


def _page_of_rows(program: Program, node: ast.expr) -> Values:
    """`Paginator(rows, 20).get_page(1)` is looped over as its rows are."""
    for page in sources_of(program, node, depth=2):
        if isinstance(page, ast.Call) and isinstance(page.func, ast.Attribute) and page.func.attr in _PAGES:
            paginator = sources_of(program, page.func.value, depth=2)[0]
            if (
                isinstance(paginator, ast.Call)
                and paginator.args
                and refers_to(paginator, "django.Paginator")
            ):
                rows = program.values(paginator.args[0], _INFERENCE_DEPTH)
                return (
                    Container(
                        "list", (containers.elements(program.inference.plain, rows, _INFERENCE_DEPTH),)
                    ),
                )
    return ()


def _attribute(program: Program, holder: Value, name: str) -> Values:
    inference = program.inference.plain
    if isinstance(holder, Container) and holder.kind == "list":
        is_one = name in _ONE_ROW or name.isdecimal()
        return holder.items[0] if is_one and holder.items else (holder,) if name in _SAME_ROWS else ANYTHING
    if isinstance(holder, Literal) and isinstance(holder.node, ast.Dict):
        pairs = zip(holder.node.keys, holder.node.values, strict=True)
        found = [program.values(value, _INFERENCE_DEPTH) for key, value in pairs if string_of(key) == name]
        return union(found) or ANYTHING
    if isinstance(holder, Instance) and (related := _related(program, holder, name)):
        return related
    # Django calls whatever can be called, and Jinja is told to.
    return (
        union(
            calls.result(inference, value, None, _INFERENCE_DEPTH)
            if isinstance(value, Function)
            else (value,)
            for value in inference.attribute(holder, name, _INFERENCE_DEPTH)
        )
        or ANYTHING
    )


def _related(program: Program, holder: Instance, name: str) -> Values:
    """The rows behind a relation of a model, in either direction."""
    model = model_of(program, holder.symbol)
    if model is None:
        return ()
    if (relation := model.relations.get(name)) and (target := model.target(relation)):
        row: Values = (Instance(target.symbol),)
        return {"foreign-key": row, "many-to-many": (Container("list", (row,)),)}.get(relation.kind, ())
    for other, inward in () if program.classes.has(holder.symbol, name) else model.referrers:
        is_single = "OneToOne" in ast.unparse(inward.call.func)
        if inward.kind != "relationship" and name == (inward.reverse_name or f"{other.name.lower()}_set"):
            row = (Instance(other.symbol),)
            return row if is_single else (Container("list", (row,)),)
    return ()


def _is_bound_by_layout(program: Program, template: Template, key: str, depth: int) -> bool:
    """Whether a block may stand inside a `for` or `with` of a template that this one extends."""
    layouts = [
        layout
        for inclusion in template.inclusions
        if inclusion.kind == "extends" and depth
        for layout in included_by(program, inclusion)
    ]
    return any(
        key in layout.bound or _is_bound_by_layout(program, layout, key, depth - 1) for layout in layouts
    )
