"""The plugin on AMDGPU, where an edit touches only the threads in the exec mask."""

import re

from harness import needs_llvm
from test_plugin import CDNA, DATA, PluginTest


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
