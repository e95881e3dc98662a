"""The modules that may skip themselves while they are imported, and then have no tests to name."""

import ast
from collections.abc import Iterator

from blastradius.engine.selection.importers import importers
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import call_of, parent, symbol_of
from blastradius.syntax.symbols import Symbol

# A word that a file must hold, and the name that skips.
_SKIPS = (("importorskip", "importorskip"), ("allow_module_level", "skip"), ("SkipTest", "SkipTest"))


@memoized
def skipping_modules(program: Program) -> frozenset[str]:
    """Those that skip at their top, through a helper, or by importing one that does."""
    places = list(dict.fromkeys(symbol for word, name in _SKIPS for symbol in _running(program, word, name)))
    seen = set(places)
    for place in places:
        if place.kind != "function":
            onward = [module.scope for module in program.files.modules(importers(program, place.path))]
        elif place.parent and place.parent.kind == "module":
            onward = list(_running(program, place.name, place.name))
        else:
            continue
        places += [symbol for symbol in dict.fromkeys(onward) if symbol not in seen]
        seen.update(onward)
    return frozenset(symbol.path for symbol in places if symbol.kind != "function")


def _running(program: Program, word: str, name: str) -> Iterator[Symbol]:
    """The functions, class bodies and modules that call or raise the name."""
    for module in program.files.modules(sorted(program.files.containing(word))):
        mentions = module.mentions(name)
        aliases = [
            mention.asname for mention in mentions if isinstance(mention, ast.alias) and mention.asname
        ]
        for node in (*mentions, *(mention for alias in aliases for mention in module.mentions(alias))):
            if (call_of(node) or isinstance(parent(node), ast.Raise)) and not symbol_of(node).is_local:
                yield symbol_of(node)
