"""Links in templates to a route that the patch renames, moves or removes."""

from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks.templates.links import addresses_of, link_problem, links_named, may_answer
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import all_routes
from blastradius.rules.shared.evidence import Evidence, edit
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program


def stale_links(patch: Patch, gone: list[tuple[Route, list[Route]]]) -> Iterator[Evidence]:
    """`gone` has each route of the base whose address changed, with the routes that its view has now."""
    head = patch.head
    for old, successors in gone:
        name = new_name(patch, old, successors)
        for link in (link for written in old.names for link in links_named(head, written)):
            span, written = link.name.span, link.name.text
            named = _by_name(head).get(written)
            if head.layout.are_apart(span.path, old.handler.path):
                continue
            if not named:
                fate = (
                    f"the route '{written}' is now named '{name}'"
                    if name
                    else f"no route is named '{written}' any more"
                )
                edits = (edit(span, written, name),) if name else ()
                yield Evidence(span, f"{fate}; this still uses that name", old.place, edits=edits)
            elif problem := link_problem(head, link, named):
                if not link_problem(patch.base, link, _by_name(patch.base)[written]):
                    yield Evidence(span, problem, named[0].place)
        for address in addresses_of(head, old) if all(old.path != new.path for new in successors) else ():
            if not any(may_answer(head, route, address.text) for route in all_routes(head)):
                fate = f"is now {successors[0].path}" if successors else "is gone"
                yield Evidence(
                    address.span, f"{old.path} {fate}; this still links to the old path", old.place
                )


def new_name(patch: Patch, old: Route, successors: list[Route]) -> str:
    """The name that the view got in place of the old one, if there is just one."""
    fresh = [route for route in successors if route.name and route.name not in _by_name(patch.base)]
    names = {route.name for route in [route for route in fresh if route.path == old.path] or fresh}
    return names.pop() if len(names) == 1 and old.name and old.name not in _by_name(patch.head) else ""


@memoized
def _by_name(program: Program) -> dict[str, list[Route]]:
    found: dict[str, list[Route]] = {}
    for route in all_routes(program):
        for name in route.names:
            found.setdefault(name, []).append(route)
    return found
