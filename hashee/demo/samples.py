"""The demo's data. Everyone and everything here is made up."""

from typing import Any

ALICE_NOTES = [
    {
        "title": "Checkout latency",
        "body": "p99 fell from 840 ms to 210 ms once the tax lookup was cached.\n\n- Watch the hit rate on Monday.",
        "tags": ["work", "performance"],
    },
    {
        "title": "Planning for next quarter",
        "body": "Two bets: self-serve refunds, and retiring the old invoice service.",
        "tags": ["work", "planning"],
    },
    {
        "title": "One-to-one with Bob",
        "body": "He will take the on-call handbook. I owe him a review of the retry design.",
        "tags": ["work"],
    },
    {
        "title": "Dumplings",
        "body": "300 g flour, 160 ml warm water. Rest the dough for half an hour.\n\n韭菜和虾仁最好吃。",
        "tags": ["recipes"],
    },
    {"title": "Dentist", "body": "Thursday, 09:30. Bring the insurance card.", "tags": ["personal"]},
]

ALICE_BOOKMARKS = [
    {
        "title": "RFC 6962: Certificate Transparency",
        "url": "https://www.rfc-editor.org/rfc/rfc6962",
        "tags": ["work"],
    },
]

ALICE_CONTACTS = [
    {"name": "Bob Okafor", "email": "bob@example.org", "organization": "Example Shop", "tags": ["work"]},
    {"name": "Mei Lin", "phone": "+1 555 0142", "birthday": "--04-12", "tags": ["family"]},
]

BOB_NOTES = [
    {"title": "On-call handbook", "body": "The first draft covers paging and hand-over.", "tags": ["work"]},
    {
        "title": "Retry design",
        "body": "Back off with jitter, and give every charge an idempotency key.",
        "tags": ["work"],
    },
]

SESSION_TITLE = "Customers charged twice after a time-out"
SESSION: list[dict[str, Any]] = [
    {"role": "SYSTEM", "content": "You are a careful coding agent. This prompt is private."},
    {"role": "USER", "content": "Three customers were charged twice yesterday. Find out why, and fix it."},
    {
        "role": "ASSISTANT",
        "content": "I will start with how charges are retried.",
        "thinkingContent": "A retry without an idempotency key would explain it. This thought is private.",
        "toolCalls": [
            {
                "id": "search",
                "name": "shell",
                "arguments": {"command": "grep -rn 'retry' payments/"},
                "summary": "Searched payments/ for retries",
            }
        ],
    },
    {
        "role": "TOOL",
        "toolCallId": "search",
        "content": "payments/charge.py:41: @retry(attempts=3, on=Timeout)\n"
        "payments/.env:2: RETRY_DB_PASSWORD=made-up-4-the-demo",
    },
    {
        "role": "ASSISTANT",
        "content": "`charge()` is retried on a time-out, but the gateway may already have taken the first attempt.",
        "toolCalls": [
            {
                "id": "test",
                "name": "shell",
                "arguments": {"command": "pytest payments -q"},
                "summary": "Ran the payment tests",
            }
        ],
        "fileChanges": [
            {"path": "payments/charge.py", "type": "MODIFIED", "linesAdded": 6, "linesDeleted": 2},
            {"path": "payments/test_retry.py", "type": "CREATED", "linesAdded": 34, "linesDeleted": 0},
        ],
    },
    {"role": "TOOL", "toolCallId": "test", "content": "41 passed in 2.3s"},
    {"role": "USER", "content": "Good. What changes for each kind of failure?"},
    {
        "role": "ASSISTANT",
        "content": """\
Every attempt now carries the same idempotency key, so the gateway charges once:

```python
@retry(attempts=3, on=Timeout)
def charge(order: Order) -> Receipt:
    return gateway.charge(order.total, idempotency_key=f"order-{order.id}")
```

| Failure | Before | Now |
|---|---|---|
| Time-out before the gateway answers | Charged twice | Charged once |
| Card declined | No charge | No charge |
| Our worker restarts | Charged twice | Charged once |

The three customers still need a **refund**; I have not touched their orders.""",
    },
]
