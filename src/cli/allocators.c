#include "host/allocators.h"
#include "cli/catalogue.h"
#include "cli/command.h"
#include "cli/json_output.h"
#include "report/configuration.h"
#include "report/table.h"

typedef struct {
    const char *json;
} AllocatorsSettings;

static const Option OPTIONS[] = {
    {"json", 0, OPTION_PATH, offsetof(AllocatorsSettings, json), "FILE", NULL,
     "write the lists as JSON too; with -, instead of the text"},
    {0},
};

/* As an allocator's name would spell it. A list has commas between its items. */
static const char *spelling_of(const json_t *value, Arena *arena)
{
    if (json_is_boolean(value))
        return json_is_true(value) ? "on" : "off";
    if (json_is_number(value))
        return arena_printf(arena, "%.10g", json_number_value(value));
    const char *text = json_is_string(value) ? json_string_value(value) : "";
    for (size_t i = 0; i < json_array_size(value); i++)
        text = arena_printf(arena, "%s%s%s", text, i ? ", " : "",
                            json_string_value(json_array_get(value, i)));
    return text;
}

/* Each column is headed by the member that it shows. */
static void print_list(const char *title, const json_t *list, const char *const *columns,
                       Arena *arena)
{
    Table table = {.arena = arena, .title = title};
    table_add_columns(&table, columns);
    for (size_t i = 0; i < json_array_size(list); i++)
        for (uint32_t c = 0; c < table.columns.count; c++)
            table_add(&table, spelling_of(json_object_get(json_array_get(list, i),
                                                          table.columns.items[c].heading),
                                          arena));
    table_print(stdout, &table, TABLE_TEXT);
}

static void print_parameters(const json_t *parameters, Arena *arena)
{
    puts("Parameters, with their defaults");
    for (size_t p = 0; p < json_array_size(parameters); p++) {
        const json_t *item = json_array_get(parameters, p);
        printf("  %s=%s (%s)\n      %s\n      of %s\n", result_text(item, "name"),
               spelling_of(json_object_get(item, "default"), arena), result_text(item, "range"),
               result_text(item, "summary"), spelling_of(json_object_get(item, "of"), arena));
    }
}

static void print_catalogue(const json_t *catalogue, Arena *arena)
{
    print_list("Allocators; your own are ./NAME.so and exec:COMMAND",
               json_object_get(catalogue, "allocators"),
               (const char *[]){"<name", "<summary", NULL}, arena);
    print_list("Stages, each chosen as DECISION=NAME", json_object_get(catalogue, "stages"),
               (const char *[]){"<decision", "<name", "<summary", NULL}, arena);
    print_parameters(json_object_get(catalogue, "parameters"), arena);
}

static void print_configuration(const Allocator *allocator, Arena *arena)
{
    Table table = {.arena = arena, .title = allocator->name};
    table_add_columns(&table, (const char *[]){"<parameter", "<value", "<summary", NULL});
    for (uint32_t s = 0; s < allocator->configuration.all.count; s++) {
        Setting setting = allocator->configuration.all.items[s];
        table_add(&table, setting.parameter->name);
        table_add(&table, setting_text(setting, arena));
        table_add(&table, setting.parameter->summary);
    }
    if (table.cells.count)
        table_print(stdout, &table, TABLE_TEXT);
    else
        printf("%s has no parameters\n", text_escape(allocator->name, TABLE_TEXT, arena));
}

static bool describe(Strings names, bool prints, json_t *document, Arena *arena,
                     Diagnostic *diagnostic)
{
    for (uint32_t n = 0; n < names.count; n++) {
        Allocator allocator = {.name = names.items[n]};
        if (!allocator_is_llvms(allocator.name) &&
            !host_find_allocator(names.items[n], arena, &allocator, diagnostic))
            return false;
        json_object_set_new(document, allocator.name,
                            configuration_to_json(&allocator.configuration));
        if (prints)
            print_configuration(&allocator, arena);
    }
    return true;
}

static ExitStatus run(void *data, Strings operands, Arena *arena)
{
    const AllocatorsSettings *settings = data;
    bool prints = json_leaves_stdout(settings->json);
    json_t *document = operands.count ? json_object() : catalogue_make(arena);
    if (prints && !operands.count)
        print_catalogue(document, arena);
    FileUses *files = file_uses_new(arena);
    Diagnostic diagnostic;
    Output output;
    bool done =
        describe(operands, prints, document, arena, &diagnostic) &&
        (!settings->json || (file_uses_read_all(files, operands, &diagnostic) &&
                             output_open(&output, settings->json, files, arena, &diagnostic) &&
                             output_commit_json(&output, document, &diagnostic)));
    json_decref(document);
    return done ? EXIT_FINE : fail(&diagnostic);
}

const Command allocators_command = {
    .name = "allocators",
    .summary = "list the allocators, their stages and their parameters",
    .operands = "[ALLOCATOR...]",
    .description =
        "Lists all that can stand in an allocator's name. Settings follow the name after colons, "
        "as in "
        "greedy:spill=furthest-use:no-remat. A setting that the chosen stages would ignore is "
        "refused.\n"
        "Given allocators, it shows the value of each parameter that is in force in them.",
    .examples = "ralab allocators\nralab allocators linear-scan greedy:spill=furthest-use",
    .max_operands = NONE,
    .settings_size = sizeof(AllocatorsSettings),
    .groups = {{OPTIONS, 0}},
    .run = run,
};
