from harness import LLC, ROOT, CommandTest, needs_llvm

STUDY = ROOT / "studies" / "nested-reg-sequence"


def mir(liveins, *lines):
    body = "".join(f"    {line}\n" for line in lines)
    return ("---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n"
            f"    liveins: {liveins}\n{body}...\n")


@needs_llvm
class CheckMir(CommandTest):
    def kinds(self, path, *arguments):
        lines = self.ralab("check", path, *arguments, status=1).stdout.splitlines()
        return [line.split(": ")[2].split(" at ")[0] for line in lines if "verifier" not in line]

    def test_both_faults_of_priming_are_found_where_they_are(self):
        done = self.ralab("check", STUDY / "ppc_primed_violation.mir", status=1)
        lines = done.stdout.splitlines()
        self.assertEqual(len(lines), 2)
        self.assertIn("$vsl1 in XXLOR is read while its accumulator is primed", lines[0])
        self.assertIn("$acc1 in XVF32GERPP must be primed", lines[1])

    def test_copies_and_spills_of_accumulators_pass(self):
        self.assertIn("acc_reload: no fault",
                      self.ralab("check", STUDY / "ppc_expansion_costs.mir").stdout)

    def test_a_broken_tie(self):
        path = self.write("a.mir", mir("$x1", "$x0 = MOVKXi $x1, 1, 0", "RET_ReallyLR"))
        self.assertEqual(self.kinds(path, "--target", "aarch64"), ["tie"])

    def test_an_early_clobber_that_overlaps_a_source(self):
        path = self.write("a.mir", mir("$x0, $x1", "early-clobber $w0 = STXRX $x0, $x1",
                                       "RET_ReallyLR"))
        self.assertEqual(self.kinds(path, "--target", "aarch64"), ["early-clobber"])

    def test_a_read_of_what_was_never_written_or_was_clobbered(self):
        path = self.write("a.mir", mir("$x1", "$x0 = ADDXrr $x1, $x2",
                                       "BL &g, csr_aarch64_aapcs, implicit-def $lr",
                                       "$x0 = ADDXri $x1, 1, 0", "RET_ReallyLR"))
        self.assertEqual(self.kinds(path, "--target", "aarch64"), ["undefined-read"] * 2)

    def test_the_pair_copy_reads_an_undefined_register_once_it_is_expanded(self):
        self.run_program(LLC, "-mtriple=powerpc64le-linux-gnu", "-mcpu=pwr10",
                         "-start-after=finalize-isel", "-stop-after=postrapseudos",
                         STUDY / "ppc_c2_nested_narrowed.mir", "-o", "late.mir")
        self.assertEqual(self.kinds("late.mir", "--target", "ppc64le"), ["undefined-read"])

    def test_code_with_virtual_registers_is_refused(self):
        done = self.ralab("check", STUDY / "ppc_d_flat.mir", status=2)
        self.assertIn("holes has virtual registers", done.stderr)
