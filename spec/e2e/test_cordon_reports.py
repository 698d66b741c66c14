"""What `plan` and `diff` show of cordons, of what they buy, and of the nodes that stay."""

from support import objects
from support.lab import Lab
from support.program import ProgramTest
from test_placement_reports import SOURCES, section

CLOSE = """return { params = { nodes = { type = "list", of = "string" } },
  balance = function(cluster, params, plan)
    for _, node in ipairs(plan.nodes) do
      if ebbtide.contains(params.nodes, node.name) then plan:cordon(node, "it is \\27[31mspare") end
    end
  end,
  uncordon = function(cluster, params, plan)
    local node = plan:cordoned()[1]
    if not ebbtide.contains(params.nodes, node.name) then plan:uncordon(node, "it is needed") end
  end }"""


def closing(*nodes):
    return objects.policy({"use": "./close.lua", "with": {"nodes": nodes}})


class CordonsTest(ProgramTest):
    def setUp(self):
        super().setUp()
        ours = objects.node("ours", unschedulable=True)
        ours["metadata"]["annotations"] = {"ebbtide/cordoned-by": "close"}
        nodes = [objects.node("n1"), objects.node("n2"), ours, objects.node("theirs", unschedulable=True)]
        self.nodes = nodes
        self.write(
            "cluster.json", objects.listing([*nodes, objects.namespace("default"), objects.pod("web")])
        )
        self.write("close.lua", CLOSE)
        self.write("policy.json", closing("n2"))

    def test_a_plan_of_nothing_but_cordons_says_which_and_why(self):
        shown = self.ebbtide("plan", *SOURCES).stdout
        self.assertRegex(section(shown, "Cordons (1)")[1], r"^  n2 +close +it is .*spare$")
        self.assertRegex(section(shown, "Uncordons (1)")[1], r"^  ours +close +it is needed$")
        self.assertNotRegex(shown, "\033|propose nothing")
        self.assertEqual(
            [line[:19].strip() for line in section(shown, "Nodes before")[1:]],
            ["n1", "n2 (cordon)", "ours (uncordon)", "theirs (cordoned)"],
        )
        self.assertEqual(shown.splitlines()[-1], "Plan: no evictions, 0 held, 1 cordon, 1 uncordon.")

    def test_json_has_them_and_each_node_before_and_after(self):
        plan = self.report("plan", *SOURCES)
        self.assertEqual(plan["cordons"], [{"node": "n2", "rule": "close", "reason": "it is \033[31mspare"}])
        self.assertEqual(plan["uncordons"], [{"node": "ours", "rule": "close", "reason": "it is needed"}])
        self.assertEqual(
            [(node["before"]["cordoned"], node["after"]["cordoned"]) for node in plan["nodes"]],
            [(False, False), (False, True), (True, False), (True, True)],
        )

    def test_a_run_says_what_became_of_each(self):
        with Lab(self.nodes) as lab:
            argv = ["run", "--policy=policy.json", "--kubeconfig", lab.kubeconfig]
            rehearsed, shown = self.report(*argv, "--dry-run"), self.ebbtide(*argv).stdout
        self.assertEqual(
            [row["outcome"] for row in rehearsed["cordons"] + rehearsed["uncordons"]], ["dry-run"] * 2
        )
        self.assertRegex(section(shown, "Cordons (1)")[1], r"^  n2 +cordoned +close +it is")
        self.assertRegex(section(shown, "Uncordons (1)")[1], r"^  ours +uncordoned +close +it is needed$")
        self.assertEqual(shown.splitlines()[-1], "Run: no evictions, 0 held, 1 cordon, 1 uncordon.")

    def test_diff_lists_the_nodes_that_two_policies_treat_differently(self):
        self.write("new.json", closing("n1", "n2", "ours"))
        argv = ["diff", "policy.json", "new.json", "--snapshot=cluster.json", "--exit-code"]
        result = self.report(*argv, status=1)
        self.assertEqual(result["changes"], [])
        self.assertEqual(
            [(row["node"], row["old"]["fate"], row["new"]["fate"]) for row in result["cordons"]],
            [("n1", "unproposed", "cordoned"), ("ours", "uncordoned", "unproposed")],
        )
        shown = self.ebbtide(*argv, status=1).stdout
        self.assertRegex(
            section(shown, "Cordons that differ (2)")[2], "ours +old +uncordoned by close: it is needed"
        )
        self.assertIn("0 no longer evicted, 2 nodes cordoned otherwise.", shown)
        self.write("new.json", closing("n2"))
        self.assertEqual(self.report(*argv)["cordons"], [])


class StayingTest(ProgramTest):
    """Thirty nodes with a pod each that has no owner, beside two idle ones."""

    def setUp(self):
        super().setUp()
        pinned = [f"n{i:02}" for i in range(30)]
        nodes = [objects.node(name, {"size": "m"}, cpu="2500m", memory="8Gi") for name in (*pinned, "x", "y")]
        pods = [objects.pod(f"debug-{name}", node=name) for name in pinned]
        self.write("cluster.json", objects.listing([objects.namespace("default"), *nodes, *pods]))
        self.given()

    def given(self, **params):
        self.write("policy.json", objects.policy({"use": "consolidate", "with": params}))

    def test_nodes_that_stay_for_one_reason_take_one_line_and_a_few_examples(self):
        shown = self.ebbtide("plan", *SOURCES).stdout
        (line,) = section(shown, "Nodes that stay (30)")
        self.assertRegex(line, r"^  n00, n01, n02, and 27 more  \w")
        *examples, more, release = section(shown, "Pinned by ownerless (30 pods on 30 nodes)")
        self.assertEqual(len(examples), 5)
        self.assertEqual(examples[0], "  n00  default/debug-n00  no controller would replace it")
        self.assertEqual(more, "  ... and 25 more; --all lists them")
        self.assertRegex(release, "^  To release each: .*controller")

    def test_all_and_json_leave_nothing_out(self):
        shown = self.ebbtide("plan", "--all", *SOURCES).stdout
        self.assertIn("n28, n29  ", section(shown, "Nodes that stay")[0])
        self.assertEqual(len(section(shown, "Pinned by ownerless")), 31)
        staying = self.report("plan", *SOURCES)["staying"]
        self.assertEqual([list(row) for row in staying], [["node", "rule", "reason", "pins"]] * 30)
        (pin,) = staying[0]["pins"]
        self.assertEqual(set(pin), {"namespace", "name", "workload", "by", "reason", "release"})

    def test_savings_are_in_cores_or_with_prices_in_money(self):
        def savings():
            return section(self.ebbtide("plan", *SOURCES).stdout, "Free once")[1].split()

        # The bound is 80 cores less the 3 that are requested and their headroom.
        self.assertEqual(savings(), ["consolidate", "2", "5", "16Gi", "76.7", "cores", "6.5%"])
        self.given(prices={"label": "size", "hourly": {"m": 0.5}})
        self.assertEqual(
            savings(), ["consolidate", "2", "5", "16Gi", "730.00", "11193.33", "a", "month", "6.5%"]
        )
        (row,) = self.report("plan", *SOURCES)["savings"]
        self.assertEqual((row["nodes"], row["cpu"], row["memory"], row["monthly"]), (2, 5, 16 << 30, 730))
