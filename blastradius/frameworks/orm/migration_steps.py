"""What a Django or Alembic migration does to tables and columns, on its way up."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from blastradius.frameworks.orm.migrations import Migration
from blastradius.semantic.definitions import constant_text, declared_value
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import ancestors, nodes_in
from blastradius.syntax.nodes import argument, is_none, is_true, last_name, start, string_of

# `data` runs SQL or Python, and so may do anything; `constraint` is an index, a key or a uniqueness rule.
StepKind = Literal[
    "create", "delete", "rename-table", "add", "drop", "rename", "alter", "constraint", "data", "unknown"
]

_FIELD_OPERATIONS: dict[str, StepKind] = {"AddField": "add", "RemoveField": "drop", "AlterField": "alter"}
_HARMLESS = ("Alter", "Add", "Remove", "Rename", "Create", "Validate")
_FILLS_ITSELF = ("ManyToManyField", "AutoField", "GeneratedField")
_TEXT_FIELDS = ("CharField", "TextField", "SlugField", "EmailField", "URLField", "FileField", "ImageField")
_RUNS_SQL = ("execute", "exec_driver_sql", "bulk_insert", "update", "commit")
_COLUMN_ACTION = (
    r"\b(add|drop|rename)\s+column\s+(?:if\s+(?:not\s+)?exists\s+)?(\w+)(?:\s+to\s+(\w+))?"
    r"((?:\([^)]*\)|[^,])*)"
)


class Step(NamedTuple):
    kind: StepKind
    node: ast.Call
    # Django's model in lower case, or Alembic's table. Empty if it is computed.
    table: str = ""
    # Django's field, or Alembic's column.
    column: str = ""
    new_name: str = ""
    # Whether the column must now have a value, and the step gives existing rows none.
    lacks_value: bool = False
    # Whether the step only changes what Django believes the schema to be.
    is_state_only: bool = False
    # For Django: whether the field allows NULL.
    is_nullable: bool = False
    # Whether existing rows get a value when the column is added.
    has_default: bool = False


def all_steps(program: Program, migrations: list[Migration]) -> list[Step]:
    return [step for migration in migrations for step in _steps_of(program, migration.module.path)]


def _django_steps(operations: ast.expr | None) -> Iterator[Step]:
    for call in getattr(operations, "elts", ()):
        if not isinstance(call, ast.Call):
            continue
        name = last_name(call)
        model = _text(call, "model_name" if name.endswith("Field") else "name", 0).lower()
        if name == "SeparateDatabaseAndState" or argument(call, "state_operations"):
            stated = argument(call, "state_operations", 1)
            yield from (it._replace(is_state_only=True) for it in _django_steps(stated))
        elif name in _FIELD_OPERATIONS:
            field = argument(call, "field", 2)
            yield _field_step(Step(_FIELD_OPERATIONS[name], call, model, _text(call, "name", 1)), field)
        elif name == "RenameField":
            yield Step("rename", call, model, _text(call, "old_name", 1), _text(call, "new_name", 2))
        elif name == "CreateModel":
            yield Step("create", call, model)
            for pair in (
                element.elts
                for element in getattr(argument(call, "fields", 1), "elts", ())
                if hasattr(element, "elts")
            ):
                step = (
                    _field_step(Step("add", call, model, string_of(pair[0]) or ""), pair[-1])
                    if pair
                    else None
                )
                yield from [step._replace(lacks_value=False, has_default=False)] if step else []
        elif name == "DeleteModel":
            yield Step("delete", call, model)
        elif name == "RenameModel":
            yield Step(
                "rename-table",
                call,
                _text(call, "old_name", 0).lower(),
                "",
                _text(call, "new_name", 1).lower(),
            )
        elif name == "AlterModelTable":
            yield Step("rename-table", call, model, "", model)
        elif not name.startswith(_HARMLESS):
            if name == "RunSQL" and (sql := argument(call, "sql", 0)):  # tables are named `app_model`
                yield from (it._replace(table=it.table.rpartition("_")[2]) for it in _sql_steps(call, sql))
            yield Step("data" if name in ("RunPython", "RunSQL") else "unknown", call)


def _field_step(step: Step, field: ast.expr | None) -> Step:
    if not isinstance(field, ast.Call):
        return step
    kind, options = last_name(field), {keyword.arg: keyword.value for keyword in field.keywords}
    is_nullable = is_true(options.get("null"))
    has_default = any(it in options and not is_none(options[it]) for it in ("default", "db_default", None))
    # Django makes up a value for a column that it adds, but not for the NULLs of one that it alters.
    is_added = step.kind == "add"
    is_stamped = is_added and bool({"auto_now", "auto_now_add"} & {*options})
    is_filled = has_default or kind.endswith(_FILLS_ITSELF) or is_stamped
    is_blank_text = (
        is_added and is_true(options.get("blank")) and kind.endswith((*_TEXT_FIELDS, "BinaryField"))
    )
    return step._replace(
        is_nullable=is_nullable,
        has_default=is_filled,
        lacks_value=not (is_nullable or is_filled or is_blank_text),
    )


def _alembic_steps(call: ast.Call) -> Iterator[Step]:
    name, batch = last_name(call), _batch_of(call)
    table, first = (_text(batch, "table_name", 0), 0) if batch else (_text(call, "table_name", 0), 1)
    if name == "create_table":
        yield Step("create", call, table)
        columns = [arg for arg in call.args if isinstance(arg, ast.Call) and last_name(arg) == "Column"]
        yield from (Step("add", call, table, _text(inner, "name", 0)) for inner in columns)
        yield from (
            [Step("add", call, table)] if any(isinstance(arg, ast.Starred) for arg in call.args) else []
        )
    elif name == "add_column":
        column = argument(call, "column", first)
        if not isinstance(column, ast.Call):
            yield Step("add", call, table)
            return
        default = argument(column, "server_default")
        is_made = any(last_name(arg) in ("Identity", "Computed") for arg in column.args)
        is_filled = is_made or (default is not None and not is_none(default))
        yield Step(
            "add",
            call,
            table,
            _text(column, "name", 0),
            lacks_value=_forbids_null(column) and not is_filled,
            has_default=is_filled,
        )
    elif name == "drop_column":
        yield Step("drop", call, table, _text(call, "column_name", first))
    elif name == "alter_column":
        old_name, new_name = _text(call, "column_name", first), _text(call, "new_column_name")
        yield Step("rename" if new_name else "alter", call, table, old_name, new_name, _forbids_null(call))
    elif name == "drop_table":
        yield Step("delete", call, table)
    elif name == "rename_table":
        yield Step(
            "rename-table", call, _text(call, "old_table_name", 0), "", _text(call, "new_table_name", 1)
        )
    elif name.startswith(("create_", "drop_")) and name.endswith(("_constraint", "_index", "_key")):
        yield Step(
            "constraint",
            call,
            table if batch else _text(call, "table_name", 1) or _text(call, "source_table"),
        )
    elif name in _RUNS_SQL:
        yield from _sql_steps(call, call)
        yield Step("data", call)
    elif name == "create_all":
        yield Step("unknown", call)


def _sql_steps(call: ast.Call, sql: ast.expr) -> Iterator[Step]:
    """Columns that `ALTER TABLE` text adds, drops or renames."""
    statements = ";".join(string_of(inner) or "" for inner in ast.walk(sql)).lower().replace('"', "")
    for table, actions in re.findall(r"alter\s+table\s+(\w+)\s([^;]*)", statements):
        for verb, column, new_name, rest in re.findall(_COLUMN_ACTION, actions):
            is_filled = bool(re.search(r"\b(?:default|generated|\w*serial|auto_increment)\b", rest))
            lacks_value = verb == "add" and "not null" in rest and not is_filled
            yield Step(verb, call, table, column, new_name, lacks_value, has_default=is_filled)


def _forbids_null(call: ast.Call) -> bool:
    now, before = (getattr(argument(call, it), "value", None) for it in ("nullable", "existing_nullable"))
    return now is False and before is not False


def _batch_of(call: ast.Call) -> ast.Call | None:
    receiver = last_name(getattr(call.func, "value", None))
    items = [item for _, above in ancestors(call) for item in getattr(above, "items", ())]
    opened = [it.context_expr for it in items if last_name(it.optional_vars) == receiver]
    return next(
        (it for it in opened if isinstance(it, ast.Call) and last_name(it) == "batch_alter_table"), None
    )


def _text(call: ast.Call, keyword: str, position: int | None = None) -> str:
    return constant_text(argument(call, keyword, position))


@memoized
def _steps_of(program: Program, path: str) -> list[Step]:
    module = program.files.module(path)
    if operations := module.symbol("Migration.operations"):
        return list(_django_steps(declared_value(operations)))
    functions = [symbol for symbol in module.symbols_of_kind("function") if "downgrade" not in symbol.name]
    calls = sorted((call for function in functions for call in nodes_in(function, ast.Call)), key=start)
    return [step for call in calls for step in _alembic_steps(call)]
