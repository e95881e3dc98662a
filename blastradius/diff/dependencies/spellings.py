"""The dotted names of libraries that a file spells, found without parsing it."""

import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from blastradius.syntax.symbols import Module


class Spelling(NamedTuple):
    parts: tuple[str, ...]
    # How many of the first parts are imported as modules.
    modules: int
    # The word that the file uses for each part.
    words: tuple[str, ...]


def spellings_in(module: Module, top_levels: Set[str]) -> Iterator[Spelling]:
    """Its imports, and the attributes that it reads from what those bind."""
    for source in module.outline.imports:
        path, _, name = source.partition(":")
        if (parts := tuple(path.split(".")))[0] in top_levels:
            whole = (*parts, name) if name not in ("", "*") else parts
            yield Spelling(whole, len(parts), whole)
    bound = {name: name for name in top_levels if name in module.text}
    for symbol in module.symbols_of_kind("import"):
        source = next(binding.detail for binding in symbol.bindings if binding.kind == "import")
        if re.split("[.:]", source)[0] in top_levels:
            bound[symbol.name] = source
    for name, source in bound.items():
        start, word = tuple(re.split("[.:]", source)), re.escape(name)
        modules = source.partition(":")[0].count(".") + 1
        yield Spelling(start, modules, (name,) * len(start))
        for chain in set(re.findall(rf"""{word}(?<![\w."']{word})((?:\.\w+)+)""", module.text)):
            rest = tuple(chain.split(".")[1:])
            yield Spelling((*start, *rest), modules, (*(name,) * len(start), *rest))
