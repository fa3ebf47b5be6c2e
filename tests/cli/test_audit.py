"""The audit must be able to fail. Each test gives it a right allocation and a wrong one.

A listing is both functions at once: `-` marks a removed instruction, `+` a new one, and `A => B`
one that survives. `{right|wrong}` is where the two allocations differ.
"""

import re
import textwrap

from harness import LLC, PLUGIN, CommandTest, needs_llvm

ARM = "-mtriple=aarch64-linux-gnu"
RISCV = "-mtriple=riscv64 -mattr=+d,+v"
AIX = "-mtriple=powerpc64-ibm-aix -mcpu=pwr8"
GPU = "-mtriple=amdgcn--amdpal -mcpu=gfx900"
MODULE = """--- |
  @a = external global i64
  declare void @g()
  declare i32 @setjmp() returns_twice
  define void @before() { %again = call i32 @setjmp()
                          %frozen = freeze i64 poison
                          ret void }
  define void @after() { %again = call i32 @setjmp()
                         ret void }
...
"""
CALL = "BL @g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp"


def function(name, lines, stack=""):
    body = textwrap.indent("\n".join(lines), "  ")
    # The verifier skips a function whose selection failed, and so leaves its faults to the audit.
    return (f"---\nname: {name}\nfailedISel: true\nexposesReturnsTwice: true\n"
            f"stack: [{stack}]\nbody: |\n{body}\n...\n")


def pair(listing):
    before, after = [], []
    for number, line in enumerate(map(str.strip, listing.strip().splitlines()), 1):
        if line.startswith(("-", "+")):
            (before if line[0] == "-" else after).append(line[1:].strip())
            continue
        old, _, new = line.partition(" => ")
        for lines, text in ((before, old), (after, new or old)):
            instruction, colons, memory = text.partition(" :: ")
            if not re.match(r"bb\.|liveins|successors", text):
                has_operands = " " in instruction.split(" = ")[-1]
                instruction += f"{',' * has_operands} debug-instr-number {number}"
            lines.append(instruction + colons + memory)
    slots = ", ".join(f"{{id: {slot}, type: spill-slot, size: 8}}" for slot in range(2))
    return MODULE + function("before", before) + function("after", after, slots)


@needs_llvm
class AuditTest(CommandTest):
    def check(self, target, cause, listing):
        for side in (1, 2):
            text = pair(re.sub(r"\{(.*?)\|(.*?)\}", rf"\{side}", listing))
            done = self.run_program(LLC, f"-load={PLUGIN}", *target.split(), "-o", "-",
                                    "-run-pass=ralab-audit-pairs", self.write("pair.mir", text),
                                    status=side - 1)
        self.assertRegex(done.stderr, rf"the audit of after fails in bb\.\d+: .*{cause}")


class Repeats(AuditTest):
    def test_the_toc_pointer_is_the_callees_once_it_is_switched(self):
        load = "$x3 = LDtoc @a, $x2 :: (load (s64) from got)"
        self.check(AIX, "LDtoc @a, .x2' is a repeat, but what it reads has changed", f"""
            bb.0:
            liveins: $x2, $x4
            - %0:g8rc = LDtoc @a, $x2 :: (load (s64) from got)
            + {{{load}|}}
            $x2 = LD 8, $x4
            + {{|{load}}}
            - $x3 = COPY %0
            BLR8 implicit $lr8, implicit $rm, implicit $x3, implicit $x2""")

    def test_a_call_may_change_the_rounding_mode(self):
        read = "$x9 = ReadFCSR implicit $frm, implicit $fflags"
        self.check(RISCV, "ReadFCSR.* is a repeat, but what it reads has changed", f"""
            bb.0:
            - %0:gpr = ReadFCSR implicit $frm, implicit $fflags
            + {{{read}|}}
            PseudoCALL target-flags(riscv-call) @g, csr_ilp32d_lp64d, implicit-def $x1
            + {{|{read}}}
            SD %0, $x0, 0 => SD $x9, $x0, 0""")

    def test_a_repeat_needs_the_input_that_its_original_had(self):
        self.check(RISCV, "is a repeat, but what it reads has changed", """
            bb.0:
            liveins: $x10, $x11
            - %0:gpr = ADDI $x10, 1
            + $x12 = ADDI {$x10|$x11}, 1
            SD %0, $x0, 0 => SD $x12, $x0, 0""")

    def test_the_time_base_is_read_once(self):
        self.check(AIX, "MFTB8' is new, and is no copy, spill or reload, nor safe to repeat", """
            bb.0:
            %0:g8rc = MFTB8 => $x3 = MFTB8
            + $x4 = {COPY $x3|MFTB8}
            STD %0, 0, $x1 => STD $x4, 0, $x1""")

    def test_a_store_may_not_go(self):
        self.check(RISCV, "a SD is gone", """
            bb.0:
            - %0:gpr = ADDI $x0, 1
            - {%1:gpr = ADDI %0, 0|SD %0, $x0, 0}
            PseudoRET""")


class Values(AuditTest):
    def test_an_exception_leaves_from_the_call_between_the_labels(self):
        self.check(ARM, r"should read %0, which \$x19 does not hold on every path", f"""
            bb.0:
            successors: %bb.1, %bb.2
            %0:gpr64 = MOVi64imm 1 => $x20 = MOVi64imm 1
            + {{$x19 = COPY $x20|}}
            EH_LABEL <mcsymbol begin>
            {CALL}
            EH_LABEL <mcsymbol end>
            + {{|$x19 = COPY $x20}}
            {CALL}
            bb.1:
            RET undef $lr
            bb.2 (landing-pad):
            EH_LABEL <mcsymbol pad>
            STRXui %0, $sp, 0 => STRXui $x19, $sp, 0""")

    def test_assembly_jumps_before_the_rest_of_its_block(self):
        self.check(ARM, "does not hold on every path", """
            bb.0:
            successors: %bb.1, %bb.2
            %0:gpr64 = MOVi64imm 1 => $x1 = MOVi64imm 1
            + {$x2 = COPY $x1|}
            INLINEASM_BR &"", 1, 13, %bb.2
            + {|$x2 = COPY $x1}
            bb.1:
            RET undef $lr
            bb.2 (inlineasm-br-indirect-target):
            STRXui %0, $sp, 0 => STRXui $x2, $sp, 0""")

    def test_a_value_must_last_round_a_loop(self):
        self.check(ARM, "does not hold on every path", """
            bb.0:
            %0:gpr64 = MOVi64imm 1 => $x1 = MOVi64imm 1
            bb.1:
            STRXui %0, $sp, 0 => STRXui $x1, $sp, 0
            %1:gpr64 = LDRXui $sp, 1 => {$x2|$x1} = LDRXui $sp, 1
            B %bb.1""")

    def test_a_call_keeps_only_the_low_half_of_a_vector(self):
        self.check(ARM, r"\$q8 does not hold after 'BL @g", f"""
            bb.0:
            %0:fpr128 = LDRQui $sp, 0 => $q8 = LDRQui $sp, 0
            {CALL}
            {{STRDui %0.dsub|STRQui %0}}, $sp, 0 => {{STRDui $d8|STRQui $q8}}, $sp, 0""")

    def test_a_widened_value_is_spilled_with_its_upper_bits(self):
        self.check(ARM, r"should read %0, which \$x2 does not hold", """
            bb.0:
            undef %0.sub_32:gpr64 = LDRWui $sp, 0 => $w1 = LDRWui $sp, 0
            + {STRXui $x1|STRWui $w1}, %stack.0, 0
            + {$x2 = LDRXui|$w2 = LDRWui} %stack.0, 0
            STRXui %0, $sp, 0 => STRXui $x2, $sp, 0""")

    def test_a_narrow_move_loses_a_double(self):
        self.check(RISCV, r"\$f2_d does not hold after '\$f2_f = COPY", """
            bb.0:
            %0:fpr64 = FLD $x2, 0 => $f1_d = FLD $x2, 0
            + {$f2_d = COPY $f1_d|$f2_f = COPY $f1_f}
            FSD %0, $x2, 0 => FSD $f2_d, $x2, 0""")

    def test_each_lane_of_a_tuple_has_its_place(self):
        self.check(ARM, r"should read %1, which \$q31_q0 does not hold", """
            bb.0:
            %0:fpr128 = LDRQui $sp, 0 => {$q0|$q31} = LDRQui $sp, 0
            - undef %1.qsub1:qq = COPY %0
            ST1Twov2d %1, $sp => ST1Twov2d $q31_q0, $sp""")

    def test_a_frozen_value_is_one_value(self):
        self.check(ARM, "should read %0", """
            bb.0:
            %0:gpr64 = IMPLICIT_DEF => $x1 = IMPLICIT_DEF
            STRXui %0, $sp, 0 => STRXui $x1, $sp, 0
            STRXui %0, $sp, 1 => STRXui {$x1|$x2}, $sp, 1""")

    def test_a_slot_must_last_until_the_second_return(self):
        self.check(ARM, "once a call returns for the second time", """
            bb.0:
            %0:gpr64 = LDRXui $sp, 0 => $x1 = LDRXui $sp, 0
            + STRXui $x1, %stack.0, 0
            BL @setjmp, csr_aarch64_aapcs, implicit-def $lr, implicit $sp
            + $x1 = LDRXui %stack.0, 0
            %1:gpr64 = ADDXrr %0, %0 => $x1 = ADDXrr $x1, $x1
            + STRXui $x1, {%stack.1|%stack.0}, 0""")


class Operands(AuditTest):
    def test_a_register_is_of_the_class_that_its_instruction_takes(self):
        self.check(RISCV, "where it needs a register of GPRC", """
            bb.0:
            %0:gprc = C_LD $x8, 0 => {$x9|$x5} = C_LD $x8, 0""")

    def test_tied_operands_share_a_register(self):
        self.check(ARM, "different registers for operands that are tied", """
            bb.0:
            %0:gpr64 = MOVi64imm 1 => $x1 = MOVi64imm 1
            %0 = MOVKXi %0, 1, 16 => {$x1|$x2} = MOVKXi $x1, 1, 16""")

    def test_an_early_result_is_apart_from_the_inputs(self):
        self.check(ARM, r"writes \$w1 early, and also reads it", """
            bb.0:
            %0:gpr64 = MOVi64imm 1 => $x1 = MOVi64imm 1
            early-clobber %1:gpr32 = STXRX %0, $sp => early-clobber {$w2|$w1} = STXRX $x1, $sp""")

    def test_a_reserved_register_holds_no_value(self):
        self.check(RISCV, r"has the reserved \$x3", """
            bb.0:
            %0:gpr = LD $x2, 0 => {$x5|$x3} = LD $x2, 0""")


class Forms(AuditTest):
    X86 = "-mtriple=x86_64-linux-gnu"

    def test_only_sources_that_commute_change_places(self):
        flags = "implicit-def dead $eflags"
        self.check(self.X86, "should read %0", f"""
            bb.0:
            liveins: $rdi, $rsi
            - %0:gr64 = COPY $rdi
            - %1:gr64 = COPY $rsi
        %0:gr64 = {{ADD|SUB}}64rr %0, %1, {flags} => $rsi = {{ADD|SUB}}64rr $rsi, $rdi, {flags}""")

    def test_a_commuted_instruction_still_needs_both_sources(self):
        flags = "implicit-def dead $eflags"
        self.check(self.X86, "does not read what it did, in any order", f"""
            bb.0:
            liveins: $rdi, $rsi
            - %0:gr64 = COPY $rdi
            - %1:gr64 = COPY $rsi
            %0:gr64 = ADD64rr %0, %1, {flags} => $rsi = ADD64rr $rsi, {{$rdi|$rsi}}, {flags}""")

    def test_a_lea_sets_no_flags(self):
        self.check(self.X86, "is no form of that", """
            bb.0:
            liveins: $rdi
            - %0:gr64 = COPY $rdi
            %0:gr64 = ADD64ri32 %0, 8, implicit-def {dead |}$eflags => \
                $rax = LEA64r $rdi, 1, $noreg, 8, $noreg""")

    def test_an_operand_in_memory_is_in_its_own_slot(self):
        flags = "implicit-def $eflags"
        self.check(self.X86, "should read %1, which its stack slot does not hold", f"""
            bb.0:
            liveins: $rdi, $rsi
            - %0:gr64 = COPY $rdi
            - %1:gr64 = COPY $rsi
            + MOV64mr %stack.0, 1, $noreg, 0, $noreg, $rsi
            CMP64rr %0, %1, {flags} => \
                CMP64rm $rdi, %stack.{{0|1}}, 1, $noreg, 0, $noreg, {flags}""")

    def test_an_undisturbed_tail_comes_from_the_addend(self):
        self.check(RISCV, "is no form of that", """
            bb.0:
            liveins: $v8, $v9, $v10
            - %0:vr = COPY $v8
            - %1:vr = COPY $v9
            - %2:vr = COPY $v10
            %0:vr = PseudoVMACC_VV_M1 %0, %1, %2, 2, 5, {1|0} => \
                $v10 = PseudoVMADD_VV_M1 $v10, $v9, $v8, 2, 5, {1|0}""")

    def test_the_m_form_has_its_addend_last(self):
        self.check(AIX, "does not read what it did", """
            bb.0:
            liveins: $v2, $v3, $v4
            - %0:vsrc = COPY $v2
            - %1:vsrc = COPY $v3
            - %2:vsrc = COPY $v4
            %0:vsrc = XVMADDADP %0, %1, %2, implicit $rm => \
                $v3 = XVMADDMDP $v3, {$v4, $v2|$v2, $v4}, implicit $rm""")

    def test_an_mfma_with_its_result_apart_keeps_it_apart(self):
        first, second = ("$" + "_".join(f"agpr{n}" for n in range(k, k + 16)) for k in (0, 16))
        rest = "0, 0, 0, implicit $mode, implicit $exec"
        self.check("-mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a", "early, and also reads it", f"""
            bb.0:
            liveins: $vgpr0, {first}
            - %0:areg_512_align2 = COPY {first}
            %0:areg_512_align2 = V_MFMA_F32_32X32X2F32_mac_e64 $vgpr0, $vgpr0, %0, {rest} => \
                {{{second}|{first}}} = V_MFMA_F32_32X32X2F32_e64 $vgpr0, $vgpr0, {first}, {rest}""")


class Places(AuditTest):
    def test_nothing_is_spilled_within_an_exclusive_pair(self):
        self.check(ARM, "between an exclusive load and its store", """
            bb.0:
            %0:gpr64 = LDAXRX $sp => $x1 = LDAXRX $sp
            + {|STRXui $x1, %stack.0, 0}
            bb.1:
            early-clobber %1:gpr32 = STLXRX %0, $sp => early-clobber $w2 = STLXRX $x1, $sp
            + {STRXui $x1, %stack.0, 0|}""")

    def test_a_coordinate_moves_with_its_helper_threads(self):
        sample = ("IMAGE_SAMPLE_V1_V1 @, undef $sgpr0_sgpr1_sgpr2_sgpr3_sgpr4_sgpr5_sgpr6_sgpr7, "
                  "undef $sgpr8_sgpr9_sgpr10_sgpr11, 1, 0, 0, 0, 0, 0, 0, 0, implicit $exec "
                  ":: (load (s32))")
        self.check(GPU, "does not hold in the helper threads", f"""
            bb.0:
            liveins: $vgpr0
            $sgpr12_sgpr13 = COPY $exec
            + {{|$vgpr1 = COPY $vgpr0}}
            $exec = S_WQM_B64 $exec, implicit-def $scc
            - %0:vgpr_32 = COPY $vgpr0
            + {{$vgpr1 = COPY $vgpr0|}}
            %1:vgpr_32 = V_NOT_B32_e32 %0, implicit $exec => \
                $vgpr2 = V_NOT_B32_e32 $vgpr1, implicit $exec
            $exec = S_AND_B64 $exec, $sgpr12_sgpr13, implicit-def $scc
            $vgpr3 = {sample.replace("@", "%1")} => $vgpr3 = {sample.replace("@", "$vgpr2")}""")

    def test_no_vector_moves_before_the_mask_is_set_up(self):
        self.check(GPU, "before the exec mask is set up", """
            bb.0:
            liveins: $vgpr0
            + {|$vgpr1 = COPY $vgpr0}
            $exec = S_MOV_B64 -1
            - %0:vgpr_32 = COPY $vgpr0
            + {$vgpr1 = COPY $vgpr0|}
            S_ENDPGM 0, implicit %0 => S_ENDPGM 0, implicit $vgpr1""")

    def test_no_vector_moves_while_threads_wait(self):
        self.check(GPU, "threads which wait for the end of a branch miss", """
            bb.0:
            liveins: $vgpr0, $sgpr0_sgpr1
            - %0:vgpr_32 = COPY $vgpr0
            S_CBRANCH_EXECZ %bb.2, implicit $exec
            bb.1:
            S_NOP 0
            bb.2:
            + {|$vgpr1 = COPY $vgpr0}
            $exec = S_OR_B64 $exec, $sgpr0_sgpr1, implicit-def $scc
            + {$vgpr1 = COPY $vgpr0|}
            S_ENDPGM 0, implicit %0 => S_ENDPGM 0, implicit $vgpr1""")
