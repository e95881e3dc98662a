"""The outside programs and files that some tests need. `.ci/install-tools` installs them."""

import os
import shutil

import pytest


def tool(variable, program=None):
    if found := os.environ.get(variable) or (program and shutil.which(program)):
        return found
    reason = (
        f"{variable} is not set{f' and {program} is not on PATH' if program else ''}; see .ci/install-tools"
    )
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)
