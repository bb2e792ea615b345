import sys
from typing import TYPE_CHECKING

import click

from hashee_sdk.cli.common import json_option, person, print_json, progress_bar

if TYPE_CHECKING:
    from hashee_sdk.transparency.verifier import Outcome, Seen

_MOST_SHOWN = 20


@click.command()
@click.option("--start-over", is_flag=True, help="Set aside what was seen before, as after a restore.")
@json_option
def verify(start_over: bool, as_json: bool) -> None:
    """Check your log without trusting the server. Exits with 1 if it was tampered with."""
    from hashee_sdk.transparency.memory import Memory
    from hashee_sdk.transparency.verifier import verify_log

    client = person()
    memory = Memory(client.api.url, client.id)
    last = None if start_over else memory.recall()
    with progress_bar("Verifying") as progress:
        outcome = verify_log(client.api, last, progress)
    evidence = None
    if outcome.problems:
        evidence = memory.keep_evidence(outcome.seen)
    else:
        memory.remember(outcome.seen, set_last_aside=start_over)
    if as_json:
        facts = {"rows": len(outcome.seen.rows), "size": outcome.size, "checkpoint": outcome.seen.checkpoint}
        print_json(
            {"ok": not outcome.problems, "problems": outcome.problems, "restart": outcome.restart, **facts}
        )
    elif evidence:
        _print_problems(outcome, str(evidence))
    else:
        _print_success(outcome, last)
    if outcome.problems:
        sys.exit(1)


def _print_success(outcome: "Outcome", last: "Seen | None") -> None:
    rows = len(outcome.seen.rows)
    print(f"Your log verifies. Your rows: {rows:,}, all in the signed tree of {outcome.size:,} entries.")
    if not last:
        print("There is no earlier check to compare with. The next one will hold the server to this one.")
        return
    print(f"Nothing has changed or gone since the last check. New rows: {rows - len(last.rows):,}.")
    if outcome.restart:
        print(outcome.restart, "Rows added between your last check and then may be lost.")


def _print_problems(outcome: "Outcome", evidence: str) -> None:
    print("Your log does NOT verify.")
    for problem in outcome.problems[:_MOST_SHOWN]:
        print(f"  {problem}")
    if (more := len(outcome.problems) - _MOST_SHOWN) > 0:
        print(f"  And {more:,} more, which --json lists.")
    if outcome.restart:
        print(outcome.restart, "A restore and a rewrite look the same from here.")
        print("If you believe whoever runs the server, run `hashee verify --start-over`.")
    print(f"What the server signed is kept in {evidence}.")
