#include "cli/studies/notes.h"

static const char *const FUNCTIONS[] = {
    "lo_from_lo",          "lo_from_hi",  "hi_from_lo", "hi_from_hi",
    "within_one_register", "both_halves", "above_v127", NULL};

static const struct {
    const char *name, *flags;
} GPUS[] = {{"gfx900", "-mtriple=amdgcn -mcpu=gfx900"},
            {"gfx90a", "-mtriple=amdgcn -mcpu=gfx90a"},
            {"gfx1100", "-mtriple=amdgcn -mcpu=gfx1100 -mattr=+real-true16"},
            {0}};

/* The first implementation took one instruction within a register, and two between registers. */
static uint32_t count_in_two_steps(const ModuleEntry *entry)
{
    const Target *target = entry->function.target;
    uint32_t count = 0;
    for (uint32_t e = 0; e < entry->allocation->edits.count; e++) {
        const Register *to = &target->registers[entry->allocation->edits.items[e].to];
        const Register *from = &target->registers[entry->allocation->edits.items[e].from];
        const RegisterFile *file = &target->files[to->file];
        bool is_half = to->lane_count < file->lanes_per_native;
        bool crosses = (to->lanes[0] - file->first_lane) / file->lanes_per_native !=
                       (from->lanes[0] - file->first_lane) / file->lanes_per_native;
        count += is_half && crosses ? 2 : to->natives;
    }
    return count;
}

typedef struct {
    bool halves_cost_one, two_steps_cost_more, llvm_splits, ours_join, llc_agrees;
} Findings;

static void tabulate(Lab *lab, const char *processor, Module phases, const char *assembly,
                     Findings *findings)
{
    const char *name = phases.items[0].function.name;
    const char *label = arena_printf(lab->arena, "%s, %s", name, processor);
    Measure llvm = lab_measure(lab, label, phases, (Entrant){"llvm", true, NULL});
    Ours ours = lab_measure_ours(lab, label, phases, NULL);
    uint32_t two_steps = count_in_two_steps(&phases.items[0]);
    uint32_t emitted = lab_count_emitted(lab, assembly, name, "v_*");
    note_text(lab, processor);
    note_text(lab, name);
    note_count(lab, two_steps);
    note_count(lab, llvm.copies);
    note_count(lab, emitted);
    note_amount(lab, llvm.cost);
    note_ours(lab, ours);
    findings->llc_agrees &= emitted == llvm.copies;
    if (strcmp(name, "both_halves") == 0) {
        findings->llvm_splits &= llvm.copies == 2;
        findings->ours_join &=
            ours.linear_scan.copies == 1 && ours.greedy.copies == 1 && ours.ilp.copies == 1;
    } else {
        findings->halves_cost_one &= llvm.copies == 1 && ours.ilp.copies == 1 && ours.ilp.optimal;
        findings->two_steps_cost_more &=
            (two_steps > llvm.copies) == (strcmp(name, "within_one_register") != 0);
    }
    if (strcmp(name, "both_halves") == 0 && processor == GPUS[0].name) {
        note_code(lab, "LLVM copies both halves straight across, one by one", phases);
        note_explanation(lab, "greedy on the same code", ours.greedy);
    }
}

static void run(Lab *lab)
{
    const char *path = lab_path(lab, "amdgpu_half_copies.mir");
    Findings findings = {true, true, true, true, true};
    note_table(lab, "Instructions to copy halves while the other half stays",
               "processor|function|in two steps|LLVM 22|llc emits|its cost|" OUR_HEADINGS);
    for (uint32_t p = 0; GPUS[p].name; p++) {
        LlcRun llc = {path, GPUS[p].flags};
        Module module = lab_import_allocated(lab, GPUS[p].name, llc);
        const char *assembly = lab_assembly(lab, llc);
        for (const char *const *name = FUNCTIONS; *name; name++)
            tabulate(lab, GPUS[p].name, lab_function(lab, module, *name), assembly, &findings);
    }
    note_finding(lab, findings.halves_cost_one,
                 "one half moves in one instruction, and the checker sees the other half kept");
    note_llc_finding(lab, findings.llc_agrees,
                     "llc emits as many instructions as the model counts");
    note_finding(lab, findings.two_steps_cost_more,
                 "the two-instruction sequence costs more, except within one register");
    note_finding(lab, findings.llvm_splits, "LLVM moves two halves straight across in two");
    note_finding(lab, findings.ours_join, "all three of our allocators make that one 32-bit move");
}

const Study HALF_COPIES = {
    .name = "half-copies",
    .summary = "a copy of half an AMDGPU register must keep the other half",
    .account =
        "The halves of a VGPR are separate lanes. The first implementation copied one in two\n"
        "instructions between registers, and in one within a register. LLVM 22 takes one either\n"
        "way (SDWA on gfx9, v_mov_b16 on gfx11), but it still copies two halves that go straight\n"
        "across separately, where one 32-bit move would do.",
    .run = run,
};
