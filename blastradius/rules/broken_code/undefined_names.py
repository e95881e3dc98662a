"""A name is read that no scope binds when the code runs."""

import ast
import builtins
import re
from collections.abc import Iterator
from posixpath import dirname
from typing import Literal

from blastradius.diff.patch import Patch
from blastradius.frameworks.members import assigned_on
from blastradius.model.grades import Level
from blastradius.rules.broken_code.edited import (
    edited_chunks,
    is_imported,
    may_be_data,
    runnable_changes,
    was_faulty,
)
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.rules.shared.misspellings import correction
from blastradius.semantic.expected_errors import expects
from blastradius.semantic.inference.values import ModuleValue
from blastradius.semantic.lazy_annotations import is_lazy_annotation
from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_texts
from blastradius.semantic.program import SHALLOW, Program
from blastradius.semantic.python_versions import oldest_python
from blastradius.syntax.ancestry import (
    ancestors,
    chunk_of,
    holder_of,
    in_annotation,
    is_within,
    module_of,
    parent,
    scope_of,
    statement_of,
    symbol_of,
)
from blastradius.syntax.chunks import Chunk
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.flow import (
    UNBOUND,
    bindings_at,
    conditions_at,
    is_for_type_checkers,
    is_reachable,
    runs_on_import,
)
from blastradius.syntax.handlers import CATCH_ALL, handlers_around
from blastradius.syntax.nodes import dotted, start, string_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.scopes import binding_scope, binds, local_bindings
from blastradius.syntax.symbols import Module

Reason = Literal["missing", "typing", "later", "deleted"]
_MESSAGES: dict[Reason, str] = {
    "missing": "'{}' is not defined",
    "typing": "'{}' is defined only for type checkers, but this line runs",
    "later": "'{}' is used here before the module defines it",
    "deleted": "'{}' was deleted above",
}
# What some platforms, later Pythons, shells and profilers add to the built-ins.
_OF_OTHER_HOSTS = frozenset(
    "WindowsError PythonFinalizationError ImportCycleError frozendict sentinel get_ipython profile".split()
)
_OF_GETTEXT = ("_", "gettext", "ngettext", "pgettext", "npgettext")
_MAKES_GLOBALS = r"\bglobals\(\)|\bexec\(|\bglobal_enum\b|sys\.modules\[__|(?m:^(?:locals|vars)\(\))"
_ASKS_THE_HOST = r"(?i)version|py[23]|python[23]|^(?:globals|locals|vars|dir)$"


@detector("undefined-name")
def undefined_name(patch: Patch) -> Iterator[Evidence]:
    head = patch.head
    for before, module in runnable_changes(patch):
        told = set()
        for node in _suspects(patch, before, module):
            reason = _fault(head, node)
            if reason is None or (holder_of(node), node.id) in told:
                continue
            told.add((holder_of(node), node.id))
            if not _is_old(patch, node, reason) and not may_be_data(head, module.path):
                yield _evidence(patch, node, reason)


def _suspects(patch: Patch, before: Module | None, module: Module) -> list[ast.Name]:
    """The names in edited code, and all uses of those whose definitions the patch touches."""
    outline, chunks = module.outline, edited_chunks(patch, module)
    lost_future = before and "__future__:annotations" in {*before.outline.imports} - {*outline.imports}
    if before and (lost_future or before.outline.star_imports != outline.star_imports):
        chunks = list(module.chunks())
    nodes = [node for chunk in chunks for node in chunk.nodes]
    for name in _rebound_names(before, module, chunks) if before else ():
        nodes += module.mentions(name)
    names = [
        node for node in dict.fromkeys(nodes) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    ]
    return sorted(names, key=lambda node: (node.lineno, node.col_offset))


def _rebound_names(before: Module, module: Module, edited: list[Chunk]) -> Iterator[str]:
    """Those that the module or a class lost or deletes, or now binds under a condition or further down."""
    numbers = {chunk.number for chunk in edited}
    deletions = [
        statement for chunk in edited for statement in chunk.statements if isinstance(statement, ast.Delete)
    ]
    yield from (
        target.id for deletion in deletions for target in deletion.targets if isinstance(target, ast.Name)
    )
    for old in before.symbols():
        new = module.symbol(old.qualname)
        if new is None and not old.is_local:
            yield old.name
        elif (
            new
            and module.chunk_number(new.bindings[0].line) in numbers
            and not new.is_local
            and not new.owner
        ):
            is_used_above = min(module.chunks_with(new.name), default=0) < module.chunk_number(
                new.bindings[0].line
            )
            if is_used_above or all(binding.conditional for binding in new.bindings):
                yield new.name


def _fault(program: Program, node: ast.AST) -> Reason | None:
    if not isinstance(node, ast.Name) or not isinstance(node.ctx, ast.Load) or _is_supplied(node):
        return None
    reason = _why_unbound(program, node)
    if reason is None or not _is_evaluated(program, node) or _is_expected(program, node):
        return None
    if re.search(_MAKES_GLOBALS, module_of(node).text) or _is_injected(program, node.id):
        return None
    return None if _is_set_by_a_loader(program, node) else reason


def _is_supplied(node: ast.Name) -> bool:
    name, outline = node.id, module_of(node).outline
    if hasattr(builtins, name) or name in _OF_OTHER_HOSTS or (name.startswith("__") and name.endswith("__")):
        return True
    # Text that stands in for newer syntax has names of its own.
    return bool(
        local_bindings(node)
        or outline.is_type_parameter(name, node.lineno)
        or (outline.rewritten and not name.isascii())
    )


def _why_unbound(program: Program, node: ast.Name) -> Reason | None:
    module, name, at_once = module_of(node), node.id, runs_on_import(node)
    symbol = module.symbol(name)
    is_settled = symbol and any(
        not binding.conditional and (not at_once or binding.end_line < node.lineno)
        for binding in symbol.bindings
    )
    if is_settled and not (at_once and re.search(rf"(?m)^del\b.*\b{name}\b", module.text)):
        return None
    if _is_class_variable(node):
        return None
    mentions = module.mentions(name)
    written = [mention for mention in mentions if binds(mention, name) and _is_global(mention, name)]
    # What `except ... as` binds is deleted at the end of the handler.
    written = [
        binding
        for binding in written
        if not isinstance(binding, ast.ExceptHandler) or is_within(node, binding)
    ]
    running = [binding for binding in written if not is_for_type_checkers(binding)]
    if module.outline.star_imports and program.names.starred(module, name):
        return None
    if not running:
        is_submodule = not written and program.names.member(ModuleValue.of(module.path), name)
        return None if is_submodule else "typing" if written else "missing"
    if not at_once or not all(map(runs_on_import, running)) or bindings_at(node) != [UNBOUND]:
        return None
    number = chunk_of(node).number
    above = [chunk_of(binding).number for binding in running if chunk_of(binding).number < number]
    deleted = [
        chunk_of(mention).number
        for mention in mentions
        if isinstance(statement := parent(mention), ast.Delete) and not parent(statement)
    ]
    if not above:
        return None if all(_only_declares(parent(binding)) for binding in running) else "later"
    return "deleted" if any(max(above) < deletion < number for deletion in deleted) else None


def _only_declares(statement: ast.AST | None) -> bool:
    """`tags: set[str]` says that the name comes from elsewhere."""
    return isinstance(statement, ast.AnnAssign) and not statement.value


def _is_global(binding: ast.AST, name: str) -> bool:
    scope = binding_scope(binding)
    if scope is None:
        return chunk_of(binding).scope.kind == "module"
    return any(
        isinstance(node, ast.Global) and scope_of(node) is scope for node in chunk_of(binding).named[name]
    )


def _is_class_variable(node: ast.Name) -> bool:
    """Only the class body itself sees its names, and a metaclass may add any."""
    cls = symbol_of(node)
    if cls is cls.module.scope or not isinstance(scope_of(node), ast.ClassDef | None):
        return False
    return node.id == "_" or any(
        binds(mention, node.id)
        and (mention is not cls.node and symbol_of(mention) is cls)
        and start(mention) < start(statement_of(node))
        for mention in cls.module.mentions(node.id)
    )


def _is_evaluated(program: Program, node: ast.Name) -> bool:
    module, statement = module_of(node), statement_of(node)
    if (
        is_for_type_checkers(node)
        or not is_reachable(node)
        or re.match(r"\s*type \w", module.lines[statement.lineno - 1])
    ):
        return False
    if any(type(above).__name__ in ("TypeVar", "ParamSpec", "TypeVarTuple") for _, above in ancestors(node)):
        return False
    return not is_lazy_annotation(program, node)


def _is_expected(program: Program, node: ast.Name) -> bool:
    """Under a handler for it, or a question about the Python version or about the name itself."""
    parts = [part for test, _ in conditions_at(node) for part in ast.walk(test)]
    return expects(program, node, "NameError") or any(
        re.search(_ASKS_THE_HOST, real_name(part)) or string_of(part) == node.id for part in parts
    )


@memoized
def _is_injected(program: Program, name: str) -> bool:
    """Whether the project adds the name to the built-ins, or sets it on a module from outside."""
    containing = program.files.containing
    receivers = [
        value for receiver in assigned_on(program, name) for value in program.values(receiver, SHALLOW)
    ]
    if any(isinstance(value, ModuleValue) for value in receivers):
        return True
    if name in _OF_GETTEXT and containing("install", WordContext.AFTER_DOT) & containing("gettext"):
        return True
    paths = containing(name, WordContext.AFTER_DOT, WordContext.AFTER_QUOTE) & (
        containing("builtins") | containing("__builtins__") | containing("__builtin__")
    )
    sets_it = re.compile(rf"builtins?(?:__)?\b.*[.\"']{name}\b.*[=,]").search
    return any(map(sets_it, file_texts(program, sorted(paths)).values()))


def _is_set_by_a_loader(program: Program, node: ast.Name) -> bool:
    """The module or a sibling only declares the name, and some code sets it on an object that it is given."""
    name, own = node.id, module_of(node)
    if runs_on_import(node) or all(dotted(on) in ("self", "cls") for on in assigned_on(program, name)):
        return False
    paths = [path for path in program.files.containing(name) if dirname(path) == dirname(own.path)]
    for module in program.files.modules(sorted(paths)):
        written = [parent(at) for at in module.mentions(name) if binds(at, name) and _is_global(at, name)]
        if written and all(map(_only_declares, written)):
            return True
    return False


def _is_old(patch: Patch, node: ast.Name, reason: Reason) -> bool:
    """A name that the file already used without defining it may come from whatever runs the file."""
    before = patch.base.module(module_of(node).path)
    if (
        reason == "missing"
        and before
        and any(_fault(patch.base, old) == reason for old in before.mentions(node.id))
    ):
        return True
    return was_faulty(patch, node, node.id, lambda old: _fault(patch.base, old))


def _evidence(patch: Patch, node: ast.Name, reason: Reason) -> Evidence:
    module, name = module_of(node), node.id
    before = patch.base.module(module.path)
    lost = before.symbol(name) if before and reason == "missing" else None
    hint, edits = correction(node, name, _names_in_sight(node)) if reason == "missing" else ("", ())
    cause = f": the patch removes its {'import' if lost.kind == 'import' else 'definition'}" if lost else ""
    return Evidence(
        node,
        _MESSAGES[reason].format(name) + cause + hint,
        holder_of(node),
        at_most=_level(patch.head, node, reason),
        edits=edits,
        gives_way=True,
    )


def _names_in_sight(node: ast.Name) -> Iterator[str]:
    scopes = {scope_of(node), *(above for _, above in ancestors(node))} - {None}
    for name, mentions in chunk_of(node).named.items():
        if any(binds(mention, name) and binding_scope(mention) in scopes for mention in mentions):
            yield name
    yield from (member.name for member in module_of(node).scope.members)
    yield from dir(builtins)


def _level(program: Program, node: ast.Name, reason: Reason) -> Level:
    module = module_of(node)
    if in_annotation(node) and not oldest_python(program, module.path):
        return "warning"  # from Python 3.14 on, annotations are not evaluated
    if any(not handler.names.isdisjoint(CATCH_ALL) for handler in handlers_around(node)):
        return "warning"
    # A tool may run a loose file with names of its own, as it does a configuration.
    is_module = program.layout.is_package(module.path.rpartition("/")[0]) or program.layout.is_test(
        module.path
    )
    is_run_by_python = is_module or "__main__" in module.text or module.text.startswith("#!")
    return (
        "error" if reason != "missing" or is_run_by_python or is_imported(program, module.path) else "warning"
    )
