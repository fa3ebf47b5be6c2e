"""`ralab measure`, on programs whose counts are known."""

import json
import os
import platform
import re
import signal
import subprocess
import time
import unittest

from harness import CLANG, LLVM_MAJOR, RALAB, ROOT, CommandTest, needs, needs_llvm

MIX = ROOT / "examples/measure/mix.c"
FIGURES = ["executed", "memory", "moves", "spills", "reloads", "cost", "bytes"]

# Assembly, so that no compiler decides the counts: in each turn a move, a load, a nop and the rest.
LOOPS = {
    "riscv64": "1: mv t0, %0; ld t0, 0(sp); nop; addi %0, %0, -1; bnez %0, 1b",
    "ppc64le": "1: mr 0, %0; ld 0, 0(1); nop; addic. %0, %0, -1; bne 1b",
    "aarch64": "1: mov x9, %0\\n ldr x9, [sp]\\n nop\\n subs %0, %0, 1\\n b.ne 1b",
    "x86_64": "1: movq %0, %%r11; movq (%%rsp), %%r11; nop; decq %0; jnz 1b",
}
LOOP = """#include <stdlib.h>
int main(int count, char **arguments)
{
    long turns = atol(arguments[1]);
    __asm__ volatile("LOOP" : "+r"(turns));
    return 0;
}
"""

# `leaf` keeps its argument across a call, so each of its calls saves and restores two registers.
CALLS = """void other(void);
__attribute__((noinline)) static int leaf(int x) { other(); return x + 1; }
int main(void) { volatile int sum = 0; for (int i = 0; i < 100; i++) sum += leaf(sum); }
"""
OTHER = """static volatile int seen;
__attribute__((noinline)) static void leaf(void) { seen++; }
void other(void) { leaf(); seen++; }
"""

THROWS = """#include <cstdio>
[[gnu::noinline]] void check(int i) { if (i % 10 == 0) throw i; }
[[gnu::noinline]] int guarded(int i) { try { check(i); } catch (int) { return 1; } return 0; }
[[gnu::noinline]] int threaded(const char *code)
{
    static void *const handlers[] = {&&stop, &&add, &&twice};
    int value = 0;
    goto *handlers[*code++ - '0'];
add: value += std::getchar(); goto *handlers[*code++ - '0'];
twice: std::putchar(value); goto *handlers[*code++ - '0'];
stop: return value;
}
int unused(int i) { return i * i; }
int main(int, char **arguments)
{
    int caught = threaded(arguments[1]);
    for (int i = 0; i < 50; i++)
        caught += guarded(i);
    std::printf("%d\\n", caught);
}
"""

SHARES_WORK = """#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
__attribute__((noinline)) void step(void) { __asm__ volatile(""); }
static void *work(void *unused) { for (int i = 0; i < 200000; i++) step(); return unused; }
int main(void)
{
    pthread_t thread;
    work(0);
    if (!fork())
        return work(0) != 0;
    wait(0);
    pthread_create(&thread, 0, work, 0);
    work(0);
    pthread_join(thread, 0);
}
"""

HEADERS = "".join(f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "unistd"))


def total(report, allocator="llvm-greedy"):
    return next(row for row in report["totals"] if row["allocator"] == allocator)


@needs_llvm
@needs(CLANG, f"ld.lld-{LLVM_MAJOR}", *(f"qemu-{target}" for target in LOOPS))
class MeasureTest(CommandTest):
    def measure(self, *arguments, **options):
        return self.ralab("measure", *arguments, **{"input": "", **options})

    def report(self, *arguments, **options):
        return self.parse_report(self.measure("--json=-", *arguments, **options).stdout)

    def quick_report(self, *arguments, **options):
        return self.report("-a", "llvm-greedy", "--no-counts", *arguments, **options)

    def program(self, body):
        return self.write("a.c", f"{HEADERS}int main(int count, char **words) {{ {body}; }}\n")

    def assert_no_figures(self, message, *arguments, status=2):
        self.write("old.json", "kept")
        done = self.measure("-t", "riscv64", "--json=old.json", *arguments, status=status)
        self.assertRegex(done.stderr, message)
        self.assertEqual((done.stdout, (self.folder / "old.json").read_text()), ("", "kept"))


class Figures(MeasureTest):
    def test_each_kind_of_instruction_is_counted_on_each_target(self):
        for target, loop in LOOPS.items():
            with self.subTest(target=target):
                self.write("a.c", LOOP.replace("LOOP", loop))
                report = self.quick_report("./a.c", "-t", target, "--", "1000")
                line, = (row for row in report["lines"] if row["line"] == 5)
                self.assertEqual([line[figure] // 1000 for figure in FIGURES[:5]], [4, 1, 1, 0, 0])
                self.assertLess(line["executed"], 4003)
                self.assertLess(total(report)["executed"], 4030)

    def test_a_source_keeps_its_lines_however_its_path_is_spelled(self):
        source = self.write("src/a.c", LOOP.replace("LOOP", LOOPS["riscv64"]))
        (self.folder / "run").mkdir()
        for path in (source, "../src/a.c"):
            done = self.ralab("measure", path, "-t", "riscv64", "--no-counts", "--", "1000",
                              cwd=self.folder / "run", input="")
            self.assertIn("a.c:5", done.stdout)

    def test_functions_of_one_name_stay_apart_and_add_up(self):
        self.write("a.c", CALLS)
        self.write("b.c", OTHER)
        self.run_program(CLANG, "--target=riscv64-linux-gnu", "-O2", "-c", "-emit-llvm", "b.c")
        report = self.quick_report("a.c", "b.bc", "-t", "riscv64", "--weights=load=3")
        rows = {(row["file"], row["function"]): row for row in report["results"]}
        self.assertEqual((rows["a.c", "leaf"]["spills"], rows["b.bc", "leaf"]["spills"]), (200, 0))
        leaf = rows["a.c", "leaf"]
        self.assertAlmostEqual(leaf["cost"], 0.2 * leaf["moves"] + 200 + 3 * leaf["reloads"])
        for figure in FIGURES:
            self.assertAlmostEqual(sum(row[figure] for row in rows.values()), total(report)[figure])
            self.assertAlmostEqual(sum(row[figure] for row in report["lines"]),
                                   leaf[figure] + rows["a.c", "main"][figure])

    def test_threads_and_forks_are_counted_once(self):
        self.write("a.c", SHARES_WORK)
        report = self.quick_report("a.c", "-t", "riscv64", "--filter=^step$")
        self.assertEqual(total(report)["executed"], 4 * 200000)

    def test_input_and_arguments_reach_every_run(self):
        self.program("int sum = 0; for (int c; (c = getchar()) > 0;) sum += c - '0';"
                     "return sum + (words[1][0] == '-') + count")
        done = self.measure("a.c", "-t", "riscv64", "--", "--help", "-", input="123")
        self.assertIn("exits with status 10", done.stderr)
        self.assertRegex(done.stdout, r"As ratios to llvm-greedy\n(.*\n)+ *greedy +\d\.\d{3}")

    def test_the_report_goes_to_diff_and_plot_with_the_ratio_of_its_totals(self):
        self.measure(MIX, "-t", "aarch64", "-a", "llvm-basic", "--no-counts", "-o", "run.json")
        report = self.read_report("run.json")
        ratio = (total(report, "llvm-basic")["cost"] + 1) / (total(report)["cost"] + 1)
        self.assertGreater(ratio, 1.1)
        self.assertAlmostEqual(report["summary"][1]["cost_ratio"], ratio)
        pair = ["diff", "run.json", "run.json", "--old=llvm-greedy", "--new=llvm-basic"]
        self.assertIn(f"{ratio - 1:+.2%}", self.ralab(*pair, status=1).stdout)
        self.assertIn("Total executed", self.ralab(*pair, "--metric=executed", status=1).stdout)
        script = self.ralab("plot", "run.json", "--format=gp", "-o", "-").stdout
        self.assertIn(f" {ratio:g} ", script)
        self.ralab("compare", MIX, "-t", "aarch64", "-a", "llvm-greedy", "-o", "static.json")
        self.assertIn("only one", self.ralab("diff", "static.json", "run.json", status=2).stderr)
        self.assertIn("ralab measure", self.ralab("diff", "static.json", "static.json",
                                                  "--metric=executed", status=2).stderr)

    @unittest.skipUnless(platform.machine() == "x86_64", "needs an x86-64 host")
    def test_time_comes_with_an_interval(self):
        done = self.measure(MIX, "--time", "--layouts=2", "--rounds=1", "-a", "llvm-basic",
                            "-o", "run.json")
        found = total(self.read_report("run.json"), "llvm-basic")["time"]
        self.assertTrue(found["low"] <= found["ratio"] <= found["high"])
        self.assertEqual("within the noise" in done.stdout, found["low"] <= 1 <= found["high"])
        self.assert_no_figures("this machine, which is not riscv64", MIX, "--time")


class Counts(MeasureTest):
    def test_flow_balances_through_exceptions_and_computed_gotos(self):
        self.write("a.cpp", THROWS)
        self.measure("a.cpp", "-t", "aarch64", "-o", "run.json", "--", "11121210")
        counts = {entry["function"]: entry for entry in self.read_report("run.json")["counts"]}
        self.assertEqual(counts["_Z6unusedi"]["blocks"], [])
        self.assertEqual(sorted(count for _, _, count in counts["_Z7guardedi"]["edges"])[-1], 45)
        self.assertLessEqual({5, 2}, set(counts["_Z8threadedPKc"]["blocks"]))
        for entry in counts.values():
            for block, count in list(enumerate(entry["blocks"]))[1:]:
                self.assertEqual(sum(n for _, to, n in entry["edges"] if to == block), count)

        text = self.ralab("import", "a.cpp", "-t", "aarch64", "--counts=run.json").stdout
        self.assertNotIn("unused", text)
        guarded = re.search(r"^function _Z7guardedi.*?^}", text, re.M | re.S).group()
        self.assertRegex(guarded, r"\b0\.9\b")
        self.assertRegex(guarded, r"\b0\.1\b")

    def test_costs_are_those_of_the_run_and_other_code_is_refused(self):
        self.measure(MIX, "-t", "riscv64", "-a", "llvm-greedy", "-o", "run.json", "--", "77777")
        arguments = ["-t", "riscv64", "--counts=run.json"]
        self.assertRegex(self.ralab("import", MIX, *arguments).stdout, r"\b77777\b")
        report = self.compare(MIX, *arguments, "-a", "greedy,llvm-greedy,ilp", "--time-limit=0.2")
        self.assertEqual(report["options"]["counts"], "run.json")
        self.assertEqual({row["status"] for row in report["results"]}, {"ok"})
        self.ralab("explain", MIX, *arguments)
        self.program("return 0")
        self.assertIn("main has other blocks",
                      self.ralab("compare", "a.c", *arguments, status=2).stderr)
        self.write("b.c", "int stranger(void) { return 0; }")
        self.assertIn("stranger is not in the program",
                      self.ralab("compare", "b.c", *arguments, status=2).stderr)
        self.ralab("import", "a.c", "-t", "riscv64", "-o", "a.ra")
        self.assertIn("--counts", self.ralab("explain", "a.ra", *arguments, status=2).stderr)
        self.assertIn("--counts", self.ralab("compare", "a.ra", *arguments, status=2).stderr)
        for text, cause in [("{", "not JSON"), ("{}", "has no counts"),
                            (json.dumps({"counts": [{"function": "main", "source": "a.c",
                                                     "blocks": [1], "edges": [[0, 5, 1]]}]}),
                             "an edge of main")]:
            self.write("run.json", text)
            self.assertIn(cause, self.ralab("import", "a.c", *arguments, status=2).stderr)


class Trouble(MeasureTest):
    def test_a_crash(self):
        self.program('fputs("giving up\\n", stderr); abort()')
        self.assert_no_figures(r"llvm-greedy, the program crashed \(Abort.*'giving up'", "a.c")

    def test_a_hang_even_if_it_prints(self):
        self.program('for (;;) puts("still here")')
        self.assert_no_figures("the program hung", "a.c", "--timeout=0.3")

    def test_output_or_work_that_differs_between_runs(self):
        runs = 'FILE *log = fopen("runs", "a"); fputc(0, log); long runs = ftell(log); '
        self.program(runs + 'printf("start\\n%ld\\n", runs)')
        self.assert_no_figures("differs from itself.*line 2 of the output is '3', not '1'", "a.c")
        self.program(runs + "for (volatile long i = 0; i < runs; i++) {}")
        self.assert_no_figures("differs from itself.*main executes other", "a.c")

    def test_a_wrong_build_is_blamed_on_its_allocator(self):
        self.program('puts("right")')
        llc = self.write_script("llc", f"""llc-{LLVM_MAJOR} "$@" || exit
            [[ $* != *-ralab=greedy* ]] || for word; do
                [[ $word != -o=* ]] || sed -i s/right/wrong/ "${{word#-o=}}"
            done""")
        self.assert_no_figures("built with greedy.* is 'wrong', not 'right'", "a.c", "--llc", llc,
                               status=1)

    def test_what_cannot_be_built_or_run(self):
        self.program("void missing(void); missing()")
        self.assert_no_figures("undefined symbol: missing", "a.c")
        self.program('execl("/bin/true", "true", NULL)')
        self.assert_no_figures("left no counts", "a.c")
        self.assert_no_figures("did not start the program", "a.c", "--qemu=./absent")
        self.assert_no_figures("amdgcn cannot be run", "a.c", "-t", "gfx900")
        self.assert_no_figures("nonesuch", "a.c", "-a", "nonesuch")
        self.assert_no_figures("after '--'", "a.c", "data.txt")
        self.write("b.ll", 'target triple = "aarch64-linux-gnu"\n')
        self.assert_no_figures("b.ll.*for aarch64, but the program is for riscv64", "a.c", "b.ll")

    def test_an_interruption_leaves_nothing(self):
        self.program('fclose(fopen("started", "w")); for (;;) pause()')
        scratch = self.folder / "with, comma"
        scratch.mkdir()
        with subprocess.Popen([RALAB, "measure", "a.c", "-t", "riscv64", "-o", "run.json"],
                              cwd=self.folder, env={**os.environ, "TMPDIR": str(scratch)},
                              stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            while not (self.folder / "started").exists() and process.poll() is None:
                time.sleep(0.02)
            process.terminate()
        self.assertEqual(process.returncode, -signal.SIGTERM)
        self.assertEqual(list(scratch.iterdir()), [])
        self.assertEqual(self.files(), ["a.c", "started", scratch.name])
