"""From a user's project, or a build with the plugin, to tables for a paper."""

import json
import math
import re
import statistics

from harness import CLANG, CORPUS, PLUGIN, CommandTest, llvm_tool, needs, needs_llvm, untimed
from samples import HEADER, SWAP, TWO_FUNCTIONS, many


@needs_llvm
@needs(CLANG)
class Project(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("project/my include/name.h", "#define NAME(x) x##_named")
        self.write("project/a.c", '#include "name.h"\nint NAME(WHO)(int a, int b) { return b; }\n'
                                  "int VARIANT(void) { return sizeof TEXT; }")
        self.write("project/b.cpp", "namespace n { int second(int, int b) { return b; } }")
        self.write("project/bad.c", "nonsense")
        self.write("project/build/flags.rsp", "-std=c++17")

    def test_compile_commands(self):
        line = ("ccache /usr/bin/gcc -I'../my include' -DTEXT=\\\"a\\ b\\\" -march=native -msse4.2 "
                "-O2 -MD -MF a.d -save-temps -fstack-usage -flto -Werror -o a.o -c ../a.c "
                "-DVARIANT=")
        entries = [{"file": "../a.c", "command": line + "one"},
                   {"file": "../a.c", "command": line + "one"},
                   {"file": "../a.c", "command": line + "two"},
                   {"file": "../bad.c", "command": "cc -c ../bad.c"},
                   {"file": "../b.cpp", "arguments": ["aarch64-linux-gnu-g++-12", "@flags.rsp",
                                                      "-c", "../b.cpp"]}]
        self.write("project/compile_commands.json",
                   json.dumps([{"directory": "build", **entry} for entry in entries] + [{}]))
        before = sorted(self.folder.rglob("*"))
        report = self.compare("project/compile_commands.json", "-t", "riscv64", "-a", "greedy",
                              status=2)
        self.assertEqual(sorted(self.folder.rglob("*")), before)
        self.assertEqual(sorted((row["function"], row["target"]) for row in report["results"]),
                         [("WHO_named", "riscv64")] * 2 + [("_ZN1n6secondEii", "aarch64"),
                                                           ("one", "riscv64"), ("two", "riscv64")])
        self.assertEqual([error["file"] for error in report["errors"]],
                         ["project/bad.c", "project/compile_commands.json, entry 6"])

    def test_cxx_names_are_shown_demangled(self):
        self.assertIn("n::second(int, int) (",
                      self.ralab("explain", "project/b.cpp", "-t", "riscv64").stdout)

    def test_the_rows_of_a_build_are_a_report(self):
        self.write("other/b.cpp", "int elsewhere(int, int b) { return b; }")
        for allocator in ("greedy", "llvm-greedy"):
            for folder in ("project", "other", "project"):
                self.run_program(CLANG, "--target=riscv64", "-O2", "-c", "b.cpp",
                                 f"-fplugin={PLUGIN}", "-mllvm", f"-ralab={allocator}", "-mllvm",
                                 f"-ralab-report=../{allocator}", cwd=self.folder / folder)
        report = self.parse_report(self.ralab("merge", "greedy", "llvm-greedy", "-o-").stdout)
        self.assertEqual([row["file"] for row in report["results"][::2]],
                         [f"{self.folder}/other/b.cpp", f"{self.folder}/project/b.cpp"])
        self.assertEqual([(row["functions"], row["baseline"], row["cost_ratio"])
                          for row in report["summary"]], [(2, "llvm-greedy", 1)] * 2)
        self.ralab("diff", "llvm-greedy", "greedy")
        self.assertIn("llvm-greedy", self.ralab("plot", "llvm-greedy", "--format=gp", "-o-").stdout)
        self.write("cut", (self.folder / "greedy").read_text()[:-9])
        self.assertIn("cut:3: error", self.ralab("merge", "cut", status=2).stderr)


HOT_AND_COLD = """void sink(long);
static inline long twice(long x) { sink(x); return 2 * x; }
long often(long kept)
{
    return twice(1) + kept;
}
long seldom(long a, long b, long c) { sink(0); return a * b + c; }
"""


@needs_llvm
@needs(CLANG)
class WhereItHurts(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("a.c", HOT_AND_COLD)

    def test_edits_name_their_line_and_variable(self):
        for target in ("riscv64", "x86_64"):
            for allocator in ("llvm-greedy", "greedy"):
                done = self.ralab("explain", "a.c", "-t", target, "--clang-arg=-g", "-a", allocator,
                                  "--filter=often", "--json=-")
                edit = json.loads(done.stdout)["results"][-1]["edits"][0]
                self.assertEqual((edit["variable"], edit["source"]), ("kept", {
                    "file": "a.c", "line": 2, "inlined_at": {"file": "a.c", "line": 5}}))

    def test_notes_survive_the_text_format(self):
        self.ralab("import", "a.c", "-t", "aarch64", "--clang-arg=-g", "-o", "a.ra")
        self.ralab("alloc", "a.ra", "-o", "b.ra")
        self.assertRegex(self.ralab("explain", "b.ra").stdout, r"at a\.c:5\n.*\(kept\)")

    def test_functions_are_ranked_by_the_whole_run(self):
        text = self.run_program(CLANG, "--target=aarch64", "-O2", "-S", "-emit-llvm", "-o-",
                                "a.c").stdout
        self.write("plain.ll", text)
        for number, (name, calls) in enumerate((("often", 1000), ("seldom", 2)), 900):
            text = re.sub(rf"(define.*@{name}.*) {{", rf"\1 !prof !{number} {{", text)
            text += f'!{number} = !{{!"function_entry_count", i64 {calls}}}\n'
        self.write("counted.ll", text)
        for name, order in (("plain.ll", "seldom.*often"), ("counted.ll", "whole.*often.*seldom")):
            done = self.ralab("compare", name, "-a", "greedy", "-o", "r.json")
            self.assertRegex(done.stdout, f"(?s)Dearest.*{order}")
        report = self.read_report("r.json")
        self.assertEqual([row["calls"] for row in report["results"]], [1000, 2])
        self.assertAlmostEqual(report["summary"][0]["run_cost"], sum(
            row["calls"] * (row["cost"] + row["base_cost"]) for row in report["results"]))
        flat = self.compare("counted.ll", "-a", "greedy", "--frequencies=flat")
        self.assertNotIn("calls", flat["results"][0])

    @needs(llvm_tool("llvm-nm"))
    def test_bytes_are_those_of_the_object_file(self):
        for triple in ("riscv32", "aarch64_be", "x86_64"):
            flags = [f"--target={triple}-linux-gnu", "-O2", "-fno-pic"]
            self.run_program(CLANG, *flags, "-c", "a.c", f"-fplugin={PLUGIN}", "-mllvm",
                             "-ralab=greedy")
            symbols = self.run_program(llvm_tool("llvm-nm"), "-P", "-g", "-U", "a.o").stdout
            self.ralab("compare", "a.c", *(f"--clang-arg={flag}" for flag in flags), "-a", "greedy",
                       "--end-to-end", "-o", "r.json")
            rows = self.read_report("r.json")["results"]
            self.assertEqual([(row["function"], row["bytes"]) for row in rows],
                             [(line.split()[0], int(line.split()[3], 16))
                              for line in symbols.splitlines()])
        self.ralab("diff", "r.json", "r.json", "--metric=bytes")
        self.ralab("compare", "a.c", "-t", "x86_64", "-a", "greedy", "-o", "r.json")
        self.assertIn("--end-to-end", self.ralab("diff", "r.json", "r.json", "--metric=bytes",
                                                 status=2).stderr)


class Paper(CommandTest):
    def test_reports_of_other_allocators_merge_into_that_of_one_run(self):
        self.write("a.ra", many(6))
        arguments = ["compare", "a.ra", "--time-limit=30", "-a"]
        self.ralab(*arguments, "greedy,ssa", "-o", "one")
        for shard in (1, 2):
            self.ralab(*arguments, "greedy,ilp", f"--shard={shard}/2", "-o", shard)
        merged = self.parse_report(self.ralab("merge", "one", 1, 2, "-o-").stdout)
        self.assertEqual(untimed(merged), untimed(self.compare(*arguments[1:], "greedy,ssa,ilp")))
        self.assertIn("to ssa", self.ralab("merge", "one", "-b", "ssa").stdout)
        self.assertIn("2/2 is missing", self.ralab("merge", "one", 1, status=2).stderr)
        self.ralab(*arguments, "ssa=greedy", "-o", "mislabelled")
        self.assertIn("differ in ssa", self.ralab("merge", "one", "mislabelled", status=2).stderr)
        self.write("a.ra", TWO_FUNCTIONS)
        self.ralab(*arguments, "linear-scan", "-o", "changed")
        self.assertIn("is not that of", self.ralab("merge", "one", "changed", status=2).stderr)

    def test_frequencies_are_chosen_and_recorded(self):
        self.write("a.ra", HEADER + SWAP.format(name="f").replace("  live", "frequency: 5\nlive"))
        for name, cost in (("auto", 3), ("flat", 0.6)):
            self.ralab("compare", "a.ra", "-a", "greedy", "--frequencies", name, "-o", name)
            self.assertAlmostEqual(self.read_report(name)["results"][0]["cost"], cost, 2)
        for command in ("diff", "merge"):
            self.assertIn("frequencies", self.ralab(command, "auto", "flat", status=2).stderr)

    def test_the_interval_of_equal_weights_is_students(self):
        report = self.compare(self.write("a.ra", many(10)), "-a", "greedy,ssa")
        costs = [0, 1, 2, 3, 5, 8, 13, 21, 34, 55]
        for row in report["results"]:
            row.update(instructions=9, cost=costs[row["index"]] if row["allocator"] == "ssa" else 1)
        merged = json.loads(self.ralab("merge", "-", "-o-", input=json.dumps(report)).stdout)
        logarithms = [math.log((cost + 1) / 2) for cost in costs]
        margin = 2.262 * statistics.stdev(logarithms) / math.sqrt(10)
        for found, sign in zip(merged["summary"][1]["cost_interval"], (-1, 1)):
            self.assertAlmostEqual(math.log(found), statistics.mean(logarithms) + sign * margin, 2)

    def test_latex_keeps_names_as_text(self):
        self.ralab("compare", CORPUS / "riscv64", "-a", r"greedy,[50%_\input{x}&--$=ssa", "-o",
                   "t.tex", "--top=0")
        text = (self.folder / "t.tex").read_text()
        self.assertIn(r"{[}50\%\_\textbackslash{}input\{x\}\&{-}-\$ & ", text)
        self.assertRegex(text, r"\\begin\{tabular\}\{lr+\}")
        self.assertEqual(len({line.count(" & ") for line in text.split("\n") if " & " in line}), 1)


class Sweeps(CommandTest):
    def costs(self, report, allocator):
        return [row["cost"] for row in report["results"] if row["allocator"] == allocator]

    def test_each_point_is_what_a_run_of_its_own_gives(self):
        kernel = CORPUS / "riscv64/scalar.ra"
        for sweep, point, options in (
                ("registers=6..10/4", "registers=10", ["-a", "greedy", "--what-if=registers=10"]),
                ("move=0.1,3", "move=3", ["-a", "greedy", "--weights=move=3"]),
                ("coalesce=none", "coalesce=none", ["-a", "greedy:coalesce=none"])):
            swept = self.compare(kernel, "-a", "greedy", "--sweep", sweep)
            alone = self.compare(kernel, *options)
            costs = self.costs(swept, f"greedy at {point}")
            self.assertEqual(costs, self.costs(alone, alone["options"]["allocators"][-1]))
            self.assertNotEqual(costs, self.costs(swept, "greedy"))

    def test_other_weights_have_their_own_baseline_and_bound(self):
        report = self.compare(self.write("a.ra", many(2)), "-a", "greedy,ilp", "--time-limit=30",
                              "--sweep", "move=0.01,0.3")
        self.assertEqual({(row["cost_ratio"], row["gap"]) for row in report["summary"]}, {(1, 0)})

    def test_bad_sweeps_are_refused(self):
        for sweep, cause in (("registers", "one name and its values"), ("load=1,move=2", "one"),
                             ("registers=9..3", "rising range"), ("registers=0", "from 1 to"),
                             ("load=0..1e9", "at most 128"), ("colour=1", "not registers"),
                             ("spill=often", "furthest-use"), ("time-limit=-1", "not negative")):
            done = self.ralab("compare", CORPUS / "riscv64", "--sweep", sweep, status=2)
            self.assertIn(cause, done.stderr)

    def test_the_interval_of_times_is_students_over_the_repeats(self):
        report = self.compare(self.write("a.ra", many(3)), "-a", "greedy,ssa", "--repeats=4")
        for row in report["results"]:
            self.assertAlmostEqual(row["seconds"] / statistics.mean(row["times"]), 1)
        totals = [[sum(row["times"][r] for row in report["results"][a::2]) for r in range(4)]
                  for a in (0, 1)]
        logarithms = [math.log(ours / theirs) for theirs, ours in zip(*totals)]
        low, high = report["summary"][1]["time_interval"]
        self.assertAlmostEqual(math.log(high / low), 3.182 * statistics.stdev(logarithms))
        self.assertEqual(self.files(), ["a.ra"])

    @needs("gnuplot")
    def test_curves_of_numbers_and_of_names(self):
        for sweep, label in (("registers=8,16", "registers"), ("coalesce=none", "none")):
            self.ralab("compare", CORPUS / "riscv64/scalar.ra", "-a", "greedy,linear-scan",
                       "--sweep", sweep, "-o", "r.json")
            self.assertIn(f">{label}<", self.ralab("plot", "r.json", "-o-").stdout)
            self.assertIn("sweep-time.svg", self.ralab("plot", "r.json").stdout)
