"""Keeps text from the analyzed repository from steering a terminal or a CI runner."""

import json
import re
from urllib.parse import quote

from blastradius.model.text import visible

# Runners obey `::name` at the start of a line, and `##[name` or `##vso[name` anywhere in it.
_LOG_COMMAND = re.compile(r"^\s*:(?=:)|##(?=\w*\[)", re.MULTILINE)


def plain(text: str) -> str:
    """The text as one inert line."""
    return without_log_commands(visible(text))


def without_log_commands(text: str) -> str:
    return _LOG_COMMAND.sub(r"\g<0> ", text)


def inert_json(data: object, indent: int | None = 2) -> str:
    """JSON that is safe to print to a log, and still decodes to the very same data."""
    return re.sub(r"##(?=\w*\[)", r"#\\u0023", json.dumps(data, indent=indent))


def url_path(path: str) -> str:
    return quote(path, errors="replace")
