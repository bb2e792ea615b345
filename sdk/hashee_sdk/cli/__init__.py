"""The `hashee` command. It is built on Click: Typer takes longer to load than a whole command does."""

import atexit
import gc
import sys

import click

from hashee_sdk.cli import access, agents, importing, login, sessions, takeout, verify
from hashee_sdk.cli.common import plain
from hashee_sdk.errors import HasheeError


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> object:
        try:
            return super().invoke(context)
        except KeyboardInterrupt:
            sys.exit(130)  # Click would exit with 1, which for `verify` means tampering.


app = _Commands(
    "hashee",
    help="Keep notes, contacts and agent conversations encrypted, and decide who else sees them.",
    epilog="Wherever a command takes an ID, the start of one will do.",
    context_settings={"max_content_width": 120},
    commands=[
        *(login.login, login.logout, importing.import_, takeout.takeout, verify.verify),
        *(sessions.sessions, sessions.share, sessions.export, sessions.key),
        *(agents.agents, agents.agent_group, agents.connect, agents.disconnect, agents.trust, agents.mcp),
        *(access.requests, access.approve, access.reject, access.grants, access.revoke, access.log),
    ],
)


def main() -> None:
    # httpx loads its own command line if it can, which takes longer than most of our commands do.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    gc.disable()
    atexit.register(gc.freeze)  # No use in looking for cycles on the way out.
    try:
        app(prog_name="hashee")
    except HasheeError as error:
        sys.exit(f"hashee: {plain(error.message)} ({error.code})")
    except OSError as error:
        sys.exit(
            f"hashee: {plain(error.filename)}: {error.strerror}" if error.filename else f"hashee: {error}"
        )
