"""The patch leaves a file that Python refuses to compile."""

import ast
import warnings
from collections.abc import Iterable, Iterator
from posixpath import basename

from blastradius.diff.patch import Patch
from blastradius.rules.broken_code.edited import edited_chunks, may_be_data
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.syntax.ancestry import Span
from blastradius.syntax.chunks import Chunk
from blastradius.syntax.facts.outline import Refusal
from blastradius.syntax.symbols import Module


@detector("syntax-error")
def syntax_error(patch: Patch) -> Iterator[Evidence]:
    for path in patch.changed_paths:
        module = patch.head.module(path)
        if module is None or path.endswith(".ipynb"):
            continue
        before = patch.base.module(path)
        refusal = module.outline.refusal or _compile_error(_worth_compiling(patch, module))
        is_new_python2 = before is None and module.outline.caveat
        if refusal is None or is_new_python2 or any(map(_is_refused, _earlier_versions(patch, path))):
            continue
        line, column, complaint, is_sure = refusal
        is_data = may_be_data(patch.head, path)
        if is_sure:
            message = f"Python cannot compile {basename(path)}: {complaint}"
        elif module.outline.caveat or "Python 2" in module.outline.problem:
            message = f"{basename(path)} is no longer valid on every Python 3: {complaint}"
        else:
            message = f"{basename(path)} could not be checked: {complaint}"
        yield Evidence(
            Span(path, line, column, line, column + 1),
            message + (" (this may be meant, if the file is only data)" if is_data else ""),
            module.scope,
            at_most="error" if is_sure and not is_data else "warning",
        )


def _earlier_versions(patch: Patch, path: str) -> list[Module]:
    """The file in the base or, for a new one, the files that it may have been moved from."""
    if before := patch.base.module(path):
        return [before]
    blob = patch.head.files.blobs[path]
    return patch.base.files.modules(
        old
        for old in patch.changed_paths
        if old in patch.base.files
        and old not in patch.head.files
        and (basename(old) == basename(path) or patch.base.files.blobs[old] == blob)
    )


def _is_refused(module: Module) -> bool:
    return bool(module.outline.refusal or _compile_error(module.chunks()))


def _worth_compiling(patch: Patch, module: Module) -> list[Chunk]:
    """The edited chunks, and those that import from `__future__`, which must stay first."""
    numbers = {chunk.number for chunk in edited_chunks(patch, module)}
    return [module.chunk(number) for number in sorted(numbers.union(module.chunks_with("__future__")))]


def _compile_error(chunks: Iterable[Chunk]) -> Refusal | None:
    """What only the compiler refuses, such as `await` outside a coroutine. Compiling runs nothing."""
    statements = [
        statement
        for chunk in chunks
        if not chunk.module.outline.rewritten and not chunk.is_class_head
        for statement in chunk.statements
    ]
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(ast.Module(statements, []), "", "exec", dont_inherit=True)
    except SyntaxError as error:
        if "__class__" not in error.msg:  # apart from its class, a method has none
            is_sure = error.msg != "'await' outside function"  # some runners of scripts allow it
            return error.lineno or 1, error.offset or 1, error.msg, is_sure
    except RecursionError:
        return None
    return None
