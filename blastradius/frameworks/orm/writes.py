"""Database writes: Django's ORM, SQLAlchemy, SQL text, document stores and the `write_calls` setting."""

import ast
import re
from typing import Literal, NamedTuple

from blastradius.frameworks.orm.models import Model
from blastradius.frameworks.orm.queries import STATEMENTS, chain_of, model_class, queried, row_of
from blastradius.semantic.call_tree import Frame, calls_in, frames_from
from blastradius.semantic.constants import text
from blastradius.semantic.definitions import is_one_of
from blastradius.semantic.inference.values import Container, External, Instance, Super
from blastradius.semantic.inference.values import Literal as Display
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import symbol_of
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import argument, dotted
from blastradius.syntax.qualified import key_of, keys_in, real_name, refers_to
from blastradius.syntax.symbols import Symbol

# `upsert` creates only what is not there yet. `commit` stores whatever a session has seen change.
WriteKind = Literal["create", "update", "delete", "upsert", "commit"]
# `direct` is stored at once outside a transaction, `session` on commit; for `sql` the connection decides.
WriteStyle = Literal["direct", "session", "sql"]

_ON_QUERIES: dict[str, WriteKind] = {
    **dict.fromkeys(("create", "bulk_create", "create_user", "create_superuser"), "create"),
    **dict.fromkeys(("get_or_create", "update_or_create"), "upsert"),
    **dict.fromkeys(("update", "bulk_update", "add", "remove", "set", "clear"), "update"),
    "delete": "delete",
}
_ON_SESSIONS: dict[str, WriteKind] = {
    **dict.fromkeys(("add", "add_all", "bulk_save_objects", "bulk_insert_mappings"), "create"),
    "bulk_update_mappings": "update",
    "merge": "upsert",
    "delete": "delete",
}
_ON_COLLECTIONS: dict[str, WriteKind] = {
    **dict.fromkeys(("insert_one", "insert_many"), "create"),
    **dict.fromkeys(("update_one", "update_many", "replace_one", "find_one_and_update"), "update"),
    **dict.fromkeys(("delete_one", "delete_many", "find_one_and_delete"), "delete"),
}
_OF_GENERIC_VIEWS: dict[str, WriteKind] = {
    **dict.fromkeys(("create", "perform_create"), "create"),
    **dict.fromkeys(("update", "partial_update", "perform_update", "form_valid"), "update"),
    **dict.fromkeys(("destroy", "perform_destroy"), "delete"),
}
_VERBS: dict[str, WriteKind] = {
    "insert": "create",
    "update": "update",
    "delete": "delete",
    "replace": "upsert",
}
_SQL = (
    r"(?is)\s*(?:with\b.*?\)\s*)?(?:(insert|replace)\b[\w ]*?\binto|(delete)\s+from|(update)(?=\s.*\bset\b))"
    r"\s+[\"`]?([\w.]*)"
)
_SQL_UPSERT = r"(?i)\bon\s+(conflict|duplicate)|\binsert\s+(or\s+)?(replace|ignore)|\bnot\s+exists"
_WRAP_SQL = ("sqlalchemy.text", ".text", "psycopg.SQL", ".SQL", "textwrap.dedent")
_COPIES = keys_in("", "model_validate from_orm parse_obj")
_RUN_SQL = ("exec", "query", "fetch", "run", "sql", "write", "scalar", "modify")


class Write(NamedTuple):
    call: ast.Call
    kind: WriteKind
    style: WriteStyle
    # The record, query or statement that is written.
    subject: ast.expr | None = None
    model: Model | None = None
    # For SQL text.
    table: str = ""


@memoized
def writes_in(program: Program, function: Symbol) -> list[Write]:
    """The writes in the function's own code, in the order of the text."""
    return [write for call in calls_in(program, function) if (write := write_of(program, call))]


@memoized
def writes_reached(program: Program, function: Symbol) -> list[tuple[Frame, Write]]:
    """Its own writes and those of its callees, each with the way that leads there."""
    frames = frames_from(program, function)
    return [(frame, write) for frame in frames for write in writes_in(program, frame.function)]


@memoized
def write_of(program: Program, call: ast.Call) -> Write | None:
    """What the call itself writes, if anything."""
    name = real_name(call)
    if is_one_of(program, call, "write_calls"):
        kinds = [kind for word, kind in {**_VERBS, **_ON_QUERIES}.items() if word in name.split("_")]
        return Write(call, kinds[0] if kinds else "update", "direct", call.args[0] if call.args else None)
    if call.args and any(word in name for word in _RUN_SQL):
        return _statement_run(program, call)
    if not isinstance(call.func, ast.Attribute):
        return None
    receiver = call.func.value
    if name == "commit":
        return (
            Write(call, "commit", "session") if _may_be_a_store(program, receiver) and not call.args else None
        )
    if name in _ON_COLLECTIONS:
        return Write(
            call, _ON_COLLECTIONS[name], "direct", argument(call, "filter", 0), table=real_name(receiver)
        )
    if name in _ON_SESSIONS and call.args and _is_session(program, receiver):
        return _staged(program, call, _ON_SESSIONS[name])
    if name in _OF_GENERIC_VIEWS and _is_generic_view(program, receiver, name):
        return Write(call, _OF_GENERIC_VIEWS[name], "direct")
    plain = name[1:] if name[1:] in ("save", *_ON_QUERIES) and name[0] == "a" else name
    if plain in _ON_QUERIES and (found := _on_query(program, call, receiver, _ON_QUERIES[plain])):
        return found
    return _on_record(program, call, receiver, plain) if plain in ("save", "delete") else None


def sql_text(program: Program, node: ast.expr) -> str:
    """The statement, also from inside SQLAlchemy's `text(...)`."""
    inner = sources_of(program, node)[0]
    wrappers = [call for call in chain_of(inner) if key_of(call, _WRAP_SQL) and call.args]
    return text(program, wrappers[0].args[0] if wrappers else inner)


def new_record(program: Program, node: ast.expr) -> bool:
    """Whether the record is built here rather than fetched."""
    built = [origin for origin in sources_of(program, node) if isinstance(origin, ast.Call)]
    return any(
        model_class(program, inner.func) or key_of(inner, _COPIES) or real_name(inner)[:1].isupper()
        for inner in built
    )


def _statement_run(program: Program, call: ast.Call) -> Write | None:
    statement = sql_text(program, call.args[0])
    if found := re.match(_SQL, statement):
        kind = _VERBS[(found[1] or found[2] or found[3]).lower()]
        kind = "upsert" if kind == "create" and re.search(_SQL_UPSERT, statement) else kind
        return Write(call, kind, "sql", call.args[0], table=found[4].lower())
    steps = chain_of(call.args[0])
    for step in steps:
        if key_of(step, STATEMENTS):
            is_upsert = any(real_name(node).startswith(("on_conflict", "on_duplicate")) for node in steps)
            kind = "upsert" if is_upsert else _VERBS[real_name(step)]
            return Write(call, kind, "session", call.args[0], queried(program, step))
    return None


def _staged(program: Program, call: ast.Call, kind: WriteKind) -> Write:
    record = call.args[0]
    if refers_to(call, ".add"):
        sources = sources_of(program, record, across=True, depth=4)
        built = [
            source
            for source in sources
            if new_record(program, source) or refers_to(source, ".load", ".get_json")
        ]
        kind = "create" if built or new_record(program, record) else "update"
    return Write(call, kind, "session", record, row_of(program, record))


def _on_query(program: Program, call: ast.Call, receiver: ast.expr, kind: WriteKind) -> Write | None:
    steps = [real_name(node) for node in chain_of(receiver)]
    spelled = {
        node.attr
        for step in (receiver, *chain_of(receiver))
        for node in ast.walk(step)
        if type(node) is ast.Attribute
    }
    links = refers_to(call, ".add", ".remove", ".set", ".clear")
    if links and not isinstance(receiver, ast.Attribute):
        return None  # a list or a set, though perhaps of records
    if isinstance(receiver, ast.Name) and any(
        isinstance(value, Display | Container) for value in program.values(receiver, 3)
    ):
        return None
    if kind != "delete" and steps[:1] in (["get"], ["first"]) and not isinstance(receiver, ast.Attribute):
        return None  # a method of the record, or of a dictionary
    model = queried(program, receiver)
    is_query = "objects" in spelled or "query" in spelled or "get_queryset" in steps
    if not model and (not is_query or links):
        is_related = (
            real_name(receiver).endswith("_set") or kind == "upsert" or real_name(call).startswith("bulk_")
        )
        return (
            Write(call, kind, "direct", receiver) if is_related and _rows_save_themselves(program) else None
        )
    in_session = model.orm.has_session if model else "query" in spelled
    return Write(call, kind, "session" if in_session else "direct", receiver, model)


def _on_record(program: Program, call: ast.Call, receiver: ast.expr, name: str) -> Write | None:
    # A file or an image is saved to somewhere, and a cache deletes a key.
    if (
        any(not isinstance(arg, ast.Starred) for arg in call.args)
        or text(program, argument(call, "commit")) == "False"
    ):
        return None
    model = row_of(program, receiver)
    if name == "delete" and not model and _is_built_on(program, call):
        return None
    values = program.values(receiver, 4)
    classes = [
        (value.receiver if isinstance(value, Super) else value).symbol
        for value in values
        if isinstance(value, Instance | Super)
    ]
    if model is None:
        is_ours = any(not program.classes.outside_bases(cls) for cls in classes)
        is_other = any(
            isinstance(value, External) and not value.subject and "django" not in value.name
            for value in values
        )
        if is_ours or is_other or real_name(receiver) == "session" or not _rows_save_themselves(program):
            return None
    elif model.orm.has_session:
        return None  # the project's own method, which is followed as any callee is
    if name == "delete":
        return Write(call, "delete", "direct", receiver, model)
    return Write(call, "create" if _saves_new(program, receiver) else "update", "direct", receiver, model)


def _is_built_on(program: Program, call: ast.Call) -> bool:
    """Whether the result is narrowed or run later, as that of SQLAlchemy's `table.delete()` is."""
    users = [user for user in calls_in(program, symbol_of(call)) if refers_to(user, ".where", ".execute")]
    users = [user for user in users if any(call in chain_of(part) for part in (user.func, *user.args[:1]))]
    return bool(users) and all(user.args for user in users)  # peewee's query runs itself, by `execute()`


def _saves_new(program: Program, record: ast.expr) -> bool:
    for node in (origin for origin in sources_of(program, record) if isinstance(origin, ast.Call)):
        name = real_name(node)
        if name == "save" and isinstance(node.func, ast.Attribute):  # `form.save(commit=False)`
            return _saves_new(program, node.func.value)
        if name.endswith(("Form", "get_form")):
            return not argument(node, "instance")
        if name.lower().endswith(("serializer", "serializer_class")):
            return not argument(node, "instance", 0)
    return new_record(program, record) or symbol_of(record).name == "perform_create"


def _is_generic_view(program: Program, receiver: ast.expr, name: str) -> bool:
    view = symbol_of(receiver).owner
    is_inherited = refers_to(receiver, "builtins.super") or dotted(receiver) == "self"
    if not view or not is_inherited or (dotted(receiver) and program.classes.lookup(view, name)):
        return False
    writing = ("CreateView", "UpdateView", "DeleteView", "APIView", "ViewSet", "ModelMixin")
    return any(base.endswith(writing) for base in program.classes.outside_bases(view))


def _may_be_a_store(program: Program, receiver: ast.expr) -> bool:
    return not any(name.startswith(("git", "kafka")) for name in program.outside_names(receiver)) and not any(
        isinstance(value, Instance) and program.classes.lookup(value.symbol, "commit")
        for value in program.values(receiver, 3)
    )


@memoized
def _rows_save_themselves(program: Program) -> bool:
    """Whether the project imports such a library. Its name in a comment or a string is not enough."""
    modules = (
        (library, program.files.module(path))
        for library in ("django", "peewee", "mongoengine", "tortoise")
        for path in sorted(program.files.containing(library, WordContext.BARE))
    )
    return any(
        re.split("[.:]", source)[0] == library
        for library, module in modules
        for source in module.outline.imports
    )


def _is_session(program: Program, node: ast.expr) -> bool:
    name = real_name(node).lower()
    if name.strip("_") in ("db", "sess", "uow", "database") or name.endswith("session"):
        return not any(
            origin.startswith(("requests", "redis", "aiohttp")) for origin in program.outside_names(node, 3)
        )
    if any(origin.startswith(("sqlalchemy", "sqlmodel")) for origin in program.outside_names(node, 4)):
        return True
    commits = (inner.func for inner in calls_in(program, symbol_of(node)) if not inner.args)
    return f"{dotted(node)}.commit" in map(dotted, commits) and _may_be_a_store(program, node)
