"""Seeded text of realistic shapes, the same for Hashee and its peers."""

import random

_TEXT = (
    "the cache layer retries each request after a timeout while workers drain their queue and report latency "
    "to whoever owns this service so we should measure before changing schema indexes or deployment order"
)
WORDS = _TEXT.split()
CODE = """```python
def attempt_{}(job):
    for pause in (1, 2, 4):
        if job.run(timeout=pause):
            return True
```

"""


def prose(seed, size):
    choose = random.Random(seed).choices
    return " ".join(choose(WORDS, k=size // 3))[:size]


def notes(count, size=1000):
    return [{"title": f"Note {n}", "body": prose(n, size), "tags": [f"tag{n % 10}"]} for n in range(count)]


def chat(count, seed=0):
    """Questions, and answers of about 1 KB in Markdown, every other one with a block of code."""
    messages = []
    for n in range(count):
        at = seed * 100_000 + n
        if n % 2 == 0:
            messages.append({"role": "USER", "content": f"Question {n}: {prose(at, 150)}?"})
            continue
        code = CODE.format(at)
        points = "".join(f"- **Step {step}:** {prose(at + step, 80)}\n" for step in range(3))
        messages.append(
            {
                "role": "ASSISTANT",
                "content": f"{prose(at, 450)}\n\n{points}\n{code * (n % 4 == 1)}{prose(-at, 150)}",
            }
        )
    return messages
