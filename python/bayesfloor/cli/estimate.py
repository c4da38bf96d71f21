"""The `estimate` and `demo` commands: the best possible score on a labelled table."""

import shlex
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from bayesfloor import METRICS, CeilingResult, Study
from bayesfloor._io.class_lookup import resolve_class
from bayesfloor._io.inputs import load_labelled, report_file_rows
from bayesfloor._io.parsed_file import ParsedFile
from bayesfloor.cli.options import (
    build_column_options,
    build_learner_options,
    build_read_options,
    open_execution_options,
)
from bayesfloor.cli.output import print_json, print_report_path, print_summary


def run_estimate(arguments: Namespace) -> bool:
    """Assess a file, and return whether the target is out of reach."""
    if arguments.by and not arguments.predictions:
        raise ValueError("--by splits a model's headroom, so it needs --predictions COLUMN.")
    parsed_file = load_labelled(arguments.file, build_read_options(arguments))
    with report_file_rows({None: (arguments.file, parsed_file)}):
        return _assess_table(arguments.file.name, parsed_file, arguments)


def run_demo(arguments: Namespace) -> bool:
    """Assess scikit-learn's breast cancer table, and return whether the target is out of reach."""
    from sklearn.datasets import load_breast_cancer

    cancer = load_breast_cancer(as_frame=True)
    frame = cancer.data.assign(diagnosis=cancer.target_names[cancer.target])
    frame.index += 1
    title = "Wisconsin breast cancer table (Wolberg, Street and Mangasarian), from scikit-learn"
    notes = [f"This is the {title}.", "For your own: bayesfloor estimate FILE --label COLUMN"]
    return _assess_table(title, ParsedFile(frame, notes, "diagnosis"), arguments)


def _assess_table(title: str, parsed_file: ParsedFile, arguments: Namespace) -> bool:
    """Print the assessment, write any report, and return whether the target is out of reach."""
    metric = _resolve_metric(arguments)
    model_options = _build_model_options(arguments, parsed_file)
    with open_execution_options(arguments) as options:
        study = Study(
            parsed_file.frame,
            parsed_file.label,
            drop=list(model_options.get("predictions", ())),
            priors="balanced" if arguments.balanced else None,
            target="numeric" if metric and METRICS[metric] == "numeric" else None,
            **build_column_options(arguments, parsed_file),
            **build_learner_options(arguments),
            **options,
        )
        _check_target_kind(study, metric, arguments, parsed_file)
        metric_options = _build_metric_options(study, metric, arguments)
        assess_options = model_options | metric_options
        assessment = study.assess(**assess_options)
        plans = _compute_plans(study, metric_options, arguments, parsed_file)
        notes = [*_describe_input(assessment.ceiling, metric, parsed_file), *parsed_file.notes]
        if arguments.json:
            values = {key: result.to_dict() for key, result in plans.items()}
            print_json(assessment.to_dict() | values, parsed_file.notes)
        else:
            # The assessment's notes describe the same table, so the others' are left out.
            answers = [result.summary("shell").partition("\n\n")[0] for result in plans.values()]
            print_summary("\n\n".join([*answers, assessment.summary("shell")]), notes)
        if arguments.report:
            study.report(
                arguments.report,
                title=title,
                notes=notes,
                row_numbers=parsed_file.frame.index.to_numpy(),
                style="shell",
                **assess_options,
            )
            print_report_path(arguments)
    return assessment.verdict == "out of reach"


def _compute_plans(
    study: Study, metric_options: dict[str, Any], arguments: Namespace, parsed_file: ParsedFile
) -> dict[str, Any]:
    """Return the results of --evaluate and --forecast, by their keys in the JSON."""
    options = {name: value for name, value in metric_options.items() if name != "target"}
    results: dict[str, Any] = {}
    if arguments.evaluate:
        names = [parsed_file.resolve_column(text, "--evaluate") for text in arguments.evaluate]
        results["feature_value"] = study.evaluate_features(names, **options)
    if arguments.forecast is not None:
        curve = study.learning_curve(**options)
        results["forecast"] = curve.predict_score(arguments.forecast)
        if arguments.target is not None:
            results["required_rows"] = curve.estimate_row_count(arguments.target)
    return results


def _resolve_metric(arguments: Namespace) -> str | None:
    """Return the metric that --metric names, or that --precision or --costs implies."""
    metric: str | None = arguments.metric
    for option, implied_metric in ("precision", "recall"), ("costs", "cost"):
        if getattr(arguments, option) is None:
            if metric == implied_metric:
                raise ValueError(f"--metric {metric} needs --{option}.")
        elif metric in (None, implied_metric):
            metric = implied_metric
        else:
            raise ValueError(
                f"--{option} applies only to --metric {implied_metric}, but the metric is {metric}."
            )
    return metric


def _build_model_options(arguments: Namespace, parsed_file: ParsedFile) -> dict[str, Any]:
    """Return the options `predictions` and `by`, if there are --predictions."""
    if not arguments.predictions:
        return {}
    names = [parsed_file.resolve_column(text, "--predictions") for text in arguments.predictions]
    options = {"predictions": parsed_file.frame[names]}
    if arguments.by:
        options["by"] = parsed_file.frame[parsed_file.resolve_column(arguments.by, "--by")]
    if parsed_file.label in names:
        raise ValueError(f"--predictions names {parsed_file.label!r}, which is the label.")
    return options


def _check_target_kind(
    study: Study, metric: str | None, arguments: Namespace, parsed_file: ParsedFile
) -> None:
    """Reject options for classes if the label is numeric."""
    needs_classes = arguments.positive is not None or (metric and METRICS[metric] == "classes")
    if needs_classes and not study.classes:
        raise ValueError(
            f"column {parsed_file.label!r} is a numeric target, which takes --metric r2 or rmse; "
            f"if each value is a class, pass {_format_categorical_flag(parsed_file)}."
        )


def _build_metric_options(study: Study, metric: str | None, arguments: Namespace) -> dict[str, Any]:
    """Return the metric, the target and the metric's options, with the classes that they name."""
    options = {"metric": metric, "target": arguments.target, "precision": arguments.precision}
    if arguments.costs:
        options["costs"] = {
            resolve_class(study.classes, text, "--costs"): cost for text, cost in arguments.costs
        }
    if arguments.positive is not None:
        options["pos_label"] = resolve_class(study.classes, arguments.positive, "--positive")
    return options


def _describe_input(
    ceiling: CeilingResult, metric: str | None, parsed_file: ParsedFile
) -> Iterator[str]:
    """Yield the notes on the label and the sample, which the JSON shows without a note."""
    yield f"The label is column {parsed_file.label!r}."
    if metric is None and not ceiling.classes:
        yield (
            "It is numeric, so the metric is R². Pass --metric rmse for the error in its own "
            f"units, or {_format_categorical_flag(parsed_file)} if each value is a class."
        )
    if ceiling.rows + ceiling.repeats < (row_count := len(parsed_file.frame)):
        yield f"The estimate is based on a random sample of the file's {row_count:,} rows."


def _format_categorical_flag(parsed_file: ParsedFile) -> str:
    return f"--categorical {shlex.quote(str(parsed_file.label))}"
