"""The notices that ship with the wheel."""

import runpy
import shutil
from pathlib import Path

import pytest

LICENSES_DIRECTORY = Path(__file__).parents[1] / "licenses"


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")
def test_notices_match_locked_crates():
    expected = runpy.run_path(str(LICENSES_DIRECTORY / "collect.py"))["collect_notices"]()
    assert (LICENSES_DIRECTORY / "THIRD_PARTY.txt").read_text(encoding="utf-8") == expected
