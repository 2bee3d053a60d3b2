"""An OAuth 2 token endpoint on loopback, whose unsigned tokens the test broker takes."""

import base64
import json
import ssl
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote_plus

SECRET = "battery+staple/é:="


def token_for(user, lifetime=600, scope="kafka"):
    claims = {"sub": user, "scope": scope, "iat": time.time() - 3600, "exp": time.time() + lifetime}
    parts = (base64.urlsafe_b64encode(json.dumps(part).encode()) for part in ({"alg": "none"}, claims))
    return "".join(f"{part.decode().rstrip('=')}." for part in parts)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        login = base64.b64decode(self.headers["Authorization"].removeprefix("Basic ")).decode()
        status, body = self.server.answer(*map(unquote_plus, login.split(":")), form)
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *_):
        pass


class Endpoint(ThreadingHTTPServer):
    """Any client with `secret` gets a token in its own name. `canned` is a status and a body to answer instead."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"https://127.0.0.1:{self.server_port}/token/"
        self.secret, self.lifetime, self.canned = SECRET, 600, None
        self.forms, self.issued = [], []

    def answer(self, client, secret, form):
        self.forms.append(form)
        if self.canned:
            return self.canned
        if secret != self.secret:
            return 401, {"error": "invalid_client", "error_description": f"{secret} is\nwrong"}
        self.issued.append(token_for(client, self.lifetime, form.get("scope", "profile")))
        return 200, {"access_token": self.issued[-1], "token_type": "Bearer", "expires_in": self.lifetime}


@contextmanager
def running_endpoint(certificate, key):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with Endpoint() as endpoint:
        endpoint.socket = context.wrap_socket(endpoint.socket, server_side=True)
        threading.Thread(target=endpoint.serve_forever, args=[0.02]).start()
        try:
            yield endpoint
        finally:
            endpoint.shutdown()


def with_token_file(broker, file, token):
    """The `kafka` settings that log in with this token."""
    file.write_text(token)
    return {"brokers": broker.sasl_address, "ca_file": broker.certificate, "sasl": "OAUTHBEARER", "token_file": file}
