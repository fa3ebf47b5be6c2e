/* The state that the steps of readFunction share. */
#pragma once

#include "llvm/exec_reader.h"

namespace ralab
{

class Reader
{
  public:
    Reader(MachineFunction &machineFunction, Machine &derived, const ReadOptions &chosen,
           Arena *owner, Reading &result);

    bool read(const llvm::MachineBlockFrequencyInfo &frequencies);

  private:
    /* A register operand of the instruction being read. */
    struct Pending {
        MachineOperand *machineOperand;
        Operand operand;
        uint16_t withinLane;
        int leader;        /* the pending operand that it follows, or -1 */
        uint16_t position; /* among the model's operands of the instruction */
    };

    /* read_blocks.cpp */
    void readRegisterSets();
    void readBlock(MachineBasicBlock &block, double frequency);
    void startBlock(MachineBasicBlock &block, double frequency);
    void readLiveIns(const MachineBasicBlock &block);
    void readEdges(uint32_t block);
    void addEdge(uint32_t from, const MachineBasicBlock &to, double frequency, FileMask noEdit);
    FileMask uneditableFiles(const MachineBasicBlock &from, const MachineBasicBlock &to);
    void resolvePhis();
    void nameEverything();

    /* read_instructions.cpp */
    Instruction &addInstruction(MachineInstr *instruction, const char *opcode,
                                InstructionKind kind);
    void addOperand(const Operand &operand, MachineOperand *machineOperand);
    void readInstruction(MachineInstr &instruction, bool needed);
    bool isRenaming(const MachineInstr &instruction, Role role) const;
    bool readRenaming(MachineInstr &instruction, const Opcode &opcode);
    void readOrdinary(MachineInstr &instruction, const Opcode &opcode, bool needed);
    uint16_t clobberIndex(const uint32_t *mask);
    bool isKeptCopy(const MachineInstr &instruction);
    bool mayChangeVectorLength();

    /* read_operands.cpp */
    bool view(const MachineOperand &from, Operand &operand, uint16_t *withinLane = nullptr);
    uint32_t virtualNumber(llvm::Register reg);
    void gatherOperands(MachineInstr &instruction, const Opcode &opcode);
    void gatherPhysical(MachineOperand &from);
    ClassId acceptedClass(const MachineInstr &instruction, unsigned index, const Opcode &opcode,
                          ClassId actual);
    static bool repeatsRegister(ArrayRef<Pending> operands);
    int findLeader(unsigned index) const;
    void findLeaders();
    void dropOverlappingDefinitions();
    void addPendingOperands();
    void tie(Pending &definition, Pending &use);
    void tieOperands();

    /* rematerialization.cpp */
    uint16_t rematFlags(const MachineInstr &instruction);
    bool inputIsStable(const MachineOperand &input);

    MachineFunction &source;
    const MachineRegisterInfo &registers;
    const TargetInstrInfo &instructionInfo;
    const TargetRegisterInfo &registerInfo;
    Machine &machine;
    const Target &target;
    const ReadOptions &options;
    Arena *arena;
    Reading &reading;
    Function &function;
    ExecReader exec;

    uint32_t *firstBlocks = nullptr; /* by LLVM's block number */
    bool changesVectorLength = false;
    bool hasAccumulators = false;
    llvm::SmallDenseMap<MCRegister, bool, 8> constantRegisters;

    /* Of the instruction being read. */
    SmallVector<Pending, 16> pending;
    const uint32_t *pendingMask = nullptr;
    unsigned physicalDefinitions = 0;
    bool hasImplicitVirtual = false, hasTie = false, usesFrame = false, writesExec = false;
};

/* priming.cpp: sets OPERAND_PRIMED, and turns copies that prime or de-prime into conversions. */
void markPriming(Reading &reading);

} // namespace ralab
