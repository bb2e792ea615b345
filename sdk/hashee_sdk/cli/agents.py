"""Making and connecting agents, and the commands that run as one."""

from typing import TYPE_CHECKING, Annotated

import typer

from hashee_sdk.cli.common import AsJson, person, plain, print_json, print_table, resolve

if TYPE_CHECKING:
    from hashee_sdk.user.client import UserClient

AgentId = Annotated[str, typer.Argument(metavar="ID", help="An agent's id, or the start of it.")]

agent_app = typer.Typer(
    help="Make an agent, rotate its token, or switch it off and on.", no_args_is_help=True
)


def agents(as_json: AsJson = False) -> None:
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


@agent_app.command()
def create(
    name: str,
    description: Annotated[str, typer.Option(help="Shown to whoever connects it.")] = "",
    as_json: AsJson = False,
) -> None:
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


@agent_app.command()
def rotate(agent: AgentId) -> None:
    """End an agent's token, and print the next. Needs a full-access token."""
    client = person()
    print(f"export HASHEE_AGENT_TOKEN={client.rotate_agent_token(_agent_id(client, agent))}")


@agent_app.command()
def disable(agent: AgentId) -> None:
    """Stop an agent from reading or talking, for everyone."""
    client = person()
    client.disable_agent(_agent_id(client, agent))
    print("The agent is disabled.")


@agent_app.command()
def enable(agent: AgentId) -> None:
    """Undo `disable`. Needs a full-access token."""
    client = person()
    client.enable_agent(_agent_id(client, agent))
    print("The agent is enabled.")


def connect(
    url: Annotated[str, typer.Argument(help="The agent's connect link, with the part after #.")],
) -> None:
    """Check an agent's fingerprint, and let it talk to you and ask for access."""
    client = person()
    made = client.connect(url)
    print(
        f"Connected {plain(made.agent_name)}. Talk to it at {client.api.url}/sessions/{made.conversation_id}/"
    )


def disconnect(agent: AgentId) -> None:
    """End your relation with an agent, and all its grants."""
    client = person()
    client.disconnect(_agent_id(client, agent))
    print("The relation and its grants have ended.")


def trust(
    user: Annotated[str, typer.Argument(metavar="USER_ID", help="The person whose keys changed.")],
) -> None:
    """As an agent: accept a person's new keys, after they reset their vault."""
    from hashee_sdk.agent.client import AgentClient

    print(f"Pinned the keys with fingerprint {AgentClient().trust(user)}.")


def mcp() -> None:
    """As an agent: serve the Model Context Protocol on standard input and output."""
    from hashee_sdk.agent.client import AgentClient
    from hashee_sdk.agent.mcp_server import build_server

    build_server(AgentClient()).run()


def _agent_id(client: "UserClient", given: str) -> str:
    return resolve(given, lambda: (agent.id for agent in client.agents()), "agent")
