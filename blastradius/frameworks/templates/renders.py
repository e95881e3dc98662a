"""The places in Python code that name a template."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.frameworks.templates.locations import template_names
from blastradius.semantic.definitions import classes_named
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import class_setting
from blastradius.semantic.word_search import nodes_near, source_modules
from blastradius.syntax.ancestry import holder_of, module_of, parent
from blastradius.syntax.nodes import argument, is_prose, string_of
from blastradius.syntax.qualified import key_of, real_name
from blastradius.syntax.symbols import Symbol

# Where each takes the template's name. The context comes next, or as keywords.
_LOADERS = {
    "django.shortcuts.render": 1,
    "django.TemplateResponse": 1,
    "django.SimpleTemplateResponse": 0,
    "django.render_to_string": 0,
    "django.render_to_response": 0,
    "django.get_template": 0,
    "django.select_template": 0,
    "flask.render_template": 0,
    "flask.stream_template": 0,
    "quart.render_template": 0,
    "aiohttp_jinja2.template": 0,
    "aiohttp_jinja2.render_template": 0,
    ".TemplateResponse": 0,
    ".get_template": 0,
    ".inclusion_tag": 0,
}
_NAME_KEYWORDS = ("template_name", "template", "template_name_or_list", "name", "filename")
_SETTING = re.compile(r"(?:\w+_)?template_name(?:_\w+)?|\w+_template")
_GENERIC_VIEWS = {
    "list": ("ListView",),
    "detail": ("DetailView",),
    "form": ("CreateView", "UpdateView"),
    "confirm_delete": ("DeleteView",),
}


class Render(NamedTuple):
    name: str
    # The string; for a generic view that derives the name, its model.
    node: ast.expr
    # The call that is given the name.
    call: ast.Call | None = None
    # The class that has it as a setting.
    view: Symbol | None = None
    # Whether a loader is known to be asked for this very name.
    is_loaded: bool = False
    # The other names of a list, of which the first that exists is taken.
    alternatives: tuple[str | None, ...] = ()

    @property
    def user(self) -> Symbol:
        return self.view or holder_of(self.node)


def renders_of(program: Program, path: str) -> list[Render]:
    """The strings that name the template at this path, and the generic views that imply it."""
    found = [render for name in template_names(program, path) for render in renders_named(program, name)]
    return [render for render in found if not program.layout.are_apart(module_of(render.node).path, path)]


@memoized
def renders_named(program: Program, name: str) -> list[Render]:
    """Like `renders_of`, whether or not there is such a template."""
    words = re.findall(r"\w+", name)
    paths = sorted(frozenset.intersection(*map(program.files.containing, words))) if words else []
    program.files.read_ahead(paths)
    strings = [
        node
        for module in program.files.modules(paths)
        for node in nodes_near(module, name)
        if isinstance(node, ast.Constant) and node.value == name
    ]
    return [*(render for node in strings for render in renders_at(node)), *_implied(program, name)]


def renders_at(node: ast.Constant) -> list[Render]:
    """What becomes of a string that may be a template's name."""
    bare = Render(string_of(node) or "", node)
    if (above := parent(node)) is None or is_prose(above) or isinstance(above, ast.JoinedStr | ast.BinOp):
        return []
    return list(_uses(bare, node, True)) or [bare]


def context_position(call: ast.Call) -> int | None:
    """Where a known function takes the context; None for any other call."""
    at = _name_position(call)
    return None if at is None else at + 1


def generic_model(program: Program, view: Symbol) -> tuple[ast.expr, Symbol] | None:
    """The model of one of Django's generic views, and where the view names it."""
    node = class_setting(program, view, "model") or class_setting(program, view, "queryset")
    while isinstance(node, ast.Call | ast.Attribute) and not classes_named(program, node):
        node = node.func if isinstance(node, ast.Call) else node.value
    models = classes_named(program, node) if node else []
    return (node, models[0]) if node and models else None


def _uses(render: Render, node: ast.expr, follows_variables: bool) -> Iterator[Render]:
    above = parent(node)
    if isinstance(above, ast.IfExp) and node is not above.test:
        yield from _uses(render, above, follows_variables)
    elif isinstance(above, ast.List | ast.Tuple):
        others = tuple(string_of(item) for item in above.elts if item is not node)
        yield from _uses(render._replace(alternatives=others), above, follows_variables)
    elif isinstance(call := parent(above) if isinstance(above, ast.keyword) else above, ast.Call):
        yield _passed(render, node, call)
    elif isinstance(above, ast.Assign | ast.AnnAssign):
        holder, target = holder_of(node), above.targets[0] if isinstance(above, ast.Assign) else above.target
        if holder.kind == "variable" and holder.owner:
            yield render._replace(view=holder.owner, is_loaded=bool(_SETTING.fullmatch(holder.name)))
        elif isinstance(target, ast.Name) and follows_variables:
            for use in module_of(node).mentions(target.id):
                is_seen = holder.kind == "variable" or holder_of(use) is holder
                if isinstance(use, ast.Name) and isinstance(use.ctx, ast.Load) and is_seen:
                    yield from _uses(render, use, False)
    elif isinstance(above, ast.Return) and (method := holder_of(node)).name == "get_template_names":
        yield render._replace(view=method.owner, is_loaded=True)


def _passed(render: Render, node: ast.expr, call: ast.Call) -> Render:
    at = _name_position(call)
    if at is None:
        is_loaded = real_name(call) == "as_view" and argument(call, "template_name") is node
    else:
        is_loaded = any(argument(call, keyword, at) is node for keyword in _NAME_KEYWORDS)
    return render._replace(call=call, is_loaded=is_loaded)


def _name_position(call: ast.Call) -> int | None:
    key = key_of(call, _LOADERS)
    if key.endswith(".TemplateResponse"):  # Starlette takes the request first, or not at all
        return int(bool(call.args) and real_name(call.args[0]).endswith("request"))
    return _LOADERS.get(key)


def _implied(program: Program, name: str) -> Iterator[Render]:
    """Django's generic views look for `app/model_list.html` and the like."""
    if not (parts := re.fullmatch(rf"(\w+)/(\w+?)_({'|'.join(_GENERIC_VIEWS)})\.html", name)):
        return
    bases = _GENERIC_VIEWS[parts[3]]
    for module in source_modules(program, *bases):
        for view in module.symbols_of_kind("class") if parts[2] in module.text.lower() else ():
            outside = [base for base in program.classes.outside_bases(view) if base.startswith("django.")]
            is_generic = any(base.rpartition(".")[2] in bases for base in outside)
            settings = ("template_name", "template_name_suffix", "get_template_names")
            if is_generic and not any(program.classes.lookup(view, setting) for setting in settings):
                model = generic_model(program, view)
                if model and model[1].name.lower() == parts[2] and parts[1] in model[1].path.split("/"):
                    yield Render(name, model[0], view=view, is_loaded=True)
