from typing import Any

from django.core.management import BaseCommand

from core.links import absolute_url
from hashee import server


class Command(BaseCommand):
    help = "Migrate the database, then serve."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> None:
        server.prepare()
        server.run(self.announce)

    def announce(self) -> None:
        self.stdout.write(f"Hashee is at {absolute_url('/')}")
        self.stdout.flush()
