import json

from harness import LLC, ROOT, CommandTest, needs_llvm

STUDIES = ["nested-reg-sequence", "tied-passthru", "half-copies", "vcc-carry", "movprfx"]


def column(report, title, heading):
    [table] = [table for table in report["tables"] if title in table["title"]]
    return [row[table["columns"].index(heading)] for row in table["rows"]]


class Studies(CommandTest):
    def repro(self, name, *arguments, **options):
        return json.loads(self.ralab("repro", name, *arguments, "--json", "-", **options).stdout)

    def test_they_are_listed_and_others_are_refused(self):
        self.assertEqual([line.split()[0] for line in self.ralab("repro").stdout.splitlines()],
                         STUDIES)
        self.ralab("repro", "nothing", status=2)
        self.ralab("repro", "movprfx", "--sweep", status=2)

    def test_without_llc_it_says_so_and_leaves_the_verifier_open(self):
        text = self.ralab("repro", "nested-reg-sequence", "--llc", "./no-llc").stdout
        self.assertIn("computed from stored imports", text)
        self.assertRegex(text, "needs llc +llc's verifier aborts")
        self.assertIn("Wrong on purpose", text)
        self.assertTrue(text.endswith("The problem reproduces.\n"))

    def test_nested_reg_sequence(self):
        report = self.repro("nested-reg-sequence", "--stored", "--sweep")
        self.assertEqual(column(report, "(a, b, b, b)", "llvm-greedy")[3:], [9, 4])
        self.assertEqual(column(report, "(a, b, b, b)", "greedy"), [4] * 5)
        self.assertEqual(column(report, "plain IR", "greedy"), [4, 2, 0])
        patterns = column(report, "each pattern", "lanes")
        self.assertEqual(len(set(patterns)), 51)
        self.assertEqual(column(report, "each pattern", "greedy on SSA"),
                         [4 - pattern.count("_") for pattern in patterns])

    def test_tied_passthru(self):
        report = self.repro("tied-passthru", "--stored")
        self.assertEqual(column(report, "each passthru", "ilp"), [0, 2, 2, 0])
        self.assertEqual(column(report, "vector length", "ties block demand"), [2, 2])
        self.assertEqual(column(report, "vector length", "demand flows through"), [1, 2])
        self.assertEqual(column(report, "vmacc and vmadd", "greedy")[0], 0)
        self.assertEqual(column(report, "vmacc and vmadd", "ilp if no-forms")[0], 2)

    def test_half_copies(self):
        report = self.repro("half-copies", "--stored")
        self.assertEqual(column(report, "halves", "in two steps"), [2, 2, 2, 2, 1, 4, 2] * 3)
        for allocator in ("linear-scan", "greedy", "ilp"):
            self.assertEqual(column(report, "halves", allocator), [1] * 21)

    def test_vcc_carry(self):
        report = self.repro("vcc-carry", "--stored")
        self.assertEqual(column(report, "One add", "instructions"), [2, 3, 4, 3] * 2)
        self.assertEqual(column(report, "LLVM's", "instructions")[:6], [2, 4, 4, 3, 6, 3])
        self.assertEqual(column(report, "both forms", "greedy"), ["VCC", "any"] * 2)

    def test_movprfx(self):
        report = self.repro("movprfx", "--stored")
        self.assertEqual(column(report, "each constraint", "ilp")[:4], [0, 1, 1, 1])
        self.assertEqual(column(report, "LLVM's", "llvm-greedy")[3:], [1, 0, 0, 0, 0, 0])
        self.assertEqual(column(report, "multiply-add", "greedy"),
                         ["fmla", "fmad", "movprfx, fmla"])

    @needs_llvm
    def test_the_real_llc_confirms_every_finding_and_the_stored_imports(self):
        for name in STUDIES:
            with self.subTest(name):
                fresh = self.folder / name
                fresh.mkdir()
                report = self.repro(name, "--store", fresh)
                self.assertEqual({finding["holds"] for finding in report["findings"]}, {True})
                for path in fresh.iterdir():
                    stored = ROOT / "studies" / name / "stored" / path.name
                    self.assertEqual(path.read_text(), stored.read_text(),
                                     f"renew it with `ralab repro {name} --store {stored.parent}`")

    @needs_llvm
    def test_an_llc_without_the_problem_does_not_reproduce_it(self):
        fixed = self.write_script("llc", f'exec {LLC} ' '"${@/+use-experimental-*/+sve2p2}"')
        text = self.ralab("repro", "movprfx", "--llc", fixed, status=1).stdout
        self.assertRegex(text, "FAILS +LLVM pays that copy")
        self.assertIn("does not reproduce", text)
