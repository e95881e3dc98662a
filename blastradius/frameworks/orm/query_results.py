"""What a query gives, where that is not the row for which code takes it."""

import ast

from blastradius.frameworks.orm.models import model_of
from blastradius.semantic.inference.values import Container, External, Instance
from blastradius.semantic.program import SHALLOW, Program

_NARROW = frozenset("filter exclude all order_by select_related prefetch_related".split())
# Fields that share their name with a member of a query or a tuple.
_SHARED = frozenset("count index first last values query model db ordered latest earliest dates".split())


def taken_for_a_row(program: Program, read: ast.Attribute) -> str:
    """For a model's field that is read from the result of a query: what that result is instead."""
    if read.attr in _SHARED or not isinstance(read.value, ast.Name | ast.Call):
        return ""
    values = program.values(read.value, SHALLOW)
    match values:
        case [External(name, cls)] if cls and ".objects." in name and name.endswith("()"):
            given = "a query" if name.removesuffix("()").rpartition(".")[2] in _NARROW else ""
        case [Container("tuple", [[Instance(cls)], _])]:
            given = "a pair"
        case _:
            return ""
    model = model_of(program, cls) if given and cls else None
    return given if model and read.attr in (*model.columns, *model.relations, "pk", "id") else ""
