#include "cli/measure/labels.h"

#include "cli/llvm/tool.h"

#include <ctype.h>
#include <stdlib.h>

static const char *const PREFIXES[LABEL_KIND_COUNT] = {
    "ralab.function.", "ralab.spill.", "ralab.reload.", "ralab.enter.", "ralab.return."};

typedef struct {
    Program *program;
    uint32_t source;
    Build *build;
    FILE *out;
    unsigned long labels, next_function;
} Labeller;

/* "\t.size\tNAME, .Lfunc_end7-NAME" ends each function that llc compiled. A local alias repeats it.
 */
static void label_function(Labeller *labeller, const char *line)
{
    static const char START[] = "\t.size\t", END[] = ", .Lfunc_end";
    const char *end = text_starts_with(line, START) ? strstr(line, END) : NULL;
    unsigned long number = end ? strtoul(end + strlen(END), NULL, 10) : 0;
    if (!end || number < labeller->next_function)
        return;
    labeller->next_function = number + 1;
    const char *name = line + strlen(START);
    size_t length = (size_t)(end - name), quotes = *name == '"';
    uint32_t function =
        program_function(labeller->program, labeller->source, name + quotes, length - 2 * quotes);
    vec_push(labeller->program->arena, &labeller->build->functions, function);
    fprintf(labeller->out, "\t.set %s%u, %.*s\n", PREFIXES[LABEL_FUNCTION], function, (int)length,
            name);
}

/* llc ends such a line with a comment like "8-byte Folded Spill". The label shares the line, so
 * that it stays with an instruction of Power10's that the assembler aligns. */
static void label_instruction(Labeller *labeller, const char *line)
{
    if (line[0] != '\t' || !islower((unsigned char)line[1]))
        return;
    bool pushes = labeller->program->machine->pushes;
    bool spills = strstr(line, " Spill\n") || (pushes && text_starts_with(line, "\tpushq\t%"));
    bool reloads = strstr(line, " Reload\n") || (pushes && text_starts_with(line, "\tpopq\t%"));
    if (spills || reloads)
        fprintf(labeller->out, "%s%lu:", PREFIXES[spills ? LABEL_SPILL : LABEL_RELOAD],
                labeller->labels++);
}

bool labels_add(Program *program, uint32_t source, const char *from, const char *to, Build *build,
                Diagnostic *diagnostic)
{
    FILE *in = fopen(from, "re");
    if (!in)
        return diagnose_cannot("read", from, diagnostic);
    Labeller labeller = {program, source, build, fopen(to, "we"), 0, 0};
    char *line = NULL;
    size_t capacity = 0;
    while (labeller.out && getline(&line, &capacity, in) > 0) {
        build->needs_cxx_library |=
            strstr(line, "_Z") || strstr(line, "__cxa_") || strstr(line, "__gxx_");
        label_function(&labeller, line);
        label_instruction(&labeller, line);
        fputs(line, labeller.out);
    }
    bool is_whole = labeller.out && feof(in) && !ferror(labeller.out);
    free(line);
    fclose(in);
    return (labeller.out && fclose(labeller.out) == 0 && is_whole) ||
           diagnose_cannot("write", to, diagnostic);
}

/* "0000000000012340 l     F .text\t0000000000000058 ralab.function.3" */
static bool parse_symbol(const char *line, Label *label)
{
    const char *size = strchr(line, '\t'), *name = strrchr(line, ' ');
    for (LabelKind kind = 0; size && name && kind < LABEL_KIND_COUNT; kind++)
        if (text_starts_with(name + 1, PREFIXES[kind])) {
            *label = (Label){strtoull(line, NULL, 16), strtoull(size, NULL, 16), kind,
                             (uint32_t)strtoul(name + 1 + strlen(PREFIXES[kind]), NULL, 10), NONE};
            return true;
        }
    return false;
}

static int by_address(const void *left, const void *right)
{
    const Label *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    /* An empty function may share the next one's address. */
    return a->kind != b->kind ? (int)a->kind - (int)b->kind
                              : (a->size > b->size) - (a->size < b->size);
}

bool labels_read(const Program *program, const Build *build, Labels *labels, Arena *arena,
                 Diagnostic *diagnostic)
{
    ToolRun run = {0};
    strings_add(&run.command, arena, program->objdump, "--syms", build->executable);
    if (!tool_run(&run, arena, diagnostic))
        return false;
    Strings lines = strings_split(run.output, "\n", arena);
    *labels = (Labels){0};
    Label label;
    for (uint32_t l = 0; l < lines.count; l++)
        if (parse_symbol(lines.items[l], &label) &&
            (label.kind != LABEL_FUNCTION || label.number < program->functions.count))
            vec_push(arena, labels, label);
    if (labels->count)
        qsort(labels->items, labels->count, sizeof label, by_address);
    if (!labels->count || labels->items[0].kind != LABEL_FUNCTION)
        return diagnose(diagnostic, (SourcePlace){0},
                        "the executable has none of the sources' functions; do not strip it");
    for (Label *each = labels->items; each < labels->items + labels->count; each++)
        each->function = each->kind == LABEL_FUNCTION ? each->number : each[-1].function;
    return true;
}
