"""Changes to agents and to people's relations with them."""

from uuid import UUID

from django.db import transaction

from accounts import selectors, tokens
from accounts.locks import Change, changing
from accounts.models import Agent, Relation
from audit.services import record
from core.actors import Actor
from events import outbox
from events.services import drop_messages
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats import relation as formats
from hashee_sdk.formats.keys import PublicKeys


def create_agent(*, actor: Actor, name: str, description: str, keys: PublicKeys) -> tuple[Agent, str]:
    """Give back the agent and its token. Its keys never change: new keys are a new agent."""
    with changing(actor.id) as change:
        agent = Agent.objects.create(
            maker=change.owner, name=name, description=description, box_key=keys.box, sign_key=keys.sign
        )
        record(actor, "CREATE", "agent", agent.id, user_id=actor.id)
        return agent, tokens.replace_agent_token(actor=actor, agent=agent)


@transaction.atomic
def rotate_agent_token(*, actor: Actor, agent_id: UUID) -> str:
    # With the vault key, a granted agent's token reads the vault.
    actor.require_full_access("rotate an agent's token")
    agent = _lock(agent_id)
    if agent.maker_id != actor.id:
        raise HasheeError("FORBIDDEN", "Only its maker can rotate an agent's token.")
    return tokens.replace_agent_token(actor=actor, agent=agent)


@transaction.atomic
def set_agent_active(*, actor: Actor, agent_id: UUID, active: bool) -> None:
    agent = _lock(agent_id)
    is_maker = agent.maker_id == actor.id
    if not (is_maker or actor.is_admin):
        raise HasheeError("FORBIDDEN", "Only its maker or an admin can switch an agent on or off.")
    if active:
        actor.require_full_access("enable an agent")
        if agent.disabled_by_admin and not actor.is_admin:
            raise HasheeError("FORBIDDEN", "An admin disabled this agent, so only an admin can enable it.")
    by_admin = not active and (agent.disabled_by_admin or not is_maker)
    if (agent.is_active, agent.disabled_by_admin) != (active, by_admin):
        Agent.objects.filter(id=agent_id).update(is_active=active, disabled_by_admin=by_admin)
        record(actor, "UPDATE", "agent", agent_id, user_id=agent.maker_id, active=active)


def establish_relation(
    change: Change, actor: Actor, agent_id: UUID, statement: bytes, signature: bytes
) -> bool:
    """Keep the person's signed pin of the agent's keys. False if they were connected already."""
    agent = selectors.agent_by_id(agent_id)
    signed = formats.Relation.verified(statement, signature, change.owner_keys)
    if signed != (str(actor.id), str(agent.id), agent.name, agent.keys):
        raise HasheeError("INVALID_REQUEST", "statement: It does not name you and this agent as it is.")
    if not agent.is_active:
        raise HasheeError("FORBIDDEN", "This agent is disabled.")
    pin = {"statement": statement, "signature": signature}
    if Relation.objects.filter(user=change.owner, agent=agent, ended_at=None).update(**pin):
        return False
    Relation.objects.update_or_create(
        user=change.owner, agent=agent, defaults=pin | {"established_at": change.now, "ended_at": None}
    )
    record(actor, "CREATE", "relation", agent_id, user_id=actor.id)
    return True


def close_relations(change: Change, actor: Actor, agent_id: UUID | None = None) -> None:
    """End one relation, or all. Only `portal.workflows` calls this: it ends their grants too."""
    live = Relation.objects.filter(user=change.owner, ended_at=None)
    for relation in live.filter(agent_id=agent_id) if agent_id else live:
        relation.ended_at = change.now
        relation.save(update_fields=["ended_at"])
        record(actor, "DELETE", "relation", relation.agent_id, user_id=relation.user_id)
        drop_messages(sender_id=relation.user_id, recipient_id=relation.agent_id)
        outbox.emit(relation.agent_id, "relation.ended", relation.user_id, user_id=relation.user_id)


def _lock(agent_id: UUID) -> Agent:
    if agent := Agent.objects.select_for_update(no_key=True).filter(id=agent_id).first():
        return agent
    raise HasheeError("NOT_FOUND", "There is no such agent.")
