"""The list of allocators, stages and parameters, and what reports record of them."""

import json

from harness import CORPUS, CommandTest, needs_llvm
from samples import RISCV_IR, TWO_FUNCTIONS


class Allocators(CommandTest):
    def setUp(self):
        super().setUp()
        self.catalogue = json.loads(self.ralab("allocators", "--json=-").stdout)
        self.write("a.ra", TWO_FUNCTIONS)

    def stages(self, decision):
        return [item["name"] for item in self.catalogue["stages"] if item["decision"] == decision]

    def test_the_text_and_the_completion_name_everything(self):
        text = self.ralab("allocators").stdout
        for item in sum(self.catalogue.values(), []):
            self.assertIn(item["name"], text)
            self.assertIn(item["summary"], text)
        completion = self.ralab("help", "--format=bash").stdout
        for item in self.catalogue["allocators"]:
            self.assertIn(item["name"] + " ", completion)

    def test_every_spiller_works_with_every_assigner(self):
        names = [f"greedy:spill={spiller}:assign={assigner}" for spiller in self.stages("spill")
                 for assigner in self.stages("assign")]
        self.assertGreaterEqual(len(names), 12)
        rows = self.compare(CORPUS, "--sample=0.1", "-a",
                            ",".join(names + ["graph-colouring", "ssa"]))["results"]
        self.assertEqual({row["status"] for row in rows}, {"ok"})

    def test_a_report_records_the_parameters_in_force(self):
        name = "greedy:spill=furthest-use:no-remat"
        recorded = self.compare("a.ra", "-a", name)["configurations"][name]["parameters"]
        self.assertEqual((recorded["spill"], recorded["assign"], recorded["remat"]),
                         ("furthest-use", "priority", False))
        self.assertEqual(json.loads(self.ralab("allocators", name, "--json=-").stdout),
                         {name: recorded})

    def test_labels(self):
        report = self.compare("a.ra", "-a", "mine=greedy:spill=none,ssa,none=exec:echo a,b",
                              "-b", "greedy:spill=none", status=1)
        self.assertEqual([(row["allocator"], row["baseline"]) for row in report["summary"]],
                         [("mine", "mine"), ("ssa", "mine"), ("none", "mine")])
        self.assertEqual(report["configurations"]["none"]["allocator"], "exec:echo a,b")
        self.assertIn("two allocators",
                      self.ralab("compare", "a.ra", "-a", "a=ssa,a=greedy", status=2).stderr)

    @needs_llvm
    def test_labels_inside_llc(self):
        report = self.compare(self.write("a.ll", RISCV_IR), "--end-to-end", "-a",
                              "ours=greedy,LLVM=llvm-greedy")
        self.assertEqual([(row["allocator"], row["baseline"], row["copies"])
                          for row in report["summary"]], [("ours", "LLVM", 1), ("LLVM", "LLVM", 1)])
