/* What LLVM's target-independent interfaces do not tell about an architecture. Its back ends have
 * no public headers, so classes, registers and opcodes go by name. */
#pragma once

#include "llvm/bridge.h"

namespace ralab
{

/* The members of a class whose names start with `prefix`, in the order of their encodings. */
struct LaneRun {
    const char *cls;
    const char *prefix = "";
};

struct FileRules {
    const char *name;
    std::vector<LaneRun> runs;
    const char *orderClass = nullptr; /* whose allocation order it takes; ascending if null */
    /* Whether LLVM moves and spills its tuples better than lane by lane. */
    bool wholeTuples = false;
    uint8_t lanesPerNative = 1;
    uint8_t width = 0; /* of all its registers; 0 to take each one's spill size */
    bool spillsAreMoves = false;
    bool followsExecMask = false;
    WaveBudget waves = {};
    bool listsPairs = false;     /* later passes look for a pair by name among the live-ins */
    uint8_t leastWholeWrite = 0; /* a write of fewer bytes leaves the rest of a register as it is */
};

/* One run of LLVM's allocator that ralab replaces. */
struct Phase {
    const char *name; /* null if it is the only one */
    FileMask files;
    const char *option; /* LLVM's, that picks the allocator */
    unsigned position;  /* among the allocators in LLVM's pipeline */
    bool isLast = true;
};

enum class Role : uint8_t {
    Plain,
    Copy,       /* operand 0 <- operand 1 */
    CopyIfSame, /* a copy if its two sources are one register */
    Undefine,   /* operand 0 <- nothing */
    FormTuple,  /* operand 0 <- one lane from each other operand */
    Prime,      /* XXMTACC */
    Unprime,    /* XXMFACC */
    ChangeVectorLength,
    ExclusiveLoad,
    ExclusiveStore,
    ClearExclusive,
    MayNotWrite, /* it may leave all 64 bits of its result as they were */
    SetJump,     /* a terminator that names the block in which __builtin_longjmp comes back */
};

struct NamedRole {
    const char *name; /* a pattern: "name", "prefix*" or "*part*" */
    Role role;
};

struct Architecture {
    std::string name;      /* of the derived target */
    std::string processor; /* the name without its variant */
    std::vector<FileRules> files;
    std::vector<const char *> unusableClasses; /* patterns, as in NamedRole */
    std::vector<const char *> secondChoices;   /* registers that edits use only if they must */
    std::vector<std::string> reserved;
    std::vector<NamedRole> roles;
    std::vector<NamedRole> exclusiveMnemonics; /* as inline assembly spells them */
    /* Patterns of opcodes whose result follows from their operands alone, though LLVM does not call
     * them rematerializable. Without either mark, an opcode may read state that it does not list.
     */
    std::vector<const char *> pureOpcodes;
    std::vector<const char *> cheapOpcodes; /* as cheap as a move, though LLVM does not say so */
    /* The only registers, beside constant ones, that a repeated instruction may read unseen. The
     * ABI has a call keep or restore the first kind. Calls and assembly may change the second. */
    std::vector<const char *> abiRegisters, modeRegisters;
    std::vector<const char *>
        shortClasses; /* the registers of its short encodings, if it has any */
    bool hasZcb = false;
    const char *callMask = nullptr;
    const char *trapOpcode = nullptr;
    const char *scalableRegisters = nullptr; /* a pattern; they are wider than their spill size */
    const char *accumulatorClass = nullptr;  /* whose members can be primed */
    const char *secondBank = nullptr;        /* the first register of a bank within a file */
    /* The class of ah and its like, which the model knows only as parts of their lanes. */
    const char *highBytes = nullptr;
    bool keepsInferredTuples = false; /* classes that TableGen infers for narrowed tuples */
    bool alignsVectorTuples = false;
    bool zeroesUpperBits = false; /* later passes must be told when that matters */
    bool followsHints = false;    /* LLVM hints at registers that make instructions shorter */
    bool canHaveHalves = false;
    /* An instruction may read only so many different registers, so one value takes one of them. */
    bool repeatsShareRegister = false;
};

bool matchesPattern(StringRef name, StringRef pattern);
bool matchesAny(StringRef name, ArrayRef<const char *> patterns);

/* Empty for an architecture that ralab does not know. */
std::vector<Phase> phasesOf(const llvm::Triple &triple);

/* With `halves`, the halves of vector registers are lanes. */
Architecture describeArchitecture(const TargetSubtargetInfo &subtarget, bool halves);

/* The result of an instruction that makes a constant by arithmetic, as `xor` makes 0, and so also
 * overwrites EFLAGS. */
std::optional<int> constantByArithmetic(StringRef opcode);

} // namespace ralab
