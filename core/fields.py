"""Serializer parts that several apps use."""

from typing import Any
from uuid import UUID

from rest_framework import serializers

from hashee_sdk.formats.primitives import unb64

BIG_NUMBER = 2**53 - 1
"""Fits a database's bigint, and is exact in JavaScript."""


class Shape(serializers.Serializer[Any]):
    """The shape of an input. Unknown fields are refused: a misspelt limit must not mean "no limit"."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and (unknown := data.keys() - self.fields.keys()):
            raise serializers.ValidationError({min(unknown)[:80]: "This field is not known."})
        return super().to_internal_value(data)


class Base64Field(serializers.CharField):
    def __init__(self, *, size: int | None = None, most: int = 65_536, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.sizes = range(size, size + 1) if size else range(1, most + 1)
        self.validators = []  # They are for text.

    def to_internal_value(self, data: Any) -> Any:
        try:
            value = unb64(data)
        except (TypeError, ValueError):
            raise serializers.ValidationError("Must be base64.") from None
        if len(value) not in self.sizes:
            raise serializers.ValidationError(f"Must hold {self.sizes[0]} to {self.sizes[-1]} bytes.")
        return value


class CountField(serializers.IntegerField):
    def __init__(self, *, min_value: int = 0, max_value: int = BIG_NUMBER, **kwargs: Any) -> None:
        super().__init__(min_value=min_value, max_value=max_value, **kwargs)


class Signed(Shape):
    statement = Base64Field()
    signature = Base64Field(size=64)


class BatchField(serializers.ListField):
    """A list that is refused for its length before any of it is read."""

    def __init__(self, child: serializers.Field[Any, Any, Any, Any], most: int, **kwargs: Any) -> None:
        super().__init__(child=child, max_length=most, **kwargs)
        self.most = most

    def to_internal_value(self, data: Any) -> list[Any]:
        if isinstance(data, list) and len(data) > self.most:
            raise serializers.ValidationError(f"May hold {self.most} at most.")
        return super().to_internal_value(data)


class IdsField(BatchField):
    """UUIDs, read in one pass: an import that changes nothing consists of little else."""

    def __init__(self, most: int, **kwargs: Any) -> None:
        super().__init__(serializers.UUIDField(), most, **kwargs)

    def run_child_validation(self, data: Any) -> list[UUID]:
        try:
            return list(map(UUID, data))
        except (AttributeError, TypeError, ValueError):
            raise serializers.ValidationError("Must be a list of UUIDs.") from None
