import pytest

from tests.cases import check

MARK = "  #! config-drift"


def code(base, head, path="app/env.py"):
    start = "import os\nfrom pydantic_settings import BaseSettings\n"
    return f"-- base: {path} --\n{start}{base}\n-- head: {path} --\n{start}{head}\n"


def file(path, text, side=""):
    return f"-- {side}{path} --\n{text}\n"


OLD, NEW = "url = os.environ['DB_URL']", "url = os.environ['DATABASE_URL']"
KEY = "key = os.environ['API_KEY']"
EXAMPLE = file(".env.example", "DB_URL=x")
FOLLOWED = file(".env.example", "DB_URL=x", "base: ") + file(".env.example", "DATABASE_URL=x", "head: ")
SETTINGS = "class Settings(BaseSettings):\n    model_config = dict(env_prefix='APP_')\n    "
COMPOSE = "services:\n  web:\n    environment:\n      - DB_URL=x"


@pytest.mark.parametrize(
    "text",
    [
        code(OLD, NEW)
        + FOLLOWED
        + file(".github/workflows/ci.yml", "env:\n  DB_URL: ${{ secrets.DB }}" + MARK),
        code(OLD, NEW) + FOLLOWED + file("Dockerfile", "ENV DB_URL=x" + MARK),
        code(OLD, NEW) + FOLLOWED + file("deploy/web.yaml", f"env:\n  - name: DB_URL{MARK}\n    value: x"),
        code(OLD, NEW) + FOLLOWED + file("worker.py", f"import os\nurl = os.getenv('DB_URL', ''){MARK}"),
        code(OLD, NEW) + FOLLOWED + file("tests/conftest.py", f"import os\nos.environ['DB_URL'] = 'x'{MARK}"),
        code(OLD, "url = 'sqlite://'") + file(".env.example", "export DB_URL=x" + MARK),
        code(*(f"NAME = '{it}'\nurl = os.getenv(NAME)" for it in ("DB_URL", "DATABASE_URL")))
        + file(".env.example", "DB_URL=x" + MARK),
        code(SETTINGS + "db_url: str", SETTINGS + "database_url: str")
        + file(".env.example", "APP_DB_URL=x" + MARK),
        file("app/env.py", f"import os\n{OLD}{MARK}") + FOLLOWED,
        code(OLD, f"{OLD}\n{KEY}{MARK}") + EXAMPLE,
        code(OLD, f"{OLD}\n{KEY}{MARK}") + file(".env.example", "API_KEY=x") + file("compose.yml", COMPOSE),
        code("key = os.getenv('API_KEY', '')", KEY + MARK) + EXAMPLE,
        code(SETTINGS + "port: int = 1", f"{SETTINGS}port: int = 1\n    token: str{MARK}") + EXAMPLE,
    ],
)
def test_variable_that_was_not_followed(text):
    check("config-drift", text)


@pytest.mark.parametrize(
    "text",
    [
        code(OLD, "url = os.getenv('DATABASE_URL') or os.environ['DB_URL']") + EXAMPLE,
        code(OLD, "") + code("", OLD, "app/db.py") + EXAMPLE,
        code(OLD, "") + EXAMPLE + file("compose.yml", "services:\n  job:\n    command: dump ${DB_URL}"),
        code(OLD, NEW)
        + EXAMPLE
        + file("compose.yml", "environment:\n  DB_URL: ${DB_URL}", "base: ")
        + file("compose.yml", "environment:\n  DATABASE_URL: ${DB_URL}", "head: ")
        + file(".env.example", "# or DATABASE_URL", "head: "),
        code(OLD, f"{OLD}\n{KEY}"),
        code(OLD, NEW)
        + EXAMPLE
        + file("backup.sh", "dump $DB_URL")
        + file(".env.example", "DATABASE_URL=", "head: "),
        code(OLD, f"{OLD}\nhome = os.environ['HOME']") + EXAMPLE,
        code(OLD, f"{OLD}\ntry:\n    {KEY}\nexcept KeyError:\n    key = ''") + EXAMPLE,
        code(SETTINGS + "port: int = 1", f"{SETTINGS}port: int = 1\n    debug: bool = False") + EXAMPLE,
    ],
)
def test_variables_that_agree(text):
    check("config-drift", text)


@pytest.mark.parametrize(
    "text",
    [
        code(OLD, "url = 'sqlite://'") + file(".env.example", f"DB_URL=x{MARK} note"),
        code(OLD, "key = os.getenv('API_KEY')") + file(".env.example", f"DB_URL=x{MARK} note"),
        code(OLD, "url = os.getenv('DSN')") + file(".env.example", f"DB_URL=x{MARK} warning"),
        code(OLD, f"{OLD}\nif url.startswith('s3'):\n    {KEY}{MARK} note") + EXAMPLE,
        code(OLD, f"{OLD}\n{KEY}{MARK} note", "scripts/release.py") + EXAMPLE,
        code(OLD, f"{OLD}\n{KEY}{MARK} warning") + EXAMPLE,
    ],
)
def test_only_what_stops_or_misleads_the_program_is_a_warning(text):
    check("config-drift", text)


def test_a_setting_that_read_its_neighbours_variable_renames_nothing():
    text = "DB_URL = os.getenv('DB_URL')\nCACHE_URL = os.getenv('{}')"
    check("config-drift", code(text.format("DB_URL"), text.format("CACHE_URL")) + EXAMPLE)


def test_a_migration_may_read_a_variable_that_it_retires():
    moving = file("db/versions/a.py", f"import os\ndef upgrade():\n    {OLD}")
    check(
        "config-drift",
        moving + file(".env.example", "DB_URL=x", "base: ") + file(".env.example", "", "head: "),
    )


READER = "from django.conf import settings\ndef limit():\n    return {}"
RENAMED = code("PAGE_SIZE = 5", "PER_PAGE = 5", "site/settings/base.py")


@pytest.mark.parametrize(
    "text",
    [
        RENAMED + file("views.py", READER.format("getattr(settings, 'PAGE_SIZE', 9)" + MARK)),
        RENAMED + file("site/settings/prod.py", "from .base import *\nPAGE_SIZE = 50" + MARK),
        code("PAGE_SIZE = 5", "PER_PAGE = 5", "site/settings/__init__.py")
        + file("site/prod_settings.py", "from .settings import *\nPAGE_SIZE = 50" + MARK),
        code("PAGE_SIZE = 5", "", "settings.py")
        + file("views.py", READER.format("settings.PAGE_SIZE" + MARK)),
        code("TIME_ZONE = 'UTC'", "", "settings.py") + file("views.py", READER.format("settings.TIME_ZONE")),
        code("PAGE_SIZE = 5", "", "settings/prod.py")
        + code("", "PAGE_SIZE = 5", "settings/base.py")
        + file("views.py", READER.format("settings.PAGE_SIZE")),
        file("settings.py", "DEBUG = True")
        + file("views.py", READER.format("settings.PAGE_SIZE" + MARK), "head: "),
        code("class Config:\n    PAGE_SIZE = 5", "class Config:\n    PER_PAGE = 5", "config.py")
        + file("views.py", f"def limit(app):\n    return app.config['PAGE_SIZE']{MARK}"),
    ],
)
def test_settings(text):
    check("config-drift", text)
