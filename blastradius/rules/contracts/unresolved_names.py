"""New code uses a member that the project never had."""

import ast
import re
from collections.abc import Iterator
from fnmatch import fnmatch
from posixpath import basename

from blastradius.diff.patch import Patch
from blastradius.frameworks.members import is_known_model, is_meant_to_be_extended
from blastradius.model.report import Silencer
from blastradius.rules.contracts.lost_names import stale_references, was_there
from blastradius.rules.contracts.missing_names import (
    Missing,
    holder_name,
    is_looked_up,
    is_tolerated,
    may_be_open,
    missing_at,
    never_runs,
)
from blastradius.rules.contracts.model_paths import stale_uses
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.rules.shared.misspellings import correction
from blastradius.semantic.inference.values import ClassValue, Instance, ModuleValue, Super
from blastradius.semantic.plain_files import file_text, file_texts, texts_named
from blastradius.semantic.program import SHALLOW, Program
from blastradius.syntax.ancestry import holder_of, module_of, nodes_in
from blastradius.syntax.facts.extraction import imported
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Module, Symbol

_GENERATED = r"_.*|.*_pb2(_grpc)?|version"
_COMPILED = ("pyx", "c", "cc", "cpp", "rs", "f90")
_BUILDERS = (
    "Extension",
    "RustExtension",
    "Pybind11Extension",
    "CppExtension",
    "CUDAExtension",
    "CMakeExtension",
)


@detector("unresolved-name")
def unresolved_name(patch: Patch) -> Iterator[Evidence]:
    head = patch.head
    nodes: list[ast.AST] = []
    nodes += [alias for old, new in patch.changed_modules if new for alias in _new_imports(old, new)]
    nodes += [node for _, node in patch.new_nodes(ast.Attribute) if _has_known_receiver(head, node)]
    nodes += [constant for _, constant in patch.new_nodes(ast.Constant) if is_looked_up(constant)]
    for node in nodes:
        missing = missing_at(head, node)
        if not missing or not missing.holder:
            continue
        holder, name = missing.holder, missing.name
        is_model = not isinstance(holder, ModuleValue) and is_known_model(head, holder.symbol)
        if missing.confidence != "certain" and (not is_model or may_be_open(head, node)):
            continue
        if (
            is_tolerated(patch.head, node, name)
            or _may_come_from_elsewhere(head, missing)
            or _is_known(patch, node, missing)
            or _is_ignored_by_git(patch, missing)
            or (is_model and any(evidence.at is node for _, evidence in stale_uses(patch)))
        ):
            continue
        is_module = isinstance(holder, ModuleValue)
        owner = _owner(head, missing)
        hint, edits = correction(node, name, [member.name for member in owner.members] if owner else [])
        message = f"{'the module ' * is_module}{holder_name(head, holder)} has no '{name}'{hint}"
        # Another distribution can add to a package that has no `__init__.py`.
        is_sure = owner is not None and not never_runs(head, node)
        # A row that was fetched may carry whatever its query selected.
        is_sure &= not (is_model and isinstance(holder, Instance) and not holder.exact)
        yield Evidence(
            node,
            message,
            owner or holder_name(head, holder),
            missing.confidence,
            at_most="error" if is_sure else "warning",
            edits=edits,
        )


def _new_imports(old: Module | None, new: Module) -> Iterator[ast.alias]:
    had = {*old.outline.imports} if old else set()
    fresh = [source for source in new.outline.imports if source not in had]
    words = [re.split("[.:]", source.removesuffix(":*"))[-1] for source in fresh]
    for number in sorted({number for word in words if word for number in new.chunks_with(word)}):
        chunk = new.chunk(number) if "import" in _text_of_chunk(new, number) else None
        for statement in chunk.nodes if chunk else ():
            if isinstance(statement, ast.Import | ast.ImportFrom):
                yield from (
                    name for name in statement.names if {imported(statement, name)[1], name.name} & {*fresh}
                )


def _text_of_chunk(module: Module, number: int) -> str:
    ends = module.outline.chunk_ends
    return "\n".join(module.lines[ends[number - 1] if number else 0 : ends[number]])


def _has_known_receiver(program: Program, node: ast.Attribute) -> bool:
    # A variable may hold a row that a function fetched.
    values = program.values(node.value, SHALLOW + (3 if isinstance(node.value, ast.Name) else 1))
    return any(isinstance(value, ModuleValue | ClassValue | Instance | Super) for value in values)


def _owner(program: Program, missing: Missing) -> Symbol | None:
    if isinstance(missing.holder, ModuleValue):
        module = program.module(missing.holder.path)
        return module.scope if module else None
    return missing.holder.symbol if missing.holder else None


def _may_come_from_elsewhere(program: Program, missing: Missing) -> bool:
    """From a subclass that a user writes, or from a file that a build makes."""
    holder, name = missing.holder, missing.name
    if isinstance(holder, ClassValue | Instance):
        cls = holder.symbol
        is_partial = program.classes.is_protocol(cls) or is_meant_to_be_extended(cls)
        return not holder.exact and is_partial and not (holder.is_self and program.classes.subclasses(cls))
    if not holder or not holder.is_package:
        return False
    if not holder.path and not program.layout.is_package(holder.stem.rpartition("/")[0]):
        if (
            "/" in holder.stem
            and program.layout.root_of(f"{holder.stem}/_") != holder.stem.rpartition("/")[0]
        ):
            return True  # a plain folder beside a script loses to an installed package of its name
    files, start = program.snapshot.files, f"{holder.stem}/{name}".lstrip("/")
    is_named_so = re.fullmatch(_GENERATED, name) is not None
    is_beside = any(path.startswith((f"{start}.", f"{start}/")) for path in files)
    return is_named_so or is_beside or _is_compiled(program, holder, name)


def _is_compiled(program: Program, package: ModuleValue, name: str) -> bool:
    """Whether a source in another language has its name, or a build's settings list it as an extension."""
    if any(
        path.endswith(tuple(f"/{name}.{suffix}" for suffix in _COMPILED)) for path in program.snapshot.files
    ):
        return True
    naming = program.files.containing(name)
    builders = {path for word in _BUILDERS for path in program.files.containing(word) & naming}
    texts = file_texts(program, sorted(builders)) | texts_named(program, r"pyproject\.toml")
    quoted = re.compile(rf"""["'](?:\w+\.)*{re.escape(basename(package.stem))}\.{re.escape(name)}["']""")
    return any(map(quoted.search, texts.values()))


def _is_ignored_by_git(patch: Patch, missing: Missing) -> bool:
    """Such a module is made by a build. If only the patch says so, the report tells."""
    holder, name = missing.holder, missing.name
    if not isinstance(holder, ModuleValue) or not holder.is_package:
        return False
    if _ignoring_line(patch.base, holder.stem, name):
        return True
    if place := _ignoring_line(patch.head, holder.stem, name):
        detail = f"git now ignores '{name}', so that module is taken for generated and not for missing"
        patch.silencers.append(Silencer("setting", *place, detail, obeyed=True))
    return place is not None


def _ignoring_line(program: Program, folder: str, name: str) -> tuple[str, int] | None:
    parts = folder.split("/")
    for path in ("/".join([*parts[:depth], ".gitignore"]) for depth in range(len(parts) + 1)):
        for number, line in enumerate(file_text(program, path).split("\n"), 1):
            pattern = line.strip().rstrip("/").rpartition("/")[2]
            if pattern != "*" and (fnmatch(name, pattern) or fnmatch(f"{name}.py", pattern)):
                return path, number
    return None


def _is_known(patch: Patch, node: ast.AST, missing: Missing) -> bool:
    """Whether the base had the same fault, or the patch removed the name, which is another pattern."""
    if was_there(patch, missing, module_of(node).path) and any(
        reference.node is node for reference in stale_references(patch)
    ):
        return True
    earlier = patch.origins(node)
    if isinstance(node, ast.alias):
        olds, name = [old for old, _ in patch.changed_modules if old], node.name.rpartition(".")[2]
        earlier += [mention for old in olds for mention in old.mentions(name) if type(mention) is ast.alias]
    elif before := patch.counterpart(holder_of(node)):
        earlier += [old for old in nodes_in(before, type(node)) if structure_key(old) == structure_key(node)]
    found = [missing_at(patch.base, inner) for inner in earlier]
    return any(fault and fault.holder and fault.name == missing.name for fault in found)
