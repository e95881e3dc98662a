"""An HTML form and the route that it is sent to no longer agree on a field."""

from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks.clients.form_data import FormData, form_data
from blastradius.frameworks.clients.script_files import script_code, script_texts
from blastradius.frameworks.templates.forms import Field, Form, forms_in, routes_behind
from blastradius.frameworks.templates.outline import Word
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import routes_of
from blastradius.model.text import quoted
from blastradius.rules.clients.form_suspects import LostWord, lost_words
from blastradius.rules.shared.evidence import Evidence, edit
from blastradius.rules.shared.spelling import is_spelled, slip_of
from blastradius.semantic.definitions import source_of
from blastradius.semantic.program import Program
from blastradius.syntax.symbols import Symbol


def broken_forms(patch: Patch, paths: list[str]) -> list[Evidence]:
    """What the patch breaks in the forms of these templates."""
    found: dict[object, Evidence] = {}
    for path in paths:
        for form in forms_in(patch.head, path):
            for evidence in (*_against_route(patch, path, form), *_unknown_to_all(patch, form)):
                found.setdefault(evidence.at, evidence)
    return list(found.values())


def _against_route(patch: Patch, path: str, form: Form) -> Iterator[Evidence]:
    routes = routes_behind(patch.head, form) if form.fields else []
    if len({route.handler for route in routes}) != 1:
        return
    route = routes[0]
    same = patch.counterpart(route.view or route.handler)
    former = [old for old in routes_of(patch.base, same) if old.action == route.action] if same else []
    now = form_data(patch.head, route, form.method)
    before = form_data(patch.base, former[0], form.method) if former else None
    sent_before = _names_in(patch.base, path)
    stray = [
        evidence
        for field in form.fields
        if not now.may_take(field.name.text)
        for evidence in _ignored(patch.head, route, form, field, now, before, sent_before)
    ]
    yield from stray
    if stray or not (form.tag and form.is_closed):
        return
    missing = now.required - _names_in(patch.head, path)
    if before and sent_before:
        missing -= before.required - sent_before
    if absent := sorted(name for name in missing if not _is_scripted(patch.head, name)):
        message = f"{route.label} requires {quoted(absent)}, which this form does not send"
        yield Evidence(form.tag.span, message, route.place, "likely")


def _names_in(program: Program, path: str) -> set[str]:
    return {name for form in forms_in(program, path) for name in form.names}


def _ignored(
    program: Program,
    route: Route,
    form: Form,
    field: Field,
    now: FormData,
    before: FormData | None,
    sent_before: set[str],
) -> Iterator[Evidence]:
    """A field that the route ignores does harm if it was taken before, or stands in for one that is taken."""
    name, unsent = field.name.text, now.known - form.names
    if before and name in before.known:
        gained = unsent - before.known
        if gained or (field.is_filled_in and not _is_scripted(program, name)):
            is_rename = len(gained) == len(before.known - now.known) == 1
            message = f"{route.label} no longer takes '{name}'"
            yield _renaming(field.name, message, route.place, min(gained) if is_rename else "")
    elif name not in sent_before or before is None:
        dropped = sent_before - _names_in(program, field.name.span.path)
        replaced = unsent & dropped if len(form.names - sent_before) == 1 else frozenset()
        if meant := slip_of(name, unsent) or min(replaced, default=""):
            message = f"{route.label} takes no '{name}'; did you mean '{meant}'?"
            yield Evidence(field.name.span, message, route.place, "likely")


def _unknown_to_all(patch: Patch, form: Form) -> Iterator[Evidence]:
    """Wherever the form goes, a name or a value that no code spells any more has no effect."""
    head, lost = patch.head, lost_words(patch)
    for field in form.fields:
        name = field.name.text
        if (loss := lost.get(name)) and _is_gone(head, field.name, loss):
            if loss.gained - form.names or (field.is_filled_in and not _is_scripted(head, name)):
                message = f"{loss.reader.qualname} no longer takes '{name}', and no other code does"
                yield _renaming(field.name, message, loss.reader, loss.successor)
        for value in field.values:
            loss = lost.get(value.text)
            if loss and loss.is_compared and name in source_of(loss.reader) and _is_gone(head, value, loss):
                message = f"{loss.reader.qualname} no longer knows '{value.text}' as a value of '{name}'"
                yield _renaming(value, message, loss.reader, loss.successor)


def _is_gone(program: Program, word: Word, loss: LostWord) -> bool:
    return not program.layout.are_apart(word.span.path, loss.reader.path) and not is_spelled(
        program, word.text
    )


def _is_scripted(program: Program, name: str) -> bool:
    """Whether a script may read the field, or add it."""
    return any(name in script_code(path, text) for path, text in script_texts(program).items())


def _renaming(word: Word, message: str, cause: Symbol, successor: str) -> Evidence:
    if not successor:
        return Evidence(word.span, message, cause, "likely")
    edits = (edit(word.span, word.text, successor),)
    return Evidence(word.span, f"{message}; it is now '{successor}'", cause, "likely", edits=edits)
