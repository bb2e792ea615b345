"""Starts and seeds each peer on loopback, with 2 workers where it has workers."""

import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import httpx
import psycopg

from benchmarks import samples
from benchmarks.load import Work
from benchmarks.peers import install
from tests.servers import free_port, new_database


@contextmanager
def serving(command, probe_url, folder, **env):
    """Yields the process, with the seconds that it took to answer as `.startup_s`."""
    folder.mkdir(exist_ok=True)
    started = time.monotonic()
    with (folder / "output.log").open("ab") as log:
        process = subprocess.Popen(
            command, env=os.environ | env, cwd=folder, stdout=log, stderr=log, start_new_session=True
        )
    try:
        with httpx.Client() as probe:
            while True:
                assert process.poll() is None, (folder / "output.log").read_text()[-3000:]
                assert time.monotonic() - started < 300, f"{command[0]} did not start."
                with suppress(httpx.TransportError):
                    probe.get(probe_url)
                    break
                time.sleep(0.05)
        process.startup_s = time.monotonic() - started
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def stock_django(folder, postgres):
    programs, port, database = install.stock_django(), free_port(), new_database(postgres)
    parts, here = urlsplit(database), Path(__file__).parent
    env = {
        "DATABASE": json.dumps(
            {"NAME": parts.path[1:], "USER": parts.username, "HOST": parts.hostname, "PORT": parts.port}
        )
    }
    seeding = [programs / "python", here / "stock_django.py"]
    requests = json.loads(
        subprocess.check_output(
            seeding, input=json.dumps(samples.notes(200)), env=os.environ | env, text=True
        )
    )

    def logged():
        time.sleep(0.3)
        with psycopg.connect(database) as connection:
            return connection.execute("SELECT COUNT(*) FROM peer_auditrow").fetchone()[0]

    url = f"http://127.0.0.1:{port}"
    command = [
        programs / "gunicorn",
        "--workers=2",
        f"--bind=127.0.0.1:{port}",
        f"--pythonpath={here}",
        "stock_django",
    ]
    with serving(command, url, folder, **env):
        yield Work(url, requests, lambda response: len(response.json()) == 50, logged)


@contextmanager
def vault(folder):
    """The same 50 notes as one secret, in raft storage, with the file audit device on."""
    port, cluster_port = free_port(), free_port()
    url = f"http://127.0.0.1:{port}"
    (folder / "raft").mkdir(parents=True)
    config = {
        "storage": {"raft": {"path": str(folder / "raft")}},
        "listener": {
            "tcp": {
                "address": f"127.0.0.1:{port}",
                "cluster_address": f"127.0.0.1:{cluster_port}",
                "tls_disable": True,
            }
        },
        "api_addr": url,
        "cluster_addr": f"http://127.0.0.1:{cluster_port}",
        "disable_mlock": True,
    }
    (folder / "config.json").write_text(json.dumps(config))
    command = [install.vault() / "vault", "server", "-config=config.json"]
    with (
        serving(command, f"{url}/v1/sys/health", folder),
        httpx.Client(base_url=f"{url}/v1", timeout=120) as admin,
    ):

        def post(path, **body):
            for _ in range(100):  # It refuses writes while it elects itself, and while it sets a store up.
                if (response := admin.post(path, json=body)).is_success:
                    break
                time.sleep(0.2)
            return response.raise_for_status().json() if response.content else None

        keys = post("/sys/init", secret_shares=1, secret_threshold=1)
        post("/sys/unseal", key=keys["keys"][0])
        admin.headers["X-Vault-Token"] = keys["root_token"]
        post("/sys/mounts/kv", type="kv", options={"version": "2"})
        post("/sys/policies/acl/reader", policy='path "kv/data/*" { capabilities = ["read"] }')
        notes = samples.notes(200)
        for secret in range(16):
            post(
                f"/kv/data/{secret}",
                data={note["title"]: note["body"] for note in notes[secret % 4 * 50 :][:50]},
            )
        tokens = [post("/auth/token/create", policies=["reader"])["auth"]["client_token"] for _ in range(64)]
        post("/sys/audit/file", type="file", options={"file_path": str(folder / "audit.log")})
        requests = [(f"/v1/kv/data/{n % 16}", f"X-Vault-Token: {token}") for n, token in enumerate(tokens)]
        yield Work(url, requests, lambda response: len(response.json()["data"]["data"]) == 50)


@contextmanager
def open_webui(folder, postgres):
    """Yields the process, and a function that shares chats of some length and gives back the work of opening them."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    env = {
        "DATABASE_URL": new_database(postgres).replace("postgres://", "postgresql://"),
        "DATA_DIR": str(folder),
        "WEBUI_SECRET_KEY": "benchmark-" * 4,
        "OFFLINE_MODE": "true",
        "ENABLE_OLLAMA_API": "false",
        "ENABLE_OPENAI_API": "false",
        "ANONYMIZED_TELEMETRY": "false",
        "RAG_EMBEDDING_ENGINE": "openai",
        "OLLAMA_BASE_URL": f"{url}/unused",  # Unset, it probes local ports.
    }
    command = [install.open_webui() / "open-webui", "serve", "--host=127.0.0.1", f"--port={port}"]
    with serving(command, f"{url}/health", folder, UVICORN_WORKERS="1", **env):
        pass  # One worker makes the tables; two would race to.
    with (
        serving(command, f"{url}/health", folder, UVICORN_WORKERS="2", **env) as process,
        httpx.Client(base_url=f"{url}/api/v1", timeout=120) as owner,
    ):

        def post(path, **body):
            return owner.post(path, json=body).raise_for_status().json()

        def account(name):
            return {"name": name, "email": f"{name}@example.org", "password": "A-long-benchmark-password-1"}

        owner.headers["Authorization"] = f"Bearer {post('/auths/signup', **account('owner'))['token']}"
        viewer = post("/auths/add", **account("viewer"), role="user")

        def shared_chats(messages, links):
            requests = []
            for number in range(links):
                chat_id = post("/chats/new", chat=_open_webui_chat(samples.chat(messages, number)))["id"]
                share_id = post(f"/chats/{chat_id}/share")["share_id"]
                reader = {"principal_type": "user", "principal_id": viewer["id"], "permission": "read"}
                post(f"/chats/shared/{chat_id}/access/update", access_grants=[reader])
                requests.append(
                    (f"/api/v1/chats/share/{share_id}", f"Authorization: Bearer {viewer['token']}")
                )
            return Work(url, requests, lambda response: f"Question {messages - 2}:" in response.text)

        yield process, shared_chats


def _open_webui_chat(messages):
    """As its own pages save one: the tree of messages, and the current branch as a list."""
    ids = [None, *(str(uuid4()) for _ in messages), None]
    tree = {
        ids[n]: {
            "id": ids[n],
            "parentId": ids[n - 1],
            "childrenIds": list(filter(None, [ids[n + 1]])),
            "role": message["role"].lower(),
            "content": message["content"],
            "timestamp": 1_700_000_000 + n,
        }
        for n, message in enumerate(messages, 1)
    }
    return {
        "title": "Chat",
        "history": {"messages": tree, "currentId": ids[-2]},
        "messages": list(tree.values()),
    }
