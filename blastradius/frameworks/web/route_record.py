"""One route, in the same terms for every web framework."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING, NamedTuple

from blastradius.syntax.symbols import Symbol

if TYPE_CHECKING:
    from blastradius.frameworks.web.protocol import WebFramework

WRITE_METHODS = ("POST", "PUT", "PATCH", "DELETE")
METHODS = ("GET", *WRITE_METHODS)
VERBS = tuple(method.lower() for method in METHODS)
ROUTE_DECORATORS = frozenset(("route", "api_route", *VERBS))


class Route(NamedTuple):
    framework: WebFramework
    methods: tuple[str, ...]
    # With every prefix, and parameters as the framework writes them: `/shops/<int:id>` or `/shops/{id}`.
    path: str
    # What `url_for` or `reverse` takes, with its namespaces.
    name: str
    # A function, or the view class where the framework supplies the method.
    handler: Symbol
    # The call that declares it, then each router, inclusion and application around it, outward.
    layers: tuple[ast.Call, ...]
    # What is wrapped around the view where it is registered, and the `as_view` call.
    wrappers: tuple[ast.expr, ...] = ()
    view: Symbol | None = None
    # The name under which a view class serves it, such as `post` or `destroy`.
    action: str = ""
    # A plain Django function gets every method; `methods` are then those that it seems to expect.
    takes_any_method: bool = False
    # Further names that lead to it, such as Django's with the application's namespace for the instance's.
    aliases: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.aliases) if self.name else ()

    @property
    def label(self) -> str:
        return f"{'|'.join(self.methods)} {self.path}"

    @property
    def place(self) -> Symbol:
        """Where a reader looks for it: the handler, unless the view only inherits that."""
        return self.view if self.view and self.handler.parent is not self.view else self.handler

    @property
    def has_write_method(self) -> bool:
        return any(method in WRITE_METHODS for method in self.methods)

    def takes(self, method: str) -> bool:
        return self.takes_any_method or method in self.methods or method in ("", "HEAD", "OPTIONS")
