"""Reading a cluster: a list counts only if it is whole, and a run sees every change between its waves."""

import itertools
import json
import re
import threading
import unittest

from support import objects
from support.gateway import Answer, Gateway
from support.lab import Lab
from support.moving import STATE
from support.program import ProgramTest

PODS = "/api/v1/pods?"
SHOP = [f"web-{i}" for i in range(5)]
WIDGET = "example.com/v1/Widget"
EXPIRED = {"kind": "Status", "code": 410, "reason": "Expired", "message": "too old"}

lab = None


def setUpModule():
    global lab
    shop = objects.with_pods(objects.replica_set("web", "shop", len(SHOP)))
    lab = Lab([objects.node("n1"), objects.namespace("shop"), *shop]).__enter__()
    unittest.addModuleCleanup(lab.__exit__)


def may_list(*groups):
    return {"apiGroups": list(groups), "resources": ["*"], "verbs": ["list"]}


def names_of(items, kind, namespace="shop"):
    wanted = [item["metadata"] for item in items if item["kind"] == kind]
    return [meta["name"] for meta in wanted if meta.get("namespace") == namespace]


class ListingTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.gateway = Gateway(lab)
        self.addCleanup(self.gateway.close)

    def policy(self, needs="", namespace="shop"):
        evict = "function(pod) return not pod.labels.keep end"
        rule = f'return {{name = "mine", summary = "Evicts.", needs = {{{needs}}}, evict = {evict}}}'
        self.write("mine.lua", rule)
        entry = {"use": "./mine.lua", "match": {"namespaces": [namespace]}}
        return ["--policy", self.write("policy.json", objects.policy(entry, pacing={"timeout": "20s"}))]

    def snapshot(self, *flags, kubeconfig=None):
        done = self.ebbtide("snapshot", "--kubeconfig", kubeconfig or self.gateway.kubeconfig, *flags)
        self.log = done.stderr
        return json.loads(done.stdout)["items"]

    def stops(self, pattern, needs="", kubeconfig=None):
        """A run that would evict every pod of the shop fails with one message, and writes nothing."""
        kubeconfig = kubeconfig or self.gateway.kubeconfig
        done = self.ebbtide("run", *self.policy(needs), "--kubeconfig", kubeconfig, status=1)
        self.assertRegex(done.stderr, f"error: .*{pattern}")
        self.assertEqual(done.stderr.count("error: "), 1)
        self.assertEqual([r.path for r in self.gateway.requests if r.method != "GET"], [])

    def on_pods(self, meddle):
        """meddle(request, number) answers the requests for pods, which are numbered from 0."""
        self.gateway.requests.clear()
        count = itertools.count()
        self.gateway.meddle = lambda r: meddle(r, next(count)) if r.path.startswith(PODS) else None

    def asked(self):
        return [request for request in self.gateway.requests if request.path.startswith(PODS)]

    def page(self, request):
        """The API server's own page, of two pods."""
        return self.gateway.ask(request, re.sub(r"limit=\d+", "limit=2", request.path))


class ListTest(ListingTest):
    def test_follows_every_page_and_never_asks_the_cache(self):
        self.on_pods(lambda request, _: self.page(request))
        self.assertEqual(names_of(self.snapshot(), "Pod"), SHOP)
        self.assertEqual(["continue=" in r.path for r in self.asked()][:3], [False, True, True])
        self.assertEqual([r.path for r in self.gateway.requests if "resourceVersion" in r.path], [])

    def test_starts_over_when_a_page_has_expired_and_keeps_nothing_of_the_first_try(self):
        def meddle(request, number):
            if number == 1:
                return Answer(410, json.dumps({**EXPIRED, "metadata": {"continue": "later"}}))
            page = self.page(request)
            return Answer(200, page.text.replace("web-0", "deleted-since")) if number == 0 else page

        self.on_pods(meddle)
        self.assertEqual(names_of(self.snapshot(), "Pod"), SHOP)
        self.assertEqual(self.asked()[2].path, self.asked()[0].path)

    def test_waits_as_long_as_throttling_asks(self):
        for status in (429, 503):
            busy = Answer(status, "Too many requests, please try again later.\n", {"Retry-After": 1})
            self.on_pods(lambda _, number, busy=busy: None if number else busy)
            self.assertEqual(names_of(self.snapshot(), "Pod"), SHOP)
            first, second = self.asked()
            self.assertGreaterEqual(second.time - first.time, 1)

    def test_gives_up_on_endless_throttling(self):
        self.on_pods(lambda *_: Answer(429, "Too many requests"))
        self.stops("cannot list pods: .*429: Too many requests")
        self.assertEqual(len(self.asked()), 11)

    def test_a_list_that_was_cut_once_is_read_again(self):
        self.on_pods(lambda request, number: None if number else Answer(200, self.page(request).text[:-9]))
        self.assertEqual(names_of(self.snapshot(), "Pod"), SHOP)

    def test_a_list_that_is_not_whole_evicts_nothing(self):
        whole = json.dumps(lab.api("GET", PODS)[1])
        endless = json.dumps({**json.loads(whole), "metadata": {"continue": "again"}})
        cases = {
            "after a whole item": (Answer(200, whole.removesuffix("]}")), "cut short"),
            "before the last brace": (Answer(200, whole[:-1]), "cut short"),
            "short of its length": (Answer(200, whole, {"Content-Length": len(whole) + 1}), "cut short"),
            "empty": (Answer(200), "cut short"),
            "no answer": (Gateway.HANG_UP, "no answer from"),
            "a login page": (Answer(200, "<html>Sign in</html>"), "did not answer as an API server does"),
            "no list": (Answer(200, '{"kind": "Status"}'), "not one list"),
            "two lists": (Answer(200, whole + whole), "not one list"),
            "one page for ever": (Answer(200, endless), "same page twice"),
            "always expired": (Answer(410, json.dumps(EXPIRED)), "410: too old"),
            "a server error": (Answer(500, "etcd is down\x1b[2J"), r"500: etcd is down[^\x1b]*$"),
            "a redirect": (Answer(302, "", {"Location": lab.server + PODS}), "302"),
        }
        for name, (answer, cause) in cases.items():
            with self.subTest(name):
                self.on_pods(lambda *_, answer=answer: answer)
                self.stops(f"cannot list pods: .*{cause}")

    def test_a_later_page_that_fails_evicts_nothing(self):
        self.on_pods(lambda request, number: Answer(500) if number else self.page(request))
        self.stops("cannot list pods: .*500")

    def test_a_list_that_stalls_is_given_up(self):
        self.on_pods(lambda *_: Answer(200, '{"items": [', {"Content-Length": 99}, stall=True))
        self.stops("cannot list pods: .*nothing came for 20 seconds")

    def test_a_missing_permission_names_the_verb_and_the_resource(self):
        kubeconfig = lab.kubeconfig_for("no-budgets", [may_list("", "apps", "batch", "scheduling.k8s.io")])
        self.stops('a role that allows "list" on "poddisruptionbudgets.policy"', kubeconfig=kubeconfig)

    def test_a_warning_of_the_server_is_logged_once(self):
        warning = {"Warning": r'299 - "use \"v2\""'}
        self.on_pods(lambda request, _: Answer(200, self.page(request).text, warning))
        self.snapshot()
        self.assertEqual(self.log, 'warning: the API server says: use "v2"\n')


class VersionTest(ListingTest):
    def test_it_is_asked_for_once_and_beside_the_lists(self):
        def meddle(request):
            """Neither is answered until both were asked."""
            if request.path == "/version" or request.lists == "pods":
                both.wait()

        both = threading.Barrier(2, timeout=4)
        self.gateway.meddle = meddle
        self.assertEqual(names_of(self.snapshot(), "Pod"), SHOP)
        self.assertFalse(both.broken)
        self.assertEqual([request.path for request in self.gateway.requests].count("/version"), 1)

    def test_it_is_that_of_the_servers_own_release(self):
        real = lab.api("GET", "/version")[1]
        cases = [
            (real, f"1.{real['minor'].rstrip('+')}"),
            ({"major": "1", "minor": "29+", "gitVersion": "v1.29.4-eks-036c24b"}, "1.29"),
            ({"major": "1", "minor": "36", "emulationMajor": "1", "emulationMinor": "34"}, "1.36"),
            ({"major": "", "minor": ""}, None),
        ]
        for reply, recorded in cases:
            answer = Answer(200, json.dumps(reply))
            self.gateway.meddle = lambda r, answer=answer: answer if r.path == "/version" else None
            done = self.ebbtide("snapshot", "--kubeconfig", self.gateway.kubeconfig)
            self.assertEqual(json.loads(done.stdout)["ebbtide"].get("kubernetes"), recorded)

    def test_a_server_that_does_not_tell_it_is_read_all_the_same(self):
        for answer in (Answer(403), Answer(429), Answer(200, "<html>"), Gateway.HANG_UP):
            self.gateway.meddle = lambda r, answer=answer: answer if r.path == "/version" else None
            self.assertEqual((names_of(self.snapshot(), "Pod"), self.log), (SHOP, ""))


class KindTest(ListingTest):
    @classmethod
    def setUpClass(cls):
        schema = {"openAPIV3Schema": {"type": "object"}}
        spec = {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgetry"},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        }
        version = "apiextensions.k8s.io/v1"
        lab.create(objects.resource(version, "CustomResourceDefinition", "widgetry.example.com", spec=spec))
        lab.wait_for("widgets", lambda: lab.api("GET", "/apis/example.com/v1/widgetry")[0] == 200)
        lab.create(*(objects.resource("example.com/v1", "Widget", name, "shop") for name in "abc"))

    def test_a_custom_resource_is_discovered_and_read_in_pages(self):
        self.gateway.meddle = self.page
        self.assertEqual(names_of(self.snapshot(*self.policy(f'"{WIDGET}"')), "Widget"), list("abc"))

    def test_a_kind_that_the_cluster_lacks_is_an_error_unless_it_is_optional(self):
        for kind, mend in {f"{WIDGET}s": "did you mean Widget", "absent.io/v1/Thing": "kubectl api"}.items():
            self.stops(f"the cluster has no kind {kind}, which the rule mine needs; .*{mend}", f'"{kind}"')
            items = self.snapshot(*self.policy(f'{{kind = "{kind}", optional = true}}'))
            self.assertEqual(names_of(items, "Pod"), SHOP)

    def test_a_forbidden_kind_is_an_error_unless_it_is_optional(self):
        rule = may_list("", "apps", "batch", "policy", "scheduling.k8s.io")
        kubeconfig = lab.kubeconfig_for("no-widgets", [rule])
        self.stops('for the rule mine: .*allows "list" on "widgetry.example.com"', f'"{WIDGET}"', kubeconfig)
        items = self.snapshot(*self.policy(f'{{kind = "{WIDGET}", optional = true}}'), kubeconfig=kubeconfig)
        self.assertEqual((names_of(items, "Pod"), names_of(items, "Widget")), (SHOP, []))

    def test_an_outage_is_an_error_even_for_an_optional_kind(self):
        down = Answer(503, "service unavailable")
        for path in ("/apis/example.com/v1", "/apis/example.com/v1/widgetry"):
            self.gateway.meddle = lambda r, path=path: down if r.path.split("?")[0] == path else None
            self.stops("503: service unavailable", f'{{kind = "{WIDGET}", optional = true}}')


class WatchTest(ListingTest):
    serial = itertools.count()

    def run_through_changes(self, watch):
        """As web-0 is evicted, web-1 gains protection, web-2 is deleted and two new pods turn Ready.

        Only a run that sees all of it goes on to web-3. `watch` is the answer to each watch of pods.
        """
        namespace = f"team-{next(self.serial)}"
        owner, *pods = objects.with_pods(objects.replica_set("web", namespace, 4))
        lab.seed([objects.namespace(namespace), owner, *pods])
        lab.api("DELETE", STATE.format("default"))
        labels = {"app": "web", "keep": "yes"}

        def meddle(request):
            if request.evicts == "web-0":
                lab.api("DELETE", f"/api/v1/namespaces/{namespace}/pods/web-2?gracePeriodSeconds=0")
                lab.seed(objects.pod(n, namespace, "n1", owner, labels) for n in ("web-1", "new-1", "new-2"))
            return watch if request.path.startswith(f"{PODS}watch") else None

        self.gateway.meddle = meddle
        self.gateway.requests.clear()
        flags = ["-o", "json", "--kubeconfig", self.gateway.kubeconfig, *self.policy(namespace=namespace)]
        done = self.ebbtide("run", *flags)
        outcomes = [(e["name"], e["outcome"]) for e in json.loads(done.stdout)["evictions"]]
        self.assertEqual(outcomes, [("web-0", "evicted"), ("web-3", "evicted")])
        return done.stderr

    def lists(self):
        return sum("watch=" not in request.path for request in self.asked())

    def test_a_watch_brings_every_change_without_another_list(self):
        self.run_through_changes(None)
        self.assertEqual(self.lists(), 1)

    def test_a_watch_that_fails_is_made_up_for_by_a_list(self):
        cases = {
            "expired inside a 200": Answer(200, json.dumps({"type": "ERROR", "object": EXPIRED})),
            "ended early": Answer(200),
            "cut": Answer(200, '{"type": "ADDED", "obj'),
            "no answer": Gateway.HANG_UP,
        }
        for name, answer in cases.items():
            with self.subTest(name):
                self.run_through_changes(answer)
                self.assertGreater(self.lists(), 1)

    def test_without_the_right_to_watch_it_warns_once_and_lists(self):
        self.assertEqual(self.run_through_changes(Answer(403)).count("may not watch pods"), 1)
