"""The keys of a library's table of names."""

import ast
from collections.abc import Iterator

from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import call_of, module_of, parent
from blastradius.syntax.flow import runs_on_import
from blastradius.syntax.nodes import Comprehension, string_of
from blastradius.syntax.qualified import keys_in, refers_to
from blastradius.syntax.symbols import Symbol

_COPIES = keys_in("builtins", "dict set frozenset list tuple sorted") | keys_in("", "items keys union")
_ADDS = ("update", "extend", "add", "append", "setdefault")
_DEEPEST_VARIABLE = 4
# A key, and whether the table is sure to have it. None stands for keys that cannot be read.
Key = tuple[str | None, bool]
_UNREADABLE: Key = None, False


def keys_of(program: Program, table: ast.expr, depth: int = _DEEPEST_VARIABLE) -> Iterator[Key]:
    if isinstance(table, ast.Dict):
        for key, value in zip(table.keys, table.values, strict=True):
            yield from [(string_of(key), True)] if key else keys_of(program, value, depth)
    elif isinstance(table, ast.List | ast.Tuple | ast.Set):
        for item in table.elts:
            yield from _keys_in_item(program, item, depth)
    elif isinstance(table, ast.BinOp):
        yield from _perhaps(program, [table.left, table.right], depth)
    elif isinstance(table, Comprehension):
        made = table.key if isinstance(table, ast.DictComp) else table.elt
        items = _perhaps(program, [generator.iter for generator in table.generators], depth)
        yield from ((_filled(made, item), False) for item, _ in items)
    elif isinstance(table, ast.Call) and refers_to(table, *_COPIES):
        yield from ((keyword.arg, True) for keyword in table.keywords)
        for part in (*table.args, *filter(None, [getattr(table.func, "value", None)])):
            yield from keys_of(program, part, depth)
    elif depth and (variables := [it for it in program.named(table) if it.kind == "variable"]):
        for variable in variables:
            yield from _keys_given(program, variable, table, depth - 1)
    else:
        yield _UNREADABLE


def _keys_in_item(program: Program, item: ast.expr, depth: int) -> Iterator[Key]:
    if isinstance(item, ast.Starred):
        yield from keys_of(program, item.value, depth)
    elif isinstance(item, ast.Tuple | ast.List):  # a row, any of whose strings may become a key
        yield from ((text, False) for text in map(string_of, item.elts) if text)
    else:
        yield string_of(item), True


def _filled(made: ast.expr, key: str | None) -> str | None:
    """The key that a comprehension makes from an item: the item itself, or a text with it inside."""
    parts = made.values if isinstance(made, ast.JoinedStr) else [made]
    holes = [getattr(part, "value", part) for part in parts if string_of(part) is None]
    is_plain = key is not None and len(holes) == 1 and isinstance(holes[0], ast.Name)
    return "".join(string_of(part) or key or "" for part in parts) if is_plain else None


def _perhaps(program: Program, tables: list[ast.expr], depth: int) -> Iterator[Key]:
    return ((key, False) for table in tables for key, _ in keys_of(program, table, depth))


def _keys_given(program: Program, variable: Symbol, reader: ast.expr, depth: int) -> Iterator[Key]:
    """By its assignments, and by what is added to it. As a module loads, the last assignment holds."""
    is_loading = module_of(reader) is variable.module and runs_on_import(reader)
    bindings = [it for it in variable.bindings if not is_loading or it.end_line < reader.lineno]
    for binding in bindings[-1:] if is_loading else bindings:
        value = getattr(parent(binding.node), "value", None) if binding.node else None
        yield from keys_of(program, value, depth) if value else [_UNREADABLE]
    for above in map(parent, variable.module.mentions(variable.name)):
        if isinstance(above, ast.Subscript) and isinstance(above.ctx, ast.Store):
            yield string_of(above.slice), False
        elif isinstance(above, ast.Attribute) and above.attr in _ADDS and (call := call_of(above)):
            is_one = above.attr not in ("update", "extend")
            yield from ((keyword.arg, False) for keyword in call.keywords)
            yield from (
                [(string_of(call.args[0]), False)]
                if is_one and call.args
                else _perhaps(program, call.args, depth)
            )
