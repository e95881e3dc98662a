"""A rename is finished in strings, command lines and configuration files, and those count as references."""

from blastradius.frameworks.references.providers import references_to
from tests.cases import Case, analyze, analyze_files, program
from tests.rules.edited import expanded

PROJECT = expanded("""
    -- shop/__init__.py --
    -- shop/tasks.py --
    from celery import shared_task
    <@shared_task(name="tidy")
    >@shared_task(name="clean")
    def tidy():
        pass
    @shared_task
    <def purge(days):
    >def purge(age):
        pass
    -- shop/schedule.py --
    SCHEDULE = {
        "a": {"task": "shop.tasks.purge", "schedule": 1, "kwargs": {"days": 3}},
        "b": {"task": "tidy", "schedule": 1},
    }
    -- shop/management/commands/water.py --
    from django.core.management.base import BaseCommand
    class Command(BaseCommand):
        def add_arguments(self, parser):
    <        parser.add_argument("--litres", type=int)
    >        parser.add_argument("--amount", type=int)
    >        parser.add_argument("--quiet", action="store_true")
        def handle(self, **options):
            return options["litres"]
    -- shop/jobs.py --
    from django.core.management import call_command
    call_command("water", "--litres=1")
    call_command("water", litres=1)
    -- shop/web.py --
    <def application(environ, respond):
    >def serve(environ, respond):
        respond("200 OK", [])
        return [environ["PATH_INFO"].encode()]
    -- Procfile --
    web: gunicorn -w 2 shop.web:application
    worker: sh -c "python manage.py water --litres 8"
    -- deploy.yml --
    run: |
      # --litres
      python manage.py water \\
        --litres 8
""")


def test_the_edits_leave_nothing_to_report():
    case = Case(PROJECT)
    edits = [edit for finding in analyze(PROJECT).findings for edit in finding.edits]
    mended = {path: text.split("\n") for path, text in case.head.items()}
    for edit in edits:
        line = mended[edit.path][edit.line - 1]
        assert line[edit.column - 1 : edit.end_column - 1] == edit.old_text
        mended[edit.path][edit.line - 1] = (
            line[: edit.column - 1] + edit.new_text + line[edit.end_column - 1 :]
        )
    assert len(edits) == 8
    report = analyze_files(case.base, {path: "\n".join(lines) for path, lines in mended.items()})
    assert [finding.message for finding in report.findings if finding.level != "note"] == []


def test_two_candidates_give_no_edit():
    text = PROJECT.replace('"--quiet", action="store_true"', '"--volume", type=int')
    stale = [finding for finding in analyze(text).findings if "litres" in finding.message]
    assert stale and not any(finding.edits for finding in stale)


def test_a_patch_of_a_procfile_alone_is_analyzed():
    base = Case(PROJECT).base
    head = base | {
        "Procfile": "web: gunicorn shop.web:aplication\nworker: python manage.py water --liters 8\n"
    }
    found = {(finding.pattern, finding.line) for finding in analyze_files(base, head).findings}
    assert found == {("unresolved-name", 1), ("callback-mismatch", 2)}


def test_they_are_references():
    revision = program("".join(f"-- {path} --\n{text}" for path, text in Case(PROJECT).base.items()))

    def places(symbol):
        return {use.span[:2] for use in references_to(revision, revision.symbol(symbol)).found}

    assert places("shop/tasks.py::tidy") == {("shop/schedule.py", 3)}
    assert places("shop/web.py::application") == {("Procfile", 1)}
    assert places("shop/management/commands/water.py::Command.handle") >= {("Procfile", 2), ("deploy.yml", 3)}


def test_a_file_that_is_run_goes():
    base = Case(PROJECT).base | {"sync.py": "print(1)\n", "run.sh": "python sync.py\npython -m sync\n"}
    head = {path: text for path, text in base.items() if not path.endswith(("sync.py", "water.py"))}
    places = {(finding.path, finding.line) for finding in analyze_files(base, head).findings}
    assert places >= {("run.sh", 1), ("run.sh", 2), ("Procfile", 2), ("shop/jobs.py", 2)}
