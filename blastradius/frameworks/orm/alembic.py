"""Alembic's revision files."""

import ast
from collections.abc import Iterator
from posixpath import dirname

from blastradius.frameworks.orm.migration_paths import migration_paths
from blastradius.frameworks.orm.models import Model, model_of_table
from blastradius.frameworks.orm.protocol import Column, Dependency, Migration, Step
from blastradius.frameworks.orm.sql_schema import column_steps
from blastradius.frameworks.orm.sqlalchemy import is_sqlalchemy
from blastradius.semantic.constants import constant, string_value
from blastradius.semantic.definitions import declared_value
from blastradius.semantic.layout import shared_depth
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import nodes_in
from blastradius.syntax.nodes import argument, is_none, start, string_of
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.symbols import Module

_RUNS_SQL = ("execute", "exec_driver_sql", "bulk_insert", "update", "commit")


class Alembic:
    tracks_state = False
    default_option = "server_default"

    def read(self, program: Program, module: Module) -> Migration | None:
        anchor, name = module.symbol("down_revision"), string_of(declared_value(module.symbol("revision")))
        if not anchor or not name:
            return None
        written = declared_value(anchor)
        nodes = getattr(written, "elts", [written])
        dependencies = [Dependency("", parent, node) for node in nodes if (parent := string_of(node))]
        labels = declared_value(module.symbol("branch_labels"))
        is_branch = labels is not None and any(map(string_of, ast.walk(labels)))
        is_plain = all(isinstance(node, ast.Constant) for node in nodes)
        return Migration(self, module, name, anchor, dependencies, is_plain, is_branch)

    def steps(self, program: Program, module: Module) -> Iterator[Step]:
        functions = [
            symbol for symbol in module.symbols_of_kind("function") if "downgrade" not in symbol.name
        ]
        calls = sorted((call for function in functions for call in nodes_in(function, ast.Call)), key=start)
        return (step for call in calls for step in _steps_of(program, call))

    def folders_for(self, model: Model) -> list[str]:
        """Those of the nearest environment."""
        paths = migration_paths(model.program, model.program.files.containing("down_revision"))
        folders = sorted({*map(dirname, paths)})
        nearness = [shared_depth(folder.partition("/versions")[0], model.symbol.path) for folder in folders]
        return [folder for folder, depth in zip(folders, nearness, strict=True) if depth == max(nearness)]

    def table_key(self, model: Model) -> str:
        return model.table or ""

    def column_key(self, column: Column) -> str:
        return column.db_name

    def model_at(self, program: Program, migration: Migration, table: str) -> Model | None:
        return model_of_table(program, table, migration.module.path)


ALEMBIC = Alembic()


def _steps_of(program: Program, call: ast.Call) -> Iterator[Step]:
    def given(keyword: str, position: int | None = None, to: ast.Call = call) -> str:
        return string_value(program, argument(to, keyword, position))

    name = real_name(call)  # a method of `op`, of a batch or of a connection
    if name in _RUNS_SQL:
        yield from column_steps(program, call, call)
        yield Step("data", call, runs_sql=True)
    if not name.startswith(("create_", "add_", "drop_", "alter_", "rename_")):
        return
    batch = _batch_of(program, call)
    table, first = given("table_name", 0, batch or call), 0 if batch else 1
    if name == "create_table":
        yield Step("create", call, table)
        for arg in call.args:
            if isinstance(arg, ast.Call) and is_sqlalchemy(arg, "Column"):
                yield Step("add", call, table, given("name", 0, arg))
            elif isinstance(arg, ast.Starred):
                yield Step("add", call, table)
    elif name == "add_column" and isinstance(column := argument(call, "column", first), ast.Call):
        default = argument(column, "server_default")
        is_made = any(is_sqlalchemy(arg, "Identity", "Computed") for arg in column.args)
        is_filled = is_made or (default is not None and not is_none(default))
        lacks_value = _forbids_null(column) and not is_filled
        yield Step("add", call, table, given("name", 0, column), "", lacks_value, has_default=is_filled)
    elif name == "add_column":
        yield Step("add", call, table)
    elif name == "drop_column":
        yield Step("drop", call, table, given("column_name", first))
    elif name == "alter_column":
        old_name, new_name = given("column_name", first), given("new_column_name")
        yield Step("rename" if new_name else "alter", call, table, old_name, new_name, _forbids_null(call))
    elif name == "drop_table":
        yield Step("delete", call, table)
    elif name == "rename_table":
        yield Step("rename-table", call, given("old_table_name", 0), "", given("new_table_name", 1))
    elif name.endswith(("_constraint", "_index", "_key")):
        yield Step("constraint", call, table if batch else given("table_name", 1) or given("source_table"))
    elif name == "create_all":
        yield Step("unknown", call)


def _forbids_null(call: ast.Call) -> bool:
    now, before = (constant(None, argument(call, option)) for option in ("nullable", "existing_nullable"))
    return now is False and before is not False


def _batch_of(program: Program, call: ast.Call) -> ast.Call | None:
    opened = (
        sources_of(program, call.func.value, depth=1)[0] if isinstance(call.func, ast.Attribute) else None
    )
    return opened if isinstance(opened, ast.Call) and refers_to(opened, ".batch_alter_table") else None
