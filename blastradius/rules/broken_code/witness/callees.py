"""The checker's complaints about calls, held against what the callee really takes and does."""

import ast

from blastradius.frameworks.members import assigned_on
from blastradius.model.text import count
from blastradius.rules.broken_code.witness.complaints import Complaint, Verdict, with_article
from blastradius.rules.broken_code.witness.culprits import class_named, is_builtin
from blastradius.rules.broken_code.wrong_arguments import body_failure, clashes, shape_of_class
from blastradius.semantic.inference.calls import held_arguments
from blastradius.semantic.inference.values import Function
from blastradius.semantic.program import SHALLOW, Program
from blastradius.semantic.witness.stubs import standard_names
from blastradius.semantic.witness.types import UNKNOWN, classes_in
from blastradius.syntax.ancestry import (
    ancestors,
    module_of,
)
from blastradius.syntax.nodes import is_none
from blastradius.syntax.qualified import real_name
from blastradius.syntax.signatures import RECEIVER, Arguments, Signature
from blastradius.syntax.symbols import Binding, Symbol


def call_verdict(program: Program, complaint: Complaint) -> Verdict | None:
    """For a call that does not bind, an argument of the wrong class, or a function that is handed over."""
    if complaint.kind == "argument":
        why = _argument(program, complaint)
        return Verdict("wrong-argument-type", why) if why else None
    if complaint.kind == "callback":
        passed, function = (
            count(int(complaint.wording), "argument"),
            real_name(complaint.node) or "this lambda",
        )
        message = f"'{complaint.name}' will be called with {passed}, which {function} does not take"
        return None if _takes(program, complaint) else Verdict("call-mismatch", message)
    # Through a variable or a class attribute, the checker may be wrong about the function or about `self`.
    is_named = real_name(_call_of(complaint)) in (_short(complaint.name), "cls", "__init__")
    if not is_named or not _is_beyond_our_rules(program, complaint):
        return None
    callee, message = (
        function_named(program, complaint),
        f"{_short(complaint.name)}() {complaint.wording}",
    )
    if callee is None or callee.function is None:
        return Verdict("library-api-misuse", message, tuple(standard_names(complaint.name)))
    known = tuple(param.name for param in Signature.of(callee.function).params)
    is_omitted = complaint.diagnostic.kind == "missing-argument"
    return Verdict("call-mismatch", message, known, "required-param-added" if is_omitted else "param-removed")


def function_named(program: Program, complaint: Complaint) -> Symbol | None:
    """The project's function, or else its class, that the checker names."""
    module = module_of(complaint.node)
    if own := module.symbol(complaint.name) or module.symbol(complaint.name.rpartition(".")[0]):
        return own if own.kind != "import" else None
    found, rest = program.names.dotted_path(complaint.name, module.path)
    symbol = found[0].symbol if found and isinstance(found[0], Binding) else None
    return (symbol.module.symbol(".".join([symbol.qualname, *rest])) or symbol) if symbol else None


def _call_of(complaint: Complaint) -> ast.Call:
    node = complaint.node
    is_whole = isinstance(node, ast.Call) and (
        complaint.kind == "call" or complaint.diagnostic.kind == "no-matching-overload"
    )
    return next(
        above
        for above in (*[node] * is_whole, *(above for _, above in ancestors(node)))
        if isinstance(above, ast.Call)
    )


def _is_beyond_our_rules(program: Program, complaint: Complaint) -> bool:
    """Whether the misfit stands, where our own inference could not tell what is called."""
    call, callee = _call_of(complaint), function_named(program, complaint)
    if any(found.confidence == "certain" for found in program.callees(call)):
        return False
    if callee is None:
        return (
            not complaint.name.startswith(("object.", "type."))
            and not isinstance(getattr(call.func, "value", None), ast.Call)
        ) or is_builtin(complaint.name.partition(".")[0])
    if (
        not callee.function
        or callee.is_special
        or len(callee.bindings) > 1
        or not program.keeps_signature(callee)
    ):
        return False
    arguments = Arguments.of(call).after(RECEIVER)
    others = [other.function for other in program.classes.overrides(callee)]
    return not assigned_on(program, callee.name) and not any(
        not other or Signature.of(other).bind(arguments).fits for other in others
    )


def _takes(program: Program, complaint: Complaint) -> bool:
    """Whether the function that is handed over may take as many arguments as it will get."""
    node, arguments = complaint.node, Arguments((None,) * int(complaint.wording))
    if isinstance(node, ast.Lambda):
        return Signature.of(node).bind(arguments).fits
    values = program.values(node, SHALLOW) if isinstance(node, ast.expr) else ()
    return not values or any(
        not isinstance(value, Function)
        or not value.symbol.function
        or not program.keeps_signature(value.symbol)
        or Signature.of(value.symbol.function).bind(arguments.after(held_arguments(value))).fits
        for value in values
    )


def _argument(program: Program, complaint: Complaint) -> str | None:
    """Why the callee fails on this argument, if it does."""
    parameter, given, declared = complaint.parameter
    classes, callee = classes_in(given), function_named(program, complaint)
    if len(classes) != 1 or UNKNOWN in classes or not isinstance(complaint.node, ast.expr):
        return None
    (name,) = classes
    if name == "None" and not is_none(complaint.node):
        return None
    ours = class_named(program, complaint.node, name)
    if callee is None:
        is_wrong = not ours and clashes(complaint.name, given, declared)
        named = f" for '{parameter}'" if parameter else ""
        return f"{_short(complaint.name)}() does not take {with_article(name)}{named}" if is_wrong else None
    shape = shape_of_class(name, ours, complaint.node)
    return body_failure(program, callee, parameter, shape, is_declared=True) if shape else None


def _short(function: str) -> str:
    parts = function.split(".")
    return parts[-2] if parts[-1] in ("__init__", "__new__") and len(parts) > 1 else parts[-1]
