"""The argument parser. It imports nothing heavy, so that --help is fast."""

import argparse
from pathlib import Path
from typing import NoReturn

from bayesfloor import METRICS, __version__
from bayesfloor.cli.argument_types import (
    parse_cost,
    parse_count,
    parse_decimal_separator,
    parse_encoding,
    parse_fraction,
    parse_learner,
    parse_number,
    parse_row_count,
    parse_separator,
)

_EXIT_CODES_HELP = """exit codes:
  0    success: no check failed
  1    estimate: the --target is out of reach; compare: a batch differs
  2    error: the arguments or the data are invalid, or the run failed
  130  interrupted"""
_FILE_FORMATS_HELP = (
    "CSV, TSV, JSON Lines, ARFF or LIBSVM (also .gz, .bz2, .xz, .zst, .zip), Parquet, Feather, "
    "Excel, SPSS, Stata, .npy or .npz"
)


class _Parser(argparse.ArgumentParser):
    """A parser whose errors are one line."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of every command."""
    parser = _Parser(
        prog="bayesfloor",
        description="The best score that any model could reach, and how tables differ.",
        epilog=_EXIT_CODES_HELP,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add_command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description=f"{summary.capitalize()}.",
            epilog=_EXIT_CODES_HELP,
            formatter_class=parser.formatter_class,
        )

    estimate = add_command("estimate", "estimate the best possible score on a labelled table")
    suspects = add_command("suspects", "write the rows whose labels may be wrong to a file")
    compare = add_command("compare", "test whether tables differ, and in which columns")
    demo = add_command("demo", "run estimate on scikit-learn's breast cancer table")
    demo.set_defaults(groups=None, time=None, independent=False, predictions=[], by=None)
    demo.set_defaults(forecast=None, evaluate=[])

    for command in estimate, suspects:
        command.add_argument("file", type=Path, metavar="FILE", help=_FILE_FORMATS_HELP)
        command.add_argument(
            "--label",
            required=True,
            metavar="COLUMN",
            help="the column to predict: its name, or its position (0 is the first, -1 the last)",
        )
    suspects.add_argument(
        "--out", required=True, type=Path, metavar="OUT.csv", help="the file to write the rows to"
    )
    suspects.add_argument("--overwrite", action="store_true", help="replace OUT.csv if it exists")
    _add_compare_arguments(compare)
    for command in estimate, compare, demo:
        command.add_argument("--json", action="store_true", help="print the result as JSON")
        command.add_argument("--report", type=Path, metavar="OUT.html", help="also write a report")
    for command in estimate, demo:
        _add_metric_arguments(command)
    _add_model_arguments(estimate)
    _add_planning_arguments(estimate)
    for command in estimate, suspects, demo:
        _add_learner_arguments(command)
    for command in estimate, suspects, compare:
        _add_dependence_arguments(command)
        _add_reading_arguments(command)
    for command in estimate, suspects, compare, demo:
        _add_execution_arguments(command)
    return parser


def _add_compare_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="REFERENCE", help=_FILE_FORMATS_HELP)
    add(
        "batches", type=Path, nargs="+", metavar="BATCH", help="files of the same columns, in order"
    )
    add(
        "--alpha",
        type=parse_fraction,
        default=0.01,
        help="a batch differs if its p-value is at most this (default: %(default)s)",
    )
    add(
        "--max-divergence",
        type=parse_fraction,
        metavar="LIMIT",
        help="fail a batch that differs only if its divergence is above this, such as 0.05",
    )


def _add_metric_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("metric").add_argument
    add(
        "--metric",
        choices=METRICS,
        metavar="NAME",
        help="one of %(choices)s (default: accuracy for classes, r2 for a numeric target)",
    )
    add(
        "--target",
        type=parse_number,
        metavar="SCORE",
        help="check whether this score, such as 0.95, is reachable",
    )
    add(
        "--precision",
        type=parse_fraction,
        metavar="FRACTION",
        help="for recall: the minimum precision",
    )
    add(
        "--costs",
        type=parse_cost,
        action="append",
        metavar="CLASS=COST",
        help="for cost: the cost of missing this class; others cost 1 (may be repeated)",
    )
    add("--positive", metavar="CLASS", help="the positive class (default: 1, or the rarer)")
    add("--balanced", action="store_true", help="weight all classes equally, however rare")


def _add_model_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("your own model").add_argument
    add(
        "--predictions",
        action="append",
        default=[],
        metavar="COLUMN",
        help="estimate the gap between these held-out predictions and the best possible (repeat "
        "it for the probability of each class)",
    )
    add("--by", metavar="COLUMN", help="also estimate the gap for each value of this column")


def _add_planning_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("more rows and columns").add_argument
    add(
        "--forecast",
        type=parse_row_count,
        metavar="ROWS",
        help="forecast the score with this many rows in all, and the rows that --target needs",
    )
    add(
        "--evaluate",
        action="append",
        default=[],
        metavar="COLUMN",
        help="estimate what this column adds to the others (repeat it for a set of columns)",
    )


def _add_learner_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("learners").add_argument
    add(
        "--preset",
        choices=["fast", "standard", "thorough"],
        default="standard",
        help="how much time the learners may spend (default: %(default)s)",
    )
    add(
        "--learner",
        type=parse_learner,
        action="append",
        default=[],
        metavar="MODULE:NAME",
        help="also stack this scikit-learn estimator, or what this class or function returns; "
        "the module is imported from the current directory or the environment (may be repeated)",
    )
    add(
        "--text-encoder",
        metavar="MODEL",
        help="also embed text with this sentence encoder: a directory, or a name such as "
        "Xenova/all-MiniLM-L6-v2, which is downloaded",
    )


def _add_dependence_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("dependent rows (detected by default)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--groups", metavar="COLUMN", help="the column that identifies each row's subject")
    add("--independent", action="store_true", help="treat the rows as independent")
    group.add_argument("--time", metavar="COLUMN", help="the column that gives each row's time")


def _add_execution_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("execution").add_argument
    add("--jobs", type=int, metavar="N", help="threads to use (default: every core)")
    add("--max-queries", type=int, metavar="N", help="find the neighbours of only N sampled rows")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def _add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("columns (each option may be repeated)").add_argument
    for option, metavar, summary in (
        ("--drop", "COLUMN", "leave this column out"),
        ("--keep", "COLUMN", "use this column although it looks like an identifier or the label"),
        ("--categorical", "COLUMN", "treat this column's values as categories, exactly as written"),
        ("--missing", "WORD", "treat this word as a missing value, like NA, ? and empty fields"),
    ):
        add(option, action="append", default=[], metavar=metavar, help=summary)
    add = parser.add_argument_group("reading (detected from the file by default)").add_argument
    add(
        "--separator",
        type=parse_separator,
        metavar="CHARACTER",
        help="the field separator, or tab",
    )
    add(
        "--decimal",
        type=parse_decimal_separator,
        metavar="{point,comma}",
        help="the decimal separator",
    )
    add("--dates", choices=["dmy", "mdy"], help="the order of day and month")
    add("--encoding", type=parse_encoding, help="the text encoding, such as cp1251")
    add(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether the first row has column names",
    )
    add("--skip", type=parse_count, metavar="N", help="the number of rows above the table")
    add("--sheet", metavar="NAME", help="the Excel sheet")
