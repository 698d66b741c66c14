"""Balancing by real usage: a real Prometheus, and a mock of metrics.k8s.io, whose server needs kubelets."""

import base64
import json
import unittest

from support import objects
from support.account import pod_environment
from support.gateway import Answer, Gateway
from support.lab import Lab
from support.program import ProgramTest
from support.prometheus import Doorman, Exporter, await_samples

# By requests, `booked` is the one that is overloaded.
LOAD = {"hot": 0.9, "booked": 0.35, "idle": 0.05}
NOTE = 'a&query=b #c+d %41 "é" \\ /../?x'
EXPORTED = "".join(
    f'load{{instance="{node}",note={json.dumps(NOTE, ensure_ascii=False)}}} {share}\n'
    for node, share in LOAD.items()
)
TOKEN, WRONG_TOKEN = "right-3f9a1c77e0", "wrong-b41d09c2aa"
OLD_PODS = {"use": "pod-lifetime", "with": {"max_age": "10d"}}
METRICS = "/apis/metrics.k8s.io/v1beta1"

lab = plain = encrypted = None


def cluster():
    return [
        *map(objects.node, LOAD),
        *objects.with_pods(objects.replica_set("web", replicas=4), ["hot"]),
        *objects.with_pods(objects.replica_set("db", replicas=3, cpu="3"), ["booked"]),
        *objects.with_pods(objects.replica_set("old", replicas=2), ["idle"], age=30 * objects.DAY),
    ]


def secret(name, **data):
    encoded = {key: base64.b64encode(text.encode()).decode() for key, text in data.items()}
    return objects.resource("v1", "Secret", name, "default", data=encoded)


def route(name, host=None):
    status = {"ingress": [{"host": host}]} if host else {}
    return objects.resource("route.openshift.io/v1", "Route", name, "openshift-monitoring", status=status)


def define_routes():
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "route.openshift.io",
        "scope": "Namespaced",
        "names": {"kind": "Route", "plural": "routes"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    name = "routes.route.openshift.io"
    lab.create(
        objects.namespace("openshift-monitoring"),
        objects.resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, spec=spec),
    )
    lab.kubectl("wait", "--for=condition=Established", f"crd/{name}")


def setUpModule():
    global lab, plain, encrypted
    lab = Lab(cluster()).__enter__()
    unittest.addModuleCleanup(lab.__exit__)
    exporter = Exporter(lab, EXPORTED)
    unittest.addModuleCleanup(exporter.close)
    plain, encrypted = (lab.start_prometheus(f"127.0.0.1:{exporter.port}", s) for s in ("http", "https"))
    define_routes()
    lab.create(
        route("prometheus-k8s", encrypted.removeprefix("https://")),
        route("unadmitted"),
        secret("right", token=TOKEN + "\n", prometheusAuthToken=TOKEN),
        secret("wrong", token=WRONG_TOKEN),
        secret("two-lines", token=f"{TOKEN}\nX-More: 1"),
    )
    for url in (plain, encrypted):
        await_samples(lab, url, "load")


def in_secret(name, **more):
    return {"token_secret": {"namespace": "default", "name": name, **more}}


def at_route(name):
    return {"route": {"namespace": "openshift-monitoring", "name": name}}


def by_usage(resource, **more):
    limits = {"thresholds": {resource: 20}, "target_thresholds": {resource: 50}}
    return {"use": "low-node-utilization", "with": {**limits, **more}, "predict": False}


def native(query="load", *rules, **server):
    rule = by_usage("metric", source="prometheus", query=query)
    return objects.policy(rule, *rules, **({"prometheus": server} if server else {}))


def upstream(resource, source, provider, **more):
    args = {
        "thresholds": {resource: 20},
        "targetThresholds": {resource: 50},
        "metricsUtilization": source,
        **more,
    }
    providers = [{"source": source["source"], **provider}]
    return objects.descheduler_policy("LowNodeUtilization", args, "balance", metricsProviders=providers)


def upstream_prometheus(server, **more):
    source = {"source": "Prometheus", "prometheus": {"query": "load"}}
    return upstream("MetricResource", source, {"prometheus": server}, **more)


def openshift():
    custom = {"devActualUtilizationProfile": "query:load"}
    return objects.kube_descheduler("LongLifecycle", profileCustomizations=custom)


def sources(report):
    return [row["node"] for row in report["evictions"]]


class UsageTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.cluster = ["--kubeconfig", lab.kubeconfig]

    def command(self, name, policy, *flags, **options):
        return self.ebbtide(
            name, "--policy", self.write("policy.json", policy), *self.cluster, *flags, **options
        )

    def plan(self, policy, *flags, **options):
        """Returns the report, and keeps both streams in self.output."""
        done = self.command("plan", policy, "-o", "json", *flags, **options)
        self.output = done.stdout + done.stderr
        return json.loads(done.stdout)

    def save(self, policy, *flags):
        """Makes the commands that follow read a snapshot, and returns what saving it logged."""
        done = self.command("snapshot", policy, *flags)
        self.cluster = ["--snapshot", self.write("cluster.json", done.stdout)]
        return done.stderr


class PrometheusTest(UsageTest):
    def doorman(self, token=TOKEN, scheme="https"):
        doorman = Doorman(lab, plain, token, scheme)
        self.addCleanup(doorman.close)
        return doorman

    def test_the_node_that_the_samples_call_busy_is_relieved(self):
        cases = {
            "native": (native(url=plain), 1),
            "v1alpha2": (upstream_prometheus({"url": plain}), 1),
            "S33": (upstream_prometheus({"url": plain}, evictionLimits={"node": 3}), 3),
            "S18 https with a port": (native(url=encrypted, ca_file=str(lab.ca)), 1),
            "a Route": (native(**at_route("prometheus-k8s"), ca_file=str(lab.ca)), 1),
            "NaN for one node": (native('load{instance!="booked"} or load * NaN', url=plain), 1),
        }
        for name, (policy, count) in cases.items():
            with self.subTest(name):
                report = self.plan(policy)
                self.assertEqual(sources(report), ["hot"] * count)
                self.assertRegex(report["evictions"][0]["reason"], "hot is at .*90%")

    def test_the_flag_replaces_the_address_of_any_policy(self):
        down = lab.closed_url()
        for policy in (native(), native(url=down), upstream_prometheus({"url": down}), openshift()):
            with self.subTest(policy):
                self.assertEqual(sources(self.plan(policy, "--prometheus-url", plain + "/")), ["hot"])

    def test_openshift_looks_for_prometheus_behind_its_route(self):
        (error,) = self.plan(openshift(), status=1)["errors"]
        self.assertRegex(error["message"], f"cannot connect to {encrypted}: .*certificate")

    def test_a_query_with_special_characters_stays_text(self):
        policy = native(f"# 100% & more\nload{{note={json.dumps(NOTE, ensure_ascii=False)}}} + 0", url=plain)
        self.assertEqual(sources(self.plan(policy)), ["hot"])
        self.save(policy)
        self.assertEqual(sources(self.plan(policy)), ["hot"])

    def test_the_token_comes_from_a_secret_or_a_file_and_is_never_shown(self):
        secure, clear = self.doorman(), self.doorman(scheme="http")
        self.write("token", TOKEN + "\n")
        reference = {"secretReference": {"namespace": "default", "name": "right"}}
        for policy in (
            native(url=secure.url, ca_file=str(lab.ca), **in_secret("right")),
            native(url=secure.url, ca_file=str(lab.ca), token_file="token"),
            upstream_prometheus({"url": clear.url, "authToken": reference}),
        ):
            with self.subTest(policy):
                self.assertEqual(sources(self.plan(policy)), ["hot"])
                saved = self.command("snapshot", policy, "--with-secrets")
                for spelling in (TOKEN, base64.b64encode(TOKEN.encode()).decode()):
                    self.assertNotIn(spelling, self.output + saved.stdout + saved.stderr)

    def test_a_login_in_the_address_is_sent_in_place_of_a_token_and_never_shown(self):
        door = self.doorman(scheme="http")
        login = base64.b64encode(b"me@shop:open/sesame").decode()
        door.wanted = f"Basic {login}"
        url = door.url.replace("//", "//me%40shop:open%2Fsesame@")
        for policy, *flags in (
            [native(url=url)],
            [upstream_prometheus({"url": url})],
            [native(url=plain, **in_secret("right")), "--prometheus-url", url],
        ):
            with self.subTest(policy):
                self.assertEqual(sources(self.plan(policy, *flags)), ["hot"])
                saved = self.command("snapshot", policy, *flags)
                self.assertNotRegex(self.output + saved.stdout + saved.stderr, f"sesame|{login}")
        door.wanted = None
        for address in (url, lab.closed_url().replace("//", "//me:open-sesame@")):
            self.plan(native(url=address), status=1)
            self.assertNotRegex(self.output, f"sesame|{login}")

    def test_check_refuses_an_address_that_cannot_be_asked_and_does_not_quote_it(self):
        self.cluster = []
        for rest in (
            "me:open/sesame@host",
            "me:open@sesame@host",
            "me:sesame%0A@host",
            "me:sesame@",
            "host:99999",
            "[::1",
        ):
            with self.subTest(rest):
                said = self.command("check", native(url=f"http://{rest}"), status=2).stderr
                self.assertIn("must be an address", said)
                self.assertNotIn("sesame", said)
        self.command("check", native(url="https://me:sesame@[::1]:9090/prom"))

    def test_the_warnings_of_a_reply_are_shown(self):
        door = self.doorman(scheme="http")
        door.additions = {"warnings": [f"store {i} is down\x1b[2J for {TOKEN}" for i in range(7)]}
        self.assertEqual(sources(self.plan(native(url=door.url, **in_secret("right")))), ["hot"])
        self.assertEqual(self.output.count("warning: Prometheus says of the query load: store"), 5)
        self.assertIn("2 more warnings", self.output)
        self.assertNotRegex(self.output, f"\x1b|{TOKEN}")

    def test_a_pod_sends_its_own_token_only_over_https_and_for_its_own_cluster(self):
        env = pod_environment(lab, self.dir / "account")
        self.write("account/token", lab.token)
        secure, clear = self.doorman(lab.token), self.doorman(lab.token, "http")
        cases = {
            "S18 trusting the pod's authority": (secure, [], f"Bearer {lab.token}"),
            "in the clear": (clear, [], None),
            "with a kubeconfig": (secure, self.cluster, None),
        }
        for name, (doorman, self.cluster, sent) in cases.items():
            with self.subTest(name):
                doorman.seen.clear()
                report = self.plan(
                    upstream_prometheus({"url": doorman.url}), env=env, status=0 if sent else 1
                )
                self.assertEqual((doorman.seen, sources(report)), ([sent], ["hot"] if sent else []))

    def test_a_failure_stops_only_the_rule_that_asked_and_shows_no_token(self):
        door = {"url": self.doorman().url, "ca_file": str(lab.ca)}
        right = {**door, **in_secret("right")}
        cases = [
            ("load{", right, "answered 400: .*parse error"),
            ("load[1m]", right, "gives a matrix; write one that gives an instant vector"),
            ("1", right, "gives a scalar"),
            ("load * 100", right, "no sample of the query has .* a value from 0 to 1"),
            ("load", {"url": lab.closed_url(), **in_secret("right")}, "cannot connect to http://127.0.0.1"),
            ("load", {"url": encrypted, **in_secret("right")}, "cannot connect to https://.*certificate"),
            ("load", {"url": encrypted, "ca_file": "absent.crt"}, "absent.crt"),
            ("load", {"url": plain + "/elsewhere"}, "answered 404"),
            ("load", door, "answered 401; give it a token"),
            ("load", {**door, **in_secret("wrong")}, "answered 500: cannot verify Bearer"),
            ("load", {**door, **in_secret("absent")}, "the Secret default/absent: .*404"),
            ("load", {**door, **in_secret("right", key="other")}, "no token on one line under the key other"),
            ("load", {**door, **in_secret("two-lines")}, "no token on one line"),
            ("load", at_route("absent"), "the Route openshift-monitoring/absent: .*404"),
            ("load", at_route("unadmitted"), "it has no host yet"),
            ("load", {}, "address is unknown; .*--prometheus-url"),
        ]
        for query, server, message in cases:
            with self.subTest(message):
                report = self.plan(native(query, OLD_PODS, **server), status=1)
                self.assertEqual([row["rule"] for row in report["evictions"]], ["pod-lifetime"] * 2)
                (error,) = report["errors"]
                self.assertEqual(error["rule"], "low-node-utilization")
                self.assertRegex(error["message"], message)
                self.assertNotRegex(self.output, f"{TOKEN}|{WRONG_TOKEN}|{lab.token}")

    def test_a_run_evicts_by_the_samples_and_only_once_for_them(self):
        self.addCleanup(lab.replace, cluster())
        before = lab.evictions()
        done = self.command("run", upstream_prometheus({"url": plain}), "-o", "json")
        self.assertEqual(sources(json.loads(done.stdout)), ["hot"])
        self.assertEqual(lab.evictions() - before, 1)

    def test_a_snapshot_keeps_the_samples_and_plans_the_same(self):
        policy, now = native(url=plain), ["--now", objects.ago(0)]
        live = self.plan(policy, *now)
        self.assertEqual(self.save(policy), "")
        self.assertEqual(self.plan(native(url=lab.closed_url()), *now), live)
        self.assertEqual(sources(live), ["hot"])

    def test_a_cut_keeps_the_samples_without_the_rest_of_the_cluster(self):
        policy = upstream_prometheus({"url": plain})
        (planned,) = self.plan(policy)["evictions"]
        self.assertNotIn("rest of the cluster", self.save(policy, "--pod", f"default/{planned['name']}"))
        self.assertEqual(self.plan(policy)["evictions"], [planned])

    def test_a_snapshot_tells_of_a_failed_query_and_keeps_the_failure(self):
        policy = native(url=lab.closed_url())
        self.assertRegex(self.save(policy), "without samples of the query load: .*cannot connect")
        self.assertIn("cannot connect", self.plan(policy, status=1)["errors"][0]["message"])

    def test_a_snapshot_without_the_samples_evicts_nothing_and_says_so(self):
        self.save(objects.policy(OLD_PODS))
        self.assertEqual(sources(self.plan(native(url=plain))), [])
        self.assertIn("no samples of the query load", self.output)

    def test_malformed_samples_in_a_file_are_refused_by_their_place(self):
        for fields, message in [
            ({"samples": "many"}, "samples must be a list"),
            ({"samples": [{"labels": {}, "value": "0.9"}]}, r"samples\[0\].value must be a number.*quotes"),
            ({"samples": [{"labels": {"instance": 1}, "value": 0.9}]}, "labels.instance must be text"),
            ({"error": True}, "error must be text"),
        ]:
            with self.subTest(message):
                items = [*cluster(), objects.resource("ebbtide/v1", "Samples", "load", **fields)]
                self.cluster = ["--snapshot", self.write("cluster.json", objects.listing(items))]
                self.assertRegex(self.command("plan", native(), status=2).stderr, message)


def metrics_answers():
    def sample(kind, name, namespace=None, **fields):
        return objects.resource("metrics.k8s.io/v1beta1", kind, name, namespace, window="15s", **fields)

    def usage(cores):
        return {"cpu": f"{round(cores * 1e9)}n", "memory": "1048576Ki"}

    nodes = [sample("NodeMetrics", node, usage=usage(16 * share)) for node, share in LOAD.items()]
    pods = [
        sample("PodMetrics", f"web-{i}", "default", containers=[{"name": "main", "usage": usage(3.5)}])
        for i in range(4)
    ]
    resources = [
        {"name": name, "kind": kind, "namespaced": name == "pods", "verbs": ["get", "list"]}
        for name, kind in (("nodes", "NodeMetrics"), ("pods", "PodMetrics"))
    ]
    bodies = {
        "": {"kind": "APIResourceList", "resources": resources},
        "/nodes": {"kind": "NodeMetricsList", "metadata": {}, "items": nodes},
        "/pods": {"kind": "PodMetricsList", "metadata": {}, "items": pods},
    }
    return {METRICS + path: Answer(200, json.dumps(body)) for path, body in bodies.items()}


class MetricsTest(UsageTest):
    NATIVE = objects.policy(by_usage("cpu", source="metrics"))
    UPSTREAM = upstream("cpu", {"source": "KubernetesMetrics"}, {})
    UNAVAILABLE = Answer(503, "service unavailable")

    def setUp(self):
        super().setUp()
        gateway, self.answers = Gateway(lab), metrics_answers()
        self.addCleanup(gateway.close)
        gateway.meddle = lambda request: self.answers.get(request.path.partition("?")[0])
        self.cluster = ["--kubeconfig", gateway.kubeconfig]

    def test_pods_leave_until_their_usage_has_relieved_the_node(self):
        for policy in (self.NATIVE, self.UPSTREAM):
            with self.subTest(policy["kind"]):
                self.assertEqual(sources(self.plan(policy)), ["hot", "hot"])

    def test_a_plain_snapshot_keeps_the_metrics_and_plans_the_same(self):
        live = self.plan(self.UPSTREAM)["evictions"]
        self.cluster = ["--snapshot", self.write("all.json", self.ebbtide("snapshot", *self.cluster).stdout)]
        self.assertEqual(self.plan(self.UPSTREAM)["evictions"], live)

    def test_an_outage_fails_only_a_command_whose_policy_reads_metrics(self):
        cases = [
            (METRICS, self.UNAVAILABLE),
            (METRICS + "/nodes", self.UNAVAILABLE),
            (METRICS + "/nodes", Gateway.HANG_UP),
            (METRICS + "/nodes", Answer(200, '{"kind": "NodeMetricsList", "items": [')),
        ]
        for path, answer in cases:
            with self.subTest(path=path, answer=answer):
                self.answers = {**metrics_answers(), path: answer}
                done = self.ebbtide("snapshot", *self.cluster)
                self.assertIn("going on without metrics.k8s.io/v1beta1/NodeMetrics", done.stderr)
                kinds = {item["kind"] for item in json.loads(done.stdout)["items"]}
                self.assertEqual(kinds & {"Pod", "NodeMetrics"}, {"Pod"})
                for command in ("snapshot", "plan", "run"):
                    self.assertIn("metrics.k8s.io", self.command(command, self.NATIVE, status=1).stderr)

    def test_a_cluster_without_the_group_is_named_with_the_rule(self):
        self.answers = {}
        done = self.command("plan", self.NATIVE, status=1)
        self.assertRegex(done.stderr, "no kind metrics.k8s.io/.*, which the rule low-node-utilization needs")


if __name__ == "__main__":
    unittest.main()
