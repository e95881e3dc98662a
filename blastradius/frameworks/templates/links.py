"""The places where templates ask for a route, by its name or by a path that is written out."""

import ast
import re
from collections.abc import Iterator

from blastradius.frameworks.templates.index import paths_spelling, template_at
from blastradius.frameworks.templates.outline import Invocation, Word
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import all_routes
from blastradius.frameworks.web.url_paths import fits, outline, parameters
from blastradius.semantic.constants import HOLE, text
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import source_containing
from blastradius.syntax.nodes import argument
from blastradius.syntax.qualified import refers_to


@memoized
def links_named(program: Program, name: str) -> list[Invocation]:
    """Where templates ask for the route of this name, whether or not there is one."""
    paths = paths_spelling(program, [f"'{name}'", f'"{name}"'])
    return [link for path in paths for link in template_at(program, path).links if link.name.text == name]


def name_tail(name: str) -> str:
    """A route's name without its namespace or blueprint."""
    return re.split("[.:]", name)[-1]


def times_declared(program: Program, name: str) -> int:
    """How often the URL tables spell the name, under any namespace."""
    label = r"\b(?:name|endpoint)\s*=|\badd_url_rule\(\s*(?:[^,\n]+|[^\n]+?[\"']),"
    declaration = re.compile(rf"""(?:{label})\s*["']{re.escape(name_tail(name))}["']""")
    longest = max(re.split(r"\W", name_tail(name)), key=len)
    paths = source_containing(program, longest) & source_containing(
        program, "urlpatterns", "endpoint", "add_url_rule", "APIRouter", "FastAPI"
    )
    return sum(len(declaration.findall(program.files.module(path).text)) for path in paths)


def unread_declarations(program: Program, name: str) -> int:
    """How many of those make no route of ours, since the view is a library's or is not found."""
    read = {route.layers[0] for route in all_routes(program) if name_tail(route.name) == name_tail(name)}
    return max(times_declared(program, name) - len(read), 0)


def addresses_of(program: Program, route: Route) -> Iterator[Word]:
    """The paths in templates that fit the route. One without a fixed word of its own fits too many."""
    words = re.findall(r"/[\w-]+", outline(route.path))[-1:]
    for path in paths_spelling(program, words):
        if not program.layout.are_apart(path, route.handler.path):
            written = template_at(program, path).addresses
            yield from (
                address for address in written if words[0] in address.text and answers(route, address.text)
            )


def answers(route: Route, address: str) -> bool:
    """Whether the path may lead to the route. A slash at its end is forgiven, since frameworks redirect."""
    bare = address.rstrip("/")
    if address.startswith(HOLE):
        ending = re.escape(bare[1:]).replace(HOLE, "[^/]+")
        return bool(bare[1:]) and re.search(f"{ending}$", outline(route.path).rstrip("/")) is not None
    return fits(route.path, bare) or fits(route.path, f"{bare}/")


def may_answer(program: Program, route: Route, address: str) -> bool:
    """Like `answers`, but also if a computed part or a regular expression could make it so."""
    if _refuses_choice(program, route, address):
        return False
    if answers(route, address):
        return True
    shape = outline(route.path)
    if HOLE in address[1:]:  # a computed part may be any text, slashes included
        loose = ".*".join(map(re.escape, address.rstrip("/").split(HOLE)))
        if re.fullmatch(loose, shape.rstrip("/")):
            return True
    patterns = regular_expressions(program, route)
    if not patterns or address.startswith(HOLE):
        return bool(patterns) and all(word in patterns[0] for word in re.findall(r"\w+", address))
    fixed = re.match(r"[-\w/]*", shape)
    start = fixed[0].rpartition("/")[0] if fixed else ""
    is_exact = patterns[0].endswith(("$", r"\Z")) and not re.search(
        r"[|{]|\)[?*]|\.[*+]|\[[^]]*/", patterns[0]
    )
    if is_exact:
        return False
    words = re.findall(r"[-\w]+", re.sub(r"\([^()]*\)\??|\[[^]]*\]|\\\w", "", patterns[0]))
    return f"{address}/".startswith(f"{start}/") and all(word in address for word in words)


def _refuses_choice(program: Program, route: Route, address: str) -> bool:
    """Whether a segment is none of the words that a group such as `(?P<tab>home|local)` allows there."""
    if "<" not in route.path or HOLE in route.path:
        return False
    choices = dict(
        re.findall(r"\(\?P(<\w+>)([-\w|]+)\)(?![?*+{])", "".join(regular_expressions(program, route)))
    )
    for own, given in zip(route.path.split("/"), address.split("/"), strict=False):
        if HOLE in given or ("<" in own and own not in choices):  # either may span several segments
            break
        if own in choices and given not in choices[own].split("|"):
            return True
    return False


def regular_expressions(program: Program, route: Route) -> list[str]:
    """The route's own pattern and those around it, as far as they are regular expressions."""
    entries: list[ast.Call] = [
        layer for layer in route.layers if refers_to(layer, "django.re_path", "django.url")
    ]
    return [text(program, argument(entry, "route", 0)) for entry in entries]


def link_problem(program: Program, link: Invocation, routes: list[Route]) -> str:
    """Why none of the routes of this name can be built from the link's arguments; empty if one can."""
    problems = [_problem(program, link, route) for route in routes]
    return f"the route '{link.name.text}' is {routes[0].path}, and {problems[0]}" if all(problems) else ""


def _problem(program: Program, link: Invocation, route: Route) -> str:
    patterns = regular_expressions(program, route)
    has_choice = any(re.search(r"\)[?*]|\(\?[^P]|\([^)]*\(|\|", pattern) for pattern in patterns)
    if link.unpacks or has_choice or HOLE in route.path:
        return ""
    wanted, count = list(parameters(route.path)), outline(route.path).count(HOLE)
    if link.positional:
        return (
            ""
            if link.positional == count
            else f"takes {count} argument{'s' * (count != 1)}, not {link.positional}"
        )
    has_defaults = any(
        argument(layer, word) for layer in route.layers for word in ("defaults", "url_defaults")
    )
    if has_defaults or source_containing(program, "url_defaults", "app_url_defaults"):
        return ""
    if missing := [name for name in wanted if name not in link.keywords]:
        return "needs " + ", ".join(f"'{name}'" for name in missing)
    # Flask puts the rest into the query.
    is_strict = route.framework.family != "flask" and not argument(route.layers[0], "kwargs", 2)
    surplus = [name for name in link.keywords if name not in wanted and is_strict]
    return f"takes no '{surplus[0]}'" if surplus else ""
