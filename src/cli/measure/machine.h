/* The processors whose programs `measure` can run, and how to read their instructions. */
#pragma once

#include "cli/words.h"

#include <regex.h>

typedef struct {
    const char *name;
    const char *architecture; /* as LLVM spells it */
    const char *qemu, *qemu_cpu;
    const char *debian_name;
    const char *assembler_flags, *objdump_flags; /* separated by spaces */
    /* Extended regular expressions for a disassembled instruction, with single spaces. */
    const char *move, *memory, *not_memory;
    bool pushes; /* it saves registers by push and pop, which LLVM does not mark as spills */
} RunnableMachine;

/* NULL if it is none of MACHINE_NAMES. */
const RunnableMachine *machine_of_architecture(const char *architecture);
/* The one that ralab itself runs on, or NULL. */
const RunnableMachine *machine_of_host(void);

#define MACHINE_NAMES "ppc64le, riscv64, aarch64 or x86_64"

typedef enum {
    EFFECT_OTHER,
    EFFECT_NOTHING,
    EFFECT_MOVE,
    EFFECT_MEMORY,
} InstructionEffect;

typedef struct {
    regex_t move, memory, not_memory;
} Classifier;

void classifier_open(Classifier *classifier, const RunnableMachine *machine, Arena *arena);
InstructionEffect classify(const Classifier *classifier, const char *instruction);
void classifier_close(Classifier *classifier);
