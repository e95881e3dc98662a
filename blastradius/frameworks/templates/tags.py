"""The tags, filters and functions that a project gives to its templates."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.frameworks.templates.outline import Invocation, Template
from blastradius.frameworks.web.django import dict_entries, setting
from blastradius.semantic.definitions import decorators_of, functions_named
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import elements
from blastradius.semantic.word_search import calls_named, import_time_calls, nodes_near, source_modules
from blastradius.syntax.ancestry import call_of, decorated_by, parent
from blastradius.syntax.nodes import argument, is_true, string_of, uncalled
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Module, Symbol

_DJANGO_KINDS = {"filter": "filter"} | dict.fromkeys(
    ("tag", "simple_tag", "simple_block_tag", "inclusion_tag"), "tag"
)
_JINJA_KINDS = {
    f"{prefix}template_{word}": kind
    for prefix in ("", "app_", "add_", "add_app_")
    for word, kind in (("filter", "filter"), ("global", "function"))
}
_JINJA_TABLES = {"filters": "filter", "globals": "function"}
_GIVEN_FIRST = ("pass_context", "pass_environment", "pass_eval_context", "contextfilter", "contextfunction")
_HARMLESS = (*_DJANGO_KINDS, *_JINJA_KINDS, *_GIVEN_FIRST, "stringfilter")
_BY_HAND = r"register\.(?:tags|filters)\b|[(,]\s*register\s*[,)]"
JINJA_WORDS = (*_JINJA_KINDS, "jinja_env", "Jinja2Templates", "jinja2")


class Registration(NamedTuple):
    kind: str
    # Empty where it is computed.
    name: str
    function: Symbol | None
    # How many arguments the engine passes before the written ones; None if it parses the tag itself.
    supplied: int | None = 0

    @property
    def is_called_as_written(self) -> bool:
        """Whether the engine checks a template's arguments against the function's own signature."""
        if self.function is None or self.supplied is None:
            return False
        return all(name in _HARMLESS for name in self.function.decorators)


class Vocabulary(NamedTuple):
    """What one template can use, beside the engine's own tags and filters."""

    registrations: list[Registration]
    # The libraries that it loads and that are not the project's.
    foreign: list[str]

    def meaning(self, invocation: Invocation) -> Registration | None:
        """The last one that is loaded wins."""
        wanted = invocation.kind, invocation.name.text
        return next((entry for entry in reversed(self.registrations) if entry[:2] == wanted), None)


@memoized
def libraries(program: Program) -> dict[str, list[str]]:
    """The files that `{% load %}` finds under each name."""
    found: dict[str, list[str]] = {}
    for path in program.files.blobs:
        if name := library_name(path):
            found.setdefault(name, []).append(path)
    return found


def library_name(path: str) -> str:
    """What `{% load %}` calls the file; empty if it is no library of tags."""
    inner = f"/{path}".partition("/templatetags/")[2].removesuffix(".py")
    return inner.removesuffix("__init__").strip("/").replace("/", ".")


def library_modules(program: Program, name: str, user: str) -> list[Module]:
    """The project's files that `{% load name %}` may mean in the template `user`."""
    paths = [path for path in libraries(program).get(name, ()) if not program.layout.are_apart(path, user)]
    for table in _options(program, "libraries", user):
        paths += [path for node in dict_entries(table, name) for path in _paths_of(program, node, user)]
    return program.files.modules(paths)


def is_configured_library(program: Program, name: str, user: str) -> bool:
    """Whether the settings register a library under this name."""
    return any(dict_entries(table, name) for table in _options(program, "libraries", user))


@memoized
def vocabulary_of(program: Program, template: Template) -> Vocabulary:
    """The registrations that the template sees."""
    if template.engine == "jinja":
        modules = source_modules(program, *JINJA_WORDS)
        return Vocabulary([entry for module in modules for entry in registered_in(program, module)], [])
    found, foreign = [], []
    for node in (
        node for listed in _options(program, "builtins", template.path) for node in elements(program, listed)
    ):
        modules = program.files.modules(_paths_of(program, node, template.path))
        found += [entry for module in modules for entry in registered_in(program, module)]
        foreign += [] if modules else [string_of(node) or "builtins"]
    for load in template.loads:
        modules, names = (
            library_modules(program, load.library.text, template.path),
            [word.text for word in load.names],
        )
        offered = [entry for module in modules for entry in registered_in(program, module)]
        found += [entry for entry in offered if not names or entry.name in ("", *names)]
        foreign += [] if modules else [load.library.text]
    return Vocabulary(found, foreign)


@memoized
def registered_in(program: Program, module: Module) -> list[Registration]:
    """What the file registers, for either engine."""
    is_django = "Library" in module.text or bool(library_name(module.path))
    kinds = _DJANGO_KINDS if is_django else _JINJA_KINDS
    found = [
        _registration(kinds, decorator, function)
        for function in module.symbols_of_kind("function") + module.symbols_of_kind("class")
        if not kinds.keys().isdisjoint(function.decorators)
        for decorator in decorators_of(function)
        if real_name(decorator) in kinds
    ]
    calls = (import_time_calls if is_django else calls_named)(module, *kinds)
    for call in (call for call in calls if isinstance(call.func, ast.Attribute) and not decorated_by(call)):
        outer = call_of(call)  # as in `register.simple_tag(name="x")(function)`
        given = [node for node in (outer or call).args if string_of(node) is None]
        function = next(iter(functions_named(program, given[0])), None) if given else None
        entry = _registration(kinds, call, function)
        found.append(entry._replace(name=entry.name or (real_name(given[0]) if given and function else "")))
    register = module.symbol("register")
    is_shared = register is None or register.kind == "import" or re.search(_BY_HAND, module.text)
    if is_django and is_shared:
        found += [Registration(kind, "", None) for kind in ("tag", "filter")]
    return found if is_django else [*found, *_in_tables(program, module)]


def _registration(kinds: dict[str, str], node: ast.expr, function: Symbol | None) -> Registration:
    method = real_name(uncalled(node))
    call = node if isinstance(node, ast.Call) else None
    chosen = argument(call, "name") if call else None
    if call and chosen is None and method not in ("inclusion_tag", "simple_tag", "simple_block_tag"):
        is_decorator = decorated_by(call) is not None
        chosen = next((given for given in call.args if is_decorator or string_of(given)), None)
    name = (string_of(chosen) or "") if chosen else function.name if function else ""
    supplied = int(call is not None and is_true(argument(call, "takes_context"))) + (
        method == "simple_block_tag"
    )
    supplied += bool(function and not {*function.decorators}.isdisjoint(_GIVEN_FIRST))
    return Registration(kinds[method], name, function, None if method == "tag" else supplied)


def _in_tables(program: Program, module: Module) -> Iterator[Registration]:
    """`environment.filters["name"] = function`, and `update` on such a table."""
    for table, kind in _JINJA_TABLES.items():
        for node in nodes_near(module, table):
            above = parent(node) if isinstance(node, ast.Attribute) and node.attr == table else None
            pairs: list[tuple[str | None, ast.expr | None]] = []
            if isinstance(above, ast.Subscript) and isinstance(statement := parent(above), ast.Assign):
                pairs = [(string_of(above.slice), statement.value)] if above is not statement.value else []
            elif isinstance(above, ast.Attribute) and above.attr == "update" and (call := call_of(above)):
                pairs = [(keyword.arg, keyword.value) for keyword in call.keywords]
                for given in call.args:
                    pairs += (
                        zip(map(string_of, given.keys), given.values, strict=True)
                        if isinstance(given, ast.Dict)
                        else [(None, None)]
                    )
            for name, value in pairs:
                function = next(iter(functions_named(program, value)), None) if value else None
                is_plain = function is not None and function.owner is None
                supplied = int(bool(function and not {*function.decorators}.isdisjoint(_GIVEN_FIRST)))
                yield Registration(kind, name or "", function, supplied if is_plain else None)


def _options(program: Program, option: str, user: str) -> list[ast.expr]:
    return [given for value in setting(program, "TEMPLATES", user) for given in dict_entries(value, option)]


def _paths_of(program: Program, node: ast.expr, user: str) -> list[str]:
    return [module.path for module in program.layout.find(string_of(node) or "?", user) if module.path]
