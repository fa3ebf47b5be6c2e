"""A run that resumes redoes all the work that a change has outdated, and no other."""

import os

from harness import CLANG, LLC, RALAB, ROOT, CommandTest, needs, needs_llvm, untimed
from samples import RISCV_IR, TWO_FUNCTIONS

TARGET = (ROOT / "src/target/builtin/riscv64.json").read_text()
GIVE_UP = """echo '{"give_up": "%s"}'"""


class Resuming(CommandTest):
    def leave_unfinished(self, *arguments):
        """Does all the work, and keeps it, as the report cannot be completed."""
        self.arguments = ("compare", *arguments, "--json", "r.json")
        done = self.ralab(*self.arguments, "--csv", "/dev/full", status=2)
        self.assertIn("finished work is kept", done.stderr)
        self.stale = untimed(self.read_report("r.json"))

    def change(self, name, old, new):
        """Keeps the file's size and time."""
        path = self.folder / name
        before = path.stat()
        self.assertEqual(len(old), len(new))
        path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def assert_as_a_fresh_run(self):
        self.ralab(*self.arguments, status=None)
        resumed = untimed(self.read_report("r.json"))
        self.ralab(*self.arguments, "--restart", status=None)
        self.assertEqual(resumed, untimed(self.read_report("r.json")))
        self.assertNotEqual(resumed, self.stale)

    def test_an_input_of_the_same_size_and_time(self):
        self.leave_unfinished(self.write("a.ra", TWO_FUNCTIONS), "-a", "greedy")
        self.change("a.ra", "swap", "pawn")
        self.assert_as_a_fresh_run()

    def test_an_input_that_is_gone_or_broken(self):
        for name in "abc":
            self.write(f"{name}.ra", TWO_FUNCTIONS)
        self.leave_unfinished("a.ra", "b.ra", "c.ra", "-a", "greedy")
        (self.folder / "a.ra").unlink()
        self.change("b.ra", "ralab", "bogus")
        self.assert_as_a_fresh_run()

    def test_a_target_description(self):
        for line, option in (('target "t.json"', []), ("", ["-t", "t.json"])):
            self.write("t.json",
                       TARGET.replace('"name": "gpr"', '"move_scale": 1, "name": "gpr"', 1))
            self.write("a.ra", TWO_FUNCTIONS.replace("target riscv64", line))
            self.leave_unfinished("a.ra", "-a", "greedy", *option)
            self.change("t.json", '"move_scale": 1', '"move_scale": 7')
            self.assert_as_a_fresh_run()

    def test_whatever_a_command_runs_or_reads(self):
        self.write("a.ra", TWO_FUNCTIONS)
        self.write("my dir/main.py", "import helper\n")
        self.write_script("wrapper", 'sh "$(dirname "$0")/inner"')
        for command, name, text in (
                ("sh script", "script", GIVE_UP), ("sh 'my dir/script'", "my dir/script", GIVE_UP),
                ("cd sub && sh script", "sub/script", GIVE_UP), ("./wrapper", "inner", GIVE_UP),
                ("cat <answer", "answer", '{"give_up": "%s"}'),
                ("python3 'my dir/main.py'", "my dir/helper.py", """print('{"give_up": "%s"}')""")):
            with self.subTest(command):
                self.write(name, text % "old")
                self.leave_unfinished("a.ra", "-a", f"exec:{command}")
                self.change(name, "old", "new")
                self.assert_as_a_fresh_run()

    def test_a_shared_object_and_the_library_that_it_needs(self):
        self.write("a.ra", TWO_FUNCTIONS)
        self.write("why.c", 'const char *why(void) { return "old reason"; }')
        self.write("mine.c", """#include <ralab/ralab.h>
            const char *why(void);
            void ralab_allocate(RalabFunction *f, RalabAllocation *a)
            { ralab_give_up(a, why()); }""")
        compile_it = ["cc", "-shared", "-fPIC", f"-I{ROOT}/src/include", "-o"]
        self.run_program(*compile_it, "libwhy.so", "why.c")
        for changed, parts in (("mine.so", ["why.c"]), ("libwhy.so", [self.folder / "libwhy.so"])):
            self.run_program(*compile_it, "mine.so", "mine.c", *parts)
            self.leave_unfinished("a.ra", "-a", "./mine.so")
            self.change(changed, "old reason", "new reason")
            self.assert_as_a_fresh_run()

    def test_another_build_of_ralab(self):
        self.write("a.ra", TWO_FUNCTIONS)
        self.write("ralab", RALAB.read_bytes()).chmod(0o755)
        command = ["./ralab", "compare", "a.ra", "-a", "greedy", "--json=r.json", "--csv=/dev/full"]
        self.run_program(*command, status=2)
        self.assertIn("resuming", self.run_program(*command, status=2).stderr)
        self.change("ralab", "testbed", "sandpit")
        self.assertIn("afresh", self.run_program(*command, status=2).stderr)

    @needs_llvm
    @needs(CLANG)
    def test_a_header_that_changes_or_hides_another(self):
        self.write("a.c", "#include <name.h>\nint NAME(int a, int b) { return b; }")
        self.write("late/name.h", "#define NAME one")
        for edit in (lambda: self.change("late/name.h", "one", "two"),
                     lambda: self.write("early/name.h", "#define NAME six")):
            self.leave_unfinished("a.c", "-a", "greedy", "-t", "riscv64", "--clang-arg=-Iearly",
                                  "--clang-arg=-Ilate")
            edit()
            self.assert_as_a_fresh_run()

    @needs_llvm
    @needs(CLANG)
    def test_only_the_file_that_changed_goes_through_llc_again(self):
        self.write("in/a.c", "#include <stddef.h>\nsize_t f(size_t a, size_t b) { return b; }")
        self.write("in/b.ll", RISCV_IR)
        self.write("in/c.ll", RISCV_IR)
        llc = self.write_script("llc", f'[[ $* != *-ralab=* ]] || echo "${{!#}}" >>log\n{LLC} "$@"')
        self.leave_unfinished("in", "-a", "greedy", "-t", "riscv64", "--llc", llc)
        self.change("in/c.ll", "second", "latter")
        self.write("log", "")
        self.ralab(*self.arguments)
        self.assertEqual((self.folder / "log").read_text(), "in/c.ll\n")
        self.assertEqual([row["function"] for row in self.read_report("r.json")["results"]],
                         ["f", "second", "latter"])
