"""What stands around a real Prometheus: an exporter behind it, and before it a proxy that wants a token."""

import contextlib
import http.client
import json
import ssl
from urllib.parse import quote, urlsplit

from .gateway import Answer, _Server


def ask(lab, url, path):
    """The Answer of the Prometheus at url."""
    address = urlsplit(url)
    if address.scheme == "https":
        link = http.client.HTTPSConnection(address.netloc, context=ssl.create_default_context(cafile=lab.ca))
    else:
        link = http.client.HTTPConnection(address.netloc)
    with contextlib.closing(link):
        link.request("GET", path)
        reply = link.getresponse()
        return Answer(reply.status, reply.read().decode())


def await_samples(lab, url, query):
    def scraped():
        answer = ask(lab, url, f"/api/v1/query?query={quote(query)}")
        return answer.status == 200 and json.loads(answer.text)["data"]["result"]

    lab.wait_for(f"samples of {query} at {url}", scraped)


class Exporter(_Server):
    """Serves a fixed text of metrics."""

    def __init__(self, lab, text):
        self.text = text
        super().__init__(lab, "http")

    def serve(self, handler, _request):
        handler.answer(Answer(200, self.text, {"Content-Type": "text/plain; version=0.0.4"}))


class Doorman(_Server):
    """Passes on the requests that bear the token, since Prometheus checks none. Its refusals quote them.

    `seen` has each request's Authorization header. `additions` go into each answer, as Thanos's warnings do.
    """

    def __init__(self, lab, url, token, scheme="https"):
        self.behind, self.wanted, self.seen = url, f"Bearer {token}", []
        self.additions = {}
        super().__init__(lab, scheme)

    def serve(self, handler, request):
        given = request.headers["Authorization"]
        self.seen.append(given)
        if given == self.wanted:
            answer = ask(self.lab, self.behind, request.path)
            if self.additions:
                answer.text = json.dumps({**json.loads(answer.text), **self.additions})
            handler.answer(answer)
        else:
            handler.answer(Answer(500 if given else 401, json.dumps({"error": f"cannot verify {given}"})))
