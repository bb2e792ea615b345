from django.db import models


class Mailbox(models.Model):
    """A recipient's counter. Its row lock makes the order of numbers the order of commits."""

    recipient_id = models.UUIDField(primary_key=True)
    last_number = models.BigIntegerField()

    def __str__(self) -> str:
        return str(self.recipient_id)


class Event(models.Model):
    recipient_id = models.UUIDField()
    number = models.BigIntegerField()
    type = models.CharField(max_length=40)
    sender_id = models.UUIDField()
    payload = models.JSONField()
    created_at = models.DateTimeField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["recipient_id", "number"], name="events_are_numbered")]

    def __str__(self) -> str:
        return f"{self.type} for {self.recipient_id}"


class Notification(models.Model):
    user_id = models.UUIDField()
    type = models.CharField(max_length=40)
    sender_id = models.UUIDField()
    payload = models.JSONField()
    created_at = models.DateTimeField()
    read_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["user_id", "-id"], name="notifications_by_user"),
            models.Index(fields=["user_id"], condition=models.Q(read_at=None), name="unread_notifications"),
        ]

    def __str__(self) -> str:
        return f"{self.type} for {self.user_id}"
