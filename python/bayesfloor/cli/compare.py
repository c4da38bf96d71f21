"""The `compare` command: whether batches differ from a reference."""

from argparse import Namespace
from pathlib import Path

import bayesfloor as bf
from bayesfloor._io.inputs import load_samples, report_file_rows
from bayesfloor.cli.options import build_column_options, build_read_options, open_execution_options
from bayesfloor.cli.output import print_json, print_report_path, print_summary


def run_compare(arguments: Namespace) -> bool:
    """Compare each batch with the reference, and return whether any failed its check."""
    paths: list[Path] = [arguments.file, *arguments.batches]
    reference_file, *batch_files = parsed_files = load_samples(paths, build_read_options(arguments))
    reference_name, *batch_names = _name_files(paths)
    notes = [note for parsed_file in parsed_files for note in parsed_file.notes]
    with open_execution_options(arguments) as options:
        options |= build_column_options(arguments, reference_file)
        with report_file_rows(dict.fromkeys((None, "x"), (arguments.file, reference_file))):
            reference = bf.Reference(reference_file.frame, **options)
        results = []
        for path, batch_file in zip(arguments.batches, batch_files, strict=True):
            with report_file_rows(dict.fromkeys((None, "y"), (path, batch_file))):
                results.append(reference.compare(batch_file.frame))
            _ = results[-1].measurement  # estimates the divergence while the client is connected
    series = bf.DriftSeries(
        reference,
        results,
        names=batch_names,
        reference_name=reference_name,
        alpha=arguments.alpha,
        max_divergence=arguments.max_divergence,
        row_numbers=[batch_file.frame.index for batch_file in batch_files],
    )
    if arguments.json:
        print_json(series.to_dict(), [*series.list_warnings("shell"), *notes])
    else:
        print_summary(series.summary("shell"), notes)
    if arguments.report:
        series.report(arguments.report, notes=notes, style="shell")
        print_report_path(arguments)
    return series.failed


def _name_files(paths: list[Path]) -> list[str]:
    """Return the file names, or the full paths if two files have the same name."""
    names = [path.name for path in paths]
    return names if len(set(names)) == len(names) else [str(path) for path in paths]
