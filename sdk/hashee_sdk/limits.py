"""Every limit on input. The server enforces them; clients check first, to refuse sooner."""

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB

REQUEST_BYTES = 48 * MIB
"""One HTTP request body. It holds the largest item, in base64."""
ITEM_BYTES = 16 * MIB
"""One sealed note or message, images included; its private part may be as large again."""
IMAGE_BYTES = 8 * MIB
BATCH_ITEMS = 500
"""Items written in one transaction, so that SQLite's only writer is soon free again."""
BATCH_BYTES = 4 * MIB
"""Clients cut batches, and the server cuts pages, near this size."""
WRAP_BATCH = 2_000
TAGS = 200
"""On one item, one filter or one narrowed scope."""
NESTING = 100
"""Depth of JSON in a message."""
NAME_CHARS = 80
REASON_CHARS = 2_000
OPEN_REQUESTS = 20
"""Unanswered requests from one agent to one person."""
DURATION_DAYS = 365
LOOKBACK_DAYS = 36_500
REQUEST_TIMEOUT_S = 30 * 86_400
PAGE_ITEMS = 1_000
PAGE_ROUNDS = 50
PUBLIC_LINK_DAYS = 365
EXPORT_BYTES = 5 * MIB
EXPORT_STEPS = 500
ARCHIVE_BYTES = 20 * GIB
"""The unpacked size of an imported ZIP."""
