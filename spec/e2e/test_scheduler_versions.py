"""The score that differs between versions of Kubernetes. The lab has one version, so these are worked out."""

from support import objects
from support.program import ProgramTest


def pod(name, node, cpu, memory):
    made = objects.pod(name, node=node)
    made["spec"]["containers"][0]["resources"] = {"requests": {"cpu": cpu, "memory": memory}}
    return made


class BalancedAllocationTest(ProgramTest):
    def score(self, version, memory):
        """On a node with 75% of its CPU and none of its memory requested."""
        node = objects.node("n1")
        node["status"]["allocatable"] = {"cpu": "8", "memory": "8Gi", "pods": "110"}
        node["status"]["nodeInfo"] = {"kubeletVersion": version}
        pods = [pod("busy", "n1", "6", "0"), pod("web", "n1", "0", memory)]
        self.write("cluster.json", objects.listing([objects.namespace("default"), node, *pods]))
        self.write("policy.json", objects.policy({"use": "pod-lifetime", "with": {"max_age": "1d"}}))
        report = self.report("explain", "default/web", "--policy=policy.json", "--snapshot=cluster.json")
        return report["places"][0]["scores"]["NodeResourcesBalancedAllocation"]

    def test_a_pod_without_requests_is_skipped_from_1_33(self):
        for version, score in {"v1.32.0": 62, "v1.33.0": 0, "v1.36.0": 0, "": 0}.items():
            with self.subTest(version):
                self.assertEqual(self.score(version, "0"), score)

    def test_the_change_of_balance_counts_from_1_36(self):
        for version, score in {"v1.32.0": 75, "v1.35.0": 75, "v1.36.0": 81, "": 75}.items():
            with self.subTest(version):
                self.assertEqual(self.score(version, "2Gi"), score)
