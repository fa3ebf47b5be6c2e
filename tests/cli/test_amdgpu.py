"""The plugin on AMDGPU, where an edit touches only the threads in the exec mask."""

import re

import gcn
from harness import needs_llvm
from shaders import RESOURCES, STORE, shader_module
from test_plugin import CDNA, DATA, PluginTest, mir


def across_a_call(count, parameters="", callee="@g", attributes=""):
    """Values in SGPRs that live across a call."""
    return "\n".join([
        "declare void @g()", f"define void @f({parameters}) {attributes} {{",
        *(f' %s{n} = call i32 asm sideeffect "", "=s"()' for n in range(count)),
        f" call void {callee}()",
        *(f' call void asm sideeffect "", "s"(i32 %s{n})' for n in range(count)),
        " ret void", "}", ""])


@needs_llvm
class ExecMask(PluginTest):
    def phase(self, name, phase="vgpr"):
        text = self.dump(DATA / "gpu_threads.ll", "-mcpu=gfx90a", f"-ralab-filter=^{name}$")
        return re.search(rf"function {name} phase {phase} {{.*?\n}}", text, re.S).group()

    def test_a_skipped_branch_takes_no_edit_in_either_phase(self):
        for phase in ("sgpr", "vgpr"):
            self.assertEqual(len(re.findall(r"successors: bb.\d, bb.\d\(.*no-edit\)\n",
                                            self.phase("branch", phase))), 2)

    def test_only_vector_edits_wait_for_the_mask_to_be_restored(self):
        self.assertRegex(self.phase("branch"), r"no-edit\(vgpr\) S_OR_B64\n  [^(]*V_ADD_F32")
        self.assertNotIn("no-edit(", self.phase("branch", "sgpr"))

    def test_a_loop_takes_edits_on_its_back_edge_but_not_on_its_exit(self):
        self.assertRegex(self.phase("loop"), r"successors: bb.2\(no-edit\), bb.1\(frequency \d+\)")

    def test_no_edit_goes_into_a_whole_wave_region(self):
        region = re.search(r"\n  ENTER_STRICT_WWM\n(.*EXIT_STRICT_WWM)\n(.*?)\n",
                           self.phase("whole_wave"), re.S)
        for line in region[1].splitlines():
            self.assertIn("no-edit(vgpr)", line)
        self.assertNotIn("no-edit", region[2])

    def test_threads_that_skip_the_body_of_a_waterfall_loop_have_an_edge(self):
        text = self.phase("waterfall_load")
        self.assertIn("successors: bb.2, bb.3(frequency 0, no-edit)", text)
        self.assertRegex(text, r"= BUFFER_LOAD(?s:.*)\n  no-edit S_XOR_B64_term")

    def test_they_have_it_though_scalar_registers_are_spilled_round_the_loop(self):
        source = across_a_call(110, "ptr %callee", "%callee")
        text = self.dump(source, *CDNA, "-ralab-registers=4")
        self.assertRegex(text, r"S_AND_SAVEEXEC_B64\n  no-edit SI_SPILL")
        self.assertIn("(frequency 0, no-edit)", text)

    def test_each_of_two_nested_waterfall_loops_has_such_an_edge(self):
        text = self.dump(DATA / "nested_waterfalls.ll", "-mcpu=gfx900")
        self.assertEqual(text.count("(frequency 0, no-edit)"), 2)

    def test_nothing_is_spilled_round_a_waterfall_loop_that_reads_a_tuple(self):
        self.llc(DATA / "nested_waterfalls.ll", "-mcpu=gfx900", "-ralab-report=rows")
        self.assertEqual([row["spills"] for row in self.rows()], [0])


@needs_llvm
class WholeWave(PluginTest):
    def test_an_agpr_that_holds_the_values_of_all_threads_is_reserved(self):
        text = self.dump(DATA / "whole_wave_copy.mir", *CDNA, "-start-before=machine-scheduler")
        self.assertRegex(text, r"reserved: .*\+\$agpr32, ")

    def test_spilled_sgprs_go_to_vgprs_that_calls_keep(self):
        # With this limit, calls overwrite the highest eight.
        source = across_a_call(80, attributes='"amdgpu-num-vgpr"="56"')
        code = self.llc(source, *CDNA).stdout
        holders = {int(n) for n in re.findall(r"v_writelane_b32 v(\d+)", code)}
        self.assertGreater(len(holders), 1)
        self.assertEqual([n for n in holders if n < 40 or n % 16 < 8], [])
        self.assertEqual(code.count("saveexec"), 2, "the prologue's and the epilogue's")

    def test_the_pipeline_may_start_at_the_allocator(self):
        code = self.llc(DATA / "whole_wave_copy.mir", *CDNA, "-start-before=greedy").stdout
        self.assertIn("v_not_b32", code)


SAMPLE = ("call float @llvm.amdgcn.image.sample.2d.f32.f32(i32 1, float {}, float {}, "
          "<8 x i32> %image, <4 x i32> %sampler, i1 0, i32 0, i32 0)")
VECTOR_EDIT = r"\t(v_(dual_)?mov|v_swap|v_accvgpr|buffer_\w+ v\d+, off)"
GFX9 = ["-mtriple=amdgcn--amdpal", "-mcpu=gfx900"]


def store(value, kind="float"):
    return (f"{STORE}.{kind.replace('float', 'f32')}({kind} {value}, ptr addrspace(8) %buffer, "
            "i32 0, i32 0, i32 1)")


def shader(*lines, attributes=""):
    return "\n".join([f"define amdgpu_ps void @f({RESOURCES}, float %x, float %y) {attributes} {{",
                      *lines, "ret void", "}", ""])


@needs_llvm
class Shaders(PluginTest):
    """Runs the emitted code, and holds it to what LLVM's own stores."""

    def stock(self, source, *flags):
        return self.run_program("llc-22", *flags, self.write("stock.ll", source), "-o", "-").stdout

    def stores(self, assembly, size=64):
        return {name: gcn.run(lines, size, seed)
                for seed, (name, lines) in enumerate(gcn.functions(assembly).items())}

    def check_generated(self, processor, size, seeds, *settings):
        source = shader_module(seeds)
        expected = self.stores(self.stock(source, f"-mcpu={processor}"), size)
        self.assertEqual(len(expected), len(seeds))
        self.assertGreater(sum(map(len, expected.values())), size * len(seeds))
        for allocator, flag in settings:
            with self.subTest(allocator=allocator, flag=flag):
                code = self.llc(source, f"-mcpu={processor}", flag, allocator=allocator).stdout
                found = self.stores(code, size)
                self.assertEqual([name for name in expected if found[name] != expected[name]], [])

    def test_generated_shaders_in_waves_of_64(self):
        self.check_generated("gfx900", 64, range(40), ("greedy", "-O2"), ("linear-scan", "-O2"),
                             ("greedy", "-ralab-registers=4"))

    def test_generated_shaders_in_waves_of_32(self):
        self.check_generated("gfx1100", 32, range(80, 120), ("greedy", "-O2"),
                             ("linear-scan", "-ralab-registers=8"))

    def test_the_judge_sees_code_that_leaves_the_helpers_out(self):
        code = self.stock(shader_module(range(20)), "-mcpu=gfx900")
        right, wrong = self.stores(code), self.stores(re.sub(r"\ts_wqm_b64 exec.*", "", code))
        self.assertGreater(sum(right[name] != wrong[name] for name in right), 10)

    def test_more_coordinates_than_registers_are_sampled_with_the_helpers_on(self):
        count = 40
        source = shader(
            *(f"%u{n} = call float asm sideeffect \"v_add_u32 $0, {n}, $1\", \"=v,v\"(float %x)"
              for n in range(count)),
            *(line for n in range(count)
              for line in (f"%t{n} = {SAMPLE.format(f'%u{n}', '%y')}", store(f"%t{n}"))),
            attributes="#0")
        limited = self.llc(source + 'attributes #0 = { "amdgpu-num-vgpr"="24" }', *GFX9).stdout
        self.assertIn("Folded Reload", limited)
        expected = self.stores(self.stock(source + "attributes #0 = { nounwind }", *GFX9))
        self.assertGreater(len(expected["f"]), count)
        self.assertEqual(self.stores(limited), expected)


@needs_llvm
class Modes(PluginTest):
    def functions(self, name, *flags):
        for allocator in ("greedy", "linear-scan"):
            code = self.llc(DATA / name, *flags, allocator=allocator).stdout
            for lines in gcn.functions(code).values():
                yield "\n".join(lines)

    def vector_phase(self, source, *flags):
        return self.dump(source, *flags).split("phase vgpr")[1]

    def test_a_coordinate_moves_only_while_the_helpers_are_on(self):
        for name in ("move_before_wqm.ll", "move_after_wqm.ll"):
            for code in self.functions(name, "-mcpu=gfx900"):
                before, during, after = re.split(r"s_wqm_b64 exec|s_and_b64 exec", code)
                self.assertNotRegex(before + after.split("image_sample")[0], VECTOR_EDIT)
                self.assertRegex(during, r"v_(mov|mul|swap)")

    def test_no_vector_edit_comes_before_the_mask_is_set_up(self):
        for name, processor in [("move_before_init_exec.ll", "gfx900"),
                                ("move_before_whole_wave.ll", "gfx1030")]:
            for code in self.functions(name, f"-mcpu={processor}"):
                before, after = re.split(r"s_c?mov_b64 exec, -1|s_or_saveexec_b32 s\d+, -1", code)
                self.assertNotRegex(before, VECTOR_EDIT)
                self.assertRegex(after, VECTOR_EDIT)

    def test_set_inactive_reads_the_mask_that_its_region_saved(self):
        code = self.llc(shader("%a = call float @llvm.amdgcn.set.inactive.f32(float %x, float 1.0)",
                               "%b = call float @llvm.amdgcn.strict.wwm.f32(float %a)",
                               store("%b")), *GFX9).stdout
        self.assertRegex(code, r"s_or_saveexec_b64 (\S+), -1\n\tv_cndmask_b32_e64 .*, \1\n")

    def test_a_waterfall_loop_gives_the_helpers_back(self):
        code = self.llc(shader(
            "%bits = bitcast float %x to i32",
            "%place = insertelement <4 x i32> %sampler, i32 %bits, i32 0", store("%y"),
            "%u = call float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32> %place, "
            "i32 0, i32 0, i32 0)",
            f"%t = {SAMPLE.format('%u', '%y')}", store("%t")), *GFX9).stdout
        saved = re.search(r"s_cbranch_execnz(?s:.*?)s_mov_b64 exec, (\S+)", code)[1]
        self.assertRegex(code, rf"buffer_store(?s:.*)s_wqm_b64 exec(?s:.*)"
                               rf"s_mov_b64 {re.escape(saved)}, exec")

    def test_a_programs_own_writes_are_joined_by_a_bypass(self):
        for write in ['call void @llvm.write_register.i64(metadata !{!"exec"}, i64 5)',
                      'call void @llvm.write_register.i32(metadata !{!"exec_hi"}, i32 5)',
                      'call void asm sideeffect "s_mov_b64 exec, 5", ""()',
                      'call void asm sideeffect "v_cmpx_eq_u32 vcc, 0, v0", ""()',
                      'call void asm sideeffect "", "~{exec}"()']:
            with self.subTest(write=write):
                text = self.vector_phase(shader(store("%x"), write, store("%x"),
                                                write.replace("5", "6"), store("%y")), *GFX9)
                self.assertEqual(text.count("(frequency 0, no-edit(vgpr))"), 1)

    def test_readlane_has_a_bypass_from_the_branch_that_its_thread_may_have_skipped(self):
        text = self.vector_phase(shader(
            "%c = fcmp olt float %x, %y", "br i1 %c, label %then, label %end", "then:", store("%x"),
            "%r = call float @llvm.amdgcn.readlane.f32(float %y, i32 5)", store("%r"),
            "br label %end", "end:"), *GFX9)
        target = re.search(r"(bb.\d+)\(frequency 0, no-edit\(vgpr\)\)", text)[1]
        self.assertRegex(text,
                         rf"\n{target}.*\n(  (frequency|successors).*\n)*  no-edit\S* V_READLANE")

    def test_the_registers_for_a_long_branch_are_reserved(self):
        code = shader("%c = fcmp olt float %x, %y", "br i1 %c, label %then, label %end", "then:",
                      store("%x"), "br label %end", "end:")
        near, far = (re.search(r"reserved: .*", self.vector_phase(code, *GFX9, *flags))[0]
                     for flags in ([], ["-amdgpu-long-branch-factor=100000"]))
        self.assertNotEqual(near, far)

    def test_an_unknown_write_is_refused_by_name(self):
        done = self.llc(mir("%0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec, implicit-def $exec",
                            "S_ENDPGM 0, implicit %0"), *GFX9, "-start-before=greedy", status=1)
        self.assertIn("a write of the exec mask by V_MOV_B32_e32 is not supported", done.stderr)

    def test_an_unknown_calling_convention_is_refused_by_name(self):
        done = self.llc(mir("S_ENDPGM 0").replace("---", "--- |\n  define ghccc void @f() {\n"
                                                  "    ret void\n  }\n...\n---", 1),
                        *GFX9, "-start-before=greedy", status=1)
        self.assertIn("calling convention 10 is not supported", done.stderr)
