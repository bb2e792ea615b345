"""Approval in Chromium, from the click to the agent's event: `python -m benchmarks.approval [ITEMS ...]`."""

import os
import queue
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

from tests.browser import driving
from tests.servers import Server, connected_agent

ROUNDS = 5
TARGETS_S = {100: 0.5, 10_000: 5.0}

_WATCH = """
    addEventListener("click", () => { window.clickedAt = Date.now() }, true);
    window.steps = new Set();
    const bar = document.querySelector("progress");
    const note = () => bar.checkVisibility() && steps.add(bar.value);
    new MutationObserver(note).observe(bar, {attributes: true});
"""


def measure(browser, server, person, items):
    notes = ({"title": f"Note {n}", "body": f"{n} " * 100, "tags": [f"tag{n % 20}"]} for n in range(items))
    person.client.add_notes(notes)
    bot, heard = connected_agent(person.client), queue.SimpleQueue()
    bot.add_event_handler(lambda event: event.type == "artifact_response" and heard.put((time.time(), event)))
    listener = threading.Thread(target=bot.run, daemon=True)
    listener.start()
    page = driving.new_page(browser, server, person)
    driving.open_unlocked(page, person, "/contacts/")

    seconds = []
    for _ in range(ROUNDS):
        page.goto(bot.request_access(user_id=person.id, scopes=["knowledge:read"], reason="To be timed.").url)
        page.evaluate(_WATCH)
        page.get_by_role("button", name="Approve").click()
        arrived, event = heard.get(timeout=300)
        seconds.append(arrived - page.evaluate("clickedAt") / 1000)
        grant_id = event.payload["payload"]["grant_id"]
        read = bot.iter_user_data(user_id=person.id, grant_id=grant_id, scope="knowledge:read")
        assert sum(1 for _ in read) == items
        person.client.revoke(grant_id)
    steps = page.evaluate("steps.size")
    page.context.close()
    bot.stop()
    listener.join()
    return seconds, steps


def main():
    missed = False
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, driving.chromium() as browser:
        os.environ["HASHEE_CONFIG_DIR"] = str(Path(folder, "config"))
        people = driving.people(server)
        print(
            f"Chromium {browser.version}, {'PostgreSQL' if server.postgres else 'SQLite'}, {ROUNDS} rounds\n"
        )
        print("| Items | Median | Slowest | Target | Steps of the progress bar |\n|--:|--:|--:|--:|--:|")
        for items in map(int, sys.argv[1:] or TARGETS_S):
            seconds, steps = measure(browser, server, next(people), items)
            target = TARGETS_S.get(items)
            missed |= bool(target) and max(seconds) >= target
            cells = [
                f"{items:,}",
                f"{statistics.median(seconds):.2f} s",
                f"{max(seconds):.2f} s",
                f"{target} s" if target else "",
                steps,
            ]
            print("|", " | ".join(map(str, cells)), "|", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
