"""The modules that Django imports by itself, and the methods that it calls on a model."""

import re
from posixpath import dirname

from blastradius.frameworks.orm.library_bases import is_fully_known, is_library_member, is_user_model
from blastradius.frameworks.orm.models import model_of
from blastradius.frameworks.web.routes import framework_folders
from blastradius.semantic.layout import stem_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.symbols import Symbol

_OF_EVERY_SITE = ("INSTALLED_APPS", "MIDDLEWARE", "ROOT_URLCONF", "DATABASES")
_OF_AN_APP = re.compile(
    r"(?:^|/)(?:(?:admin|apps|models)(?:/__init__)?|(?:migrations|templatetags)/\w+)\.py$"
)
_NO_PAGE = re.compile("Site|Config")
_RUN_AT_START = ("__init__", "get_urls", "urls", "check")
_ASKED_OF_A_MODEL = ("get_absolute_url", "natural_key", "resolve_expression")


def is_loaded_at_start(program: Program, path: str) -> bool:
    """Whether the module runs before any test of its project, though none imports it."""
    if path in settings_modules(program):
        return True
    is_own = not (program.layout.is_test(path) or path.startswith(framework_folders(program)))
    return is_own and bool(_OF_AN_APP.search(path) and settings_modules(program))


@memoized
def settings_modules(program: Program) -> frozenset[str]:
    """Those that set what every site sets, and the other modules of a package of settings."""
    naming = {path for name in _OF_EVERY_SITE for path in program.files.containing(name)}
    found = {
        module.path
        for module in program.files.modules(sorted(naming))
        if any((symbol := module.symbol(name)) and symbol.kind == "variable" for name in _OF_EVERY_SITE)
    }
    packages = {dirname(path) for path in found if "settings" in stem_of(f"{dirname(path)}.")}
    return frozenset(found).union(path for path in program.files.blobs if dirname(path) in packages)


def is_url_table(program: Program, path: str) -> bool:
    """Whether the module lists URL patterns."""
    return path in program.files and program.files.module(path).symbol("urlpatterns") is not None


def is_admin_page(program: Program, cls: Symbol) -> bool:
    """Whether it is a class of the admin site whose code only a request to that site runs."""
    bases = program.classes.outside_bases(cls) if cls.kind == "class" else []
    is_page = any(base.startswith("django.contrib.admin") and not _NO_PAGE.search(base) for base in bases)
    return is_page and not any(program.classes.lookup(cls, name) for name in _RUN_AT_START)


def is_own_to_model(program: Program, method: Symbol) -> bool:
    """Whether it is a model's method that neither the ORM nor the framework knows by name."""
    model = model_of(program, method.owner) if method.owner else None
    if model is None or not is_fully_known(model) or is_user_model(model):
        return False
    return not (
        method.is_special or method.name in _ASKED_OF_A_MODEL or is_library_member(model, method.name)
    )
