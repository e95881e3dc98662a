"""What Flask and FastAPI share: routes hang on router objects, which are mounted on one another.

A router or an application is known by the call that constructs it.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from blastradius.frameworks.web.route_record import Framework
from blastradius.semantic.definitions import classes_named
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.semantic.word_search import calls_named, source_containing
from blastradius.syntax.ancestry import module_of
from blastradius.syntax.nodes import argument, last_name, uncalled
from blastradius.syntax.qualified import real_name

CONSTRUCTORS: dict[str, Framework] = {
    **dict.fromkeys(("Flask", "Blueprint", "Quart", "APIFlask", "APIBlueprint", "Api", "Namespace"), "flask"),
    **dict.fromkeys(("FastAPI", "APIRouter", "Starlette"), "fastapi"),
}
MOUNTS = ("include_router", "register_blueprint", "mount", "add_namespace")
Layers = tuple[ast.Call, ...]


def constructor_name(program: Program, call: ast.Call) -> str:
    """The framework's class that the call builds, also through a subclass; empty for any other call."""
    name = real_name(call)
    if name in CONSTRUCTORS:
        return name
    classes = classes_named(program, call.func)
    return next(
        (
            constructor
            for cls in classes
            for constructor in CONSTRUCTORS
            if program.classes.inherits(cls, constructor)
        ),
        "",
    )


def receiver_routers(program: Program, node: ast.expr) -> list[ast.Call]:
    """The routers that `router.anything` or `router.anything(...)` is about."""
    method = uncalled(node)
    return _routers_in(program, method.value) if isinstance(method, ast.Attribute) else []


def placements(program: Program, router: ast.Call, below: Layers = ()) -> Iterator[Layers]:
    """Each way from the router out to an application: router, mounting call, router, and so on."""
    if router in below:
        return
    path = module_of(router).path
    mounts = _mounts(program, path if program.layout.is_test(path) else "").get(router, [])
    for mount in mounts:
        outer = receiver_routers(program, mount)
        for call in outer:
            yield from placements(program, call, (*below, router, mount))
        if not outer:
            yield (*below, router, mount)
    if mounts:
        return
    extended = router.args[0] if router.args and last_name(router) == "Api" else None
    if extended and (outer := _routers_in(program, extended)):
        yield from placements(program, outer[0], (*below, router))
    else:
        yield (*below, router)


@memoized
def _mounts(program: Program, test_path: str) -> dict[ast.Call, list[ast.Call]]:
    """A router of the tests is looked for in its own file only."""
    paths = source_containing(program, *MOUNTS) & source_containing(program, *CONSTRUCTORS, *MOUNTS[:2])
    found: dict[ast.Call, list[ast.Call]] = {}
    for module in program.files.modules([test_path] if test_path else sorted(paths)):
        for call in calls_named(module, *MOUNTS):
            if last_name(call) == "mount":
                mounted = argument(call, "app", 1)
            else:
                mounted = argument(call, "router", 0) or argument(call, "blueprint")
            for router in _routers_in(program, mounted) if mounted else ():
                found.setdefault(router, []).append(call)
    return found


@memoized
def _routers_in(program: Program, node: ast.expr) -> list[ast.Call]:
    built = [origin for origin in sources_of(program, node, across=True) if isinstance(origin, ast.Call)]
    return [call for call in built if constructor_name(program, call)]
