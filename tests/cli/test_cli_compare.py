"""The compare command and its report."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import bayesfloor as bf
from command_line import PETS, ROW_COUNT, Page, generate_pets

pytestmark = pytest.mark.usefixtures("run")


def test_compare_fails_on_drift_alone(run):
    generate_pets(1).rename(columns=str.upper).iloc[:, ::-1].assign(batch=7).to_parquet(
        "same.parquet"
    )
    code, out, _ = run("compare pets.csv same.parquet --drop batch")
    assert (code, out[:23]) == (0, "No difference was found")

    generate_pets(1, shift=1).to_csv("drifted.csv", header=False)
    code, out, _ = run("compare pets.csv drifted.csv --json")
    printed = json.loads(out)
    assert (code, printed["differ"], printed["responsible"]) == (1, True, ["noise"])
    expected = bf.Reference(PETS).compare(generate_pets(1, shift=1))
    assert printed["estimate"] == printed["divergence"] == expected.divergence
    assert (printed["changes"][0]["kind"], printed["evidence"]) == (
        "median",
        expected.test.evidence,
    )
    assert printed["pvalue"] < 0.001


def test_compare_finds_columns_that_differ_only_together(run):
    for name, sign in ("a", 1), ("b", -1):
        u, v, w = np.random.default_rng(sign + 1).normal(size=(3, 400))
        pd.DataFrame({"u": u, "v": sign * 0.95 * u + 0.3 * v, "w": w}).to_csv(f"{name}.csv")
    assert re.search(
        r"'[uv]': its association with '[uv]'.* 0\.9. to -0\.9", run("compare a.csv b.csv")[1]
    )


def test_the_report_shows_each_changed_column_and_keeps_text_as_text(run, tmp_path):
    name, level = "<script>$x_{$</script>", '"><b>$\\a$'
    PETS.rename(columns={"noise": name}).to_csv("pets.csv")
    drifted = generate_pets(1, shift=1).rename(columns={"noise": name})
    drifted.loc[::4, "kind"] = level
    drifted.to_csv("drifted.csv")
    assert run("compare pets.csv drifted.csv --report out.html")[0] == 1
    page = Page(tmp_path / "out.html")
    assert not page.tags & {"script", "b"}
    assert f"Column 'kind': {level!r} is new, in 25.0% of rows." in page.texts
    assert len(page.urls) == 3


def test_a_limit_on_the_divergence_passes_a_small_difference(run):
    generate_pets(1, shift=1).to_csv("drifted.csv")
    code, out, _ = run("compare pets.csv drifted.csv --max-divergence 0.5")
    assert (code, out[:16]) == (0, "The files differ")
    assert "That is within the limit of 0.5." in out
    assert run("compare pets.csv drifted.csv --max-divergence 0.05")[0] == 1


def test_several_batches_show_their_trend(run, tmp_path):
    for week in range(3):
        generate_pets(week + 1, shift=week).to_csv(f"{week}.csv")
    code, out, _ = run("compare pets.csv 0.csv 1.csv 2.csv --report out.html")
    lines = out.splitlines()
    assert (code, lines[1]) == (1, "The divergence is rising.")
    assert "2 of 3" in lines[0]
    assert lines[2].startswith("0.csv: no difference found")
    assert lines[4].startswith("2.csv: differs in 'noise'")
    assert "Trend" in Page(tmp_path / "out.html").texts
    printed = json.loads(run("compare pets.csv 2.csv 1.csv 0.csv --json")[1])
    assert printed["trend"] == "falling"
    assert [batch["differ"] for batch in printed["batches"]] == [True, True, False]
    assert "would overwrite" in run("compare pets.csv 0.csv 1.csv --report 1.csv")[2]


def test_a_significant_difference_is_never_shown_as_zero():
    x = np.random.default_rng(1).normal(size=(500, 2))
    result = bf.Reference(x).compare(x.round(1))
    assert result.pvalue < 0.01 < result.interval.high
    object.__setattr__(result, "divergence", 0.0)
    assert "too small to measure: their divergence is at most" in result.summary()
    assert "0.000" not in result.summary()


def test_groups_are_declared_detected_or_disabled(run):
    rng = np.random.default_rng(0)
    for name, start in ("a", 0), ("b", 20):
        rows = np.repeat(rng.normal(size=(20, 2)), 10, axis=0) + 0.2 * rng.normal(
            size=(ROW_COUNT, 2)
        )
        table = pd.DataFrame(rows, columns=["u", "v"]).assign(
            who=start + np.arange(ROW_COUNT) // 10
        )
        table.to_csv(f"{name}.csv", index=False)
    assert run("compare a.csv b.csv --groups WHO")[0] == 0
    code, out, _ = run("compare a.csv b.csv --drop who")
    assert (code, "--independent" in out.splitlines()[1]) == (0, True)
    assert run("compare a.csv b.csv --drop who --independent")[0] == 1


def test_a_file_copied_from_the_reference_is_named(run):
    PETS[::2].to_csv("test.csv")
    code, out, _ = run("compare pets.csv test.csv")
    assert (code, "100 rows, 100 are duplicates" in out) == (0, True)


@pytest.mark.parametrize("files", ["varied.csv constant.csv", "constant.csv varied.csv"])
@pytest.mark.parametrize("constant", [0, 1.5])
def test_a_constant_within_the_other_range_overlaps_it(run, files, constant):
    first, second, values = np.random.default_rng(0).normal(size=(3, 300))
    pd.DataFrame({"a": first, "b": values}).to_csv("varied.csv", index=False)
    pd.DataFrame({"a": second, "b": constant}).to_csv("constant.csv", index=False)
    out = run(f"compare {files}")[1]
    assert "divergence is 1.000" in out
    assert "do not overlap" not in out


def test_periods_that_do_not_overlap_are_named(run):
    for month in 1, 2:
        dates = [
            f"2024-0{month}-{row * 11 % 28 + 1:02}" if row else None for row in range(ROW_COUNT)
        ]
        generate_pets(month, shift=month).assign(date=dates).to_csv(f"{month}.csv", index=False)
    out = run("compare 1.csv 2.csv")[1]
    assert out.count("do not overlap") == 1
    assert "pass --drop date." in out


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ("invalid.csv pets.csv", "invalid.csv: column 'size' has 'big' in row 11"),
        ("pets.csv narrow.csv", "only pets.csv has 'noise'.*--drop"),
    ],
)
def test_errors_are_one_line(run, tmp_path, files, message):
    invalid = PETS.assign(size=PETS["size"].astype(object).mask(PETS.index == 7, "big"))
    (tmp_path / "invalid.csv").write_text("Pets\n\n" + invalid.to_csv())
    PETS.drop(columns="noise").to_csv("narrow.csv")
    code, out, err = run(f"compare {files}")
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert re.search(message, err)
