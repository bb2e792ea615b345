from uuid import uuid4

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from hashee_sdk import limits
from hashee_sdk.formats.keys import PublicKeys


class KeyHolder(models.Model):
    """The public halves of someone's keys. Clients pin these; they never take the server's word."""

    box_key = models.BinaryField(default=b"")
    sign_key = models.BinaryField(default=b"")

    class Meta:
        abstract = True

    @property
    def keys(self) -> PublicKeys | None:
        return PublicKeys(bytes(self.box_key), bytes(self.sign_key)) if self.sign_key else None


class User(KeyHolder, AbstractUser):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    first_name = last_name = None  # type: ignore[assignment]
    # The public profile: what `profile:read` serves.
    display_name = models.CharField(_("display name"), max_length=limits.NAME_CHARS, blank=True)
    bio = models.TextField(_("about you"), max_length=limits.REASON_CHARS, blank=True)

    class Meta(AbstractUser.Meta):
        abstract = False

    def __str__(self) -> str:
        return self.username

    @property
    def name(self) -> str:
        return self.display_name or self.username

    def get_full_name(self) -> str:
        return self.name

    def get_short_name(self) -> str:
        return self.name


class Agent(KeyHolder):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    # An agent outlives its maker's account, disabled, since other people's sessions name it.
    maker = models.ForeignKey(
        User, models.SET_NULL, null=True, related_name="agents", verbose_name=_("maker")
    )
    name = models.CharField(_("name"), max_length=limits.NAME_CHARS)
    description = models.TextField(_("description"), blank=True)
    is_active = models.BooleanField(_("active"), default=True)
    disabled_by_admin = models.BooleanField(default=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now)

    class Meta:
        verbose_name = _("agent")
        verbose_name_plural = _("agents")

    def __str__(self) -> str:
        return self.name


class Relation(models.Model):
    """Lets an agent talk to a person and ask for grants. It grants nothing.

    An ended one is kept: its signed statement still vouches for the agent's old messages.
    """

    user = models.ForeignKey(User, models.CASCADE, related_name="relations")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="relations")
    statement = models.BinaryField()
    signature = models.BinaryField()
    established_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "agent"], name="one_relation_for_each_pair")]

    def __str__(self) -> str:
        return f"{self.user_id} and {self.agent_id}"


class Token(models.Model):
    """A bearer token of a person or an agent. Only its digest is kept."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    digest = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="tokens")
    agent = models.OneToOneField(Agent, models.CASCADE, null=True, related_name="token")
    name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    full_access = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(user=None) ^ models.Q(agent=None), name="token_has_one_holder"
            )
        ]

    def __str__(self) -> str:
        return self.name or str(self.id)


class Invitation(models.Model):
    """A link that makes one account. Only its digest is kept."""

    digest = models.CharField(max_length=64, unique=True)
    makes_admin = models.BooleanField(_("makes an admin"), default=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now)
    expires_at = models.DateTimeField(_("ends"))

    class Meta:
        verbose_name = _("invitation")
        verbose_name_plural = _("invitations")

    def __str__(self) -> str:
        return _("Invitation %(number)s") % {"number": self.pk}


class ResetLink(models.Model):
    """A link that sets one person's password, once. Only its digest is kept."""

    user = models.ForeignKey(User, models.CASCADE, db_index=False)
    mailed = models.BooleanField()
    digest = models.CharField(max_length=64, unique=True)
    drops_second_factor = models.BooleanField()
    expires_at = models.DateTimeField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["user", "mailed"], name="one_reset_link_of_each_kind")]

    def __str__(self) -> str:
        return f"Reset link for {self.user_id}"


class SignInMemo(models.Model):
    """An entry of `accounts.cache`."""

    name = models.TextField(primary_key=True)
    value = models.TextField()
    expires_at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name
