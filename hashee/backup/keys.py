"""The server's two keys. One in a file travels with a backup; one from the environment does not."""

import os
import tempfile
import time
from hashlib import sha256
from typing import NamedTuple

from django.conf import settings

from hashee_sdk.errors import HasheeError


class Key(NamedTuple):
    file: str
    variable: str
    setting: str

    @property
    def value(self) -> str:
        return str(getattr(settings, self.setting))

    @property
    def in_file(self) -> bool:
        return not os.environ.get(self.variable)


KEYS = (
    Key("secret.key", "HASHEE_SECRET_KEY", "SECRET_KEY"),
    Key("log-signing.key", "HASHEE_SIGNING_KEY", "HASHEE_SIGNING_KEY"),
)


def fingerprint(value: str) -> str:
    return sha256(f"hashee key fingerprint {value}".encode()).hexdigest()[:16]


def to_install(fingerprints: dict[str, str], carried: dict[str, str], *, accept_new: bool) -> dict[Key, str]:
    """The carried keys that this server lacks. Refuses if it would still be left with a different one."""
    differing = [key for key in KEYS if fingerprint(key.value) != fingerprints[key.file]]
    available = {key: carried[key.file] for key in differing if key.in_file and key.file in carried}
    if (missing := [key for key in differing if key not in available]) and not accept_new:
        raise HasheeError(
            "KEY_INVALID",
            f"This backup was made with another {' and '.join(key.file for key in missing)}. Put the old "
            f"server's in the data folder, or in {' and '.join(key.variable for key in missing)}. "
            "If that is not possible, pass --new-keys.",
        )
    return available


def install(key: Key, value: str) -> None:
    """The file that it replaces is kept, since it may be another database's."""
    file = settings.HASHEE_DATA_DIR / key.file
    with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:
        draft.write(value)
        draft.flush()
        os.fsync(draft.fileno())
    file.rename(file.with_name(f"{file.name}.before-restore-{time.time_ns()}"))
    (file.parent / draft.name).rename(file)
    setattr(settings, key.setting, value)
