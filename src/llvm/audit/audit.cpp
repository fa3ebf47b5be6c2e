#include "llvm/audit/audit.h"

#include "llvm/audit/placement.h"
#include "llvm/audit/threads.h"
#include "llvm/audit/values.h"
#include "llvm/fail.h"

#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>

namespace ralab::audit
{

using namespace llvm;

namespace
{

/* LLVM gives a freed instruction's address to the next new one, but neither a new instruction nor a
 * clone has this flag. No target uses it. */
constexpr uint8_t LISTED = 1 << 7;

class ReadingPass : public MachineFunctionPass
{
  public:
    using MachineFunctionPass::MachineFunctionPass;

    void getAnalysisUsage(AnalysisUsage &usage) const override
    {
        usage.setPreservesAll();
        MachineFunctionPass::getAnalysisUsage(usage);
    }

  protected:
    void compare(const Listing &before, const MachineFunction &function, Identify identify)
    {
        const TargetRegisterInfo *info = function.getSubtarget().getRegisterInfo();
        Listing after(function, identify, &before);
        Alignment code(before, after, function);
        checkExclusivePairs(code);
        checkVectorEdits(code);
        checkValues(code, cells.try_emplace(info, *info).first->second);
    }

  private:
    std::map<const TargetRegisterInfo *, Cells> cells;
};

class ListingPass : public ReadingPass
{
  public:
    ListingPass() : ReadingPass(ID)
    {
    }

    StringRef getPassName() const override
    {
        return "ralab: list the code for the audit";
    }

    bool runOnMachineFunction(MachineFunction &function) override
    {
        if (function.empty())
            return false;
        for (MachineBasicBlock &block : function)
            for (MachineInstr &instruction : block.instrs())
                instruction.setAsmPrinterFlag(LISTED);
        listing.emplace(function, [](const MachineInstr &instruction) {
            return reinterpret_cast<uintptr_t>(&instruction);
        });
        return false;
    }

    std::optional<Listing> listing;

  private:
    static inline char ID;
};

class AuditingPass : public ReadingPass
{
  public:
    explicit AuditingPass(ListingPass &earlier) : ReadingPass(ID), first(earlier)
    {
    }

    StringRef getPassName() const override
    {
        return "ralab: audit the allocation";
    }

    bool runOnMachineFunction(MachineFunction &function) override
    {
        std::optional<Listing> before = std::exchange(first.listing, std::nullopt);
        if (!before)
            return false;
        compare(*before, function, [](const MachineInstr &instruction) {
            return instruction.getAsmPrinterFlags() & LISTED
                       ? reinterpret_cast<uintptr_t>(&instruction)
                       : 0;
        });
        for (MachineBasicBlock &block : function)
            for (MachineInstr &instruction : block.instrs())
                instruction.clearAsmPrinterFlag(static_cast<MachineInstr::CommentFlag>(LISTED));
        return false;
    }

  private:
    static inline char ID;
    ListingPass &first;
};

/* `llc -run-pass=ralab-audit-pairs` audits each function of a MIR file against the last one before
 * it that has virtual registers. An instruction survives if it keeps its debug-instr-number. */
class PairsPass : public ReadingPass
{
  public:
    static inline char ID;

    PairsPass() : ReadingPass(ID)
    {
    }

    bool runOnMachineFunction(MachineFunction &function) override
    {
        auto identify = [](const MachineInstr &instruction) -> uintptr_t {
            return instruction.peekDebugInstrNum();
        };
        if (function.getRegInfo().getNumVirtRegs())
            before.emplace(function, identify);
        else if (before)
            compare(*before, function, identify);
        else
            fail("no function with virtual registers comes before " + function.getName());
        return false;
    }

  private:
    std::optional<Listing> before;
};

const RegisterPass<PairsPass> pairsRegistration("ralab-audit-pairs",
                                                "ralab: audit allocated MIR against its input");

} // namespace

Passes createPasses()
{
    auto *before = new ListingPass;
    return {before, new AuditingPass(*before)};
}

} // namespace ralab::audit
