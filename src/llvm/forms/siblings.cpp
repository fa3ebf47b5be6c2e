/* Opcodes that compute the same, and between which LLVM has no hook that a plugin can reach.
 *
 *   xvmaddadp t, a, b    t = a * b + t         xvmaddmdp t, a, b    t = a * t + b
 *
 * An MFMA comes with its addend and result in AGPRs or, from gfx90a on, in VGPRs ("vgprcd"). One of
 * over four registers has its result either apart from the addend or tied to it ("mac"). */
#include "llvm/forms/mechanisms.h"
#include "llvm/machine.h"

namespace ralab::forms
{
namespace
{

/* As XVNMSUBADP, where the third letter from the end is A or M. */
bool isPowerMultiplyAdd(StringRef opcode)
{
    if (!opcode.consume_front("XS") && !opcode.consume_front("XV"))
        return false;
    opcode.consume_front("N");
    return (opcode.consume_front("MADD") || opcode.consume_front("MSUB")) &&
           llvm::is_contained({"ADP", "ASP", "MDP", "MSP"}, opcode);
}

void proposeMatrixSiblings(const MachineInstr &instruction, StringRef stem, Machine &machine,
                           Changes &changes)
{
    stem.consume_back("_e64");
    bool inVgprs = stem.consume_back("_vgprcd");
    bool isTied = stem.consume_back("_mac");
    auto propose = [&](bool tied, bool vgprs) {
        std::string name = (stem + (tied ? "_mac" : "") + (vgprs ? "_vgprcd" : "") + "_e64").str();
        changes.push_back({Change::Exchange, 0, 0, machine.opcodeNamed(name)});
    };
    constexpr unsigned ADDEND = 3;
    if (instruction.getOperand(0).isEarlyClobber() && instruction.getOperand(ADDEND).isReg())
        propose(true, inVgprs);
    if (instruction.getMF()->getSubtarget().checkFeatures("+gfx90a-insts"))
        propose(isTied, !inVgprs);
}

} // namespace

bool hasSiblings(StringRef opcode, const llvm::Triple &triple)
{
    return triple.isPPC() ? isPowerMultiplyAdd(opcode)
                          : triple.isAMDGCN() && opcode.starts_with("V_MFMA_") &&
                                !opcode.starts_with("V_MFMA_LD_");
}

void proposeSiblings(const MachineInstr &instruction, Machine &machine, Changes &changes)
{
    const llvm::Triple &triple = instruction.getMF()->getSubtarget().getTargetTriple();
    std::string name = machine.opcode(instruction.getOpcode()).name;
    if (!hasSiblings(name, triple))
        return;
    if (triple.isAMDGCN())
        return proposeMatrixSiblings(instruction, name, machine, changes);
    char &type = name[name.size() - 3];
    type = type == 'A' ? 'M' : 'A';
    changes.push_back({Change::Exchange, 1, 3, machine.opcodeNamed(name)});
}

MachineInstr *Workshop::exchange(MachineInstr &copy, const Change &how)
{
    MachineInstr &sibling = start(how.opcode);
    copy.getOperand(0).setIsEarlyClobber(false);
    for (unsigned n = 0; n < copy.getNumOperands(); n++)
        sibling.addOperand(function, copy.getOperand(n == how.a ? how.b : n == how.b ? how.a : n));
    return &sibling;
}

} // namespace ralab::forms
