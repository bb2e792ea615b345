from typing import Any

from django.contrib.staticfiles.management.commands import runserver
from django.core.management import CommandError

from accounts import invitations
from hashee import startup


class Command(runserver.Command):
    def handle(self, *args: Any, **options: Any) -> None:
        # Django would only warn, and the logs' guards would then be reported as missing.
        if startup.needs_migrating():
            raise CommandError("The database is not up to date. Run `python manage.py migrate` first.")
        super().handle(*args, **options)

    def on_bind(self, server_port: int) -> None:
        super().on_bind(server_port)
        if path := invitations.invite_first_admin():
            self.stdout.write(
                f"Make the first admin with this one-time link: http://localhost:{server_port}{path}"
            )
            self.stdout.flush()
