/* One instruction: its uses are served, values that die leave, its clobber applies, its results get
 * lanes, and what all that has displaced finds another place. */
#include "alloc/linear_scan/scan.h"

static inline void release_dying(Scan *scan, Point point)
{
    for (uint32_t n = scan->dying.count; n-- > 0;) {
        uint32_t lane = scan->values[scan->dying.items[n]].lane;
        if (lane != NO_LANE)
            scan_close_piece(scan, lane, point);
    }
    scan->dying.count = 0;
}

static void apply_clobber(Scan *scan, const Instruction *call)
{
    const uint8_t *keeps = scan->function->clobbers.items[call->clobber].keeps + scan->first_lane;
    FOR_EACH_HELD_LANE (lane, scan) {
        const Value *value = &scan->liveness->values[scan->lanes[lane].value];
        bool survives = keeps[lane] >= value->width;
        for (uint32_t n = 1; n < value->lane_count; n++)
            survives &= keeps[lane + n] >= value->width;
        if (!survives)
            scan_vacate(scan, lane, 1, write_point(scan->step));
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
    scan_define_value(scan, v, lane);
    return true;
}

static inline void scan_step(Scan *scan, const Instruction *instruction)
{
    vec_reserve(scan->arena, &scan->dying,
                (uint32_t)instruction->operand_count * MAX_REGISTER_LANES);
    if (scan->departures.due <= read_point(scan->step))
        scan_follow_departures(scan, read_point(scan->step));
    Reading reading = read_operands(scan, instruction);
    if (!reading.is_served)
        scan_serve_uses(scan, instruction);
    release_dying(scan, write_point(scan->step));
    if (scan->departures.due <= write_point(scan->step))
        scan_follow_departures(scan, write_point(scan->step));
    if (instruction->clobber != NO_CLOBBER)
        apply_clobber(scan, instruction);
    if (reading.result_count) {
        bool is_plain = reading.result_count == 1 && !scan->view->survey->is_demand[reading.result];
        if (!(is_plain && define_plain_result(scan, reading.result)))
            scan_define_results(scan, instruction);
    }
    if (!reading.is_served || reading.flags & OPERAND_EARLY_CLOBBER)
        scan_finish_uses(scan, instruction, reading.flags & OPERAND_EARLY_CLOBBER);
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
    if (!has_calls && !(scan->view->survey->block_files[scan->block] & file))
        return;
    for (uint32_t step = entry + 1; step < exit; step++) {
        if (!((steps[step].reads | steps[step].writes) & file) &&
            !(has_calls && clobber_index[step] != clobber_index[step + 1] &&
              scan->live_until > write_point(step)))
            continue;
        scan->step = step;
        scan_step(scan, step_instruction(liveness, step));
    }
}
