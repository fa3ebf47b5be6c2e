"""The sweep of LLVM's tests, on a few in their style."""

import sys

from harness import ROOT, CommandTest, needs_llvm

ADD = "define TYPE @f(TYPE %a) { %b = add TYPE %a, %a\n ret TYPE %b }\n"
TESTS = {
    "RISCV/add.ll": "; RUN: sed s/TYPE/i32/g %s | llc -mtriple=riscv32 \\\n"
                    "; RUN:   -stop-after finalize-isel -o - | FileCheck %s\n"
                    "; RUN: sed s/TYPE/i32/g %s | llc --mtriple riscv32 | FileCheck %s\n"
                    "; RUN: llc -mtriple=riscv64 < %s\n"
                    "; RUN: not llc -mtriple=riscv64 < %s\n" + ADD,
    "AArch64/crash.ll": "; RUN: llc -mtriple=aarch64 < %s\n",
    "AMDGPU/manager.ll": "; RUN: llc -mtriple=amdgcn -enable-new-pm < %s\n",
}


@needs_llvm
class Sweep(CommandTest):
    def sweep(self, *options, status):
        for name, text in TESTS.items():
            self.write(name, text)
        return self.run_program(sys.executable, ROOT / "tests/sweep/codegen.py", "--tests=.",
                                "--results=results.jsonl", *options, status=status).stdout

    def test_lines_are_counted_and_not_run_twice(self):
        output = self.sweep("--only=RISCV", status=0)
        self.assertRegex(output, r"RISCV +1 +0 +0 +1\n")
        for reason in ("repeats another line", "expects llc to fail", "is a crash"):
            self.assertIn(f"1 lines left out, as each {reason}", output)
        self.assertIn("ran 0 jobs", self.sweep("--only=RISCV", status=0))

    def test_a_failure_fails_the_sweep_until_a_retry_passes(self):
        output = self.sweep("--only=RISCV", "--allocator=missing", status=1)
        self.assertIn("1 failed on RISCV", output)
        self.assertIn("ran 1 jobs", self.sweep("--only=RISCV", "--retry", status=0))

    def test_too_many_refusals_fail_the_sweep(self):
        self.assertIn("0 failed and 1 were refused (50.00%)", self.sweep(status=1))
