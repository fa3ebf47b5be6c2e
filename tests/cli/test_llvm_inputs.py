import os

from harness import CLANG, LLC, LLVM_MAJOR, CommandTest, llvm_tool, needs, needs_llvm, untimed
from samples import RISCV_IR, SECOND_ARGUMENT_IR, TWO_FUNCTIONS

SELECTED_MIR = """---
name: second
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x11
    %0:gpr = COPY $x11
    $x10 = COPY %0
    PseudoRET implicit $x10
...
"""


def figures(report):
    return [(row["target"], row["allocator"], row["status"], row["copies"])
            for row in report["results"]]


@needs_llvm
class LlvmInputs(CommandTest):
    def assert_one_copy(self, target, *arguments):
        report = self.compare(*arguments, "-a", "greedy,llvm-greedy")
        self.assertEqual(figures(report),
                         [(target, "greedy", "ok", 1), (target, "llvm-greedy", "ok", 1)])

    def wrap_llc(self, action):
        """An llc that does something else for files named bad.ll."""
        return self.write_script("llc", f'[[ $* != *bad.ll ]] || {action}\nexec {LLC} "$@"')

    def test_llvm_greedy_is_the_default_baseline_and_has_a_gap(self):
        self.write("a.ll", RISCV_IR)
        report = self.compare("a.ll", "--time-limit", 30)
        self.assertEqual([(row["allocator"], row["baseline"], row["gap"])
                          for row in report["summary"]],
                         [(name, "llvm-greedy", 0)
                          for name in ("greedy", "linear-scan", "ilp", "llvm-greedy")])
        self.assertRegex(report["versions"]["llvm"], rf"^{LLVM_MAJOR}\.")

    def test_target_serves_only_files_that_name_none(self):
        self.assert_one_copy("aarch64", self.write("a.ll", SECOND_ARGUMENT_IR), "-t", "aarch64")
        self.assertIn("--target", self.ralab("compare", "a.ll", status=2).stderr)
        self.assert_one_copy("riscv64", self.write("b.ll", RISCV_IR), "-t", "aarch64")

    def test_a_run_line_names_the_processor_and_runs_nothing(self):
        line = "; RUN: llc -mtriple aarch64 -load=evil.so < %s | FileCheck -mcpu=x\n"
        self.assert_one_copy("aarch64", self.write("a.ll", line + SECOND_ARGUMENT_IR))

    def test_bitcode(self):
        self.run_program(llvm_tool("llvm-as"), "-o", "a.bc", input=RISCV_IR)
        self.assert_one_copy("riscv64", "a.bc", "-t", "gfx900")

    def test_standard_input_leaves_no_copy_behind(self):
        for text in ("; ModuleID\n\n" + RISCV_IR, "# selected\n" + SELECTED_MIR):
            report = self.compare("-", "-t", "riscv64", "-a", "greedy,llvm-basic", input=text,
                                  env={**os.environ, "TMPDIR": self.folder})
            self.assertEqual([row["copies"] for row in report["results"]], [1, 1])
            self.assertEqual(self.files(), [])

    def test_mir_starts_after_instruction_selection(self):
        self.assert_one_copy("riscv64", self.write("a.mir", SELECTED_MIR), "-t", "riscv64")

    def test_mir_that_llc_stopped_before_allocation(self):
        self.run_program(LLC, "-stop-before=greedy", "-o", "a.mir", "-mtriple=aarch64",
                         input=SECOND_ARGUMENT_IR)
        self.assert_one_copy("aarch64", "a.mir")

    @needs(CLANG)
    def test_c(self):
        self.write("-a b.c", "TYPE second(long a, long b) { return b; }")
        self.assert_one_copy("ppc64le", ".", "-t", "ppc64le", "--clang-arg=-DTYPE=long")
        message = self.ralab("compare", ".", "-t", "ppc64le", status=2).stderr
        self.assertRegex(message, r"b\.c:1:1: error: unknown type name 'TYPE'")

    def test_an_import_gives_the_same_results_without_llvm(self):
        self.write("a.ll", RISCV_IR)
        for stage in ("coalesced", "ssa"):
            self.ralab("import", "a.ll", "--stage", stage, "-o", "a.ra")
            self.assertEqual(figures(self.compare("a.ra", "-a", "greedy", "--llc", "none")),
                             [("riscv64", "greedy", "ok", 1)])

    def test_llvms_allocation_can_be_written_and_checked(self):
        self.ralab("alloc", self.write("a.ll", RISCV_IR), "-a", "llvm-basic", "-o", "out.ra")
        self.assertIn("ok, cost 0.2: 1 copy", self.ralab("check", "out.ra").stdout)

    def test_end_to_end(self):
        self.assert_one_copy("riscv64", self.write("a.ll", RISCV_IR), "--end-to-end")

    def test_odd_names_filters_and_many_jobs(self):
        names = ["0", '"a b"', '"関\\22数"', "plain", "1"]
        self.write("a.ll", RISCV_IR + "".join(SECOND_ARGUMENT_IR.replace("second", name)
                                              for name in names))
        arguments = ("a.ll", "-a", "greedy,llvm-basic")
        report = untimed(self.compare(*arguments, "-j", 5))
        self.assertEqual(report, untimed(self.compare(*arguments, "-j", 1)))
        self.assertEqual([row["copies"] for row in report["results"]], [1] * 12)
        rows = self.compare(*arguments, "--filter", "数")["results"]
        self.assertEqual([row["function"] for row in rows], ['関"数'] * 2)

    def test_a_file_that_fails_crashes_or_hangs_llc_spares_the_others(self):
        self.write("good.ll", RISCV_IR)
        self.write("bad.ll", RISCV_IR.replace("ret", "rte"))
        for action, cause in (("true", r"bad\.ll:3:3: error: expected instruction"),
                              ("kill -SEGV $$", r"crashed \(Segmentation fault\)"),
                              ("exec sleep 600", "hung")):
            report = self.compare("bad.ll", "good.ll", "-a", "llvm-greedy", "--timeout",
                                  0.5 if cause == "hung" else 60, "--llc", self.wrap_llc(action),
                                  status=2)
            self.assertEqual(figures(report), [("riscv64", "llvm-greedy", "ok", 1)])
            self.assertRegex(report["errors"][0]["message"], cause)

    def test_a_missing_or_other_llc(self):
        self.write("a.ll", RISCV_IR)
        self.write("b.ra", TWO_FUNCTIONS)
        other = self.write_script("llc", '[ "$1" = --version ] && echo "LLVM version 19.1.7"')
        for llc, cause in (("no-such-llc", "cannot run 'no-such-llc'"), (other, "LLVM 19.1.7")):
            report = self.compare("a.ll", "b.ra", "-a", "greedy", "--llc", llc, status=2)
            self.assertEqual(len(report["results"]), 2)
            self.assertIn(cause, report["errors"][0]["message"])
            self.assertIn(cause, self.ralab("import", "a.ll", "--llc", llc, status=2).stderr)

    def test_extra_arguments_reach_llc(self):
        done = self.ralab("compare", self.write("a.ll", RISCV_IR), "--llc-arg=-frob", status=2)
        self.assertIn("Unknown command line argument '-frob'", done.stderr)

    def test_shards_split_the_files(self):
        for name in "abc":
            self.write(f"in/{name}.ll", RISCV_IR)
        for part in (1, 2):
            self.ralab("compare", "in", "-a", "greedy", "--shard", f"{part}/2", "--json", part)
        self.ralab("merge", 2, 1, "--json", "all")
        self.assertEqual(untimed(self.read_report("all")),
                         untimed(self.compare("in", "-a", "greedy")))
