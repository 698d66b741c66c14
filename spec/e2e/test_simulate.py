"""`simulate` and `diff --for` as commands. spec/engine/simulation_spec.lua has what happens in a run."""

import json

from support import objects
from support.lab import Lab
from support.program import ProgramTest

NOW = "--now=2099-01-01T00:00:00Z"
DAILY = {"use": "pod-lifetime", "with": {"max_age": "23h"}}
ALWAYS = "return { evict = function() return true end }"


def shops():
    teams = [objects.with_pods(objects.replica_set("web", team, 2)) for team in ("shop", "blog")]
    return [objects.node("n1"), objects.namespace("shop"), objects.namespace("blog"), *teams[0], *teams[1]]


class SimulateTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("cluster.json", objects.listing(shops()))
        self.write("daily.json", objects.policy(DAILY))
        self.write("always.lua", ALWAYS)
        self.write("always.json", objects.policy({"use": "./always.lua"}))

    def argv(self, policy, *more):
        return ["simulate", f"--policy={policy}.json", "--snapshot=cluster.json", NOW, "--for=2d", *more]

    def test_the_same_input_gives_the_same_bytes(self):
        for output in ("table", "json", "html"):
            first, second = (self.ebbtide(*self.argv("daily", "-o", output)).stdout for _ in range(2))
            self.assertIn("pod-lifetime", first)
            self.assertEqual(first, second)

    def test_a_namespace_narrows_the_report(self):
        whole, part = (
            self.report(*self.argv("daily", "--interval=24h", *more)) for more in ([], ["-n", "shop"])
        )
        self.assertEqual([day["evictions"] for day in whole["days"]], [4, 4])
        self.assertEqual(part["evictions"], [row for row in whole["evictions"] if row["namespace"] == "shop"])
        self.assertEqual(
            part["workloads"],
            [
                {
                    "namespace": "shop",
                    "kind": "ReplicaSet",
                    "name": "web",
                    "evictions": 4,
                    "ready": 2,
                    "fewest_ready": 1,
                }
            ],
        )

    def test_a_rule_that_fails_is_not_taken_for_a_quiet_one(self):
        self.write("always.lua", 'return { evict = function() error("boom") end }')
        self.assertIn(
            "has not settled", self.ebbtide(*self.argv("always", "--interval=24h"), status=1).stdout
        )

    def test_a_loop_or_too_many_evictions_fail_only_when_asked(self):
        self.assertIn("rules move 2 workloads again and again", self.ebbtide(*self.argv("always")).stdout)
        self.assertIn(
            "such as ReplicaSet blog/web",
            self.ebbtide(*self.argv("always", "--fail-on-loop"), status=1).stderr,
        )
        daily = self.argv("daily", "--interval=24h", "--fail-on-loop")
        self.ebbtide(*daily, "--max-evictions=8")
        self.assertIn(
            "8 evictions, and --max-evictions is 7",
            self.ebbtide(*daily, "--max-evictions=7", status=1).stderr,
        )

    def test_a_rule_that_fails_is_named_once(self):
        self.write("always.lua", "return { evict = function() error('no luck') end }")
        errors = self.report(*self.argv("always"), status=1)["errors"]
        self.assertEqual([(row["rule"], "no luck" in row["message"]) for row in errors], [("always", True)])

    def test_a_misspelt_namespace_passes_no_check(self):
        argv = self.argv("daily", "-nshpo")
        self.assertIn("the namespace shpo has no pods", self.ebbtide(*argv).stderr)
        for flag in ("--max-evictions=0", "--fail-on-loop"):
            self.assertIn("the namespace shpo has no pods", self.ebbtide(*argv, flag, status=2).stderr)

    def test_a_rule_that_is_stopped_for_its_time_ends_the_simulation(self):
        self.write("always.lua", "return { evict = function() while true do end end }")
        result = self.report(*self.argv("always"), status=1)
        self.assertEqual((result["runs"], len(result["days"]), result["settled"]), (1, 1, None))
        self.assertIn("the simulation ends here", result["happenings"][-1]["detail"])

    def test_bad_flags_are_refused_with_the_mend(self):
        for flag, message in {
            "--for=2y": "--for: ",
            "--for=400d": "a simulation lasts from 1s to 366d",
            "--interval=0": "at least 1s",
            "--interval=1s": "the most is 20000; make the interval longer",
            "--seed=-1": "--seed takes a whole number",
            "--max-evictions=many": "--max-evictions takes a whole number",
            "--what-if=lose-node=n2": 'there is no node "n2"',
        }.items():
            with self.subTest(flag):
                argv = [
                    word for word in self.argv("daily") if not flag.startswith("--for") or word != "--for=2d"
                ]
                self.assertIn(message, self.ebbtide(*argv, flag, status=2).stderr)

    def test_diff_compares_two_policies_over_a_period(self):
        self.write("shop.json", objects.policy(DAILY | {"match": {"namespaces": ["shop"]}}))
        flags = ["--snapshot=cluster.json", NOW, "--interval=24h", "--exit-code"]
        result = self.report("diff", "daily.json", "shop.json", *flags, "--for=2d", status=1)
        old, new = ({"evictions": n, "fewest_ready": low, "loops": False} for n, low in ((4, 1), (0, 2)))
        blog = {"namespace": "blog", "kind": "ReplicaSet", "name": "web", "old": old, "new": new}
        self.assertEqual(
            (result["workloads"], result["old"]["evictions"], result["new"]["evictions"]), ([blog], 8, 4)
        )
        self.assertIn(
            "0 workloads", self.ebbtide("diff", "daily.json", "daily.json", *flags, "--for=2d").stdout
        )
        self.assertIn("add --for", self.ebbtide("diff", "daily.json", "shop.json", *flags, status=2).stderr)

    def test_a_live_cluster_is_only_read_and_its_pause_is_kept(self):
        with Lab([*shops(), objects.namespace("ebbtide")]) as lab:
            server = ["--kubeconfig", lab.kubeconfig, "--state-namespace=ebbtide"]
            self.ebbtide("pause", "--for=150m", *server)
            result = self.report("simulate", "--policy=always.json", "--for=4h", *server)
            self.assertEqual(({row["run"] for row in result["evictions"]}, lab.evictions()), ({4}, 0))
            self.assertNotIn("stop-starts", str(result["assumptions"]))
            path = "/api/v1/namespaces/ebbtide/configmaps/ebbtide-state"
            _, kept = lab.api("GET", path)
            state = json.loads(kept["data"]["state.json"]) | {"breaker": {"opened_at": result["now"]}}
            lab.api("PUT", path, kept | {"data": {"state.json": json.dumps(state)}})
            result = self.report("simulate", "--policy=always.json", "--for=1h", *server)
            self.assertIn("--what-if stop-starts", str(result["assumptions"]))
