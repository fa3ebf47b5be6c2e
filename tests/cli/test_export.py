"""Graphs and liveness for other tools."""

import json
import re

from harness import CommandTest, needs
from samples import HEADER, TWO_FUNCTIONS

# Values 0 to 3 are %p, %a, %b and %c. %a and %b make a pair, and %c takes the register of %a.
PAIR = HEADER + """function pair {
  %p:gpr = ADDRESS
  %a:vr = LOAD %p
  %b:vr = LOAD %p
  %t:vrn2m1 = REG_SEQUENCE %a, sub_vrm1_0, %b, sub_vrm1_1
  STORE2 %t, %p
  STORE2 %t, %p
  %c:vr = NEGATE %a(tied-def 0)
  RET %c, %b
}
"""

LOOP = HEADER + """function loop {
bb.0:
  successors: bb.1
  %n:gpr = LOAD
  %start:gpr = LOAD
bb.1:
  successors: bb.1, bb.2
  %i:gpr = PHI %start, bb.0, %next, bb.1
  %next:gpr = ADDI %i
  BNE %next, %n, bb.1
bb.2:
  RET
}
"""


class Export(CommandTest):
    def export(self, text, *arguments, **options):
        return self.ralab("export", self.write("in.ra", text), *arguments, **options).stdout

    def test_dot_has_interference_and_summed_affinities(self):
        dot = self.export(PAIR)
        self.assertEqual(re.findall(r"(v\d -- v\d);", dot), ["v1 -- v2", "v2 -- v3"])
        self.assertIn('v1 -- v2 [affinity=tuple, offset=1, frequency="2"', dot)
        self.assertIn('v3 -- v1 [affinity=tie, offset=0, frequency="1"', dot)

    def test_dimacs_numbers_one_register_file_from_1(self):
        lines = self.export(PAIR, "--format", "dimacs", "--register-file", "vr").splitlines()
        self.assertEqual([line for line in lines if line[0] != "c"],
                         ["p edge 3 2", "e 1 2", "e 2 3"])
        self.assertIn('c value 1 1 vr 1 "%a"', lines)
        self.assertIn("c affinity 1 2 1 2 tuple", lines)

    def test_liveness_and_pressure_follow_a_loop(self):
        self.export(LOOP, "-o", "out.json")
        function, = json.loads((self.folder / "out.json").read_text())
        names = [value["name"] for value in function["values"]]
        loop = function["blocks"][1]
        self.assertEqual({names[v] for v in loop["live_in"]}, {"%n", "%i"})
        self.assertEqual({names[v] for v in loop["live_out"]}, {"%n", "%next"})
        self.assertEqual([step["pressure"][0] for step in function["steps"] if step["opcode"]],
                         [1, 2, 2, 2, 0])
        self.assertEqual([file["max_pressure"] for file in function["files"]], [2, 0, 0])

    def test_a_format_for_one_function_needs_a_choice_or_a_folder(self):
        self.export(TWO_FUNCTIONS, "-o", "both.col", status=2)
        self.export(TWO_FUNCTIONS, "-o", "picture.svg", status=2)
        self.assertEqual(self.files(), ["in.ra"])
        one = self.export(TWO_FUNCTIONS, "--format=dimacs", "--filter", "add")
        self.assertEqual(one.count("\np "), 1)
        self.export(TWO_FUNCTIONS.replace("swap", '"../swap"'), "--format=dimacs", "--folder=all")
        self.assertEqual(sorted(path.name for path in (self.folder / "all").iterdir()),
                         ["0-___swap.col", "1-add.col"])

    @needs("dot")
    def test_graphviz_reads_names_as_text(self):
        self.export(PAIR.replace("%a", r'%"a\" -- x; \\N"'), "-o", "pair.dot")
        drawn = self.run_program("dot", "-Tsvg", "pair.dot").stdout
        self.assertEqual(drawn.count('class="node"'), 4)
        self.assertIn(r"x; \N</text>", drawn)
