"""The requests that a script sends by `fetch`, axios or jQuery, also through the project's own functions."""

from __future__ import annotations

import re
from bisect import bisect_left
from typing import Literal, NamedTuple

from tree_sitter import Node

from blastradius.frameworks.clients.addresses import ANY_SEGMENTS, Address, address_of
from blastradius.frameworks.clients.parsing import FUNCTIONS, Script, field, kind, script_at
from blastradius.frameworks.clients.script_files import (
    NAME_TAG,
    attributes_read,
    routes_by_attribute,
    script_texts,
)
from blastradius.frameworks.clients.values import (
    Value,
    entered,
    member,
    only_result,
    pieces,
    resolved,
    text_of,
)
from blastradius.frameworks.web.route_record import VERBS
from blastradius.semantic.constants import HOLE
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program

Library = Literal["fetch", "axios", "jquery"]

_MOST_WRAPPERS = 3
_JQUERY = {"get": "GET", "getJSON": "GET", "post": "POST", "ajax": ""}


class ClientRequest(NamedTuple):
    library: Library
    address: Address
    url: Value
    body: Value | None
    # The functions that jQuery hands the answer to.
    callbacks: tuple[Value, ...]
    # The library's call, then the calls of the project's functions that lead to it, outward.
    calls: tuple[Value, ...]
    # The outermost of those that spells a part of the URL.
    place: Value


@memoized
def requests_in(program: Program, path: str) -> list[ClientRequest]:
    """The file's calls that send a request to an address which is at least partly known."""
    script = script_at(program, path)
    found = (
        [_request(program, Value(script, call), _MOST_WRAPPERS) for call in script.calls] if script else []
    )
    return [request for request in found if request and request.address.is_telling]


def _request(program: Program, call: Value, depth: int) -> ClientRequest | None:
    callee = call.child("function")
    if callee is None:
        return None
    function = resolved(program, callee)
    if function is None or function.node.type not in FUNCTIONS:
        return _by_library(program, call, function) if function else None
    inner = _only_sender(program, function.script, function.node, depth - 1) if depth else None
    request = _request(program, entered(function, call).at(inner), depth - 1) if inner else None
    if inner is None or request is None:
        return None
    unbound = _request(program, function.at(inner), depth - 1)
    adds_to_url = unbound is None or unbound.address != request.address
    return request._replace(calls=(*request.calls, call), place=call if adds_to_url else request.place)


@memoized
def _only_sender(program: Program, script: Script, function: Node, depth: int) -> Node | None:
    """The call by which a function sends its one request."""
    first, last = (
        bisect_left(script.calls, at, key=lambda call: call.start_byte) for at in function.byte_range
    )
    senders = [call for call in script.calls[first:last] if _request(program, Value(script, call), depth)]
    return senders[0] if len(senders) == 1 else None


def _by_library(program: Program, call: Value, callee: Value) -> ClientRequest | None:
    arguments = call.arguments
    if not arguments:
        return None
    verb = callee.script.text(field(callee.node, "property"))
    receiver = resolved(program, callee.child("object")) if verb else callee
    if receiver is None:
        return None
    first, second, third = [*arguments, None, None][:3]
    given = resolved(program, first)
    options = first if given and given.node.type == "object" else second
    url = member(program, first, "url") if options is first else first
    if callee.written in ("fetch", "window.fetch", "globalThis.fetch"):
        method, body = _method(program, second, "method"), member(program, second, "body")
        return _sent(program, "fetch", call, method, first, body)
    if verb in _JQUERY and receiver.written in ("$", "jQuery"):
        if _JQUERY[verb] and options is not first:
            later = [found for argument in arguments[1:] if (found := resolved(program, argument))]
            functions = [argument for argument in later if argument.node.type in FUNCTIONS]
            body = second if later[:1] != functions[:1] else None
            return _sent(program, "jquery", call, _JQUERY[verb], first, body, callbacks=tuple(functions))
        method = _JQUERY[verb] or _method(program, options, "method", "type")
        success = resolved(program, member(program, options, "success"))
        body = member(program, options, "data")
        return _sent(program, "jquery", call, method, url, body, callbacks=(success,) if success else ())
    base = _axios_base(program, receiver) if verb in (*VERBS, "request", "") else None
    if base is None:
        return None
    if verb in VERBS:
        has_body = verb in ("post", "put", "patch")
        options = third if has_body else second
        method, url, body = verb.upper(), first, second if has_body else member(program, second, "data")
    else:
        method, body = _method(program, options, "method"), member(program, options, "data")
    own_base = member(program, options, "baseURL")
    return _sent(program, "axios", call, method, url, body, text_of(program, own_base) if own_base else base)


def _sent(
    program: Program,
    library: Library,
    call: Value,
    method: str,
    url: Value | None,
    body: Value | None,
    base: str = "",
    callbacks: tuple[Value, ...] = (),
) -> ClientRequest | None:
    if url is None:
        return None
    text = text_of(program, url)
    name = _route_name(program, url) if re.fullmatch(rf"{HOLE}(\?.*)?", text) else ""
    if base and "//" not in text[:8]:
        text = f"{base.rstrip('/')}/{text.lstrip('/')}"
    address = Address(method, name=name) if name else address_of(method, text)
    return ClientRequest(library, address, url, body, callbacks, (call,), call)


def _route_name(program: Program, url: Value) -> str:
    """The route that a template's tag names: in the script, or in the attribute that the script reads."""
    _, first = next(pieces(program, url), ("", None))
    if first is None:
        return ""
    if first.node.type == "string_fragment":
        tag = re.match(NAME_TAG, first.written)
        return tag[1] or tag[2] if tag else ""
    by_id = next((routes_by_attribute(program).get(name, {}) for name in attributes_read(first.written)), {})
    element = re.search(r"""(?:ById\(["']|\(["']#)([\w-]+)["']""", first.written)
    # An attribute with a plain name, such as `data-url`, may also be filled in ways that we do not see.
    is_telling = attributes_read(first.written).isdisjoint(("url", "href", "action", "link", "src"))
    names = by_id.get(element[1], set()) if element else set().union(*by_id.values()) if is_telling else set()
    return min(names) if len(names) == 1 else ""


def _method(program: Program, options: Value | None, *keys: str) -> str:
    """Empty where it is computed, or where options that are out of sight may set it."""
    if written := next(filter(None, (member(program, options, key) for key in keys)), None):
        method = text_of(program, written)
        return "" if HOLE in method else method.upper()
    options = resolved(program, options)
    is_plain = options is None or (
        options.node.type == "object"
        and kind(options.node.parent) == "arguments"
        and all(entry.type != "spread_element" for entry in options.node.children)
    )
    return "GET" if is_plain else ""


def _axios_base(program: Program, client: Value) -> str | None:
    """The base URL of axios or of an instance of it; None for anything else."""
    if client.node.type == "call_expression":
        client = resolved(program, only_result(program, client)) or client
    created = client.node.type == "call_expression" and client.written.startswith("axios.create")
    if not created and client.written not in ("axios", "window.axios", "this.$axios", "this.$http"):
        return None
    written = member(program, next(iter(client.arguments), None), "baseURL")
    stores = {target: several[-1] for target, several in client.script.assignments.items()}
    for target, store in stores.items():
        if target.endswith(".defaults.baseURL"):
            written = client.at(store).child("right")
    # The shared instance may be given its base in any file.
    base = text_of(program, written) if written else "" if created or not _has_default(program) else HOLE
    is_rewritten = b".interceptors.request" in client.script.source and any(
        target.endswith((".url", ".baseURL")) and ".defaults." not in target for target in stores
    )
    return f"{base.rstrip('/')}/{ANY_SEGMENTS}" if is_rewritten else base


@memoized
def _has_default(program: Program) -> bool:
    return any("axios.defaults.baseURL" in text for text in script_texts(program).values())
