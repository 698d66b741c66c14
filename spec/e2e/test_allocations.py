"""Each allocation of a small plan fails in turn. The plan is whole and right, or there is none."""

import collections
import struct
import subprocess

from support import objects
from support.program import PLAIN, ROOT, ProgramTest, environment

# As in support/scarcity.c: for the host and for Lua, which allocation fails and how many were made.
LEDGER = struct.Struct("4Q")
# All of Lua's pass through one line of ours, so these many are tried, at even distances.
LUA_SAMPLES = 60
# LeakSanitizer makes a run half as long again, so it watches one in so many.
LEAK_STRIDE = 10

POLICY = """\
apiVersion: ebbtide/v1
kind: Policy
disable: [hypershift-namespaces, cluster-priority, system-critical, static-pods, daemon-sets, ownerless,
  local-storage, unhealthy-cluster, terminating, system-namespaces, lone-replica, unready, virtual-machines,
  run-once, no-replacement, resource-quota, ordered-start, staged-update]
rules:
  - use: ./old.lua
  - use: maintenance-window
    with: {from: "13:00", to: "14:00", time_zone: Europe/Berlin}
"""
# Its length makes every buffer that the policy passes through grow.
RULE = f"-- {'long ' * 4000}\nreturn {{ evict = function(pod) return pod.name .. ' is old' end }}"

CLEAN_END = r"\A(warning: .*\n)*ebbtide: out of memory\n(error: the planner's process failed\n)?\Z"

Outcome = collections.namedtuple("Outcome", "status stdout stderr made")


class AllocationTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.shim, source = self.dir / "scarcity.so", ROOT / "spec/e2e/support/scarcity.c"
        subprocess.run(
            ["cc", "-D_GNU_SOURCE", "-O1", "-shared", "-fPIC", "-o", self.shim, source], check=True
        )
        kept = {"karpenter.sh/do-not-disrupt": "true"}
        cluster = [
            objects.node("n1"),
            objects.namespace("default"),
            *objects.with_pods(objects.replica_set("web")),
            objects.pod("kept", annotations=kept),
            objects.pod("large", owner=objects.replica_set("large"), nodeSelector={"size": "large"}),
        ]
        self.write("cluster.json", objects.listing(cluster))
        self.write("policy.yaml", POLICY)
        self.write("old.lua", RULE)

        self.sanitizer = subprocess.check_output(["cc", "-print-file-name=liblsan.so"], text=True).strip()
        self.sound = self.plan(watched=True)
        self.assertEqual(self.sound.status, 0, self.sound.stderr)
        self.assertNotIn("cannot be preloaded", self.sound.stderr)
        self.assertIn("Plan: 1 eviction in 1 wave, 2 held.", self.sound.stdout)

    def plan(self, host=0, lua=0, watched=False, flags=()):
        """Children inherit the pipes, so one that stayed behind would run this into its timeout."""
        ledger = self.write("ledger", LEDGER.pack(host, lua, 0, 0))
        files = ["--policy", "policy.yaml", "--snapshot", "cluster.json", "--now", "2099-01-15T12:30:00Z"]
        preload = f"{self.shim} {self.sanitizer if watched else ''}"
        done = subprocess.run(
            [PLAIN, "plan", *files, *flags],
            env=environment(LD_PRELOAD=preload, SCARCITY=ledger),
            cwd=self.dir,
            input="",
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
        return Outcome(done.returncode, done.stdout, done.stderr, LEDGER.unpack(ledger.read_bytes())[2:])

    def assert_clean(self, outcome):
        """The C library does without some blocks, such as a stream's buffer."""
        if outcome.status == 0:
            self.assertEqual(outcome[:3], self.sound[:3])
        else:
            self.assertEqual(outcome[:2], (1, ""), outcome.stderr)
            self.assertRegex(outcome.stderr, CLEAN_END)

    def test_each_allocation_of_the_host_and_its_libraries_can_fail(self):
        count, stopped = self.plan().made[0], 0
        # The C library's newlocale(), which comes first, leaks a name when it fails.
        start_up = self.plan(flags=["--version"]).made[0]
        self.assertLess(start_up, count / 10)
        for number in range(1, count + 1):
            with self.subTest(number):
                outcome = self.plan(host=number, watched=number > start_up and number % LEAK_STRIDE == 0)
                self.assert_clean(outcome)
                stopped += outcome.status
        self.assertGreater(stopped, max(count / 2, 500))

    def test_an_allocation_of_lua_that_fails_is_not_blamed_on_a_rule(self):
        count = self.sound.made[1]
        self.assertGreater(count, 10_000)
        for number in range(1, count - 100, count // LUA_SAMPLES):
            with self.subTest(number):
                outcome = self.plan(lua=number, watched=True)
                self.assertEqual(outcome.status, 1)
                self.assert_clean(outcome)
