"""A pluggy hook's implementations and calls, against its specification."""

import ast
from collections.abc import Iterator

from blastradius.frameworks.callbacks.verdicts import Verdict
from blastradius.frameworks.hooks import hook_calls, implementations, marker_of, specifications
from blastradius.semantic.expected_errors import expects
from blastradius.semantic.program import Program
from blastradius.syntax.nodes import argument, is_true
from blastradius.syntax.signatures import Arguments, Signature
from blastradius.syntax.symbols import Symbol


def hook_verdicts(program: Program, name: str) -> Iterator[Verdict]:
    """For everything that implements or calls the hook of this name."""
    specified, implementing = specifications(program, name), implementations(program, name)
    calls = [
        call for call in hook_calls(program, name) if not expects(program, call, "HookCallError", "TypeError")
    ]
    for function in implementing:
        marker = marker_of(program, function, "HookimplMarker")
        is_optional = isinstance(marker, ast.Call) and is_true(argument(marker, "optionalhook"))
        problem = (
            ""
            if specified or is_optional or calls
            else f"no hook is specified as '{name}', so {function.qualname}() is never called"
        )
        yield Verdict(("hook", name), function, specified[0] if specified else name, problem, "likely", True)
    for call in calls:
        # A plug-in manager may take functions without a marker, by their prefix.
        is_known = specified or implementing or program.files.definitions(name)
        problem = "" if is_known else f"no hook is specified or implemented as '{name}'"
        yield Verdict(("hook call", name), call, specified[0] if specified else name, problem, "likely", True)
    if len(specified) != 1 or not specified[0].function:
        return
    specification = specified[0]
    offered = [param.name for param in Signature.of(specified[0].function).params]
    for function in implementing:
        for wanted in _required(function):
            problem = (
                ""
                if wanted in offered
                else f"{function.qualname}() requires '{wanted}', which the hook is not specified with"
            )
            yield Verdict(("implementation", function, wanted), function, specification, problem)
    needed = {wanted for function in implementing for wanted in _required(function)}
    for call in calls:
        given = Arguments.of(call)
        if given.positional:
            yield Verdict(
                ("hook call", name, "position"), call, specification, f"the hook '{name}' takes only keywords"
            )
        for wanted in _required(specification) if not given.unpacks_keywords else ():
            problem = (
                ""
                if wanted in dict(given.keywords)
                else f"the hook '{name}' is specified with '{wanted}', which this call does not pass"
            )
            yield Verdict(
                ("hook call", name, wanted),
                call,
                specification,
                problem,
                "certain" if wanted in needed else "likely",
            )


def _required(function: Symbol) -> list[str]:
    """pluggy passes nothing for a parameter that has a default."""
    params = Signature.of(function.function).params if function.function else ()
    names = [param.name for param in params if param.is_required and param.takes_position]
    return names[function.is_method and "staticmethod" not in function.decorators :]
