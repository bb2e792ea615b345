"""An OpenID Connect provider on loopback, as strict about its client as a real one."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt

CLIENT_ID, CLIENT_SECRET = "hashee", "the client's secret"


class Provider(ThreadingHTTPServer):
    """Use it with `with`. It signs in whoever `claims` names, and refuses if there are none."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.claims, self.asked, self.codes, self.broken = {}, {}, {}, False
        self.settings = {
            "HASHEE_OIDC_ISSUER": self.url,
            "HASHEE_OIDC_CLIENT_ID": CLIENT_ID,
            "HASHEE_OIDC_CLIENT_SECRET": CLIENT_SECRET,
            "HASHEE_OIDC_NAME": "Example ID",
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, address = self.server, urlsplit(self.path)
        if provider.broken:
            return self._answer(500, {})
        if address.path == "/.well-known/openid-configuration":
            places = {"authorization_endpoint": "/authorize", "token_endpoint": "/token", "jwks_uri": "/keys"}
            return self._answer(
                200, {name: provider.url + path for name, path in (places | {"issuer": ""}).items()}
            )
        asked = provider.asked = dict(parse_qsl(address.query))
        code = secrets.token_hex(8)
        provider.codes[code] = (asked, provider.claims)
        outcome = {"code": code} if provider.claims else {"error": "access_denied"}
        return self._answer(
            302, {}, f"{asked['redirect_uri']}?{urlencode({'state': asked['state'], **outcome})}"
        )

    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked, claims = self.server.codes.pop(sent["code"], ({}, {}))
        challenge = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest()).rstrip(
            b"="
        )
        given = (sent["client_id"], sent["client_secret"], sent["redirect_uri"], challenge.decode())
        if given != (CLIENT_ID, CLIENT_SECRET, asked.get("redirect_uri"), asked.get("code_challenge")):
            return self._answer(400, {"error": "invalid_grant"})
        token = {"iss": self.server.url, "aud": CLIENT_ID, "exp": int(time.time()) + 60, **claims}
        return self._answer(200, {"access_token": "unused", "id_token": jwt.encode(token, CLIENT_SECRET * 2)})

    def _answer(self, status, body, location=""):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *unused):
        pass
