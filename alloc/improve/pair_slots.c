#include "alloc/improve/pair_slots.h"

#include "constraints/edit.h"
#include "support/hash_table.h"
#include "support/sets.h"
#include "support/sort.h"

enum {
    /* Accesses further apart than this are seldom joined: a register is in the way. */
    NEAR_EDITS = 3,
    NEAR_INSTRUCTIONS = 6
};

typedef struct {
    uint32_t slots[2];
    double weight;
} SlotPair;

typedef VEC(SlotPair) SlotPairs;

static bool may_pair(const Function *function, const Edit *earlier, const Edit *later)
{
    const Register *a = &function->target->registers[edit_register(earlier)];
    const Register *b = &function->target->registers[edit_register(later)];
    if (earlier->kind != later->kind || earlier->slot == later->slot || a->file != b->file ||
        a->width != b->width || a->lane_count != 1 || b->lane_count != 1)
        return false;
    return earlier->place == later->place ||
           (later->place < place_at_end(function, 0) &&
            later->place - earlier->place <= NEAR_INSTRUCTIONS &&
            place_block(function, earlier->place) == place_block(function, later->place));
}

static SlotPairs find_pairs(const Function *function, const Allocation *allocation, Arena *scratch)
{
    SlotPairs pairs = {0};
    vec_reserve(scratch, &pairs, allocation->edits.count);
    HashTable known = {0};
    const Edit *edits = allocation->edits.items;
    for (uint32_t e = 1; e < allocation->edits.count; e++) {
        if (edits[e].kind != EDIT_SPILL && edits[e].kind != EDIT_RELOAD)
            continue;
        for (uint32_t back = 1; back <= NEAR_EDITS && back <= e; back++) {
            if (!may_pair(function, &edits[e - back], &edits[e]))
                continue;
            uint32_t a = edits[e].slot;
            uint32_t b = edits[e - back].slot;
            uint64_t *entry = hash_table_at(&known, a < b ? a : b, a < b ? b : a, scratch);
            if (!*entry) {
                vec_push(scratch, &pairs, {{a, b}, 0});
                *entry = pairs.count;
            }
            /* A pair saves bytes wherever it is, and time where it is hot. */
            pairs.items[*entry - 1].weight +=
                (1 + place_frequency(function, edits[e].place)) / back;
        }
    }
    return pairs;
}

/* Links slots into chains, the heaviest pairs first. Each slot gets at most two neighbours. */
static SlotPair *chain_slots(SlotPairs pairs, uint32_t slot_count, Arena *scratch)
{
    SlotPair *neighbours = arena_nones(scratch, SlotPair, slot_count);
    uint32_t *chains = sets_apart(slot_count, scratch);
    uint64_t *order = arena_array(scratch, uint64_t, pairs.count);
    for (uint32_t p = 0; p < pairs.count; p++)
        order[p] = sort_entry(key_descending(pairs.items[p].weight), p);
    sort_entries(order, pairs.count, scratch);
    for (uint32_t p = 0; p < pairs.count; p++) {
        uint32_t a = pairs.items[(uint32_t)order[p]].slots[0];
        uint32_t b = pairs.items[(uint32_t)order[p]].slots[1];
        if (neighbours[a].slots[1] != NONE || neighbours[b].slots[1] != NONE ||
            set_of(chains, a) == set_of(chains, b))
            continue;
        neighbours[a].slots[neighbours[a].slots[0] != NONE] = b;
        neighbours[b].slots[neighbours[b].slots[0] != NONE] = a;
        sets_join(chains, a, b);
    }
    return neighbours;
}

void allocation_pair_slots(const Function *function, Allocation *allocation, Arena *scratch)
{
    if (allocation->slot_count < 3)
        return;
    ArenaMark mark = arena_mark(scratch);
    const SlotPair *neighbours =
        chain_slots(find_pairs(function, allocation, scratch), allocation->slot_count, scratch);
    uint32_t *number = arena_nones(scratch, uint32_t, allocation->slot_count);
    for (uint32_t end = 0, count = 0; end < allocation->slot_count; end++) {
        if (number[end] != NONE || neighbours[end].slots[1] != NONE)
            continue;
        for (uint32_t slot = end; slot != NONE && number[slot] == NONE;) {
            number[slot] = count++;
            const uint32_t *next = neighbours[slot].slots;
            slot = next[next[0] != NONE && number[next[0]] != NONE];
        }
    }
    for (Edit *edit = allocation->edits.items;
         edit < allocation->edits.items + allocation->edits.count; edit++)
        if (edit->kind == EDIT_SPILL || edit->kind == EDIT_RELOAD)
            edit->slot = number[edit->slot];
    for (uint32_t o = 0; allocation->slots && o < function->operands.count; o++)
        if (allocation->slots[o] != NONE)
            allocation->slots[o] = number[allocation->slots[o]];
    arena_rewind(scratch, mark);
}
