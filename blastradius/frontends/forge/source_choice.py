"""Chooses the repository that a CI job installs blastradius from, and checks that the job can name it."""

from collections.abc import Callable, Iterator
from urllib.parse import urlsplit

from blastradius.frontends.forge.installation import https_address, installed_source, origin_of
from blastradius.frontends.forge.recipes import PLACEHOLDER, Source
from blastradius.model.errors import BlastradiusError
from blastradius.storage.snapshot.repository import Repository


def chosen_source(
    repository: Repository, forge: str, named: Source | None, ask: Callable[[str], str]
) -> Source:
    """The one that was named, or else this copy's own, or else the user's answer."""

    def is_usable(source: Source) -> bool:
        # `uses:` has no host. It names whoever has that name on the server that runs the workflow.
        return forge != "github" or source.host in ("github.com", _own_host(repository))

    if not named and (installed := installed_source()) and is_usable(installed):
        return installed
    source = named or _asked_for(ask)
    if not is_usable(source):
        raise BlastradiusError(
            f"a workflow cannot name an action on {source.host}: `uses: {source.action}` would run whatever "
            "has that name on your GitHub server. Copy blastradius to that server, and give --source "
            f"{PLACEHOLDER}."
        )
    return source


def notes_on_github_host(repository: Repository, source: Source, forks: bool) -> Iterator[str]:
    if source.host != "github.com":
        yield f"Note: run this workflow only on {source.host}. Elsewhere {source.action} is someone else's."
    if forks and (host := _own_host(repository)) not in ("", "github.com") and not host.endswith(".ghe.com"):
        yield (
            f"Note: if {host} is a GitHub Enterprise Server, check that it runs upload-artifact v6 and "
            "download-artifact v7. If not, delete both workflows and run this again without --forks."
        )


def _asked_for(ask: Callable[[str], str]) -> Source:
    if answer := ask(f"Which git repository should CI install blastradius from ({PLACEHOLDER}, or a URL)? "):
        return Source.parse(answer)
    raise BlastradiusError(
        "this copy of blastradius was not installed from a git repository that your CI can use, so nothing "
        f"was written. Name one with --source {PLACEHOLDER}, or --source URL@REF."
    )


def _own_host(repository: Repository) -> str:
    return urlsplit(https_address(origin_of(repository))).hostname or ""
