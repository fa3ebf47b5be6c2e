#include "alloc/ilp/fabric.h"

Fabric fabric_empty(const Sharing *sharing, Point end, Arena *arena)
{
    Fabric fabric = {.arena = arena,
                     .sharing = sharing,
                     .buckets = arena_zeros(arena, IndexVec, first_tick(end) / BUCKET_TICKS + 1)};
    fabric_add_part(&fabric, 0, &(LaneSet){{1}});
    fabric_add_part(&fabric, 0, NULL);
    return fabric;
}

uint32_t fabric_add_part(Fabric *fabric, FileId file, const LaneSet *bases)
{
    uint32_t index = fabric->parts.count;
    Part *part = vec_add(fabric->arena, &fabric->parts);
    *part = (Part){.first_claim = NONE,
                   .file = file,
                   .in_slot = !bases,
                   .parent = index,
                   .next = index,
                   .size = 1};
    if (bases)
        part->bases = part->common_bases = *bases;
    return index;
}

uint32_t fabric_root(const Fabric *fabric, uint32_t part, int32_t *offset)
{
    const Part *parts = fabric->parts.items;
    for (*offset = 0; parts[part].parent != part; part = parts[part].parent)
        *offset += parts[part].offset;
    return part;
}

/* Whether the component of `root` has a rival of the claim at this distance. */
static bool clashes(const Fabric *fabric, const Claim *claim, uint32_t root, int32_t position)
{
    for_each_rival(rivals, fabric, claim)
    {
        int32_t offset;
        if (fabric_root(fabric, rivals.rival->part, &offset) == root &&
            offset + rivals.rival->offset == position)
            return true;
    }
    return false;
}

bool fabric_claim(Fabric *fabric, Claim claim)
{
    if (claim.from >= claim.to)
        return true;
    int32_t offset;
    uint32_t root = fabric_root(fabric, claim.part, &offset);
    if (fabric->parts.items[root].size > 1 && clashes(fabric, &claim, root, offset + claim.offset))
        return false;
    claim.next = fabric->parts.items[claim.part].first_claim;
    fabric->parts.items[claim.part].first_claim = fabric->claims.count;
    for (uint32_t b = claim.from / BUCKET_TICKS; b <= (claim.to - 1) / BUCKET_TICKS; b++)
        vec_push(fabric->arena, &fabric->buckets[b], fabric->claims.count);
    vec_push(fabric->arena, &fabric->claims, claim);
    return true;
}

static void swap_rings(Part *a, Part *b)
{
    uint32_t next = a->next;
    a->next = b->next;
    b->next = next;
}

/* Puts the root `child` at `offset` from the root `root`. */
static bool attach(Fabric *fabric, uint32_t root, uint32_t child, int32_t offset)
{
    Part *parts = fabric->parts.items;
    LaneSet common = parts[root].common_bases;
    if (!parts[root].in_slot && !bases_restrict(&common, &parts[child].common_bases, offset))
        return false;
    uint32_t member = child;
    do {
        int32_t within;
        fabric_root(fabric, member, &within);
        for_each_claim(
            claim, fabric,
            member) if (clashes(fabric, claim, root, offset + within + claim->offset)) return false;
        member = parts[member].next;
    } while (member != child);
    vec_push(fabric->arena, &fabric->unions, {child, root, parts[root].common_bases});
    parts[root].common_bases = common;
    parts[root].size += parts[child].size;
    parts[child].parent = root;
    parts[child].offset = offset;
    swap_rings(&parts[root], &parts[child]);
    return true;
}

static bool unite(Fabric *fabric, uint32_t a, uint32_t b, int32_t offset)
{
    int32_t within_a;
    int32_t within_b;
    a = fabric_root(fabric, a, &within_a);
    b = fabric_root(fabric, b, &within_b);
    offset += within_a - within_b;
    if (a == b)
        return offset == 0;
    bool a_leads = a <= SLOT_GROUND ||
                   (b > SLOT_GROUND && fabric->parts.items[a].size >= fabric->parts.items[b].size);
    return a_leads ? attach(fabric, a, b, offset) : attach(fabric, b, a, -offset);
}

bool fabric_join(Fabric *fabric, Joint joint)
{
    if (!unite(fabric, joint.a, joint.b, joint.offset))
        return false;
    vec_push(fabric->arena, &fabric->joints, joint);
    return true;
}

bool fabric_ground(Fabric *fabric, uint32_t part, uint32_t base)
{
    return unite(fabric, fabric->parts.items[part].in_slot ? SLOT_GROUND : GROUND, part,
                 (int32_t)base);
}

FabricMark fabric_mark(const Fabric *fabric)
{
    return (FabricMark){fabric->parts.count, fabric->claims.count, fabric->joints.count,
                        fabric->unions.count};
}

void fabric_rewind(Fabric *fabric, FabricMark mark)
{
    Part *parts = fabric->parts.items;
    while (fabric->unions.count > mark.unions) {
        const Union *undone = &fabric->unions.items[--fabric->unions.count];
        parts[undone->root].common_bases = undone->common_bases;
        parts[undone->root].size -= parts[undone->child].size;
        parts[undone->child].parent = undone->child;
        swap_rings(&parts[undone->root], &parts[undone->child]);
    }
    while (fabric->claims.count > mark.claims) {
        const Claim *claim = &fabric->claims.items[--fabric->claims.count];
        parts[claim->part].first_claim = claim->next;
        for (uint32_t b = claim->from / BUCKET_TICKS; b <= (claim->to - 1) / BUCKET_TICKS; b++)
            fabric->buckets[b].count--;
    }
    fabric->parts.count = mark.parts;
    fabric->joints.count = mark.joints;
}
