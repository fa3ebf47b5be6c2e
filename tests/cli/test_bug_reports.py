"""From a bad allocation to a report for LLVM: `reduce` on IR and MIR, and `repro` on a file."""

import json
import re

from harness import LLC, PLUGIN, ROOT, CommandTest, llvm_tool, needs, needs_llvm

FILECHECK = llvm_tool("FileCheck")
STUDY = ROOT / "studies/nested-reg-sequence"

# LLVM keeps values in callee-saved registers on every call of `rare`, for the sake of a call that
# is hardly ever made.
MODULE = """
declare void @g()
define i64 @plain(i64 %a) {
  ret i64 %a
}
define i64 @"rare.1"(i64 %a, i1 %c, ptr %p) {
  %b = load volatile i64, ptr %p
  br i1 %c, label %cold, label %done, !prof !0
cold:
  call void @g()
  br label %done
done:
  store i64 %b, ptr %p
  ret i64 %a
}
!0 = !{!"branch_weights", i32 1, i32 2000}
"""


@needs_llvm
@needs(llvm_tool("llvm-reduce"), llvm_tool("llvm-extract"), llvm_tool("opt"))
class BugReports(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("x.ll", MODULE)

    def gap_in(self, name):
        report = self.compare(name, "-a", "llvm-greedy,ilp", "--end-to-end")
        llvms, best = report["results"]
        return llvms["cost"] - best["cost"]

    def test_a_gap_survives_in_less_ir_that_names_its_processor(self):
        self.ralab("reduce", "x.ll", "-t", "riscv64", "-a", "llvm-greedy,ilp", "--gap=2", "-o",
                   "small.ll")
        small = (self.folder / "small.ll").read_text()
        self.assertNotIn("@plain", small)
        self.assertNotIn("volatile", small)
        self.assertGreaterEqual(self.gap_in("small.ll"), 2)
        self.assertEqual(self.files(), ["small.ll", "x.ll"])

    def test_mir_is_shrunk_as_mir(self):
        source = STUDY / "ppc_c2_nested_narrowed.mir"
        done = self.ralab("reduce", source, "-a", "llvm-greedy,ilp", "--gap=0.2", "-o", "small.mir")
        before, after = re.search(r"from (\d+) instructions to (\d+)", done.stderr).groups()
        self.assertLess(int(after), int(before))
        self.assertGreaterEqual(self.gap_in("small.mir"), 0.2)

    def test_a_crash_of_llc_is_kept_and_no_other(self):
        llc = self.write_script("llc", f"""[[ "$*" = *-ralab=llvm-basic* ]] || exec {LLC} "$@"
            grep -q 'call void' "${{@: -1}}" && kill -SEGV $$
            echo 'LLVM ERROR: another' && exit 1""")
        done = self.ralab("reduce", "x.ll", "-t", "riscv64", "-a", "llvm-basic", "--llc", llc)
        self.assertIn("; with llvm-basic, llc crashed", done.stdout)
        self.assertIn("call void", done.stdout)
        self.assertNotIn("store", done.stdout)

    def test_what_cannot_be_reduced_is_refused(self):
        for options, cause in ((["-a", "llvm-greedy,ilp", "--gap=999"], "nothing to reduce"),
                               (["-a", "llvm-greedy"], "nothing to reduce"),
                               (["-c", "false", "-o", "s.ll"], "nothing to reduce"),
                               (["-a", "grredy", "-o", "s.ll"], "grredy"),
                               (["-a", "llvm-greedy", "-o", "s.ra"], "ends in .ll"),
                               (["-o", "x.ll"], "x.ll")):
            done = self.ralab("reduce", "x.ll", "-t", "riscv64", *options, status=2)
            self.assertIn(cause, done.stderr)
        self.assertEqual(self.files(), ["x.ll"])

    def run_lit_test(self, name, *more, status=0):
        line = re.search("RUN: llc(.*)", (self.folder / name).read_text())[1].replace("%s", name)
        self.run_program("sh", "-c", " ".join([LLC, *more, line.replace("FileCheck", FILECHECK)]),
                         status=status)

    @needs(FILECHECK)
    def test_the_report_holds_what_its_commands_give(self):
        for target in ("riscv64", "aarch64", "ppc64le", "x86_64"):
            text = self.ralab("repro", "x.ll", "-t", target, "--lit=test.ll", "--json=r").stdout
            llvms, best = json.loads((self.folder / "r").read_text())["results"]
            self.assertEqual(llvms["function"], "rare.1")
            self.assertAlmostEqual(self.gap_in("test.ll"), llvms["cost"] - best["cost"])
            self.assertIn("proven optimal", text)
            self.assertIn((self.folder / "test.ll").read_text(), text)
            self.run_lit_test("test.ll")
            self.run_lit_test("test.ll", f"-load={PLUGIN}", "-ralab=ilp", status=1)
        commands = re.search("```sh\n(.*?)```", text, re.S)[1]
        self.run_program("sh", "-ec", commands.replace("llc ", f"{LLC} ")
                         .replace("ralab-llvm.so", str(PLUGIN)))
        self.assertNotEqual(*((self.folder / f"{side}.s").read_text() for side in ("llvm", "best")))

    @needs(FILECHECK)
    def test_a_report_on_mir_gives_the_cause(self):
        text = self.ralab("repro", STUDY / "ppc_c2_nested_narrowed.mir", "--lit=test.mir").stdout
        self.assertRegex(text, r"\| disjoint-classes +\| +0\.\d \| +0 \|")
        self.run_lit_test("test.mir")

    def test_a_function_without_a_problem_exits_with_1(self):
        done = self.ralab("repro", "x.ll", "-t", "riscv64", "--filter=plain", status=1)
        self.assertIn("plain is as cheap as any known", done.stdout)
        self.assertNotIn("FIXME", done.stdout)

    def test_a_name_stays_text(self):
        self.write("x.ll", MODULE.replace("rare.1", "```<b>[[x]]"))
        text = self.ralab("repro", "x.ll", "-t", "riscv64").stdout
        self.assertIn(r"of \`\`\`\<b\>\[\[x\]\] has", text)
        self.assertIn("````llvm\n", text)
        self.assertIn("CHECK-LABEL{LITERAL}", text)
