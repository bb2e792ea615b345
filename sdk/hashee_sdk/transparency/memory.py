"""What a person's machine keeps between checks of their log."""

from hashlib import sha256
from pathlib import Path

from hashee_sdk import config
from hashee_sdk.errors import HasheeError
from hashee_sdk.transparency.verifier import Seen


class Memory:
    def __init__(self, url: str, user_id: str) -> None:
        self._folder = f"checkpoints/{sha256(url.encode()).hexdigest()[:16]}/{user_id}"
        self._last = f"{self._folder}/last.json"

    def recall(self) -> Seen | None:
        if (kept := config.load(self._last)) is None:
            return None
        try:
            return Seen(**kept)
        except TypeError:
            path = config.config_dir() / self._last
            raise HasheeError("INVALID_REQUEST", f"{path} is damaged. Restore it, or delete it.") from None

    def remember(self, seen: Seen, *, set_last_aside: bool = False) -> None:
        last = config.config_dir() / self._last
        if set_last_aside and last.exists():
            last.replace(last.with_name(f"set-aside-{_tag(last.read_bytes())}.json"))
        config.save(self._last, seen)

    def keep_evidence(self, seen: Seen) -> Path:
        """Two checkpoints that contradict each other prove it to anyone. Returns their folder."""
        signed = {"verifier_key": seen.verifier_key, "checkpoint": seen.checkpoint}
        config.save(f"{self._folder}/failed-{_tag(seen.checkpoint.encode())}.json", signed)
        return config.config_dir() / self._folder


def _tag(content: bytes) -> str:
    return sha256(content).hexdigest()[:12]
