/* The state that the steps of readFunction share. */
#pragma once

#include "llvm/early_exits.h"
#include "llvm/exclusive.h"
#include "llvm/exec_reader.h"

namespace ralab
{

/* What few functions have, and what changes how all of one is read. */
struct Hazards {
    bool changesVectorLength = false;
    bool hasExclusiveLoad = false;

    bool any() const
    {
        return changesVectorLength || hasExclusiveLoad;
    }
};

class Reader
{
  public:
    Reader(MachineFunction &machineFunction, Machine &derived, const ReadOptions &chosen,
           Hazards known, Arena *owner, Reading &result);

    bool read(const llvm::MachineBlockFrequencyInfo &frequencies);

    Hazards met; /* in what has been read */

  private:
    /* A register operand of the instruction being read. */
    struct Pending {
        MachineOperand *machineOperand;
        Operand operand;
        uint16_t withinLane;
        int leader;             /* the pending operand that it follows, or -1 */
        uint16_t position;      /* among the model's operands of the instruction */
        bool keepsRest = false; /* it writes a part of its lane, and the rest stays live */
    };

    /* read_blocks.cpp */
    void readRegisterSets();
    void readBlock(MachineBasicBlock &block, double frequency);
    void startBlock(MachineBasicBlock &block, double frequency);
    void readLiveIns(const MachineBasicBlock &block);
    void readEdges(uint32_t block);
    void readEarlyEdges(uint32_t block);
    void addEdge(uint32_t from, const MachineBasicBlock &to, double frequency, FileMask noEdit);
    FileMask uneditableFiles(const MachineBasicBlock &from, const MachineBasicBlock &to);
    void resolvePhis();
    void nameEverything();

    /* read_instructions.cpp */
    Instruction &addInstruction(MachineInstr *instruction, const char *opcode,
                                InstructionKind kind);
    void addOperand(const Operand &operand, MachineOperand *machineOperand);
    void readInstruction(MachineInstr &instruction, bool needed);
    bool isRenaming(const MachineInstr &instruction, Role role);
    bool readRenaming(MachineInstr &instruction, const Opcode &opcode);
    void readOrdinary(MachineInstr &instruction, const Opcode &opcode, bool needed);
    uint16_t clobberIndex(const uint32_t *mask);
    bool isKeptCopy(const MachineInstr &instruction);
    void noteHazard(const MachineInstr &instruction, Role role);
    bool mayReturnTwice(const MachineInstr &call);
    bool keepsUndefinedValues();

    /* read_operands.cpp */
    bool view(const MachineOperand &from, Operand &operand, uint16_t *withinLane = nullptr);
    uint32_t virtualNumber(llvm::Register reg);
    void gatherOperands(MachineInstr &instruction, const Opcode &opcode);
    void gatherPhysical(MachineOperand &from);
    void gatherPart(Pending &gathered, const Part &part);
    void keepOwnClasses();
    void addKeptRests(uint32_t first);
    ClassId acceptedClass(const MachineInstr &instruction, unsigned index, const Opcode &opcode,
                          ClassId actual);
    static bool repeatsRegister(ArrayRef<Pending> operands);
    bool repeatsShareRegister(const MachineInstr &instruction) const;
    int findLeader(unsigned index) const;
    void findLeaders();
    void dropOverlappingDefinitions();
    void addPendingOperands();
    void tie(Pending &definition, Pending &use);
    void tieOperands();

    /* rematerialization.cpp */
    bool hasOneFreeResult() const;
    uint16_t rematFlags(const MachineInstr &instruction, const Opcode &opcode);
    bool inputIsStable(const MachineOperand &input);
    bool registerIsStable(MCRegister reg) const;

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
    const Hazards hazards;
    EarlyExits earlyExits;
    ExclusiveSections exclusive;
    std::optional<bool> mayFreeze;
    bool returnsTwice = false;
    /* The callees of the IR's calls that return twice, once there is a need for them. */
    std::optional<llvm::SmallPtrSet<const llvm::Value *, 4>> twiceReturning;
    bool hasAccumulators = false;
    llvm::SmallDenseMap<MCRegister, bool, 8> stableRegisters;

    /* Of the instruction being read. */
    SmallVector<Pending, 16> pending;
    const uint32_t *pendingMask = nullptr;
    unsigned physicalDefinitions = 0;
    bool hasImplicitVirtual = false, hasTie = false, usesFrame = false;
    bool namesHighByte = false, hasPartialWrite = false;
};

/* priming.cpp: sets OPERAND_PRIMED, and turns copies that prime or de-prime into conversions. */
void markPriming(Reading &reading, bool strictConversions);

} // namespace ralab
