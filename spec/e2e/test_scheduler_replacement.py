"""Where a real replacement lands, when in-tree volumes or placeholders decide it."""

from support import objects
from support.lab import Lab
from support.program import ProgramTest

RULE = {"use": "pod-lifetime", "with": {"max_age": "1h"}, "fit": "other", "match": {"selector": "app=db"}}


def in_tree(name):
    claim, volume = objects.bound_claim(name, awsElasticBlockStore={"volumeID": f"vol-{name}"})
    del volume["spec"]["csi"]
    return [claim, volume]


def attaching(node, count):
    driver = {"name": "ebs.csi.aws.com", "nodeID": node, "allocatable": {"count": count}}
    return objects.resource("storage.k8s.io/v1", "CSINode", node, spec={"drivers": [driver]})


def placeholder(node, priority):
    owner = objects.replica_set(f"spare-{node}", cpu="16", priorityClassName=f"minus{-priority}")
    return [
        objects.priority_class(f"minus{-priority}", priority),
        *objects.with_pods(owner, [node], priority=priority),
    ]


class ReplacementTest(ProgramTest):
    @classmethod
    def setUpClass(cls):
        cls.lab = Lab(controllers=True).__enter__()
        cls.addClassCleanup(cls.lab.__exit__)

    def assert_lands_on(self, node, others, **spec):
        nodes = [objects.node("n1", unschedulable=True), objects.node("n2"), objects.node("n3")]
        self.lab.replace([*nodes, *others, *objects.with_pods(objects.stateful_set("db", **spec))])
        self.lab.settle()
        policy = self.write("policy.json", objects.policy(RULE))
        (move,) = self.report("plan", "--policy", policy, "--kubeconfig", self.lab.kubeconfig)["evictions"]
        self.assertEqual(move["destination"], node)

        def landed():
            places = {pod["metadata"]["name"]: pod["spec"].get("nodeName") for pod in self.lab.pods()}
            return places.get("db-0") != "n1" and places.get("db-0")

        self.lab.api("DELETE", "/api/v1/namespaces/default/pods/db-0", {"gracePeriodSeconds": 0})
        self.assertEqual(self.lab.wait_for("the replacement", landed), node)

    def test_it_shuns_an_emptier_node_whose_in_tree_volume_fills_the_limit(self):
        pods = [objects.pod("disk", node="n2", volumes=[objects.mount("theirs")])]
        pods += [objects.pod("busy", node="n3", cpu="8", memory="32Gi")]
        storage = [*in_tree("ours"), *in_tree("theirs"), attaching("n2", 1), attaching("n3", 1)]
        self.assert_lands_on("n3", pods + storage, volumes=[objects.mount("ours")])

    def test_it_preempts_the_placeholder_of_the_lowest_priority(self):
        self.assert_lands_on("n3", placeholder("n2", -1) + placeholder("n3", -9))
