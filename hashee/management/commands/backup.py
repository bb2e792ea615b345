from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from hashee.backup import keys, saving


class Command(BaseCommand):
    help = "Write the whole database, as it is at one moment, to a new file. The server can keep running."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--without-keys", action="store_true", help="leave out the server's two key files"
        )

    def handle(self, *args: Any, file: Path, without_keys: bool, **options: Any) -> None:
        try:
            carried = saving.save(file, with_keys=not without_keys)["keys"]
        except OSError as error:
            raise CommandError(f"{file} cannot be written: {error.strerror}.") from None
        self.stdout.write(f"Wrote {file} ({file.stat().st_size:,} bytes).")
        if carried:
            self.stdout.write(f"It holds {' and '.join(carried)}: guard it as you do the data folder.")
        for key in keys.KEYS:
            if key.file not in carried:
                name = key.file if key.in_file else key.variable
                self.stdout.write(f"It does not hold {name}, which a restore needs: keep a copy elsewhere.")
