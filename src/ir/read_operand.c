/* %name.subregister:class@$register(ATTRIBUTES) */
#include "ir/reader.h"

/* Those that start like `name`, or else the first ones. */
static const char *similar_classes(Reader *reader, Token name)
{
    enum {
        MOST_SHOWN = 12
    };
    const Target *target = reader->target;
    for (size_t prefix = name.length < 8 ? name.length : 8;; prefix--) {
        const char *names = NULL;
        uint32_t shown = 0;
        for (uint32_t c = 0; c < target->class_count && shown < MOST_SHOWN; c++) {
            const char *cls = target->classes[c].name;
            if (strncasecmp(cls, name.text, prefix) == 0)
                names = shown++ ? arena_printf(&reader->scratch, "%s, %s", names, cls) : cls;
        }
        if (names || !prefix)
            return names ? names : "none";
    }
}

ClassId read_class(Reader *reader)
{
    Mark start = reader_mark(reader);
    Token name = lexer_name(&reader->lexer, "a class");
    ClassId cls = target_find_class(reader->target, name.text, name.length);
    if (cls == NO_CLASS)
        refuse_at(reader, start, "target %s has no class '%.*s' (the nearest: %s)",
                  reader->target->name, TOKEN_TEXT(name), similar_classes(reader, name));
    return cls;
}

void read_virtual_class(Reader *reader, uint32_t virtual)
{
    Mark start = reader_mark(reader);
    ClassId cls = read_class(reader);
    ClassId *own = &reader->draft.function.virtuals.items[virtual].cls;
    if (*own != NO_CLASS && *own != cls)
        refuse_at(reader, start,
                  "this register has class %s already; for one operand, write (class %s) after it",
                  reader->target->classes[*own].name, reader->target->classes[cls].name);
    *own = cls;
}

static void read_lanes(Lexer *lexer, Operand *operand)
{
    const char *start = lexer->at;
    uint32_t first = lexer_number(lexer, "a lane", MAX_REGISTER_LANES - 1);
    uint32_t last = lexer_take_text(lexer, "..")
                        ? lexer_number(lexer, "a lane", MAX_REGISTER_LANES - 1)
                        : first;
    if (last < first)
        lexer_refuse(lexer, start, "lanes are written from the lowest to the highest");
    lexer_expect(lexer, "]");
    operand->first_lane = (uint8_t)first;
    operand->lane_count = (uint8_t)(last - first + 1);
}

static void read_virtual_operand(Reader *reader, Operand *operand, OperandText *text)
{
    Lexer *lexer = &reader->lexer;
    operand->reg = read_virtual(reader);
    if (lexer_take(lexer, '.')) {
        text->subregister = reader_mark(reader);
        lexer_name(lexer, "a subregister");
    } else if (lexer_take(lexer, '[')) {
        read_lanes(lexer, operand);
        text->has_lanes = true;
    }
    if (!lexer_sees(lexer, "::") && lexer_take(lexer, ':'))
        read_virtual_class(reader, operand->reg);
}

static void read_attribute(Reader *reader, const Instruction *instruction, Operand *operand,
                           OperandText *text)
{
    Lexer *lexer = &reader->lexer;
    bool is_use = !(operand->flags & OPERAND_DEF);
    if (is_use && lexer_take_keyword(lexer, "tied-def")) {
        operand->tied = (uint16_t)lexer_number(lexer, "an operand's position", NOT_TIED - 1);
    } else if (is_use && instruction->kind == INSTRUCTION_RENAME &&
               lexer_take_keyword(lexer, "into")) {
        operand->into_lane = (uint8_t)lexer_number(lexer, "a lane", MAX_REGISTER_LANES - 1);
    } else if (lexer_take_keyword(lexer, "class")) {
        operand->cls = read_class(reader);
    } else if (lexer_take_keyword(lexer, "no-class")) {
        text->has_no_class = true;
    } else {
        lexer_expected(lexer, "'class', or on a use 'tied-def', or in a renaming 'into'");
    }
}

void read_register_operand(Reader *reader, Mark start, uint8_t flags)
{
    FunctionDraft *draft = &reader->draft;
    Lexer *lexer = &reader->lexer;
    Instruction *instruction = &draft->function.instructions.items[draft->instructions.count - 1];
    reader_limit(reader, draft->operands.count, MAX_OPERANDS, "operands");
    reader_limit(reader, instruction->operand_count++, MAX_INSTRUCTION_OPERANDS,
                 "operands in one instruction");
    Operand *operand = vec_add(&reader->scratch, &draft->function.operands);
    OperandText *text = vec_add(&reader->scratch, &draft->operands);
    *operand = (Operand){.cls = NO_CLASS, .tied = NOT_TIED, .flags = flags};
    *text = (OperandText){.start = start};
    if (lexer_peek(lexer) == '$') {
        operand->flags |= OPERAND_PHYSICAL;
        operand->reg = read_physical(reader);
        operand->lane_count = reader->target->registers[operand->reg].lane_count;
    } else {
        read_virtual_operand(reader, operand, text);
    }
    if (lexer_take(lexer, '@')) {
        require_allocated(reader, start);
        text->has_slot = lexer_sees(lexer, "slot.");
        text->slot = text->has_slot ? read_slot(reader) : NONE;
        text->reg = text->has_slot ? NO_REG : read_assigned(reader);
        text->has_register = true;
    }
    if (lexer_take(lexer, '(')) {
        do
            read_attribute(reader, instruction, operand, text);
        while (lexer_take(lexer, ','));
        lexer_expect(lexer, ")");
    }
}

static const Subregister *resolve_subregister(Reader *reader, Mark mark, ClassId id)
{
    enum {
        MOST_SHOWN = 16
    };
    Token name = lexer_name(reader_return_to(reader, mark), "a subregister");
    if (id == NO_CLASS)
        refuse_at(reader, mark, "a subregister needs a register with a class; use (into LANE)");
    const RegisterClass *cls = &reader->target->classes[id];
    for (uint32_t s = 0; s < cls->subregister_count; s++)
        if (name_is(cls->subregisters[s].name, name.text, name.length))
            return &cls->subregisters[s];
    const char *names = cls->subregister_count ? cls->subregisters[0].name : "none";
    for (uint32_t s = 1; s < cls->subregister_count && s <= MOST_SHOWN; s++)
        names = arena_printf(&reader->scratch, "%s, %s", names,
                             s < MOST_SHOWN ? cls->subregisters[s].name : "...");
    refuse_at(reader, mark, "'%.*s' is not a subregister of class %s (it has %s)", TOKEN_TEXT(name),
              cls->name, names);
}

static void resolve_lanes(Reader *reader, Operand *operand, const OperandText *text)
{
    bool physical = operand->flags & OPERAND_PHYSICAL;
    ClassId cls = physical ? NO_CLASS : reader->draft.function.virtuals.items[operand->reg].cls;
    if (text->subregister) {
        const Subregister *sub = resolve_subregister(reader, text->subregister, cls);
        operand->first_lane = sub->first_lane;
        cls = sub->cls;
    } else if (physical || text->has_lanes) {
        return;
    }
    operand->lane_count = reader->target->classes[cls].lane_count;
    if (operand->cls == NO_CLASS && !text->has_no_class)
        operand->cls = cls;
}

static void resolve_tag(Reader *reader, const Instruction *instruction, Operand *use,
                        const OperandText *text)
{
    if (instruction->kind == INSTRUCTION_PHI) {
        if (!text->tag)
            refuse_at(reader, text->start, "in a PHI, each use is followed by its block");
        use->from_block = resolve_block_reference(reader, text->tag);
    } else if (text->tag) {
        const Operand *definition = instruction_operands(&reader->draft.function, instruction);
        const Subregister *sub =
            resolve_subregister(reader, text->tag, class_of_parts(reader->target, definition));
        uint32_t lanes = reader->target->classes[sub->cls].lane_count;
        if (lanes != use->lane_count)
            refuse_at(reader, text->tag, "%s has %u lanes, but the register before it has %u",
                      sub->name, lanes, use->lane_count);
        use->into_lane = sub->first_lane;
    }
}

void resolve_operands(Reader *reader)
{
    FunctionDraft *draft = &reader->draft;
    Function *function = &draft->function;
    for (uint32_t i = 0; i < function->instructions.count; i++) {
        const Instruction *instruction = &function->instructions.items[i];
        for (uint32_t n = 0; n < instruction->operand_count; n++) {
            uint32_t o = instruction->first_operand + n;
            resolve_lanes(reader, &function->operands.items[o], &draft->operands.items[o]);
            if (n && instruction->kind != INSTRUCTION_ORDINARY)
                resolve_tag(reader, instruction, &function->operands.items[o],
                            &draft->operands.items[o]);
        }
    }
}
