"""The command line and its report, as a user or a pipeline runs them."""

import base64
import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import bayesfloor as bf
from command_line import PETS, Page

pytestmark = pytest.mark.usefixtures("run")


def test_json_equals_the_result_despite_a_saved_index(run):
    code, out, _ = run("estimate pets.csv --label KIND --json")
    printed, expected = json.loads(out, parse_constant=pytest.fail), bf.bayes_error(PETS, "kind")
    index = printed["columns"].pop(0)
    assert (code, printed) == (0, expected.to_dict())
    assert index == {"name": "Unnamed: 0", "treatment": "left out: an index or identifier"}


def test_estimate_prints_the_summary_starting_with_the_lower_limit(run):
    result = bf.bayes_error(PETS, "kind")
    lines = run("estimate pets.csv --label -1")[1].splitlines()
    assert f"accuracy is at least {1 - result.interval.high:.1%}, and probably" in lines[0]
    assert set(result.summary().splitlines()) <= set(lines)
    assert "predicting the majority class 'cat' scores 50.0%" in lines[2]
    assert "Left out (an index or identifier): 'Unnamed: 0'." in lines


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--metric roc_auc", {"metric": "roc_auc"}),
        (
            "--precision 90% --positive CAT",
            {"metric": "recall", "precision": 0.9, "pos_label": "cat"},
        ),
        ("--metric cost --costs dog=10", {"metric": "cost", "costs": {"dog": 10}}),
    ],
)
def test_a_metric_gives_the_ceiling(run, flags, options):
    printed = json.loads(run(f"estimate pets.csv --label kind --drop 0 --json {flags}")[1])
    assert printed == bf.ceiling(PETS, "kind", **options).to_dict()


def test_a_numeric_target_defaults_to_r2_with_a_note(run):
    code, out, _ = run("estimate pets.csv --label size --target 0.9")
    assert code == 1
    assert out.startswith("The target R² of 0.9 is out of reach.")
    assert "It is numeric, so the metric is R²." in out
    assert run("estimate pets.csv --label size --metric rmse --target 2")[0] == 0


def test_predictions_get_a_headroom_and_are_not_features(run):
    table = PETS.assign(guess=np.where(PETS["noise"] > 0, "dog", "cat"), shop=["a", "b"] * 100)
    table.to_csv("model.csv", index=False)
    command = "estimate model.csv --label kind --predictions guess --by shop"
    printed = json.loads(run(f"{command} --json")[1])
    assert printed["headroom"] == bf.headroom(table, "kind", "guess", by="shop").to_dict()
    assert {"name": "guess", "treatment": "left out: dropped on request"} in printed["columns"]
    assert "can be improved by at least" in run(f"{command} --report out.html")[1].splitlines()[0]


def test_detected_groups_give_a_doubt_until_a_flag_resolves_it(run):
    rng, subjects = np.random.default_rng(0), np.arange(300) % 30
    table = pd.DataFrame(rng.normal(size=(30, 4))[subjects] + rng.normal(0, 0.1, (300, 4)))
    table.add_prefix("x").assign(patient_id=subjects, ill=subjects % 2).to_csv(
        "ward.csv", index=False
    )
    command = "estimate ward.csv --label ill --target 0.9"
    assert re.search("--groups patient_id.*--independent", run(command)[1].splitlines()[1])
    assert "is reachable" in run(f"{command} --independent")[1]
    assert not re.search("is reachable|--independent", run(f"{command} --groups patient_id")[1])


def test_suspects_are_written_with_their_values_and_escaped_formulas(run, tmp_path):
    table = PETS.assign(size=PETS["size"] - 20 * (PETS["kind"] == "cat"), **{"=note": "x;=1"})
    table.loc[7, ["kind", "=note"]] = "dog", "@SUM(A1)"
    table.to_csv("unsafe.csv", index=False)
    assert run("suspects unsafe.csv --label kind --drop =note --out review.csv")[0] == 0
    first = pd.read_csv("review.csv").iloc[0]
    assert first.iloc[:3].tolist() == [9, "dog", "cat"]
    assert (first["size"], first["'=note"]) == (table.loc[7, "size"], "'@SUM(A1)")


def test_suspects_replaces_a_review_only_with_overwrite(run, tmp_path):
    review = tmp_path / "review.csv"
    review.write_text("reviewed")
    command = "suspects pets.csv --label kind --out review.csv"
    exit_code, _, errors = run(command)
    assert (exit_code, "--overwrite" in errors, review.read_text()) == (2, True, "reviewed")
    assert run(f"{command} --overwrite")[0] == 0
    assert pd.read_csv(review).columns[0] == "row_in_file"
    assert run("suspects pets.csv --label kind --out pets.csv --overwrite")[0] == 2


@pytest.mark.parametrize(
    ("target", "code", "verdict"),
    [("0.6", 0, "reachable"), ("85%", 0, "cannot tell"), ("0.99", 1, "out of reach")],
)
def test_target_sets_the_exit_code(run, target, code, verdict):
    command = f"estimate pets.csv --label kind --target {target}"
    exit_code, out, _ = run(command)
    assert exit_code == code
    assert verdict in out.splitlines()[0]
    assert json.loads(run(f"{command} --json")[1])["verdict"] == verdict


def test_column_and_prior_options_change_the_estimate(run):
    def run_estimate(options):
        return json.loads(run(f"estimate pets.csv --label kind --json {options}")[1])

    assert run_estimate("--drop size")["estimate"] > 0.4
    assert run_estimate("--keep 0")["estimate"] < 0.02
    PETS[50:].to_csv("pets.csv")
    assert run_estimate("--balanced")["baseline"] == 0.5


def test_rows_without_a_label_are_named(run):
    PETS.assign(kind=(PETS["kind"] == "dog").astype(float).mask(PETS.index == 3)).to_csv(
        "unlabelled.csv"
    )
    _, out, err = run("estimate unlabelled.csv --label kind --json")
    assert json.loads(out)["classes"] == [0, 1]
    assert err == "Left out row 5 (no label).\n"


def test_classes_that_look_alike_are_named(run):
    PETS.assign(kind=PETS["kind"].mask(PETS.index == 3, "Cat")).to_csv("typo.csv")
    out = run("estimate typo.csv --label kind")[1]
    assert "Classes 'Cat', 'cat' look alike" in out
    assert "Classes with a single row: 'Cat' (in row 5)." in out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "required: COMMAND"),
        ("estimate pets.csv", "required: --label"),
        ("estimate absent.csv --label kind", "absent.csv: No such file"),
        ("estimate . --label kind", "is a directory"),
        ("estimate pets.csv --label knd", "'knd' does not pick out a column.*'kind'"),
        ("estimate pets.csv --label 4", "a position from 0 to 3"),
        ("estimate pets.csv --label size --metric f1", "is a numeric target.*--categorical size"),
        ("estimate pets.csv --label kind --metric r2", "numbers"),
        ("estimate pets.csv --label kind --metric recall", "needs --precision"),
        (
            "estimate pets.csv --label kind --metric f1 --costs cat=2",
            "applies only to --metric cost",
        ),
        ("estimate pets.csv --label kind --costs cow=2", "'cow' is not one of the classes"),
        ("estimate pets.csv --label kind --by size", "needs --predictions"),
        ("estimate pets.csv --label kind --predictions kind", "is the label"),
        ("suspects pets.csv --label kind --out ./pets.csv", "--out would overwrite"),
        ("estimate pets.csv --label kind --target 95", "write 95% as 0.95"),
        ("estimate pets.csv --label kind --drop x", "--drop 'x' does not pick out"),
        ("estimate pets.csv --label kind --drop kind", "--label names column 'kind'"),
        ("estimate pets.csv --label kind --report no/out.html", "a directory that exists"),
        ("estimate pets.csv --label kind --report pets.csv", "would overwrite"),
        (
            "estimate invalid.csv --label kind",
            "invalid.csv: column 'size' has 'big' in row 11.*--missing",
        ),
    ],
)
def test_errors_are_one_line(run, tmp_path, command, message):
    invalid = PETS.assign(size=PETS["size"].astype(object).mask(PETS.index == 7, "big"))
    (tmp_path / "invalid.csv").write_text("Pets\n\n" + invalid.to_csv())
    code, out, err = run(command)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert re.search(message, err)


def test_report_is_self_contained_and_keeps_text_as_text(run, tmp_path):
    name, label = "<script>$x_{$</script>", '"><b>狗 $\\a$ &amp;'
    table = PETS.assign(size=PETS["size"] + 20 * (PETS["kind"] == "dog"))
    table.loc[7, "kind"] = "dog"
    table = table.rename(columns={"size": name}).replace("dog", label)
    (tmp_path / "unsafe.csv").write_text("Pets\n\n" + table.to_csv(), encoding="utf-8")
    assert run("estimate unsafe.csv --label kind --target 0.9 --report out.html")[0] == 0

    page = Page(tmp_path / "out.html")
    assert not page.tags & {"script", "b", "link"}
    verdict = "The target accuracy of 90% is reachable."
    order = [verdict, "Useful columns", name, "Suspect rows", "Learning curve"]
    positions = [page.texts.index(text) for text in order]
    assert positions == sorted(positions)
    first = page.texts[page.texts.index("11") :]
    assert first[1:3] + first[4:6] == [label, "cat", "7", f"{table.loc[7, name]:g}"]
    images = [base64.b64decode(a.removeprefix("data:image/svg+xml;base64,")) for a in page.urls]
    plot_text = "".join(text for svg in images for text in ElementTree.fromstring(svg).itertext())
    assert "target: 90.0%" in plot_text
    assert "error" not in plot_text.replace("standard error", "")


def test_demo_estimates_the_breast_cancer_error(run):
    code, out, _ = run("demo --json")
    assert code == 0
    assert 0.01 < json.loads(out)["estimate"] < 0.04


def test_scheduler_gives_the_local_answer(run):
    distributed = pytest.importorskip("distributed")
    command = "estimate pets.csv --label kind --json"
    with distributed.LocalCluster(
        n_workers=1, processes=False, host="127.0.0.1", protocol="tcp", dashboard_address=None
    ) as cluster:
        assert run(f"{command} --scheduler {cluster.scheduler_address}")[:2] == run(command)[:2]


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)


def test_help_and_a_missing_extra_need_no_heavy_package():
    blocked = "import runpy, sys; sys.modules.update(pandas=None, sklearn=None, matplotlib=None)"
    start = "runpy.run_module('bayesfloor', run_name='__main__')"
    assert "exit codes" in run_python(f"{blocked}; sys.argv[1:] = ['--help']; {start}").stdout
    demo = run_python(f"{blocked}; sys.argv[1:] = ['demo']; {start}")
    assert (demo.returncode, demo.stderr.count("\n")) == (2, 1)
    assert "bayesfloor[cli]" in demo.stderr


def test_priors_changed_by_deduplication_get_a_note(run):
    pd.concat([PETS[:100], *[PETS[100:110]] * 10]).to_csv("over.csv", index=False)
    out = run("estimate over.csv --label kind")[1]
    assert re.search(r"'dog' is \d+\.\d% \(as given, 50\.0%\)", out)
    assert "pass --balanced" in out
    assert "as given" not in run("estimate over.csv --label kind --balanced")[1]


@pytest.mark.parametrize(
    "leak", [PETS.kind.str.upper(), PETS.kind == "dog", PETS.noise + 20 * (PETS.kind == "dog")]
)
def test_a_leaked_label_is_named(run, leak):
    PETS.assign(leak=leak).to_csv("leak.csv", index=False)
    assert "determines the label: 'leak'. " in run("estimate leak.csv --label kind")[1]
    assert "determines the label" not in run("estimate leak.csv --label kind --drop leak")[1]


def test_every_set_of_classes_that_look_alike_is_named(run):
    PETS.assign(kind=["cat", "Cat", "dog", "Dog"] * 50).to_csv("case.csv")
    assert "'Cat', 'cat' and 'Dog', 'dog' look alike" in run("estimate case.csv --label kind")[1]


def test_a_class_that_reads_as_missing_is_explained(run):
    PETS.assign(kind=["NA", "None"] * 100).to_csv("na.csv")
    error = run("estimate na.csv --label kind")[2]
    assert re.search("100 rows whose label reads as missing .* --categorical kind", error)
    assert "2 classes: 'NA', 'None'" in run("estimate na.csv --label kind --categorical kind")[1]


@pytest.mark.parametrize(
    ("name", "message"),
    [(".", "is a directory without Parquet files"), ("a.json.gz", "not supported")],
)
def test_unsupported_inputs_are_rejected_by_format(run, name, message):
    assert message in run(f"estimate {name} --label kind")[2]


def test_learner_flags_reach_the_study(run):
    rng = np.random.default_rng(0)
    numbers = rng.integers(10**6, size=300)
    pd.DataFrame({"number": numbers, "label": numbers % 2}).to_csv("parity.csv", index=False)
    Path("my_models.py").write_text(
        "from sklearn import linear_model, pipeline, preprocessing\n"
        "def make_model():\n"
        "    parity = preprocessing.FunctionTransformer(lambda frame: frame % 2)\n"
        "    return pipeline.make_pipeline(parity, linear_model.LogisticRegression())\n"
    )
    command = "estimate parity.csv --label label --preset fast --json"
    assert json.loads(run(command)[1])["upper"] > 0.35
    assert json.loads(run(f"{command} --learner my_models:make_model")[1])["upper"] < 0.02
    Path("broken.py").write_text("def (")
    for learner, message in [
        ("my_models:missing", "could not be loaded"),
        ("broken:model", "could not be loaded"),
        ("my_models", "MODULE:NAME"),
        ("sklearn.naive_bayes:CategoricalNB", "Raised by CategoricalNB"),
    ]:
        code, _, error = run(f"estimate pets.csv --label kind --learner {learner}")
        assert (code, message in error) == (2, True)


def test_forecast_and_evaluate_give_the_python_results(run):
    command = "estimate pets.csv --label kind --metric roc_auc --target 0.6 --forecast 5000"
    printed = json.loads(run(f"{command} --evaluate noise --json")[1])
    study = bf.Study(PETS, "kind")
    curve, value = study.learning_curve("roc_auc"), study.evaluate_features("noise", "roc_auc")
    assert printed["forecast"]["estimate"] == pytest.approx(curve.predict_score(5000).estimate)
    assert printed["required_rows"] == curve.estimate_row_count(0.6).to_dict()
    assert printed["feature_value"]["interval"] == pytest.approx(value.interval.to_dict())
    assert "With 5,000 rows, the ROC AUC would be about" in run(command)[1]
