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
    # The HTTP method for which a view that names the class runs the hook; `*` for whoever names it.
    verb: str = ""

    @property
    def is_request(self) -> bool:
        """Whether the trigger is a request from outside, and no code."""
        return not self.trigger.startswith("`")


FORM = Hook(
    r"django\.(contrib\.auth\.)?forms\.", r"clean(?:_\w+)?", "`{cls}(data).is_valid()`", ("data", 0), "POST"
)
MODEL = Hook(r"django\.db\.models\.", "clean|clean_fields|validate_unique", "`{cls}(...).full_clean()`")
_SERIALIZER = r"rest_framework\.serializers\."
SERIALIZER = Hook(_SERIALIZER, r"to_representation|get_\w+", "`{cls}(instance).data`", verb="GET")
FILTER_SET = Hook(
    r"django_filters\..*FilterSet", r"search|_?filter_\w+", "`{cls}(params, queryset).qs`", ("data", 0), "GET"
)
MUTATION = Hook(r"graphene\..*Mutation", r"[a-z_]*[a-z]", "the GraphQL mutation `{cls}`")
RESOLVER = Hook(r"graphene\.", r"resolve_(\w+)", "a GraphQL query for `{field}` of `{cls}`")
_VIEW = r"django\.views\.|rest_framework\.(views|generics|viewsets)\."
_HOOKS = (
    FORM,
    Hook(FORM.base, "save", "`{cls}(data).save()`", verb="POST"),
    Hook(FORM.base, "__init__", "`{cls}(...)`", verb="POST"),
    MODEL,
    Hook(
        _SERIALIZER,
        r"validate(?:_\w+)?|to_internal_value",
        "`{cls}(data=...).is_valid()`",
        ("data", 1),
        "POST",
    ),
    Hook(_SERIALIZER, "create", "`{cls}(data=...).save()`", verb="POST"),
    Hook(_SERIALIZER, "update", "`{cls}(instance, data=...).save()`", verb="PATCH"),
    SERIALIZER,
    FILTER_SET,
    MUTATION,
    RESOLVER,
    Hook(r"(promise\.|aio)dataloader\.", "batch_load(?:_fn)?", "`{cls}(...).load(key)`", verb="*"),
    Hook(_VIEW, "(get|post|put|patch|delete)", "a `{FIELD}` request to the view `{cls}`"),
    Hook(
        _VIEW,
        r"dispatch|get_(?:queryset|object|context_data)|form_valid|perform_\w+",
        "a request to the view `{cls}`",
    ),
    Hook(
        r".*Middleware(Mixin)?$",
        r"__call__|process_(?:request|view|response)",
        "any request, through `{cls}`",
    ),
)


def hook_of(program: Program, method: Symbol, cls: Symbol | None = None) -> Hook | None:
    """The hook that the method is, with its trigger filled in for its class or for the subclass `cls`."""
    cls = (cls or method.owner) if method.is_method else None
    for hook in _HOOKS:
        if cls and (named := re.fullmatch(hook.method, method.name)) and is_based_on(program, cls, hook.base):
            return filled_in(hook, cls, "".join(named.groups()))
    return None


def filled_in(hook: Hook, cls: Symbol, field: str) -> Hook:
    """The hook with its trigger written for the class."""
    trigger = hook.trigger.format(cls=cls.name, field=field, FIELD=field.upper())
    meta = cls.member("Meta") if hook.base != FILTER_SET.base else None  # whose `abstract` means nothing
    is_base = re.search(r"^(Base|Abstract)[A-Z]|(Base|Mixin)$", cls.name) or (
        meta and meta.member("abstract")
    )
    return hook._replace(trigger=f"{trigger} (in a subclass)" if is_base else trigger)


def is_based_on(program: Program, cls: Symbol, base: str) -> bool:
    """Whether its name, or that of one of its ancestors outside the project, starts with the pattern."""
    return any(re.match(base, known) for known in (cls.name, *program.classes.outside_bases(cls)))


def answers_errors(program: Program, method: Symbol) -> bool:
    """Whether a view turns the method's validation errors into an answer with their status."""
    return bool(method.owner and is_based_on(program, method.owner, _SERIALIZER))


def view_trigger(program: Program, cls: Symbol, verb: str) -> str:
    """The request to a view class whose URL is not known; empty for any other class."""
    is_served = program.classes.lookup(cls, verb.lower()) and is_based_on(program, cls, _VIEW)
    return f"a `{verb}` request to the view `{cls.name}`" if is_served else ""
