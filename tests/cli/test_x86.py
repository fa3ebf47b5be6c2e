"""What x86-64 needs beyond the other processors. tests/exec/programs/x86.c runs the same."""

import platform
import re
import unittest

from harness import CLANG, CORPUS, ROOT, needs, needs_llvm
from test_audit import AuditTest
from test_plugin import mir
from test_plugin_hazards import HazardTest

X86 = "-mtriple=x86_64-linux-gnu"
AT_ALLOCATOR = (X86, "-start-before=greedy")
GENERAL = "rax rbx rcx rdx rsi rdi rbp r8 r9 r10 r11 r12 r13 r14 r15".split()
WIPE = 'INLINEASM &"", 1, ' + ", ".join(
    f"12, implicit-def early-clobber ${name}" for name in GENERAL)


def loop_of(assembly, function):
    """The instructions of the function's only loop."""
    body = assembly[assembly.index(f"\n{function}:"):]
    return re.search(r"(\.LBB\w+):[^\n]*Loop Header.*?\tj\w+\t\1\n", body, re.S)[0]


@needs_llvm
class Parts(HazardTest):
    def test_a_write_of_a_byte_is_tied_to_the_rest_of_its_register(self):
        text = self.dump(mir("liveins: $edi, $esi", "%0:gr32 = COPY $edi",
                             "TEST32rr $esi, $esi, implicit-def $eflags",
                             "%0.sub_8bit = SETCCr 4, implicit $eflags", "$eax = COPY %0",
                             "RET 0, $eax"), *AT_ALLOCATOR)
        self.assertRegex(text, r"%0\S*\(class gr64\) = SETCCr %0\S*\(.*tied-def 0")

    def test_a_high_byte_keeps_its_instruction_to_registers_without_rex(self):
        code = self.llc(mir("liveins: $r8d", "%0:gr32_abcd = COPY $r8d",
                            "%1:gr8_norex = COPY %0.sub_8bit_hi", "$sil = COPY %1",
                            "RET 0, $sil"), *AT_ALLOCATOR).stdout
        self.assertRegex(code, r"movb\t%[a-d]h, %[a-d]l\n")

    def test_both_bytes_of_a_register_can_be_inputs(self):
        text = self.dump(mir("liveins: $edi, $esi", "%0:gr32_abcd = COPY $edi",
                             "%1:gr32_abcd = COPY $esi", "$ah = COPY %0.sub_8bit",
                             "$al = COPY %1.sub_8bit", "RET 0, $al, $ah"), *AT_ALLOCATOR)
        self.assertRegex(text, r"\$rax = kept-copy COPY \$rax, %1")

    def test_a_call_that_clobbers_eax_does_not_keep_rax(self):
        text = self.dump("""declare i32 @g(i32) "no_caller_saved_registers"
            define i32 @f(i32 %a) {
              %b = call i32 @g(i32 %a)
              %c = add i32 %a, %b
              ret i32 %c
            }""", X86)
        kept = re.search(r"clobber \w+: (.*)", text)[1]
        self.assertNotRegex(kept, r"\+\$(rax|rdi)|\.\.\$rdi")


@needs_llvm
@needs(CLANG)
class Extensions(HazardTest):
    def extensions(self, step):
        """How many are in the loop, and how many in all."""
        code = self.clang(f"""void f(long *out, unsigned i, const unsigned *next, long wide) {{
                do {{ out[i] = i * 3; {step}; }} while (i * 5 != 15); }}""",
                          "--target=x86_64-linux-gnu")
        return [len(re.findall(r"movl\t%\w+, %\w+", text)) for text in (loop_of(code, "f"), code)]

    def test_an_argument_is_extended_before_the_loop_and_not_in_it(self):
        self.assertEqual(self.extensions("i = *next++ + 1"), [0, 1])

    def test_the_result_of_assembly_is_still_extended(self):
        self.assertEqual(self.extensions('__asm__ volatile("" : "=r"(i))'), [1, 1])


@needs_llvm
class Flags(HazardTest):
    def zero_repeated(self, *between):
        return self.llc(mir("%0:gr32 = MOV32r0 implicit-def dead $eflags", WIPE, *between,
                            "RET 0"), *AT_ALLOCATOR).stdout

    def test_a_zero_is_repeated_by_xor_only_where_the_flags_are_dead(self):
        store = "MOV32mr $rsp, 1, $noreg, 8, $noreg, %0"
        self.assertRegex(self.zero_repeated("%1:gr32 = BSWAP32r %0", store.replace("%0", "%1")),
                         r"NO_APP\n\txorl")
        code = self.zero_repeated("CMP32mi $rsp, 1, $noreg, 8, $noreg, 1, implicit-def $eflags",
                                  WIPE, "%0 = CMOV32rr %0, $esp, 4, implicit $eflags", store)
        self.assertRegex(code, r"(?s)cmpl.*movl\t\$0, %.*cmove")


@needs_llvm
class Limits(HazardTest):
    def test_tiles_are_refused_by_name(self):
        done = self.llc("""define void @f(ptr %p) {
              %t = call x86_amx @llvm.x86.tilezero.internal(i16 8, i16 8)
              call void @llvm.x86.tilestored64.internal(i16 8, i16 8, ptr %p, i64 64, x86_amx %t)
              ret void
            }""", X86, "-mattr=+amx-tile", status=1)
        self.assertIn("f: the register class TILE is not supported", done.stderr)

    @needs(CLANG)
    def test_assembly_may_take_every_register_that_its_clobbers_leave(self):
        taken = ", ".join(f'"{name}"' for name in GENERAL if name not in "rsi rdi rbp r12")
        code = self.clang(f"""#define MIX(x, y, z) ({{ long p = x, q = y, r = z; \\
                __asm__ volatile("" : "+r"(p), "+r"(q), "+r"(r) : : {taken}); }})
            void f(long key) {{ MIX(3, 5, 7); MIX(11, 13, key); }}""",
                          "--target=x86_64-linux-gnu", "-fno-omit-frame-pointer")
        self.assertEqual((code.count("Spill"), code.count("Reload")), (1, 1))

    @needs(CLANG)
    def test_a_tile_that_is_one_register_short_moves_no_accumulator(self):
        code = self.clang(CORPUS / "src/avx2.c", "--target=x86_64-linux-gnu", "-march=x86-64-v3",
                          "-ffreestanding", "-fno-unroll-loops")
        self.assertNotRegex(loop_of(code, "tile_that_fits"), r"Spill|vmovaps\t%ymm\d+, %ymm")
        loop = loop_of(code, "tile_one_short")
        self.assertNotRegex(loop, r"vmovaps\t%ymm\d+, %ymm")
        self.assertLessEqual(loop.count("Spill"), 1)

    @needs(CLANG)
    @unittest.skipUnless(platform.machine() == "x86_64", "needs an x86-64 host")
    def test_a_source_without_a_target_is_compiled_for_the_host(self):
        source = self.write("kernel.c", "long twice(long a) { return 2 * a; }\n")
        rows = self.compare(source, "-a", "greedy,llvm-greedy")["results"]
        self.assertEqual({(row["target"], row["status"]) for row in rows}, {("x86_64", "ok")})


@needs_llvm
class Watching(HazardTest):
    def statuses(self, source, *flags, allocator="llvm-greedy"):
        (self.folder / "rows").unlink(missing_ok=True)
        self.llc(source, *flags, "-ralab-report=rows", allocator=allocator)
        return {row["status"] for row in self.rows()}

    @needs(CLANG)
    def test_folded_slots_and_constants_raise_no_alarm(self):
        self.run_program(CLANG, "--target=x86_64-linux-gnu", "-march=x86-64-v3", "-O2", "-S",
                         "-emit-llvm", "-ffreestanding", CORPUS / "src/avx2.c", "-o", "avx2.ll")
        for allocator in ("llvm-greedy", "llvm-basic"):
            self.assertEqual(self.statuses(self.folder / "avx2.ll", allocator=allocator), {"ok"})

    def test_a_lost_output_of_asm_goto_is_a_violation(self):
        path = ROOT / "studies/llvm-faults/x86_asm_goto_spill.ll"
        self.assertEqual(self.statuses(path), {"invalid"})
        self.assertEqual(self.statuses(path, allocator="greedy"), {"ok"})


class Audit(AuditTest):
    def test_a_repeated_xor_may_not_cross_live_flags(self):
        self.check(X86, r"should read \$eflags", """
            bb.0:
            liveins: $edi
            - %0:gr32 = MOV32r0 implicit-def dead $eflags
            TEST32rr $edi, $edi, implicit-def $eflags
            + $eax = {MOV32ri 0|MOV32r0 implicit-def dead $eflags}
            %1:gr32 = CMOV32rr %0, $edi, 4, implicit $eflags => \
                $eax = CMOV32rr $eax, $edi, 4, implicit $eflags""")

    def test_a_write_of_a_byte_needs_the_rest_in_place(self):
        self.check(X86, "should read %0", """
            bb.0:
            %0:gr32 = MOV32ri 256 => $eax = MOV32ri 256
            %0.sub_8bit = MOV8ri 1 => {$al|$cl} = MOV8ri 1
            %1:gr32 = MOV32rr %0 => $edx = MOV32rr {$eax|$ecx}""")

    def test_an_addition_with_three_addresses_may_read_a_slot(self):
        self.check(f"{X86} -mattr=+ndd", "does not read what it did", """
            bb.0:
            %0:gr64 = MOV64ri 1 => $rax = MOV64ri 1
            %1:gr64 = MOV64ri 2 => $rcx = MOV64ri 2
            + MOV64mr %stack.0, 1, $noreg, 0, $noreg, {$rcx|$rax}
            %2:gr64 = ADD64rr_ND %0, %1, implicit-def dead $eflags => \
                $rdx = ADD64rm_ND $rax, %stack.0, 1, $noreg, 0, $noreg, implicit-def dead $eflags
            """)

    def test_a_move_of_32_bits_loses_the_upper_half(self):
        self.check(X86, "should read %0", """
            bb.0:
            %0:gr64 = MOV64ri 1 => $rbx = MOV64ri 1
            + {$rcx = COPY $rbx|$ecx = COPY $ebx}
            %1:gr64 = MOV64rr %0 => $rax = MOV64rr $rcx""")
