#include "cli/studies/lab.h"

#include "cli/allocated_mir.h"
#include "cli/files.h"
#include "cli/input.h"
#include "cli/llvm/llc.h"
#include "cli/paths.h"
#include "constraints/what_if.h"
#include "ir/forms.h"
#include "report/explanation.h"

#include <fnmatch.h>

void lab_fail(Lab *lab)
{
    longjmp(*lab->failure, 1);
}

static void require(Lab *lab, bool succeeded)
{
    if (!succeeded)
        lab_fail(lab);
}

const char *lab_path(Lab *lab, const char *name)
{
    const char *relative = arena_printf(lab->arena, "studies/%s/%s", lab->study->name, name);
    const char *path = paths_data(relative, lab->arena);
    require(lab, path || diagnose(lab->diagnostic, (SourcePlace){.file = relative},
                                  "this file should have come with ralab, but is missing"));
    return path;
}

Module lab_read(Lab *lab, const char *name)
{
    Module module;
    require(lab, input_load(lab->setup, lab_path(lab, name), lab->arena, &module, lab->diagnostic));
    return module;
}

static Setup setup_for(const Lab *lab, LlcRun run)
{
    Setup setup = *lab->setup;
    setup.llc_arguments = strings_split(run.flags ? run.flags : "", " ", lab->arena);
    strings_append(&setup.llc_arguments, lab->setup->llc_arguments, lab->arena);
    return setup;
}

static void store(Lab *lab, const char *key, Module module)
{
    Output output;
    const char *path = arena_printf(lab->arena, "%s/%s.ra", lab->store, key);
    require(lab, output_open(&output, path, lab->setup->files, lab->arena, lab->diagnostic));
    ModulePrinter printer = {.out = output.stream, .arena = lab->arena};
    text_print_header(output.stream);
    for (uint32_t e = 0; e < module.count; e++)
        module_print_function(&printer, &module.items[e].function, module.items[e].allocation);
    require(lab, output_commit(&output, lab->diagnostic));
}

typedef enum {
    STAGE_SSA,
    STAGE_COALESCED,
    STAGE_ALLOCATED
} ImportStage;

static Module import(Lab *lab, const char *key, LlcRun run, ImportStage stage,
                     const char *allocator)
{
    if (!lab->has_llc)
        return lab_read(lab, arena_printf(lab->arena, "stored/%s.ra", key));
    Setup setup = setup_for(lab, run);
    setup.ssa_stage = stage == STAGE_SSA;
    Module module;
    const char *objection = NULL;
    require(lab, stage != STAGE_ALLOCATED
                     ? input_through_llc(&setup, run.path, allocator, lab->arena, &module,
                                         lab->diagnostic)
                     : allocated_mir_load(&setup, run.path, lab->arena, &module, &objection,
                                          lab->diagnostic));
    if (lab->store)
        store(lab, key, module);
    return module;
}

Module lab_import(Lab *lab, const char *key, LlcRun run, const char *allocator)
{
    return import(lab, key, run, STAGE_COALESCED, allocator);
}

Module lab_import_ssa(Lab *lab, const char *key, LlcRun run)
{
    return import(lab, key, run, STAGE_SSA, NULL);
}

Module lab_import_allocated(Lab *lab, const char *key, LlcRun run)
{
    return import(lab, key, run, STAGE_ALLOCATED, NULL);
}

Module lab_function(Lab *lab, Module module, const char *name)
{
    Module phases = {0};
    for (uint32_t e = 0; e < module.count; e++)
        if (strcmp(module.items[e].function.name, name) == 0)
            vec_push(lab->arena, &phases, module.items[e]);
    require(lab, phases.count || diagnose(lab->diagnostic, (SourcePlace){0},
                                          "the study's inputs have no function '%s'", name));
    return phases;
}

const char *lab_assembly(Lab *lab, LlcRun run)
{
    if (!lab->has_llc)
        return NULL;
    Temporary file;
    Contents text = {0};
    require(lab, temporary_open(&file, lab->diagnostic));
    Setup setup = setup_for(lab, run);
    LlcInput input;
    bool read =
        llc_input_open(&input, &setup, run.path, lab->arena, lab->diagnostic) &&
        llc_run(&setup, &input, &(LlcJob){.assembly = file.path}, lab->arena, lab->diagnostic) &&
        contents_open(file.path, &text, lab->diagnostic);
    llc_input_close(&input);
    temporary_close(&file);
    require(lab, read);
    const char *assembly = arena_string(lab->arena, text.bytes, text.length);
    contents_close(&text);
    return assembly;
}

uint32_t lab_count_emitted(Lab *lab, const char *assembly, const char *function,
                           const char *mnemonics)
{
    const char *line =
        assembly ? strstr(assembly, arena_printf(lab->arena, "\n%s:", function)) : NULL;
    if (!line)
        return NONE;
    const char *end = strstr(line, "\n.Lfunc_end");
    uint32_t count = 0;
    while ((line = strstr(line + 1, "\n\t")) && line < end) {
        const char *word = arena_string(lab->arena, line + 2, strcspn(line + 2, " \t\n"));
        count += !strchr(".#;/", *word) && fnmatch(mnemonics, word, FNM_EXTMATCH) == 0;
    }
    return count;
}

const char *lab_verify(Lab *lab, LlcRun run, const char *allocator)
{
    Setup setup = setup_for(lab, run);
    LlcInput input;
    Objection objection = {0};
    bool ran = llc_input_open(&input, &setup, run.path, lab->arena, lab->diagnostic) &&
               llc_verify(&setup, &input, allocator, &objection, lab->arena, lab->diagnostic);
    llc_input_close(&input);
    require(lab, ran);
    return objection.text;
}

static void note_first_form(const Function *function, const Allocation *allocation,
                            Measure *measure)
{
    for (uint32_t i = 0; !measure->form && i < function->instructions.count; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        if (!instruction->form_count)
            continue;
        uint32_t form = allocation_form(allocation, i);
        measure->form = form_opcode(function, instruction, form);
        measure->tied = operand_in_form(function, instruction, form, 0).tied;
    }
}

static json_t *explain_phase(Lab *lab, const ModuleEntry *phase, Entrant attempt, Measure *measure)
{
    const AllocatorOptions *options = &lab->setup->allocator_options;
    Function function = phase->function;
    WhatIf what_if = {0};
    if (attempt.what_if)
        require(lab, what_if_parse(attempt.what_if, lab->arena, &what_if, lab->diagnostic) &&
                         what_if_apply(&what_if, &phase->function, lab->arena, &function,
                                       lab->diagnostic));
    Outcome outcome = outcome_of_entry(phase);
    if (!attempt.given) {
        Allocator allocator;
        require(lab,
                host_find_allocator(attempt.allocator, lab->arena, &allocator, lab->diagnostic));
        Function seen = what_if.no_forms ? function_without_forms(&function, lab->arena) : function;
        outcome = allocator_run(&allocator, &seen, options, lab->arena, lab->scratch);
    }
    if (outcome.status == OUTCOME_ALLOCATED)
        note_first_form(&function, &outcome.allocation, measure);
    json_t *row = explanation_of_phase(&function, attempt.allocator, &outcome, NULL,
                                       &options->weights, lab->scratch);
    if (attempt.what_if)
        json_object_set_new(row, "relaxed", json_string(attempt.what_if));
    return row;
}

Measure lab_measure(Lab *lab, const char *label, Module phases, Entrant attempt)
{
    json_t *explanations = json_array();
    json_array_append_new(json_object_get(lab->report, "results"),
                          json_pack("{ss ss so}", "case", label, "allocator", attempt.allocator,
                                    "phases", explanations));
    Measure measure = {.valid = true, .optimal = true, .explanations = explanations};
    for (uint32_t p = 0; p < phases.count; p++) {
        json_t *row = explain_phase(lab, &phases.items[p], attempt, &measure);
        json_array_append_new(explanations, row);
        measure.copies += (uint32_t)result_number(row, "copies");
        measure.cost += result_number(row, "cost");
        measure.valid &= result_has_status(row, "ok");
        measure.optimal &= json_is_true(json_object_get(row, "optimal"));
    }
    if (!measure.valid)
        measure.copies = NONE;
    return measure;
}

Ours lab_measure_ours(Lab *lab, const char *label, Module phases, const char *what_if)
{
    Ours ours;
    ours.linear_scan = lab_measure(lab, label, phases, (Entrant){"linear-scan", false, what_if});
    ours.greedy = lab_measure(lab, label, phases, (Entrant){"greedy", false, what_if});
    ours.ilp = lab_measure(lab, label, phases, (Entrant){"ilp", false, what_if});
    return ours;
}

Measure lab_measure_ssa(Lab *lab, const char *label, Module phases, bool *is_least)
{
    const char *staged = arena_printf(lab->arena, "%s, SSA", label);
    Measure greedy = lab_measure(lab, staged, phases, (Entrant){"greedy", false, NULL});
    *is_least &=
        measure_is_least(greedy, lab_measure(lab, staged, phases, (Entrant){"ilp", false, NULL}));
    return greedy;
}

bool measure_is_least(Measure measure, Measure ilp)
{
    return measure.valid && ilp.valid && ilp.optimal && measure.cost <= ilp.cost + 1e-9;
}

const json_t *measure_edit(Measure measure, const char *cause)
{
    for (size_t p = 0; p < json_array_size(measure.explanations); p++) {
        const json_t *edits = json_object_get(json_array_get(measure.explanations, p), "edits");
        for (size_t e = 0; e < json_array_size(edits); e++)
            if (strcmp(result_text(json_array_get(edits, e), "cause"), cause) == 0)
                return json_array_get(edits, e);
    }
    return NULL;
}
