/* What `ralab compare` is to do.
 *
 *   contenders.c  resolves the allocators
 *   sweep.c       adds them again at each point of a sweep
 *   header.c      records the settings, for the report and to recognize a run that resumes
 *   sources.c     finds the input files, also in a project's compile commands
 *   scheduler.c   keeps a worker process on each core, and replaces those that crash or hang
 *   worker.c      reads one function after another
 *   contest.c     allocates, checks and scores one function
 *   llc_runs.c    gets a file's functions, and LLVM's results, out of llc
 *   journal.c     keeps finished work on disk, for the report and for a run that resumes
 *   repeats.c     has a plan and a journal for each repeat of the run
 */
#pragma once

#include "cli/files.h"
#include "cli/setup.h"
#include "constraints/what_if.h"
#include "ir/text.h"

enum {
    MAX_CONTENDERS = 128
};

typedef enum {
    CONTENDER_OURS,   /* `allocator`, in the worker */
    CONTENDER_IN_LLC, /* for inputs that go through llc, and no others */
    CONTENDER_STORED, /* the allocation that a .ra file holds */
} ContenderKind;

/* One line of the tables. */
typedef struct {
    const char *name; /* its label, if it has one; the allocator has its own name */
    ContenderKind kind;
    Allocator allocator;
    AllocatorOptions options;
    const WhatIf *what_if; /* if set, changes each phase before it is allocated */
    /* In a sweep: the name of the contender that it varies, and how, as in "load=2" */
    const char *series, *point;
    bool is_reweighted; /* its point sets a weight */
} Contender;

typedef struct {
    const char *name; /* in the report */
    const char *path;
    bool through_llc;
    uint64_t size;
    Strings clang_arguments; /* with `clang_folder`, from its compile command */
    const char *clang_folder;
    const char *error; /* why none, or not all, of it was read */
    /* For the journal */
    VEC(uint64_t) records; /* by the function's index: an offset, or 0 if it is not done */
    bool finished;
    uint64_t digest; /* of all that the records were made from */
} InputFile;

typedef VEC(InputFile) InputFiles;

typedef struct {
    Setup setup;
    VEC(Contender) contenders;
    InputFiles sources;  /* in the order of their names */
    Strings named_files; /* by the options */
    TargetCache targets; /* that every worker starts with */
    uint64_t jobs, repeats;
    double timeout;
    bool end_to_end;
    bool shuffles;   /* the contenders, anew for each function, so that their times compare */
    uint32_t repeat; /* which of the repeats this is, from 0 */
    uint64_t min_size, max_size, seed;
    double sample;
    uint32_t shard, shard_count; /* from 0; 0 of 1 is everything */
} Plan;

/* Folders give the files that ralab reads, and a .json file those that its compile commands name.
 * Each file comes once. What cannot be read has an `error`. */
InputFiles sources_find(const Setup *setup, Strings paths, Arena *arena);

/* The plan's, with the source's own arguments. */
Setup source_setup(const Plan *plan, const InputFile *source, Arena *arena);

/* A shard takes whole files where llc must run, and every nth function of the others. */
static inline bool plan_shard_has(const Plan *plan, const InputFile *source, uint32_t index)
{
    uint64_t position =
        (uint64_t)(source - plan->sources.items) + (source->through_llc ? 0 : index);
    return position % plan->shard_count == plan->shard;
}

static inline bool plan_any_through_llc(const Plan *plan)
{
    for (uint32_t s = 0; s < plan->sources.count; s++)
        if (plan->sources.items[s].through_llc)
            return true;
    return false;
}

static inline bool source_has_record(const InputFile *source, uint32_t index)
{
    return index < source->records.count && source->records.items[index];
}

static inline bool contender_runs_in_llc(const Plan *plan, const Contender *contender)
{
    return contender->kind == CONTENDER_IN_LLC ||
           (plan->end_to_end && contender->kind == CONTENDER_OURS && !contender->what_if);
}
