"""Who reaches one symbol."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from posixpath import normpath

from blastradius.diff.impact.walk import Walk, without_bounds
from blastradius.engine.blind_spots import unresolved_imports
from blastradius.engine.graph.route_uses import first_step, routes_written
from blastradius.engine.records import impacted_record
from blastradius.frameworks.entries import entry_points
from blastradius.frameworks.templates.locations import is_template, may_be_template, templates_named
from blastradius.frameworks.web.route_record import Route
from blastradius.model.errors import BlastradiusError
from blastradius.model.grades import CONFIDENCES
from blastradius.model.report import EntryPoint, Impacted, Notice, Skipped
from blastradius.model.text import some
from blastradius.semantic.names import symbols_among
from blastradius.semantic.program import Program
from blastradius.syntax.symbols import Binding, Module, Symbol

_FORMS = (
    "Give an id such as shop/tax.py::rate, a dotted name such as shop.tax.rate, or FILE:LINE; "
    "or a template, a URL name or a route's path."
)


@dataclass(frozen=True)
class Callers:
    symbol: str
    callers: tuple[Impacted, ...]
    entry_points: tuple[EntryPoint, ...]
    skipped: tuple[Skipped, ...]
    notices: tuple[Notice, ...]


def callers_named(program: Program, written: str, folder: str = "", depth: int = 1) -> Callers:
    """The callers of a symbol, a template, a URL name or a route, as a user writes it."""
    if template := _template_named(program, written, folder):
        return callers_of(program, template, depth)
    try:
        symbol = find_symbol(program, written, folder)
    except BlastradiusError:
        if not (routes := routes_written(program, written)):
            raise
    else:
        # A bare word is sooner a URL's name than the end of a field's.
        routes = routes_written(program, written) if symbol.owner and written.isidentifier() else []
    if routes:
        symbol = routes[0].view or routes[0].handler
    return callers_of(program, symbol, depth, routes)


def callers_of(program: Program, symbol: Symbol, depth: int = 1, routes: Sequence[Route] = ()) -> Callers:
    """Everything within `depth` steps, tests included: nearest first, and among those the surest.

    With `routes`, the first step leads only to the uses of those.
    """
    walk = Walk(program, without_bounds(depth))
    walk.run([(symbol, 1.0, partial(first_step, program, symbol, routes))])
    found = [reached for reached in walk.reached.values() if reached.distance]
    found.sort(
        key=lambda reached: (
            reached.distance,
            CONFIDENCES.index(reached.confidence),
            program.is_test(reached.symbol),
            reached.symbol.id,
        )
    )
    firm = [reached.symbol for reached in walk.reached.values() if reached.confidence != "possible"]
    return Callers(
        symbol.id,
        tuple(impacted_record(program, reached) for reached in found),
        tuple(entry for definition in firm for entry in entry_points(program, definition)),
        tuple(Skipped(*pair) for pair in sorted(program.files.unreadable.items())),
        tuple(unresolved_imports(program)),
    )


def find_symbol(program: Program, written: str, folder: str = "") -> Symbol:
    """The symbol that an id, a dotted name or `FILE:LINE` means. A path may be relative to `folder`."""
    path, separator, qualname = written.rpartition("::")
    if separator:
        module = _module_at(program, path.partition("::")[0], folder)
        qualname = written.partition("::")[2].replace("::", ".")
        if symbol := module.symbol(qualname):
            return _definition(program, symbol)
        close = get_close_matches(qualname, list(module.outline.bindings))
        hint = f"Did you mean {some(close)}?" if close else _FORMS
        raise BlastradiusError(f"{module.path} does not define {qualname}. {hint}")
    path, _, line = written.rpartition(":")
    if line.isdecimal() and path:
        module = _module_at(program, path, folder)
        constants = [
            definition
            for definition in module.symbols_of_kind("variable")
            if definition.line <= int(line) <= definition.end_line
        ]
        symbol = constants[0] if constants else module.symbol_at(int(line))
        if symbol.main is None:
            raise BlastradiusError(
                f"line {line} of {module.path} is in no function, class or constant. {_FORMS}"
            )
        return symbol
    return _by_dotted_name(program, written)


def _template_named(program: Program, written: str, folder: str) -> Symbol | None:
    """By its path, or by the name that the loaders know."""
    name = written.removesuffix("::<module>").replace("\\", "/")
    if not may_be_template(f"templates/{name}") or "::" in name:
        return None
    paths = [path for path in (normpath(name), normpath(folder + name)) if path in program.snapshot.files]
    found = [path for path in paths[:1] or templates_named(program, name) if is_template(program, path)]
    if found[1:]:
        raise BlastradiusError(f"{written} names several templates. Give one of: {some(found)}")
    return program.files.any_file(found[0]).scope if found else None


def _module_at(program: Program, path: str, folder: str) -> Module:
    path = path.replace("\\", "/")
    module = program.module(normpath(path)) or program.module(normpath(folder + path))
    if module is None:
        raise BlastradiusError(f"{path} is not a Python file of this revision, or is excluded. {_FORMS}")
    if module.outline.problem:
        raise BlastradiusError(f"{module.path} cannot be read: {module.outline.problem}. Mend it first.")
    return module


def _definition(program: Program, symbol: Symbol) -> Symbol:
    referents = program.names.follow(symbol) if symbol.kind == "import" else ()
    return next(iter(symbols_among(referents)), symbol)


def _by_dotted_name(program: Program, written: str) -> Symbol:
    referents, rest = program.names.dotted_path(written, "")
    if referents and isinstance(referents[0], Binding) and len(rest) < 2:
        found = program.classes.lookup(referents[0].symbol, rest[0]) if rest else referents[0].symbol
        if found:
            return found
    name = written.rpartition(".")[2]
    namesakes = program.files.definitions(name) or [
        symbol
        for module in program.files.modules(sorted(program.files.containing(name)))
        for symbol in module.named(name)
        if symbol.kind == "variable"
    ]
    matches = [
        namesake for namesake in namesakes if f".{program.dotted_name(namesake)}".endswith(f".{written}")
    ]
    if len(matches) == 1:
        return matches[0]
    if matches or namesakes:
        problem = "names several symbols" if matches else "was not found"
        raise BlastradiusError(
            f"{written} {problem}. Give one of: {some([match.id for match in matches or namesakes])}"
        )
    raise BlastradiusError(f"no function, class or constant is called {written}. {_FORMS}")
