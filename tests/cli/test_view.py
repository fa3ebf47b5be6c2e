"""The page, as a user meets it in a browser."""

from browser import Browser
from harness import CORPUS, CommandTest, needs, needs_llvm
from samples import HEADER, RISCV_IR, TWO_FUNCTIONS, WITH_FORMS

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

# The accumulator goes round the loop under three names, and %other shares only its start.
LOOP = HEADER + """function loop {
bb.0:
  successors: bb.1
  %zero:gpr = ZERO
bb.1:
  successors: bb.1, bb.2
  %before:gpr = PHI %zero, bb.0, %after, bb.1
  %other:gpr = PHI %zero, bb.0, %fresh, bb.1
  %after:gpr = ACCUMULATE %before(tied-def 0)
  %fresh:gpr = SQUARE %other
bb.2:
  %after = INCREMENT %after
  STORE %after
}
"""


def long_function(count=3000, every=500):
    """Lines OP0, OP1 and so on, with a move before every so many."""
    body = "".join("+ move $x11 <- $x10\n" * (n % every == 100) + f"OP{n} $x10\n"
                   for n in range(count))
    return HEADER + f"function long allocated {{\nliveins: $x10\n{body}}}\n"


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
        self.assertIn("is in x10, x11, slot.0", page.texts("#tip")[0])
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
        self.assertIn("%t is in v1, v2, v3", page.texts("#tip")[0])
        self.assertNotEqual(page.value(painted), before)
        page.click(x, y + 9)
        page.point(5, 5)
        self.assertEqual(len(page.texts(".code .highlighted")), 2)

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

    def search(self, text):
        """The line that Enter goes to, and how many there are."""
        self.browser.press("/")
        self.browser.type(text)
        self.browser.press("Enter")
        self.browser.press("Escape")
        return self.browser.texts(".row.current"), self.browser.texts("#status")[0]

    def test_the_address_holds_the_place_and_the_selection(self):
        page = self.show(long_function() + GIVEN.removeprefix(HEADER))
        page.value("scroller.scrollTop = 18 * 1500")
        page.click(*page.centre(".row:nth-child(9) .value"))
        seen = page.texts(".row"), page.texts(".current, .highlighted"), page.texts("#details")
        self.assertIn("is in x10", seen[2][0])
        page.open(self.folder / "page.html", page.value("location.hash"))
        self.assertEqual(
            (page.texts(".row"), page.texts(".current, .highlighted"), page.texts("#details")),
            seen)

    def test_an_address_that_fits_nothing_still_opens(self):
        page = self.show(GIVEN)
        for fragment in ("#9", "#0&top=9.9.9.9&line=x&side=7&values=1",
                         "#0&values=99&line=7.0.0.0"):
            page.value(f"location.hash = {fragment!r}")
            self.assertIn("STORE", page.texts(".opcode"))

    def test_back_undoes_steps_and_changes_of_function(self):
        page = self.show(long_function() + GIVEN.removeprefix(HEADER))
        page.value("scroller.scrollTop = 18 * 1000")
        scrolled = page.texts(".row")
        page.press("n")
        stepped = page.texts(".row")
        page.value("location.hash = 1")
        self.assertIn("STORE", page.texts(".opcode"))
        page.back()
        self.assertEqual((page.texts(".row"), len(page.texts(".current"))), (stepped, 1))
        page.back()
        self.assertEqual((page.texts(".row"), page.texts(".current")), (scrolled, []))

    def test_steps_and_searches_start_from_what_is_in_sight(self):
        page = self.show(long_function())
        page.press("n")
        page.value("scroller.scrollTop = 18 * 1300")
        page.press("n")
        self.assertEqual(page.texts(".current + .row .opcode"), ["OP1600"])
        page.value("scroller.scrollTop = 18 * 900")
        page.press("p")
        self.assertEqual(page.texts(".current + .row .opcode"), ["OP600"])
        page.value("scroller.scrollTop = 18 * 2000")
        self.assertEqual(self.search("move")[1], "5 of 6")

    def test_search_finds_what_is_shown_and_members_of_tuples(self):
        self.show(TUPLE.replace("  RET", "  %u:vr@$v10 = VLE\n  RET"))
        for text, count in [("v1", 2), ("$v2", 2), ("v10", 1), ("%t[2]", 2), ("= vlseg3", 1),
                            ("bb.0", 1), ("VSSEG3 $v1…v3%t", 1), ("VL", 2), ('"VLE"', 1)]:
            self.assertRegex(self.search(text)[1], rf"of {count}\b", text)
        for text in ("v4", "%t[3]", '"VL"', "(.*"):
            self.assertEqual(self.search(text)[1], "There is no such line.", text)

    def test_search_for_a_name_finds_its_edits(self):
        self.show(GIVEN)
        self.assertIn("move", self.search("%a")[0][0])

    def test_a_value_is_followed_through_ties_merges_and_redefinitions(self):
        page = self.show(LOOP)
        page.click(*page.centre(".value", "%before"))
        opcodes = []
        for _ in range(12):
            page.press("]")
            opcodes += page.texts(".current .opcode")
        self.assertEqual(opcodes[:4], ["INCREMENT", "STORE", "ZERO", "ACCUMULATE"])
        self.assertEqual([text.split("%")[1] for text in page.texts(".instruction .related")],
                         ["zero", "after", "after", "after", "after"])

    def test_the_footer_is_whole_and_stays_while_the_pointer_moves(self):
        page = self.show(GIVEN.replace("ACCUMULATE", "ACCUMULATE_" * 120))
        page.press("n")
        details = page.texts("#details")
        page.point(*page.centre(".row.edit .value", "spill"))
        self.assertIn("Cause (call)", page.texts("#tip")[0])
        self.assertEqual(page.texts("#details"), details)
        self.assertGreater(len(details[0]), 1200)
        self.assertTrue(page.value("[document.querySelector('footer')].every(footer => "
                                   "footer.scrollHeight <= footer.clientHeight)"))

    def test_small_costs_show_beside_large_ones_and_add_up_to_totals(self):
        hot = GIVEN.replace("+ spill", "  successors: bb.1\nbb.1:\nfrequency: 100000\n+ spill")
        page = self.show(hot + GIVEN.removeprefix(HEADER).replace("given", "_Z4colds"))
        self.assertEqual(page.texts(".heading .cost"), ["cost 500,000.2"])
        self.assertEqual(page.texts(".chip"), ["call 500,000 in 2", "tie 0.2 in 1"])
        self.assertEqual(page.texts("#total"), ["total 500,005.4"])
        page.click(*page.centre("#total"))
        self.assertEqual(page.texts("#totals td"),
                         ["total", "500,005.4", "given", "500,000.2", "cold(short)", "5.2"])
        page.click(*page.centre("#totals a", "cold"))
        self.assertEqual(page.texts(".heading .cost"), ["cost 5.2"])

    def test_the_overview_snaps_to_an_edit_and_drags_beyond_its_edge(self):
        page = self.show(long_function())
        box = page.value("overview.getBoundingClientRect().toJSON()")
        x, y = box["x"] + 20, box["y"] + box["height"] * 1600 / 3000 + 4
        page.point(x, y)
        self.assertIn("move $x11 <- $x10", page.texts("#tip")[0])
        page.click(x, y)
        self.assertEqual(page.texts(".current + .row .opcode"), ["OP1600"])
        page.drag((x, y), (x - 300, box["bottom"]))
        self.assertIn("OP2999", page.texts(".opcode"))

    def test_amdgpu_rows_fit_and_the_phase_with_the_cost_opens(self):
        page = self.show((CORPUS / "gfx90a/mfma.ra").read_text(), "-a", "greedy,linear-scan")
        self.assertEqual(page.texts("#phases [aria-pressed=true]")[0].split()[0], "vgpr")
        self.assertRegex(self.search("V_MFMA")[0][0], r"^\$[av]\[\d+:\d+\]")
        self.assertEqual(page.value("view.sides.map(({code}) => "
                                    "code.scrollWidth - code.clientWidth)"),
                         [0, 0])
        page.click(*page.centre("#phases button", "sgpr"))
        self.assertEqual(page.texts("#files label"), ["sgpr"])

    def test_the_form_taken_is_shown_with_its_operands_and_its_cost(self):
        page = self.show(WITH_FORMS)
        self.assertEqual(page.texts(".instruction")[2:4],
                         ["$x12%sum = ADD $x12%a^, [slot.0]%b",
                          "$x13%less = PREFIXED_NEG $x12%sum form 1"])
        self.assertIn("forms 4.2 in 2", page.texts(".chip"))
        page.point(*page.centre(".value", "[slot.0]"))
        self.assertIn("%b is in x11, slot.0", page.texts("#tip")[0])
        for said in ("spill", "Another form saves it: ADD, as ADD3", "memory cost 4.",
                     "form 0: NEG _, _(tied-def 0)\nTaken, form 1: PREFIXED_NEG _, _ moves 1"):
            page.press("n")
            self.assertIn(said, page.texts("#details")[0])

    def test_edits_show_their_variable_and_source_line(self):
        page = self.show(GIVEN.replace("+ move", '!variable %a "<total>"\n'
                                       '!line "lib/v.h" 8 in "a.c" 12\n+ move')
                         .replace("  STORE", '!line "a.c" 120\n  STORE'))
        self.assertEqual(page.texts(".row.edit")[0], "move $x12 <- $x10 tie <total> v.h:8")
        page.press("n")
        self.assertIn("carries <total>.\nAt lib/v.h:8, inlined at a.c:12",
                      page.texts("#details")[0])
        self.assertEqual(self.search("a.c:12")[1], "2 of 2")

    @needs_llvm
    def test_llvm_beside_ours(self):
        page = self.show(RISCV_IR, "-a", "greedy,llvm-greedy", name="in.ll")
        self.assertEqual(page.texts(".tag.cause"), ["abi", "abi"])
