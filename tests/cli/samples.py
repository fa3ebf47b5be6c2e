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

# The addition pays a move for its tie and reads from memory, and the negation a move for its form.
WITH_FORMS = HEADER + """function forms allocated {
  %a:gpr@$x10 = LOAD
  %b:gpr@$x11 = LOAD
+ spill slot.0 <- $x11
+ move $x12 <- $x10
  %sum:gpr@$x12 = ADD %a@$x12(tied-def 0), or-memory %b@slot.0
    | ADD3 _, _, or-memory _
  %less:gpr@$x13 = NEG %sum@$x12(tied-def 0)
    |> PREFIXED_NEG _, _ moves 1
  STORE %less@$x13, %a@$x10
}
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
