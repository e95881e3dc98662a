"""The text of the files that `blastradius init` writes."""

import json
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

import jinja2

from blastradius.model.errors import BlastradiusError

PLACEHOLDER = "OWNER/blastradius@REF"
GITLAB_JOB = ".gitlab/ci/blastradius.yml"

_SOURCE = re.compile(
    r"(?:(?:git\+)?(?P<server>https://[\w.-]+(?::\d+)?)/)?"
    r"(?P<repository>\w[\w.-]*(?:/[\w.-]+?)+?)(?:\.git)?(?:@(?P<ref>\w[\w./-]*))?",
    re.ASCII,
)
# Workflows are full of double braces, so the templates use other marks.
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("blastradius.frontends.forge"),
    block_start_string="<%",
    block_end_string="%>",
    variable_start_string="<<",
    variable_end_string=">>",
    trim_blocks=True,
    keep_trailing_newline=True,
    undefined=jinja2.StrictUndefined,
)


@dataclass(frozen=True)
class Source:
    """The git repository that CI installs blastradius from."""

    server: str
    repository: str
    ref: str

    @classmethod
    def parse(cls, text: str) -> "Source":
        found = _SOURCE.fullmatch(text)
        # An owner's name has no dot, so that is a host without its scheme.
        if not found or (not found["server"] and "." in found["repository"].partition("/")[0]):
            raise BlastradiusError(
                "--source must name the git repository of blastradius, without credentials. "
                f"Write {PLACEHOLDER} or https://HOST/{PLACEHOLDER}."
            )
        if found["repository"].startswith("OWNER/") or found["ref"] == "REF":
            raise BlastradiusError(f"in {PLACEHOLDER}, replace OWNER with an account and REF with a commit.")
        return cls(found["server"] or "https://github.com", found["repository"], found["ref"] or "main")

    @property
    def action(self) -> str:
        return f"{self.repository}@{self.ref}"

    @property
    def host(self) -> str:
        return (urlsplit(self.server).hostname or "").removeprefix("www.")

    @property
    def url(self) -> str:
        return f"{self.server}/{self.repository}.git"

    @property
    def requirement(self) -> str:
        return f"git+{self.url}@{self.ref}"


@dataclass(frozen=True)
class Placement:
    """Where the job goes on GitLab. Without `conditions` it runs wherever the project's workflow does."""

    stage: str
    conditions: tuple[str, ...]
    advice: tuple[str, ...]


def settings_text() -> str:
    return _TEMPLATES.get_template("settings.toml").render()


def github_templates(forks: bool) -> dict[str, str]:
    second = {".github/workflows/blastradius-comment.yml": "github-comment.yml"} if forks else {}
    return {".github/workflows/blastradius.yml": "github.yml", **second}


def github_files(source: Source, *, forks: bool, project: str, default_branch: str) -> dict[str, str]:
    """By path from the repository's root. `project` is the project's folder there, or empty."""
    values = {
        "source": source,
        "forks": forks,
        "project": project and json.dumps(project),
        "branches": json.dumps([default_branch] if default_branch else ["main", "master"]),
    }
    return {
        path: _TEMPLATES.get_template(name).render(values) for path, name in github_templates(forks).items()
    }


def gitlab_files(source: Source, placement: Placement, *, project: str) -> dict[str, str]:
    """As `github_files`, for GitLab."""
    values = {
        "source": source,
        "stage": json.dumps(placement.stage),
        "conditions": placement.conditions,
        "project": project and json.dumps(project),
    }
    return {GITLAB_JOB: _TEMPLATES.get_template("gitlab.yml").render(values)}
