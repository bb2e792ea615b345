"""Opening many items at once. Most of the time goes on checking signatures, which libsodium does without the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Sealed = TypeVar("Sealed")
Opened = TypeVar("Opened")

_MOST_THREADS = 4
_WORTH_A_THREAD = 100


def open_each(open_one: Callable[[Sealed], Opened], items: Sequence[Sealed]) -> list[Opened]:
    """In order. If any fails to open, none is given back."""
    threads = min(os.cpu_count() or 1, _MOST_THREADS, len(items) // _WORTH_A_THREAD)
    if threads < 2:
        return list(map(open_one, items))
    share = -(-len(items) // threads)
    with ThreadPoolExecutor(threads) as pool:
        runs = pool.map(lambda at: list(map(open_one, items[at : at + share])), range(0, len(items), share))
        return [opened for run in runs for opened in run]
