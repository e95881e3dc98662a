"""What the definition of a function, class or variable spells out, and which one a name stands for."""

import ast
from collections.abc import Iterator

from blastradius.model.globs import name_matches
from blastradius.model.settings import Convention
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import module_of, nodes_in, parent, symbol_of
from blastradius.syntax.nodes import dotted, last_name, uncalled
from blastradius.syntax.signatures import Param, Signature
from blastradius.syntax.symbols import Module, Symbol


def decorators_of(symbol: Symbol | None) -> list[ast.expr]:
    """The decorator expressions of a function or class, outermost first."""
    return list(getattr(symbol.node, "decorator_list", ())) if symbol else []


def declaration(member: Symbol) -> tuple[ast.expr | None, ast.expr | None]:
    """The value and the annotation of a variable, or of a `declared_attr` method."""
    if member.function and "declared_attr" in member.decorators:
        return next(iter(returned_values(member)), None), member.function.returns
    statement = parent(member.node) if member.kind == "variable" and member.node else None
    return getattr(statement, "value", None), getattr(statement, "annotation", None)


def values_given(variable: Symbol) -> list[ast.expr]:
    """What each assignment to the variable gives it."""
    statements = [
        parent(node) for binding in variable.bindings if binding.kind == "variable" and (node := binding.node)
    ]
    return [
        statement.value
        for statement in statements
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign) and statement.value
    ]


def results(function: Symbol) -> list[ast.expr]:
    """What it returns or, failing that, yields."""
    return returned_values(function) or [
        yielded.value for yielded in nodes_in(function, ast.Yield) if yielded.value
    ]


def declared_value(member: Symbol | None) -> ast.expr | None:
    """The value that a variable is declared with, if any."""
    return declaration(member)[0] if member else None


def returned_values(function: Symbol) -> list[ast.expr]:
    """The expressions of the function's `return` statements."""
    return [statement.value for statement in nodes_in(function, ast.Return) if statement.value]


def param_of(node: ast.arg) -> Param | None:
    """The parameter that the node declares, unless it is a lambda's."""
    function = symbol_of(node).function
    return Signature.of(function).get(node.arg) if function else None


def own_attributes(cls: Symbol, name: str) -> list[ast.Attribute]:
    """Each `self.name` in the class's own methods."""
    return [
        mention
        for mention in cls.module.mentions(name, ".")
        if isinstance(mention, ast.Attribute)
        and dotted(mention.value) == "self"
        and symbol_of(mention).owner is cls
    ]


def source_of(symbol: Symbol) -> str:
    """Its lines, from below any decorators."""
    return "\n".join(symbol.module.lines[symbol.line - 1 : symbol.end_line])


def decorated_source_of(symbol: Symbol) -> str:
    """With the decorators. Unlike `source_of`, this never has to parse the definition."""
    return "\n".join(symbol.module.lines[symbol.main.line - 1 : symbol.end_line]) if symbol.main else ""


def classes_named(program: Program, node: ast.expr) -> list[Symbol]:
    """The project's classes that the expression stands for."""
    return [symbol for symbol in program.named(node) if symbol.kind == "class"]


def functions_named(program: Program, node: ast.expr) -> list[Symbol]:
    """The project's functions that the expression stands for."""
    return [symbol for symbol in program.named(node) if symbol.kind == "function"]


def is_one_of(program: Program, node: ast.expr, setting: Convention) -> bool:
    """Whether a setting names what is called, as it is written or as it resolves."""
    globs: tuple[str, ...] = getattr(program.settings.at(module_of(node).path), setting)
    if not globs:
        return False
    named = uncalled(node)
    resolved = [*map(program.dotted_name, program.named(named, 4)), *program.outside_names(named, 4)]
    return any(
        name_matches(name.replace("()", ""), globs) for name in [dotted(named) or last_name(named), *resolved]
    )


def import_candidates(module: Module) -> Iterator[str]:
    """The modules that its imports may name: `a` and `a.b` for `from a import b`."""
    for symbol in module.symbols_of_kind("import"):
        for source, _, name in (
            binding.detail.partition(":") for binding in symbol.bindings if binding.kind == "import"
        ):
            yield source
            yield f"{source}{'' if source.endswith('.') else '.'}{name}"
