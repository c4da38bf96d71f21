"""The `suspects` command: the rows whose labels should be reviewed."""

from argparse import Namespace

import pandas as pd

from bayesfloor import SuspectsResult, suspect_labels
from bayesfloor._io.csv_writer import write_csv
from bayesfloor._io.inputs import load_labelled, report_file_rows
from bayesfloor._io.parsed_file import ParsedFile
from bayesfloor.cli.options import (
    build_column_options,
    build_learner_options,
    build_read_options,
    open_execution_options,
)
from bayesfloor.cli.output import print_summary


def run_suspects(arguments: Namespace) -> bool:
    """Write the suspect rows to --out. The command has no check, so it returns False."""
    parsed_file = load_labelled(arguments.file, build_read_options(arguments))
    with (
        report_file_rows({None: (arguments.file, parsed_file)}),
        open_execution_options(arguments) as options,
    ):
        options |= build_column_options(arguments, parsed_file) | build_learner_options(arguments)
        result = suspect_labels(parsed_file.frame, parsed_file.label, **options)
    write_csv(_build_review_table(result, parsed_file), arguments.out)
    print_summary(result.summary("shell"), [*parsed_file.notes, f"Wrote {arguments.out}."])
    return False


def _build_review_table(result: SuspectsResult, parsed_file: ParsedFile) -> pd.DataFrame:
    """Return each suspect's row number, labels and score, followed by all of its values."""
    rows = parsed_file.frame.iloc[result.suspects]
    values = pd.concat([rows, parsed_file.dropped.loc[rows.index]], axis=1)[parsed_file.names]
    review = {
        "row_in_file": rows.index,
        "given_label": rows[parsed_file.label],
        "suggested_label": result.suggested[result.suspects],
        "suspicion": result.scores[result.suspects].round(4),
    }
    return pd.concat([pd.DataFrame(review, rows.index), values], axis=1)
