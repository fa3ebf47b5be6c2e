/* All that `ralab repro FILE` finds out about one function.
 *
 *   dossier.c    picks the function, takes it out of its module, and runs llc on it
 *   assembly.c   reads llc's code
 *   writeup.c    turns that into Markdown and a lit test
 */
#pragma once

#include "cli/llvm/specimen.h"
#include "cli/repro/assembly.h"

typedef struct {
    json_t *row;
    json_t *explanations; /* of each phase */
    Assembly code;
} Side;

typedef struct {
    const char *function, *llvm_version;
    Specimen specimen;    /* without debug information, unless it is MIR */
    size_t candidates;    /* how many functions there were to choose from */
    double cost_in_place; /* LLVM's, before the function was taken out */
    Side llvm, best;
} Dossier;

/* Takes the function that LLVM gets wrong, or else the one where it loses most. Release the dossier
 * even if this fails. */
bool dossier_gather(Dossier *dossier, const Setup *setup, const char *path, Arena *arena,
                    Diagnostic *diagnostic);
void dossier_release(Dossier *dossier);

/* Whether LLVM's allocation is wrong, or dearer than the best known. */
bool dossier_shows_problem(const Dossier *dossier);

/* A test that passes while llc gives today's code. */
bool dossier_print_test(FILE *out, const Dossier *dossier, Arena *arena, Diagnostic *diagnostic);

/* `test` is that test's text, which is also the input of the commands. */
void dossier_print_markdown(FILE *out, const Dossier *dossier, const char *test, Arena *arena);
