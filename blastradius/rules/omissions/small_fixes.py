"""Tells a small fix from a feature, a rename, a rewording and a change of style."""

import ast
from typing import NamedTuple

from blastradius.diff.contracts import call_style
from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.rules.omissions.clones import Tokens, flat, tokens, words
from blastradius.syntax.ancestry import nodes_in
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.nodes import DefinitionNode
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Symbol

_MOST_EDITED = 5
_LONGEST = 4
_STYLE = frozenset(
    "Assign Return Expr Call List Tuple Set Dict ListComp SetComp DictComp GeneratorExp comprehension For "
    "JoinedStr FormattedValue BinOp Mod .format list tuple dict text .append IfExp If Starred "
    "NamedExpr cast".split()
)
# What else may differ where a loop, or an inner `if`, is folded into an expression.
_FOLDED = {
    "For": frozenset("sum any all AugAssign Add 0 True False .extend Subscript".split()),
    "If": frozenset(("BoolOp", "And")),
}
_TELL = ("debug", "info", "warning", "warn", "error", "exception", "log", "print")
_SQL_WORDS = ("SELECT ", "WHERE ", "UPDATE ", "INSERT ")


class Fix(NamedTuple):
    old: Symbol
    new: Symbol
    # Without logging, and without statements that only moved.
    dropped: list[ast.AST]
    added: list[ast.AST]


def small_fixes(patch: Patch) -> list[Fix]:
    """None in a patch that edits many functions: that is a sweep or a feature."""
    edited = [
        change
        for change in patch.source_changes
        if change.base and change.head and change.head.function and change.body_changed
    ]
    found = [_fix_in(patch, change) for change in edited] if len(edited) <= _MOST_EDITED else []
    return [
        fix
        for fix in found
        if fix and not _is_reworded(fix) and not _is_restyled(fix) and not _moves_out(patch, fix)
    ]


def essential(patch: Patch, clauses: list[ast.AST]) -> list[ast.AST]:
    return [clause for clause in clauses if not _only_tells(clause) and not patch.counterpart_node(clause)]


def _fix_in(patch: Patch, change: SymbolChange) -> Fix | None:
    old, new, diff = change.base, change.head, change.signatures
    if not (old and new and diff) or diff.added or diff.removed or diff.renamed:
        return None
    if max(len(change.dropped), len(change.added) - 2) > _LONGEST or call_style(old) != call_style(new):
        return None
    added = essential(patch, change.added)
    return Fix(old, new, essential(patch, change.dropped), added) if added else None


def _is_reworded(fix: Fix) -> bool:
    """Whether only messages differ, or the names of variables."""
    keeps_variables = _variables(fix.old) == _variables(fix.new)
    return _gist(fix.dropped, keeps_variables) == _gist(fix.added, keeps_variables)


def _is_restyled(fix: Fix) -> bool:
    """Whether the same names, numbers and operators are only put together in another way."""
    nodes = nodes_among((*fix.dropped, *fix.added))
    assigned = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    was, now = _gist(fix.dropped, True), _gist(fix.added, True)
    differing = {*was} ^ {*now}
    folded = {
        trace for block, traces in _FOLDED.items() if was.count(block) > now.count(block) for trace in traces
    }
    if "JoinedStr" in differing:  # the template is cut up in another way
        differing = {token for token in differing if not _is_string(token)}
    return bool(fix.dropped and differing) and differing <= _STYLE | assigned | folded


def _moves_out(patch: Patch, fix: Fix) -> bool:
    """Whether old code gives way to a helper or constant of the patch, as against being wrapped in one."""
    changes = patch.source_changes
    fresh = {
        change.head.name
        for change in changes
        if change.head and (not change.base or change.base.name != change.head.name)
    }
    remaining = iter(flat(fix.added))
    return not fresh.isdisjoint(words(fix.added)) and not all(
        token in remaining for token in flat(fix.dropped)
    )


def _only_tells(clause: ast.AST) -> bool:
    is_logged = isinstance(clause, ast.Expr) and real_name(clause.value) in _TELL
    return is_logged or isinstance(clause, ast.Import | ast.ImportFrom | ast.Assert | DefinitionNode)


def _gist(clauses: list[ast.AST], keeps_variables: bool) -> Tokens:
    """Without the wording of messages."""
    found: list[str] = []
    for clause in clauses:
        if isinstance(clause, ast.Raise):
            found += ["Raise", real_name(clause.exc)]
        else:
            found += ["text" if _is_prose(token) else token for token in tokens(clause, keeps_variables)]
    return tuple(found)


def _is_string(token: str) -> bool:
    return token.startswith(("'", '"'))


def _is_prose(token: str) -> bool:
    return (
        _is_string(token) and token.count(" ") > 2 and not any(word in token.upper() for word in _SQL_WORDS)
    )


def _variables(function: Symbol) -> set[str]:
    return {name.id for name in nodes_in(function, ast.Name) if isinstance(name.ctx, ast.Store)}
