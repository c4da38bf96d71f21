"""Time bayesfloor beside its peers, in one run, and print Markdown tables."""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_info

import calls
import counts
from bayesfloor._runtime import _core


def print_table(header, rows):
    print(f"\n| {header.replace('|', ' | ')} |\n|{'---|' * (header.count('|') + 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def main():
    job_names = [*counts.JOBS, "planner", *calls.JOBS]
    parser = argparse.ArgumentParser(prog="python benches/speed", description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(job_names)}; all by default")
    parser.add_argument("--tables", type=Path, help="also time the public tables in this directory")
    arguments = parser.parse_args()
    if unknown := set(arguments.jobs) - set(job_names):
        parser.error(f"unknown jobs: {', '.join(sorted(unknown))}")

    kernels = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    print(
        f"{_core.count_available_cores()} cores, {_core.list_simd_levels()[0]}, "
        f"BLAS kernels {sorted(kernels)}"
    )
    if arguments.tables:
        print_table(counts.HEADER, counts.benchmark_tables(arguments.tables))
    for job in arguments.jobs or ([] if arguments.tables else job_names):
        if job in counts.JOBS:
            print_table(counts.HEADER, counts.benchmark_cases(counts.JOBS[job]))
        elif job == "planner":
            print_table(counts.PLANNER_HEADER, counts.benchmark_planner())
        else:
            print_table(calls.HEADER, calls.JOBS[job]())


if __name__ == "__main__":
    main()
