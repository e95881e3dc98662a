"""Analyses that several parts need are computed once, on demand."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Concatenate, ParamSpec, Protocol, TypeVar, cast

from blastradius.semantic.cuts import Cuts


class HasMemo(Protocol):
    memo: dict[object, tuple[object, list[str]]]
    cuts: Cuts


Subject = TypeVar("Subject", bound=HasMemo)
Answer = TypeVar("Answer")
Rest = ParamSpec("Rest")


def memoized(
    analysis: Callable[Concatenate[Subject, Rest], Answer],
) -> Callable[Concatenate[Subject, Rest], Answer]:
    """Remember a function's answer on its first argument, a `Program` or a `Patch`, for the other ones."""

    @wraps(analysis)
    def remembering(subject: Subject, /, *arguments: Rest.args, **options: Rest.kwargs) -> Answer:
        key: Hashable = analysis, arguments, tuple(options.items())
        if key in subject.memo:
            answer, left_out = subject.memo[key]
            for what in left_out:  # whoever relies on the answer shares its gaps
                subject.cuts.record(what)
        else:
            earlier = len(subject.cuts.made)
            answer = analysis(subject, *arguments, **options)
            subject.memo[key] = answer, list(dict.fromkeys(cut.what for cut in subject.cuts.made[earlier:]))
        return cast(Answer, answer)

    return remembering
