"""Chooses what the checker gets to see: some files, and what they import."""

import re
import sys
from collections.abc import Iterator, Sequence
from posixpath import dirname, join
from typing import NamedTuple

from blastradius.model.limits import MAX_FILE_BYTES
from blastradius.semantic.import_order import packages_above
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.storage.snapshot.listing import stays_inside
from blastradius.syntax.facts.splices import spliced

# Imports away from the checked files. What lies further is unknown to the checker, and so never wrong.
_HOPS = 3
# It starts with a line end, which is searched for far faster than the start of a line.
_IMPORT = re.compile(
    rb"\n[ \t]*+(?=[fil])(?:lazy[ \t]+)?"
    rb"(?:from[ \t]+([\w.]+)[ \t]+import[ \t]*(\([^)]*\)|.*)|import[ \t]+([\w., \t]+))"
)
_MAY_UNPACK_IN_COMPREHENSION = re.compile(rb"[(\[{]\s*+\*++[\w.]*+(?![,:)]).{0,200}?\s++(?:async )?for\s")
_NAME = re.compile(rb"[\w.]+")


class Stage(NamedTuple):
    contents: dict[str, bytes]
    # The folders on `sys.path`, nearest first.
    roots: list[str]


def stage_for(program: Program, paths: Sequence[str]) -> Stage:
    """Imports are found in the text, so that no file has to be parsed."""
    contents: dict[str, bytes] = {}
    roots = dict.fromkeys(map(program.layout.root_of, paths))
    hops = dict.fromkeys(paths, 0)
    hops |= {
        package: _HOPS
        for path in paths
        for package in packages_above(program, path[:-3])
        if package not in hops
    }
    level = list(hops)
    while level:
        unread = [path for path in level if path not in contents and stays_inside(path)]
        contents.update(
            pair for pair in program.snapshot.read_available(unread) if len(pair[1]) <= MAX_FILE_BYTES
        )
        further: dict[str, int] = {}
        for importer in (path for path in level if path in contents and hops[path] < _HOPS):
            # A package's `__init__.py` mostly hands names on, which is no step away.
            distance = hops[importer] + (not importer.endswith("__init__.py"))
            for root, path, is_named in _imported(program, importer, contents[importer], paths[0]):
                roots.setdefault(root)
                if (found := distance if is_named else _HOPS) < min(
                    hops.get(path, _HOPS + 1), further.get(path, _HOPS + 1)
                ):
                    further[path] = found
        hops |= further
        level = list(further)
    # As at run time, the standard library is not hidden by a file of the same name.
    tops = {f"{root}/{name}".lstrip("/") for root in roots for name in sys.stdlib_module_names}
    hiding = {path for path in contents if re.sub(r"(/__init__)?\.pyi?$", "", path) in tops}
    contents |= {path: _as_understood(contents[path]) for path in paths if path in contents}
    return Stage({path: contents[path] for path in contents if path not in hiding}, list(roots))


def _as_understood(content: bytes) -> bytes:
    """The checker parses `{**table for ...}`, but gives it the type that it would have without the stars."""
    if not _MAY_UNPACK_IN_COMPREHENSION.search(content):
        return content
    from blastradius.syntax.facts.python315 import python315_splices

    text = content.decode(errors="surrogateescape")
    return spliced(text, python315_splices(text)).encode(errors="surrogateescape")


def _imported(
    program: Program, importer: str, content: bytes, checked: str
) -> Iterator[tuple[str, str, bool]]:
    """The root and the path of each file that is imported, and whether by name or as a package above one."""
    layout = program.layout
    # Inside one package an absolute import means the same in every file, so it is resolved only once.
    peer = (
        checked
        if layout.root_of(importer) == layout.root_of(checked) and layout.is_package(dirname(importer))
        else importer
    )
    for source, names, plain in _IMPORT.findall(b"\n" + content):
        for written in map(bytes.decode, [source] if source else _NAME.findall(plain)):
            if written.partition(".")[0] not in sys.stdlib_module_names:
                yield from _files_of(program, written, importer if written[0] == "." else peer, names)


@memoized
def _files_of(program: Program, written: str, importer: str, names: bytes) -> list[tuple[str, str, bool]]:
    layout, found = program.layout, list[tuple[str, str, bool]]()
    for module in layout.find(written, importer)[:1]:
        stems = (
            [join(module.stem, name.decode()) for name in _NAME.findall(names)] if module.is_package else []
        )
        named = [module.path, *(f"{stem}{ending}" for stem in stems for ending in (".py", "/__init__.py"))]
        root = layout.root_of(importer) if written[0] == "." else module.stem[: -len(written)].rstrip("/")
        found += [(root, package, False) for package in packages_above(program, module.stem)]
        found += [
            (root, path, True) for source in named for path in (source, f"{source}i") if path in program.files
        ]
    return found
