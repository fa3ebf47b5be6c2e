/* On x86 a write of 32 bits clears the upper half of its register, so `mov eax, ecx` extends a
 * value. Instruction selection sees one block, and so extends every value that comes from another.
 * Where all that may define the source have cleared that half already, the move is a plain copy:
 *
 *   %i = COPY $esi                     %i = MOV32rr $esi
 *   loop:                              loop:
 *     %wide.low = MOV32rr %i   becomes   %wide.low = COPY %i
 *     %i = MOVZX32rm16 ...               %i = MOVZX32rm16 ...
 *
 * A copy that brings in unknown bits, as from an argument, is made the extension if it runs less.
 */
#pragma once

#include "llvm/machine.h"

namespace llvm
{
class MachineBlockFrequencyInfo;
}

namespace ralab
{

/* It changes only opcodes, so every analysis stays valid. */
bool turnExtensionsIntoCopies(MachineFunction &function, Machine &machine,
                              const llvm::MachineBlockFrequencyInfo &frequencies);

} // namespace ralab
