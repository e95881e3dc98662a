"""The text of the files that are not read as Python: configuration, SQL, templates and scripts."""

import re
from posixpath import basename

from blastradius.semantic.files import as_text
from blastradius.semantic.program import Program


def file_text(program: Program, path: str) -> str:
    """Empty if the revision has no such file."""
    return file_texts(program, [path])[path] if path in program.snapshot.files else ""


def paths_named(program: Program, pattern: str) -> list[str]:
    """The files whose name, without its folder, fits the regular expression."""
    fits = re.compile(pattern).fullmatch
    return [path for path in program.snapshot.files if fits(path.rpartition("/")[2])]


def file_texts(program: Program, paths: list[str]) -> dict[str, str]:
    """The texts by path, fetched in one exchange with git."""
    available = {path: as_text(content) for path, content in program.snapshot.read_available(paths)}
    return dict.fromkeys(paths, "") | available


def texts_named(program: Program, pattern: str) -> dict[str, str]:
    """The texts of the files of `paths_named`, but for those of the tests."""
    paths = paths_named(program, pattern)
    return file_texts(program, [path for path in paths if not program.layout.is_test(path)])


def uncommented_lines(text: str) -> list[str]:
    """The lines without their `#` comments."""
    return [re.sub(r"(?:^|\s)#.*", "", part) for part in text.split("\n")]


def is_dotenv(path: str) -> bool:
    """Whether it is a `.env` file or an example of one."""
    parts = basename(path).split(".")
    return "env" in parts and parts[-1] not in ("py", "js", "ts", "md", "rst", "txt", "html")
