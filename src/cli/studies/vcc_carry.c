#include "cli/studies/notes.h"

/* The vector instructions that do the adding: all but the copies, the assembly and the return. */
static uint32_t count_arithmetic(Module phases)
{
    const Function *function = &phases.items[phases.count - 1].function;
    uint32_t count = 0;
    for (uint32_t i = 0; i < function->instructions.count; i++)
        count += strncmp(function->instructions.items[i].opcode, "V_", 2) == 0;
    return count;
}

/* One instruction moves a whole carry, however many registers that is. */
static uint32_t count_edits(Measure measure)
{
    size_t count = 0;
    for (size_t p = 0; p < json_array_size(measure.explanations); p++)
        count += json_array_size(json_object_get(json_array_get(measure.explanations, p), "edits"));
    return (uint32_t)count;
}

/* Returns the instructions that the form takes at least, or NONE if that is not proven. */
static uint32_t tabulate_model(Lab *lab, Module models, const char *wave, const char *state,
                               const char *carry)
{
    const char *name = arena_printf(lab->arena, "%s_%s_%s", wave, state, carry);
    Module phases = lab_function(lab, models, name);
    Ours ours = lab_measure_ours(lab, name, phases, NULL);
    uint32_t instructions = count_arithmetic(phases) + count_edits(ours.ilp);
    note_text(lab, wave);
    note_text(lab, state);
    note_text(lab, carry);
    note_ours(lab, ours);
    note_count(lab, instructions);
    if (ours.ilp.copies)
        note_explanation(lab, arena_printf(lab->arena, "The least copies in %s", name), ours.ilp);
    return ours.ilp.optimal ? instructions : NONE;
}

static void study_models(Lab *lab)
{
    static const char *const WAVES[] = {"wave64", "wave32", NULL};
    Module models = lab_read(lab, "carries.ra");
    note_table(lab, "One add, with the carry fixed in VCC or in any register",
               "wave|VCC|carry|copies: " OUR_HEADINGS "|instructions");
    for (const char *const *wave = WAVES; *wave; wave++) {
        uint32_t free_fixed = tabulate_model(lab, models, *wave, "free", "fixed");
        uint32_t free_any = tabulate_model(lab, models, *wave, "free", "any");
        uint32_t busy_fixed = tabulate_model(lab, models, *wave, "occupied", "fixed");
        uint32_t busy_any = tabulate_model(lab, models, *wave, "occupied", "any");
        note_finding(
            lab, free_fixed < free_any && free_any != NONE,
            arena_printf(lab->arena, "in %s with VCC free, the fixed carry is cheaper", *wave));
        note_finding(
            lab, busy_any < busy_fixed && busy_fixed != NONE,
            arena_printf(lab->arena, "in %s with VCC occupied, the free carry is cheaper", *wave));
    }
}

static bool takes_sdwa(Measure measure)
{
    return measure.form && strstr(measure.form, "sdwa");
}

static void study_choice(Lab *lab)
{
    Module models = lab_read(lab, "choice.ra");
    bool all_choose_well = true;
    note_table(lab, "The carry that each allocator takes, given both forms",
               "function|" OUR_HEADINGS "|greedy's price in moves|ilp if no-forms");
    for (uint32_t f = 0; f < models.count; f++) {
        const char *name = models.items[f].function.name;
        Module phases = lab_function(lab, models, name);
        Ours ours = lab_measure_ours(lab, name, phases, NULL);
        const Measure each[] = {ours.linear_scan, ours.greedy, ours.ilp};
        note_text(lab, name);
        for (size_t a = 0; a < sizeof each / sizeof *each; a++) {
            note_text(lab, takes_sdwa(each[a]) ? "VCC" : "any");
            all_choose_well &= measure_is_least(each[a], ours.ilp) &&
                               takes_sdwa(each[a]) == (strstr(name, "free") != NULL);
        }
        note_count(lab, ours.greedy.copies);
        note_count(lab, lab_measure(lab, name, phases, (Entrant){"ilp", false, "no-forms"}).copies);
    }
    note_finding(lab, all_choose_well,
                 "given both forms, each allocator takes the short one just when VCC is free");
}

enum {
    ONE_ADD,
    TWO_ADDS,
    VCC_BUSY,
    FUNCTION_COUNT
};

typedef struct {
    uint32_t instructions[FUNCTION_COUNT];
} Counts;

static Counts tabulate_llvm(Lab *lab, const char *processor, bool sdwa)
{
    static const char *const FUNCTIONS[FUNCTION_COUNT] = {"one_add", "two_adds", "vcc_busy"};
    const char *key = arena_printf(lab->arena, "%s.%s", processor, sdwa ? "sdwa" : "no-sdwa");
    LlcRun run = {lab_path(lab, "amdgpu_vcc_carry.ll"),
                  arena_printf(lab->arena, "-mtriple=amdgcn -mcpu=%s -amdgpu-sdwa-peephole=%d",
                               processor, sdwa)};
    Module module = lab_import(lab, key, run, "llvm-greedy");
    const char *assembly = lab_assembly(lab, run);
    Counts counts;
    for (uint32_t f = 0; f < FUNCTION_COUNT; f++) {
        Module phases = lab_function(lab, module, FUNCTIONS[f]);
        const char *label = arena_printf(lab->arena, "%s, %s", FUNCTIONS[f], key);
        Measure llvm = lab_measure(lab, label, phases, (Entrant){"llvm-greedy", true, NULL});
        counts.instructions[f] = count_arithmetic(phases) + count_edits(llvm);
        note_text(lab, processor);
        note_text(lab, sdwa ? "on" : "off");
        note_text(lab, FUNCTIONS[f]);
        note_count(lab, count_edits(llvm));
        note_count(lab, counts.instructions[f]);
        note_count(lab, lab_count_emitted(lab, assembly, FUNCTIONS[f], "@(v_|s_mov)*"));
        if (f == VCC_BUSY && count_edits(llvm))
            note_code(lab, arena_printf(lab->arena, "LLVM's scalar registers in %s", label),
                      (Module){phases.items, 1, 0});
    }
    return counts;
}

static void run(Lab *lab)
{
    study_models(lab);
    study_choice(lab);
    note_table(lab, "LLVM's code",
               "processor|SDWA|function|moves by llvm-greedy|instructions|llc emits");
    Counts fixed = tabulate_llvm(lab, "gfx900", true);
    Counts any = tabulate_llvm(lab, "gfx900", false);
    tabulate_llvm(lab, "gfx1100", true);
    note_finding(lab,
                 fixed.instructions[ONE_ADD] < any.instructions[ONE_ADD] &&
                     fixed.instructions[TWO_ADDS] < any.instructions[TWO_ADDS] &&
                     fixed.instructions[VCC_BUSY] > any.instructions[VCC_BUSY],
                 "on gfx900, LLVM gains by the short form while VCC is free, and loses when it is "
                 "occupied");
}

const Study VCC_CARRY = {
    .name = "vcc-carry",
    .summary = "AMDGPU's short 64-bit add pins its carry to VCC",
    .account =
        "A 64-bit add is two halves and a carry. The short SDWA form saves an instruction, but it\n"
        "pins the carry to VCC (VCC_LO in wave32), so whatever is there must move out and back.\n"
        "The wave32 processors have no such form: their rows show what it would cost.",
    .run = run,
};
