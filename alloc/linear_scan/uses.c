/* Brings the values that a step reads into its registers. A value that is wanted in other lanes
 * than its own gets a copy there for the step. */
#include "alloc/linear_scan/scan.h"

static inline bool is_use(const Scan *scan, uint32_t index)
{
    return !(scan->function->operands.items[index].flags & OPERAND_DEF) &&
           operand_is_scanned(scan, index);
}

void scan_lock_uses(Scan *scan, const Instruction *instruction)
{
    uint32_t end = instruction->first_operand + instruction->operand_count;
    mask_copy(scan->locked, scan->vacated, scan->words);
    for (uint32_t index = instruction->first_operand; index < end; index++)
        if (is_use(scan, index) && scan->registers[index] != NO_REG)
            scan_add_register(scan, scan->locked, scan->registers[index]);
}

RegId scan_register_in_place(const Scan *scan, const Instruction *instruction, uint32_t index)
{
    const Target *target = scan->function->target;
    const Operand *use = &scan->function->operands.items[index];
    const ValueId *values = operand_values(scan->liveness, index);
    if (values[0] == NONE || scan->values[values[0]].lane == NO_LANE)
        return NO_REG;
    RegId reg = use->flags & OPERAND_PHYSICAL
                    ? (RegId)use->reg
                    : target->classes[use->cls].shapes->at_base[scan->values[values[0]].lane];
    if (reg == NO_REG)
        return NO_REG;
    const LaneId *lanes = target->registers[reg].lanes;
    Point last = use->tied == NOT_TIED ? NONE : write_point(scan->step);
    for (uint32_t n = 0; n < use->lane_count; n += scan->values[values[n]].lanes)
        if (values[n] == NONE || scan->values[values[n]].lane + scan->first_lane != lanes[n] ||
            scan->values[values[n]].until > last)
            return NO_REG;
    if (use->tied == NOT_TIED)
        return reg;
    const Operand *result = &instruction_operands(scan->function, instruction)[use->tied];
    return (result->cls == use->cls && use->cls != NO_CLASS) ||
                   register_like(scan, result, reg) != NO_REG
               ? reg
               : NO_REG;
}

static void bring(Scan *scan, ValueId v, uint32_t lane)
{
    ScanValue *value = &scan->values[v];
    Point point = read_point(scan->step);
    for (uint32_t n = 0; n < value->lanes; n++) {
        if (bits_has(scan->locked, lane + n) && lane_is_taken(scan, lane + n)) {
            scan->needs_legalizing = true;
            return;
        }
    }
    scan->needs_legalizing |= !gap_is_editable(&scan->view->gaps, scan->step);
    value->is_edited = true;
    scan_vacate(scan, lane, value->lanes, point);
    scan_is_live(value, point);
    if (value->lane == NO_LANE)
        scan_assign(scan, v, lane, point);
    else
        vec_push(scan->arena, &scan->copies, scan_open_piece(scan, v, lane, point));
}

static void serve(Scan *scan, uint32_t index, RegId reg)
{
    scan->registers[index] = reg;
    if (reg == NO_REG) {
        scan->needs_legalizing = true;
        return;
    }
    const Register *lanes = &scan->function->target->registers[reg];
    const ValueId *values = operand_values(scan->liveness, index);
    for (uint32_t n = 0; n < lanes->lane_count; n += value_lanes(scan->liveness, values[n]))
        if (values[n] != NONE && !scan_holds(scan, values[n], lanes->lanes[n] - scan->first_lane))
            bring(scan, values[n], lanes->lanes[n] - scan->first_lane);
    scan_add_register(scan, scan->locked, reg);
}

/* The freer an operand, the later it is served. */
typedef enum {
    USE_FIXED,
    USE_WIDE,
    USE_SINGLE,
    USE_KINDS
} UseKind;

static UseKind kind_of(const Operand *operands, const Operand *use)
{
    if ((use->flags | (use->tied == NOT_TIED ? 0 : operands[use->tied].flags)) & OPERAND_PHYSICAL)
        return USE_FIXED;
    return use->lane_count > 1 ? USE_WIDE : USE_SINGLE;
}

static void serve_use(Scan *scan, const Instruction *instruction, uint32_t index, UseKind kind)
{
    const Operand *operands = scan->function->operands.items;
    const Operand *use = &operands[index];
    uint32_t result = use->tied == NOT_TIED ? NONE : instruction->first_operand + use->tied;
    RegId in_place = kind == USE_FIXED ? NO_REG : scan_register_in_place(scan, instruction, index);
    if (use->flags & OPERAND_PHYSICAL)
        serve(scan, index, (RegId)use->reg);
    else if (kind == USE_FIXED)
        serve(scan, index, register_like(scan, use, (RegId)operands[result].reg));
    else if (in_place != NO_REG)
        serve(scan, index, in_place);
    else if (!operand_is_undefined(scan->liveness, index))
        serve(scan, index, scan_choose_for_use(scan, index, result));
}

static bool is_overwritten(const Scan *scan, const Instruction *instruction, const Piece *piece)
{
    const Operand *operands = instruction_operands(scan->function, instruction);
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        RegId reg = scan->registers[instruction->first_operand + n];
        if (operands[n].tied == NOT_TIED || operands[n].flags & OPERAND_DEF || reg == NO_REG)
            continue;
        const Register *tied = &scan->function->target->registers[reg];
        for (uint32_t k = 0; k < tied->lane_count; k++)
            if (tied->lanes[k] == piece->lane + scan->first_lane)
                return true;
    }
    return false;
}

/* A value that ends in this block stays where it was last wanted. Any other stays where it was, so
 * that no edge has to move it back, unless it would be copied from there time and again. */
static bool prefers_copy(const Scan *scan, const Piece *copy)
{
    const ScanValue *value = &scan->values[copy->value];
    if (!lane_suits(scan, value, copy->lane))
        return false;
    if (value->until < block_end(scan->liveness, scan->block))
        return !value->crossing.price ||
               scan->view->survey->clobber_index[scan->step] ==
                   scan->view->survey->clobber_index[value->until / 2] ||
               !lane_suits(scan, value, value->lane);
    return !lane_suits(scan, value, value->lane);
}

static void drop_copies(Scan *scan, const Instruction *instruction)
{
    for (uint32_t c = 0; c < scan->copies.count; c++) {
        uint32_t index = scan->copies.items[c];
        const Piece *copy = &scan->pieces.items[index];
        ScanValue *value = &scan->values[copy->value];
        if (copy->to != NONE)
            continue;
        bool stays = value->lane == NO_LANE ||
                     (instruction->clobber == NO_CLOBBER && prefers_copy(scan, copy) &&
                      !is_overwritten(scan, instruction, copy));
        uint32_t dropped = stays ? value->lane : copy->lane;
        if (dropped != NO_LANE)
            scan_close_after_reading(scan, dropped);
        if (stays) {
            value->piece = index;
            value->lane = copy->lane;
        }
    }
    scan->copies.count = 0;
    while (scan->dying.count) {
        uint32_t lane = scan->values[scan->dying.items[--scan->dying.count]].lane;
        if (lane != NO_LANE)
            scan_close_after_reading(scan, lane);
    }
}

void scan_serve_uses(Scan *scan, const Instruction *instruction)
{
    const Operand *operands = instruction_operands(scan->function, instruction);
    for (UseKind kind = USE_FIXED, next = USE_KINDS; kind < USE_KINDS;
         kind = next, next = USE_KINDS) {
        for (uint32_t n = 0; n < instruction->operand_count; n++) {
            uint32_t index = instruction->first_operand + n;
            if (!is_use(scan, index))
                continue;
            UseKind own = kind_of(operands, &operands[n]);
            if (own == kind)
                serve_use(scan, instruction, index, kind);
            else if (own > kind && own < next)
                next = own;
        }
    }
    scan_unlock(scan);
    drop_copies(scan, instruction);
}
