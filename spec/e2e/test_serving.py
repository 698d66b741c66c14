"""What the daemon shows of itself: probes, metrics, TLS and the log, and the flags that shape them."""

import base64
import contextlib
import http.client
import json
import os
import re
import select
import signal
import socket
import ssl
import subprocess
import time
import urllib.request

from support import objects
from support.daemon import Daemon
from support.gateway import Answer, Gateway
from support.lab import Lab, installed
from support.moving import EVEN, crowded
from support.program import ROOT, ProgramTest

LIFETIME = {"use": "pod-lifetime", "with": {"max_age": "1h"}}
BUCKETS = [str(bound) for bound in (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 25, 50, 100, 250, 500)]
EVICTED = "descheduler_pods_evicted_total"
MANUAL = (ROOT / "docs/daemon.md").read_text()
EVICTION_KEYS = {"namespace", "name", "uid", "node", "workload", "wave", "rule", "reason", "method"}


def trusting(authority=None, newest=ssl.TLSVersion.MAXIMUM_SUPPORTED):
    context = ssl.create_default_context(cafile=authority)
    context.check_hostname, context.maximum_version = False, newest
    context.verify_mode = ssl.CERT_REQUIRED if authority else ssl.CERT_NONE
    return context


def documents(text):
    """The JSON values that follow each other in the text."""
    while text := text.lstrip():
        value, end = json.JSONDecoder().raw_decode(text)
        yield value
        text = text[end:]


LAB = Lab(controllers=True)


def setUpModule():
    LAB.__enter__()
    LAB.replace(crowded(replicas=2))


def tearDownModule():
    LAB.__exit__()


class ServingTest(ProgramTest):
    def arguments(self, policy=None, kubeconfig=None):
        policy = self.write("policy.json", policy or objects.policy(LIFETIME, dry_run=True))
        return ["run", "--policy", policy, "--kubeconfig", kubeconfig or LAB.kubeconfig]

    def start(self, *flags, policy=None, kubeconfig=None, interval="200ms", **options):
        arguments = self.arguments(policy, kubeconfig)
        return Daemon(self, *arguments, "--interval", interval, *flags, cwd=self.dir, **options)

    def gateway(self):
        gateway = Gateway(LAB)
        self.addCleanup(gateway.close)
        return gateway

    def await_status(self, daemon, path, status):
        daemon.wait_for(f"{status} from {path}", lambda: daemon.get(path)[0] == status)

    def make_pair(self, name):
        """Writes NAME.crt and NAME.key, and returns the flags that name them."""
        files = ["-out", f"{name}.crt", "-keyout", f"{name}.key", "-subj", f"/CN={name}"]
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
        subprocess.run(
            ["openssl", "req", "-x509", *key, *files], cwd=self.dir, check=True, capture_output=True
        )
        return ["--tls-cert-file", f"{name}.crt", "--tls-private-key-file", f"{name}.key"]

    def text(self, name):
        return (self.dir / name).read_text()


class ProbeTest(ServingTest):
    def test_health_fails_while_the_planner_is_frozen_and_returns_with_it(self):
        self.write("slow.lua", "return { evict = function() for _ = 1, 1e7 do end end }")
        daemon = self.start("--stuck-after", "4s", policy=objects.policy({"use": "./slow.lua"}))
        daemon.await_cycles()

        def freeze():
            for child in daemon.children():
                os.kill(child, signal.SIGSTOP)
                time.sleep(0.2)
                return child in daemon.children() and child

        child = daemon.wait_for("frozen planner", freeze)
        self.await_status(daemon, "/healthz", 503)
        self.assertRegex(daemon.get("/healthz")[1], r"^the loop has been stuck for \d")
        self.assertEqual(daemon.get("/metrics")[0], 200)
        os.kill(child, signal.SIGCONT)
        self.await_status(daemon, "/healthz", 200)
        daemon.await_cycles()

    def test_a_long_interval_is_neither_stuck_nor_busy_and_a_silent_client_is_dropped(self):
        daemon = self.start("--stuck-after", "8s", interval="1h")
        daemon.await_line("cycle 1 took")
        before, began = daemon.metric("process_cpu_seconds_total"), time.monotonic()
        with socket.create_connection(("127.0.0.1", daemon.port)) as silent:
            while not select.select([silent], [], [], 0.5)[0]:
                self.assertEqual(daemon.get("/healthz"), (200, "ok"))
                self.assertLess(time.monotonic() - began, 30)
        self.assertGreater(time.monotonic() - began, 8)
        self.assertLess(daemon.metric("process_cpu_seconds_total") - before, 1)

    def test_readiness_follows_the_api_server_and_health_does_not(self):
        gateway, away = self.gateway(), lambda _request: Answer(403, "away")
        gateway.meddle = away
        daemon = self.start(kubeconfig=gateway.kubeconfig)
        daemon.await_line("trying again")
        self.assertEqual(daemon.get("/readyz"), (503, "the cache is not current\n"))
        self.assertEqual(daemon.metric("ebbtide_last_success_timestamp_seconds"), 0)
        for meddle, status in [(lambda _request: None, 200), (away, 503)]:
            gateway.meddle = meddle
            self.await_status(daemon, "/readyz", status)
            self.assertEqual(daemon.get("/healthz"), (200, "ok"))

    def test_only_get_and_head_of_the_three_routes_are_served(self):
        daemon = self.start(interval="1h")
        daemon.await_line("cycle 1 took")
        cases = [
            ("GET", "/healthz?verbose", 200, "ok"),
            ("HEAD", "/healthz", 200, ""),
            ("HEAD", "/metrics", 200, ""),
            *((method, "/metrics", 405, "use GET\n") for method in ("DELETE", "POST", "PUT")),
            *(("GET", path, 404, "not found\n") for path in ("/", "/metrics/", "/HEALTHZ", "/%25s%0a")),
        ]
        for method, path, *expected in cases:
            with self.subTest(f"{method} {path}"):
                self.assertEqual(daemon.get(path, method), tuple(expected))
        self.assertEqual(daemon.metric("ebbtide_cycles_total"), 1)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"http://127.0.0.1:{daemon.port}/metrics"
        ) as reply:
            self.assertEqual(reply.headers["Content-Type"], "text/plain; version=0.0.4; charset=utf-8")

    def test_disable_metrics_leaves_the_probes(self):
        daemon = self.start("--disable-metrics")
        self.await_status(daemon, "/readyz", 200)
        self.assertEqual([daemon.get(path)[0] for path in ("/healthz", "/metrics")], [200, 404])

    def test_clients_that_stall_cost_neither_cycles_nor_processor_time(self):
        halves = {"http": b"GET /metrics HTTP/1.1\r\nHo", "https": b"\x16\x03\x01\x02\x00\x01"}
        for scheme, half in halves.items():
            with self.subTest(scheme), contextlib.ExitStack() as links:
                flags, trust = (self.make_pair("own"), trusting()) if scheme == "https" else ([], None)
                daemon = self.start(*flags, trust=trust, interval="1s")
                daemon.await_cycles()
                for sent in (b"", half, half):
                    links.enter_context(socket.create_connection(("127.0.0.1", daemon.port))).sendall(sent)
                before = daemon.metric("process_cpu_seconds_total")
                daemon.await_cycles(3)
                self.assertLess(daemon.metric("process_cpu_seconds_total") - before, 0.8)
                self.assertEqual(daemon.stop(), 0)


class TlsTest(ServingTest):
    def test_a_rotated_pair_is_served_once_both_halves_have_come(self):
        flags = self.make_pair("own")
        self.make_pair("next")
        daemon = self.start(*flags, trust=trusting(self.dir / "own.crt"))
        self.assertEqual(daemon.get("/healthz"), (200, "ok"))
        self.write("own.crt", self.text("next.crt"))
        daemon.await_line("warning: keeping the last certificate: own.crt and own.key are not")
        self.assertEqual(daemon.get("/healthz"), (200, "ok"))
        self.write("own.key", self.text("next.key"))
        daemon.await_line("serving the new certificate in own.crt")
        with self.assertRaises(ssl.SSLCertVerificationError):
            daemon.get("/healthz")
        daemon.trust = trusting(self.dir / "next.crt")
        self.assertEqual(daemon.get("/healthz"), (200, "ok"))
        self.assertEqual(daemon.stop(), 0)

    def test_a_key_from_a_pipe_is_read_once(self):
        flags, key = self.make_pair("own"), self.text("own.key")
        (self.dir / "own.key").unlink()
        os.mkfifo(self.dir / "own.key")
        daemon = self.start(*flags, trust=trusting(self.dir / "own.crt"))
        self.write("own.key", key)
        daemon.await_cycles(2, seconds=30)
        self.assertEqual(daemon.get("/healthz"), (200, "ok"))

    def test_the_least_version_turns_older_clients_and_plain_http_away(self):
        flags, old = self.make_pair("own"), trusting(newest=ssl.TLSVersion.TLSv1_2)
        self.assertEqual(self.start(*flags, trust=old).get("/healthz"), (200, "ok"))
        daemon = self.start(*flags, "--tls-min-version", "VersionTLS13")
        for daemon.trust in (old, None):
            with self.assertRaises((OSError, http.client.HTTPException)):
                daemon.get("/healthz")
        daemon.trust = trusting()
        self.assertEqual(daemon.get("/healthz"), (200, "ok"))

    def test_a_key_is_quoted_in_no_error(self):
        self.make_pair("own")
        self.make_pair("other")
        key = self.text("own.key")
        encoded = base64.b64encode(key.encode()).decode()
        self.write("cut.key", key[:-40])
        cases = [
            (["--tls-private-key-file=other.key"], "own.crt and other.key are not a certificate and its key"),
            (["--tls-private-key-file=cut.key"], "own.crt and cut.key are not a certificate and its key"),
            (["--tls-private-key-file=absent.key"], "cannot read absent.key"),
            ([f"--tls-private-key-file={key}"], "given as the names of files"),
            ([f"--tls-private-key-file={encoded}"], "given as the names of files"),
            (["--tls-private-key-file", key], "there is no flag -----BEGIN"),
        ]
        for flags, message in cases:
            with self.subTest(message):
                serving = ["--listen=127.0.0.1:0", "--tls-cert-file=own.crt", *flags]
                error = self.ebbtide(*self.arguments(), *serving, status=2).stderr
                self.assertIn(message, error)
                for secret in (key.splitlines()[1], self.text("other.key").splitlines()[1], encoded[60:120]):
                    self.assertNotIn(secret, error)


class FlagTest(ServingTest):
    def inherit(self, *flags, **options):
        policy = self.write("policy.json", objects.descheduler_policy("RemoveFailedPods", {}))
        common = ["--policy-config-file", policy, "--kubeconfig", LAB.kubeconfig]
        return Daemon(self, *common, *flags, listen=None, **options)

    def test_the_deschedulers_flags_elect_and_serve_under_a_certificate_of_its_own(self):
        port = LAB.closed_url().rpartition(":")[2]
        effective = f"""--descheduling-interval=1s --bind-address=127.0.0.1 --secure-port={port} --v 3
            --leader-elect=true --leader-elect-lease-duration=77s --leader-elect-renew-deadline=60s
            --leader-elect-retry-period=2s --leader-elect-resource-lock=leases --logging-format=json
            --leader-elect-resource-name=ours --leader-elect-resource-namespace=default
            --disable-metrics=false --tls-min-version=VersionTLS12""".split()
        void = """--cert-dir=/certs --tls-cipher-suites=TLS_AES_128_GCM_SHA256 --tls-curve-preferences=23
            --tls-sni-cert-key=a.crt,a.key --enable-http2 --disable-http2-serving --permit-port-sharing
            --http2-max-streams-per-connection=9 --permit-address-sharing=true"""
        daemon = self.inherit(*effective, *void.split(), trust=trusting())
        daemon.await_cycles(2)
        messages = [json.loads(line)["message"] for line in daemon.lines()]
        self.assertIn(f"listening on https://127.0.0.1:{port}", messages)
        warned = [message.split()[0] for message in messages if "has no effect" in message]
        self.assertEqual(warned, [flag.partition("=")[0] for flag in void.split()])
        self.assertEqual(
            [daemon.metric(f"ebbtide_{name}") for name in ("interval_seconds", "leader")], [1, 1]
        )
        lease = LAB.api("GET", "/apis/coordination.k8s.io/v1/namespaces/default/leases/ours")[1]
        self.assertEqual(lease["spec"]["leaseDurationSeconds"], 77)
        self.write("shown.crt", ssl.get_server_certificate(("127.0.0.1", int(port))))
        daemon.trust = trusting(self.dir / "shown.crt")
        self.assertEqual(daemon.get("/healthz"), (200, "ok"))
        self.assertEqual(daemon.stop(), 0)

    def test_secure_port_zero_serves_nothing(self):
        daemon = self.inherit("--descheduling-interval=1s", "--bind-address=127.0.0.1", "--secure-port=0")
        daemon.await_cycles()
        self.assertEqual(daemon.lines("listening"), [])

    def test_a_port_in_use_ends_the_process_before_any_cycle(self):
        with socket.create_server(("127.0.0.1", 0)) as holder:
            address = f"127.0.0.1:{holder.getsockname()[1]}"
            daemon = self.start(listen=address)
            self.assertEqual(daemon.wait(), 1)
        self.assertRegex(daemon.log, rf"^\S+ error: cannot listen on {address}: Address already in use\n$")

    def test_a_bad_value_is_refused_with_the_flags_name(self):
        elect = "--interval=1m --leader-elect --leader-elect-"
        cases = {
            "--interval=5": "--interval: ",
            "--interval=-5m": "--interval: ",
            "--descheduling-interval=soon": "--interval: ",
            "--stuck-after=1s": "--stuck-after must be at least 4s",
            "--verbosity=high": "--verbosity takes a level",
            "--log-format=xml": "--log-format takes text|json",
            "--listen=127.0.0.1": "write HOST:PORT",
            "--listen=127.0.0.1:65536": "write HOST:PORT",
            "--listen=http://127.0.0.1:0": "write HOST:PORT",
            "--listen=127.0.0.1:0 --secure-port=0": "--listen takes the place of",
            "--listen=127.0.0.1:0 --tls-cert-file=a": "go together",
            "--listen=127.0.0.1:0 --tls-min-version=VersionTLS13": "--tls-min-version needs --tls-cert-file",
            "--secure-port=0 --tls-min-version=1.3": "--tls-min-version takes VersionTLS12 or VersionTLS13",
            "--bind-address=127.0.0.1 --secure-port=65536": "--secure-port takes a port",
            "--bind-address= --secure-port=0": "--bind-address needs a value",
            "--leader-elect": "--leader-elect needs --interval",
            f"{elect}lease-duration=107s": "--leader-elect-lease-duration must be longer",
            f"{elect}retry-period=0s": "--leader-elect-retry-period must be above 0",
            f"{elect}retry-period=90s": "over 1.2 times as long",
            f"{elect}resource-lock=endpoints": "takes only leases",
            f"{elect}resource-name=a/b": "--leader-elect-resource-name",
            f"{elect}resource-namespace=A": "--leader-elect-resource-namespace",
        }
        for flags, message in cases.items():
            with self.subTest(flags):
                self.assertIn(message, self.ebbtide(*self.arguments(), *flags.split(), status=2).stderr)


class TellingTest(ServingTest):
    def populate(self, items):
        LAB.replace(items)
        LAB.settle()

    def check_format(self, daemon):
        """promtool ends with 3 if it only dislikes names, which the descheduler chose."""
        command, scrape = (
            [installed("prometheus").with_name("promtool"), "check", "metrics"],
            daemon.get("/metrics")[1],
        )
        done = subprocess.run(command, input=scrape, capture_output=True, text=True, check=False)
        self.assertIn(done.returncode, (0, 3), done.stderr)
        self.assertEqual(
            [line for line in done.stderr.splitlines() if not line.startswith("descheduler_")], []
        )

    def test_a_cycle_of_every_kind_of_decision_shows_in_the_metrics_the_log_and_the_report(self):
        self.populate([*crowded(), objects.pod("bare", node="n0")])
        self.write("talk.lua", "return { evict = function(pod) print('seen') return pod.age > 60 end }")
        policy = objects.policy(EVEN, {"use": "./talk.lua", "mode": "observe"})
        daemon = self.start("--log-format=json", "-v4", "-o", "json", policy=policy, interval="1h")
        daemon.await_line("cycle 1 took")
        samples = daemon.samples()
        self.check_format(daemon)

        table = re.findall(r"^\| `((?:ebbtide|descheduler)_\w+)` \|([^|]*)\|", MANUAL, re.MULTILINE)
        documented = {name: set(re.findall(r"`(\w+)`", labels)) for name, labels in table}
        documented |= {name: set() for name in re.findall(r"`(process_\w+)`", MANUAL)}
        documented |= {
            "descheduler_build_info": {
                "GoVersion",
                "AppVersion",
                "DeschedulerVersion",
                "GitBranch",
                "GitSha1",
            },
            "descheduler_pods_evicted": documented[EVICTED],
            **{f"descheduler_{name}": keys for name, keys in documented.items() if "_duration_" in name},
        }
        served = {
            re.sub("_(bucket|sum|count)$", "", name): labels.keys() - {"le"} for name, labels, _ in samples
        }
        self.assertEqual(served, documented)
        expected = [
            ("ebbtide_evictions_total", {"outcome": "evicted", "rule": "even-spread"}, 2),
            ("ebbtide_moves_total", {"result": "helped"}, 2),
            ("ebbtide_held_pods", {"guard": "ownerless", "rule": "talk"}, 1),
            ("ebbtide_cycles_total", {"result": "done"}, 1),
            ("ebbtide_interval_seconds", {}, 3600),
            ("ebbtide_rule_errors_total", {}, 0),
            ("descheduler_build_info", {"AppVersion": self.ebbtide("version").stdout.split()[1]}, 1),
            (EVICTED, {"result": "success", "strategy": "even-spread", "profile": "", "node": "n0"}, 2),
        ]
        for name, labels, value in expected:
            self.assertEqual(daemon.metric(name, **labels), value, name)
        self.assertAlmostEqual(daemon.metric("ebbtide_last_success_timestamp_seconds"), time.time(), delta=60)

        self.assertEqual(daemon.stop(), 0)
        (report,) = documents(daemon.output)
        self.assertEqual(
            {tuple(json.loads(line))[:3] for line in daemon.lines()}, {("time", "level", "message")}
        )
        shapes = {
            "eviction": ({*EVICTION_KEYS, "destination", "outcome"}, report["evictions"]),
            "landing": ({*EVICTION_KEYS, "destination", "outcome", "landed", "helped"}, report["evictions"]),
            "observed": (EVICTION_KEYS, report["observed"]),
            "hold": (EVICTION_KEYS - {"wave", "method"} | {"by"}, report["held"]),
            "print": ({"rule", "pod", "text"}, None),
            "cycle": ({"cycle", "seconds", "evictions", "held", "errors"}, None),
        }
        for event, (keys, rows) in shapes.items():
            with self.subTest(event):
                lines = daemon.events(event)
                found = {frozenset(line.keys() - {"time", "level", "message", "event"}) for line in lines}
                self.assertEqual(found, {frozenset(keys)})
                if rows is not None:
                    self.assertEqual([line["name"] for line in lines], [row["name"] for row in rows])

    def test_the_deschedulers_results_and_buckets_are_kept(self):
        self.populate(crowded(objects.replica_set, 6))
        gateway = self.gateway()
        refusal = {"kind": "Status", "code": 429, "details": {"causes": [{"reason": "DisruptionBudget"}]}}
        answers = iter([Answer(429, json.dumps(refusal))])
        gateway.meddle = lambda request: next(answers, None) if request.evicts else None
        limits = {"Total": "a descheduling cycle", "PerNode": "node", "PerNamespace": "namespace"}
        for count, (limit, words) in enumerate(limits.items()):
            with self.subTest(limit):
                settings = {f"maxNoOfPodsToEvict{limit}": 1}
                policy = objects.descheduler_policy("PodLifeTime", {"maxPodLifeTimeSeconds": 600}, **settings)
                daemon = self.start(policy=policy, kubeconfig=gateway.kubeconfig, interval="1h")
                daemon.await_line("cycle 1 took")
                results = ["success", f"maximum number of evicted pods per {words} reached"]
                results += ["error"] if count == 0 else []
                where = {"strategy": "PodLifeTime", "profile": "main", "namespace": "default", "node": "n0"}
                self.assertCountEqual(
                    [(labels, value) for name, labels, value in daemon.samples() if name == EVICTED],
                    [({"result": result, **where}, 1) for result in results],
                )
        for kind, bounds in [("loop", BUCKETS), ("strategy", BUCKETS[:13])]:
            name = f"descheduler_{kind}_duration_seconds_bucket"
            found = [labels["le"] for its, labels, _ in daemon.samples() if its == name]
            self.assertEqual(found, [*bounds, "+Inf"])

    def test_a_limit_on_an_entry_that_observes_is_none_of_the_deschedulers_results(self):
        self.populate(crowded(replicas=2))
        policy = objects.policy({**LIFETIME, "mode": "observe", "limits": {"total": 1}})
        daemon = self.start(policy=policy, interval="1h")
        daemon.await_line("cycle 1 took")
        self.assertEqual(daemon.metric("ebbtide_held_pods", guard="limits"), 1)
        self.assertEqual(daemon.metric("ebbtide_observed_pods"), 1)
        self.assertIsNone(daemon.metric(EVICTED))

    def test_a_profiles_odd_name_stays_within_its_label(self):
        self.populate(crowded(replicas=1))
        policy = objects.descheduler_policy("PodLifeTime", {"maxPodLifeTimeSeconds": 600})
        policy["profiles"][0]["name"] = 'a"} 1\\%s\u00e9'
        daemon = self.start("--dry-run", policy=policy, interval="1h")
        daemon.await_line("cycle 1 took")
        self.check_format(daemon)
        self.assertEqual(daemon.metric(EVICTED, profile="a-1-s-"), 1)

    def test_an_odd_reason_stays_on_its_line_in_both_logs(self):
        self.populate(crowded(replicas=1))
        self.write("odd.lua", r"return { evict = function() return 'one\nerror: %s\27[2J\255' end }")
        policy = objects.policy({"use": "./odd.lua"}, dry_run=True)
        plain = self.start(policy=policy)
        plain.await_cycles()
        self.assertIn("(odd: one\\nerror: %s\\x1b[2J", plain.log)
        self.assertEqual(plain.lines(r"^(?!\d{4}-\d\d-\d\dT)"), [])
        structured = self.start("--log-format=json", policy=policy)
        structured.await_cycles()
        self.assertEqual(structured.events("eviction")[0]["reason"], "one\nerror: %s\x1b[2J\ufffd")

    def test_each_cycle_prints_a_report_only_as_json_and_holds_are_logged_only_on_request(self):
        self.populate([*crowded(replicas=1), objects.pod("bare", node="n0")])
        quiet, printing = self.start("-v3"), self.start("-o", "json", "-v4")
        for daemon in (quiet, printing):
            daemon.await_cycles(2)
            self.assertEqual(daemon.stop(), 0)
        self.assertEqual((quiet.output, quiet.lines("held default/bare")), ("", []))
        reports = list(documents(printing.output))
        self.assertEqual(len(reports), len(printing.lines(r"cycle \d+ took")))
        self.assertEqual(len(printing.lines("held default/bare")), sum(len(r["held"]) for r in reports))
        self.assertEqual([row["outcome"] for row in reports[0]["evictions"]], ["dry-run"])

    def test_a_token_that_the_server_echoes_reaches_no_log_report_or_route(self):
        self.populate(crowded(replicas=1))
        gateway = self.gateway()

        def echo(request):
            message = f"echoed {request.headers['Authorization']}"
            return Answer(403, json.dumps({"kind": "Status", "code": 403, "message": message}))

        gateway.meddle = lambda request: echo(request) if request.evicts else None
        flags, policy = ["-v9", "--log-format=json", "-o", "json"], objects.policy(LIFETIME)
        daemon = self.start(*flags, policy=policy, kubeconfig=gateway.kubeconfig)
        daemon.await_line('"event":"eviction"')
        gateway.meddle = echo
        daemon.await_line("trying again")
        routes = [daemon.get(path)[1] for path in ("/healthz", "/readyz", "/metrics")]
        self.assertIn("echoed", daemon.events("eviction")[0]["detail"])
        self.assertNotIn(LAB.token, "".join([daemon.log, daemon.output, *routes]))
