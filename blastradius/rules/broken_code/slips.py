"""Slips of the pen on values whose class nobody can tell. The rest of the project shows what was meant."""

import ast
import re
import sys
from collections.abc import Iterator
from difflib import get_close_matches
from posixpath import dirname

from blastradius.diff.patch import Patch
from blastradius.rules.broken_code.edited import edited_chunks, may_be_data, runnable_changes
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.rules.shared.misspellings import correction
from blastradius.semantic.expected_errors import expects, expects_missing
from blastradius.semantic.inference.values import is_informative
from blastradius.semantic.program import SHALLOW, Program
from blastradius.syntax.ancestry import call_of, holder_of, in_annotation, module_of, parent
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import dotted
from blastradius.syntax.qualified import refers_to
from blastradius.syntax.symbols import Module

_METHODS = {name for cls in (dict, list, str) for name in dir(cls)} - {
    "index",
    "count",
    "values",
    "items",
    "keys",
}


@detector("unsupported-operation")
def indexed_method(patch: Patch) -> Iterator[Evidence]:
    """`form.get["name"]`, in a file that calls `form.get(...)` elsewhere."""
    for _, item in patch.new_nodes(ast.Subscript):
        method = item.value
        if (
            not isinstance(method, ast.Attribute)
            or method.attr not in _METHODS
            or in_annotation(item)
            or patch.origins(item)
        ):
            continue
        others = [
            other
            for other in module_of(item).mentions(method.attr, ".")
            if dotted(other) == dotted(method) != ""
        ]
        if any(map(call_of, others)) and not is_informative(patch.head.values(method.value, SHALLOW)):
            message = f"{dotted(method)} is a method, as its other uses show, and cannot be indexed"
            yield Evidence(item, message, holder_of(item), at_most="warning", gives_way=True)


@detector("unresolved-name")
def invented_name(patch: Patch) -> Iterator[Evidence]:
    yield from _invented_attributes(patch)
    for before, module in runnable_changes(patch):
        yield from _misspelled_packages(patch, before, module)


def _invented_attributes(patch: Patch) -> Iterator[Evidence]:
    """An attribute that the base never spells and nothing defines, in the place of one of the project's."""
    head, told = patch.head, set()
    for change, node in patch.new_nodes(ast.Attribute):
        name, receiver = node.attr, dotted(node.value)
        before = patch.base.module(module_of(node).path)
        if (
            not before
            or not receiver
            or name in told
            or name[0] == "_"
            or head.is_test(change.symbol)
            or before.chunks_with(name)
        ):
            continue
        read = _attributes_of(before, receiver)
        replaced = [
            old.attr
            for clause in change.dropped
            for old in ast.walk(clause)
            if isinstance(old, ast.Attribute)
            and dotted(old.value) == receiver
            and old.attr not in _attributes_of(module_of(node), receiver)
        ]
        meant = [*get_close_matches(name, read, 1, 0.88), *get_close_matches(name, replaced, 1, 0.5)]
        if (
            not meant
            # Libraries name the asynchronous twin of a method so.
            or (name in (f"a{meant[0]}", f"{meant[0]}_async") and call_of(node))
            or _is_spelled(patch.base, name)
            or not _is_only_read(head, name, receiver if meant[0] in replaced else "")
            or not _is_declared(head, meant[0])
            or expects_missing(head, node, name)
        ):
            continue
        told.add(name)
        hint, edits = correction(node, name, meant[:1])
        message = f"nothing in the project defines '{name}'" + (hint or f", which replaces '{meant[0]}' here")
        yield Evidence(node, message, holder_of(node), at_most="warning", edits=edits, gives_way=True)


def _is_spelled(program: Program, name: str) -> bool:
    """Outside comments."""
    return any(
        program.files.module(path).chunks_with(name) for path in sorted(program.files.containing(name))
    )


def _attributes_of(module: Module, receiver: str) -> set[str]:
    return set(re.findall(rf"{re.escape(receiver)}\.(\w+)", module.text))


def _is_only_read(program: Program, name: str, renamed_on: str) -> bool:
    """Whether the name is only ever read: never bound, nor a keyword, nor a string but a key.

    A search and replace also hits the assignments to `renamed_on`'s attribute, which declare nothing.
    """
    files = program.files
    field = name.removesuffix("_id").removesuffix("_set").removeprefix("get_").removesuffix("_display")
    if field != name and (files.containing(field) or files.containing(field.title().replace("_", ""))):
        return False  # ORMs derive these from a field's or a model's name
    modules = files.modules(sorted(files.containing(name)))
    chunks = [module.chunk(number) for module in modules for number in module.chunks_with(name)]
    strings = [string for chunk in chunks for string in chunk.strings if name in str(string.value)]
    keys = [
        string
        for string in strings
        if isinstance(above := parent(string), ast.Subscript) or refers_to(above, ".get")
    ]
    mentions = [mention for chunk in chunks for mention in chunk.named.get(name, ())]
    return (
        strings == keys
        and all(
            isinstance(mention, ast.Attribute)
            and (
                isinstance(mention.ctx, ast.Load)
                or dotted(mention.value) == renamed_on not in ("", "self", "cls")
            )
            for mention in mentions
        )
        and not any(
            isinstance(node, ast.keyword) and node.arg == name for chunk in chunks for node in chunk.nodes
        )
    )


def _is_declared(program: Program, name: str) -> bool:
    """Whether a class of the project has the member, so that the receiver is probably no library's."""
    paths = sorted(program.files.containing(name, WordContext.BARE))
    return any(
        symbol.owner and not program.is_test(symbol)
        for module in program.files.modules(paths)
        for symbol in module.named(name)
    )


def _misspelled_packages(patch: Patch, before: Module | None, module: Module) -> Iterator[Evidence]:
    """An import of a package that is new to the project, and one letter away from the project's own."""
    head = patch.head
    tops = {source.partition(":")[0].partition(".")[0] for source in module.outline.imports}
    tops -= {
        "",
        *sys.stdlib_module_names,
        *(
            source.partition(":")[0].partition(".")[0]
            for source in (before.outline.imports if before else ())
        ),
    }
    for top in sorted(top for top in tops if not head.layout.is_first_party(top, module.path)):
        close = get_close_matches(
            top,
            {
                *head.layout.packages_in(head.layout.root_of(module.path)),
                *head.layout.packages_in(dirname(module.path)),
            },
            1,
            0.8,
        )
        if not close or close[0] == top or _is_known_package(patch, top) or may_be_data(head, module.path):
            continue
        for chunk in edited_chunks(patch, module):
            for node in chunk.nodes:
                written = (
                    node.module
                    if isinstance(node, ast.ImportFrom)
                    else node.name
                    if isinstance(node, ast.alias) and isinstance(parent(node), ast.Import)
                    else None
                )
                if (written or "").partition(".")[0] == top and not expects(
                    head, node, "ModuleNotFoundError"
                ):
                    message = (
                        f"the project neither has nor requires a package '{top}'; did you mean '{close[0]}'?"
                    )
                    yield Evidence(node, message, module.scope, at_most="warning", gives_way=True)


def _is_known_package(patch: Patch, top: str) -> bool:
    from blastradius.semantic.packages.requirements import requirements_on

    modules = patch.base.files.modules(sorted(patch.base.files.containing(top, WordContext.BARE)))
    is_imported = any(
        source.partition(":")[0].partition(".")[0] == top
        for module in modules
        for source in module.outline.imports
    )
    return is_imported or bool(requirements_on(patch.head, top))
