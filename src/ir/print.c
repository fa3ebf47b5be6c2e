/* Whole functions, and the targets before them. */
#include "ir/printer.h"
#include "target/load.h"

#include <float.h>
#include <stdlib.h>

void text_print_header(FILE *out)
{
    fprintf(out, "ralab %d\n", TEXT_FORMAT_VERSION);
}

/* With the fewest digits that read back exactly. */
static void print_frequency(FILE *out, double frequency)
{
    char text[32];
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, frequency);
        if (strtod(text, NULL) == frequency)
            break;
    }
    fputs(text, out);
}

static void print_edge(const Printer *printer, const Edge *edge)
{
    FILE *out = printer->out;
    bool has_frequency = edge->frequency != implied_edge_frequency(printer->function, edge);
    bool has_no_edit = edge->no_edit & target_file_mask(printer->function->target);
    fprintf(out, "bb.%u", edge->to);
    if (has_frequency) {
        fputs("(frequency ", out);
        print_frequency(out, edge->frequency);
    }
    if (has_no_edit) {
        fputs(has_frequency ? ", " : "(", out);
        print_no_edit(printer, edge->no_edit);
    }
    if (has_frequency || has_no_edit)
        fputc(')', out);
}

static void print_block_properties(const Printer *printer, uint32_t index)
{
    FILE *out = printer->out;
    const Function *function = printer->function;
    const Block *block = &function->blocks.items[index];
    if (index && !block->predecessor_count)
        fputs("  unreachable\n", out);
    if (index || block->frequency != 1) {
        fputs("  frequency: ", out);
        print_frequency(out, block->frequency);
        fputc('\n', out);
    }
    for (uint32_t s = 0; s < block->successor_count; s++) {
        fputs(s ? ", " : "  successors: ", out);
        print_edge(printer, &function->edges.items[block->first_successor + s]);
    }
    if (block->successor_count)
        fputc('\n', out);
    FileMask implied = block_must_end_in_branch(function, block) ? ALL_FILES : 0;
    if ((block->no_edit_at_end ^ implied) & target_file_mask(function->target)) {
        fputs("  no-edit-at-end: ", out);
        print_files(printer, block->no_edit_at_end);
        fputc('\n', out);
    }
}

/* The edits at each place, as chains, so that their order in the allocation does not matter. */
typedef struct {
    uint32_t *first; /* by place */
    uint32_t *next;  /* by edit */
} EditChains;

static EditChains chain_edits(const Printer *printer, Arena *scratch)
{
    uint32_t places = place_count(printer->function);
    uint32_t count = printer->allocation ? printer->allocation->edits.count : 0;
    EditChains chains = {arena_nones(scratch, uint32_t, places),
                         arena_array(scratch, uint32_t, count)};
    for (uint32_t e = count; e--;) {
        Place place = printer->allocation->edits.items[e].place;
        if (place < places) {
            chains.next[e] = chains.first[place];
            chains.first[place] = e;
        }
    }
    return chains;
}

static void print_edits(const Printer *printer, const EditChains *chains, Place place)
{
    for (uint32_t e = chains->first[place]; printer->allocation && e != NONE; e = chains->next[e]) {
        fputs("+ ", printer->out);
        print_edit(printer, &printer->allocation->edits.items[e]);
        fputc('\n', printer->out);
    }
}

static void print_source_line(FILE *out, const SourceLine *source)
{
    fputs(source ? "  !line " : "  !line none", out);
    if (source) {
        print_quoted(out, source->file);
        fprintf(out, " %u", source->line);
    }
    if (source && source->caller_file) {
        fputs(" in ", out);
        print_quoted(out, source->caller_file);
        fprintf(out, " %u", source->caller_line);
    }
    fputc('\n', out);
}

/* They come last, so that they do not change the order in which a reader meets the registers. */
static void print_variables(const Printer *printer)
{
    const Function *function = printer->function;
    for (uint32_t v = 0; v < function->virtuals.count; v++) {
        if (!function->virtuals.items[v].variable)
            continue;
        fputs("  !variable ", printer->out);
        print_virtual(printer, v);
        fputc(' ', printer->out);
        print_quoted(printer->out, function->virtuals.items[v].variable);
        fputc('\n', printer->out);
    }
}

static void print_block(const Printer *printer, const EditChains *chains, uint32_t index)
{
    FILE *out = printer->out;
    const Function *function = printer->function;
    const Block *block = &function->blocks.items[index];
    char label[16];
    snprintf(label, sizeof label, "bb.%u", index);
    fputs(label, out);
    if (block->name && *block->name && strcmp(block->name, label) != 0) {
        fputc('.', out);
        print_word(out, block->name);
    }
    fputs(":\n", out);
    print_block_properties(printer, index);
    for (uint32_t n = 0; n < block->instruction_count; n++) {
        uint32_t i = block->first_instruction + n;
        const SourceLine *source = instruction_source(function, i);
        if (source != (n ? instruction_source(function, i - 1) : NULL))
            print_source_line(out, source);
        print_edits(printer, chains, i);
        if (!printer->allocation || !printer->allocation->erased[i])
            fputs("  ", out);
        print_instruction(printer, i);
        print_forms(printer, i);
        fputc('\n', out);
    }
    print_edits(printer, chains, place_at_end(function, index));
    for (uint32_t s = 0; s < block->successor_count; s++) {
        Place place = place_on_edge(function, block->first_successor + s);
        if (chains->first[place] != NONE)
            fprintf(out, "  edge bb.%u:\n", function->edges.items[block->first_successor + s].to);
        print_edits(printer, chains, place);
    }
}

/* NULL if there is none. */
static const Target *builtin_named(ModulePrinter *module, const char *name)
{
    for (uint32_t t = 0; t < module->builtins.count; t++)
        if (strcmp(module->builtins.items[t]->name, name) == 0)
            return module->builtins.items[t];
    Diagnostic ignored;
    const Target *builtin =
        target_builtin_text(name) ? target_load(name, module->arena, &ignored) : NULL;
    if (builtin)
        *vec_add(module->arena, &module->builtins) = builtin;
    return builtin;
}

/* The built-in target that a reader may take in place of this one, or NULL. */
static const Target *find_builtin(ModulePrinter *module, const Target *target)
{
    const Target *builtin = target->builtin ? target->builtin : builtin_named(module, target->name);
    bool same = builtin && targets_share_registers(builtin, target) &&
                strcmp(builtin->processor, target->processor) == 0;
    return same ? builtin : NULL;
}

static void print_target(ModulePrinter *module, const Target *target)
{
    if (module->printed == target->index)
        return;
    const Target *builtin = find_builtin(module, target);
    if (module->printed)
        fputc('\n', module->out);
    module->named = builtin ? *builtin : *target;
    module->printed = target->index;
    fputs("target ", module->out);
    if (builtin)
        fprintf(module->out, "%s\n", builtin->name);
    else if (!target_write(module->out, target) && !ferror(module->out))
        longjmp(*module->arena->on_exhausted, 1);
}

void module_print_function(ModulePrinter *module, const Function *function,
                           const Allocation *allocation)
{
    FILE *out = module->out;
    print_target(module, function->target);
    fputs("\nfunction ", out);
    print_word(out, function->name);
    if (function->phase) {
        fputs(" phase ", out);
        print_word(out, function->phase);
    }
    fputs(allocation ? " allocated {\n" : " {\n", out);
    ArenaMark mark = arena_mark(module->arena);
    Printer printer = {.out = out,
                       .function = function,
                       .allocation = allocation,
                       .definitions = find_definitions(function, module->arena)};
    print_properties(&printer, &module->named, module->arena);
    if (function->has_calls) {
        fputs("  !calls ", out);
        print_frequency(out, function->calls);
        fputc('\n', out);
    }
    EditChains chains = chain_edits(&printer, module->arena);
    for (uint32_t b = 0; b < function->blocks.count; b++)
        print_block(&printer, &chains, b);
    print_variables(&printer);
    fputs("}\n", out);
    arena_rewind(module->arena, mark);
}

static bool print_guarded(ModulePrinter *module, const Function *function,
                          const Allocation *allocation)
{
    if (setjmp(*module->arena->on_exhausted))
        return false;
    module_print_function(module, function, allocation);
    return true;
}

bool text_print_function(FILE *out, const Function *function, const Allocation *allocation)
{
    jmp_buf exhausted;
    Arena arena = {.on_exhausted = &exhausted};
    ModulePrinter module = {.out = out, .arena = &arena};
    bool printed = print_guarded(&module, function, allocation);
    arena_free(&arena);
    return printed;
}
