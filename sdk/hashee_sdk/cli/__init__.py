"""The `hashee` command."""

import atexit
import gc
import sys

import typer

from hashee_sdk.cli import access, agents, importing, login, sessions, takeout, verify
from hashee_sdk.cli.common import plain
from hashee_sdk.errors import HasheeError

# Plain help, since Rich takes longer to load than all the rest; and no traceback shows a local variable.
app = typer.Typer(
    help="Keep notes, contacts and agent conversations encrypted, and decide who else sees them.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

for command in (
    login.login,
    login.logout,
    importing.import_,
    sessions.sessions,
    sessions.share,
    sessions.export,
    sessions.key,
    agents.agents,
    agents.connect,
    agents.disconnect,
    access.requests,
    access.approve,
    access.reject,
    access.grants,
    access.revoke,
    access.log,
    verify.verify,
    takeout.takeout,
    agents.trust,
    agents.mcp,
):
    app.command(command.__name__.rstrip("_"))(command)
app.add_typer(agents.agent_app, name="agent")


def main() -> None:
    # httpx loads its own command line if it can, which takes longer than most of our commands do.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    atexit.register(gc.freeze)  # No use in looking for cycles on the way out.
    try:
        app(prog_name="hashee")
    except HasheeError as error:
        sys.exit(f"hashee: {plain(error.message)} ({error.code})")
    except OSError as error:
        sys.exit(
            f"hashee: {plain(error.filename)}: {error.strerror}" if error.filename else f"hashee: {error}"
        )
