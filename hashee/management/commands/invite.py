from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from accounts import invitations
from core.actors import SYSTEM
from core.links import absolute_url
from hashee import startup


class Command(BaseCommand):
    help = "Print a link that makes one account."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--days", type=int, default=invitations.VALID_DAYS, help="how long it works (7)")

    def handle(self, *args: Any, days: int, **options: Any) -> None:
        if not 1 <= days <= 365:
            raise CommandError("--days must be from 1 to 365.")
        startup.migrate()
        self.stdout.write(absolute_url(invitations.invite(actor=SYSTEM, days=days)))
