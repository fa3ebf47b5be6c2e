#include "support/toy.h"

static const char TARGET[] =
    "{\"ralab_target\": 1, \"name\": \"toy\",\n"
    " \"files\": [{\"name\": \"gpr\", \"lanes\": 8}, {\"name\": \"vec\", \"lanes\": 8},\n"
    "  {\"name\": \"half\", \"lanes\": 4, \"lanes_per_native\": 2, \"partial_move_scale\": 2,\n"
    "   \"spills_are_moves\": true, \"sets_occupancy\": true}],\n"
    " \"registers\": [\n"
    "  {\"name\": \"w{0}\", \"count\": 8, \"file\": \"gpr\", \"width\": 4},\n"
    "  {\"name\": \"r{0}\", \"count\": 8, \"file\": \"gpr\", \"width\": 8},\n"
    "  {\"name\": \"v{0}\", \"count\": 8, \"file\": \"vec\", \"width\": 16},\n"
    "  {\"name\": \"p{0}\", \"count\": 4, \"file\": \"vec\", \"width\": 16, \"lanes\": 2, "
    "\"step\": 2},\n"
    "  {\"name\": \"a{0}\", \"count\": 2, \"file\": \"vec\", \"width\": 16, \"lanes\": 4, "
    "\"step\": 4},\n"
    "  {\"name\": \"h{0}\", \"count\": 4, \"file\": \"half\", \"width\": 2},\n"
    "  {\"name\": \"n{0}\", \"count\": 2, \"file\": \"half\", \"width\": 2, \"lanes\": 2, "
    "\"step\": 2}],\n"
    " \"classes\": [\n"
    "  {\"name\": \"word\", \"members\": [\"w0..w7\"]},\n"
    "  {\"name\": \"gpr\", \"members\": [\"r0..r7\"],\n"
    "   \"subregisters\": [{\"name\": \"low\", \"class\": \"word\"}]},\n"
    "  {\"name\": \"first\", \"members\": [\"r0..r1\"]},\n"
    "  {\"name\": \"vec\", \"members\": [\"v0..v7\"]},\n"
    "  {\"name\": \"pair\", \"members\": [\"p0..p3\"],\n"
    "   \"subregisters\": [{\"name\": \"sub{0}\", \"count\": 2, \"class\": \"vec\"}]},\n"
    "  {\"name\": \"acc\", \"members\": [\"a0..a1\"]},\n"
    "  {\"name\": \"native\", \"members\": [\"n0..n1\"]}],\n"
    " \"reserved\": [\"r7\"], \"callee_saved\": [\"r5\", \"r6\"],\n"
    " \"clobbers\": [{\"name\": \"call\", \"keeps\": [\"r5\"], \"keeps_bytes\": {\"4\": "
    "[\"r6\"]}}]}";

ModuleEntry toy_allocated(const char *body)
{
    return module_of_text(arena_printf(test_arena(),
                                       "ralab 1\ntarget %s\nfunction f allocated {\n%s}\n", TARGET,
                                       body))
        .items[0];
}
