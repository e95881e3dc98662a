"""Which parts of a request, and whether the signed-in user, an expression in a route's code comes from."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import Literal

from blastradius.frameworks.web.auth_rejections import refusals_in
from blastradius.frameworks.web.field_types import CLEANED, is_constrained, is_free_text
from blastradius.frameworks.web.guards import guards_in
from blastradius.frameworks.web.protocol import WebFramework
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.url_paths import parameters
from blastradius.frameworks.web.views import code_of
from blastradius.semantic.call_tree import Frame, frames_from
from blastradius.semantic.definitions import param_of, results
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import ancestors, call_of, chunk_of, parent
from blastradius.syntax.flow import reaching
from blastradius.syntax.nodes import argument, dotted, passed_values, string_of
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.scopes import local_bindings
from blastradius.syntax.vocabulary import USER_WORDS, words_of

# A part of the request, such as ("json", "name"), or `USER`.
Source = tuple[str, ...]
Sources = frozenset[Source]
# `influence` follows everything that has a say in the value, `value` only what is the same datum in another
# form, and the others what is still arbitrary text to SQL, to a shell or to the file system.
Trace = Literal["influence", "value", "sql", "shell", "path"]

_ANY_VALUE = ("influence", "value")
USER: Source = ("<user>",)
_NOTHING: Sources = frozenset()
_TEXT_CONVERTERS = ("", "str", "string", "path")
_KEEP_TEXT = frozenset(
    "str strip lstrip rstrip lower upper title casefold format join split rsplit partition encode decode "
    "replace removeprefix removesuffix Path PurePath joinpath resolve absolute abspath normpath realpath "
    "expanduser with_suffix text SQL dedent bindparams loads dict list tuple set sorted items "
    "model_dump to_dict getlist unquote enumerate zip read quote basename keys values copy".split()
)
_KEEP_VALUE = frozenset("int float Decimal len abs round sum min max bool".split())
_MAKE_SAFE: dict[Trace, tuple[str, ...]] = {
    "shell": ("quote",),
    "path": ("basename", "name", "stem", "suffix"),
}
_GROW = ("append", "extend", "insert", "add", "update")


def overlap(first: Iterable[Source], second: Iterable[Source]) -> bool:
    """Whether one has a part of the request that the other has too, or a part of that part."""
    others = [source for source in second if source != USER]
    return any(one[: len(other)] == other[: len(one)] for one in first for other in others)


@memoized
def request_flow(program: Program, route: Route) -> RequestFlow:
    """The tracer of request data through the route's code."""
    return RequestFlow(program, route)


class RequestFlow:
    def __init__(self, program: Program, route: Route) -> None:
        self.program = program
        self.route = route
        roots = code_of(program, route)
        for function in roots:
            written = route.framework.parameter_dependencies(program, function)
            needed = [symbol for node in written for symbol in program.named(node)]
            roots += [symbol for symbol in needed if symbol.kind == "function" and symbol not in roots]
        # The handler, the view's hooks and their dependencies, each with its callees.
        self.frames = [frame for root in roots for frame in frames_from(program, root)]
        self._known: dict[tuple[Frame, ast.AST, Trace], Sources] = {}

    def sources(self, frame: Frame, node: ast.AST, trace: Trace = "influence") -> Sources:
        key = frame, node, trace
        if key not in self._known:
            self._known[key] = _NOTHING  # what a cycle meets
            self._known[key] = self._sources(frame, node, trace)
        return self._known[key]

    def steps_back(self, frame: Frame, node: ast.expr) -> list[tuple[Frame, ast.expr]]:
        """Where a variable, a parameter or the result of a project function has its value from."""
        if isinstance(node, ast.Call):
            return [
                (callee, result)
                for callee in frame.below.get(node, ())
                for result in results(callee.function)
            ]
        if not isinstance(node, ast.Name):
            return []
        bindings = local_bindings(node)
        found = [step for inner in (reaching(node) if bindings else ()) for step in self._bound(frame, inner)]
        grown = [
            call
            for inner in chunk_of(node).named.get(node.id, ())
            if bindings and isinstance(method := parent(inner), ast.Attribute) and method.attr in _GROW
            if (call := call_of(method)) and call.lineno < node.lineno
        ]
        return found + [(frame, arg) for call in grown for arg in call.args]

    def _bound(self, frame: Frame, binding: ast.AST) -> list[tuple[Frame, ast.expr]]:
        if isinstance(binding, ast.arg):
            if frame.caller:
                return [(frame.caller, frame.given[binding.arg])] if binding.arg in frame.given else []
            needed = self._dependency(binding)
            called = self.program.named(needed) if needed else []
            roots = [root for root in self.frames if root.caller is None and root.function in called]
            return [(root, result) for root in roots for result in results(root.function)]
        for child, above in ancestors(binding):
            if (
                isinstance(above, ast.Assign)
                and isinstance(child, ast.Tuple)
                and isinstance(above.value, ast.Tuple)
            ):
                return [
                    (frame, value)
                    for node, value in zip(child.elts, above.value.elts, strict=False)
                    if node is binding
                ]
            for field in ("value", "iter", "context_expr"):
                if isinstance(given := getattr(above, field, None), ast.expr) and given is not child:
                    return [(frame, given)]
            if isinstance(above, ast.stmt):
                break
        return []

    def _sources(self, frame: Frame, node: ast.AST, trace: Trace) -> Sources:
        if _is_user(node, self.route.framework):
            return frozenset([USER]) if trace == "influence" else _NOTHING
        if isinstance(node, ast.Name):
            return self._of_name(frame, node, trace)
        if isinstance(node, ast.Attribute):
            return self._of_attribute(frame, node, trace)
        if isinstance(node, ast.Call):
            return self._of_call(frame, node, trace)
        if isinstance(node, ast.Subscript):
            return self._of_item(frame, node.value, node.slice, trace)
        parts: Iterable[ast.AST] = ast.iter_child_nodes(node)
        if trace != "influence":
            if isinstance(node, ast.IfExp):
                parts = [node.body, node.orelse]
            elif isinstance(node, ast.ListComp | ast.SetComp | ast.GeneratorExp):
                parts = [node.elt]
            elif isinstance(node, ast.Compare) and trace != "value":
                parts = []
        return self._of_all(frame, parts, trace)

    def _of_all(self, frame: Frame, nodes: Iterable[ast.AST], trace: Trace) -> Sources:
        return _NOTHING.union(*(self.sources(frame, node, trace) for node in nodes))

    def _of_name(self, frame: Frame, node: ast.Name, trace: Trace) -> Sources:
        found = _NOTHING.union(*(self.sources(*step, trace) for step in self.steps_back(frame, node)))
        bindings = local_bindings(node)
        for inner in reaching(node) if bindings and frame.caller is None else ():
            if not isinstance(inner, ast.arg) or inner.arg in ("self", "cls", "request"):
                continue
            if not self._is_users(inner, found):
                found |= self._of_parameter(inner, trace)
            else:
                found = frozenset([USER]) if trace == "influence" else _NOTHING
        return found

    def _is_users(self, node: ast.arg, derived: Sources) -> bool:
        """Whether a decorator or a dependency hands in the signed-in user."""
        in_path, needed = parameters(self.route.path), self._dependency(node)
        if needed is None:
            is_injected = not self.route.framework.validates_by_annotation and node.arg not in in_path
            # What the framework does not pass comes from a decorator.
            is_extra = self.route.framework.passes_only_path and not node.arg.endswith(("id", "args"))
            return is_injected and (is_extra or bool(words_of(node.arg) & USER_WORDS))
        if overlap(derived, [(name,) for name in in_path]):
            return False
        is_named = words_of(f"{node.arg} {real_name(needed)}") & {*USER_WORDS, "current", "me"}
        return bool(is_named or guards_in(self.program, needed))

    def _of_parameter(self, node: ast.arg, trace: Trace) -> Sources:
        in_path, param = parameters(self.route.path), param_of(node)
        is_typed = in_path.get(node.arg, "") not in _TEXT_CONVERTERS
        if self.route.framework.validates_by_annotation and param:
            if self._dependency(node):
                return _NOTHING
            is_typed |= not is_free_text(self.program, param.annotation, param.default)
        elif node.arg not in (*in_path, "pk", "kwargs"):
            return _NOTHING
        return _NOTHING if is_typed and trace not in _ANY_VALUE else frozenset([(node.arg,)])

    def _dependency(self, node: ast.arg) -> ast.expr | None:
        param = param_of(node)
        return self.route.framework.dependency_of(self.program, param) if param else None

    def _of_attribute(self, frame: Frame, node: ast.Attribute, trace: Trace) -> Sources:
        if _part_of_request(node) in self.route.framework.request_parts:
            return frozenset([(node.attr.removeprefix("get_"),)])
        if dotted(node) == "self.kwargs":
            return frozenset([(node.attr,)])
        if node.attr in CLEANED:
            # A form that is given the user offers only that user's records.
            return frozenset([(node.attr,)]) | self.sources(frame, node.value, trace) & {USER}
        if node.attr in _MAKE_SAFE.get(trace, ()) and isinstance(node.value, ast.Call):
            return _NOTHING
        if trace not in _ANY_VALUE and is_constrained(self.program, node.value, node.attr, as_text=True):
            return _NOTHING
        found = self._narrowed(frame, node.value, node.attr, trace)
        if (trace, node.attr) == ("path", "name"):  # Django strips the folders from an upload's name
            return frozenset(source for source in found if source[0] != "FILES")
        return found

    def _of_item(self, frame: Frame, holder: ast.expr, key: ast.expr, trace: Trace) -> Sources:
        name = string_of(key)
        if trace not in _ANY_VALUE and name:
            is_typed = parameters(self.route.path).get(name, "") not in _TEXT_CONVERTERS
            is_typed = is_typed and self.sources(frame, holder, trace) == {(self.route.framework.path_part,)}
            if is_typed or is_constrained(self.program, holder, name, as_text=True):
                return _NOTHING
        if _is_request(holder) and words_of(name or real_name(key)) & {*USER_WORDS, "identity", "session"}:
            return frozenset([USER]) if trace == "influence" else _NOTHING
        chosen_by = self.sources(frame, key) if trace == "influence" else _NOTHING
        return self._narrowed(frame, holder, name, trace) | chosen_by

    def _narrowed(self, frame: Frame, holder: ast.expr, key: str | None, trace: Trace) -> Sources:
        found = self.sources(frame, holder, trace)
        # A field of a record that the request chose is no part of the request.
        parts = found & self.sources(frame, holder, "value") if trace == "influence" else found
        return frozenset(
            (*source, key) if key and source in parts and len(source) < 2 else source for source in found
        )

    def _of_call(self, frame: Frame, call: ast.Call, trace: Trace) -> Sources:
        name, method = real_name(call), call.func if isinstance(call.func, ast.Attribute) else None
        given = passed_values(call)
        if method and _part_of_request(method) in self.route.framework.request_parts:
            return self.sources(frame, method, trace)
        if method and name in ("get", "pop", "getlist") and len(call.args) > 0 and string_of(call.args[0]):
            is_converted = real_name(argument(call, "type")) in _KEEP_VALUE and trace not in _ANY_VALUE
            return _NOTHING if is_converted else self._of_item(frame, method.value, call.args[0], trace)
        returned = _NOTHING.union(*(self.sources(*step, trace) for step in self.steps_back(frame, call)))
        if trace != "influence":
            keeps = name in _KEEP_TEXT or (trace == "value" and name in _KEEP_VALUE)
            if call in frame.below or not keeps or _makes_safe(call, trace):
                return returned
        elif call in frame.below and results(callee := frame.below[call][0].function):
            # A function that turns strangers away, and is told no id, gives back the user.
            is_told = any(self.sources(frame, node) for node in given)
            return (
                frozenset([USER])
                if "login" in refusals_in(self.program, callee) and not is_told
                else returned
            )
        if name == "bindparams" and trace != "influence":
            given = []
        return returned | self._of_all(frame, [*given, *([method.value] if method else [])], trace)


def _makes_safe(call: ast.Call, trace: Trace) -> bool:
    if refers_to(call, ".replace") and call.args:
        return string_of(call.args[0]) in {"sql": ("'",), "path": ("/",)}.get(trace, ())
    return real_name(call) in _MAKE_SAFE.get(trace, ()) or (
        trace == "shell" and refers_to(call, "shlex.join")
    )


def _is_request(node: ast.AST) -> bool:
    return not isinstance(node, ast.Call) and real_name(node) in ("request", "req")


def _part_of_request(node: ast.Attribute) -> str:
    """`a` for `request.a`, and `a.b` for `request.a.b`."""
    if isinstance(holder := node.value, ast.Attribute) and _is_request(holder.value):
        return f"{holder.attr}.{node.attr}"
    return node.attr if _is_request(holder) else ""


def _is_user(node: ast.AST, framework: WebFramework) -> bool:
    if isinstance(node, ast.Attribute):
        if real_name(node.value) == "request":
            return node.attr not in (*framework.request_parts, *framework.impersonal_parts)
        return refers_to(node.value, "flask.g") and node.attr not in ("db", "conn")
    if isinstance(node, ast.Call):
        words = words_of(real_name(node))
        return bool(words & {"jwt", "identity"} or ("current" in words and words & {*USER_WORDS, "account"}))
    if (
        isinstance(node, ast.Name)
        and real_name(node) in ("current_user", "session")
        and not local_bindings(node)
    ):
        above = parent(node)
        is_key_read = isinstance(above, ast.Subscript) or (refers_to(above, ".get") and _has_text_key(above))
        return real_name(node) == "current_user" or is_key_read
    return False


def _has_text_key(method: ast.AST | None) -> bool:
    call = call_of(method) if method else None
    return bool(call and call.args and string_of(call.args[0]))
