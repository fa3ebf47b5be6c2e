"""The ILP through the command line: its exports, and what survives its worker."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

from harness import CORPUS, RALAB, ROOT, CommandTest, needs

MODELS = ["ppc64le/scalar.ra", "ppc64le/mma.ra", "aarch64/neon.ra"]
IMPOSSIBLE = """ralab 1
target riscv64
function f {
  %c:vrm8 = LOAD
  %d:vrm8 = LOAD
  %e:vrm8 = LOAD
  %f:vrm8 = LOAD
  %g:vrm8 = LOAD
  STORE %c, %d, %e, %f, %g
}
"""


@needs("glpsol")
class Export(CommandTest):
    def solve(self, path):
        option = "--lp" if path.endswith(".lp") else "--freemps"
        self.run_program("glpsol", option, path, "-o", "solution")
        return (self.folder / "solution").read_text()

    def test_glpsol_finds_the_proven_optimum_in_both_formats(self):
        solved = 0
        for file in MODELS:
            rows = self.compare(CORPUS / file, "-a", "ilp-cpu", "--time-limit", "0.05")["results"]
            for row in [row for row in rows if row["optimal"] and row["cost"] > 0][:3]:
                for path in ("model.lp", "model.mps"):
                    self.ralab("model", CORPUS / file, "--filter", f"^{row['function']}$",
                               "--time-limit", "60", "-o", path)
                    found = re.search(r"Objective: +\S+ = (\S+)", self.solve(path))
                    self.assertAlmostEqual(float(found.group(1)), row["cost"], places=4, msg=row)
                    solved += 1
        self.assertGreaterEqual(solved, 10)

    def test_names_tell_of_values_registers_and_places(self):
        path = ROOT / "studies/movprfx/zeroing.ra"
        text = self.ralab("model", path, "--filter", "^source_in").stdout
        self.assertRegex(text, r"moves\(%r,before\d+\)")
        self.assertRegex(text, r"lane\(z0,read\d+\)")

    def test_an_infeasible_function_has_an_infeasible_model(self):
        self.ralab("model", self.write("f.ra", IMPOSSIBLE), "-o", "model.lp")
        self.assertIn("INTEGER EMPTY", self.solve("model.lp"))

    def test_a_model_is_of_one_function(self):
        done = self.ralab("model", CORPUS / "ppc64le/mma.ra", "-o", "model.lp", status=2)
        self.assertIn("--filter", done.stderr)
        self.assertEqual(self.files(), [])


def children_of(pid):
    try:
        return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return []


class Worker(CommandTest):
    def compare_and_signal_solver(self, number, limit):
        self.ralab("gen", "--shape", "many-blocks", "--size", "600", "--pressure", "40",
                   "--target", "riscv64", "-o", "in.ra")
        command = [RALAB, "compare", "in.ra", "-a", "greedy,ilp", "--time-limit", limit,
                   "--json", "report.json"]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL) as host:
            solvers = []
            while not solvers and host.poll() is None:
                time.sleep(0.01)
                solvers = [pid for job in children_of(host.pid) for pid in children_of(job)]
            os.kill(int(solvers[0]), number)
            self.assertEqual(host.wait(timeout=120), 0)
        greedy, ilp = self.read_report("report.json")["results"]
        self.assertEqual(ilp["status"], "ok")
        self.assertLessEqual(ilp["cost"], greedy["cost"])
        self.assertFalse(ilp["optimal"])
        return ilp

    def test_a_crash_of_the_solver_loses_neither_the_allocation_nor_the_run(self):
        row = self.compare_and_signal_solver(signal.SIGKILL, "100")
        self.assertIn("the solver crashed", row["message"])

    def test_a_solver_that_never_returns_is_stopped(self):
        self.compare_and_signal_solver(signal.SIGSTOP, "2")


class Studies(CommandTest):
    def test_every_small_case_is_proven(self):
        files = [path for path in (ROOT / "studies").rglob("*.ra") if ".llvm-" not in path.name]
        rows = self.compare(*files, "-a", "ilp-cpu", "--time-limit", "5")["results"]
        self.assertGreater(len(rows), 50)
        self.assertEqual([row["function"] for row in rows if not row["optimal"]], [])
