"""What the libraries' base classes give to a model."""

import re
from typing import NamedTuple

from blastradius.frameworks.orm.models import Model
from blastradius.frameworks.orm.sqlalchemy import passed_bases


class _Base(NamedTuple):
    # A regular expression for the members that are no fields.
    members: str
    fields: str = ""


_MODEL = (
    "pk|objects|DoesNotExist|MultipleObjectsReturned|NotUpdated|a?save|save_base|a?delete|clean|check"
    "|clean_fields|full_clean|a?refresh_from_db|from_db|validate_unique|validate_constraints|add_to_class"
    "|get_constraints|get_deferred_fields|serializable_value|prepare_database_save|(date|unique)_error_message"
    r"|_(meta|state|order|(default|base)_manager|\w+_cache|(check|get|set|do|is|perform|prepare|parse|save)_\w+)"
    r"|_(validate|assign)_\w+"
)
_BASE_USER = _Base(
    f"{_MODEL}|is_active|is_anonymous|is_authenticated|REQUIRED_FIELDS|USERNAME_FIELD|backend|natural_key"
    "|get_username|(set|a?check|set_unusable|has_usable)_password|get_session_auth_(fallback_)?hash|_password"
    "|Meta|get_email_field_name|normalize_username|get_(next|previous)_by_last_login",
    "password last_login",
)
_PERMISSIONS = _Base(
    f"{_MODEL}|a?get_(user|group|all)_permissions|a?has_(perms?|module_perms)",
    "is_superuser groups user_permissions",
)
_USER = _Base(
    f"{_BASE_USER.members}|{_PERMISSIONS.members}|EMAIL_FIELD|username_validator|get_(full|short)_name"
    "|email_user|get_(next|previous)_by_date_joined",
    f"{_BASE_USER.fields} {_PERMISSIONS.fields} "
    "username first_name last_name email is_staff is_active date_joined",
)
_STAMPED = _Base(rf"{_MODEL}|get_(next|previous)_by_\w+", "created modified")
_DECLARATIVE = _Base(r"metadata|registry|query|query_class|_sa_\w+|_decl_class_registry")
# By the package and the class's own name.
_BASES = {
    "django.Model": _Base(_MODEL),
    "django.AbstractBaseUser": _BASE_USER,
    "django.PermissionsMixin": _PERMISSIONS,
    "django.AbstractUser": _USER,
    "model_utils.TimeStampedModel": _STAMPED,
    "django_extensions.TimeStampedModel": _STAMPED,
    "mptt.MPTTModel": _Base(
        rf"{_MODEL}|(get|is|_mptt|_tree)_\w+|insert_at|move_to", "lft rght tree_id level"
    ),
    "sqlalchemy.DeclarativeBase": _DECLARATIVE,
    "sqlalchemy.DeclarativeBaseNoMeta": _DECLARATIVE,
    "sqlalchemy.declarative_base()": _DECLARATIVE,
    "sqlalchemy.MappedAsDataclass": _DECLARATIVE,
    "sqlalchemy.AsyncAttrs": _Base("awaitable_attrs"),
    "flask_sqlalchemy.Model": _DECLARATIVE,
    "flask_login.UserMixin": _Base("is_active|is_authenticated|is_anonymous|get_id"),
}


def is_fully_known(model: Model) -> bool:
    """Whether we know every base class, and all columns are declared in class bodies."""
    classes, cls = model.program.classes, model.symbol
    outside = classes.outside_bases(cls)
    if not outside or not all(map(_known, outside)) or classes.metaclass(cls):
        return False
    if any(model.program.classes.outside_bases(mixin) for mixin in passed_bases(model.program, cls)):
        return False
    return not classes.lookup(cls, "__table__") and not any(base.decorators for base in classes.lineage(cls))


def may_inherit_fields(model: Model) -> bool:
    """Whether a base class that we do not know may declare fields."""
    outside = model.program.classes.outside_bases(model.symbol)
    return any(not _known(base) and not base.startswith(("sqlmodel.", "builtins.")) for base in outside)


def is_library_field(model: Model, name: str) -> bool:
    """Whether a base class from a library declares the field."""
    return any(name in base.fields.split() for base in _bases_of(model))


def is_library_member(model: Model, name: str) -> bool:
    """Whether a base class from a library has the attribute, or one that was passed to its factory."""
    program = model.program
    return (
        is_library_field(model, name)
        or any(re.fullmatch(base.members, name) for base in _bases_of(model))
        or any(program.classes.has(mixin, name) for mixin in passed_bases(program, model.symbol))
    )


def is_user_model(model: Model) -> bool:
    """Installed apps point their own relations at such a model."""
    return is_library_field(model, "last_login")


def _known(base: str) -> _Base | None:
    return _BASES.get(f"{base.partition('.')[0]}.{base.rpartition('.')[2]}")


def _bases_of(model: Model) -> list[_Base]:
    return [*filter(None, map(_known, model.program.classes.outside_bases(model.symbol)))]
