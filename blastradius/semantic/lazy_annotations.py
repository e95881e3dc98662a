"""Which annotations no Python evaluates that their module runs on."""

import ast

from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.python_versions import oldest_python
from blastradius.syntax.ancestry import in_annotation, module_of, statement_of, symbol_of
from blastradius.syntax.nodes import unsubscripted
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.symbols import Module

_FIRST_LAZY = (3, 14)


def is_lazy_annotation(program: Program, node: ast.AST) -> bool:
    """Whether the node is part of an annotation that does not run with its statement."""
    if not in_annotation(node):
        return False
    is_of_local = isinstance(statement_of(node), ast.AnnAssign) and symbol_of(node).kind == "function"
    return is_of_local or _defers_annotations(program, module_of(node))


@memoized
def _defers_annotations(program: Program, module: Module) -> bool:
    """By the future import, or because the project or the module itself rules the older Pythons out."""
    if "__future__:annotations" in module.outline.imports:
        return True
    if (oldest_python(program, module.path) or ()) >= _FIRST_LAZY:
        return True
    if "version_info" not in module.text and "annotationlib" not in module.text:
        return False
    statements = (statement for chunk in module.chunks() for statement in chunk.statements)
    return any(_ends_import(block[-1]) for one in statements for block in _run_by_older_pythons(one))


def _run_by_older_pythons(statement: ast.stmt) -> list[list[ast.stmt]]:
    match statement:
        case ast.If(
            ast.Compare(left, [ast.Lt()], [ast.Tuple([ast.Constant(3), ast.Constant(int(minor)), *_])])
        ):
            is_lazy_beyond = refers_to(unsubscripted(left), "sys.version_info") and (3, minor) >= _FIRST_LAZY
            return [statement.body] if is_lazy_beyond else []
        case ast.Try([ast.Import([ast.alias("annotationlib")]) | ast.ImportFrom("annotationlib"), *_]):
            return [handler.body for handler in statement.handlers]
    return []


def _ends_import(statement: ast.stmt) -> bool:
    is_leaving = isinstance(statement, ast.Expr) and real_name(statement.value) in ("skip", "exit")
    return is_leaving or isinstance(statement, ast.Raise)
