"""`synth` writes what the project's runner collects, and what holds on another day and machine."""

import subprocess
import sys
from datetime import date

from tests.execution.synth.support import reason_for, synthesize, written_for
from tests.execution.verify.support import SITE

VIEW = """
    from django.http import HttpResponse
    from django.views.decorators.http import require_POST
    from shop.models import Item

    @require_POST
    def restock(request):
        Item.stock()
        Item.stock()
        return HttpResponse()
"""
SIZE = "from shop.models import Item\n\ndef size():\n    return 0\n"


def test_a_django_site_gets_files_that_its_runner_collects(repo):
    repo.commit(SITE | {"site/shop/text.py": "def show(n: int):\n    print(n)\n", "site/shop/size.py": SIZE})
    urls = SITE["site/conf/urls.py"].replace("views\n", "stock, views\n")
    repo.commit(
        {
            "site/shop/models.py": SITE["site/shop/models.py"].replace("// 2", "/ 2"),
            "site/shop/text.py": "def show(n: int):\n    print(n, 'EUR')\n",
            "site/shop/size.py": SIZE.replace("0", "Item.objects.count()"),
            "site/shop/stock.py": VIEW,
            "site/conf/urls.py": urls.replace("items)]", "items), path('restock/', stock.restock)]"),
        }
    )
    done = synthesize(repo, out="site/shop/checks")
    assert {it["verdict"] for name in ("half", "show") for it in written_for(done, name)} == {"proves-change"}
    assert written_for(done, "show") and written_for(done, "restock")
    assert not written_for(done, "size") and "needs a database" in reason_for(done, "size")
    assert not any("pytest" in (repo.path / file).read_text() for file in done["files"])
    command = [sys.executable, "manage.py", "test", "-v2", "--parallel=1"]
    (repo.path / "site/conf/runner.py").write_text("from django.test.runner import DiscoverRunner as Runner")
    said = subprocess.run(command, cwd=repo.path / "site", capture_output=True, text=True).stderr
    for result in done["results"]:
        line = next(it for it in said.split("\ntest_") if result["test"].rpartition("::test_")[2] + " " in it)
        assert ("... ok" in line) == (result["on_head"] == "passed")

    refused = repo.run("synth", "HEAD^!", "--out", "site/shop/tests")
    assert refused.returncode == 2 and "would hide" in refused.stderr


def test_nothing_is_pinned_that_hangs_on_the_date_the_zone_or_the_host(repo):
    before = """
        import socket
        from datetime import date, datetime

        def offer():
            raise KeyError

        def epoch():
            return ""

        def host():
            return ""

        def stamp():
            raise KeyError

        def is_workday():
            return ""

        def record():
            return {"made": datetime.now().isoformat(), "id": "None"}
    """
    after = """
        import socket
        from datetime import date, datetime

        def offer():
            if date.today().year > YEAR + 1:
                raise KeyError
            return 1

        def epoch():
            return datetime.fromtimestamp(0).isoformat()

        def host():
            return socket.gethostname()

        def stamp():
            return datetime.now().isoformat()

        def is_workday():
            return str(date.today().weekday() < 5)

        def record():
            return {"made": datetime.now().isoformat(), "id": None}
    """.replace("YEAR", str(date.today().year))
    repo.commit({"when.py": before})
    repo.commit({"when.py": after})
    done = synthesize(repo)
    assert sorted(result["target"] for result in done["results"]) == ["when.py::record", "when.py::stamp"]
    assert 'assert result["id"] is None' in (repo.path / done["files"][0]).read_text()
