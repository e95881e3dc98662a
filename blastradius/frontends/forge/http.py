"""Requests to a forge: bounded retries, rate limits, paging, and a token that stays on its own host."""

import os
import re
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from blastradius.model.errors import BlastradiusError
from blastradius.model.version import VERSION

TRIES = 4
_MAX_WAIT_SECONDS = 300
_MAX_PAGES = 1000
_TRANSIENT = (500, 502, 503, 504)


class Refused(BlastradiusError):
    """The forge answered, and did not do what was asked."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Unanswered(BlastradiusError):
    """The connection broke or the server failed, so a write may or may not have happened."""


class Api:
    def __init__(self, token: str, headers: Mapping[str, str], sleep: Callable[[float], None]) -> None:
        if not re.fullmatch(r"[!-~]+", token):  # the HTTP library would quote such a header in its error
            raise BlastradiusError(
                "the token holds spaces or characters outside ASCII. Set the secret again."
            )
        self._token = token
        self._sleep = sleep
        self._waited = 0.0
        self._client = httpx.Client(
            headers={"User-Agent": f"blastradius/{VERSION}", **headers},
            timeout=30,
            follow_redirects=False,
            verify=_trusted_authorities(),
        )

    def close(self) -> None:
        self._client.close()

    def back_off(self, attempt: int) -> None:
        self._sleep(2.0**attempt)

    def send(
        self, method: str, url: str, payload: object = None, *, repeatable: bool = True
    ) -> httpx.Response:
        """A request that is not repeatable is sent again only after a rate limit, which means "not done"."""
        for attempt in range(TRIES - 1):
            try:
                return self._send_within_rate_limit(method, url, payload)
            except Unanswered:
                if not repeatable:
                    raise
                self.back_off(attempt)
        return self._send_within_rate_limit(method, url, payload)

    def record(self, method: str, url: str, payload: object = None) -> dict[str, Any]:
        answer: dict[str, Any] = self._decoded(self.send(method, url, payload), dict)
        return answer

    def pages(self, url: str) -> Iterator[dict[str, Any]]:
        """Every item of a list. Of a link that leaves the host, only the query is used."""
        page = first = httpx.URL(url).copy_merge_params({"per_page": 100})
        for _ in range(_MAX_PAGES):
            response = self.send("GET", str(page))
            yield from (item for item in self._decoded(response, list) if isinstance(item, dict))
            if "next" not in response.links:
                return
            page = page.join(response.links["next"]["url"])
            if (page.scheme, page.netloc) != (first.scheme, first.netloc):
                page = first.copy_with(query=page.query)
        raise BlastradiusError(f"the list at {first.path} does not end. Check the address of the API.")

    def _send_within_rate_limit(self, method: str, url: str, payload: object) -> httpx.Response:
        for tries_left in reversed(range(TRIES)):
            try:
                response = self._client.request(method, url, json=payload)
            except (httpx.UnsupportedProtocol, httpx.InvalidURL) as error:
                raise BlastradiusError(f"{url} is no address of an API. Check CI's variables.") from error
            except httpx.HTTPError as error:
                failure = self._scrubbed(f"{method} {url} got no answer ({error or type(error).__name__})")
                if "CERTIFICATE_VERIFY_FAILED" in str(error):
                    advice = "Set SSL_CERT_FILE to a PEM file with the authority that signed its certificate."
                    raise BlastradiusError(f"{failure}. {advice}") from None
                raise Unanswered(f"{failure}. Run the job again.") from None
            wait = _wait_asked_by(response)
            if wait is None:
                break
            if not tries_left or self._waited + wait > _MAX_WAIT_SECONDS:
                advice = f"The rate limit is used up; run the job again in {wait:.0f} s or later."
                raise BlastradiusError(f"{self._described(response)}. {advice}")
            self._waited += wait
            self._sleep(wait)
        if response.status_code in _TRANSIENT:
            raise Unanswered(f"{self._described(response)}. Run the job again.")
        if not response.is_success:
            raise Refused(response.status_code, self._described(response))
        return response

    def _decoded(self, response: httpx.Response, shape: type) -> Any:
        try:
            if isinstance(answer := response.json(), shape):
                return answer
        except ValueError:
            pass
        raise BlastradiusError(
            f"{self._described(response)}, which is not the expected JSON. Check the address."
        )

    def _described(self, response: httpx.Response) -> str:
        said = " ".join(self._scrubbed(response.text).split())[:400] or response.reason_phrase
        request = response.request
        return self._scrubbed(f"{request.method} {request.url.path} answered {response.status_code}: {said}")

    def _scrubbed(self, text: str) -> str:
        return text.replace(self._token, "***")


def _trusted_authorities() -> ssl.SSLContext:
    """The public ones, the system's, and those by which the runner itself reaches a company's server."""
    try:
        context = httpx.create_ssl_context()
    except OSError as error:
        raise BlastradiusError(f"cannot read SSL_CERT_FILE ({error}). Set it to a PEM file.") from error
    context.load_default_certs()
    for name in "CI_SERVER_TLS_CA_FILE", "NODE_EXTRA_CA_CERTS":
        if file := os.environ.get(name):
            with suppress(OSError):  # it may be set for a host that this container cannot see
                context.load_verify_locations(file)
    return context


def _wait_asked_by(response: httpx.Response) -> float | None:
    """The seconds that a rate limit asks for. None for any other answer, a 403 for permissions included."""
    if response.status_code not in (403, 429):
        return None
    headers = response.headers
    try:
        if (after := headers.get("retry-after", "")).isdigit():
            return float(after)
        if after:
            return max(parsedate_to_datetime(after).timestamp() - time.time(), 1)
        if headers.get("x-ratelimit-remaining") == "0":
            return max(int(headers.get("x-ratelimit-reset", "")) - time.time(), 0) + 1
    except ValueError:
        return 60
    return 60 if response.status_code == 429 or "rate limit" in response.text.lower() else None
