/* AArch64's pseudos that LLVM expands after allocation, by their registers. If the result shares
 * one with a source, that picks the opcode: fmla or fmad, fsub or fsubr, bsl, bit or bif. If not, a
 * movprfx or a mov comes first. So these forms change nothing, and only give the move its price.
 *
 * An SVE pseudo is "UNDEF" where its inactive elements are; the others have real ties. */
#include "llvm/forms/mechanisms.h"
#include "llvm/machine.h"

namespace ralab::forms
{

bool isDestructive(StringRef opcode, const llvm::Triple &triple)
{
    return triple.isAArch64() && (opcode.starts_with("BSPv") || opcode == "EXT_ZZI_CONSTRUCTIVE" ||
                                  opcode.ends_with("_UNDEF"));
}

void addDestructiveForms(const Subject &subject, Variants &variants)
{
    /* SVE's sources come after the predicate, and for a unary operation after a passthru too. */
    StringRef opcode = subject.machine.opcode(variants[0].opcode).name;
    unsigned firstSource = opcode.contains("_ZPmZ_") ? 3 : opcode.ends_with("_UNDEF") ? 2 : 1;
    Variant direct = variants[0];
    direct.moves = -1;
    for (auto [n, operand] : llvm::enumerate(subject.operands))
        if (subject.machineOperands[n]->getOperandNo() >= firstSource &&
            !((operand.flags | subject.operands[0].flags) & OPERAND_PHYSICAL) &&
            !(operand.flags & OPERAND_UNDEF))
            variants.push_back(withTie(direct, n));
}

} // namespace ralab::forms
