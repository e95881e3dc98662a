"""Whether an import, attribute, name or dotted string leads nowhere in one revision."""

import ast
import builtins
import re
from typing import NamedTuple

from blastradius.frameworks.members import Holder, is_known_model, lacks
from blastradius.model.grades import Confidence
from blastradius.semantic.definitions import declaration
from blastradius.semantic.expected_errors import expects, expects_missing
from blastradius.semantic.inference.values import GUESS, NONE, ClassValue, Instance, ModuleValue, Super
from blastradius.semantic.lazy_annotations import is_lazy_annotation
from blastradius.semantic.program import SHALLOW, Program
from blastradius.semantic.shapes.results import is_read
from blastradius.syntax.ancestry import module_of, parent, symbol_of
from blastradius.syntax.flow import is_for_type_checkers
from blastradius.syntax.nodes import argument, dotted, import_source, string_of
from blastradius.syntax.qualified import key_of, keys_in, refers_to
from blastradius.syntax.scopes import local_bindings
from blastradius.syntax.symbols import Binding, Symbol

# The methods are those of `mock.patch`, and of the fixtures `mocker` and `monkeypatch`.
_PATCH = ("unittest.mock.patch", ".patch")
_TAKE_A_PATH: tuple[str, ...] = (
    *_PATCH,
    ".setattr",
    ".delattr",
    "importlib.import_module",
    "rest_framework.import_from_string",
)
_TAKE_A_PATH += ("django.utils.module_loading.import_string", "werkzeug.utils.import_string")
_TAKE_A_MEMBER = keys_in("builtins", "setattr delattr getattr") | keys_in("", "object setattr delattr spy")
_INFERENCE_DEPTH = SHALLOW + 3


class Missing(NamedTuple):
    # What should have the name; None for a top-level module.
    holder: Holder | None
    name: str
    confidence: Confidence = "certain"


def missing_at(program: Program, node: ast.AST) -> Missing | None:
    """For an import's alias, an attribute or a name that is read, or a string that names something."""
    importer = module_of(node).path
    if isinstance(node, ast.alias):
        return _in_import(program, node, importer)
    if isinstance(node, ast.Attribute):
        return _in_receiver(program, node.value, node.attr) if is_read(node) else None
    if isinstance(node, ast.Name):
        return _in_globals(program, node)
    text, call = string_of(node), parent(node)
    if text is None or (isinstance(call, ast.Call) and _tolerates_absence(call, text)):
        return None
    if isinstance(call, ast.Call) and call.args[1:2] == [node] and (key := key_of(call, _TAKE_A_MEMBER)):
        needs_none = key in ("builtins.setattr", "builtins.getattr") and len(call.args) > 2
        return None if needs_none else _in_receiver(program, call.args[0], text)
    return missing_in_path(program, text, importer)


def missing_in_path(program: Program, text: str, importer: str) -> Missing | None:
    """For `shop.tax.rate` or `shop.cli:main`."""
    parts = re.split("[.:]", text)
    if len(parts) < 2 or not all(part.isidentifier() for part in parts):
        return None
    found, rest = program.names.dotted_path(text, importer)
    if not found:
        return None if program.layout.find(parts[0], importer) else Missing(None, parts[0])
    first = found[0]
    holder = ClassValue(first.symbol) if isinstance(first, Binding) and first.kind == "class" else first
    if not rest or not isinstance(holder, ModuleValue | ClassValue):
        return None
    confidence = lacks(program, holder, rest[0])
    return Missing(holder, rest[0], confidence) if confidence else None


def is_looked_up(node: ast.AST) -> bool:
    """For a string: whether a call is known to fail unless the string names something."""
    call = parent(node)
    if not isinstance(call, ast.Call) or node not in call.args[:2]:
        return False
    if node is call.args[0]:
        return refers_to(call, *_TAKE_A_PATH) and "client" not in dotted(call.func)
    return refers_to(call, *_TAKE_A_MEMBER) and (string_of(node) or "").isidentifier()


def is_tolerated(program: Program, node: ast.AST, name: str) -> bool:
    if isinstance(node, ast.Name):
        return expects(program, node, "NameError")
    if isinstance(node, ast.Attribute):
        return expects_missing(program, node, name)
    return expects(program, node, "ModuleNotFoundError") or (
        not isinstance(node, ast.alias) and expects_missing(program, node, name)
    )


def never_runs(program: Program, node: ast.AST) -> bool:
    """Whether only a type checker reads the node."""
    return is_for_type_checkers(node) or is_lazy_annotation(program, node)


def holder_name(program: Program, holder: Holder) -> str:
    if isinstance(holder, ModuleValue):
        if not holder.stem:
            return "at the repository's root"
        return program.layout.module_name(holder.path or f"{holder.stem}/__init__.py")
    return holder.symbol.name


def _in_import(program: Program, alias: ast.alias, importer: str) -> Missing | None:
    statement = parent(alias)
    is_from = isinstance(statement, ast.ImportFrom)
    written = import_source(statement) if isinstance(statement, ast.ImportFrom) else alias.name
    modules = program.layout.find(written, importer)
    if not modules:
        is_first = not isinstance(statement, ast.ImportFrom) or alias is statement.names[0]
        return _missing_module(program, written, importer) if is_first else None
    if is_from and alias.name != "*" and all(lacks(program, module, alias.name) for module in modules):
        return Missing(modules[0], alias.name, "likely" if modules[1:] else "certain")
    return None


def _missing_module(program: Program, written: str, importer: str) -> Missing | None:
    dots = "." * (len(written) - len(written.lstrip(".")))
    parts = written.lstrip(".").split(".")
    for count in range(len(parts) - 1, -1 if dots else 0, -1):
        if found := program.layout.find(dots + ".".join(parts[:count]), importer):
            is_open = program.names.has_unwritten_names(found[0]) or not parts[count]
            return None if is_open else Missing(found[0], parts[count])
    return None if dots else Missing(None, parts[0])


def _in_receiver(program: Program, receiver: ast.expr, name: str) -> Missing | None:
    values = [value for value in program.values(receiver, _INFERENCE_DEPTH) if value is not NONE]
    if any(_is_a_proxy(program, symbol) for symbol in program.named(receiver) if symbol.kind == "variable"):
        values.append(GUESS)
    holders = [value for value in values if value is not GUESS]
    found: list[Missing] = []
    for holder in holders:
        if isinstance(holder, Super):
            confidence = _above_lacks(program, holder, name)
            holder = holder.receiver._replace(symbol=holder.after)
        elif isinstance(holder, ModuleValue | ClassValue | Instance):
            confidence = lacks(program, holder, name)
        else:
            return None
        if confidence is None:
            return None
        found.append(Missing(holder, name, "likely" if GUESS in values else confidence))
    return max(found, key=lambda missing: missing.confidence == "likely", default=None)


def may_be_open(program: Program, node: ast.AST) -> bool:
    """Whether one of the classes that the receiver may have could inherit the attribute from a library."""
    return isinstance(node, ast.Attribute) and any(
        isinstance(value, Instance)
        and not is_known_model(program, value.symbol)
        and lacks(program, value, node.attr) != "certain"
        for value in program.values(node.value, _INFERENCE_DEPTH)
    )


def _is_a_proxy(program: Program, variable: Symbol) -> bool:
    """`app: Flask = LocalProxy(...)` has more members than its annotation admits."""
    made, annotation = declaration(variable)
    if variable.owner or not isinstance(made, ast.Call):
        return False
    return refers_to(made, "typing.cast") or (annotation is not None and not program.named(made.func))


def _above_lacks(program: Program, above: Super, name: str) -> Confidence | None:
    classes = program.classes
    if name.startswith("__"):
        return None
    family = [above.after]
    if not classes.lookup(above.after, name, above.after):
        family += classes.subclasses(above.after)
    if any(classes.lookup(cls, name, above.after) or classes.outside_bases(cls) for cls in family):
        return None
    return "certain" if any(isinstance(base, Symbol) for base in classes.bases(above.after)) else None


def _in_globals(program: Program, node: ast.Name) -> Missing | None:
    around, module = symbol_of(node), ModuleValue.of(module_of(node).path)
    if not isinstance(node.ctx, ast.Load) or hasattr(builtins, node.id) or local_bindings(node):
        return None
    if around.module.outline.is_type_parameter(node.id, node.lineno):
        return None
    if around.kind == "class" and around.member(node.id):
        return None
    return Missing(module._replace(is_package=False), node.id) if lacks(program, module, node.id) else None


def _tolerates_absence(call: ast.Call, text: str) -> bool:
    if refers_to(call, *_PATCH) and hasattr(builtins, text.rpartition(".")[2]):
        return True  # `patch` adds a built-in to the module by itself
    return argument(call, "create") is not None or argument(call, "raising") is not None
