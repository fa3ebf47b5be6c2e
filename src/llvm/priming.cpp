/* Finds which accumulators are primed. Their class does not tell:
 *
 *   %a:accrc = XXSETACCZ      primed
 *   %a:accrc = XXMFACC %a     not primed, in the same register
 *
 * so the state flows forward from the definitions, and a register that is primed on any path into a
 * block counts as primed there. A use is marked with the state that its opcode needs, so that the
 * checker finds the code that gives it the other. */
#include "llvm/reader.h"

namespace ralab
{
namespace
{

class Priming
{
  public:
    Priming(Reading &read, bool strict)
        : reading(read), function(read.function), machine(*read.machine), strictConversions(strict)
    {
        for (const VirtualRegister &reg :
             ArrayRef(function.virtuals.items, function.virtuals.count))
            numbers.push_back(reg.cls == machine.accumulators ? count++ : NONE);
    }

    void run()
    {
        std::vector<llvm::BitVector> atStart(function.blocks.count, llvm::BitVector(count));
        for (bool changed = true; changed;) {
            changed = false;
            for (uint32_t b = 0; b < function.blocks.count; b++) {
                const Block &block = function.blocks.items[b];
                primed = atStart[b];
                for (uint32_t i = 0; i < block.instruction_count; i++)
                    step(block.first_instruction + i);
                for (const Edge &edge : ArrayRef(function.edges.items + block.first_successor,
                                                 block.successor_count)) {
                    changed |= edge.to <= b && primed.test(atStart[edge.to]);
                    atStart[edge.to] |= primed;
                }
            }
        }
    }

  private:
    uint32_t numberOf(const Operand &operand) const
    {
        return operand.flags & OPERAND_PHYSICAL ? NONE : numbers[operand.reg];
    }

    bool isWhole(const Operand &operand) const
    {
        return operand.lane_count == machine.target.classes[machine.accumulators].lane_count;
    }

    bool isPrimed(const Operand &operand) const
    {
        return numberOf(operand) != NONE && isWhole(operand) && primed.test(numberOf(operand));
    }

    /* LLVM primes when it copies into the class of accumulators, and de-primes when it copies out.
     */
    bool convertsByCopy(uint32_t index, const Operand *operands) const
    {
        if (!reading.instructions.items[index]->isCopy() || !isWhole(operands[0]) ||
            (operands[0].flags | operands[1].flags) & (OPERAND_PHYSICAL | OPERAND_UNDEF))
            return false;
        return numberOf(operands[0]) == NONE ? isPrimed(operands[1])
                                             : numberOf(operands[1]) == NONE;
    }

    void makeConversion(Instruction &copy, Operand *operands) const
    {
        copy.kind = INSTRUCTION_ORDINARY;
        copy.flags |= INSTRUCTION_CONVERSION;
        operands[0].cls = operands[1].cls = machine.accumulators;
        operands[0].tied = 1;
        operands[1].tied = 0;
    }

    bool needsPrimed(const MachineInstr &source, const Operand &use) const
    {
        Role role = machine.opcode(source.getOpcode()).role;
        bool converts = role == Role::Prime || role == Role::Unprime;
        if (numberOf(use) == NONE || !isWhole(use) || use.flags & OPERAND_UNDEF ||
            !llvm::isTargetSpecificOpcode(source.getOpcode()) || (converts && !strictConversions))
            return isPrimed(use);
        return role != Role::Prime;
    }

    void step(uint32_t index)
    {
        Instruction &instruction = function.instructions.items[index];
        llvm::MutableArrayRef operands(function.operands.items + instruction.first_operand,
                                       instruction.operand_count);
        if (llvm::all_of(operands,
                         [&](const Operand &operand) { return numberOf(operand) == NONE; }))
            return;
        if (instruction.kind == INSTRUCTION_RENAME && convertsByCopy(index, operands.data()))
            makeConversion(instruction, operands.data());

        bool isOrdinary = instruction.kind == INSTRUCTION_ORDINARY;
        bool primes = false;
        for (Operand &use : operands) {
            if (use.flags & OPERAND_DEF)
                continue;
            primes |= isPrimed(use);
            if (isOrdinary && needsPrimed(*reading.instructions.items[index], use))
                use.flags |= OPERAND_PRIMED;
        }
        if (isOrdinary)
            primes = machine.opcode(reading.instructions.items[index]->getOpcode()).role !=
                     Role::Unprime;
        for (Operand &definition : operands)
            if (definition.flags & OPERAND_DEF && numberOf(definition) != NONE) {
                primed[numberOf(definition)] = primes && isWhole(definition);
                definition.flags |= isOrdinary && isPrimed(definition) ? OPERAND_PRIMED : 0;
            }
    }

    Reading &reading;
    Function &function;
    Machine &machine;
    const bool strictConversions;
    std::vector<uint32_t> numbers; /* by virtual register: its bit, or NONE */
    uint32_t count = 0;
    llvm::BitVector primed;
};

} // namespace

void markPriming(Reading &reading, bool strictConversions)
{
    Priming(reading, strictConversions).run();
}

} // namespace ralab
