"""`hashee mcp`, driven by the official client."""

import json
import os

import anyio
from mcp import Client, StdioServerParameters

from tests.servers import BIN, connected_agent


def test_a_host_can_ask_read_search_and_release(server):
    alice = server.account().client
    alice.add_notes(
        [{"title": "Q3", "body": "Ship the Café.", "tags": ["work"]}, {"title": "Soup", "body": "Leeks."}]
    )
    bot = connected_agent(alice)
    settings = {
        "HASHEE_URL": server.url,
        "HASHEE_AGENT_TOKEN": bot.made.token,
        "HASHEE_AGENT_KEY": bot.made.key,
    }
    command = StdioServerParameters(command=str(BIN / "hashee"), args=["mcp"], env=os.environ | settings)

    async def main():
        async with Client(command) as host:

            async def call(tool, **arguments):
                result = await host.call_tool(tool, arguments)
                return result.content[0].text if result.is_error else json.loads(result.content[0].text)

            tools = {tool.name for tool in (await host.list_tools()).tools}
            assert tools == {"request_access", "status", "read", "search", "release"}
            assert "SCOPE_NOT_GRANTED" in await call("read", scope="knowledge:read")

            asked = await call("request_access", scopes=["knowledge:read"], reason="To plan.")
            assert (asked["status"], asked["approval_url"]) == (
                "pending",
                f"{server.url}/requests/{asked['request_id']}/",
            )
            grant = alice.approve(asked["request_id"])
            assert (await call("status", request_id=asked["request_id"]))["grant_id"] == grant.id
            assert [held["id"] for held in (await call("status"))["grants"]] == [grant.id]

            page = await call("read", scope="knowledge:read", tags=["work"])
            assert [note["title"] for note in page["items"]] == ["Q3"]
            for query, expected in (("CAFÉ ship", ["Q3"]), ("note", [])):
                assert [note["title"] for note in (await call("search", query=query))["items"]] == expected

            assert (await call("release", grant_id=grant.id))["status"] == "revoked"
            assert "GRANT_REVOKED" in await call("search", query="ship")

    anyio.run(main)
    logged = [(row.action, row.item_count) for row in alice.access_log()]
    assert logged == [
        ("granted", None),
        ("read", 1),
        ("read", 2),
        ("read", 2),
        ("revoked", None),
        ("denied", None),
    ]
