import resource

from harness import RALAB, CommandTest
from samples import ADD, HEADER, TWO_FUNCTIONS, many


class BadInput(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("good.ra", TWO_FUNCTIONS)

    def refused(self, *arguments, **options):
        return self.ralab(*arguments, status=2, **options).stderr

    def test_bad_files_are_named_with_their_cause_and_the_rest_go_on(self):
        for contents, place in (("", r"bad\.ra"), (TWO_FUNCTIONS[:90], r"bad\.ra:\d+:\d+"),
                                (bytes(range(256)) * 9, r"bad\.ra:1:1"),
                                (TWO_FUNCTIONS.replace("riscv64", "z80"), r"bad\.ra:2:8")):
            with self.subTest(contents=contents[:20]):
                self.write("bad.ra", contents)
                report = self.compare("bad.ra", "good.ra", "-a", "greedy", status=2)
                self.assertEqual([row["file"] for row in report["results"]], ["good.ra"] * 2)
                self.assertEqual(len(report["errors"]), 1)
                self.assertRegex(report["errors"][0]["message"], place + r".*: error: \w")
                for command in ("alloc", "import", "check"):
                    self.assertRegex(self.refused(command, "bad.ra"), place + r".*: error: \w")

    def test_a_bad_function_spares_the_others_in_its_file(self):
        self.write("a.ra", TWO_FUNCTIONS.replace("%b:gpr", "%b:nope", 1) + ADD.format(name="last"))
        report = self.compare("a.ra", "-a", "greedy", status=2)
        self.assertEqual([row["function"] for row in report["results"]], ["add", "last"])
        self.assertRegex(report["errors"][0]["message"], r"^a\.ra:6:\d+: error: .*nope")

    def test_files_as_people_save_them(self):
        clean = self.ralab("alloc", "good.ra").stdout
        saved = "\ufeff" + TWO_FUNCTIONS.replace("  ", "\t").replace("\n", " \r\n\r\n").rstrip()
        self.assertEqual(self.ralab("alloc", self.write("saved.ra", saved)).stdout, clean)
        self.assertEqual(len(self.compare("saved.ra", "-a", "greedy")["results"]), 2)

    def test_missing_files_and_empty_folders(self):
        (self.folder / "empty").mkdir()
        self.assertIn("nope.ra: error: cannot read: No such", self.refused("compare", "nope.ra"))
        self.assertIn("empty: error: it holds no", self.refused("compare", "empty"))
        self.assertIn("Is a directory", self.refused("alloc", "empty"))

    def test_usage(self):
        for arguments, cause in (
                (["frobnicate"], "not a command"), (["compare"], "needs PATH"),
                (["alloc", "a", "b"], "'b' is one argument too many"),
                (["compare", "good.ra", "--frob"], "unknown option '--frob'"),
                (["compare", "good.ra", "--json"], "--json needs a value"),
                (["compare", "good.ra", "-j", "-1"], "a whole number"),
                (["compare", "good.ra", "--time-limit", "nan"], "a number"),
                (["compare", "good.ra", "--shard", "0/2"], "from 1 to N"),
                (["compare", "good.ra", "-a", "best"], "unknown allocator 'best'"),
                (["compare", "good.ra", "-a", "llvm-greedy"], "runs inside llc"),
                (["compare", "good.ra", "--target", "z80"], "z80"),
                (["compare", "good.ra", "--filter", "("], "--filter '('"),
                (["import", "good.ra", "--stage", "late"], "coalesced|ssa")):
            with self.subTest(arguments=arguments):
                self.assertIn(cause, self.refused(*arguments))

    def test_an_unwritable_output_is_found_before_any_work(self):
        message = self.refused("compare", "good.ra", "-a", "exec:touch ran", "--json", "no/r.json")
        self.assertIn("no/r.json: error: cannot write", message)
        self.assertEqual(self.files(), ["good.ra"])

    def test_a_full_disk(self):
        self.assertIn("No space left", self.refused("alloc", "good.ra", "-o", "/dev/full"))
        done = self.run_program("bash", "-c", '"$0" alloc good.ra >/dev/full', RALAB, status=2)
        self.assertIn("No space left", done.stderr)

    def test_a_disk_that_fills_up_keeps_the_old_output(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

        self.write("good.ra", many(200))
        old = self.write("out", "old")
        self.assertIn("cannot write", self.refused("alloc", "good.ra", "-o", old, preexec_fn=limit))
        self.assertEqual(self.files(), ["good.ra", "out"])
        arguments = ("compare", "good.ra", "-a", "greedy", "--json", old)
        self.assertIn("cannot write", self.refused(*arguments, preexec_fn=limit))
        self.assertEqual(old.read_text(), "old")
        self.assertIn("resuming", self.ralab(*arguments).stderr)
        self.assertEqual(len(self.read_report("out")["results"]), 200)

    def test_bad_input_keeps_the_old_output(self):
        old = self.write("out.ra", "old")
        self.refused("alloc", self.write("bad.ra", HEADER + "function {"), "-o", old)
        self.assertEqual((self.files(), old.read_text()), (["bad.ra", "good.ra", "out.ra"], "old"))

    def test_a_report_does_not_replace_an_input(self):
        self.assertIn("input", self.refused("compare", "--json", "good.ra", "."))
        self.assertEqual((self.folder / "good.ra").read_text(), TWO_FUNCTIONS)

    def test_an_output_is_written_through_a_link(self):
        (self.folder / "link").symlink_to(self.write("real", "old"))
        self.ralab("alloc", "good.ra", "-o", "link")
        self.assertIn("allocated", (self.folder / "real").read_text())
