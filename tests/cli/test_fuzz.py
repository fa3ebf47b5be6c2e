"""gen, fuzz and reduce."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

from harness import RALAB, ROOT, CommandTest

COLUMNS = ["allocated", "infeasible", "failed", "optimal", "fallbacks", "cost"]


def summary(output):
    """The table that fuzz ends with, by allocator and column, without the times."""
    rows = output.split("seconds  allocator\n")[1].splitlines()
    fields = [row.split(maxsplit=len(COLUMNS) + 1) for row in rows]
    return {row[-1]: dict(zip(COLUMNS, map(float, row))) for row in fields}


def instructions(text):
    body = text[text.index("\nfunction"):]
    return [line.strip() for line in body.splitlines() if re.search(r"\b[A-Z_]{2,}\b", line)]


class Gen(CommandTest):
    def test_a_seed_decides_its_function_whatever_came_before(self):
        many = self.ralab("gen", "--seed", 5, "-n", 20).stdout
        alone = self.ralab("gen", "--seed", 17).stdout
        self.assertIn(alone[alone.index("function seed17"):], many)
        self.assertEqual(many.count("\nfunction "), 20)

    def test_what_it_writes_can_be_compared(self):
        self.ralab("gen", "-n", 40, "-o", "random.ra")
        results = self.compare("random.ra", "-a", "greedy")["results"]
        self.assertEqual([result["status"] for result in results], ["ok"] * 40)

    def test_bad_knobs_are_named(self):
        for knob, value in [("size", "9..3"), ("ties", "101"), ("calls", "x"), ("size", "-1")]:
            done = self.ralab("gen", f"--{knob}={value}", "-o", "out.ra", status=2)
            self.assertIn(f"--{knob}", done.stderr)
        self.assertEqual(list(self.folder.iterdir()), [])


class Fuzz(CommandTest):
    def test_heuristics_allocate_all_that_is_feasible(self):
        table = summary(self.ralab("fuzz", "-n", 10000).stdout)
        self.assertEqual({name: row["allocated"] for name, row in table.items()},
                         dict.fromkeys(["greedy", "linear-scan", "graph-colouring", "ssa"], 10000))
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_heuristics_find_the_forms_and_memory_that_a_function_needs(self):
        table = summary(self.ralab("fuzz", "-n", 2000, "--needed-forms", 60, "--memory", 40).stdout)
        self.assertEqual({row["allocated"] for row in table.values()}, {2000})

    def test_allocators_name_the_instruction_that_is_infeasible(self):
        self.ralab("gen", "-n", 40, "--infeasible", 100, "--size", 12, "-o", "impossible.ra")
        results = self.compare("impossible.ra", "-a", "greedy,linear-scan,ilp", status=1)["results"]
        self.assertEqual([result["status"] for result in results], ["infeasible"] * 120)
        for result in results:
            self.assertIn("IMPOSSIBLE", result["message"])

    def test_a_right_verdict_of_infeasible_is_no_failure(self):
        table = summary(self.ralab("fuzz", "-n", 100, "--infeasible", 50, "-a", "greedy").stdout)
        self.assertEqual(table["greedy"]["allocated"] + table["greedy"]["infeasible"], 100)
        self.assertGreater(table["greedy"]["infeasible"], 30)

    def test_inputs_that_once_failed(self):
        results = self.compare(ROOT / "tests/data/reduced", "-a", "greedy,linear-scan")["results"]
        self.assertEqual({result["status"] for result in results}, {"ok"})

    def test_heuristics_allocate_larger_functions(self):
        self.ralab("fuzz", "-n", 200, "--size", "200..800", "--pressure", "10..80")

    def test_no_allocation_beats_the_bound_of_ilp(self):
        done = self.ralab("fuzz", "-a", "ilp,greedy,linear-scan", "--shape", "tiny", "-n", 200)
        table = summary(done.stdout)
        self.assertEqual(table["ilp"]["allocated"], 200)
        self.assertLessEqual(table["ilp"]["cost"], table["greedy"]["cost"])

    def test_a_failing_input_is_saved_as_gen_would_write_it(self):
        done = self.ralab("fuzz", "-n", 50, "--seed", 7, "-j", 1, "--max-failures", 2,
                          "-a", "exec:false", status=1)
        self.assertEqual(summary(done.stdout)["exec:false"]["failed"], 2)
        saved = (self.folder / "fuzz-failures" / "seed8.ra").read_text()
        comment, text = saved.split("\n", 1)
        self.assertIn("exec:false: gave-up", comment)
        self.assertEqual(text, self.ralab("gen", "--seed", 8).stdout)

    def fuzz_with_a_stricken_worker(self, blow):
        command = [RALAB, "fuzz", "-a", "linear-scan", "-n", "5000", "-j", "1", "--timeout", "2",
                   "--time-limit", "0.01"]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True) as fuzz:
            children = Path(f"/proc/{fuzz.pid}/task/{fuzz.pid}/children")
            while not (workers := children.read_text().split()):
                time.sleep(0.001)
            os.kill(int(workers[0]), blow)
            output = fuzz.communicate(timeout=300)[0]
        self.assertEqual(fuzz.returncode, 1, output)
        row = summary(output)["linear-scan"]
        self.assertEqual(row["failed"], 1)
        self.assertGreaterEqual(row["allocated"], 4999)
        self.assertEqual(len(list((self.folder / "fuzz-failures").iterdir())), 1)
        return output

    def test_it_outlives_a_crash(self):
        self.assertIn("linear-scan: crashed", self.fuzz_with_a_stricken_worker(signal.SIGKILL))

    def test_it_outlives_a_hang(self):
        self.assertIn("linear-scan: hung", self.fuzz_with_a_stricken_worker(signal.SIGSTOP))


class Reduce(CommandTest):
    def generate(self, *knobs):
        self.ralab("gen", "--target", "riscv64", "--size", 60, *knobs, "-o", "big file.ra")
        return "big file.ra"

    def test_it_keeps_a_command_succeeding(self):
        path = self.generate("--early-clobbers", 50)
        done = self.ralab("reduce", path, "--command", 'grep -q early-clobber "$1"')
        self.assertEqual(len(instructions(done.stdout)), 1)
        self.assertIn("early-clobber", instructions(done.stdout)[0])

    def test_it_keeps_a_verdict_of_infeasible(self):
        self.ralab("reduce", self.generate("--infeasible", 100, "--registers", 4), "-o", "small.ra")
        self.assertLess(len(instructions((self.folder / "small.ra").read_text())), 10)
        result, = self.compare("small.ra", "-a", "greedy", status=1)["results"]
        self.assertEqual(result["status"], "infeasible")

    def test_it_keeps_a_crash_apart_from_other_failures(self):
        crashes_on_calls = "exec:if grep -q CALL; then kill -SEGV $$; else exit 3; fi"
        done = self.ralab("reduce", self.generate("--calls", 30), "-a", crashes_on_calls)
        self.assertEqual(instructions(done.stdout), ["CALL"])

    def test_it_keeps_a_gap_in_cost(self):
        path = self.generate("--remat", 60, "--registers", 8, "--pressure", 12, "--tuples", 0)
        allocators = "greedy:no-remat,greedy"
        self.ralab("reduce", path, "-a", allocators, "--gap", 2, "-o", "small.ra")
        self.assertLess(len(instructions((self.folder / "small.ra").read_text())), 20)
        cost = {result["allocator"]: result["cost"]
                for result in self.compare("small.ra", "-a", allocators)["results"]}
        self.assertGreater(cost["greedy:no-remat"] - cost["greedy"], 1.999)

    def test_it_says_when_there_is_nothing_to_reduce(self):
        done = self.ralab("reduce", self.generate(), "-o", "small.ra", status=2)
        self.assertIn("greedy fails on no function", done.stderr)
        self.assertFalse((self.folder / "small.ra").exists())
