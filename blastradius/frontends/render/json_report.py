"""The report as JSON, and back. Both directions follow the dataclasses of `model.report`."""

import json
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from blastradius.frontends.render.safe_text import inert_json
from blastradius.model.errors import BlastradiusError
from blastradius.model.report import SCHEMA_VERSION, Report

MAX_NUMBER = 2**31 - 1

# They have defaults, but without them any JSON object would open as a clean report.
_ESSENTIAL = ("schema_version", "findings")
_REMEDY = "Write one with `blastradius analyze --format json`."


def render(report: Report) -> str:
    return to_json(report) + "\n"


def to_json(report: Report, indent: int | None = 2) -> str:
    """The JSON text, without a final line end. With `indent=None` it is a single line."""
    return inert_json(to_data(report), indent)


def to_data(record: Any) -> Any:
    """A report, or any part of one, as dicts and lists."""
    if isinstance(record, tuple | list):
        return [to_data(item) for item in record]
    if is_dataclass(record):
        return {field.name: to_data(getattr(record, field.name)) for field in fields(record)}
    return record


def from_json(text: str | bytes) -> Report:
    """Opens a saved report, which may come from a stranger. Unknown fields are ignored."""
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BlastradiusError(f"the saved report is not JSON ({error}). {_REMEDY}") from error
    version = data.get("schema_version") if isinstance(data, dict) else None
    if type(version) is int and version != SCHEMA_VERSION:
        raise BlastradiusError(
            f"the saved report has schema version {version}, and this release reads {SCHEMA_VERSION}. "
            "Write and read it with the same release of blastradius."
        )
    report: Report = _decode(Report, data, "report")
    return report


@cache
def field_types(record: type) -> dict[str, Any]:
    return get_type_hints(record)


@cache
def required_fields(record: type) -> tuple[str, ...]:
    if record is Report:
        return _ESSENTIAL
    return tuple(f.name for f in fields(record) if f.default is MISSING and f.default_factory is MISSING)


def optional_of(shape: Any) -> Any:
    """The `X` of `X | None`, or None if the shape is no such union."""
    if get_origin(shape) not in (Union, UnionType):
        return None
    (present,) = (member for member in get_args(shape) if member is not NoneType)
    return present


def _decode(shape: Any, value: Any, where: str) -> Any:
    if present := optional_of(shape):
        return None if value is None else _decode(present, value, where)
    if get_origin(shape) is Literal:
        _expect(value in get_args(shape), where, f"one of {', '.join(get_args(shape))}")
    elif get_origin(shape) is tuple:
        _expect(type(value) is list, where, "a list")
        return tuple(_decode(get_args(shape)[0], item, f"{where}[{n}]") for n, item in enumerate(value))
    elif isinstance(shape, type) and is_dataclass(shape):
        return _decode_record(shape, value, where)
    elif shape is int:
        _expect(type(value) is int and 0 <= value <= MAX_NUMBER, where, f"a number from 0 to {MAX_NUMBER}")
    else:
        _expect(type(value) is shape, where, f"of type {shape.__name__}")
    return value


def _decode_record(record: type, value: Any, where: str) -> Any:
    _expect(type(value) is dict, where, "an object")
    for name in required_fields(record):
        _expect(name in value, f"{where}.{name}", "present")
    known = ((name, shape) for name, shape in field_types(record).items() if name in value)
    return record(**{name: _decode(shape, value[name], f"{where}.{name}") for name, shape in known})


def _expect(holds: bool, where: str, expected: str) -> None:
    if not holds:
        raise BlastradiusError(f"the saved report is not valid: {where} must be {expected}. {_REMEDY}")
