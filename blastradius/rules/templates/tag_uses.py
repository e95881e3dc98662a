"""Libraries, tags and filters that are not there, or that do not take the arguments which they are given."""

from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks.templates import tags
from blastradius.frameworks.templates.installed import (
    DJANGO_BUILT_IN,
    DJANGO_LIBRARIES,
    DJANGO_OTHER_LIBRARIES,
    outside_apps,
)
from blastradius.frameworks.templates.outline import Invocation, Load, Template
from blastradius.frameworks.templates.tags import Registration, Vocabulary, registered_in
from blastradius.model.text import quoted
from blastradius.rules.shared.evidence import Evidence
from blastradius.rules.shared.spelling import closest, slip_of
from blastradius.rules.templates.faults import Fault, Loss, Wanted, introduced, only_one
from blastradius.semantic.program import Program
from blastradius.syntax.signatures import Arguments, Signature
from blastradius.syntax.symbols import Module

_NO_LIBRARY = "no library of tags is named"


def broken(patch: Patch) -> Iterator[Evidence]:
    """Edited templates are checked whole, since a `load` that goes breaks lines that stay."""
    found = list(introduced(patch, _faults, dict(_losses(patch)), in_full=True))
    # A library that is gone takes its tags along, which is one fault.
    unloadable = {
        getattr(evidence.at, "path", "") for evidence in found if evidence.message.startswith(_NO_LIBRARY)
    }
    return (
        evidence
        for evidence in found
        if evidence.message.startswith(_NO_LIBRARY) or getattr(evidence.at, "path", "") not in unloadable
    )


def _losses(patch: Patch) -> Iterator[tuple[str, Loss]]:
    fresh = [tags.library_name(new.path) for old, new in patch.changed_modules if new and not old]
    for old, new in patch.changed_modules:
        if old is None or not _may_register(old):
            continue
        if not new and (library := tags.library_name(old.path)):
            yield library, Loss(old.scope, only_one([*filter(None, fresh)]))
        now = registered_in(patch.head, new) if new else []
        for entry in registered_in(patch.base, old):
            function = patch.counterpart(entry.function) if entry.function else None
            kept = [other for other in now if other[:2] == entry[:2]]
            if entry.name and (not kept or (function and _signature(kept[-1]) != _signature(entry))):
                names = [other.name for other in now if function and other.function is function and not kept]
                yield entry.name, Loss(function or entry.function or old.scope, only_one(names))


def _may_register(module: Module) -> bool:
    return bool(tags.library_name(module.path)) or any(
        word in module.text for word in (*tags.JINJA_WORDS, "Library()")
    )


def _signature(entry: Registration) -> tuple[str, int | None]:
    function = entry.function.function if entry.function else None
    return Signature.of(function).text() if function else "", entry.supplied


def _faults(program: Program, template: Template, is_wanted: Wanted) -> Iterator[Fault]:
    load_faults = [fault for load in template.loads for fault in _load_faults(program, load)]
    yield from (fault for fault in load_faults if is_wanted(fault.word))
    is_django = template.engine == "django"
    for invocation in (used for used in template.invocations if is_wanted(used.name)):
        name = invocation.name.text
        if is_django and name in DJANGO_BUILT_IN and invocation.kind == "tag":
            continue
        vocabulary = tags.vocabulary_of(program, template)
        if meaning := vocabulary.meaning(invocation):
            if problem := _mismatch(invocation, meaning):
                message = f"the {invocation.kind} '{name}' {problem}"
                yield Fault(invocation.name, message, "error", problem)
        elif any(entry[:2] == (invocation.kind, "") for entry in vocabulary.registrations):
            continue
        elif not is_django:
            yield from _unknown_to_jinja(template, invocation, vocabulary)
        elif all(fault.needs_loss for fault in load_faults):  # or else the `load` is the one fault
            yield from _unknown_to_django(program, template, invocation, vocabulary)


def _load_faults(program: Program, load: Load) -> Iterator[Fault]:
    name, user = load.library.text, load.library.span.path
    if name in (*DJANGO_LIBRARIES, *DJANGO_OTHER_LIBRARIES):
        return
    if modules := tags.library_modules(program, name, user):
        offered = {entry.name for module in modules for entry in registered_in(program, module)}
        for word in load.names if "" not in offered else ():
            if word.text not in offered:
                message = f"the library '{name}' has no tag or filter '{word.text}'"
                yield Fault(word, message, "error", meant=closest(word.text, offered))
    elif not tags.is_configured_library(program, name, user):
        meant = slip_of(name, [*tags.libraries(program), *DJANGO_LIBRARIES])
        is_ours = bool(meant) or outside_apps(program, user) == []
        yield Fault(load.library, f"{_NO_LIBRARY} '{name}'", "error", needs_loss=not is_ours, meant=meant)


def _unknown_to_django(
    program: Program, template: Template, invocation: Invocation, vocabulary: Vocabulary
) -> Iterator[Fault]:
    kind, name = invocation.kind, invocation.name.text
    loaded = [load.library.text for load in template.loads]
    known = {
        *DJANGO_BUILT_IN,
        *(word for library in loaded for word in DJANGO_LIBRARIES.get(library, "").split()),
    }
    # A tag that parses its own body may stop at any word.
    parsers = [
        entry.function for entry in vocabulary.registrations if entry.supplied is None and entry.function
    ]
    if name in known or (kind == "tag" and any(name in function.module.text for function in parsers)):
        return
    homes = [library for library, words in DJANGO_LIBRARIES.items() if name in words.split()][:1]
    homes += [
        library
        for library, paths in tags.libraries(program).items()
        for module in program.files.modules(sorted(program.files.containing(name).intersection(paths)))
        if any(entry[:2] == (kind, name) for entry in registered_in(program, module))
    ]
    is_open = any(library not in DJANGO_LIBRARIES for library in vocabulary.foreign)
    meant = slip_of(name, [*known, *(entry.name for entry in vocabulary.registrations)])
    if homes:
        message = f"the {kind} '{name}' needs {{% load {homes[0]} %}}"
    else:
        message = f"no library that this template loads has the {kind} '{name}'"
    is_sure = not is_open and (outside_apps(program, template.path) is not None or not homes)
    needs_loss = is_open and not meant and not (homes and homes[0] not in DJANGO_LIBRARIES)
    yield Fault(
        invocation.name, message, "error" if is_sure else "warning", kind, needs_loss, "" if homes else meant
    )


def _unknown_to_jinja(template: Template, invocation: Invocation, vocabulary: Vocabulary) -> Iterator[Fault]:
    """Extensions add filters and functions unseen, and a function may also come with the context."""
    from jinja2.filters import FILTERS

    kind, name = invocation.kind, invocation.name.text
    if name not in (FILTERS if kind == "filter" else template.bound):
        known = [entry.name for entry in vocabulary.registrations if entry.kind == kind]
        meant = slip_of(name, [*known, *FILTERS]) if kind == "filter" else ""
        message = f"no {kind} is registered as '{name}'"
        yield Fault(
            invocation.name,
            message,
            "warning" if meant or kind != "filter" else "error",
            kind,
            not meant,
            meant,
        )


def _mismatch(invocation: Invocation, meaning: Registration) -> str:
    function = meaning.function.function if meaning.function else None
    if function is None or invocation.unpacks or not meaning.is_called_as_written:
        return ""
    positional = (None,) * (invocation.positional + (meaning.supplied or 0))
    bound = Signature.of(function).bind(
        Arguments(positional, tuple((key, None) for key in invocation.keywords))
    )
    if bound.missing:
        return f"needs {quoted(bound.missing)}, which is not given here"
    if bound.unexpected:
        return f"takes no {quoted(bound.unexpected)}"
    if bound.repeated:
        return f"is given {quoted(bound.repeated)} twice"
    return "is given more arguments than it takes" if bound.surplus else ""
