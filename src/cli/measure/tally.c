#include "cli/measure/tally.h"

#include "cli/llvm/tool.h"
#include "cli/measure/labels.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

const char *const FIGURE_NAMES[FIGURE_COUNT] = {"executed", "memory", "moves", "spills",
                                                "reloads",  "cost",   "bytes"};

/* How often each instruction ran, over the span of the program's own functions. */
typedef struct {
    uint64_t start, end;
    HashTable counts; /* by address, with 1 added */
} Executions;

static Executions executions_of(const ProgramRun *run, Labels labels, Arena *arena)
{
    Executions executions = {.start = labels.items[0].address};
    for (const Label *label = labels.items; label < labels.items + labels.count; label++)
        if (label->kind == LABEL_FUNCTION)
            executions.end = label->address + label->size;
    for (uint32_t r = 0; r < run->trace.count; r++) {
        const TraceRecord *record = &run->trace.items[r];
        if (record->at >= executions.start && record->at < executions.end) {
            uint64_t *count = hash_table_at(&executions.counts, record->at, 0, arena);
            *count += record->count + !*count;
        }
    }
    return executions;
}

static uint64_t count_at(Executions *executions, uint64_t address, Arena *arena)
{
    uint64_t *count = hash_table_at(&executions->counts, address, 0, arena);
    *count += !*count;
    return *count - 1;
}

typedef struct {
    Program *program;
    SourceLines *lines;
    ExecutionTally *tally;
    Arena *scratch;
    Classifier classifier;
    Executions executions;
    const Label *next_label, *labels_end;
    const Label *function; /* the latest, if --filter selects it */
    uint32_t line;         /* the latest in that function, or NONE */
    uint32_t named_line;   /* one that the listing has named for the next instruction, or NONE */
    /* An instruction's size is known at the next one. */
    uint64_t last_address, last_limit;
    uint32_t last_line;
} Tallier;

static ExecutedFigures *grow_to(FiguresList *list, uint32_t index, Arena *arena)
{
    while (list->count <= index)
        vec_push(arena, list, {0});
    return &list->items[index];
}

static void add_figures(ExecutedFigures *sum, ExecutedFigures more)
{
    for (ExecutedFigure f = 0; f < FIGURE_COUNT; f++)
        sum->of[f] += more.of[f];
    sum->instructions += more.instructions;
}

static void add_to_function(Tallier *tallier, ExecutedFigures figures)
{
    ExecutionTally *tally = tallier->tally;
    add_figures(&tally->total, figures);
    add_figures(grow_to(&tally->by_function, tallier->function->number, tallier->program->arena),
                figures);
}

static void finish_instruction(Tallier *tallier, uint64_t next_address)
{
    uint64_t end = next_address < tallier->last_limit ? next_address : tallier->last_limit;
    if (tallier->last_line != NONE)
        tallier->tally->by_line.items[tallier->last_line].of[FIGURE_BYTES] +=
            (double)(end - tallier->last_address);
    tallier->last_line = NONE;
}

/* Returns the kind of a spill or reload at `address`, or else another. */
static LabelKind pass_labels(Tallier *tallier, uint64_t address)
{
    const Program *program = tallier->program;
    LabelKind kind = LABEL_KIND_COUNT;
    for (; tallier->next_label < tallier->labels_end && tallier->next_label->address <= address;
         tallier->next_label++) {
        const Label *label = tallier->next_label;
        kind = label->address == address ? label->kind : kind;
        if (label->kind != LABEL_FUNCTION)
            continue;
        bool is_selected =
            setup_selects(program->setup, program->functions.items[label->number].name);
        tallier->function = is_selected ? label : NULL;
        tallier->line = NONE;
        if (is_selected)
            add_to_function(tallier, (ExecutedFigures){.of[FIGURE_BYTES] = (double)label->size});
    }
    return kind;
}

/* With single spaces, and without a comment. */
static const char *normalized(char *text)
{
    char *end = text;
    for (const char *at = text; *at && !text_starts_with(at, "//") && !text_starts_with(at, "# ");
         at++)
        if (!isspace((unsigned char)*at))
            *end++ = *at;
        else if (end > text && end[-1] != ' ')
            *end++ = ' ';
    end -= end > text && end[-1] == ' ';
    *end = '\0';
    return text;
}

static ExecutedFigures figures_of(Tallier *tallier, uint64_t address, LabelKind kind, char *text)
{
    ExecutedFigures figures = {.instructions = 1};
    double count = (double)count_at(&tallier->executions, address, tallier->scratch);
    InstructionEffect effect =
        count > 0 ? classify(&tallier->classifier, normalized(text)) : EFFECT_NOTHING;
    if (effect == EFFECT_NOTHING)
        return figures;
    figures.of[FIGURE_EXECUTED] = count;
    figures.of[FIGURE_MEMORY] = effect == EFFECT_MEMORY ? count : 0;
    if (effect == EFFECT_MOVE)
        figures.of[FIGURE_MOVES] = count;
    else if (kind == LABEL_SPILL || kind == LABEL_RELOAD)
        figures.of[kind == LABEL_SPILL ? FIGURE_SPILLS : FIGURE_RELOADS] = count;
    return figures;
}

static void take_instruction(Tallier *tallier, uint64_t address, char *text)
{
    finish_instruction(tallier, address);
    LabelKind kind = pass_labels(tallier, address);
    tallier->line = tallier->named_line != NONE ? tallier->named_line : tallier->line;
    tallier->named_line = NONE;
    const Label *function = tallier->function;
    if (!function || address >= function->address + function->size)
        return;
    ExecutedFigures figures = figures_of(tallier, address, kind, text);
    add_to_function(tallier, figures);
    if (tallier->line != NONE)
        add_figures(grow_to(&tallier->tally->by_line, tallier->line, tallier->program->arena),
                    figures);
    tallier->last_address = address;
    tallier->last_limit = function->address + function->size;
    tallier->last_line = tallier->line;
}

static uint32_t number_of_line(Tallier *tallier, const char *place)
{
    SourceLines *lines = tallier->lines;
    Arena *arena = tallier->program->arena;
    size_t length = strlen(place);
    uint32_t number = hash_table_find(&lines->numbers, place, length);
    if (number != NONE)
        return number;
    vec_push(arena, &lines->places, arena_string(arena, place, length));
    number = lines->places.count - 1;
    return hash_table_intern(&lines->numbers, lines->places.items[number], length, number, arena);
}

/* "; /path/file.c:12" names the line of the instructions that follow, such as "  2103c8:\tadd ...".
 */
static void take_listing(Tallier *tallier, char *listing)
{
    char *rest, *after;
    for (char *line = strtok_r(listing, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        uint64_t address = strtoull(line, &after, 16);
        if (after != line && *after == ':')
            take_instruction(tallier, address, after + 1);
        else if (*line == ';' && fnmatch("; *:+([0-9])", line, FNM_EXTMATCH) == 0)
            tallier->named_line = number_of_line(tallier, line + 2);
    }
    finish_instruction(tallier, UINT64_MAX);
}

static void set_cost(ExecutedFigures *figures, const Weights *weights)
{
    figures->of[FIGURE_COST] = weights->move * figures->of[FIGURE_MOVES] +
                               weights->store * figures->of[FIGURE_SPILLS] +
                               weights->load * figures->of[FIGURE_RELOADS];
}

static void set_costs(ExecutionTally *tally, const Weights *weights)
{
    set_cost(&tally->total, weights);
    for (uint32_t f = 0; f < tally->by_function.count; f++)
        set_cost(&tally->by_function.items[f], weights);
    for (uint32_t l = 0; l < tally->by_line.count; l++)
        set_cost(&tally->by_line.items[l], weights);
}

bool tally_run(Program *program, const Build *build, const ProgramRun *run, SourceLines *lines,
               ExecutionTally *tally, Arena *scratch, Diagnostic *diagnostic)
{
    Labels labels;
    if (!labels_read(program, build, &labels, scratch, diagnostic))
        return false;
    *tally = (ExecutionTally){0};
    Tallier tallier = {program,
                       lines,
                       tally,
                       scratch,
                       .executions = executions_of(run, labels, scratch),
                       .next_label = labels.items,
                       .labels_end = labels.items + labels.count,
                       .line = NONE,
                       .named_line = NONE,
                       .last_line = NONE};
    ToolRun listing = {0};
    strings_add(&listing.command, scratch, program->objdump, "--disassemble", "--line-numbers",
                "--no-show-raw-insn", "--no-debuginfod", build->executable,
                arena_printf(scratch, "--start-address=%" PRIu64, tallier.executions.start),
                arena_printf(scratch, "--stop-address=%" PRIu64, tallier.executions.end));
    strings_append(&listing.command, strings_split(program->machine->objdump_flags, " ", scratch),
                   scratch);
    if (!tool_run(&listing, scratch, diagnostic))
        return false;
    classifier_open(&tallier.classifier, program->machine, scratch);
    take_listing(&tallier, arena_string(scratch, listing.output, strlen(listing.output)));
    classifier_close(&tallier.classifier);
    set_costs(tally, &program->setup->allocator_options.weights);
    return true;
}

static uint32_t function_at(Labels labels, uint64_t address)
{
    for (const Label *label = labels.items; label < labels.items + labels.count; label++)
        if (label->kind == LABEL_FUNCTION && address - label->address < label->size)
            return label->number;
    return NONE;
}

bool tally_compare_runs(const Program *program, const Build *build, const ProgramRun runs[2],
                        uint32_t *function, Arena *scratch, Diagnostic *diagnostic)
{
    Labels labels;
    if (!labels_read(program, build, &labels, scratch, diagnostic))
        return false;
    Executions first = executions_of(&runs[0], labels, scratch);
    Executions second = executions_of(&runs[1], labels, scratch);
    *function = NONE;
    for (const ProgramRun *run = runs; run < runs + 2; run++)
        for (uint32_t r = 0; r < run->trace.count && *function == NONE; r++) {
            uint64_t address = run->trace.items[r].at;
            if (count_at(&first, address, scratch) != count_at(&second, address, scratch))
                *function = function_at(labels, address);
        }
    return true;
}
