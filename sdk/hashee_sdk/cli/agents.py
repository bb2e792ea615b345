"""Making and connecting agents, and the commands that run as one."""

from typing import TYPE_CHECKING

import click

from hashee_sdk.cli.common import as_agent, json_option, person, plain, print_json, print_table, resolve

if TYPE_CHECKING:
    from hashee_sdk.user.client import UserClient


@click.group("agent")
def agent_group() -> None:
    """Make an agent, rotate its token, or switch it off and on."""


@click.command()
@json_option
def agents(as_json: bool) -> None:
    """List the agents that you made or connected."""
    found = person().agents()
    if as_json:
        print_json(found)
        return
    rows = (
        (
            each.id,
            "disabled" if not each.active else "connected" if each.connected else "not connected",
            each.name,
        )
        for each in found
    )
    print_table(("ID", "STATE", "NAME"), rows, "No agents. `hashee agent create NAME` makes one.")


@agent_group.command()
@click.argument("name")
@click.option("--description", default="", help="Shown to whoever connects it.")
@json_option
def create(name: str, description: str, as_json: bool) -> None:
    """Make an agent, and print its settings and connect link."""
    client = person()
    made = client.create_agent(name, description)
    if as_json:
        print_json(made)
        return
    print("# Give these to the agent. They are shown once.")
    print(f"export HASHEE_URL={client.api.url}")
    print(f"export HASHEE_AGENT_TOKEN={made.token}\nexport HASHEE_AGENT_KEY={made.key}")
    print(f"# To talk to it, open this link or give it to `hashee connect`:\n# {made.connect_url}")


@agent_group.command()
@click.argument("agent", metavar="ID")
def rotate(agent: str) -> None:
    """End an agent's token, and print the next. Needs a full-access token."""
    client = person()
    print(f"export HASHEE_AGENT_TOKEN={client.rotate_agent_token(_agent_id(client, agent))}")


@agent_group.command()
@click.argument("agent", metavar="ID")
def disable(agent: str) -> None:
    """Stop an agent from reading or talking, for everyone."""
    client = person()
    client.disable_agent(_agent_id(client, agent))
    print("The agent is disabled.")


@agent_group.command()
@click.argument("agent", metavar="ID")
def enable(agent: str) -> None:
    """Undo `disable`. Needs a full-access token."""
    client = person()
    client.enable_agent(_agent_id(client, agent))
    print("The agent is enabled.")


@click.command()
@click.argument("url")
def connect(url: str) -> None:
    """Check an agent's fingerprint, and let it talk to you and ask for access.

    URL is its connect link, with the part after #.
    """
    client = person()
    made = client.connect(url)
    print(
        f"Connected {plain(made.agent_name)}. Talk to it at {client.api.url}/sessions/{made.conversation_id}/"
    )


@click.command()
@click.argument("agent", metavar="ID")
def disconnect(agent: str) -> None:
    """End your relation with an agent, and all its grants."""
    client = person()
    client.disconnect(_agent_id(client, agent))
    print("The relation and its grants have ended.")


@click.command()
@click.argument("user_id")
def trust(user_id: str) -> None:
    """As an agent: accept a person's new keys, after they reset their vault."""
    print(f"Pinned the keys with fingerprint {as_agent().trust(user_id)}.")


@click.command()
def mcp() -> None:
    """As an agent: serve the Model Context Protocol on standard input and output."""
    from hashee_sdk.agent.mcp_server import build_server

    build_server(as_agent()).run()


def _agent_id(client: "UserClient", given: str) -> str:
    return resolve(given, lambda: (agent.id for agent in client.agents()), "agent")
