"""What a restored database must assume about the time after its backup, of which it knows nothing."""

import time

from django.db.models import F, Value
from django.db.models.functions import Greatest

from accounts import invitations, logins, passwords
from accounts.locks import changing
from accounts.models import Agent, Relation, Token, User
from audit.services import record
from core.actors import SYSTEM
from events.models import Mailbox
from events.services import drop_messages
from hashee_sdk import limits
from portal import workflows


def renumber_events() -> None:
    """Clients resume after the last id that they saw, which may be beyond the backup's last.

    Ids go on from the clock, in microseconds: that is past every earlier restore, and exact in JavaScript.
    """
    floor = time.time_ns() // 1000
    everyone = User.objects.values_list("id", flat=True).union(Agent.objects.values_list("id", flat=True))
    new = [Mailbox(recipient_id=each, last_number=0) for each in everyone]
    Mailbox.objects.bulk_create(new, batch_size=limits.BATCH_ITEMS, ignore_conflicts=True)
    Mailbox.objects.update(last_number=Greatest(F("last_number"), Value(floor)))


def end_all_access() -> None:
    """Any of it may have been revoked since."""
    for user_id in list(User.objects.values_list("id", flat=True)):
        with changing(user_id) as change:
            workflows.end_all_access(change, SYSTEM, "The server was restored from a backup.")
    for relation in Relation.objects.all():
        # An agent must not act a second time on an old instruction.
        drop_messages(sender_id=relation.user_id, recipient_id=relation.agent_id)
    for token in Token.objects.select_related("agent"):
        holder = token.agent.maker_id if token.agent else token.user_id
        record(SYSTEM, "DELETE", "token", token.id, user_id=holder)
        token.delete()
    logins.end_all(actor=SYSTEM)
    invitations.revoke_all(actor=SYSTEM)
    passwords.revoke_all_links(actor=SYSTEM)
