"""The one error type, shared by the server, the clients and the CLI."""

STATUS_OF = {
    "INVALID_REQUEST": 400,
    "SESSION_KEY_REQUIRED": 400,
    "SESSION_KEY_INVALID": 400,
    "PUBLIC_LINKS_DISABLED": 400,
    "UNAUTHENTICATED": 401,
    "FORBIDDEN": 403,
    "GRANT_EXPIRED": 403,
    "GRANT_REVOKED": 403,
    "SCOPE_NOT_GRANTED": 403,
    "GRANT_NOT_FOUND": 404,
    "SHARE_NOT_FOUND": 404,
    "NOT_FOUND": 404,
    "METHOD_NOT_ALLOWED": 405,
    "CONFLICT": 409,
    "REQUEST_CLOSED": 409,
    "SHARE_MODE_CONFLICT": 409,
    "EXPORT_TOO_LARGE": 413,
    "PAYLOAD_TOO_LARGE": 413,
    "RATE_LIMITED": 429,
    "INTERNAL_ERROR": 500,
    "UNAVAILABLE": 503,
    # What a client finds out for itself carries the status that a server would have given.
    "KEY_INVALID": 400,
    "VERIFICATION_FAILED": 400,
    "TIMEOUT": 408,
    "PEER_KEY_CHANGED": 409,
}


class HasheeError(Exception):
    """A refusal: a stable `code`, its HTTP `status`, and a `message` for people."""

    def __init__(
        self, code: str, message: str, *, status: int | None = None, retry_after: int | None = None
    ) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.status = status or STATUS_OF[code]
        self.retry_after = retry_after

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"
