"""Analyses that several parts need are computed once, on demand."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Concatenate, ParamSpec, Protocol, TypeVar, cast


class HasMemo(Protocol):
    memo: dict[object, object]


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
        if key not in subject.memo:
            subject.memo[key] = analysis(subject, *arguments, **options)
        return cast(Answer, subject.memo[key])

    return remembering
