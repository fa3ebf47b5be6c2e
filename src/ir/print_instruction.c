/* Single lines: instructions and edits. */
#include "ir/forms.h"
#include "ir/lexer.h"
#include "ir/printer.h"
#include "support/escape.h"

static const Word *find_known_word(const char *text)
{
    for (uint32_t w = 0; w < known_word_count; w++)
        if (known_words[w].text[0] == text[0] && strcmp(known_words[w].text, text) == 0)
            return &known_words[w];
    return NULL;
}

static bool consists_of(const char *text, bool (*fits)(char))
{
    const char *at = text;
    while (fits(*at))
        at++;
    return at > text && !*at;
}

void print_quoted(FILE *out, const char *text)
{
    fputc('"', out);
    for (size_t length; *text; text += length ? length : 1) {
        length = printable_length(text);
        if (*text == '"' || *text == '\\')
            fprintf(out, "\\%c", *text);
        else if (length)
            fwrite(text, 1, length, out);
        else
            fprintf(out, "\\%02X", (uint8_t)*text);
    }
    fputc('"', out);
}

static bool is_plain_word(const char *word)
{
    const Word *known = find_known_word(word);
    return word[0] != '-' && consists_of(word, is_word_character) &&
           (!known || known->role == WORD_OPCODE);
}

void print_word(FILE *out, const char *word)
{
    if (is_plain_word(word))
        fputs(word, out);
    else
        print_quoted(out, word);
}

void print_virtual(const Printer *printer, uint32_t virtual)
{
    const char *name = printer->function->virtuals.items[virtual].name;
    fputc('%', printer->out);
    if (!name || printer->by_number)
        fprintf(printer->out, "%u", virtual);
    else if (consists_of(name, is_name_character) && strcmp(name, "bb") != 0 &&
             strcmp(name, "subreg") != 0)
        fputs(name, printer->out);
    else
        print_quoted(printer->out, name);
}

static void print_register(const Printer *printer, RegId reg)
{
    const Target *target = printer->function->target;
    if (reg < target->register_count)
        fprintf(printer->out, "$%s", target->registers[reg].name);
    else
        fputs("none", printer->out);
}

void print_files(const Printer *printer, FileMask files)
{
    const Target *target = printer->function->target;
    if (files == ALL_FILES || !(files & target_file_mask(target))) {
        fputs(files == ALL_FILES ? "all" : "none", printer->out);
        return;
    }
    const char *separator = "";
    for (uint32_t f = 0; f < target->file_count; f++) {
        if (!(files >> f & 1))
            continue;
        fputs(separator, printer->out);
        print_word(printer->out, target->files[f].name);
        separator = ", ";
    }
}

void print_no_edit(const Printer *printer, FileMask files)
{
    fputs("no-edit", printer->out);
    if (files == ALL_FILES)
        return;
    fputc('(', printer->out);
    print_files(printer, files);
    fputc(')', printer->out);
}

static void print_flags(FILE *out, WordRole role, uint32_t flags)
{
    for (uint32_t w = 0; flags && w < known_word_count; w++) {
        if (known_words[w].role == role && flags & known_words[w].value) {
            fprintf(out, "%s ", known_words[w].text);
            flags &= ~(uint32_t)known_words[w].value;
        }
    }
}

/* The subregister of `cls` on the operand's lanes from `first_lane` whose class is nearest to the
 * operand's, or NULL. The name breaks ties, since the order of subregisters means nothing. */
static const Subregister *find_subregister(const Target *target, ClassId cls, uint32_t first_lane,
                                           const Operand *operand)
{
    const Subregister *best = NULL;
    int best_rank = -1;
    for (uint32_t s = 0; cls != NO_CLASS && s < target->classes[cls].subregister_count; s++) {
        const Subregister *sub = &target->classes[cls].subregisters[s];
        const RegisterClass *part = &target->classes[sub->cls];
        if (sub->first_lane != first_lane || part->lane_count != operand->lane_count)
            continue;
        int rank = part->width;
        if (operand->cls != NO_CLASS && part->width == target->classes[operand->cls].width)
            rank = KEEPS_ALL + (sub->cls == operand->cls);
        if (rank > best_rank || (rank == best_rank && strcmp(sub->name, best->name) < 0)) {
            best = sub;
            best_rank = rank;
        }
    }
    return best;
}

/* Returns the class that the spelling implies. */
static ClassId print_lanes(const Printer *printer, const Operand *operand)
{
    const Target *target = printer->function->target;
    ClassId own = printer->function->virtuals.items[operand->reg].cls;
    bool whole = operand->lane_count == target->classes[own].lane_count;
    uint32_t width = target->classes[operand->cls == NO_CLASS ? own : operand->cls].width;
    if (whole && width >= target->classes[own].width)
        return own;
    const Subregister *sub = find_subregister(target, own, operand->first_lane, operand);
    if (sub && (!whole || target->classes[sub->cls].width == width)) {
        fprintf(printer->out, ".%s", sub->name);
        return sub->cls;
    }
    if (whole)
        return own;
    fprintf(printer->out, operand->lane_count == 1 ? "[%u" : "[%u..", operand->first_lane);
    if (operand->lane_count > 1)
        fprintf(printer->out, "%d", operand->first_lane + operand->lane_count - 1);
    fputc(']', printer->out);
    return NO_CLASS;
}

static ClassId print_virtual_operand(const Printer *printer, const Operand *operand)
{
    const Function *function = printer->function;
    print_virtual(printer, operand->reg);
    ClassId implied = print_lanes(printer, operand);
    if (operand->flags & OPERAND_DEF ||
        (printer->definitions && printer->definitions[operand->reg] == NONE))
        fprintf(printer->out, ":%s",
                function->target->classes[function->virtuals.items[operand->reg].cls].name);
    return implied;
}

/* The subregister that a use of a renaming supplies, if it is worth saying and has a name. */
static const Subregister *supplied_part(const Printer *printer, const Instruction *instruction,
                                        const Operand *use)
{
    const Target *target = printer->function->target;
    const Operand *definition = instruction_operands(printer->function, instruction);
    if (use->lane_count == definition->lane_count ||
        strcmp(instruction->opcode, "EXTRACT_SUBREG") == 0)
        return NULL;
    const Subregister *part =
        find_subregister(target, class_of_parts(target, definition), use->into_lane, use);
    return part && !is_digit(part->name[0]) && is_plain_word(part->name) ? part : NULL;
}

static void print_attributes(const Printer *printer, const Operand *operand, ClassId implied,
                             uint32_t into_lane)
{
    FILE *out = printer->out;
    const char *separator = "(";
    if (operand->tied != NOT_TIED && !(operand->flags & OPERAND_DEF)) {
        fprintf(out, "(tied-def %u", operand->tied);
        separator = ", ";
    }
    if (operand->cls != implied) {
        if (operand->cls == NO_CLASS)
            fprintf(out, "%sno-class", separator);
        else
            fprintf(out, "%sclass %s", separator,
                    printer->function->target->classes[operand->cls].name);
        separator = ", ";
    }
    if (into_lane)
        fprintf(out, "%sinto %u", separator, into_lane);
    if (into_lane || separator[0] == ',')
        fputc(')', out);
}

static void print_operand(const Printer *printer, uint32_t index, uint32_t position, bool leads)
{
    const Allocation *allocation = printer->allocation;
    const Instruction *instruction = &printer->function->instructions.items[index];
    const Operand *operand = &instruction_operands(printer->function, instruction)[position];
    print_flags(printer->out, WORD_OPERAND_FLAG,
                operand->flags & ~(OPERAND_PHYSICAL | (leads ? OPERAND_DEF : 0U)));
    ClassId implied = NO_CLASS;
    if (operand->flags & OPERAND_PHYSICAL)
        print_register(printer, (RegId)operand->reg);
    else
        implied = print_virtual_operand(printer, operand);
    RegId reg = allocation ? allocation->registers[instruction->first_operand + position] : NO_REG;
    uint32_t slot =
        allocation ? allocation_slot(allocation, instruction->first_operand + position) : NONE;
    if (slot != NONE) {
        fprintf(printer->out, "@slot.%u", slot);
    } else if (allocation &&
               reg != implied_register(instruction, operand, allocation->erased[index])) {
        fputc('@', printer->out);
        print_register(printer, reg);
    }
    bool supplies = position && instruction->kind == INSTRUCTION_RENAME;
    const Subregister *part = supplies ? supplied_part(printer, instruction, operand) : NULL;
    print_attributes(printer, operand, implied, supplies && !part ? operand->into_lane : 0);
    if (part)
        fprintf(printer->out, ", %s", part->name);
    else if (position && instruction->kind == INSTRUCTION_PHI)
        fprintf(printer->out, ", bb.%u", operand->from_block);
}

static void print_opcode(const Printer *printer, const Instruction *instruction)
{
    const Word *known = find_known_word(instruction->opcode);
    InstructionKind by_opcode =
        known && known->role == WORD_OPCODE ? known->value : INSTRUCTION_ORDINARY;
    if (instruction->no_edit_before & target_file_mask(printer->function->target)) {
        print_no_edit(printer, instruction->no_edit_before);
        fputc(' ', printer->out);
    }
    print_flags(printer->out, WORD_INSTRUCTION_FLAG, instruction->flags);
    if (instruction->kind != implied_kind(by_opcode, instruction->flags))
        for (const Word *word = known_words; word < known_words + known_word_count; word++)
            if (word->role == WORD_KIND && word->value == instruction->kind)
                fprintf(printer->out, "%s ", word->text);
    print_word(printer->out, instruction->opcode);
}

static void print_clobber(const Printer *printer, uint16_t clobber)
{
    const char *name = printer->clobber_names ? printer->clobber_names[clobber]
                                              : printer->function->clobbers.items[clobber].name;
    fputs("clobber(", printer->out);
    print_word(printer->out, name ? name : "unnamed");
    fputc(')', printer->out);
}

void print_instruction(const Printer *printer, uint32_t index)
{
    FILE *out = printer->out;
    const Instruction *instruction = &printer->function->instructions.items[index];
    const Operand *operands = instruction_operands(printer->function, instruction);
    bool erased = printer->allocation && printer->allocation->erased[index];
    bool live_ins = (instruction->flags & ~INSTRUCTION_NEEDS_FRAME) == INSTRUCTION_LIVE_INS &&
                    !erased && instruction->clobber == NO_CLOBBER;
    if (erased)
        fputs("- ", out);
    if (live_ins)
        fprintf(out, "liveins:%s%s",
                instruction->flags & INSTRUCTION_NEEDS_FRAME ? " needs-frame" : "",
                instruction->operand_count ? " " : "");
    uint32_t position = 0;
    for (; position < instruction->operand_count && operands[position].flags & OPERAND_DEF;
         position++) {
        fputs(position ? ", " : "", out);
        print_operand(printer, index, position, true);
    }
    if (live_ins)
        return;
    fputs(position ? " = " : "", out);
    print_opcode(printer, instruction);
    const char *separator = " ";
    for (; position < instruction->operand_count; position++, separator = ", ") {
        fputs(separator, out);
        print_operand(printer, index, position, false);
    }
    if (instruction->clobber != NO_CLOBBER) {
        fputs(separator, out);
        print_clobber(printer, instruction->clobber);
    }
}

static void print_form(const Printer *printer, const Instruction *instruction, uint32_t nth)
{
    FILE *out = printer->out;
    const Form written = {.opcode = instruction->opcode};
    const Form *form = nth ? instruction_form(printer->function, instruction, nth) : &written;
    print_word(out, form->opcode);
    for (uint32_t n = 0; n < instruction->operand_count; n++) {
        Operand operand = operand_in_form(printer->function, instruction, nth, n);
        fputs(n ? ", " : " ", out);
        print_flags(out, WORD_OPERAND_FLAG, operand.flags & OPERAND_CONSTRAINTS);
        fputc('_', out);
        print_attributes(printer, &operand,
                         instruction_operands(printer->function, instruction)[n].cls, 0);
    }
    if (form->moves)
        fprintf(out, " moves %d", form->moves);
    if (form->bytes)
        fprintf(out, " bytes %d", form->bytes);
}

void print_forms(const Printer *printer, uint32_t index)
{
    const Instruction *instruction = &printer->function->instructions.items[index];
    uint32_t taken = printer->allocation ? allocation_form(printer->allocation, index) : 0;
    for (uint32_t form = 1; form <= instruction->form_count; form++) {
        fputs(form == taken ? "\n    |> " : "\n    | ", printer->out);
        print_form(printer, instruction, form);
    }
}

static void print_remat_registers(const Printer *printer, const Edit *edit,
                                  const Instruction *instruction)
{
    const Allocation *allocation = printer->allocation;
    if ((uint64_t)edit->first_register + instruction->operand_count >
        allocation->remat_registers.count)
        return;
    const RegId *registers = allocation->remat_registers.items;
    bool implied = true;
    for (uint32_t o = 0; o < instruction->operand_count; o++) {
        const Operand *operand = &instruction_operands(printer->function, instruction)[o];
        implied &= registers[edit->first_register + o] ==
                   implied_remat_register(instruction, operand, edit->to);
    }
    for (uint32_t o = 0; !implied && o < instruction->operand_count; o++) {
        fputs(o ? ", " : ", with ", printer->out);
        print_register(printer, registers[edit->first_register + o]);
    }
}

static void print_remat_source(const Printer *printer, const Edit *edit)
{
    const Function *function = printer->function;
    bool exists = edit->instruction < function->instructions.count;
    const Instruction *instruction =
        exists ? &function->instructions.items[edit->instruction] : NULL;
    uint32_t defined = exists ? leading_definition(function, instruction) : NONE;
    if (defined != NONE)
        print_virtual(printer, defined);
    if (defined == NONE ||
        (printer->definitions && printer->definitions[defined] != edit->instruction))
        fprintf(printer->out, "%sinstruction %u", defined == NONE ? "" : ", ", edit->instruction);
    if (exists)
        print_remat_registers(printer, edit, instruction);
}

void print_edit(const Printer *printer, const Edit *edit)
{
    FILE *out = printer->out;
    fprintf(out, "%s ", edit->kind < edit_verb_count ? edit_verbs[edit->kind] : "unknown");
    if (edit->kind == EDIT_SPILL)
        fprintf(out, "slot.%u", edit->slot);
    else
        print_register(printer, edit->to);
    if (edit->kind != EDIT_PRIME && edit->kind != EDIT_UNPRIME)
        fputs(" <- ", out);
    if (edit->kind == EDIT_MOVE || edit->kind == EDIT_SPILL)
        print_register(printer, edit->from);
    else if (edit->kind == EDIT_RELOAD)
        fprintf(out, "slot.%u", edit->slot);
    else if (edit->kind == EDIT_REMAT)
        print_remat_source(printer, edit);
}

void text_print_instruction(FILE *out, const Function *function, const Allocation *allocation,
                            uint32_t instruction)
{
    Printer printer = {.out = out, .function = function, .allocation = allocation};
    print_instruction(&printer, instruction);
}

void text_print_form(FILE *out, const Function *function, uint32_t instruction, uint32_t form)
{
    Printer printer = {.out = out, .function = function};
    print_form(&printer, &function->instructions.items[instruction], form);
}

void text_print_edit(FILE *out, const Function *function, const Allocation *allocation,
                     const Edit *edit)
{
    Printer printer = {.out = out, .function = function, .allocation = allocation};
    print_edit(&printer, edit);
}
