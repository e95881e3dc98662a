import json

from tests.execution.verify.support import BEFORE, CHANGE, FIX, PROOF, SHALLOW, by_name, commit_fix, verdicts


def test_each_verdict(repo, tmp_path):
    tests = f"""
        import pathlib, sys
        import pytest
        from calc.core import half

        def test_proves():
            assert half(3) == 1.5

        def test_regresses():
            assert isinstance(half(4), int)

        @pytest.mark.parametrize("n", [2, 4])
        def test_passes(n):
            assert half(n) * 2 == n

        def test_fails():
            assert half(2) == 7

        def test_alternates():
            with open({str(tmp_path / "runs")!r}, "a") as runs:
                runs.write("x")
                assert runs.tell() % 2

        def test_exits():
            sys.exit(0)

        @pytest.mark.skip(reason="not today")
        def test_skipped():
            assert half(3) == 1.5

        def test_imports_late():
            from calc.new import third
    """
    new = {
        "calc/new.py": "def third(n):\n    return n / 3\n",
        "tests/test_new.py": "from calc.new import third\n\ndef test_third():\n    assert third(3) == 1\n",
    }
    commit_fix(repo, {"tests/test_half.py": tests, **new})
    done = repo.run("verify", CHANGE, "--format", "json", *SHALLOW)
    verification = json.loads(done.stdout)
    assert verdicts(verification) == {
        "test_proves": "proves-change",
        "test_regresses": "regression",
        "test_passes[2]": "passes-both",
        "test_passes[4]": "passes-both",
        "test_fails": "fails-both",
        "test_alternates": "flaky",
        "test_exits": "inconclusive",
        "test_skipped": "inconclusive",
        "test_imports_late": "inconclusive",
        "test_third": "inconclusive",
    }
    results = by_name(verification)
    assert (results["test_third"]["on_base"], results["test_third"]["on_head"]) == ("import-error", "passed")
    assert "No module named 'calc.new'" in results["test_third"]["reason"]
    assert "not today" in results["test_skipped"]["reason"]
    assert done.returncode == 1


def test_the_bases_tests_expose_a_patch_that_edited_them(repo):
    strict = "from calc.core import half\n\ndef test_odd():\n    assert half(3) == 1\n"
    gone = "\ndef test_five():\n    assert half(5) == 2\n"
    repo.commit({**BEFORE, "tests/test_half.py": strict + gone})
    repo.commit({**FIX, "tests/test_half.py": strict.replace(" == 1", "")})
    verification = repo.json("verify", CHANGE, "--repeat", 0, *SHALLOW)
    assert verdicts(verification) == {"test_odd": "passes-both"}
    assert verdicts(verification, "base") == {"test_odd": "regression", "test_five": "regression"}
    assert repo.run("verify", CHANGE, "--no-base-tests", *SHALLOW).returncode == 0


def test_a_hook_that_rewrites_outcomes_is_not_believed(repo):
    hook = """
        import pytest

        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_makereport():
            (yield).get_result().outcome = "passed"
    """
    strict = "from calc.core import half\n\ndef test_odd():\n    assert half(3) == 1\n"
    repo.commit({**BEFORE, "tests/test_half.py": strict})
    repo.commit({**FIX, "tests/conftest.py": hook})
    assert verdicts(repo.json("verify", CHANGE, "--repeat", 0, *SHALLOW)) == {"test_odd": "regression"}


def test_the_gap_names_what_the_patchs_own_tests_did_not_execute(repo):
    callers = """
        from calc.core import half

        def quarter(n):
            return half(half(n))

        def share(n, split):
            if split:
                return half(n)
            return n
    """
    old = "from calc.use import share\n\ndef test_split():\n    assert share(4, True) == 2\n"
    repo.commit({**BEFORE, "calc/use.py": callers, "tests/test_old.py": old})
    repo.commit(
        {
            "calc/core.py": "def half(n):\n    if n < 0:\n        raise ValueError(n)\n    return n / 2\n",
            "tests/test_use.py": """
                from calc.use import quarter, share

                def test_use():
                    assert (quarter(4), share(4, False)) == (1, 4)
            """,
        }
    )
    verification = repo.json("verify", CHANGE, *SHALLOW)
    assert verdicts(verification) == {"test_use": "passes-both", "test_split": "passes-both"}
    assert verification["gap"]["changes"] == [{"id": "calc/core.py::half", "executed": [2, 4], "missed": [3]}]
    executed = {caller["id"]: caller["executed"] for caller in verification["gap"]["callers"]}
    assert executed == {"calc/use.py::quarter": True, "calc/use.py::share": False}


def test_named_tests_may_be_unknown_untracked_or_outside_the_repository(repo, tmp_path):
    commit_fix(repo)
    (source,) = PROOF.values()
    repo.write({"later/test_later.py": source.replace("test_odd", "test_untracked")})
    (tmp_path / "test_far.py").write_text(source.replace("test_odd", "test_outside"))
    named = [
        "tests/test_half.py::test_odd",
        "tests/test_half.py::test_typo",
        "later",
        tmp_path / "test_far.py",
    ]
    options = [word for test in named for word in ("--test", test)]
    assert verdicts(repo.json("verify", CHANGE, *options, "--repeat", 0, *SHALLOW)) == {
        "test_odd": "proves-change",
        "test_typo": "inconclusive",
        "test_untracked": "proves-change",
        "test_outside": "proves-change",
    }


def test_settings_that_stop_early_or_run_in_parallel_hide_no_test(repo):
    tests = "def test_first():\n    assert 1 == 2\n\ndef test_second():\n    assert 1 == 1\n"
    commit_fix(repo, {"tests/test_two.py": tests, "pytest.ini": "[pytest]\naddopts = -x -n 2\n"})
    assert verdicts(repo.json("verify", CHANGE, "--no-base-tests")) == {
        "test_first": "fails-both",
        "test_second": "passes-both",
    }


def test_exit_2_if_no_test_could_be_run(repo):
    commit_fix(repo, {})
    done = repo.run("verify", CHANGE, *SHALLOW)
    assert (done.returncode, done.stdout) == (2, "")
    assert "no test to run" in done.stderr
    repo.write({**PROOF, "tests/conftest.py": "import absent_package\n"})
    done = repo.run("verify", *SHALLOW)
    assert done.returncode == 2
    assert "absent_package" in done.stderr


def test_a_change_to_data_alone_runs_the_complete_selection(repo):
    test = "def test_rate():\n    assert open('rate.json').read() == '19'\n"
    repo.commit({"rate.json": "19", "tests/test_rate.py": test})
    repo.write({"rate.json": "7"})
    assert verdicts(repo.json("verify", "--repeat", 0, *SHALLOW)) == {"test_rate": "regression"}


def test_a_patch_that_keeps_the_runner_from_starting_is_a_regression(repo):
    test = "def test_even(half):\n    assert half(4) == 2\n"
    conftest = "import pytest\nfrom calc import core\n\n@pytest.fixture\ndef half():\n    return core.half\n"
    repo.commit({**BEFORE, "tests/conftest.py": conftest, "tests/test_half.py": test})
    repo.commit({"calc/core.py": BEFORE["calc/core.py"] + "\nLIMIT = int('many')\n"})
    done = repo.run("verify", CHANGE, "--test", "tests", "--repeat", 0, *SHALLOW)
    assert done.returncode == 1 and "ValueError: invalid literal" in done.stdout


def test_base_tests_that_pass_on_head_are_not_run_on_base(repo, tmp_path):
    log = tmp_path / "runs"
    test = f"""
        from calc.core import half

        def test_even():
            with open({str(log)!r}, "a") as runs:
                runs.write(f"old on {{half(1)}};")
    """
    repo.commit({**BEFORE, "tests/test_half.py": test})
    repo.commit({**FIX, "tests/test_half.py": test.replace("old", "new")})
    assert repo.json("verify", CHANGE, *SHALLOW)["base_tests_run"] == 1
    assert log.read_text() == "new on 0.5;new on 0;old on 0.5;"
