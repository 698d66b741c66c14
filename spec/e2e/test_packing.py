"""How well `consolidate` packs a real cluster, against bounds that ignore whether pods fit."""

from support import objects
from support.production import Production, policy
from support.program import ProgramTest

# The per cent of the services that run, the seed that draws them, the headroom, and the goal.
CASES = [(100, 1, 0, 90), (70, 1, 0, 98), (70, 1, 10, 98), (50, 1, 10, 98), (60, 2, 10, 98)]


class PackingTest(ProgramTest):
    def test_nearly_all_spare_cpu_is_freed_with_nearly_the_fewest_moves(self):
        for load, seed, headroom, goal in CASES:
            with self.subTest(load=load, seed=seed, headroom=headroom):
                cluster = Production(load, seed)
                self.write("policy.json", policy(headroom))
                self.write("cluster.json", objects.listing(cluster.objects()))
                plan = self.report("plan", "--policy=policy.json", "--snapshot=cluster.json")
                packing = cluster.judge(plan["evictions"], headroom)
                self.assertEqual((packing.stacked, packing.overfull), ([], []))
                self.assertTrue(goal <= packing.percent_of_bound <= 100, packing)
                self.assertLessEqual(packing.moves, 1.05 * packing.fewest_moves)
                (savings,) = plan["savings"]
                self.assertEqual(savings["nodes"], len(plan["cordons"]))
                self.assertAlmostEqual(savings["cpu"], packing.cores, places=2)
