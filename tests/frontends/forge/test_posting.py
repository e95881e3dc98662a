import json
import re
import time
from base64 import b64encode
from dataclasses import replace

import pytest

from blastradius.frontends.forge.comment_text import MARKER
from blastradius.frontends.forge.job import host_of
from blastradius.frontends.forge.posting import post
from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Notice, Skipped, Suppressed
from tests.frontends.forge.server import STRANGER, TOKEN, Forge, Mishap
from tests.frontends.render import reports
from tests.frontends.render.reports import HEAD, ordinary


class Job:
    def __init__(self, environment):
        self.environment = environment
        self.waits = []
        self.update = "PUT" if "GITLAB_CI" in environment else "PATCH"

    def post(self, report=None, **options):
        return post(host_of(self.environment), report or ordinary(), sleep=self.waits.append, **options)


@pytest.fixture(params=["github", "gitlab"])
def job(request, forge, tmp_path):
    return Job(getattr(forge, request.param)(tmp_path))


def test_one_comment_is_created_updated_and_at_last_called_clean(forge, job):
    job.post(reports.clean())
    assert forge.comments == []
    job.post()
    (comment,) = forge.comments
    assert comment["body"].startswith(MARKER)
    assert "1 error" in comment["body"].splitlines()[0]
    assert f"/blob/{HEAD}/shop/cart.py#L22" in comment["body"]
    assert job.post() == "the comment is up to date."
    job.post(reports.clean())
    assert "This patch is clean." in comment["body"].splitlines()[0]
    assert forge.writes() == ["POST", job.update]


def test_notes_start_a_comment_only_on_request(forge, job):
    notes = ordinary(findings=ordinary().findings[1:])
    job.post(notes)
    assert forge.comments == []
    job.post(notes, level="note")
    assert len(forge.comments) == 1


@pytest.mark.parametrize(
    "doubt",
    [
        {"notices": (Notice("failure", "a detector broke"),)},
        {"skipped": (Skipped("shop/tax.py", "syntax error"),)},
        {"silencers": reports.with_everything().silencers},
    ],
)
def test_a_patch_that_was_not_fully_seen_is_not_clean(forge, doubt):
    Job(forge.gitlab()).post(replace(reports.clean(), **doubt))
    assert "is clean" not in forge.comments[0]["body"]


def test_a_finding_is_not_resolved_by_a_release_that_cannot_be_fetched(forge):
    pushed(forge, 1, FIRST)
    unchecked = replace(reports.with_everything().dependencies[0], checked="none")
    assert "1 no longer found" in pushed(forge, 2, dependencies=(unchecked,))


def test_a_blind_spot_is_in_view_and_the_patch_is_not_called_clean(forge):
    pushed(forge, 1, FIRST)
    news = pushed(forge, 2, notices=(Notice("blind-spot", "the branch conflicts with its target"),))
    assert "1 no longer found" in news
    in_view = forge.comments[0]["body"].partition("<details>")[0]
    assert "⚠️" in in_view and "conflicts with" in in_view and "is clean" not in in_view


def test_our_comment_is_found_on_page_three_among_look_alikes(forge, job):
    forge.add(f"{MARKER} pasted", STRANGER)
    forge.add(f"Another workflow quotes {MARKER}")
    for _ in range(230):
        forge.add("chat", STRANGER)
    ours = forge.add(f"{MARKER} old")
    job.post()
    assert [comment for comment in forge.comments if "1 error" in comment["body"]] == [ours]
    assert forge.writes() == [job.update]


def test_ticks_survive_and_duplicates_go(forge, job):
    kept = forge.add(f"{MARKER}\r\n- [x] `Cart.total` at `shop/cart.py:3`")
    forge.add(f"{MARKER} from a job that ran at the same time")
    job.post()
    assert forge.comments == [kept]
    assert "- [x] `Cart.total` at [" in kept["body"]


def test_a_tick_does_not_spread_to_a_namesake_in_another_file(forge):
    kept = forge.add(f"{MARKER}\n- [x] `Cart.total` at `shop/cart.py:3`\n- [x] `run.py:9`")
    (target,) = ordinary().targets
    others = (
        replace(target, id=id, path=id.split("::")[0]) for id in ("b.py::Cart.total", "run.py::<module>")
    )
    Job(forge.gitlab()).post(ordinary(targets=(target, *others)))
    assert re.findall(r"(?m)^- \[(.)\]", kept["body"]) == ["x", " ", "x"]


@pytest.mark.parametrize("viewer", [None, "github-actions"])
def test_the_bot_knows_its_comment_whatever_graphql_says(forge, tmp_path, viewer):
    forge.viewer = viewer
    forge.add(f"{MARKER} old")
    assert Job(forge.github(tmp_path)).post() == "the comment was updated."


@pytest.mark.parametrize("max_body", [65_536, 15_000])
def test_an_oversized_body_is_cut_on_create_and_on_update(forge, job, max_body):
    forge.max_body = max_body
    for causes in 60, 61:
        report = reports.huge(causes, reached=50)
        job.post(replace(report, findings=tuple(replace(f, message="長 " * 300) for f in report.findings)))
        (comment,) = forge.comments
        assert f"{causes * 7} errors" in comment["body"]
        assert "more not shown" in comment["body"]


@pytest.mark.parametrize(
    ("mishap", "wait"),
    [
        (Mishap("POST", 429, {"Retry-After": "17"}), 17),
        (Mishap("GET", 403, {"Retry-After": "3"}), 3),
        (Mishap("GET", 429, {"Retry-After": "Thu, 01 Jan 2015 00:00:00 GMT"}), 1),
        (Mishap("POST", 403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1"}), 1),
        (Mishap("POST", 403, message="You have exceeded a secondary rate limit"), 60),
        (Mishap("GET", 503), 1),
        (Mishap("GET", None), 1),
        (Mishap("POST", 500), 1),
        (Mishap("POST", None), 1),
        (Mishap("POST", 502, after_the_write=True), 1),
        (Mishap("POST", None, after_the_write=True), 1),
    ],
)
def test_passing_trouble_is_waited_out_and_never_posts_twice(forge, job, mishap, wait):
    forge.mishaps.append(mishap)
    job.post()
    assert len(forge.comments) == 1
    assert forge.writes().count("POST") == (
        2 if mishap.method == "POST" and not mishap.after_the_write else 1
    )
    assert job.waits == [wait]


def test_an_update_that_finds_nothing_looks_again(forge, job):
    forge.add(f"{MARKER} old")
    forge.mishaps.append(Mishap(job.update, 404))
    assert job.post() == "the comment was updated."


@pytest.mark.parametrize(
    ("mishap", "tries", "advice"),
    [
        (Mishap("POST", 403, message="Resource not accessible"), 1, "pull-requests: write|`api` scope"),
        (Mishap("GET", 404), 1, "does not exist"),
        (Mishap("POST", 422, message="Validation Failed"), 1, "Validation Failed.*--dry-run"),
        (Mishap("POST", 429, {"Retry-After": "1"}), 4, "rate limit"),
        (
            Mishap("GET", 403, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) * 2}),
            1,
            "limit",
        ),
        (Mishap("POST", 500), 4, "answered 500"),
        (Mishap("GET", None), 4, "no answer"),
        (Mishap("GET", 200), 1, "not the expected JSON"),
    ],
)
def test_lasting_trouble_ends_with_advice(forge, job, mishap, tries, advice):
    forge.mishaps += [mishap] * 10
    with pytest.raises(BlastradiusError, match=advice):
        job.post()
    assert len(forge.mishaps) == 10 - tries
    assert forge.comments == []


@pytest.mark.parametrize("token", ["wrong-token-echoed", "two\nlines-token"])
def test_no_error_quotes_the_token(job, token):
    job.environment |= {"GITHUB_TOKEN": token, "GITLAB_TOKEN": token}
    with pytest.raises(BlastradiusError) as caught:
        job.post()
    assert "-token" not in str(caught.value)


def test_the_token_follows_no_link_or_redirect_to_another_server(forge, job):
    other = Forge()
    forge.link_origin = other.url
    for _ in range(100):
        forge.add("chat", STRANGER)
    forge.add(f"{MARKER} old")
    assert job.post() == "the comment was updated."
    forge.mishaps.append(Mishap("GET", 302, {"Location": other.url}))
    with pytest.raises(BlastradiusError, match="Redirects"):
        job.post()
    other.close()
    assert other.requests == []


def test_gitlab_says_which_token_is_missing_unless_the_pipeline_is_a_forks(forge):
    job = Job(forge.gitlab() | {"GITLAB_TOKEN": "", "CI_JOB_TOKEN": TOKEN})
    with pytest.raises(BlastradiusError, match=r"GITLAB_TOKEN.*CI_JOB_TOKEN cannot"):
        job.post()
    job.environment["CI_MERGE_REQUEST_SOURCE_PROJECT_ID"] = "6"
    assert "fork" in job.post()
    assert forge.requests == []


@pytest.mark.parametrize("number", [None, 7])
def test_a_forks_report_goes_only_to_the_request_at_its_commit(forge, tmp_path, number):
    run = {"head_sha": HEAD, "head_branch": "a&b", "head_repository": {"full_name": "fork/r"}}
    job = Job(forge.github(tmp_path, {"workflow_run": run}))
    forge.pulls = [{"number": 7, "head": {"label": "fork:a&b", "sha": "c3" * 20}}]
    assert job.post(number=number).startswith("no comment was posted")
    forge.pulls[0]["head"]["sha"] = HEAD
    with pytest.raises(BlastradiusError, match="the report is not about"):
        job.post(ordinary(head=ordinary().base), number=number)
    assert forge.comments == []
    assert job.post(number=number) == "the comment was created."


def test_an_older_run_leaves_the_newer_comment_alone(forge, job):
    forge.pulls = [{"number": 7, "head": {"sha": HEAD}}]
    assert job.post() == "the comment was created."
    older = replace(reports.clean(), head=replace(ordinary().head, commit="c3" * 20))
    assert "the request is now at" in job.post(older)
    assert forge.writes() == ["POST"]


def test_a_report_on_a_trial_merge_of_the_present_head_is_posted(forge, tmp_path):
    forge.pulls = [{"number": 7, "head": {"sha": "c3" * 20}}]
    github = forge.github(tmp_path, {"pull_request": forge.pulls[0]})
    for environment in github, forge.gitlab() | {"CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": "c3" * 20}:
        forge.comments.clear()
        assert Job(environment).post() == "the comment was created."


def pushed(forge, number, *findings, **changes):
    """Posts the report of a push, and gives the comment's line of news."""
    head = replace(ordinary().head, commit=f"c{number}" * 20)
    forge.pulls = [{"number": 7, "head": {"sha": head.commit}}]
    Job(forge.gitlab()).post(ordinary(head=head, findings=findings, **changes))
    return next((line for line in forge.comments[0]["body"].splitlines() if "last push" in line), "")


FIRST, SECOND, THIRD = (reports.finding(fingerprint=f"f{n}", line=n) for n in (1, 2, 3))


def test_the_comment_says_what_is_new_and_what_was_resolved(forge):
    assert pushed(forge, 1, FIRST, SECOND) == ""
    news = "**Since the last push** (`c1c1c1c`): 1 new; 1 resolved: `required-param-added at shop/cart.py:1`."
    for _ in "a run", "a second run on the same commit":
        assert pushed(forge, 2, replace(SECOND, line=20), THIRD) == news
        assert re.findall(r"New:\*\* \[`(.*?)`", forge.comments[0]["body"]) == ["shop/cart.py:3"]
    assert forge.writes() == ["POST", "PUT"]
    assert "no error or warning is new" in pushed(forge, 3, SECOND, THIRD)
    assert "2 resolved" in pushed(forge, 4)


def test_what_was_silenced_lowered_or_not_seen_is_not_called_resolved(forge):
    pushed(forge, 1, FIRST, SECOND, THIRD)
    assert pushed(forge, 2, notices=(Notice("failure", "a detector broke"),)) == ""
    silenced, unread = (Suppressed(FIRST, "comment"),), (Skipped("shop/cart.py", "syntax error"),)
    news = pushed(forge, 3, replace(SECOND, level="note"), suppressed=silenced, skipped=unread)
    assert "(`c1c1c1c`): 1 no longer found" in news


def remembering(data):
    return f"{MARKER}\r\n<!-- blastradius memory {b64encode(data.encode()).decode()} -->\r\n"


@pytest.mark.parametrize(
    "old",
    [
        f"{MARKER}\n<!-- blastradius memory A -->",
        remembering("[" * 5000),
        remembering("[1]"),
        remembering('{"version": 2, "latest": {"commit": "a", "findings": {"f": "x"}}}'),
        remembering('{"version": 1, "latest": {"commit": "a", "findings": {"f": 1}}, "earlier": 3}'),
    ],
    ids=range(5),
)
def test_a_memory_that_cannot_be_read_is_replaced(forge, old):
    forge.add(old)
    assert pushed(forge, 1, FIRST) == ""
    assert "1 new" in pushed(forge, 2, FIRST, SECOND)


def test_an_edited_memory_stays_text(forge):
    push = {"commit": "@all\n/close", "findings": {"f": "--> @octocat\n/merge"}}
    forge.add(remembering(json.dumps({"version": 1, "latest": push})))
    assert pushed(forge, 1).endswith(r"(`@all\n/c`): 1 resolved: `--> @octocat\n/merge`.")
    assert forge.comments[0]["body"].count("@octocat") == 1


def test_many_findings_are_remembered_without_their_labels(forge):
    many = [reports.finding(fingerprint=f"{n:020}", line=n) for n in range(250)]
    pushed(forge, 1, *many)
    assert pushed(forge, 2, *many[10:]).endswith(": 10 resolved.")
