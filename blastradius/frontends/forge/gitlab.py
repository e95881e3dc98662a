"""GitLab, from inside a pipeline."""

from collections.abc import Iterator
from urllib.parse import quote

from blastradius.frontends.forge.host import Comment, Host, Request, dig
from blastradius.frontends.forge.http import Api
from blastradius.model.report import Report


class GitLab(Host):
    update_method = "PUT"
    token_advice = (
        "Set GITLAB_TOKEN to an access token with the `api` scope, in a variable that is masked and not "
        "protected. CI_JOB_TOKEN cannot write notes."
    )
    fork_advice = (
        "A fork's pipeline has no GITLAB_TOKEN with the `api` scope here. The report is in this log."
    )

    @property
    def files_url(self) -> str:
        project = self._first_set("CI_MERGE_REQUEST_PROJECT_URL", "CI_PROJECT_URL")
        return f"{project.rstrip('/')}/-/blob" if project else ""

    @property
    def token(self) -> str:
        return self._first_set("GITLAB_TOKEN")

    @property
    def is_fork(self) -> bool:
        source = self._first_set("CI_MERGE_REQUEST_SOURCE_PROJECT_ID")
        return source not in ("", self._first_set("CI_MERGE_REQUEST_PROJECT_ID"))

    def request(self) -> Request:
        # The commits of both branches are named only where HEAD is a trial merge.
        head = self._first_set("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or "HEAD"
        if merged_into := self._first_set("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"):
            return Request(merged_into, head, "")
        is_in_target_project = self._first_set("CI_MERGE_REQUEST_PROJECT_ID") == self._first_set(
            "CI_PROJECT_ID"
        )
        target = self._first_set("CI_MERGE_REQUEST_TARGET_BRANCH_NAME") if is_in_target_project else ""
        return Request(self.variable("CI_MERGE_REQUEST_DIFF_BASE_SHA"), head, target)

    def headers(self) -> dict[str, str]:
        return {"PRIVATE-TOKEN": self.token}

    def comments_url(self, api: Api, report: Report, number: int | None) -> str:
        request = number or self.variable("CI_MERGE_REQUEST_IID")
        project = self._first_set("CI_MERGE_REQUEST_PROJECT_ID") or self.variable("CI_PROJECT_ID")
        return f"{self._api_url}/projects/{quote(project, safe='')}/merge_requests/{request}/notes"

    @property
    def commit_of_run(self) -> str:
        return self._first_set("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "CI_COMMIT_SHA")

    def present_head(self, api: Api, comments_url: str) -> str:
        return dig(api.record("GET", comments_url.removesuffix("/notes")), "sha")

    def comments(self, api: Api, comments_url: str) -> Iterator[Comment]:
        for note in api.pages(f"{comments_url}?sort=asc"):
            if not note.get("system"):
                yield Comment(
                    f"{comments_url}/{dig(note, 'id')}", dig(note, "author", "id"), dig(note, "body")
                )

    def own_names(self, api: Api) -> set[str]:
        return {dig(api.record("GET", f"{self._api_url}/user"), "id")}

    @property
    def _api_url(self) -> str:
        return self.variable("CI_API_V4_URL").rstrip("/")

    def _first_set(self, *names: str) -> str:
        return next(filter(None, (self.environment.get(name, "").strip() for name in names)), "")
