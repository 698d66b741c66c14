"""At each limit of docs/limits.md the input is read. Past it, the refusal is quick, small and clear."""

import json
import resource
import subprocess

from support import objects, oddities
from support.program import PLAIN, ProgramTest, environment, names, tied

MIB = 1 << 20
# For each process. Input that was read without a bound would be ended by these, with another status.
CAPS = ("prlimit", f"--as={512 * MIB}", "--cpu=10")

JSON_HEAD = '{"apiVersion":"a.example/v1","kind":"Thing","metadata":{"name":"a"},"spec":'
YAML_HEAD = "apiVersion: a.example/v1\nkind: Thing\nmetadata: {name: a}\n"
POLICY = "apiVersion: ebbtide/v1\nkind: Policy\nrules: [{use: ./mine.lua}]\n"
RULE = "return { evict = function() return true end }\n"


def json_of_size(size):
    return f'{JSON_HEAD}"{"a" * (size - len(JSON_HEAD) - 3)}"}}'


def yaml_of_size(size):
    return f"{YAML_HEAD}spec: {'a' * size}\n"


def nested(levels):
    """The object around it is the first level."""
    return "[" * (levels - 1) + "]" * (levels - 1)


def aliased(documents):
    """Each has 64 KiB, which aliases make 8 MiB."""
    return f"---\n{YAML_HEAD}text: &a {'a' * (64 << 10)}\nspec: [{', '.join(['*a'] * 128)}]\n" * documents


def doubled(times):
    return YAML_HEAD + "k0: &k0 a\n" + "".join(f"k{i + 1}: &k{i + 1} [*k{i}, *k{i}]\n" for i in range(times))


def kinds(count):
    return "".join(JSON_HEAD.replace("Thing", f"Thing{i}") + "1}\n" for i in range(count))


def padded(text, comment, size):
    return text + comment + "a" * (size - len(text) - len(comment))


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class CappedTest(ProgramTest):
    def capped(self, *argv, status=0, memory=None):
        """The result has the processor time that it took as `seconds`."""
        before = processor_seconds()
        done = subprocess.run(
            tied(*CAPS, *([f"--as={memory}"] if memory else []), PLAIN, *argv),
            env=environment(),
            cwd=self.dir,
            input="",
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        done.seconds = processor_seconds() - before
        self.assertEqual(done.returncode, status, done.stderr[:2000])
        return done

    def assert_refused(self, message, *argv):
        done = self.capped(*argv, status=2)
        self.assertEqual(done.stdout, "")
        self.assertRegex(done.stderr, f"^error: .*{message}")
        self.assertLess(done.seconds, 3)


class InputTest(CappedTest):
    def test_a_snapshot_is_read_up_to_each_limit_and_refused_past_it(self):
        size, depth = "over the limit of 16 MiB", "nested over the limit of"
        cases = {
            "size of JSON": (json_of_size, 16 * MIB, [16 * MIB + 1], size),
            # The keys count too.
            "size of YAML": (yaml_of_size, 16 * MIB - 200, [16 * MIB, 17 * MIB], size),
            "depth of JSON": (
                lambda n: f"{JSON_HEAD}{nested(n)}}}",
                20_000,
                [20_001, 10**7],
                f"{depth} 20000",
            ),
            "depth of YAML": (lambda n: f"{YAML_HEAD}spec: {nested(n)}", 200, [201, 10**7], f"{depth} 200 "),
            "aliases in one object": (doubled, 18, [21, 150], f"aliases spelt out, is {size}"),
            "aliases in a file": (aliased, 9, [10], "aliases make the file over 100 times larger"),
            "kinds": (kinds, 5000, [5001], "over 5000 kinds"),
        }
        for name, (make, limit, beyond, message) in cases.items():
            with self.subTest(name):
                self.capped("plan", "--snapshot", self.write("cluster", make(limit)))
                for amount in beyond:
                    self.write("cluster", make(amount))
                    self.assert_refused(rf"cluster:\d+: .*{message}", "plan", "--snapshot", "cluster")

    def test_an_object_of_tiny_values_takes_a_small_multiple_of_its_size(self):
        cases = {
            "zeros": "[" + "0," * (7 * MIB) + "0]",
            "empty objects": "[" + "{}," * (5 * MIB) + "{}]",
            "keys": "{" + ",".join(f'"{i:x}":0' for i in range(MIB)) + "}",
        }
        for name, spec in cases.items():
            with self.subTest(name):
                self.capped(
                    "plan", "--snapshot", self.write("cluster", f"{JSON_HEAD}{spec}}}"), memory=256 * MIB
                )

    def test_json_below_200_levels_is_read_as_absent(self):
        pod = json.dumps({**objects.pod("a"), "extra": "HERE"}).replace('"HERE"', nested(300))
        count = "(function(list, n) while list do list, n = list[1], n + 1 end return n end)(pod.extra, 1)"
        done = self.capped("eval", f"{count} == 200", "--snapshot", self.write("pod.json", pod))
        self.assertIn("default/a", done.stdout)

    def test_a_policy_or_rule_is_read_up_to_16_mib(self):
        for name, text, comment in (("policy.yaml", POLICY, "#"), ("mine.lua", RULE, "--")):
            with self.subTest(name):
                self.write("policy.yaml", POLICY)
                self.write("mine.lua", RULE)
                self.write(name, padded(text, comment, 16 * MIB))
                self.capped("check", "--policy", "policy.yaml")
                self.write(name, padded(text, comment, 16 * MIB + 1))
                self.assert_refused(f"{name} is over the limit of 16 MiB", "check", "--policy", "policy.yaml")

    def test_a_policy_or_kubeconfig_has_the_limits_of_any_yaml(self):
        cases = {
            "nested over the limit of 200 ": f"a: {nested(10**6)}",
            "aliases spelt out, is over the limit of 16 MiB": doubled(150),
        }
        for flag in ("--policy", "--kubeconfig"):
            for message, text in cases.items():
                with self.subTest(flag=flag, message=message):
                    self.assert_refused(message, "plan", flag, self.write("file.yaml", text))
            with self.subTest(flag=flag, message="endless"):
                self.assert_refused("/dev/zero is over the limit of 16 MiB", "plan", flag, "/dev/zero")


class RuleTest(CappedTest):
    def plan(self, body, pods=1, status=0, function="evict"):
        cluster = [objects.node("n1"), *objects.with_pods(objects.replica_set("web", replicas=pods))]
        self.write("cluster.json", json.dumps(objects.listing(cluster)))
        self.write("policy.yaml", POLICY)
        self.write("mine.lua", f"local kept = {{}}\nreturn {{ {function} = function(pod) {body} end }}")
        done = self.capped("plan", "--policy=policy.yaml", "--snapshot=cluster.json", "-ojson", status=status)
        return json.loads(done.stdout), done.seconds

    def assert_stopped(self, report, message):
        self.assertEqual(report["evictions"], [])
        self.assertIn(f"mine.lua:2: stopped, since it took over {message}", report["errors"][0]["message"])

    def test_a_rule_has_64_mib(self):
        keep = "for i = 1, %s do kept[i] = ('a'):rep(1 << 20) end return true"
        self.assertEqual(names(self.plan(keep % 61)[0]["evictions"]), ["default/web-0"])
        for body in (keep % 65, keep % "math.huge", "return ('a'):rep(1 << 30)"):
            with self.subTest(body):
                self.assert_stopped(self.plan(body, status=1)[0], "64 MiB of memory")

    def test_a_rule_gets_all_of_its_time_and_little_more(self):
        cases = {
            "for one pod": (2, {"body": "while true do end"}),
            "in all": (3, {"body": "for _ = 1, 1e7 do end", "pods": 1000}),
            "to balance": (5, {"body": "while true do end", "function": "balance"}),
        }
        for name, (limit, options) in cases.items():
            with self.subTest(name):
                report, seconds = self.plan(**options, status=1)
                self.assert_stopped(report, f"{limit}s of time")
                self.assertTrue(limit - 0.1 < seconds < limit + 2, seconds)

    def test_a_reason_is_cut_to_1199_bytes(self):
        for length, expected in ((1199, "a" * 1199), (1200, "a" * 1196 + "..."), (10**7, "a" * 1196 + "...")):
            report, _ = self.plan(f"return ('a'):rep({length})")
            self.assertEqual(report["evictions"][0]["reason"], expected)


class CostTest(CappedTest):
    def test_no_odd_tenant_multiplies_the_cost_of_planning_the_others(self):
        cluster = [objects.node(f"n{i}", {objects.ZONE: "a"}) for i in range(1, 201)]
        for i in range(400):
            nodes = [f"n{(i + step * 20) % 200 + 1}" for step in range(10)]
            cluster += objects.with_pods(objects.replica_set(f"web-{i}", replicas=10), nodes)
        self.write("cluster.json", json.dumps(objects.listing(cluster)))
        balancing = (
            "unblock-pending",
            "node-affinity",
            "pod-anti-affinity",
            "pod-affinity",
            "topology-spread",
            "duplicates",
        )
        lifetime = {
            "use": "pod-lifetime",
            "with": {"max_age": "1h"},
            "match": {"selector": "app in (odd, web-7)"},
        }
        self.write(
            "policy.json",
            objects.policy(lifetime, *({"use": name} for name in balancing), limits={"total": 50}),
        )
        files = ["--policy=policy.json", "--snapshot=cluster.json", "-ojson"]
        plain = self.capped("plan", *files).seconds
        for name in filter(oddities.is_costly, oddities.TENANTS):
            with self.subTest(name):
                self.write("odd.json", oddities.spelt(objects.listing(oddities.tenant(name))))
                done = self.capped("plan", *files, "--snapshot=odd.json")
                self.assertLess(done.seconds, 5 * plain + 1)
                report = json.loads(done.stdout)
                self.assertIn("default/web-7-1", names(report["evictions"] + report["held"]))
