"""Which library name an expression stands for, whatever its file imported it as.

Tables of library knowledge are keyed by qualified names such as `contextlib.suppress`. A key may leave out
modules in the middle, since libraries export one thing from several: `pydantic.Field` also matches
`pydantic.fields.Field`. A key that starts with a dot, as `.save`, is a method of any receiver.
"""

import ast
import builtins
import sys
from collections.abc import Collection
from typing import NamedTuple

from blastradius.model.grades import Confidence
from blastradius.syntax.ancestry import module_of, parent, symbol_of
from blastradius.syntax.facts.extraction import imported
from blastradius.syntax.nodes import dotted, uncalled, unsubscripted
from blastradius.syntax.scopes import local_bindings
from blastradius.syntax.symbols import Symbol

# Packages that offer another one's names.
_BACKPORTS = {"mock": "unittest.mock", "typing_extensions": "typing", "_pytest": "pytest", "attr": "attrs"}


class Match(NamedTuple):
    """A key of a table. It is `likely` where only the spelling fits, as behind `import *` or a wrapper."""

    key: str
    confidence: Confidence


def qualified_name(node: ast.AST | None) -> str:
    """`a.b.c` for a name, attribute chain or call whose root is imported or built in; otherwise ""."""
    node = unsubscripted(uncalled(node))
    if isinstance(node, ast.Attribute) and dotted(node):
        root = qualified_name(node.value)
        return root and f"{root}.{node.attr}"
    if not isinstance(node, ast.Name) or vars(node).keys().isdisjoint(("_chunk", "_qualified")):
        return ""
    if "_qualified" not in vars(node):
        vars(node)["_qualified"] = ""  # what an alias of itself meets
        package, dot, rest = _resolved(node).partition(".")
        vars(node)["_qualified"] = _BACKPORTS.get(package, package) + dot + rest
    name: str = vars(node)["_qualified"]
    return name


def detached_name(node: ast.Name | ast.Attribute) -> ast.Name:
    """A node outside any file, spelled as the real name, that still has the qualified name."""
    name = ast.Name(real_name(node))
    vars(name)["_qualified"] = qualified_name(node)
    return name


def real_name(node: ast.AST | None) -> str:
    """The last name of what is named or called, as it was before any `import ... as`."""
    if type(node) is ast.Call:
        node = node.func
    if type(node) is not ast.Name:
        return node.attr if type(node) is ast.Attribute else ""
    if "_real" not in (known := vars(node)):
        known["_real"] = qualified_name(node).rpartition(".")[2] or node.id
    name: str = known["_real"]
    return name


def real_dotted(node: ast.AST | None) -> str:
    """Like `dotted`, with the first name as it was before any `import ... as`."""
    if isinstance(node, ast.Attribute):
        return (root := real_dotted(node.value)) and f"{root}.{node.attr}"
    return real_name(node) if isinstance(node, ast.Name) else ""


def match(node: ast.AST | None, keys: Collection[str]) -> Match | None:
    """The key that the name, attribute or call stands for."""
    named = unsubscripted(uncalled(node))
    ending = f".{real_name(named)}"
    if named is None or not (namesakes := [key for key in keys if key.endswith(ending)]):
        return None
    qualified = qualified_name(named)
    if sure := [key for key in namesakes if is_name_of(qualified, key)]:
        return Match(max(sure, key=len), "certain")
    return next((Match(key, "likely") for key in namesakes if _is_spelled_as(named, qualified, key)), None)


def refers_to(node: ast.AST | None, *keys: str) -> bool:
    """Whether `match` finds one of the keys, surely or by its spelling."""
    return match(node, keys) is not None


def key_of(node: ast.AST | None, keys: Collection[str]) -> str:
    """The key that `match` finds, or the empty string: `TABLE.get(key_of(call, TABLE))`."""
    found = match(node, keys)
    return found.key if found else ""


def keys_in(owner: str, names: str) -> frozenset[str]:
    """The keys for names, parted by spaces, of one package or, if that is "", for methods."""
    return frozenset(f"{owner}.{name}" for name in names.split())


def is_name_of(qualified: str, key: str) -> bool:
    """Whether a resolved name, such as `flask.Flask().route`, is the one that the key stands for."""
    parts, wanted = qualified.replace("()", "").split("."), key.split(".")
    remaining = iter(parts)
    return (
        parts[0] == wanted[0] != "" and parts[-1] == wanted[-1] and all(part in remaining for part in wanted)
    )


def _is_spelled_as(node: ast.AST, qualified: str, key: str) -> bool:
    package, wanted = qualified.partition(".")[0], key.partition(".")[0]
    if not wanted:
        return isinstance(node, ast.Attribute)
    if package == wanted or package in sys.stdlib_module_names or (package and wanted == "builtins"):
        return False  # it is known to be something else
    root = node
    while isinstance(root, ast.Attribute):
        root = root.value
    if not isinstance(root, ast.Name):
        return False
    if not qualified and "_chunk" in vars(root) and (local_bindings(root) or _global(root)):
        # Only in the library's own source is a definition of the file the real thing.
        return root is node and not local_bindings(root) and wanted in module_of(root).path.split("/")
    return root is node or key.endswith(f".{dotted(node)}") or key == dotted(node)


def _resolved(name: ast.Name) -> str:
    if bindings := local_bindings(name):
        sources = [_source_of(binding) for binding in bindings]
        return sources[0] if len(set(sources)) == 1 else ""
    symbol = _global(name)
    if symbol is None:
        return f"builtins.{name.id}" if hasattr(builtins, name.id) else ""
    for binding in symbol.bindings:  # the first, since a later one is usually the fallback of `try: import`
        if binding.kind == "import":
            return _joined(binding.detail)
    is_alias = symbol.kind == "variable" and len(symbol.bindings) == 1 and symbol.line == symbol.end_line
    is_alias = is_alias and "(" not in symbol.module.lines[symbol.line - 1]
    return _source_of(symbol.node) if is_alias and symbol.node else ""


def _global(name: ast.Name) -> Symbol | None:
    around = symbol_of(name)
    member = around.member(name.id) if around.kind == "class" else None
    return member if member and member.end_line < name.lineno else around.module.symbol(name.id)


def _source_of(binding: ast.AST) -> str:
    """For an import, or for `alias = package.name`."""
    statement = parent(binding)
    if isinstance(binding, ast.alias) and isinstance(statement, ast.Import | ast.ImportFrom):
        return _joined(imported(statement, binding)[1])
    return (
        qualified_name(statement.value)
        if isinstance(statement, ast.Assign) and dotted(statement.value)
        else ""
    )


def _joined(source: str) -> str:
    return source.replace(".:", ".").replace(":", ".")
