"""The names of the standard library, for hints. They come from the stubs that jedi ships, read as text."""

import re
from importlib.util import find_spec
from pathlib import Path


def standard_stubs() -> Path:
    """The folder of the stubs. jedi takes long to import, so it is only looked for."""
    jedi = find_spec("jedi")
    assert jedi and jedi.origin
    return Path(jedi.origin).with_name("third_party") / "typeshed" / "stdlib"


def standard_names(qualified: str) -> list[str]:
    """The members of a module, or the parameters of a function; empty if there is no such stub."""
    stubs, parts = standard_stubs(), qualified.split(".")
    if not all(map(str.isidentifier, parts)):
        return []
    for count in range(len(parts), -1, -1):
        module = stubs.joinpath(*parts[:count] or ["builtins"])
        if file := next(
            (file for file in (module.with_suffix(".pyi"), module / "__init__.pyi") if file.is_file()), None
        ):
            return _names_in(file.read_text(encoding="utf-8"), parts[count:])
    return []


def _names_in(text: str, inside: list[str]) -> list[str]:
    if not inside:
        return re.findall(r"(?m)^\s*(?:def |class )([a-zA-Z]\w*)", text)
    for cls in inside[:-1]:
        text = text.partition(f"class {cls}")[2]
    signature = text.partition(f"def {inside[-1]}(")[2].partition("->")[0]
    return re.findall(r"(\w+)(?:: |=)", signature)
