/* Proves that two programs with one flow graph, run side by side, read the same values.
 *
 * A variable is a cell of the code before allocation, and a location one of the code after. What is
 * known at the start of a block is a set of pairs: on every path, the variable is undefined or the
 * location holds its value. The sets start full and shrink, so a claim that fails once is false. */
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace ralab::audit
{

constexpr uint32_t NOWHERE = UINT32_MAX;

enum class Action : uint8_t {
    Define,       /* variable `a` and location `b` get one new value; either may be NOWHERE */
    Undefine,     /* variable `a` */
    CopyVariable, /* `a` from `b` */
    CopyLocation, /* `a` from `b` */
    Clobber,      /* the locations of list `a` */
    Expect,       /* claims that variable `a` is in location `b` */
    /* A repeat gives the result of each original whose inputs it has. An instruction that commutes
     * must have its inputs in one of several orders. */
    BeginMatch,
    Match,        /* variable `a` with location `b` */
    AddIfMatched, /* location `a` also holds what `b` does; both may be NOWHERE */
    ExpectMatch,  /* claims that an AddIfMatched took effect since the last such claim */
    Leave,        /* control may go to block `a` */
};

struct Step {
    Action action;
    uint32_t a, b;
    uint32_t origin; /* for the caller to explain a failure by */
};

struct Claims {
    std::vector<std::vector<Step>> blocks; /* all variables are undefined at the start of `entry` */
    std::vector<std::vector<uint32_t>> lists;
    uint32_t entry = 0;
    uint32_t cellCount = 0; /* bounds both variables and locations */
};

struct Refutation {
    Step claim;
    uint32_t writer; /* the origin of the location's last write, if that is in the same block */
};

std::optional<Refutation> refute(const Claims &claims);

} // namespace ralab::audit
