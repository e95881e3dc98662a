"""Whether pytest is sure to collect a node under its name. Given one that it does not, it runs nothing."""

import ast
from posixpath import dirname

from blastradius.engine.selection.scope import hook_folders, is_under
from blastradius.engine.selection.skips import skipping_modules
from blastradius.model.globs import name_matches
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.pytest_settings import matches_name
from blastradius.syntax.ancestry import parent, symbol_of
from blastradius.syntax.nodes import DefinitionNode, uncalled
from blastradius.syntax.symbols import Module, Symbol

_NAMING_HOOKS = ("pytest_pycollect_makeitem", "pytest_pycollect_makemodule", "pytest_make_collect_report")
_REBINDING = ("globals", "locals", "vars", "exec", "setattr", "delattr", "modules")
_TEST_CASES = ("unittest.*TestCase", "django.*TestCase", "rest_framework.test.*TestCase")
# Decorators that leave a test under its name.
_HARMLESS = tuple(
    "pytest.mark.* mock.patch mock.patch.* unittest.skip* unittest.expectedFailure staticmethod classmethod "
    "django.test.* hypothesis.* freezegun.freeze_time time_machine.travel responses.activate "
    "typing.final typing.override".split()
)


def is_sure(program: Program, node_id: str) -> bool:
    """Whether the id names a class or function that pytest collects on every machine."""
    path, *names = node_id.split("::")
    module = program.files.module(path)
    if not _is_plain_module(program, module):
        return False
    holder = module.scope
    for name in names:
        found = program.classes.lookup(holder, name) if holder.kind == "class" else holder.member(name)
        if not found or not _is_plain(program, found) or not _is_taken(program, path, holder, found):
            return False
        holder = found
    return True


def is_still_there(program: Program, node_id: str) -> bool:
    """For an id that was collected from this very text of its file: whether it is on every machine."""
    path, *names = node_id.split("::")
    holder = program.files.module(path).scope
    for name in names:
        found = program.classes.lookup(holder, name) if holder.kind == "class" else holder.member(name)
        if not found or all(binding.conditional for binding in found.bindings):
            return False
        holder = found
    return path not in skipping_modules(program)


def _is_taken(program: Program, path: str, holder: Symbol, member: Symbol) -> bool:
    if holder.kind == "class" and _is_test_case(program, holder):
        return member.kind == "function" and member.name.startswith("test")  # unittest has no setting for it
    # Which settings apply depends on the other arguments, so the name must suit both.
    settings = [program.pytest.collection_in(folder) for folder in ("", dirname(path))]
    if member.kind == "function":
        return all(matches_name(member.name, setting.python_functions) for setting in settings)
    if not _is_plain_class(program, member):
        return False
    return _is_test_case(program, member) or (
        all(matches_name(member.name, setting.python_classes) for setting in settings)
        and not any(program.classes.lookup(member, name) for name in ("__init__", "__new__"))
    )


@memoized
def _is_plain_module(program: Program, module: Module) -> bool:
    hooked = hook_folders(program, *_NAMING_HOOKS).values()
    if module.path in skipping_modules(program) or any(is_under(module.path, folder) for folder in hooked):
        return False
    if module.outline.caveat or module.mentions("__test__") or module.mentions("globals"):
        return False
    return not any(_runs_on_import(mention) for name in _REBINDING for mention in module.mentions(name))


@memoized
def _is_plain_class(program: Program, cls: Symbol) -> bool:
    classes = program.classes
    lineage = classes.lineage(cls)
    if not all(name_matches(base, _TEST_CASES) for base in classes.outside_bases(cls)):
        return False
    if classes.metaclass(cls) not in (None, "abc.ABCMeta") or classes.is_protocol(cls):
        return False
    if any(classes.lookup(cls, name) for name in ("__test__", "__init_subclass__")):
        return False
    abstract = [
        member for base in lineage for member in base.members if "abstract" in " ".join(member.decorators)
    ]
    is_abstract = any(classes.lookup(cls, symbol.name) is symbol for symbol in abstract)
    return not is_abstract and all(_is_plain(program, base) for base in lineage)


@memoized
def _is_plain(program: Program, symbol: Symbol) -> bool:
    """Whether it is defined once, always, and nothing replaces or alters it afterwards."""
    if symbol.kind not in ("function", "class") or len(symbol.bindings) > 1 or symbol.bindings[0].conditional:
        return False
    if not all(_is_harmless(program, decorator) for decorator in decorators_of(symbol)):
        return False
    return symbol.name not in _handled_names(program, symbol.module)


@memoized
def _handled_names(program: Program, module: Module) -> set[str]:
    """The names that the module's own import-time code does more with than define or inherit from."""
    statements = [
        index for index in range(len(module.outline.chunk_ends)) if index not in module.function_chunks
    ]
    return {
        name
        for chunk in map(module.chunk, statements)
        for name, nodes in chunk.named.items()
        for node in nodes
        if isinstance(node, ast.Name | ast.Attribute)
        and not isinstance(parent(node), DefinitionNode)
        and _runs_on_import(node)
    }


def _is_harmless(program: Program, decorator: ast.expr) -> bool:
    names = [name.replace("()", "") for name in program.outside_names(uncalled(decorator), 4)]
    return bool(names) and all(name_matches(name, _HARMLESS) for name in names)


def _is_test_case(program: Program, cls: Symbol) -> bool:
    return any(name_matches(base, _TEST_CASES) for base in program.classes.outside_bases(cls))


def _runs_on_import(node: ast.AST) -> bool:
    scope = symbol_of(node)
    return scope.kind != "function" and not scope.is_local
