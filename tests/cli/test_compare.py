import csv
import os
import pty
import re
import subprocess

from harness import CORPUS, RALAB, CommandTest, needs, untimed
from samples import ADD, HEADER, SWAP, TWO_FUNCTIONS, many


def names(report):
    return [row["function"] for row in report["results"]]


class Compare(CommandTest):
    def test_three_allocators_run_by_default_and_meet_the_bound(self):
        self.write("a.ra", TWO_FUNCTIONS)
        rows = self.compare("a.ra", "--time-limit", 30)["results"]
        self.assertEqual(
            [(row["function"], row["allocator"], row["status"], row["copies"]) for row in rows],
            [(function, allocator, "ok", copies) for function, copies in (("swap", 3), ("add", 0))
             for allocator in ("greedy", "linear-scan", "ilp")])
        self.assertAlmostEqual(rows[2]["lower_bound"], 0.6)
        self.assertEqual([row["gap"] for row in rows], [0] * 6)

    def test_table_has_sums_and_ratios(self):
        self.write("a.ra", TWO_FUNCTIONS)
        table = self.ralab("compare", "a.ra", "-a", "greedy,linear-scan", "-b", "linear-scan")
        self.assertRegex(table.stdout, r"riscv64: 2 functions.* to linear-scan")
        self.assertRegex(table.stdout, r"greedy +3 +0 +0 +0 +0\.6 +[\d.]+ +1\.000 +1\.000")

    def test_report_records_options_and_weights(self):
        self.write("a.ra", TWO_FUNCTIONS)
        report = self.compare("a.ra", "-a", "greedy", "--weights", "move=1", "--filter", "^s")
        self.assertEqual(report["weights"]["move"], 1)
        self.assertEqual(report["options"]["filter"], "^s")
        self.assertEqual(f"ralab {report['versions']['ralab']}\n", self.ralab("--version").stdout)
        self.assertEqual([row["cost"] for row in report["results"]], [3])

    def test_results_are_the_same_with_any_number_of_jobs(self):
        reports = [untimed(self.compare(CORPUS, "-a", "greedy,linear-scan", "-j", jobs))
                   for jobs in (1, 7)]
        self.assertGreaterEqual(len(reports[0]["results"]), 200)
        self.assertEqual(reports[0], reports[1])

    def test_folders_are_searched_in_order_and_each_file_counts_once(self):
        for name in ("d/b.ra", "d/a/deep.ra", "d/.hidden/x.ra", "d/notes.txt", "d/src/x.ra",
                     "d/a/old1.ra"):
            self.write(name, HEADER + ADD.format(name="f"))
        self.write("d/.ralabignore", "src/\r\n\r\n*/old?.ra")
        (self.folder / "d/loop").symlink_to(self.folder / "d")
        rows = self.compare("d/", "d/b.ra", "-a", "greedy")["results"]
        self.assertEqual([row["file"] for row in rows], ["d/a/deep.ra", "d/b.ra"])

    def test_standard_input(self):
        self.assertEqual(names(self.compare("-", "-a", "greedy", input=TWO_FUNCTIONS)),
                         ["swap", "add"])

    def test_size_limits(self):
        self.write("a.ra", HEADER + SWAP.format(name="large") + "function small {\n RET\n}\n")
        self.assertEqual(names(self.compare("a.ra", "-a", "greedy", "--max-size", 2)), ["small"])
        self.assertEqual(names(self.compare("a.ra", "-a", "greedy", "--min-size", 2)), ["large"])

    def test_sample_depends_on_its_seed_but_not_on_the_folder(self):
        self.write("a.ra", many(400))
        self.write("elsewhere/a.ra", many(400))
        first, moved, other = (
            names(self.compare(path, "-a", "greedy", "--sample", 0.25, "--seed", seed))
            for path, seed in (("a.ra", 1), ("elsewhere", 1), ("a.ra", 2)))
        self.assertEqual(first, moved)
        self.assertLess(abs(len(first) - 100), 30)
        self.assertLess(len(set(first) & set(other)), 50)

    def test_selecting_nothing_is_no_success(self):
        self.write("a.ra", TWO_FUNCTIONS)
        done = self.ralab("compare", "a.ra", "--filter", "zzz", status=2)
        self.assertIn("no function", done.stderr)

    def test_names_stay_intact_and_stay_text(self):
        file, function = "-ключ \"a\" 'b' $(c).ra", '=関数|<b>, "x"'
        self.write(file, HEADER + ADD.format(name='"=関数|<b>, \\"x\\""'))
        self.ralab("compare", "-a", "greedy", "-o", "r.json", "-o", "r.csv", "--", file)
        row, = self.read_report("r.json")["results"]
        self.assertEqual((row["file"], row["function"]), (file, function))
        with open(self.folder / "r.csv", newline="", encoding="utf-8") as sheet:
            row, = csv.DictReader(sheet)
        self.assertEqual((row["file"], row["function"], row["copies"]),
                         ("'" + file, "'" + function, "0"))

    def test_a_file_name_that_is_not_utf8_is_spelled_out(self):
        self.write(os.fsdecode(b"d/caf\xe9.ra"), TWO_FUNCTIONS)
        self.assertEqual(self.compare("d", "-a", "greedy")["results"][0]["file"], r"d/caf\xe9.ra")

    def test_markdown(self):
        self.write("a.ra", TWO_FUNCTIONS)
        text = self.ralab("compare", "a.ra", "-a", "greedy,exec:false | <b>", "--markdown", "-",
                          status=1).stdout
        self.assertRegex(text, r"\| greedy +\| +\| +3 \|")
        self.assertIn(r"exec:false \| \<b\>", text)

    def test_progress_shows_only_on_a_terminal(self):
        self.write("a.ra", TWO_FUNCTIONS)
        command = [RALAB, "compare", "a.ra", "-a", "exec:sleep 0.3"]
        terminal, line = pty.openpty()
        subprocess.run(command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=line)
        self.assertIn(b"0 of 1 files", os.read(terminal, 4096))
        os.close(terminal)
        os.close(line)
        self.assertNotIn("files", self.run_program(*command, status=1).stderr)


class AllocAndCheck(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("in.ra", TWO_FUNCTIONS)
        self.allocated = self.ralab("alloc", "in.ra").stdout

    def check(self, text, status):
        return self.ralab("check", "in.ra", "-", input=text, status=status).stdout

    def test_what_alloc_writes_passes(self):
        self.assertIn("swap: ok, cost 0.6: 3 copies", self.check(self.allocated, 0))

    def test_a_dropped_move_is_a_violation_with_its_line(self):
        broken = re.sub(r"\+ +move.*\n", "", self.allocated, count=1)
        self.assertRegex(self.check(broken, 1), r"<stdin>:\d+: swap: [a-z-]+ at block 0")

    def test_a_changed_or_missing_function_does_not_pass(self):
        self.assertIn("differs from in.ra", self.check(self.allocated.replace("ADD", "SUB"), 1))
        self.assertIn("in.ra has 2", self.check(self.allocated.split("function add")[0], 1))

    def test_code_that_is_not_allocated_is_refused(self):
        self.assertIn("no allocated code", self.ralab("check", "in.ra", "in.ra", status=2).stderr)

    def test_compare_scores_stored_allocations(self):
        rows = self.compare("-", "-a", "stored", input=self.allocated)["results"]
        self.assertEqual([row["copies"] for row in rows], [3, 0])

    def test_import_of_allocated_code_gives_its_input(self):
        self.assertEqual(self.ralab("import", "-", input=self.allocated).stdout,
                         self.ralab("import", "in.ra").stdout)


class Help(CommandTest):
    def complete(self, *words):
        self.write("script", self.ralab("help", "--format", "bash").stdout)
        script = '. ./script; COMP_WORDS=(ralab "$@") COMP_CWORD=$#; _ralab; echo ${COMPREPLY[*]}'
        return self.run_program("bash", "-c", script, "bash", *words).stdout.split()

    def test_completion(self):
        self.assertEqual(self.complete("comp"), ["compare"])
        self.assertEqual(self.complete("compare", "--sha"), ["--shard"])
        self.assertEqual(self.complete("compare", "-a", "ilp,li"), ["ilp,linear-scan"])
        self.assertEqual(self.complete("import", "--stage", ""), ["coalesced", "ssa"])

    def test_no_command_has_an_option_twice(self):
        for command in re.findall(r"^  (\w+) ", self.ralab("--help").stdout, re.M):
            lines = re.findall(r"^  (?:(-\w), )?(--[\w-]+)", self.ralab(command, "-h").stdout, re.M)
            options = [option for line in lines for option in line if option]
            self.assertCountEqual(options, set(options), command)

    @needs("groff")
    def test_manual_page_is_well_formed(self):
        page = self.ralab("help", "--format", "man").stdout
        done = self.run_program("groff", "-man", "-ww", "-Tascii", "-P-cbou", input=page)
        self.assertEqual(done.stderr, "")
        self.assertIn("--shard I/N", done.stdout)
