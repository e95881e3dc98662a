"""What the editor has been told, so that it is told only what is new."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from blastradius.frontends.lsp.buffers import Buffer
from blastradius.frontends.lsp.places import Paths
from blastradius.frontends.render.safe_text import plain


class Publisher:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._sent: dict[str, types.PublishDiagnosticsParams] = {}
        self._said: set[str] = set()

    def publish(
        self,
        diagnostics: Mapping[str, list[types.Diagnostic]],
        paths: Paths,
        buffers: Mapping[str, Buffer],
        outdated: Collection[str] = (),
        held: Collection[str] = (),
    ) -> None:
        """An `outdated` file was edited meanwhile. In a `held` one the editor moves the marks by itself."""
        for path in sorted({*diagnostics, *self._sent, *buffers}.difference(outdated)):
            buffer, found, sent = buffers.get(path), diagnostics.get(path, []), self._sent.get(path)
            uri, version = (buffer.uri, buffer.version) if buffer else (paths.uri(path), None)
            # An editor drops what arrives for an older version, so each version gets its own answer.
            message = types.PublishDiagnosticsParams(uri, found, version)
            if message == sent or (path in held and sent and sent.diagnostics == found):
                continue
            if sent and sent.uri != uri:
                self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(sent.uri, []))
            self._server.text_document_publish_diagnostics(message)
            self._sent[path] = message
            if not found and not buffer:
                del self._sent[path]

    def warn(self, messages: Collection[str]) -> None:
        """Each message is shown once for as long as it holds."""
        for message in messages:
            if message not in self._said:
                params = types.ShowMessageParams(types.MessageType.Warning, popup_text(message))
                self._server.window_show_message(params)
        self._said = set(messages)


def popup_text(message: str) -> str:
    """VS Code makes links, even to commands, of `[text](target)` in a notification."""
    return f"blastradius: {plain(message)}".replace("](", "] (")
