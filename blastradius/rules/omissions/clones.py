"""Functions that are copies of one another, whatever their variables are called and whether they await."""

import ast
from collections.abc import Iterator
from difflib import SequenceMatcher
from posixpath import dirname

from blastradius.semantic.definitions import decorated_source_of
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import first_in_code, search_files
from blastradius.syntax.ancestry import parent
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import DefinitionNode, last_name
from blastradius.syntax.scopes import local_bindings
from blastradius.syntax.structure import clauses
from blastradius.syntax.symbols import Symbol

Tokens = tuple[str, ...]

# A word that more files have is too common to point at a copy.
_RARE = 8
_NEVER_ASYNC = ("append", "any", "all")
_BLOCKS = (ast.stmt, ast.ExceptHandler, ast.match_case, ast.expr_context)


def tokens(clause: ast.AST, keeps_variables: bool = False) -> Tokens:
    """A statement without those inside it, as a flat list that does not show `async` and `await`."""
    known: dict[bool, Tokens] = vars(clause).setdefault("_tokens", {})
    if keeps_variables not in known:
        known[keeps_variables] = _tokens(clause, keeps_variables)
    return known[keeps_variables]


def _tokens(clause: ast.AST, keeps_variables: bool) -> Tokens:
    found: list[str] = []
    pending = [clause]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name):
            is_local = not _is_global(node)
            found.append("_" if is_local and not keeps_variables else _synchronous(node.id, node))
        elif isinstance(node, ast.Attribute):
            found.append(f".{_synchronous(node.attr, node)}")
        elif isinstance(node, ast.Constant):
            found.append(repr(node.value))
        elif isinstance(node, ast.keyword):
            found.append(f"{node.arg}=")
        elif not isinstance(node, ast.Await):
            found.append(type(node).__name__.removeprefix("Async"))
        skipped = getattr(node, "annotation", None)
        children = [
            inner
            for inner in ast.iter_child_nodes(node)
            if not isinstance(inner, _BLOCKS) and inner is not skipped
        ]
        pending += reversed(children)
    return tuple("Assign" if token == "AnnAssign" else token for token in found)


def statements(function: Symbol) -> list[ast.AST]:
    """Its statements and clauses at every depth."""
    body = function.function.body if function.function else []
    return [node for node, _ in clauses(body) if not isinstance(node, DefinitionNode)]


def flat(clauses: list[ast.AST]) -> Tokens:
    return tuple(token for clause in clauses for token in tokens(clause))


def words(clauses: list[ast.AST]) -> list[str]:
    """The names of attributes and of what is not local, except those that an async twin spells otherwise."""
    nodes = nodes_among(clauses)
    plain = [node for node in nodes if not isinstance(parent(parent(node) or node), ast.Await)]
    return list(
        dict.fromkeys(
            last_name(node) for node in plain if isinstance(node, ast.Attribute) or _is_global(node)
        )
    )


def _is_global(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and not local_bindings(node)


def likeness(one: Tokens, other: Tokens) -> float:
    """From 0 to 1."""
    return SequenceMatcher(None, one, other, autojunk=False).ratio()


def are_namesakes(one: Symbol, other: Symbol) -> bool:
    """Whether the names are the same but for marks of sync and async."""
    return other.name in _spellings(one.name) or one.name in _spellings(other.name)


def are_counterparts(program: Program, one: Symbol, other: Symbol) -> bool:
    """A sync and an async function of one name, or two overrides of one method."""
    if type(one.node) is not type(other.node):
        return are_namesakes(one, other)
    is_ordinary = one.name == other.name and not one.is_special
    return is_ordinary and not {*program.classes.overridden(one)}.isdisjoint(
        program.classes.overridden(other)
    )


def possible_twins(program: Program, function: Symbol, needed: list[str], telling: list[str]) -> list[Symbol]:
    """Functions of about the same length that have the `needed` words: namesakes first, then neighbours,
    then those of the few files that have the rarest of the `telling` words too."""
    files = program.files
    paths = [
        path
        for name in _spellings(function.name)
        for path in sorted(files.containing(name, WordContext.DEFINED))
        # Any class may have a special method, so its name is a lead only nearby.
        if not function.is_special or dirname(path) == dirname(function.path)
    ]
    holders = {word: files.containing(word) for word in [*needed, *telling][:10]}
    rarest = sorted(
        (word for word in holders if len(holders[word]) > 1), key=lambda word: len(holders[word])
    )[:4]
    candidates = frozenset.intersection(*map(holders.__getitem__, rarest)) if rarest else ()
    common = first_in_code(program, sorted(candidates), _RARE + 1, *rarest)
    paths += [function.path, *(common if len(common) <= _RARE else ())]
    for word in needed[:6]:
        paths = [
            path for path in paths if path in files.containing(word) or path in files.containing(f"a{word}")
        ]
    sources = {path for path in paths if not program.layout.is_test(path)}
    if len(sources) > _RARE:  # a common name such as `get` is a lead only together with the function's words
        sources = {path for path in sources if 2 * sum(path in holder for holder in holders) >= len(holders)}
    nearest = search_files(
        program, sources, function.path, "some", f"files that may hold a copy of {function.qualname}"
    )
    return sorted(
        _of_like_size(program, function, nearest, needed),
        key=lambda other: not are_namesakes(function, other),
    )


def _of_like_size(
    program: Program, function: Symbol, paths: list[str], needed: list[str]
) -> Iterator[Symbol]:
    length = function.end_line - function.line + 1
    for module in program.files.modules(paths):
        for other in module.symbols_of_kind("function"):
            if (
                other is not function
                and other.main
                and length - 12 <= 2 * (other.end_line - other.main.line) <= 4 * length + 24
            ):
                text = decorated_source_of(other)
                if all(word in text for word in needed):
                    yield other


def _spellings(name: str) -> list[str]:
    plain = name.removeprefix("async_").removesuffix("_async").removeprefix("sync_").removesuffix("_sync")
    shorter = [plain[1:]] if plain.startswith("a") else []
    forms = [name, plain, f"a{plain}", f"async_{plain}", f"{plain}_async", f"{plain}_sync", *shorter]
    return list(dict.fromkeys(forms))


def _synchronous(name: str, node: ast.AST) -> str:
    """`asave` and `save_async` stand for `save` where they are called."""
    call = parent(node)
    is_called = isinstance(call, ast.Call) and call.func is node
    plain = name.removeprefix("async_").removesuffix("_async")
    return plain.lstrip("a") if is_called and name not in _NEVER_ASYNC else name
