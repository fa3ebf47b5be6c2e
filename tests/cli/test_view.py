"""The page, as a user meets it in a browser."""

from browser import Browser
from harness import CommandTest, needs, needs_llvm
from samples import HEADER, RISCV_IR, TWO_FUNCTIONS

# %a is still needed after the tied addition, and %b must outlive a call.
GIVEN = HEADER + """function given allocated {
  clobber call: keeps none
  liveins: $x10, $x11
  %a:gpr = COPY $x10
  %b:gpr = COPY $x11
+ move $x12 <- $x10
  %sum:gpr@$x12 = ACCUMULATE %a@$x12(tied-def 0)
  STORE %sum@$x12, %a@$x10
+ spill slot.0 <- $x11
  CALL clobber(call)
+ reload $x10 <- slot.0
  $x10 = COPY %b
  RET $x10
}
"""

TUPLE = HEADER + """function segments allocated {
  %t:vrn3m1@$v1_v2_v3 = VLSEG3
  VSSEG3 %t@$v1_v2_v3
  RET
}
"""


@needs("chromium")
class Page(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def show(self, text, *arguments, name="in.ra", status=0):
        self.ralab("view", self.write(name, text), "-o", "page.html", *arguments, status=status)
        self.browser.open(self.folder / "page.html")
        return self.browser

    def tearDown(self):
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])
        self.assertEqual(len(self.browser.seen("Network.requestWillBeSent")), 1)

    def test_edits_come_with_their_causes(self):
        page = self.show(GIVEN)
        self.assertEqual(page.texts(".tag.cause"), ["tie", "call", "call"])
        page.press("n")
        self.assertIn("move $x12 <- $x10", page.texts(".row.current")[0])
        self.assertIn("costs 0.2. Cause (tie)", page.texts("#details")[0])

    def test_a_value_under_the_pointer_is_followed_through_edits_and_across_sides(self):
        page = self.show(GIVEN, "-a", "given,greedy")
        self.assertEqual(page.texts(".heading strong"), ["given", "greedy"])
        page.point(*page.centre(".row.edit .value", "spill"))
        self.assertIn("is in x10, x11, slot.0", page.texts("#details")[0])
        marked = page.texts(".body:nth-child(2) .highlighted")
        self.assertEqual([text.split()[0] for text in marked], ["$x11", "spill", "reload", "$x10"])
        self.assertTrue(page.texts(".body:nth-child(4) .highlighted"))

    def test_sides_keep_their_instructions_level(self):
        page = self.show(TWO_FUNCTIONS, "-a", "greedy", "-a", "exec:echo '{\"lanes\": []}'")
        tops = page.value("[...document.querySelectorAll('.opcode')].filter(n => n.textContent == "
                          "'RET').map(n => n.getBoundingClientRect().top)")
        self.assertEqual(tops, [tops[0]] * 2)

    def test_a_tuple_is_one_block_that_answers_to_the_pointer(self):
        page = self.show(TUPLE)
        self.assertEqual(page.value("view.sides[0].blocks.map(b => [b.name, b.values.length])"),
                         [["%t", 3]])
        x, _ = page.centre(".chart canvas")
        _, y = page.centre(".row", "VLSEG3")
        painted = "view.sides[0].canvas.toDataURL()"
        before = page.value(painted)
        page.point(x, y + 9)
        self.assertIn("%t is in v1, v2, v3", page.texts("#details")[0])
        self.assertNotEqual(page.value(painted), before)
        page.click(x, y + 9)
        page.point(5, 5)
        self.assertEqual(len(page.texts(".highlighted")), 2)

    def test_it_opens_at_a_violation(self):
        page = self.show(GIVEN.replace("+ move $x12 <- $x10\n", ""), status=1)
        self.assertIn("ACCUMULATE", page.texts(".row.violated.current")[0])
        self.assertIn("Violation", page.texts("#details")[0])

    def test_malformed_and_missing_allocations_still_show_the_code(self):
        page = self.show(GIVEN.replace("%sum@$x12,", "%sum,"), "-a", "given,exec:exit 3", status=1)
        self.assertIn("malformed", page.texts(".tag.violation"))
        self.assertIn("exited with status 3", page.texts(".failure")[1])
        self.assertEqual(page.texts(".opcode").count("STORE"), 2)

    def test_another_function_can_be_chosen(self):
        page = self.show(TWO_FUNCTIONS)
        page.value("location.hash = 1")
        self.assertIn("ADD", page.texts(".opcode"))

    def test_names_stay_text(self):
        name = "</script><img src=x onerror=alert(1)><!--<script>é"
        page = self.show(GIVEN.replace("function given", f'function "{name}"')
                         .replace("STORE", f'"{name}"').replace("%sum", f'%"{name}"'))
        self.assertIn(name, page.texts(".opcode"))
        self.assertIn(name, page.value("document.title"))
        self.assertEqual(page.value("document.images.length"), 0)

    def test_five_thousand_instructions_draw_only_what_is_in_sight(self):
        body = "".join(f"%v{n}:gpr = ADD %v{n - 1}, %v{n - 40}\n" if n >= 40
                       else f"%v{n}:gpr = LOAD\n" for n in range(5000))
        page = self.show(HEADER + f"function long {{\n{body}LAST %v4999\n}}\n",
                         "-a", "greedy,linear-scan")
        page.value("scroller.scrollTop = scroller.scrollHeight")
        self.assertEqual(page.texts(".opcode").count("LAST"), 2)
        self.assertLess(len(page.texts(".row")), 120)
        self.assertLess(page.centre(".opcode", "LAST")[1], page.centre("#details")[1] - 33)

    @needs_llvm
    def test_llvm_beside_ours(self):
        page = self.show(RISCV_IR, "-a", "greedy,llvm-greedy", name="in.ll")
        self.assertEqual(page.texts(".tag.cause"), ["abi", "abi"])
