"""The CI job that we run in: which forge it is on, and what the job itself can show without a token."""

from collections.abc import Mapping
from pathlib import Path

from blastradius.frontends.forge.github import GitHub
from blastradius.frontends.forge.gitlab import GitLab
from blastradius.frontends.forge.host import Host
from blastradius.frontends.render import markdown_report
from blastradius.frontends.render.formats import render
from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Report
from blastradius.storage.snapshot.repository import Repository

# A larger summary is dropped whole.
_MAX_SUMMARY_BYTES = 2**20
_ROOM_FOR_TITLE = 1000


def host_of(environment: Mapping[str, str]) -> Host | None:
    if environment.get("GITLAB_CI") or environment.get("CI_MERGE_REQUEST_IID"):
        return GitLab(environment)
    if environment.get("GITHUB_ACTIONS") or environment.get("GITHUB_EVENT_PATH"):
        return GitHub(environment)
    return None


def request_range(host: Host, repo: Path) -> str:
    """TARGET...HEAD. Events name the target as it once was, so the clone's own copy counts if it is later."""
    request = host.request()
    target = f"origin/{request.target}"
    with Repository.open(repo) as repository:
        leads_to = repository.revisions.leads_to
        # A target that holds the head has merged it, and would leave nothing to compare.
        is_later = request.target and leads_to(request.base, target) and not leads_to(request.head, target)
    return f"{target if is_later else request.base}...{request.head}"


def log_text(host: Host | None, report: Report) -> str:
    annotate = isinstance(host, GitHub) and not host.follows_another_run
    return render(report, "text") + (render(report, "github") if annotate else "")


def write_summary(host: Host | None, report: Report) -> None:
    if not isinstance(host, GitHub) or not (name := host.environment.get("GITHUB_STEP_SUMMARY")):
        return
    try:
        with Path(name).open("ab") as summary:
            room = _MAX_SUMMARY_BYTES - summary.tell() - _ROOM_FOR_TITLE
            if room > 0:
                body = markdown_report.body(report, host.files_url, None)
                if len(body.encode()) > room:
                    body = markdown_report.body(report, host.files_url, room)
                summary.write(f"\n### {markdown_report.title(report)}\n\n{body}".encode())
    except OSError as error:
        raise BlastradiusError(
            f"cannot write the job summary {name}: {error.strerror}. Check GITHUB_STEP_SUMMARY."
        ) from error
