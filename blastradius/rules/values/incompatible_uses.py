"""The uses of a value that suited its old shapes and do not suit the new ones."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.semantic.definitions import returned_values
from blastradius.semantic.expected_errors import expects
from blastradius.semantic.program import Program
from blastradius.semantic.reachability import is_unconditional
from blastradius.semantic.shapes.checks import is_guarded, is_shape_checked
from blastradius.semantic.shapes.container_edits import edited
from blastradius.semantic.shapes.faults import failure, index_of, misreading, step_taken
from blastradius.semantic.shapes.results import ResultUse, result_uses, variable_uses
from blastradius.semantic.shapes.returns import shapes_of
from blastradius.semantic.shapes.shape import CONTAINERS, Shape, without_none
from blastradius.syntax.ancestry import call_of, holder_of, in_annotation
from blastradius.syntax.nodes import string_of
from blastradius.syntax.qualified import keys_in, qualified_name
from blastradius.syntax.structure import structure_key

_NESTING = 3
_KEEP_ELEMENTS = keys_in("builtins", "sorted reversed list enumerate")


class Misfit(NamedTuple):
    use: ResultUse
    old: Shape
    new: Shape
    # The exception's name; empty where the use raises nothing and `misread` says what goes wrong.
    error: str
    misread: str = ""
    # Whether it goes wrong for every new shape.
    is_total: bool = True
    is_nested: bool = False

    @property
    def rests_on_declaration(self) -> bool:
        """An annotation can be wrong, so it proves nothing."""
        return in_annotation(self.new.node)


def misfits(
    patch: Patch, uses: list[ResultUse], old: list[Shape], new: list[Shape], level: int = 0
) -> Iterator[Misfit]:
    """Where only some of the new shapes fail, the first such use: whatever guards it guards the rest."""
    if not old or not new:
        return
    old, new = ([edited(patch.head, shape, uses) for shape in side] for side in (old, new))
    for use in uses:
        if misfit := _misfit(patch, use, old, new):
            is_firm = misfit.is_total or not level or is_unconditional(use.node)
            if is_firm:
                yield misfit._replace(is_nested=level > 0)
            if not misfit.is_total or misfit.new.kind == "none":
                return
        elif level < _NESTING:
            for inner, position in _inner_uses(use):
                before, after = _parts(patch.base, old, position), _parts(patch.head, new, position)
                inner = [usage._replace(is_sole=usage.is_sole and use.is_sole) for usage in inner]
                found = misfits(patch, inner, before, after, level + 1)
                yield from (part for part in found if part.is_total or position is not None)


def novel_shapes(patch: Patch, old: list[Shape], new: list[Shape], level: int = 0) -> list[Shape]:
    """The new shapes that some use of the old ones might not suit."""
    return [
        shape
        for shape in new
        if any(step_taken(was, shape) for was in old)
        or (shape.kind != "unknown" and not any(_continues(patch, was, shape, level) for was in old))
    ]


def _continues(patch: Patch, old: Shape, new: Shape, level: int) -> bool:
    if old.kind == "unknown":
        # What we could not read was most likely what we can read now, unless that is a plain record.
        is_ordinary = new.kind == "instance" and new.cls is not None and not new.cls.decorators
        return is_ordinary or (level > 0 and new.kind != "none")
    if old.outline != new.outline:
        return False
    before, after = ([*map(structure_key, shape.items or ())] for shape in (old, new))
    if any(was != now and was in after for was, now in zip(before, after, strict=True)):
        return False
    positions: list[int | str | None] = [*(old.keys or range(len(before)))] or [None]
    return level >= _NESTING - 1 or not any(
        novel_shapes(patch, _parts(patch.base, [old], at), _parts(patch.head, [new], at), level + 1)
        for at in (positions if old.kind in CONTAINERS else ())
    )


def _misfit(patch: Patch, use: ResultUse, old: list[Shape], new: list[Shape]) -> Misfit | None:
    program = patch.head
    errors = [(form, failure(program, use, form)) for form in new]
    if any(error for _, error in errors) and is_guarded(program, use):
        old, errors = without_none(old), [(form, error) for form, error in errors if form.kind != "none"]
        if not all(error for _, error in errors):
            return None
    failing = [(form, error) for form, error in errors if error]
    if not failing:
        return _misread(patch, use, old, new)
    fitted = [form for form in old if not failure(patch.base, use, form)]
    failed = [form for form in old if form not in fitted]
    is_total = len(failing) == len(errors)
    fresh = [pair for pair in failing if pair[0].kind not in [was.kind for was in failed]]
    if not is_total:
        fresh = [
            pair for pair in fresh if pair[0].kind == "none" or _is_a_surprise(patch, pair[0], old, failed)
        ]
    if not fitted or not (fresh or is_total) or is_shape_checked(use.node):
        return None
    shape, error = min(fresh or failing, key=lambda pair: pair[0].kind == "none")
    was = min(fitted, key=lambda form: form.kind == "unknown")
    is_same_class = was.cls and shape.cls and was.cls.name == shape.cls.name and error == "AttributeError"
    if is_same_class or _is_only_declared(was, shape) or expects(patch.head, use.node, error):
        return None
    return Misfit(use, was, shape, error, is_total=is_total)


def _is_only_declared(old: Shape, new: Shape) -> bool:
    """Whether a new annotation is all that speaks against a value which the function still returns."""
    returned = returned_values(holder_of(new.node)) if in_annotation(new.node) else []
    return old.kind == "unknown" and structure_key(old.node) in map(structure_key, returned)


def _is_a_surprise(patch: Patch, gained: Shape, old: list[Shape], failed: list[Shape]) -> bool:
    """Not to a caller that already had to know which type it gets, nor if we only see more than before."""
    is_news = any(shape.kind != "unknown" for shape in old) or bool(patch.change_of(holder_of(gained.node)))
    return is_news and not without_none(failed)


def _misread(patch: Patch, use: ResultUse, old: list[Shape], new: list[Shape]) -> Misfit | None:
    """An edited use may have followed, so only one that stayed counts."""
    old, new = without_none(old), without_none(new)
    for shape in new if use.is_sole and patch.counterpart_node(use.by) else ():
        verdicts = [misreading(use, was, shape) for was in old]
        if verdicts and all(verdicts) and not is_shape_checked(use.node):
            return Misfit(use, old[0], shape, "", verdicts[0])
    return None


def _inner_uses(use: ResultUse) -> Iterator[tuple[list[ResultUse], int | str | None]]:
    """The uses of a part of the value, with the part's key or position; None stands for any element."""
    by = use.by
    if isinstance(by, ast.Subscript) and use.how == "item" and isinstance(by.ctx, ast.Load):
        if (position := string_of(by.slice) or index_of(by.slice)) is not None:
            yield result_uses(by), position
    elif isinstance(by, ast.For | ast.AsyncFor | ast.comprehension) and use.how == "iterated":
        yield variable_uses(by.target), None
    elif isinstance(by, ast.Tuple | ast.List) and use.how == "unpacked":
        if not any(isinstance(element, ast.Starred) for element in by.elts):
            yield from ((variable_uses(node), number) for number, node in enumerate(by.elts))
    elif isinstance(by, ast.Call) and use.node in by.args[:1] and qualified_name(by) in _KEEP_ELEMENTS:
        for inner, part in (
            pair for later in result_uses(by) if later.is_sole for pair in _inner_uses(later)
        ):
            if qualified_name(by) != "builtins.enumerate":
                yield from [(inner, None)] if part is None else ()
            else:
                yield from ((item, None) for pair in inner for item, at in _inner_uses(pair) if at == 1)
    elif getattr(by, "attr", "") == "get" and (call := call_of(by)) and call.args:
        if key := string_of(call.args[0]):
            yield result_uses(call), key


def _parts(program: Program, shapes: list[Shape], position: int | str | None) -> list[Shape]:
    found: list[Shape] = []
    for shape in without_none(shapes):
        parts: Iterable[ast.expr | None] = shape.elements
        if isinstance(position, str):
            parts = [(shape.keys or {}).get(position)]
        elif shape.items and position is not None:
            parts = shape.items[position:][:1]
        if shape.rows:
            found += shape.rows
        elif shape.keys and position is None:
            found.append(Shape("str", shape.node))
        elif parts and all(parts):
            found += [form for part in parts if part for form in shapes_of(program, part)]
        elif not (isinstance(shape.node, ast.List) and not shape.node.elts):
            found.append(Shape("unknown", shape.node))
    return found
