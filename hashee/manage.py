"""`hashee-server`, which is also `manage.py`."""

import os
import sys
import tempfile

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import OperationalError

from hashee_sdk.errors import HasheeError


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hashee.settings")
    if sys.argv[1:2] != ["demo"]:
        _execute()
        return
    # Decided before the settings load, so that the demo cannot touch real data or real keys.
    with tempfile.TemporaryDirectory(prefix="hashee-demo-") as folder:
        for name in ("DATABASE_URL", "HASHEE_SECRET_KEY", "HASHEE_SIGNING_KEY"):
            os.environ.pop(name, None)
        os.environ["HASHEE_DATA_DIR"] = os.environ["HASHEE_DEMO_DIR"] = folder
        _execute()


def _execute() -> None:
    try:
        execute_from_command_line(sys.argv)
    except HasheeError as error:
        sys.exit(error.message)
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    except OperationalError as error:
        sys.exit(f"The database cannot be used: {' '.join(str(error).split())}")
