"""Methods that a library's base class calls, and what a user of the class does to make it call them."""

import re
from typing import NamedTuple

from blastradius.semantic.program import Program
from blastradius.syntax.symbols import Symbol


class Hook(NamedTuple):
    # Patterns for the base's qualified name and for the method's name.
    base: str
    method: str
    # `{cls}` is the class, and `{field}` what the method's pattern captures.
    trigger: str
    # The keyword and position of the data, where building an object with data stands for a call.
    data: tuple[str, int] | None = None


_SERIALIZER = r"rest_framework\.serializers\."
_HOOKS = (
    Hook(r"django\.(contrib\.auth\.)?forms\.", r"clean(?:_\w+)?", "`{cls}(data).is_valid()`", ("data", 0)),
    Hook(r"django\.db\.models\.", "clean|clean_fields|validate_unique", "`{cls}(...).full_clean()`"),
    Hook(_SERIALIZER, r"validate(?:_\w+)?|to_internal_value", "`{cls}(data=...).is_valid()`", ("data", 1)),
    Hook(_SERIALIZER, "create|update", "`{cls}(data=...).save()`"),
    Hook(_SERIALIZER, r"to_representation|get_\w+", "`{cls}(instance).data`"),
    Hook(r"django_filters\..*FilterSet", r"search|_?filter_\w+", "`{cls}(params, queryset).qs`", ("data", 0)),
    Hook(r"graphene\..*Mutation", r"[a-z_]*[a-z]", "the GraphQL mutation `{cls}`"),
    Hook(r"graphene\.", r"resolve_(\w+)", "a GraphQL query for `{field}` of `{cls}`"),
)


def hook_of(program: Program, method: Symbol) -> Hook | None:
    """The hook that the method is, with its trigger filled in."""
    owner = method.owner if method.is_method else None
    for hook in _HOOKS if owner else ():
        named = re.fullmatch(hook.method, method.name)
        if (
            owner
            and named
            and any(re.match(hook.base, base) for base in program.classes.outside_bases(owner))
        ):
            return hook._replace(trigger=hook.trigger.format(cls=owner.name, field="".join(named.groups())))
    return None
