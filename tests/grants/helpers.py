from contextlib import contextmanager
from datetime import timedelta

import time_machine
from django.utils import timezone

KNOWLEDGE = "knowledge:read"


def note(title, *tags):
    return {"title": title, "body": f"About {title}.", "tags": list(tags)}


def ask(bot, person, *scopes, **options):
    return bot.request_access(user_id=person.id, scopes=scopes or [KNOWLEDGE], reason="To help.", **options)


def read(bot, grant, scope=KNOWLEDGE, **options):
    return bot.read_user_data(user_id=grant.user_id, grant_id=grant.id, scope=scope, **options)


def titles(items):
    return [item["title"] for item in items]


def actions(person, grant):
    return [row.action for row in person.access_log(grant_id=grant.id)]


@contextmanager
def later(**delta):
    with time_machine.travel(timezone.now() + timedelta(**delta)):
        yield
