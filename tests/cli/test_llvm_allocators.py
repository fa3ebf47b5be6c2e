"""LLVM's own allocators under the plugin: followed, checked, scored, and left as they are."""

import json

from harness import CORPUS, LLC, PLUGIN, ROOT, CommandTest, needs_llvm

FAULTS = ROOT / "studies" / "llvm-faults"
DATA = ROOT / "tests" / "data" / "plugin"
MACHINES = {
    "ppc64le": ["-mtriple=powerpc64le-linux-gnu", "-mcpu=pwr10"],
    "riscv64": ["-mtriple=riscv64", "-mattr=+m,+d,+v"],
    "aarch64": ["-mtriple=aarch64"],
    "x86_64": ["-mtriple=x86_64"],
    "gfx90a": ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx90a"],
}


def under_pressure(count):
    """Integers and doubles that live across a call in a loop, are converted, and are constant."""
    lines = ["declare void @other()", "define void @crowded(ptr %p, i1 %again) {", "entry:"]
    for n in range(count):
        lines += [f"%a{n} = load volatile i64, ptr %p", f"%d{n} = load volatile double, ptr %p"]
    lines += ["br label %loop", "loop:", "call void @other()"]
    for n in range(count):
        lines += [f"%s{n} = add i64 %a{n}, {100000 + n}", f"store volatile i64 %s{n}, ptr %p"]
    lines += ["br i1 %again, label %loop, label %exit", "exit:"]
    for n in range(count):
        lines += [f"%b{n} = bitcast double %d{n} to i64", f"%t{n} = trunc i64 %a{n} to i32",
                  f"%e{n} = sext i32 %t{n} to i64", f"%x{n} = mul i64 %b{n}, %e{n}",
                  f"store volatile i64 %x{n}, ptr %p"]
    return "\n".join([*lines, "ret void", "}", ""])


@needs_llvm
class LlvmAllocators(CommandTest):
    def observe(self, allocator, *arguments):
        """The assembly and the report's rows."""
        report = self.folder / "rows.jsonl"
        report.unlink(missing_ok=True)
        done = self.run_program(LLC, "-load", PLUGIN, f"-ralab={allocator}",
                                f"-ralab-report={report}", "-o", "-", *arguments)
        return done.stdout, [json.loads(line) for line in report.read_text().splitlines()]

    def test_greedy_is_checked_under_pressure_and_its_code_is_unchanged(self):
        path = self.write("crowded.ll", under_pressure(70))
        for target, flags in MACHINES.items():
            with self.subTest(target):
                assembly, [row] = self.observe("llvm-greedy", *flags, path)
                self.assertEqual((row["status"], row["violations"]), ("ok", []))
                self.assertGreater(row["spills"] + row["copies"], 30)
                self.assertGreater(row["seconds"], 0)
                stock = self.run_program(LLC, *flags, path, "-o", "-")
                self.assertEqual(assembly, stock.stdout)

    def test_the_other_allocators_are_checked_too(self):
        path = self.write("crowded.ll", under_pressure(40))
        for allocator in ("llvm-basic", "llvm-pbqp", "llvm-tuned"):
            for target in ("ppc64le", "riscv64", "aarch64"):
                with self.subTest(allocator=allocator, target=target):
                    _, [row] = self.observe(allocator, *MACHINES[target], path)
                    self.assertEqual((row["allocator"], row["status"]), (allocator, "ok"))
                    self.assertNotIn("fallback", row)

    def test_spills_and_reloads_are_counted_as_the_assembly_has_them(self):
        path = self.write("crowded.ll", under_pressure(40))
        assembly, [row] = self.observe("llvm-greedy", *MACHINES["riscv64"], path)
        saved = row["callee_saved"] + 1  # and the return address
        self.assertEqual(assembly.count(" Spill\n"), row["spills"] + saved)
        self.assertEqual(assembly.count(" Reload\n"), row["reloads"] + saved)

    def test_what_llvm_folds_is_an_operand_in_memory_that_every_allocator_is_offered(self):
        path = self.write("crowded.ll", under_pressure(40))
        for target in ("riscv64", "aarch64"):
            _, [row] = self.observe("llvm-greedy", *MACHINES[target], path,
                                    f"-ralab-dump-allocated={self.folder / target}")
            self.assertRegex((self.folder / target).read_text(), r"or-memory %\S+@slot")
            self.assertEqual((row["status"], row.get("freedoms")), ("ok", None))

    def test_a_copy_into_an_unaligned_part_of_a_tuple_is_followed(self):
        _, [row] = self.observe("llvm-greedy", *MACHINES["gfx90a"], DATA / "unaligned_copy.mir",
                                "-start-before=machine-scheduler")
        self.assertEqual((row["status"], row["copies"]), ("ok", 2))

    def test_every_thread_is_known_to_run_the_body_of_a_waterfall_loop(self):
        _, [row] = self.observe("llvm-greedy", "-mcpu=gfx900", DATA / "nested_waterfalls.ll",
                                f"-ralab-dump-allocated={self.folder / 'seen.ra'}")
        self.assertEqual(row["status"], "ok")
        self.assertRegex((self.folder / "seen.ra").read_text(),
                         r"bb\.(\d+)\.\w+:\n.*\n  successors: .*bb\.\1\(frequency 0, no-edit\)")

    def test_another_allocator_at_work_is_named(self):
        path = self.write("crowded.ll", under_pressure(2))
        _, [row] = self.observe("llvm-greedy", "-O0", *MACHINES["aarch64"], path)
        self.assertEqual(row["fallback"], "llvm-fast")

    def test_tuples_and_both_phases_are_followed(self):
        cases = [path for path in (CORPUS / "reported").glob("*.ll") if "huge" not in path.name]
        rows = self.compare(*cases, "-a", "llvm-greedy")["results"]
        self.assertGreaterEqual(len(rows), len(cases))
        self.assertEqual({row["status"] for row in rows}, {"ok"})

    def test_a_lane_that_only_the_intervals_know_to_be_dead_is_undefined(self):
        text = self.ralab("import", ROOT / "tests" / "data" / "dead_lane.ll", "-o", "-").stdout
        self.assertRegex(text, r"(%\d+)\.sub2:vreg_96 = IMPLICIT_DEF\n.*V_MAD_U64.*\1\.sub1_sub2")

    def test_a_real_fault_is_a_violation_and_without_a_report_a_warning(self):
        path = FAULTS / "ppc_reload_primes.ll"
        _, [row] = self.observe("llvm-greedy", path)
        self.assertEqual(row["status"], "invalid")
        self.assertEqual({violation["kind"] for violation in row["violations"]}, {"priming"})
        done = self.run_program(LLC, "-load", PLUGIN, "-ralab=llvm-greedy", path, "-o", "-")
        self.assertIn("LLVM's allocation of rows_across_call is wrong: priming", done.stderr)

    def test_an_overlap_with_an_undefined_lane_is_named(self):
        _, [row] = self.observe("llvm-greedy", FAULTS / "amdgpu_undefined_overlap.ll")
        self.assertEqual((row["status"], row["freedoms"]), ("ok", ["undefined-overlap"]))
