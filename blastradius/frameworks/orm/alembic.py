"""Alembic's revision files."""

import ast
from collections.abc import Iterator
from posixpath import dirname

from blastradius.frameworks.orm.migration_paths import is_above, migration_paths
from blastradius.frameworks.orm.models import Model, model_of, model_of_table
from blastradius.frameworks.orm.protocol import Column, Dependency, Migration, Step, StepKind, Stored
from blastradius.frameworks.orm.sql_schema import column_steps
from blastradius.frameworks.orm.sqlalchemy_columns import is_sqlalchemy, stored_column, stored_type
from blastradius.frameworks.orm.written_options import switch
from blastradius.semantic.constants import constant, string_value
from blastradius.semantic.definitions import declared_value, functions_named
from blastradius.semantic.layout import shared_depth
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import module_of, nodes_in, parent
from blastradius.syntax.nodes import argument, dotted, is_none, start, string_of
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
        dependencies = [Dependency("", needed, node) for node in nodes if (needed := string_of(node))]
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

    def stored_by(self, program: Program, step: Step) -> Stored:
        if not (call := step.definition):
            return Stored()
        if step.kind == "add":  # keys and uniqueness are mostly written apart from their columns
            found = stored_column(program, [call], None)
            return found._replace(unique=found.unique or None, primary_key=found.primary_key or None)
        written = argument(call, "type_")
        found = stored_type(program, written) if written else Stored()
        return found._replace(nullable=switch(program, [call], "nullable", None))

    def folders_for(self, model: Model) -> list[str]:
        """Those of one environment. A project may keep several, for its plug-ins or other databases."""
        program, home = model.program, model.symbol.path
        paths = migration_paths(program, program.files.containing("down_revision"))
        roots = {_environment(path) for path in paths}
        if len(roots) > 1:
            beside = (model_of(program, cls) for cls in model.symbol.module.symbols_of_kind("class"))
            roots = (
                self._roots_knowing(program, paths, {model.table})
                or self._roots_knowing(program, paths, {other.table for other in beside if other})
                or {root for root in roots if is_above(root, home)}
                or roots
            )
        nearest = max((shared_depth(root, home) for root in roots), default=0)
        roots = {root for root in roots if shared_depth(root, home) == nearest}
        return sorted({dirname(path) for path in paths if _environment(path) in roots})

    def _roots_knowing(self, program: Program, paths: list[str], tables: set[str | None]) -> set[str]:
        naming = {path for table in tables if table for path in program.files.containing(table)}
        return {
            _environment(module.path)
            for module in program.files.modules(sorted(naming & {*paths}))
            if any(
                step.kind != "constraint" and tables & {step.table, step.new_name} - {""}
                for step in self.steps(program, module)
            )
        }

    def table_key(self, model: Model) -> str:
        return model.table or ""

    def column_key(self, column: Column) -> str:
        return column.db_name

    def model_at(self, program: Program, migration: Migration, table: str) -> Model | None:
        return model_of_table(program, table, migration.module.path)


ALEMBIC = Alembic()


def _environment(path: str) -> str:
    return dirname(path).partition("/versions")[0]


def _steps_of(program: Program, call: ast.Call) -> Iterator[Step]:
    def given(keyword: str, position: int | None = None, to: ast.Call = call) -> str:
        return string_value(program, argument(to, keyword, position))

    name = real_name(call)  # a method of `op`, of a batch or of a connection
    if name in _RUNS_SQL:
        yield from column_steps(program, call, call)
        yield Step("data", call)
    elif _works_unseen(program, call):
        yield Step("unknown", call)
        return
    if not name.startswith(("create_", "add_", "drop_", "alter_", "rename_")):
        return
    batch = _batch_of(program, call)
    table, first = given("table_name", 0, batch or call), 0 if batch else 1
    if name == "create_table":
        yield Step("create", call, table)
        for arg in call.args:
            if isinstance(arg, ast.Call) and is_sqlalchemy(arg, "Column"):
                yield Step("add", call, table, given("name", 0, arg), definition=arg)
            elif arg is not call.args[0] and not real_name(arg).endswith(("Constraint", "Index")):
                yield Step("add", call, table)
    elif name == "add_column" and isinstance(column := argument(call, "column", first), ast.Call):
        default = argument(column, "server_default")
        is_made = any(is_sqlalchemy(arg, "Identity", "Computed") for arg in column.args)
        is_filled = is_made or (default is not None and not is_none(default))
        lacks_value = _forbids_null(column) and not is_filled
        step = Step("add", call, table, given("name", 0, column), "", lacks_value)
        yield step._replace(definition=column, has_default=is_filled)
    elif name == "add_column":
        yield Step("add", call, table)
    elif name == "drop_column":
        yield Step("drop", call, table, given("column_name", first))
    elif name == "alter_column":
        old_name, new_name = given("column_name", first), given("new_column_name")
        kind: StepKind = "rename" if new_name else "alter"
        yield Step(kind, call, table, old_name, new_name, _forbids_null(call), definition=call)
    elif name == "drop_table":
        yield Step("delete", call, table)
    elif name == "rename_table":
        yield Step("rename-table", call, given("old_table_name", 0), "", given("new_table_name", 1))
    elif name.endswith(("_constraint", "_index", "_key")):
        yield Step("constraint", call, table if batch else given("table_name", 1) or given("source_table"))
    elif name == "create_all":
        yield Step("unknown", call)


def _works_unseen(program: Program, call: ast.Call) -> bool:
    """Whether it is a statement that hands the work to another file, or lets a model make its table."""
    if not isinstance(parent(call), ast.Expr):
        return False
    helpers = functions_named(program, call.func)
    return "__table__.create" in dotted(call.func) or any(
        helper.module is not module_of(call)
        and ("alembic" in helper.module.text or "execute" in helper.module.text)
        for helper in helpers
    )


def _forbids_null(call: ast.Call) -> bool:
    now, before = (constant(None, argument(call, option)) for option in ("nullable", "existing_nullable"))
    return now is False and before is not False


def _batch_of(program: Program, call: ast.Call) -> ast.Call | None:
    opened = (
        sources_of(program, call.func.value, depth=1)[0] if isinstance(call.func, ast.Attribute) else None
    )
    return opened if isinstance(opened, ast.Call) and refers_to(opened, ".batch_alter_table") else None
