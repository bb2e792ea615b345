"""What the commands share. Heavy imports wait inside functions, so that `hashee --help` is quick."""

import gc
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

import click

from hashee_sdk.errors import HasheeError

if TYPE_CHECKING:
    from hashee_sdk.agent.client import AgentClient
    from hashee_sdk.user.client import UserClient

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask.")

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def person() -> "UserClient":
    from hashee_sdk.user.client import UserClient

    client = UserClient()
    client.api.waits_out_limits = True
    _loaded()
    return client


def as_agent() -> "AgentClient":
    from hashee_sdk.agent.client import AgentClient

    _loaded()
    return AgentClient()


def plain(text: object) -> str:
    """Other people's text, made unable to move the cursor or fake a line."""
    return _CONTROLS.sub(" ", str(text))


def print_json(value: object) -> None:
    import orjson

    sys.stdout.buffer.write(orjson.dumps(value, option=orjson.OPT_UTC_Z | orjson.OPT_APPEND_NEWLINE))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], empty: str) -> None:
    """Columns that stay whole, so that ids can be copied. Put free text last."""
    cells = [[_cell(value) for value in row] for row in rows]
    if not cells:
        print(empty)
        return
    widths = [max(map(len, column)) for column in zip(headings, *cells, strict=True)]
    widths[-1] = 0
    print("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in [headings, *cells]))


def resolve(given: str, ids: Callable[[], Iterable[str]], what: str) -> str:
    """A whole id, or the one that begins with `given`."""
    if len(given) == 36:
        return given.lower()
    matches = {each for each in ids() if given and each.startswith(given.lower())}
    if len(matches) != 1:
        problem = f"{len(matches)} {what}s begin" if matches else f"No {what}'s id begins"
        raise HasheeError("NOT_FOUND", f"{problem} with {given!r}.")
    return matches.pop()


def confirm(question: str, yes: bool) -> None:
    if not yes:
        click.confirm(question, abort=True, err=True)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of how much is done, and of how much. Only a terminal is shown anything."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _loaded() -> None:
    """`main` keeps the garbage collector off until now: among modules that are loading it would find nothing."""
    gc.freeze()
    gc.enable()


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return value.astimezone().strftime("%Y-%m-%d %H:%M")
    return "-" if value is None else plain(value)
