"""The LLVM plugin: what it reads from a function, what it emits, and how it fails."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

from harness import CLANG, CORPUS, LLC, PLUGIN, ROOT, CommandTest, llvm_tool, needs, needs_llvm

DATA = ROOT / "tests/data/plugin"
POWER = ["-mtriple=powerpc64le-linux-gnu", "-mcpu=pwr10"]
RISCV = ["-mtriple=riscv64-linux-gnu", "-mattr=+m,+d,+v"]
CDNA = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx90a"]
ARM = ["-mtriple=aarch64-linux-gnu"]
ADD = "define i64 @add(i64 %a, i64 %b) {\n %c = add i64 %a, %b\n ret i64 %c\n}\n"
# Its input has nowhere to be, as the assembly overwrites every register first.
IMPOSSIBLE = f"""define void @impossible(i64 %x) {{
  call void asm sideeffect "", "r,{",".join(f"~{{x{n}}}" for n in (1, *range(5, 32)))}"(i64 %x)
  ret void
}}
"""


class PluginTest(CommandTest):
    def llc(self, source, *flags, allocator="greedy", **options):
        if isinstance(source, str):
            source = self.write("input.mir" if source.startswith("---") else "input.ll", source)
        if not allocator.startswith("llvm-"):
            flags += ("-ralab-audit",)
        return self.run_program(LLC, f"-load={PLUGIN}", f"-ralab={allocator}",
                                "-verify-machineinstrs", *flags, source, "-o", "-", **options)

    def dump(self, source, *flags):
        (self.folder / "input.ra").unlink(missing_ok=True)
        self.llc(source, *flags, "-ralab-dump=input.ra")
        self.ralab("import", "input.ra", "-o", "/dev/null")
        return (self.folder / "input.ra").read_text()

    def rows(self):
        return [json.loads(line) for line in (self.folder / "rows").read_text().splitlines()]


def mir(*lines):
    return "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n" + "".join(
        f"    {line}\n" for line in lines) + "...\n"


@needs_llvm
class Reading(PluginTest):
    def test_an_operand_has_the_class_of_its_instruction_not_of_its_register(self):
        text = self.dump(mir("liveins: $v2", "%0:vrrc = COPY $v2", "%1:vrrc = XXLNOR %0, %0",
                             "$v2 = COPY %1", "BLR8 implicit $lr8, implicit $rm, implicit $v2"),
                         *POWER, "-start-before=greedy")
        self.assertIn("%1:vrrc(class vsrc) = XXLNOR %0(class vsrc), %0(class vsrc)", text)

    def test_priming_follows_the_value_and_not_the_class(self):
        text = self.dump(mir("%0:accrc = XXSETACCZ", "%1:uaccrc = COPY %0", "%2:accrc = COPY %1",
                             "%2:accrc = XXMFACC %2", "%3:uaccrc = COPY %2",
                             "$v2 = COPY %3.sub_vsx0",
                             "BLR8 implicit $lr8, implicit $rm, implicit $v2"),
                         *POWER, "-start-before=greedy")
        self.assertRegex(text, r"\n  %1:uaccrc.* = conversion .*COPY primed %0\(tied-def 0\)")
        self.assertRegex(text, r"primed %2:accrc = conversion .*COPY %1")
        self.assertIn("\n  %2:accrc = conversion XXMFACC primed %2(tied-def 0)", text)
        self.assertIn("\n  %3:uaccrc = COPY %2\n", text)

    def test_a_copy_of_the_zero_register_is_kept_and_may_be_repeated(self):
        text = self.dump(mir("%0:gpr64 = COPY $xzr", "$d0 = COPY %0", "RET_ReallyLR implicit $d0"),
                         *ARM, "-start-before=greedy")
        self.assertRegex(text, r"%0:gpr64 = remat-cheap kept-copy COPY\n")
        self.assertRegex(text, r"\$d0 = kept-copy COPY or-memory %0\n")

    def test_only_loads_that_cannot_change_may_be_repeated(self):
        text = self.dump("""define i64 @f(ptr align 8 dereferenceable(8) %p, ptr %q) {
              %a = load i64, ptr %p, !invariant.load !{}
              %b = load i64, ptr %q
              %c = add i64 %a, %b
              ret i64 %c
            }""", *RISCV)
        self.assertEqual(sorted(re.findall(r"= (.*)LD ", text)), ["", "remat-load "])

    def test_a_throwing_call_ends_a_block_and_its_edge_takes_no_edit(self):
        text = self.dump("""declare i64 @g()
            declare i32 @__gxx_personality_v0(...)
            define i64 @f(i64 %x) personality ptr @__gxx_personality_v0 {
              %r = invoke i64 @g() to label %fine unwind label %pad
            fine:
              ret i64 %r
            pad:
              landingpad { ptr, i32 } catch ptr null
              ret i64 %x
            }""", *ARM)
        self.assertRegex(text, r"successors: bb.1, bb.\d\(no-edit\)")
        self.assertRegex(text, r"BL .*\nbb.1.llvm0_rest:")
        self.assertRegex(text, r"\$x0, \$x1.*LIVE_INS.*\n  no-edit EH_LABEL")

    def test_before_phi_elimination(self):
        text = self.dump(DATA / "gpu_threads.ll", "-mcpu=gfx900", "-ralab-stage=ssa")
        self.assertIn(" = PHI ", text)
        self.assertIn(" = REG_SEQUENCE ", text)
        self.ralab("alloc", "input.ra", "-o", "/dev/null")


@needs_llvm
class Applying(PluginTest):
    def test_gpu_code_passes_the_verifier(self):
        for processor in ("gfx900", "gfx90a", "gfx1100"):
            for allocator, flag in [("greedy", "-O2"), ("greedy", "-O0"),
                                    ("greedy", "-ralab-registers=4"),
                                    ("linear-scan", "-ralab-registers=4")]:
                with self.subTest(processor=processor, allocator=allocator, flag=flag):
                    self.llc(DATA / "gpu_threads.ll", f"-mcpu={processor}", flag,
                             allocator=allocator)

    def test_splitting_an_edge_leaves_the_intervals_of_the_next_phase_sound(self):
        code = self.llc(DATA / "split_beside_dead_lane.mir", *CDNA,
                        "-start-before=machine-scheduler").stdout
        self.assertRegex(code, r"LBB0_2:\n\ts_mov_b32 s5, s4")

    def test_the_reported_cases_pass_the_verifier(self):
        for case in sorted((CORPUS / "reported").glob("*.ll")):
            for allocator in ("greedy", "linear-scan") * ("huge" not in case.name):
                with self.subTest(case=case.name, allocator=allocator):
                    self.llc(case, allocator=allocator)

    def test_nothing_is_spilled_at_one_vector_length_and_reloaded_at_another(self):
        code = self.llc(DATA / "streaming.ll").stdout
        self.assertRegex(code, r"str\td0.*\n\tsmstart\tsm\n\tldr\td0")
        self.assertNotRegex(code, r"(str|ldr)\tz\d+, \[sp")

    def test_a_zero_extending_move_says_that_it_defines_the_whole_register(self):
        code = self.llc("define i64 @f(i32 %a) {\n %b = zext i32 %a to i64\n ret i64 %b\n}", *ARM,
                        "-O3").stdout
        self.assertIn("mov\tw0, w0", code)

    @needs(CLANG)
    def test_holes_between_registers_do_not_cost_a_wave(self):
        def waves(allocator):
            code = self.run_program(
                CLANG, "--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib", "-O2", "-S",
                "-fno-unroll-loops", "-fno-slp-vectorize", f"-fplugin={PLUGIN}", "-mllvm",
                f"-ralab={allocator}", DATA / "vgpr_holes.c", "-o", "-").stdout
            self.assertIn("; ScratchSize: 0", code)
            return int(re.search(r"; Occupancy: (\d+)", code)[1])
        self.assertEqual((waves("greedy:no-pack"), waves("greedy")), (7, 8))

    def test_packing_leaves_a_register_for_an_undefined_operand(self):
        source = ("define amdgpu_kernel void @f() {\n"
                  'call void asm sideeffect "; reads $0", "a"(i32 poison)\nret void\n}\n')
        code = self.llc(source, "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx908").stdout
        self.assertRegex(code, r"; reads a\d+")

    def test_a_carry_goes_to_vcc_for_its_short_encoding(self):
        code = self.llc(ADD, "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900").stdout
        self.assertRegex(code, r"v_add_co_u32_e32 v\d+, vcc,.*\n\tv_addc_co_u32_e32 v\d+, vcc,")

    @needs(CLANG, llvm_tool("llvm-dwarfdump"))
    def test_a_variable_is_followed_into_its_stack_slot(self):
        clobbers = ", ".join(f'"x{n}"' for n in (*range(29), 30))
        self.write("f.c", f'long f(long *p) {{ long kept = *p; asm volatile("" ::: {clobbers}, '
                          '"memory"); return kept; }')
        compile_it = [CLANG, "--target=aarch64-linux-gnu", "-O2", "-g", f"-fplugin={PLUGIN}",
                      "-mllvm", "-ralab=greedy", "f.c"]
        code = self.run_program(*compile_it, "-S", "-o", "-").stdout
        reg = re.search(r"ldr\tx(\d+), \[x0\]", code)[1]
        offset = re.search(rf"str\tx{reg}, \[sp, #(\d+)\]", code)[1]
        self.run_program(*compile_it, "-c")
        places = self.run_program(llvm_tool("llvm-dwarfdump"), "--name=kept", "f.o").stdout
        self.assertRegex(places, rf"DW_OP_reg{reg} (?s:.*)DW_OP_breg31 WSP\+{offset}\b")

    def test_the_phases_of_a_function_make_one_row(self):
        self.llc(DATA / "gpu_threads.ll", "-mcpu=gfx900", "-ralab-report=rows",
                 "-ralab-filter=^(loop|divide)$")
        self.assertEqual([(row["function"], row["status"]) for row in self.rows()],
                         [("loop", "ok"), ("divide", "ok")])

    def test_a_dump_keeps_the_latest_of_every_module(self):
        def compile_as(name, function, flags):
            source = self.write(name, ADD.replace("add(", f"{function}("))
            self.llc(source, *flags, "-ralab-dump=all.ra")

        compile_as("a.ll", "old", ARM)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda n: compile_as(f"{n}.ll", f"f{n}", (CDNA, POWER)[n % 2]), range(6)))
        compile_as("a.ll", "new", ARM)
        rows = self.compare("all.ra", "-a", "greedy")["results"]
        self.assertEqual(sorted((row["function"], row["target"]) for row in rows),
                         [(f"f{n}", ("gfx90a", "ppc64le")[n % 2]) for n in range(6)]
                         + [("new", "aarch64")])


@needs_llvm
class Failing(PluginTest):
    def test_an_infeasible_function_stops_the_compiler(self):
        done = self.llc(IMPOSSIBLE, *RISCV, status=1)
        self.assertRegex(done.stderr, "ralab: impossible: .*INLINEASM")

    def test_with_a_report_it_gets_its_row_and_still_stops_the_compiler(self):
        done = self.llc(ADD + IMPOSSIBLE, *RISCV, "-ralab-report=rows", status=1)
        self.assertRegex(done.stderr, "ralab: impossible: .*INLINEASM")
        self.assertEqual([row["status"] for row in self.rows()], ["ok", "infeasible"])

    def test_ways_round_the_plugin_are_refused(self):
        for flag, message in [("-enable-new-pm", "new pass manager"),
                              ("-run-pass=greedy,virtregrewriter", "-start-before=greedy")]:
            self.assertIn(message, self.llc(ADD, *ARM, flag, status=1).stderr)

    @needs(CLANG, llvm_tool("ld.lld"))
    def test_link_time_optimization_needs_the_plugin_in_the_linker(self):
        self.write("f.c", "int f(int a) { return a + 1; }")
        build = [CLANG, "--target=aarch64-linux-gnu", "-O2", f"-fplugin={PLUGIN}", "-mllvm",
                 "-ralab=greedy", "-shared", "-nostdlib", "-fuse-ld=lld", "f.c", "-o", "f.so"]
        for lto in ("-flto", "-flto=thin"):
            advice = self.run_program(*build, lto, status=1).stderr
            self.assertNotIn("f.so", self.files())
            self.run_program(*build, lto, *re.findall(r"-Wl,\S+", advice),
                             "-Wl,-mllvm,-ralab-report=rows")
            (self.folder / "f.so").unlink()
        self.assertEqual([row["function"] for row in self.rows()], ["f", "f"])

    def test_an_output_may_not_be_the_input(self):
        for option in ("report", "dump", "dump-allocated", "dump-target"):
            done = self.llc(ADD, *ARM, f"-ralab-{option}=./input.ll", status=1)
            self.assertIn("also the input", done.stderr)
            self.assertEqual((self.folder / "input.ll").read_text(), ADD)

    @needs(CLANG)
    def test_clang_stops_without_a_backtrace_or_an_output(self):
        self.write("f.c", "int f(void) { return 1; }")
        done = self.run_program(CLANG, "--target=aarch64-linux-gnu", f"-fplugin={PLUGIN}",
                                "-mllvm", "-ralab=gredy", "-c", "f.c", status=1)
        self.assertRegex(done.stderr, r"\Aerror: ralab: .*unknown allocator 'gredy'.*\n\Z")
        self.assertEqual(self.files(), ["f.c"])

    def test_bad_options_name_their_cause(self):
        for flags, allocator, message in [
                (ARM, "best", "unknown allocator 'best'"),
                (["-mtriple=i686-linux-gnu"], "greedy", "but not i686"),
                ([*ARM, "-ralab-filter=("], "greedy", "-ralab-filter: "),
                ([*ARM, "-ralab-weights=speed=1"], "greedy", "speed"),
                ([*ARM, "-ralab-report=missing/rows"], "greedy", "cannot write missing/rows"),
                ([*ARM, "-ralab-dump=/dev/full"], "greedy", "No space left"),
                ([*ARM, "-ralab-registers=8"], "llvm-greedy", "cannot limit LLVM's own")]:
            with self.subTest(flags=flags):
                done = self.llc(ADD, *flags, allocator=allocator, status=1)
                self.assertIn(message, done.stderr)
                self.assertNotIn("bug report", done.stderr)


@needs_llvm
class Clues(PluginTest):
    def test_a_way_that_uses_what_was_compared_is_hotter_than_one_that_does_not(self):
        for used, other in (("yes", "no"), ("no", "yes")):
            text = self.dump(f"""define void @f(i64 %x, i64 %y, i64 %z, ptr %p) {{
  %c = icmp slt i64 %x, %y
  br i1 %c, label %yes, label %no
yes:
  store volatile i64 {"%x" if used == "yes" else "%z"}, ptr %p
  call void asm sideeffect "// yes", ""()
  ret void
no:
  store volatile i64 {"%x" if used == "no" else "%z"}, ptr %p
  call void asm sideeffect "// no", ""()
  ret void
}}
""", *ARM)
            hot = dict(zip(("yes", "no"), map(float, re.findall(r"frequency: (\S+)", text)[1:])))
            self.assertGreater(hot[used], hot[other])
