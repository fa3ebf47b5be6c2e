#include "support/inspect.h"

#include "constraints/edit.h"
#include "support/format.h"
#include "support/toy.h"

#include <math.h>

const Function *function_on(const char *target, const char *body)
{
    return function_of_text(
        arena_printf(test_arena(), "ralab 1\ntarget %s\nfunction f {\n%s}\n", target, body));
}

const Function *toy_function(const char *body)
{
    Function *function = arena_array(test_arena(), Function, 1);
    *function = toy_allocated(body).function;
    return function;
}

const Function *function_in_file(const char *path, const char *name)
{
    Module module = module_of_file(path);
    for (uint32_t f = 0; f < module.count; f++)
        if (!strcmp(module.items[f].function.name, name))
            return &module.items[f].function;
    cr_fatal("%s has no function %s", path, name);
    return NULL;
}

uint32_t operand_of(const Function *function, const char *opcode, uint32_t nth)
{
    for (uint32_t i = 0; i < function->instructions.count; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        if (!strcmp(instruction->opcode, opcode) && nth < instruction->operand_count)
            return instruction->first_operand + nth;
    }
    cr_fatal("no %s has an operand %u", opcode, nth);
    return NONE;
}

const Register *register_of(const Trial *trial, const char *opcode, uint32_t nth)
{
    const Function *function = trial->function;
    uint32_t operand = operand_of(function, opcode, nth);
    RegId reg = operand_register(&function->operands.items[operand],
                                 trial->outcome.allocation.registers[operand]);
    cr_assert(reg != NO_REG, "operand %u of %s has no register", nth, opcode);
    return &function->target->registers[reg];
}

Trial expect_cost(const char *allocator, const Function *function, double cost)
{
    Trial trial = allocate_function(allocator, function);
    if (fabs(trial.score.cost - cost) > 1e-6) {
        Module module = {&(ModuleEntry){*function, &trial.outcome.allocation}, 1, 1};
        cr_fail("%s costs %g, not %g:\n%s", allocator, trial.score.cost, cost,
                strstr(text_of_module(&module), "\nfunction"));
    }
    return trial;
}
