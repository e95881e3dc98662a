"""The fields that a route takes from an HTML form: by key, through a form class or as parameters."""

import ast
import re
from typing import NamedTuple

from blastradius.frameworks.clients.payloads import body_reads, is_body
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.views import code_of
from blastradius.semantic.call_tree import frames_from
from blastradius.semantic.definitions import classes_named, declared_value, source_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import class_setting, elements
from blastradius.syntax.ancestry import call_of, nodes_in, parent, symbol_of
from blastradius.syntax.nodes import argument, string_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.signatures import Signature
from blastradius.syntax.symbols import Symbol

_PARTS = {
    "POST": ("POST", "FILES", "form", "files", "values", "post"),
    "GET": ("GET", "args", "values", "query"),
}
_PLAIN_FORMS = ("Form", "ModelForm", "FlaskForm")
_LOOKUPS = ("get", "getlist", "pop")


class FormData(NamedTuple):
    known: frozenset[str]
    # The keys without which the handler surely fails.
    required: frozenset[str]
    # The code that may read further fields.
    readers: tuple[Symbol, ...]
    # Whether code that we cannot read, or a computed key, may take any field.
    is_open: bool

    def may_take(self, name: str) -> bool:
        """False only if the field is surely ignored."""
        spelled = re.compile(rf"""["']{re.escape(name)}["']""")
        return (
            name in self.known
            or self.is_open
            or any(spelled.search(source_of(code)) for code in self.readers)
        )


@memoized
def form_data(program: Program, route: Route, method: str) -> FormData:
    """What the route does with a form that is sent by this method."""
    parts = _PARTS.get(method, ())
    own = code_of(program, route)
    functions = list(dict.fromkeys(frame.function for root in own for frame in frames_from(program, root, 2)))
    reads = [read for function in own for read in body_reads(program, function, parts)]
    known = {key for key, _ in reads}
    required = {key for key, is_needed in body_reads(program, route.handler, parts) if is_needed}
    required -= {key for key, is_needed in reads if not is_needed}
    named = [call.func for function in functions for call in nodes_in(function, ast.Call)]
    named += filter(None, [class_setting(program, route.view, "form_class")])
    forms = [cls for node in named for cls in classes_named(program, node) if is_form_class(program, cls)]
    fields = [_form_fields(program, cls) for cls in forms]
    known.update(name for names in fields for name in names or ())
    is_open = None in fields or (route.handler.kind == "class" and not forms)
    is_open |= any(
        _is_read_in_bulk(program, node, parts) for code in functions for node in _bodies(code, parts)
    )
    if route.handler.function and route.framework.validates_by_annotation:
        for param in Signature.of(route.handler.function).params:
            written = " ".join(ast.unparse(node) for node in (param.annotation, param.default) if node)
            is_open |= "alias" in written or "Depends" in written
            known.add(param.name)
            if re.search(r"\bForm\((?:\.\.\.)?\)\]?$", written):
                required.add(param.name)
    readers = (*functions, *forms, *(program.classes.lineage(route.view) if route.view else ()))
    return FormData(frozenset(known), frozenset(required), readers, is_open or not known)


def is_form_class(program: Program, cls: Symbol) -> bool:
    """Whether it is a form of Django's or of WTForms."""
    return any(base.endswith("Form") for base in program.classes.outside_bases(cls))


def _form_fields(program: Program, cls: Symbol) -> list[str] | None:
    """None where a library, the model or the class's own code adds or renames fields."""
    lineage = program.classes.lineage(cls)
    if any(base.rpartition(".")[2] not in _PLAIN_FORMS for base in program.classes.outside_bases(cls)):
        return None
    if any(
        re.search(r"prefix|fields\[[^]]*\]\s*=[^=]|fields\.update|setattr", source_of(owner))
        for owner in lineage
    ):
        return None
    members = [member for owner in lineage for member in owner.members]
    names = [member.name for member in members if isinstance(declared_value(member), ast.Call)]
    meta = program.classes.lookup(cls, "Meta")
    if class_setting(program, meta, "model") is None:
        return names
    listed = [string_of(node) or "" for node in elements(program, class_setting(program, meta, "fields"))]
    return [*names, *listed] if listed and not {"", "__all__"} & {*listed} else None


def _bodies(function: Symbol, parts: tuple[str, ...]) -> list[ast.expr]:
    return [node for node in nodes_in(function, ast.Attribute) if node.attr in parts and is_body(node, parts)]


def _is_read_in_bulk(program: Program, node: ast.expr, parts: tuple[str, ...], depth: int = 4) -> bool:
    """Whether this mention of the form's data may take fields that it does not name."""
    above = parent(node)
    if not depth:
        return True
    if isinstance(above, ast.Subscript):
        return string_of(above.slice) is None
    if isinstance(above, ast.Compare):
        return string_of(above.left) is None
    if isinstance(above, ast.Attribute) and above.attr in _LOOKUPS and (call := call_of(above)):
        return not call.args or string_of(call.args[0]) is None
    if (
        isinstance(above, ast.Attribute)
        and above.attr in ("to_dict", "copy", "dict")
        and (call := call_of(above))
    ):
        return _is_read_in_bulk(program, call, parts, depth)
    if isinstance(above, ast.BoolOp | ast.Await) or (isinstance(above, ast.Call) and above.func is node):
        return _is_read_in_bulk(program, above, parts, depth)
    if isinstance(above, ast.Assign) and isinstance(target := above.targets[0], ast.Name):
        uses = [
            use for use in nodes_in(symbol_of(node), ast.Name) if use.id == target.id and use is not target
        ]
        return any(_is_read_in_bulk(program, use, parts, depth - 1) for use in uses)
    taker = parent(above) if isinstance(above, ast.keyword) and above.arg else above
    if isinstance(taker, ast.Call):
        is_form = any(is_form_class(program, cls) for cls in classes_named(program, taker.func))
        return not (is_form or real_name(taker) == "form_class") or argument(taker, "prefix") is not None
    return not isinstance(above, ast.If | ast.UnaryOp)
