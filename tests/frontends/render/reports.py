"""Reports built by hand: an ordinary one, a very large one, and one whose every string is hostile."""

from dataclasses import fields, is_dataclass, replace

from blastradius.model.report import (
    Case,
    Change,
    Dependency,
    Edge,
    Edit,
    EntryPoint,
    Finding,
    Impacted,
    Notice,
    Report,
    Revision,
    Silencer,
    Skipped,
    Suppressed,
    Target,
)

BASE, HEAD = "a1" * 20, "b2" * 20
RATE, TOTAL = "shop/tax.py::rate", "shop/cart.py::Cart.total"
CHECKOUT, SYNC = "shop/views.py::checkout", "shop/cli.py::sync"


def finding(**changes):
    broken_call = Finding(
        *("required-param-added", "contract-change", "error", "shop/cart.py", 22, 22, 22, 38, RATE, "f0"),
        message="rate() now requires 'region'; this call does not pass it",
        symbol=TOTAL,
        source='        return net * tax.rate("book")',
        remedy="Pass the new argument at this call, or give the parameter a default.",
    )
    return replace(broken_call, **changes)


def impacted(*via, **changes):
    return replace(Impacted(via[0], via[0].split("::")[0], 20, len(via) - 1, "certain", via), **changes)


def clean():
    return Report(base=Revision("main", BASE), head=Revision("HEAD", HEAD), changed_files=("shop/tax.py",))


def ordinary(**changes):
    rate = Change(
        *(RATE, "modified", "shop/tax.py", 4, 9, "function"),
        old_signature="def rate(kind)",
        new_signature="def rate(kind, region)",
        differences=("parameter 'region' added",),
        changed_lines=(5, 6),
        diff=("@@ -4 +4 @@", "-def rate(kind):", "+def rate(kind, region):", "     return RATES[kind]"),
    )
    test = Change("tests/test_tax.py::test_rate", "modified", "tests/test_tax.py", 3, 5, "function", True)
    note = finding(
        pattern="cascade-blindness",
        change_type="cascade",
        level="note",
        path="shop/cli.py",
        line=12,
        end_line=12,
        fingerprint="f1",
        symbol=SYNC,
        message="rate() behaves differently, and none of the patch's tests reaches sync()",
    )
    report = replace(
        clean(),
        change_types=("contract-change", "cascade"),
        changed_files=("shop/tax.py", "tests/test_tax.py"),
        changes=(rate, test),
        impacted=(
            impacted(TOTAL, RATE, use_line=22, existing_tests=("tests/test_cart.py::test_total",)),
            impacted(SYNC, RATE, use_line=12, source="    rate(kind, region)", confidence="likely"),
            impacted(CHECKOUT, TOTAL, RATE, patch_tests=("tests/test_views.py::test_checkout",)),
        ),
        findings=(finding(), note),
        targets=(
            Target(
                *(TOTAL, 1, "shop/cart.py", 20, ("required-param-added",)),
                reason="It calls rate() without the new argument.",
                check="Run Cart.total without mocking rate, and assert on the sum.",
                reach="Send POST /orders.",
                way_in="`POST /orders`",
                cases=(Case("when `region` is missing", "status 400", 22),),
                recipes=("Run Cart.total without mocking rate, and assert on the sum.",),
                test_to_copy="tests/test_cart.py::test_total",
                test_file="tests/test_cart.py",
                existing_tests=("tests/test_cart.py::test_total",),
            ),
        ),
        tests=("tests/test_cart.py::test_total", "tests/test_views.py::test_checkout"),
        patch_tests=("tests/test_views.py::test_checkout",),
        entry_points=(
            EntryPoint("route", "POST /orders", CHECKOUT, "shop/views.py", 20),
            EntryPoint("command", "sync", SYNC, "shop/cli.py", 10),
        ),
        edges=(Edge(TOTAL, RATE, "calls", "certain", 22, "        return net * tax.rate(kind)"),),
    )
    return replace(report, **changes)


def with_everything():
    attach = replace(
        ordinary().changes[0], id="../site-packages/clip.py::attach", path="../site-packages/clip.py"
    )
    edit = Edit("shop/cart.py", 22, 31, 22, 35, "kind", "category")
    return ordinary(
        findings=(
            finding(edits=(edit,)),
            finding(fingerprint="f2", line=30, end_line=31, message="another message", more_source=(")",)),
            finding(fingerprint="f3", level="warning", pattern="test-removed", side="base", cause="t.py::t"),
            ordinary().findings[1],
        ),
        suppressed=(Suppressed(finding(fingerprint="f4", path="shop/old.py"), "comment", "dead code"),),
        silencers=(Silencer("comment", "shop/old.py", 7, "ignore[required-param-added] dead code", False),),
        dependencies=(
            Dependency("clip", "pins.txt", 1, "==1", "==2", "both", "1 changed inside.", changes=(attach,)),
        ),
        skipped=(Skipped("legacy/old.py", "syntax error at line 3"),),
        notices=(Notice("blind-spot", "getattr hides a call"), Notice("cut", "the walk stopped at depth 4")),
    )


def forty_places():
    places = (
        finding(path=f"shop/m{n % 8}.py", line=n, end_line=n, fingerprint=f"f{n}") for n in range(1, 41)
    )
    return ordinary(findings=tuple(places))


def huge(causes=60, reached=500):
    ids = [f"pkg/core{n}.py::changed_{n}" for n in range(causes)]
    changes = [replace(ordinary().changes[0], id=id, path=id.split("::")[0]) for id in ids]
    ways = [(id,) for id in ids[:5]]
    for n in range(reached):
        ways.append((f"pkg/app{n % 37}/module.py::Service{n}.method_{n}", *ways[n // 4]))
    findings = [
        finding(cause=id, level=level, path=f"pkg/user{n}.py", fingerprint=f"{id}{level}{n}")
        for id in ids
        for level in ("note", "warning", "error")
        for n in range(7)
    ]
    extras = with_everything()
    return ordinary(
        changes=tuple(changes),
        impacted=tuple(impacted(*via, existing_tests=(f"t.py::test_{len(via)}",)) for via in ways[5:]),
        findings=tuple(findings),
        targets=tuple(replace(extras.targets[0], id=via[0], rank=n) for n, via in enumerate(ways[:200], 1)),
        entry_points=tuple(EntryPoint("route", f"GET /{n}", ways[-n][0], "a.py", 1) for n in range(1, 30)),
        silencers=extras.silencers * 30,
        skipped=extras.skipped * 30,
        notices=extras.notices * 30,
    )


PAYLOADS = (
    "<img src=x onerror=alert(1)></script></details><!-- <b>",
    "[click](https://evil.example) ![i](//evil.example/i.png) https://evil.example www.evil.example",
    "@octocat @org/team #123 !45 GH-7 bob@evil.example :tada: $x$ **bold** _it_ ~~s~~ &amp; | a | b",
    "\n/close\r/merge\n::error::boom\n  ::stop-commands::x ##[error]boom ##vso[task.x]",
    "::warning::first",
    "\x1b[2J\x1b]8;;https://evil.example\x07\x9b31m\u202eevil\u2028\x00\udc80",
    '"] --> x; click n1 "https://evil.example" %%{init: {}}%% end',
    "`a` ``` ```` \n```\n# heading\n` @octocat \\` @octocat `",
    "{{ 7 * 7 }} {% raw %} ' \" %0A %25 ,a=b",
)


def hostile(payload):
    """Every free string of a full report holds the payload, at its start and at its end."""
    fixed = {"level", "confidence", "side", "symbol_kind", "by", "checked"}

    def poisoned(value):
        if isinstance(value, tuple):
            return tuple(map(poisoned, value))
        if is_dataclass(value):
            free = [field.name for field in fields(value) if field.name not in fixed]
            free = [name for name in free if name != "kind" or isinstance(value, EntryPoint)]
            return replace(value, **{name: poisoned(getattr(value, name)) for name in free})
        return f"{payload}{value}{payload}" if isinstance(value, str) else value

    return poisoned(with_everything())
