/* One instruction: its uses are served, values that die leave, its clobber applies, its results get
 * lanes, and what all that has displaced finds another place. */
#include "alloc/linear_scan/scan.h"
#include "constraints/edit.h"

static inline void release_dying(Scan *scan, Point point)
{
    for (uint32_t n = scan->dying.count; n-- > 0;) {
        uint32_t lane = scan->values[scan->dying.items[n]].lane;
        if (lane != NO_LANE)
            scan_close_piece(scan, lane, point);
    }
    scan->dying.count = 0;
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

static void apply_clobber(Scan *scan, const Instruction *call)
{
    const uint8_t *keeps = scan->function->clobbers.items[call->clobber].keeps + scan->first_lane;
    FOR_EACH_HELD_LANE(lane, scan)
    {
        const Value *value = &scan->liveness->values[scan->lanes[lane].value];
        bool survives = keeps[lane] >= value->width;
        for (uint32_t n = 1; n < value->lane_count; n++)
            survives &= keeps[lane + n] >= value->width;
        if (!survives)
            scan_vacate(scan, lane, 1, write_point(scan->step));
    }
}

/* The lanes are vacant, and `dying` has room. */
static inline void define_value(Scan *scan, ValueId v, uint32_t lane)
{
    Point point = write_point(scan->step);
    scan_assign(scan, v, lane, point);
    scan_note_birth(scan, v, lane);
    scan->dying.items[scan->dying.count] = v;
    scan->dying.count += scan->values[v].until == point + 1;
}

static void define(Scan *scan, uint32_t index, RegId reg)
{
    scan->registers[index] = reg;
    if (reg == NO_REG) {
        scan->needs_legalizing = true;
        return;
    }
    const Register *lanes = &scan->function->target->registers[reg];
    const ValueId *values = operand_values(scan->liveness, index);
    for (uint32_t n = 0; n < lanes->lane_count; n += scan->values[values[n]].lanes) {
        uint32_t lane = lanes->lanes[n] - scan->first_lane;
        if (!mask_has_run(scan->vacant, lane, scan->values[values[n]].lanes))
            scan_vacate(scan, lane, scan->values[values[n]].lanes, write_point(scan->step));
        define_value(scan, values[n], lane);
    }
}

/* Results that have no choice go first. Returns whether any other is left. */
static bool define_bound_results(Scan *scan, const Instruction *instruction)
{
    const Operand *operands = instruction_operands(scan->function, instruction);
    bool any_left = false;
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        uint32_t index = instruction->first_operand + n;
        const Operand *result = &operands[n];
        if (!(result->flags & OPERAND_DEF) || !operand_is_scanned(scan, index))
            continue;
        RegId source = result->tied == NOT_TIED
                           ? NO_REG
                           : scan->registers[instruction->first_operand + result->tied];
        if (source != NO_REG)
            define(scan, index, register_like(scan, result, source));
        else if (result->flags & OPERAND_PHYSICAL)
            define(scan, index, (RegId)result->reg);
        else
            any_left = true;
    }
    return any_left;
}

static void define_free_results(Scan *scan, const Instruction *instruction)
{
    const Operand *operands = instruction_operands(scan->function, instruction);
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        uint32_t index = instruction->first_operand + n;
        if (!(operands[n].flags & OPERAND_DEF) || scan->registers[index] != NO_REG ||
            operands[n].flags & OPERAND_PHYSICAL || !operand_is_scanned(scan, index))
            continue;
        if (operands[n].flags & OPERAND_EARLY_CLOBBER)
            scan_lock_uses(scan, instruction);
        RegId reg = scan_choose_for_result(scan, index);
        if (operands[n].flags & OPERAND_EARLY_CLOBBER)
            scan_unlock(scan);
        define(scan, index, reg);
    }
}

/* Whether a use in `reg` is apart from the early-clobber results that it is not tied to. */
static bool is_clear_of_early_results(const Scan *scan, const Instruction *instruction,
                                      const Operand *use, RegId reg)
{
    const Operand *operands = instruction_operands(scan->function, instruction);
    const Register *registers = scan->function->target->registers;
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        RegId result = scan->registers[instruction->first_operand + n];
        if (operands[n].flags & OPERAND_EARLY_CLOBBER && n != use->tied && result != NO_REG &&
            registers_overlap(&registers[result], &registers[reg]))
            return false;
    }
    return true;
}

static RegId register_for_undefined_use(Scan *scan, const Instruction *instruction,
                                        const Operand *use, bool beside_early_clobber)
{
    if (use->tied != NOT_TIED) {
        RegId result = scan->registers[instruction->first_operand + use->tied];
        return result == NO_REG ? NO_REG : register_like(scan, use, result);
    }
    const Shape *shape = scan->function->target->classes[use->cls].shapes;
    FOR_EACH_PREFERRED (base, &scan->order, view_shape_mask(scan->view, use->cls, 0))
        if (!beside_early_clobber ||
            is_clear_of_early_results(scan, instruction, use, shape->at_base[base]))
            return shape->at_base[base];
    return NO_REG;
}

/* Undefined uses need no lanes of their own, so they can wait until the results have theirs. */
static void finish_uses(Scan *scan, const Instruction *instruction, bool beside_early_clobber)
{
    const Operand *operands = instruction_operands(scan->function, instruction);
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        RegId *reg = &scan->registers[instruction->first_operand + n];
        if ((*reg != NO_REG && !beside_early_clobber) || operands[n].flags & OPERAND_DEF ||
            !operand_is_scanned(scan, instruction->first_operand + n))
            continue;
        if (*reg == NO_REG)
            *reg =
                register_for_undefined_use(scan, instruction, &operands[n], beside_early_clobber);
        scan->needs_legalizing |=
            *reg == NO_REG || (beside_early_clobber &&
                               !is_clear_of_early_results(scan, instruction, &operands[n], *reg));
    }
}

/* What a first look at a step's operands finds. */
typedef struct {
    uint32_t result_count, result; /* the last one */
    bool is_served;                /* its uses have their registers, and no value has to come */
    uint8_t flags;                 /* of all its results */
} Reading;

/* Lists the values of any use that die, and returns its register if it is served as it is. */
static RegId read_demand(Scan *scan, const Instruction *instruction, uint32_t index)
{
    const ValueId *values = operand_values(scan->liveness, index);
    const ValueId *end = values + scan->function->operands.items[index].lane_count;
    for (; values < end; values += value_lanes(scan->liveness, *values)) {
        if (*values == NONE)
            continue;
        scan_is_live(&scan->values[*values], read_point(scan->step));
        scan->dying.items[scan->dying.count] = *values;
        scan->dying.count += scan->values[*values].until == write_point(scan->step);
    }
    return scan_register_in_place(scan, instruction, index);
}

static inline Reading read_operands(Scan *scan, const Instruction *instruction)
{
    const Operand *operands = scan->function->operands.items;
    const RegisterClass *classes = scan->function->target->classes;
    const bool *is_demand = scan->view->survey->is_demand;
    Reading reading = {0, NONE, true, 0};
    uint32_t end = instruction->first_operand + instruction->operand_count;
    for (uint32_t index = instruction->first_operand; index < end; index++) {
        if (!operand_is_scanned(scan, index))
            continue;
        if (operands[index].flags & OPERAND_DEF) {
            reading.result_count++;
            reading.result = index;
            reading.flags |= operands[index].flags;
            continue;
        }
        ValueId v = operand_values(scan->liveness, index)[0];
        RegId reg = NO_REG;
        if (is_demand[index] || scan->values[v].lane == NO_LANE) {
            reg = read_demand(scan, instruction, index);
        } else {
            reg = classes[operands[index].cls].shapes->at_base[scan->values[v].lane];
            scan->dying.items[scan->dying.count] = v;
            scan->dying.count += scan->values[v].until == write_point(scan->step);
        }
        scan->registers[index] = reg;
        reading.is_served &= reg != NO_REG;
    }
    return reading;
}

/* Most steps have one result that asks only for its class, and a lane for it is vacant. */
static inline bool define_plain_result(Scan *scan, uint32_t index)
{
    ValueId v = operand_values(scan->liveness, index)[0];
    const ScanValue *value = &scan->values[v];
    Point point = write_point(scan->step);
    uint32_t lane = NONE;
    if (value->has_hints) {
        LaneRequest request = request_for_value(scan, v, point);
        lane = scan_choose_vacant(scan, &request);
    } else {
        lane = scan_first_vacant(scan, value, point);
    }
    if (lane == NONE)
        return false;
    ClassId cls = scan->function->operands.items[index].cls;
    scan->registers[index] = scan->function->target->classes[cls].shapes->at_base[lane];
    if (scan->registers[index] == NO_REG)
        return false;
    define_value(scan, v, lane);
    return true;
}

static inline void scan_step(Scan *scan, const Instruction *instruction)
{
    vec_reserve(scan->arena, &scan->dying,
                (uint32_t)instruction->operand_count * MAX_REGISTER_LANES);
    if (scan->departures.due <= read_point(scan->step))
        scan_follow_departures(scan, read_point(scan->step));
    Reading reading = read_operands(scan, instruction);
    if (!reading.is_served) {
        scan_serve_uses(scan, instruction);
        drop_copies(scan, instruction);
    }
    release_dying(scan, write_point(scan->step));
    if (scan->departures.due <= write_point(scan->step))
        scan_follow_departures(scan, write_point(scan->step));
    if (instruction->clobber != NO_CLOBBER)
        apply_clobber(scan, instruction);
    if (reading.result_count) {
        bool is_plain = reading.result_count == 1 && !scan->view->survey->is_demand[reading.result];
        if (!(is_plain && define_plain_result(scan, reading.result)) &&
            define_bound_results(scan, instruction))
            define_free_results(scan, instruction);
    }
    if (!reading.is_served || reading.flags & OPERAND_EARLY_CLOBBER)
        finish_uses(scan, instruction, reading.flags & OPERAND_EARLY_CLOBBER);
    if (scan->displaced.count)
        scan_resettle_displaced(scan);
    if (scan->last_vacating == scan->step)
        memset(scan->vacated, 0, sizeof scan->vacated);
    release_dying(scan, write_point(scan->step) + 1);
}

void scan_instructions(Scan *scan)
{
    const Liveness *liveness = scan->liveness;
    const Step *steps = liveness->steps;
    const uint32_t *clobber_index = scan->view->survey->clobber_index;
    FileMask file = scan->view->gaps.file;
    uint32_t entry = liveness->entry_step[scan->block];
    uint32_t exit = liveness->entry_step[scan->block + 1] - 1;
    bool has_calls = clobber_index[entry] != clobber_index[exit];
    for (uint32_t step = entry + 1; step < exit; step++) {
        if (!((steps[step].reads | steps[step].writes) & file) &&
            !(has_calls && clobber_index[step] != clobber_index[step + 1] &&
              scan->live_until > write_point(step)))
            continue;
        scan->step = step;
        scan_step(scan, step_instruction(liveness, step));
    }
}
