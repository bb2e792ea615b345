"""Installs the peers into a cache folder, outside the project's own environment."""

import re
import shutil
import subprocess
import sys
from importlib.metadata import distributions

import platformdirs

HOME = platformdirs.user_cache_path("hashee-benchmarks")

STOCK_DJANGO = [
    "django>=5.2,<5.3",
    "djangorestframework",
    "django-oauth-toolkit",
    "gunicorn",
    "psycopg[binary]",
]
OPEN_WEBUI = "open-webui==0.12.4"
VAULT = "vault=2.0.1"


def stock_django():
    return _once("stock-django", lambda folder: _pip(folder, *STOCK_DJANGO))


def open_webui():
    def install(folder):
        _pip(folder, "--no-deps", OPEN_WEBUI)
        [package] = distributions(name="open-webui", path=[str(next(folder.glob("lib/*/site-packages")))])
        # These two pull in gigabytes of machine-learning code that no shared chat uses.
        needed = [
            each
            for each in package.requires
            if not re.search("accelerate|sentence-transformers|extra *==", each)
        ]
        _pip(folder, *needed, "psycopg2-binary")

    return _once("open-webui", install)


def vault():
    def install(folder):
        if not (conda := shutil.which("micromamba") or shutil.which("conda")):
            sys.exit("Vault comes from conda-forge: install micromamba, or leave Vault out with --peers.")
        subprocess.run(
            [conda, "create", "--quiet", "--yes", "--prefix", folder, "--channel", "conda-forge", VAULT],
            check=True,
        )

    return _once("vault", install)


def _once(name, install):
    folder = HOME / name
    if not (folder / "installed").exists():
        print(f"Installing {name} into {folder}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        install(folder)
        (folder / "installed").touch()
    return folder / "bin"


def _pip(folder, *arguments):
    if not folder.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin" / "pip", "install", "--quiet", "--quiet", *arguments], check=True)
