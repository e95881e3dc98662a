import pytest

from blastradius.frameworks.orm.sql import inserted_columns, parameters_in_condition
from blastradius.frameworks.orm.sql_schema import sql_references, table_statements
from tests.cases import program


@pytest.mark.parametrize(
    "text",
    [
        "-- s.sql --\nCREATE TABLE line (id serial, -- was; REFERENCES orders\n"
        "  o int REFERENCES public.orders (id) ON UPDATE CASCADE ON DELETE SET NULL);",
        "-- s.sql --\ncreate table `line` (id int auto_increment,\n"
        "  foreign key (o) references `orders` (id) on delete set null) engine=InnoDB;",
        "-- s.sql --\n/* CREATE TABLE old (o int REFERENCES orders); */ ALTER TABLE ONLY line\n"
        "  ADD CONSTRAINT k FOREIGN KEY (o) REFERENCES orders(id) ON DELETE SET NULL;",
        "-- db.py --\nrun('CREATE TABLE IF NOT EXISTS line (id INTEGER PRIMARY KEY AUTOINCREMENT, '\n"
        "    'o REFERENCES orders ON DELETE SET NULL)')",
    ],
)
def test_foreign_keys_in_each_dialect(text):
    (key,) = sql_references(program(text), "orders")
    assert (key.child, key.on_delete, key.line) == ("line", "SET_NULL", 2)


def test_columns_and_uniqueness_after_many_other_scripts():
    others = "".join(f"-- a{n}.sql --\nCREATE TABLE t{n} (id int);\n" for n in range(50))
    schema = "CREATE TABLE pay (sum numeric(8, 2), note text DEFAULT 'unique, a', ref text UNIQUE,"
    schema += "UNIQUE (sum, note))"
    (table,) = table_statements(program(f"{others}-- z.sql --\n{schema}"), "pay")
    assert [column.name for column in table.columns] == ["sum", "note", "ref"]
    assert sorted(map(sorted, table.unique_sets)) == [["note", "sum"], ["ref"]]


def test_a_statement_that_does_not_parse_is_recorded():
    head = program("-- s.sql --\nCREATE TABLE line (o int REFERENCES orders ((;")
    assert sql_references(head, "orders") == [] and head.unparsed == {"s.sql"}


def test_statements_that_write():
    assert inserted_columns("INSERT INTO pay (Sum, ref) VALUES (%s, %s)") == {"sum", "ref"}
    assert parameters_in_condition("UPDATE pay SET note = 'where ?', sum = %s WHERE id = %s") == 1


def test_a_renamed_constraint_is_not_a_gap():
    head = program("-- s.sql --\nALTER TABLE orders RENAME CONSTRAINT old TO new;")
    assert table_statements(head, "orders") == [] and not head.unparsed
