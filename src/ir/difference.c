#include "ir/forms.h"
#include "ir/text.h"

static bool operands_equal(const Instruction *instruction, const Operand *a, const Operand *b)
{
    if (a->reg != b->reg || a->cls != b->cls || a->tied != b->tied || a->flags != b->flags ||
        a->first_lane != b->first_lane || a->lane_count != b->lane_count)
        return false;
    if (a->flags & OPERAND_DEF || instruction->kind == INSTRUCTION_ORDINARY)
        return true;
    return instruction->kind == INSTRUCTION_PHI ? a->from_block == b->from_block
                                                : a->into_lane == b->into_lane;
}

static bool same_files(const Function *function, FileMask a, FileMask b)
{
    return !((a ^ b) & target_file_mask(function->target));
}

static bool same_clobber(const Function *a, uint16_t in_a, const Function *b, uint16_t in_b)
{
    if (in_a == NO_CLOBBER || in_b == NO_CLOBBER)
        return in_a == in_b;
    return memcmp(a->clobbers.items[in_a].keeps, b->clobbers.items[in_b].keeps,
                  a->target->lane_count) == 0;
}

static bool same_forms(const Function *a, const Instruction *x, const Function *b,
                       const Instruction *y)
{
    bool same = x->form_count == y->form_count;
    for (uint32_t form = 1; same && form <= x->form_count; form++) {
        const Form *p = instruction_form(a, x, form);
        const Form *q = instruction_form(b, y, form);
        same = strcmp(p->opcode, q->opcode) == 0 && p->moves == q->moves && p->bytes == q->bytes;
        for (uint32_t n = 0; same && n < x->operand_count; n++) {
            Operand in_a = operand_in_form(a, x, form, n);
            Operand in_b = operand_in_form(b, y, form, n);
            same = operands_equal(x, &in_a, &in_b);
        }
    }
    return same;
}

/* What differs, or NULL. */
static const char *instruction_difference(const Function *a, const Function *b, uint32_t index)
{
    const Instruction *x = &a->instructions.items[index];
    const Instruction *y = &b->instructions.items[index];
    if (!(x->flags & y->flags & INSTRUCTION_LIVE_INS) && strcmp(x->opcode, y->opcode) != 0)
        return "opcode";
    if (x->kind != y->kind || x->flags != y->flags ||
        !same_files(a, x->no_edit_before, y->no_edit_before))
        return "flags";
    if (!same_clobber(a, x->clobber, b, y->clobber))
        return "clobber";
    if (x->operand_count != y->operand_count)
        return "number of operands";
    for (uint32_t o = 0; o < x->operand_count; o++)
        if (!operands_equal(x, instruction_operands(a, x) + o, instruction_operands(b, y) + o))
            return "operands";
    return same_forms(a, x, b, y) ? NULL : "forms";
}

static const char *block_difference(const Function *a, const Function *b, uint32_t index)
{
    const Block *x = &a->blocks.items[index];
    const Block *y = &b->blocks.items[index];
    if (x->instruction_count != y->instruction_count)
        return "number of instructions";
    if (x->successor_count != y->successor_count)
        return "successors";
    if (x->frequency != y->frequency)
        return "frequency";
    if (!same_files(a, x->no_edit_at_end, y->no_edit_at_end))
        return "no-edit-at-end";
    for (uint32_t s = 0; s < x->successor_count; s++) {
        const Edge *p = &a->edges.items[x->first_successor + s];
        const Edge *q = &b->edges.items[y->first_successor + s];
        if (p->to != q->to || p->frequency != q->frequency ||
            !same_files(a, p->no_edit, q->no_edit))
            return "successors";
    }
    return NULL;
}

static const char *frame_difference(const Function *a, const Function *b)
{
    if (strcmp(a->name, b->name) != 0)
        return "the names differ";
    if (strcmp(a->phase ? a->phase : "", b->phase ? b->phase : "") != 0)
        return "the phases differ";
    if (!targets_share_registers(a->target, b->target))
        return "the targets differ";
    if (memcmp(&a->reserved, &b->reserved, sizeof a->reserved) != 0)
        return "the reserved registers differ";
    if (memcmp(&a->callee_saved, &b->callee_saved, sizeof a->callee_saved) != 0)
        return "the callee-saved registers differ";
    if (memcmp(&a->frame_saved, &b->frame_saved, sizeof a->frame_saved) != 0)
        return "the frame-saved registers differ";
    if (memcmp(&a->short_registers, &b->short_registers, sizeof a->short_registers) != 0)
        return "the short registers differ";
    if (a->for_size != b->for_size)
        return "the goals differ";
    if (a->private_slots != b->private_slots)
        return "only one has private-slots";
    return a->blocks.count != b->blocks.count ? "the numbers of blocks differ" : NULL;
}

static const char *virtuals_difference(const Function *a, const Function *b)
{
    if (a->virtuals.count != b->virtuals.count)
        return "the numbers of virtual registers differ";
    for (uint32_t v = 0; v < a->virtuals.count; v++)
        if (a->virtuals.items[v].cls != b->virtuals.items[v].cls)
            return "the classes of the virtual registers differ";
    return NULL;
}

const char *function_difference(const Function *a, const Function *b, Arena *arena, uint32_t *line)
{
    *line = 0;
    const char *what = frame_difference(a, b);
    if (what)
        return what;
    for (uint32_t n = 0; n < b->blocks.count; n++) {
        const Block *block = &b->blocks.items[n];
        what = block_difference(a, b, n);
        if (what) {
            *line =
                block->instruction_count ? b->instructions.items[block->first_instruction].line : 0;
            return arena_printf(arena, "bb.%u differs in its %s", n, what);
        }
    }
    for (uint32_t i = 0; i < b->instructions.count; i++) {
        what = instruction_difference(a, b, i);
        if (what) {
            *line = b->instructions.items[i].line;
            return arena_printf(arena, "instruction %u (%s) differs in its %s", i,
                                b->instructions.items[i].opcode, what);
        }
    }
    return virtuals_difference(a, b);
}
