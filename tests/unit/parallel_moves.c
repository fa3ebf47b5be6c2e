/* Transfers and edits are written alike, and a number stands for a slot: "v0<-v1 v1<-0". */
#include "alloc/realize/parallel_moves.h"
#include "support/inspect.h"
#include "support/random.h"

enum {
    TOY_LANES = 20,
    FIRST_VECTOR = 8,
    VECTORS = 8,
    GIVEN_SLOTS = 3,
    MOST_SLOTS = 64,
    LOCATIONS = VECTORS + GIVEN_SLOTS
};

typedef struct {
    const Function *function;
    FileId file;
    Transfer transfers[LOCATIONS];
    uint32_t count;
    bool taken[2][TOY_LANES]; /* afterwards, by lane of the file: at all, and primed */
    Occupancy occupancy;
} Shuffle;

static const Occupancy *occupancy_of(void *context, FileId file, bool only_primed)
{
    Shuffle *shuffle = context;
    uint32_t lanes = shuffle->function->target->files[file].lane_count;
    shuffle->occupancy = occupancy_empty(1, lanes, test_arena());
    for (uint32_t lane = 0; lane < lanes; lane++)
        if (shuffle->taken[only_primed][lane])
            occupancy_take(&shuffle->occupancy, lane, 1, 0, 1);
    return &shuffle->occupancy;
}

static Allocation order(Shuffle *shuffle)
{
    Allocation allocation = {.slot_count = GIVEN_SLOTS};
    MoveOrderer orderer = {.function = shuffle->function,
                           .allocation = &allocation,
                           .arena = test_arena(),
                           .scratch = test_scratch(),
                           .occupancy = {.get = occupancy_of, .context = shuffle}};
    parallel_moves_order(&orderer, &(MoveSite){.file = shuffle->file, .frequency = 1},
                         shuffle->transfers, shuffle->count);
    return allocation;
}

/* Accumulators stand for primed values. */
static Location parse_location(Shuffle *shuffle, const char *name, Transfer *transfer)
{
    if (*name <= '9')
        return (Location){(uint32_t)(*name - '0'), AT_SLOT};
    const Target *target = shuffle->function->target;
    const Register *reg = &target->registers[target_find_register(target, name, 2)];
    shuffle->file = reg->file;
    transfer->lane_count = reg->lane_count;
    transfer->width = reg->width;
    transfer->primed = *name == 'a';
    return (Location){reg->lanes[0], AT_LANE};
}

static void add_transfer(Shuffle *shuffle, Transfer transfer)
{
    uint32_t first = transfer.to.index - shuffle->function->target->files[shuffle->file].first_lane;
    for (uint32_t lane = 0; transfer.to.kind == AT_LANE && lane < transfer.lane_count; lane++) {
        shuffle->taken[0][first + lane] = true;
        shuffle->taken[1][first + lane] = transfer.primed;
    }
    shuffle->transfers[shuffle->count++] = transfer;
}

static const char *name_of(const Target *target, RegId reg, uint32_t slot)
{
    return reg == NO_REG ? arena_printf(test_arena(), "%u", slot) : target->registers[reg].name;
}

static const char *text_of_edit(const Target *target, const Edit *edit)
{
    const char *to = name_of(target, edit->to, edit->slot);
    if (edit->kind == EDIT_PRIME || edit->kind == EDIT_UNPRIME)
        return arena_printf(test_arena(), "%s(%s)", edit->kind == EDIT_PRIME ? "prime" : "unprime",
                            to);
    return arena_printf(test_arena(), "%s<-%s", to, name_of(target, edit->from, edit->slot));
}

/* A register that keeps its value is written as a move onto itself. */
static void expect_order(const char *transfers, const char *expected)
{
    Shuffle shuffle = {.function = toy_function("RET\n")};
    for (const char *word = transfers; word; word = strchr(word, ' ')) {
        word += *word == ' ';
        Transfer transfer = {0};
        transfer.to = parse_location(&shuffle, word, &transfer);
        transfer.from = parse_location(&shuffle, strchr(word, '-') + 1, &transfer);
        add_transfer(&shuffle, transfer);
    }
    Allocation allocation = order(&shuffle);
    const char *found = "";
    for (uint32_t e = 0; e < allocation.edits.count; e++)
        found = arena_printf(test_arena(), "%s%s%s", found, e ? " " : "",
                             text_of_edit(shuffle.function->target, &allocation.edits.items[e]));
    cr_assert(eq(str, (char *)found, (char *)expected));
}

Test(parallel_moves, a_chain_runs_from_its_end)
{
    expect_order("v1<-v0 v2<-v1 v3<-v2 v4<-v4", "v3<-v2 v2<-v1 v1<-v0");
}

Test(parallel_moves, a_register_is_stored_before_and_loaded_after_the_moves_that_touch_it)
{
    expect_order("v0<-0 v1<-v0 1<-v1", "1<-v1 v1<-v0 v0<-0");
}

Test(parallel_moves, a_cycle_costs_one_more_move_through_a_free_register)
{
    expect_order("v0<-v1 v1<-v0 v2<-v2", "v3<-v1 v1<-v0 v0<-v3");
}

Test(parallel_moves, a_copy_that_is_made_anyway_breaks_a_cycle_for_nothing)
{
    expect_order("v0<-v1 v1<-v0 v2<-v0", "v2<-v0 v0<-v1 v1<-v2");
}

Test(parallel_moves, a_register_that_awaits_a_load_serves_as_the_temporary)
{
    expect_order("h0<-h1 h1<-h0 h2<-h2 h3<-0", "h3<-h1 h1<-h0 h0<-h3 h3<-0");
}

Test(parallel_moves, with_no_free_register_a_cycle_goes_through_a_new_slot)
{
    expect_order("h0<-h1 h1<-h0 h2<-h2 h3<-h3", "3<-h1 h1<-h0 h0<-3");
}

Test(parallel_moves, pairs_swap_through_a_free_pair)
{
    expect_order("p0<-p1 p1<-p0 v4<-v4", "p3<-p1 p1<-p0 p0<-p3");
}

Test(parallel_moves, pairs_swap_lane_by_lane_through_one_free_lane)
{
    expect_order("p0<-p1 p1<-p0 p2<-p2 v6<-v6", "v7<-v2 v2<-v0 v0<-v7 v7<-v3 v3<-v1 v1<-v7");
}

Test(parallel_moves, a_slot_with_two_readers_is_reloaded_once)
{
    expect_order("v0<-0 v1<-0", "v0<-0 v1<-v0");
}

Test(parallel_moves, a_primed_register_is_de_primed_to_be_moved)
{
    expect_order("a1<-a0", "unprime(a0) a1<-a0 prime(a1)");
}

Test(parallel_moves, halves_that_go_straight_across_are_one_move)
{
    expect_order("h2<-h0 h3<-h1", "n1<-n0");
}

Test(parallel_moves, halves_that_cross_are_two)
{
    expect_order("h2<-h1 h3<-h0", "h2<-h1 h3<-h0");
}

static Location nth_location(uint32_t index)
{
    return index < VECTORS ? (Location){FIRST_VECTOR + index, AT_LANE}
                           : (Location){index - VECTORS, AT_SLOT};
}

static void add_random_transfers(Shuffle *shuffle, Random *random)
{
    uint32_t crowding = random_between(random, 50, 120);
    for (uint32_t to = 0; to < LOCATIONS; to++) {
        Location from = nth_location(random_below(random, LOCATIONS));
        if (random_chance(random, crowding))
            add_transfer(
                shuffle,
                (Transfer){.to = nth_location(to), .from = from, .lane_count = 1, .width = 16});
    }
}

static uint32_t cell_at(Location location)
{
    return location.kind == AT_LANE ? location.index : TOY_LANES + location.index;
}

static uint32_t cell_of(const Target *target, RegId reg, uint32_t slot)
{
    return reg == NO_REG ? TOY_LANES + slot : target->registers[reg].lanes[0];
}

static bool delivers_everything(Shuffle *shuffle)
{
    const Target *target = shuffle->function->target;
    Allocation allocation = order(shuffle);
    uint32_t cells[TOY_LANES + MOST_SLOTS];
    for (uint32_t c = 0; c < TOY_LANES + MOST_SLOTS; c++)
        cells[c] = c;
    for (uint32_t e = 0; e < allocation.edits.count; e++) {
        const Edit *edit = &allocation.edits.items[e];
        cells[cell_of(target, edit->to, edit->slot)] =
            cells[cell_of(target, edit->from, edit->slot)];
    }
    for (uint32_t t = 0; t < shuffle->count; t++)
        if (cells[cell_at(shuffle->transfers[t].to)] != cell_at(shuffle->transfers[t].from))
            return false;
    return true;
}

Test(parallel_moves, any_shuffle_of_registers_and_slots_delivers_every_value)
{
    const Function *function = toy_function("RET\n");
    for (uint32_t seed = 0; seed < 20000; seed++) {
        Random random = random_stream(seed, 0);
        Shuffle shuffle = {.function = function, .file = function->target->lane_file[FIRST_VECTOR]};
        add_random_transfers(&shuffle, &random);
        if (!delivers_everything(&shuffle))
            cr_fatal("seed %u", seed);
    }
}
