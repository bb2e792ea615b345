"""From the environment to a real SMTP conversation, on loopback."""

import email
import email.policy
import queue
import re
import socketserver
import threading

import pytest

from tests.accounts.visitors import new_password
from tests.ops.probes import Browser
from tests.servers import Server

pytestmark = pytest.mark.slow


class Postbox(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                text = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.inbox.put(email.message_from_bytes(text, policy=email.policy.default))
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


def test_a_password_is_reset_by_mail_and_a_mail_server_that_is_down_is_reported(tmp_path):
    postbox = socketserver.TCPServer(("127.0.0.1", 0), Postbox)
    postbox.inbox = queue.Queue()
    threading.Thread(target=postbox.serve_forever, daemon=True).start()
    url = f"smtp://127.0.0.1:{postbox.server_address[1]}"

    def next_link():
        message = postbox.inbox.get(timeout=30)
        assert (message["From"], message["To"]) == ("hashee@example.org", "alice@example.org")
        return re.search(r"http://\S+", message.get_content())[0]

    with Server(
        tmp_path, HASHEE_WORKERS="1", HASHEE_EMAIL_URL=url, HASHEE_EMAIL_FROM="hashee@example.org"
    ) as server:
        with postbox:
            browser = Browser(server.url).sign_in(server.account("alice"))
            browser.submit("/settings/security/email/", address="alice@example.org")
            assert "is confirmed" in browser.get(next_link()).text
            browser = Browser(server.url)
            browser.submit("/accounts/forgot/", name="alice")
            browser.submit(next_link(), **new_password())
            assert browser.username == "alice"
            postbox.shutdown()

        assert browser.submit("/settings/security/email/", address="new@example.org").status_code == 503
