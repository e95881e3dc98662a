"""Where Python code reads an environment variable."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from blastradius.semantic.constants import string_value
from blastradius.semantic.definitions import declaration, declared_value, source_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.reachability import is_unconditional
from blastradius.semantic.sources import sources_of
from blastradius.semantic.word_search import calls_named, nodes_near
from blastradius.syntax.ancestry import module_of, nodes_in, parent, statement_of
from blastradius.syntax.flow import conditions_at
from blastradius.syntax.handlers import handlers_around
from blastradius.syntax.nodes import argument, dotted, start, string_of
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.scopes import block_of
from blastradius.syntax.symbols import Module, Symbol

VARIABLE = "[A-Z][A-Z0-9_]+"
_ALIAS = r"(?m)\b(\w+)(?:: [\w.]+(?:\[[\w, ]+\])?)? ?= ?(?:\w+\.)?environ(?:[,)]|$)"
_SETTERS = ("setenv", "putenv", "delenv", "unsetenv", "setdefault", "pop", "append", "update")
# The system, a CI service, a library or another container reads or supplies these.
FOREIGN = tuple("POSTGRES_ MYSQL_ MARIADB_ AWS_ PYTHON DJANGO_SETTINGS FLASK_ XDG_ LC_ PYTEST_".split())
OF_CI = ("GITHUB_", "GH_", "CI_", "RUNNER_", "READTHEDOCS")
OF_SYSTEM = frozenset("HOME PATH USER PWD CI TERM LANG TZ SHELL TMPDIR HOSTNAME APPDATA".split())


class Read(NamedTuple):
    name: str
    node: ast.AST
    # Whether the code fails if the variable is not set.
    is_required: bool


@memoized
def reads_in(program: Program, module: Module) -> list[Read]:
    """The file's reads, in their order."""
    readers = {
        *module.spellings("environ", "getenv", "config"),
        *re.findall(r"\b(\w*[eE]nv\w*|config)[(\[.]", module.text),
    }
    readers.update(_aliases(module.text))
    readers.update(re.findall(r"""\b(\w+)\(\s*["'][A-Z][A-Z0-9_]+["']""", module.text))
    numbers = sorted({number for word in readers for number in module.chunks_with(word)})
    found = [
        read for number in numbers for node in module.chunk(number).nodes if (read := _read(program, node))
    ]
    if "Settings" in module.text:
        found += [field for cls in module.symbols_of_kind("class") for field in _fields(program, cls)]
    return sorted(found, key=lambda read: start(read.node))


@memoized
def reads_of(program: Program, name: str) -> list[Read]:
    """In the project's own code, tests aside."""
    paths = program.files.containing(name) | program.files.containing("BaseSettings")
    modules = program.files.modules(sorted(path for path in paths if not program.layout.is_test(path)))
    return [read for module in modules for read in reads_in(program, module) if read.name == name]


def spellings_of(program: Program, name: str) -> Iterator[ast.AST]:
    """Every string and keyword that is the name, tests included."""
    for module in program.files.modules(sorted(program.files.containing(name))):
        for node in nodes_near(module, name):
            if string_of(node) == name or (isinstance(node, ast.keyword) and node.arg == name):
                yield node


def is_set_by(spelling: ast.AST) -> bool:
    """Whether the string or keyword is the name of a variable that the code sets."""
    above = parent(spelling)
    if isinstance(above, ast.Subscript):
        return isinstance(above.ctx, ast.Store) and _is_environment(above.value)
    call = parent(above) if isinstance(above, ast.Dict) else above
    call = parent(call) if isinstance(call, ast.keyword) else call
    if not isinstance(call, ast.Call):
        return False
    changed = [getattr(call.func, "value", None), *call.args[:1]]
    is_changing = refers_to(call, ".setdefault", ".update", ".dict", ".setitem")
    return refers_to(call, ".setenv", "os.putenv") or (is_changing and any(map(_is_environment, changed)))


def _is_environment(node: ast.AST | None) -> bool:
    is_alias = isinstance(node, ast.Name) and node.id in _aliases(module_of(node).text)
    return (
        is_alias
        or refers_to(node, "os.environ", ".environ")
        or (string_of(node) or "").endswith("os.environ")
    )


def _holds_environment(program: Program, node: ast.expr | None) -> bool:
    """A variable called `environ` may as well be a WSGI request, so its sources decide."""
    if _is_environment(node):
        return True
    is_named_so = isinstance(node, ast.Name) and node.id == "environ"
    sources = sources_of(program, node, across=True) if node and is_named_so else []
    return any(_is_environment(part) for source in sources for part in ast.walk(source))


def _read(program: Program, node: ast.AST) -> Read | None:
    key, is_required = None, False
    if (
        isinstance(node, ast.Subscript)
        and isinstance(node.ctx, ast.Load)
        and _holds_environment(program, node.value)
    ):
        key, is_required = node.slice, True
    elif isinstance(node, ast.Compare) and _is_environment(node.comparators[0]):
        key = node.left
    elif isinstance(node, ast.Call) and node.args and (function := real_name(node)) not in _SETTERS:
        receiver = getattr(node.func, "value", None)
        is_on_env = real_name(receiver) == "env"  # what projects call their django-environ or environs object
        has_default = len(node.args) > 1 or any(
            keyword.arg not in ("cast", "subcast") for keyword in node.keywords
        )
        if function == "getenv" or (
            function == "get" and (is_on_env or _holds_environment(program, receiver))
        ):
            key, is_required = node.args[0], not has_default and _needs_a_value(node)
        elif is_on_env or function == "env" or (function == "config" and not receiver):
            key, is_required = node.args[0], not has_default and not _has_declared_default(node)
        elif "env" in function.lower().split("_") or _hands_name_to_reader(program, node):
            key, is_required = node.args[0], not has_default and _insists(program, node)
    name = string_value(program, key)
    return (
        Read(name, node, is_required and not _is_guarded(node, name))
        if re.fullmatch(VARIABLE, name)
        else None
    )


@lru_cache(maxsize=8)
def _aliases(source: str) -> tuple[str, ...]:
    """The variables and parameters that stand for `os.environ`."""
    return tuple(re.findall(_ALIAS, source)) if "environ" in source else ()


def _needs_a_value(lookup: ast.Call) -> bool:
    """Whether None is converted to a number, or the very next statement raises on it."""
    above = parent(lookup)
    if not isinstance(above, ast.Assign):
        return refers_to(above, "builtins.int", "builtins.float")
    block, name = block_of(above), dotted(above.targets[0])
    following = next((statement for statement in block if start(statement) > start(above)), None)
    return (
        isinstance(following, ast.If)
        and isinstance(following.body[-1], ast.Raise)
        and ast.unparse(following.test) in (f"not {name}", f"{name} is None")
        and is_unconditional(lookup)
    )


def _has_declared_default(lookup: ast.Call) -> bool:
    """django-environ takes defaults up front, as in `Env(DEBUG=(bool, False))`."""
    schemes = calls_named(module_of(lookup), "Env")
    return any(isinstance(argument(scheme, string_of(lookup.args[0]) or ""), ast.Tuple) for scheme in schemes)


def _hands_name_to_reader(program: Program, call: ast.Call) -> bool:
    """Whether a function of the project looks its first argument up in the environment."""
    if not re.fullmatch(VARIABLE, string_of(call.args[0]) or ""):
        return False
    for helper in program.named(call.func):
        names = [arg.arg for arg in helper.function.args.args] if helper.function else []
        first = next((name for name in names if name not in ("self", "cls")), None)
        if first and "env" in helper.module.text:
            lookup = rf"(?:environ\[|environ\.get\(|getenv\()\s*{first}\s*[]),]"
            if re.search(lookup, source_of(helper)):
                return True
    return False


def _insists(program: Program, call: ast.Call) -> bool:
    """Whether a helper of the project fails on a missing variable."""
    for helper in program.named(call.func):
        lookups = any(_is_environment(lookup.value) for lookup in nodes_in(helper, ast.Subscript))
        if nodes_in(helper, ast.Raise) or (lookups and not nodes_in(helper, ast.Try, ast.If, ast.IfExp)):
            return True
    return False


def _is_guarded(node: ast.AST, name: str) -> bool:
    """Under any condition on the environment the variable belongs to a feature that is off by default."""
    for condition, _ in conditions_at(node):
        parts = list(ast.walk(condition))
        if any(string_of(part) == name or real_name(part) in ("environ", "getenv", "env") for part in parts):
            return True
    is_fallback = (
        isinstance(parent(node), ast.BoolOp) and getattr(parent(node), "values", [node])[0] is not node
    )
    clauses = [handler.node for handler in handlers_around(node)]
    return is_fallback or any(
        not isinstance(getattr(clause, "body", [None])[-1], ast.Raise) for clause in clauses
    )


def _fields(program: Program, cls: Symbol) -> Iterator[Read]:
    """pydantic reads each field of a settings class from the variable of its name."""
    if not program.classes.inherits(cls, "BaseSettings"):
        return
    options, legacy = (
        program.classes.lookup(cls, "model_config"),
        cls.module.symbol(f"{cls.qualname}.Config.env_prefix"),
    )
    written = declared_value(options)
    prefix = argument(written, "env_prefix") if isinstance(written, ast.Call) else declared_value(legacy)
    for member in cls.members:
        value, annotation = declaration(member)
        if (
            annotation is None
            or member.node is None
            or member.kind != "variable"
            or member.name.startswith(("_", "model_config"))
        ):
            continue
        name, is_required = f"{string_of(prefix) or ''}{member.name}", value is None
        if isinstance(value, ast.Call) and refers_to(value, "pydantic.Field"):
            aliases = (string_of(argument(value, option)) for option in ("validation_alias", "alias", "env"))
            name, default = next(filter(None, aliases), name), argument(value, "default", 0)
            is_required = (
                not argument(value, "default_factory")
                and getattr(default, "value", None if default else ...) is ...
            )
        yield Read(name.upper(), statement_of(member.node), is_required)
