"""Keeps exactly one comment on a request up to date."""

import re
import time
from collections.abc import Callable
from contextlib import closing, suppress

from blastradius.frontends.forge.comment_text import MARKER, comment_text, deserves_comment
from blastradius.frontends.forge.host import Comment, Host, Outdated
from blastradius.frontends.forge.http import TRIES, Api, Refused, Unanswered
from blastradius.frontends.render.markdown_report import MAX_BYTES
from blastradius.model.errors import BlastradiusError
from blastradius.model.grades import Level
from blastradius.model.report import Report

_TOO_LONG = re.compile(r"too long|too large|maximum is", re.IGNORECASE)


def post(
    host: Host,
    report: Report,
    *,
    number: int | None = None,
    level: Level = "warning",
    sleep: Callable[[float], None] = time.sleep,
) -> str:
    """Creates or updates the comment, and says what happened. A new one needs a finding of this level."""
    if not host.token:
        if host.is_fork:
            return f"no comment was posted. {host.fork_advice}"
        raise BlastradiusError(f"there is no token to comment with. {host.token_advice}")
    with closing(Api(host.token, host.headers(), sleep)) as api:
        try:
            thread = _Thread(host, api, host.comments_url(api, report, number))
            return thread.show(report, create=deserves_comment(report, level))
        except Outdated as reason:
            return f"no comment was posted: {reason}."
        except Refused as refusal:
            if refusal.status == 403 and host.is_fork:
                return f"no comment was posted (403). {host.fork_advice}"
            raise BlastradiusError(f"{refusal}. {_advice(host, refusal.status)}") from None


def _advice(host: Host, status: int) -> str:
    if status in (401, 403):
        return host.token_advice
    if status == 404:
        return f"The request does not exist, or the token cannot see it. {host.token_advice}"
    if status < 400:
        return "Redirects are not followed, so that the token stays on its host. Check the API's address."
    return "The comment was not accepted; `blastradius comment --dry-run` prints it."


class _Thread:
    def __init__(self, host: Host, api: Api, url: str) -> None:
        self.host = host
        self.api = api
        self.url = url
        self.own_names: set[str] | None = None

    def show(self, report: Report, create: bool) -> str:
        """Each try looks at the thread again, so a write whose answer was lost is found and not repeated."""
        max_bytes = MAX_BYTES
        for attempt in range(TRIES - 1):
            ours = self._ours()
            text = self._text(ours, report, max_bytes)
            try:
                return self._write(ours, report, text, create)
            except Unanswered:
                self.api.back_off(attempt)
            except Refused as refusal:
                if refusal.status == 413 or (refusal.status in (400, 422) and _TOO_LONG.search(str(refusal))):
                    max_bytes = len(text.encode()) // 3
                elif refusal.status != 404 or not ours:  # else someone has just deleted our comment
                    raise
        ours = self._ours()
        return self._write(ours, report, self._text(ours, report, max_bytes), create)

    def _text(self, ours: list[Comment], report: Report, max_bytes: int) -> str:
        return comment_text(report, self.host.files_url, max_bytes, ours[0].body if ours else "")

    def _ours(self) -> list[Comment]:
        """Anyone can paste the marker, and other tools may share our account: both must fit."""
        marked = [one for one in self.host.comments(self.api, self.url) if one.body.startswith(MARKER)]
        if marked and self.own_names is None:
            self.own_names = self.host.own_names(self.api)
        return [one for one in marked if one.author in (self.own_names or ())]

    def _write(self, ours: list[Comment], report: Report, text: str, create: bool) -> str:
        if not ours and not create:
            return "nothing calls for a comment, so none was posted."
        self.host.refuse_outdated(
            self.api, self.url, report
        )  # asked last, since a retry may have waited long
        if not ours:
            self.api.send("POST", self.url, {"body": text}, repeatable=False)
            return "the comment was created."
        kept, *surplus = ours
        for duplicate in surplus:  # left by two jobs that ran at once
            with suppress(Refused):
                self.api.send("DELETE", duplicate.url)
        if text == kept.body.replace("\r\n", "\n").rstrip():
            return "the comment is up to date."
        self.api.send(self.host.update_method, kept.url, {"body": text}, repeatable=False)
        return "the comment was updated."
