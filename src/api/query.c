/* The public descriptions of the target, the code and its values. */
#include "api/handles.h"

#include "alloc/legalize/legalize.h"

_Static_assert(RALAB_NONE == NONE, "arrays of values are handed out as they are");
_Static_assert((int)RALAB_AFFINITY_TIE == AFFINITY_TIE &&
                   (int)RALAB_AFFINITY_TUPLE == AFFINITY_TUPLE,
               "kinds are converted by a cast");

static const Function *code_of(const RalabFunction *function)
{
    return function->problem.function;
}

static const Target *target_of(const RalabFunction *function)
{
    return code_of(function)->target;
}

RalabInfo ralab_info(const RalabFunction *function)
{
    const Function *code = code_of(function);
    return (RalabInfo){
        .name = code->name,
        .target = code->target->name,
        .phase = code->phase,
        .file_count = code->target->file_count,
        .lane_count = code->target->lane_count,
        .register_count = code->target->register_count,
        .class_count = code->target->class_count,
        .block_count = code->blocks.count,
        .edge_count = code->edges.count,
        .step_count = function->liveness->step_count,
        .operand_count = code->operands.count,
        .value_count = function->liveness->value_count,
        .time_limit = function->options.time_limit,
    };
}

RalabFile ralab_file(const RalabFunction *function, uint32_t file)
{
    if (file >= target_of(function)->file_count)
        return (RalabFile){0};
    const RegisterFile *found = &target_of(function)->files[file];
    const FilePrices *prices = &function->problem.prices.files[file];
    return (RalabFile){
        .name = found->name,
        .first_lane = found->first_lane,
        .lane_count = found->lane_count,
        .order = found->order,
        .move_cost = prices->move,
        .spill_cost = prices->spill,
        .reload_cost = prices->reload,
    };
}

RalabLane ralab_lane(const RalabFunction *function, uint32_t lane)
{
    const Target *target = target_of(function);
    if (lane >= target->lane_count)
        return (RalabLane){0};
    return (RalabLane){
        .name = target_lane_name(target, (LaneId)lane),
        .file = target->lane_file[lane],
        .reserved = lane_set_has(&code_of(function)->reserved, lane),
        .callee_saved = lane_set_has(&code_of(function)->callee_saved, lane),
    };
}

RalabRegister ralab_register(const RalabFunction *function, uint32_t reg)
{
    if (reg >= target_of(function)->register_count)
        return (RalabRegister){0};
    const Register *found = &target_of(function)->registers[reg];
    return (RalabRegister){found->name, found->lanes, found->lane_count, found->width};
}

RalabClass ralab_class(const RalabFunction *function, uint32_t cls)
{
    if (cls >= target_of(function)->class_count)
        return (RalabClass){0};
    const RegisterClass *found = &target_of(function)->classes[cls];
    return (RalabClass){found->name, found->members, found->member_count};
}

uint32_t ralab_register_at(const RalabFunction *function, uint32_t first_lane, uint32_t lane_count,
                           uint32_t width)
{
    const Target *target = target_of(function);
    if (first_lane >= target->lane_count || lane_count == 0 || lane_count > MAX_REGISTER_LANES)
        return RALAB_NONE;
    return api_widen(target_register_at(target, (LaneId)first_lane, lane_count, width));
}

RalabBlock ralab_block(const RalabFunction *function, uint32_t block)
{
    if (block >= code_of(function)->blocks.count)
        return (RalabBlock){0};
    const Liveness *liveness = function->liveness;
    const Block *found = &code_of(function)->blocks.items[block];
    uint32_t loop = liveness->flow.loop_of[block];
    return (RalabBlock){
        .name = found->name,
        .first_step = liveness->entry_step[block],
        .step_count = liveness->entry_step[block + 1] - liveness->entry_step[block],
        .loop_depth = loop == NONE ? 0 : liveness->flow.loops.items[loop].depth,
        .frequency = found->frequency,
    };
}

RalabEdge ralab_edge(const RalabFunction *function, uint32_t edge)
{
    if (edge >= code_of(function)->edges.count)
        return (RalabEdge){0};
    const Edge *found = &code_of(function)->edges.items[edge];
    return (RalabEdge){found->from, found->to, (FileMask)~found->no_edit, found->frequency};
}

RalabStep ralab_step(const RalabFunction *function, uint32_t step)
{
    if (step >= function->liveness->step_count)
        return (RalabStep){0};
    const Function *code = code_of(function);
    const Step *found = &function->liveness->steps[step];
    RalabStep described = {.block = found->block, .editable = found->editable, .remat_cost = -1};
    if (found->instruction == NONE)
        return described;
    const Instruction *instruction = &code->instructions.items[found->instruction];
    described.opcode = instruction->opcode;
    described.first_operand = instruction->first_operand;
    described.operand_count = instruction->operand_count;
    if (instruction->clobber != NO_CLOBBER)
        described.keeps = code->clobbers.items[instruction->clobber].keeps;
    if (instruction->flags & INSTRUCTION_REMAT)
        described.remat_cost = price_remat(&function->problem.prices, instruction);
    return described;
}

static uint32_t instruction_of(const Function *code, uint32_t operand)
{
    uint32_t low = 0;
    for (uint32_t high = code->instructions.count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        if (code->instructions.items[middle].first_operand <= operand)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* A tie holds a position within the instruction. */
static uint32_t tied_operand(const Function *code, uint32_t operand, uint16_t tied)
{
    if (tied == NOT_TIED)
        return RALAB_NONE;
    return code->instructions.items[instruction_of(code, operand)].first_operand + tied;
}

RalabOperand ralab_operand(const RalabFunction *function, uint32_t operand)
{
    const Function *code = code_of(function);
    if (operand >= code->operands.count)
        return (RalabOperand){0};
    const Operand *found = &code->operands.items[operand];
    bool has_values = function->liveness->operand_lanes[operand] != NONE;
    return (RalabOperand){
        .cls = api_widen(found->cls),
        .fixed = found->flags & OPERAND_PHYSICAL ? found->reg : RALAB_NONE,
        .tied = tied_operand(code, operand, found->tied),
        .lane_count = found->lane_count,
        .values = has_values ? operand_values(function->liveness, operand) : NULL,
        .def = found->flags & OPERAND_DEF,
        .early_clobber = found->flags & OPERAND_EARLY_CLOBBER,
        .primed = found->flags & OPERAND_PRIMED,
    };
}

/* NULL unless the step is an instruction. */
static const Instruction *written_at(const RalabFunction *function, uint32_t step)
{
    if (step >= function->liveness->step_count ||
        function->liveness->steps[step].instruction == NONE)
        return NULL;
    return &function->written->instructions.items[function->liveness->steps[step].instruction];
}

uint32_t ralab_form_count(const RalabFunction *function, uint32_t step)
{
    return written_at(function, step) ? written_at(function, step)->form_count + 1U : 0;
}

uint32_t ralab_suggested_form(const RalabFunction *function, uint32_t step)
{
    return function->suggested_forms && written_at(function, step)
               ? function->suggested_forms[function->liveness->steps[step].instruction]
               : 0;
}

RalabForm ralab_form(const RalabFunction *function, uint32_t step, uint32_t form)
{
    if (form >= ralab_form_count(function, step))
        return (RalabForm){0};
    const Function *code = function->written;
    const Instruction *instruction = written_at(function, step);
    return (RalabForm){form_opcode(code, instruction, form),
                       price_form(&function->problem.prices, code, instruction, form),
                       form ? instruction_form(code, instruction, form)->bytes : 0};
}

RalabConstraint ralab_constraint(const RalabFunction *function, uint32_t operand, uint32_t form)
{
    const Function *code = function->written;
    if (operand >= code->operands.count)
        return (RalabConstraint){0};
    const Instruction *instruction = &code->instructions.items[instruction_of(code, operand)];
    if (form > instruction->form_count)
        return (RalabConstraint){0};
    Operand found = operand_in_form(code, instruction, form, operand - instruction->first_operand);
    RalabConstraint described = {api_widen(found.cls), tied_operand(code, operand, found.tied),
                                 found.flags & OPERAND_EARLY_CLOBBER, -1};
    if (found.flags & OPERAND_MEMORY)
        described.memory_cost = price_memory_operand(
            &function->problem.prices.files[code->target->classes[found.cls].file], &found);
    return described;
}

static const Block *defining_block(const Liveness *liveness, const Value *value)
{
    return &liveness->function->blocks.items[liveness->steps[value->step].block];
}

RalabValue ralab_value(const RalabFunction *function, uint32_t value)
{
    const Liveness *liveness = function->liveness;
    if (value >= liveness->value_count)
        return (RalabValue){0};
    const Value *found = &liveness->values[value];
    return (RalabValue){
        .file = found->file,
        .lane_count = found->lane_count,
        .width = found->width,
        .cls = api_widen(found->cls),
        .use_count = liveness->first_use[value + 1] - liveness->first_use[value],
        .interval_count = liveness->first_interval[value + 1] - liveness->first_interval[value],
        .argument_count =
            found->operand == NONE ? defining_block(liveness, found)->predecessor_count : 0,
        .primed = found->primed,
    };
}

RalabUse ralab_definition(const RalabFunction *function, uint32_t value)
{
    if (value >= function->liveness->value_count)
        return (RalabUse){0};
    const Value *found = &function->liveness->values[value];
    return (RalabUse){found->step, found->operand, found->operand_lane};
}

RalabUse ralab_use(const RalabFunction *function, uint32_t value, uint32_t nth)
{
    if (nth >= ralab_value(function, value).use_count)
        return (RalabUse){0};
    const Use *found = &function->liveness->uses[function->liveness->first_use[value] + nth];
    return (RalabUse){found->step, found->operand, found->operand_lane};
}

RalabInterval ralab_interval(const RalabFunction *function, uint32_t value, uint32_t nth)
{
    if (nth >= ralab_value(function, value).interval_count)
        return (RalabInterval){0};
    const Liveness *liveness = function->liveness;
    const Interval *found = &liveness->intervals[liveness->first_interval[value] + nth];
    return (RalabInterval){found->from, found->to};
}

RalabArgument ralab_argument(const RalabFunction *function, uint32_t value, uint32_t nth)
{
    if (nth >= ralab_value(function, value).argument_count)
        return (RalabArgument){0};
    const Liveness *liveness = function->liveness;
    const Value *merge = &liveness->values[value];
    return (RalabArgument){block_incoming(code_of(function), defining_block(liveness, merge), nth),
                           liveness->arguments[merge->first_argument + nth]};
}

bool ralab_fits(const RalabFunction *function, uint32_t value, uint32_t lane)
{
    return value < function->liveness->value_count && lane < target_of(function)->lane_count &&
           home_fits(function->liveness, value, lane);
}

static const RalabGraph *describe_graph(const Interference *interference, Arena *arena)
{
    uint32_t count = interference->affinities.count;
    RalabAffinity *affinities = arena_array(arena, RalabAffinity, count);
    for (uint32_t i = 0; i < count; i++) {
        const Affinity *found = &interference->affinities.items[i];
        affinities[i] = (RalabAffinity){found->a, found->b, found->offset,
                                        (RalabAffinityKind)found->kind, found->frequency};
    }
    RalabGraph *graph = arena_array(arena, RalabGraph, 1);
    *graph =
        (RalabGraph){interference->first_neighbour, interference->neighbours, affinities, count};
    return graph;
}

const RalabGraph *ralab_graph(RalabFunction *function)
{
    jmp_buf exhausted;
    function->arena.on_exhausted = &exhausted;
    if (setjmp(exhausted))
        return NULL;
    if (!function->graph)
        function->graph =
            describe_graph(problem_interference(&function->problem), &function->arena);
    return function->graph;
}
