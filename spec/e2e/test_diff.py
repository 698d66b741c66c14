"""`ebbtide diff`: which pods change their fate between two policies, and why."""

import json
import re

from support import objects
from support.lab import Lab
from support.program import ProgramTest, names

LIFETIME = {"use": "pod-lifetime", "with": {"max_age": "1h"}}
UNPROPOSED = {"fate": "unproposed", "rule": None, "by": None, "reason": None}


def shop(replicas=2):
    return [
        objects.node("n1"),
        objects.namespace("shop"),
        *objects.with_pods(objects.replica_set("web", "shop", replicas)),
        objects.pod("debug", "shop"),
    ]


class DiffTest(ProgramTest):
    def policies(self, old, new):
        self.write("old.json", old)
        self.write("new.json", new)
        return ["diff", "old.json", "new.json"]


class FileTest(DiffTest):
    def setUp(self):
        super().setUp()
        self.write("cluster.json", objects.listing(shop()))

    def against_lifetime(self, *rules, **settings):
        old, new = objects.policy(LIFETIME), objects.policy(*rules, **settings)
        return [*self.policies(old, new), "--snapshot=cluster.json"]

    def test_shows_both_directions_with_the_reasons_of_each_plan(self):
        argv = self.against_lifetime({**LIFETIME, "match": {"selector": "!app"}}, disable=["ownerless"])
        plan = self.report(
            "plan", "--policy=old.json", "--snapshot=cluster.json", "--now=2099-01-01T00:00:00Z"
        )
        result = self.report(*argv, "--now", plan["now"])
        evicted = {
            "fate": "evicted",
            "rule": "pod-lifetime",
            "by": None,
            "reason": plan["evictions"][0]["reason"],
        }
        held = {
            "fate": "held",
            "rule": "pod-lifetime",
            "by": "ownerless",
            "reason": plan["held"][0]["reason"],
        }
        web = {"kind": "ReplicaSet", "name": "web"}
        changes = [
            {"namespace": "shop", "name": name, "node": "n1", "workload": workload, "old": old, "new": new}
            for name, workload, old, new in [
                ("debug", None, held, evicted),
                ("web-0", web, evicted, UNPROPOSED),
                ("web-1", web, evicted, UNPROPOSED),
            ]
        ]
        self.assertEqual(result, {"now": plan["now"], "changes": changes, "cordons": [], "errors": []})
        text = self.ebbtide(*argv).stdout
        self.assertRegex(
            text, r"Newly evicted \(1\)\n  shop/debug  old  held by ownerless: .*\n +new  evicted by "
        )
        self.assertRegex(
            text, r"No longer evicted \(2\)\n  shop/web-0  old  evicted .*\n +new  no rule proposes it"
        )
        self.assertRegex(text, r"old  old.json  2 evictions in 2 waves, 1 held")
        self.assertTrue(text.endswith("Diff: 1 newly evicted, 2 no longer evicted.\n"), text)

    def test_limits_and_observing_change_fates_and_exit_code_tells(self):
        for rule, expected in [
            ({**LIFETIME, "limits": {"total": 1}}, [("web-1", "held", "limits")]),
            ({**LIFETIME, "mode": "observe"}, [("web-0", "observed", None), ("web-1", "observed", None)]),
        ]:
            with self.subTest(rule):
                changes = self.report(*self.against_lifetime(rule), "--exit-code", status=1)["changes"]
                self.assertEqual([(c["name"], c["new"]["fate"], c["new"]["by"]) for c in changes], expected)

    def test_another_name_wave_or_cause_to_stay_is_no_change(self):
        for rule, settings in [
            (LIFETIME, {}),
            ({**LIFETIME, "name": "renamed"}, {}),
            (LIFETIME, {"pacing": False}),
            ({**LIFETIME, "match": {"selector": "app"}}, {}),
        ]:
            with self.subTest(rule=rule, settings=settings):
                done = self.ebbtide(*self.against_lifetime(rule, **settings), "--exit-code")
                self.assertTrue(done.stdout.endswith("No pod changes its fate.\n"), done.stdout)

    def test_each_policy_has_its_own_rule_files(self):
        for folder, name in [("a", "web-0"), ("b", "web-1")]:
            self.write(f"{folder}/r.lua", f"return {{evict = function(pod) return pod.name == '{name}' end}}")
            self.write(f"{folder}/policy.json", objects.policy({"use": "./r.lua"}))
        snapshot = json.dumps(objects.listing(shop()))
        result = self.report("diff", "a/policy.json", "b/policy.json", "--snapshot=-", stdin=snapshot)
        self.assertEqual([c["new"]["fate"] for c in result["changes"]], ["unproposed", "evicted"])

    def test_a_failed_rule_fails_the_diff_though_no_fate_changes(self):
        self.write("bad.lua", "return {evict = function() error('no') end}")
        argv = self.against_lifetime(LIFETIME, {"use": "./bad.lua"})
        result = self.report(*argv, status=1)
        self.assertEqual(
            (result["changes"], [(e["policy"], e["rule"]) for e in result["errors"]]), ([], [("new", "bad")])
        )
        done = self.ebbtide(*argv, status=1)
        self.assertRegex(done.stdout, r"Errors of the new policy \(1\)\n  bad +.*bad.lua:1: no")
        self.assertIn("new.json: the rule bad failed", done.stderr)

    def test_a_broken_policy_is_found_before_the_cluster_is_looked_for(self):
        self.policies(objects.policy(LIFETIME), objects.policy({"use": "pod-lifetme"}))
        for files, expected in [
            (["old.json", "new.json"], r"new.json:\d+: "),
            (["new.json", "old.json"], r"new.json:\d+: "),
            (["old.json", "absent.json"], "absent.json"),
            (["old.json"], "diff needs OLD NEW"),
        ]:
            with self.subTest(files):
                self.assertRegex(
                    self.ebbtide("diff", *files, "--kubeconfig=absent", status=2).stderr, expected
                )

    def test_only_the_table_is_cut_and_only_without_all(self):
        self.write("cluster.json", objects.listing(shop(60)))
        argv = self.against_lifetime(LIFETIME, limits={"total": 0})
        self.assertIn("... and 10 more; --all lists them", self.ebbtide(*argv).stdout)
        self.assertEqual(self.ebbtide(*argv, "--all").stdout.count("shop/web-"), 60)
        self.assertEqual(len(self.report(*argv)["changes"]), 60)


def lists(lab, resource):
    lines = lab.api("GET", "/metrics")[1].decode().splitlines()
    pattern = f'apiserver_request_total.*resource="{resource}",scope="cluster".*verb="LIST"'
    return sum(int(line.split()[-1]) for line in lines if re.match(pattern, line))


class ClusterTest(DiffTest):
    def test_what_either_policy_needs_is_fetched_once_and_nothing_is_evicted(self):
        markers = [
            objects.resource("v1", "ConfigMap", "web-0", "shop"),
            objects.resource("v1", "Secret", "web-1", "shop"),
        ]
        for kind in ["ConfigMap", "Secret"]:
            found = f"cluster:get('v1/{kind}', pod.name, pod.namespace)"
            evict = f"function(pod, _, cluster) return {found} and tostring(cluster.now) end"
            self.write(f"{kind}.lua", f"return {{needs = {{'v1/{kind}'}}, evict = {evict}}}")
        argv = self.policies(
            objects.policy({"use": "./ConfigMap.lua"}), objects.policy({"use": "./Secret.lua"})
        )
        with Lab([*shop(), *markers]) as lab:
            before = lists(lab, "poddisruptionbudgets")
            changes = self.report(*argv, "--kubeconfig", lab.kubeconfig, "--exit-code", status=1)["changes"]
            self.assertEqual((lists(lab, "poddisruptionbudgets") - before, lab.evictions()), (1, 0))
        self.assertEqual(names(changes), ["shop/web-0", "shop/web-1"])
        self.assertEqual([change["new"]["fate"] for change in changes], ["unproposed", "evicted"])
        self.assertEqual(changes[0]["old"]["reason"], changes[1]["new"]["reason"])
