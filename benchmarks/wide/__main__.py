"""Every page, route, command and SDK call, on three sizes of account: `python -m benchmarks.wide [--postgres]`.

The large one has 100,000 items, 5,000 sessions and 200 agents, beside a million log rows.
"""

import argparse
import os
import sys
import tempfile
from contextlib import ExitStack

from benchmarks import seeding
from benchmarks.wide import all_jobs
from benchmarks.wide.account import fill
from tests.postgres import Cluster
from tests.servers import Server

SIZES = {"small": 0.001, "tenth": 0.1, "large": 1}
ROUNDS = 5


def print_table(title, sizes, rows):
    print(f"\n| {title} | {' | '.join(sizes)} |\n|---|{'--:|' * len(sizes)}")
    for name, times in sorted(rows.items(), key=lambda row: -row[1][-1]):
        print(f"| {name} | {' | '.join(f'{each:,.0f}' for each in times)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="rather than SQLite")
    parser.add_argument("--sizes", nargs="*", choices=SIZES, default=list(SIZES))
    options, interactive, bulk = parser.parse_args(), {}, {}
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        os.environ["HASHEE_CONFIG_DIR"] = f"{folder}/client"
        postgres = stack.enter_context(Cluster()).url if options.postgres else ""
        for size in options.sizes:
            print(f"Filling the {size} account", file=sys.stderr)
            with Server(f"{folder}/{size}", postgres=postgres, **seeding.SETTINGS) as server:
                for job in all_jobs(fill(server, SIZES[size])):
                    (bulk if job.bulk else interactive).setdefault(job.name, []).append(job.median_ms(ROUNDS))
    print_table(f"Milliseconds, median of {ROUNDS}", options.sizes, interactive)
    print_table("Bulk work: milliseconds, once", options.sizes, bulk)


if __name__ == "__main__":
    main()
