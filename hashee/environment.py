"""Turns the environment and the data folder into the values that settings need."""

import os
import secrets
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured

env = environ.Env()

PACKAGE_DIR = Path(__file__).resolve().parent
IN_CHECKOUT = (PACKAGE_DIR.parent / "manage.py").exists()
RESOURCE_DIR = PACKAGE_DIR.parent if IN_CHECKOUT else PACKAGE_DIR
"""Holds templates/, locale/, docs/ and examples/. A wheel carries them inside the package."""


def number(name: str, default: int, *, least: int, most: int = 10**9) -> int:
    text: str = env.str(name, "") or str(default)
    if not (text.isdecimal() and least <= int(text) <= most):
        raise ImproperlyConfigured(f"{name} must be a whole number from {least} to {most}, not {text!r}.")
    return int(text)


def data_folder() -> Path:
    default = RESOURCE_DIR / "data" if IN_CHECKOUT else platformdirs.user_data_path("hashee-server")
    folder = Path(env.str("HASHEE_DATA_DIR", "") or default).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_mode & 0o077:
            folder.chmod(0o700)
    except OSError as error:
        raise ImproperlyConfigured(f"The data folder {folder} cannot be used: {error.strerror}.") from None
    return folder


def secret(name: str, file: Path) -> str:
    """The variable `name` if set; else what `file` holds, which is made on first use."""
    if value := env.str(name, ""):
        return str(value)
    _make_once(file, lambda draft: draft.write_text(secrets.token_hex(32)))
    return file.read_text().strip()


def _make_once(file: Path, fill: Callable[[Path], object]) -> None:
    """Linking a finished file is atomic, so processes that start together agree on one."""
    if not file.exists():
        with tempfile.NamedTemporaryFile(dir=file.parent) as draft, suppress(FileExistsError):
            fill(Path(draft.name))
            os.fsync(draft.fileno())
            file.hardlink_to(draft.name)


def _start_write_ahead_log(file: Path) -> None:
    """Two connections that make this switch at once do not wait for each other: one fails."""
    with closing(sqlite3.connect(file)) as empty:
        empty.execute("PRAGMA journal_mode=WAL")


def database(folder: Path) -> dict[str, Any]:
    config: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(folder / "hashee.sqlite3")}
    if env.str("DATABASE_URL", ""):
        config = env.db()
    else:
        _make_once(Path(config["NAME"]), _start_write_ahead_log)
    if config.get("ENGINE") == "django.db.backends.sqlite3":
        config["ENGINE"] = "core.sqlite"
        options = {
            "transaction_mode": "IMMEDIATE",
            "timeout": 10,
            # FULL makes a log row durable at commit; secure_delete overwrites erased ciphertext and keys.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
        }
    elif config.get("ENGINE") == "django.db.backends.postgresql":
        options = {
            "connect_timeout": 5,
            # A server that vanishes without a word is given up on in about 15 s, rather than in hours.
            "keepalives_idle": 5,
            "keepalives_interval": 3,
            "tcp_user_timeout": 15_000,
        }
        config["DISABLE_SERVER_SIDE_CURSORS"] = True  # They do not survive PgBouncer.
    else:
        raise ImproperlyConfigured("DATABASE_URL must begin with postgres:// or sqlite://.")
    return config | {"CONN_MAX_AGE": None, "OPTIONS": options | config.get("OPTIONS", {})}
