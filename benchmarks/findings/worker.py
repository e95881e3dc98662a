"""Run as a script under the build to be measured, so it uses only the public API of every release.

Arguments: a clone, then commits. It prints one JSON line for each commit.
"""

import json
import sys

import blastradius

_FIELDS = ("pattern", "level", "path", "line", "message")


def main() -> None:
    clone, *commits = sys.argv[1:]
    for commit in commits:
        report = blastradius.analyze(f"{commit}^..{commit}", repo=clone)
        findings = [
            {field: getattr(finding, field) for field in _FIELDS}
            for finding in report.findings
            if finding.level != "note" or getattr(finding, "lowered_from", None)
        ]
        failures = [notice.message for notice in report.notices if notice.kind == "failure"]
        print(json.dumps({"commit": commit, "findings": findings, "failures": failures}), flush=True)


if __name__ == "__main__":
    main()
