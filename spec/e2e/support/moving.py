"""What the tests of moves share: one control plane behind a gateway, and two lopsided clusters."""

import json
from collections import Counter

from . import objects, program
from .gateway import Gateway
from .lab import Lab

EVEN = {"use": "even-spread", "match": {"selector": "tier=judged"}}
JUDGED = {"tier": "judged"}
STATE = "/api/v1/namespaces/{}/configmaps/ebbtide-state"
READ = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["list", "watch"]}
EVICT = {"apiGroups": ["", "events.k8s.io"], "resources": ["pods/eviction", "events"], "verbs": ["create"]}
KEEP_STATE = {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "create", "update"]}


def crowded(make=objects.stateful_set, replicas=4):
    """Every pod of db stands on n0, and the scheduler would put a new one on n1."""
    nodes = [objects.node("n0"), objects.node("n1")]
    return nodes + objects.with_pods(make("db", replicas=replicas, labels=JUDGED), ["n0"])


def shunned(**node_spec):
    """One pod should go to n2, which is so busy that only steering gets it there."""
    nodes = [objects.node("n0", **node_spec), objects.node("n1", **node_spec), objects.node("n2")]
    owners = [
        objects.stateful_set(name, replicas=2, labels=JUDGED, cpu="3", memory="12Gi")
        for name in ("orders", "users")
    ]
    ballast = objects.pod("ballast", node="n2", cpu="8", memory="32Gi")
    return [*nodes, ballast, *(item for owner in owners for item in objects.with_pods(owner, ["n0", "n1"]))]


def fates(report):
    return [(row["outcome"], row.get("landed"), row.get("helped")) for row in report["evictions"]]


class MovingTest(program.ProgramTest):
    @classmethod
    def setUpClass(cls):
        cls.lab = Lab(controllers=True).__enter__()
        cls.addClassCleanup(cls.lab.__exit__)
        cls.kubelet = cls.lab.kubelet

    def setUp(self):
        super().setUp()
        self.gateway = Gateway(self.lab)
        self.addCleanup(self.gateway.close)

    def populate(self, items):
        self.kubelet.ready_delay = self.kubelet.termination_delay = 0
        self.gateway.meddle = lambda _request: None
        self.lab.replace(items)
        self.lab.settle()
        self.kubelet.mark()
        self.gateway.requests.clear()

    def arguments(self, command="run", *flags, rule=EVEN, kubeconfig=None, **settings):
        policy = self.write("policy.json", objects.policy(rule, **settings))
        return [command, *flags, "--policy", policy, "--kubeconfig", kubeconfig or self.gateway.kubeconfig]

    def command(self, *argv, status=0, **settings):
        """Returns the report, and keeps standard error in self.log."""
        done = self.ebbtide(*self.arguments(*argv, **settings), "-o", "json", status=status)
        self.log = done.stderr
        return json.loads(done.stdout)

    def start(self, **settings):
        process = program.start(*self.arguments(**settings), "-o", "json")
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, status=0):
        output, self.log = process.communicate(timeout=60)
        self.assertEqual(process.returncode, status, self.log)
        return json.loads(output)

    def layout(self):
        judged = self.lab.items("/api/v1/pods?labelSelector=tier=judged")
        return Counter(pod["spec"].get("nodeName") for pod in judged)

    def writes(self, resource=""):
        return [r for r in self.gateway.requests if r.method != "GET" and resource in r.path]

    def writes_but_the_state(self):
        return [request for request in self.writes() if "/configmaps" not in request.path]

    def state(self, namespace="default"):
        """The data of the state's ConfigMap, or None."""
        return self.lab.api("GET", STATE.format(namespace))[1].get("data")

    def patch_node(self, name, **spec):
        self.assertEqual(self.lab.api("PATCH", f"/api/v1/nodes/{name}", {"spec": spec})[0], 200)
