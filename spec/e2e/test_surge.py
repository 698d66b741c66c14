"""Surges and exact steering on a real control plane, with the chart's roles, admission policy and webhook."""

import base64
import http.client
import json
import re
import ssl
import subprocess

from support import objects
from support.account import pod_environment
from support.daemon import Daemon
from support.installing import only, render, wait_until_in_force
from support.lab import Lab, installed
from support.moving import JUDGED
from support.program import ROOT, ProgramTest, environment
from support.twin import Twin

GATE = {"name": "ebbtide/steering"}
PODS = "/api/v1/namespaces/default/pods"
LEASE = "/apis/coordination.k8s.io/v1/namespaces/ops/leases/ebbtide-leader"
LEAVE = (
    'return { evict = function(pod) return pod.node ~= nil and pod.node.name == "n0" and "n0 is old" end }'
)
TO_BUSY = """return { balance = function(_, _, plan)
  for _, node in ipairs(plan.nodes) do
    for _, pod in ipairs(plan.pods) do
      if node.name == "busy" and pod.node ~= node then plan:move(pod, { to = { node } }) end
    end
  end
end }"""
LAB = Lab(controllers=True, flags=["--enable-admission-plugins=OwnerReferencesPermissionEnforcement"])


class Release:
    """What the chart installs, but for its pod. The Service leads to a port on loopback."""

    def install(self):
        self.items = render(
            dryRun=False, policy="kind: Policy", surge=True, webhook={"enabled": True}, checkPolicy=False
        )
        self.port = int(LAB.closed_url().rpartition(":")[2])
        only(self.items, "Service")["spec"] = {"type": "ExternalName", "externalName": "127.0.0.1"}
        (hook,) = only(self.items, "MutatingWebhookConfiguration")["webhooks"]
        hook["clientConfig"]["service"]["port"] = self.port
        LAB.create(objects.namespace("ops"), *(item for item in self.items if item["kind"] != "Deployment"))
        self.token = LAB.kubectl("create", "token", "ebbtide", "--namespace", "ops").strip()
        wait_until_in_force(LAB, self.token, self.items)


RELEASE = Release()


def setUpModule():
    LAB.__enter__()
    RELEASE.install()


def tearDownModule():
    LAB.__exit__()


def judged():
    return LAB.items(f"{PODS}?labelSelector=tier=judged")


def held():
    return LAB.items(f"{PODS}?labelSelector=ebbtide/held")


def marks(pod):
    return {key: pod["metadata"].get(key) for key in ("uid", "labels", "annotations", "ownerReferences")}


def web(name="web"):
    """A lone replica that its budget lets nobody evict."""
    return [objects.deployment(name, labels=JUDGED), objects.budget(name, minAvailable=1)]


class ReleaseTest(ProgramTest):
    """No container runs, so the test plays the pod."""

    def setUp(self):
        super().setUp()
        self.env = pod_environment(LAB, self.dir / "account")
        self.write("account/namespace", "ops")
        self.write("account/token", RELEASE.token)
        for name, data in only(RELEASE.items, "Secret")["data"].items():
            self.write(f"ebbtide-tls/{name}", base64.b64decode(data))
        self.trust = ssl.create_default_context(cafile=self.dir / "ebbtide-tls/tls.crt")
        self.trust.check_hostname = False
        LAB.api("DELETE", LEASE)

    def populate(self, *workloads):
        """Their pods stand on n0. The scheduler would put a new one on `free`, and never on `busy`."""
        LAB.kubelet.ready_delay, LAB.kubelet.never_ready = 0, lambda _pod: False
        LAB.replace([objects.node("n0")])
        LAB.create(only(RELEASE.items, "Service"), *workloads)
        LAB.settle()
        ballast = objects.pod("ballast", node="busy", cpu="12", memory="48Gi")
        LAB.seed(
            [objects.node("n0", unschedulable=True), objects.node("free"), objects.node("busy"), ballast]
        )
        LAB.kubelet.mark()

    def configure(self, rule, **settings):
        self.write("ebbtide/mine.lua", rule)
        entry = {"use": "./mine.lua", "match": {"selector": "tier=judged"}}
        self.write("ebbtide/policy.yaml", objects.policy(entry, **settings))

    def twin(self, what_if=None):
        return Twin(self, LAB, self.dir / "ebbtide/policy.yaml", what_if=what_if)

    def start(self, called=True, once=False):
        """A replica with the chart's arguments. The API server calls only one that is `called`."""
        words = only(RELEASE.items, "Deployment")["spec"]["template"]["spec"]["containers"][0]["args"]
        dropped = ("--listen", "--interval", "--leader-elect") if once else ("--listen",)
        words = [word.replace("/etc", str(self.dir)) for word in words if not word.startswith(dropped)]
        listen = f"127.0.0.1:{RELEASE.port if called else 0}"
        return Daemon(self, *words, "-o", "json", listen=listen, trust=self.trust, env=self.env)

    def run_once(self, called=True):
        """Returns the report, and keeps the log in self.log."""
        run = self.start(called, once=True)
        status, self.log = run.wait(), run.log
        self.assertEqual(status, 0, self.log)
        return json.loads(run.output)

    def await_only(self, old):
        """The old pod is all that is left, as it was."""
        LAB.wait_for("the old pod alone", lambda: [marks(pod) for pod in judged()] == [marks(old)], 20)
        self.assertEqual(LAB.kubelet.most_down(JUDGED), 0)


class SurgeTest(ReleaseTest):
    def crash_while_holding(self):
        """Returns the pod as it was before."""
        self.populate(*web())
        (old,) = judged()
        LAB.kubelet.never_ready = lambda _pod: True
        self.configure(LEAVE, method="surge")
        run = self.start(once=True)
        run.wait_for("a hold and a replacement", lambda: held() and len(judged()) == 2)
        run.kill()
        return old

    def test_a_lone_replica_under_a_budget_moves_with_no_moment_unserved(self):
        self.populate(*web())
        LAB.kubelet.ready_delay, before = 1, LAB.evictions()
        self.configure(LEAVE, method="surge")
        twin = self.twin()
        (move,) = self.run_once()["evictions"]
        self.assertEqual((move["method"], move["outcome"], LAB.evictions() - before), ("surge", "evicted", 1))
        LAB.settle()
        self.assertEqual([pod["spec"]["nodeName"] for pod in judged()], ["free"])
        twin.assert_same_end()
        self.assertEqual(LAB.kubelet.most_down(JUDGED), 0)

    def test_a_replacement_that_never_starts_is_undone_exactly(self):
        self.populate(*web())
        (old,) = judged()
        LAB.kubelet.never_ready = lambda _pod: True
        self.configure(LEAVE, method="surge", pacing={"timeout": "3s"})
        twin = self.twin("stop-starts")
        self.assertEqual([move["outcome"] for move in self.run_once()["evictions"]], ["undone"])
        self.await_only(old)
        twin.assert_same_end()
        self.assertEqual([row["outcome"] for row in twin.report["setbacks"]], ["undone"])

    def test_the_next_process_shows_and_undoes_what_a_killed_one_left(self):
        old = self.crash_while_holding()
        self.configure("return { evict = function() end }", method="surge")
        LAB.create(lease_of_another(), objects.pod("gated", node=None, schedulingGates=[GATE]))
        daemon = self.start()
        daemon.wait_for(
            "a gate too old to be another run's", lambda: daemon.metric("ebbtide_gated_seconds") > 6
        )
        daemon.wait_for("the gauge", lambda: daemon.metric("ebbtide_held_seconds"))
        # The claim would last half a minute more.
        path = "/api/v1/namespaces/ops/configmaps/ebbtide-state"
        state = json.loads(LAB.api("GET", path)[1]["data"]["state.json"])
        for move in state["moves"]:
            move["claimed_at"] = objects.ago(60)
        LAB.api("PATCH", path, {"data": {"state.json": json.dumps(state)}})
        daemon.kill()
        self.run_once()
        self.assertNotIn("schedulingGates", LAB.api("GET", f"{PODS}/gated")[1]["spec"], self.log)
        self.assertIn(f"put back default/{old['metadata']['name']}", self.log)
        self.await_only(old)

    def test_the_manuals_commands_release_every_pod_without_ebbtide(self):
        old = self.crash_while_holding()
        other = {"name": "other.example/gate"}
        LAB.create(objects.pod("gated", node=None, schedulingGates=[other, GATE]))
        section = (
            (ROOT / "docs/operations.md").read_text().split("### Release pods by hand")[1].split("\n## ")[0]
        )
        env = environment(KUBECONFIG=LAB.kubeconfig)
        env["PATH"] = f"{installed('kubectl').parent}:{env['PATH']}"
        for command in re.findall(r"```sh\n(.*?)```", section, re.DOTALL):
            subprocess.run(["sh", "-ec", command], env=env, check=True, capture_output=True)
        self.await_only(old)
        self.assertEqual(LAB.api("GET", f"{PODS}/gated")[1]["spec"]["schedulingGates"], [other])

    def test_the_admission_policy_allows_the_account_only_what_a_move_does(self):
        self.populate(*web())
        other = {"name": "other.example/gate"}
        LAB.create(objects.pod("gated", node=None, schedulingGates=[other, GATE]))
        (pod,) = judged()
        name, holder = pod["metadata"]["name"], {"apiVersion": "apps/v1", "uid": "u", "controller": True}
        (container,) = pod["spec"]["containers"]

        def owned(kind, owner):
            return {"metadata": {"ownerReferences": [holder | {"kind": kind, "name": owner}]}}

        def ask(method, path, body=None):
            with LAB.request(method, f"{PODS}/{path}?dryRun=All", body, RELEASE.token) as reply:
                return "allowed" if reply.status == 200 else json.load(reply)["message"]

        LAB.wait_for("the admission policy", lambda: "but not delete it" in ask("DELETE", name))
        nomination = {"status": {"nominatedNodeName": "free"}}
        cases = [
            (name, {"spec": {"containers": [container | {"image": "other"}]}}, "nothing in a pod's spec"),
            (name, {"spec": {"activeDeadlineSeconds": 1}}, "nothing in a pod's spec"),
            (name, {"metadata": {"labels": {"app": None}}}, "no label"),
            (name, {"metadata": {"labels": {"pod-template-hash": None}}}, "no label"),
            (name, {"metadata": {"labels": {"pod-template-hash": None, "ebbtide/held": "true"}}}, "allowed"),
            (name, {"metadata": {"annotations": {"a": "b"}}}, "no annotation"),
            (name, {"metadata": {"finalizers": ["a.example/b"]}}, "finalizers"),
            (name, {"metadata": {"ownerReferences": None}}, "only pass a pod"),
            (name, owned("Deployment", "other"), "only pass a pod"),
            (name, owned("StatefulSet", "web"), "only pass a pod"),
            (name, owned("Deployment", "web"), "allowed"),
            (f"{name}/status", {"status": {"phase": "Failed"}}, "nothing in a pod's status"),
            (f"{name}/status", {"metadata": {"labels": {"app": None}}}, "no label"),
            ("ballast/status", {"status": {"reason": "a"}}, "nothing in a pod's status"),
            ("gated/status", nomination, "allowed"),
            ("gated", {"spec": {"schedulingGates": [other]}}, "allowed"),
            ("gated", {"spec": {"schedulingGates": [GATE]}}, "nothing in a pod's spec"),
            ("gated", {"spec": {"nodeSelector": {"a": "b"}}}, "nothing in a pod's spec"),
        ]
        for path, patch, answer in cases:
            with self.subTest(path=path, patch=patch):
                self.assertIn(answer, ask("PATCH", path, patch))
        LAB.api("PATCH", f"{PODS}/gated", {"spec": {"schedulingGates": [other]}})
        self.assertIn("nothing in a pod's status", ask("PATCH", "gated/status", nomination))
        self.assertEqual(LAB.api("DELETE", f"{PODS}/{name}?dryRun=All")[0], 200)


def lease_of_another():
    spec = {"holderIdentity": "another", "leaseDurationSeconds": 3600}
    return objects.resource("coordination.k8s.io/v1", "Lease", "ebbtide-leader", "ops", spec=spec)


class SteeringTest(ReleaseTest):
    def populate_both(self):
        self.populate(*web(), objects.stateful_set("db", replicas=2, labels=JUDGED))
        self.configure(TO_BUSY, steer="exact", method="surge")

    def assert_all_steered(self):
        LAB.settle()
        self.assertEqual([pod["spec"]["nodeName"] for pod in judged()], ["busy"] * 3)
        self.assertEqual([node["spec"].get("taints") for node in LAB.items("/api/v1/nodes")], [None] * 3)
        self.assertEqual([LAB.kubelet.most_down({"app": app}) for app in ("web", "db")], [0, 1])

    def test_a_single_run_puts_a_deployments_and_a_stateful_sets_pods_on_the_very_node(self):
        self.populate_both()
        twin = self.twin()
        self.assertEqual([move["landed"] for move in self.run_once()["evictions"]], ["busy"] * 3, self.log)
        self.assert_all_steered()
        twin.assert_same_end()

    def test_it_works_when_only_the_standby_is_asked(self):
        self.populate_both()
        LAB.create(lease_of_another())
        standby = self.start()
        standby.await_line("standing by")
        LAB.api("DELETE", LEASE)
        leader = self.start(called=False)
        leader.await_line("cycle 1 took")
        self.assertEqual((standby.metric("ebbtide_leader"), leader.lines("warning|error")), (0, []))
        self.assert_all_steered()

    def test_a_webhook_that_is_not_called_costs_one_move(self):
        self.populate(*web("a"), *web("b"), *web("c"))
        self.configure(TO_BUSY, steer="exact", method="surge")
        report = self.run_once(called=False)
        self.assertIn("the webhook was not called", self.log)
        self.assertEqual(len([move for move in report["evictions"] if move["outcome"] != "not-tried"]), 1)
        self.assertEqual(sum("webhook" in hold["reason"] for hold in report["held"]), 2, report["held"])
        self.assertEqual((held(), LAB.kubelet.most_down(JUDGED)), ([], 0))


class RouteTest(ReleaseTest):
    """A standby is asked directly, about a move that the test has put in the state."""

    OWNER = objects.replica_set("web")

    def setUp(self):
        super().setUp()
        self.configure(TO_BUSY, steer="exact")
        LAB.create(lease_of_another())

    def record(self, age=0, **more):
        move = {"namespace": "default", "name": "web-0", "uid": "old", "node": "n0", "rule": "mine"}
        move |= {
            "workload": {"kind": "ReplicaSet", "name": "web"},
            "owners": objects.controlled_by(self.OWNER),
        }
        move |= {"phase": "recorded", "exact": True, "claim": "another"}
        move |= dict.fromkeys(("claimed_at", "sent_at"), objects.ago(age)) | more
        state = {"version": 2, "moves": [move], "breaker": {}, "back_offs": []}
        LAB.seed(
            [
                objects.resource(
                    "v1", "ConfigMap", "ebbtide-state", "ops", data={"state.json": json.dumps(state)}
                )
            ]
        )

    def connect(self, daemon):
        link = http.client.HTTPSConnection("127.0.0.1", daemon.port, timeout=20, context=self.trust)
        self.addCleanup(link.close)
        return link

    def patch_for(self, link, pod=None, **more):
        """The JSON patch of the answer, or None."""
        pod = pod or objects.pod("new", node=None, owner=self.OWNER)
        request = {"uid": 'a"b', "operation": "CREATE", "namespace": "default", "dryRun": True, "object": pod}
        request |= {"resource": {"group": "", "version": "v1", "resource": "pods"}} | more
        link.request("POST", "/steer", json.dumps({"apiVersion": "admission.k8s.io/v1", "request": request}))
        response = json.load(link.getresponse())["response"]
        self.assertEqual((response["uid"], response["allowed"]), ('a"b', True))
        return json.loads(base64.b64decode(response["patch"])) if "patch" in response else None

    def test_only_the_awaited_pod_is_gated_and_only_once(self):
        self.record()
        daemon = self.start(called=False)
        link, new = self.connect(daemon), {"node": None, "owner": self.OWNER}
        gating = daemon.wait_for("a gate", lambda: self.patch_for(link))
        self.assertEqual(gating, [{"op": "add", "path": "/spec/schedulingGates", "value": [GATE]}])
        beside = self.patch_for(link, objects.pod("new", schedulingGates=[{"name": "other"}], **new))
        self.assertEqual(beside, [{"op": "add", "path": "/spec/schedulingGates/-", "value": GATE}])
        others = [
            {"pod": objects.pod("new", node=None)},
            {"pod": objects.pod("new", node=None, owner=objects.replica_set("other"))},
            {"pod": objects.pod("new", node="n0", owner=self.OWNER)},
            {"pod": objects.pod("new", schedulingGates=[GATE], **new)},
            {"pod": objects.pod("new", labels={"app.kubernetes.io/name": "ebbtide"}, **new)},
            {"namespace": "other"},
            {"operation": "UPDATE"},
            {"subResource": "binding"},
            {"object": [1]},
        ]
        for other in others:
            with self.subTest(other):
                self.assertIsNone(self.patch_for(link, **other))
        self.assertEqual([self.patch_for(link, dryRun=False) for _ in range(2)], [gating, None])
        daemon.wait_for("a gate for a creation that is tried again", lambda: self.patch_for(link), 10)
        self.record(age=60)
        daemon.wait_for("the end of the claim", lambda: not self.patch_for(link), 5)

    def test_bad_requests_are_turned_away_and_a_burst_is_served(self):
        daemon = self.start(called=False)
        for body in ("", "{", "[]", '{"request": {"uid": 1}}', "[" * 100_000, "[" * 1_000_000):
            link = self.connect(daemon)
            link.request("POST", "/steer", body)
            self.assertEqual(link.getresponse().status, 400)
        link = self.connect(daemon)
        link.request("POST", "/steer", headers={"Content-Length": str(4 << 20)})
        self.assertEqual((link.getresponse().status, daemon.get("/steer")), (413, (405, "use POST\n")))
        with self.assertRaises(OSError):
            link = self.connect(daemon)
            link.request("POST", "/steer", (b" " * (1 << 20) for _ in range(4)))
            link.getresponse()
        links = [self.connect(daemon) for _ in range(100)]
        self.assertEqual([self.patch_for(link) for link in links * 2], [None] * 200)
        self.assertEqual(daemon.stop(), 0)

    def test_it_answers_while_a_plan_is_made(self):
        LAB.api("DELETE", LEASE)
        LAB.api("DELETE", "/api/v1/namespaces/ops/configmaps/ebbtide-state")
        LAB.seed([objects.node("n0"), objects.node("n1")])
        self.configure("return { balance = function() while true do end end }", steer="exact")
        daemon = self.start(called=False)
        link = self.connect(daemon)
        daemon.await_line("leading")

        def answered_beside_a_planner():
            planners = daemon.children()
            return planners and self.patch_for(link) is None and planners == daemon.children()

        daemon.wait_for("an answer", answered_beside_a_planner, 10)

    def test_a_gate_that_nobody_lifts_shows_in_the_metrics(self):
        LAB.seed([objects.pod("stranded", node=None, phase="Pending", age=600, schedulingGates=[GATE])])
        daemon = self.start(called=False)
        self.assertAlmostEqual(
            daemon.wait_for("the gauge", lambda: daemon.metric("ebbtide_gated_seconds")), 630, delta=31
        )
        LAB.api("DELETE", f"{PODS}/stranded")
        daemon.wait_for("its end", lambda: daemon.metric("ebbtide_gated_seconds") == 0)

    def test_without_tls_the_policy_loads_only_in_a_dry_run(self):
        run = ["run", "--policy", "ebbtide/policy.yaml", "--kubeconfig", LAB.kubeconfig]
        for flags in ([], ["--listen", "127.0.0.1:0"]):
            self.assertIn("add --listen, --tls-cert-file", self.ebbtide(*run, *flags, status=2).stderr)
        self.ebbtide(*run, "--dry-run")
