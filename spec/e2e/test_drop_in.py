"""The descheduler's command line and policies, and OpenShift's, carried out on a real API server."""

import json
import re
import unittest

from support import objects
from support.gateway import Answer, Gateway, Webhook
from support.lab import Lab
from support.moving import MovingTest
from support.program import ROOT, ProgramTest, names

REQUESTED = {"descheduler.alpha.kubernetes.io/request-evict-only": ""}
MIGRATING = {**REQUESTED, "descheduler.alpha.kubernetes.io/eviction-in-progress": ""}
REFUSAL = Answer(429, json.dumps({"kind": "Status", "details": {"causes": [{"reason": "DisruptionBudget"}]}}))

# A value for each flag that has no bearing on decisions, or None for a switch.
VOID_FLAGS = {
    "client-connection-burst": "10",
    "cert-dir": "certs",
    "tls-cipher-suites": "TLS_AES_128_GCM_SHA256",
    "tls-curve-preferences": "29",
    "tls-sni-cert-key": "a.crt,a.key",
    "enable-http2": None,
    "disable-http2-serving": None,
    "http2-max-streams-per-connection": "10",
    "permit-port-sharing": None,
    "permit-address-sharing": None,
    "vmodule": "evictions=4",
    "log-flush-frequency": "5s",
    "log-text-split-stream": None,
    "log-json-split-stream": None,
    "log-text-info-buffer-size": "1Ki",
    "log-json-info-buffer-size": "1Ki",
    "otel-collector-endpoint": "unused",
    "otel-transport-ca-cert": "ca.crt",
    "otel-service-name": "descheduler",
    "otel-trace-namespace": "default",
    "otel-sample-rate": "0.5",
    "otel-fallback-no-op-on-error": None,
}


def lifetime(**settings):
    return objects.descheduler_policy("PodLifeTime", {"maxPodLifeTimeSeconds": 3600}, **settings)


def lifecycle(**spec):
    """Set to Automatic, this is what evicted a whole hosted control plane."""
    profiles = ("EvictPodsWithPVC", "LifecycleAndUtilization", "EvictPodsWithLocalStorage")
    return objects.kube_descheduler(*profiles, profileCustomizations={"podLifetime": "5m0s"}, **spec)


def replicas(name, count, namespace="default", nodes=("n1",), **more):
    return objects.with_pods(objects.replica_set(name, namespace, count), nodes, **more)


def budget(name, namespace, allowed, pods):
    counts = {"currentHealthy": pods, "desiredHealthy": pods - allowed, "expectedPods": pods}
    return objects.budget(name, namespace, status={"disruptionsAllowed": allowed, **counts})


def outcomes(report):
    return [(row["name"], row["outcome"]) for row in report["evictions"]]


def holds(report):
    return {row["name"]: row["by"] for row in report["held"]}


class DropInTest(ProgramTest):
    """No kubelet runs, so an evicted pod stays to be seen as terminating."""

    @classmethod
    def setUpClass(cls):
        cls.lab = Lab().__enter__()
        cls.addClassCleanup(cls.lab.__exit__)

    def setUp(self):
        super().setUp()
        self.gateway = Gateway(self.lab)
        self.addCleanup(self.gateway.close)

    def populate(self, *items):
        self.lab.replace([objects.node("n1"), objects.node("n2"), *items])
        self.gateway.requests.clear()

    def deschedule(self, policy, *flags):
        """Returns the report, and keeps standard error in self.log."""
        file, kubeconfig = self.write("policy.yaml", policy), self.gateway.kubeconfig
        done = self.ebbtide("--policy-config-file", file, "--kubeconfig", kubeconfig, "-o", "json", *flags)
        self.log = done.stderr
        return json.loads(done.stdout)

    def leaving(self):
        return names(pod["metadata"] for pod in self.lab.pods() if "deletionTimestamp" in pod["metadata"])

    def writes(self):
        return [request for request in self.gateway.requests if request.method != "GET"]

    def warnings(self, namespace):
        events = self.lab.items(f"/apis/events.k8s.io/v1/namespaces/{namespace}/events")
        return {
            e["regarding"]["name"]: f"{e['reason']} {e['note']}" for e in events if e["type"] == "Warning"
        }

    def test_the_manifests_flags_rehearse_and_without_dry_run_they_evict(self):
        self.populate(*replicas("web", 2), *replicas("young", 1, age=60))
        argv = ["--policy-config-file", self.write("policy.yaml", lifetime()), "--v", "3"]
        env = {"KUBECONFIG": self.gateway.kubeconfig}
        log = self.ebbtide(*argv, "--dry-run", env=env).stderr
        self.assertEqual(re.findall(r"would evict (\S+)", log), ["default/web-0", "default/web-1"])
        self.assertEqual(self.writes(), [])
        self.ebbtide(*argv, env=env)
        self.assertEqual(self.leaving(), ["default/web-0", "default/web-1"])

    def test_every_spelling_of_a_dry_run_is_one(self):
        self.populate(*replicas("web", 1))
        for flag in ("--dry_run", "--dry-run=true", "--dry-run=1", "--dry_run=T", "--dry-run=True"):
            with self.subTest(flag):
                self.assertEqual(outcomes(self.deschedule(lifetime(), flag)), [("web-0", "dry-run")])
        self.assertEqual(self.writes(), [])
        self.assertEqual(outcomes(self.deschedule(lifetime(), "--dry-run=0")), [("web-0", "evicted")])

    def test_only_the_automatic_mode_evicts(self):
        self.populate(*replicas("web", 1))
        for spec, flags in [
            ({}, []),
            ({"mode": "Predictive"}, []),
            ({"mode": "Predictive"}, ["--dry-run=false"]),
            ({"mode": "Automatic"}, ["--dry-run"]),
        ]:
            with self.subTest(spec=spec, flags=flags):
                self.assertEqual(outcomes(self.deschedule(lifecycle(**spec), *flags)), [("web-0", "dry-run")])
                self.assertEqual(self.writes(), [])
        self.deschedule(lifecycle(mode="Automatic"))
        self.assertEqual(self.leaving(), ["default/web-0"])

    def test_hosted_control_planes_stay_even_with_the_evict_annotation(self):
        forced = {"descheduler.alpha.kubernetes.io/evict": "true"}
        critical = {"priorityClassName": "hypershift-etcd", "priority": 100_002_000}
        self.populate(
            objects.namespace("guest", {"hypershift.openshift.io/hosted-control-plane": "true"}),
            objects.namespace("hypershift"),
            objects.namespace("clusters-unlabelled"),
            objects.priority_class("hypershift-etcd", critical["priority"]),
            *replicas("etcd", 3, "guest", volumes=[objects.mount("data")], **critical),
            *replicas("router", 1, "guest", annotations=forced),
            *replicas("operator", 1, "hypershift", annotations=forced),
            *replicas("stray", 1, "clusters-unlabelled", annotations=forced, **critical),
            *replicas("web", 1),
        )
        held = holds(self.deschedule(lifecycle(mode="Automatic")))
        self.assertEqual(self.leaving(), ["default/web-0"])
        self.assertEqual((held["router-0"], held["stray-0"]), ("hypershift-namespaces", "cluster-priority"))

    def test_s1_s20_budgets_count_alike_in_a_dry_run_and_a_real_one(self):
        self.populate(
            objects.namespace("budgets"),
            *(item for name in ("bare", "roomy", "spent") for item in replicas(name, 2, "budgets")),
            budget("roomy", "budgets", 1, 2),
            budget("spent", "budgets", 0, 2),
        )
        policy = lifetime(evictor={"podProtections": {"extraEnabled": ["PodsWithoutPDB"]}})
        for flags, outcome in [(["--dry-run"], "dry-run"), ([], "evicted")]:
            with self.subTest(outcome):
                report = self.deschedule(policy, *flags)
                self.assertEqual(outcomes(report), [("roomy-0", outcome)])
                budgeted = {name for name, by in holds(report).items() if by == "disruption-budget"}
                self.assertEqual(budgeted, {"roomy-1", "spent-0", "spent-1"})
        self.assertEqual(self.leaving(), ["budgets/roomy-0"])

    def test_the_grace_period_reaches_the_server(self):
        for settings, left in [({}, [45]), ({"gracePeriodSeconds": 7}, [7]), ({"gracePeriodSeconds": 0}, [])]:
            with self.subTest(settings):
                self.populate(*replicas("web", 1, terminationGracePeriodSeconds=45))
                self.deschedule(lifetime(**settings))
                self.assertEqual([p["metadata"]["deletionGracePeriodSeconds"] for p in self.lab.pods()], left)

    def test_what_keeps_an_eviction_back_leaves_a_warning_event_if_the_policy_asks(self):
        told = {"a-0": "not today", "b-0": "the budget b", "d-0": "limit"}
        for namespace, asked, flags, expected in [
            ("asked", True, [], told),
            ("unasked", False, [], {}),
            ("rehearsed", True, ["--dry-run"], {}),
        ]:
            with self.subTest(namespace):
                counts = {"a": 1, "b": 2, "c": 1, "d": 2}
                self.populate(
                    objects.namespace(namespace),
                    *(item for name, count in counts.items() for item in replicas(name, count, namespace)),
                    budget("b", namespace, 0, 2),
                )
                self.addCleanup(Webhook(self.lab, namespace, {"a-0": (429, "not today")}).close)
                policy = lifetime(evictionFailureEventNotification=asked, maxNoOfPodsToEvictTotal=1)
                self.deschedule(policy, *flags)
                found = self.warnings(namespace)
                self.assertEqual(found.keys(), expected.keys())
                for name, words in expected.items():
                    self.assertRegex(found[name], f"^EvictionFailed .*{words}")

    def test_an_entry_that_only_observes_leaves_no_warning_event(self):
        self.populate(objects.namespace("seen"), *replicas("web", 2, "seen"), budget("web", "seen", 0, 2))
        rule = {"use": "pod-lifetime", "with": {"max_age": "1h"}, "mode": "observe"}
        report = self.deschedule(objects.policy(rule, failure_events=True))
        self.assertEqual(holds(report)["web-0"], "disruption-budget")
        self.assertEqual([request for request in self.writes() if "/configmaps" not in request.path], [])

    def test_s6_min_replicas_counts_what_the_run_has_evicted(self):
        for count, refused, gone in [(2, None, [0]), (4, None, [0, 1, 2]), (4, "web-0", [1, 2, 3])]:
            with self.subTest(count=count, refused=refused):
                self.populate(*replicas("web", count))
                self.gateway.meddle = lambda r, name=refused: REFUSAL if name and r.evicts == name else None
                self.deschedule(lifetime(evictor={"minReplicas": 2}))
                self.assertEqual(self.leaving(), [f"default/web-{i}" for i in gone])

    def test_s19_a_background_eviction_holds_its_share_of_each_limit_until_it_ends(self):
        for limit, gone in [
            ("maxNoOfPodsToEvictTotal", []),
            ("maxNoOfPodsToEvictPerNode", ["other/far-0"]),
            ("maxNoOfPodsToEvictPerNamespace", ["other/far-0"]),
        ]:
            with self.subTest(limit):
                self.populate(
                    objects.namespace("other"),
                    *replicas("vm", 1, annotations=MIGRATING, age=30 * objects.DAY),
                    *replicas("web", 1),
                    *replicas("far", 1, "other", ["n2"]),
                )
                held = holds(self.deschedule(lifetime(**{limit: 1})))
                self.assertEqual((held["vm-0"], held["web-0"]), ("background-eviction", "limits"))
                self.assertEqual(self.leaving(), gone)
        self.lab.api(
            "PATCH", "/api/v1/namespaces/default/pods/vm-0/status", {"status": {"phase": "Succeeded"}}
        )
        report = self.deschedule(lifetime(maxNoOfPodsToEvictTotal=2))
        self.assertEqual(outcomes(report), [("vm-0", "evicted"), ("web-0", "evicted")])

    def test_a_migration_that_begins_during_the_run_counts_once_whatever_the_answer_was(self):
        evacuation = Answer(429, json.dumps({"kind": "Status", "message": "Eviction triggered evacuation"}))
        for answer, outcome in [(evacuation, "migrating"), (REFUSAL, "refused")]:

            def migrate(request, answer=answer):
                if request.evicts == "a-0":
                    path = "/api/v1/namespaces/default/pods/a-0"
                    self.lab.api("PATCH", path, {"metadata": {"annotations": MIGRATING}})
                return {"a-0": answer, "b-0": REFUSAL}.get(request.evicts)

            with self.subTest(outcome):
                self.populate(*replicas("a", 1, annotations=REQUESTED), *replicas("b", 3))
                self.gateway.meddle = migrate
                report = self.deschedule(lifetime(maxNoOfPodsToEvictTotal=2))
                self.assertEqual(outcomes(report), [("a-0", outcome), ("b-0", "refused"), ("b-1", "evicted")])

    def test_a_flag_without_bearing_on_decisions_gets_a_warning(self):
        self.populate(*replicas("web", 1))
        source = (ROOT / "engine/cli/inherited.c").read_text()
        self.assertEqual(set(re.findall(r'{"([\w-]+)", \.void_since', source)), set(VOID_FLAGS))
        spellings = {
            "apart": lambda name, value: [f"--{name}", *([value] if value else [])],
            "joined": lambda name, value: [f"--{name.replace('-', '_')}={value or 'true'}"],
        }
        for spelling, spell in spellings.items():
            with self.subTest(spelling):
                flags = [word for flag in VOID_FLAGS.items() for word in spell(*flag)]
                report = self.deschedule(lifetime(), *flags, "--dry-run")
                self.assertEqual(outcomes(report), [("web-0", "dry-run")])
                self.assertEqual(re.findall(r"--(\S+) has no effect, since", self.log), list(VOID_FLAGS))

    def test_a_setting_is_warned_of_only_if_it_cannot_be_honoured(self):
        self.populate()
        for flag, warns in [
            ("--feature-gates=EvictionsInBackground=true", False),
            ("--feature-gates=AllAlpha=true, AllBeta=0", False),
            ("--feature-gates=EvictionsInBackground=false", True),
            ("--client-connection-qps=50", False),
            ("--client-connection-qps=-1", True),
        ]:
            with self.subTest(flag):
                self.deschedule(lifetime(), flag)
                self.assertEqual("has no effect" in self.log, warns, self.log)

    def test_the_client_connection_flags_choose_the_cluster_and_the_rate(self):
        for rate, gap in [("2", 0.5), ("0", 0.2)]:
            with self.subTest(rate):
                self.populate(*replicas("web", 4))
                self.ebbtide(
                    f"--policy_config_file={self.write('policy.yaml', lifetime())}",
                    f"--client_connection_kubeconfig={self.gateway.kubeconfig}",
                    f"--client-connection-qps={rate}",
                )
                times = [request.time for request in self.writes() if request.evicts]
                self.assertEqual(len(times), 4)
                self.assertGreater(times[-1] - times[0], 2 * gap)

    def test_from_level_four_the_log_says_why_a_pod_is_held(self):
        self.populate(objects.pod("bare"))
        for flags, logged in [
            ("--v 3", False),
            ("-v 4", True),
            ("--v=4", True),
            ("-v=5", True),
            ("-v4", True),
        ]:
            with self.subTest(flags):
                self.deschedule(lifetime(), "--dry-run", *flags.split())
                self.assertEqual(bool(re.search("held default/bare .*owner", self.log)), logged, self.log)


class WavesTest(MovingTest):
    def test_s6_min_replicas_holds_across_waves_though_replacements_come(self):
        self.populate([objects.node("n1"), *replicas("web", 4)])
        rules = [
            {"use": "pod-lifetime", "with": {"max_age": "1h"}},
            {"use": "min-replicas", "with": {"replicas": 3}},
        ]
        policy = self.write("policy.json", objects.policy(*rules))
        for flags in (["--dry-run"], []):
            with self.subTest(flags):
                report = self.report("run", "--policy", policy, "--kubeconfig", self.lab.kubeconfig, *flags)
                self.assertEqual([row["wave"] for row in report["evictions"]], [1, 2])
                self.assertEqual(list(holds(report).values()), ["min-replicas"] * 2)
        self.assertEqual(len(self.kubelet.removed()), 2)


class OfflineTest(ProgramTest):
    def test_a_bad_flag_is_refused_before_any_cluster_is_asked(self):
        policy = self.write("policy.yaml", lifetime())
        for flags, message in [
            ("--feature-gates=Other=true", 'takes EvictionsInBackground, .* not "Other"'),
            ("--feature-gates=AllAlpha", "needs AllAlpha=true or AllAlpha=false"),
            ("--client-connection-qps=fast", '--client-connection-qps takes a number, not "fast"'),
            ("--v=high", 'takes a level from 0 up, not "high"'),
            ("--v --dry-run", "needs a value"),
            ("--dry-run=yes", "--dry-run takes true\\|false"),
            ("--dry-run false", "write --dry-run=false"),
            ("--dryrun", "did you mean --dry-run"),
        ]:
            with self.subTest(flags):
                done = self.ebbtide("--policy-config-file", policy, *flags.split(), status=2)
                self.assertRegex(done.stderr, message)

    def test_no_other_flag_implies_a_run(self):
        for flags in (["--policy", self.write("policy.yaml", lifetime())], ["--dry-run", "--v", "3"]):
            with self.subTest(flags):
                self.assertIn("command", self.ebbtide(*flags, status=2).stderr)

    def test_the_version_command_prints_what_the_flag_does(self):
        printed = self.ebbtide("version").stdout
        self.assertRegex(printed, r"^ebbtide \d+\.\d+")
        self.assertEqual(printed, self.ebbtide("--version").stdout)

    def test_every_profile_is_listed_and_printed_as_it_is_shipped(self):
        shipped = {path.stem: path.read_text() for path in (ROOT / "config").glob("*.yaml")}
        listed, table = self.report("profiles"), self.ebbtide("profiles").stdout
        self.assertCountEqual([profile["name"] for profile in listed], shipped)
        for profile in listed:
            with self.subTest(profile["name"]):
                self.assertRegex(table, rf"(?m)^ *{profile['name']} +{re.escape(profile['summary'][:20])}\S*")
                self.assertEqual(self.ebbtide("profiles", profile["name"]).stdout, shipped[profile["name"]])
                self.ebbtide("check", "--policy", self.write("copy.yaml", shipped[profile["name"]]))

    def test_a_misspelt_profile_gets_the_nearest_name(self):
        self.assertRegex(self.ebbtide("profiles", "rebalanc", status=2).stderr, 'did you mean "?rebalance')

    def test_a_toleration_compares_only_integers_as_kubernetes_spells_them(self):
        toleration = {"key": "grade", "operator": "Gt", "value": "5"}
        cluster = self.write("pod.json", objects.listing([objects.pod("web", tolerations=[toleration])]))
        cases = {"6": True, "5": False, "-7": False, "07": False, "+7": False, "": False, "9" * 20: False}
        for value, tolerated in cases.items():
            with self.subTest(value):
                question = f'pod:tolerates({{key = "grade", value = "{value}"}})'
                report = self.report("eval", question, "--snapshot", cluster)
                self.assertEqual(names(report["matches"]), ["default/web"] if tolerated else [])


if __name__ == "__main__":
    unittest.main()
