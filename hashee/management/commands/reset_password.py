from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from accounts import passwords
from accounts.models import User
from core.actors import SYSTEM
from core.links import absolute_url


class Command(BaseCommand):
    help = "Print a link that sets a new password, for an admin who has no other admin to ask."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--drop-second-factor", action="store_true", help="turn two-step sign-in off too")

    def handle(self, *args: Any, name: str, drop_second_factor: bool, **options: Any) -> None:
        if not (user := User.objects.filter(username__iexact=name, is_active=True).first()):
            raise CommandError(f"No enabled account is named {name}.")
        path = passwords.reset_link(actor=SYSTEM, user_id=user.id, drop_second_factor=drop_second_factor)
        self.stdout.write(absolute_url(path))
