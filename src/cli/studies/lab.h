/* What a study works with. It imports LLVM's work, allocates, and records tables, listings and
 * findings in one JSON report, from which the text is printed.
 *
 * A step that fails ends the study: it jumps to `failure`, with the cause in `diagnostic`.
 */
#pragma once

#include "cli/setup.h"
#include "ir/text.h"
#include "report/result.h"

typedef struct Lab Lab;

typedef struct {
    const char *name; /* also its folder under studies/ */
    const char *summary, *account;
    bool sweeps;
    void (*run)(Lab *lab);
} Study;

extern const Study NESTED_REG_SEQUENCE, TIED_PASSTHRU, HALF_COPIES, VCC_CARRY, MOVPRFX;

struct Lab {
    const Study *study;
    const Setup *setup;
    bool has_llc, sweep;
    const char *store; /* a folder to save each import in, or NULL */
    Arena *arena, *scratch;
    json_t *report;
    jmp_buf *failure;
    Diagnostic *diagnostic;
};

_Noreturn void lab_fail(Lab *lab);

/* The path of one of the study's files. */
const char *lab_path(Lab *lab, const char *name);

/* The functions of one of the study's .ra files. */
Module lab_read(Lab *lab, const char *name);

/* A run of llc. `flags` are separated by spaces. */
typedef struct {
    const char *path, *flags;
} LlcRun;

/* Without llc, these three read the study's stored/KEY.ra. The first gives LLVM's input with its
 * allocation, the second the code before it is coalesced, and the third MIR that is allocated. */
Module lab_import(Lab *lab, const char *key, LlcRun run, const char *allocator);
Module lab_import_ssa(Lab *lab, const char *key, LlcRun run);
Module lab_import_allocated(Lab *lab, const char *key, LlcRun run);

/* The phases of the function of that name. */
Module lab_function(Lab *lab, Module module, const char *name);

/* How many instructions llc emits in a function whose mnemonic matches the extended glob, or NONE
 * if `assembly` is NULL, as it is without llc. */
const char *lab_assembly(Lab *lab, LlcRun run);
uint32_t lab_count_emitted(Lab *lab, const char *assembly, const char *function,
                           const char *mnemonics);

/* What llc's verifier objects to; NULL if nothing. Needs llc. `allocator` may be NULL. */
const char *lab_verify(Lab *lab, LlcRun run, const char *allocator);

typedef struct {
    const char *allocator; /* one of ours, or else a label for the allocation that is given */
    bool given;
    const char *what_if; /* may be NULL */
} Entrant;

/* One allocator's result on all phases of a function. */
typedef struct {
    uint32_t copies;
    double cost;
    bool valid, optimal;
    /* Of the first instruction that has a choice: the opcode that it took, and the position of the
     * operand that is then tied to its result, or NOT_TIED. The opcode is NULL without one. */
    const char *form;
    uint16_t tied;
    const json_t *explanations; /* by phase */
} Measure;

/* Allocates, checks, scores and explains, and adds the explanations to the report's results. */
Measure lab_measure(Lab *lab, const char *label, Module phases, Entrant attempt);

/* The same with each of our three allocators. */
typedef struct {
    Measure linear_scan, greedy, ilp;
} Ours;

Ours lab_measure_ours(Lab *lab, const char *label, Module phases, const char *what_if);

/* greedy on code in SSA form. Clears `*is_least` unless ilp proves its result optimal. */
Measure lab_measure_ssa(Lab *lab, const char *label, Module phases, bool *is_least);

/* Whether ilp proved its cost to be the least, and `measure` is valid and costs no more. */
bool measure_is_least(Measure measure, Measure ilp);

/* The first edit with this cause, or NULL. */
const json_t *measure_edit(Measure measure, const char *cause);

/* Whether the result is proven optimal, and has an edit with this cause. */
static inline bool measure_is_forced_by(Measure least, const char *cause)
{
    return least.optimal && measure_edit(least, cause);
}
