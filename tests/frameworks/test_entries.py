import pytest

from blastradius.frameworks.entries import entry_points
from blastradius.frameworks.references.providers import references_to
from tests.cases import analyze, program

PROJECT = """
-- pyproject.toml --
[project.scripts]
tidy-up = "pkg.cli:main"
-- pkg/__init__.py --
-- pkg/web.py --
from fastapi import FastAPI
app = FastAPI()
@app.get("/users/me")
def me(): ...
@app.get("/users/{id}")
def user(id): ...
-- pkg/cli.py --
import argparse, click
@click.group()
def cli(): ...
@cli.command()
def full_sync(): ...
@cli.command("wipe")
def clear(): ...
def export(args): ...
def main():
    parser = argparse.ArgumentParser().add_subparsers().add_parser("dump")
    parser.set_defaults(run=export)
-- pkg/other.py --
def main(): ...
-- pkg/management/commands/reindex.py --
from django.core.management import BaseCommand
class Command(BaseCommand):
    def handle(self): ...
-- pkg/jobs.py --
from celery import shared_task
@shared_task(name="mail.digest")
def digest(): ...
def kick(celery):
    celery.send_task("mail.digest")
-- pkg/events.py --
from django.db import models
from django.db.models.signals import post_save
from django.dispatch import Signal, receiver
paid, sent = Signal(), Signal()
class Bill(models.Model): ...
@receiver(paid)
def thank(): ...
def track(): ...
sent.connect(track)
@receiver(post_save, sender=Bill)
def stamp(): ...
def pay():
    paid.send(None)
def bill():
    Bill.objects.create()
-- tests/test_all.py --
from django.core.management import call_command
from pkg.cli import cli
def test_me(client):
    client.get("/users/me")
def test_user(client, id):
    client.get(f"/users/{id}")
    client.post("/users/me")
def test_sync(runner):
    runner.invoke(cli, ["full-sync"])
def test_reindex():
    call_command("reindex")
"""


@pytest.mark.parametrize(
    ("symbol", "ways", "users"),
    [
        ("web.py::me", ["route GET /users/me"], ["test_me"]),
        ("web.py::user", ["route GET /users/{id}"], ["test_user"]),
        ("cli.py::full_sync", ["command full-sync"], ["test_sync"]),
        ("cli.py::clear", ["command wipe"], []),
        ("cli.py::export", ["command dump"], []),
        ("cli.py::main", ["script tidy-up"], []),
        ("other.py::main", [], []),
        ("management/commands/reindex.py::Command.handle", ["command reindex"], ["test_reindex"]),
        ("jobs.py::digest", ["task mail.digest"], ["kick"]),
        ("events.py::thank", ["signal paid"], ["pay"]),
        ("events.py::track", ["signal sent"], []),
        ("events.py::stamp", ["signal post_save"], ["bill"]),
    ],
)
def test_what_frameworks_run(symbol, ways, users):
    head = program(PROJECT)
    found = head.symbol(f"pkg/{symbol}")
    assert [f"{it.kind} {it.label}" for it in entry_points(head, found)] == ways
    dispatched = [
        use for use in references_to(head, found).found if use.kind == "call" and use.origin != "python"
    ]
    assert [use.user.name for use in dispatched] == users


def test_a_change_to_a_dependency_reaches_the_route_and_its_test_through_an_alias():
    report = analyze("""
        -- base: limits.py --
        def page_size():
            return 10
        -- head: limits.py --
        def page_size():
            return 20
        -- deps.py --
        from typing import Annotated
        from fastapi import Depends
        from limits import page_size
        Size = Annotated[int, Depends(page_size)]
        -- web.py --
        from fastapi import FastAPI
        from deps import Size
        app = FastAPI()
        @app.post("/orders")
        def order(size: Size): ...
        -- tests/test_web.py --
        def test_order(client):
            client.post("/orders")
        """)
    assert [it.label for it in report.entry_points] == ["POST /orders"]
    assert list(report.tests) == ["tests/test_web.py::test_order"]
