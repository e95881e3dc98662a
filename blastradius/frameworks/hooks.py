"""pluggy's hooks: specifications, implementations and calls, which meet by name alone."""

import ast

from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.semantic.word_search import calls_named
from blastradius.syntax.nodes import argument, string_of, uncalled
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.symbols import Symbol


def uses_pluggy(program: Program) -> bool:
    """Whether the project specifies hooks of its own."""
    return bool(program.files.containing("HookspecMarker"))


def marker_of(program: Program, function: Symbol, kind: str) -> ast.expr | None:
    """The function's decorator that is a `HookspecMarker` or a `HookimplMarker`, as `kind` says."""
    for decorator in decorators_of(function) if function.decorators and function.kind == "function" else ():
        if any(refers_to(made, f"pluggy.{kind}") for made in sources_of(program, uncalled(decorator))):
            return decorator
    return None


def implemented_hook(program: Program, function: Symbol) -> str:
    """The name of the hook that the function implements, or the empty string."""
    marker = marker_of(program, function, "HookimplMarker")
    other = string_of(argument(marker, "specname")) if isinstance(marker, ast.Call) else None
    return (other or function.name) if marker else ""


@memoized
def specifications(program: Program, name: str) -> list[Symbol]:
    """The functions that specify a hook of this name."""
    return [own for own in program.files.definitions(name) if marker_of(program, own, "HookspecMarker")]


@memoized
def implementations(program: Program, name: str) -> list[Symbol]:
    """The functions that implement a hook of this name."""
    renamed = program.files.modules(
        sorted(program.files.containing("specname") & program.files.containing(name))
    )
    functions = [
        *program.files.definitions(name),
        *(own for module in renamed for own in module.symbols_of_kind("function")),
    ]
    return [own for own in dict.fromkeys(functions) if implemented_hook(program, own) == name]


def is_hook_call(call: ast.Call) -> bool:
    """As in `manager.hook.name(...)`."""
    return isinstance(call.func, ast.Attribute) and real_name(call.func.value) in ("hook", "_hook")


@memoized
def hook_calls(program: Program, name: str) -> list[ast.Call]:
    """The calls that run the hook's implementations."""
    modules = program.files.modules(sorted(program.files.containing(name)))
    return [call for module in modules for call in calls_named(module, name) if is_hook_call(call)]
