"""The real settings, on a scratch data folder."""

import atexit
import os
import shutil
import tempfile

_folder = tempfile.mkdtemp(prefix="hashee-test-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
os.environ["HASHEE_DATA_DIR"] = _folder
os.environ["HASHEE_RATE_LIMIT"] = "0"
# Never a developer's own DATABASE_URL.
os.environ["DATABASE_URL"] = os.environ.get("HASHEE_TEST_DATABASE_URL", "")

from hashee.settings import *  # noqa: E402, F403
from hashee.settings import DATABASES  # noqa: E402

if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, not memory: threads need connections of their own.
    DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/test.sqlite3"}
else:
    DATABASES["default"]["TEST"] = {"NAME": f"test_hashee_{os.getpid()}"}

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Otherwise each new test client would scan the static files.
