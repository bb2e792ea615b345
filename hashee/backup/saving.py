"""A backup is a ZIP file: `manifest.json`, and `tables/NAME.jsonl` with one row on each line."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedWriter
from pathlib import Path
from typing import IO, Any
from uuid import uuid4
from zipfile import ZIP_DEFLATED, ZipFile

import orjson
from django.db import connection, transaction
from django.utils import timezone

from audit.services import record
from audit.signing import require_signing_key
from core import sql
from core.actors import SYSTEM
from hashee.backup import keys, tables
from hashee_sdk import __version__
from hashee_sdk.errors import HasheeError

FORMAT = "hashee-backup/1"


def save(file: Path, *, with_keys: bool) -> dict[str, Any]:
    """Give back the manifest. `file` appears only once it is whole."""
    if file.exists():
        raise HasheeError("CONFLICT", f"{file} exists already. A backup never overwrites a file.")
    if not tables.applied_migrations():
        raise HasheeError("NOT_FOUND", "This database is empty. Check HASHEE_DATA_DIR and DATABASE_URL.")
    require_signing_key()  # Else the backup would carry, or vouch for, the wrong key.
    with tempfile.TemporaryDirectory(prefix=f".{file.name}.", dir=file.parent) as folder:
        draft = Path(folder, "draft")
        draft.touch(mode=0o600)
        with draft.open("wb") as stream:
            manifest = _write(stream, with_keys)
            stream.flush()
            os.fsync(stream.fileno())
        draft.rename(file)
    return manifest


def _write(stream: IO[bytes], with_keys: bool) -> dict[str, Any]:
    manifest: dict[str, Any] = {
        "format": FORMAT,
        "version": __version__,
        "id": uuid4(),
        "made_at": timezone.now(),
        "key_fingerprints": {key.file: keys.fingerprint(key.value) for key in keys.KEYS},
        "keys": {key.file: key.value for key in keys.KEYS if with_keys and key.in_file},
        "tables": {},
    }
    record(SYSTEM, "CREATE", "backup", manifest["id"], with_keys=bool(manifest["keys"]))
    with ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1) as archive, _snapshot():
        manifest["migrations"] = tables.applied_migrations()
        for table in tables.tables_at(manifest["migrations"]):
            member: Any = archive.open(f"tables/{table.name}.jsonl", "w", force_zip64=True)
            with BufferedWriter(member, 2**20) as buffered:
                buffered.writelines(table.lines())
            manifest["tables"][table.name] = table.columns
        archive.writestr("manifest.json", orjson.dumps(manifest, option=orjson.OPT_INDENT_2))
    return manifest


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every table as it was at one moment, with no writer kept waiting."""
    if connection.vendor == "postgresql":
        with transaction.atomic():
            sql.run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
        return
    sql.run("BEGIN DEFERRED")  # `atomic` would take the write lock.
    try:
        yield
    finally:
        sql.run("ROLLBACK")
