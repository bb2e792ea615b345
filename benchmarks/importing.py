"""Time `hashee import` against a real server: each input once, then again unchanged.

Run from the project's root: python -m benchmarks.importing [notes] [chatgpt] [deep] [contacts] [takeout]
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from uuid import UUID

from tests.servers import Server

HASHEE = Path(sys.executable).with_name("hashee")
RANDOM = random.Random(6)
WORDS = [
    *("".join(RANDOM.choices("etaoinshrdlucmfw", k=RANDOM.randint(2, 9))) for _ in range(5_000)),
    *("数据", "naïve", "`code`", "token", "https://example.org/a", "**bold**", "\n\n", "\n- "),
]


def prose(words):
    return " ".join(RANDOM.choices(WORDS, k=words))


def notes(folder):
    """10,000 notes in 100 folders, with front matter and inline tags; every fifth has a code block."""
    for number in range(10_000):
        path = folder / "notes" / f"topic {number % 100}" / f"Note {number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        code = "\n\n```c\n#include <stdio.h>\n```\n" * (number % 5 == 0)
        front = f"---\ntags: [work, t{number % 40}]\ncreated: 2026-01-02\n---\n"
        path.write_text(f"{front}# Note {number}\n\n{prose(150)} #idea{code}", encoding="utf-8")
    return folder / "notes"


def conversation(length, answer_words):
    """Shaped like a real export, bookkeeping fields included."""
    ids = [str(UUID(int=RANDOM.getrandbits(128))) for _ in range(length + 1)]
    began = 1_700_000_000 + RANDOM.randrange(10**7)
    mapping = {}
    for at, node in enumerate(ids[:-1]):
        role = ("user", "assistant")[at % 2]
        content = {"content_type": "text", "parts": [prose(answer_words if at % 2 else 40)]}
        if at % 10 == 9 and at < length - 1:
            content = {"content_type": "thoughts", "thoughts": [{"summary": "Plan", "content": prose(80)}]}
        message = {
            "id": node,
            "author": {"role": role, "name": None, "metadata": {}},
            "create_time": began + at,
            "update_time": None,
            "content": content,
            "status": "finished_successfully",
            "end_turn": True,
            "weight": 1.0,
            "metadata": {"model_slug": "gpt-4o", "request_id": node, "citations": [], "message_type": None},
            "recipient": "all",
        }
        children = ids[at + 1 : at + 2] * (at < length - 1)
        mapping[node] = {
            "id": node,
            "message": message,
            "parent": ids[at - 1] if at else None,
            "children": children,
        }
    times = {"create_time": began, "update_time": began + length}
    return {"id": ids[-1], "title": prose(4), **times, "mapping": mapping, "current_node": ids[-2]}


def chatgpt(folder):
    """A ZIP whose conversations.json holds 200 MB."""
    path = folder / "chatgpt.zip"
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w") as file,
    ):
        size = 0
        while size < 200_000_000:
            chat = conversation(2 * RANDOM.randint(1, 20), RANDOM.randint(100, 500))
            size += file.write((b", " if size else b"[") + json.dumps(chat).encode())
        file.write(b"]")
    return path


def deep(folder):
    """One chat, 20,000 messages deep."""
    path = folder / "deep.json"
    path.write_text(json.dumps([conversation(20_000, 100)]))
    return path


def contacts(folder):
    """10,000 vCards."""
    path = folder / "contacts.vcf"
    card = "BEGIN:VCARD\nVERSION:3.0\nFN:Person {0}\nN:{0};Person;;;\n"
    card += "EMAIL;TYPE=WORK:p{0}@example.org\nEND:VCARD\n"
    path.write_text("".join(map(card.format, range(10_000))))
    return path


def timed(env, *arguments):
    """Seconds, a line with the command's own CPU time and peak memory too, and what it said."""
    began = time.perf_counter()
    with subprocess.Popen([HASHEE, *arguments], env=env, stdout=subprocess.PIPE, text=True) as process:
        said = process.stdout.read().strip()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, said
    seconds = time.perf_counter() - began
    memory = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return (
        seconds,
        f"{seconds:6.2f} s ({usage.ru_utime + usage.ru_stime:5.2f} s CPU, {memory:3.0f} MiB)",
        said,
    )


def main(chosen):
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch) / "server") as server:
        folder, account = Path(scratch), server.account()
        login = {
            "HASHEE_URL": server.url,
            "HASHEE_TOKEN": account.token,
            "HASHEE_VAULT_KEY": account.vault_key,
        }
        env = os.environ | login | {"HASHEE_CONFIG_DIR": str(folder / "config")}
        print(f"--help    {min(timed(env, '--help')[0] for _ in range(5)) * 1000:.0f} ms")
        for make in (notes, chatgpt, deep, contacts):
            if chosen and make.__name__ not in chosen:
                continue
            # Made in another process: a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as maker:
                path = maker.submit(make, folder).result()
            first, cost, said = timed(env, "import", path)
            again, cost_again, said_again = timed(env, "import", path)
            assert said_again.startswith("Imported: nothing."), said_again
            print(f"{make.__name__:9} {cost}  again {cost_again} {again / first:4.0%}  {said}", flush=True)
        if not chosen or "takeout" in chosen:
            _, cost, said = timed(env, "takeout", folder / "takeout")
            print(f"takeout   {cost}  {said.partition(', and')[0]}")


if __name__ == "__main__":
    main(sys.argv[1:])
