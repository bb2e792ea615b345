"""One JSON object for each log record, with nothing in it that could be a secret."""

import logging
import re
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson
from django.db import InterfaceError, OperationalError

request_id: ContextVar[str] = ContextVar("request_id", default="")

# Every token and key of ours is 64 hexadecimal digits; a mangled link is nearly as good as a whole one.
_SECRET = re.compile(r"[0-9a-fA-F]{33,}|(?:(?<=/share/)|(?<=/invite/)|(?<=/reset/))\S+")
_SAYS_NOTHING_PRIVATE = (OperationalError, InterfaceError, OSError, ImportError)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname,
            "logger": record.name,
            "message": _SECRET.sub("[hidden]", record.getMessage()),
            **getattr(record, "fields", {}),
        }
        if current := request_id.get():
            entry["request_id"] = current
        if record.exc_info and (error := record.exc_info[1]):
            entry["error"] = type(error).__name__
            entry["stack"] = [
                f"{at.filename}:{at.lineno} {at.name}" for at in traceback.extract_tb(error.__traceback__)
            ]
            # Another error's text may quote the message that a share or an export was working on.
            if isinstance(error, _SAYS_NOTHING_PRIVATE):
                entry["detail"] = _SECRET.sub("[hidden]", str(error))
        return orjson.dumps(entry, option=orjson.OPT_UTC_Z).decode()
