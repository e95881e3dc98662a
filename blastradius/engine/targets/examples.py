"""The existing test that a new one can be copied from."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from blastradius.engine.targets.homes import subject_words
from blastradius.frameworks.testing.collection import looks_like_test
from blastradius.model.report import Case
from blastradius.semantic.definitions import decorated_source_of
from blastradius.semantic.layout import shared_depth, stem_of
from blastradius.semantic.program import Program
from blastradius.syntax.symbols import Symbol

_MOST_TESTS = 12
_MOST_COMPARED = 60


def closest_first(tests: list[Symbol], symbol: Symbol) -> list[Symbol]:
    """Those that are named after the symbol or lie near it, and otherwise in the given order."""
    own = _words(symbol)
    return sorted(tests, key=lambda test: -len(own & _words(test)) - shared_depth(test.path, symbol.path))


def tests_about(program: Program, path: str, symbol: Symbol) -> list[Symbol]:
    """The file's tests that spell the symbol or its class, or else its first ones."""
    module = program.module(path)
    if not module:
        return []
    names = dict.fromkeys([symbol.name, symbol.qualname.partition(".")[0]])
    lines = [line for name in names for line in islice(module.lines_with(name, ""), _MOST_TESTS)]
    spelling = [
        test for test in dict.fromkeys(map(module.symbol_at, lines)) if looks_like_test(program, test)
    ]
    functions = spelling or module.symbols_of_kind("function")[:_MOST_TESTS]
    return [test for test in closest_first(functions, symbol) if looks_like_test(program, test)]


def most_alike(tests: Sequence[Symbol], symbol: Symbol, cases: Sequence[Case]) -> Symbol | None:
    """The test that spells most of the cases' code. A word that many tests spell counts little."""
    told = " ".join(f"{case.condition} {case.outcome}" for case in cases)
    code = " ".join([symbol.name, *re.findall(r"`[^`]*`|(?<=status )\d+", told)])
    wanted = set(re.findall(r"\w{3,}", code))
    spelled = {
        test: sorted(wanted.intersection(re.findall(r"\w+", decorated_source_of(test))))
        for test in tests[:_MOST_COMPARED]
    }
    spellers = Counter(word for words in spelled.values() for word in words)
    return max(spelled, key=lambda test: sum(1 / spellers[word] for word in spelled[test]), default=None)


def _words(symbol: Symbol) -> frozenset[str]:
    return subject_words(f"{stem_of(symbol.path)} {symbol.qualname}")
