"""Keys under which requests and routes find each other, so that not every pair has to be compared."""

from __future__ import annotations

from typing import Literal

from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.url_paths import outline
from blastradius.semantic.constants import HOLE

# The end of a route's name, a segment of a whole path, or a segment of a path that may lack its prefix.
Key = tuple[Literal["name", "path", "tail"], str]


def request_keys(name: str, host: str, path: str) -> set[Key]:
    """Every key under which a route may look for the request."""
    if name:
        return {("name", name.rpartition(".")[2])}
    return {("tail" if host == HOLE else "path", segment) for segment in ("", *path.split("/"))}


def route_keys(route: Route) -> list[list[Key]]:
    """A request that addresses the route has all the keys of one of these groups."""
    segments = outline(route.path).split("/")
    prefix_end = segments.index(HOLE, 1) if HOLE in segments[1:] else len(segments)
    tail = segments[max((at for at in range(prefix_end) if segments[at]), default=0) :]
    whole = tail if route.path.startswith(HOLE) else segments
    by_name: list[list[Key]] = [[("name", name.rpartition(".")[2])] for name in route.names]
    return [
        *by_name,
        [("path", segment) for segment in ("", *whole) if HOLE not in segment],
        [("tail", segment) for segment in ("", *tail) if HOLE not in segment],
    ]
