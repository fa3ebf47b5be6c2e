/* What can be set in an allocator's name, as in "greedy:spill=furthest-use:no-remat:rare-call=0.1".
 *
 * Parameters form a tree. An allocator lists some; one of kind PARAMETER_STAGE picks a stage, which
 * lists more. Only those that this reaches are in force, and setting another is an error.
 */
#pragma once

#include "support/diagnostic.h"
#include "support/vec.h"

typedef enum {
    PARAMETER_SWITCH,  /* NAME=on or NAME=off; "NAME" and "no-NAME" are short for those */
    PARAMETER_NUMBER,  /* within [least, most] */
    PARAMETER_INTEGER, /* likewise */
    PARAMETER_STAGE,   /* one of `choices`, by default the first; "no-NAME" is NAME=none */
} ParameterKind;

typedef struct Stage Stage;

/* A constant, which is known by its address. It is defined beside the code that reads it. */
typedef struct {
    const char *name, *summary;
    ParameterKind kind;
    double initial, least, most; /* a switch is 1 if on, and a stage is its place in `choices` */
    const Stage *const *choices; /* ends with NULL */
} Parameter;

/* One way of making one decision. See stages.h for what each kind takes and gives. */
struct Stage {
    const char *name, *summary;
    const Parameter *const *parameters; /* NULL, or ends with NULL */
};

#define SWITCH_PARAMETER(name, summary) {name, summary, PARAMETER_SWITCH, 1, 0, 1, NULL}
#define NUMBER_PARAMETER(name, initial, least, most, summary)                                      \
    {name, summary, PARAMETER_NUMBER, initial, least, most, NULL}
#define INTEGER_PARAMETER(name, initial, least, most, summary)                                     \
    {name, summary, PARAMETER_INTEGER, initial, least, most, NULL}
#define PARAMETERS(...) ((const Parameter *const[]){__VA_ARGS__, NULL})
#define STAGES(...) ((const Stage *const[]){__VA_ARGS__, NULL})

typedef struct {
    const Parameter *parameter;
    double value;
} Setting;

/* All zeros leaves every parameter at its initial value. */
typedef struct {
    VEC(Setting) all;     /* those in force, each stage followed by its own */
    VEC(Setting) changed; /* those of them that differ from their initial value */
} Configuration;

/* Sets the parameters by `recipe` and then by what follows the first colon of `name`. Both are
 * settings joined by colons. `recipe` may be NULL, and what it sets need not be in force. */
bool configuration_parse(const Parameter *const *parameters, const char *recipe, const char *name,
                         Arena *arena, Configuration *configuration, Diagnostic *diagnostic);

bool parameter_is_in_force(const Configuration *configuration, const Parameter *parameter);

/* Few settings are ever changed, so this is quick enough for inner loops. */
static inline double parameter_value(const Configuration *configuration, const Parameter *parameter)
{
    for (uint32_t s = 0; s < configuration->changed.count; s++)
        if (configuration->changed.items[s].parameter == parameter)
            return configuration->changed.items[s].value;
    return parameter->initial;
}

static inline bool parameter_is_on(const Configuration *configuration, const Parameter *parameter)
{
    return parameter_value(configuration, parameter) != 0;
}

static inline uint32_t parameter_integer(const Configuration *configuration,
                                         const Parameter *parameter)
{
    return (uint32_t)parameter_value(configuration, parameter);
}

static inline const Stage *parameter_stage(const Configuration *configuration,
                                           const Parameter *parameter)
{
    return parameter->choices[parameter_integer(configuration, parameter)];
}

/* The value as a name would spell it: "on", "0.25" or "furthest-use". */
const char *setting_text(Setting setting, Arena *arena);

/* What the parameter accepts: "on or off", "a number from 0 to 1" or its stages' names. */
const char *parameter_range_text(const Parameter *parameter, Arena *arena);

/* For a switch that only some stages have. */
static inline bool parameter_is_wanted(const Configuration *configuration,
                                       const Parameter *parameter)
{
    return parameter_is_in_force(configuration, parameter) &&
           parameter_is_on(configuration, parameter);
}
