"""Writes the settings and the CI files into a repository, and overwrites nothing."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from blastradius.engine.policy.loading import SETTINGS_FILES, settings_file
from blastradius.frontends.forge.gitlab_placement import placement_in
from blastradius.frontends.forge.recipes import (
    GITLAB_JOB,
    PLACEHOLDER,
    Source,
    github_files,
    gitlab_files,
    settings_text,
)
from blastradius.model.errors import BlastradiusError
from blastradius.storage.snapshot.repository import Repository


def set_up(repository: Repository, forge: str | None, source: str | None, forks: bool) -> Iterator[str]:
    """Says what it does as it goes, and then what is left for the user to do."""
    if not repository.has_work_tree:
        raise BlastradiusError(
            f"{repository.root} has no working tree. Run `blastradius init` in a checkout."
        )
    forge = forge or ("gitlab" if (repository.root / ".gitlab-ci.yml").exists() else "github")
    if forks and forge != "github":
        raise BlastradiusError("--forks is for GitHub. A fork on GitLab runs its own pipeline; leave it out.")
    listed = repository.git("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/origin/HEAD")
    branch, project = listed.decode(errors="replace").strip(), repository.prefix.rstrip("/")
    origin = Source.parse(source or PLACEHOLDER)
    if forge == "github":
        advice = _advice_on_host(repository, origin)
        files = github_files(origin, forks=forks, project=project, default_branch=branch)
    else:
        placement = placement_in(repository, branch)
        advice = (
            f"To do: add `include: [{{local: {GITLAB_JOB}}}]` to .gitlab-ci.yml.",
            "To do: for the comment, set the masked CI variable GITLAB_TOKEN to a token with the api scope.",
            *placement.advice,
        )
        files = gitlab_files(origin, placement, project=project)
    if settings := _settings_in_force(repository):
        yield f"kept   {settings}, which already holds settings"
    else:
        files = {f"{repository.prefix}{SETTINGS_FILES[0]}": settings_text(), **files}
    unfinished = []
    for path, text in files.items():
        created = _create(repository.root, path, text)
        yield f"wrote  {path}" if created else f"kept   {path}, which already exists"
        if created and not source and path.endswith(".yml"):
            unfinished.append(path)
    for path in unfinished:
        yield f"To do: in {path}, replace OWNER and REF with the repository and the commit to install from."
    yield from advice


def _advice_on_host(repository: Repository, source: Source) -> tuple[str, ...]:
    """`uses:` has no host. It names whoever has that name on the server that runs the workflow."""
    if source.host == "github.com":
        return ()
    remote = repository.git("ls-remote", "--get-url", "origin").decode(errors="replace")
    own_host = re.match(r"(?:[\w+]+://)?(?:[^/]*@)?([\w.-]+)[:/]", remote)
    if not own_host or own_host[1].lower() != source.host:
        raise BlastradiusError(
            f"a workflow cannot name an action on {source.host}: `uses: {source.action}` would run whatever "
            "has that name on your GitHub server. Copy blastradius to that server, and give --source "
            f"{PLACEHOLDER}."
        )
    return (f"Note: run this workflow only on {source.host}. Elsewhere {source.action} is someone else's.",)


def _settings_in_force(repository: Repository) -> str | None:
    """A new file would hide these, even without overwriting them."""
    folder = PurePosixPath(repository.prefix)
    paths = (str(above / name) for above in (folder, *folder.parents) for name in SETTINGS_FILES)
    return next((path for path in paths if settings_file(path, repository.read_working_file(path))), None)


def _create(root: Path, path: str, text: str) -> bool:
    file = root / path
    if not file.parent.resolve().is_relative_to(root.resolve()):
        raise BlastradiusError(f"a link leads {path} out of the repository. Replace the link with a folder.")
    if file.is_symlink() or file.exists():
        return False
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as stream:
            stream.write(text.encode())
    except OSError as error:
        raise BlastradiusError(
            f"cannot write {path}: {error.strerror}. Check the folders above it."
        ) from error
    return True
