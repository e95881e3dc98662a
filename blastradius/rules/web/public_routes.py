"""Signing in, signing up and getting back into an account have to work without being signed in."""

from __future__ import annotations

from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.url_paths import outline, parameters
from blastradius.frameworks.web.views import code_of
from blastradius.semantic.call_tree import calls_in, frames_from
from blastradius.semantic.constants import HOLE
from blastradius.semantic.program import Program
from blastradius.syntax.qualified import real_name
from blastradius.syntax.vocabulary import words_in, words_of

_PHRASES = (
    "login, log in, signin, sign in, logout, log out, signup, sign up, authenticate, oauth, sso, magic link, "
    "forgot password, reset password, recover password, recovery password, refresh token, access token, "
    "verify email, confirm email, verify account, confirm account, activate account, auth callback, "
    "register user, register account, resend verification"
)
_ABOUT_ACCOUNTS = ("api", "auth", "user", "account", "v1", "v2")
_OPEN_A_SESSION = ("login", "login_user", "authenticate", "create_access_token", "create_user")


def is_public_by_design(program: Program, route: Route) -> bool:
    fixed = [part for part in outline(route.path).split("/") if part and HOLE not in part]
    words = words_of(" ".join([*fixed[-2:], route.place.name, route.view.name if route.view else ""]))
    given = words_of(" ".join(parameters(route.path)))
    if "token" in given and not given & {"id", "pk"} and route.methods != ("DELETE",):
        return True  # the link is the credential
    if given & {"id", "pk"} or "admin" in words:
        return False
    if any(words.issuperset(phrase.split()) for phrase in _PHRASES.split(", ")):
        return True
    if fixed[-1:] in (["register"], ["registration"], ["token"]):
        if all(part.startswith(_ABOUT_ACCOUNTS) for part in fixed[-2:-1]):
            return True
    is_change = bool(words & {"change", "update", "me", "profile"}) or "POST" not in route.methods
    creates = bool(words & {"create", "register", "new", "join"}) or fixed[-1:] in (["users"], ["accounts"])
    return not is_change and _takes_a_password(program, route, creates)


def _takes_a_password(program: Program, route: Route, creates: bool) -> bool:
    frames = [frame for code in code_of(program, route) for frame in frames_from(program, code, 1)]
    calls = [call for frame in frames for call in calls_in(program, frame.function)]
    names = [real_name(call) for call in calls]
    checks = any(
        name in _OPEN_A_SESSION or name.startswith(("check_password", "verify_password", "checkpw"))
        for name in names
    )
    return "password" in words_in(calls) and (creates or checks)
