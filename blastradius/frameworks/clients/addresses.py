"""Where a script's request goes, and the routes that answer there."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import all_routes
from blastradius.frameworks.web.url_paths import fits, gives_way, host_and_path, outline
from blastradius.semantic.constants import HOLE
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program

# In a URL, stands for segments that are put in elsewhere, as an interceptor does.
ANY_SEGMENTS = "\0"
_LOCAL_HOSTS = ("", HOLE, "localhost", "127.0.0.1", "0.0.0.0")


class Address(NamedTuple):
    # Empty where it is computed.
    method: str
    # With `HOLE` for computed parts. Empty for another site's address.
    path: str = ""
    # Whether unknown segments may come before the path, as after a computed base URL.
    is_tail: bool = False
    # The route's name, where a template builds the URL from that.
    name: str = ""

    @property
    def is_telling(self) -> bool:
        return bool(self.name or re.search(r"\w", self.path))

    @property
    def label(self) -> str:
        return f"{self.method} {self.name or HOLE * self.is_tail + self.path}".strip()


def address_of(method: str, url: str) -> Address:
    """A URL that is relative to the page, or that begins with a computed part, gives a path's tail."""
    host, path = host_and_path(f"https:{url}" if url.startswith("//") else url)
    if host.partition(":")[0] not in _LOCAL_HOSTS or re.match(r"\w+:(?!//)", url):
        return Address(method)
    tail = re.split(rf"/\.\.?(?=/)|/?{ANY_SEGMENTS}", path)[-1]
    return Address(method, tail, tail != path or host == HOLE or not (host or url.startswith("/")))


def fits_route(address: Address, route: Route) -> bool:
    """Whether the address is the route's, whatever the method."""
    if address.name:
        return address.name in route.names
    paths = {address.path, re.sub(rf"(?<=\w){HOLE}$", "", address.path)}  # the end may be a query
    if route.framework.forgives_slash:
        paths |= {path.removesuffix("/") if path.endswith("/") else f"{path}/" for path in paths}
    elif address.method in ("GET", "") or route.framework.family == "flask":
        paths |= {f"{path}/" for path in paths}  # which is redirected
    return any(fits(own, path) for own in _route_paths(address, route) for path in paths)


def may_fit_route(address: Address, route: Route) -> bool:
    """Whether some value of the computed parts, or some prefix that is out of sight, leads to the route."""
    wanted, own = _segments(address.path), _segments(outline(served_path(route)))
    if fits_route(address, route) or (
        fits_route(address._replace(path=address.path.rstrip(HOLE)), route) and (route.path.endswith("/"))
    ):
        return True
    if HOLE not in address.path and not address.is_tail:
        return False
    pattern = re.escape("/".join(wanted)).replace(HOLE, ".*")
    if address.path.count(HOLE) < 5 and re.fullmatch("(.*/)?" * address.is_tail + pattern, "/".join(own)):
        return True
    own = own[-len(wanted) :] if address.is_tail else own
    pairs = list(zip(wanted, own, strict=False))
    return (
        len(wanted) == len(own)
        and all(mine == theirs or HOLE in mine or HOLE in theirs for mine, theirs in pairs)
        and any(mine == theirs != HOLE for mine, theirs in pairs)
        and (not address.is_tail or HOLE in wanted[0] or wanted[0] == own[0])
    )


def best_routes(address: Address, routes: Iterable[Route]) -> list[Route]:
    """Of the routes that take the request, those that spell out most of its path and add least to it."""
    fitting = [route for route in routes if route.takes(address.method) and fits_route(address, route)]
    if address.is_tail:
        fewest = min((len(_segments(route.path)) for route in fitting), default=0)
        fitting = [route for route in fitting if len(_segments(route.path)) == fewest]
    return [route for route in fitting if not any(gives_way(route.path, other.path) for other in fitting)]


@memoized
def routes_at(program: Program, address: Address) -> list[Route]:
    """The routes that answer the request."""
    return best_routes(as_served(program, address), routes_sharing_a_word(program, address))


def as_served(program: Program, address: Address) -> Address:
    """The address without an `/api` that no route has, which a proxy must then strip."""
    is_proxied = address.path.startswith("/api/") and "api" not in _by_word(program)
    return address._replace(path=address.path.removeprefix("/api")) if is_proxied else address


def routes_sharing_a_word(program: Program, address: Address) -> list[Route]:
    """The routes that can have to do with the address; those without a fixed word are among them."""
    index, routes = _by_word(program), all_routes(program)
    words = [address.name] if address.name else ["", *re.findall(r"\w+", address.path)]
    return [routes[at] for at in sorted({at for word in words for at in index.get(word, ())})]


@memoized
def _by_word(program: Program) -> dict[str, list[int]]:
    index: dict[str, list[int]] = {}
    for at, route in enumerate(all_routes(program)):
        for word in (*(re.findall(r"\w+", outline(route.path)) or [""]), *filter(None, [route.name])):
            index.setdefault(word, []).append(at)
    return index


def served_path(route: Route) -> str:
    """The route's path without a computed beginning, which is where a site is deployed and mostly empty."""
    return re.sub(f"^/?{HOLE}/?", "/", route.path)


def _route_paths(address: Address, route: Route) -> list[str]:
    """The route's path or, for a tail, each end of it that begins as the tail does."""
    if not address.is_tail:
        return [route.path]
    segments, first = served_path(route).split("/"), address.path.split("/")[1:2]
    ends = [segments[at:] for at in range(1, len(segments)) if [outline(segments[at])] == first]
    return ["/".join(["", *end]) for end in ends]


def _segments(path: str) -> list[str]:
    return path.strip("/").split("/")
