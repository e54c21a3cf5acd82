"""The unit tests, cross-built and run in the guest."""
import json
import os
import re
import shutil
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent.parent
# Each takes over ten seconds here, and its neighbours run the same code.
TOO_SLOW = {"format-properties", "profile-event-tables", "profile-mpi-waits", "profile-stuck",
            "pack-refusals"}


def unit_tests():
    """Those that were built."""
    if "RANKPROF_ARM_BUILD" not in os.environ:
        return []
    listing = Path(os.environ["RANKPROF_ARM_BUILD"], "meson-info/intro-tests.json")
    return [test["name"] for test in json.loads(listing.read_text())
            if test["name"] not in TOO_SLOW and Path(test["cmd"][0]).exists()]


@pytest.mark.parametrize("name", unit_tests())
def test_unit(arm, name):
    shutil.copy(arm.machines.build / "test" / f"test-{name}", arm.folder)
    # Kept files are looked for where they were when the test was compiled.
    shutil.copytree(TESTS / "format", arm.folder / "format")
    done = arm.guest(f"""mkdir -p '{TESTS}' && cp -r format '{TESTS}' &&
                         CMOCKA_MESSAGE_OUTPUT=subunit ./test-{name}""")
    assert re.search("^success: ", done.stdout, re.MULTILINE)
