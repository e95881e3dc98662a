"""Reads the checker's diagnostics. Only those that would be an exception at run time become complaints."""

import ast
import re
from typing import Literal, NamedTuple

from blastradius.semantic.witness.checker import Diagnostic
from blastradius.semantic.witness.types import classes_in, split_outside_brackets
from blastradius.syntax.ancestry import ancestors, parent, span_of
from blastradius.syntax.symbols import Module

Kind = Literal["attribute", "member", "call", "argument", "operation", "key", "callback"]


class Complaint(NamedTuple):
    """`member` is an attribute or import of a module, and `call` a call with arguments that do not bind."""

    kind: Kind
    diagnostic: Diagnostic
    node: ast.AST
    # The expressions whose types are at fault, each with the classes that the checker objects to.
    subjects: tuple[tuple[ast.expr, frozenset[str]], ...] = ()
    # The attribute, module, key, or function, as the checker names it.
    name: str = ""
    # For a call or an operation, what is wrong, in our words. `{}` stands for each subject's class.
    wording: str = ""
    # For an argument: its parameter, what is given, and what is declared.
    parameter: tuple[str, str, str] = ("", "", "")


class Verdict(NamedTuple):
    """A complaint that stands, in our words."""

    pattern: str
    message: str
    # The names that may have been meant.
    known: tuple[str, ...] = ()
    # The pattern instead, where the line is old and something that it uses has changed.
    after_a_change: str = ""
    # Whether our own reading shows it without the checker.
    is_proved: bool = False


# The checker's words, the part of the flagged node that they are about, and ours.
_OPERATIONS = [
    (r"Expected a callable, got `(.*)`", "", "{} cannot be called"),
    (r"Type `(.*)` is not iterable", "", "{} cannot be iterated"),
    (r"Type `(.*)` is not awaitable", "value", "{} cannot be awaited"),
    (r"`(.*)` is not subscriptable", "value", "{} cannot be indexed"),
    (r"Cannot index into `(.*?)`\n.*no attribute `__getitem__`", "value", "{} cannot be indexed"),
    (
        r"Cannot index into `((?:list|tuple|str|bytes|Literal).*?)`\n"
        r".*arguments: \((?:str|Literal\['[^|]*?)\)",
        "value",
        "{} cannot be indexed by a string",
    ),
    (
        r"Cannot (?:set|delete) item in `(.*?)`\n.*no attribute `__(?:set|del)item__`",
        "value",
        "{} does not let its items be changed",
    ),
    (r"Index -?\d+ out of range for (tuple)", "..value", "this index lies outside {}"),
    (
        r"Cannot unpack (tuple).*\(of size \d+\) into",
        "..value",
        "{} of another length cannot be unpacked into these names",
    ),
    (
        r"Cannot use `(.*?)` as a context manager\n.*no attribute `__a?enter__`",
        "",
        "{} cannot be entered by this `with`",
    ),
    (r"Expression `.*` has type `(.*)`, expected `BaseException`", "", "{} cannot be raised"),
    (r"Unary `.+?` is not supported on `(.*?)`\n", "operand", "{} does not take this sign"),
]
_BETWEEN = r"`(.+?)` is not supported between `(.*?)` and `(.*?)`"
_CALLS = [
    (r"Missing argument `(\w+)`", "requires '{}'; this call does not pass it"),
    (r"Missing positional argument `(\w+)`", "requires '{}'; this call does not pass it"),
    (r"Unexpected keyword argument `(\w+)`", "has no parameter '{}'"),
    (r"Expected argument `(\w+)` to be positional", "takes '{}' only by position"),
    (r"Expected argument `(\w+)` to be passed by name", "takes '{}' only by keyword"),
    (r"Expected (\d+) positional arguments?, got \d+", "takes at most {} by position"),
    (r"Expected (\d+) more positional", "needs {} more by position"),
    (r"Multiple values for argument `(\w+)`", "gets '{}' twice"),
]
_ARGUMENT = r"Argument `(.*?)` is not assignable to parameter (?:`(\w+)` )?with type `(.*?)` in function"


def complaint_of(module: Module, diagnostic: Diagnostic) -> Complaint | None:
    """None for whatever is only about annotations, style or deprecation."""
    read = _READERS.get(diagnostic.kind)
    last_line = min(len(module.lines), max(module.outline.chunk_ends, default=0))
    node = _node_at(module, diagnostic) if read and diagnostic.span.line <= last_line else None
    return read(diagnostic, node) if read and node else None


def with_article(name: str) -> str:
    """A class that the checker names, as a message speaks of one of its values."""
    if name.startswith("type["):
        return f"the class {name[5:-1]}"
    name = {"CoroutineType": "coroutine", "Coroutine": "coroutine", "Generator": "generator"}.get(name, name)
    return name if name in ("None", "bytes") else f"{'an' if name[0] in 'aeiouAEIO' else 'a'} {name}"


def _attribute(diagnostic: Diagnostic, node: ast.AST) -> Complaint | None:
    if not isinstance(node, ast.Attribute) or not isinstance(node.ctx, ast.Load):
        return None
    if found := re.match(r"No attribute `\w+` in module `(.*?)`", diagnostic.text):
        return Complaint("member", diagnostic, node, name=found[1])
    instances = re.findall(r"Object of class `(.*?)` has no attribute", diagnostic.text)
    classes = [
        f"type[{name}]" for name in re.findall(r"Class `(.*?)` has no class attribute", diagnostic.text)
    ]
    flawed = frozenset(cls for written in (*instances, *classes) for cls in classes_in(written))
    return Complaint("attribute", diagnostic, node, ((node.value, flawed),), node.attr) if flawed else None


def _import(diagnostic: Diagnostic, node: ast.AST) -> Complaint | None:
    found = re.match(r"Could not import `\w+` from `(.*?)`|Cannot find module `(.*?)`", diagnostic.text)
    return Complaint("member", diagnostic, node, name=found[1] or found[2]) if found else None


def _call(diagnostic: Diagnostic, node: ast.AST) -> Complaint | None:
    """Of overloads that all fail, the checker explains the closest one last."""
    if callback := _callback(diagnostic, node):
        return callback
    call, place = None, (diagnostic.span.line, diagnostic.span.column)
    for above in (node, *(above for _, above in ancestors(node))):
        if isinstance(above, ast.Call) and span_of(above.func)[3:] <= place:
            call = above
            break
    function = re.search(r"function `(.*?)`", diagnostic.text)
    if call is None or function is None:
        return None
    receiver = ((call.func.value, frozenset[str]()),) if isinstance(call.func, ast.Attribute) else ()
    if found := re.search(_ARGUMENT, diagnostic.text):
        parameter = found[2] or "", found[1], found[3]
        return Complaint(
            "argument",
            diagnostic,
            node if node in call.args or isinstance(parent(node), ast.keyword) else call,
            receiver,
            function[1],
            parameter=parameter,
        )
    for theirs, ours in _CALLS:
        if found := re.search(theirs, diagnostic.text):
            at = node if isinstance(node, ast.keyword) and "no parameter" in ours else call
            return Complaint(
                "call", diagnostic, at, receiver, function[1], ours.format(found[1]), (found[1], "", "")
            )
    return None


def _callback(diagnostic: Diagnostic, node: ast.AST) -> Complaint | None:
    """A function that is handed to a place which declares how many arguments it will pass."""
    found = re.match(
        r"(?:Argument )?`\(.*?` is not assignable to \w+ `(\w+)` with type `\(+([^:*]*?)\) -> ",
        diagnostic.text,
    )
    if (
        not found
        or "..." in found[2]
        or "ParamSpec" in found[2]
        or not isinstance(node, ast.Name | ast.Attribute | ast.Lambda)
    ):
        return None
    return Complaint(
        "callback",
        diagnostic,
        node,
        name=found[1],
        wording=str(len(split_outside_brackets(found[2], ", ")) * bool(found[2])),
    )


def _operation(diagnostic: Diagnostic, node: ast.AST) -> Complaint | None:
    if found := re.match(_BETWEEN, diagnostic.text):
        sides = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
        if len(sides) != 2:
            return None
        subjects = tuple((side, frozenset(classes_in(found[number]))) for number, side in enumerate(sides, 2))
        return Complaint(
            "operation", diagnostic, node, subjects, wording=f"{{}} and {{}} cannot be combined by {found[1]}"
        )
    for theirs, part, ours in _OPERATIONS:
        if found := re.match(theirs, diagnostic.text, re.S):
            is_target = isinstance(getattr(node, "ctx", None), ast.Store) and not isinstance(
                node, ast.Subscript
            )
            holder = parent(node) if part.startswith("..") or is_target else node
            subject = getattr(holder, part.lstrip(".") or "value", None) if part or is_target else node
            if isinstance(subject, ast.expr):
                return Complaint(
                    "operation", diagnostic, node, ((subject, frozenset(classes_in(found[1]))),), wording=ours
                )
    return None


def _key(diagnostic: Diagnostic, node: ast.AST) -> Complaint | None:
    found, item = re.match(r"TypedDict `(\w+)` does not have key `(.*?)`", diagnostic.text), parent(node)
    if found and isinstance(item, ast.Subscript) and isinstance(item.ctx, ast.Load):
        return Complaint("key", diagnostic, item, ((item.value, frozenset([found[1]])),), found[2])
    return None


_READERS = {
    "missing-attribute": _attribute,
    "bad-typed-dict-key": _key,
    "bad-assignment": _callback,
    **dict.fromkeys(["missing-module-attribute", "missing-import"], _import),
    **dict.fromkeys(
        "missing-argument unexpected-keyword bad-argument-count unexpected-positional-argument "
        "bad-keyword-argument no-matching-overload bad-argument-type".split(),
        _call,
    ),
    **dict.fromkeys(
        "not-callable not-iterable not-async unsupported-operation bad-index "
        "bad-unpacking bad-context-manager bad-raise".split(),
        _operation,
    ),
}


def _node_at(module: Module, diagnostic: Diagnostic) -> ast.AST | None:
    """The smallest node that covers the diagnostic's span."""
    first, last = diagnostic.span[1:3], diagnostic.span[3:]
    around = [
        node
        for node in module.chunk_at(first[0]).nodes
        if (
            getattr(node, "lineno", 10**9) <= first[0] <= getattr(node, "end_lineno", 0)
            and not hasattr(node, "body")
        )
        or isinstance(node, ast.IfExp | ast.Lambda)
    ]
    covering = [node for node in around if span_of(node)[1:3] <= first and last <= span_of(node)[3:]]
    return covering[-1] if covering else None  # a chunk lists parents before their children
