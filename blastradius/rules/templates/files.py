"""Names of templates and static files under which the loaders find nothing."""

import ast
import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from fnmatch import fnmatchcase

from blastradius.diff.patch import Patch
from blastradius.frameworks.templates import locations
from blastradius.frameworks.templates.index import name_included
from blastradius.frameworks.templates.installed import may_be_installed, outside_apps
from blastradius.frameworks.templates.locations import files_ending_in, static_names, template_names
from blastradius.frameworks.templates.outline import Template, Word
from blastradius.frameworks.templates.renders import Render, renders_at, renders_named
from blastradius.model.grades import Level
from blastradius.rules.shared.evidence import Evidence
from blastradius.rules.shared.spelling import slip_of
from blastradius.rules.templates.faults import Fault, Loss, Wanted, evidence_of, introduced, only_one
from blastradius.semantic.expected_errors import expects
from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_text, paths_named
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import source_containing, source_modules
from blastradius.syntax.ancestry import span_of
from blastradius.syntax.qualified import real_name

Names = Callable[[Program, str], list[str]]
_ALIKE = 0.6
_LONGEST_COMPARED = 2000


def broken(patch: Patch) -> Iterator[Evidence]:
    """The uses of files that the patch moves, and the new uses of files that are not there."""
    lost = _lost_files(patch, template_names)
    yield from introduced(patch, _missing_templates, lost)
    yield from introduced(patch, _missing_static_files, _lost_files(patch, static_names))
    renders = [render for name in lost for render in renders_named(patch.head, name)]
    for change, node in patch.new_nodes(ast.Constant):
        is_name = isinstance(node.value, str) and locations.may_be_template(f"templates/{node.value}")
        if is_name and not patch.head.is_test(change.symbol):
            renders += [render for render in renders_at(node) if render.is_loaded or _is_wrapped(render)]
    for render in {
        render.node: render for render in sorted(renders, key=lambda render: render.is_loaded)
    }.values():
        loss, fault = lost.get(render.name), _render_fault(patch.head, render)
        if fault and (loss or not fault.needs_loss) and not _was_missing(patch, render):
            is_written = fault.word.text == getattr(render.node, "value", None) and _is_plain(fault.word)
            evidence = evidence_of(fault, loss or Loss(render.user))
            yield evidence._replace(at=render.node, edits=evidence.edits if is_written else ())


def _lost_files(patch: Patch, names_of: Names) -> dict[str, Loss]:
    base, head = patch.base, patch.head
    gone = [
        path for path in patch.changed_paths if path not in head.snapshot.files and not path.endswith(".py")
    ]
    added = [path for path in patch.changed_paths if path not in base.snapshot.files] if gone else []
    added = [path for path in added if names_of(head, path)]
    return {
        name: Loss(f"{path}::<module>", next(iter(names_of(head, _moved_to(patch, path, added))), ""))
        for path in gone
        for name in names_of(base, path)
    }


def _moved_to(patch: Patch, old: str, added: list[str]) -> str:
    """The one new file that has the same content or, failing that, much of it."""
    same = [path for path in added if patch.head.snapshot.files[path] == patch.base.snapshot.files[old]]
    namesakes = [path for path in same or added if path.endswith(f"/{old.rpartition('/')[2]}")]
    candidates = namesakes or same or added
    if same or len(candidates) != 1:
        return only_one(candidates)
    before, after = file_text(patch.base, old).split(), file_text(patch.head, candidates[0]).split()
    likeness = SequenceMatcher(None, before[:_LONGEST_COMPARED], after[:_LONGEST_COMPARED]).ratio()
    return candidates[0] if likeness >= _ALIKE else ""


def _missing_templates(program: Program, template: Template, is_wanted: Wanted) -> Iterator[Fault]:
    for inclusion in template.inclusions:
        if is_wanted(inclusion.name) and not inclusion.is_optional:
            word = inclusion.name
            if fault := _template_fault(program, word, name_included(program, inclusion), "error"):
                yield fault


def _template_fault(program: Program, word: Word, name: str, level: Level) -> Fault | None:
    user = word.span.path
    holders = [path for path in files_ending_in(program, name) if not program.layout.are_apart(path, user)]
    # A file outside the folders that we know of may be in one that is configured out of sight.
    if any(name in (template_names(program, path) or [name]) for path in holders):
        return None
    if not name or may_be_installed(program, name, user) or _is_in_memory(program, name):
        return None
    known = _all_names(program, template_names)
    meant, folder = slip_of(name, known), name.partition("/")[0] if "/" in name else ""
    is_own_folder = bool(folder) and any(other.startswith(f"{folder}/") for other in known)
    apps = outside_apps(program, user)
    # The user of a reusable application brings its `base.html`; any package may bring a folder of its own.
    is_site = (
        apps is not None
        or not source_containing(program, "django")
        or bool(source_containing(program, "ROOT_URLCONF"))
    )
    is_ours = is_own_folder or bool(meant) or bool(holders) or (is_site and (not folder or apps == []))
    return Fault(word, f"no template is named '{name}'", level, needs_loss=not is_ours, meant=meant)


def _is_in_memory(program: Program, name: str) -> bool:
    sources = [module.text for module in source_modules(program, "DictLoader", "locmem")]
    return any(re.search(rf"""["']{re.escape(name)}["']\s*:""", source) for source in sources)


def _render_fault(program: Program, render: Render) -> Fault | None:
    span = span_of(render.node)
    inner = span._replace(column=span.column + 1, end_column=span.end_column - 1)
    word = Word(render.name, inner)
    if expects(program, render.node, "TemplateDoesNotExist", "TemplateNotFound"):
        return None
    if not all(other and _template_fault(program, word, other, "error") for other in render.alternatives):
        return None
    if render.is_loaded:
        return _template_fault(program, word, render.name, "error")
    # Whoever takes the string may put a folder before it.
    return (
        None
        if files_ending_in(program, render.name)
        else _template_fault(program, word, render.name, "warning")
    )


def _is_wrapped(render: Render) -> bool:
    return render.name.endswith(locations.PAGE_SUFFIXES) and "render" in real_name(render.call)


def _is_plain(word: Word) -> bool:
    """Whether nothing but one quote stands on each side of the text."""
    return word.span.line == word.span.end_line and word.span.end_column - word.span.column == len(word.text)


def _was_missing(patch: Patch, render: Render) -> bool:
    earlier = renders_named(patch.base, render.name)
    return any(_render_fault(patch.base, old) for old in earlier)


def _missing_static_files(program: Program, template: Template, is_wanted: Wanted) -> Iterator[Fault]:
    for word in filter(is_wanted, template.static_files):
        name = word.text.lstrip("/").partition("?")[0].partition("#")[0]
        folder, is_file = name.partition("/")[0], "." in name.rpartition("/")[2]
        if (
            not is_file
            or may_be_installed(program, name, template.path)
            or folder in locations.static_prefixes(program)
        ):
            continue
        if any(name in (static_names(program, path) or [name]) for path in files_ending_in(program, name)):
            continue
        known = _all_names(program, static_names)
        suffix, place = name.rpartition(".")[2], name.rpartition("/")[0]
        # What a build step makes is not in the repository, and then neither are its neighbours.
        has_neighbours = any(other.rpartition("/")[0] == place and other.endswith(suffix) for other in known)
        is_ours = has_neighbours and not _may_be_built(program, name)
        meant = slip_of(name, known)
        yield Fault(
            word,
            f"no static file is named '{name}'",
            "warning",
            needs_loss=not (is_ours or meant),
            meant=meant,
        )


def _may_be_built(program: Program, name: str) -> bool:
    file_name = name.rpartition("/")[2]
    stem = file_name.partition(".")[0]
    if paths_named(program, rf"{re.escape(stem)}\.(?:scss|sass|less|ts|tsx|jsx|coffee)"):
        return True
    ignored = [
        line.strip("/ ")
        for path in paths_named(program, r"\.gitignore")
        for line in file_text(program, path).split("\n")
    ]
    return any(fnmatchcase(file_name, line.rpartition("/")[2]) for line in ignored if "." in line)


@memoized
def _all_names(program: Program, names_of: Names) -> list[str]:
    return [
        name
        for path in program.snapshot.files
        if not path.endswith(".py")
        for name in names_of(program, path)
    ]
