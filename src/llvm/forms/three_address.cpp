/* No source is tied: lea for add, v_fma for v_fmac, an MFMA, a WMMA or a vwadd.wv with its result
 * apart. LLVM's hook keeps source modifiers, and refuses where flags are live, a literal does not
 * fit or a tail is undisturbed. */
#include "llvm/forms/mechanisms.h"

namespace ralab::forms
{

int bytesToUntie(StringRef opcode, const llvm::Triple &triple)
{
    if (triple.isX86())
        return 1;
    return triple.isAMDGCN() && opcode.contains("MAC_") ? 4 : 0;
}

MachineInstr *Workshop::untie(MachineInstr &copy)
{
    /* For 8 and 16 bits, x86 wants new registers and copies around its lea. */
    unsigned virtuals = function.getRegInfo().getNumVirtRegs();
    MachineInstr *untied = instructionInfo.convertToThreeAddress(copy, nullptr, nullptr);
    return function.getRegInfo().getNumVirtRegs() == virtuals ? untied : nullptr;
}

} // namespace ralab::forms
