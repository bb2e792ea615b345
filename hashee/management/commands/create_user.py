import json
import secrets
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand
from django.db import transaction

from accounts import people, tokens
from core.actors import SYSTEM
from hashee import startup


class Command(BaseCommand):
    help = "Make an account with a random password and a personal token."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument(
            "--json", action="store_true", help="print id, username, password and token as JSON"
        )
        parser.add_argument(
            "--full-access", action="store_true", help="let the token approve and read the vault"
        )
        parser.add_argument(
            "--auditor", action="store_true", help="let the person review the logs in the admin"
        )
        parser.add_argument("--admin", action="store_true", help="make the person an admin")

    def handle(
        self, *args: Any, name: str, full_access: bool, auditor: bool, admin: bool, **options: Any
    ) -> None:
        startup.migrate()
        password = secrets.token_urlsafe(18)
        with transaction.atomic():
            user = people.create_user(
                actor=SYSTEM, username=name, password=password, admin=admin, auditor=auditor
            )
            token = tokens.create_personal_token(
                actor=SYSTEM, user_id=user.id, name="create_user", full_access=full_access
            )
        made = {"id": str(user.id), "username": user.username, "password": password, "token": token}
        self.stdout.write(
            json.dumps(made) if options["json"] else "\n".join(f"{k}: {v}" for k, v in made.items())
        )
