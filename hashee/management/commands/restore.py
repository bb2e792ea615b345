from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from hashee.backup import restoring


class Command(BaseCommand):
    help = "Load a backup into an empty database, and end all grants, links, tokens and logins."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--keep-access",
            action="store_true",
            help="end nothing: for a planned move, from a server that was stopped before the backup",
        )
        parser.add_argument(
            "--new-keys", action="store_true", help="go on although the old server's keys are lost"
        )

    def handle(self, *args: Any, file: Path, keep_access: bool, new_keys: bool, **options: Any) -> None:
        try:
            manifest = restoring.restore(file, keep_access=keep_access, new_keys=new_keys)
        except OSError as error:
            raise CommandError(f"{error.filename or file}: {error.strerror}. Nothing was restored.") from None
        self.stdout.write(f"Restored the backup of {manifest['made_at'][:19].replace('T', ' ')} UTC.")
        self.stdout.write(
            "Grants, links, tokens and logins work as before. Do not start the old server again."
            if keep_access
            else "All grants, links, tokens, logins and invitations have ended. People sign in again, "
            "and give their agents new tokens."
        )
