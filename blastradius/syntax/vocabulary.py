"""The words that names are made of, and the families of words that several analyses look for."""

import ast
import re
from collections.abc import Iterable

from blastradius.syntax.nodes import last_name
from blastradius.syntax.qualified import real_name

ROLE_WORDS = frozenset(
    "admin admins administrator staff superuser role roles perm perms permission permissions scope scopes "
    "moderator manager editor group groups privilege owner apikey".split()
)
USER_WORDS = frozenset("user principal identity authenticated anonymous uid claims viewer actor".split())
DELETING_WORDS = ("delete", "remove", "purge", "destroy", "erase")
CACHE_WORDS = ("cache", "redis", "memo")


def words_of(name: str) -> set[str]:
    """The words of an identifier, in lower case."""
    return set(re.findall(r"[a-z0-9]+", re.sub(r"api[-_ ]key", "apikey", snake_case(name))))


def words_in(nodes: Iterable[ast.AST]) -> set[str]:
    """The words of every name in these trees, and of the strings that are keys rather than prose."""
    names = []
    for inner in (part for node in nodes for part in ast.walk(node)):
        name = (
            inner.value
            if isinstance(inner, ast.Constant)
            else getattr(inner, "arg", None) or last_name(inner)
        )
        names += [name] if isinstance(name, str) and " " not in name.strip() else []
        names += [real_name(inner)] if isinstance(inner, ast.Name) else []
    return words_of(" ".join(names))


def snake_case(name: str) -> str:
    """`OrderLine` as `order_line`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def has_word(name: str, words: tuple[str, ...]) -> bool:
    """Whether the name, in any case, contains one of the words."""
    lowered = name.lower().replace("memory", "").replace("busy", "").replace("business", "")
    return any(word in lowered for word in words)
