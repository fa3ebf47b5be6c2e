#include "host/external.h"

#include "api/handles.h"
#include "host/attempt.h"
#include "host/exec_allocator.h"
#include "support/child.h"

#include <dlfcn.h>
#include <sys/resource.h>
#include <time.h>

#define SPELLING(name) #name
#define EXPANDED_SPELLING(name) SPELLING(name)
#define COMMAND_PREFIX "exec:"
#define LIBRARY_SUFFIX ".so"

enum {
    SECONDS_TO_START = 2,
    SECONDS_TO_LOAD = 30
};

/* One of the two is set. */
typedef struct {
    const char *library, *command;
} UserCode;

typedef struct {
    const UserCode *code;
    const Problem *problem;
} ExternalJob;

typedef void (*EntryPoint)(RalabFunction *function, RalabAllocation *allocation);

/* A reply is this, then the reason for a failure, or else the arrays of the allocation. */
typedef struct {
    double seconds;
    uint32_t edit_count, remat_register_count, slot_count;
    uint32_t allocated, has_forms, has_slots;
} ReplyHeader;

typedef struct {
    void *start;
    size_t size;
} ReplySection;

enum {
    SECTION_COUNT = 6
};

static void list_sections(const Function *function, const Allocation *allocation,
                          ReplySection *sections)
{
    sections[0] = (ReplySection){allocation->registers, function->operands.count * sizeof(RegId)};
    sections[1] = (ReplySection){allocation->erased, function->instructions.count * sizeof(bool)};
    sections[2] = (ReplySection){allocation->edits.items, allocation->edits.count * sizeof(Edit)};
    sections[3] = (ReplySection){allocation->remat_registers.items,
                                 allocation->remat_registers.count * sizeof(RegId)};
    sections[4] =
        (ReplySection){allocation->forms, allocation->forms ? function->instructions.count : 0};
    sections[5] = (ReplySection){
        allocation->slots, allocation->slots ? function->operands.count * sizeof(uint32_t) : 0};
}

/* ---- In the child ---------------------------------------------------------------------------- */

/* Only children load the library: even its constructors cannot harm the host. */
static EntryPoint load_entry(const char *path, FILE *complaint)
{
    void *library = dlopen(path, RTLD_NOW);
    if (!library) {
        fputs(dlerror(), complaint);
        return NULL;
    }
    EntryPoint entry = (EntryPoint)dlsym(library, EXPANDED_SPELLING(ralab_allocate));
    if (!entry)
        fputs("it does not define ralab_allocate as this version's <ralab/ralab.h> declares it",
              complaint);
    return entry;
}

static void try_loading(void *path, FILE *reply)
{
    load_entry(path, reply);
}

static double seconds_with_descendants(void)
{
    struct timespec own;
    struct rusage others;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
    getrusage(RUSAGE_CHILDREN, &others);
    return (double)(own.tv_sec + others.ru_utime.tv_sec + others.ru_stime.tv_sec) +
           1e-6 * (double)(others.ru_utime.tv_usec + others.ru_stime.tv_usec) +
           1e-9 * (double)own.tv_nsec;
}

static void send_allocation(const RalabAllocation *built, double seconds, FILE *reply)
{
    const Allocation *allocation = &built->allocation;
    ReplyHeader header = {seconds,
                          allocation->edits.count,
                          allocation->remat_registers.count,
                          allocation->slot_count,
                          !built->error,
                          allocation->forms != NULL,
                          allocation->slots != NULL};
    fwrite(&header, sizeof header, 1, reply);
    if (built->error) {
        fputs(built->error, reply);
        return;
    }
    ReplySection sections[SECTION_COUNT];
    list_sections(built->function->written, allocation, sections);
    for (uint32_t s = 0; s < SECTION_COUNT; s++)
        if (sections[s].size)
            fwrite(sections[s].start, 1, sections[s].size, reply);
}

/* Frees nothing: the process ends next. */
static void allocate_and_reply(void *context, FILE *reply)
{
    const ExternalJob *job = context;
    EntryPoint entry = job->code->library ? load_entry(job->code->library, stderr) : NULL;
    double start = seconds_with_descendants();
    RalabFunction *function = api_function_new(job->problem->function, job->problem->options);
    RalabAllocation *allocation = function ? ralab_allocation_new(function) : NULL;
    if (!allocation)
        return;
    if (job->code->command)
        exec_allocate(job->code->command, function, allocation);
    else if (entry)
        entry(function, allocation);
    else
        ralab_give_up(allocation, "the library no longer loads");
    api_finish(allocation);
    send_allocation(allocation, seconds_with_descendants() - start, reply);
}

/* ---- In the host ----------------------------------------------------------------------------- */

/* A stray write in the child may have changed any count. The checker looks at the contents. */
static bool receive_allocation(const Problem *problem, const ReplyHeader *header, const char *bytes,
                               size_t length, Allocation *allocation)
{
    if (header->edit_count > length || header->remat_register_count > length)
        return false;
    *allocation = allocation_empty(problem->function, problem->arena);
    vec_reserve(problem->arena, &allocation->edits, header->edit_count);
    vec_reserve(problem->arena, &allocation->remat_registers, header->remat_register_count);
    allocation->edits.count = header->edit_count;
    allocation->remat_registers.count = header->remat_register_count;
    allocation->slot_count = header->slot_count;
    if (header->has_forms)
        allocation->forms =
            arena_array(problem->arena, uint8_t, problem->function->instructions.count);
    if (header->has_slots)
        allocation->slots =
            arena_array(problem->arena, uint32_t, problem->function->operands.count);
    ReplySection sections[SECTION_COUNT];
    list_sections(problem->function, allocation, sections);
    for (uint32_t s = 0; s < SECTION_COUNT; s++) {
        if (sections[s].size > length)
            return false;
        if (sections[s].size)
            memcpy(sections[s].start, bytes, sections[s].size);
        bytes += sections[s].size;
        length -= sections[s].size;
    }
    return length == 0;
}

/* Returns why there is no allocation, or NULL. */
static const char *receive(const Problem *problem, ChildReply reply, Outcome *outcome)
{
    ReplyHeader header;
    if (reply.failure)
        return arena_printf(problem->arena, "the allocator %s", reply.failure);
    if (reply.length < sizeof header)
        return "out of memory";
    memcpy(&header, reply.bytes, sizeof header);
    const char *rest = reply.bytes + sizeof header;
    size_t length = reply.length - sizeof header;
    outcome->seconds = header.seconds;
    if (!header.allocated)
        return arena_string(problem->arena, rest, length);
    return receive_allocation(problem, &header, rest, length, &outcome->allocation)
               ? NULL
               : "the allocator overwrote memory that was not its own";
}

static void run_external(const Allocator *allocator, Problem *problem, Outcome *outcome)
{
    ExternalJob job = {allocator->state, problem};
    double patience = attempt_patience(SECONDS_TO_START, problem->options);
    ChildReply reply = child_ask(allocate_and_reply, &job, patience, problem->scratch);
    outcome->message = receive(problem, reply, outcome);
    outcome->status = outcome->message ? OUTCOME_GAVE_UP : OUTCOME_ALLOCATED;
}

const char *external_allocator_command(const char *name)
{
    size_t length = strlen(COMMAND_PREFIX);
    return strncmp(name, COMMAND_PREFIX, length) == 0 ? name + length : NULL;
}

bool external_allocator_named(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return external_allocator_command(name) || (suffix && strcmp(suffix, LIBRARY_SUFFIX) == 0);
}

static bool find_library(const char *name, Arena *arena, UserCode *code, Diagnostic *diagnostic)
{
    /* Without a slash, dlopen would search the system's libraries. */
    char *path = arena_printf(arena, "%s%s", strchr(name, '/') ? "" : "./", name);
    ChildReply trial = child_ask(try_loading, path, SECONDS_TO_LOAD, arena);
    code->library = path;
    if (!trial.failure && !*trial.bytes)
        return true;
    return diagnose(diagnostic, (SourcePlace){.file = name}, "cannot load this allocator: %s%s",
                    trial.failure ? "it " : "", trial.failure ? trial.failure : trial.bytes);
}

bool external_allocator_find(const char *name, Arena *arena, Allocator *allocator,
                             Diagnostic *diagnostic)
{
    UserCode *code = arena_zeros(arena, UserCode, 1);
    *allocator = (Allocator){
        .name = arena_string(arena, name, strlen(name)), .run = run_external, .state = code};
    code->command = external_allocator_command(allocator->name);
    if (!code->command)
        return find_library(name, arena, code, diagnostic);
    if (code->command[strspn(code->command, " \t")] == '\0')
        return diagnose(diagnostic, (SourcePlace){0},
                        "'exec:' needs a command, as in 'exec:python3 mine.py'");
    return true;
}
