"""`ebbtide snapshot --pod`: what a cut keeps, and that the pod fares in it as in the whole."""

import json
import subprocess
import sys

from support import objects
from support.lab import Lab
from support.program import ROOT, ProgramTest, names

LIFETIME = {"use": "pod-lifetime", "with": {"max_age": "1h"}}
POLICY = "--policy=policy.json"
SLIMMED = "ebbtide/slimmed"
ALLOWS_ONE = {"disruptionsAllowed": 1, "currentHealthy": 3, "desiredHealthy": 2, "expectedPods": 3}
SHUNS_WEB = {
    "podAntiAffinity": {
        "requiredDuringSchedulingIgnoredDuringExecution": [
            {"labelSelector": {"matchLabels": {"app": "web"}}, "topologyKey": objects.HOST}
        ]
    }
}


def claimed(name, namespace):
    claim = objects.resource(
        "v1", "PersistentVolumeClaim", name, namespace, spec={"volumeName": f"pv-{name}"}
    )
    claim["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
    return [claim, objects.resource("v1", "PersistentVolume", f"pv-{name}", status={"phase": "Bound"})]


def mounts(name):
    return [
        {"name": "data", "persistentVolumeClaim": {"claimName": name}},
        {"name": "tmp", "configMap": {"name": "c"}},
    ]


def service(name):
    return objects.resource(
        "v1", "Service", name, "shop", spec={"selector": {"app": name}, "clusterIP": "None"}
    )


def cluster():
    """web shares a budget with api, and the label shard with cache and with broken, which has no pod."""
    front, shard = {"tier": "front"}, {"shard": "a"}
    deployment = objects.deployment("web", "shop", 2, labels=shard)
    web = objects.replica_set("web", "shop", 2, labels={**front, **shard}, volumes=mounts("web"))
    web["metadata"]["ownerReferences"] = objects.controlled_by(deployment)
    db = objects.stateful_set(
        "db", "bank", annotations={"note": "x"}, volumes=mounts("db"), affinity=SHUNS_WEB
    )
    nominated = objects.pod("nominated", "bank", node=None, phase="Pending")
    nominated["status"]["nominatedNodeName"] = "n2"
    return [
        *map(objects.node, ["n1", "n2", "n3"]),
        *map(objects.namespace, ["shop", "bank", "empty"]),
        objects.priority_class("high", 1000),
        deployment,
        *objects.with_pods(web, ["n1", "n2"]),
        *objects.with_pods(objects.replica_set("api", "shop", labels=front)),
        *objects.with_pods(objects.replica_set("cache", "shop", labels=shard)),
        objects.replica_set("broken", "shop", labels=shard),
        *objects.with_pods(objects.replica_set("mail", "shop", annotations={"note": "y"}), ["n3"]),
        *objects.with_pods(db, ["n2"]),
        objects.pod("done", "bank", "n3", phase="Succeeded"),
        objects.pod("waiting", "bank", node=None, phase="Pending"),
        nominated,
        objects.budget("front", "shop", front, ALLOWS_ONE, minAvailable=2),
        objects.budget("mail", "shop", minAvailable=1),
        *map(service, ["web", "mail"]),
        *claimed("web", "shop"),
        *claimed("db", "bank"),
        *claimed("unused", "shop"),
        objects.resource("v1", "ConfigMap", "near", "shop"),
        objects.resource("v1", "ConfigMap", "far", "empty"),
    ]


def contents(items):
    """The names by kind, those of slimmed pods under "slimmed"."""
    found = {}
    for item in items:
        found.setdefault("slimmed" if SLIMMED in item else item["kind"], []).append(item["metadata"]["name"])
    return {kind: " ".join(sorted(listed)) for kind, listed in found.items()}


LEAST = {
    "Pod": "api-0 web-0 web-1",
    "slimmed": "cache-0 db-0 mail-0 nominated",
    "Deployment": "web",
    "ReplicaSet": "api web",
    "PodDisruptionBudget": "front",
    "Service": "web",
    "PersistentVolumeClaim": "db web",
    "PersistentVolume": "pv-db pv-web",
    "Namespace": "bank shop",
    "Node": "n1 n2 n3",
    "PriorityClass": "high",
}


class CutTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.source = "--snapshot=whole.json"
        self.write("policy.json", objects.policy(LIFETIME))

    def cut(self, pod, *flags):
        """Writes cut.json, keeps the warnings about the cut, and returns the objects."""
        done = self.ebbtide("snapshot", "--pod", pod, self.source, *flags)
        self.write("cut.json", done.stdout)
        self.warnings = "".join(line for line in done.stderr.splitlines() if "the cut" in line)
        return json.loads(done.stdout)["items"]

    def assert_same_fate(self, pod):
        part = self.report("explain", pod, POLICY, "--snapshot=cut.json")
        self.assertEqual(part, self.report("explain", pod, POLICY, self.source, "--now", part["now"]))
        return part

    def use_rule(self, body, needs=""):
        self.write("r.lua", f"return {{needs = {{{needs}}}, evict = function(pod, _, cluster) {body} end}}")
        self.write("policy.json", objects.policy({"use": "./r.lua"}))


class FileTest(CutTest):
    def setUp(self):
        super().setUp()
        self.write("whole.json", objects.listing(cluster()))

    def test_keeps_what_bears_on_the_pod_and_nothing_else(self):
        self.assertEqual(contents(self.cut("shop/web-1", POLICY)), LEAST)
        self.assertEqual(self.assert_same_fate("shop/web-1")["evictions"][0]["wave"], 3)
        self.assertEqual(self.warnings, "")

    def test_keeps_the_pacing_group_with_its_workloads_that_have_no_pod(self):
        self.write("policy.json", objects.policy(LIFETIME, pacing={"group_by": "shard"}))
        kept = contents(self.cut("shop/web-1", POLICY))
        self.assertEqual(
            (kept["Pod"], kept["ReplicaSet"]), ("api-0 cache-0 web-0 web-1", "api broken cache web")
        )
        self.assertEqual(self.assert_same_fate("shop/web-1")["held"][0]["by"], "pacing")
        self.assertEqual(self.warnings, "")

    def test_a_cut_without_a_policy_serves_any_pacing(self):
        self.assertEqual(contents(self.cut("shop/web-1"))["slimmed"], "db-0 nominated")
        self.write("policy.json", objects.policy(LIFETIME, pacing={"group_by": "shard"}))
        self.assertEqual(self.assert_same_fate("shop/web-1")["held"][0]["by"], "pacing")

    def test_every_pod_fares_as_in_the_whole_without_widening(self):
        for pod in names(self.report("eval", "true", self.source)["matches"]):
            with self.subTest(pod):
                self.cut(pod, POLICY)
                self.assert_same_fate(pod)
                self.assertEqual(self.warnings, "")

    def test_a_slimmed_pod_keeps_what_a_scheduler_reads_and_is_never_judged(self):
        self.use_rule("return pod.spec.containers[1].image:find('example') ~= nil")
        (db,) = (item for item in self.cut("shop/web-1", POLICY) if item["metadata"]["name"] == "db-0")
        main = {"name": "main", "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}}}
        spec = {"nodeName": "n2", "containers": [main], "affinity": SHUNS_WEB, "volumes": mounts("db")[:1]}
        self.assertEqual((db["spec"], db["metadata"]["labels"]), (spec, {"app": "db"}))
        self.assertNotIn("annotations", db["metadata"])
        plan = self.report("plan", POLICY, "--snapshot=cut.json")
        self.assertEqual(names(plan["evictions"] + plan["held"]), ["shop/api-0", "shop/web-0", "shop/web-1"])
        for argv in [["explain", "bank/db-0"], ["snapshot", "--pod=bank/db-0"]]:
            self.assertIn("was slimmed", self.ebbtide(*argv, "--snapshot=cut.json", status=2).stderr)

    def test_free_volumes_stay_for_a_claim_that_is_not_bound(self):
        free = objects.resource("v1", "PersistentVolume", "free", status={"phase": "Available"})
        claim = objects.resource("v1", "PersistentVolumeClaim", "new-data", "shop", spec={})
        pod = objects.pod("new", "shop", volumes=[{"name": "data", "ephemeral": {}}])
        self.write("whole.json", objects.listing([*cluster(), free, claim, pod]))
        for name, expected in [("new", "free pv-db pv-web"), ("web-1", "pv-db pv-web")]:
            self.assertEqual(contents(self.cut(f"shop/{name}", POLICY))["PersistentVolume"], expected)

    def test_it_is_widened_as_far_as_a_rule_reads(self):
        note = "local p = cluster:get('v1/Pod', %s) return p and p.annotations.note"
        for body, warning, more in [
            ("return cluster:get('v1/ConfigMap', 'near', 'shop') ~= nil", "^$", {"ConfigMap": "near"}),
            ("return cluster:get('v1/ConfigMap', 'far', 'empty') ~= nil", "kinds", {"ConfigMap": "far near"}),
            (
                "return pod.node.pods[1].annotations.note",
                "pods of its node",
                {"Pod": "api-0 db-0 web-0 web-1"},
            ),
            (note % "'mail-0', 'shop'", "rest of its namespace", {"slimmed": "db-0 nominated"}),
            ("return #cluster.pods .. ' pods'", "rest of the cluster", {"slimmed": None}),
        ]:
            with self.subTest(body):
                self.use_rule(body, needs="'v1/ConfigMap'")
                kept = contents(self.cut("shop/web-1", POLICY))
                self.assertRegex(self.warnings, warning)
                self.assertEqual({kind: kept.get(kind) for kind in more}, more)
                self.assertEqual(len(self.assert_same_fate("shop/web-1")["evictions"]), 1)

    def test_a_limit_widens_nothing_and_is_warned_of(self):
        for policy in [
            objects.policy(LIFETIME, limits={"total": 4}),
            objects.policy({**LIFETIME, "limits": {"total": 4}}),
        ]:
            self.write("policy.json", policy)
            self.assertEqual(contents(self.cut("shop/web-1", POLICY)), LEAST)
            self.assertIn("limit of 4 in all is reached", self.warnings)

    def test_a_cut_of_a_cut_is_the_same(self):
        first = self.cut("shop/web-1", POLICY)
        self.source = "--snapshot=cut.json"
        self.assertEqual(self.cut("shop/web-1", POLICY), first)

    def test_a_cut_keeps_the_version_of_its_cluster(self):
        header = {"format": 1, "kubernetes": "1.34", "kinds": []}
        self.write("whole.json", {**objects.listing(cluster()), "ebbtide": header})
        self.cut("shop/web-1", POLICY)
        self.assertEqual(json.loads((self.dir / "cut.json").read_text())["ebbtide"]["kubernetes"], "1.34")

    def test_a_wrong_name_gets_the_nearest_and_no_output(self):
        for pod, expected in [("shop/wbe-1", "there is no pod"), ("web-1", "--pod needs NAMESPACE/POD")]:
            done = self.ebbtide("snapshot", "--pod", pod, self.source, status=2)
            self.assertRegex(done.stderr, f'{expected}.*did you mean "shop/web-1"')
            self.assertEqual(done.stdout, "")

    def test_nodes_of_a_realistic_cluster_stay_as_full_in_a_third_of_the_bytes(self):
        maker = [sys.executable, ROOT / "spec/e2e/support/cluster.py", "20", "600"]
        self.write("whole.json", subprocess.run(maker, capture_output=True, check=True).stdout)
        whole = self.ebbtide("snapshot", self.source).stdout
        self.write("whole.json", whole)
        pod = names(self.report("plan", POLICY, self.source)["evictions"])[0]
        self.cut(pod, POLICY)
        self.assert_same_fate(pod)
        self.assertLess((self.dir / "cut.json").stat().st_size, len(whole) / 3)
        room = """(function()
            local all = {}
            for _, other in ipairs(cluster.pods) do
                if other.node and not other.finished then
                    all[#all + 1] = { other.requests, other.node.requested, other.priority, other.ready }
                end
            end
            return all
        end)()"""
        sources = (self.source, "--snapshot=cut.json")
        only = f'tostring(pod) == "{pod}" and {room}'
        before, after = (self.report("eval", only, source)["matches"][0]["value"] for source in sources)
        self.assertGreater(len(before), 500)
        self.assertEqual(after, before)


class ClusterTest(CutTest):
    @classmethod
    def setUpClass(cls):
        cls.lab = Lab(cluster()).__enter__()
        cls.addClassCleanup(cls.lab.__exit__)

    def test_cuts_from_the_server_what_it_cuts_from_files(self):
        self.source = f"--kubeconfig={self.lab.kubeconfig}"
        kept = contents(self.cut("shop/web-1", POLICY))
        self.assertEqual(
            kept, {**LEAST, "PriorityClass": "high system-cluster-critical system-node-critical"}
        )
        self.assertIn("taken", json.loads((self.dir / "cut.json").read_text())["ebbtide"])
        self.assertEqual(self.assert_same_fate("shop/web-1")["evictions"][0]["wave"], 3)

    def test_a_whole_snapshot_holds_what_the_scheduler_reads(self):
        self.source = f"--kubeconfig={self.lab.kubeconfig}"
        self.write("cut.json", self.ebbtide("snapshot", self.source).stdout)
        self.assertIn("best", [place["verdict"] for place in self.assert_same_fate("shop/web-1")["places"]])

    def test_leave_to_plan_is_leave_to_cut(self):
        resources = "pods nodes namespaces poddisruptionbudgets replicasets deployments statefulsets jobs"
        resources += " replicationcontrollers priorityclasses"
        rule = {"apiGroups": ["*"], "resources": resources.split(), "verbs": ["list"]}
        self.source = f"--kubeconfig={self.lab.kubeconfig_for('planner', [rule])}"
        self.assertNotIn("Service", contents(self.cut("shop/web-1", POLICY)))
        self.assert_same_fate("shop/web-1")
