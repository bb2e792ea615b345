"""Events from a real server."""

import threading
import time

import anyio
import pytest

from hashee_sdk import AgentClient, AsyncAgentClient
from tests.cast import refused
from tests.servers import Server, connected_agent, granted


@pytest.fixture(scope="module")
def account(server):
    return server.account()


@pytest.fixture
def alice(account):
    return account.client


@pytest.fixture
def bot(alice):
    agent = connected_agent(alice)
    agent.conversation_id = agent.conversation_with(alice.id)
    return agent


def restarted(bot, kind=AgentClient):
    return kind(bot.api.url, token=bot.made.token, key=bot.made.key)


def texts(events, count):
    """The next `count` messages. Waiting for them, not for silence, keeps this quick and steady."""
    messages = (event.payload["content"] for event in events if event.type == "message.new")
    return [next(messages) for _ in range(count)]


def test_events_come_in_order_with_their_payloads(alice, bot):
    alice.send(bot.conversation_id, "line\u2028break 你好")
    grant = granted(alice, bot, "knowledge:read")
    alice.revoke(grant.id)

    events = list(bot.events(idle_timeout=1.5))

    assert [event.type for event in events] == [
        "relation.established",
        "message.new",
        "artifact_response",
        "grant.revoked",
    ]
    assert {event.sender_id for event in events} == {alice.id}
    assert (events[1].payload["conversation_id"], events[1].payload["content"]) == (
        bot.conversation_id,
        "line\u2028break 你好",
    )
    assert list(restarted(bot).events(idle_timeout=0.5)) == []


def test_a_restart_resumes_at_the_event_that_was_in_hand(alice, bot):
    alice.append_messages(bot.conversation_id, [{"role": "USER", "content": str(n)} for n in range(230)])
    assert texts(bot.events(idle_timeout=20), 3) == ["0", "1", "2"]
    bot.close()
    assert texts(restarted(bot).events(idle_timeout=20), 228) == [str(n) for n in range(2, 230)]


def test_a_second_loop_goes_on_where_the_first_broke_off(alice, bot):
    for text in "ab":
        alice.send(bot.conversation_id, text)
    assert texts(bot.events(idle_timeout=20), 1) + texts(bot.events(idle_timeout=20), 1) == ["a", "b"]


def test_an_agent_gets_neither_retracted_nor_superseded_nor_acknowledged_messages(alice, bot):
    alice.delete_message(bot.conversation_id, alice.send(bot.conversation_id, "oops"))
    alice.edit_message(bot.conversation_id, alice.send(bot.conversation_id, "draft"), "final")
    with bot:
        [event] = [event for event in bot.events(idle_timeout=1.5) if event.type == "message.new"]
    assert (event.payload["content"], event.payload["edited"]) == ("final", True)
    with refused("NOT_FOUND"):
        restarted(bot).api.call("GET", f"/v1/events/{event.id}/message")
    with refused("FORBIDDEN"):
        restarted(bot).api.call("GET", f"/v1/sessions/{bot.conversation_id}/messages")


def test_a_handler_that_raises_stops_nothing(alice, bot, caplog):
    seen = []
    bot.add_event_handler(lambda event: 1 / 0)

    @bot.add_event_handler
    def remember(event):
        seen.append(event.type)
        if event.type == "message.new":
            bot.stop()

    alice.send(bot.conversation_id, "hello")
    bot.run(idle_timeout=20)
    assert seen == ["relation.established", "message.new"]
    assert "ZeroDivisionError" in caplog.text


def test_stop_ends_a_waiting_run_from_another_thread(bot):
    arrived = threading.Event()
    bot.add_event_handler(lambda event: arrived.set())
    running = threading.Thread(target=bot.run, daemon=True)
    running.start()
    assert arrived.wait(20)
    time.sleep(0.2)
    bot.stop()
    running.join(10)  # A heartbeat would wake it only after 15 s.
    assert not running.is_alive()


def test_an_open_stream_ends_with_its_token(alice, bot):
    events = bot.events(idle_timeout=20)
    assert next(events).type == "relation.established"
    new_token = alice.rotate_agent_token(bot.id)
    alice.send(bot.conversation_id, "for the new token only")
    with refused("UNAUTHENTICATED"):
        next(events)
    successor = AgentClient(bot.api.url, token=new_token, key=bot.made.key)
    assert texts(successor.events(idle_timeout=20), 1) == ["for the new token only"]


def test_a_person_hears_of_a_release(server):
    alice = server.account().client
    bot = connected_agent(alice)
    bot.release(granted(alice, bot, "profile:read").id)
    released = next(event for event in alice.events(idle_timeout=20) if event.type == "system.grant_released")
    assert (released.sender_id, released.payload["scope"]) == (bot.id, "profile:read")


@pytest.mark.slow
def test_an_agent_reconnects_after_the_server_was_away(tmp_path):
    with Server(tmp_path) as server:
        alice = server.account().client
        bot = connected_agent(alice)
        conversation, events = bot.conversation_with(alice.id), bot.events(idle_timeout=60)
        alice.send(conversation, "before")
        assert texts(events, 1) == ["before"]
        server.kill()
        returning = threading.Thread(target=lambda: (server.start(), alice.send(conversation, "after")))
        returning.start()
        assert texts(events, 1) == ["after"]
        returning.join()


def test_the_async_twin_does_the_same(alice, bot):
    alice.add_notes([{"title": "Q3", "body": "Ship it.", "tags": ["async"]}])
    alice.send(bot.conversation_id, "go")

    async def main():
        async with restarted(bot, AsyncAgentClient) as twin:

            @twin.add_event_handler
            async def handle(event):
                if event.type != "message.new":
                    raise RuntimeError("This must not end the run.")
                request = await twin.request_access(
                    user_id=event.sender_id, scopes=["knowledge:read"], reason="Why not."
                )
                alice.approve(request.id)
                grant = await twin.wait(request)
                held = {
                    "user_id": alice.id,
                    "grant_id": grant.id,
                    "scope": "knowledge:read",
                    "filters": {"tags": ["async"]},
                }
                await twin.send(
                    event.payload["conversation_id"],
                    ", ".join([n["title"] async for n in twin.iter_user_data(**held)]),
                )
                twin.stop()

            await twin.run(idle_timeout=20)

    anyio.run(main)
    assert [message["content"] for message in alice.messages(bot.conversation_id)] == ["go", "Q3"]


def test_cancelling_an_async_wait_loses_no_event(alice, bot):
    async def main():
        twin = restarted(bot, AsyncAgentClient)
        with anyio.move_on_after(1):
            async for _ in twin.events():
                pass
        alice.send(bot.conversation_id, "after the cancel")
        async for event in twin.events(idle_timeout=20):
            if event.type == "message.new":
                return event.payload["content"]
        return None

    assert anyio.run(main) == "after the cancel"
