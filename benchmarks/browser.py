"""What a person waits for in Chromium, on a small and a large account: `python -m benchmarks.browser`.

Each time runs to the end of the frame that shows the result. "Cold" is a browser's first visit to a page.
"""

import argparse
import json
import os
import random
import statistics
import tempfile
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlencode

from benchmarks.wide.account import awkward_sessions
from tests.browser import driving
from tests.servers import Server, connected_agent

ACCOUNTS = {"small": (100, 10, 10, 20), "large": (100_000, 10_000, 5_000, 10_000)}
"""Notes, contacts, sessions, and messages in the long session."""
WATCH = Path(__file__).with_name("browser_watch.js").read_text(encoding="utf-8")
PATIENCE_MS = 60_000
PAUSE_MS = 300
"""Between steps, as a person makes one, so that one step's end is not timed as the next one's start."""

ROWS, TURNS, ALL = ["#rows li"], ["#transcript .turn"], ["main > [aria-busy=false]"]
_TYPE = """(field, value) =>
    Object.assign(document.querySelector(field), {value}).dispatchEvent(new Event("input"))"""
_CLICK = "(button) => document.querySelector(button).click()"


def fill(person, notes, contacts, sessions, messages):
    """Give back what a round needs to know of the account."""
    client, chance = person.client, random.Random(1)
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
    client.add_contacts([{"name": "The needle", "organization": "zqx"}])
    client.add_contacts({"name": prose(2), "email": f"p{n}@example.org"} for n in range(contacts - 1))
    client.create_session("The needle zqx")
    awkward, inputs = {}, awkward_sessions()
    inputs["1,000 tool calls, each after a remark"] = [
        {"content": prose(15)} | message for message in inputs["1,000 tool calls"]
    ]
    for name, turns in inputs.items():
        awkward[name] = client.create_session(name).id
        client.append_messages(awkward[name], turns)
    talk = connected_agent(client).conversation_with(person.id)
    client.send(talk, "Hello.")
    for _ in range(sessions):
        session = client.create_session(prose(5))
    turns = [{"role": ("USER", "ASSISTANT")[n % 2], "content": prose(60)} for n in range(messages - 1)]
    client.append_messages(session.id, [*turns, {"role": "ASSISTANT", "content": "The last word."}])
    client.rename_session(session.id, "The long one")
    made = {"long": session.id, "talk": talk, "awkward": awkward}
    return made | {"login": person.login, "key": person.vault_key}


class Round:
    """One new browser's way through an account."""

    def __init__(self, browser, server, account):
        self.account, self.times = account, {}
        self.page = driving.new_page(browser, server, account)
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.add_init_script(WATCH)

    def visit(self, path, signs):
        """`signs` names what to wait for. The query carries them, so that the watch starts with the page."""
        self.page.wait_for_timeout(PAUSE_MS)
        with self.page.expect_console_message(lambda line: line.text.startswith("shown ")) as line:
            self.page.goto(f"{path}?{urlencode({'signs': json.dumps(signs)})}", wait_until="commit")
        self.times |= json.loads(line.value.text.removeprefix("shown "))

    def act(self, script, arguments, signs):
        self.page.wait_for_timeout(PAUSE_MS)
        timed = f"([given, signs]) => timed(() => ({script})(...given), signs)"
        self.times |= self.page.evaluate(timed, [arguments, signs])

    def search(self, what):
        self.act(_TYPE, ["#search", "e"], {f"{what}: search for a common letter": ROWS})
        needle = ["#rows li:only-child", "The needle"]
        self.act(_TYPE, ["#search", "zqx"], {f"{what}: search for a rare word": needle})

    def listing(self, what, path, heats=("cold", "warm")):
        for heat in heats:
            self.visit(path, {f"{what}: first rows, {heat}": ROWS, f"{what}: all searchable, {heat}": ALL})
            self.search(what)

    def unlock(self):
        self.visit("/contacts/", {"First visit, to the question for the key": ["#gate:not([hidden])"]})
        self.act(_TYPE, ["#vault-key", self.account.key], {})
        signs = {"Unlock, to the first contacts": ROWS, "Unlock, to all contacts": ALL}
        self.act(_CLICK, ["#gate .primary"], signs)

    def sessions(self):
        account = self.account
        for heat in ("cold", "warm"):
            signs = {f"Open the long session, {heat}": [*TURNS, "The last word."]}
            self.visit(f"/sessions/{account.long}/", signs)
        self.act(_CLICK, ["#earlier button"], {"Load earlier messages": [*TURNS, "", 11]})
        for name, session in account.awkward.items():
            signs = {f"Open a session: {name}": TURNS}
            if name.startswith("1,000"):
                signs[f"All steps are verified: {name}"] = [".step", "", 1000]
            self.visit(f"/sessions/{session}/", signs)
            if name == "1,000 tool calls":
                self.act(_CLICK, [".more > summary"], {"Unfold the calls": [".more[open] .step", "step999"]})
            elif name == "a 2 MB result":
                self.act(_CLICK, [".step > summary"], {"Unfold the result": [".step .result"]})
        self.visit(f"/sessions/{account.talk}/", {"Open a session with an agent": TURNS})
        words = f"Message {random.random()}"
        self.act(_TYPE, ["#composer textarea", words], {})
        self.act(_CLICK, ["#composer .primary"], {"Send a message, until it shows": [*TURNS, words]})

    def run(self):
        self.unlock()
        self.listing("Contacts", "/contacts/", ["warm"])
        self.listing("Sessions", "/sessions/")
        self.sessions()
        self.listing("Notes", "/notes/")
        self.page.context.close()
        return self.times


def account_in(folder, server, name):
    kept = folder / f"{name}.json"
    if not kept.exists():
        kept.write_text(json.dumps(fill(next(driving.people(server)), *ACCOUNTS[name])))
    return SimpleNamespace(**json.loads(kept.read_text()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="*", choices=ACCOUNTS, default=list(ACCOUNTS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="keep the accounts here for the next run (SQLite)")
    options, results = parser.parse_args(), []
    with (
        tempfile.TemporaryDirectory() as temporary,
        Server(options.folder or temporary, HASHEE_RATE_LIMIT="0") as server,
        driving.chromium() as browser,
    ):
        os.environ["HASHEE_CONFIG_DIR"] = str(Path(temporary, "config"))
        database = "PostgreSQL" if server.postgres else "SQLite"
        print(f"Chromium {browser.version}, {database}, median of {options.rounds}\n")
        for name in options.sizes:
            sizes = "{:,} notes, {:,} contacts, {:,} sessions, {:,} messages in the long one"
            print(f"{name}: {sizes.format(*ACCOUNTS[name])}", flush=True)
            account = account_in(server.folder, server, name)
            results.append([Round(browser, server, account).run() for _ in range(options.rounds)])
    print(f"\n| | {' | '.join(options.sizes)} |\n|---|{'--:|' * len(options.sizes)}")
    for step in results[0][0]:
        cells = (f"{statistics.median(times[step] for times in rounds):,.0f} ms" for rounds in results)
        print(f"| {step} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
