from django.db import models


class RateWindow(models.Model):
    """How much of one minute's allowance has been handed to the processes that serve one caller."""

    pk = models.CompositePrimaryKey("minute", "caller")
    minute = models.BigIntegerField()
    caller = models.CharField(max_length=64)
    leased = models.BigIntegerField()

    def __str__(self) -> str:
        return f"{self.caller} in minute {self.minute}"
