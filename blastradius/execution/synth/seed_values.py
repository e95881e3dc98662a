"""The values that the project itself suggests: the edges of its comparisons, and what its callers pass."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from types import MappingProxyType
from typing import NamedTuple

from blastradius.execution.synth.borrowing import names_in
from blastradius.execution.synth.edits import Editor, Literal, is_literal
from blastradius.execution.synth.probes import Environment, Imports, Probe
from blastradius.execution.synth.targets import SynthTarget
from blastradius.semantic.program import Program
from blastradius.semantic.references.uses import Budget
from blastradius.storage.snapshot.tree import Snapshot
from blastradius.syntax.nodes import is_prose, last_name
from blastradius.syntax.symbols import Symbol

_CALL_SITES = Budget(12, 24, 6, 24, follows_values=False)
_LONGEST_TEXT = 80
_EXAMPLE_FILE = re.compile(r"(^|/)\.?env\.(example|sample|template)$")
_ASSIGNMENT = re.compile(r"^(?:export )?(\w+)=([^#\0\n]*)", re.MULTILINE)
_USUAL: tuple[Literal, ...] = (0, 1, 2, -1, 0.0, 0.5, -1.5, True, False, "", "a", b"")


class Fragment(NamedTuple):
    """An argument's source, with what it needs."""

    source: str
    setup: tuple[str, ...] = ()
    imports: Imports = MappingProxyType({})


class SeedValues:
    def __init__(self, program: Program, changed: list[Symbol], telling: list[str]) -> None:
        self._program = program
        self._telling = telling
        self._changed = [value for symbol in changed for value in self._edges_in(symbol)]
        self._passed: list[Literal] = []
        # By the name of a parameter, and by the name of a class.
        self.known: dict[str, list[Fragment]] = defaultdict(list)
        self.environments: list[Environment] = [(), *_documented_environments(program.snapshot)]

    def literals_for(self, target: SynthTarget) -> dict[type, list[Literal]]:
        """By type, the most promising first."""
        by_type: dict[type, dict[Literal, None]] = defaultdict(dict)
        for value in (*self._telling, *self._edges_in(target.symbol), *self._changed, *_USUAL, *self._passed):
            if not isinstance(value, str | bytes) or len(value) <= _LONGEST_TEXT:
                by_type[type(value)][value] = None
        by_type[float].update(
            (float(number), None)
            for number in by_type[int]
            if isinstance(number, int) and abs(number) < 2**53
        )
        return defaultdict(list, {kind: list(values) for kind, values in by_type.items()})

    def learn(self, target: SynthTarget, probe: Probe) -> None:
        editor = Editor(probe)
        self._passed += [ast.literal_eval(slot.node) for slot in editor.literals]
        if probe.variables not in self.environments:
            self.environments.append(probe.variables)
        owner = target.symbol.owner.name if target.symbol.owner else ""
        for line in probe.setup if probe.is_direct else ():
            match ast.parse(line).body:
                case [ast.Assign([ast.Name(name)], ast.Call() as built)]:
                    is_receiver = probe.call.startswith(f"{name}.")
                    for key in (last_name(built), owner if is_receiver else ""):
                        self._remember(key, Fragment(name, probe.setup, probe.imports))
        if probe.is_direct and isinstance(editor.call, ast.Call):
            for name, node in _bound(target.symbol, editor.call):
                setup = probe.setup if names_in(node) - set(probe.imports) else ()
                for key in (name, last_name(node)):
                    self._remember(key, Fragment(ast.unparse(node), setup, probe.imports))

    def call_sites(self, target: SynthTarget) -> list[dict[str, str]]:
        """For each written call of the target, the literals that it passes, by parameter."""
        sites = []
        for use in self._program.search(target.symbol, _CALL_SITES).uses:
            bound = _bound(target.symbol, use.call) if use.call and use.confidence != "possible" else ()
            literals = {name: node for name, node in bound if _is_data(node)}
            for name, node in literals.items():
                self._remember(name, Fragment(ast.unparse(node)))
                self._passed += _literals_in(node)
            if literals:
                sites.append({name: ast.unparse(node) for name, node in literals.items()})
        return sites

    def _remember(self, key: str, fragment: Fragment) -> None:
        if key and fragment not in self.known[key]:
            self.known[key].append(fragment)

    def _edges_in(self, symbol: Symbol) -> Iterator[Literal]:
        """A number that is compared with yields its neighbours too."""
        nodes = list(ast.walk(symbol.function)) if symbol.function else []
        compared = [inner for node in nodes if isinstance(node, ast.Compare) for inner in ast.walk(node)]
        for value in self._values_of(compared):
            if isinstance(value, int | float) and not isinstance(value, bool):
                yield from (value, value + 1, value - 1)
                if isinstance(value, int) and 0 < value <= _LONGEST_TEXT:  # it may bound a length
                    yield from ("a" * length for length in (value, value + 1) if _measures(compared))
            else:
                yield value
        prose = [node.value for node in nodes if isinstance(node, ast.Expr) and is_prose(node)]
        others = self._values_of(node for node in nodes if node not in prose)
        yield from (other for other in others if not isinstance(other, str) or len(other.split()) < 3)

    def _values_of(self, nodes: Iterable[ast.AST]) -> Iterator[Literal]:
        for node in nodes:
            if is_literal(node):
                yield from _literals_in(node)
            elif isinstance(node, ast.Name | ast.Attribute) and last_name(node).isupper():
                for constant in self._program.named(node):
                    yield from _constant_literals(constant)


def _documented_environments(snapshot: Snapshot) -> Iterator[Environment]:
    """What the project tells its users to set. Never a real `.env`: a test must hold no secret."""
    for path in filter(_EXAMPLE_FILE.search, snapshot.files):
        assignments = _ASSIGNMENT.findall(snapshot.read(path).decode(errors="replace"))
        yield tuple((name, value.strip().strip("'\"")) for name, value in assignments)


def _measures(nodes: list[ast.AST]) -> bool:
    return any(isinstance(node, ast.Call) and last_name(node) == "len" for node in nodes)


def _constant_literals(constant: Symbol) -> list[Literal]:
    lines = constant.module.lines[constant.line - 1 : constant.end_line]
    try:
        return _literals_in(ast.parse("\n".join(lines).strip()))[:10] if constant.kind == "variable" else []
    except SyntaxError:
        return []


def _literals_in(node: ast.AST) -> list[Literal]:
    return [
        ast.literal_eval(inner)
        for inner in ast.walk(node)
        if isinstance(inner, ast.expr) and is_literal(inner)
    ]


def _is_data(node: ast.expr) -> bool:
    try:
        ast.literal_eval(node)
    except (ValueError, TypeError):
        return False
    return True


def _bound(symbol: Symbol, call: ast.Call) -> Iterator[tuple[str, ast.expr]]:
    if symbol.function:
        names = [param.arg for param in (*symbol.function.args.posonlyargs, *symbol.function.args.args)]
        has_receiver = symbol.is_method and "staticmethod" not in symbol.decorators
        plain = not any(isinstance(arg, ast.Starred) for arg in call.args)
        yield from zip(names[has_receiver:], call.args if plain else (), strict=False)
        yield from ((keyword.arg, keyword.value) for keyword in call.keywords if keyword.arg)
