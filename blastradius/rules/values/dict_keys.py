"""One function builds a dict and another reads a key that it does not have."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches

from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.model.text import quoted
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.rules.values.changed_results import stale_callers
from blastradius.rules.values.key_reads import KeyRead, reads_among, written_keys
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.expected_errors import expects
from blastradius.semantic.plain_files import file_texts
from blastradius.semantic.program import Program
from blastradius.semantic.reachability import is_unconditional
from blastradius.semantic.shapes.checks import conditions
from blastradius.semantic.shapes.container_edits import receiving_parameters
from blastradius.semantic.shapes.results import result_uses, variable_uses
from blastradius.semantic.shapes.returns import shapes_of
from blastradius.semantic.shapes.shape import Shape, without_none
from blastradius.semantic.word_search import first_in_code, nodes_near, search_modules
from blastradius.syntax.ancestry import call_of, chunk_of, holder_of, in_annotation, nodes_in, parent
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.flow import assigned_expressions
from blastradius.syntax.nodes import dotted, last_name, string_of
from blastradius.syntax.qualified import refers_to
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol

# A key is rare if no more files than this spell it. Only then does the key alone tie a reader to a writer.
_RARE_KEY = 8


@detector("dict-key-mismatch")
def dict_key_mismatch(patch: Patch) -> Iterator[Evidence]:
    told: set[ast.AST] = set()
    for change in patch.source_changes:
        for evidence in (*_after_lost_keys(patch, change), *_in_new_code(patch, change)):
            assert isinstance(evidence.at, ast.AST)
            if evidence.at not in told and all(
                caller.misfit.use.by is not evidence.at for caller in stale_callers(patch)
            ):
                told.add(evidence.at)
                yield evidence


def _after_lost_keys(patch: Patch, change: SymbolChange) -> Iterator[Evidence]:
    builder = change.head
    before, after = (Counter(written_keys(nodes_among(side))) for side in (change.dropped, change.added))
    lost = [key for key in before if before[key] > after[key]]
    gained = [key for key in after if key not in before]
    if builder is None or not lost:
        return
    reads = [read for key in lost for read in _reads_of(patch.head, builder, key)]
    for read in patch.cuts.first(reads, "many", f"reads of the keys that {builder.name} lost"):
        if (
            holder_of(read.node) is builder
            or _is_prepared(patch, read)
            or not read.companions().isdisjoint(gained)
        ):
            continue
        now = shapes_of(patch.head, read.receiver, asks_callers=True)
        lacking = [shape for shape in _lacking(now, read.key) if _comes_from(shape, builder)]
        twin = patch.counterpart_node(read.receiver) or _same_in_base(patch, read)
        was = shapes_of(patch.base, twin, asks_callers=True) if twin and lacking else []
        old_builder = patch.counterpart(builder)
        lacked = [shape for shape in _lacking(was, read.key) if _comes_from(shape, old_builder)]
        is_optional = not read.raises and not gained and (read.has_default or len(lacking) < len(now))
        instead = f" (it has {quoted(gained[:3])} now)" if gained else ""
        message = f"the dict that {builder.name} builds no longer has the key '{read.key}'{instead}"
        if len(lacking) > len(lacked) and not is_optional:
            yield Evidence(read.node, message, builder)
        elif gained and all(shape.keys is None for shape in now) and _is_orphaned(patch, builder, read):
            yield Evidence(read.node, message, builder, "likely")


def _reads_of(program: Program, builder: Symbol, key: str) -> list[KeyRead]:
    """Those in code that names the builder or is named by it, then the nearest others."""
    reading = re.compile(rf"""(?:\[|\.get\(|\.pop\()\s*["']{re.escape(key)}["']""")
    texts = file_texts(program, sorted(_spelling(program, key)))
    paths = {path for path, text in texts.items() if reading.search(text)}
    named = chunk_of(builder.node).named if builder.node else {}
    related = paths & program.files.containing(builder.name).union(
        *(program.files.containing(name, WordContext.DEFINED) for name in named if paths)
    )
    what = f"files that read the key '{key}'"
    modules = search_modules(program, related, builder.path, "many", what)
    modules += search_modules(program, paths - related, builder.path, "some", what)
    return reads_among(
        string
        for module in modules
        for number in module.chunks_with(key, "\"'")
        for string in module.chunk(number).strings
        if string.value == key
    )


def _spelling(program: Program, key: str) -> frozenset[str]:
    """The files that have a string which starts with the key's first word."""
    word = key.replace("-", " ").replace(".", " ").strip().partition(" ")[0]
    return program.files.containing(word, WordContext.AFTER_QUOTE)


def _is_orphaned(patch: Patch, builder: Symbol, read: KeyRead) -> bool:
    """For a dict that travels by a queue or a bus: nobody writes the key now, and its companions fit."""
    head = patch.head
    spelling = first_in_code(head, sorted(_spelling(head, read.key)), _RARE_KEY + 1, read.key)
    if len(spelling) > _RARE_KEY or head.is_test(holder_of(read.node)):
        return False
    kept, companions = set(written_keys(nodes_in(builder, ast.expr))), read.companions()
    is_fetched = any(refers_to(shape.node, ".json", ".get_json") for shape in shapes_of(head, read.receiver))
    fits = companions <= kept if companions else _share_a_channel(builder, read)
    is_old = bool(patch.counterpart_node(read.node))
    return fits and is_old and not is_fetched and not _may_be_written(head, builder, read.key)


def _may_be_written(program: Program, builder: Symbol, key: str) -> bool:
    paths = [path for path in _spelling(program, key) if not program.layout.is_test(path)]
    modules = search_modules(program, paths, builder.path, "many", f"files that spell the key '{key}'")
    return modules.is_cut or any(key in written_keys(nodes_near(module, key)) for module in modules)


def _share_a_channel(builder: Symbol, read: KeyRead) -> bool:
    """Whether both name one topic, or one writes and the other reads the same thing, as `session`."""
    stored = [item.value for item in nodes_in(builder, ast.Subscript) if isinstance(item.ctx, ast.Store)]
    topics = {string_of(arg) for call in nodes_in(builder, ast.Call) for arg in call.args[:1]}
    topics -= {None, read.key}
    decorators = [inner for node in decorators_of(holder_of(read.node)) for inner in ast.walk(node)]
    is_own = isinstance(read.receiver, ast.Name) and bool(assigned_expressions(read.receiver))
    is_shared = last_name(read.receiver) in map(last_name, stored) and not is_own
    return is_shared or not topics.isdisjoint(map(string_of, decorators))


def _in_new_code(patch: Patch, change: SymbolChange) -> Iterator[Evidence]:
    """New reads, and the reads of functions that are handed a new dict."""
    added = nodes_among(change.added)
    replaced = {read.key for read in reads_among(nodes_among(change.dropped))}
    for read in reads_among(added):
        if read.key in replaced or patch.origins(read.node) or in_annotation(read.node):
            continue
        shapes = [] if _is_prepared(patch, read) else shapes_of(patch.head, read.receiver, asks_callers=True)
        now = without_none(shapes)
        lacking = [
            form for form in _lacking(now, read.key) if form.keys and holder_of(form.node) is not change.head
        ]
        if lacking and len(lacking) == len(now):
            keys, builder = set(lacking[0].keys or ()), holder_of(lacking[0].node)
            is_slip = not replaced.isdisjoint(keys) or _is_misspelled(read, keys)
            # Any file can add to a module's dict.
            is_added_later = builder.kind == "variable" and _may_be_written(patch.head, builder, read.key)
            if (read.raises or is_slip) and not is_added_later:
                yield _absent(read, lacking[0], change.symbol)
    for built in added:
        if isinstance(built, ast.Dict) and built.keys and not patch.origins(built):
            yield from _in_receivers(patch, change, built)


def _in_receivers(patch: Patch, change: SymbolChange, built: ast.Dict) -> Iterator[Evidence]:
    for use in () if written_keys(nodes_among(change.dropped)) else result_uses(built):
        for param in receiving_parameters(patch.head, use) if use.is_sole else ():
            consumers = [call_of(inner.by) or inner.by for inner in variable_uses(param) if inner.is_sole]
            for read in reads_among(dict.fromkeys(key for node in consumers for key in ast.walk(node))):
                if dotted(read.receiver) == param.arg and not _is_prepared(patch, read):
                    for given in _lacking(shapes_of(patch.head, use.node), read.key):
                        keys = set(given.keys or ())
                        if (read.raises and is_unconditional(read.node)) or _is_misspelled(read, keys):
                            yield _absent(read, given, change.symbol)


def _absent(read: KeyRead, built: Shape, cause: Symbol) -> Evidence:
    keys = quoted(list(built.keys or ())[:6])
    message = f"the dict that {holder_of(built.node).name} builds has no key '{read.key}', only {keys}"
    return Evidence(read.node, message, cause)


def _is_misspelled(read: KeyRead, keys: set[str]) -> bool:
    key, plain = read.key, sorted(other.lower() for other in keys - read.companions())
    if get_close_matches(key.lower(), plain, 1, 0.75):
        return True
    # A shared word says too little against code that is ready to find nothing.
    is_tested = any(_is_test(use.node) for use in result_uses(read.node))
    return not is_tested and any(key in other.split("_") or other in key.split("_") for other in plain)


def _is_test(node: ast.AST) -> bool:
    above = parent(node)
    if isinstance(above, ast.BoolOp | ast.UnaryOp) or (
        isinstance(above, ast.Compare) and isinstance(above.ops[0], ast.Is | ast.IsNot)
    ):
        return _is_test(above)
    return getattr(above, "test", None) is node


def _is_prepared(patch: Patch, read: KeyRead) -> bool:
    """Whether the code asks for the key first, or is ready for it to be missing."""
    is_asked = any(
        string_of(node) == read.key for test, _ in conditions(read.node) for node in ast.walk(test)
    )
    return is_asked or expects(patch.head, read.node, "KeyError")


def _lacking(shapes: list[Shape], key: str) -> list[Shape]:
    return [shape for shape in shapes if shape.keys is not None and key not in shape.keys]


def _comes_from(built: Shape, builder: Symbol | None) -> bool:
    parts = [built.node, *filter(None, (built.keys or {}).values())]
    return any(holder_of(part) is builder for part in parts)


def _same_in_base(patch: Patch, read: KeyRead) -> ast.expr | None:
    old, written = patch.counterpart(holder_of(read.node)), structure_key(read.node)
    reads = reads_among(nodes_in(old, ast.Constant)) if old else []
    return next((other.receiver for other in reads if structure_key(other.node) == written), None)
