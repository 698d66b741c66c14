"""Only the replica that holds the Lease evicts, whether its rival is ebbtide or client-go."""

import signal
import threading
import time
from datetime import datetime
from itertools import dropwhile

from support import objects, program
from support.faults import FIRST, LIMIT, OLD, REST, FaultTest, lease_flags, lease_path
from support.gateway import Answer

LEADING, STANDING_BY = r"leading, as (\S+)", r"standing by, since (\S+)"
PATIENT = {"duration": 90, "deadline": 60}


class LeaderTest(FaultTest):
    def setUp(self):
        super().setUp()
        self.lease = f"lease-{time.monotonic_ns()}"

    def elect(self, gateway=None, *flags, **times):
        kubeconfig = (gateway or self.gateway).kubeconfig
        return self.start(*lease_flags(self.lease, **times), *flags, kubeconfig=kubeconfig)

    def record(self):
        status, lease = self.lab.api("GET", lease_path(self.lease))
        return lease["spec"] if status == 200 else None

    def await_renewals(self, count):
        seen = set()
        self.lab.wait_for("renewals", lambda: seen.add(self.record()["renewTime"]) or len(seen) > count)

    def start_scheduler(self):
        self.lab.start_scheduler(*lease_flags(self.lease, duration=8, deadline=7, retry=1))
        self.addCleanup(self.lab.stop_scheduler)

    def test_one_of_two_replicas_evicts_and_the_other_takes_over_when_it_ends(self):
        self.change_unseen()
        gateways = [self.gateway, self.open_gateway()]
        replicas = {self.elect(gateway, **PATIENT): gateway for gateway in gateways}
        leader = self.lab.wait_for("leader", lambda: next((r for r in replicas if r.lines(LEADING)), None))
        (other,) = replicas.keys() - {leader}
        self.assertEqual(other.await_line(STANDING_BY)[1], leader.await_line(LEADING)[1])
        other.wait_for("readiness on standby", lambda: other.get("/readyz")[0] == 200)
        self.assertEqual((leader.metric("ebbtide_leader"), other.metric("ebbtide_leader")), (1, 0))
        self.assert_survived(leader)
        self.assertEqual(
            (sorted(self.sent(replicas[leader])), self.sent(replicas[other])), (FIRST + REST, [])
        )

        self.assertEqual(other.await_line(LEADING)[1], self.record()["holderIdentity"])
        self.assertEqual(self.record()["leaseTransitions"], 1)
        other.await_cycles()

    def test_a_leader_that_was_frozen_past_its_lease_sends_nothing_when_it_wakes(self):
        frozen = threading.Event()

        def freeze_before_the_second_eviction():
            """After a gap it looks for a pause, and the eviction's own handshake is among the next."""
            since_first = dropwhile(lambda request: not request.evicts, self.gateway.requests[:])
            if any("/configmaps" in request.path for request in since_first) and not frozen.is_set():
                leader.signal(signal.SIGSTOP)
                frozen.set()

        self.gateway.on_handshake = freeze_before_the_second_eviction
        self.change_unseen()
        leader = self.elect(None, "--rate=0.5")
        leader.wait_for("first eviction", frozen.is_set)
        heir = self.elect(self.open_gateway(), **PATIENT)
        heir.await_line(LEADING)
        leader.signal(signal.SIGCONT)
        leader.await_line(STANDING_BY)
        self.assertTrue(leader.lines("stopped by the loss of the Lease"), leader.log)
        self.assertEqual((self.sent(), leader.metric("ebbtide_leader")), (FIRST[:1], 0))
        self.assertEqual(leader.stop(), 0)
        self.assertEqual(self.record()["holderIdentity"], heir.await_line(LEADING)[1])
        self.assert_survived(heir)

    def test_a_leader_that_cannot_renew_stops_before_its_lease_ends(self):
        renewed = []

        def meddle(request):
            if request.evicts:
                return Answer(429, '{"kind": "Status", "message": "the budget is spent"}')
            if "/leases" in request.path and self.sent():
                return Answer(200, "", {"Content-Length": 1}, stall=True)
            if "/leases" in request.path and request.body:
                renewed.append(request.time)
            return None

        self.gateway.meddle = meddle
        daemon = self.elect(duration=8, deadline=5)
        daemon.wait_for("eviction", self.sent)
        daemon.await_line("no longer leading")
        daemon.wait_for("end of the lease", lambda: time.monotonic() > renewed[-1] + 10)
        self.assertLess(max(r.time for r in self.gateway.requests if r.evicts), renewed[-1] + 8)
        self.assertEqual((daemon.metric("ebbtide_leader"), daemon.get("/healthz")[0]), (0, 200))
        self.change_unseen()
        self.heal()
        self.assert_survived(daemon)

    def test_a_request_may_take_half_the_renew_deadline(self):
        self.gateway.meddle = lambda request: (
            time.sleep(3.4) if request.method == "POST" and "/leases" in request.path else None
        )
        daemon = self.elect(duration=10, deadline=9)
        daemon.await_line(LEADING)
        self.assertFalse(daemon.lines("no answer from"))

    def test_a_deleted_lease_is_made_again(self):
        self.change_unseen()
        daemon = self.elect(**PATIENT)
        identity = daemon.await_line(LEADING)[1]
        self.assertEqual(self.lab.api("DELETE", lease_path(self.lease))[0], 200)
        self.assertEqual(daemon.wait_for("new Lease", self.record)["holderIdentity"], identity)
        self.assert_survived(daemon)

    def test_client_go_waits_while_we_hold_the_lease_and_takes_it_when_we_release_it(self):
        daemon = self.elect(duration=8, deadline=7)
        identity = daemon.await_line(LEADING)[1]
        log = self.lab.dir / "scheduler.log"
        log.write_text("")
        self.start_scheduler()
        daemon.wait_for("a rival", lambda: "attempting to acquire leader lease" in log.read_text().lower())
        outlasted = time.monotonic() + 10
        daemon.wait_for("a whole lease", lambda: time.monotonic() > outlasted)
        self.assertEqual((self.record()["holderIdentity"], self.record()["leaseTransitions"]), (identity, 0))
        self.assertEqual(daemon.stop(), 0)
        self.assertTrue(daemon.lines("released the Lease"))
        self.lab.wait_for("new holder", lambda: self.record()["holderIdentity"] not in ("", identity))

    def test_we_wait_while_client_go_holds_the_lease_and_take_it_when_it_has_expired(self):
        self.start_scheduler()
        holder = self.lab.wait_for("holder", self.record)["holderIdentity"]
        # Shorter than the holder's, which is the one that counts.
        daemon = self.elect(duration=5, deadline=4)
        self.assertEqual(daemon.await_line(STANDING_BY)[1], holder)
        self.await_renewals(9)
        self.assertEqual([request for request in self.gateway.requests if request.method != "GET"], [])
        self.change_unseen()
        with self.lab.scheduler_paused():
            renewed = datetime.fromisoformat(self.record()["renewTime"])
            daemon.await_line(LEADING)
            waited = datetime.fromisoformat(self.record()["acquireTime"]) - renewed
            self.assertGreaterEqual(waited.total_seconds(), 8)
            self.assert_survived(daemon)

    def test_a_dry_run_takes_no_lease(self):
        daemons = [
            self.elect(None, "--dry-run"),
            self.start(*lease_flags(self.lease), dry_run=True),
        ]
        for daemon in daemons:
            daemon.await_cycles()
            self.assertEqual(daemon.stop(), 0)
            self.assertEqual(
                [row["outcome"] for row in daemon.events("eviction")[:LIMIT]], ["dry-run"] * LIMIT
            )
        self.assertEqual([r.path for r in self.gateway.requests if r.body or "/leases" in r.path], [])

    def test_s21_a_broken_policy_ends_the_process_before_it_takes_the_lease(self):
        daemon = self.start(*lease_flags(self.lease), rule={**OLD, "with": {"maxage": "1h"}})
        self.assertEqual(daemon.wait(), 2)
        self.assertIn("max_age", daemon.log)
        self.assertEqual((self.gateway.requests, self.record()), ([], None))


class LeaseFlagsTest(program.ProgramTest):
    def test_flags_with_which_no_election_is_safe_are_refused(self):
        policy = self.write("policy.json", objects.policy(OLD))
        cases = [
            ("--interval=0s", "--leader-elect needs --interval"),
            ("--leader-elect-lease-duration=107s", "must be longer than --leader-elect-renew-deadline"),
            ("--leader-elect-renew-deadline=3m", "must be longer than --leader-elect-renew-deadline"),
            ("--leader-elect-retry-period=0s", "--leader-elect-retry-period must be above 0"),
            ("--leader-elect-retry-period=100s", "times as long"),
            ("--leader-elect-lease-duration=long", "--leader-elect-lease-duration: "),
            ("--leader-elect-resource-name=../x", "--leader-elect-resource-name"),
            ("--leader-elect-resource-namespace=a.b", "--leader-elect-resource-namespace"),
            ("--leader-elect-resource-lock=endpoints", "takes only leases"),
        ]
        for flag, complaint in cases:
            with self.subTest(flag):
                interval = [] if "--interval" in flag else ["--interval=1m"]
                done = self.ebbtide("run", "--policy", policy, "--leader-elect", *interval, flag, status=2)
                self.assertIn(complaint, done.stderr)
