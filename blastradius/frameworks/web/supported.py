"""The list of web frameworks, and their tables joined for code whose framework is not known."""

from blastradius.frameworks.web import aiohttp, django, fastapi, flask, rest_framework
from blastradius.frameworks.web.protocol import WebFramework

# Where two can read a declaration equally well, the earlier one has it.
FRAMEWORKS: tuple[WebFramework, ...] = (
    fastapi.FastAPI(),
    flask.Flask(),
    rest_framework.RestFramework(),
    django.Django(),
    aiohttp.Aiohttp(),
)

CHECKS = {key: grounds for framework in FRAMEWORKS for key, grounds in framework.checks.items()}
STATUSES = {key: code for framework in FRAMEWORKS for key, code in framework.statuses.items()}
STATUS_POSITIONS = {key: at for framework in FRAMEWORKS for key, at in framework.status_positions.items()}
URL_BUILDERS = tuple(key for framework in FRAMEWORKS for key in framework.url_builders)
SERVER_NAMES = tuple(start for framework in FRAMEWORKS for start in framework.server_names)
TEST_CLIENT_NAMES = tuple(start for framework in FRAMEWORKS for start in framework.test_client_names)
FLAGGED_STATUSES = {flag: codes for each in FRAMEWORKS for flag, codes in each.flagged_statuses.items()}
GUARDS = {key: grounds for framework in FRAMEWORKS for key, grounds in framework.guards.items()}
