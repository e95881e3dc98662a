"""Where our job goes in a project's GitLab pipelines, so that it joins the project's gate.

A pipeline that held our job alone could pass in place of the one that holds the project's tests.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from blastradius.frontends.forge.gitlab_conditions import holds
from blastradius.frontends.forge.gitlab_config import MAIN_FILE, Config, Table
from blastradius.frontends.forge.recipes import GITLAB_JOB, Placement
from blastradius.model.errors import BlastradiusError
from blastradius.storage.snapshot.repository import Repository

_IN_REQUESTS = '$CI_PIPELINE_SOURCE == "merge_request_event"'
_SWITCH_ADVICE = (
    "Note: your jobs run in branch pipelines, so this job does too, and compares with the default branch.",
    "  A merge request pipeline that held it alone could let a request merge although your tests fail.",
    f"  To compare with each request's own target, move all jobs to such pipelines, in {MAIN_FILE}:",
    "    workflow:",
    "      rules:",
    f"        - if: {_IN_REQUESTS}",
    '        - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"',
    "          when: never",
    "        - when: always",
    f"  Then delete {GITLAB_JOB} and run this again.",
)


@dataclass(frozen=True)
class _Pipeline:
    """One of the two that a push to an open request can start. `refs` are its names in `only`."""

    refs: frozenset[str]
    variables: Mapping[str, str]


_SHARED = {
    "CI_COMMIT_REF_NAME": "topic",
    "CI_OPEN_MERGE_REQUESTS": "group/project!1",
}
_BRANCH = _Pipeline(
    frozenset({"branches", "pushes"}), {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": "topic"}
)
_REQUEST = _Pipeline(
    frozenset({"merge_requests"}),
    {
        "CI_PIPELINE_SOURCE": "merge_request_event",
        "CI_MERGE_REQUEST_ID": "1",
        "CI_MERGE_REQUEST_IID": "1",
        "CI_MERGE_REQUEST_EVENT_TYPE": "detached",
        "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "topic",
    },
)


def placement_in(repository: Repository, default_branch: str) -> Placement:
    """The stage and the rules that fit the project's own configuration."""
    try:
        config = Config(repository)
        stage, stage_advice = _stage(config)
        conditions, advice = _conditions(config, default_branch or "main")
    except RecursionError:
        raise BlastradiusError(
            f"{MAIN_FILE} refers to itself in a circle. Mend its `extends`, `!reference` or anchors."
        ) from None
    return Placement(stage, conditions, (*stage_advice, *advice))


def _stage(config: Config) -> tuple[str, tuple[str, ...]]:
    """Without `test`, the last stage: there a finding keeps none of the project's jobs from running."""
    stages = config.stages()
    if not stages and not config.is_whole:
        stages = [str(job["stage"]) for job in config.jobs() if "stage" in job]
    usable = [stage for stage in stages if stage not in (".pre", ".post")]  # these alone make no pipeline
    if usable:
        return "test" if "test" in usable else usable[-1], ()
    if config.is_whole and not stages:
        return "test", ()
    return "test", (f"To do: if your pipeline has no stage `test`, name one that it has in {GITLAB_JOB}.",)


def _conditions(config: Config, default_branch: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    has_workflow = bool(config.section("workflow").get("rules"))
    jobs = config.jobs() or [{}]  # those that cannot be seen are taken to have no rules
    in_branches, in_requests = (
        {number for number, job in enumerate(jobs) if _runs(config, job, pipeline, default_branch)}
        for pipeline in (_BRANCH, _REQUEST)
    )
    if in_requests and in_branches <= in_requests:
        return (_IN_REQUESTS, "$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH"), ()
    conditions = ("$CI_COMMIT_BRANCH",) if has_workflow else ()
    if in_branches:
        return conditions, _SWITCH_ADVICE
    return conditions, (
        f"To do: no job of yours was seen to run for a merge request. Give the job in {GITLAB_JOB} the",
        "  `rules` of your tests: a pipeline that held it alone could pass in place of theirs.",
    )


def _runs(config: Config, job: Table, pipeline: _Pipeline, default_branch: str) -> bool:
    declared = {str(name): str(value) for name, value in config.section("variables").items()}
    branches = dict.fromkeys(("CI_DEFAULT_BRANCH", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"), default_branch)
    if pipeline is _BRANCH:
        del branches["CI_MERGE_REQUEST_TARGET_BRANCH_NAME"]
    variables = {**declared, **_SHARED, **branches, **pipeline.variables}

    def admits(rules: object) -> bool:
        for rule in config.items(rules):
            if isinstance(rule, dict) and ("if" not in rule or holds(str(rule["if"]), variables)):
                return rule.get("when") != "never"
        return False

    def refs(key: str) -> set[str]:
        value = job.get(key)
        return set(map(str, config.items(value.get("refs") if isinstance(value, dict) else value)))

    workflow = config.section("workflow").get("rules")
    if workflow and not admits(workflow):
        return False
    if "rules" in job:
        return admits(job["rules"])
    only = refs("only") or (pipeline.refs if workflow else _BRANCH.refs)
    return bool(pipeline.refs & only) and not pipeline.refs & refs("except")
