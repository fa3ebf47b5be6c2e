/* A processor's registers, as data.
 *
 * A file is a run of lanes among which values can be moved. A register is an ordered list of lanes
 * of one file, seen at a width: w0 and x0 are one lane at two widths, and q31_q0 is two lanes. A
 * class is a set of registers with the same number of lanes and the same width.
 *
 * Whoever builds a target fills the fields above each "Derived" line and calls target_finish.
 * After that it is read-only and may be shared between threads.
 */
#pragma once

#include "support/diagnostic.h"
#include "support/vec.h"
#include "target/lane_set.h"

typedef uint16_t RegId;
typedef uint16_t ClassId;
typedef uint8_t FileId;
typedef uint8_t FileMask; /* bit f stands for file f */

enum {
    NO_REG = UINT16_MAX,
    NO_CLASS = UINT16_MAX,
    NO_FILE = UINT8_MAX,
    MAX_FILES = 8,
    ALL_FILES = 0xff,
    MAX_FILE_LANES = 1024,
    MAX_REGISTER_LANES = 64,
    MAX_LANE_LISTS = 256,
    MAX_CLASS_SHAPES = 64,
    MAX_TARGET_SHAPES = 16384,
    KEEPS_ALL = UINT8_MAX /* wider than any width */
};

/* The waves of a GPU share a pool of native registers, and each takes whole granules of it. */
typedef struct {
    uint16_t pool; /* 0 if not known */
    uint16_t granule, max_waves;
} WaveBudget;

typedef struct {
    const char *name;
    LaneId first_lane;
    uint16_t lane_count;
    /* Costs count native registers, which are aligned runs of this many lanes from `first_lane`:
     * 2 where halves are lanes, 4 for a condition field of four bits, else 1. */
    uint8_t lanes_per_native;
    bool spills_are_moves; /* its slots are lanes of another file, as for SGPRs */
    bool sets_occupancy;   /* the highest lane in use limits how many threads run */
    WaveBudget waves;
    /* Factors on the cost weights, for each native register; 1 is ordinary. */
    double move_scale, partial_move_scale, spill_scale, reload_scale;
    const LaneId *order; /* all its lanes, the most preferred first; NULL becomes ascending */
} RegisterFile;

typedef struct {
    const char *name;
    const LaneId *lanes;
    uint8_t lane_count;
    /* Bytes of each lane. Only the order matters: a scalable register is wider than its fixed part.
     */
    uint8_t width;
    /* Derived */
    FileId file;
    uint8_t natives;      /* how many native registers it touches */
    ClassId widest_class; /* the class with the most members among those that have it, or none */
} Register;

/* Lanes [first_lane, first_lane + lane count of `cls`) of a class's registers. */
typedef struct {
    const char *name;
    uint8_t first_lane;
    ClassId cls;
} Subregister;

/* The members of a class whose lanes lie at the same distances from their first lane. An aligned
 * class has one shape; a wrapping or strided-or-contiguous class has several. */
typedef struct {
    const int16_t *offsets; /* one for each lane; offsets[0] is 0 */
    bool consecutive;
    uint16_t member_count;
    LaneSet bases;
    const RegId *at_base; /* by lane - the file's first lane; NO_REG where `bases` has no bit */
} Shape;

typedef struct {
    const char *name;
    const RegId *members;
    uint16_t member_count;
    const Subregister *subregisters;
    uint16_t subregister_count;
    /* Derived */
    FileId file;
    uint8_t lane_count, width;
    const Shape *shapes; /* the one with the most members first */
    uint16_t shape_count;
} RegisterClass;

/* What an instruction, usually a call, does to the lanes that it does not define. */
typedef struct {
    const char *name;
    const uint8_t *keeps; /* by lane: the widest value that survives; 0 for none, or KEEPS_ALL */
} Clobber;

typedef struct TargetIndex TargetIndex;

typedef struct Target {
    const char *name;      /* as a .ra file names it: "gfx1100-halves" */
    const char *processor; /* as reports group it: "gfx1100" */
    RegisterFile files[MAX_FILES];
    uint8_t file_count;
    uint16_t lane_count;
    /* Every lane is the only lane of some register, and the lanes of a file offer the same widths.
     * Registers with the same lanes and width are listed with the one that edits should use first.
     */
    Register *registers;
    uint16_t register_count;
    RegisterClass *classes;
    uint16_t class_count;
    const Clobber *clobbers;
    uint16_t clobber_count;
    LaneSet reserved, callee_saved; /* the defaults for functions */
    /* Derived */
    uint16_t listed_count; /* the registers after these are lane lists; see target_add_lane_list */
    const struct Target *builtin; /* the built-in target that this is or is a copy of, or NULL */
    const FileId *lane_file;
    const TargetIndex *index;
} Target;

/* Checks the invariants above and computes the derived fields. */
bool target_finish(Target *target, Arena *arena, SourcePlace place, Diagnostic *diagnostic);

static inline FileMask target_file_mask(const Target *target)
{
    return (FileMask)((1U << target->file_count) - 1);
}

FileId target_find_file(const Target *target, const char *name, size_t length);
RegId target_find_register(const Target *target, const char *name, size_t length);
ClassId target_find_class(const Target *target, const char *name, size_t length);

/* The narrowest register of at least `width` on the consecutive lanes [base, base + lane_count), or
 * NO_REG. Allocators call it for each edit, so it takes a few steps and no hashing of names. */
RegId target_register_at(const Target *target, LaneId base, uint32_t lane_count, uint32_t width);

RegId target_widest_register_at(const Target *target, LaneId base, uint32_t lane_count);

/* The name of the lane's widest register of one lane. */
const char *target_lane_name(const Target *target, LaneId lane);

bool class_has_register(const Target *target, ClassId cls, RegId reg);

/* The member of `cls` on exactly these lanes, or NO_REG. */
RegId class_register_on(const Target *target, ClassId cls, const LaneId *lanes);

/* The member of `cls` on consecutive lanes from `base`, if its first shape has one; else NO_REG. */
static inline RegId class_register_at(const Target *target, ClassId cls, LaneId base)
{
    const RegisterClass *members = &target->classes[cls];
    return members->shapes[0].consecutive
               ? members->shapes[0].at_base[base - target->files[members->file].first_lane]
               : (RegId)NO_REG;
}

/* A copy that shares the target's tables, and has room for MAX_LANE_LISTS more registers. */
Target *target_extensible_copy(const Target *target, Arena *arena);

/* The register on exactly these lanes at this width. If the copy has none, it gains one in no
 * class, named like "[v0, v2]", so that a misaligned or scattered tuple can be shown to the
 * checker. NO_REG if the copy is full, or the lanes repeat or lie in several files. */
RegId target_add_lane_list(Target *copy, const LaneId *lanes, uint32_t lane_count, uint32_t width,
                           Arena *arena);

/* Whether they agree in files, registers and classes, so that ids mean the same in both. Names of
 * targets, lane lists, and what each function states for itself may differ. */
bool targets_share_registers(const Target *a, const Target *b);

/* The same, and also in names, clobbers, and reserved and callee-saved lanes. */
bool targets_equal(const Target *a, const Target *b);
