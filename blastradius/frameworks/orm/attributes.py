"""The attributes of a model and its rows that no class body spells."""

import ast
import re

from blastradius.frameworks.orm.library_bases import is_library_member, is_user_model
from blastradius.frameworks.orm.migration_paths import is_in_history
from blastradius.frameworks.orm.models import Model
from blastradius.frameworks.orm.protocol import Column
from blastradius.frameworks.orm.reverse import parent_tables, reverse_named
from blastradius.semantic.inference.libraries import prefix_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_texts
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import calls_named, nodes_near
from blastradius.syntax.ancestry import ancestors, chunk_of, parent
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import argument, string_of
from blastradius.syntax.qualified import qualified_name, real_name

ANNOTATING = ("annotate", "alias", "values")
# These take the new name as a string.
_NAMING = "label add_to_class contribute_to_class add_related_count add_property add_annotation extra".split()
_FROM_INSTALLED_APPS = r"\w+_set|auth_token|social_auth|logentry|emailaddress|socialaccount|oauth2_\w+"


def is_supplied(model: Model, name: str) -> bool:
    """Whether the ORM gives the model this attribute: a key's `_id`, a reverse accessor, a base's member."""
    if is_library_member(model, name):
        return True
    if not model.orm.has_session and (is_implicit_field(model, name) or _is_generated_method(model, name)):
        return True
    return reverse_named(model, name, in_query=False) is not None


def is_implicit_field(model: Model, name: str) -> bool:
    """Django's `pk`, `id`, `<key>_id` and the links to parent tables."""
    if name == "id":
        return not any(column.primary_key for column in _keys(model))
    if name == "pk" or key_behind(model, name):
        return True
    if name == "_order":
        return model.meta("order_with_respect_to") is not None
    return "_ptr" in name and any(
        name.removesuffix("_id") == f"{above.name.lower()}_ptr" for above in parent_tables(model)
    )


def key_behind(model: Model, name: str) -> Column | None:
    """The foreign key `author` for `author_id`."""
    relation = model.relations.get(name.removesuffix("_id")) if name.endswith("_id") else None
    return model.columns.get(relation.name) if relation and relation.kind == "foreign-key" else None


def may_come_from_a_library(model: Model, name: str) -> bool:
    """Fields from libraries add companions such as `price_currency`, and installed apps point at users."""
    if is_user_model(model) and re.fullmatch(_FROM_INSTALLED_APPS, name):
        return True
    program = model.program
    if name == "tagged_items" and program.files.containing("taggit"):
        return True
    translates = program.files.containing("modeltranslation")
    return any(
        (translates and name.startswith(f"{column.name}_")) or _adds_companions(program, column)
        for column in model.columns.values()
        if f"_{column.name}_" in f"_{name}_" and not model.orm.has_session
    )


def is_added_by_queries(model: Model, name: str) -> bool:
    """Whether some code may add the name to the model's rows: an annotation, a label, `to_attr`, raw SQL."""
    from blastradius.frameworks.orm.queries import queried

    program = model.program
    if "__" in name or any(name.startswith(prefix) for prefix in _computed_prefixes(program)):
        return True
    for call in _calls_adding(program, name):
        other = queried(program, call) if call else None
        related = program.classes.is_subclass
        if other is None or related(other.symbol, model.symbol) or related(model.symbol, other.symbol):
            return True
    return False


def is_attached(model: Model, name: str) -> bool:
    """Whether code outside the class may put the attribute on it: `Book.tags = ...`, `add_to_class`."""
    from blastradius.frameworks.members import assigned_on
    from blastradius.frameworks.orm.queries import model_class

    program = model.program
    receivers: list[ast.expr | None] = [*assigned_on(program, name)]
    paths = program.files.containing("add_to_class") | program.files.containing("contribute_to_class")
    for module in program.files.modules(sorted(paths)):
        for call in calls_named(module, "add_to_class", "contribute_to_class"):
            receiver, named = getattr(call.func, "value", None), argument(call, "name", 0)
            if real_name(call) == "contribute_to_class":
                receiver, named = argument(call, "cls", 0), argument(call, "name", 1)
            receivers += [receiver] if named and (string_of(named) or name) == name else []
    holders = (model_class(program, receiver) for receiver in receivers)
    return any(holder and holder.symbol in program.classes.lineage(model.symbol) for holder in holders)


def _keys(model: Model) -> list[Column]:
    """A child table's own key does not take the place of the `id` that it inherits."""
    return [*(parent_tables(model) or [model])[-1].columns.values()]


def _is_generated_method(model: Model, name: str) -> bool:
    if shown := re.fullmatch(r"get_(\w+)_display", name):
        column = model.columns.get(shown[1])
        call = column and column.call
        if not column or not call:
            return False
        is_plain = qualified_name(call).startswith("django.") and all(option.arg for option in call.keywords)
        return column.option("choices") is not None or not is_plain
    if dated := re.fullmatch(r"get_(?:next|previous)_by_(\w+)", name):
        return dated[1] in model.columns
    is_ordering = re.fullmatch(r"[gs]et_\w+_order", name)
    return bool(is_ordering and model.program.files.containing("order_with_respect_to"))


def _adds_companions(program: Program, column: Column) -> bool:
    if column.call is None or qualified_name(column.call).startswith("django."):
        return False
    own = [cls for cls in program.named(column.call.func) if cls.kind == "class"]
    return not own or any(
        program.classes.lookup(cls, "contribute_to_class")
        or not all(base.startswith("django.") for base in program.classes.outside_bases(cls))
        for cls in own
    )


@memoized
def _calls_adding(program: Program, name: str) -> list[ast.Call | None]:
    """Each `annotate(name=...)`, and None for each place that adds the name to rows that we cannot tell."""
    files = program.files
    adding = {path for word in (*ANNOTATING, *_NAMING, "to_attr", "raw") for path in files.containing(word)}
    paths = sorted(adding & files.containing(name, WordContext.BARE, WordContext.AFTER_QUOTE))
    found: list[ast.Call | None] = []
    for module in files.modules(path for path in paths if not is_in_history(path)):
        for node in nodes_near(module, name):
            above = parent(node)
            if isinstance(node, ast.keyword) and node.arg == name and isinstance(above, ast.Call):
                if real_name(above) in ANNOTATING:
                    found.append(above)
                elif real_name(above) in ("dict", "update") and _is_unpacked_nearby(node):
                    found.append(None)
            elif (text := string_of(node)) and _names_an_addition(node, text, name):
                found.append(None)
    return found


def _names_an_addition(node: ast.AST, text: str, name: str) -> bool:
    if text != name:
        return re.search(rf"(?is)\bselect\b.*\bas\s+\W?{re.escape(name)}\b", text) is not None
    above = parent(node)
    if isinstance(above, ast.keyword) and above.arg == "to_attr":
        return True
    call = next((outer for _, outer in ancestors(node) if isinstance(outer, ast.Call)), None)
    is_key = node in above.keys if isinstance(above, ast.Dict) else isinstance(above, ast.Subscript)
    return real_name(call) in _NAMING or (is_key and _is_unpacked_nearby(node, in_file=True))


def _is_unpacked_nearby(node: ast.AST, in_file: bool = False) -> bool:
    chunk = chunk_of(node)
    return any(
        (in_file or chunk_of(call) is chunk) and any(option.arg is None for option in call.keywords)
        for call in calls_named(chunk.module, "annotate", "alias")
    )


@memoized
def _computed_prefixes(program: Program) -> list[str]:
    """How the names start that `annotate(**{f"count_{kind}": ...})` and `setattr` make."""
    files = program.files
    texts = file_texts(program, sorted(files.containing("annotate") | files.containing("setattr")))
    makers = re.compile(r"annotate\(\s*\*\*|setattr\(\s*\w+,\s*(f[\"']|[\"']\w+[\"']\s*\+|[\"']\w+[%{])")
    written: list[ast.expr | None] = []
    for module in files.modules(path for path, text in texts.items() if makers.search(text)):
        written += [call.args[1] for call in calls_named(module, "setattr") if len(call.args) == 3]
        for call in calls_named(module, "annotate"):
            for node in ast.walk(call):
                written += node.keys if isinstance(node, ast.Dict) else []
                written += [node.key] if isinstance(node, ast.DictComp) else []
    return [prefix for name in written if name and len(prefix := prefix_of(name, 1)) > 1]
