"""No command replaces one of its inputs, and no failed run replaces a good report."""

import json
import os

from harness import CLANG, ROOT, CommandTest, needs, needs_llvm
from samples import HEADER, RISCV_IR, SWAP, TWO_FUNCTIONS

TARGET = (ROOT / "src/target/builtin/riscv64.json").read_text()


class NoLostFiles(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("in.ra", HEADER + SWAP.format(name="swap"))

    def contents(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def assert_refused(self, *arguments, cause="input", **options):
        with self.subTest(arguments):
            before = self.contents()
            self.assertIn(cause, self.ralab(*arguments, status=2, **options).stderr)
            self.assertEqual(self.contents(), before)

    def test_no_output_option_takes_an_input_under_any_name(self):
        (self.folder / "link").symlink_to("in.ra")
        (self.folder / "here").symlink_to(".")
        os.link(self.folder / "in.ra", self.folder / "hard")
        for *command, option in (["alloc", "-o"], ["import", "-o"], ["view", "-o"], ["model", "-o"],
                                 ["explain", "--json"], ["export", "--format=dot", "-o"],
                                 ["reduce", "-c", "true", "-o"], ["compare", "--json"],
                                 ["compare", "--csv"], ["compare", "--markdown"]):
            for output in ("in.ra", "here/in.ra", "link", "hard"):
                self.assert_refused(*command, "in.ra", option, output)
        self.assert_refused("compare", ".", "--json", "link")
        with open(self.folder / "in.ra") as text:
            self.assert_refused("alloc", "-", "-o", "in.ra", stdin=text)

    def test_reports_are_inputs_too(self):
        self.ralab("compare", "in.ra", "-a", "greedy", "--json", "r.gp")
        self.assert_refused("merge", "r.gp", "--json", "./r.gp")
        self.assert_refused("diff", "r.gp", "r.gp", "--markdown", "r.gp")
        self.assert_refused("plot", "r.gp", "-o", "r.gp")
        (self.folder / "r.gp").rename(self.folder / "headline.gp")
        self.assert_refused("plot", "headline.gp", "--format=gp", "-o", "./")

    def test_an_input_in_the_output_folder(self):
        self.write("0-swap.dot", HEADER + SWAP.format(name="swap"))
        self.assert_refused("export", "0-swap.dot", "--folder", ".")

    def test_target_descriptions(self):
        self.write("sub/my target.json", TARGET)
        self.write("sub/a.ra", TWO_FUNCTIONS.replace("riscv64", '"my target.json"'))
        for command in (["alloc", "sub/a.ra"], ["compare", "sub"],
                        ["alloc", "in.ra", "-t", "sub/my target.json"],
                        ["gen", "-t", "sub/my target.json"]):
            self.assert_refused(*command, "-o", "sub/my target.json")

    def test_the_files_of_an_allocator(self):
        self.write("my script", "exit 1")
        for command in ("alloc", "compare"):
            self.assert_refused(command, "in.ra", "-a", "exec:sh 'my script'", "-o", "my script")

    def test_an_output_may_be_called_as_an_allocator_is(self):
        for _ in range(2):
            self.ralab("alloc", "in.ra", "-a", "greedy", "-o", "greedy")

    @needs_llvm
    @needs(CLANG)
    def test_what_llvm_reads(self):
        self.write("a.ll", RISCV_IR)
        self.assert_refused("import", "a.ll", "-o", "a.ll")
        self.write("my table.csv", "1, 2")
        self.write("a.c", 'int f(int i) { return (int[]){\n#include "my table.csv"\n}[i]; }')
        for command in ("import", "compare"):
            self.assert_refused(command, "a.c", "-t", "riscv64", "-o", "my table.csv")

    def test_two_outputs_are_not_one_file(self):
        self.assert_refused("compare", "in.ra", "--json", "r", "--csv", "./r", cause="two outputs")

    def test_the_journal_takes_no_other_files_place(self):
        self.write("r.json.resume", "my curriculum vitae")
        self.assert_refused("compare", "in.ra", "--json", "r.json", cause="something else")

    def test_a_run_without_results_keeps_the_old_report(self):
        outputs = ["--json", "r.json", "--csv", "r.csv", "--markdown", "r.md"]
        self.ralab("compare", "in.ra", "-a", "greedy", *outputs)
        self.write("bad.ra", "nonsense")
        (self.folder / "empty").mkdir()
        for inputs in (["typo.ra"], ["bad.ra"], ["empty"], ["in.ra", "--filter", "nothing"],
                       ["typo.ra", "--shard", "1/2"]):
            self.assert_refused("compare", *inputs, *outputs, cause="left as it was")
        self.ralab("compare", "bad.ra", "--json", "errors.json", status=2)
        self.assertEqual(len(json.loads((self.folder / "errors.json").read_text())["errors"]), 1)
        self.assert_refused("merge", "errors.json", *outputs, cause="left as it was")
