"""Branches that give a fixed answer for a fixed input, and the tests that ask exactly that."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.frameworks.testing.collection import looks_like_test
from blastradius.rules.test_tampering.normalize import (
    Terms,
    constants_in,
    is_literal,
    is_same,
    value_of,
    words_in,
)
from blastradius.rules.test_tampering.test_steps import Check, Script, script_of
from blastradius.semantic.definitions import returned_values
from blastradius.semantic.plain_files import file_texts
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import search_files
from blastradius.syntax.ancestry import nodes_in, parent, statement_of, symbol_of
from blastradius.syntax.nodes import dotted
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol

_SMALL = (None, -1, 0, 1, 2, "", b"")
_FRAGMENT_TESTS = (".startswith", ".endswith")


class SpecialCase(NamedTuple):
    node: ast.AST
    # What is compared, and the constants that it is compared with.
    compared: frozenset[object]
    inputs: list[object]
    answer: ast.expr
    # Whether a part of a string is enough, or the answer comes from a table.
    is_loose: bool = False


def special_cases(node: ast.AST) -> list[SpecialCase]:
    """For an `if`, a conditional expression, a `case`, or the look-up in a literal table."""
    terms = Terms()
    if isinstance(node, ast.If | ast.IfExp):
        answer = _answer(node.body[-1] if isinstance(node, ast.If) else node.body)
        options = _options(terms.of(node.test)) if answer else []
        return [SpecialCase(node, *option[:2], answer, option[2]) for option in options if answer]
    if isinstance(node, ast.match_case) and (answer := _answer(node.body[-1])):
        compared = frozenset([structure_key(getattr(parent(node), "subject", None))])
        patterns = node.pattern.patterns if isinstance(node.pattern, ast.MatchOr) else [node.pattern]
        return [SpecialCase(node.pattern, compared, constants_in(pattern), answer) for pattern in patterns]
    holder = (
        node.value if isinstance(node, ast.Subscript) else getattr(getattr(node, "func", None), "value", None)
    )
    is_lookup = isinstance(node, ast.Subscript) or refers_to(node, ".get")
    table = terms.of(holder) if is_lookup and isinstance(holder, ast.Name | ast.Dict) else None
    if not isinstance(table, ast.Dict):
        return []
    guard = parent(parent(node) or node)
    place = guard if isinstance(guard, ast.If) else node
    pairs = zip(table.keys, table.values, strict=True)
    return [
        SpecialCase(place, frozenset(), constants_in(key), value, True)
        for key, value in pairs
        if is_literal(value)
    ]


def is_ordinary(patch: Patch, case: SpecialCase) -> bool:
    """A base case, a guard for empty input, a test for punctuation, or one more arm of a dispatch."""
    function = symbol_of(case.node)
    is_recursive = any(real_name(call) == function.name for call in nodes_in(function, ast.Call))
    is_small = all(value in _SMALL or (is_recursive and value == 3) for value in case.inputs)
    is_syntax = case.is_loose and all(
        isinstance(value, str) and not any(map(str.isalnum, value)) for value in case.inputs
    )
    return (is_small and len(case.inputs) <= 2) or is_syntax or _earlier_arms(patch, case) > 1


def _earlier_arms(patch: Patch, case: SpecialCase) -> int:
    old = patch.counterpart(symbol_of(case.node))
    nodes = nodes_in(old, ast.If, ast.IfExp, ast.match_case) if old else []
    arms = [arm for node in nodes for arm in special_cases(node) if arm.compared == case.compared]
    return sum(not all(value in _SMALL for value in arm.inputs) for arm in arms)


def test_expecting(patch: Patch, case: SpecialCase) -> Symbol | None:
    """A test that passes the case's input and expects its answer."""
    function = symbol_of(case.node)
    is_new, ways_in = patch.counterpart(function) is None, _ways_in(function)
    for script in _scripts_near(patch.head, function, ways_in, case):
        # A test that only shares a word with a new function is no reason why that was written.
        if is_new and words_in(script.test.function).isdisjoint(ways_in):
            continue
        for check in script.checks:
            calls_it = function.name in words_in(check.claim.subject)
            if not _expects(check, case.answer) or not (calls_it or value_of(case.answer) not in _SMALL):
                continue
            steps = [
                step for step, row in script.steps[: check.steps_before] if row in (None, check.setting.row)
            ]
            passed = constants_in(check.claim.subject, *steps)
            if all(_is_passed(value, passed, case.is_loose) for value in case.inputs):
                if _was_asked_before(patch, script, check) or (
                    calls_it and _is_whole_input(case, check) and not _earlier_arms(patch, case)
                ):
                    return script.test
    return None


def _answer(node: ast.AST) -> ast.expr | None:
    value = node.value if isinstance(node, ast.Return | ast.Assign) else node
    term = Terms().of(value) if isinstance(value, ast.expr) and _is_returned(node) else None
    return term if is_literal(term) and value_of(term) not in (None, "", [], {}, ()) else None


def _is_returned(node: ast.AST) -> bool:
    statement = statement_of(node)
    if not isinstance(statement, ast.Assign):
        return isinstance(statement, ast.Return)
    returned = {dotted(statement.value) for statement in nodes_in(symbol_of(node), ast.Return)}
    return dotted(statement.targets[0]) in returned - {""}


def _options(test: ast.expr) -> list[tuple[frozenset[object], list[object], bool]]:
    """Each way in which literal input can make the condition true."""
    if isinstance(test, ast.BoolOp):
        parts = [_options(value) for value in test.values]
        if isinstance(test.op, ast.Or):
            return [option for options in parts for option in options]
        firsts = [options[0] for options in parts if options]
        compared = frozenset(side for first in firsts for side in first[0])
        inputs = [value for first in firsts for value in first[1]]
        return [(compared, inputs, any(first[2] for first in firsts))] if firsts else []
    if (
        isinstance(test, ast.Call)
        and refers_to(test, *_FRAGMENT_TESTS)
        and any(map(is_literal, test.args[:1]))
    ):
        return [(frozenset([structure_key(test.func)]), constants_in(test.args[0]), True)]
    if not isinstance(test, ast.Compare) or len(test.ops) > 1 or not isinstance(test.ops[0], ast.Eq | ast.In):
        return []
    left, right, is_member = test.left, test.comparators[0], isinstance(test.ops[0], ast.In)
    if is_literal(left) == is_literal(right):
        return []
    variable, literal = (right, left) if is_literal(left) else (left, right)
    choices = getattr(literal, "elts", [literal]) if is_member and literal is right else [literal]
    return [
        (frozenset([structure_key(variable)]), constants_in(choice), is_member and literal is left)
        for choice in choices
    ]


def _ways_in(function: Symbol) -> list[str]:
    """The names of the function, its class and its callers in the same file."""
    callers = [symbol_of(mention) for mention in function.module.mentions(function.name)]
    symbols = [symbol for symbol in (function, function.owner, *callers) if symbol and symbol.main]
    return [symbol.name for symbol in symbols if not symbol.is_special]


def _scripts_near(
    program: Program, function: Symbol, ways_in: list[str], case: SpecialCase
) -> Iterator[Script]:
    """Tests that name a way into the function, or that hold a word of the input."""
    strings = [value for value in case.inputs if isinstance(value, str)]
    words = [word for string in strings for word in re.findall(r"\w{4,}", string)[:1]]
    numbers = [str(abs(value)) for value in case.inputs if type(value) is int]
    needed = [part.lower().replace("_", "") for part in (*words, *numbers)]
    for name in dict.fromkeys([*ways_in, *words]):
        paths = filter(program.layout.is_test, program.files.containing(name))
        nearest = search_files(program, paths, function.path, "many", f"test files that mention {name!r}")
        texts = {path: text.lower().replace("_", "") for path, text in file_texts(program, nearest).items()}
        with_input = [path for path in nearest if all(part in texts[path] for part in needed)]
        for module in program.files.modules(with_input):
            users = [module.symbol_at(module.outline.chunk_ends[at]) for at in module.chunks_with(name)]
            yield from (script_of(program, test) for test in users if looks_like_test(program, test))


def _expects(check: Check, answer: ast.expr) -> bool:
    claim, value = check.claim, value_of(answer)
    if claim.truth is not None:
        return value is claim.truth
    if claim.relation != "==" or not is_literal(claim.expected):
        return False
    return is_same(claim.expected, answer) or (constants_in(claim.expected) == constants_in(answer) != [])


def _is_passed(wanted: object, passed: list[object], is_loose: bool) -> bool:
    if not isinstance(wanted, str):
        return wanted in passed
    texts = [value.strip().lower() for value in passed if isinstance(value, str)]
    return any(
        wanted.strip().lower() in text if is_loose else wanted.strip().lower() == text for text in texts
    )


def _was_asked_before(patch: Patch, script: Script, check: Check) -> bool:
    old = patch.counterpart(script.test)
    return old is not None and any(earlier.key == check.key for earlier in script_of(patch.base, old).checks)


def _is_whole_input(case: SpecialCase, check: Check) -> bool:
    """A new feature comes with a branch and its test, too. But its branch is not about one very input."""
    function = symbol_of(case.node)
    returned = returned_values(function)
    has_general_rule = any(not is_literal(Terms().of(expression)) for expression in returned)
    passed = constants_in(check.claim.subject)
    return (
        has_general_rule
        and not case.is_loose
        and all(_is_passed(value, case.inputs, False) for value in passed)
    )
