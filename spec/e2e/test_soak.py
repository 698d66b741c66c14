"""A thousand cycles among changing pods leave the daemon as large as it was."""

import secrets
import sys
import time

from support import objects
from support.daemon import Daemon
from support.lab import Lab
from support.program import ProgramTest

TURNS, CYCLES_A_TURN = 125, 8
PODS = "/api/v1/namespaces/default/pods"
OWNER = objects.replica_set("web", replicas=20)
# Each pod has this much text of its own, so that keeping a few dozen of them passes the allowance.
BALLAST_BYTES, ALLOWANCE_BYTES = 40_000, 1_000_000
RULE = "return { evict = function(pod) return pod.labels.doomed and 'version %d wants ' .. pod.uid end }"


class SoakTest(ProgramTest):
    def churn(self, lab, turn):
        """Adds a pod, changes one and removes one. Every tenth is for the daemon to remove."""

        def ballast():
            return {"ballast": secrets.token_hex(BALLAST_BYTES // 2)}

        owner, labels = OWNER, None
        if turn % 10 == 0:
            # In one workload, each would pass for the replacement of the last, and so for a loop.
            owner, labels = objects.replica_set(f"doomed-{turn}"), {"doomed": "yes"}
            lab.seed([owner])
        pod = objects.pod(f"churn-{turn}", owner=owner, labels=labels, annotations=ballast())
        self.assertEqual(lab.api("POST", PODS, pod)[0], 201)
        self.assertEqual(lab.api("PATCH", f"{PODS}/web-0", {"metadata": {"annotations": ballast()}})[0], 200)
        if (turn - 3) % 10:
            lab.api("DELETE", f"{PODS}/churn-{turn - 3}")

    def test_memory_descriptors_and_children_stay_level(self):
        lab = self.enterContext(Lab([objects.node("n1"), *objects.with_pods(OWNER)], kubelet=True))
        self.write("mine.lua", RULE % 0)
        policy = self.write("policy.json", objects.policy({"use": "./mine.lua"}, pacing=False, breaker=False))
        flags = ["--interval", "1ms", "--log-format", "json", "-o", "json", "--kubeconfig", lab.kubeconfig]
        # The sanitizer would hold on to freed memory.
        daemon = Daemon(self, "run", "--policy", policy, *flags, env={"ASAN_OPTIONS": "quarantine_size_mb=0"})
        daemon.await_cycles()

        readings, began = [], time.monotonic()
        for turn in range(1, TURNS + 1):
            self.churn(lab, turn)
            if turn % 15 == 0:
                self.write("mine.lua", "return {" if turn % 60 == 30 else RULE % turn)
                # Edits in quick succession would count as one.
                daemon.await_line("reloaded |keeping the last good policy", count=turn // 15)
            daemon.await_line(f'"cycle":{turn * CYCLES_A_TURN},')
            scrape = {name: value for name, _, value in daemon.samples()}
            cycles = scrape["descheduler_loop_duration_seconds_count"]
            used = scrape["process_resident_memory_bytes"], scrape["process_open_fds"]
            readings.append((*used, len(daemon.children())))

        # The first fifth warms up. A scrape may fall within a request or a plan, so the least counts.
        early, late = readings[TURNS // 5 : 2 * TURNS // 5], readings[-TURNS // 5 :]
        (memory, files, _), (last_memory, last_files, children) = (
            map(min, zip(*period, strict=True)) for period in (early, late)
        )
        evictions = daemon.metric("ebbtide_evictions_total", outcome="evicted")
        reloads = [daemon.metric("ebbtide_policy_reloads_total", result=r) for r in ("loaded", "failed")]
        print(
            f"{cycles:.0f} cycles in {time.monotonic() - began:.0f} s, {turn} new pods, "
            f"{evictions:.0f} evictions, {sum(reloads):.0f} reloads: "
            f"{memory / 1e6:.2f} to {last_memory / 1e6:.2f} MB, "
            f"{files:.0f} to {last_files:.0f} descriptors",
            file=sys.stderr,
        )
        self.assertEqual(daemon.stop(), 0, daemon.log[-4000:])
        self.assertGreater(memory, 0)
        self.assertLess(last_memory - memory, ALLOWANCE_BYTES)
        self.assertLessEqual(last_files, files + 1)
        self.assertLessEqual(children, 1)
        self.assertGreaterEqual(evictions, 5)
        self.assertEqual(reloads, [6, 2])
        self.assertEqual(daemon.lines('"level":"error","message":"(?!keeping the last good)'), [])
        self.assertEqual([row for row in daemon.events("eviction") if not row["name"].endswith("0")], [])
