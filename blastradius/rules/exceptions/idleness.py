"""Tells code that does work, and so can fail, from code that only logs or falls back on a constant."""

import ast

from blastradius.frameworks.web.statuses import error_status
from blastradius.syntax.ancestry import statement_of
from blastradius.syntax.nodes import string_of, targets_of, unawaited
from blastradius.syntax.qualified import keys_in, real_name, refers_to

# A logger's methods, and what projects call their own helpers.
_LOG = "debug info warning warn error exception critical log".split()
_ONLY_TELL = keys_in("", "print echo capture_exception rollback close incr inc increment")
_ONLY_TELL |= {"builtins.print", "rich.print", "click.echo"}
_ONLY_TELL |= {"traceback.print_exc", "sentry_sdk.capture_exception"}
_EMPTY = [*keys_in("builtins", "list dict set tuple"), "decimal.Decimal"]
# Text methods and built-ins that no handler is written for.
_HARMLESS = keys_in("", "strip lstrip rstrip lower upper casefold title startswith endswith split append")
_HARMLESS |= keys_in("builtins", "len isinstance str repr bool enumerate range")


def is_idle(statement: ast.stmt) -> bool:
    """Whether the statement neither records the failure nor makes up for it."""
    if isinstance(statement, ast.If):
        return all(map(is_idle, (*statement.body, *statement.orelse)))
    value = unawaited(getattr(statement, "value", None))
    if isinstance(statement, ast.Expr):
        return not isinstance(value, ast.Call) or refers_to(value, *_ONLY_TELL) or real_name(value) in _LOG
    if isinstance(statement, ast.Return | ast.Assign):
        parts = list(ast.walk(value)) if value else []
        is_computed = any(isinstance(part, ast.Call) and not refers_to(part, *_EMPTY) for part in parts)
        is_recorded = not all(isinstance(target, ast.Name) for target in targets_of(statement))
        is_reported = error_status(value) or any(
            word in (string_of(part) or "").lower() for part in parts for word in ("err", "fail")
        )
        return not (is_computed or is_recorded or is_reported)
    return isinstance(statement, ast.Pass | ast.Continue | ast.Break)


def is_risky(node: ast.AST | None) -> bool:
    if isinstance(node, ast.Call):
        return not (real_name(node) in _LOG or refers_to(node, *_ONLY_TELL, *_HARMLESS))
    return isinstance(node, ast.Raise | ast.Subscript)


def is_logged(node: ast.AST) -> bool:
    """Whether it only makes up a message."""
    statement = statement_of(node)
    return isinstance(statement, ast.Expr) and is_idle(statement)
