"""The meter's cost, on code whose saves can be counted by hand, and compare's agreement with it."""
import json

from harness import BUILD, CommandTest, needs_llvm

TRIPLE = 'target triple = "riscv64-unknown-linux-gnu"\ndeclare void @g()\n'
ACROSS_A_CALL = TRIPLE + """
define i64 @f(i64 %x) nounwind {
  call void @g()
  ret i64 %x
}
"""
# One call in four makes a call. Both ways to the return need the frame, so LLVM splits the return.
EARLY_EXIT = TRIPLE + """
define void @f(i1 %work, ptr %p) nounwind {
  br i1 %work, label %first, label %exit, !prof !{!"branch_weights", i32 1, i32 3}
first:
  %again = call i1 @h()
  br i1 %again, label %second, label %exit
second:
  call void @g()
  br label %after
after:
  call void asm sideeffect "nop", ""()
  br label %exit
exit:
  ret void
}
declare i1 @h()
"""


@needs_llvm
class Meter(CommandTest):
    def measure(self, text, prologues):
        """Also checks that compare charges the same, but for two steps of the stack pointer."""
        self.write("f.ll", text)
        done = self.run_program("llc-22", "-O2", "-load", BUILD / "ralab-meter.so", "f.ll",
                                "-o", "f.s")
        reading = json.loads(done.stdout)
        row, = self.compare("f.ll", "-a", "llvm-greedy",
                            "--llc-arg=-ralab-frequencies=llvm")["results"]
        self.assertAlmostEqual(row["cost"] + row["base_cost"] + prologues * 0.4, reading["cost"], 2)
        return reading

    def test_two_saves_two_restores_and_two_moves(self):
        reading = self.measure(ACROSS_A_CALL, 1)
        self.assertEqual([reading[name] for name in ("spills", "reloads", "moves")], [2, 2, 2])
        self.assertAlmostEqual(reading["cost"], 2 * 1 + 2 * 4 + 4 * 0.2)

    def test_a_sunk_prologue_and_its_epilogue_run_as_seldom(self):
        reading = self.measure(EARLY_EXIT, 0.25)
        self.assertAlmostEqual(reading["spills"], 0.25, 3)
        self.assertAlmostEqual(reading["reloads"], 0.25, 3)
