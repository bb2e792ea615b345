from uuid import UUID

from django.db.models import Q, QuerySet

from accounts.models import Agent, Relation, Token, User
from core.actors import Actor
from hashee_sdk.errors import HasheeError


def user_of(actor: Actor) -> User:
    return User.objects.get(id=actor.id)


def agent_by_id(agent_id: UUID) -> Agent:
    """An agent's name and public keys are open to anyone signed in who has its id, as a connect link gives it."""
    if agent := Agent.objects.select_related("maker").filter(id=agent_id).first():
        return agent
    raise HasheeError("NOT_FOUND", "There is no such agent.")


def agents_of(actor: Actor) -> QuerySet[Agent]:
    """The agents that a person made, or has ever connected."""
    related = Relation.objects.filter(user_id=actor.id).values("agent_id")
    return (
        Agent.objects.filter(Q(maker_id=actor.id) | Q(id__in=related))
        .select_related("maker")
        .order_by("name", "id")
    )


def relations_of(actor: Actor) -> QuerySet[Relation]:
    """A person's relations, ended ones too; or an agent's live ones."""
    if actor.kind == "agent":
        return _live().filter(agent_id=actor.id).select_related("user")
    return Relation.objects.filter(user_id=actor.id)


def is_connected(user_id: UUID, agent_id: UUID) -> bool:
    return _live().filter(user_id=user_id, agent_id=agent_id).exists()


def require_connected(user_id: UUID, agent_id: UUID) -> None:
    if not is_connected(user_id, agent_id):
        raise HasheeError(
            "FORBIDDEN", "This person and this agent are not connected, or one of them is disabled."
        )


def require_self(actor: Actor, agent_id: UUID) -> None:
    if actor.id != agent_id:
        raise HasheeError("FORBIDDEN", "This token is another agent's.")


def personal_tokens(actor: Actor) -> QuerySet[Token]:
    return Token.objects.filter(user_id=actor.id).order_by("-created_at")


def public_profile(user_id: UUID) -> dict[str, object]:
    return dict(User.objects.values("id", "username", "display_name", "bio").get(id=user_id))


def _live() -> QuerySet[Relation]:
    return Relation.objects.filter(ended_at=None, user__is_active=True, agent__is_active=True)
