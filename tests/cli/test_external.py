"""Allocators that users bring, as shared objects and as commands."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from harness import BUILD, CORPUS, LLC, PLUGIN, RALAB, ROOT, CommandTest, needs_llvm
from samples import ADD, HEADER, RISCV_IR, SWAP, TWO_FUNCTIONS

PRIORITY = f"exec:{sys.executable} {ROOT}/examples/priority.py"
ALL_SPILLED = '{"lanes": []}'
CHAITIN_BRIGGS = BUILD / "examples/chaitin_briggs.so"

# As written, the addition overwrites %a, which is still needed.
COMMUTABLE = HEADER + """function commutable {
  %a:gpr = LOAD
  %b:gpr = LOAD
  %sum:gpr = ADD %a(tied-def 0), or-memory %b
    | ADD _, or-memory _, _(tied-def 0)
  STORE %sum, %a
}
"""

LIBRARY = """#include <ralab/ralab.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
void ralab_allocate(RalabFunction *function, RalabAllocation *allocation)
{
    if (%s) { %s; }
}
"""


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


class External(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("two.ra", TWO_FUNCTIONS)

    def library(self, statement, condition='!strcmp(ralab_info(function).name, "swap")'):
        self.write("mine.c", LIBRARY % (condition, statement))
        return self.compile("mine.c")

    def compile(self, source, library="./mine.so"):
        self.run_program("cc", "-shared", "-fPIC", f"-I{ROOT}/src/include", source, "-o", library)
        return library

    def assert_only_swap_fails(self, allocator, message, *options):
        swap, add = self.compare("two.ra", "-a", allocator, *options, status=1)["results"]
        self.assertEqual((swap["status"], add["status"]), ("gave-up", "ok"))
        self.assertIn(message, swap["message"])

    def answer(self, answer, text=HEADER + ADD.format(name="add"), status=1):
        self.write("in.ra", text)
        self.write("answer", answer if isinstance(answer, str) else json.dumps(answer))
        return self.compare("in.ra", "-a", "exec:cat answer", status=status)["results"][0]

    def test_allocators_that_know_no_forms_gain_from_them(self):
        report = self.compare(self.write("in.ra", COMMUTABLE), "--what-if", "no-forms",
                              "-a", CHAITIN_BRIGGS, "-a", PRIORITY)
        self.assertEqual({(row.get("relaxed"), row["copies"] > 0) for row in report["results"]},
                         {(None, False), ("no-forms", True)})

    def test_a_command_reads_forms_and_answers_with_a_form_and_a_slot(self):
        self.ralab("export", self.write("in.ra", COMMUTABLE), "--format", "problem", "-o", "p.json")
        problem = json.loads((self.folder / "p.json").read_text())
        self.assertEqual(problem["forms"][:3], [None] * 3)
        self.assertEqual([(form["suggested"],
                           [(o["tied"], o["memory_cost"]) for o in form["operands"]])
                          for form in problem["forms"][3]],
                         [(False, [(3, None), (2, None), (None, 4)]),
                          (True, [(4, None), (None, 4), (2, None)])])
        a, b, c = ([reg and reg["name"] for reg in problem["registers"]].index(name)
                   for name in ("x10", "x11", "x12"))
        answer = {"registers": [a, b, c, c, {"slot": 0}, c, a], "forms": [None, None, None, 0],
                  "edits": [{"kind": "spill", "step": 3, "slot": 0, "from": b},
                            {"kind": "move", "step": 3, "to": c, "from": a}]}
        self.assertEqual(self.answer(answer, COMMUTABLE, status=0)["cost"], 5.2)
        self.assertIn("needs it in a register",
                      self.answer({**answer, "forms": []}, COMMUTABLE)["violations"][0]["message"])

    def assert_ends(self, pid):
        deadline = time.time() + 30
        while is_running(pid) and time.time() < deadline:
            time.sleep(0.01)
        self.assertFalse(is_running(pid))

    def test_the_example_builds_against_the_installed_package_and_allocates_the_corpus(self):
        self.run_program("cmake", "--install", BUILD, "--prefix", self.folder / "prefix")
        self.run_program("cmake", "-G", "Ninja", "-S", "prefix/share/ralab/examples", "-B", "out",
                         f"-DCMAKE_PREFIX_PATH={self.folder}/prefix")
        self.run_program("cmake", "--build", "out")
        report = self.parse_report(self.run_program(
            "prefix/bin/ralab", "compare", CORPUS, "-a", "greedy,out/chaitin_briggs.so", "--json",
            "-").stdout)
        self.assertEqual({row["status"] for row in report["results"]}, {"ok"})
        self.assertGreaterEqual(len(report["results"]), 200)
        for row in report["summary"]:
            self.assertTrue(row["functions"] < 10 or row["cost_ratio"] < 2, row)
        self.assertRegex(self.run_program("out/score", "two.ra", "greedy").stdout,
                         r"^swap\t0.6\t0.6\nadd\t0\t[\d.]+\n$")

    def test_the_python_example_allocates_tuples(self):
        rows = self.compare(CORPUS, "-a", PRIORITY, "--sample", "0.1")["results"]
        self.assertEqual({row["status"] for row in rows}, {"ok"})

    def test_a_library_fails_only_the_function_that_it_fails_on(self):
        for statement, message in [
                ("*(volatile int *)0 = 1", "crashed (Segmentation fault)"),
                ("abort()", "crashed (Aborted)"), ("exit(0)", "called exit"),
                ("exit(4)", "exited with status 4"),
                ('ralab_give_up(allocation, "too hard")', "too hard"),
                ("ralab_assign(allocation, 99, 0)", "there is no value 99")]:
            with self.subTest(statement):
                self.assert_only_swap_fails(self.library(statement), message)

    def test_a_library_that_hangs_is_stopped(self):
        self.assert_only_swap_fails(self.library("pause()"), "stopped after 2.2 s",
                                    "--time-limit", "0.1")

    def test_what_a_library_prints_stays_out_of_the_output(self):
        done = self.ralab("alloc", "two.ra", "-a", self.library('puts("hello")'))
        self.assertNotIn("hello", done.stdout)
        self.assertEqual(done.stderr.count("hello"), 1)

    def test_a_library_that_does_not_load_is_bad_input(self):
        self.write("empty.c", "int unrelated;")
        self.write("early.c", "__attribute__((constructor)) void f(void) { __builtin_abort(); }")
        for name in ("empty", "early"):
            self.compile(f"{name}.c", f"{name}.so")
        for name, message in [("absent.so", "No such file"), ("empty.so", "does not define"),
                              ("early.so", "crashed"), ("exec: ", "needs a command")]:
            self.assertIn(message, self.ralab("compare", "two.ra", "-a", name, status=2).stderr)

    def test_a_command_fails_only_the_function_that_it_fails_on(self):
        for fault, message in [("kill -SEGV $$", "crashed (Segmentation fault)"),
                               ("exit 3", "exited with status 3"), ("echo hi", "is not JSON")]:
            command = f"""exec:grep -q '"swap"' && {{ {fault}; }}; echo '{{"lanes": []}}'"""
            self.assert_only_swap_fails(command, message)

    def test_a_command_that_hangs_is_stopped_with_all_that_it_started(self):
        self.assert_only_swap_fails("""exec:grep -q '"swap"' && { sleep 500 & echo $! >pid; wait; }
                                       echo '{"lanes": []}'""", "stopped", "--time-limit", "0.1")
        self.assert_ends(int((self.folder / "pid").read_text()))

    def test_a_command_ends_with_its_host(self):
        for number in (signal.SIGINT, signal.SIGKILL):
            os.mkfifo(pipe := self.folder / f"pid{number}")
            with subprocess.Popen([RALAB, "alloc", "two.ra", "-a",
                                   f"exec:sleep 500 & echo $! >{pipe}; wait"], cwd=self.folder,
                                  stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as host:
                pid = int(pipe.read_text())
                host.send_signal(number)
            self.assert_ends(pid)

    def test_wrong_answers_name_their_fault(self):
        for answer, message in [
                ({"lanes": [10, 10]}, "values 0 and 1 are both in lane 10 (x10)"),
                ({"lanes": [0]}, "cannot start in lane 0"), ({"lanes": [-1]}, "lanes[0] is not"),
                ({"lanes": [40]}, "unreserved lane of gpr"), ({"lane": []}, '"lane" is not one'),
                ({"lanes": [10], "registers": [1]}, "not both"), ([1], "not an object"),
                ({"edits": [{"kind": "move", "step": 2, "to": 1}]}, "edits[0] is not"),
                ({"erased": [2]}, "cannot be rematerialized"), ({"give_up": "no"}, "no"),
                ("", "not JSON")]:
            with self.subTest(answer):
                self.assertIn(message, self.answer(answer)["message"])

    def test_an_answer_edit_by_edit_is_taken_as_it_is_and_checked(self):
        text = HEADER + SWAP.format(name="swap")
        problem = json.loads(self.ralab("export", "-", "--format", "problem", input=text).stdout)
        x = {reg["name"]: n for n, reg in enumerate(problem["registers"]) if reg}
        step = next(n for n, step in enumerate(problem["steps"]) if step["opcode"] == "RET")
        edits = [{"kind": "spill", "step": step, "slot": 0, "from": x["x10"]},
                 {"kind": "move", "step": step, "to": x["x10"], "from": x["x11"]},
                 {"kind": "reload", "step": step, "to": x["x11"], "slot": 0}]
        self.assertEqual(self.answer({"edits": edits}, text, status=0)["cost"], 5.2)
        self.assertEqual(self.answer({"edits": edits[:2]}, text)["status"], "invalid")

    def test_any_pieces_become_a_legal_allocation(self):
        self.ralab("fuzz", "-a", self.compile(ROOT / "tests/cli/scatter.c"), "--count", "1500")

    def test_fuzz_and_reduce_take_both_kinds(self):
        self.ralab("fuzz", "-a", CHAITIN_BRIGGS, "--count", "200")
        self.ralab("fuzz", "-a", PRIORITY, "--count", "10")
        for allocator in (self.library("abort()", "ralab_info(function).value_count > 2"),
                          f"exec:grep -c intervals | grep -qx [012] && echo '{ALL_SPILLED}'"):
            self.ralab("fuzz", "-a", allocator, "--count", "1", "--size", "40", status=1)
            small = self.ralab("reduce", "fuzz-failures/seed1.ra", "-a", allocator).stdout
            liveness = self.ralab("export", "-", "--format", "liveness", input=small).stdout
            self.assertEqual(len(json.loads(liveness)[0]["values"]), 3)

    def test_a_rematerialization_can_be_given(self):
        text = HEADER + "function f {\n%a:gpr = remat-cheap LI\nUSE %a\n}\n"
        problem = json.loads(self.ralab("export", "-", "--format", "problem", input=text).stdout)
        reg = next(n for n, reg in enumerate(problem["registers"]) if reg and reg["name"] == "x5")
        row = self.answer({"registers": [None, reg], "erased": [1], "edits": [
            {"kind": "remat", "step": 2, "repeat": 1, "registers": [reg]}]}, text, status=0)
        self.assertEqual((row["remats"], row["cost"]), (1, 0))

    @needs_llvm
    def test_llc_takes_both_kinds_and_outlives_a_crash(self):
        self.write("a.ll", RISCV_IR)
        llc = [LLC, "-load", PLUGIN, "a.ll", "-o", "-", "-verify-machineinstrs"]
        for allocator in (CHAITIN_BRIGGS, PRIORITY):
            self.assertRegex(self.run_program(*llc, f"-ralab={allocator}").stdout, r"mv\s+a0, a1")
        self.run_program(*llc, f"-ralab={self.library('abort()', '1')}", "-ralab-report=rows",
                         status=1)
        row = json.loads((self.folder / "rows").read_text())
        self.assertEqual(row["status"], "gave-up")
        self.assertIn("the allocator crashed (Aborted)", row["message"])
