"""The alerting rules under the real promtool, and against what the daemon really serves."""

import math
import re

from support import objects
from support.daemon import Daemon
from support.installing import CHART, only, render, tool
from support.lab import Lab
from support.moving import EVEN, crowded
from support.program import ROOT, ProgramTest

RULES = CHART / "alerts.yaml"
NAMES = re.findall(r"- alert: (\w+)", RULES.read_text())
SUCCESS = "ebbtide_last_success_timestamp_seconds"
MISSED, HELPED = (f'ebbtide_moves_total result="{result}",rule="r"' for result in ("missed", "helped"))
FAILED, ERRORS = 'ebbtide_evictions_total outcome="failed",rule="r"', 'ebbtide_rule_errors_total rule="r"'
BREAKER, OVERDUE, PAUSED = "ebbtide_breaker_open", "ebbtide_overdue_workloads", "ebbtide_paused_seconds"
GATED, HELD = "ebbtide_gated_seconds", "ebbtide_held_seconds"

# A sample a minute for two hours, in promtool's notation.
HEALTHY = {
    "up": "1x120",
    "process_start_time_seconds": "0x120",
    "ebbtide_leader": "1x120",
    "ebbtide_cache_age_seconds": "45x120",
    "ebbtide_interval_seconds": "300x120",
    "ebbtide_policy_broken": "0x120",
    SUCCESS: "0+60x120",
    ERRORS: "0x120",
    FAILED: "0x120",
    MISSED: "0x120",
    HELPED: "0x120",
    BREAKER: "0x120",
    OVERDUE: "0x120",
    PAUSED: "0x120",
    GATED: "0x120",
    HELD: "0x120",
}
STANDBY = {'ebbtide_leader instance="b"': "0x120", f'{SUCCESS} instance="b"': "0x120"} | {
    f'{name} instance="b"': HEALTHY[name]
    for name in ("process_start_time_seconds", "ebbtide_interval_seconds")
}

# What differs from a healthy daemon, and the one alert that fires at the end.
CASES = {
    "healthy": ({}, None),
    "a standby has never run a cycle": (STANDBY, None),
    "scrapes fail": ({"up": "1x90 0x30"}, "EbbtideDown"),
    "the target is gone": ({"up": "1x60"}, "EbbtideDown"),
    "a short gap": ({"up": "1x115 0x5"}, None),
    "one restart": ({"process_start_time_seconds": "0x100 6000x20"}, None),
    "a crash loop": ({"process_start_time_seconds": "0x110 6600+60x10"}, "EbbtideRestarting"),
    "all stand by": ({"ebbtide_leader": "0x120", SUCCESS: "0x120"}, "EbbtideNoLeader"),
    "a change of leader": ({"ebbtide_leader": "1x116 0x4"}, None),
    "the server is away": ({"ebbtide_cache_age_seconds": "45x90 60+60x30"}, "EbbtideCacheStale"),
    "cycles fail": ({SUCCESS: "600x120"}, "EbbtideNoSuccessfulCycle"),
    "no cycle ever succeeded": ({SUCCESS: "0x120"}, "EbbtideNoSuccessfulCycle"),
    "a first cycle is under way": ({SUCCESS: "0x120", "process_start_time_seconds": "_x90 5400x30"}, None),
    "a daily cycle": ({SUCCESS: "600x120", "ebbtide_interval_seconds": "86400x120"}, None),
    "a broken edit": ({"ebbtide_policy_broken": "0x110 1x10"}, "EbbtidePolicyBroken"),
    "a rule raises": ({ERRORS: "0x110 1x10"}, "EbbtideRuleErrors"),
    "a rule raised long ago": ({ERRORS: "0x10 1x110"}, None),
    "evictions fail": ({FAILED: "0x110 3x10"}, "EbbtideEvictionsFailing"),
    "one answer is lost": ({FAILED: "0x110 1x10"}, None),
    "moves miss": ({MISSED: "0x100 9x20"}, "EbbtideMovesMissing"),
    "as many moves help": ({MISSED: "0x100 9x20", HELPED: "0x100 9x20"}, None),
    "the breaker opens": ({BREAKER: "0x110 1x10"}, "EbbtideBreakerOpen"),
    "the breaker has closed": ({BREAKER: "1x110 0x10"}, None),
    "a replacement stays away": ({OVERDUE: "0x100 1x20"}, "EbbtideReplacementsOverdue"),
    "a replacement is a little late": ({OVERDUE: "0x115 1x5"}, None),
    "a new leader finds it still away": (
        STANDBY
        | {"ebbtide_leader": "1x115 0x4", OVERDUE: "1x120", f'{OVERDUE} instance="b"': "0x115 1x4"}
        | {'ebbtide_leader instance="b"': "0x115 1x4"},
        "EbbtideReplacementsOverdue",
    ),
    "a pause is forgotten": ({PAUSED: "80000+60x120"}, "EbbtidePausedLong"),
    "a pause for the night": ({PAUSED: "40000+60x120"}, None),
    "a gate is forgotten": ({GATED: "0x110 60+60x9"}, "EbbtidePodGated"),
    "every scrape finds a new gate": ({GATED: "2x120"}, None),
    "a hold is forgotten": ({HELD: "0+60x120"}, "EbbtidePodHeld"),
    "a surge waits for a slow start": ({HELD: "0x110 60+60x9"}, None),
    "a standby remembers worse days": (
        STANDBY | {f'{name} instance="b"': "90000x120" for name in (OVERDUE, PAUSED)},
        None,
    ),
    "a standby remembers an open breaker": (STANDBY | {f'{BREAKER} instance="b"': "1x120"}, None),
}

# The seconds that each replacement took, in six hours and in the next six, and whether that is an alarm.
SLOW = "EbbtideReplacementsSlow"
PACES = {
    "replacements slow down": ([20] * 10, [200] * 10, True),
    "they were always slow": ([200] * 10, [200] * 10, False),
    "they slow down, but stay quick": ([2] * 10, [30] * 10, False),
    "a few stragglers": ([20] * 10, [20] * 7 + [2000] * 3, False),
    "too few to tell": ([20] * 10, [200] * 3, False),
    "nothing to compare with": ([], [200] * 10, False),
    "nothing is evicted any more": ([20] * 10, [], False),
}


def pace_case(name, before, since, fires, job):
    def series(suffix, bound, label=""):
        first, second = (sum(took <= bound for took in times) for times in (before, since))
        return {
            "series": f'ebbtide_replacement_ready_seconds_{suffix}{{{job},rule="r"{label}}}',
            "values": f"0x35 {first}x71 {first + second}x36",
        }

    buckets = [series("bucket", 2**power, f',le="{2**power}"') for power in range(12)]
    firing = {
        "expr": f'count(ALERTS{{alertstate="firing",alertname="{SLOW}",rule="r"}})',
        "eval_time": "12h",
        "exp_samples": [{"labels": "{}", "value": 1}] if fires else [],
    }
    inputs = [*buckets, series("bucket", math.inf, ',le="+Inf"'), series("count", math.inf)]
    return {"name": name, "interval": "5m", "input_series": inputs, "promql_expr_test": [firing]}


def promtool_case(name, series, alert, job):
    inputs = [
        {"series": "{}{{{},{}}}".format(key.partition(" ")[0], job, key.partition(" ")[2]), "values": values}
        for key, values in (HEALTHY | series).items()
    ]
    firing = {
        "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": "2h",
        "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else [],
    }
    return {"name": name, "interval": "1m", "input_series": inputs, "promql_expr_test": [firing]}


class AlertsTest(ProgramTest):
    def check(self, rules, job, *more):
        tool("promtool", "check", "rules", rules)
        cases = [promtool_case(name, *case, job) for name, case in CASES.items()]
        cases += [pace_case(name, *case, job) for name, case in PACES.items()]
        suite = {"rule_files": [str(rules)], "tests": [*cases, *more]}
        tool("promtool", "test", "rules", self.write("test.json", suite))

    def test_each_alert_fires_on_its_fault_and_on_nothing_else(self):
        self.check(RULES, 'job="ebbtide"')
        self.assertEqual({alert for _series, alert in CASES.values()} | {SLOW}, {*NAMES, None})

    def test_the_charts_rules_do_the_same_for_their_own_release_alone(self):
        spec = only(render(release="blue", prometheusRule={"enabled": True}), "PrometheusRule")["spec"]
        elsewhere = 'job="blue-ebbtide",namespace="other"'
        other = promtool_case("another release", CASES["a broken edit"][0], "EbbtideDown", elsewhere)
        self.check(self.write("rules.json", spec), 'job="blue-ebbtide",namespace="ops"', other)

    def test_the_manual_says_what_to_do_for_each(self):
        manual = (ROOT / "docs/operations.md").read_text()
        self.assertEqual(re.findall(r"^\| `(Ebbtide\w+)`", manual, re.MULTILINE), NAMES)

    def test_every_series_that_they_select_is_served_before_anything_goes_wrong(self):
        selected = set(re.findall(r'(\w+)\{job="ebbtide"(.*?)\}', RULES.read_text())) - {("up", "")}
        self.assertGreaterEqual(len(selected), 10)
        with Lab(crowded()) as lab:
            policy = self.write("policy.json", objects.policy(EVEN, dry_run=True))
            daemon = Daemon(
                self, "run", "--policy", policy, "--kubeconfig", lab.kubeconfig, "--interval", "1h"
            )
            daemon.await_line("cycle 1 took")
            for name, labels in selected:
                with self.subTest(name=name, labels=labels):
                    self.assertIsNotNone(daemon.metric(name, **dict(re.findall(r'(\w+)="(\w+)"', labels))))
