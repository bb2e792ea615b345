"""A mixed load that notes what the server acknowledged, and afterwards holds it to that."""

import random
import threading
import time
from collections import Counter
from itertools import count

from hashee_sdk import AgentClient, HasheeError, UserClient
from tests.ops.probes import eventually, query
from tests.servers import connected_agent

SCOPE = "knowledge:read"


class Access:
    """A grant or a link, as its users know it."""

    def __init__(self, name, secret=None):
        self.name, self.secret = name, secret
        self.uses = 0
        self.revoked = False
        """Set once a revoke has returned."""


class Load:
    """Use it with `with`, then call `check`. Each kind of client has a thread, and takes turns at `urls`."""

    def __init__(self, server, urls=None, seed=0):
        self.server, self.urls, self.seed = server, urls or [server.url], seed
        self.account = server.account()
        self.made = connected_agent(self.account.client).made
        self.conversation = self.account.client.sessions()[0].id
        self.notes, self.messages, self.grants, self.links, self.events = [], [], [], [], []
        self.done, self.refusals, self.faults = Counter(), Counter(), []
        self._stopping, self._numbers, self._turns = threading.Event(), count(), count()
        self._listener = self._agent()

    def __enter__(self):
        steps = [self._write, self._grant, self._read, self._share, self._view, self._listen]
        self._threads = [threading.Thread(target=self._repeat, args=[step], daemon=True) for step in steps]
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *exception):
        self._stopping.set()
        self._listener.stop()
        for thread in self._threads:
            thread.join(60)
            assert not thread.is_alive()

    def await_progress(self):
        """Until every kind of work has succeeded once more."""
        before = self.done.copy()
        kinds = ("note", "message", "revoke", "read", "unshare", "view")
        eventually(lambda: self.faults or all(self.done[kind] > before[kind] for kind in kinds), 90)
        assert not self.faults

    def check(self, checkpoint=None):
        assert not self.faults
        person, agent = self._person(), self._agent()
        assert set(self.notes) <= {note["title"] for note in person.notes()}
        assert set(self.messages) <= {message["content"] for message in person.messages(self.conversation)}
        for grant in self.grants:
            actions = [row.action for row in person.access_log(grant_id=grant.name)]
            assert actions.count("read") >= grant.uses
            if grant.revoked:
                assert "read" not in actions[actions.index("revoked") :]
                assert not self._can_read(agent, grant)
        viewed = query(self.server, "SELECT object_id FROM audit_log WHERE action = 'READ'")
        views = Counter(name[:8] for (name,) in viewed)
        for link in self.links:
            assert views[link.secret[:8]] >= link.uses
            assert not (link.revoked and self._can_view(person, link))
        self._check_events()
        self.server.manage("audit", "verify", *(["--checkpoint", checkpoint] if checkpoint else []))

    def _check_events(self):
        [(last,)] = query(
            self.server, f"SELECT last_number FROM events_mailbox WHERE recipient_id = {self._hex}"
        )

        def heard_all():
            self.events += self._listener.events(idle_timeout=0.5)
            return self.events[-1].id >= last

        eventually(heard_all)
        assert [event.id for event in self.events] == list(range(1, last + 1))
        assert set(self.messages) <= {event.payload.get("content") for event in self.events}
        told = {event.payload["grant_id"] for event in self.events if event.type == "grant.revoked"}
        assert {grant.name for grant in self.grants if grant.revoked} <= told

    @property
    def _hex(self):
        return f"'{self.made.id.replace('-', '')}'"

    def _person(self):
        url = self.urls[next(self._turns) % len(self.urls)]
        return UserClient(url, token=self.account.token, vault_key=self.account.vault_key)

    def _agent(self):
        url = self.urls[next(self._turns) % len(self.urls)]
        return AgentClient(url, token=self.made.token, key=self.made.key)

    def _repeat(self, step):
        person, agent, dice = self._person(), self._agent(), random.Random(f"{self.seed}{step.__name__}")
        self._person()  # So that the next thread's clients go elsewhere.
        while not self._stopping.wait(dice.uniform(0, 0.03)):
            try:
                step(person, agent, dice)
            except HasheeError as error:
                self.refusals[error.code, "answered" if "database" in error.message else "silent"] += 1
                if error.code != "UNAVAILABLE":
                    self.faults.append(f"{step.__name__}: {error.code} {error.message}")
            except Exception as error:
                self.faults.append(f"{step.__name__}: {error!r}")

    def _write(self, person, agent, dice):
        text = f"text {next(self._numbers)}"
        person.add_notes([{"title": text, "body": "x" * dice.randrange(3000)}])
        self.notes.append(text)
        self.done["note"] += 1
        person.send(self.conversation, text)
        self.messages.append(text)
        self.done["message"] += 1

    def _grant(self, person, agent, dice):
        if self.grants and not (last := self.grants[-1]).revoked:
            time.sleep(dice.uniform(0, 0.4))
            person.revoke(last.name)
            last.revoked = True
            self.done["revoke"] += 1
        # One that an earlier turn left unanswered comes first.
        waiting = person.requests() or [
            agent.request_access(user_id=person.id, scopes=[SCOPE], reason="Load.")
        ]
        self.grants.append(Access(person.approve(waiting[0].id).id))

    def _read(self, person, agent, dice):
        self._use(self.grants, dice, "read", lambda grant: self._can_read(agent, grant))

    def _share(self, person, agent, dice):
        if self.links and not (last := self.links[-1]).revoked:
            time.sleep(dice.uniform(0, 0.4))
            person.revoke_share(last.name)
            last.revoked = True
            self.done["unshare"] += 1
        self.links.append(Access(self.conversation, person.share(self.conversation).token))

    def _view(self, person, agent, dice):
        self._use(self.links, dice, "view", lambda link: self._can_view(person, link))

    def _listen(self, person, agent, dice):
        for event in self._listener.events(idle_timeout=2):
            self.events.append(event)

    def _use(self, accesses, dice, kind, attempt):
        if not accesses:
            return
        access = accesses[-1] if dice.random() < 0.7 else dice.choice(accesses)
        was_revoked = access.revoked
        if attempt(access):
            access.uses += 1
            self.done[kind] += 1
            assert not was_revoked, f"A {kind} succeeded after its revoke had returned."

    def _can_read(self, agent, grant):
        read = {"user_id": self.account.id, "grant_id": grant.name, "scope": SCOPE, "limit": 5}
        return _unless("GRANT_REVOKED", lambda: agent.read_user_data(**read))

    def _can_view(self, person, link):
        return _unless("SHARE_NOT_FOUND", lambda: person.api.call("GET", f"/v1/share/{link.secret}"))


def _unless(code, attempt):
    try:
        attempt()
    except HasheeError as error:
        if error.code != code:
            raise
        return False
    return True
