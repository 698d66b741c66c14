"""What `plan` and `explain` show of moves and places."""

import re

from support import objects
from support.program import ROOT, ProgramTest

LEVEL = """return { summary = "Levels pods.", balance = function(_, _, plan)
  local tally = plan:tally(plan.pods)
  for _, pod in ipairs(plan.pods) do
    plan:move(pod, { accept = function(node) return tally:count(node) <= tally:count(pod.node) end })
  end
end }"""
EVEN = {"use": "./level.lua", "match": {"selector": "app=web"}}
TAINT = [{"key": "gpu", "effect": "NoSchedule"}]
SOURCES = ("--policy=policy.json", "--snapshot=cluster.json")


def web(nodes, **spec):
    return objects.with_pods(objects.stateful_set("web", replicas=len(nodes), cpu="4", **spec), nodes)


def section(output, title):
    """The lines under the heading that starts so."""
    (found,) = (part for part in output.split("\n\n") if part.startswith(title))
    return found.splitlines()[1:]


class ReportTest(ProgramTest):
    def given(self, nodes, *more, entry=EVEN):
        self.write("level.lua", LEVEL)
        self.write("policy.json", objects.policy(entry))
        items = [objects.namespace("default"), *map(objects.node, nodes), *more]
        self.write("cluster.json", objects.listing(items))

    def shown(self, *argv):
        return self.ebbtide(*argv, *SOURCES).stdout


class CopiesTest(ProgramTest):
    def test_a_saved_copy_of_a_balance_rule_plans_the_same(self):
        moves = 0
        for path in sorted((ROOT / "rules/balance").glob("*.lua")):
            self.write(path.name, self.ebbtide("rules", path.stem, "--source").stdout)
            given = {
                "high-node-utilization": {"thresholds": {"cpu": 45}},
                "low-node-utilization": {"thresholds": {"cpu": 30}, "target_thresholds": {"cpu": 45}},
            }.get(path.stem, {})
            for snapshot in ("shards.yaml", "dead-end.yaml"):
                plans = []
                for use in (path.stem, f"./{path.name}"):
                    self.write("policy.json", objects.policy({"use": use, "with": given}, steer=True))
                    source = f"--snapshot={ROOT / 'contrib/demo' / snapshot}"
                    plans.append(self.ebbtide("plan", "--policy=policy.json", source).stdout)
                self.assertEqual(plans[0], plans[1], path.name)
                moves += "Evictions (" in plans[0]
        self.assertGreater(moves, 2)


class BarsTest(ReportTest):
    def bars(self, *flags):
        return section(self.shown("plan", *flags), "Nodes before and after")

    def test_one_bar_shows_what_stays_leaves_and_arrives(self):
        self.given(["n1", "n2", "n3"], *web(["n1", "n1", "n2"]))
        self.assertEqual(
            self.bars()[1:],
            [
                "  n1    ########-------- 2 -> 1  ####----........ 50% -> 25%  ................ 0%",
                "  n2    ########........ 1       ####............ 25%         ................ 0%",
                "  n3    ++++++++........ 0 -> 1  ++++............  0% -> 25%  ................ 0%",
            ],
        )
        self.assertRegex(self.shown("plan"), r"NODE +TO +RULE.*\n +1 +default/web-\d +n1 +n3 +level")
        nodes = self.report("plan", *SOURCES)["nodes"]
        self.assertEqual(
            [(node["name"], node["before"]["cpu"], node["after"]["cpu"]) for node in nodes],
            [("n1", 8, 4), ("n2", 4, 4), ("n3", 0, 4)],
        )

    def test_they_fit_in_100_columns_whatever_the_names(self):
        for length in [2, 20, 33, 36, 45, 63]:
            with self.subTest(length):
                full, empty = "a" * length, "b" * length
                self.given([full, empty], *web([full] * 6))
                lines = self.bars()
                self.assertLessEqual(max(map(len, lines)), 100)
                self.assertRegex("\n".join(lines), rf"{full}\s+#+-+\.* 6 -> 3 .* 150% -> +75%")

    def test_a_large_cluster_shows_the_nodes_that_change_first(self):
        idle = [objects.node(f"gpu{i:02}", taints=TAINT) for i in range(30)]
        self.given(["x", "y"], *idle, *web(["x", "x"]))
        short, whole = self.bars(), self.bars("--all")
        self.assertEqual([line.split()[0] for line in short[1:4]], ["x", "y", "gpu00"])
        self.assertEqual(short[21:], ["  ... and 12 more, 0 of them changed; --all lists them"])
        self.assertEqual((whole[:21], len(whole)), (short[:21], 33))

    def test_a_pending_pod_that_gets_a_place_counts_there(self):
        self.given(["n1", "n2"], *web(["n1", None]))
        self.write(
            "level.lua",
            """return { balance = function(_, _, plan)
              plan:move(plan.pods[1], { reason = "to make room" })
              plan:reserve(plan.pending[1])
            end }""",
        )
        self.write("policy.json", objects.policy(EVEN, steer=True, pacing=False, disable=["lone-replica"]))
        self.assertRegex("\n".join(self.bars()), r"n1 +#+ 1 .*\n +n2 +\++ 0 -> 1")

    def test_a_restart_has_no_destination_and_draws_nothing(self):
        old = {"use": "pod-lifetime", "with": {"max_age": "1h"}}
        self.given(["n1", "n2"], *web(["n1"]), entry=old)
        self.assertNotRegex(self.shown("plan"), " TO |Nodes before")
        self.given(["n1", "n2"], *web(["n1"]), entry={**old, "fit": "other"})
        self.assertRegex("\n".join(self.bars()), r"NODE +PODS .*\n +n1 +-+ 1 -> 0")


class CopyTest(ReportTest):
    def test_a_copy_of_a_built_in_rule_plans_the_same(self):
        self.given(["n1", "n2"], *web(["n1", "n1"]), entry={"use": "even-spread"})
        built_in = self.report("plan", *SOURCES, "--now=2030-01-01T00:00:00Z")
        self.assertEqual(len(built_in["evictions"]), 1)
        self.write("level.lua", (ROOT / "rules/balance/even-spread.lua").read_text())
        self.write("policy.json", objects.policy({"use": "./level.lua"}))
        self.assertEqual(self.report("plan", *SOURCES, "--now", built_in["now"]), built_in)


class PlacesTest(ReportTest):
    def test_nodes_are_ranked_and_refusals_grouped(self):
        tainted = [objects.node(f"gpu{i}", taints=TAINT) for i in range(5)]
        self.given(["n1", "n2"], *tainted, objects.node("small", cpu="1"), *web(["n1", "n1"]))
        output = self.shown("explain", "default/web-0")
        _, first, second = section(output, "Its replacement could land on 2 of 8 nodes")
        self.assertRegex(first, r"^  n2 +best +\d+$")
        self.assertRegex(second, r"^  n1 \(its own\) +feasible +\d+ .*NodeResourcesFit -\d+")
        lead = int(first.split()[-1]) - int(second.split()[4])
        self.assertEqual(sum(map(int, re.findall(r" ([-+]\d+)", second))), -lead)
        _, taints, room = section(output, "Refused by 6 of 8 nodes")
        self.assertRegex(taints, "TaintToleration .* gpu0, gpu1, gpu2, and 2 more$")
        self.assertRegex(room, "NodeResourcesFit +has insufficient cpu.* small$")
        self.assertIn("gpu2, gpu3, gpu4\n", self.shown("explain", "default/web-0", "--all"))

        places = {
            place["node"]: place for place in self.report("explain", "default/web-0", *SOURCES)["places"]
        }
        self.assertEqual(len(places), 8)
        self.assertEqual(set(places["small"]), {"node", "verdict", "plugin", "reason"})
        self.assertEqual(set(places["n2"]), {"node", "verdict", "score", "scores"})
        self.assertEqual(places["n2"]["score"], sum(places["n2"]["scores"].values()))

    def test_a_long_ranking_is_cut_but_keeps_the_pods_own_node(self):
        self.given([f"n{i:02}" for i in range(30)], *web(["n00", "n00"]))
        title = "Its replacement could land on 30 of 30"
        short = section(self.shown("explain", "default/web-0"), title)
        self.assertEqual([line.split()[0] for line in short[10:12]], ["n10", "n00"])
        self.assertEqual(short[12:], ["  ... and 19 more nodes; --all lists them"])
        self.assertEqual(len(section(self.shown("explain", "default/web-0", "--all"), title)), 31)

    def test_another_schedulers_pod_is_unknown(self):
        self.given(["n1", "n2"], *web(["n1", "n1"], schedulerName="volcano"))
        output = self.shown("explain", "default/web-0")
        self.assertRegex(section(output, "Unknown for 2 of 2 nodes")[1], "volcano.* n1, n2$")
        self.assertNotIn("could land", output)

    def test_a_pod_on_a_node_that_is_not_ready_is_told_why_it_stays(self):
        down = objects.node("down")
        down["status"]["conditions"] = [{"type": "Ready", "status": "Unknown"}]
        self.given(["n1"], down, *web(["down", "down"]))
        self.assertIn("its node is not Ready, and a balance rule", self.shown("explain", "default/web-0"))

    def test_a_move_says_where_to(self):
        self.given(["n1", "n2"], *web(["n1", "n1"]))
        (move,) = self.report("plan", *SOURCES)["evictions"]
        self.assertIn("Its replacement is expected on n2.", self.shown("explain", f"default/{move['name']}"))
