"""Environment variables on which the code and the files that set them no longer agree."""

from collections.abc import Iterator
from posixpath import dirname

from blastradius.diff.patch import Patch
from blastradius.frameworks.environment import (
    FOREIGN,
    OF_CI,
    OF_SYSTEM,
    Read,
    is_set_by,
    reads_in,
    reads_of,
    spellings_of,
)
from blastradius.frameworks.orm.migration_paths import may_be_migration
from blastradius.rules.config.drift import Drift, are_alike, fate, renames
from blastradius.rules.config.env_files import EnvFile, env_files
from blastradius.semantic.plain_files import file_text, is_dotenv
from blastradius.semantic.reachability import is_unconditional
from blastradius.syntax.ancestry import Span, holder_of, is_within, module_of, parent

_RUN_APART = frozenset("scripts bin tools examples benchmarks contrib".split())


def after_code_changes(patch: Patch) -> Iterator[Drift]:
    """The code renames, drops or newly needs a variable, and other places do not follow."""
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
            names = (
                [read.name for read in reads_in(*side)] for side in ((patch.base, old), (patch.head, new))
            )
            renamed |= renames(*names)
    # A name that only stands where another stood, and has no word in common with it, is seldom its successor.
    renamed = {old: new for old, new in renamed.items() if are_alike(old, new)}
    renamed |= _renamed_in_place(patch, before, after)
    renamed = {old: new for old, new in renamed.items() if not reads_of(patch.base, new)}
    explained = set()
    for name in dict.fromkeys(read.name for read in before):
        if name in renamed or not any(read.name == name for read in after):
            stale = list(_stale_places(patch, name, renamed.get(name)))
            explained.add(renamed.get(name) if stale else None)
            yield from stale
    had = {read.name for read in before if read.is_required}
    required = {read.name: read for read in reversed(after) if read.is_required}
    for name, read in required.items():
        if name not in had | explained and not any(read.is_required for read in reads_of(patch.base, name)):
            yield from _unsupplied(patch, read)


def after_file_changes(patch: Patch, path: str) -> Iterator[Drift]:
    """An example file renames or drops a variable, and the code does not."""
    old, new = (EnvFile(side, path, file_text(side, path)) for side in (patch.base, patch.head))
    renamed = renames(old.names, new.names)
    for name in (name for name in old.names if not new.mentions(name)):
        successor = renamed.get(name)
        is_moved = any(
            file.sets(name)
            for file in env_files(patch.head)
            if file.path in patch.changed_paths and is_dotenv(file.path)
        )
        reads = reads_of(patch.head, name) if not is_moved else []
        reads = [read for read in reads if not may_be_migration(module_of(read.node).path)]
        if successor and (
            reads_of(patch.head, successor) or any(file.consumes(successor) for file in env_files(patch.head))
        ):
            continue
        for read in (read for read in reads if read.is_required or successor):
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
        for name, successor in renames(old or (), new or ()).items():
            # A setting of that very name still reads the variable, so this place read it by mistake.
            if name not in names.get(("head", change.symbol.module.symbol(name)), ()):
                found[name] = successor
    return found


def _stale_places(patch: Patch, name: str, successor: str | None) -> Iterator[Drift]:
    head, what = patch.head, fate(name, successor)
    reads = reads_of(head, name)
    spelled = [
        spelling
        for spelling in spellings_of(head, name)
        if not any(is_within(spelling, read.node) for read in reads)
    ]
    in_tests = [node for node in spelled if head.layout.is_test(module_of(node).path)]
    if name in OF_SYSTEM or (
        not successor and (reads or name.startswith(FOREIGN + OF_CI) or len(spelled) > len(in_tests))
    ):
        return
    followers = {holder_of(read.node) for read in reads_of(head, successor)} if successor else set()
    files = [file for file in env_files(head) if file.sets(name)]
    if any(holder_of(read.node) in followers for read in reads):
        return  # the old name is kept as a fallback
    if reads and successor and files and all(file.sets(successor) for file in files):
        return  # one variable became two
    yield from (Drift(read.node, name, f"{what}, and this code still reads it") for read in reads)
    for node in in_tests:
        if is_set_by(node) and patch.counterpart_node(parent(node) or node):
            yield Drift(node, name, f"{what}, and this test still sets it", not successor)
    # Where something else needs the old name, only the file that hands it to the renamed reader is stale.
    is_needed = any(file.consumes(name) for file in env_files(head))
    for file in files:
        if (successor and file.mentions(successor)) or (
            is_needed and not (successor and "compose" in file.path)
        ):
            continue
        for line in file.sets(name):
            span = Span(file.path, line, 1, line, len(file.lines[line - 1]) + 1)
            yield Drift(span, name, f"{what}, and this file still sets it", not successor)


def _unsupplied(patch: Patch, read: Read) -> Iterator[Drift]:
    name, module = read.name, module_of(read.node)
    if name in OF_SYSTEM or name.startswith(OF_CI) or module.path.startswith((".", "docs/")):
        return
    setters = filter(is_set_by, spellings_of(patch.head, name))
    is_set_in_code = not all(patch.head.layout.is_test(module_of(setter).path) for setter in setters)
    peers = [peer for peer in reads_in(patch.head, module) if peer.name != name]
    files = env_files(patch.head)
    lacking = [file.path for file in files if not file.mentions(name) and _supplies(file, module.path, peers)]
    if lacking and not is_set_in_code:
        message = f"{name} is now required, and is not set in {' or '.join(lacking[:3])}"
        yield Drift(read.node, name, message, _is_needed_by_few(read))


def _is_needed_by_few(read: Read) -> bool:
    """Whether only a feature that is switched on, or a program that is run apart, asks for the variable."""
    path = module_of(read.node).path
    is_apart = may_be_migration(path) or not _RUN_APART.isdisjoint(path.split("/")[:-1])
    return is_apart or not is_unconditional(read.node)


def _supplies(file: EnvFile, reader: str, peers: list[Read]) -> bool:
    """Whether the file is one that sets this code up, to judge by the other variables that it needs."""
    if is_dotenv(file.path):
        is_example = any(word in file.path for word in ("example", "sample", "template", "dist"))
        is_near = reader.startswith(dirname(file.path))
        if is_example and is_near:
            return True
    required = {peer.name for peer in peers if peer.is_required} - OF_SYSTEM
    takes_others = "env_file" in file.text or "envFrom" in file.text or "Dockerfile" in file.path
    return bool(required) and not takes_others and all(map(file.sets, required))
