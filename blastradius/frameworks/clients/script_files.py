"""Which files hold the project's own scripts, and which of those are worth parsing for a question."""

import re
from collections.abc import Iterable
from posixpath import basename, dirname, join, normpath, splitext

from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.url_paths import outline
from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_texts
from blastradius.semantic.program import Program

MODULES = (".js", ".ts", ".mjs", ".jsx", ".tsx")
PAGES = (".vue", ".svelte", ".html", ".htm", ".jinja", ".jinja2", ".j2")
_NOT_OURS = (
    r"(?:^|/)(?:node_modules|bower_components|vendors?|vendored|third[-_]?party|libs|dist|build|staticfiles"
    r"|site-packages|docs?|__tests__|__mocks__|\.next|\.nuxt)/|[.-](?:min|bundle|chunk|spec|test|d)\.\w+$"
    r"|-\d+\.\d+[^/]*\.js$|-\d+\.\d+\.\d+/"
)
NAME_TAG = r"""\{%\s*url\s+["']([^"']+)["']|\{\{\s*url_for\(\s*["']([^"']+)["']"""
_URL_ATTRIBUTE = rf"""data-([\w-]+)=["'](?:{NAME_TAG})"""
_LONGEST_LINE = 2000
_SENDS = r"(?:fetch|axios|ajax|getJSON|\.(?:get|post|put|patch|delete|request|open))\s*[(<]"


def is_script(program: Program, path: str) -> bool:
    """Whether, by its path, the file may hold a script that the project wrote and ships."""
    return (
        path.endswith((*MODULES, *PAGES))
        and not re.search(_NOT_OURS, path)
        and not program.settings.excludes(path)
        and not program.layout.is_test(path)
    )


def is_written_script(path: str, text: str) -> bool:
    """False for a page without scripts, and for a minified file or one with a library's banner."""
    if path.endswith(PAGES):
        return "<script" in text
    return not text.startswith("/*!") and max(map(len, text.split("\n"))) <= _LONGEST_LINE


@memoized
def script_texts(program: Program) -> dict[str, str]:
    """The text of each of the project's scripts, by path."""
    return {path: text for path, text in _texts(program).items() if is_written_script(path, text)}


@memoized
def routes_by_attribute(program: Program) -> dict[str, dict[str, set[str]]]:
    """For `<p id="i" data-a="{% url 'name' %}">`, the routes' names by attribute `a` and by id `i`."""
    found: dict[str, dict[str, set[str]]] = {}
    for path, text in _texts(program).items():
        for match in re.finditer(_URL_ATTRIBUTE, text) if path.endswith(PAGES) and "data-" in text else ():
            before = text[max(match.start() - 500, 0) : match.start()].rpartition("<")[2]
            element = re.search(
                r"""\sid=["']([\w-]+)""", before + text[match.end() :][:500].partition(">")[0]
            )
            by_id = found.setdefault(match[1].replace("-", "").lower(), {})
            by_id.setdefault(element[1] if element else "", set()).add(match[2] or match[3])
    return found


@memoized
def _texts(program: Program) -> dict[str, str]:
    suffixes = (*MODULES, *PAGES)
    paths = [path for path in program.snapshot.files if path.endswith(suffixes) and is_script(program, path)]
    return file_texts(program, paths)


def scripts_spelling(program: Program, route: Route) -> list[str]:
    """The scripts that have the last fixed part of the route's path, or its name, as a URL would."""
    if not script_texts(program):
        return []
    words = [*re.findall(r"[\w-]+", outline(route.path))[-1:], re.split("[.:]", route.name)[-1]]
    words += [
        f"data-{attribute}"
        for attribute, by_id in routes_by_attribute(program).items()
        if any(route.name in names for names in by_id.values())
    ]
    return sorted({path for word in filter(None, words) for path in _by_url_word(program).get(word, ())})


@memoized
def _by_url_word(program: Program) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path, text in script_texts(program).items():
        code = re.sub(r"(?m)^\s*(?:import|\} from) .*", "", script_code(path, text))
        # Where requests are sent, a whole string may be a segment, as in `const resource = "loans"`.
        starts = r"""[/"'`.:]""" if re.search(_SENDS, code) else "/"
        for word in {*re.findall(starts + r"""([\w-]+)(?=[/"'`?]|\.\w+["'`?]|\$\{)""", code)}:
            found.setdefault(word, []).append(path)
        for attribute in attributes_read(code):
            found.setdefault(f"data-{attribute}", []).append(path)
    return found


def script_code(path: str, text: str) -> str:
    """The text of a script, or that of a page's `<script>` elements."""
    if not path.endswith(PAGES):
        return text
    return "".join(part.partition("</script")[0] for part in text.split("<script")[1:])


def attributes_read(code: str) -> set[str]:
    """The `data-` attributes that the code takes from elements, in lower case and without hyphens."""
    written = re.findall(r"""(?:\.dataset\.|\.data\(["']|\(["']data-)([\w-]+)""", code)
    return {name.replace("-", "").lower() for name in written}


def importers(program: Program, paths: Iterable[str]) -> list[str]:
    """The scripts that import one of these."""
    wanted = {path for path in paths if path.endswith(MODULES)}
    return sorted({user for path in wanted for user in _importers_of(program, path)})


def _importers_of(program: Program, path: str) -> list[str]:
    stem = splitext(basename(path))[0]
    ends = (stem, basename(dirname(path))) if stem == "index" else (stem,)
    return [user for end in ends for user in _importers_by_path(program, end).get(path, ())]


@memoized
def _importers_by_path(program: Program, stem: str) -> dict[str | None, list[str]]:
    found: dict[str | None, list[str]] = {}
    for user, specifier in _imports_by_stem(program).get(stem, ()):
        found.setdefault(imported_path(program, user, specifier), []).append(user)
    return found


@memoized
def _imports_by_stem(program: Program) -> dict[str, list[tuple[str, str]]]:
    found: dict[str, list[tuple[str, str]]] = {}
    for path, text in script_texts(program).items():
        for specifier in re.findall(r"""(?:from |require\()["']([^"'\n]+)["']""", text):
            found.setdefault(splitext(basename(specifier))[0], []).append((path, specifier))
    return found


def imported_path(program: Program, importer: str, specifier: str) -> str | None:
    """The script that an import names. An alias such as `@/` stands for a folder above the importer."""
    if specifier.startswith("."):
        stems = [normpath(join(dirname(importer), specifier))]
    else:
        rest, folders = re.sub(r"^[@~$#]/?", "", specifier), importer.split("/")[:-1]
        above = ["/".join(folders[:depth]) for depth in range(len(folders), -1, -1)]
        # `@/api` is the source root's file, also from a folder that has an `api.js` of its own.
        roots = [*(join(folder, "src") for folder in above), *reversed(above)]
        stems = [join(root, rest) for root in roots] if "/" in specifier else []
    for stem in stems:
        stem = splitext(stem)[0] if stem.endswith(MODULES) else stem
        for path in (f"{stem}{index}{suffix}" for index in ("", "/index") for suffix in MODULES):
            if path in program.snapshot.files:
                return path if is_script(program, path) else None
    return None
