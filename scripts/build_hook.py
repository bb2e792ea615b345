"""Bundles the browser code and compiles the translations, so that a wheel needs neither Node nor gettext."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

RESOURCES = ("docs", "examples", "locale", "templates")
NO_NODE = "Hashee needs Node.js 20 or newer, with npm, to bundle its pages: install it and try again."


class BuildHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        build_resources(root)
        if version != "editable":
            build_data["force_include"] |= {str(root / name): f"hashee/{name}" for name in RESOURCES}


def build_resources(root: Path) -> None:
    if not (npm := shutil.which("npm")):
        raise SystemExit(NO_NODE)
    installed = root / "node_modules" / ".package-lock.json"
    if not installed.exists() or installed.stat().st_mtime < (root / "package-lock.json").stat().st_mtime:
        subprocess.run([npm, "ci", "--silent", "--ignore-scripts", "--include=dev"], cwd=root, check=True)
    subprocess.run([npm, "run", "--silent", "build"], cwd=root, check=True)
    for source in root.glob("locale/*/LC_MESSAGES/*.po"):
        with source.open("rb") as catalogue, source.with_suffix(".mo").open("wb") as compiled:
            write_mo(compiled, read_po(catalogue))


if __name__ == "__main__":
    build_resources(Path(__file__).resolve().parent.parent)
