"""A Jupyter notebook's code, each line on the line where it stands in the JSON file."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from blastradius.syntax.facts.outline import UnreadableError

_OPENING = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*(?:"|<<<<<<<)')
_OWN_KEY = re.compile(rb'"(?:cells|nbformat)"\s*:')
_SOURCE_KEY = re.compile(r'"source"\s*:\s*')
_BETWEEN_ITEMS = re.compile(r"[\s,\[]*")
_LINE_END = re.compile(r"\r\n?")
# Any other cell magic makes the cell a text in some other language.
_FOREIGN_CELL = re.compile(r"\s*%%(?!(?:time|timeit|capture|prun|debug|memit|python3?|ipytest)\b)")
_RUNS_CODE = re.compile(r"([ \t]*)(%(?:time|timeit|prun|memit)(?: +-[nrpsl] ?\w+| +-\w+)* +)(?=\w)")
_CAPTURED = re.compile(r"([ \t]*[\w., ]+= *)(?:!|%[A-Za-z])")
_MAGIC = re.compile(r"([ \t]*)(?:!(?!=)|%%?[A-Za-z]|\?|[\w.*]+\?+\s*$|(?:pip|conda|cd|ls) +[\w~/.-])")


class Cell(NamedTuple):
    first_line: int
    lines: list[str]


def is_notebook(content: bytes) -> bool:
    """Whether the bytes look like a Jupyter notebook."""
    return bool(_OPENING.match(content) and _OWN_KEY.search(content))


def code_cells(content: bytes) -> list[Cell]:
    """Where the JSON has several lines of code on one line, those that follow are pushed down."""
    try:
        text = content.decode("utf-8-sig")
        notebook = json.loads(text)
        if "worksheets" in notebook:
            raise UnreadableError("a notebook in format 3 or older; save it with a current Jupyter")
        return list(_placed(text, notebook["cells"])) if _is_python(notebook.get("metadata") or {}) else []
    except json.JSONDecodeError as error:
        cause = "merge conflict markers" if text.startswith("<<<<<<<", error.pos) else "invalid JSON"
        raise UnreadableError(f"a notebook with {cause} at line {error.lineno}") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise UnreadableError("not a notebook as Jupyter writes it") from error


def laid_out(cells: list[Cell]) -> str:
    """The cells' code as one text, with each cell at its line in the notebook."""
    lines: list[str] = []
    for cell in cells:
        lines += [""] * (cell.first_line - 1 - len(lines)) + cell.lines
    return "\n".join([*lines, ""])


def without_magics(lines: list[str]) -> list[str]:
    """IPython's own lines as statements that do nothing. Code that is being timed stays at its column."""
    plain, is_continued = [], False
    for line in lines:
        if is_continued:
            plain.append("")
        elif timed := _RUNS_CODE.match(line):
            plain.append(timed[1] + "0;".ljust(len(timed[2])) + line[timed.end() :])
            continue
        elif captured := _CAPTURED.match(line):
            plain.append(captured[1] + "_")
        elif magic := _MAGIC.match(line):
            plain.append(magic[1] + "0")
        else:
            plain.append(line)
            continue
        is_continued = line.endswith("\\")
    return plain


def _is_python(metadata: dict[str, Any]) -> bool:
    kernel, language = metadata.get("kernelspec") or {}, metadata.get("language_info") or {}
    return "python" in str(kernel.get("language") or language.get("name") or "python").lower()


def _placed(text: str, cells: list[dict[str, Any]]) -> Iterator[Cell]:
    keys, decoder = _SOURCE_KEY.finditer(text), json.JSONDecoder()
    line, counted, free_line = 1, 0, 1
    for cell in (entry for entry in cells if "source" in entry):
        # Metadata and outputs may have keys of this name too.
        key = next(
            (match for match in keys if decoder.raw_decode(text, match.end())[0] == cell["source"]), None
        )
        code = "".join(cell["source"])
        if cell.get("cell_type") != "code" or not code or _FOREIGN_CELL.match(code):
            continue
        if key and (gap := _BETWEEN_ITEMS.match(text, key.end())):
            line, counted = line + text.count("\n", counted, gap.end()), gap.end()
        lines = _LINE_END.sub("\n", code.encode(errors="replace").decode()).removesuffix("\n").split("\n")
        first_line = max(line, free_line)
        free_line = first_line + len(lines)
        yield Cell(first_line, lines)
