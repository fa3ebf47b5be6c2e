#include "ir/printer.h"
#include "support/hash_table.h"
#include "target/register_list.h"

static bool follows(const Register *reg, const Register *next)
{
    return next->file == reg->file && next->lanes[0] == reg->lanes[0] + reg->lane_count;
}

/* Prints the lanes as ranges, each between `*separator` with `sign`, and `suffix`. */
static void print_ranges(const Printer *printer, const LaneSet *lanes, char sign,
                         const char *suffix, const char **separator)
{
    const Target *target = printer->function->target;
    LaneCover cover;
    cover_lane_set(target, lanes, &cover);
    for (uint32_t at = 0; at < cover.count; at++, *separator = ", ") {
        const Register *first = &target->registers[cover.items[at]];
        const Register *last = first;
        while (at + 1 < cover.count && follows(last, &target->registers[cover.items[at + 1]]))
            last = &target->registers[cover.items[++at]];
        fprintf(printer->out, "%s%c$%s", *separator, sign, first->name);
        if (last != first)
            fprintf(printer->out, "..$%s", last->name);
        fputs(suffix, printer->out);
    }
}

static void print_lane_set(const Printer *printer, const char *key, const LaneSet *set,
                           const LaneSet *base)
{
    if (memcmp(set, base, sizeof *set) == 0)
        return;
    LaneSet added;
    LaneSet removed;
    uint64_t shared = 0;
    for (uint32_t w = 0; w < LANE_SET_WORDS; w++) {
        added.words[w] = set->words[w] & ~base->words[w];
        removed.words[w] = base->words[w] & ~set->words[w];
        shared |= set->words[w] & base->words[w];
    }
    const char *separator = shared ? " " : ", ";
    fprintf(printer->out, "  %s:%s", key, shared ? "" : " none");
    print_ranges(printer, &added, '+', "", &separator);
    if (shared)
        print_ranges(printer, &removed, '-', "", &separator);
    fputc('\n', printer->out);
}

static uint32_t count_differences(const uint8_t *a, const uint8_t *b, uint32_t count)
{
    uint32_t differences = 0;
    for (uint32_t i = 0; i < count; i++)
        differences += a[i] != b[i];
    return differences;
}

/* Prints the base that is nearest to `keeps`, and copies it to `base`. */
static void print_kept_base(FILE *out, const uint8_t *keeps, const Target *named, uint8_t *base)
{
    uint32_t lanes = named->lane_count;
    memset(base, 0, lanes);
    uint32_t from_none = count_differences(keeps, base, lanes);
    memset(base, KEEPS_ALL, lanes);
    uint32_t from_all = count_differences(keeps, base, lanes);
    uint32_t fewest = from_all < from_none ? from_all : from_none;
    const Clobber *nearest = NULL;
    for (uint32_t c = 0; c < named->clobber_count; c++) {
        uint32_t differences = count_differences(keeps, named->clobbers[c].keeps, lanes);
        if (differences < fewest) {
            fewest = differences;
            nearest = &named->clobbers[c];
        }
    }
    if (nearest) {
        memcpy(base, nearest->keeps, lanes);
        print_word(out, nearest->name);
    } else {
        memset(base, fewest == from_none ? 0 : KEEPS_ALL, lanes);
        fputs(fewest == from_none ? "none" : "all", out);
    }
}

static void print_clobber_definition(const Printer *printer, uint32_t index, const Target *named)
{
    const uint8_t *keeps = printer->function->clobbers.items[index].keeps;
    uint8_t base[MAX_LANES];
    fputs("  clobber ", printer->out);
    print_word(printer->out, printer->clobber_names[index]);
    fputs(": keeps ", printer->out);
    print_kept_base(printer->out, keeps, named, base);
    for (uint32_t first = 0; first < named->lane_count; first++) {
        uint8_t width = keeps[first];
        if (width == base[first])
            continue;
        LaneSet changed = {0};
        for (uint32_t lane = first; lane < named->lane_count; lane++) {
            if (keeps[lane] == width && base[lane] != width) {
                lane_set_add(&changed, lane);
                base[lane] = width;
            }
        }
        char suffix[8] = "";
        if (width && width != KEEPS_ALL)
            snprintf(suffix, sizeof suffix, ":%u", width);
        const char *separator = ", ";
        print_ranges(printer, &changed, width ? '+' : '-', suffix, &separator);
    }
    fputc('\n', printer->out);
}

/* Whether a reader would find them all in the target, and number them the same. */
static bool clobbers_go_unsaid(const Printer *printer, const Target *named)
{
    const Function *function = printer->function;
    uint32_t met = 0;
    for (uint32_t i = 0; i < function->instructions.count; i++) {
        uint16_t index = function->instructions.items[i].clobber;
        if (index == NO_CLOBBER || index < met)
            continue;
        const char *name = printer->clobber_names[index];
        const Clobber *known = find_target_clobber(named, name, strlen(name));
        if (index != met++ || !known ||
            memcmp(known->keeps, function->clobbers.items[index].keeps, named->lane_count) != 0)
            return false;
    }
    return met == function->clobbers.count;
}

static void print_clobbers(Printer *printer, const Target *named, Arena *scratch)
{
    uint32_t count = printer->function->clobbers.count;
    HashTable taken = {0};
    printer->clobber_names = arena_array(scratch, const char *, count);
    for (uint32_t c = 0; c < count; c++) {
        const char *name = printer->function->clobbers.items[c].name;
        while (!name || hash_table_intern(&taken, name, strlen(name), c, scratch) != c)
            name = arena_printf(scratch, "%s.%u", name ? name : "unnamed", c);
        printer->clobber_names[c] = name;
    }
    if (!clobbers_go_unsaid(printer, named))
        for (uint32_t c = 0; c < count; c++)
            print_clobber_definition(printer, c, named);
}

static bool has_usable_names(const Function *function, Arena *scratch)
{
    bool any = false;
    for (uint32_t v = 0; v < function->virtuals.count; v++)
        any |= function->virtuals.items[v].name != NULL;
    HashTable taken = {0};
    for (uint32_t v = 0; any && v < function->virtuals.count; v++) {
        const char *name = function->virtuals.items[v].name;
        if (!name)
            name = arena_printf(scratch, "%u", v);
        if (hash_table_intern(&taken, name, strlen(name), v, scratch) != v)
            return false;
    }
    return any;
}

/* Declares those that no operand mentions; or all, if names would come in the wrong order. */
static void print_virtuals(Printer *printer, Arena *scratch)
{
    enum {
        PER_LINE = 6
    };
    const Function *function = printer->function;
    printer->by_number = !has_usable_names(function, scratch);
    bool *mentioned = arena_zeros(scratch, bool, function->virtuals.count);
    uint32_t met = 0;
    bool in_order = true;
    for (uint32_t o = 0; o < function->operands.count; o++) {
        const Operand *operand = &function->operands.items[o];
        if (operand->flags & OPERAND_PHYSICAL || mentioned[operand->reg])
            continue;
        mentioned[operand->reg] = true;
        in_order &= operand->reg == met++;
    }
    bool declares_all = !printer->by_number && !(in_order && met == function->virtuals.count);
    uint32_t declared = 0;
    for (uint32_t v = 0; v < function->virtuals.count; v++) {
        if (mentioned[v] && !declares_all)
            continue;
        if (declared % PER_LINE)
            fputs(", ", printer->out);
        else
            fputs(declared ? "\n  virtuals: " : "  virtuals: ", printer->out);
        declared++;
        print_virtual(printer, v);
        fprintf(printer->out, ":%s",
                function->target->classes[function->virtuals.items[v].cls].name);
    }
    if (declared)
        fputc('\n', printer->out);
}

static void print_slot_count(const Printer *printer)
{
    const Allocation *allocation = printer->allocation;
    uint32_t implied = 0;
    for (uint32_t e = 0; e < allocation->edits.count; e++) {
        const Edit *edit = &allocation->edits.items[e];
        if ((edit->kind == EDIT_SPILL || edit->kind == EDIT_RELOAD) && edit->slot >= implied)
            implied = edit->slot + 1;
    }
    if (allocation->slot_count != implied)
        fprintf(printer->out, "  slots: %u\n", allocation->slot_count);
}

void print_properties(Printer *printer, const Target *named, Arena *scratch)
{
    const Function *function = printer->function;
    print_lane_set(printer, "reserved", &function->reserved, &named->reserved);
    print_lane_set(printer, "callee-saved", &function->callee_saved, &named->callee_saved);
    print_lane_set(printer, "frame-saved", &function->frame_saved, &(LaneSet){0});
    print_lane_set(printer, "short-registers", &function->short_registers, &(LaneSet){0});
    print_clobbers(printer, named, scratch);
    if (function->for_size)
        fputs("  for-size\n", printer->out);
    if (function->private_slots)
        fputs("  private-slots\n", printer->out);
    if (printer->allocation)
        print_slot_count(printer);
    print_virtuals(printer, scratch);
}
