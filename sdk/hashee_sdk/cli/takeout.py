"""`hashee takeout`."""

from pathlib import Path

import click

from hashee_sdk.cli.common import person, plain, progress_bar
from hashee_sdk.cli.importing import in_words


@click.command()
@click.argument("folder", metavar="DIR", type=Path)
def takeout(folder: Path) -> None:
    """Write all your data, decrypted, in open formats.

    DIR must be new or empty. It needs a full-access token, and is logged.
    """
    from hashee_sdk.takeout import take_out

    with progress_bar("Taking out") as progress:
        counts = take_out(person(), folder, progress, threads=4)
    print(
        f"Wrote {in_words(counts) or 'no items'}, and your logs, to {plain(folder)}. None of it is encrypted."
    )
