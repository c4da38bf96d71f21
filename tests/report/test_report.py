"""The reports, written from Python."""

import re
import subprocess
import sys

import numpy as np
import pytest

import bayesfloor as bf
from command_line import PETS, Page, generate_pets


def test_a_report_needs_no_pandas(tmp_path):
    code = """
import sys; sys.modules["pandas"] = None
import numpy as np, bayesfloor as bf
X = np.random.default_rng(0).normal(size=(200, 3))
bf.Study(X, X[:, 0] + X[:, 1] ** 2).report(sys.argv[1], target=0.5)
assert "bayesfloor.cli" not in sys.modules
"""
    subprocess.run([sys.executable, "-W", "error", "-c", code, tmp_path / "out.html"], check=True)
    assert "The target R² of 0.5 is reachable." in (tmp_path / "out.html").read_text("utf-8")


def test_a_report_starts_with_the_assessment_and_ends_with_the_notes(tmp_path):
    table = PETS.assign(size=PETS["size"] + 20 * (PETS["kind"] == "dog"))
    table.loc[7, "kind"] = "dog"
    study = bf.Study(table, "kind")
    options = {"target": 0.9, "predictions": np.where(PETS["noise"] > 0, "dog", "cat")}
    row_numbers = np.arange(len(table)) + 5000
    study.report(tmp_path / "out.html", notes=["<b>Note"], row_numbers=row_numbers, **options)
    texts = Page(tmp_path / "out.html").texts
    assert set(filter(None, study.assess(**options).summary().splitlines())) <= set(texts)
    assert {"Headroom", "<b>Note", "5007"} <= set(texts)
    with pytest.raises(ValueError, match="row_numbers"):
        study.report(tmp_path / "out.html", row_numbers=[1, 2])


def test_a_regression_metric_reads_numbered_classes_as_numbers(tmp_path):
    labels = np.arange(150) % 3
    study = bf.Study(np.random.default_rng(0).normal(size=(150, 2)) + 3 * labels[:, None], labels)
    study.report(tmp_path / "out.html", metric="r2")
    texts = Page(tmp_path / "out.html").texts
    assert "Class overlap" not in texts
    assert 0.7 < float(texts[texts.index("Best possible R² so far") + 2]) < 1
    assert study.classes == (0, 1, 2)


def test_a_drift_report_identifies_rows_by_index(tmp_path):
    reference = bf.Reference(PETS)
    series = bf.DriftSeries(reference, [reference.compare(generate_pets(1, shift=1))])
    series.report(tmp_path / "out.html")
    text = " ".join(Page(tmp_path / "out.html").texts).replace("\n", " ")
    assert re.search("The samples differ .* Before and after .* Rows are counted from 0", text)
