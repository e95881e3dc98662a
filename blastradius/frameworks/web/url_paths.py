"""Whether a URL, of which parts may be computed, fits a route's path."""

from __future__ import annotations

import re
from functools import lru_cache

from blastradius.semantic.constants import HOLE

_PARAMETER = r"<(?:(\w+)(?:\([^)]*\))?:)?(\w+)>|\{(\w+)(?::(\w+))?\}"
_CONVERTERS = {
    "int": rf"[\d{HOLE}]+",
    "float": rf"[\d.{HOLE}]+",
    "uuid": rf"[-\da-fA-F{HOLE}]+",
    "path": ".+",
}


def parameters(path: str) -> dict[str, str]:
    """The path's parameters, each with its converter or the empty string."""
    return {match[2] or match[3]: match[1] or match[4] or "" for match in re.finditer(_PARAMETER, path)}


@lru_cache(maxsize=4096)
def outline(path: str) -> str:
    """The path with `HOLE` for each parameter, so that their names do not matter."""
    return re.sub(_PARAMETER, HOLE, path)


def host_and_path(url: str) -> tuple[str, str]:
    """The host is empty for a relative URL, and `HOLE` where the beginning is computed."""
    url = re.split("[?#]", url)[0]
    if absolute := re.match(r"\w+://([^/]*)(.*)", url):
        return HOLE if HOLE in absolute[1].partition(":")[0] else absolute[1], absolute[2] or "/"
    if url.startswith(HOLE):
        rest = url.lstrip(HOLE).lstrip("/")
        return HOLE, f"/{rest}" if rest.strip(f"/{HOLE}") else HOLE
    return "", url if url.startswith("/") else f"/{url}"


def other_slash(path: str) -> str:
    """The path without its closing slash, or with one if it has none."""
    return (path.removesuffix("/") or "/") if path.endswith("/") else f"{path}/"


def fits(route_path: str, path: str, may_lack_prefix: bool = False) -> bool:
    """With `may_lack_prefix`, the path may also be just the end of the route's, behind fixed segments."""
    if _matcher(route_path).fullmatch(path):
        return True
    if not may_lack_prefix and not route_path.startswith(HOLE):
        return False
    segments = route_path.split("/")
    fixed = next((at for at, part in enumerate(segments) if at and outline(part) == HOLE), len(segments))
    return any(
        _matcher("/".join(["", *segments[at:]])).fullmatch(path) for at in range(1, fixed) if segments[at]
    )


def may_fit(route_path: str, path: str) -> bool:
    """Whether they fit once computed parts of segments are right, as in `/api/v{n}/`. A guess for tests."""
    own, asked = outline(route_path).replace(f"/{HOLE}", "/", route_path.startswith(f"/{HOLE}")), path
    if own.count("/") != asked.count("/") or not re.search(rf"[^/]{HOLE}|{HOLE}[^/]", asked):
        return False
    return all(
        (fixed == HOLE and given)
        or (given != HOLE and re.fullmatch(re.escape(given).replace(HOLE, ".*"), fixed))
        for fixed, given in zip(own.split("/"), asked.split("/"), strict=True)
    )


def gives_way(route_path: str, other: str) -> bool:
    """Whether a URL that fits both routes is meant for the other one, which spells out more of it."""
    if len(outline(other).replace(HOLE, "")) <= len(outline(route_path).replace(HOLE, "")):
        return False
    fits_anything = HOLE in route_path or "path" in parameters(route_path).values()
    return fits_anything or outline(other).count(HOLE) < outline(route_path).count(HOLE)


@lru_cache(maxsize=4096)
def _matcher(route_path: str) -> re.Pattern[str]:
    parts, done = [], 0
    for match in re.finditer(_PARAMETER, route_path):
        parts += [re.escape(route_path[done : match.start()]), _CONVERTERS.get(match[1] or match[4], "[^/]+")]
        done = match.end()
    parts.append(re.escape(route_path[done:]))
    return re.compile("".join(part if part.startswith("[") else part.replace(HOLE, ".*") for part in parts))
