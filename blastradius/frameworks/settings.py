"""Django's and Flask's settings, which code reads by name and not through an import."""

import ast

from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import parent
from blastradius.syntax.flow import conditions_at
from blastradius.syntax.handlers import CATCH_ALL, handlers_around
from blastradius.syntax.nodes import string_of
from blastradius.syntax.qualified import qualified_name, real_name, refers_to
from blastradius.syntax.symbols import Module

# A statement with one of these may be what loads the settings.
SETUP_NAMES = frozenset(("django", "settings"))
_MISSING = (*CATCH_ALL, "AttributeError", "KeyError", "LookupError", "ImproperlyConfigured")
# Django and Flask have defaults for the settings that start so.
BUILT_IN = tuple(
    """
    ABSOLUTE_URL ADMINS ALLOWED_HOSTS APPEND_SLASH APPLICATION_ROOT AUTH_ AUTHENTICATION_ CACHE_MIDDLEWARE
    CACHES CSRF_ DATA_UPLOAD DATABASE_ROUTERS DATABASES DATE_ DATETIME_ DEBUG DECIMAL_ DEFAULT_AUTO
    DEFAULT_CHARSET DEFAULT_FILE DEFAULT_FROM DISALLOWED_ EMAIL_BACKEND EMAIL_HOST EMAIL_PORT EMAIL_S
    EMAIL_TIMEOUT EMAIL_USE FILE_UPLOAD FIRST_DAY FIXTURE_ FORCE_ FORM_ FORMAT_ IGNORABLE_ INSTALLED_
    INTERNAL_ LANGUAGE LOCALE_ LOGGING LOGIN_REDIRECT LOGIN_URL LOGOUT_ MANAGERS MAX_CONTENT MEDIA_ROOT
    MEDIA_URL MESSAGE_ MIDDLEWARE MIGRATION_ MONTH_ NUMBER_ PASSWORD_HASHERS PASSWORD_RESET_TIMEOUT
    PERMANENT_ PREFERRED_URL PREPEND_ ROOT_URLCONF SECRET_KEY SECURE_ SERVER_ SESSION_ SETTINGS_ SHORT_DATE
    SIGNING_ SILENCED_ STATIC STORAGES TASKS TEMPLATES TEST_RUNNER TESTING THOUSAND_ TIME_ USE_I18N USE_TZ
    USE_X WSGI_ X_FRAME YEAR_
    """.split()
)


def defined_in(module: Module) -> dict[str, ast.AST]:
    """The settings that the file defines, and where."""
    found: dict[str, ast.AST] = {}
    if "settings" in module.path or "config" in module.path or "Config" in module.text:
        for symbol in module.symbols_of_kind("variable"):
            is_setting = (
                "config" in symbol.owner.name.lower()
                if symbol.owner
                else "settings" in module.path or "config" in module.path
            )
            if is_setting and symbol.name.isupper() and not symbol.is_local and symbol.node:
                found.setdefault(symbol.name, symbol.node)
    for use in module.mentions("config"):
        above = parent(use)
        call = parent(above) if isinstance(above, ast.Attribute) else None
        if isinstance(above, ast.Subscript) and isinstance(above.ctx, ast.Store):
            found.setdefault(string_of(above.slice) or "", above)
        elif isinstance(call, ast.Call) and refers_to(call, ".from_mapping", ".update", ".setdefault"):
            keys = [key for passed in call.args[:1] for key in getattr(passed, "keys", [passed]) if key]
            found.update(
                {keyword.arg or "": keyword for keyword in call.keywords}
                | {string_of(key) or "": key for key in keys}
            )
    return {name: node for name, node in found.items() if name.isupper()}


def has_own_settings(program: Program) -> bool:
    """Whether the repository is a site, and not a library whose users bring the settings."""
    sites = [path for path in program.files.blobs if path.endswith(("manage.py", "settings.py"))]
    return not all(map(program.layout.is_test, sites))


def is_read(node: ast.AST) -> bool:
    """Whether the attribute or string names a setting that is read."""
    above = parent(node)
    if isinstance(node, ast.Attribute):
        return node.attr.isupper() and isinstance(node.ctx, ast.Load) and _is_settings(node.value)
    if isinstance(above, ast.Subscript):
        return real_name(above.value) == "config" and isinstance(above.ctx, ast.Load)
    if not isinstance(above, ast.Call) or not string_of(node):
        return False
    if refers_to(above, "builtins.getattr"):
        return _is_settings(above.args[0])
    is_on_config = real_name(getattr(above.func, "value", None)).endswith("config")
    return is_on_config and refers_to(above, ".get") and above.args[:1] == [node]


def is_overridden(node: ast.AST) -> bool:
    """Whether it is a keyword of `override_settings`, `self.settings` or the like."""
    return isinstance(node, ast.keyword) and real_name(parent(node)).endswith("settings")


def has_default(read: ast.AST) -> bool:
    """Whether the read gives a default for a setting that is missing."""
    call = parent(read)
    if isinstance(read, ast.Attribute) or not isinstance(call, ast.Call):
        return False
    return not refers_to(call, "builtins.getattr") or len(call.args) != 2


def is_guarded(read: ast.AST) -> bool:
    """Whether the code asks first if the setting is there, or catches the error."""
    tested = (node for test, _ in conditions_at(read) for node in ast.walk(test))
    caught = {name for handler in handlers_around(read) for name in handler.names}
    return not caught.isdisjoint(_MISSING) or any(
        refers_to(node, "builtins.hasattr", "builtins.getattr", ".is_overridden") for node in tested
    )


def _is_settings(node: ast.expr) -> bool:
    return qualified_name(node) == "django.conf.settings"
