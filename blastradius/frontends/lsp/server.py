"""The protocol's messages, each handed to the session."""

from __future__ import annotations

import asyncio
import os
import sys
from collections.abc import Callable, Generator
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method
from pygls.uris import to_fs_path

from blastradius.frontends.lsp.actions import with_versions
from blastradius.frontends.lsp.buffers import Buffer
from blastradius.frontends.lsp.diagnostics import SOURCE
from blastradius.frontends.lsp.lenses import SHOW
from blastradius.frontends.lsp.publisher import popup_text
from blastradius.frontends.lsp.session import Session
from blastradius.frontends.render.wording import listed
from blastradius.model.version import VERSION

_MOST_CHOICES = 20
_WATCHED = "**/*.{py,pyi,toml}"
# Beyond the protocol, for the views of editors/vscode.
OUTLINE = "blastradius/outline"
PAGE = "blastradius/page"
BRANCHES = "blastradius/branches"
PLACES = "blastradius/places"


class _Protocol(LanguageServerProtocol):
    @lsp_method(types.INITIALIZE)
    def lsp_initialize(self, params: types.InitializeParams) -> Generator[Any, Any, types.InitializeResult]:
        result: types.InitializeResult = yield from super().lsp_initialize(params)
        # pygls claims several folders. Told the truth, an editor starts a server for each repository.
        folders = types.WorkspaceFoldersServerCapabilities(supported=False)
        result.capabilities.workspace = types.WorkspaceOptions(workspace_folders=folders)
        if _has_views(params):  # it runs the lenses' command itself, for all of its servers
            result.capabilities.execute_command_provider = None
        return result


class Server(LanguageServer):
    """`folder` overrides the editor's root. The editor's options override `base` and `python`."""

    def __init__(self, folder: Path | None, base: str, use_cache: bool, python: str | None) -> None:
        # pygls applies increments to lines that it also splits at form feeds, so whole texts are safer.
        super().__init__(
            SOURCE, VERSION, text_document_sync_kind=types.TextDocumentSyncKind.Full, protocol_cls=_Protocol
        )
        self.folder = folder
        self.base = base
        self.use_cache = use_cache
        self.python = python
        self.session: Session
        self.analyzing: asyncio.Task[None] | None = None


def serve(folder: Path | None, base: str, use_cache: bool, python: str | None) -> None:
    """Serve on standard input and output until the editor leaves."""
    server = Server(folder, base, use_cache, python)
    for method, handler in _HANDLERS.items():
        server.feature(method)(handler)
    server.feature(types.TEXT_DOCUMENT_CODE_LENS)(_lenses)
    kinds = types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix], resolve_provider=True)
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, kinds)(_actions)
    server.feature(types.CODE_ACTION_RESOLVE)(_resolved)
    server.command(SHOW)(_show)
    server.feature(PAGE)(_page)
    server.feature(BRANCHES)(_branches)
    server.feature(PLACES)(_places)
    wire = sys.stdout.buffer
    with redirect_stdout(sys.stderr):  # a plug-in's `print` must not land in a message
        server.start_io(sys.stdin.buffer, wire)
    if hasattr(server, "session"):
        server.session.close()


def _options(params: types.InitializeParams) -> dict[str, object]:
    return params.initialization_options if isinstance(params.initialization_options, dict) else {}


def _has_views(params: types.InitializeParams) -> bool:
    return _options(params).get("views") is True


def _initialize(ls: Server, params: types.InitializeParams) -> None:
    options = _options(params)
    uris = [*(folder.uri for folder in params.workspace_folders or ()), params.root_uri]
    root = next((name for uri in uris if uri and (name := to_fs_path(uri))), params.root_path or ".")
    python = ls.python
    if chosen := options.get("python"):  # an editor's settings are relative to its root
        python = os.path.join(root, os.path.expanduser(str(chosen)))
    base = str(options.get("base") or ls.base)
    ls.session = Session(ls, ls.folder or Path(root), base, ls.use_cache, python)
    if _has_views(params):
        ls.session.on_outline = lambda rows: ls.protocol.notify(OUTLINE, {"rows": list(map(asdict, rows))})


def _initialized(ls: Server, _: types.InitializedParams) -> None:
    ls.analyzing = asyncio.create_task(ls.session.run())
    workspace = ls.client_capabilities.workspace
    if workspace and workspace.did_change_watched_files:
        if workspace.did_change_watched_files.dynamic_registration:
            options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher(_WATCHED)])
            watching = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            ls.client_register_capability(types.RegistrationParams([watching]))


def _shut_down(ls: Server, _: None) -> None:
    if ls.analyzing:
        ls.analyzing.cancel()


def _opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    document = params.text_document
    ls.session.buffers[document.uri] = Buffer(document.uri, document.version, (document.text,))
    ls.session.stir(rescan=True)


def _changed(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    document, buffers = params.text_document, ls.session.buffers
    if document.uri in buffers and params.content_changes:
        buffers[document.uri] = buffers[document.uri].edited(
            document.version, params.content_changes[-1].text
        )
        ls.session.stir()


def _closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    ls.session.buffers.pop(params.text_document.uri, None)
    ls.session.stir(rescan=True)


def _disk_changed(ls: Server, _: object) -> None:
    ls.session.stir(rescan=True)


async def _lenses(ls: Server, params: types.CodeLensParams) -> list[types.CodeLens]:
    return [lens.shown() for lens in await ls.session.lenses(params.text_document.uri)]


async def _actions(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    if params.context.only and types.CodeActionKind.QuickFix not in params.context.only:
        return []
    uri, asked = params.text_document.uri, params.range
    actions = await _present_actions(ls, uri, asked)
    document = ls.client_capabilities.text_document
    lazy = document.code_action.resolve_support if document and document.code_action else None
    # Such an editor asks for the edit once the user has chosen it, which may be much later.
    if lazy and "edit" in lazy.properties:
        for action in actions:
            action.edit = None
            action.data = {"key": action.data, "uri": uri, "lines": [asked.start.line, asked.end.line]}
    return actions


async def _resolved(ls: Server, chosen: types.CodeAction) -> types.CodeAction:
    if chosen.edit or not chosen.data:
        return chosen
    asked = types.Range(*(types.Position(line, 0) for line in chosen.data["lines"]))
    actions = await _present_actions(ls, chosen.data["uri"], asked)
    chosen.edit = next((action.edit for action in actions if action.data == chosen.data["key"]), None)
    if chosen.edit is None:
        message = popup_text("nothing was edited: the code has changed since this fix was offered.")
        ls.window_show_message(types.ShowMessageParams(types.MessageType.Warning, message))
    return chosen


async def _present_actions(ls: Server, uri: str, asked: types.Range) -> list[types.CodeAction]:
    actions = await ls.session.actions(uri, asked)
    workspace = ls.client_capabilities.workspace
    if workspace and workspace.workspace_edit and workspace.workspace_edit.document_changes:
        versions = {buffer.uri: buffer.version for buffer in ls.session.buffers.values()}
        for action in actions:
            action.edit = action.edit and with_versions(action.edit, versions)
    return actions


async def _show(ls: Server, key: str) -> None:
    """The protocol has no list of places to show, so the user picks one and the editor opens it."""
    destinations = await ls.session.destinations(key)
    window = ls.client_capabilities.window
    if not (window and window.show_document and window.show_document.support):
        message = popup_text(f"{key}: {listed(list(destinations), _MOST_CHOICES) or 'none found'}")
        ls.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))
        return
    labels = list(destinations)[:_MOST_CHOICES]
    if len(labels) > 1:
        cut = (
            f" (the first {len(labels)} of {len(destinations):,})" if len(labels) < len(destinations) else ""
        )
        choices = [types.MessageActionItem(label) for label in labels]
        chosen = await ls.window_show_message_request_async(
            types.ShowMessageRequestParams(types.MessageType.Info, popup_text(key + cut), choices)
        )
        labels = [chosen.title] if chosen else []
    if labels and (place := destinations.get(labels[0])):
        await ls.window_show_document_async(
            types.ShowDocumentParams(place.uri, take_focus=True, selection=place.range)
        )


async def _page(ls: Server, _: object) -> str | None:
    return await ls.session.page()


async def _branches(ls: Server, _: object) -> list[str]:
    return await ls.session.branches()


async def _places(ls: Server, params: Any) -> list[types.Location]:
    return list((await ls.session.destinations(params.key)).values())


_HANDLERS: dict[str, Callable[..., None]] = {
    types.INITIALIZE: _initialize,
    types.INITIALIZED: _initialized,
    types.SHUTDOWN: _shut_down,
    types.TEXT_DOCUMENT_DID_OPEN: _opened,
    types.TEXT_DOCUMENT_DID_CHANGE: _changed,
    types.TEXT_DOCUMENT_DID_CLOSE: _closed,
    types.TEXT_DOCUMENT_DID_SAVE: _disk_changed,
    types.WORKSPACE_DID_CHANGE_WATCHED_FILES: _disk_changed,
}
