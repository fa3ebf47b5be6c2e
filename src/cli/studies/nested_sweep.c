/* A pattern such as "ab_a" gives each lane of the accumulator an argument, or leaves it undefined.
 * Arguments appear in their order, so that no pattern is another one with its letters exchanged. */
#include "cli/studies/nested_sweep.h"

#include "cli/files.h"
#include "cli/studies/notes.h"

enum {
    LANES = 4
};

typedef struct {
    char lanes[LANES + 1];
} Pattern;

typedef VEC(Pattern) Patterns;

typedef enum {
    INSERTS,
    MIXED,
    NESTED_WIDE,
    NESTED_NARROWED,
    FLAT,
    FORM_COUNT
} SweptForm;

static const char *const FORM_NAMES[FORM_COUNT] = {"inserts", "mixed", "wide", "narrowed", "flat"};

static Patterns all_patterns(Arena *arena)
{
    static const char SYMBOLS[] = "_abcd";
    enum {
        BASE = LANES + 1
    };
    Patterns patterns = {0};
    for (uint32_t number = 1; number < BASE * BASE * BASE * BASE; number++) {
        Pattern pattern = {0};
        uint32_t highest = 0;
        bool in_order = true;
        for (uint32_t lane = 0, unit = BASE * BASE * BASE; lane < LANES; lane++, unit /= BASE) {
            uint32_t symbol = number / unit % BASE;
            pattern.lanes[lane] = SYMBOLS[symbol];
            in_order &= symbol <= highest + 1;
            highest = symbol > highest ? symbol : highest;
        }
        if (in_order)
            vec_push(arena, &patterns, pattern);
    }
    return patterns;
}

static void write_pair(FILE *out, SweptForm form, uint32_t pair, const char *lanes)
{
    if (form == INSERTS || form == MIXED)
        fprintf(out,
                "    %%i%1$u:vsrprc = IMPLICIT_DEF\n"
                "    %%h%1$u:vsrprc = INSERT_SUBREG %%i%1$u, %%%3$c, %%subreg.sub_vsx1\n"
                "    %%p%1$u:vsrprc = INSERT_SUBREG %%h%1$u, %%%2$c, %%subreg.sub_vsx0\n",
                pair, lanes[0], lanes[1]);
    else
        fprintf(out,
                "    %%p%u:%s = REG_SEQUENCE %%%c, %%subreg.sub_vsx1, %%%c, %%subreg.sub_vsx0\n",
                pair, form == NESTED_WIDE ? "vsrprc" : "vsrprc_with_sub_64_in_vfrc", lanes[1],
                lanes[0]);
    fprintf(out, "    %%k%1$u:vsrprc = KILL_PAIR %%p%1$u\n", pair);
}

static void write_accumulator(FILE *out, SweptForm form, const char *lanes)
{
    if (form == FLAT) {
        fprintf(out,
                "    %%q:uaccrc = REG_SEQUENCE %%%c, %%subreg.sub_vsx0, %%%c, %%subreg.sub_vsx1, "
                "%%%c, %%subreg.sub_pair1_then_sub_vsx0, %%%c, %%subreg.sub_pair1_then_sub_vsx1\n",
                lanes[0], lanes[1], lanes[2], lanes[3]);
        return;
    }
    write_pair(out, form, 1, lanes + 2);
    write_pair(out, form, 0, lanes);
    fputs(form == INSERTS
              ? "    %qi:uaccrc = IMPLICIT_DEF\n"
                "    %qh:uaccrc = INSERT_SUBREG %qi, %k0, %subreg.sub_pair0\n"
                "    %q:uaccrc = INSERT_SUBREG %qh, %k1, %subreg.sub_pair1\n"
              : "    %q:uaccrc = REG_SEQUENCE %k0, %subreg.sub_pair0, %k1, %subreg.sub_pair1\n",
          out);
}

static const char *function_name(Lab *lab, SweptForm form, const Pattern *pattern)
{
    return arena_printf(lab->arena, "%s_%s", FORM_NAMES[form], pattern->lanes);
}

static void write_function(Lab *lab, FILE *out, SweptForm form, const Pattern *pattern)
{
    fprintf(out,
            "---\nname: %s\ntracksRegLiveness: true\nbody: |\n  bb.0:\n"
            "    liveins: $v2, $v3, $v4, $v5\n    %%_:vrrc = IMPLICIT_DEF\n",
            function_name(lab, form, pattern));
    for (int argument = 0; argument < LANES; argument++)
        if (strchr(pattern->lanes, 'a' + argument))
            fprintf(out, "    %%%c:vrrc = COPY $v%d\n", 'a' + argument, 2 + argument);
    write_accumulator(out, form, pattern->lanes);
    fputs("    %u:accrc = BUILD_UACC %q\n    %m:accrc = XXMTACC %u\n"
          "    BLR8 implicit $lr8, implicit $rm, implicit %m\n...\n",
          out);
}

/* Returns the code that LLVM's greedy has allocated. */
static Module import(Lab *lab, Patterns patterns, Module *ssa)
{
    Temporary file;
    if (!temporary_open(&file, lab->diagnostic))
        lab_fail(lab);
    for (uint32_t p = 0; p < patterns.count; p++)
        for (SweptForm form = 0; form < FORM_COUNT; form++)
            write_function(lab, file.stream, form, &patterns.items[p]);
    if (fflush(file.stream) != 0) {
        diagnose(lab->diagnostic, (SourcePlace){0}, "cannot write a temporary file: %m");
        lab_fail(lab);
    }
    LlcRun run = {file.path, "-x=mir -mtriple=powerpc64le-linux-gnu -mcpu=pwr10 "
                             "-start-after=finalize-isel"};
    Module module = lab_import(lab, "sweep.llvm-greedy", run, "llvm-greedy");
    *ssa = lab_import_ssa(lab, "sweep.ssa", run);
    temporary_close(&file);
    return module;
}

static uint32_t larger(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

void nested_sweep(Lab *lab)
{
    Patterns patterns = all_patterns(lab->arena);
    Module ssa;
    Module module = import(lab, patterns, &ssa);
    uint32_t llvm_totals[FORM_COUNT] = {0};
    bool optimal = true;
    note_table(
        lab, "Copies for each pattern: llvm-greedy in each form, and ours in their worst form",
        "lanes|inserts|mixed|nested, wide|nested, narrowed|flat|" OUR_HEADINGS "|greedy on SSA");
    for (const Pattern *pattern = patterns.items; pattern < patterns.items + patterns.count;
         pattern++) {
        Ours worst = {0};
        uint32_t worst_on_ssa = 0;
        note_text(lab, pattern->lanes);
        for (SweptForm form = 0; form < FORM_COUNT; form++) {
            const char *name = function_name(lab, form, pattern);
            Module phases = lab_function(lab, module, name);
            Measure llvm = lab_measure(lab, name, phases, (Entrant){"llvm-greedy", true, NULL});
            Ours ours = lab_measure_ours(lab, name, phases, NULL);
            note_count(lab, llvm.copies);
            llvm_totals[form] += llvm.valid ? llvm.copies : 0;
            optimal &= measure_is_least(ours.greedy, ours.ilp);
            Measure on_ssa = lab_measure_ssa(lab, name, lab_function(lab, ssa, name), &optimal);
            worst_on_ssa = larger(worst_on_ssa, on_ssa.copies);
            worst.linear_scan.copies = larger(worst.linear_scan.copies, ours.linear_scan.copies);
            worst.greedy.copies = larger(worst.greedy.copies, ours.greedy.copies);
            worst.ilp.copies = larger(worst.ilp.copies, ours.ilp.copies);
        }
        note_ours(lab, worst);
        note_count(lab, worst_on_ssa);
    }
    note_finding(lab, llvm_totals[NESTED_NARROWED] > llvm_totals[NESTED_WIDE],
                 arena_printf(lab->arena,
                              "over all %u patterns, narrowing costs LLVM copies: %u with inserts, "
                              "%u nested, %u narrowed",
                              patterns.count, llvm_totals[INSERTS], llvm_totals[NESTED_WIDE],
                              llvm_totals[NESTED_NARROWED]));
    note_finding(lab, optimal, "greedy is at the proven optimum for every pattern in every form");
}
