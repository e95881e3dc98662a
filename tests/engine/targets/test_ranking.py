from tests.cases import analyze, analyze_files


def reasons(report):
    return {it.id.partition("::")[2]: it.reason for it in report.targets}


def edited(template, before, after, others=""):
    base, head = template.format(before), template.format(after)
    return analyze(f"-- base: lib.py --\n{base}\n-- head: lib.py --\n{head}\n{others}")


def test_method_that_is_newly_called_on_an_unknown_object_is_a_target_at_its_first_definition():
    heirs = "".join(
        f"-- k{n}.py --\nfrom base import Node\nclass K{n}(Node):\n    def select_format(self, sql): ...\n"
        for n in range(4)
    )
    found = reasons(
        edited(
            "def compile(node, sql):\n    return {}",
            "sql",
            "node.select_format(sql)",
            "-- base.py --\nclass Node:\n    def select_format(self, sql): ...\n" + heirs,
        )
    )
    assert set(found) == {"compile", "Node.select_format"}
    assert "newly calls it" in found["Node.select_format"]


def test_code_that_holds_a_key_which_the_edit_drops_is_a_target():
    others = """-- reader.py --
def wants_old(row):
    return row.get('zip_code')
def wants_kept(row):
    return row.get('street')
def only_names_it(zip_code): ...
"""
    found = reasons(edited('def write(row):\n    row.add("street", {})', '"zip_code"', '"postcode"', others))
    assert set(found) == {"write", "wants_old"}
    assert "'zip_code'" in found["wants_old"] and found["wants_old"].endswith("drop")


def test_methods_that_copy_an_object_are_targets_only_when_it_gains_an_attribute():
    template = """
class Base:
    def clone(self): ...
class Query(Base):
    def __init__(self):
        self.limit = 0
        {}
    def __eq__(self, other): ...
"""
    found = reasons(edited(template, "pass", "self.offset = 0"))
    assert set(found) == {"Query.__init__", "Base.clone", "Query.__eq__"}
    assert "gain .offset" in found["Base.clone"]
    assert set(reasons(edited(template, "pass", "self.limit += 1"))) == {"Query.__init__"}


def test_edit_that_is_repeated_ranks_below_a_single_one():
    def source(call, bound):
        repeated = "".join(f"def a{n}(x):\n    return {call}(x, {n})\n" for n in range(12))
        return {"lib.py": f"{repeated}def z(x):\n    return {bound}(x)\n"}

    found = reasons(analyze_files(source("round", "min"), source("pow", "max")))
    assert next(iter(found)) == "z"
    assert "12 places" in found["a0"] and "places" not in found["z"]


def test_long_caller_ranks_above_one_that_only_hands_its_work_on():
    steps = "".join(f"    x += {n}\n" for n in range(40))
    others = "-- app.py --\nfrom lib import f\ndef brief(x):\n    return f(x)\n"
    others += f"def long(x):\n{steps}    return f(x)\n"
    found = reasons(edited("def f(x):\n    return {}", "x", "-x", others))
    assert list(found) == ["f", "long", "brief"]
    assert "42 lines long" in found["long"]


def test_function_without_callers_says_that_none_was_found():
    template = "def hook(x):\n    return {}"
    assert "no caller was found" in reasons(edited(template, "x", "-x"))["hook"]
    caller = "-- app.py --\nfrom lib import hook\nhook(1)\n"
    assert "no caller" not in reasons(edited(template, "x", "-x", caller))["hook"]


def test_notes_about_edited_tests_do_not_name_the_patch():
    def project(step):
        tests = "".join(f"def test_{n}():\n    assert f({n}) == {n + step}\n" for n in range(3))
        return {
            "lib.py": f"def f(x):\n    return x + {step}\ndef g(x):\n    return f(x)\n",
            "test_lib.py": f"from lib import f\n{tests}",
        }

    assert analyze_files(project(1), project(2)).change_types == ("cascade", "test-tampering")


def test_code_in_a_folder_named_testsuite_is_no_target():
    others = "-- shop/testsuite/basic.py --\nfrom lib import f\ndef check():\n    assert f(1)\n"
    assert list(reasons(edited("def f(x):\n    return {}", "x", "-x", others))) == ["f"]


def test_readers_of_a_namesake_are_no_targets_for_a_new_field():
    files = {"jobs.py": "def run(check):\n    return check.code\n"}
    report = analyze_files(files, files | {"forms.py": "class LeaveForm:\n    code = ''\n"})
    assert "jobs.py::run" not in [target.id for target in report.targets]


def test_migration_is_a_target_only_if_it_moves_data():
    def targets(step):
        text = "from alembic import op\nrevision = 'a'\ndown_revision = None\n"
        text += f"def upgrade():\n    op.{step}\n"
        return [target.id for target in analyze_files({}, {"db/versions/a.py": text}).targets]

    assert targets("create_table('loan')") == []
    assert targets("execute('update loan set due = 1')") == ["db/versions/a.py::upgrade"]


def test_script_that_runs_a_changed_command_is_no_untested_caller():
    files = {"Procfile": "release: python cli.py restore\n"}
    group = "import click\n@click.group()\ndef cli(): ...\n@cli.command()\ndef restore():\n    print({})\n"
    report = analyze_files(files | {"cli.py": group.format(1)}, files | {"cli.py": group.format(2)})
    assert "Procfile" in [reached.path for reached in report.impacted] and not report.findings
