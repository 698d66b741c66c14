"""The Helm chart, the kustomize folders and the descheduler's own manifests, on the real API server."""

import http.server
import json
import shutil
import ssl
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

from support import objects
from support.account import pod_environment
from support.daemon import Daemon
from support.installing import (
    CHART,
    IMAGE,
    KINDS,
    RULE,
    STAGES,
    arguments_of,
    kustomize,
    only,
    parse_yaml,
    template_of,
    tool,
    wait_until_in_force,
)
from support.moving import EVEN, MovingTest, crowded, shunned
from support.program import ebbtide

RESTRICTED = {"pod-security.kubernetes.io/enforce": "restricted"}


class InstalledTest(MovingTest):
    """No container runs, so the test plays the pod: its arguments, its files and its account's token."""

    def enter(self, namespace):
        self.namespace = namespace
        self.lab.create(objects.namespace(namespace, RESTRICTED))
        self.env = pod_environment(self.lab, self.dir / "account")
        self.write("account/namespace", namespace)

    def helm(self, *flags, release="ebbtide", hooks=False, **values):
        """Installs or upgrades, and returns the release's objects."""
        flags += () if hooks else ("--no-hooks",)
        where = ["--kubeconfig", self.lab.kubeconfig, "--namespace", self.namespace]
        given = json.dumps({"image": IMAGE, **values})
        tool("helm", "upgrade", "--install", release, CHART, *where, "--values=-", *flags, stdin=given)
        return parse_yaml(tool("helm", "get", "manifest", release, *where))

    def admit(self, template):
        pod = {"metadata": {"name": "trial"}, "spec": template["spec"]}
        return self.lab.api("POST", f"/api/v1/namespaces/{self.namespace}/pods?dryRun=All", pod)

    def log_in(self, account, roles):
        token = self.lab.kubectl("create", "token", account, "--namespace", self.namespace).strip()
        self.write("account/token", token)
        wait_until_in_force(self.lab, token, roles)

    def become_pod(self, items):
        """Returns the arguments, with the mount moved to the test's folder and the port to loopback."""
        spec = template_of(items)["spec"]
        status, answer = self.admit(template_of(items))
        self.assertEqual(status, 201, answer)
        self.log_in(spec["serviceAccountName"], items)
        name = spec["volumes"][0]["configMap"]["name"]
        files = self.lab.api("GET", f"/api/v1/namespaces/{self.namespace}/configmaps/{name}")[1]["data"]
        # The kubelet's layout, in which every file is reached through two links.
        shutil.rmtree(self.dir / "mount", ignore_errors=True)
        for file, text in files.items():
            self.write(f"mount/..version/{file}", text)
            (self.dir / "mount" / file).symlink_to(f"..data/{file}")
        (self.dir / "mount/..data").symlink_to("..version")
        mount = spec["containers"][0]["volumeMounts"][0]["mountPath"]
        words = [word.replace(mount, str(self.dir / "mount")) for word in arguments_of(items)]
        return ["--listen=127.0.0.1:0" if word.startswith("--listen") else word for word in words]

    def first_cycle(self, items):
        """Returns the daemon, which has passed its probes."""
        daemon = Daemon(self, *self.become_pod(items), listen=None, env=self.env)
        daemon.await_line(r"cycle 1 took")
        container = template_of(items)["spec"]["containers"][0]
        for probe in ("livenessProbe", "readinessProbe"):
            self.assertEqual(daemon.get(container[probe]["httpGet"]["path"])[0], 200)
        self.assertEqual(daemon.lines("warning|error"), [])
        return daemon

    def play_check(self, job):
        """As the Job controller and a kubelet would."""
        template, path = job["spec"]["template"], f"namespaces/{self.namespace}"
        (container,), name = template["spec"]["containers"], job["metadata"]["name"]
        for item in template["spec"]["volumes"][0]["downwardAPI"]["items"]:
            key = item["fieldRef"]["fieldPath"].split("'")[1]
            self.write(f"checked/{item['path']}", template["metadata"]["annotations"][key])
        mount = container["volumeMounts"][0]["mountPath"]
        words = [word.replace(mount, "checked") for word in container["args"]]
        done = ebbtide(*words, cwd=self.dir)
        failed = done.returncode != 0
        self.kubelet_log = done.stdout + done.stderr
        pod = {
            "metadata": template["metadata"] | {"name": uuid.uuid4().hex},
            "spec": template["spec"] | {"nodeName": "logging"},
        }
        status, answer = self.lab.api("POST", f"/api/v1/{path}/pods", pod)
        self.assertEqual(status, 201, answer)
        ends = ("FailureTarget", "Failed") if failed else ("SuccessCriteriaMet", "Complete")
        now = objects.ago(0)
        outcome = {"failed": 1} if failed else {"succeeded": 1, "completionTime": now}
        outcome |= {"startTime": now, "conditions": [{"type": end, "status": "True"} for end in ends]}
        status, answer = self.lab.api(
            "PATCH", f"/apis/batch/v1/{path}/jobs/{name}/status", {"status": outcome}
        )
        self.assertEqual(status, 200, answer)

    def checked_helm(self, **values):
        def new_job():
            if helm.done():
                helm.result()
            return next((job for job in self.lab.items(jobs) if not job["status"]), None)

        jobs = f"/apis/batch/v1/namespaces/{self.namespace}/jobs"
        with ThreadPoolExecutor() as pool:
            helm = pool.submit(self.helm, "--timeout=30s", hooks=True, **values)
            self.play_check(self.lab.wait_for("the check", new_job))
            return helm.result()

    def serve_logs(self):
        """Adds a node, whose kubelet gives self.kubelet_log as the log of any container."""
        test = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.end_headers()
                self.wfile.write(test.kubelet_log.encode())

            def log_message(self, *_):
                pass

        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.lab.ca, self.lab.ca.with_suffix(".key"))
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        node = objects.node("logging")
        node["status"]["addresses"] = [{"type": "InternalIP", "address": "127.0.0.1"}]
        node["status"]["daemonEndpoints"] = {"kubeletEndpoint": {"Port": server.server_port}}
        self.populate([node])

    def test_a_policy_that_does_not_load_fails_helm_with_its_message_and_changes_nothing(self):
        def installed():
            listed = self.lab.kubectl(
                "get", "configmaps,deployments,cronjobs", "-ojson", "-n", self.namespace
            )
            return [
                (item["kind"], item.get("data"), item.get("spec")) for item in json.loads(listed)["items"]
            ]

        self.serve_logs()
        good = {"policy": {"rules": [{"use": "./mine.lua"}]}, "rules": {"mine": RULE, "words": "return {}"}}
        misspelt = {"policy": {"rules": [{"use": "pod-lifetime", "with": {"maxage": "1h"}}]}}
        for kind in KINDS:
            self.enter(f"checked-{kind.lower()}")
            with self.assertRaisesRegex(
                AssertionError, r"helm upgrade gave 1:(?s:.*)policy.yaml:6: .*did you mean"
            ):
                self.checked_helm(kind=kind, **misspelt)
            self.assertEqual(installed(), [])
            self.checked_helm(kind=kind, **good)
            before = installed()
            self.assertEqual([item[0] for item in before], ["ConfigMap", kind])
            with self.assertRaisesRegex(AssertionError, "mine.lua:1: "):
                self.checked_helm(kind=kind, dryRun=False, **good | {"rules": {"mine": "return {{"}})
            self.assertEqual(installed(), before)
            shutil.rmtree(self.dir / "account")

    def holders(self):
        leases = self.lab.items(f"/apis/coordination.k8s.io/v1/namespaces/{self.namespace}/leases")
        return [bool(lease["spec"].get("holderIdentity")) for lease in leases]

    def test_a_release_rehearses_with_its_own_rule_and_evicts_after_an_upgrade(self):
        self.populate(crowded(replicas=2))
        self.enter("rehearsing")
        policy = self.write("policy.json", objects.policy({"use": "./mine.lua"}))
        files = [f"--set-file=policy={policy}", f"--set-file=rules.mine={self.write('mine.lua', RULE)}"]
        rules, before = {"words": 'return { reason = "it is chosen" }'}, self.lab.evictions()
        items = self.helm(*files, rules=rules)
        daemon = self.first_cycle(items)
        self.assertEqual((self.dir / "mount/mine.lua").read_text(), RULE)
        self.assertRegex(daemon.log, "default/db-0.*it is chosen")
        self.assertEqual((self.lab.evictions() - before, self.holders(), daemon.stop()), (0, [], 0))
        self.lab.wait_for("its pod", lambda: self.lab.items("/api/v1/namespaces/rehearsing/pods"))
        lax = template_of(items)
        del lax["spec"]["securityContext"]
        self.assertEqual(self.admit(lax)[0], 403)

        with self.assertRaisesRegex(AssertionError, "needs a policy; add --reuse-values"):
            self.helm(dryRun=False)
        daemon = self.first_cycle(self.helm("--reuse-values", dryRun=False))
        self.assertEqual((self.lab.evictions() - before, self.holders()), (1, [True]))
        self.assertEqual((daemon.stop(), self.holders()), (0, [False]))

    def test_a_cron_job_with_the_longest_name_steers(self):
        self.populate(shunned())
        self.enter("steering")
        policy = json.dumps(objects.policy(EVEN, steer=True))
        items = self.helm(release="r" * 53, kind="CronJob", **STAGES["steering"] | {"policy": policy})
        done = self.ebbtide(*self.become_pod(items), env=self.env)
        self.assertNotIn("warning", done.stderr)
        self.assertEqual(self.layout()["n2"], 1)

    def test_what_kustomize_builds_evicts_by_the_default_profile(self):
        self.populate([objects.node("n1"), *objects.with_pods(objects.stateful_set("db", replicas=2))])
        self.lab.age_pods(40 * objects.DAY)
        self.enter("overlaid")
        items, before = kustomize(self, "Deployment", "evict", "overlaid"), self.lab.evictions()
        self.lab.kubectl("apply", "-f", "-", stdin=json.dumps(objects.listing(items)))
        self.first_cycle(items)
        self.assertEqual((self.lab.evictions() - before, self.holders()), (2, [True]))

    def test_an_upgrade_keeps_the_generated_certificate(self):
        self.enter("certified")
        first, second = (only(self.helm(webhook={"enabled": True}), "Secret")["data"] for _ in range(2))
        self.assertEqual(first, second)

    def test_applying_an_overlay_again_changes_nothing(self):
        self.enter("reapplied")
        items = kustomize(self, "Deployment", "dry", "reapplied", nameSuffix="-again")
        apply = ("apply", "-f", "-")
        self.lab.kubectl(*apply, stdin=json.dumps(objects.listing(items)))
        printed = self.lab.kubectl(*apply, stdin=json.dumps(objects.listing(items)))
        self.assertEqual({line.split()[-1] for line in printed.splitlines()}, {"unchanged"}, printed)

    def test_a_deschedulers_policy_evicts_every_old_pod_but_the_one_that_runs_it(self):
        self.populate([objects.node("n1"), objects.node("n2")])
        self.enter("translated")
        policy = objects.descheduler_policy("PodLifeTime", {"maxPodLifeTimeSeconds": 3600})
        items = self.helm(policy=json.dumps(policy), dryRun=False, replicas=2)
        self.lab.settle()
        self.lab.age_pods(objects.DAY)
        self.kubelet.mark()
        own, other = (pod["metadata"]["name"] for pod in self.lab.pods())
        self.env["POD_NAME"] = own
        self.first_cycle(items).await_line(r"1 evicted, 1 held")
        self.assertEqual(self.kubelet.removed(), [f"translated/{other}"])

    def test_the_deschedulers_deployment_and_role_need_only_the_image(self):
        self.populate(crowded(objects.replica_set))
        self.enter("inherited")
        allowed = [
            ("", "nodes namespaces pods persistentvolumeclaims", "get list watch"),
            ("", "pods/eviction", "create"),
            ("events.k8s.io", "events", "create update"),
            ("scheduling.k8s.io", "priorityclasses", "get list watch"),
            ("policy", "poddisruptionbudgets", "get list watch"),
            ("coordination.k8s.io", "leases", "create update"),
            ("metrics.k8s.io", "nodes pods", "get list"),
        ]
        rules = [{"apiGroups": [g], "resources": r.split(), "verbs": v.split()} for g, r, v in allowed]
        lease = {"resourceNames": ["descheduler"], "verbs": ["get", "patch", "delete"]}
        rules.append(rules[5] | lease)
        token = self.lab.token_for("descheduler-sa", rules)
        self.write("account/token", token)
        wait_until_in_force(self.lab, token, [{"kind": "ClusterRole", "rules": rules}])
        bounds = {
            name: dict.fromkeys(("cpu", "memory", "pods"), percent)
            for name, percent in (("thresholds", 20), ("targetThresholds", 50))
        }
        policy = objects.descheduler_policy("LowNodeUtilization", bounds, "balance")
        (profile,) = policy["profiles"]
        profile["pluginConfig"] += [
            {"name": "RemoveDuplicates"},
            {"name": "RemovePodsViolatingInterPodAntiAffinity"},
        ]
        profile["plugins"]["balance"]["enabled"].append("RemoveDuplicates")
        profile["plugins"]["deschedule"] = {"enabled": ["RemovePodsViolatingInterPodAntiAffinity"]}
        shipped = [
            "--policy-config-file",
            self.write("policy.yaml", policy),
            "--descheduling-interval",
            "5m",
            "--v",
            "3",
        ]
        loopback = ["--bind-address=127.0.0.1", "--secure-port", self.lab.closed_url().rpartition(":")[2]]
        # Like the kubelet's probe, it trusts any certificate.
        probe = ssl.create_default_context()
        probe.check_hostname, probe.verify_mode = False, ssl.CERT_NONE
        before = self.lab.evictions()
        daemon = Daemon(self, *shipped, *loopback, "--leader-elect", listen=None, trust=probe, env=self.env)
        daemon.await_line(r"cycle 1 took")
        self.assertEqual((daemon.get("/healthz")[0], daemon.lines("warning|error")), (200, []))
        self.assertEqual(self.lab.evictions() - before, 2)
        self.assertEqual(daemon.metric("descheduler_pods_evicted_total", strategy="RemoveDuplicates"), 2)
        self.assertEqual(daemon.stop(), 0)
