"""The JSON Schema of the report, derived from the dataclasses of `model.report`."""

from dataclasses import is_dataclass
from inspect import cleandoc
from typing import Any, Literal, get_args, get_origin

from blastradius.frontends.render.json_report import MAX_NUMBER, field_types, optional_of, required_fields
from blastradius.model import report

Schema = dict[str, Any]

_SCALARS: dict[type, Schema] = {
    str: {"type": "string"},
    bool: {"type": "boolean"},
    int: {"type": "integer", "minimum": 0, "maximum": MAX_NUMBER},
}


def report_schema() -> Schema:
    """Objects stay open, because later releases may add fields."""
    definitions: dict[str, Schema] = {}
    root = _record_schema(report.Report, definitions)
    root["properties"]["schema_version"] = {"const": report.SCHEMA_VERSION}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "blastradius report",
        **root,
        "$defs": definitions,
    }


def _record_schema(record: type, definitions: dict[str, Schema]) -> Schema:
    return {
        "description": " ".join(cleandoc(record.__doc__ or "").split()),
        "type": "object",
        "required": list(required_fields(record)),
        "properties": {name: _schema(shape, definitions) for name, shape in field_types(record).items()},
    }


def _schema(shape: Any, definitions: dict[str, Schema]) -> Schema:
    if present := optional_of(shape):
        return {"anyOf": [_schema(present, definitions), {"type": "null"}]}
    if get_origin(shape) is Literal:
        return {"enum": list(get_args(shape))}
    if get_origin(shape) is tuple:
        return {"type": "array", "items": _schema(get_args(shape)[0], definitions)}
    if isinstance(shape, type) and is_dataclass(shape):
        definitions[shape.__name__] = _record_schema(shape, definitions)
        return {"$ref": f"#/$defs/{shape.__name__}"}
    return _SCALARS[shape]
