"""The stand-ins that tests put in the place of a function."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.semantic.inference.values import Function, Literal
from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_texts
from blastradius.semantic.program import Program
from blastradius.semantic.references.uses import Budget, Use
from blastradius.syntax.ancestry import call_of, chunk_of, decorated_by, defined_by, module_of, parent
from blastradius.syntax.chunks import Chunk
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.flow import assigned_expressions
from blastradius.syntax.nodes import FunctionNode, argument
from blastradius.syntax.qualified import key_of, real_name, refers_to
from blastradius.syntax.signatures import Signature
from blastradius.syntax.symbols import Symbol

_PATCHERS = ("unittest.mock.patch", ".patch", ".object", ".setattr", "builtins.setattr")
_CHECKS = re.compile(r"assert_(any_call|any_await|(called|awaited)(_once)?_with)")
_MARKS_A_DOUBLE = re.compile(r"Fake|Stub|Dummy|Mock|Spy|Recording|InMemory|Test|Null|Failing|_")
# What follows a name where it is patched, assigned or set up as a mock.
_AFTER_A_REPLACED_NAME = r"""(?:["']|\s*=(?!=)|\s*\.\s*(?:return_value|side_effect|assert_))"""


class Fake(NamedTuple):
    """A written function that runs in the original's place."""

    node: FunctionNode | ast.Lambda
    # Whether it gets `self` or `cls` before the call's arguments.
    takes_receiver: bool
    # False for a `side_effect`, whose mock decides whether the result must be awaited.
    is_direct: bool = True


class StandIn(NamedTuple):
    fakes: list[Fake]
    # What a mock is told to return.
    results: list[ast.expr]
    # Calls such as `mock.assert_called_with(...)`.
    checks: list[ast.Call]
    # A `Mock(...)` that the test makes itself, and that `patch` cannot fit to the original.
    made: ast.Call | None = None


def stand_ins(program: Program, function: Symbol) -> Iterator[StandIn]:
    for use in _uses_in_tests(program, function):
        above = parent(use.node)
        if use.confidence == "possible":
            continue
        if use.kind == "write" and isinstance(above, ast.Assign) and isinstance(use.node, ast.Attribute):
            yield _stand_in(program, above.value, [], _is_on_class(program, function, use.node.value))
        elif use.kind == "string" and isinstance(above, ast.Call) and refers_to(above, *_PATCHERS):
            position = int(above.args[1:2] == [use.node])
            on_class = _is_on_class(program, function, above.args[0] if position else None)
            new = argument(above, "new", position + 1) or argument(above, "value")
            yield _stand_in(program, new or above, _handles(above), on_class)
        elif use.kind == "reference" and isinstance(use.node, ast.expr):
            yield _configured(program, [use.node], False)  # `gateway.charge.return_value = ...`
    yield from (StandIn([Fake(double, True)], [], []) for double in _doubles(program, function))


def _uses_in_tests(program: Program, function: Symbol) -> list[Use]:
    """Tests mostly just call a method with a name such as `get`, and those need not be parsed."""
    name = function.name
    if function.owner and name.isascii():
        only_those = Budget(0, 0, 0, 0, _chunks_replacing(program, name), follows_values=False)
        return program.search(function, only_those).uses
    return program.uses(
        function, lambda node: program.layout.is_test(module_of(node).path) and not call_of(node)
    )


@memoized
def _chunks_replacing(program: Program, name: str) -> tuple[Chunk, ...]:
    tests = program.files.containing(name, WordContext.AFTER_DOT, WordContext.AFTER_QUOTE)
    texts = file_texts(program, sorted(filter(program.layout.is_test, tests)))
    replaced = re.compile(name + _AFTER_A_REPLACED_NAME)
    return tuple(
        module.chunk_at(module.text.count("\n", 0, match.start()) + 1)
        for module in program.files.modules(path for path in texts if replaced.search(texts[path]))
        for match in replaced.finditer(module.text)
        if module.text[match.start() - 1] in ".\"'"
    )


def _stand_in(program: Program, value: ast.expr, handles: list[ast.expr], on_class: bool) -> StandIn:
    if fakes := _functions(program, value, on_class, True):
        return StandIn(fakes, [], [])
    made = [value] if not isinstance(value, ast.Name) else assigned_expressions(value)
    call = next((expression for expression in made if isinstance(expression, ast.Call)), None)
    is_mock = real_name(call).endswith("Mock")  # projects derive their own
    if call is None or not (is_mock or refers_to(call, *_PATCHERS)):
        return StandIn([], [], [])
    gets_receiver = on_class and argument(call, "autospec") is not None
    found = _configured(program, [*handles, *_mentions(value)], gets_receiver)
    if effect := argument(call, "side_effect"):
        found.fakes.extend(_functions(program, effect, gets_receiver, False))
    found.results.extend(filter(None, [argument(call, "return_value")]))
    return found._replace(made=call if is_mock else None, checks=[] if gets_receiver else found.checks)


def _configured(program: Program, handles: list[ast.expr], gets_receiver: bool) -> StandIn:
    found = StandIn([], [], [])
    for attribute in (inner for inner in map(parent, handles) if isinstance(inner, ast.Attribute)):
        above = parent(attribute)
        if isinstance(above, ast.Assign) and attribute.attr == "return_value" and attribute in above.targets:
            found.results.append(above.value)
        elif isinstance(above, ast.Assign) and attribute.attr == "side_effect":
            found.fakes.extend(_functions(program, above.value, gets_receiver, False))
        elif _CHECKS.fullmatch(attribute.attr) and (call := call_of(attribute)):
            found.checks.append(call)
    return found


def _functions(program: Program, value: ast.expr, takes_receiver: bool, is_direct: bool) -> list[Fake]:
    found = []
    is_ours = not isinstance(value, ast.Call) or program.named(value.func)
    for operand in program.values(value, 3) if is_ours else ():
        if isinstance(operand, Literal) and isinstance(operand.node, ast.Lambda):
            found.append(Fake(operand.node, takes_receiver, is_direct))
        elif isinstance(operand, Function) and operand.symbol.function and program.is_test(operand.symbol):
            if not operand.symbol.decorators:
                found.append(Fake(operand.symbol.function, takes_receiver or operand.is_bound, is_direct))
    return found


def _is_on_class(program: Program, function: Symbol, holder: ast.expr | None) -> bool:
    """A plain function that is set on a class is bound like any method."""
    if function.owner is None or {"staticmethod", "classmethod"} & {*function.decorators}:
        return False
    return holder is None or any(symbol.kind == "class" for symbol in program.named(holder))


def _handles(patcher: ast.Call) -> list[ast.expr]:
    """Where the test speaks of the mock that `patch` makes."""
    above = parent(patcher)
    if isinstance(above, ast.withitem) and above.optional_vars:
        return _mentions(above.optional_vars)
    if isinstance(above, ast.Assign):
        return _mentions(above.targets[0])
    test = decorated_by(patcher)
    if not isinstance(test, FunctionNode) or not _makes_a_mock(patcher):
        return []
    making = [decorator for decorator in reversed(test.decorator_list) if _makes_a_mock(decorator)]
    names = Signature.of(test).positional[defined_by(test).is_method :]
    name = dict(zip(making, names, strict=False)).get(patcher, "")
    return [inner for inner in chunk_of(test).named.get(name, ()) if isinstance(inner, ast.Name)]


def _makes_a_mock(decorator: ast.expr) -> bool:
    if not isinstance(decorator, ast.Call) or not (key := key_of(decorator, _PATCHERS)):
        return False
    return argument(decorator, "new", 1 + (key == ".object")) is None


def _mentions(variable: ast.expr) -> list[ast.expr]:
    if not isinstance(variable, ast.Name):
        return []
    same = [inner for inner in chunk_of(variable).named[variable.id] if isinstance(inner, ast.Name)]
    return [*same] if sum(isinstance(name.ctx, ast.Store) for name in same) == 1 else []


def _doubles(program: Program, method: Symbol) -> Iterator[FunctionNode]:
    """Namesakes in the classes of tests that imitate the method's class without inheriting from it."""
    owner = method.owner
    for double in program.files.definitions(method.name) if owner and not method.is_special else ():
        cls = double.owner
        if not (owner and cls and double.function and program.is_test(double)) or double.decorators:
            continue
        imitated = _MARKS_A_DOUBLE.sub("", cls.name)
        is_named_so = imitated not in ("", cls.name) and (imitated in owner.name or owner.name in imitated)
        # A `FailingTool(BaseTool)` is named after its own base, and not after every other tool.
        is_named_so &= not any(
            imitated in base.name and imitated != owner.name for base in program.classes.lineage(cls)[1:]
        )
        if not program.classes.is_subclass(cls, owner):
            if is_named_so or _is_passed_for(program, double, method):
                yield double.function


def _is_passed_for(program: Program, double: Symbol, method: Symbol) -> bool:
    """Whether the double's file uses code that calls the method, and the name means nothing else there."""
    related = {method, *program.classes.overrides(method), *program.classes.overridden(method)}
    others = {*program.files.definitions(method.name)} - related
    if not double.owner or program.classes.bases(double.owner) or not all(map(program.is_test, others)):
        return False
    users = [use.user for use in program.uses(method) if use.call and not program.is_test(use.user)]
    return any(double.module.chunks_with((user.owner or user).name) for user in users)
