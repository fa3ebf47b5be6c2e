/* AArch64's pseudos that LLVM expands after allocation, by their registers. If the result shares
 * one with a source, that picks the opcode: fmla or fmad, fsub or fsubr, bsl, bit or bif. If not, a
 * movprfx or a mov comes first. So these forms change nothing, and only give the move its price.
 *
 * An SVE pseudo is "UNDEF" where its inactive elements are; the others have real ties. */
#include "llvm/forms/mechanisms.h"

namespace ralab::forms
{

unsigned firstDestructibleSource(StringRef opcode, const llvm::Triple &triple)
{
    if (!triple.isAArch64())
        return 0;
    if (opcode.starts_with("BSPv") || opcode == "EXT_ZZI_CONSTRUCTIVE")
        return 1;
    if (!opcode.ends_with("_UNDEF"))
        return 0;
    /* They come after the predicate, and for a unary operation after a passthru too. */
    return opcode.contains("_ZPmZ_") ? 3 : 2;
}

} // namespace ralab::forms
