/* A copy of what LLVM says about a function's code, which outlasts changes to that code. */
#pragma once

#include <llvm/ADT/BitVector.h>
#include <llvm/CodeGen/MachineFunction.h>

namespace ralab::audit
{

struct RegisterOperand {
    llvm::Register reg;
    unsigned subIndex;
    const llvm::TargetRegisterClass *cls;     /* of a virtual register */
    const llvm::TargetRegisterClass *allowed; /* by the instruction, if it says */
    int tiedTo;                               /* among the register operands, or -1 */
    std::optional<int>
        slot; /* in the view of another form: its stack object, and it has no `reg` */
    bool isDef, isUndef, isImplicit, isEarlyClobber, isReserved;
    bool isAmbient; /* a constant register, or an exec mask on which the result does not depend */

    bool isRead() const
    {
        return !isDef && !isUndef;
    }
};

enum class Kind {
    Other,
    Copy,     /* from the next operands to the first */
    Undefine, /* leaves any contents */
    Jump,     /* says no more than the block's successors do */
    Branch,   /* LLVM may make it anew when it splits an edge */
    Marker,   /* emits nothing and writes nothing */
};

struct Statement {
    const llvm::MachineInstr *source; /* valid only until the function changes */
    uintptr_t identity;               /* shared with the other listing; 0 if it is new */
    llvm::StringRef name;
    const llvm::MCInstrDesc *descriptor;
    llvm::SmallVector<llvm::MachineOperand, 0> written; /* all its operands, in the old code */
    size_t shape; /* a hash of the opcode, and of all operands but registers and blocks */
    Kind kind;
    llvm::SmallVector<RegisterOperand, 4> operands;
    const uint32_t *mask;
    llvm::SmallVector<unsigned, 1> parts; /* the subregister that each source of a copy goes to */
    bool isRemovable, isRepeatable;
    bool isFrozen; /* an undefined value that is read twice, and must be the same both times */
    llvm::SmallVector<int, 0> exits; /* the blocks that it may leave for, not being a terminator */
};

struct Passage {
    const llvm::MachineBasicBlock *source = nullptr; /* null if no block has this number */
    std::vector<Statement> statements;
    llvm::SmallVector<int, 2> successors;            /* those that its end leads to */
    llvm::SmallVector<llvm::MCRegister, 0> arrivals; /* set by the caller or the unwinder */
};

using Identify = llvm::function_ref<uintptr_t(const llvm::MachineInstr &)>;

struct Listing {
    /* The registers that were reserved for an `earlier` listing stay so. */
    Listing(const llvm::MachineFunction &function, Identify identify,
            const Listing *earlier = nullptr);

    std::vector<Passage> blocks; /* by number */
    llvm::BitVector reserved;
    int entry;
    int firstFreeObject; /* of the stack frame */
};

Statement listStatement(const llvm::MachineInstr &instruction, const llvm::BitVector &reserved);

/* A trailing * in a pattern stands for any rest. */
bool isOneOf(llvm::StringRef name, std::initializer_list<llvm::StringRef> patterns);

} // namespace ralab::audit
