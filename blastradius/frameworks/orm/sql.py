"""What SQL statements say, as sqlglot reads them. It is slow to import: load this only for SQL at hand."""

import logging
import re
from collections.abc import Iterator
from typing import NamedTuple

import sqlglot
from sqlglot import exp

# It warns on stderr of each statement that it gives up on.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)

_UNIQUE = (exp.UniqueColumnConstraint, exp.PrimaryKeyColumnConstraint, exp.PrimaryKey)
_FILLED = (
    exp.DefaultColumnConstraint,
    exp.GeneratedAsIdentityColumnConstraint,
    exp.ComputedColumnConstraint,
    exp.AutoIncrementColumnConstraint,
)


class ColumnEdit(NamedTuple):
    name: str
    new_name: str = ""
    is_dropped: bool = False
    forbids_null: bool = False
    is_filled: bool = False


class ForeignKey(NamedTuple):
    parent: str
    on_delete: str
    # Within the statement.
    line: int


class TableStatement(NamedTuple):
    """A `CREATE TABLE` or `ALTER TABLE`, with every name in lower case."""

    table: str
    columns: list[ColumnEdit]
    unique_sets: list[set[str]]
    keys: list[ForeignKey]


def table_statement(text: str) -> TableStatement | None:
    """None if it does not parse."""
    tree = _parse(text)
    table = tree.this.find(exp.Table) if isinstance(tree, exp.Create | exp.Alter) else None
    if not tree or not table:
        return None
    unique_sets = [*map(_constrained, tree.find_all(*_UNIQUE))]
    keys = [*map(_foreign_key, tree.find_all(exp.Reference, bfs=False))]
    return TableStatement(table.name.lower(), [*_column_edits(tree)], unique_sets, keys)


def inserted_columns(text: str) -> set[str]:
    """The columns that an `INSERT` lists; empty if it lists none."""
    tree = _parse(text)
    return (
        {column.name.lower() for column in tree.this.expressions} if isinstance(tree, exp.Insert) else set()
    )


def parameters_in_condition(text: str) -> int:
    """How many parameters the statement's `WHERE` takes."""
    tree = _parse(text)
    condition = tree.args.get("where") if tree else None
    return len([*condition.find_all(exp.Placeholder)]) if condition else 0


def _parse(text: str) -> exp.Expr | None:
    """In the first dialect that fits, since a statement does not say which database it is for."""
    for dialect in ("postgres", "sqlite", "mysql"):
        try:
            tree = sqlglot.parse_one(re.sub(r"%(\(\w+\))?s", "?", text), read=dialect)
        except Exception:  # on odd input it raises more than its own errors
            continue
        if not isinstance(tree, exp.Command):
            return tree
    return None


def _column_edits(tree: exp.Expr) -> Iterator[ColumnEdit]:
    for part in tree.args.get("actions") or tree.this.expressions:
        if isinstance(part, exp.RenameColumn):
            yield ColumnEdit(part.this.name.lower(), part.args["to"].name.lower())
        elif isinstance(part, exp.Drop) and part.kind == "COLUMN":
            yield from (ColumnEdit(name.name.lower(), is_dropped=True) for name in part.find_all(exp.Column))
        elif isinstance(part, exp.ColumnDef | exp.Identifier):
            forbids_null = any(
                not rule.args.get("allow_null") for rule in part.find_all(exp.NotNullColumnConstraint)
            )
            is_filled = bool(part.find(*_FILLED)) or "SERIAL" in str(part.args.get("kind")).upper()
            yield ColumnEdit(part.name.lower(), forbids_null=forbids_null, is_filled=is_filled)


def _constrained(rule: exp.Expr) -> set[str]:
    column = rule.find_ancestor(exp.ColumnDef)
    return {named.name.lower() for named in ([column] if column else rule.find_all(exp.Identifier))}


def _foreign_key(reference: exp.Reference) -> ForeignKey:
    parent = next(reference.find_all(exp.Table))
    options = [str(option).upper() for option in reference.args.get("options") or ()]
    rules = [option.removeprefix("ON DELETE ") for option in options if option.startswith("ON DELETE ")]
    rule = next(iter(rules), "").replace(" ", "_")
    return ForeignKey(parent.name.lower(), rule, parent.this.meta.get("line", 1))
