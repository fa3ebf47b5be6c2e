"""Greedy on the reported cases that are too large to store as .ra; unit/reported.c has the rest."""

from harness import CORPUS, CommandTest, needs_llvm


@needs_llvm
class Reported(CommandTest):
    def results(self, case, allocators, *options):
        path = CORPUS / "reported" / f"{case}.ll"
        rows = self.compare(path, "-a", allocators, *options)["results"]
        self.assertEqual({row["status"] for row in rows}, {"ok"})
        return {row["allocator"]: row for row in rows}

    def test_a_huge_block_takes_fewer_reloads_than_with_llvm(self):
        rows = self.results("aarch64-huge-block-split-time", "greedy,llvm-greedy")
        self.assertLess(rows["greedy"]["reloads"], rows["llvm-greedy"]["reloads"])
        self.assertLess(rows["greedy"]["cost"], rows["llvm-greedy"]["cost"])

    def test_tiles_that_fill_the_vgprs_are_not_spilled_and_seldom_moved(self):
        """The opcode confines the tiles to the 256 VGPRs, and an address needs one more."""
        rows = self.results("amdgcn-mfma-pipelined-tile", "greedy,llvm-greedy")
        self.assertLess(rows["greedy"]["moves"], rows["llvm-greedy"]["moves"] / 4)
        self.assertEqual(rows["greedy"]["reloads"], 0)

    def test_tiles_that_may_be_in_agprs_stay_in_place(self):
        rows = self.results("amdgcn-mfma-pipelined-tile", "greedy",
                            "--what-if", "widen=vreg_128_align2")
        self.assertEqual(rows["greedy if widen=vreg_128_align2"]["cost"], 0)
