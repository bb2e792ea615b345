from typing import Any

from django.core.management import BaseCommand

from accounts import invitations
from core.links import absolute_url
from hashee import metrics, server


class Command(BaseCommand):
    help = "Migrate the database, then serve."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> None:
        server.prepare()
        metrics.share_between_workers()
        server.run(self.announce)

    def announce(self) -> None:
        self.stdout.write(f"Hashee is at {absolute_url('/')}")
        if path := invitations.invite_first_admin():
            self.stdout.write(f"Make the first admin with this one-time link: {absolute_url(path)}")
        self.stdout.flush()
