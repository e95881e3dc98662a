"""What templates refer to in Python code: routes, tags and filters, and the members of classes."""

from collections.abc import Iterator

from blastradius.frameworks.templates.locations import has_engine, template_paths
from blastradius.frameworks.web.routes import routes_of
from blastradius.model.grades import Confidence
from blastradius.semantic.inference.values import UNKNOWN, ClassValue, External, Instance
from blastradius.semantic.program import Program
from blastradius.semantic.references.reference import Kind, TextReference
from blastradius.semantic.references.uses import Budget
from blastradius.syntax.ancestry import Span
from blastradius.syntax.symbols import Symbol

# A bounded walk reads a name in only so many templates.
_MOST_TEMPLATES = 4
_CUT = "templates that spell the name"


def url_links(program: Program, symbol: Symbol, budget: Budget) -> Iterator[TextReference]:
    """The places where a template builds the URL of a view, or writes it out."""
    routes = routes_of(program, symbol)
    if not routes or not _has_templates(program):
        return
    from blastradius.frameworks.templates.links import addresses_of, links_named

    names = dict.fromkeys(name for route in routes for name in route.names)
    words = [link.name for name in names for link in links_named(program, name)]
    if budget.is_complete:
        words += dict.fromkeys(address for route in routes for address in addresses_of(program, route))
    for word in words:
        if not program.layout.are_apart(word.span.path, symbol.path):
            yield _reference(program, symbol, word.span, "link", "likely")


def tag_uses(program: Program, symbol: Symbol, budget: Budget) -> Iterator[TextReference]:
    """The places where a template uses a function as a tag or a filter."""
    if symbol.kind != "function" or symbol.owner or not _may_register(symbol) or not _has_templates(program):
        return
    from blastradius.frameworks.templates.index import paths_spelling, template_at
    from blastradius.frameworks.templates.tags import registered_in, vocabulary_of

    names = {entry.name for entry in registered_in(program, symbol.module) if entry.function is symbol}
    for path in _within(program, paths_spelling(program, filter(None, names)), budget):
        template = template_at(program, path)
        for invocation in (used for used in template.invocations if used.name.text in names):
            meaning = vocabulary_of(program, template).meaning(invocation)
            if meaning and meaning.function is symbol:
                yield _reference(program, symbol, invocation.name.span, "call", "likely")


def member_reads(program: Program, symbol: Symbol, budget: Budget) -> Iterator[TextReference]:
    """The places where a template reads a field or runs a method."""
    if (
        not symbol.owner
        or symbol.name.startswith("_")
        or program.is_test(symbol)
        or not _has_templates(program)
    ):
        return
    from blastradius.frameworks.templates.index import paths_spelling, template_at

    name = symbol.name
    paths = paths_spelling(program, [f".{name}"])
    if not paths:
        return
    if not (budget.is_complete or program.is_unique_name(name) or len(paths) <= _MOST_TEMPLATES):
        program.cuts.record(_CUT)  # a common name would take the types of too many templates
        return
    from blastradius.frameworks.templates.variables import values_before

    for path in _within(program, paths, budget):
        for read in (
            template_at(program, path).reads if not program.layout.are_apart(path, symbol.path) else ()
        ):
            for at in (at for at, word in enumerate(read.words) if at and word.text == name):
                holders = values_before(program, read, at)
                classes = [holder.symbol for holder in holders if isinstance(holder, Instance | ClassValue)]
                related = program.classes.is_subclass
                is_ours = any(related(cls, symbol.owner) or related(symbol.owner, cls) for cls in classes)
                # What a library gives, as for a foreign key, may be one of ours too.
                is_open = budget.is_complete and any(it is UNKNOWN or type(it) is External for it in holders)
                if is_ours or is_open or (UNKNOWN in holders and program.is_rare_name(name)):
                    kind: Kind = "call" if symbol.is_method and not symbol.is_property else "reference"
                    yield _reference(
                        program, symbol, read.words[at].span, kind, "likely" if is_ours else "possible"
                    )


def _has_templates(program: Program) -> bool:
    return has_engine(program) and bool(template_paths(program))


def _may_register(function: Symbol) -> bool:
    source = function.module.text
    return "/templatetags/" in function.path or any(
        word in source
        for word in ("template_filter", "template_global", ".filters[", ".globals[", "Library()")
    )


def _within(program: Program, paths: list[str], budget: Budget) -> list[str]:
    if budget.is_complete or len(paths) <= _MOST_TEMPLATES:
        return paths
    program.cuts.record(_CUT)
    return paths[:_MOST_TEMPLATES]


def _reference(
    program: Program, symbol: Symbol, span: Span, kind: Kind, confidence: Confidence
) -> TextReference:
    return TextReference(symbol, program.files.any_file(span.path).scope, span, kind, confidence, "template")
