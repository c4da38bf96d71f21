"""Every documented example and public method works as the first call of a new process.

Within one process, a call can rely on an import or a cache that an earlier test happened to leave.
"""

import doctest
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import bayesfloor as bf

ROOT = Path(__file__).parents[2]
IRIS = "from sklearn.datasets import load_iris; X, labels = load_iris(return_X_y=True)"
STUDY = "bf.Study(X, labels)"
REFERENCE = "bf.Reference(X[::2])"
SELECTOR = "bf.BayesFeatureSelector().fit(X, labels)"
METHOD_CALLS = {
    "Study.classes": f"{STUDY}.classes",
    "Study.predictions": f"{STUDY}.predictions",
    "Study.learners": f"{STUDY}.learners",
    "Study.fit_model": f"{STUDY}.fit_model().predict(X)",
    "Study.bayes_error": f"{STUDY}.bayes_error()",
    "Study.ceiling": f"{STUDY}.ceiling('roc_auc')",
    "Study.headroom": f"{STUDY}.headroom(labels // 2, by=0)",
    "Study.select_features": f"{STUDY}.select_features()",
    "Study.evaluate_features": f"{STUDY}.evaluate_features(3)",
    "Study.suspect_labels": f"{STUDY}.suspect_labels()",
    "Study.class_overlap": f"{STUDY}.class_overlap()",
    "Study.learning_curve": f"{STUDY}.learning_curve()",
    "Study.assess": f"{STUDY}.assess(target=0.9, predictions=labels // 2)",
    "Study.report": f"{STUDY}.report('report.html')",
    "Reference.compare": f"{REFERENCE}.compare(X[1::2] + 1)",
    "BayesFeatureSelector.fit": SELECTOR,
    "BayesFeatureSelector.transform": f"{SELECTOR}.transform(X)",
}
RESULT_METHODS = """
if hasattr(result, "summary"):
    assert "Result(" not in result.summary() + result._repr_html_()
    assert result.to_dict() and len(result.to_frame().columns) and result.plot()
"""


def run_script(code, directory):
    search_path = os.pathsep.join(map(str, (Path(bf.__file__).parents[1], ROOT / "tests")))
    environment = os.environ | {"PYTHONPATH": search_path, "MPLBACKEND": "agg"}
    command = [sys.executable, "-W", "error", "-c", f"import bayesfloor as bf\n{code}"]
    process = subprocess.run(
        command, cwd=directory, env=environment, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr


def find_page_examples():
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]:
        text = page.read_text("utf-8")
        for number, code in enumerate(re.findall(r"```python\n(.*?)```", text, re.S)):
            # The cluster example gets a local cluster in place of its scheduler's address.
            code = code.replace('"tcp://scheduler:8786"', "processes=False, dashboard_address=None")
            yield pytest.param(f"from example_data import *\n{code}", id=f"{page.name}-{number}")
        if ">>>" in text:
            yield pytest.param(doctest.script_from_examples(text), id=page.name)


def find_docstring_examples():
    for name in bf.__all__:
        for test in doctest.DocTestFinder().find(getattr(bf, name), name):
            if test.examples:
                yield pytest.param("".join(each.source for each in test.examples), id=test.name)


@pytest.mark.parametrize("code", [*find_page_examples(), *find_docstring_examples()])
def test_a_documented_example_runs(code, tmp_path):
    run_script(code, tmp_path)


@pytest.mark.parametrize("method", METHOD_CALLS)
def test_a_public_method_runs(method, tmp_path):
    run_script(f"{IRIS}\nresult = {METHOD_CALLS[method]}\n{RESULT_METHODS}", tmp_path)


def test_every_public_method_and_function_is_run():
    classes = [bf.Study, bf.Reference, bf.BayesFeatureSelector]
    methods = {f"{cls.__name__}.{name}" for cls in classes for name in vars(cls)}
    assert {name for name in methods if not re.search(r"\._|_request$|set_output", name)} == set(
        METHOD_CALLS
    )
    functions = {name for name in bf.__all__ if inspect.isfunction(getattr(bf, name))}
    assert functions <= {example.id for example in find_docstring_examples()}


def test_the_report_of_two_classes_has_sentences_and_no_reprs(tmp_path):
    run_script(f"{IRIS}\nbf.Study(X, labels == 1).report('report.html')", tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Result(" not in page
    assert "labels" in page
