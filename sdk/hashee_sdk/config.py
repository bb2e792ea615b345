"""What a client keeps on its own machine: the login, pinned keys, and what it has seen."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson
import platformdirs

from hashee_sdk.errors import HasheeError

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

_LOGIN = "login.json"
_KEYRING_SERVICE = "hashee"


def config_dir() -> Path:
    return Path(os.environ.get("HASHEE_CONFIG_DIR") or platformdirs.user_config_path("hashee")).expanduser()


def load(name: str) -> Any:
    """What `save` kept under this relative path, or None."""
    path = config_dir() / name
    try:
        return orjson.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except orjson.JSONDecodeError:
        raise HasheeError("INVALID_REQUEST", f"{path} is damaged. Restore it, or delete it.") from None


def save(name: str, value: object) -> None:
    """Write whole or not at all, readable by this user alone."""
    path = config_dir() / name
    config_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.write(orjson.dumps(value))
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)


def required(value: str | None, variable: str, hint: str) -> str:
    if found := value or os.environ.get(variable):
        return found
    raise HasheeError("UNAUTHENTICATED", f"{variable} is not set. {hint}")


def save_login(url: str, token: str, vault_key: str) -> str:
    """Keep the secrets in the system's keyring or, without one, in a private file. Says which."""
    from keyring.errors import KeyringError  # Slow to load, and seldom needed.

    secrets, keyring = {"token": token, "vault_key": vault_key}, _keyring({})
    try:
        keyring.set_password(_KEYRING_SERVICE, str(config_dir()), orjson.dumps(secrets).decode())
    except KeyringError:
        save(_LOGIN, {"url": url, **secrets})
        return str(config_dir() / _LOGIN)
    save(_LOGIN, {"url": url, "keyring": f"{type(keyring).__module__}.{type(keyring).__name__}"})
    return "the system's keyring"


def load_login() -> dict[str, str]:
    login: dict[str, str] = load(_LOGIN) or {}
    if login and "token" not in login:
        from keyring.errors import KeyringError

        try:
            login |= orjson.loads(_keyring(login).get_password(_KEYRING_SERVICE, str(config_dir())) or "{}")
        except KeyringError as error:
            raise HasheeError(
                "UNAUTHENTICATED", f"The keyring with your login cannot be opened: {error}"
            ) from None
    return login


def forget_login() -> None:
    login = load(_LOGIN)
    if login and "token" not in login:
        from keyring.errors import PasswordDeleteError

        with suppress(PasswordDeleteError):
            _keyring(login).delete_password(_KEYRING_SERVICE, str(config_dir()))
    (config_dir() / _LOGIN).unlink(missing_ok=True)


def _keyring(login: dict[str, str]) -> "KeyringBackend":
    """The one that holds the login, if it is still there: looking for the best takes a third of a command's time."""
    from keyring.core import get_keyring, load_keyring

    with suppress(KeyError, ImportError, AttributeError, RuntimeError):
        return load_keyring(login["keyring"])
    return get_keyring()
