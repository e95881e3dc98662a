"""What the new steps of a patch's migrations do to existing rows, and to code that stays."""

import ast
import re
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks.orm.column_uses import column_uses
from blastradius.frameworks.orm.migration_paths import may_be_migration
from blastradius.frameworks.orm.migrations import all_steps, in_order, migration_in, whole_history
from blastradius.frameworks.orm.protocol import Migration, Step
from blastradius.rules.database.schema_changes import changed_migrations, stored_columns
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import module_of, span_of
from blastradius.syntax.nodes import string_of
from blastradius.syntax.structure import structure_key


def risks_of(patch: Patch) -> Iterator[tuple[Step, str]]:
    """Each new step that is unsafe, and why."""
    edited = changed_migrations(patch)
    before = [migration for path in patch.changed_paths if (migration := migration_in(patch.base, path))]
    known = {structure_key(other.node) for other in all_steps(patch.base, before)}
    for folder in dict.fromkeys(migration.folder for migration in edited):
        ordered = in_order(whole_history(patch.head, folder))
        # A squashed migration repeats what has already run.
        own = [new for new in ordered if new in edited and new.folder == folder and not new.replaces]
        steps = [other for other in all_steps(patch.head, own) if structure_key(other.node) not in known]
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
    name, tool = f"{step.table}.{step.column}", ordered[0].tool
    steps = all_steps(patch.head, ordered)
    earlier = steps[: steps.index(step)]
    if step.kind == "add":
        own = [other for other in earlier if module_of(other.node) is module_of(step.node)]
        if _runs(own, "delete from|truncate", step.table):
            return ""
        return f"{name} is added as NOT NULL with no {tool.default_option}, which fails if the table has rows"
    declared = [
        at for at, other in enumerate(earlier) if (other.table, other.column) == (step.table, step.column)
    ]
    said = [tool.stored_by(patch.head, earlier[at]).nullable for at in declared]
    # Alembic's history need not know a column, and may leave out what a step does not change.
    if not next(
        (was for was in reversed(said) if was is not None or tool.tracks_state), not tool.tracks_state
    ):
        return ""
    added = [at for at in declared if earlier[at].kind == "add"]
    if added and earlier[added[-1]].has_default:
        return ""
    since = earlier[added[-1] if added else 0 :]
    if any(
        other.kind in ("data", "unknown")
        and (module_of(other.node) is module_of(step.node) or step.column in module_of(other.node).text)
        for other in since
    ):
        return ""
    # SQL may fill the column before the step that declares it, in the same migration.
    fills = re.compile(rf"(?i)\bupdate\s+\S*{re.escape(step.table)}\W+set\W+{re.escape(step.column)}(_id)?\b")
    if added and fills.search(module_of(since[0].node).text):
        return ""
    return f"{name} becomes NOT NULL, and nothing fills it in the rows where it is NULL"


def _to_code(patch: Patch, step: Step, later: list[Step], migration: Migration) -> str:
    if step.kind not in ("drop", "rename", "delete", "rename-table") or step.new_name == step.table:
        return ""
    if any(
        (other.table, other.new_name or other.column) == (step.table, step.column)
        and other.kind in ("add", "rename", "create")
        for other in later
    ):
        return ""
    if any(other.new_name == step.table for other in later) or _runs(later, "create table", step.table):
        return ""
    verb = "renamed" if step.new_name else "dropped"
    model = migration.tool.model_at(patch.head, migration, step.table)
    if not step.column:
        return f"the table {step.table} is {verb}, but {model.name} still maps it" if model else ""
    name = f"{step.table}.{step.column}"
    if model and step.column in stored_columns(model):
        return f"{name} is {verb}, but {model.name} still declares it"
    old = migration.tool.model_at(patch.base, migration, step.table)
    column = stored_columns(old).get(step.column) if old else None
    attribute = column.name if column else step.column
    places = []
    if model and attribute not in model.columns:
        uses = column_uses(patch.head, model.symbol, attribute)
        # To set the attribute, or to list it where unknown names are ignored, does not reach the database.
        places = [span_of(use.node)[:2] for use in uses if use.kind != "written" and not use.is_ignored]
    places = places or _in_sql(patch.head, (model and model.table) or step.table, step.column)
    return f"{name} is {verb}, but {places[0][0]}:{places[0][1]} still uses it" if places else ""


def _runs(steps: list[Step], verbs: str, table: str) -> bool:
    """Whether one of the steps is such a statement in SQL, on the table."""
    statement = re.compile(rf"(?i)\b(?:{verbs})\b[^(;]*?(?<![a-z]){re.escape(table)}\b")
    texts = (string_of(node) or "" for step in steps if step.kind == "data" for node in ast.walk(step.node))
    return any(map(statement.search, texts))


def _in_sql(program: Program, table: str, column: str) -> list[tuple[str, int]]:
    """Statements in strings that name both. Those of tests may well fill an older schema."""
    naming = program.files.containing(table) & program.files.containing(column)
    paths = sorted(path for path in naming if not (may_be_migration(path) or program.layout.is_test(path)))
    names_table = re.compile(rf"\b(?:from|join|update|into)\s+\"?{re.escape(table)}\b", re.IGNORECASE)
    return [
        (module.path, node.lineno)
        for module in program.files.modules(paths)
        for number in module.chunks_with(column)
        for node in module.chunk(number).strings
        if (text := string_of(node) or "")
        and names_table.search(text)
        and re.search(rf"\b{re.escape(column)}\b", text)
        if re.match(r"\s*(?:select|update|insert|delete|with)\b", text, re.IGNORECASE)
    ]
