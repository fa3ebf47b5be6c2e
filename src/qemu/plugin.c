/* Counts what a program executes under qemu-user; see trace.h. */
#include "qemu/interface.h"
#include "qemu/trace.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

/* Instructions that qemu translated together, and so runs together. */
typedef struct Stretch {
    struct Stretch *next;
    uint64_t count;
    size_t length;
    uint64_t addresses[];
} Stretch;

typedef struct Arrival {
    struct Arrival *next;
    uint32_t from;
    uint64_t count;
} Arrival;

/* qemu gives a plugin's callbacks no context of its own, so this is the process's. */
static struct {
    char *trace_path;
    Stretch *stretches;
    uint64_t *marks;
    Arrival **arrivals; /* by mark, the latest first */
    size_t mark_count;
    bool has_threads;
    pthread_mutex_t lock;
} counter = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local uint32_t last_mark = UINT32_MAX;

const int qemu_plugin_version = QEMU_INTERFACE_VERSION;

static void *zeroed(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory)
        abort();
    return memory;
}

static void count_atomically(unsigned thread, void *count)
{
    (void)thread;
    __atomic_fetch_add((uint64_t *)count, 1, __ATOMIC_RELAXED);
}

/* qemu translates everything again once there is a second thread. */
static void note_thread(QemuId id, unsigned thread)
{
    (void)id;
    counter.has_threads |= thread > 0;
}

static void watch_stretch(QemuId id, QemuBlock *block)
{
    (void)id;
    size_t length = qemu_plugin_tb_n_insns(block);
    Stretch *stretch = zeroed(sizeof *stretch + length * sizeof *stretch->addresses);
    stretch->length = length;
    for (size_t i = 0; i < length; i++)
        stretch->addresses[i] = qemu_plugin_insn_vaddr(qemu_plugin_tb_get_insn(block, i));
    stretch->next = __atomic_exchange_n(&counter.stretches, stretch, __ATOMIC_RELAXED);
    if (counter.has_threads)
        qemu_plugin_register_vcpu_tb_exec_cb(block, count_atomically, QEMU_READS_NO_REGISTERS,
                                             &stretch->count);
    else
        qemu_plugin_register_vcpu_tb_exec_inline(block, QEMU_INLINE_ADD, &stretch->count, 1);
}

static void pass_mark(unsigned thread, void *data)
{
    (void)thread;
    Arrival **first = data, **link = first;
    pthread_mutex_lock(&counter.lock);
    while (*link && (*link)->from != last_mark)
        link = &(*link)->next;
    Arrival *arrival = *link ? *link : zeroed(sizeof *arrival);
    *link = arrival->next;
    *arrival = (Arrival){*first, last_mark, arrival->count + 1};
    *first = arrival;
    pthread_mutex_unlock(&counter.lock);
    last_mark = (uint32_t)(first - counter.arrivals);
}

static int by_address(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void watch_marks(QemuId id, QemuBlock *block)
{
    (void)id;
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
        QemuInstruction *instruction = qemu_plugin_tb_get_insn(block, i);
        uint64_t address = qemu_plugin_insn_vaddr(instruction);
        const uint64_t *mark =
            bsearch(&address, counter.marks, counter.mark_count, sizeof address, by_address);
        if (mark)
            qemu_plugin_register_vcpu_insn_exec_cb(instruction, pass_mark, QEMU_READS_NO_REGISTERS,
                                                   counter.arrivals + (mark - counter.marks));
    }
}

static void put(FILE *trace, TraceRecord record)
{
    if (record.count)
        fwrite(&record, sizeof record, 1, trace);
}

static void put_counts(FILE *trace)
{
    for (const Stretch *stretch = counter.stretches; stretch; stretch = stretch->next)
        for (size_t i = 0; i < stretch->length; i++)
            put(trace, (TraceRecord){TRACE_EXECUTED, 0, stretch->addresses[i], stretch->count});
    for (size_t m = 0; m < counter.mark_count; m++)
        for (const Arrival *arrival = counter.arrivals[m]; arrival; arrival = arrival->next)
            put(trace, (TraceRecord){TRACE_PASSED, arrival->from, m, arrival->count});
}

/* The file is open only for this moment, since the program shares qemu's descriptors. A failure
 * shows in the trace, as a process that did not both start and exit. */
static void append_to_trace(TraceKind event)
{
    FILE *trace = fopen(counter.trace_path, "ae");
    if (!trace)
        return;
    flock(fileno(trace), LOCK_EX);
    if (event == TRACE_EXITED)
        put_counts(trace);
    if (!ferror(trace))
        put(trace, (TraceRecord){.kind = event, .count = 1});
    fclose(trace);
}

static void finish(QemuId id, void *unused)
{
    (void)id;
    (void)unused;
    append_to_trace(TRACE_EXITED);
}

/* What happened before the fork is the parent's to report. */
static void start_child(void)
{
    pthread_mutex_init(&counter.lock, NULL);
    for (Stretch *stretch = counter.stretches; stretch; stretch = stretch->next)
        stretch->count = 0;
    for (size_t m = 0; m < counter.mark_count; m++)
        counter.arrivals[m] = NULL;
}

/* In the parent, so that the trace has it even if the child never gets to run. */
static void announce_child(void)
{
    append_to_trace(TRACE_STARTED);
}

static bool read_marks(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    bool read = size > 0 && fseek(file, 0, SEEK_SET) == 0;
    if (read) {
        counter.mark_count = (size_t)size / sizeof *counter.marks;
        counter.marks = zeroed((size_t)size);
        counter.arrivals = zeroed(counter.mark_count * sizeof(Arrival *));
        read = fread(counter.marks, (size_t)size, 1, file) == 1;
    }
    fclose(file);
    return read;
}

static const char *argument_named(const char *prefix, int count, char **arguments)
{
    for (int a = 0; a < count; a++)
        if (strncmp(arguments[a], prefix, strlen(prefix)) == 0)
            return arguments[a] + strlen(prefix);
    return NULL;
}

int qemu_plugin_install(QemuId id, const void *about, int count, char **arguments)
{
    (void)about;
    const char *trace = argument_named("trace=", count, arguments);
    const char *marks = argument_named("marks=", count, arguments);
    if (!trace || !(counter.trace_path = strdup(trace)) || (marks && !read_marks(marks)))
        return 1;
    append_to_trace(TRACE_STARTED);
    pthread_atfork(announce_child, NULL, start_child);
    qemu_plugin_register_vcpu_init_cb(id, note_thread);
    qemu_plugin_register_vcpu_tb_trans_cb(id, marks ? watch_marks : watch_stretch);
    qemu_plugin_register_atexit_cb(id, finish, NULL);
    return 0;
}
