"""`hashee takeout`."""

from pathlib import Path
from typing import Annotated

import typer

from hashee_sdk.cli.common import person, plain
from hashee_sdk.cli.importing import in_words, progress_bar


def takeout(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Write all your data, decrypted, in open formats. It needs a full-access token, and is logged."""
    from hashee_sdk.takeout import take_out

    with progress_bar("Taking out") as progress:
        counts = take_out(person(), folder, progress, threads=4)
    print(
        f"Wrote {in_words(counts) or 'no items'}, and your logs, to {plain(folder)}. None of it is encrypted."
    )
