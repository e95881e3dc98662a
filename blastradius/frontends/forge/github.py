"""GitHub and GitHub Enterprise, from inside Actions."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import urlencode

from blastradius.frontends.forge.host import Comment, Host, Outdated, Request, dig
from blastradius.frontends.forge.http import Api, Refused
from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Report


class GitHub(Host):
    update_method = "PATCH"
    token_advice = "Set GITHUB_TOKEN to a token for this repository, and give the job `pull-requests: write`."
    fork_advice = (
        "A run for a fork or for Dependabot has a read-only token, without `pull-requests: write`. "
        "The report is in the job summary and the annotations. "
        "`blastradius init --forks` sets up comments for such runs."
    )

    @cached_property
    def _event(self) -> object:
        if not (path := self.environment.get("GITHUB_EVENT_PATH")):
            return {}
        try:
            return json.loads(Path(path).read_bytes())
        except (OSError, ValueError) as error:
            raise BlastradiusError(f"cannot read the event: {error}. Check GITHUB_EVENT_PATH.") from error

    @property
    def files_url(self) -> str:
        server, repository = (self.environment.get(f"GITHUB_{name}") for name in ("SERVER_URL", "REPOSITORY"))
        return f"{server.rstrip('/')}/{repository}/blob" if server and repository else ""

    @property
    def token(self) -> str:
        return (self.environment.get("GITHUB_TOKEN") or self.environment.get("GH_TOKEN", "")).strip()

    @property
    def is_fork(self) -> bool:
        if not dig(self._event, "pull_request", "number") and not dig(self._event, "number"):
            return False
        source = dig(self._event, "pull_request", "head", "repo", "full_name")
        is_dependabot = self.environment.get("GITHUB_ACTOR") == "dependabot[bot]"
        return is_dependabot or source not in ("", self.environment.get("GITHUB_REPOSITORY"))

    @property
    def follows_another_run(self) -> bool:
        """Under `workflow_run` the job belongs to the default branch, not to the pull request."""
        return bool(dig(self._event, "workflow_run", "head_sha"))

    def request(self) -> Request:
        base, head = (dig(self._event, "pull_request", side, "sha") for side in ("base", "head"))
        if not (base and head):
            raise BlastradiusError("this run is not for a pull request. Give a CHANGE, or --report FILE.")
        return Request(base, head, dig(self._event, "pull_request", "base", "ref"))

    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}", "Accept": "application/vnd.github+json"}

    def comments_url(self, api: Api, report: Report, number: int | None) -> str:
        repository = f"{self._api_url}/repos/{self.variable('GITHUB_REPOSITORY')}"
        if self.follows_another_run:
            found = self._request_of_earlier_run(api, repository, report, number)
        else:
            found = str(number or dig(self._event, "pull_request", "number") or dig(self._event, "number"))
        if not found.isdigit():
            raise BlastradiusError("this run is not for a pull request. Name one with --pr NUMBER.")
        return f"{repository}/issues/{found}/comments"

    @property
    def commit_of_run(self) -> str:
        return dig(self._event, "pull_request", "head", "sha")

    def present_head(self, api: Api, comments_url: str) -> str:
        repository, _, number, _ = comments_url.rsplit("/", 3)
        return dig(api.record("GET", f"{repository}/pulls/{number}"), "head", "sha")

    def comments(self, api: Api, comments_url: str) -> Iterator[Comment]:
        issues = comments_url.rsplit("/", 2)[0]
        for item in api.pages(comments_url):
            yield Comment(
                f"{issues}/comments/{dig(item, 'id')}", dig(item, "user", "login"), dig(item, "body")
            )

    def own_names(self, api: Api) -> set[str]:
        """The tokens of Actions and of apps may not ask REST who they are, but may ask GraphQL."""
        graphql = self.environment.get("GITHUB_GRAPHQL_URL") or f"{self._api_url.removesuffix('/v3')}/graphql"
        login = ""
        with suppress(Refused):
            login = dig(
                api.record("POST", graphql, {"query": "{ viewer { login } }"}), "data", "viewer", "login"
            )
        with suppress(Refused):
            login = login or dig(api.record("GET", f"{self._api_url}/user"), "login")
        return {login, f"{login}[bot]"} if login else {"github-actions[bot]"}

    @property
    def _api_url(self) -> str:
        return self.variable("GITHUB_API_URL").rstrip("/")

    def _request_of_earlier_run(self, api: Api, repository: str, report: Report, number: int | None) -> str:
        """A fork controls its artifacts, so the request counts only if its head is the commit that ran."""
        commit = dig(self._event, "workflow_run", "head_sha")
        if report.head.commit != commit:
            raise BlastradiusError(
                f"the report is not about {commit}, the commit of the run. Analyze the request's head."
            )
        if number:
            requests = [api.record("GET", f"{repository}/pulls/{number}")]
        else:
            owner = dig(self._event, "workflow_run", "head_repository", "full_name").partition("/")[0]
            branch = dig(self._event, "workflow_run", "head_branch")
            requests = list(api.pages(f"{repository}/pulls?{urlencode({'head': f'{owner}:{branch}'})}"))
        for request in requests:
            if dig(request, "head", "sha") == commit:
                return dig(request, "number")
        which = f"pull request {number} is not" if number else "no open pull request is"
        raise Outdated(f"{which} at {commit}, the commit of the run")
