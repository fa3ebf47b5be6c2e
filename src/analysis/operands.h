/* What an operand asks for, whether it is virtual or physical. */
#pragma once

#include "ir/function.h"

static inline uint8_t operand_width(const Target *target, const Operand *operand)
{
    return operand->flags & OPERAND_PHYSICAL ? target->registers[operand->reg].width
                                             : target->classes[operand->cls].width;
}

static inline FileId operand_file(const Target *target, const Operand *operand)
{
    return operand->flags & OPERAND_PHYSICAL ? target->registers[operand->reg].file
                                             : target->classes[operand->cls].file;
}
