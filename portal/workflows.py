"""Changes that cross apps. Each is one transaction under the owner's lock, but for erasing in bulk."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from accounts import agents
from accounts.locks import Change, changing
from accounts.models import Agent, Relation, Token, User
from audit.services import record
from conversations import selectors as sessions
from conversations import services as conversations
from conversations.models import Session
from core.actors import Actor
from events import outbox
from events.services import forget_user
from grants import ending
from hashee_sdk.errors import HasheeError
from shares.services import end_links
from vault import services as vault
from vault.models import Item
from vault.services import Upload


def connect(
    *,
    actor: Actor,
    agent_id: UUID,
    statement: bytes,
    signature: bytes,
    session_id: UUID,
    title: Upload,
    key_box: bytes,
) -> UUID:
    """Make the relation, and give back its conversation: the one offered, unless they have one already."""
    with changing(actor.id) as change:
        is_new = agents.establish_relation(change, actor, agent_id, statement, signature)
        conversation_id = sessions.latest_session_id(actor.id, agent_id)
        if not conversation_id:
            conversation_id = conversations.create_session(
                actor=actor, session_id=session_id, title=title, agent_id=agent_id, key_box=key_box
            ).id
        if is_new:
            who = {"user_id": actor.id, "user_keys": change.owner_keys}
            outbox.emit(agent_id, "relation.established", actor.id, conversation_id=conversation_id, **who)
        return conversation_id


def end_relation(*, actor: Actor, agent_id: UUID) -> None:
    with changing(actor.id) as change:
        ending.end_all(change, actor, agent_id, "The relation has ended.")
        agents.close_relations(change, actor, agent_id)


def delete_session(*, actor: Actor, session_id: UUID) -> None:
    """Erase a session and its side tasks, and end their links."""
    actor.require_full_access("delete a session")

    def end_its_links(change: Change) -> list[UUID]:
        ids = sessions.with_side_tasks(sessions.own_session(actor, session_id))
        end_links(change, actor, ids)
        return ids

    with changing(actor.id) as change:
        ids = end_its_links(change)
    for each in ids:
        vault.erase_most(actor.id, sessions.messages_of(each))
    with changing(actor.id) as change:
        conversations.erase_sessions(change, end_its_links(change))


def end_all_access(change: Change, actor: Actor, reason: str) -> None:
    """End every grant, waiting request and link of one person."""
    ending.end_all(change, actor, None, reason)
    end_links(change, actor)


def reset_vault(*, actor: Actor) -> None:
    """For a lost or leaked key: lose the sealed data, end all access, keep the logs."""
    actor.require_full_access("reset the vault")
    with _emptied_vault(actor, "The person has reset their vault.") as change:
        User.objects.filter(id=actor.id).update(box_key=b"", sign_key=b"")
        retired = change.owner.keys and change.owner.keys.fingerprint(str(actor.id))
        record(actor, "DELETE", "vault", actor.id, user_id=actor.id, fingerprint=retired)


def delete_account(*, actor: Actor) -> None:
    """Remove the person and their sealed data, and end all access. The logs stay."""
    actor.require_full_access("delete the account")
    people = User.objects.filter(is_active=True)
    admins = set(people.filter(is_superuser=True).values_list("id", flat=True))
    if admins == {actor.id} and people.count() > 1:
        raise HasheeError("CONFLICT", "You are the only admin. Make someone else an admin first.")
    with _emptied_vault(actor, "The person has deleted their account.") as change:
        for agent_id in Agent.objects.filter(maker=change.owner).order_by("id").values_list("id", flat=True):
            agents.set_agent_active(actor=actor, agent_id=agent_id, active=False)
        Token.objects.filter(agent__maker=change.owner).delete()
        change.owner.delete()
        record(actor, "DELETE", "user", actor.id, user_id=actor.id)
    forget_user(actor.id)  # Afterwards, since the transaction's own events are written last.


@contextmanager
def _emptied_vault(actor: Actor, reason: str) -> Iterator[Change]:
    """Access ends first, so that nobody takes a half-erased vault for the whole. Gives the last transaction."""
    with changing(actor.id) as change:
        end_all_access(change, actor, reason)
        agents.close_relations(change, actor)
        record(actor, "UPDATE", "vault", actor.id, user_id=actor.id)
    items = Item.objects.filter(owner_id=actor.id)
    # Titles go last, so that sessions can still be listed if this is cut short.
    vault.erase_most(actor.id, items.exclude(position=0))
    with changing(actor.id) as change:
        end_all_access(change, actor, reason)
        agents.close_relations(change, actor)
        Relation.objects.filter(user=change.owner).delete()  # They are signed with the key that is going.
        vault.erase(change, items)
        Session.objects.filter(owner=change.owner).delete()
        yield change
