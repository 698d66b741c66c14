"""The reports of -o html, in a real browser, and plan's -n."""

import json
import os
import pty

from support import objects
from support.browser import Browser
from support.lab import Lab
from support.program import ROOT, ProgramTest, names, start

DEMO = ROOT / "contrib/demo"
AGEING = ["--policy", DEMO / "policy.yaml", "--snapshot", DEMO / "snapshot.yaml"]
PACKING = ["--policy", DEMO / "prices.yaml", "--snapshot", DEMO / "off-season.yaml"]
ZONE = "topology.kubernetes.io/zone"
NOW = "--now=2099-01-15T12:00:00Z"


class NamespaceTest(ProgramTest):
    def test_it_narrows_the_report_and_not_the_plan(self):
        whole, narrow = self.report("plan", *PACKING), self.report("plan", *PACKING, "-n", "kube-system")
        own = [row for row in whole["evictions"] if row["namespace"] == "kube-system"]
        self.assertEqual((len(own), len(whole["evictions"])), (2, 8))
        self.assertEqual(narrow["evictions"], own)
        self.assertEqual((len(whole["held"]), narrow["held"]), (1, []))
        self.assertEqual([row["pins"] for row in narrow["staying"]], [[]] * len(whole["staying"]))
        for key in ("cordons", "savings", "nodes"):
            self.assertEqual(narrow[key], whole[key])

    def test_the_table_says_what_it_leaves_out(self):
        table = self.ebbtide("plan", *PACKING, "--namespace=kube-system").stdout
        self.assertNotIn("shop/", table)
        self.assertIn("Only the pods of kube-system are listed. The whole plan has 8 evictions.", table)

    def test_a_namespace_without_pods_does_not_pass_for_a_quiet_one(self):
        self.assertIn("the namespace shpo has no pods", self.ebbtide("plan", *PACKING, "-nshpo").stderr)
        self.assertNotIn("has no pods", self.ebbtide("plan", *PACKING, "-nshop").stderr)


class FileTest(ProgramTest):
    def test_the_same_input_gives_the_same_bytes(self):
        first = self.ebbtide("plan", *PACKING, "-o", "html")
        second = self.ebbtide("plan", *PACKING, "-o", "html", env={"TZ": "Asia/Tokyo"})
        self.assertEqual(first.stdout, second.stdout)
        self.assertNotIn("plan.html", first.stderr)

    def test_a_terminal_gets_the_page_and_how_to_save_it(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        with start("plan", *PACKING, "-o", "html", stdout=terminal) as process:
            shown = b""
            while b"</html>" not in shown:
                shown += os.read(screen, 1 << 16)
            self.assertIn('"> plan.html"', process.stderr.read())
        self.assertEqual(process.returncode, 0)


class PageTest(ProgramTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def show(self, *argv, status=0, **view):
        self.page = self.write("report.html", self.ebbtide(*argv, "-o", "html", status=status).stdout)
        self.browser.open(self.page, **view)

    def tearDown(self):
        self.assertEqual(self.browser.complaints(), [])
        self.assertEqual(self.browser.requests(), [self.page.as_uri()])

    def text(self, selector):
        return " ".join(" ".join(self.browser.each(selector)).split())

    def column(self, table, title):
        return self.browser.each(f'#{table} td[data-title="{title}"]')

    def figures(self):
        return dict(zip(self.browser.each("dt"), self.browser.each("dd"), strict=True))

    def marks(self, side):
        return dict(
            self.browser.each(f".{side} [data-moves]", "[it.firstChild.textContent, it.dataset.moves]")
        )

    def assert_fits(self, width):
        self.assertEqual(self.browser.evaluate("document.documentElement.scrollWidth"), width)

    def cluster(self, rule, items):
        """The flags for a policy of one rule with this Lua function, on these objects."""
        self.write("rule.lua", f'return {{ summary = "A rule.", evict = {rule} }}')
        policy = self.write("policy.yaml", objects.policy({"use": "./rule.lua"}))
        return ["--policy", policy, "--snapshot", self.write("cluster.json", objects.listing(items)), NOW]


class PlanTest(PageTest):
    def test_the_top_needs_no_script(self):
        self.show("plan", *PACKING, scripts=False)
        self.assertEqual(self.text("h1"), "This plan evicts 8 pods and cordons 4 nodes.")
        self.assertEqual(self.text(".remarks"), "1 pod is held back.")
        expected = {"Evictions": "8", "Workloads": "4", "Nodes freed": "4", "Saved a month": "1,022"}
        self.assertLessEqual(expected.items(), self.figures().items())
        self.assertIn("The details need a browser", self.text("main"))

    def test_the_map_and_the_tables_agree_with_the_json(self):
        plan = self.report("plan", *PACKING)
        self.show("plan", *PACKING)
        self.assertEqual(self.browser.each(".zone h3"), ["a 3 nodes", "b 3 nodes", "c 3 nodes"])
        self.assertEqual([node["zone"] for node in plan["nodes"]], list("aaabbbccc"))
        for resource in ("cpu", "memory"):
            for side in ("before", "after"):
                shown = self.browser.each(f".{side} .amount", "parseInt(it.textContent)")
                for amount, node in zip(shown, plan["nodes"], strict=True):
                    share = node[side][resource] / node["allocatable"][resource]
                    self.assertAlmostEqual(amount, 100 * share, delta=0.501)
            self.browser.click('.switch [aria-pressed="false"]')
        cordons = [row["node"] for row in plan["cordons"]]
        self.assertEqual(self.browser.each(".cordoned .name"), sorted(cordons))
        self.assertEqual(self.column("cordons", "Node"), cordons)
        self.assertEqual(sorted(self.column("evictions", "Pod")), names(plan["evictions"]))
        self.assertEqual(self.column("savings", "A month"), ["1022.00"])
        self.assertIn("shop/debug: no controller would replace it", self.text("#staying"))

    def test_a_node_or_a_workload_shows_its_moves(self):
        self.show("plan", *PACKING)
        self.browser.click('.before [title^="a2,"]')
        self.assertEqual(
            (self.marks("before"), self.marks("after")), ({"a2": "\u22122"}, {"a1": "+1", "a3": "+1"})
        )
        self.assertEqual(len(self.browser.each(".map path")), 2)
        self.assertEqual(self.column("evictions", "From"), ["a2", "a2"])
        self.browser.click('#evictions [data-title="Pod"] button')
        self.assertEqual(self.text(".routes h3"), "shop/web (Deployment): 3 moves")
        self.assertEqual(self.browser.each("#nodes select", "it.value"), ["shop/web (Deployment)"])
        self.browser.click(".routes button")
        self.assertEqual((self.marks("before"), len(self.column("evictions", "Pod"))), ({}, 8))

    def test_the_keyboard_reaches_every_node(self):
        self.show("plan", *PACKING)
        self.browser.press("Tab", "Tab", "Tab", "Tab", "ArrowRight", "ArrowDown", "Enter")
        self.assertEqual(self.browser.each("[aria-current] .name"), ["b2", "b2"])
        self.browser.press("End", "Enter")
        self.assertEqual(self.text(".routes h3"), "c3: 1 move")
        self.browser.press("Escape")
        self.assertEqual(self.text(".routes"), "")
        self.browser.pick("#nodes select", "shop/mailer (Deployment)")
        self.assertEqual(self.text(".routes h3"), "shop/mailer (Deployment): 1 move")

    def test_tables_are_searched_and_narrowed_beyond_the_rows_that_show(self):
        held = self.report("plan", *AGEING)["held"]
        self.show("plan", *AGEING)
        self.assertEqual(len(self.column("held", "Pod")), 15)
        self.browser.click("#held .table-end button")
        self.assertEqual(sorted(self.column("held", "Pod")), names(held))
        self.browser.pick('#held [aria-label="Namespace"]', "hypershift")
        self.assertEqual(self.column("held", "Pod"), ["hypershift/operator-jrnx8-bszdd"])
        self.browser.pick('#evictions [aria-label="Namespace"]', "shop")
        self.browser.type("#evictions input", " WORKER-B  checkout ")
        self.assertEqual(self.column("evictions", "Pod"), ["shop/checkout-nnfkt-8hnlx"])
        self.browser.type("#evictions input", "dashboard")
        self.assertEqual(self.text("#evictions [role=status]"), "0 of 7 match.")

    def test_holds_are_narrowed_by_guard_and_rule(self):
        items = [
            objects.node("n1"),
            objects.pod("alone"),
            *objects.with_pods(objects.workload("DaemonSet", "agent")),
        ]
        self.show("plan", *self.cluster('function() return "old" end', items))
        self.browser.pick('#held [aria-label="Rule"]', "rule")
        for guard, pod in (("ownerless", "default/alone"), ("daemon-sets", "default/agent-0")):
            self.browser.pick('#held [aria-label="Guard"]', guard)
            self.assertEqual(self.column("held", "Pod"), [pod])

    def test_paper_gets_the_rows_that_the_screen_folds_away(self):
        self.show("plan", *AGEING)
        count = "document.querySelectorAll('#held tbody tr').length"
        self.browser.evaluate(f"addEventListener('beforeprint', () => window.printed = {count})")
        self.browser.pdf()
        self.assertEqual(self.browser.evaluate(f"[printed, {count}]"), [30, 15])

    def test_evictions_without_a_destination_leave_their_nodes(self):
        web = objects.with_pods(objects.replica_set("web", replicas=3, cpu="4"), ["n1", "n1", "n2"])
        rule = 'function(pod) return pod.name == "web-0" and "first" end'
        self.show("plan", *self.cluster(rule, [objects.node("n1"), objects.node("n2"), *web]))
        self.assertEqual(self.text(".amount"), "50% 25% 25% 25%")
        self.assertIn("No node is forecast for 1 replacement", self.text("#nodes .note"))

    def test_an_empty_plan_explains_itself(self):
        items = [objects.node("n1"), objects.pod("alone")]
        cases = [
            ("function() end", 0, "#idle", "it matches 1 pod"),
            ('function() return "old" end', 0, "#rankings", "ownerless"),
            ('function() error("broken") end', 1, "#errors", "broken"),
        ]
        for rule, status, place, words in cases:
            with self.subTest(rule):
                self.show("plan", *self.cluster(rule, items), status=status)
                self.assertEqual(self.text("h1"), "This plan evicts no pods.")
                self.assertIn(words, self.text(place))
                self.assertEqual(self.browser.each(".name"), ["n1", "n1"])
                self.assertEqual(self.browser.complaints(), [])

    def test_a_narrowed_page_says_so_and_holds_no_other_pod(self):
        self.show("plan", *PACKING, "-n", "kube-system")
        self.assertIn("only the namespace kube-system", self.text(".subject"))
        self.assertEqual(self.figures()["Evictions"], "2")
        self.assertNotIn('"shop"', self.page.read_text())
        self.show("plan", *AGEING, "-n", "absent")
        self.assertIn("No rule proposes a pod of the namespace absent.", self.text("main"))

    def test_names_and_reasons_stay_text(self):
        odd = (
            "</script><!--<script><img src=x onerror=console.log(1)>&amp;\"'{{policy}}\u2028\u202e"
            + "w" * 200
        )
        shown = odd.replace("\u2028", "\\u2028").replace("\u202e", "\\u202e")
        web = objects.replica_set(
            odd, "constructor", replicas=2, labels={"app": "web"}, annotations={"why": odd}
        )
        nodes = [objects.node("__proto__", {ZONE: odd}), objects.node("n2", {ZONE: "__proto__"})]
        items = [*nodes, *objects.with_pods(web, ["__proto__"])]
        for width in (1200, 360):
            self.show(
                "plan", *self.cluster("function(pod) return pod.annotations.why end", items), width=width
            )
            self.browser.click(".tile")
            self.assertEqual(self.browser.each(".zone h3"), [f"{shown} 1 node", "__proto__ 1 node"])
            self.browser.click("#rankings button")
            self.assertEqual(self.column("evictions", "Reason"), [shown] * 2)
            self.assertEqual(self.text(".routes h3"), f"constructor/{shown} (ReplicaSet): 2 moves")
            self.assertEqual(self.browser.each("script, img", "it.type"), ["application/json", "module"])
            self.assert_fits(width)

    def test_the_browser_refuses_any_other_script_or_style(self):
        self.show("plan", *PACKING)
        added = "<style>h1 { display: none }</style><script>window.ran = true</script></body>"
        self.browser.open(self.write("changed.html", self.page.read_text().replace("</body>", added)))
        self.assertEqual(self.browser.each("h1", "[it.checkVisibility(), 'ran' in window]"), [[True, False]])
        self.assertEqual(json.dumps(self.browser.complaints()).count("Content Security Policy"), 2)
        self.browser.open(self.page)

    def test_it_follows_the_colour_scheme_and_fits_a_phone(self):
        colours = "getComputedStyle(it).backgroundColor.match(/\\d+/g).map(Number)"
        self.show("plan", *PACKING, width=360)
        self.assertGreater(min(*self.browser.each("html", colours)), 200)
        self.assert_fits(360)
        self.browser.open(self.page, width=768, scheme="dark")
        self.assertLess(max(*self.browser.each("html", colours)), 50)
        self.assert_fits(768)


class PeriodTest(PageTest):
    def setUp(self):
        super().setUp()
        web = objects.with_pods(objects.replica_set("web", replicas=2), ["n1", "n2"])
        self.items = [objects.node("n1"), objects.node("n2"), *web]

    def test_a_simulation_has_a_timeline_and_the_nodes_at_its_end(self):
        daily = self.cluster('function(pod) return pod.age > 23 * 3600 and "old" end', self.items)
        argv = ["simulate", *daily, "--for=3d", "--interval=24h", "--what-if=lose-node=n2@60h"]
        self.show(*argv, width=360)
        self.assertEqual(self.text("h1"), "In 3 days, this policy would evict 6 pods.")
        self.assertEqual(self.text(".remarks"), "The cluster does not settle in that time.")
        bars = self.browser.each(".bar", "[it.title, Math.round(parseFloat(it.style.left))]")
        days = [[f"{15 + day} Jan 12:00: 2 evictions", round(100 * day / 3)] for day in range(3)]
        self.assertEqual(bars, days)
        self.assertEqual(self.column("days", "Evictions"), ["2"] * 3)
        self.assertEqual(self.column("workloads", "Workload"), ["default/web (ReplicaSet)"])
        self.assertEqual(self.column("happenings", "Time"), ["18 Jan 00:00"])
        self.assertEqual(self.browser.each(".after .absent .name"), ["n2"])
        self.assertIn("The load is steady", self.text("#assumptions"))
        self.assert_fits(360)

    def test_a_simulation_names_a_loop_or_says_that_nothing_happens(self):
        self.show("simulate", *self.cluster("function() return true end", self.items), "--for=12h")
        self.assertIn("again and again", self.text(".remarks"))
        self.assertEqual(self.column("loops", "Workload"), ["default/web"])
        self.show("simulate", *self.cluster("function() end", self.items), "--for=2h")
        self.assertEqual(self.text("h1"), "In 2 hours, this policy would evict no pods.")
        self.assertIn("No rule proposes a pod.", self.text("main"))

    def test_history_shows_what_a_run_evicted(self):
        policy = self.cluster('function(pod) return pod.name == "web-0" and "its turn" end', [])[:2]
        with Lab(self.items) as lab:
            server = ["--kubeconfig", lab.kubeconfig]
            self.show("history", *server)
            self.assertEqual(self.text("h1"), "No eviction is on record.")
            self.ebbtide("run", *policy, *server)
            self.show("history", "default/web", "--since=1h", *server)
        self.assertEqual(self.text("h1"), "1 pod of 1 workload was evicted.")
        self.assertIn("only default/web · the last 1h", self.text(".subject"))
        self.assertIn("The record reaches back to", self.text("main"))
        self.assertEqual(self.browser.each("section", "it.id"), ["timeline", "rankings", "evictions"])
        self.assertEqual(self.column("evictions", "Reason"), ["its turn"])
