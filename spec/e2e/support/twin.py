"""Holds `ebbtide simulate` to the real control plane: both play one policy on one cluster."""

from collections import Counter


class Twin:
    """Make it before the real runs, and ask it after them."""

    def __init__(self, test, lab, policy, runs=1, interval=3600, what_if=None):
        self.test, self.lab, self.granted = test, lab, lab.evictions()
        saved = test.ebbtide("snapshot", "--policy", policy, "--kubeconfig", lab.kubeconfig).stdout
        flags = ["--policy", policy, "--snapshot", test.write("twin.json", saved)]
        flags += ["--for", f"{runs * interval}s", "--interval", f"{interval}s"]
        self.report = test.report("simulate", *flags, *(["--what-if", what_if] if what_if else []))

    def assert_same_count(self):
        self.test.assertEqual(len(self.report["evictions"]), self.lab.evictions() - self.granted, self.report)

    def assert_same_end(self):
        """Nodes that tie are alike to the scheduler, so their names are left out."""
        self.assert_same_count()
        staying = [pod for pod in self.lab.pods() if "deletionTimestamp" not in pod["metadata"]]
        real = Counter(pod["spec"]["nodeName"] for pod in staying if "nodeName" in pod["spec"])
        simulated = [node["after"]["pods"] for node in self.report["nodes"]]
        self.test.assertEqual(sorted(filter(None, simulated)), sorted(real.values()), self.report)
