from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import DatabaseError, connection, transaction
from rich.console import Console
from rich.progress import Progress

from audit import sealing, signing, triggers, verification
from audit.models import Epoch, Queued
from audit.services import record
from core.actors import SYSTEM
from hashee_sdk.errors import HasheeError
from hashee_sdk.transparency.checkpoints import Checkpoint, Verifier

_CHECKPOINT_BYTES = 1_000_000


class Command(BaseCommand):
    help = "Keep checkpoints of the logs, and check the logs against them."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_subparsers(dest="job", required=True).add_parser
        add("checkpoint", help="Seal what is waiting, and print a signed checkpoint to keep elsewhere.")
        add("key", help="Print the public key that checks checkpoints.")
        verify = add("verify", help="Recompute the tree from the rows. Exits with 1 on tampering.")
        verify.add_argument(
            "--checkpoint", type=Path, action="append", metavar="FILE", help="One that you kept. Repeatable."
        )
        verify.add_argument("--key", help="What `audit key` printed, on a machine without the signing key.")
        add("install-guards", help="Put back missing or altered triggers.")
        add("new-epoch", help="Sign the tree as it stands, with this server's key, under a new origin.")

    def handle(self, *args: Any, **options: Any) -> None:
        match options["job"]:
            case "checkpoint":
                self.stdout.write(sealing.checkpoint(), ending="")
            case "key":
                self.stdout.write(str(signing.signer().verifier))
            case "verify":
                self._verify(options["checkpoint"] or [], options["key"])
            case "install-guards":
                with transaction.atomic():
                    triggers.install(connection)
                    record(SYSTEM, "UPDATE", "log.guards", "")
                self.stdout.write("The guards are in place.")
            case "new-epoch":
                epoch = sealing.start_epoch(trust_stored_tree=True)
                self.stdout.write(f"Epoch {epoch.number} begins with {epoch.start_size:,} entries.")

    def _verify(self, files: list[Path], key: str | None) -> None:
        kept = [_read_checkpoint(file) for file in files]
        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("Verifying", total=None)
            report = verification.verify(
                kept,
                key=Verifier.parse(key) if key else None,
                progress=lambda done, size: bar.update(task, completed=done, total=size),
            )
        waiting = Queued.objects.count()
        try:
            report.put_on_record(SYSTEM)
        except DatabaseError:
            self.stderr.write("The result is not in the audit log, since that cannot be written to.")
        for problem in report.problems:
            self.stdout.write(problem)
        if report.problems:
            raise CommandError("The log does not verify.")
        self.stdout.write(f"The log verifies: {report.size:,} entries are sealed, and {waiting:,} waiting.")
        for epoch in Epoch.objects.order_by("number")[1:]:
            self.stdout.write(
                f"A new epoch began on {epoch.started_at:%Y-%m-%d %H:%M} UTC with {epoch.start_size:,} "
                "entries. If that was a restore, whatever followed the backup is lost."
            )
        for file, note in zip(files, kept, strict=True):
            self.stdout.write(f"The {Checkpoint.unverified(note).size:,} entries of {file} are unchanged.")
        if not kept:
            self.stdout.write("Only --checkpoint can rule out a rollback, or a rewrite with the signing key.")


def _read_checkpoint(file: Path) -> str:
    """Mail and editors add byte order marks, CRLF and blank lines, none of which is signed."""
    try:
        with file.open(encoding="utf-8-sig") as stream:
            note = stream.read(_CHECKPOINT_BYTES).strip() + "\n"
        Checkpoint.unverified(note)
    except OSError as error:
        raise CommandError(f"{file}: {error.strerror}.", returncode=2) from None
    except UnicodeError:
        raise CommandError(f"{file}: A checkpoint must be saved as UTF-8.", returncode=2) from None
    except HasheeError as error:
        raise CommandError(f"{file}: {error.message}", returncode=2) from None
    return note
