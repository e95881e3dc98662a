"""Whether one use of a value works with one shape."""

import ast
from collections.abc import Iterator
from types import GeneratorType

from blastradius.semantic.constants import constant
from blastradius.semantic.expected_errors import expects
from blastradius.semantic.program import SHALLOW, Callee, Program
from blastradius.semantic.reachability import is_unconditional
from blastradius.semantic.shapes.checks import is_checked
from blastradius.semantic.shapes.container_edits import receiving_parameters
from blastradius.semantic.shapes.results import ResultUse, is_read, variable_uses
from blastradius.semantic.shapes.shape import CONTAINERS, Shape
from blastradius.syntax.ancestry import call_of, parent
from blastradius.syntax.flow import assigned_expressions
from blastradius.syntax.nodes import dotted, string_of
from blastradius.syntax.qualified import keys_in, qualified_name, refers_to
from blastradius.syntax.signatures import Signature
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol

_TYPES: dict[str, tuple[type, ...]] = {
    "none": (type(None),),
    "bool": (bool,),
    "number": (int, float),
    "str": (str,),
    "bytes": (bytes,),
    "tuple": (tuple,),
    "list": (list,),
    "set": (set,),
    "dict": (dict,),
    "iterator": (GeneratorType,),
}
# Any one of these methods makes the use work.
_NEEDS = {
    "unpacked": ("__iter__", "__getitem__"),
    "iterated": ("__iter__", "__getitem__", "__aiter__"),
    "searched": ("__contains__", "__iter__", "__getitem__"),
    "entered": ("__enter__", "__aenter__"),
    "called": ("__call__",),
    "spread": ("keys",),
}
_ITERATE = keys_in("builtins", "list tuple set frozenset sorted sum enumerate zip any all iter dict")
_BUILTIN_NEEDS = dict.fromkeys(_ITERATE, _NEEDS["iterated"])
_BUILTIN_NEEDS |= {f"builtins.{name}": (f"__{name}__",) for name in ("len", "abs", "round")}
_CONVERT = keys_in("builtins", "int float")
_REFUSE_NONE = [*_CONVERT, *keys_in("builtins", "min max range open")]
_REFUSE_NONE += ["decimal.Decimal", "pathlib.Path", "json.loads", "os.path.join"]
_UNWRAP = frozenset(
    "json read decode encode first last one scalar fetchone fetchall items keys isoformat strftime exists "
    "timestamp total_seconds hexdigest split splitlines result group dict model_dump to_dict count".split()
)
_LINKS = ("parent", "next", "prev")
# What a model from outside adds to the fields that its class declares.
_OF_MODEL = ("__iter__", "dict", "json", "copy", "schema")


def failure(program: Program, use: ResultUse, shape: Shape, depth: int = 1) -> str:
    """The name of the exception that the use raises, or the empty string."""
    by = use.by
    if shape.kind == "unknown":
        return ""
    if isinstance(by, ast.Attribute) and use.how == "attribute":
        is_free = shape.cls is not None and not isinstance(by.ctx, ast.Load)
        return "" if is_free or _has(program, shape, by.attr) else "AttributeError"
    if isinstance(by, ast.Subscript) and use.how == "item":
        return _item_failure(program, by, shape)
    if use.how in _NEEDS and not _has(program, shape, *_NEEDS[use.how]):
        return "TypeError"
    if isinstance(by, ast.Starred) and isinstance(call := parent(by), ast.Call) and shape.items is not None:
        return _spreading_failure(program, call, len(shape.items))
    if use.how == "unpacked":
        return _unpacking_failure(getattr(by, "elts", []), shape)
    if use.how == "formatted":
        return _format_failure(by, shape)
    if use.how == "stored" and isinstance(by, ast.GeneratorExp | ast.ListComp):
        return "TypeError" if shape.kind == "none" and _is_folded(by) else ""
    if use.how == "operand":
        return "TypeError" if _is_bad_operand(use, shape) else ""
    return _argument_failure(program, use, shape, depth) if use.how == "passed" else ""


def index_of(node: ast.expr) -> int | None:
    """The position that a subscript spells out."""
    number = constant(None, node)
    return number if type(number) is int else None


def misreading(use: ResultUse, old: Shape, new: Shape) -> str:
    """How a use that raises nothing still gets something else than it did, or the empty string."""
    if (step := step_taken(old, new)) and step == _step(call_of(use.by) or use.by, use.node):
        return "the function has already taken that step"
    is_walked = use.how in ("iterated", "unpacked") or (
        use.how == "passed" and refers_to(use.by, "builtins.len")
    )
    parts = [*(new.items or ()), *filter(None, (new.keys or {}).values())]
    sources = [given for part in parts if isinstance(part, ast.Name) for given in assigned_expressions(part)]
    is_wrapped = structure_key(old.node) in map(structure_key, (*parts, *sources))
    if use.how == "operand" and old.kind == "number" and new.kind in ("str", *CONTAINERS):
        return "it is no longer a number" if not isinstance(getattr(use.by, "op", None), ast.Mod) else ""
    if use.how == "tested":
        return "it is now always true" if old.kind == "bool" and parts else ""
    gives_keys = new.kind == "dict" and (use.how == "iterated" or (is_walked and bool(new.keys)))
    if gives_keys and old.kind in ("list", "tuple", "iterator"):
        return "it now gets the keys"
    if is_walked and parts and old.items is None and old.keys is None and (is_wrapped or old.kind == "list"):
        return "it now gets the wrapper, not its content" if new.keys or is_wrapped else ""
    if old.items and new.items:
        before, after = [*map(structure_key, old.items)], [*map(structure_key, new.items)]
        for position in _positions_read(use, len(before)):
            if -len(after) <= position < len(after) and after[position] != before[position]:
                if before[position] in after and not isinstance(old.items[position], ast.Constant):
                    return "the items changed places"
    return ""


def step_taken(old: Shape, new: Shape) -> str:
    """What the new expression does to the old one, as `.json()` in `response.json()`; else nothing."""
    inner = getattr(new.node, "func", None) or getattr(new.node, "value", None)
    for operand in (inner, getattr(inner, "value", None)):
        if isinstance(operand, ast.expr) and structure_key(operand) == structure_key(old.node):
            return _step(new.node, operand)
    return ""


def _step(node: ast.AST, operand: ast.expr) -> str:
    """Only the steps that give another kind of thing, which cannot take them again."""
    match node:
        case ast.Call(func) if func is operand:
            return "()"
        case ast.Call(ast.Attribute(value, name)) if value is operand and name in _UNWRAP:
            return f".{name}()"
        case ast.Attribute(value, name) if value is operand and not name.startswith(_LINKS):
            return f".{name}"
        case ast.Subscript(value, ast.Constant(str(key))) if value is operand:
            return f"[{key!r}]"
    return ""


def _positions_read(use: ResultUse, length: int) -> Iterator[int]:
    if isinstance(use.by, ast.Subscript) and use.how == "item":
        position = index_of(use.by.slice)
        if position is not None and -length <= position < length:
            yield position
    elif use.how == "unpacked":
        for position, target in enumerate(getattr(use.by, "elts", ())[:length]):
            if isinstance(target, ast.Starred):
                return
            if dotted(target) != "_":
                yield position


def _has(program: Program, shape: Shape, *names: str) -> bool:
    if any(name in dir(cls) for cls in _TYPES.get(shape.kind, ()) for name in names):
        return True
    return shape.cls is not None and any(_class_may_have(program, shape.cls, name) for name in names)


def _class_may_have(program: Program, cls: Symbol, name: str) -> bool:
    classes = program.classes
    outside = {base.rpartition(".")[2] for base in classes.outside_bases(cls)}
    if outside - {"BaseModel", "NamedTuple"} or {*cls.decorators} - {"dataclass", "define", "frozen"}:
        return True
    if outside and (name in _OF_MODEL or (name.startswith(("model_", "_")) and not name.endswith("__"))):
        return True
    is_dynamic = classes.has(cls, "__getattr__") or any(map(cls.module.chunks_with, ("setattr", "__dict__")))
    return classes.has(cls, name) or name in dir(object) or (is_dynamic and not name.endswith("__"))


def _item_failure(program: Program, item: ast.Subscript, shape: Shape) -> str:
    changing = "__setitem__" if isinstance(item.ctx, ast.Store) else "__delitem__"
    if not _has(program, shape, "__getitem__" if is_read(item) else changing):
        return "TypeError"
    key, position = string_of(item.slice), index_of(item.slice)
    if shape.kind in ("tuple", "list", "str", "bytes") and key is not None:
        return "TypeError"
    if shape.items is not None and position is not None:
        return "" if -len(shape.items) <= position < len(shape.items) else "IndexError"
    if shape.keys is not None and not isinstance(item.ctx, ast.Store) and (key or position is not None):
        return "" if key in shape.keys else "KeyError"
    return "TypeError" if shape.kind == "dict" and isinstance(item.slice, ast.Slice) else ""


def _format_failure(field: ast.AST, shape: Shape) -> str:
    parts = getattr(getattr(field, "format_spec", None), "values", ())
    spec = "".join(string_of(part) or "" for part in parts)
    if not spec or getattr(field, "conversion", -1) != -1:
        return ""
    if shape.kind == "str":
        return "ValueError" if spec.endswith(("f", "d", "%", ",")) else ""
    return "TypeError" if shape.kind in ("none", *CONTAINERS) else ""


def _is_folded(items: ast.expr) -> bool:
    call = parent(items)
    is_plain = isinstance(call, ast.Call) and not call.keywords
    return is_plain and refers_to(call, *keys_in("builtins", "sum min max sorted"), ".join")


def _spreading_failure(program: Program, call: ast.Call, length: int) -> str:
    def fails(callee: Callee) -> bool:
        node, given = callee.symbol.function, callee.arguments
        if not (node and callee.confidence == "certain" and program.keeps_signature(callee.symbol)):
            return False
        spelled = given._replace(positional=(*given.positional, *[None] * length), unpacks_at=None)
        return not Signature.of(node).bind(spelled).fits

    is_sole = sum(isinstance(arg, ast.Starred) for arg in call.args) == 1
    callees = program.callees(call, SHALLOW) if is_sole else []
    return "TypeError" if callees and all(map(fails, callees)) else ""


def _unpacking_failure(targets: list[ast.expr], shape: Shape) -> str:
    if shape.items is None:
        return ""
    has_rest = any(isinstance(target, ast.Starred) for target in targets)
    fits = len(shape.items) >= len(targets) - 1 if has_rest else len(shape.items) == len(targets)
    return "" if fits else "ValueError"


def _is_bad_operand(use: ResultUse, shape: Shape) -> bool:
    by = use.by
    operator = getattr(by, "op", None)
    is_formatted = isinstance(operator, ast.Mod) and use.node is not getattr(by, "left", None)
    if is_formatted or isinstance(operator, ast.BitOr | ast.BitAnd):
        return False
    if shape.kind == "none":
        return True
    if shape.kind in ("number", "bool", "instance") or shape.cls:
        is_joined = isinstance(operator, ast.Add) and any(map(string_of, ast.iter_child_nodes(by)))
        return is_joined and shape.cls is None
    if isinstance(operator, ast.Div | ast.FloorDiv | ast.Sub | ast.Pow):
        return shape.kind != "set" and not (shape.kind == "str" and isinstance(operator, ast.Div))
    numbers = [type(getattr(node, "value", None)) for node in ast.iter_child_nodes(by)]
    if isinstance(operator, ast.Mult | ast.Mod):
        return isinstance(operator, ast.Mult) and (float in numbers or shape.kind == "dict")
    return int in numbers or float in numbers


def _argument_failure(program: Program, use: ResultUse, shape: Shape, depth: int) -> str:
    assert isinstance(use.by, ast.Call)
    name, is_first = qualified_name(use.by), use.node in use.by.args[:1]
    if name in _BUILTIN_NEEDS:
        return "TypeError" if is_first and not _has(program, shape, *_BUILTIN_NEEDS[name]) else ""
    is_join = refers_to(use.by, ".join") and string_of(getattr(use.by.func, "value", None)) is not None
    if name in _REFUSE_NONE or is_join:
        is_number = name in _CONVERT and shape.kind in CONTAINERS
        return "TypeError" if is_first and (shape.kind == "none" or is_number) else ""
    for param in receiving_parameters(program, use) if depth else ():
        for inner in variable_uses(param):
            error = failure(program, inner, shape, depth - 1)
            if error and error != "KeyError" and inner.is_sole and is_unconditional(inner.node):
                return "" if is_checked(program, inner.node) or expects(program, inner.node, error) else error
    return ""
