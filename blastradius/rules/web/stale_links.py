"""Links in templates, and names kept in strings, to a route that the patch renames, moves or removes."""

import ast
import re
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks.templates.links import (
    addresses_of,
    link_problem,
    links_named,
    may_answer,
    unread_declarations,
)
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import all_routes
from blastradius.frameworks.web.supported import URL_BUILDERS
from blastradius.rules.shared.evidence import Evidence, edit
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import nodes_near, source_containing
from blastradius.syntax.ancestry import parent, span_of, text_of
from blastradius.syntax.nodes import dotted
from blastradius.syntax.qualified import refers_to

_URL_SETTINGS = r"\b(?:log(?:in|out)(?:_redirect)?_url|login_view|next_page|pattern_name)$"
_LINK_LABELS = rf"url|link|view_?name|endpoint|route|{_URL_SETTINGS}"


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
        if old.name and old.name not in _by_name(head):
            yield from _stored_names(patch, old, name)
        for address in addresses_of(head, old) if all(old.path != new.path for new in successors) else ():
            if not any(may_answer(head, route, address.text) for route in all_routes(head)):
                fate = f"is now {successors[0].path}" if successors else "is gone"
                yield Evidence(
                    address.span, f"{old.path} {fate}; this still links to the old path", old.place
                )


def is_taken_over(patch: Patch, old: Route) -> bool:
    """Whether the route's entry is still there, with a view that we cannot read."""
    if not old.name or old.name in _by_name(patch.head):
        return False
    return unread_declarations(patch.head, old.name) > unread_declarations(patch.base, old.name)


def _stored_names(patch: Patch, old: Route, name: str) -> Iterator[Evidence]:
    """The strings that keep a route's name for later, as a menu's entries and `LOGIN_URL` do."""
    head, words = patch.head, re.findall(r"\w+", old.name)
    paths = frozenset.intersection(*(source_containing(head, word) for word in words)) if words else ()
    for module in head.files.modules(sorted(paths)):
        if head.layout.are_apart(module.path, old.handler.path):
            continue
        for node in nodes_near(module, old.name):
            if isinstance(node, ast.Constant) and node.value == old.name and _is_kept_as_link(node):
                fate = f"is now named '{name}'" if name else "is gone"
                written = text_of(node)
                is_plain = name and written[1:-1] == old.name
                edits = (edit(span_of(node), written, written.replace(old.name, name)),) if is_plain else ()
                message = f"the route '{old.name}' {fate}; this still uses that name"
                yield Evidence(node, message, old.place, edits=edits)


def _is_kept_as_link(node: ast.Constant) -> bool:
    holder = parent(node)
    if isinstance(holder, ast.JoinedStr) and len(holder.values) == 1:
        holder = parent(holder)
    if isinstance(holder, ast.keyword):
        call = parent(holder)
        is_request = isinstance(call, ast.Call) and refers_to(call, *URL_BUILDERS)
        label = "" if is_request else holder.arg or ""
    elif isinstance(holder, ast.Assign):
        label = dotted(holder.targets[0])
    else:
        return False
    # A bare word, such as "login", may as well be a path or a label.
    is_qualified = re.search("[:.]", str(node.value)) is not None
    return bool(re.search(_LINK_LABELS if is_qualified else _URL_SETTINGS, label.lower()))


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
