"""The paths that a regular expression of a URL table stands for. The expression itself is never run."""

import re
from functools import lru_cache

from blastradius.semantic.constants import HOLE

_GROUP = r"\((?:[^()]|\([^()]*\))*\)"
# A group, or one character that is neither in a class nor the end of one.
_PIECE = re.compile(rf"({_GROUP}|\[[^]]*\][*+]?|\\.|[^()])(\??)")
_MOST_SPELLINGS = 16


def plain_pattern(regex: str) -> str:
    """A regular expression in the notation of `path`, as far as that goes."""
    plain = regex.removeprefix("^").removesuffix("$").removesuffix("\\Z").replace("/?", "/")
    plain = re.sub(r"\((?:\?P<(\w+)>)?((?:[^()]|\([^()]*\))*)\)", _parameter, plain)
    return re.sub(r"\\([-./])", r"\1", re.sub(r"\.[*+]|[^/]*[\[?*+|][^/]*", HOLE, plain))


@lru_cache(maxsize=4096)
def plain_patterns(regex: str) -> list[str]:
    """`plain_pattern` for each choice among the expression's optional parts and alternatives."""
    return list(dict.fromkeys(map(plain_pattern, _choices(regex))))


def _parameter(group: re.Match[str]) -> str:
    kind = {r"\d+": "int:", "[0-9]+": "int:", ".*": "path:", ".+": "path:"}.get(group[2], "")
    return f"<{kind}{group[1] or 'value'}>"


def _choices(regex: str) -> list[str]:
    finished: list[str] = []
    current = [""]
    for piece, optional in _PIECE.findall(regex):
        if piece == "|":
            finished, current = (finished + current)[:_MOST_SPELLINGS], [""]
            continue
        is_plain_group = piece.startswith("(?:") or (
            piece.startswith("(") and "/" in re.sub(r"\[[^]]*\]|^\(\?P.*", "", piece)
        )
        ways = _choices(piece[1:-1].removeprefix("?:")) if is_plain_group else [piece]
        ways += [""] if optional and piece not in "*+" else []
        current = [start + way for start in current for way in ways][:_MOST_SPELLINGS]
    return finished + current
