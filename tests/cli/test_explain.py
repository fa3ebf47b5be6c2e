import json

from harness import CORPUS, ROOT, CommandTest, needs_llvm
from samples import WITH_FORMS

HEADER = "ralab 1\ntarget riscv64\n"
LIVE_TIE = HEADER + """function f {
  %a:vr = DEF
  %b:vr = MADD %a(tied-def 0)
  USE %a, %b
}
"""


class Explain(CommandTest):
    def explain(self, *arguments, **options):
        return json.loads(self.ralab("explain", *arguments, "--json", "-", **options).stdout)[
            "results"]

    def test_the_text_gives_the_edit_its_cost_its_verdict_and_its_cause(self):
        text = self.ralab("explain", self.write("a.ra", LIVE_TIE), "--ilp").stdout
        self.assertRegex(text, r"move \$v\d+ <- \$v\d+: cost 0.2, forced\n +tie: MADD overwrites")

    def test_the_costs_of_the_edits_add_up_on_the_corpus(self):
        for path in (CORPUS / "ppc64le" / "mma.ra", CORPUS / "aarch64" / "scalar.ra"):
            rows = self.explain(path, "-a", "linear-scan")
            self.assertTrue(any(row["edits"] for row in rows))
            for row in rows:
                by_cause = sum(cause["cost"] for cause in row["causes"].values())
                self.assertAlmostEqual(by_cause + row["other_cost"], row["cost"], places=3)
                self.assertNotIn("unused", row["causes"])

    def test_forms_have_their_costs_and_say_what_they_would_save(self):
        [row] = self.explain(self.write("a.ra", WITH_FORMS))
        self.assertEqual([(form["opcode"], form["cost"]) for form in row["forms"]],
                         [("ADD", 4), ("PREFIXED_NEG", 0.2)])
        self.assertEqual((row["cost"], row["other_cost"]), (5.4, 0))
        self.assertEqual([edit.get("other_form", {}).get("form") for edit in row["edits"]],
                         [None, 1])
        text = self.ralab("explain", "a.ra").stdout
        self.assertIn("another form saves it: ADD, as ADD3 (form 1), could read %a from $x10", text)
        self.assertIn("cost 0.2 as PREFIXED_NEG", text)

    def test_without_forms_an_instruction_still_pays_for_not_being_its_cheapest(self):
        self.write("a.ra", LIVE_TIE.replace("  USE", "    | UNTIED _, _ moves -1\n  USE"))
        [row] = self.explain("a.ra", "--what-if", "no-forms", "-a", "ilp")
        self.assertEqual((row["real_cost"], row["cost"]), (0, 0.4))
        self.assertAlmostEqual(row["best"]["lower_bound"], 0.4)
        self.assertIn("UNTIED", row["edits"][0]["other_form"]["reason"])

    def test_a_stored_allocation_is_explained_as_it_is(self):
        self.ralab("alloc", self.write("a.ra", LIVE_TIE), "-a", "linear-scan", "-o", "b.ra")
        [row] = self.explain("b.ra")
        self.assertEqual((row["allocator"], list(row["causes"])), ("stored", ["tie"]))

    def test_a_what_if_is_marked_and_priced(self):
        [row] = self.explain(self.write("a.ra", LIVE_TIE), "--what-if", "no-ties")
        self.assertEqual((row["relaxed"], row["cost"], row["real_cost"]), ("no-ties", 0, 0.2))

    def test_compare_adds_a_relaxed_row_beside_the_real_one(self):
        report = self.compare(self.write("a.ra", LIVE_TIE), "-a", "ilp", "--what-if", "no-ties")
        self.assertEqual([(row["allocator"], row.get("relaxed"), row["copies"])
                          for row in report["results"]],
                         [("ilp", None, 1), ("ilp if no-ties", "no-ties", 0)])

    def test_a_relaxed_allocation_cannot_be_emitted(self):
        self.ralab("alloc", self.write("a.ra", LIVE_TIE), "--what-if", "no-ties", status=2)

    def test_bad_what_ifs_are_refused_and_leave_no_file(self):
        path = self.write("a.ra", LIVE_TIE)
        for switch, cause in [("no-tie", "is not a what-if"), ("registers=0", "needs a number"),
                              ("widen=nothing", "has no class 'nothing'")]:
            done = self.ralab("explain", path, "--what-if", switch, "--json", "out.json", status=2)
            self.assertIn(cause, done.stderr)
            self.assertFalse((self.folder / "out.json").exists())
        done = self.ralab("explain", path, "-a", "llvm-greedy", "--what-if", "no-ties", status=2)
        self.assertIn("only the real constraints", done.stderr)

    @needs_llvm
    def test_what_is_avoidable_in_llvms_code_is_its_gap_to_the_optimum(self):
        path = ROOT / "studies" / "nested-reg-sequence" / "ppc_stock_ir.ll"
        rows = self.explain(path, "-a", "llvm-greedy", "--ilp")
        self.assertEqual([round(row["cost"] / 0.2) for row in rows], [7, 5, 0])
        for row, least in zip(rows, [4, 2, 0]):
            self.assertTrue(row["best"]["optimal"])
            self.assertAlmostEqual(sum(edit["avoidable_cost"] for edit in row["edits"]),
                                   row["cost"] - 0.2 * least)
