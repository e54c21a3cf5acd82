"""Tests that record in an emulated Arm machine and report with the prof-report on PATH.

`tools/check arm` sets these variables:
  RANKPROF_ARM         a folder that tools/arm-setup has filled
  RANKPROF_ARM_BUILD   a Meson build folder that was set up with its cross.ini
RANKPROF_ARM_KERNEL names a kernel to boot in place of Debian's.
"""
import os
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parent.parent / "scenarios"))

from machine import ArmBench, Machines  # noqa: E402


@pytest.fixture(scope="session")
def machines(tmp_path_factory):
    try:
        rig, build = (Path(os.environ[name]).resolve()
                      for name in ("RANKPROF_ARM", "RANKPROF_ARM_BUILD"))
    except KeyError as name:
        pytest.skip(f"{name} is not set; run 'tools/check arm'")
    kernel = Path(os.environ.get("RANKPROF_ARM_KERNEL", rig / "kernel")).resolve()
    machines = Machines(tmp_path_factory.mktemp("machines"), rig, build, kernel)
    yield machines
    machines.stop()


@pytest.fixture(scope="session")
def new_arm(machines, tmp_path_factory):
    """Makes a bench in a new folder, from ArmBench's options. Equal options share a boot."""
    return lambda **kind: ArmBench(tmp_path_factory.mktemp("arm"), machines, **kind)


@pytest.fixture
def arm(new_arm):
    return new_arm()
