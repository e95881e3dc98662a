"""Attributes that a template reads and that the value does not have."""

import ast
import re
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.frameworks.members import is_known_model, lacks
from blastradius.frameworks.orm.migration_paths import is_in_history
from blastradius.frameworks.templates.index import paths_spelling
from blastradius.frameworks.templates.installed import LIBRARY_ATTRIBUTES
from blastradius.frameworks.templates.outline import Read, Template, Word
from blastradius.frameworks.templates.variables import values_before
from blastradius.rules.shared.evidence import Evidence
from blastradius.rules.shared.spelling import closest, slip_of, slips
from blastradius.rules.templates.faults import Fault, Loss, Wanted, introduced, only_one
from blastradius.semantic.definitions import declared_value, source_of
from blastradius.semantic.inference.libraries import may_be_ours
from blastradius.semantic.inference.values import GUESS, NONE, UNKNOWN, External, Instance, Literal, Values
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import source_containing
from blastradius.syntax.ancestry import module_of
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import argument, dotted, string_of
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Module, Symbol

# What Django makes of a field's name, or of a model's.
_DERIVED = ("{}", "get_{}_display", "{}_id")
_DERIVED_NAME = re.compile(r"get_(\w+)_display|(\w+)_id|(\w+)_set|get_(?:next|previous)_by_(\w+)")


def broken(patch: Patch) -> Iterator[Evidence]:
    """The reads of members that the patch takes away, and the new reads of ones that were never there."""
    losses: dict[str, Loss] = {}
    for name, loss in (pair for change in patch.source_changes for pair in _losses(patch, change)):
        is_disputed = name in losses and losses[name].successor != loss.successor
        losses[name] = loss._replace(successor="") if is_disputed else loss
    return introduced(patch, _faults, losses, paths_spelling(patch.head, [f".{name}" for name in losses]))


def _losses(patch: Patch, change: SymbolChange) -> Iterator[tuple[str, Loss]]:
    yield from _lost_keys(change)
    yield from _lost_extras(change)
    old, new = change.base, change.head
    if old is None or old.owner is None or is_in_history(old.path):
        return
    owner = patch.counterpart(old.owner)
    if new is None or new.name != old.name:
        successor = new.name if new else _redeclared(patch, old, owner)
        for form in _DERIVED if old.kind == "variable" else _DERIVED[:1]:
            yield form.format(old.name), Loss(change.symbol, successor and form.format(successor))
    if old.kind == "variable" and (accessor := _accessor(old)) != (now := _accessor(new) if new else ""):
        yield from [(accessor, Loss(change.symbol, now))] if accessor else []
    if old.kind == "function" and owner:
        lost, gained = (
            old.owner.stores.keys() - owner.stores.keys(),
            owner.stores.keys() - old.owner.stores.keys(),
        )
        yield from (
            (name, Loss(change.symbol, only_one(gained) if len(lost) == 1 else "")) for name in sorted(lost)
        )


def _redeclared(patch: Patch, old: Symbol, owner: Symbol | None) -> str:
    """The one new field of the class that is declared as the old one was."""
    value = declared_value(old)
    added = [change.symbol for change in patch.source_changes if change.kind == "added"]
    fresh = [
        field for field in added if owner and field.owner is owner and field.kind == old.kind == "variable"
    ]
    return only_one(
        [field.name for field in fresh if structure_key(declared_value(field)) == structure_key(value)]
    )


def _accessor(field: Symbol) -> str:
    """The name under which a relation is seen from its other end."""
    if not field.owner or not re.search("ForeignKey|ManyToMany|OneToOne|backref", source_of(field)):
        return ""
    call = declared_value(field)
    if not isinstance(call, ast.Call):
        return ""
    default = field.owner.name.lower() + ("" if "OneToOne" in ast.unparse(call.func) else "_set")
    return string_of(argument(call, "related_name") or argument(call, "backref")) or default


def _faults(program: Program, template: Template, is_wanted: Wanted) -> Iterator[Fault]:
    for read in template.reads:
        for at, word in enumerate(read.words):
            if at and is_wanted(word) and not word.text.isdecimal():
                if fault := _fault(program, template, read, at):
                    yield fault
                    if not fault.needs_loss:  # what follows is the same fault
                        break


def _fault(program: Program, template: Template, read: Read, at: int) -> Fault | None:
    word = read.words[at]
    name, holders = word.text, values_before(program, read, at)
    known = [holder for holder in holders if holder not in (UNKNOWN, GUESS, NONE)]
    instances = [holder for holder in known if isinstance(holder, Instance)]
    displays = [
        holder.node for holder in known if isinstance(holder, Literal) and isinstance(holder.node, ast.Dict)
    ]
    if displays and len(displays) == len(known):
        return _key_fault(word, displays)
    if not instances:
        return _untyped_fault(program, read, at, holders)
    if any(program.classes.has(holder.symbol, name) for holder in instances):
        return None
    if any(_has_items(program, holder.symbol, name) for holder in instances):
        return None
    verdicts = [lacks(program, holder, name) for holder in instances]
    if None in verdicts or len(instances) < len(known):
        is_ours = not any(program.classes.outside_bases(holder.symbol) for holder in instances)
        return _untyped_fault(program, read, at, holders) if is_ours or _misspelled(program, name) else None
    cls = instances[0].symbol
    members = [member.name for base in program.classes.lineage(cls) for member in base.members]
    is_whole = UNKNOWN not in holders and all(
        verdict == "certain" or is_known_model(program, holder.symbol)
        for holder, verdict in zip(instances, verdicts, strict=True)
    )
    is_optional = read.optional_words > at
    # One template may serve several classes, and ask first which one it has.
    is_mixed = read.optional_words > 0 or len({holder.symbol for holder in instances}) > 1
    is_probed = is_optional or (is_mixed and _is_defined(program, name))
    is_sure = (is_whole and not is_probed) or bool(_misspelled(program, name))
    raises = (
        template.engine == "jinja" and not is_optional and (at in read.called or at < len(read.words) - 1)
    )
    is_proved = is_whole and not is_probed and GUESS not in holders and "likely" not in verdicts
    return Fault(
        word,
        f"{cls.name} has no attribute '{name}'",
        "error" if raises and is_proved else "warning",
        needs_loss=not is_sure,
        holders=tuple(holder.symbol for holder in instances),
        is_tolerated=is_optional and _has_variant_with(program, cls, name),
        meant=closest(name, [*members, *(f"get_{member}_display" for member in members if member in name)]),
    )


def _has_variant_with(program: Program, cls: Symbol, name: str) -> bool:
    """Whether a child or a sibling in the same file has it, so that a test of it tells the two apart."""
    family = program.classes.lineage(cls)[:2]
    owners = [member.owner for member in cls.module.named(name) if member.owner]
    return any(base in family for owner in owners for base in program.classes.lineage(owner)[1:2])


def _key_fault(word: Word, displays: list[ast.Dict]) -> Fault | None:
    """A dictionary may be filled later, so its file must not spell the key at all."""
    name = word.text
    if hasattr(dict, name) or any(_spells_key(module_of(display), name) for display in displays):
        return None
    meant = slip_of(name, [string_of(key) or "" for display in displays for key in display.keys])
    return Fault(word, f"the dictionary has no key '{name}'", "warning", needs_loss=not meant, meant=meant)


def _spells_key(module: Module, name: str) -> bool:
    return any(spelled in module.text for spelled in (f'"{name}"', f"'{name}'", f"{name}="))


def _lost_keys(change: SymbolChange) -> Iterator[tuple[str, Loss]]:
    if not (change.base and change.head and change.head.kind == "function"):
        return
    before, now = (
        {
            string_of(key) or ""
            for node in nodes_among(clauses)
            if isinstance(node, ast.Dict)
            for key in node.keys
        }
        for clauses in (change.dropped, change.added)
    )
    for name in sorted(before - now):
        if name.isidentifier() and not _spells_key(change.head.module, name):
            yield name, Loss(change.symbol, only_one(now - before) if len(before - now) == 1 else "")


def _lost_extras(change: SymbolChange) -> Iterator[tuple[str, Loss]]:
    """The attributes that a function no longer hangs on the objects of others, for a template to read."""
    before, now = (
        {name for node in nodes_among(clauses) if (name := _stored_attribute(node))}
        for clauses in (change.dropped, change.added)
    )
    for name in sorted(before - now):
        yield name, Loss(change.symbol, only_one(now - before) if len(before - now) == 1 else "")


def _stored_attribute(node: ast.AST) -> str | None:
    if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
        return node.attr if dotted(node.value) != "self" else None
    if isinstance(node, ast.Call) and dotted(node.func) == "setattr" and len(node.args) == 3:
        return string_of(node.args[1])
    return None


def _has_items(program: Program, cls: Symbol, name: str) -> bool:
    """Both engines also try `value[name]`, as for the fields of a form."""
    lineage = program.classes.lineage(cls)
    if program.classes.lookup(cls, "__getitem__") or program.classes.inherits(
        cls, "dict", "UserDict", "Mapping"
    ):
        return True
    is_form = any(base.endswith("Form") for base in program.classes.outside_bases(cls))
    return is_form and any(
        re.search(rf"""["'](?:{name}|__all__)["']|exclude""", source_of(base)) for base in lineage
    )


def _untyped_fault(program: Program, read: Read, at: int, holders: Values) -> Fault | None:
    """Without a class, only a name that the whole project lacks says anything."""
    word = read.words[at]
    name = word.text
    if name in LIBRARY_ATTRIBUTES or (
        any(isinstance(holder, Literal) for holder in holders) and UNKNOWN not in holders
    ):
        return None
    if read.words[0].text in ("perms", "forloop", "loop") or _is_defined(program, name):
        return None
    # Settings also come from files and libraries, so that only the loss of one says anything.
    meant = "" if read.words[0].text in ("config", "settings") else _misspelled(program, name)
    if meant and any(isinstance(holder, External) and not may_be_ours(holder) for holder in holders):
        return None
    return Fault(
        word, f"nothing in the project defines '{name}'", "warning", needs_loss=not meant, meant=meant
    )


@memoized
def _is_defined(program: Program, name: str) -> bool:
    """Whether some code outside the tests and migrations may make an attribute or a key of this name."""
    spelled = re.escape(name)
    defining = re.compile(rf"""(?:def|class) {spelled}\b|\b{spelled}\s*(?:=(?!=)|:\s*\w)|["']{spelled}["']""")
    paths = sorted(path for path in source_containing(program, name) if not is_in_history(path))
    if any(defining.search(program.files.module(path).text) for path in paths):
        return True
    derived = _DERIVED_NAME.fullmatch(name)
    return derived is not None and (bool(derived[3]) or _is_defined(program, derived[derived.lastindex or 0]))


@memoized
def _misspelled(program: Program, name: str) -> str:
    """The member of a class that was meant by a name which no Python code defines or reads."""
    if name in LIBRARY_ATTRIBUTES or _is_defined(program, name):
        return ""
    if any(module.mentions(name, ".") for module in _modules_reading(program, name)):
        return ""
    if (stem := name.removesuffix("_display")) != name and _is_member(program, stem):
        return f"get_{name}"
    # A library's object may well have the plural of a member of ours, but hardly a doubled one.
    plurals = (f"{name}s", name.removesuffix("s")) if not name.endswith("ss") else ()
    return next(
        (
            other
            for other in slips(name)
            if other not in plurals and len(name) > 4 and _is_member(program, other)
        ),
        "",
    )


def _modules_reading(program: Program, name: str) -> list[Module]:
    paths = source_containing(program, name) & program.files.containing(name, WordContext.AFTER_DOT)
    return program.files.modules(sorted(paths))


def _is_member(program: Program, name: str) -> bool:
    modules = (program.files.module(path) for path in sorted(source_containing(program, name)))
    return any(symbol.owner for module in modules for symbol in module.named(name))
