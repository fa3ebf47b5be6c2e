/* Lists are written an item to a line, so that no more than one item is ever held as JSON. */
#include "api/handles.h"
#include "api/json.h"

#include "analysis/describe.h"
#include "report/result.h"

enum {
    FORMAT_VERSION = 1,
    DUMP_FLAGS = JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(10)
};

typedef struct {
    RalabFunction *function;
    RalabInfo info;
    FILE *out;
    bool failed;
    const char **value_names;
    uint32_t *pressure[MAX_FILES];
    IndexVec *live_in, *live_out;
    /* For a whole problem only */
    const RalabGraph *graph;
    bool *class_matters, *register_matters;
    Arena arena;
} JsonWriter;

static json_t *number(uint32_t index)
{
    return index == RALAB_NONE ? json_null() : json_integer(index);
}

static json_t *numbers(const uint32_t *indices, uint32_t count)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < count; i++)
        json_array_append_new(list, number(indices[i]));
    return list;
}

static json_t *short_numbers(const uint16_t *indices, uint32_t count)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < count; i++)
        json_array_append_new(list, number(indices[i]));
    return list;
}

static json_t *files_of(const JsonWriter *writer, uint32_t mask)
{
    json_t *list = json_array();
    for (uint32_t f = 0; f < writer->info.file_count; f++)
        if (mask >> f & 1)
            json_array_append_new(list, number(f));
    return list;
}

static json_t *file_json(const JsonWriter *writer, uint32_t index)
{
    RalabFile file = ralab_file(writer->function, index);
    uint32_t peak = 0;
    for (uint32_t s = 0; s < writer->info.step_count; s++)
        peak = writer->pressure[index][s] > peak ? writer->pressure[index][s] : peak;
    json_t *order = json_array();
    for (uint32_t i = 0; i < file.lane_count; i++)
        if (!ralab_lane(writer->function, file.order[i]).reserved)
            json_array_append_new(order, number(file.order[i]));
    return json_pack("{ss so so sf sf sf}", "name", file.name, "max_pressure", number(peak),
                     "order", order, "move_cost", file.move_cost, "spill_cost", file.spill_cost,
                     "reload_cost", file.reload_cost);
}

static json_t *block_json(const JsonWriter *writer, uint32_t index)
{
    RalabBlock block = ralab_block(writer->function, index);
    const IndexVec *in = &writer->live_in[index];
    const IndexVec *out = &writer->live_out[index];
    return json_pack("{so? so so so sf so so}", "name", json_text(block.name), "first_step",
                     number(block.first_step), "step_count", number(block.step_count), "loop_depth",
                     number(block.loop_depth), "frequency", block.frequency, "live_in",
                     numbers(in->items, in->count), "live_out", numbers(out->items, out->count));
}

static json_t *edge_json(const JsonWriter *writer, uint32_t index)
{
    RalabEdge edge = ralab_edge(writer->function, index);
    return json_pack("{so so sf so}", "from", number(edge.from), "to", number(edge.to), "frequency",
                     edge.frequency, "editable", files_of(writer, edge.editable));
}

static json_t *step_json(const JsonWriter *writer, uint32_t index)
{
    RalabStep step = ralab_step(writer->function, index);
    const Liveness *liveness = writer->function->liveness;
    uint32_t instruction = liveness->steps[index].instruction;
    uint32_t clobber =
        step.keeps ? liveness->function->instructions.items[instruction].clobber : RALAB_NONE;
    json_t *pressure = json_array();
    for (uint32_t f = 0; f < writer->info.file_count; f++)
        json_array_append_new(pressure, number(writer->pressure[f][index]));
    return json_pack("{so? so so so so so so so so?}", "opcode", json_text(step.opcode),
                     "instruction", number(instruction), "block", number(step.block), "pressure",
                     pressure, "first_operand", number(step.first_operand), "operand_count",
                     number(step.operand_count), "editable", files_of(writer, step.editable),
                     "clobber", number(clobber), "remat_cost",
                     step.remat_cost < 0 ? NULL : json_real(step.remat_cost));
}

static json_t *use_json(RalabUse use)
{
    return json_pack("{so so so}", "step", number(use.step), "operand", number(use.operand),
                     "operand_lane", number(use.operand_lane));
}

static json_t *value_json(const JsonWriter *writer, uint32_t index)
{
    const RalabFunction *function = writer->function;
    RalabValue value = ralab_value(function, index);
    json_t *uses = json_array();
    json_t *intervals = json_array();
    json_t *arguments = json_array();
    for (uint32_t n = 0; n < value.use_count; n++)
        json_array_append_new(uses, use_json(ralab_use(function, index, n)));
    for (uint32_t n = 0; n < value.interval_count; n++) {
        RalabInterval live = ralab_interval(function, index, n);
        json_array_append_new(intervals, json_pack("[oo]", number(live.from), number(live.to)));
    }
    for (uint32_t n = 0; n < value.argument_count; n++) {
        RalabArgument argument = ralab_argument(function, index, n);
        json_array_append_new(arguments, json_pack("{so so}", "edge", number(argument.edge),
                                                   "value", number(argument.value)));
    }
    return json_pack(
        "{so so so so so sb so so so so}", "name", json_text(writer->value_names[index]), "file",
        number(value.file), "lane_count", number(value.lane_count), "width", number(value.width),
        "class", number(value.cls), "primed", value.primed, "intervals", intervals, "definition",
        use_json(ralab_definition(function, index)), "uses", uses, "arguments", arguments);
}

static json_t *lane_json(const JsonWriter *writer, uint32_t index)
{
    RalabLane lane = ralab_lane(writer->function, index);
    return json_pack("{ss so sb sb}", "name", lane.name, "file", number(lane.file), "reserved",
                     lane.reserved, "callee_saved", lane.callee_saved);
}

static json_t *register_json(const JsonWriter *writer, uint32_t index)
{
    RalabRegister reg = ralab_register(writer->function, index);
    if (reg.lane_count > 1 && !writer->register_matters[index])
        return json_null();
    return json_pack("{ss so so}", "name", reg.name, "lanes",
                     short_numbers(reg.lanes, reg.lane_count), "width", number(reg.width));
}

static json_t *class_json(const JsonWriter *writer, uint32_t index)
{
    RalabClass cls = ralab_class(writer->function, index);
    if (!writer->class_matters[index])
        return json_null();
    return json_pack("{ss so}", "name", cls.name, "members",
                     short_numbers(cls.members, cls.member_count));
}

static json_t *clobber_json(const JsonWriter *writer, uint32_t index)
{
    const uint8_t *keeps = writer->function->problem.function->clobbers.items[index].keeps;
    json_t *list = json_array();
    for (uint32_t lane = 0; lane < writer->info.lane_count; lane++)
        json_array_append_new(list, number(keeps[lane]));
    return list;
}

static json_t *operand_json(const JsonWriter *writer, uint32_t index)
{
    RalabOperand operand = ralab_operand(writer->function, index);
    if (!operand.values)
        return json_null();
    return json_pack("{so so so so sb sb sb}", "values",
                     numbers(operand.values, operand.lane_count), "class", number(operand.cls),
                     "fixed", number(operand.fixed), "tied", number(operand.tied), "def",
                     operand.def, "early_clobber", operand.early_clobber, "primed", operand.primed);
}

static json_t *constraint_json(RalabConstraint asked)
{
    return json_pack("{so so sb so?}", "class", number(asked.cls), "tied", number(asked.tied),
                     "early_clobber", asked.early_clobber, "memory_cost",
                     asked.memory_cost < 0 ? NULL : json_real(asked.memory_cost));
}

static json_t *forms_json(const JsonWriter *writer, uint32_t index)
{
    const RalabFunction *function = writer->function;
    uint32_t instruction = function->liveness->steps[index].instruction;
    if (instruction == NONE ||
        !instruction_has_choice(function->written,
                                &function->written->instructions.items[instruction]))
        return json_null();
    RalabStep step = ralab_step(function, index);
    json_t *forms = json_array();
    for (uint32_t f = 0; f < ralab_form_count(function, index); f++) {
        RalabForm form = ralab_form(function, index, f);
        json_t *operands = json_array();
        for (uint32_t n = 0; n < step.operand_count; n++)
            json_array_append_new(
                operands, constraint_json(ralab_constraint(function, step.first_operand + n, f)));
        json_array_append_new(forms, json_pack("{so sf si sb so}", "opcode", json_text(form.opcode),
                                               "cost", form.cost, "bytes", form.bytes, "suggested",
                                               f == ralab_suggested_form(function, index),
                                               "operands", operands));
    }
    return forms;
}

static json_t *neighbours_json(const JsonWriter *writer, uint32_t value)
{
    const uint32_t *first = writer->graph->first_neighbour + value;
    return numbers(writer->graph->neighbours + first[0], first[1] - first[0]);
}

static json_t *affinity_json(const JsonWriter *writer, uint32_t index)
{
    const RalabAffinity *affinity = &writer->graph->affinities[index];
    return json_pack("{so so si ss sf}", "a", number(affinity->a), "b", number(affinity->b),
                     "offset", affinity->offset, "kind",
                     describe_affinity_kind((AffinityKind)affinity->kind), "frequency",
                     affinity->frequency);
}

static void write_json(JsonWriter *writer, json_t *json, size_t flags)
{
    writer->failed |= !json_print(writer->out, json, DUMP_FLAGS | flags) || ferror(writer->out);
    json_decref(json);
}

static void write_list(JsonWriter *writer, const char *key, uint32_t count,
                       json_t *(*item)(const JsonWriter *, uint32_t))
{
    fprintf(writer->out, ",\n\"%s\":[", key);
    for (uint32_t i = 0; i < count; i++) {
        fputs(i ? ",\n" : "\n", writer->out);
        write_json(writer, item(writer, i), 0);
    }
    fputs("]", writer->out);
}

static void find_live_sets(JsonWriter *writer, const Liveness *liveness)
{
    writer->live_in = arena_zeros(&writer->arena, IndexVec, writer->info.block_count);
    writer->live_out = arena_zeros(&writer->arena, IndexVec, writer->info.block_count);
    for (uint32_t i = 0; i < liveness->first_interval[liveness->value_count]; i++) {
        const Interval *live = &liveness->intervals[i];
        uint32_t block = block_of_point(liveness, live->from);
        if (live->from == block_start(liveness, block))
            vec_push(&writer->arena, &writer->live_in[block], live->value);
        if (live->to == block_end(liveness, block))
            vec_push(&writer->arena, &writer->live_out[block], live->value);
    }
}

static void write_liveness(JsonWriter *writer)
{
    const Liveness *liveness = writer->function->liveness;
    const RalabInfo *info = &writer->info;
    writer->value_names = describe_value_names(liveness, &writer->arena);
    for (uint32_t f = 0; f < info->file_count; f++)
        writer->pressure[f] = describe_pressure(liveness, (FileId)f, &writer->arena);
    find_live_sets(writer, liveness);
    write_json(writer,
               json_pack("{si so so? so}", "version", FORMAT_VERSION, "function",
                         json_text(info->name), "phase", json_text(info->phase), "target",
                         json_text(info->target)),
               JSON_EMBED);
    write_list(writer, "files", info->file_count, file_json);
    write_list(writer, "blocks", info->block_count, block_json);
    write_list(writer, "edges", info->edge_count, edge_json);
    write_list(writer, "steps", info->step_count, step_json);
    write_list(writer, "values", info->value_count, value_json);
}

static void note_class(JsonWriter *writer, uint32_t index)
{
    if (index == RALAB_NONE || writer->class_matters[index])
        return;
    writer->class_matters[index] = true;
    RalabClass cls = ralab_class(writer->function, index);
    for (uint32_t m = 0; m < cls.member_count; m++)
        writer->register_matters[cls.members[m]] = true;
}

/* A GPU has thousands of tuples, and a function uses few of their classes. */
static void find_what_matters(JsonWriter *writer)
{
    writer->class_matters = arena_zeros(&writer->arena, bool, writer->info.class_count);
    writer->register_matters = arena_zeros(&writer->arena, bool, writer->info.register_count);
    for (uint32_t o = 0; o < writer->info.operand_count; o++) {
        RalabOperand operand = ralab_operand(writer->function, o);
        if (operand.values)
            note_class(writer, operand.cls);
        if (operand.values && operand.fixed != RALAB_NONE)
            writer->register_matters[operand.fixed] = true;
    }
    const Function *written = writer->function->written;
    for (uint32_t s = 0; written->forms.count && s < writer->info.step_count; s++) {
        RalabStep step = ralab_step(writer->function, s);
        for (uint32_t f = 0; f < ralab_form_count(writer->function, s); f++)
            for (uint32_t n = 0; n < step.operand_count; n++)
                note_class(writer,
                           ralab_constraint(writer->function, step.first_operand + n, f).cls);
    }
    for (uint32_t v = 0; v < writer->info.value_count; v++)
        note_class(writer, ralab_value(writer->function, v).cls);
}

static void write_constraints(JsonWriter *writer)
{
    const RalabInfo *info = &writer->info;
    find_what_matters(writer);
    fputs(",\n", writer->out);
    write_json(writer, json_pack("{sf}", "time_limit", info->time_limit), JSON_EMBED);
    write_list(writer, "lanes", info->lane_count, lane_json);
    write_list(writer, "registers", info->register_count, register_json);
    write_list(writer, "classes", info->class_count, class_json);
    write_list(writer, "clobbers", writer->function->problem.function->clobbers.count,
               clobber_json);
    write_list(writer, "operands", info->operand_count, operand_json);
    write_list(writer, "forms", info->step_count, forms_json);
    write_list(writer, "neighbours", info->value_count, neighbours_json);
    write_list(writer, "affinities", writer->graph->affinity_count, affinity_json);
}

static bool write_within_memory(JsonWriter *writer)
{
    jmp_buf exhausted;
    writer->arena.on_exhausted = &exhausted;
    if (setjmp(exhausted))
        return false;
    fputs("{", writer->out);
    write_liveness(writer);
    if (writer->graph)
        write_constraints(writer);
    fputs("}\n", writer->out);
    return !writer->failed;
}

static bool write_document(RalabFunction *function, const RalabGraph *graph, FILE *out)
{
    JsonWriter writer = {
        .function = function, .info = ralab_info(function), .out = out, .graph = graph};
    bool written = write_within_memory(&writer);
    arena_free(&writer.arena);
    return written;
}

bool api_write_liveness(RalabFunction *function, FILE *out)
{
    return write_document(function, NULL, out);
}

bool api_write_problem(RalabFunction *function, FILE *out)
{
    const RalabGraph *graph = ralab_graph(function);
    return graph && write_document(function, graph, out);
}
