"""The same input gives the same allocation, on every run and with any number of jobs."""

import os

from harness import CORPUS, LLC, PLUGIN, CommandTest, needs_llvm
from test_fuzz import summary

HEURISTICS = ["greedy", "linear-scan", "graph-colouring", "ssa"]


def junk_in_fresh_memory(byte):
    """An environment in which glibc fills what malloc returns, so that reading it shows."""
    return {**os.environ, "MALLOC_PERTURB_": str(byte)}


def without_times(results):
    return [{key: value for key, value in result.items() if "seconds" not in key}
            for result in results]


class Determinism(CommandTest):
    def assert_same_on_every_run(self, path, allocator):
        runs = {self.ralab("alloc", path, "-a", allocator, env=junk_in_fresh_memory(byte)).stdout
                for byte in (0, 1, 165)}
        self.assertEqual(len(runs), 1, allocator)

    def test_heuristics_give_the_same_code_on_every_run(self):
        self.ralab("gen", "-n", 400, "--size", "10..200", "-o", "random.ra")
        for allocator in HEURISTICS:
            self.assert_same_on_every_run("random.ra", allocator)

    def test_ilp_does_too_when_it_finishes(self):
        self.ralab("gen", "-n", 30, "--shape", "tiny", "--size", 5, "-o", "tiny.ra")
        self.assert_same_on_every_run("tiny.ra", "ilp")

    def test_a_function_does_not_depend_on_those_before_it(self):
        self.ralab("gen", "-n", 200, "-o", "all.ra")
        self.ralab("gen", "--seed", 151, "-n", 50, "-o", "last.ra")
        for allocator in HEURISTICS:
            whole = self.ralab("alloc", "all.ra", "-a", allocator).stdout
            last = self.ralab("alloc", "last.ra", "-a", allocator).stdout
            self.assertTrue(whole.endswith(last[last.index("function seed151"):]), allocator)

    def test_reports_do_not_depend_on_the_jobs(self):
        self.ralab("gen", "-n", 300, "-o", "random.ra")
        one, five = (self.compare(CORPUS, "random.ra", "-a", ",".join(HEURISTICS), "-j", jobs)
                     for jobs in (1, 5))
        self.assertGreater(len(one["results"]), 600)
        self.assertEqual(without_times(one["results"]), without_times(five["results"]))

    def test_fuzzing_does_not_depend_on_the_jobs(self):
        command = ["fuzz", "-a", ",".join(HEURISTICS), "-n", 1000]
        one, three = (summary(self.ralab(*command, "-j", jobs).stdout) for jobs in (1, 3))
        for allocator in HEURISTICS:
            self.assertAlmostEqual(one[allocator]["cost"], three[allocator]["cost"], delta=0.11)

    @needs_llvm
    def test_the_plugin_gives_the_same_assembly_on_every_run(self):
        values = range(40)
        self.write("busy.ll", "\n".join([
            "declare void @g()",
            "define void @f(ptr %p) {",
            *(f"  %v{v} = load volatile i64, ptr %p" for v in values),
            "  call void @g()",
            *(f"  store volatile i64 %v{v * 7 % 40}, ptr %p" for v in values),
            "  ret void",
            "}"]))
        for triple in ("aarch64", "riscv64", "powerpc64le"):
            runs = {self.run_program(LLC, "-load", PLUGIN, "-ralab=greedy", "-mtriple", triple,
                                     "busy.ll", "-o", "-", env=junk_in_fresh_memory(byte)).stdout
                    for byte in (0, 165)}
            self.assertEqual(len(runs), 1, triple)
