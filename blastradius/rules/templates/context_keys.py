"""Variables that a template reads and that nobody gives it."""

import ast
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.frameworks.templates.contexts import (
    Context,
    context_of,
    global_context,
    is_global,
    may_be_generic,
    merged,
)
from blastradius.frameworks.templates.index import included_by, paths_spelling, template_at
from blastradius.frameworks.templates.locations import is_template, templates_named
from blastradius.frameworks.templates.outline import Read, Template
from blastradius.frameworks.templates.reach import reach_of
from blastradius.frameworks.templates.renders import Render, renders_at
from blastradius.frameworks.templates.variables import is_widely_used, supply_of
from blastradius.rules.shared.evidence import Evidence
from blastradius.rules.shared.spelling import slip_of
from blastradius.rules.templates.faults import (
    Fault,
    Loss,
    Wanted,
    edited_templates,
    evidence_of,
    introduced,
    only_one,
)
from blastradius.semantic.program import Program
from blastradius.semantic.sources import class_setting
from blastradius.semantic.word_search import source_containing
from blastradius.syntax.ancestry import nodes_in
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import string_of
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol

_NESTING = 5


def broken(patch: Patch) -> Iterator[Evidence]:
    """The reads of keys that the patch takes away, and the new reads of keys that were never there."""
    losses, paths = _unbound_by_templates(patch)
    found: dict[object, Evidence] = {}
    untraced: list[Evidence] = []
    for change in patch.source_changes:
        if not (dropped := _keys_in(change.dropped) - _keys_in(change.added)) or not change.base:
            continue
        if _is_processor(patch.base, change.base):
            losses |= dict.fromkeys(dropped, Loss(change.symbol, _renamed(change, dropped)))
            paths += paths_spelling(patch.head, dropped)
        elif change.head and paths_spelling(patch.head, dropped):
            found |= {evidence.at: evidence for evidence in _left_behind(patch, change, dropped)}
        for key in sorted(dropped) if change.head else ():
            untraced += _vanished(patch, change, key, _renamed(change, dropped))
    for evidence in (*introduced(patch, _unsupplied, losses, paths), *untraced):
        found.setdefault(evidence.at, evidence)
    return iter(found.values())


def _keys_in(clauses: list[ast.AST]) -> set[str]:
    """The words in these statements that may be keys of a context."""
    found: list[str | None] = []
    for node in nodes_among(clauses):
        if isinstance(node, ast.Dict):
            found += map(string_of, node.keys)
        elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            found.append(string_of(node.slice))
        elif isinstance(node, ast.Call):
            found += [keyword.arg for keyword in node.keywords]
        elif isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "context_object_name":
            found.append(string_of(node.value))
    return {key for key in found if key and key.isidentifier()}


def _is_processor(program: Program, function: Symbol) -> bool:
    if any("context_processor" in name for name in (function.path, *function.decorators)):
        return True
    listing = source_containing(program, "context_processors") & program.files.containing(function.name)
    return any(program.dotted_name(function) in program.files.module(path).text for path in listing)


def _renamed(change: SymbolChange, dropped: set[str]) -> str:
    return only_one(_keys_in(change.added) - _keys_in(change.dropped)) if len(dropped) == 1 else ""


def _unbound_by_templates(patch: Patch) -> tuple[dict[str, Loss], list[str]]:
    """The names that a `for`, a `with` or an `include` bound before the patch, and where they were seen."""
    losses: dict[str, Loss] = {}
    paths = []
    for path in set(edited_templates(patch, patch.head)).intersection(edited_templates(patch, patch.base)):
        old, new = template_at(patch.base, path), template_at(patch.head, path)
        if lost := _bound_in(old) - _bound_in(new):
            losses |= dict.fromkeys(lost, Loss(f"{path}::<module>"))
            paths += [
                part.path for inclusion in new.inclusions for part in included_by(patch.head, inclusion)
            ]
    return losses, paths


def _bound_in(template: Template) -> set[str]:
    return template.bound.union(*(inclusion.scope for inclusion in template.inclusions))


def _unsupplied(program: Program, template: Template, is_wanted: Wanted) -> Iterator[Fault]:
    for read in template.reads:
        word = read.words[0]
        if (
            read.local
            or read.optional_words
            or not is_wanted(word)
            or _comes_unseen(program, template, word.text)
        ):
            continue
        supply = supply_of(program, template.path, word.text)
        if supply.given:
            continue
        is_named = bool(source_containing(program, word.text))
        is_open = supply.is_open or global_context(program, template.path).is_open
        meant = slip_of(word.text, supply.keys | template.bound)
        # An optional parameter of a snippet is mostly read under a test of something else.
        is_option = is_named and (read.is_conditional or _is_passed_as_option(program, template, read))
        is_sure = not (is_open or is_option) or (bool(meant) and not is_named)
        if is_sure or not (supply.is_open and _is_some_key(program, word.text)):
            message = f"nothing that renders this template gives it '{word.text}'"
            yield Fault(word, message, "warning", needs_loss=not is_sure, meant=meant)


def _is_passed_as_option(program: Program, template: Template, read: Read) -> bool:
    """Whether it only goes to a snippet that asks whether it is there."""
    uses = [
        use
        for inclusion in template.inclusions
        for name, given in inclusion.scope.items()
        if given.source is read
        for part in included_by(program, inclusion)
        for use in _reads_of(program, part, name)
    ]
    return bool(uses) and all(use.optional_words for use in uses)


def _is_some_key(program: Program, name: str) -> bool:
    paths = program.files.containing(name, WordContext.AFTER_QUOTE, WordContext.BARE)
    return not all(program.layout.is_test(path) or "migrations" in path.split("/") for path in paths)


def _vanished(patch: Patch, change: SymbolChange, key: str, successor: str) -> Iterator[Evidence]:
    """The reads of a key that no code spells any more, however it got to them, as to an e-mail's body."""
    head = patch.head
    if _is_some_key(head, key) or may_be_generic(head, key):
        return
    templates = [template_at(head, path) for path in paths_spelling(head, [key])]
    if any(key in _bound_in(template) for template in templates):
        return
    message = f"{change.symbol.qualname} no longer gives '{key}', and no other code does"
    for template in templates:
        path = template.path
        reads = [read for read in template.reads if read.words[0].text == key]
        if not reads or is_global(head, key, path) or head.layout.are_apart(path, change.symbol.path):
            continue
        if _is_rendered(head, path) or not _is_rendered(patch.base, path):  # otherwise it is left over
            yield from (_unanswered(read, message, change, successor) for read in reads)


def _unanswered(read: Read, message: str, change: SymbolChange, successor: str) -> Evidence:
    """A template that asks first does without the key, which is the intent unless another one replaces it."""
    is_replaced = bool(_keys_in(change.added) - _keys_in(change.dropped))
    fault = Fault(
        read.words[0], message, "warning", is_tolerated=bool(read.optional_words) and not is_replaced
    )
    return evidence_of(fault, Loss(change.symbol, successor))


def _is_rendered(program: Program, path: str) -> bool:
    reach = reach_of(program, path, program.cuts.limits.few)
    return bool(reach.renders or reach.unsearched)


def _comes_unseen(program: Program, template: Template, name: str) -> bool:
    """Whether every template has it, or a tag or a middleware may write it into the context."""
    if is_global(program, name, template.path):
        return True
    if name in template.assigned:
        return True
    quoting = program.files.containing(name, WordContext.AFTER_QUOTE)
    writers = [path for path in quoting if "/templatetags/" in path or "middleware" in path]
    return any(
        f"[{quote}{name}{quote}] =" in module.text
        for module in program.files.modules(sorted(writers))
        for quote in "'\""
    )


def _left_behind(patch: Patch, change: SymbolChange, dropped: set[str]) -> Iterator[Evidence]:
    head = patch.head
    spelled_anew = {
        key for other in patch.source_changes for key in _keys_in(other.added) - _keys_in(other.dropped)
    }
    for view in _views_behind(head, change.symbol):
        former = patch.counterpart(view)
        before, now = _contexts(patch.base, former) if former else {}, _contexts(head, view)
        for name in sorted(before.keys() & now.keys()):
            old, new = before[name], now[name]
            for key in sorted(dropped.intersection(old.entries).difference(new.entries)):
                if new.is_open and (not old.is_open or key in spelled_anew):
                    continue  # it may have moved to where we cannot follow
                message = f"{view.qualname} no longer gives '{key}' to '{name}'"
                yield from _stale_reads(head, name, key, message, change, _successor(old, new, key))


def _stale_reads(
    program: Program, name: str, key: str, message: str, change: SymbolChange, successor: str
) -> Iterator[Evidence]:
    pages = [
        template_at(program, path) for path in templates_named(program, name) if is_template(program, path)
    ]
    # Nothing reads the new key, so that the rename was left half done.
    is_half_done = bool(successor) and not any(any(_reads_of(program, page, successor)) for page in pages)
    for page in pages:
        for read in _reads_of(program, page, key):
            path = read.words[0].span.path
            is_shared = bool(supply_of(program, path, key).given) or is_widely_used(program, path)
            is_needed = not (read.optional_words or read.is_conditional)
            # Where other views give it, the template may do without.
            is_stale = not is_shared or (is_needed and (is_half_done or path == page.path))
            if is_stale and not is_global(program, key, path):
                evidence = _unanswered(read, message, change, successor)
                yield evidence._replace(edits=()) if is_shared else evidence


def _views_behind(program: Program, symbol: Symbol) -> list[Symbol]:
    """The code whose context the symbol may help to build."""
    found = [symbol]
    if symbol.owner:
        found += [symbol.owner, *program.classes.subclasses(symbol.owner, program.cuts.limits.few)]
    if symbol.kind == "function" and not any(_contexts(program, view) for view in found):
        returns_dict = any(
            isinstance(node.value, ast.Dict | ast.Name) for node in nodes_in(symbol, ast.Return)
        )
        if returns_dict and nodes_in(symbol, ast.Dict):
            with program.cuts.withheld():  # nothing is called absent here
                found += [use.user for use in program.uses_within(symbol, "few") if use.call]
    return list(dict.fromkeys(found))


def _contexts(program: Program, view: Symbol) -> dict[str, Context]:
    """By the name of each template that the function or class renders, what it is given."""
    if view.kind == "class":
        node = class_setting(program, view, "template_name")
        name = string_of(node)
        renders = [Render(name, node, view=view)] if name and node else []
    else:
        written = [*nodes_in(view, ast.Constant), *_in_decorators(view)]
        strings = [
            node
            for node in written
            if "." in (string_of(node) or "") and templates_named(program, str(node.value))
        ]
        renders = [render for node in strings for render in renders_at(node)]
    return {
        name: merged(context_of(program, render) for render in renders if render.name == name)
        for name in {render.name for render in renders}
    }


def _in_decorators(function: Symbol) -> list[ast.Constant]:
    decorators = function.function.decorator_list if function.function else []
    return [
        node for decorator in decorators for node in ast.walk(decorator) if isinstance(node, ast.Constant)
    ]


def _successor(old: Context, new: Context, key: str) -> str:
    """The one new key that has the old one's value."""

    def shapes(context: Context, name: str) -> list[object]:
        return [structure_key(given) for given in context.entries[name] if isinstance(given, ast.expr)]

    fresh = new.entries.keys() - old.entries.keys()
    same = [name for name in fresh if shapes(new, name) == shapes(old, key)]
    is_only_loss = len(old.entries.keys() - new.entries.keys()) == 1
    # The variable is often renamed along with its key.
    alike = [name for name in fresh if any(getattr(given, "id", "") == name for given in new.entries[name])]
    is_variable = any(getattr(given, "id", "") == key for given in old.entries[key])
    return only_one(same or (alike if is_only_loss and is_variable else []))


def _reads_of(
    program: Program,
    template: Template,
    key: str,
    replaced: frozenset[str] = frozenset(),
    depth: int = _NESTING,
) -> Iterator[Read]:
    """Where rendering the template reads the key from its context. `replaced` are blocks that do not run."""
    for read in template.reads:
        if read.words[0].text == key and not read.local and replaced.isdisjoint(read.blocks):
            yield read
    for inclusion in template.inclusions if depth else ():
        if key in inclusion.scope or inclusion.is_isolated:
            continue
        hidden = replaced | template.blocks if inclusion.kind == "extends" else frozenset()
        for part in included_by(program, inclusion):
            for read in _reads_of(program, part, key, frozenset(hidden), depth - 1):
                yield read._replace(
                    is_conditional=read.is_conditional or inclusion.is_conditional,
                    optional_words=read.optional_words or int(inclusion.is_conditional),
                )
