/* A Chaitin-Briggs allocator with register tuples, on ralab's public API. docs/tutorial.md walks
 * through it.
 *
 *   cc -O2 -shared -fPIC $(pkg-config --cflags ralab) chaitin_briggs.c -o chaitin_briggs.so
 *   ralab compare corpus -a greedy,./chaitin_briggs.so
 *
 * A node of the graph is a group of values at fixed offsets from its first value, and its colour is
 * that value's lane. So removing a copy and building a tuple are one step, at offset 0 or not.
 */
#include <ralab/ralab.h>

#include <stdlib.h>

enum {
    MAX_LANES = 2048,
    NO_COLOUR = -1
};

typedef struct {
    uint64_t words[MAX_LANES / 64];
} Lanes;

/* One for each value. The first value of a group speaks for the group. */
typedef struct {
    uint32_t group, next; /* the group's first value, and its next one */
    int offset, size;     /* in lanes */
    uint32_t first_wish;  /* of the value's affinities, listed through `next_wish` */
    int fixed_lane;       /* where a fixed operand wants it, or NO_COLOUR */
    /* Of a group */
    Lanes allowed;
    int colours, stride; /* how many lanes are allowed, and how close together */
    int low, high;       /* the offsets that it covers */
    int squeeze;         /* how many of its colours the neighbours in the graph can take */
    double spill_cost;
    bool removed;
    uint32_t seen;
    int colour;
} Node;

typedef struct {
    double price;
    uint32_t group;
} Candidate;

typedef struct {
    RalabFunction *function;
    const RalabGraph *graph;
    RalabInfo info;
    Node *nodes;
    Candidate *candidates;
    RalabAffinity *affinities;    /* the most frequent first */
    uint32_t *next_wish;          /* by twice the affinity, plus 1 at its end `b` */
    uint32_t *neighbours, *stack; /* each has room for all values */
    uint32_t neighbour_count, stack_size, visit;
    Lanes used;
} Colouring;

static bool has(const Lanes *lanes, int lane)
{
    return lane >= 0 && lane < MAX_LANES && lanes->words[lane / 64] >> (lane % 64) & 1;
}

static void add(Lanes *lanes, int lane)
{
    if (lane >= 0 && lane < MAX_LANES)
        lanes->words[lane / 64] |= (uint64_t)1 << (lane % 64);
}

static RalabFile file_of(const Colouring *c, uint32_t value)
{
    return ralab_file(c->function, ralab_value(c->function, value).file);
}

/* Keeps the colours that are in `lanes` once `shift` is added, unless that would leave none. */
static bool narrow(Node *node, RalabFile file, const Lanes *lanes, int shift)
{
    Lanes kept = {0};
    int count = 0;
    int stride = MAX_LANES;
    int last = -MAX_LANES;
    for (int lane = (int)file.first_lane; lane < (int)(file.first_lane + file.lane_count); lane++) {
        if (!has(&node->allowed, lane) || !has(lanes, lane + shift))
            continue;
        add(&kept, lane);
        count++;
        stride = lane - last < stride ? lane - last : stride;
        last = lane;
    }
    if (count) {
        node->allowed = kept;
        node->colours = count;
        node->stride = stride;
    }
    return count > 0;
}

/* ---- Build: which colours suit each value, and what spilling it would cost ------------------- */

static double frequency_of(const Colouring *c, uint32_t step)
{
    return ralab_block(c->function, ralab_step(c->function, step).block).frequency;
}

static void suit_operand(Colouring *c, uint32_t value, RalabUse use)
{
    RalabOperand operand = ralab_operand(c->function, use.operand);
    if (operand.fixed != RALAB_NONE) {
        c->nodes[value].fixed_lane =
            ralab_register(c->function, operand.fixed).lanes[use.operand_lane];
        return;
    }
    RalabClass cls = ralab_class(c->function, operand.cls);
    Lanes suitable = {0};
    for (uint32_t m = 0; m < cls.member_count; m++)
        add(&suitable, ralab_register(c->function, cls.members[m]).lanes[use.operand_lane]);
    narrow(&c->nodes[value], file_of(c, value), &suitable, 0);
}

/* Where no lane survives, the value keeps its colours, and ralab saves it around the call. */
static void survive_calls(Colouring *c, uint32_t value, const uint32_t *next_call)
{
    RalabValue described = ralab_value(c->function, value);
    RalabFile file = file_of(c, value);
    const uint8_t *last = NULL;
    for (uint32_t i = 0; i < described.interval_count; i++) {
        RalabInterval live = ralab_interval(c->function, value, i);
        for (uint32_t s = next_call[(live.from + 1) / 2]; s < live.to / 2; s = next_call[s + 1]) {
            const uint8_t *keeps = ralab_step(c->function, s).keeps;
            Lanes safe = {0};
            if (keeps == last)
                continue;
            last = keeps;
            for (uint32_t lane = file.first_lane; lane < file.first_lane + file.lane_count; lane++)
                if (keeps[lane] >= described.width)
                    add(&safe, (int)lane);
            for (int lane = 0; lane < (int)described.lane_count; lane++)
                narrow(&c->nodes[value], file, &safe, lane);
        }
    }
}

static void build_node(Colouring *c, uint32_t value, const uint32_t *next_call)
{
    RalabValue described = ralab_value(c->function, value);
    RalabUse definition = ralab_definition(c->function, value);
    RalabFile file = file_of(c, value);
    int size = (int)described.lane_count;
    Node *node = &c->nodes[value];
    *node = (Node){.group = value,
                   .next = RALAB_NONE,
                   .size = size,
                   .first_wish = RALAB_NONE,
                   .fixed_lane = NO_COLOUR,
                   .stride = 1,
                   .high = size,
                   .colour = NO_COLOUR};
    for (uint32_t lane = file.first_lane; lane < file.first_lane + file.lane_count; lane++)
        if (ralab_fits(c->function, value, lane))
            add(&node->allowed, (int)lane);
    narrow(node, file, &node->allowed, 0);
    if (definition.operand != RALAB_NONE)
        suit_operand(c, value, definition);
    double remat = ralab_step(c->function, definition.step).remat_cost;
    node->spill_cost = remat < 0 ? size * file.spill_cost * frequency_of(c, definition.step) : 0;
    for (uint32_t n = 0; n < described.use_count; n++) {
        RalabUse use = ralab_use(c->function, value, n);
        suit_operand(c, value, use);
        node->spill_cost +=
            (remat < 0 ? size * file.reload_cost : remat) * frequency_of(c, use.step);
    }
    survive_calls(c, value, next_call);
}

/* Adds the groups that interfere with `group` to `neighbours`, each once in a visit. */
static void add_neighbours(Colouring *c, uint32_t group)
{
    for (uint32_t v = group; v != RALAB_NONE; v = c->nodes[v].next)
        for (uint32_t n = c->graph->first_neighbour[v]; n < c->graph->first_neighbour[v + 1]; n++) {
            uint32_t other = c->nodes[c->graph->neighbours[n]].group;
            if (other != group && c->nodes[other].seen != c->visit) {
                c->nodes[other].seen = c->visit;
                c->neighbours[c->neighbour_count++] = other;
            }
        }
}

static void list_neighbours(Colouring *c, uint32_t group)
{
    c->visit++;
    c->neighbour_count = 0;
    add_neighbours(c, group);
}

/* What takes the place of 1 in a node's degree: a wide neighbour blocks several colours, and so
 * does a narrow one if the node is wide and not aligned. */
static int colours_blocked(const Node *node, const Node *by)
{
    return (by->high - by->low + node->stride - 1) / node->stride +
           (node->high - node->low - 1) / node->stride;
}

static void measure_squeeze(Colouring *c, uint32_t group)
{
    Node *node = &c->nodes[group];
    list_neighbours(c, group);
    node->squeeze = 0;
    for (uint32_t n = 0; n < c->neighbour_count; n++)
        node->squeeze += colours_blocked(node, &c->nodes[c->neighbours[n]]);
}

/* ---- Coalesce -------------------------------------------------------------------------------- */

/* Members of a group may be live at once, as the parts of a tuple are, but not in one lane. */
static bool would_collide(const Colouring *c, uint32_t into, uint32_t from, int shift)
{
    for (uint32_t v = from; v != RALAB_NONE; v = c->nodes[v].next)
        for (uint32_t n = c->graph->first_neighbour[v]; n < c->graph->first_neighbour[v + 1]; n++) {
            const Node *other = &c->nodes[c->graph->neighbours[n]];
            int distance = c->nodes[v].offset + shift - other->offset;
            if (other->group == into && distance < other->size && -distance < c->nodes[v].size)
                return true;
        }
    return false;
}

/* Briggs's test: the neighbours that cannot be simplified away leave the merged node a colour. */
static bool stays_colourable(Colouring *c, const Node *merged, uint32_t into, uint32_t from)
{
    int squeeze = 0;
    list_neighbours(c, into);
    add_neighbours(c, from);
    for (uint32_t n = 0; n < c->neighbour_count; n++) {
        const Node *other = &c->nodes[c->neighbours[n]];
        squeeze += other->squeeze >= other->colours ? colours_blocked(merged, other) : 0;
    }
    return squeeze < merged->colours;
}

/* Only merges are tested. A tuple or a tie that is left apart is copied at every use. */
static void coalesce(Colouring *c, const RalabAffinity *affinity)
{
    uint32_t into = c->nodes[affinity->a].group;
    uint32_t from = c->nodes[affinity->b].group;
    int shift = c->nodes[affinity->a].offset + affinity->offset - c->nodes[affinity->b].offset;
    const Node *joining = &c->nodes[from];
    Node merged = c->nodes[into];
    merged.low = joining->low + shift < merged.low ? joining->low + shift : merged.low;
    merged.high = joining->high + shift > merged.high ? joining->high + shift : merged.high;
    merged.spill_cost += joining->spill_cost;
    if (into == from || !narrow(&merged, file_of(c, into), &joining->allowed, shift) ||
        would_collide(c, into, from, shift) ||
        (affinity->kind == RALAB_AFFINITY_MERGE && !stays_colourable(c, &merged, into, from)))
        return;
    uint32_t last = from;
    for (uint32_t v = from; v != RALAB_NONE; v = c->nodes[v].next) {
        c->nodes[v].group = into;
        c->nodes[v].offset += shift;
        last = v;
    }
    c->nodes[last].next = merged.next;
    merged.next = from;
    c->nodes[into] = merged;
    measure_squeeze(c, into);
}

static int by_falling_frequency(const void *left, const void *right)
{
    const RalabAffinity *a = left;
    const RalabAffinity *b = right;
    if (a->frequency != b->frequency)
        return a->frequency > b->frequency ? -1 : 1;
    return a->a != b->a ? (a->a > b->a) - (a->a < b->a) : (a->b > b->b) - (a->b < b->b);
}

static void coalesce_all(Colouring *c)
{
    uint32_t count = c->graph->affinity_count;
    for (uint32_t i = 0; i < count; i++)
        c->affinities[i] = c->graph->affinities[i];
    qsort(c->affinities, count, sizeof *c->affinities, by_falling_frequency);
    for (uint32_t end = 0; end < 2 * count; end++) {
        Node *node = &c->nodes[end % 2 ? c->affinities[end / 2].b : c->affinities[end / 2].a];
        c->next_wish[end] = node->first_wish;
        node->first_wish = end;
    }
    for (uint32_t v = 0; v < c->info.value_count; v++)
        measure_squeeze(c, v);
    for (uint32_t i = 0; i < count; i++)
        coalesce(c, &c->affinities[i]);
}

/* ---- Simplify -------------------------------------------------------------------------------- */

static void push(Colouring *c, uint32_t group)
{
    c->nodes[group].removed = true;
    c->stack[c->stack_size++] = group;
}

static int by_rising_price(const void *left, const void *right)
{
    const Candidate *a = left;
    const Candidate *b = right;
    if (a->price != b->price)
        return a->price < b->price ? -1 : 1;
    return (a->group > b->group) - (a->group < b->group);
}

/* Pushes the nodes that are sure of a colour, and ranks the others by Chaitin's measure. */
static uint32_t rank_spill_candidates(Colouring *c)
{
    uint32_t count = 0;
    for (uint32_t v = 0; v < c->info.value_count; v++) {
        Node *node = &c->nodes[v];
        if (node->group != v)
            continue;
        measure_squeeze(c, v);
        if (node->squeeze < node->colours)
            push(c, v);
        else
            c->candidates[count++] = (Candidate){node->spill_cost / (node->squeeze + 1), v};
    }
    qsort(c->candidates, count, sizeof *c->candidates, by_rising_price);
    return count;
}

/* A spill candidate is pushed like any other node, in the hope that it still finds a colour. */
static void simplify(Colouring *c)
{
    uint32_t candidate_count = rank_spill_candidates(c);
    for (uint32_t done = 0, next = 0;; done++) {
        for (; done == c->stack_size && next < candidate_count; next++)
            if (!c->nodes[c->candidates[next].group].removed)
                push(c, c->candidates[next].group);
        if (done == c->stack_size)
            return;
        list_neighbours(c, c->stack[done]);
        for (uint32_t n = 0; n < c->neighbour_count; n++) {
            Node *other = &c->nodes[c->neighbours[n]];
            other->squeeze -= colours_blocked(other, &c->nodes[c->stack[done]]);
            if (!other->removed && other->squeeze < other->colours)
                push(c, c->neighbours[n]);
        }
    }
}

/* ---- Select ---------------------------------------------------------------------------------- */

static int lane_of(const Colouring *c, uint32_t value)
{
    int colour = c->nodes[c->nodes[value].group].colour;
    return colour == NO_COLOUR ? NO_COLOUR : colour + c->nodes[value].offset;
}

/* The colours at which the group would meet a neighbour: where that is, or where it is wanted. */
static Lanes colours_meeting(const Colouring *c, uint32_t group, bool where_wanted)
{
    Lanes met = {0};
    for (uint32_t v = group; v != RALAB_NONE; v = c->nodes[v].next)
        for (uint32_t n = c->graph->first_neighbour[v]; n < c->graph->first_neighbour[v + 1]; n++) {
            uint32_t other = c->graph->neighbours[n];
            int lane = where_wanted ? c->nodes[other].fixed_lane : lane_of(c, other);
            for (int i = 1 - c->nodes[v].size; lane != NO_COLOUR && i < c->nodes[other].size; i++)
                add(&met, lane + i - c->nodes[v].offset);
        }
    return met;
}

/* How many moves the group saves with this colour, less the price of new callee-saved lanes. */
static double gain_of(const Colouring *c, uint32_t group, int colour)
{
    RalabFile file = file_of(c, group);
    double gain = 0;
    for (uint32_t v = group; v != RALAB_NONE; v = c->nodes[v].next) {
        int lane = colour + c->nodes[v].offset;
        gain += lane == c->nodes[v].fixed_lane ? file.move_cost : 0;
        for (uint32_t end = c->nodes[v].first_wish; end != RALAB_NONE; end = c->next_wish[end]) {
            const RalabAffinity *wish = &c->affinities[end / 2];
            int other = lane_of(c, end % 2 ? wish->a : wish->b);
            if (other != NO_COLOUR && lane == other + (end % 2 ? wish->offset : -wish->offset))
                gain += wish->frequency * file.move_cost;
        }
    }
    for (int lane = colour + c->nodes[group].low; lane < colour + c->nodes[group].high; lane++)
        if (!has(&c->used, lane) && ralab_lane(c->function, (uint32_t)lane).callee_saved)
            gain -= file.spill_cost + file.reload_cost;
    return gain;
}

/* A group that finds no colour is given no lanes, and so ralab spills it. */
static void select_colour(Colouring *c, uint32_t group, RalabAllocation *allocation)
{
    Node *node = &c->nodes[group];
    RalabFile file = file_of(c, group);
    Lanes forbidden = colours_meeting(c, group, false);
    Lanes wanted = colours_meeting(c, group, true);
    int best = NO_COLOUR;
    double best_gain = 0;
    for (uint32_t i = 0; i < file.lane_count; i++) {
        int colour = file.order[i];
        if (!has(&node->allowed, colour) || has(&forbidden, colour))
            continue;
        double gain = gain_of(c, group, colour) - (has(&wanted, colour) ? file.move_cost / 2 : 0);
        if (best == NO_COLOUR || gain > best_gain) {
            best = colour;
            best_gain = gain;
        }
    }
    node->colour = best;
    for (uint32_t v = group; v != RALAB_NONE && best != NO_COLOUR; v = c->nodes[v].next) {
        ralab_assign(allocation, v, (uint32_t)lane_of(c, v));
        for (int i = 0; i < c->nodes[v].size; i++)
            add(&c->used, lane_of(c, v) + i);
    }
}

static void colour_graph(Colouring *c, uint32_t *next_call, RalabAllocation *allocation)
{
    next_call[c->info.step_count] = c->info.step_count;
    for (uint32_t s = c->info.step_count; s-- > 0;)
        next_call[s] = ralab_step(c->function, s).keeps ? s : next_call[s + 1];
    for (uint32_t v = 0; v < c->info.value_count; v++)
        build_node(c, v, next_call);
    coalesce_all(c);
    simplify(c);
    while (c->stack_size)
        select_colour(c, c->stack[--c->stack_size], allocation);
}

void ralab_allocate(RalabFunction *function, RalabAllocation *allocation)
{
    Colouring c = {
        .function = function, .graph = ralab_graph(function), .info = ralab_info(function)};
    size_t values = (size_t)c.info.value_count + 1;
    size_t affinities = c.graph ? (size_t)c.graph->affinity_count + 1 : 1;
    uint32_t *next_call = calloc((size_t)c.info.step_count + 1, sizeof *next_call);
    c.nodes = calloc(values, sizeof *c.nodes);
    c.candidates = calloc(values, sizeof *c.candidates);
    c.neighbours = calloc(values, sizeof *c.neighbours);
    c.stack = calloc(values, sizeof *c.stack);
    c.affinities = calloc(affinities, sizeof *c.affinities);
    c.next_wish = calloc(2 * affinities, sizeof *c.next_wish);
    if (c.graph && next_call && c.nodes && c.candidates && c.neighbours && c.stack &&
        c.affinities && c.next_wish)
        colour_graph(&c, next_call, allocation);
    else
        ralab_give_up(allocation, "out of memory");
    free(next_call);
    free(c.nodes);
    free(c.candidates);
    free(c.neighbours);
    free(c.stack);
    free(c.affinities);
    free(c.next_wish);
}
