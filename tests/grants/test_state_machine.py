"""The real server and clients against a plain model of who may read what."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.db import transaction
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    initialize,
    multiple,
    rule,
    run_state_machine_as_test,
)

from grants import asking, ending
from hashee_sdk import HasheeError
from tests import cast
from tests.grants.helpers import KNOWLEDGE

OWN, ALL = "conversations:read", "conversations:read.all"
SCOPES = st.sampled_from([KNOWLEDGE, KNOWLEDGE, OWN, ALL])
TAGS = st.frozensets(st.sampled_from("xyz"), max_size=2)
BOTS = st.sampled_from([0, 1])
DAY = timedelta(days=1)


@dataclass
class Thing:
    text: str
    written_at: datetime
    tags: frozenset = frozenset()
    bot: int | None = None
    """None for a note."""


@dataclass
class Scope:
    ends_at: datetime | None
    since: datetime
    tags: frozenset
    one_pass_over: set | None
    revoked: bool = False


@dataclass
class Holding:
    bot: int
    scopes: dict
    id: str = ""
    log: list = field(default_factory=list)


class Grants(RuleBasedStateMachine):
    requests, grants, notes = Bundle("requests"), Bundle("grants"), Bundle("notes")
    outcomes = set()

    def __init__(self):
        super().__init__()
        self.rollback = transaction.atomic()
        self.rollback.__enter__()
        self.now = datetime(2027, 1, 1, tzinfo=UTC)
        self.travel = time_machine.travel(self.now, tick=False)
        self.clock = self.travel.start()
        self.alice = cast.person()
        self.bots = [cast.agent_of(self.alice, name) for name in "AB"]
        self.things, self.holdings, self.answered, self.written = {}, [], set(), 0

    def teardown(self):
        try:
            for holding in self.holdings:
                rows = self.alice.access_log(grant_id=holding.id)
                assert [row.number for row in rows] == list(range(1, len(rows) + 1))
                assert [
                    (row.action, row.item_count) for row in rows if row.action in ("read", "denied")
                ] == holding.log
                ended = [row.scope for row in rows if row.action in ("revoked", "expired")]
                assert len(ended) == len(set(ended))
        finally:
            self.travel.stop()
            transaction.set_rollback(True)
            self.rollback.__exit__(None, None, None)

    def text(self):
        self.written += 1
        return f"text {self.written}"

    def covers(self, holding, scope_id, thing):
        scope = holding.scopes[scope_id]
        if scope.one_pass_over is not None and thing.text not in scope.one_pass_over:
            return False
        if scope_id == KNOWLEDGE:
            return thing.bot is None and (not scope.tags or scope.tags & thing.tags)
        return (
            thing.bot is not None
            and thing.written_at >= scope.since
            and (scope_id == ALL or thing.bot == holding.bot)
        )

    def refusal(self, holding, bot, scope_id):
        if bot != holding.bot:
            return "GRANT_NOT_FOUND"
        if not (scope := holding.scopes.get(scope_id)):
            return "SCOPE_NOT_GRANTED"
        if scope.revoked:
            return "GRANT_REVOKED"
        return "GRANT_EXPIRED" if scope.ends_at and self.now >= scope.ends_at else None

    @initialize(target=grants, days=st.sampled_from([0, 3, -1]), tags=TAGS)
    def begin(self, days, tags):
        for each in ("x", "y", "xy", ""):
            self.write_note(frozenset(each))
        self.say(0, 0)
        self.say(1, 1)
        return self.approve(self.request(0, {KNOWLEDGE: days, (OWN if tags else ALL): 1}), tags)

    @rule(target=notes, tags=TAGS)
    def write_note(self, tags):
        thing = Thing(self.text(), self.now, tags)
        [note_id] = self.alice.add_notes([{"title": thing.text, "body": "", "tags": sorted(tags)}])
        self.things[note_id] = thing
        return note_id

    @rule(note_id=notes, tags=TAGS, delete=st.booleans())
    def change_note(self, note_id, tags, delete):
        if delete:
            self.alice.delete_notes([note_id])
            self.things.pop(note_id, None)
        elif note_id in self.things:
            thing = self.things[note_id] = Thing(self.text(), self.now, tags)
            self.alice.update_note(note_id, title=thing.text, tags=sorted(tags))

    @rule(bot=BOTS, days_ago=st.sampled_from([0, 1, 5, 9]))
    def say(self, bot, days_ago):
        thing = Thing(self.text(), self.now - days_ago * DAY, bot=bot)
        message = {"role": "USER", "content": thing.text, "createdAt": thing.written_at}
        self.alice.append_messages(self.bots[bot].conversation_id, [message])
        self.things[thing.text] = thing

    @rule(target=requests, bot=BOTS, days=st.dictionaries(SCOPES, st.sampled_from([0, 1, 3, -1]), min_size=1))
    def request(self, bot, days):
        scopes = [{"id": scope_id, "duration_days": each} for scope_id, each in days.items()]
        return (
            self.bots[bot].request_access(user_id=self.alice.id, scopes=scopes, reason="Why not."),
            bot,
            days,
        )

    @rule(target=grants, asked=requests, tags=TAGS)
    def approve(self, asked, tags):
        request, bot, days = asked
        choices, scopes = [], {}
        for scope_id, each in days.items():
            narrowed = tags if scope_id == KNOWLEDGE else frozenset()
            choices.append({"id": scope_id, "duration_days": each, "tags": sorted(narrowed) or None})
            existing = {thing.text for thing in self.things.values()} if each == 0 else None
            ends_at = None if each == -1 else self.now + max(each, 1) * DAY
            scopes[scope_id] = Scope(ends_at, self.now - (each if each > 0 else 7) * DAY, narrowed, existing)
        if request.id in self.answered or self.now >= request.expires_at:
            with cast.refused("REQUEST_CLOSED"):
                self.alice.approve(request.id, scopes=choices)
            return multiple()
        self.answered.add(request.id)
        self.holdings.append(Holding(bot, scopes, self.alice.approve(request.id, scopes=choices).id))
        return self.holdings[-1]

    @rule(holding=grants, scope_id=SCOPES, bot=st.sampled_from([0, 0, 0, 1]))
    def read(self, holding, scope_id, bot):
        refusal = self.refusal(holding, bot, scope_id)
        self.outcomes.add(refusal)
        try:
            page = self.bots[bot].read_user_data(
                user_id=self.alice.id, grant_id=holding.id, scope=scope_id, limit=1000
            )
            got = sorted(item.get("title") or item["content"] for item in page), page.pending
        except HasheeError as error:
            got = error.code
        if refusal:
            assert got == refusal
            holding.log += [("denied", None)] * (bot == holding.bot)
            return
        expected = sorted(
            thing.text for thing in self.things.values() if self.covers(holding, scope_id, thing)
        )
        assert got == (expected, 0)
        holding.log.append(("read", len(expected)))
        if holding.scopes[scope_id].one_pass_over is not None:
            holding.scopes[scope_id].ends_at = self.now

    @rule(holding=grants)
    def read_everything(self, holding):
        for scope_id in (KNOWLEDGE, OWN, ALL):
            self.read(holding, scope_id, holding.bot)

    @rule(hours=st.sampled_from([1, 23, 24, 48]), housekeeping=st.booleans())
    def wait(self, hours, housekeeping):
        self.now += timedelta(hours=hours)
        self.clock.move_to(self.now)
        if housekeeping:
            ending.expire_due()
            asking.lapse_due()
            ending.purge_wraps()

    @rule(holding=grants, scope_id=st.none() | SCOPES, by_agent=st.booleans())
    def end(self, holding, scope_id, by_agent):
        if scope_id and scope_id not in holding.scopes:
            return
        (self.bots[holding.bot].release if by_agent else self.alice.revoke)(holding.id, scope=scope_id)
        for each in [scope_id] if scope_id else holding.scopes:
            if not self.refusal(holding, holding.bot, each):
                holding.scopes[each].revoked = True


@pytest.mark.slow
def test_the_server_agrees_with_a_plain_model(db):
    run_state_machine_as_test(Grants, settings=settings(max_examples=15, stateful_step_count=30))
    assert Grants.outcomes == {None, "GRANT_NOT_FOUND", "SCOPE_NOT_GRANTED", "GRANT_REVOKED", "GRANT_EXPIRED"}
