"""Loopback servers around the lab: a gateway that meddles, a forward proxy and an admission webhook."""

import base64
import contextlib
import json
import select
import socket
import ssl
import threading
import time
from dataclasses import dataclass, field
from http.client import parse_headers
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler

from .kubelet import CONNECTION_ERRORS
from .objects import resource


@dataclass
class Request:
    method: str
    path: str
    body: dict | None
    headers: object = None
    time: float = field(default_factory=time.monotonic)
    relayed: bytes = b""  # of a watch, by a gateway that streams

    @property
    def watches(self):
        """The resource, if this is a watch."""
        return self.path.split("?")[0].split("/")[-1] if "watch=1" in self.path else None

    @property
    def lists(self):
        """The resource, if this asks for a page of all its objects."""
        return self.path.split("?")[0].split("/")[-1] if "limit=" in self.path else None

    @property
    def evicts(self):
        """The name of the pod, if this is an eviction and no dry run of one."""
        real = "/eviction" in self.path and "dryRun" not in self.path
        return self.body["metadata"]["name"] if real else None


@dataclass
class Answer:
    status: int
    text: str = ""
    headers: dict = field(default_factory=dict)
    stall: bool = False  # then stay silent until the client leaves
    delay: float = 0


class _Handler(BaseHTTPRequestHandler):
    def handle(self):
        with contextlib.suppress(*CONNECTION_ERRORS):
            super().handle()

    def serve(self):
        text = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, json.loads(text or "null"), self.headers)
        self.server.owner.serve(self, request)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def answer(self, answer):
        time.sleep(answer.delay)
        self.begin(answer.status, {"Content-Length": len(answer.text.encode()), **answer.headers})
        self.wfile.write(answer.text.encode())
        if answer.stall:
            self.rfile.read()

    def log_message(self, *_):
        pass


class _Listener(ThreadingHTTPServer):
    request_queue_size = 64  # every kind is listed at once


class _Server:
    """Serves under the lab's own certificate. on_handshake() is called amid each TLS handshake."""

    def __init__(self, lab, scheme="https", handler=_Handler):
        self.lab, self.on_handshake = lab, lambda: None
        self._server = _Listener(("127.0.0.1", 0), handler)
        self._server.owner = self
        if scheme == "https":
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(lab.ca, lab.ca.with_suffix(".key"))
            context.sni_callback = lambda *_: self.on_handshake()
            # Each handshake is left to its own thread, or one would wait for all the others.
            self._server.socket = context.wrap_socket(
                self._server.socket, server_side=True, do_handshake_on_connect=False
            )
        self.port = self._server.server_port
        self.url = f"{scheme}://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class Gateway(_Server):
    """Stands before the API server, and keeps every request in `requests`.

    meddle(request) returns None to pass it on, an Answer to give instead, or HANG_UP.
    It asks as the administrator, unless `token` is set. A watch is passed on as it comes; one that lasts
    only a second is so only with `streams`.
    """

    HANG_UP = object()

    def __init__(self, lab, scheme="https"):
        super().__init__(lab, scheme)
        self.requests, self.meddle, self.token = [], lambda _request: None, None
        self.streams = False
        self.kubeconfig = lab.write_kubeconfig("kubeconfig-gateway", {"token": lab.token}, server=self.url)

    def serve(self, handler, request):
        self.requests.append(request)
        answer = self.meddle(request)
        if answer is None and request.watches and (self.streams or "timeoutSeconds=1&" not in request.path):
            self._relay(handler, request)
        elif answer is None:
            handler.answer(self.ask(request))
        elif answer is not self.HANG_UP:
            handler.answer(answer)

    def _relay(self, handler, request):
        """In chunks, so that the client can tell a watch that was cut from one that ended."""
        with self.lab.request("GET", request.path, token=self.token) as reply:
            handler.protocol_version = "HTTP/1.1"
            framing = {"Transfer-Encoding": "chunked", "Connection": "close"}
            handler.begin(reply.status, {**framing, "Content-Type": reply.getheader("Content-Type", "")})
            while True:
                data = reply.read1()
                request.relayed += data
                handler.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
                if not data:
                    return

    def ask(self, request, path=None):
        """The API server's Answer to the request, sent to another path if one is given."""
        with self.lab.request(request.method, path or request.path, request.body, self.token) as reply:
            text = reply.read().decode()
        return Answer(reply.status, text, {"Content-Type": reply.getheader("Content-Type", "")})


class _Tunnel(StreamRequestHandler):
    def handle(self):
        proxy = self.server.owner
        with contextlib.suppress(*CONNECTION_ERRORS):
            target, consent = self.read_socks() if proxy.url.startswith("socks5") else self.read_connect()
            proxy.targets.add(target)
            self.wfile.write(consent)
            with socket.create_connection(("127.0.0.1", proxy.lab.port)) as upstream:
                self.relay({self.connection: upstream, upstream: self.connection})

    def read_connect(self):
        target = self.rfile.readline().decode().split()[1]
        self.server.owner.authorization = parse_headers(self.rfile)["Proxy-Authorization"]
        return target, b"HTTP/1.1 200 OK\r\n\r\n"

    def read_socks(self):
        """Understands only a target that is given by name."""
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\5\0")
        host = self.rfile.read(self.rfile.read(5)[4]).decode()
        return f"{host}:{int.from_bytes(self.rfile.read(2), 'big')}", b"\5\0\0\1" + bytes(6)

    def relay(self, peers):
        while True:
            for end in select.select(peers, [], [])[0]:
                if not (data := end.recv(1 << 16)):
                    return
                peers[end].sendall(data)


class Proxy(_Server):
    """An http, https or socks5 proxy whose tunnels all lead to the lab. `targets` has what was asked for."""

    def __init__(self, lab, scheme="http"):
        self.targets, self.authorization = set(), None
        super().__init__(lab, scheme, _Tunnel)


class Webhook(_Server):
    """Has the API server ask about one namespace's evictions. `denials` maps a pod to (code, message)."""

    def __init__(self, lab, namespace, denials):
        super().__init__(lab)
        self.denials, self._asked = denials, False
        hook = {
            "name": "evictions.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
            "clientConfig": {"url": self.url, "caBundle": base64.b64encode(lab.ca.read_bytes()).decode()},
            "rules": [
                {
                    "apiGroups": [""],
                    "apiVersions": ["v1"],
                    "operations": ["CREATE"],
                    "resources": ["pods/eviction"],
                }
            ],
        }
        lab.create(
            resource(
                "admissionregistration.k8s.io/v1",
                "ValidatingWebhookConfiguration",
                namespace,
                webhooks=[hook],
            )
        )
        lab.wait_for(
            "webhook in force", lambda: try_eviction(lab, namespace, next(iter(denials))) and self._asked
        )

    def serve(self, handler, request):
        self._asked = True
        question = request.body["request"]
        response = {"uid": question["uid"], "allowed": question["name"] not in self.denials}
        if not response["allowed"]:
            code, message = self.denials[question["name"]]
            response["status"] = {"code": code, "message": message}
        review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}
        handler.answer(Answer(200, json.dumps(review), {"Content-Type": "application/json"}))


def try_eviction(lab, namespace, name):
    """The status with which the API server answers a dry run of an eviction."""
    body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"namespace": namespace, "name": name}}
    return lab.api("POST", f"/api/v1/namespaces/{namespace}/pods/{name}/eviction?dryRun=All", body)[0]
