"""What the comment needs from a forge, whichever it is."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from blastradius.frontends.forge.http import Api, Refused
from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Report


@dataclass(frozen=True)
class Comment:
    url: str
    author: str
    body: str


@dataclass(frozen=True)
class Request:
    """`base` is a commit of the target, maybe an old one. `target` names the branch, if it may have moved."""

    base: str
    head: str
    target: str


class Outdated(Exception):
    """The request has moved on since the report was made, so the report must not be posted there."""


class Host(ABC):
    """A forge as CI's variables describe it. No address ever comes from the analyzed repository."""

    update_method: str
    token_advice: str
    fork_advice: str

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.environment = environment

    @property
    @abstractmethod
    def files_url(self) -> str:
        """What permalinks start with, or nothing if that is unknown."""

    @property
    @abstractmethod
    def token(self) -> str: ...

    @property
    @abstractmethod
    def is_fork(self) -> bool:
        """Whether this run is expected to lack the right to write."""

    @abstractmethod
    def request(self) -> Request: ...

    @abstractmethod
    def headers(self) -> dict[str, str]: ...

    @abstractmethod
    def comments_url(self, api: Api, report: Report, number: int | None) -> str:
        """Where the request's comments are listed and created. `number` overrides CI's."""

    @abstractmethod
    def comments(self, api: Api, comments_url: str) -> Iterator[Comment]:
        """Oldest first."""

    @abstractmethod
    def own_names(self, api: Api) -> set[str]:
        """The authors whose comments the token has written."""

    @property
    @abstractmethod
    def commit_of_run(self) -> str:
        """The request's head when this run was started, or nothing if CI does not say."""

    @abstractmethod
    def present_head(self, api: Api, comments_url: str) -> str:
        """The commit that the request is at now."""

    def refuse_outdated(self, api: Api, comments_url: str, report: Report) -> None:
        """Raises `Outdated` if the request has moved on: runs end out of order, and old ones are rerun."""
        # A report may be about a trial merge, and a rerun may have checked out the branch anew.
        ours = [commit for commit in (self.commit_of_run, report.head.commit) if commit]
        try:
            present = self.present_head(api, comments_url) if ours else ""
        except Refused as refusal:
            if refusal.status not in (403, 404):  # a token may be allowed to comment and no more
                raise
            return
        if present and present not in ours:
            raise Outdated(f"the request is now at {present[:12]}, and this run is about {ours[0][:12]}")

    def variable(self, name: str) -> str:
        if not (value := self.environment.get(name, "").strip()):
            raise BlastradiusError(f"{name} is not set. Run this in a job for a pull or merge request.")
        return value


def dig(data: object, *keys: str) -> str:
    """The text or number at these keys of decoded JSON, or nothing."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return str(data) if isinstance(data, str | int) else ""
