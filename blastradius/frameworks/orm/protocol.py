"""What an ORM and its migration tool must answer, and the records that they answer with."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from posixpath import dirname
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from blastradius.semantic.program import Program
from blastradius.syntax.nodes import argument
from blastradius.syntax.symbols import Module, Symbol

if TYPE_CHECKING:
    from blastradius.frameworks.orm.models import Model

RelationKind = Literal["foreign-key", "many-to-many", "relationship"]
# `data` runs SQL or Python, and so may do anything; `constraint` is an index, a key or a uniqueness rule.
StepKind = Literal[
    "create", "delete", "rename-table", "add", "drop", "rename", "alter", "constraint", "data", "unknown"
]


class Stored(NamedTuple):
    """What the database knows of a column; None for each part that we cannot read."""

    type: str | None = None
    # A length, or a precision and a scale.
    sizes: tuple[object, ...] | None = None
    nullable: bool | None = None
    unique: bool | None = None
    primary_key: bool | None = None


class Column(NamedTuple):
    """A stored field. A Django many-to-many field counts, since it takes a migration."""

    name: str
    # The class variable, which may be a base class's or a mixin's.
    symbol: Symbol
    # Empty if computed.
    db_name: str
    # None where an annotation alone declares the column.
    call: ast.Call | None
    primary_key: bool
    unique: bool
    # The calls that `Annotated` adds, which give what `call` does not. The nearest is first.
    templates: tuple[ast.Call, ...] = ()

    @property
    def calls(self) -> list[ast.Call]:
        return [*filter(None, [self.call]), *self.templates]

    def option(self, keyword: str) -> ast.expr | None:
        return next(filter(None, (argument(call, keyword) for call in self.calls)), None)


class Relation(NamedTuple):
    """A foreign key or many-to-many field, or SQLAlchemy's `relationship()`."""

    name: str
    symbol: Symbol
    kind: RelationKind
    call: ast.Call
    # A class, a class's name (`"shop.Order"`, `"self"`), or for SQLAlchemy's foreign key `"table.column"`.
    points_at: ast.expr | None
    # `CASCADE`, `SET_NULL`, `PROTECT` ...; empty if the database is told nothing.
    on_delete: str = ""
    # `related_name`, `backref` or `back_populates`.
    reverse_name: str = ""
    # Whether the ORM deletes the related rows with this one, and this one with the related row.
    deletes_related: bool = False
    dies_with_related: bool = False
    # Whether it deletes a row that is taken out of the collection; None if that is not written out.
    deletes_orphans: bool | None = None
    # Whether it leaves the rows that it has not loaded to the database.
    is_passive: bool = False
    # Whether it only reads, and so does nothing to the related rows.
    is_view: bool = False
    # The table between the two of a many-to-many relationship.
    through: ast.expr | None = None


Declared = tuple[Column | None, Relation | None]


class Orm(Protocol):
    """Django's ORM, SQLAlchemy or SQLModel."""

    # Whether writes wait for a commit, and queries name columns by attributes rather than by strings.
    has_session: bool
    # Whether a constructor refuses a keyword that is no column.
    checks_keywords: bool
    # The kind of relation whose attribute holds the related row.
    row_relation: RelationKind

    @property
    def migrations(self) -> MigrationTool: ...

    def is_model(self, program: Program, cls: Symbol) -> bool:
        """Whether the class is one of its models, an abstract one or a mixin of columns."""

    def declared_by(self, program: Program, member: Symbol) -> Declared:
        """The column and the relation that a member of a model, or of one of its bases, declares."""

    def table(self, model: Model) -> str | None:
        """Empty if the name is computed; None if the class is mapped to no table."""

    def is_abstract(self, model: Model) -> bool:
        """Whether the class only hands columns down."""

    def stored(self, program: Program, column: Column) -> Stored: ...


class Dependency(NamedTuple):
    # The app's label; empty for Alembic.
    app: str
    name: str
    node: ast.AST


class Migration(NamedTuple):
    tool: MigrationTool
    module: Module
    # The file's stem for Django, the revision for Alembic.
    name: str
    # Where it says what it builds on.
    anchor: Symbol
    dependencies: list[Dependency]
    # Whether all of those are written out.
    is_plain: bool
    is_branch: bool = False
    app: str = ""
    # Squashed migrations that this one stands in for, and those that must come after it.
    replaces: tuple[Dependency, ...] = ()
    precedes: tuple[Dependency, ...] = ()

    @property
    def folder(self) -> str:
        return dirname(self.module.path)

    @property
    def parents(self) -> list[str]:
        """The migrations of its own app that it builds on."""
        return [dependency.name for dependency in self.dependencies if dependency.app == self.app]


class Step(NamedTuple):
    """What a migration does to one table or column, on its way up."""

    kind: StepKind
    node: ast.expr
    # As `table_key` and `column_key` spell them. Empty if computed.
    table: str = ""
    column: str = ""
    new_name: str = ""
    # Whether the column must now have a value, and the step gives existing rows none.
    lacks_value: bool = False
    # Whether the step only changes what the tool believes the schema to be.
    is_state_only: bool = False
    # The call that says what the column is from now on.
    definition: ast.Call | None = None
    # Whether existing rows get a value when the column is added.
    has_default: bool = False


class MigrationTool(Protocol):
    """Django's migrations or Alembic."""

    # Whether migrations restate every table and column in full, rather than only edit the database.
    tracks_state: bool
    # The option that gives existing rows a value.
    default_option: str

    def read(self, program: Program, module: Module) -> Migration | None:
        """The file as one of this tool's migrations."""

    def steps(self, program: Program, module: Module) -> Iterator[Step]: ...

    def stored_by(self, program: Program, step: Step) -> Stored:
        """What the step says of its column."""

    def folders_for(self, model: Model) -> list[str]:
        """Where the model's migrations are."""

    def table_key(self, model: Model) -> str:
        """The name under which migrations know the model."""

    def column_key(self, column: Column) -> str: ...

    def model_at(self, program: Program, migration: Migration, table: str) -> Model | None:
        """The model that has this `table_key` in the migration's history."""
