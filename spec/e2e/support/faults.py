"""What the tests of faults share: a cluster in which a stale cache would evict the wrong pods.

The oldest pods go first, two in a cycle. So the first cycle takes FIRST, and the second would take LATE,
which a test protects while the daemon cannot see it. A daemon that recovers takes REST instead.
"""

import re
import threading
import time

from . import objects, program
from .daemon import Daemon
from .gateway import Gateway
from .lab import Lab

LIMIT = 2
FIRST, LATE, REST = ["first-0", "first-1"], ["late-0", "late-1"], ["rest-0", "rest-1", "rest-2"]
STAY = {"descheduler.alpha.kubernetes.io/prefer-no-eviction": "true"}
GUEST = {"hypershift.openshift.io/hosted-control-plane": "true"}
OLD = {"use": "pod-lifetime", "with": {"max_age": "1h"}}
STEERING_KEY = "ebbtide/steering"


def workload(name, replicas, days, namespace="default", **more):
    owner = objects.replica_set(name, namespace, replicas, **more)
    return objects.with_pods(owner, ["n0", "n1"], age=days * objects.DAY)


def cluster():
    return [
        objects.node("n0"),
        objects.node("n1"),
        objects.namespace("guest", GUEST),
        *workload("etcd", 2, 20, "guest"),
        *workload("dns", 2, 20, "kube-system"),
        *workload("shy", 2, 20, annotations=STAY),
        *workload("first", len(FIRST), 9),
        *workload("late", len(LATE), 6),
        *workload("rest", len(REST), 3),
    ]


def tainted(lab):
    nodes = lab.items("/api/v1/nodes")
    return [node["metadata"]["name"] for node in nodes if STEERING_KEY in str(node["spec"])]


def evictions_by_cycle(daemon):
    """The rows of a JSON log, with those of a cycle that has not ended last."""
    cycles = [[]]
    for row in daemon.events("eviction", "cycle"):
        if row["event"] == "cycle":
            cycles.append([])
        else:
            cycles[-1].append(row)
    return cycles


def lease_flags(name, duration=6, deadline=4, retry=0.5):
    return [
        "--leader-elect",
        f"--leader-elect-resource-name={name}",
        f"--leader-elect-lease-duration={duration}s",
        f"--leader-elect-renew-deadline={deadline}s",
        f"--leader-elect-retry-period={round(retry * 1000)}ms",
    ]


def lease_path(name):
    return f"/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/{name}"


class FaultTest(program.ProgramTest):
    """No controller runs, so an evicted pod is not replaced."""

    apiserver_flags = ()

    @classmethod
    def setUpClass(cls):
        cls.lab = Lab(kubelet=True, flags=cls.apiserver_flags).__enter__()
        cls.addClassCleanup(cls.lab.__exit__)

    def setUp(self):
        super().setUp()
        self.gateway = self.open_gateway()
        self.lab.replace(cluster())
        self.lab.kubelet.mark()
        self.daemons = []

    def open_gateway(self):
        gateway = Gateway(self.lab)
        self.addCleanup(gateway.close)
        gateway.streams = True
        gateway.kubeconfig = self.lab.write_kubeconfig(
            f"kubeconfig-{gateway.port}", {"token": self.lab.token}, server=gateway.url
        )
        return gateway

    def start(self, *flags, interval=1, kubeconfig=None, rule=OLD, **settings):
        settings = {"limits": {"total": LIMIT}, "pacing": False, **settings}
        policy = self.write(f"policy-{len(self.daemons)}.json", objects.policy(rule, **settings))
        access = ["--kubeconfig", kubeconfig or self.gateway.kubeconfig]
        began = time.monotonic()
        daemon = Daemon(
            self, "run", "--policy", policy, f"--interval={interval}s", "--log-format=json", *access, *flags
        )
        daemon.most_cycles = lambda: (time.monotonic() - began) / interval + 1
        self.daemons.append(daemon)
        return daemon

    def sent(self, gateway=None):
        """The pods whose eviction was asked for."""
        return [request.evicts for request in (gateway or self.gateway).requests if request.evicts]

    def lists(self, resource):
        return sum(request.lists == resource for request in self.gateway.requests)

    def after_first_wave(self, fault):
        """fault(request) meddles with each watch and list from then on. Returns the requests that it met."""
        met = []

        def meddle(request):
            if len(self.sent()) < LIMIT or not (request.watches or request.lists):
                return None
            met.append(request)
            return fault(request)

        self.gateway.meddle = meddle
        return met

    def start_and_hold(self, *flags, **options):
        """Returns the daemon after its first wave, and a function that lets its reading go on."""
        released = threading.Event()
        self.addCleanup(released.set)
        met = self.after_first_wave(lambda _request: released.wait() and None)
        daemon = self.start(*flags, **options)
        daemon.wait_for("read after the first wave", lambda: met)
        return daemon, released.set

    def heal(self):
        self.gateway.meddle = lambda _request: None

    def change_unseen(self):
        """Protects LATE, and leaves an expired steering taint. It needs no API server."""
        leftover = {"key": STEERING_KEY, "value": "1.0123456789abcdef", "effect": "PreferNoSchedule"}
        self.lab.seed([objects.node("n1", taints=[leftover])])
        self.lab.seed(workload("late", len(LATE), 6, annotations=STAY))

    def removed(self):
        return sorted(re.sub("^default/", "", name) for name in self.lab.kubelet.removed())

    def assert_survived(self, daemon, gone=FIRST + REST):
        """It recovers by itself, evicts just these pods, keeps its limit, and leaves no taint."""
        daemon.wait_for(f"eviction of {gone}", lambda: set(gone) <= set(self.removed()))
        daemon.await_cycles()
        daemon.wait_for("readiness", lambda: daemon.get("/readyz")[0] == 200)
        daemon.wait_for("end of the taints", lambda: not tainted(self.lab))
        self.assertEqual(daemon.stop(), 0, daemon.log)
        self.assertEqual(self.removed(), sorted(gone), daemon.log)
        self.assert_limit_kept(gone)

    def assert_limit_kept(self, gone):
        accounted = set()
        for daemon in self.daemons:
            cycles = evictions_by_cycle(daemon)
            self.assertLessEqual(len(cycles) - 1, daemon.most_cycles())
            for rows in cycles:
                spent = {
                    row["name"]
                    for row in rows
                    if row["outcome"] == "evicted" or "may have been evicted" in row.get("detail", "")
                }
                self.assertLessEqual(len(spent), LIMIT, daemon.log)
                accounted |= spent
        self.assertLessEqual(set(gone), accounted)
