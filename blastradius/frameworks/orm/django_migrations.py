"""Django's migration files."""

import ast
import re
from collections.abc import Iterator
from posixpath import basename, dirname

from blastradius.frameworks.orm.django import app_label, stored_field
from blastradius.frameworks.orm.models import Model, model_of
from blastradius.frameworks.orm.protocol import Column, Dependency, Migration, Step, StepKind, Stored
from blastradius.frameworks.orm.sql_schema import column_steps
from blastradius.semantic.constants import string_value
from blastradius.semantic.definitions import declared_value
from blastradius.semantic.program import Program
from blastradius.semantic.sources import elements
from blastradius.syntax.ancestry import module_of
from blastradius.syntax.nodes import argument, is_none, is_true, string_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Module

_FIELD_OPERATIONS: dict[str, StepKind] = {"AddField": "add", "RemoveField": "drop", "AlterField": "alter"}
_HARMLESS = ("Alter", "Add", "Remove", "Rename", "Create", "Validate")
_EDITS_OPERATIONS = re.compile(r"\boperations(\.(append|extend|insert)\(| \+=)")
_FILLS_ITSELF = ("ManyToManyField", "AutoField", "GeneratedField")
_TEXT_FIELDS = ("CharField", "TextField", "SlugField", "EmailField", "URLField", "FileField", "ImageField")


class DjangoMigrations:
    tracks_state = True
    default_option = "default"

    def read(self, program: Program, module: Module) -> Migration | None:
        cls, name = module.symbol("Migration"), basename(module.path).removesuffix(".py")
        if not cls or cls.kind != "class" or name.startswith("_"):
            return None
        lists = [declared_value(cls.member(option)) for option in ("dependencies", "replaces", "run_before")]
        needs, replaces, precedes = (
            tuple(filter(None, map(_dependency, getattr(listed, "elts", ())))) for listed in lists
        )
        written = getattr(lists[0], "elts", None if lists[0] else [])
        swappable = [item for item in written or () if isinstance(item, ast.Call)]
        anchor = cls.member("dependencies") or cls
        is_plain = (
            written is not None and len(written) == len(needs) + len(swappable) and len(anchor.bindings) == 1
        )
        app = app_label(program, dirname(dirname(module.path))) or "?"
        return Migration(self, module, name, anchor, [*needs], is_plain, False, app, replaces, precedes)

    def steps(self, program: Program, module: Module) -> Iterator[Step]:
        listing = module.symbol("Migration.operations")
        if not listing or not (written := declared_value(listing)):
            return
        yield from _steps_in(program, written)
        if len(listing.bindings) > 1 or _EDITS_OPERATIONS.search(module.text):
            yield Step("unknown", written)

    def stored_by(self, program: Program, step: Step) -> Stored:
        return stored_field(program, step.definition) if step.definition else Stored()

    def folders_for(self, model: Model) -> list[str]:
        is_at_home = model.app_label == app_label(model.program, model.app_folder)
        return [f"{model.app_folder}/migrations".lstrip("/")] if is_at_home else []

    def table_key(self, model: Model) -> str:
        return model.name.lower()

    def column_key(self, column: Column) -> str:
        return column.name

    def model_at(self, program: Program, migration: Migration, table: str) -> Model | None:
        start = f"{dirname(migration.folder)}/models".lstrip("/")
        modules = program.files.modules(
            sorted(path for path in program.files.blobs if path.startswith(start))
        )
        classes = [cls for module in modules for cls in module.symbols_of_kind("class")]
        models = [model_of(program, cls) for cls in classes if cls.name.lower() == table]
        return next((model for model in models if model and model.is_migrated), None)


DJANGO_MIGRATIONS = DjangoMigrations()


def _steps_in(program: Program, operations: ast.expr | None) -> Iterator[Step]:
    for item in elements(program, operations):
        is_written_here = (
            isinstance(item, ast.Call) and operations and module_of(item) is module_of(operations)
        )
        if isinstance(item, ast.Call) and is_written_here:
            yield from _steps_of(program, item)
        elif operations:
            yield Step("unknown", operations)


def _steps_of(program: Program, call: ast.Call) -> Iterator[Step]:
    def given(keyword: str, position: int) -> str:
        return string_value(program, argument(call, keyword, position))

    name = real_name(call)  # libraries subclass the operations under the same names
    model = given("model_name" if name.endswith("Field") else "name", 0).lower()
    if name == "SeparateDatabaseAndState" or argument(call, "state_operations"):
        stated = _steps_in(program, argument(call, "state_operations", 1))
        yield from (step._replace(is_state_only=True) for step in stated)
    elif name in _FIELD_OPERATIONS:
        yield _field_step(
            Step(_FIELD_OPERATIONS[name], call, model, given("name", 1)), argument(call, "field", 2)
        )
    elif name == "RenameField":
        yield Step("rename", call, model, given("old_name", 1), given("new_name", 2))
    elif name == "CreateModel":
        yield Step("create", call, model)
        for field in elements(program, argument(call, "fields", 1)):
            pair = getattr(field, "elts", None) or [field]
            step = _field_step(Step("add", call, model, string_of(pair[0]) or ""), pair[-1])
            yield step._replace(lacks_value=False, has_default=False)
    elif name == "DeleteModel":
        yield Step("delete", call, model)
    elif name == "RenameModel":
        yield Step("rename-table", call, given("old_name", 0).lower(), "", given("new_name", 1).lower())
    elif name == "AlterModelTable":
        yield Step("rename-table", call, model, "", model)
    elif name == "RunSQL":
        for step in column_steps(program, call, argument(call, "sql", 0) or call.func):
            yield step._replace(table=step.table.rpartition("_")[2])  # tables are named `app_model`
        yield Step("data", call)
    elif not name.startswith(_HARMLESS) or name.endswith("Field") or program.named(call.func):
        yield Step("data" if name == "RunPython" else "unknown", call)


def _field_step(step: Step, field: ast.expr | None) -> Step:
    if not isinstance(field, ast.Call):
        return step
    kind, options = real_name(field), {keyword.arg: keyword.value for keyword in field.keywords}
    is_nullable = is_true(options.get("null"))
    has_default = any(
        name in options and not is_none(options[name]) for name in ("default", "db_default", None)
    )
    # Django makes up a value for a column that it adds, but not for the NULLs of one that it alters.
    is_added = step.kind == "add"
    is_stamped = is_added and bool({"auto_now", "auto_now_add"} & {*options})
    is_filled = has_default or kind.endswith(_FILLS_ITSELF) or is_stamped
    is_blank_text = (
        is_added and is_true(options.get("blank")) and kind.endswith((*_TEXT_FIELDS, "BinaryField"))
    )
    return step._replace(
        definition=field,
        has_default=is_filled,
        lacks_value=not (is_nullable or is_filled or is_blank_text),
    )


def _dependency(node: ast.expr) -> Dependency | None:
    parts = [string_of(element) for element in getattr(node, "elts", ())]
    return Dependency(parts[0], parts[1], node) if len(parts) == 2 and parts[0] and parts[1] else None
