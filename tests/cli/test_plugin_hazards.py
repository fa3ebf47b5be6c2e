"""What machine code needs beyond its operands: each is a way to wrong code if it is left out."""

import re
import textwrap

from harness import CLANG, LLC, PLUGIN, ROOT, llvm_tool, needs, needs_llvm
from test_plugin import ARM, CDNA, DATA, POWER, RISCV, PluginTest, mir

ALLOCATORS = ("greedy", "linear-scan", "ilp")
MACHINES = {"aarch64": ("aarch64-linux-gnu", "qemu-aarch64", "-cpu", "max"),
            "riscv64": ("riscv64-linux-gnu", "qemu-riscv64"),
            "ppc64le": ("powerpc64le-linux-gnu", "qemu-ppc64le", "-cpu", "power10"),
            "x86_64": ("x86_64-linux-gnu", "qemu-x86_64")}


class HazardTest(PluginTest):
    def clang(self, source, *flags, allocator="greedy"):
        if isinstance(source, str):
            source = self.write("input.c", source)
        return self.run_program(CLANG, "-O2", "-S", "-o", "-", f"-fplugin={PLUGIN}", "-mllvm",
                                f"-ralab={allocator}", "-mllvm", "-ralab-time-limit=0.2", "-mllvm",
                                "-verify-machineinstrs", "-mllvm", "-ralab-audit", *flags,
                                source).stdout

    def execute(self, machine, assembly, *sources):
        triple, *qemu = MACHINES[machine]
        self.run_program(llvm_tool("clang++"), f"--target={triple}", "-static", "-fuse-ld=lld",
                         self.write("code.s", assembly), *sources, "-o", "program")
        return self.run_program(*qemu, "./program").stdout

    def repeatable(self, source, *flags):
        """The opcodes that may be repeated."""
        return set(re.findall(r"= remat-\w+ (?:[a-z]\S+ )*(\w+)", self.dump(source, *flags)))


@needs_llvm
@needs(CLANG, llvm_tool("ld.lld"), "qemu-aarch64")
class Running(HazardTest):
    def test_the_second_return_finds_its_values(self):
        for machine, (triple, *_) in MACHINES.items():
            for allocator in ALLOCATORS[:2]:
                with self.subTest(machine=machine, allocator=allocator):
                    code = self.clang(ROOT / "tests/exec/programs/second_return.c",
                                      f"--target={triple}", allocator=allocator)
                    self.assertEqual(self.execute(machine, code).split()[1::2],
                                     ["right"] * (4 if machine in ("ppc64le", "x86_64") else 3))

    def test_an_exception_leaves_from_the_call_between_the_labels(self):
        for allocator in ALLOCATORS:
            code = self.llc(DATA / "invoke_then_call.ll", allocator=allocator).stdout
            self.assertEqual(self.execute("aarch64", code, DATA / "invoke_then_call_main.cpp"),
                             "result=42 same_buffer=1\n")

    def test_the_rounding_mode_is_read_before_the_call_that_changes_it(self):
        code = self.llc(DATA / "repeated_fcsr_read.ll", "-mtriple=riscv64-linux-gnu",
                        "-mattr=+m,+a,+f,+d,+c", "-target-abi=lp64d").stdout
        self.assertEqual(self.execute("riscv64", code), "0\n")

    def test_a_frozen_undefined_value_is_one_value(self):
        for allocator in ALLOCATORS:
            code = self.llc(DATA / "frozen_poison.ll", *ARM, "-O0", allocator=allocator).stdout
            self.assertEqual(self.execute("aarch64", code), "same=1\n")


@needs_llvm
class Undefined(HazardTest):
    MERGED = """declare void @use(i64)
        declare i64 @make()
        define void @f(i1 %c) {{
        entry:
          br i1 %c, label %made, label %join
        made:
          %m = call i64 @make()
          br label %join
        join:
          %p = phi i64 [poison, %entry], [%m, %made]
          %v = {} i64 %p{}
          call void @use(i64 %v)
          call void @use(i64 %v)
          ret void
        }}"""

    def test_only_a_function_that_may_freeze_it_gives_it_a_register(self):
        self.assertIn("ordinary IMPLICIT_DEF", self.dump(self.MERGED.format("freeze", ""), *ARM))
        self.assertNotIn("ordinary IMPLICIT_DEF", self.dump(self.MERGED.format("add", ", 1"), *ARM))


@needs_llvm
@needs(CLANG)
class Repeating(HazardTest):
    def test_the_toc_is_not_read_after_it_has_been_switched(self):
        code = self.clang("""extern long a, b;
            void f(void (*p)(long *, long *), void (*q)(long *, long *)) {
                p(&a, &b); q(&b, &a); p(&a, &b);
            }""", "--target=powerpc64-ibm-aix", "-mcpu=pwr8")
        switches = re.findall(r"(?:ld 2, 8\(\d+\)|mr\s+2, \d+)(.*?)bctrl", code, re.S)
        self.assertEqual(len(switches), 3)
        self.assertNotIn("(2)", "".join(switches))

    def test_the_toc_may_be_read_again_where_only_calls_restore_it(self):
        self.assertIn("ADDIStocHA8", self.repeatable("""@a = external global i64
            define void @f(ptr %p) {
              call void %p(ptr @a)
              ret void
            }""", "-mtriple=powerpc64le-linux-gnu", "-mcpu=pwr8"))

    def test_reads_of_unlisted_state_are_not_repeated(self):
        for opcode in ("MFTB8", "MFMSR"):
            cls, result = ("g8rc", "$x3") if opcode == "MFTB8" else ("gprc", "$r3")
            self.assertEqual(self.repeatable(
                mir(f"%0:{cls} = {opcode}", "%1:g8rc = LI8 1", f"{result} = COPY %0",
                    "$x4 = COPY %1", f"BLR8 implicit $lr8, implicit $rm, implicit {result}, "
                    "implicit $x4"), *POWER, "-start-before=greedy"), {"LI8"})

    def test_the_vector_length_is_not_read_again_when_only_the_processor_has_sme(self):
        source = """declare void @streaming(i64) "aarch64_pstate_sm_enabled"
            define void @f() {
              %n = call i64 @llvm.vscale.i64()
              call void @streaming(i64 %n)
              call void @streaming(i64 %n)
              ret void
            }"""
        self.assertEqual(self.repeatable(source, *ARM, "-mcpu=c1-ultra"), set())
        self.assertIn("RDVLI_XI", self.repeatable(source.replace('"aarch64_pstate_sm_enabled"', ""),
                                                  *ARM, "-mcpu=c1-ultra"))


@needs_llvm
@needs(CLANG)
class Exclusive(HazardTest):
    SOURCE = """void g(void);
        long swap(long *p, long e, long n) {
            __atomic_compare_exchange_n(p, &e, n, 0, 5, 5); g(); return e;
        }
        long weak(long *p, long e, long n) {
            if (!__atomic_compare_exchange_n(p, &e, n, 1, 3, 0)) return e;
            g(); return e + n;
        }
        long narrow(char *p, char n, long a) { char old = __atomic_fetch_nand(p, n, 5); g();
            return old + a; }
        """

    def assert_no_access_inside(self, code, load, store, access, count):
        """Follows every path from each load, as far as a store or another load."""
        lines = [re.sub(r"\s*(//|#\s).*", "", line) for line in code.splitlines()]
        loads = [n for n, line in enumerate(lines) if re.match(rf"\t{load}\s", line)]
        pending, seen, stores = [(n + 1, None) for n in loads], set(), set()
        while pending:
            n, touched = state = pending.pop()
            if state in seen or n in loads or re.match(r"\t(ret|blr|clrex)$", lines[n]):
                continue
            seen.add(state)
            if re.match(rf"\t{store}\s", lines[n]):
                self.assertIsNone(touched, code)
                stores.add(n)
                continue
            touched = lines[n] if re.search(access, lines[n]) else touched
            if label := re.search(r"\s(\.LBB\w+)$", lines[n]):
                pending.append((lines.index(f"{label[1]}:"), touched))
            if not re.match(r"\t[bj]\s", lines[n]):
                pending.append((n + 1, touched))
        self.assertEqual(len(stores), count)

    def test_nothing_touches_memory_between_the_load_and_the_store(self):
        for allocator in ALLOCATORS:
            for limit in (0, 3):
                with self.subTest(allocator=allocator, limit=limit):
                    options = ["-mllvm", f"-ralab-registers={limit}"]
                    code = self.clang(self.SOURCE, "--target=aarch64-linux-gnu", *options,
                                      "-mno-outline-atomics", allocator=allocator)
                    self.assert_no_access_inside(code, r"lda?xrb?", r"stl?xrb?", r"\[(sp|x29)", 3)
                    code = self.clang(self.SOURCE, "--target=powerpc64le-linux-gnu", *options,
                                      allocator=allocator)
                    self.assert_no_access_inside(code, r"l[bd]arx", r"st[bd]cx\.", r"\(1\)", 3)

    def test_a_pair_in_two_statements_of_assembly(self):
        code = self.clang("""void g(void);
            long f(long *p, long n) {
                long old, failed;
                do {
                    __asm__ volatile("lr.d %0, (%1)" : "=r"(old) : "r"(p));
                    __asm__ volatile("sc.d %0, %2, (%1)" : "=r"(failed) : "r"(p), "r"(n));
                } while (failed);
                g();
                return old;
            }""", "--target=riscv64-linux-gnu")
        self.assert_no_access_inside(code, r"lr\.d", r"sc\.d", r"\(sp\)", 1)


@needs_llvm
@needs("clang-22")
class Frames(HazardTest):
    SOURCE = """struct path { float *at, *end; };
        void reserve(struct path *, float *);
        void add(struct path *p, float a, float b, float c) {
            LOCAL
            if (__builtin_expect(p->end - p->at < 3, 0)) reserve(p, ESCAPING);
            float *o = p->at;
            o[0] = a; o[1] = b; o[2] = c;
            p->at = o + 3;
        }"""

    def common_path(self, *macros):
        return self.clang(self.SOURCE, "--target=aarch64-linux-gnu", *macros).split("\tret")[0]

    def test_a_rare_call_sets_up_the_frame_for_itself(self):
        self.assertNotRegex(self.common_path("-DLOCAL=", "-DESCAPING=0"), r"\bsp\b")

    def test_a_frame_whose_address_escapes_outlasts_the_stores(self):
        path = self.common_path("-DLOCAL=float spare[3];", "-DESCAPING=spare")
        self.assertRegex(path, r"(?s)\tstp\ts0, s1.*\tadd\tsp, sp")


@needs_llvm
class ValidCode(HazardTest):
    def test_moves_round_a_gpu_call_do_not_become_a_swap(self):
        # Passing these on would put the moves further apart than the pass looks.
        inputs = ["dispatch-ptr", "queue-ptr", "implicitarg-ptr", "dispatch-id", "lds-kernel-id",
                  *(f"{kind}-id-{axis}" for kind in ("workitem", "workgroup", "cluster")
                    for axis in "xyz")]
        unused = " ".join(f'"amdgpu-no-{name}"' for name in inputs)
        allocated = self.llc("""
            declare hidden i32 @g(i32) #0
            declare hidden void @h(i32, i32, i32) #0
            define i32 @f(i32 %a, i32 %b, i32 %c) #0 {
              %r = call i32 @g(i32 %c)
              call void @h(i32 poison, i32 poison, i32 %a)
              ret i32 %r
            }
            attributes #0 = { nounwind %s }
            """.replace("%s", unused), *CDNA, "-stop-after=postrapseudos").stdout
        self.assertRegex(allocated, r"(?s)vgpr0 = V_MOV\w+ [a-z ]*\$vgpr2.*SI_CALL"
                                    r".*vgpr2 = V_MOV\w+ [a-z ]*\$vgpr40.*vgpr40 = V_MOV")
        # Any pass may drop kill flags, which hide the pattern. llc cannot read scavengeFI back.
        later = self.write("later.mir", re.sub(r"killed |.*scavengeFI.*\n", "", allocated))
        shrunk = self.run_program(LLC, *CDNA, "-run-pass=si-shrink-instructions", later,
                                  "-o", "-").stdout
        self.assertNotIn("V_SWAP", shrunk)

    def test_32_bit_power_spills_all_of_a_64_bit_register(self):
        code = self.llc("""
            define void @f(ptr %p) {
              %wide = load volatile i64, ptr %p
              call void @f(ptr %p)
              store volatile i64 %wide, ptr %p
              ret void
            }""", "-mtriple=powerpc-linux-gnu", "-mcpu=pwr8", "-mattr=+64bitregs").stdout
        self.assertRegex(code, r"std .* 8-byte Folded Spill")

    def test_llc_may_start_at_a_later_phase(self):
        source = textwrap.dedent("""\
            ---
            name: f
            tracksRegLiveness: true
            body: |
              bb.0:
                %0:gpr = ADDI $x0, 7
                $x10 = COPY %0
                PseudoRET implicit $x10
            """)
        self.assertIn("li\ta0, 7",
                      self.llc(source, "-mtriple=riscv64", "-start-before=greedy,1").stdout)
        done = self.llc(source, "-mtriple=riscv64", "-start-before=riscv-insert-vsetvli", status=1)
        self.assertIn("starting between the phases", done.stderr)

    def test_a_signed_return_address_outlives_its_copy(self):
        code = self.llc("""
            define ptr @f() "sign-return-address"="all" {
              %address = call ptr @llvm.returnaddress(i32 0)
              ret ptr %address
            }""", "-mtriple=aarch64", "-mattr=+v8.3a").stdout
        self.assertRegex(code, r"mov\tx0, x30\s+xpaci\tx0")

    def recording(self, call, kind="i64", attributes=""):
        loads = "".join(f"%v{n} = load volatile {kind}, ptr %p\n" for n in range(70))
        values = ", ".join(f"{kind} %v{n}" for n in range(70))
        return (f"declare void @g()\ndefine void @f(ptr %p) {attributes} {{\n{loads}"
                f"{call.replace('VALUES', values)}\nret void\n}}\n")

    def test_live_values_that_outnumber_the_registers_are_recorded_in_memory(self):
        for call in ("call void (i64, i32, ...) @llvm.experimental.stackmap(i64 1, i32 0, VALUES)",
                     "call void (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.void("
                     "i64 1, i32 40, ptr null, i32 0, VALUES)"):
            for flags in (ARM, POWER, RISCV):
                for kind in ("i64", "double"):
                    with self.subTest(call=call, flags=flags, kind=kind):
                        code = self.llc(self.recording(call, kind), *flags).stdout
                        self.assertRegex(code, r"\.(hword|short|half)\t70\b")

    def test_compare_gives_every_allocator_the_same_stack_map(self):
        self.write("f.ll", 'target triple = "aarch64-linux-gnu"\n' + self.recording(
            "call void (i64, i32, ...) @llvm.experimental.stackmap(i64 1, i32 0, VALUES)"))
        rows = self.compare("f.ll", "-a", "greedy,llvm-greedy")["results"]
        self.assertEqual(rows[0]["status"], "ok")
        self.assertEqual(rows[0]["instructions"], rows[1]["instructions"])

    def test_a_statepoint_relocates_more_pointers_than_there_are_registers(self):
        pointer = "ptr addrspace(1)"
        call = ("%t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint"
                '.p0(i64 0, i32 0, ptr elementtype(void ()) @g, i32 0, i32 0, i32 0, i32 0) '
                '["gc-live"(VALUES)]\n') + "".join(
            f"%r{n} = call {pointer} @llvm.experimental.gc.relocate.p1(token %t, i32 {n}, "
            f"i32 {n})\nstore volatile {pointer} %r{n}, ptr %p\n" for n in range(70))
        code = self.llc(self.recording(call, pointer, 'gc "statepoint-example"'), *ARM,
                        "-max-registers-for-gc-values=70").stdout
        self.assertRegex(code, r"\.hword\t143\b")

    def test_condition_registers_that_an_option_withholds_stay_unused(self):
        source = """declare void @g()
            define i64 @f(i64 %a, i64 %b) {
              %c = icmp slt i64 %a, %b
              br label %loop
            loop:
              call void @g()
              br i1 %c, label %loop, label %done
            done:
              ret i64 0
            }"""
        self.assertIn("mfocrf", self.llc(source, *POWER).stdout)
        code = self.llc(source, *POWER, "-ppc-disable-non-volatile-cr", "-ppc-asm-full-reg-names")
        self.assertNotRegex(code.stdout, r"cr[234]\b")

    def test_powerpc_without_vsx_and_of_32_bits(self):
        source = """declare double @g(double)
            define double @f(double %a, i64 %b, ptr %p) {
              %r = call double @g(double %a)
              store i64 %b, ptr %p
              %s = fadd double %r, %a
              ret double %s
            }"""
        for flags, addition in [(["-mtriple=powerpc64-linux-gnu", "-mcpu=970"], "fadd"),
                                (["-mtriple=powerpc-linux-gnu"], "fadd"),
                                (["-mtriple=powerpc-ibm-aix", "-mcpu=pwr8"], "xsadddp"),
                                (["-mtriple=powerpc-linux-gnu", "-mattr=+spe"], "efdadd")]:
            with self.subTest(flags=flags):
                self.assertIn(addition, self.llc(source, *flags, "-ralab-registers=2").stdout)
