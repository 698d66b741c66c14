"""The daemon survives the loss of a permission, and the change of a token or an authority."""

import base64
import json
import subprocess
import threading
from pathlib import Path

from support.faults import FIRST, LIMIT, FaultTest, evictions_by_cycle, lease_flags
from support.gateway import Answer
from support.moving import EVICT, KEEP_STATE, READ, STATE

RETRYING = "trying again in"


class WithdrawnTrustTest(FaultTest):
    PATCH = {"apiGroups": [""], "resources": ["nodes"], "verbs": ["patch"]}

    def sign_in(self, name):
        self.account = name
        self.gateway.token = self.lab.token_for(name, [READ, EVICT, KEEP_STATE, self.PATCH])

    def set_role(self, rules, verb, resource, allowed):
        """Returns once the API server answers so about this verb and resource."""
        path = f"/apis/rbac.authorization.k8s.io/v1/clusterroles/{self.account}"
        self.assertEqual(self.lab.api("PATCH", path, {"rules": [*rules, KEEP_STATE, self.PATCH]})[0], 200)
        name, _, subresource = resource.partition("/")
        spec = {
            "user": f"system:serviceaccount:default:{self.account}",
            "resourceAttributes": {"verb": verb, "resource": name, "subresource": subresource},
        }
        reviews = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        self.lab.wait_for(
            "role in force",
            lambda: self.lab.api("POST", reviews, {"spec": spec})[1]["status"]["allowed"] == allowed,
        )

    def plugin(self, script, **cluster):
        """A kubeconfig whose plugin is this shell script, beside a file `credential` that is good."""
        version = "client.authentication.k8s.io/v1"
        status = {"token": self.lab.token}
        self.write("credential", {"apiVersion": version, "kind": "ExecCredential", "status": status})
        plugin = {
            "apiVersion": version,
            "command": "sh",
            "args": ["-c", f'cd "$0"; {script}', str(self.dir)],
            "interactiveMode": "Never",
        }
        return self.lab.write_kubeconfig("plugin", {"exec": plugin}, **cluster)

    def test_nothing_is_evicted_while_namespaces_may_not_be_read(self):
        self.sign_in("blinded")
        daemon, release = self.start_and_hold()
        others = {request.lists for request in self.gateway.requests} - {None, "namespaces"}
        self.set_role([{**READ, "resources": sorted(others)}, EVICT], "list", "namespaces", allowed=False)
        release()
        daemon.await_line(r'cannot list namespaces.*allows \\"list\\"', count=2)
        self.assertEqual(self.sent(), FIRST)
        self.change_unseen()
        self.set_role([READ, EVICT], "list", "namespaces", allowed=True)
        self.assert_survived(daemon)
        self.assertEqual(self.lists("pods"), 1)

    def test_it_lists_while_it_may_not_watch_and_then_watches_again(self):
        self.sign_in("unwatching")
        daemon, release = self.start_and_hold()
        self.set_role([{**READ, "verbs": ["list"]}, EVICT], "watch", "pods", allowed=False)
        self.change_unseen()
        release()
        daemon.wait_for("evictions from lists", lambda: len(self.sent()) > LIMIT)
        self.set_role([READ, EVICT], "watch", "pods", allowed=True)
        daemon.await_cycles(2)
        lists = self.lists("pods")
        self.assert_survived(daemon)
        self.assertEqual(self.lists("pods"), lists)
        self.assertEqual(len(daemon.lines("may not watch pods")), 1)

    def test_a_cycle_asks_once_while_it_may_not_evict(self):
        self.sign_in("disarmed")
        self.set_role([READ], "create", "pods/eviction", allowed=False)
        daemon = self.start()
        daemon.await_cycles(2)
        self.assertEqual([row["evictions"] for row in daemon.events("cycle")[:2]], [0, 0])
        for rows in evictions_by_cycle(daemon)[:2]:
            self.assertEqual([row["name"] for row in rows if row["outcome"] == "failed"], FIRST[:1])
        self.assertEqual(set(self.sent()), {FIRST[0]})
        self.assertGreaterEqual(daemon.metric("ebbtide_cycles_total", result="failed"), 1)
        self.change_unseen()
        self.set_role([READ, EVICT], "create", "pods/eviction", allowed=True)
        self.assert_survived(daemon)

    def test_a_rotated_token_is_read_when_the_old_one_is_rejected(self):
        old, new = (
            self.lab.token_for(name, [READ, EVICT, KEEP_STATE, self.PATCH]) for name in ("old", "new")
        )
        token = self.write("token", old)
        self.change_unseen()
        daemon = self.start(kubeconfig=self.lab.write_kubeconfig("rotating", {"tokenFile": str(token)}))
        daemon.await_cycles()
        self.write("token.new", new).replace(token)
        self.lab.api("DELETE", "/api/v1/namespaces/default/serviceaccounts/old")

        def is_rejected():
            with self.lab.request("GET", "/api/v1/nodes", token=old) as reply:
                return reply.status == 401

        self.lab.wait_for("end of the old token", is_rejected)
        daemon.await_cycles(2)
        self.assert_survived(daemon)
        self.assertEqual(daemon.lines('"level":"(error|warning)"'), daemon.lines("stopped by SIGTERM"))
        self.assertNotIn(old, daemon.log)

    def test_a_new_authority_is_read_when_the_old_one_does_not_know_the_server(self):
        stranger = self.dir / "authority"
        request = ["req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=old", "-keyout", "key"]
        subprocess.run(["openssl", *request, "-out", stranger], cwd=self.dir, check=True, capture_output=True)
        trust = {"certificate-authority": str(stranger)}
        daemon = self.start(kubeconfig=self.plugin("cat credential", **trust))
        daemon.await_line("certificate-authority.*" + RETRYING)
        self.change_unseen()
        self.write("authority.new", self.lab.ca.read_bytes()).replace(stranger)
        self.assert_survived(daemon)

    def test_a_plugin_that_hangs_holds_up_neither_probes_nor_sigterm(self):
        for script in ("exec sleep 200", "exec sleep 200 >&-"):
            with self.subTest(script):
                daemon = self.start(kubeconfig=self.plugin(script))
                (plugin,) = daemon.wait_for(
                    "plugin", lambda d=daemon: d.lines("running every") and d.children()
                )
                self.assertEqual([daemon.get(path)[0] for path in ("/healthz", "/readyz")], [200, 503])
                self.assertEqual(daemon.stop(), 0)
                self.assertFalse(Path(f"/proc/{plugin}").exists())

    def test_a_slow_plugin_runs_once_for_the_lease_and_the_lists(self):
        self.change_unseen()
        kubeconfig = self.plugin("echo run >> calls; sleep 2; cat credential")
        daemon = self.start(*lease_flags("slow-plugin", duration=90, deadline=60), kubeconfig=kubeconfig)
        self.assert_survived(daemon)
        self.assertEqual((self.dir / "calls").read_text(), "run\n")


class EchoedSecretTest(FaultTest):
    def start_as(self, user):
        kubeconfig = self.lab.write_kubeconfig("echoed", user, server=self.gateway.url)
        return self.start("-o", "json", kubeconfig=kubeconfig)

    def test_no_kind_of_reply_brings_a_token_or_a_password_into_the_log(self):
        users = {
            self.lab.token: {"token": self.lab.token},
            base64.b64encode(b"me:open-sesame").decode(): {"username": "me", "password": "open-sesame"},
        }
        replies = [
            (500, "%s"),
            (200, "%s"),
            (200, '{"headers": "%s"}'),
            (200, '{"kind": "A", "message": "%s"}'),
        ]
        for secret, user in users.items():
            left = replies[:]

            def echo(request, left=left):
                if not request.evicts:
                    return None
                left.append(left.pop(0))
                return Answer(left[-1][0], left[-1][1] % request.headers["Authorization"])

            with self.subTest(next(iter(user))):
                self.lab.api("DELETE", STATE.format("default"))
                self.gateway.meddle = echo
                daemon = self.start_as(user)
                daemon.await_line("may have been evicted.*(Bearer|Basic) ", count=len(replies))
                self.assertEqual(daemon.stop(), 0)
                self.assertNotIn(secret, daemon.log + daemon.output)

    def test_a_token_that_was_replaced_while_its_request_was_out_stays_secret(self):
        token, renewed = self.write("token", "the-first-token"), threading.Event()
        self.addCleanup(renewed.set)

        def meddle(request):
            sent = request.headers["Authorization"]
            if not request.lists:
                return None
            if "first" not in sent:
                renewed.set()
                return None
            if request.lists == "nodes":
                self.write("token.new", "the-second-token").replace(token)
                return Answer(401)
            renewed.wait()
            return Answer(500, json.dumps({"message": f"echoed {sent}"}))

        self.gateway.meddle = meddle
        daemon = self.start_as({"tokenFile": str(token)})
        daemon.await_line("echoed Bearer")
        self.assertNotIn("the-first-token", daemon.log)
