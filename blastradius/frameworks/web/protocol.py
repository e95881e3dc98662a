"""What the rules ask of a web framework. The defaults are those of one that lacks the feature."""

import ast
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple, Protocol

from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.url_paths import parameters
from blastradius.semantic.constants import HOLE
from blastradius.semantic.program import Program
from blastradius.syntax.nodes import argument
from blastradius.syntax.qualified import refers_to
from blastradius.syntax.signatures import Arguments, Param, Signature
from blastradius.syntax.symbols import Module, Symbol

# `login` knows who asks, `role` also wants a privilege or a shared secret, `object` judges one record,
# and `signature` trusts a signed message instead of a user.
Grounds = Literal["login", "role", "object", "signature"]
# The files that have one of the words.
Search = Callable[..., frozenset[str]]


class Guard(NamedTuple):
    name: str
    grounds: Grounds
    # Written in the handler or in a function that it calls, rather than declared around it.
    is_inline: bool = False


class ClientRecipe(NamedTuple):
    """The source text with which a generated test sends a request."""

    # A client without credentials, made from the client `{}`.
    anonymous: str
    # A client for the application `{}`, which one of the classes `applications` builds.
    client: str
    applications: tuple[str, ...] = ()
    imports: Mapping[str, str] = {}
    # The head of the test's class, where that brings the client.
    test_class: str = ""
    # The arguments that send `{}` as the body.
    body: str = "json={}"
    # The kind of storage that comes with the framework.
    storage: str = ""


class WebFramework(Protocol):
    """A table holds keys as `syntax.qualified.match` takes them, unless it is said to hold words."""

    # Frameworks of one family serve one application together.
    family: str
    # A file of the framework's own source, from its package down.
    landmark: str
    # Words: one is in every project that uses it; in every file that registers a view by a call;
    # in every file whose top level decides where routes hang.
    marks: tuple[str, ...]
    table_words: tuple[str, ...]
    mount_words: tuple[str, ...]
    # What an edit names if it can move or unguard routes that it does not touch, and the settings that can.
    wiring: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    transaction_settings: tuple[str, ...] = ()

    # Calls that refuse a caller, and base classes of views that do.
    checks: Mapping[str, Grounds] = {}
    guarding_bases: Mapping[str, Grounds] = {}
    # Decorators and dependencies that do, although their names do not say so.
    guards: Mapping[str, Grounds] = {}

    # Attributes of a request: those that the sender fills, the one with the path's parameters, and those
    # that tell nothing of the user. Any other one is taken to be what authentication left there.
    request_parts: tuple[str, ...]
    path_part: str = ""
    impersonal_parts: tuple[str, ...] = ("method",)
    # Whether a handler's annotations declare the request and the response, and a misfit gets a 422.
    validates_by_annotation: bool = False
    # Whether a handler is passed nothing but the path's parameters.
    passes_only_path: bool = False
    # Whether a URL with a slash too many or too few is redirected, and keeps its method.
    forgives_slash: bool = False

    # The status that a call or class implies, and the position at which a call takes one.
    statuses: Mapping[str, int] = {}
    status_positions: Mapping[str, int] = {}
    # The status that a redirect has in place of its own, when one of these flags is set.
    flagged_statuses: Mapping[str, Mapping[int, int]] = {}
    # Calls that answer with their first argument as JSON, and with the file that it names.
    json_responses: tuple[str, ...] = ()
    file_responses: tuple[str, ...] = ()
    # The attributes under which a client reads the parsed body of a response.
    body_readers: tuple[str, ...] = ("json", "get_json")

    # Calls that take a route's name, and what they raise for an unknown one.
    url_builders: tuple[str, ...] = ()
    url_errors: tuple[str, ...] = ()
    # Whether they accept values that the path has no place for.
    builds_query: bool = False
    # How qualified names start whose `get` and `post` send nothing, and whose requests stay in the process.
    server_names: tuple[str, ...] = ()
    test_client_names: tuple[str, ...] = ()
    # None where `synth` cannot write tests for it.
    client_recipe: ClientRecipe | None = None

    def is_used(self, search: Search) -> bool:
        """A cheap test: false where the searched files can declare no route."""
        return bool(search(*self.marks))

    def registered_in(self, program: Program, module: Module) -> Iterable[Route]:
        """The routes that the file's calls register."""

    def decorated(self, program: Program, symbol: Symbol) -> Iterable[Route]:
        """The routes that the symbol's decorators declare."""
        return ()

    def decorating_files(self, program: Program, search: Search) -> frozenset[str]:
        """The files in which a decorator may declare a route."""
        return frozenset()

    def was_unreadable(self, base: Program, route: Route) -> bool:
        """Whether an earlier revision declares the route too, for a view that cannot be resolved there."""
        return False

    def application(self, route: Route) -> ast.Call | None:
        """The call that builds the route's application, if that is in sight."""
        return None

    def interceptors(self, program: Program, route: Route) -> list[Symbol | str]:
        """The hooks and middleware around the route; those from outside by their dotted name."""

    def permissions(self, program: Program, route: Route) -> list[Guard]:
        """What the route's declared permissions demand. One on `object` covers only the view's own record."""
        return []

    def dependencies(self, program: Program, route: Route) -> list[ast.expr]:
        """What is called before the handler because the route, or a router above it, lists it."""
        return []

    def dependency_of(self, program: Program, param: Param) -> ast.expr | None:
        """What is called to fill a parameter of a handler or of a dependency."""
        return None

    def parameter_dependencies(self, program: Program, function: Symbol) -> list[ast.expr]:
        """`dependency_of` each of the function's parameters that has one."""
        params = Signature.of(function.function).params if function.function else ()
        return [found for param in params if (found := self.dependency_of(program, param))]

    def view_arguments(self, program: Program, route: Route) -> Arguments | None:
        """What the view is called with, `self` aside. None where parameters are filled one by one."""
        return None

    def url_variables(self, program: Program, route: Route) -> Arguments:
        """The values that a URL of the route holds. Each keyword has None, or its default."""
        named = tuple((name, None) for name in parameters(route.path))
        return Arguments((), named, unpacks_keywords=HOLE in route.path)

    def lookup_variables(self, program: Program, route: Route) -> list[str]:
        """The variables of which a generic view needs one, to find its record."""
        return []

    def url_values(self, call: ast.Call) -> Arguments:
        """The values that a call which `url_name` accepts puts into the URL."""
        return Arguments.of(call, skip=1)

    def other_paths(self, program: Program, route: Route) -> list[str]:
        """The paths besides its own that the route answers, without a redirect."""
        return []

    def usual_paths(self, program: Program, route: Route) -> list[str]:
        """The paths that it answers where the deployment adds no prefix of its own."""
        return [route.path, *self.other_paths(program, route)]

    def sent_status(self, program: Program, route: Route, answer: ast.AST, code: int) -> int | None:
        """The status that the client gets for an answer which stands for `code`; None if that is unknown."""
        return code

    def refusal_statuses(self, program: Program, route: Route) -> set[int | None]:
        """What the framework itself answers to a caller whom the route's permissions refuse."""
        return set()

    def is_atomic(self, program: Program, route: Route) -> bool:
        """Whether the whole request runs in one transaction."""
        return False

    def autocommits(self, program: Program, path: str) -> bool:
        """Whether code in the file gets database connections that store each statement at once."""
        return False

    def url_name(self, call: ast.Call) -> ast.expr | None:
        """The route's name, if the call builds a URL from one."""
        is_builder = refers_to(call, *self.url_builders)
        return argument(call, "endpoint", 0) or argument(call, "viewname") if is_builder else None
