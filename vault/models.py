from django.conf import settings
from django.db import models


class ChangeCounter(models.Model):
    """Numbers an owner's writes and deletions. It has a row of its own, so that saving a User cannot wind it back."""

    owner = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True)
    last_change = models.BigIntegerField()

    def __str__(self) -> str:
        return f"{self.owner_id} at {self.last_change}"


class Item(models.Model):
    """The live revision of a note, bookmark, contact, profile, message or title.

    The columns before `header` repeat what it says, for queries. Clients trust only the header.
    """

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, db_index=False)
    uid = models.UUIDField()
    collection = models.CharField(max_length=16)
    change = models.BigIntegerField()
    time_ms = models.BigIntegerField()
    session_id = models.UUIDField(null=True)
    agent_id = models.UUIDField(null=True)
    position = models.IntegerField(null=True)
    """A message's id: its number in its session. The title is 0."""
    role = models.CharField(max_length=9, blank=True)
    size = models.IntegerField()
    # Keyed hashes of where an imported record came from, and of what it held.
    source = models.UUIDField(null=True)
    source_digest = models.UUIDField(null=True)

    header = models.BinaryField()
    signature = models.BinaryField()
    body = models.BinaryField()
    private = models.BinaryField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["owner", "uid"], name="one_item_for_each_id"),
            models.UniqueConstraint(fields=["session_id", "position"], name="one_message_for_each_position"),
        ]
        indexes = [
            models.Index(fields=["owner", "collection", "change"], name="items_by_change"),
            models.Index(fields=["owner", "collection", "time_ms"], name="items_by_time"),
            models.Index(
                fields=["session_id", "position"], condition=models.Q(role="USER"), name="round_starts"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.collection} {self.uid}"


class ItemTag(models.Model):
    """A blind tag: it shows which items share a tag, and not what the tag is."""

    pk = models.CompositePrimaryKey("tag", "item_id")
    tag = models.BinaryField()
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"A tag of item {self.item_id}"
