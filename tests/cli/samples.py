"""Small inputs whose best allocations are plain to see."""

HEADER = "ralab 1\ntarget riscv64\n"

# The arguments trade places, which takes three moves.
SWAP = """function {name} {{
  liveins: $x10, $x11
  %a:gpr = COPY $x10
  %b:gpr = COPY $x11
  $x10 = COPY %b
  $x11 = COPY %a
  RET $x10, $x11
}}
"""

# The sum can go straight to where it is returned.
ADD = """function {name} {{
  liveins: $x10, $x11
  %a:gpr = COPY $x10
  %b:gpr = COPY $x11
  %sum:gpr = ADD %a, %b
  $x10 = COPY %sum
  RET $x10
}}
"""

TWO_FUNCTIONS = HEADER + SWAP.format(name="swap") + ADD.format(name="add")

SECOND_ARGUMENT_IR = """define i64 @second(i64 %a, i64 %b) nounwind {
  ret i64 %b
}
"""

RISCV_IR = 'target triple = "riscv64-linux-gnu"\n' + SECOND_ARGUMENT_IR


def many(count):
    """Functions f0, f1 and so on, of which every other one is a swap."""
    return HEADER + "".join((ADD if n % 2 else SWAP).format(name=f"f{n}") for n in range(count))
