"""What a person waits for in Chromium, on a small and a large account: `python -m benchmarks.browser`."""

import os
import random
import statistics
import tempfile
from pathlib import Path

from tests.browser import driving
from tests.servers import Server

ROUNDS = 3
ACCOUNTS = {"small": (100, 10, 20), "large": (100_000, 5_000, 10_000)}
"""Notes, sessions, and messages in the long session."""

_SHOWN = """([selector, words]) =>
    [...document.querySelectorAll(selector)].some((each) => each.textContent.includes(words))
    && performance.now()
"""
_TYPE = """async (words) => {
    const [field, began] = [document.querySelector("#search"), performance.now()];
    field.value = words;
    field.dispatchEvent(new Event("input"));
    await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
    return performance.now() - began;
}"""


def fill(client, notes, sessions, messages):
    """Give back the long session's id."""
    chance = random.Random(1)
    vocabulary = ["".join(chance.choices("etaoinshrdlucmfw", k=chance.randint(2, 9))) for _ in range(20_000)]

    def prose(words):
        return " ".join(chance.choices(vocabulary, k=words))

    client.add_notes([{"title": "The needle", "body": "zqx"}])
    client.add_notes(
        {
            "title": prose(4),
            "body": prose(chance.randint(10, 150)),
            "tags": chance.choices(vocabulary[:200], k=2),
        }
        for _ in range(notes - 1)
    )
    for _ in range(sessions):
        session = client.create_session(prose(5))
    turns = [{"role": ("USER", "ASSISTANT")[n % 2], "content": prose(60)} for n in range(messages - 1)]
    client.append_messages(session.id, [*turns, {"role": "ASSISTANT", "content": "The last word."}])
    client.rename_session(session.id, "The long one")
    return session.id


def shown(page, selector, words=""):
    """Milliseconds from the start of the page's loading until it shows this."""
    return page.wait_for_function(_SHOWN, arg=[selector, words], timeout=300_000).json_value()


def one_round(browser, server, person, session_id):
    page, times = driving.new_page(browser, server, person), {}
    page.goto("/contacts/", wait_until="commit")
    times["First visit, to the question for the key"] = shown(page, "#gate:not([hidden])")
    began = page.evaluate("performance.now()")
    driving.unlock(page, person.vault_key)
    times["Unlock"] = shown(page, "#empty:not([hidden])") - began
    for name, path, selector, words in [
        ("Session list", "/sessions/", "main", "The long one"),
        ("Open the long session", f"/sessions/{session_id}/", "main", "The last word."),
        ("Notes, first rows", "/notes/", "#rows li", ""),
    ]:
        page.goto(path, wait_until="commit")
        times[name] = shown(page, selector, words)
    times["Notes, all decrypted and searchable"] = shown(page, "#records[aria-busy=false]")
    times["Search for a common letter"] = page.evaluate(_TYPE, "e")
    times["Search for a rare word"] = page.evaluate(_TYPE, "zqx")
    assert page.locator("#rows [data-slot=title]").all_inner_texts() == ["The needle"]
    page.context.close()
    return times


def main():
    results = []
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, HASHEE_RATE_LIMIT="0") as server,
        driving.chromium() as browser,
    ):
        os.environ["HASHEE_CONFIG_DIR"] = str(Path(folder, "config"))
        database = "PostgreSQL" if server.postgres else "SQLite"
        print(f"Chromium {browser.version}, {database}, median of {ROUNDS}\n")
        for (name, sizes), person in zip(ACCOUNTS.items(), driving.people(server), strict=False):
            print(
                "{}: {:,} notes, {:,} sessions, {:,} messages in the long one".format(name, *sizes),
                flush=True,
            )
            session_id = fill(person.client, *sizes)
            results.append([one_round(browser, server, person, session_id) for _ in range(ROUNDS)])
    print(f"\n| | {' | '.join(ACCOUNTS)} |\n|---|--:|--:|")
    for step in results[0][0]:
        cells = (f"{statistics.median(times[step] for times in rounds):,.0f} ms" for rounds in results)
        print(f"| {step} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
