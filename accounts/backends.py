from typing import Any
from uuid import UUID

from allauth.account.auth_backends import AuthenticationBackend
from django.db import DEFAULT_DB_ALIAS

from accounts.models import User
from core import sql

# What most pages need, in the model's own order. Django fetches any other field when it is first used.
_FIELDS = (
    "password",
    "is_superuser",
    "username",
    "is_staff",
    "is_active",
    "box_key",
    "sign_key",
    "id",
    "display_name",
)
_COLUMNS: list[Any] = [User._meta.get_field(name) for name in _FIELDS]
_FIND = sql.Prepared(f"SELECT {', '.join(_FIELDS)} FROM accounts_user WHERE id = %s AND is_active")  # noqa: S608


class Backend(AuthenticationBackend):  # type: ignore[misc]
    def get_user(self, user_id: UUID) -> User | None:
        """It runs for every request of a signed-in browser."""
        if not (row := sql.row(_FIND, user_id)):
            return None
        values = [field.to_python(value) for field, value in zip(_COLUMNS, row, strict=True)]
        return User.from_db(DEFAULT_DB_ALIAS, _FIELDS, values)
