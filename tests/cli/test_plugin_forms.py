"""The forms that the plugin offers, those that it withholds, and the code that comes of them."""

import re

from harness import CLANG, CORPUS, needs, needs_llvm
from test_plugin import ARM, CDNA, RISCV, PluginTest, mir
from test_plugin_hazards import HazardTest

X86 = ["-mtriple=x86_64-linux-gnu", "-mcpu=x86-64-v3"]
START = "-start-after=machine-scheduler"


def body(assembly, function):
    return re.search(rf"^{function}:.*?^\.Lfunc_end", assembly, re.M | re.S).group()


@needs_llvm
class Offers(PluginTest):
    def forms(self, flags, *lines):
        return re.findall(r"^ +\| (.*)", self.dump(mir(*lines), *flags, START), re.M)

    def test_an_add_is_a_lea_only_where_its_flags_are_dead(self):
        for flags, has_lea in (("dead $eflags", True), ("$eflags", False)):
            forms = self.forms(X86, "liveins: $rdi, $rsi", "%0:gr64 = COPY $rdi",
                               "%1:gr64 = COPY $rsi",
                               f"%0:gr64 = ADD64rr %0, %1, implicit-def {flags}")
            self.assertIn("ADD64rr _, or-memory _, _(tied-def 0)", forms)
            self.assertEqual("LEA64r _, _, _ bytes 1" in forms, has_lea)

    def test_a_multiply_add_may_tie_any_source_unless_its_tail_is_undisturbed(self):
        copies = ["liveins: $v8, $v9, $v10", *(f"%{n}:vr = COPY $v{8 + n}" for n in range(3))]
        for policy, count in ((1, 2), (0, 0)):
            self.assertEqual(len(self.forms(
                RISCV, *copies, f"%0:vr = PseudoVMACC_VV_M1 %0, %1, %2, 2, 5, {policy}")), count)

    def test_a_literal_keeps_its_place_when_a_multiply_add_is_untied(self):
        copies = ["liveins: $vgpr0, $vgpr1", "%0:vgpr_32 = COPY $vgpr0", "%1:vgpr_32 = COPY $vgpr1"]
        for source, opcodes in (("1065353216", ["V_FMA_F32_e64"]), ("12345678", [])):
            forms = self.forms(CDNA, *copies, f"%0:vgpr_32 = V_FMAC_F32_e32 {source}, %1, %0, "
                               "implicit $mode, implicit $exec")
            self.assertEqual([form.split()[0] for form in forms], opcodes)

    def test_a_compare_is_short_in_vcc_unless_it_has_a_modifier(self):
        for modifier, forms in ((0, ["V_CMP_LT_F32_e64 _(class vcc) bytes -4"]), (1, [])):
            self.assertEqual(forms, self.forms(
                CDNA, "liveins: $vgpr0", "%0:vgpr_32 = COPY $vgpr0",
                f"%1:sreg_64 = V_CMP_LT_F32_e64 {modifier}, %0, 0, %0, 0, implicit $mode, "
                "implicit $exec"))

    def test_compressed_encodings_have_a_price_where_size_is_the_goal(self):
        source = "define i64 @f(i64 %a, i64 %b) minsize optsize { %c = sub i64 %a, %b\nret i64 %c }"
        self.assertRegex(self.dump(source, "-mtriple=riscv64", "-mattr=+c"),
                         r"\| SUB .*\(class gprc.*tied-def 0.* bytes -2")

    def test_a_stack_map_records_a_spilled_value_in_its_slot(self):
        clobbers = ",".join(f"~{{x{n}}}" for n in range(29)) + ",~{lr},~{fp}"
        code = self.llc(f"""define void @f(i64 %a) {{
              call void asm sideeffect "", "{clobbers}"()
              call void (i64, i32, ...) @llvm.experimental.stackmap(i64 1, i32 0, i64 %a)
              ret void
            }}""", *ARM).stdout
        self.assertNotRegex(code, r"ldr\tx\d+, ")
        self.assertRegex(code, r"\.byte\t3\s+\.byte\t0\s+\.hword\t8\b")


@needs_llvm
@needs(CLANG)
class Gains(HazardTest):
    def kernels(self, triple, processor):
        return self.clang(CORPUS / "src/forms.c", f"--target={triple}", processor, "-ffreestanding",
                          "-fno-unroll-loops", "-fno-vectorize", "-fno-slp-vectorize")

    def test_recurrences_need_no_vector_move(self):
        for triple, processor, move in (("powerpc64le-linux-gnu", "-mcpu=pwr10", "xxlor|vmr"),
                                        ("riscv64-linux-gnu", "-march=rv64gcv", r"vmv\d?r?\.v"),
                                        ("aarch64-linux-gnu", "-march=armv8-a+sve2",
                                         r"movprfx|mov\tz")):
            code = self.kernels(triple, processor)
            for function in ("scale_twice", "first_order_recurrence", "coupled_recurrence"):
                with self.subTest(triple=triple, function=function):
                    self.assertNotRegex(body(code, function), move)

    def test_x86_adds_with_lea_and_in_memory(self):
        code = self.kernels("x86_64-linux-gnu", "-march=x86-64-v3")
        self.assertRegex(body(code, "end_of_span"), r"leaq\t\(%r[ds]i,%r[ds]i\), %rax")
        self.assertRegex(body(code, "many_checksums"), r"addl\t%\w+, -?\d*\(%rsp\)")

    def test_gpu_results_are_made_where_they_are_wanted(self):
        code = self.clang(CORPUS / "src/gpu_forms.cl", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a",
                          "-nogpulib")
        for function in ("refine_reciprocal", "swap_and_scale", "tile_and_its_addend"):
            self.assertNotRegex(body(code, function), r"v_mov_b32_e32 v\d+, v|v_accvgpr|v_pk_mov")

    def test_tiles_that_overfill_the_vgprs_stay_in_agprs(self):
        code = self.llc(CORPUS / "reported/amdgcn-mfma-pipelined-tile.ll").stdout
        self.assertRegex(code, r"v_mfma\w+ a\[")
        self.assertNotRegex(code, r"v_accvgpr_(read|mov)|(v_accvgpr_write|v_mov)\w+ \w+, v")
