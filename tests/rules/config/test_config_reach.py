"""Configuration is followed through any number of files, behind aliases, and in real YAML."""

import pytest

from tests.cases import analyze, check

MARK = "  #! config-drift"
RENAMED_SETTING = (
    "-- base: site/settings.py --\nPAGE_ROWS = 5\n-- head: site/settings.py --\nPAGE_LINES = 5\n"
)
READER = "from django.conf import settings\ndef rows():\n    return settings.PAGE_ROWS\n"
RENAMED_VARIABLE = "".join(
    f"-- {side}: mail.py --\nimport os\nhost = os.environ['{name}']\n"
    for side, name in (("base", "MAIL_HOST"), ("head", "SMTP_HOST"))
)


def drifted(text, **options):
    return [
        finding.path for finding in analyze(text, **options).findings if finding.pattern == "config-drift"
    ]


@pytest.mark.parametrize("options", [{}, {"unbounded": True}])
def test_every_reader_of_a_renamed_setting_is_found(options):
    readers = "".join(f"-- app/reader{number}.py --\n{READER}" for number in range(70))
    assert len(drifted(RENAMED_SETTING + readers, **options)) == 70


@pytest.mark.parametrize("options", [{}, {"unbounded": True}])
def test_a_stale_reader_is_found_after_many_files_with_the_word(options):
    decoys = "".join(f"-- app/decoy{number}.py --\nprint({number}, 'PAGE_ROWS')\n" for number in range(70))
    assert drifted(f"{RENAMED_SETTING}{decoys}-- zoo/last.py --\n{READER}", **options) == ["zoo/last.py"]


@pytest.mark.parametrize(
    "reader",
    [
        f"from django.conf import settings as options\nrows = options.PAGE_ROWS{MARK}",
        f"from django import conf\nrows = conf.settings.PAGE_ROWS{MARK}",
        f"from django.conf import settings\ntry:\n    settings.PAGE_ROWS{MARK}\nexcept OSError:\n    pass",
        "from django.conf import settings\nfrom contextlib import suppress as quiet\n"
        "with quiet(AttributeError):\n    settings.PAGE_ROWS",
    ],
)
def test_setting_readers(reader):
    check("config-drift", f"{RENAMED_SETTING}-- app/views.py --\n{reader}\n")


@pytest.mark.parametrize(
    "read", ["environ as values\nvalues['MAIL_HOST']", "getenv as value\nvalue('MAIL_HOST')"]
)
def test_the_environment_behind_an_alias(read):
    check("config-drift", f"{RENAMED_VARIABLE}-- other.py --\nfrom os import {read}{MARK}\n")


@pytest.mark.parametrize(
    "text",
    [
        f"web:\n  environment: {{PORT: 1, MAIL_HOST: x}}{MARK}",
        f"web:\n  environment: [PORT=1, MAIL_HOST]{MARK}",
        f"env:\n  MAIL_HOST:{MARK}\n    value: x",
        f"run: |\n  make\n  export MAIL_HOST=x{MARK}",
        f"{{{{- if .mail }}}}\nenv:\n  - name: MAIL_HOST{MARK}\n    value: {{{{ .a }}}}:1\n{{{{- end }}}}",
        "title: MAIL_HOST\nhelp: set MAIL_HOST first",
    ],
)
def test_yaml_forms(text):
    check("config-drift", f"{RENAMED_VARIABLE}-- deploy.yml --\n{text}\n")


def test_yaml_that_does_not_parse_is_named():
    report = analyze(f"{RENAMED_VARIABLE}-- deploy.yml --\nMAIL_HOST: [\n-- other.yml --\nPORT: [\n")
    assert report.is_complete
    assert [notice.message.rpartition(": ")[2] for notice in report.notices] == ["deploy.yml"]


@pytest.mark.parametrize(("passed", "mark"), [("os.environ", MARK), ("{}", "")])
def test_a_parameter_is_the_environment_only_if_it_is_given_that(passed, mark):
    reader = f"import os\ndef host(environ):\n    return environ['MAIL_HOST']{mark}\nhost({passed})\n"
    check("config-drift", f"{RENAMED_VARIABLE}-- other.py --\n{reader}")


def test_a_dockerfile_sets_a_variable_without_an_equals_sign():
    check("config-drift", f"{RENAMED_VARIABLE}-- Dockerfile --\nENV MAIL_HOST localhost{MARK}\n")
