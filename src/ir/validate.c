#include "ir/validate.h"

#include "ir/forms.h"
#include "ir/syntax.h"
#include "ir/text.h"

#include <stdarg.h>
#include <stdlib.h>

typedef struct {
    const Function *function;
    const Target *target;
    Fault *fault;     /* its indices follow the walk */
    uint32_t *stamps; /* by block */
    uint32_t stamp;   /* the last one given out */
    Arena *scratch;
    VEC(Operand) formed; /* of the form at hand */
} Validator;

__attribute__((format(printf, 2, 3))) static bool reject(Validator *validator, const char *format,
                                                         ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(validator->fault->cause.text, sizeof validator->fault->cause.text, format, arguments);
    va_end(arguments);
    return false;
}

static bool is_frequency(double frequency)
{
    return frequency >= 0 && frequency <= MAX_FREQUENCY;
}

static bool check_edges(Validator *validator)
{
    const Function *function = validator->function;
    for (uint32_t e = 0; e < function->edges.count; e++) {
        const Edge *edge = &function->edges.items[e];
        validator->fault->edge = e;
        if (edge->from >= function->blocks.count || edge->to >= function->blocks.count)
            return reject(validator, "an edge joins blocks that do not exist");
        const Block *from = &function->blocks.items[edge->from];
        if (e && edge[-1].from > edge->from)
            return reject(validator, "the edges are not sorted by their source");
        if (e - from->first_successor >= from->successor_count || !function->predecessor_edges)
            return reject(validator, "the blocks are not linked; call function_link_blocks");
        if (edge->to == 0)
            return reject(validator, "no edge may lead to the entry; put another block before it");
        if (e == from->first_successor)
            validator->stamp++;
        if (validator->stamps[edge->to] == validator->stamp)
            return reject(validator, "bb.%u is a successor of bb.%u twice; list it once", edge->to,
                          edge->from);
        validator->stamps[edge->to] = validator->stamp;
        if (!is_frequency(edge->frequency))
            return reject(validator, "a frequency must be from 0 to %g", MAX_FREQUENCY);
    }
    validator->fault->edge = NONE;
    return true;
}

static FileId file_of(const Validator *validator, const Operand *operand)
{
    if (operand->flags & OPERAND_PHYSICAL)
        return validator->target->registers[operand->reg].file;
    return validator->target->classes[validator->function->virtuals.items[operand->reg].cls].file;
}

static bool check_physical(Validator *validator, const Operand *operand)
{
    if (operand->reg >= validator->target->register_count)
        return reject(validator, "the target has no register %u", operand->reg);
    const Register *reg = &validator->target->registers[operand->reg];
    if (operand->cls != NO_CLASS || operand->first_lane || operand->lane_count != reg->lane_count)
        return reject(validator, "$%s is physical, so it takes no class and all its %u lanes",
                      reg->name, reg->lane_count);
    return true;
}

static bool check_virtual(Validator *validator, const Instruction *instruction,
                          const Operand *operand)
{
    const Target *target = validator->target;
    if (operand->reg >= validator->function->virtuals.count)
        return reject(validator, "there is no virtual register %u", operand->reg);
    const RegisterClass *own =
        &target->classes[validator->function->virtuals.items[operand->reg].cls];
    if (!operand->lane_count || operand->first_lane + operand->lane_count > own->lane_count)
        return reject(validator, "class %s has only the lanes 0 to %d", own->name,
                      own->lane_count - 1);
    if (operand->cls == NO_CLASS && instruction->kind != INSTRUCTION_ORDINARY)
        return true;
    if (operand->cls >= target->class_count)
        return reject(validator, "this operand needs a class; add (class NAME) after it");
    const RegisterClass *cls = &target->classes[operand->cls];
    if (cls->file != own->file)
        return reject(validator, "class %s is in file %s, but the register's class %s is in %s",
                      cls->name, target->files[cls->file].name, own->name,
                      target->files[own->file].name);
    if (cls->lane_count != operand->lane_count)
        return reject(validator, "class %s has %u lanes, but this operand has %u", cls->name,
                      cls->lane_count, operand->lane_count);
    return true;
}

static bool check_tie(Validator *validator, const Instruction *instruction, const Operand *operands,
                      uint32_t position)
{
    const Operand *operand = &operands[position];
    if (instruction->kind != INSTRUCTION_ORDINARY)
        return reject(validator, "a renaming or PHI has no ties; drop the tie or add 'ordinary'");
    if (operand->tied >= instruction->operand_count || operands[operand->tied].tied != position ||
        !((operand->flags ^ operands[operand->tied].flags) & OPERAND_DEF))
        return reject(validator, "a tie must join one definition and one use");
    const Operand *other = &operands[operand->tied];
    if (operand->lane_count != other->lane_count ||
        file_of(validator, operand) != file_of(validator, other))
        return reject(validator, "tied operands need the same register file and lane count");
    if ((operand->flags ^ other->flags) & OPERAND_MEMORY)
        return reject(validator, "tied operands may both be in memory, or neither");
    return true;
}

static bool check_memory(Validator *validator, const Instruction *instruction,
                         const Operand *operand)
{
    if (instruction->kind != INSTRUCTION_ORDINARY ||
        operand->flags & (OPERAND_PHYSICAL | OPERAND_PRIMED))
        return reject(
            validator,
            "only a virtual, unprimed operand of an ordinary instruction can be in memory");
    return true;
}

/* `operands` are the instruction's, in any of its forms. */
static bool check_operands(Validator *validator, const Instruction *instruction,
                           const Operand *operands)
{
    for (uint32_t o = 0; o < instruction->operand_count; o++) {
        const Operand *operand = &operands[o];
        validator->fault->operand = instruction->first_operand + o;
        if (!(operand->flags & OPERAND_PHYSICAL ? check_physical(validator, operand)
                                                : check_virtual(validator, instruction, operand)))
            return false;
        if (operand->flags & OPERAND_EARLY_CLOBBER && !(operand->flags & OPERAND_DEF))
            return reject(validator, "only a definition can be early-clobber");
        if (operand->flags & OPERAND_MEMORY && !check_memory(validator, instruction, operand))
            return false;
    }
    for (uint32_t o = instruction->operand_count; o--;) {
        validator->fault->operand = instruction->first_operand + o;
        if (operands[o].tied != NOT_TIED && !check_tie(validator, instruction, operands, o))
            return false;
    }
    validator->fault->operand = NONE;
    return true;
}

/* What renamings and PHIs have in common. */
static bool check_renaming(Validator *validator, const Instruction *instruction)
{
    const Operand *operands = instruction_operands(validator->function, instruction);
    if (!instruction->operand_count)
        return reject(validator, "a renaming or PHI needs a definition");
    if (instruction->clobber != NO_CLOBBER ||
        instruction->flags & (INSTRUCTION_REMAT | INSTRUCTION_LIVE_INS))
        return reject(validator, "a renaming or PHI emits no code, so it has no clobber and is not "
                                 "rematerialized; add 'ordinary' before its opcode");
    for (uint32_t o = 0; o < instruction->operand_count; o++) {
        const Operand *operand = &operands[o];
        validator->fault->operand = instruction->first_operand + o;
        if (!(operand->flags & OPERAND_DEF) != (o > 0))
            return reject(validator, "a renaming or PHI has one definition, its first operand");
        if (operand_is_fixed_on(validator->target, operand, &validator->function->reserved))
            return reject(validator,
                          "$%s is reserved, so this is no renaming; write 'kept-copy %s'",
                          validator->target->registers[operand->reg].name, instruction->opcode);
        if (file_of(validator, operand) != file_of(validator, operands))
            return reject(validator, "a renaming or PHI stays in one register file; for a copy "
                                     "between files write 'kept-copy COPY'");
        if (o && instruction->kind == INSTRUCTION_RENAME &&
            operand->into_lane + operand->lane_count > operands->lane_count)
            return reject(validator, "this supplies lanes %u to %d, but the definition has only %u",
                          operand->into_lane, operand->into_lane + operand->lane_count - 1,
                          operands->lane_count);
    }
    validator->fault->operand = NONE;
    return true;
}

static bool check_phi(Validator *validator, const Block *block, const Instruction *instruction)
{
    const Function *function = validator->function;
    const Operand *operands = instruction_operands(function, instruction);
    if (instruction->operand_count - 1U != block->predecessor_count)
        return reject(validator, "this PHI has %d uses; it needs one for each of %u predecessors",
                      instruction->operand_count - 1, block->predecessor_count);
    uint32_t awaited = ++validator->stamp;
    for (uint32_t p = 0; p < block->predecessor_count; p++)
        validator->stamps[function->edges.items[block_incoming(function, block, p)].from] = awaited;
    for (uint32_t o = 1; o < instruction->operand_count; o++) {
        uint32_t from = operands[o].from_block;
        validator->fault->operand = instruction->first_operand + o;
        if (from >= function->blocks.count || validator->stamps[from] != awaited)
            return reject(validator, "bb.%u is no predecessor, or this PHI names it twice", from);
        validator->stamps[from] = 0;
        if (operands[o].lane_count != operands->lane_count)
            return reject(validator, "this use has %u lanes, but the PHI defines %u",
                          operands[o].lane_count, operands->lane_count);
    }
    validator->fault->operand = NONE;
    return true;
}

static uint32_t count_operands(const Validator *validator, const Instruction *instruction,
                               uint8_t flags)
{
    uint32_t count = 0;
    for (uint32_t o = 0; o < instruction->operand_count; o++)
        count += (instruction_operands(validator->function, instruction)[o].flags & flags) == flags;
    return count;
}

static bool check_ordinary(Validator *validator, const Instruction *instruction)
{
    const uint8_t physical_def = OPERAND_DEF | OPERAND_PHYSICAL;
    if (instruction->clobber != NO_CLOBBER &&
        instruction->clobber >= validator->function->clobbers.count)
        return reject(validator, "there is no clobber %u", instruction->clobber);
    if (instruction->flags & INSTRUCTION_REMAT &&
        (count_operands(validator, instruction, OPERAND_DEF) != 1 ||
         count_operands(validator, instruction, physical_def) ||
         instruction->clobber != NO_CLOBBER))
        return reject(validator, "a rematerializable instruction has one definition, a virtual "
                                 "one, and no clobber");
    if (!(instruction->flags & INSTRUCTION_LIVE_INS))
        return true;
    if (count_operands(validator, instruction, physical_def) != instruction->operand_count)
        return reject(validator, "live-ins are physical registers, such as $%s",
                      target_lane_name(validator->target, 0));
    if (~instruction->no_edit_before & target_file_mask(validator->target))
        return reject(validator, "no edit may go before the live-ins; mark them no-edit");
    return true;
}

static bool check_constraint(Validator *validator, const Operand *operand, Constraint constraint)
{
    const RegisterClass *classes = validator->target->classes;
    if (constraint.flags & ~OPERAND_CONSTRAINTS)
        return reject(validator, "a form cannot change what an operand reads or writes");
    if (constraint.cls < validator->target->class_count && !(operand->flags & OPERAND_PHYSICAL) &&
        classes[constraint.cls].width != classes[operand->cls].width)
        return reject(validator, "class %s is not as wide as the operand's class %s",
                      classes[constraint.cls].name, classes[operand->cls].name);
    return true;
}

static bool check_form(Validator *validator, const Instruction *instruction, uint32_t nth)
{
    const Function *function = validator->function;
    const Form *form = instruction_form(function, instruction, nth);
    if (!form->opcode ||
        (uint64_t)form->first_constraint + instruction->operand_count > function->constraints.count)
        return reject(validator, "it needs an opcode, and a constraint for each operand");
    if (abs(form->moves) > MAX_FORM_DIFFERENCE || abs(form->bytes) > MAX_FORM_DIFFERENCE)
        return reject(validator, "it may differ by at most %d moves or bytes", MAX_FORM_DIFFERENCE);
    validator->formed.count = 0;
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        validator->fault->operand = instruction->first_operand + n;
        if (!check_constraint(validator, &instruction_operands(function, instruction)[n],
                              function->constraints.items[form->first_constraint + n]))
            return false;
        vec_push(validator->scratch, &validator->formed,
                 operand_in_form(function, instruction, nth, n));
    }
    return check_operands(validator, instruction, validator->formed.items);
}

static bool check_forms(Validator *validator, const Instruction *instruction)
{
    if (instruction->kind != INSTRUCTION_ORDINARY || !instruction->operand_count ||
        instruction->flags & INSTRUCTION_LIVE_INS || instruction->operand_count > MAX_FORM_OPERANDS)
        return reject(validator, "only an ordinary instruction with 1 to %d registers has forms",
                      MAX_FORM_OPERANDS);
    if (instruction->form_count > MAX_FORMS ||
        (uint64_t)instruction->first_form + instruction->form_count >
            validator->function->forms.count)
        return reject(validator, "it has over %d forms, or some that the function lacks",
                      MAX_FORMS);
    for (uint32_t form = 1; form <= instruction->form_count; form++) {
        if (!check_form(validator, instruction, form)) {
            Diagnostic cause = validator->fault->cause;
            return reject(validator, "in form %u: %.400s", form, cause.text);
        }
    }
    return true;
}

static bool check_instruction(Validator *validator, const Block *block,
                              const Instruction *instruction)
{
    if (!instruction->opcode || instruction->kind > INSTRUCTION_PHI)
        return reject(validator, "an instruction needs an opcode and a kind");
    if (!check_operands(validator, instruction,
                        instruction_operands(validator->function, instruction)) ||
        (instruction->form_count && !check_forms(validator, instruction)))
        return false;
    if (instruction->kind == INSTRUCTION_ORDINARY)
        return check_ordinary(validator, instruction);
    return check_renaming(validator, instruction) &&
           (instruction->kind == INSTRUCTION_RENAME || check_phi(validator, block, instruction));
}

static bool check_block(Validator *validator, const Block *block)
{
    if (!is_frequency(block->frequency))
        return reject(validator, "a frequency must be from 0 to %g", MAX_FREQUENCY);
    bool at_start = true;
    for (uint32_t i = 0; i < block->instruction_count; i++) {
        validator->fault->instruction = block->first_instruction + i;
        const Instruction *instruction =
            &validator->function->instructions.items[block->first_instruction + i];
        bool leads =
            instruction->kind == INSTRUCTION_PHI || instruction->flags & INSTRUCTION_LIVE_INS;
        if (leads && !at_start)
            return reject(validator, "live-ins and PHIs come first in their block; move this up");
        at_start = leads;
        if (!check_instruction(validator, block, instruction))
            return false;
    }
    validator->fault->instruction = NONE;
    return true;
}

/* After this, blocks, instructions and operands can be walked safely. */
static bool check_numbering(Validator *validator)
{
    const Function *function = validator->function;
    if (!function->blocks.count)
        return reject(validator, "a function needs a block");
    uint64_t instructions = 0;
    uint64_t operands = 0;
    bool in_order = true;
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        in_order &= function->blocks.items[b].first_instruction == instructions;
        instructions += function->blocks.items[b].instruction_count;
    }
    for (uint32_t i = 0; i < function->instructions.count; i++) {
        in_order &= function->instructions.items[i].first_operand == operands;
        operands += function->instructions.items[i].operand_count;
    }
    if (!in_order || instructions != function->instructions.count ||
        operands != function->operands.count)
        return reject(validator, "instructions and operands must be numbered without gaps");
    for (uint32_t v = 0; v < function->virtuals.count; v++)
        if (function->virtuals.items[v].cls >= validator->target->class_count)
            return reject(validator, "virtual register %u has no class", v);
    return true;
}

bool function_has_no_fault(const Function *function, Arena *scratch, Fault *fault)
{
    fault->block = fault->edge = fault->instruction = fault->operand = NONE;
    ArenaMark mark = arena_mark(scratch);
    Validator validator = {.function = function,
                           .target = function->target,
                           .fault = fault,
                           .stamps = arena_zeros(scratch, uint32_t, function->blocks.count),
                           .scratch = scratch};
    bool valid = check_numbering(&validator) && check_edges(&validator);
    for (uint32_t b = 0; valid && b < function->blocks.count; b++) {
        fault->block = b;
        valid = check_block(&validator, &function->blocks.items[b]);
    }
    arena_rewind(scratch, mark);
    return valid;
}

bool function_validate(const Function *function, const char *path, Arena *scratch,
                       Diagnostic *diagnostic)
{
    Fault fault;
    if (function_has_no_fault(function, scratch, &fault))
        return true;
    if (fault.instruction == NONE)
        return diagnose(diagnostic, (SourcePlace){path, 0, 0}, "in function %.200s: %s",
                        function->name, fault.cause.text);
    const Instruction *instruction = &function->instructions.items[fault.instruction];
    char operand[32] = "";
    if (fault.operand != NONE)
        snprintf(operand, sizeof operand, ", operand %u",
                 fault.operand - instruction->first_operand);
    return diagnose(diagnostic, (SourcePlace){path, instruction->line, 0},
                    "in function %.200s, bb.%u, instruction %u (%.80s)%s: %s", function->name,
                    fault.block, fault.instruction, instruction->opcode ? instruction->opcode : "",
                    operand, fault.cause.text);
}
