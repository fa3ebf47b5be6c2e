#include "alloc/ilp/progress.h"

#include <sys/mman.h>

/* Pages that are never written cost nothing. */
enum {
    EDITS_PER_OPERAND = 32,
    SPARE_EDITS = 1 << 14
};

static void *take(char **next, size_t size)
{
    *next += (size + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
    return *next - (size + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
}

SharedProgress *progress_open(const Function *function)
{
    uint32_t edits = EDITS_PER_OPERAND * function->operands.count + SPARE_EDITS;
    size_t sizes[] = {function->operands.count * sizeof(RegId),
                      function->instructions.count * sizeof(bool), edits * sizeof(Edit),
                      edits * sizeof(RegId), function->operands.count * sizeof(uint32_t)};
    size_t size = sizeof(SharedProgress) + 2 * (sizes[0] + 2 * sizes[1] + sizes[2] + sizes[3] +
                                                sizes[4] + (size_t)7 * ARENA_ALIGNMENT);
    char *next =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (next == MAP_FAILED)
        return NULL;
    SharedProgress *progress = take(&next, sizeof(SharedProgress));
    progress->size = size;
    pthread_mutex_init(&progress->lock, NULL);
    for (int e = 0; e < 2; e++) {
        Allocation *room = &progress->entries[e].allocation;
        room->registers = take(&next, sizes[0]);
        room->erased = take(&next, sizes[1]);
        room->edits.items = take(&next, sizes[2]);
        room->remat_registers.items = take(&next, sizes[3]);
        progress->entries[e].forms = take(&next, sizes[1]);
        progress->entries[e].slots = take(&next, sizes[4]);
        room->edits.capacity = room->remat_registers.capacity = edits;
    }
    return progress;
}

void progress_close(SharedProgress *progress)
{
    munmap(progress, progress->size);
}

static void copy_bytes(void *to, const void *from, size_t size)
{
    if (size)
        memcpy(to, from, size);
}

static void copy_into(Allocation *room, const Function *function, const Allocation *allocation)
{
    copy_bytes(room->registers, allocation->registers, function->operands.count * sizeof(RegId));
    copy_bytes(room->erased, allocation->erased, function->instructions.count * sizeof(bool));
    copy_bytes(room->edits.items, allocation->edits.items, allocation->edits.count * sizeof(Edit));
    copy_bytes(room->remat_registers.items, allocation->remat_registers.items,
               allocation->remat_registers.count * sizeof(RegId));
    room->edits.count = allocation->edits.count;
    room->remat_registers.count = allocation->remat_registers.count;
    room->slot_count = allocation->slot_count;
}

static bool record(SharedProgress *progress, const Function *function, const Allocation *allocation,
                   double cost)
{
    Incumbent *idle = &progress->entries[progress->best == &progress->entries[0]];
    if ((progress->best && progress->best->cost < cost) ||
        allocation->edits.count > idle->allocation.edits.capacity ||
        allocation->remat_registers.count > idle->allocation.remat_registers.capacity)
        return false;
    copy_into(&idle->allocation, function, allocation);
    idle->allocation.forms =
        allocation->forms ? memcpy(idle->forms, allocation->forms, function->instructions.count)
                          : NULL;
    idle->allocation.slots = allocation->slots ? memcpy(idle->slots, allocation->slots,
                                                        function->operands.count * sizeof(uint32_t))
                                               : NULL;
    idle->cost = cost;
    progress->best = idle;
    return true;
}

bool progress_record(SharedProgress *progress, const Function *function,
                     const Allocation *allocation, double cost)
{
    pthread_mutex_lock(&progress->lock);
    bool recorded = record(progress, function, allocation, cost);
    pthread_mutex_unlock(&progress->lock);
    return recorded;
}

double progress_copy_best(SharedProgress *progress, const Function *function, Allocation *copy,
                          Arena *arena)
{
    pthread_mutex_lock(&progress->lock);
    *copy = allocation_copy(function, &progress->best->allocation, arena);
    double cost = progress->best->cost;
    pthread_mutex_unlock(&progress->lock);
    return cost;
}

void progress_raise_bound(SharedProgress *progress, double bound)
{
    double known = progress->bound;
    while (bound > known && !atomic_compare_exchange_weak(&progress->bound, &known, bound))
        continue;
}
