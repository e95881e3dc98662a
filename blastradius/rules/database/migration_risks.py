"""What the new steps of a patch's migrations do to existing rows, and to code that stays."""

from __future__ import annotations

import re
from collections.abc import Iterator
from posixpath import dirname

from blastradius.diff.patch import Patch
from blastradius.frameworks.orm.column_uses import column_uses
from blastradius.frameworks.orm.migration_paths import may_be_migration
from blastradius.frameworks.orm.migration_steps import Step, all_steps
from blastradius.frameworks.orm.migrations import Migration, in_order, migration_in, whole_history
from blastradius.frameworks.orm.models import Model, model_of, model_of_table
from blastradius.model.report import Notice
from blastradius.rules.database.migration_gaps import table_key
from blastradius.rules.database.schema_changes import changed_migrations, stored_columns
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import module_of, span_of
from blastradius.syntax.nodes import string_of
from blastradius.syntax.structure import structure_key

_MOST_SQL_FILES = 40


def risks_of(patch: Patch) -> Iterator[tuple[Step, str]]:
    edited = changed_migrations(patch)
    before = [migration for path in patch.changed_paths if (migration := migration_in(patch.base, path))]
    known = {structure_key(it.node) for it in all_steps(patch.base, before)}
    for folder in dict.fromkeys(it.folder for it in edited):
        ordered = in_order(whole_history(patch.head, folder))
        # A squashed migration repeats what has already run.
        own = [it for it in ordered if it in edited and it.folder == folder and not it.replaces]
        steps = [it for it in all_steps(patch.head, own) if structure_key(it.node) not in known]
        new_tables = set()
        for at, step in enumerate(steps):
            if step.kind == "create":
                new_tables.add(step.table)
            if step.is_state_only or step.table in new_tables or not step.table:
                continue
            if risk := _to_rows(patch, step, ordered) or _to_code(patch, step, steps[at + 1 :], own[0]):
                yield step, risk


def _to_rows(patch: Patch, step: Step, ordered: list[Migration]) -> str:
    if not step.lacks_value:
        return ""
    name, is_django = f"{step.table}.{step.column}", ordered[0].is_django
    if step.kind == "add":
        default = "default" if is_django else "server_default"
        return f"{name} is added as NOT NULL with no {default}, which fails if the table has rows"
    steps = all_steps(patch.head, ordered)
    earlier = steps[: steps.index(step)]
    declared = [at for at, it in enumerate(earlier) if (it.table, it.column) == (step.table, step.column)]
    if is_django and not (declared and earlier[declared[-1]].is_nullable):
        return ""
    added = [at for at in declared if earlier[at].kind == "add"]
    if added and earlier[added[-1]].has_default:
        return ""
    since = earlier[added[-1] if added else 0 :]
    if any(
        it.kind in ("data", "unknown")
        and (module_of(it.node) is module_of(step.node) or step.column in module_of(it.node).text)
        for it in since
    ):
        return ""
    return f"{name} becomes NOT NULL, and nothing fills it in the rows where it is NULL"


def _to_code(patch: Patch, step: Step, later: list[Step], migration: Migration) -> str:
    if step.kind not in ("drop", "rename", "delete", "rename-table") or step.new_name == step.table:
        return ""
    if any(
        (it.table, it.new_name or it.column) == (step.table, step.column)
        and it.kind in ("add", "rename", "create")
        for it in later
    ):
        return ""
    if any(it.new_name == step.table for it in later):
        return ""
    verb = "renamed" if step.new_name else "dropped"
    model = _model(patch.head, migration, step.table)
    if not step.column:
        return f"the table {step.table} is {verb}, but {model.name} still maps it" if model else ""
    name = f"{step.table}.{step.column}"
    if model and step.column in stored_columns(model):
        return f"{name} is {verb}, but {model.name} still declares it"
    old = _model(patch.base, migration, step.table)
    column = stored_columns(old).get(step.column) if old else None
    attribute = column.name if column else step.column
    places = []
    if model and attribute not in model.columns:
        found = column_uses(patch.head, model.symbol, attribute)
        places = [span_of(use.node)[:2] for use in found.uses]
        if found.unsearched:
            patch.notices.append(
                Notice("cut", f"{found.unsearched} files were not searched for uses of {name}")
            )
    places = places or _in_sql(patch.head, (model and model.table) or step.table, step.column)
    return f"{name} is {verb}, but {places[0][0]}:{places[0][1]} still uses it" if places else ""


def _model(program: Program, migration: Migration, table: str) -> Model | None:
    if not migration.is_django:
        return model_of_table(program, table, migration.module.path)
    app = f"{dirname(migration.folder)}/".lstrip("/")
    paths = sorted(path for path in program.files.blobs if path.startswith(f"{app}models"))
    classes = [cls for module in program.files.modules(paths) for cls in module.symbols_of_kind("class")]
    models = [model_of(program, cls) for cls in classes if cls.name.lower() == table]
    return next(
        (model for model in models if model and model.is_migrated and table_key(model) == table), None
    )


def _in_sql(program: Program, table: str, column: str) -> list[tuple[str, int]]:
    """Statements in strings that name both."""
    paths = sorted(
        it
        for it in program.files.containing(table) & program.files.containing(column)
        if not may_be_migration(it)
    )
    names_table = re.compile(rf"\b(?:from|join|update|into)\s+\"?{re.escape(table)}\b", re.IGNORECASE)
    return [
        (module.path, node.lineno)
        for module in program.files.modules(paths[:_MOST_SQL_FILES])
        for number in module.chunks_with(column)
        for node in module.chunk(number).strings
        if (text := string_of(node) or "")
        and names_table.search(text)
        and re.search(rf"\b{re.escape(column)}\b", text)
        if re.match(r"\s*(?:select|update|insert|delete|with)\b", text, re.IGNORECASE)
    ]
