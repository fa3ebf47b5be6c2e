"""Input that could be misread gets the right result, or a clear error."""

import json
import os
import re
import resource

from harness import CLANG, ROOT, CommandTest, needs, needs_llvm
from samples import ADD, HEADER, RISCV_IR, SECOND_ARGUMENT_IR, SWAP, TWO_FUNCTIONS

# With the vector extension it costs nothing.
VECTOR_IR = """define <8 x i32> @f(<8 x i32> %a, <8 x i32> %b) {
  %c = mul <8 x i32> %a, %b
  ret <8 x i32> %c
}
"""

MIR = """# RUN: llc -mtriple=%s %s -o - %%s
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
%s
...
"""

# It is not in SSA form, and does not say so.
REDEFINING = """    liveins: $x10, $x11
    %0:gpr = COPY $x11
    %0:gpr = ADD %0, %0
    $x10 = COPY %0
    PseudoRET implicit $x10"""

ACCUMULATING = """    liveins: $x3, $v12
    %p:g8rc_and_g8rc_nox0 = COPY $x3
    %x:vsrc = COPY $v12
    %zero:accrc = XXSETACCZ
    %a:accrc = {} %zero
    %b:accrc = {}
    %row:vsrc = COPY %b.sub_vsx0
    STXV %row, 0, %p :: (store (s128))
    BLR8 implicit $lr8, implicit $rm"""


class Inputs(CommandTest):
    def test_a_file_counts_once_under_all_its_names(self):
        path = self.write("in/a.ra", TWO_FUNCTIONS)
        (self.folder / "in/link.ra").symlink_to("a.ra")
        os.link(path, self.folder / "hard.ra")
        report = self.compare("in", "in/a.ra", "./in/../in/a.ra", path, "hard.ra", "-a", "greedy")
        self.assertEqual(len(report["results"]), 2)

    def test_a_pipe_is_read_only_where_it_is_named(self):
        self.write("in/a.ra", TWO_FUNCTIONS)
        self.write("in/b.ra", TWO_FUNCTIONS.replace("riscv64", '"target"'))
        for name in ("pipe.ra", "pipe.ll", "pipe.c", ".ralabignore", "target"):
            os.mkfifo(self.folder / "in" / name)
        report = self.compare("in", "-a", "greedy", status=2, timeout=30)
        self.assertEqual(len(report["results"]), 2)
        self.assertEqual(["not a regular file" in error["message"] for error in report["errors"]],
                         [True] * 4)

    def test_costs_stay_finite(self):
        self.write("a.ra", TWO_FUNCTIONS.replace("  liveins", "  frequency: 1e200\n  liveins"))
        for weight in ("load=1e308", "move=inf", "store=nan", "move=-1"):
            self.assertIn("from 0 to", self.ralab("compare", "a.ra", "--weights", weight,
                                                  status=2).stderr)
        row = self.compare("a.ra", "-a", "greedy", "--weights", "move=1e12,load=1e12,store=1e12")
        self.assertGreater(row["results"][0]["cost"], 1e212)

    def test_an_instruction_with_too_many_uses_is_infeasible_in_little_memory(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_DATA, (1 << 29, 1 << 29))

        names = [f"%v{n}" for n in range(10_000)]
        body = "".join(f"{name}:gpr = LOAD\n" for name in names) + "USE " + ", ".join(names)
        self.write("a.ra", HEADER + f"function f {{\n{body}\n}}\n")
        report = self.compare("a.ra", "-a", "greedy,linear-scan,ssa,ilp", status=1,
                              preexec_fn=limit)
        self.assertEqual([row["status"] for row in report["results"]], ["infeasible"] * 4)

    def test_a_switch_that_would_be_ignored_is_refused(self):
        self.write("a.ra", TWO_FUNCTIONS)
        for name in ("ilp:no-evict", "linear-scan:no-evict", "greedy:spill=none:no-spill-cut"):
            self.assertIn(name, self.ralab("compare", "a.ra", "-a", name, status=2).stderr)

    def test_impossible_figures_in_a_report(self):
        report = self.compare(self.write("a.ra", TWO_FUNCTIONS), "-a", "greedy")
        self.write("good.json", json.dumps(report))
        for member, value in (("cost", -1), ("cost", "1"), ("cost", None), ("cost", 1e308),
                              ("base_cost", -0.5), ("seconds", -1), ("copies", -3),
                              ("instructions", 0.5), ("lower_bound", -1), ("status", "fine")):
            rows = [{**report["results"][0], member: value}]
            self.write("bad.json", json.dumps({**report, "results": rows}))
            for command in (["merge"], ["diff", "good.json"], ["plot", "-o", "p.gp"]):
                self.assertRegex(self.ralab(*command, "bad.json", status=2).stderr,
                                 rf'^bad\.json:1:\d+: .*"{member}" must be')

    def test_a_violation_has_the_line_of_its_edit(self):
        text = HEADER + """function f allocated {
bb.0:
  successors: bb.1
  liveins: $x10
  + move $x2 <- $x10

  NOP
  + move $x3 <- $x10
  edge bb.1:
  + move $x4 <- $x10
bb.1:
  RET $x11
}
"""
        for ending in ("\n", "\r\n"):
            found = self.ralab("check", self.write("a.ra", text.replace("\n", ending)), status=1)
            lines = text.split("\n")
            self.assertEqual(sorted(lines[int(number) - 1].strip() for number
                                    in re.findall(r"a\.ra:(\d+):", found.stdout)),
                             ["+ move $x2 <- $x10", "+ move $x3 <- $x10", "+ move $x4 <- $x10"])


class Terminal(CommandTest):
    ESCAPED = r"a\1B[2J\0D\0A\07\7F\C2\9B\E2\80\AEz"
    RAW = "a\x1b[2J\r\n\x07\x7f\x9b\u202ez"

    def assert_harmless(self, *arguments):
        with self.subTest(arguments):
            done = self.ralab(*arguments, status=None)
            self.assertNotEqual(done.stdout + done.stderr, "")
            self.assertNotRegex(done.stdout + done.stderr, "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")

    def test_no_command_prints_a_control_character(self):
        name = f'"{self.ESCAPED}"'
        swap = SWAP.format(name=name).replace("RET", name).replace("%a", f"%{name}")
        good = self.write(f"{self.RAW}.ra", HEADER + swap)
        wrong = self.write("wrong.ra", self.ralab("alloc", good).stdout.replace("+ move", "; "))
        bad = self.write("bad.ra", HEADER + ADD.format(name="f").replace("gpr", self.RAW))
        failing = f"""exec:echo '{json.dumps({"give_up": self.RAW})}' #\x1b"""
        for path in (good, wrong, bad, self.RAW):
            for command in (["alloc"], ["alloc", "-a", failing], ["check"], ["check", good],
                            ["explain"], ["explain", "--json=-"], ["explain", "-a", failing],
                            ["import"], ["view", "-o-"], ["model"], ["export"],
                            ["export", "--format=dimacs"], ["export", "--format=problem"],
                            ["reduce", "-a", failing], ["compare", "-a", f"stored,{failing}"],
                            ["compare", "-a", "greedy", "--json=-"]):
                self.assert_harmless(*command, path)
        self.ralab("compare", good, "-a", f"greedy,{failing}", "--json=r.json", status=1)
        for command in (["merge", "r.json", "--csv=-"], ["merge", "r.json", "--markdown=-"],
                        ["diff", "r.json", "r.json"], ["plot", "r.json", "--format=gp", "-o-"],
                        ["fuzz", "-n1", "-a", failing], [self.RAW], ["alloc", f"--{self.RAW}"]):
            self.assert_harmless(*command)

    @needs_llvm
    def test_nor_for_llvms_input(self):
        self.write("a.ll", RISCV_IR.replace("second", f'"{self.ESCAPED}"'))
        for command in ("alloc", "explain", "compare"):
            self.assert_harmless(command, "a.ll", "-a", "llvm-greedy")


@needs_llvm
class ThroughLlvm(CommandTest):
    def rows(self, name, text, *arguments, **options):
        self.write(name, text)
        return self.compare(name, "-a", "greedy,llvm-greedy", *arguments, **options)["results"]

    def test_run_lines_as_people_write_them(self):
        for comment in ("; RUN: llc -mtriple=riscv64 \\\n; RUN:   -mattr=+v < %s | FileCheck %s",
                        "; RUN: llc -mtriple \\ \r\n; RUN: riscv64 --mattr \\\r\n; RUN: '+m,+v'",
                        '; RUN: sed "s/a;b/|/" %s 2>&1 | llc -mtriple=riscv64 -mattr="+v"|cat',
                        "; RUN: not llc -mtriple=aarch64\n; RUN: llc -mtriple=riscv64 -mattr=+v",
                        'source_filename = "a"\n  ;RUN: /opt/llc-9 -mtriple=riscv64 -mattr=+v',
                        "; RUN: llc -mtriple=riscv64 \\\r; RUN: -mattr=+v\r",
                        "; RUN: %if x %{ llc -mtriple=riscv64 -mattr=+v %}",
                        '; llc -mattr=+v\ntarget triple="riscv64"'):
            with self.subTest(comment):
                rows = self.rows("a.ll", f"{comment}\n{VECTOR_IR}")
                self.assertEqual([(row["target"], row["cost"]) for row in rows],
                                 [("riscv64", 0)] * 2)

    def test_a_substitution_is_not_guessed(self):
        self.write("a.ll", "; RUN: llc -mtriple=riscv64 %{features}\n" + VECTOR_IR)
        self.assertIn("%{features}", self.ralab("compare", "a.ll", status=2).stderr)

    def test_the_triple_is_the_one_that_llvm_reads(self):
        for heading, target in (('target  triple="arm64-linux-gnu"', "aarch64"),
                                ('target triple =\n"\\70pc64le"', "ppc64le"),
                                ('; target triple = "aarch64"', "riscv64")):
            rows = self.rows("a.ll", f"{heading}\n{SECOND_ARGUMENT_IR}", "-t", "riscv64")
            self.assertEqual(rows[0]["target"], target)
        self.assertIn("--target", self.ralab("compare", "a.ll", status=2).stderr)
        rows = self.rows("a.ll", '; "target-cpu"\n' + VECTOR_IR, "-t", "riscv64")
        self.assertEqual(rows[0]["cost"], 0)

    def test_any_processor_of_llvms_can_be_named(self):
        for name, target in (("gfx942", "gfx942"), ("riscv32", "riscv32"), ("pwr9", "ppc64le"),
                             ("neoverse-v2", "aarch64"), ("sifive-e31", "riscv32")):
            rows = self.rows("a.ll", SECOND_ARGUMENT_IR, "-t", name)
            self.assertEqual([(row["target"], row["status"]) for row in rows], [(target, "ok")] * 2)

    def test_a_test_of_one_pass_starts_before_it(self):
        for option in ("", "-run-pass=none", "-run-pass=greedy",
                       "-run-pass register-coalescer,greedy",
                       "-passes='require<x>,machine-scheduler'"):
            rows = self.rows("A.MIR", MIR % ("riscv64", option, REDEFINING))
            self.assertEqual([row["status"] for row in rows], ["ok"] * 2)
        self.write("a.mir", MIR % ("riscv64", "-run-pass=machine-cp", "    PseudoRET"))
        self.assertIn("starts after allocation", self.ralab("compare", "a.mir", status=2).stderr)

    @needs(CLANG)
    def test_a_folders_sources_in_other_languages(self):
        self.write("in/a.cpp", "namespace n { int f(int, int b) { return b; } }")
        self.write("in/b.cc",
                   "template <class T> T g(T, T b) { return b; } template int g(int, int);")
        self.write("in/c.cl", "int h(int a, global int *b) { return *b; }")
        self.write("in/d.hip",
                   "__attribute__((device, used)) int k(int a, int b) { return b; }")
        rows = self.compare("in", "-a", "greedy", "-t", "gfx90a",
                            "--clang-arg=-nogpuinc")["results"]
        self.assertEqual([row["function"] for row in rows],
                         ["_ZN1n1fEii", "_Z1gIiET_S0_S0_", "h", "_Z1kii"])

    def test_an_accumulator_in_the_wrong_state(self):
        def mir(first, second):
            return MIR % ("powerpc64le-linux-gnu", "-mcpu=pwr10",
                          ACCUMULATING.format(first, second))

        self.assertEqual(len(self.rows("a.mir", mir("COPY", "XXMFACC %a"))), 2)
        for text in (mir("XXMFACC", "XVF32GERPP %a, %x, %x"), mir("XXMTACC", "XXMFACC %a"),
                     mir("XXMFACC", "XXMFACC %a")):
            for option in ([], ["--end-to-end"]):
                for row in self.rows("a.mir", text, *option, status=1):
                    violation = row["violations"][0]
                    self.assertEqual(violation["kind"], "priming")
                    self.assertNotRegex(json.dumps(violation), r"\bline\b")

    def test_mir_that_fails_llvms_verifier(self):
        self.write("a.mir", MIR % ("riscv64", "", REDEFINING.replace("ADD %0", "ADD $x12")))
        for command in ("explain", "compare", "import"):
            self.assertIn("verifier rejects f", self.ralab(command, "a.mir", status=2).stderr)
        narrowed = ROOT / "studies/nested-reg-sequence/ppc_c2_nested_narrowed.mir"
        self.assertIn("verifier rejects the code that llvm-greedy leads to: Bad machine code",
                      self.ralab("explain", narrowed, "-a", "llvm-greedy", status=1).stdout)
        self.ralab("explain", narrowed, "-a", "greedy")
