"""The benchmark's parts run and fill their tables. Their figures are not judged here."""

import json
import platform
import random
import sys
import unittest

from harness import CLANG, CORPUS, LLVM_MAJOR, ROOT, CommandTest, needs, needs_llvm

MODULE = CORPUS / "reported/aarch64-pair-acc-merge.ll"


class Benchmark(CommandTest):
    def tables(self, *arguments, status=0):
        self.run_program(sys.executable, ROOT / "benchmarks/run.py", *arguments, "-o", "out",
                         status=status)
        self.report = json.loads((self.folder / "out.json").read_text())
        for table in self.report["tables"]:
            self.assertIn(f"## {table['title']}\n", (self.folder / "out.md").read_text())
        return {table["name"]: table["rows"] for table in self.report["tables"]}

    def test_growth_covers_five_shapes(self):
        rows = self.tables("--parts=growth", "--targets=riscv64", "-a", "greedy",
                           "--sizes", 100, 1000)["growth"]
        self.assertEqual(len({row["shape"] for row in rows}), 5)
        for row in rows:
            self.assertGreater(row["x instructions"], 3)

    @needs_llvm
    def test_the_parts_on_real_code(self):
        tables = self.tables(MODULE, "--parts=emitted,seconds,stages,steps,reading", "-a",
                             "greedy,llvm-tuned,graph-colouring,ssa")
        for name in "emitted", "seconds":
            rows = {row["allocator"]: row for row in tables[name]}
            self.assertEqual((rows["greedy"]["functions"], rows["greedy"]["failed"]), (1, 0))
        self.assertEqual(tables["emitted"][1]["static moves"], 1)
        self.assertIn("greedy:no-remat", [row["allocator"] for row in tables["steps-cost"]])
        self.assertLess(tables["stages-moves"][0]["priority"], 1)
        self.assertIn("furthest-use", [row["spill"] for row in tables["stages-cost"]])
        self.assertGreater(tables["reading"][0]["MB"], 0)

    @needs_llvm
    @needs(CLANG)
    def test_generated_shapes_are_searched_for_cliffs(self):
        (row,) = self.tables("--parts=shapes", "--targets=riscv64", "-a", "greedy")["shapes-cliffs"]
        self.assertEqual(row["functions"], 24)

    @needs_llvm
    def test_a_cliff_is_found(self):
        module = CORPUS / "reported/riscv64-m8-hoisted-splats.ll"
        tables = self.tables(module, "--parts=cliffs", "-a", "greedy,linear-scan:no-remat")
        self.assertEqual([row["cost"] for row in tables["cliffs"]], [0, 1])

    @needs_llvm
    @needs(CLANG, f"ld.lld-{LLVM_MAJOR}", "qemu-aarch64")
    def test_programs_are_run(self):
        self.write("O2/input", "")
        module = self.write("O2/aarch64/mix.bc", "")
        self.run_program(CLANG, "--target=aarch64-linux-gnu", "-O2", "-c", "-emit-llvm",
                         ROOT / "examples/measure/mix.c", "-o", module)
        tables = self.tables("--parts=programs", "--targets=aarch64", "--programs=mix",
                             "--program-folder=.", "-a", "llvm-basic")
        (mean,), (each,) = tables["programs-O2"], tables["each-program-O2"]
        self.assertGreater(each["cost"], 1.1)
        self.assertAlmostEqual(mean["cost"], each["cost"])

    def test_weights_are_recovered_from_times(self):
        sys.path.append(str(ROOT / "benchmarks"))
        import native
        draw = random.Random(1)
        timings = []
        for number in range(12):
            changes = {count: draw.uniform(-0.05, 0.05) for count in native.COUNTS}
            ratio = 1 + 0.1 * changes["moves"] + 0.5 * changes["reloads"]
            timings.append(native.Timing(str(number % 4), "a", ratio, ratio, ratio, changes, 1))
        fitted = native.judge("fitted weights", timings)
        self.assertEqual(fitted["factors"], "0.100 moves, 0.000 spills, 0.500 reloads")
        self.assertAlmostEqual(fitted["explained"], 1)
        self.assertLess(native.judge("instructions", timings)["explained"], 0.5)

    @needs_llvm
    @needs(CLANG, f"ld.lld-{LLVM_MAJOR}", "qemu-x86_64")
    @unittest.skipUnless(platform.machine() == "x86_64", "needs an x86-64 host")
    def test_programs_are_timed(self):
        self.write("O2/input", "")
        self.run_program(CLANG, "-O2", "-c", "-emit-llvm", ROOT / "examples/measure/mix.c", "-o",
                         self.write("O2/x86_64/mix.bc", ""))
        tables = self.tables("--parts=native", "--programs=mix", "--program-folder=.",
                             "--layouts=2", "-a", "greedy")
        (mean,) = tables["native"]
        self.assertTrue(mean["low"] <= mean["time"] <= mean["high"])
        self.assertEqual(tables["time-models"][0]["explained"], 0)

    @needs_llvm
    def test_a_failing_allocator_is_counted_and_named(self):
        tables = self.tables(MODULE, "--parts=emitted", "-a", "nonesuch", status=1)
        self.assertEqual(tables["emitted"][0]["failed"], 1)
        self.assertIn("nonesuch", self.report["failures"][0])
