"""Environment variables on which the code and the files that set them no longer agree."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from posixpath import dirname

from blastradius.diff.patch import Patch
from blastradius.rules.config.drift import Drift, fate, renames
from blastradius.rules.config.env_files import EnvFile, env_files, is_dotenv
from blastradius.rules.config.env_reads import Read, reads_in, reads_of, spellings_of
from blastradius.semantic.plain_files import file_text
from blastradius.syntax.ancestry import Span, ancestors, holder_of, is_within, module_of, parent
from blastradius.syntax.nodes import last_name

# The system, a CI service, a library or another container reads or supplies these.
_FOREIGN = tuple("POSTGRES_ MYSQL_ MARIADB_ AWS_ PYTHON DJANGO_SETTINGS FLASK_ XDG_ LC_ PYTEST_".split())
_OF_CI = ("GITHUB_", "GH_", "CI_", "RUNNER_", "READTHEDOCS")
_SYSTEM = {
    "HOME",
    "PATH",
    "USER",
    "PWD",
    "CI",
    "TERM",
    "LANG",
    "TZ",
    "SHELL",
    "TMPDIR",
    "HOSTNAME",
    "APPDATA",
}


def after_code_changes(patch: Patch) -> Iterator[Drift]:
    modules = [
        module
        for module in patch.changed_modules
        if not any(side and patch.head.layout.is_test(side.path) for side in module)
    ]
    before = [read for old, _ in modules if old for read in reads_in(patch.base, old)]
    after = [read for _, new in modules if new for read in reads_in(patch.head, new)]
    renamed: dict[str, str] = {}
    for old, new in modules:
        if old and new:
            names = ([it.name for it in reads_in(*side)] for side in ((patch.base, old), (patch.head, new)))
            renamed |= renames(*names)
    renamed |= _renamed_in_place(patch, before, after)
    renamed = {old: new for old, new in renamed.items() if not reads_of(patch.base, new)}
    explained = set()
    for name in dict.fromkeys(it.name for it in before):
        if name in renamed or not any(it.name == name for it in after):
            stale = list(_stale_places(patch, name, renamed.get(name)))
            explained.add(renamed.get(name) if stale else None)
            yield from stale
    had = {it.name for it in before if it.is_required}
    required = {it.name: it for it in reversed(after) if it.is_required}
    for name, read in required.items():
        if name not in had | explained and not any(it.is_required for it in reads_of(patch.base, name)):
            yield from _unsupplied(patch, read)


def after_file_changes(patch: Patch, path: str) -> Iterator[Drift]:
    """An example file renames or drops a variable, and the code does not."""
    old, new = (EnvFile(path, file_text(side, path)) for side in (patch.base, patch.head))
    renamed = renames(old.sets, new.sets)
    for name in (it for it in old.sets if not new.mentions(it)):
        successor = renamed.get(name)
        is_moved = any(
            name in file.sets
            for file in env_files(patch.head)
            if file.path in patch.changed_paths and is_dotenv(file.path)
        )
        reads = reads_of(patch.head, name) if not is_moved else []
        if successor and (
            reads_of(patch.head, successor) or any(file.consumes(successor) for file in env_files(patch.head))
        ):
            continue
        for read in (it for it in reads if it.is_required or successor):
            yield Drift(read.node, name, f"{fate(name, successor)} in {path}, and this code still reads it")


def _renamed_in_place(patch: Patch, before: list[Read], after: list[Read]) -> dict[str, str]:
    """Function by function, for a file that reads the old name in another function too."""
    found: dict[str, str] = {}
    names: dict[object, list[str]] = {}
    for side, reads in (("base", before), ("head", after)):
        for read in reads:
            names.setdefault((side, holder_of(read.node)), []).append(read.name)
    for change in patch.source_changes:
        old, new = names.get(("base", change.base)), names.get(("head", change.head))
        found |= renames(old, new) if old and new else {}
    return found


def _stale_places(patch: Patch, name: str, successor: str | None) -> Iterator[Drift]:
    head, what = patch.head, fate(name, successor)
    reads = reads_of(head, name)
    spelled = [
        spelling
        for spelling in spellings_of(head, name)
        if not any(is_within(spelling, read.node) for read in reads)
    ]
    in_tests = [inner for inner in spelled if head.layout.is_test(module_of(inner).path)]
    if name in _SYSTEM or (
        not successor and (reads or name.startswith(_FOREIGN + _OF_CI) or len(spelled) > len(in_tests))
    ):
        return
    followers = {holder_of(read.node) for read in reads_of(head, successor)} if successor else set()
    files = [path for path in env_files(head) if name in path.sets]
    if any(holder_of(read.node) in followers for read in reads):
        return  # the old name is kept as a fallback
    if reads and successor and files and all(successor in path.sets for path in files):
        return  # one variable became two
    yield from (Drift(read.node, name, f"{what}, and this code still reads it") for read in reads)
    for node in in_tests:
        if _sets_variable(node) and patch.counterpart_node(parent(node) or node):
            yield Drift(node, name, f"{what}, and this test still sets it")
    # Where something else needs the old name, only the file that hands it to the renamed reader is stale.
    is_needed = any(path.consumes(name) for path in env_files(head))
    for file in files:
        if (successor and file.mentions(successor)) or (
            is_needed and not (successor and "compose" in file.path)
        ):
            continue
        for line in file.sets[name]:
            span = Span(file.path, line, 1, line, len(file.lines[line - 1]) + 1)
            yield Drift(span, name, f"{what}, and this file still sets it")


def _sets_variable(node: ast.AST) -> bool:
    around = [inner for _, inner in ancestors(node) if isinstance(inner, ast.Call | ast.Subscript)]
    words = {last_name(inner) for above in around[:2] for inner in ast.walk(above)}
    return "setenv" in words or ("environ" in words and not words & {"pop", "assertNotIn"})


def _unsupplied(patch: Patch, read: Read) -> Iterator[Drift]:
    name, module = read.name, module_of(read.node)
    if name in _SYSTEM or name.startswith(_OF_CI) or module.path.startswith((".", "docs/")):
        return
    is_set_in_code = any(
        last_name(parent(spelling)) == "setdefault"
        or isinstance(getattr(parent(spelling), "ctx", None), ast.Store)
        for spelling in spellings_of(patch.head, name)
        if last_name(getattr(getattr(parent(spelling), "func", parent(spelling)), "value", None)) == "environ"
        if not patch.head.layout.is_test(module_of(spelling).path)
    )
    peers = [it for it in reads_in(patch.head, module) if it.name != name]
    files = env_files(patch.head)
    lacking = [path.path for path in files if not path.mentions(name) and _supplies(path, module.path, peers)]
    if lacking and not is_set_in_code:
        yield Drift(read.node, name, f"{name} is now required, and is not set in {' or '.join(lacking[:3])}")


def _supplies(file: EnvFile, reader: str, peers: list[Read]) -> bool:
    """Whether the file is one that sets this code up, to judge by the other variables that it needs."""
    if is_dotenv(file.path):
        is_example = any(it in file.path for it in ("example", "sample", "template", "dist"))
        is_near = reader.startswith(dirname(file.path))
        if is_example and is_near:
            return True
    required = {peer.name for peer in peers if peer.is_required} - _SYSTEM
    takes_others = "env_file" in file.text or "envFrom" in file.text or "Dockerfile" in file.path
    return bool(required) and not takes_others and all(it in file.sets for it in required)
