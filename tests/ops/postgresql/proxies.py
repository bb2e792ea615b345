"""nginx and PgBouncer on loopback, run from the recipes in deploy/."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.ops.probes import eventually
from tests.postgres import unprivileged
from tests.servers import ROOT, free_port


def program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip(
        f"{name} is not installed"
    )


@contextmanager
def pgbouncer(database_url):
    """Yields the URL that goes through it."""
    database, port = urlsplit(database_url), free_port()
    with tempfile.TemporaryDirectory(prefix="hashee-pgbouncer-") as folder:
        target = f"host={database.hostname} port={database.port} dbname={database.path[1:]}"
        changes = {
            "host=127.0.0.1 port=5432 dbname=hashee": target,
            "listen_port = 6432": f"listen_port = {port}\nunix_socket_dir =",
            "scram-sha-256": "trust",
            "/etc/pgbouncer/": "",
            # Fewer than the nodes' threads, so that connections really change hands.
            "default_pool_size = 20": "default_pool_size = 4",
        }
        Path(folder, "pgbouncer.ini").write_text(_recipe("pgbouncer.ini", changes))
        Path(folder, "userlist.txt").write_text(f'"{database.username}" "{database.password or ""}"\n')
        with _running([program("pgbouncer"), "-q", "pgbouncer.ini"], port, **unprivileged(folder)):
            yield f"postgres://{database.username}@127.0.0.1:{port}/hashee"


@contextmanager
def nginx(folder, port, nodes):
    """Serves HTTPS on `port`, with the certificate `folder`/fullchain.pem. Yields the plain port."""
    plain_port = free_port()
    _certify(folder)
    servers = "".join(f"server {node.url.removeprefix('http://')} fail_timeout=3s;" for node in nodes)
    changes = {
        "server 127.0.0.1:8000 fail_timeout=3s;": servers,
        "listen 80;": f"listen 127.0.0.1:{plain_port};",
        "listen 443 ": f"listen 127.0.0.1:{port} ",
        "/etc/ssl/hashee": str(folder),
        "/var/log/nginx": str(folder),
    }
    scratch = "".join(
        f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    # Around it, the logs that a distribution's own nginx.conf has, as talkative as they get.
    (folder / "nginx.conf").write_text(
        f"daemon off; pid {folder}/pid; error_log {folder}/error.log info; events {{}}\n"
        f"http {{ access_log {folder}/access.log; {scratch}\n{_recipe('nginx.conf', changes)} }}"
    )
    with _running([program("nginx"), "-e", folder / "error.log", "-c", folder / "nginx.conf"], port):
        yield plain_port


def _recipe(name, changes):
    text = (ROOT / "deploy" / name).read_text()
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    return text


@contextmanager
def _running(command, port, **options):
    def listening():
        assert process.poll() is None
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", port))

    with subprocess.Popen(command, **options) as process:
        try:
            eventually(listening)
            yield
        finally:
            process.terminate()


def _certify(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    certificate = (
        x509.CertificateBuilder(
            name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1)
        )
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (folder / "fullchain.pem").write_bytes(certificate.public_bytes(pem))
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / "privkey.pem").write_bytes(private)
