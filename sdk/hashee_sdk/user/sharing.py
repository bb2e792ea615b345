"""Links and exports. Each lends the server one session's key, for one request."""

from hashee_sdk.formats.keys import SESSION_KEY_PREFIX
from hashee_sdk.results import Share
from hashee_sdk.user.sessions import SessionsApi, session_path


class SharingApi(SessionsApi):
    def session_key(self, session_id: str) -> str:
        """The value of the Hashee-Session-Key header."""
        return SESSION_KEY_PREFIX + self._channel_of(session_id).content_key.hex()

    def share(self, session_id: str, *, public_days: int | None = None) -> Share:
        """The session's link, made if there is none. With `public_days`, it needs no login and then expires."""
        body = {} if public_days is None else {"publicLink": True, "expiresInDays": public_days}
        return Share.parse(self.api.call("POST", _path(session_id), body, headers=self._lend(session_id)))

    def get_share(self, session_id: str) -> Share | None:
        data = self.api.call("GET", _path(session_id), headers=self._lend(session_id))
        return data and Share.parse(data)

    def refresh_share(self, session_id: str) -> Share:
        """Let the link show the session as it is now."""
        return Share.parse(self.api.call("PUT", _path(session_id), headers=self._lend(session_id)))

    def revoke_share(self, session_id: str) -> None:
        self.api.call("DELETE", _path(session_id))

    def export_markdown(self, session_id: str, *, full: bool = False, language: str | None = None) -> str:
        """Goal, conclusion, key steps and file changes; with `full`, the whole conversation too."""
        headers = self._lend(session_id) | ({"Accept-Language": language} if language else {})
        query = {"detail": "full" if full else None}
        return self.api.request(
            "GET", f"{session_path(session_id)}/export/markdown", query=query, headers=headers
        ).text

    def _lend(self, session_id: str) -> dict[str, str]:
        return {"Hashee-Session-Key": self.session_key(session_id)}


def _path(session_id: str) -> str:
    return f"{session_path(session_id)}/share"
