// Adds lines, labels and slots to a scout.
#include "scout/writer.h"

void scout_write(struct scout_writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&writer->scout->text, format, arguments);
    va_end(arguments);
    text_add(&writer->scout->text, "\n");
}

unsigned scout_new_label(struct scout_writer *writer)
{
    writer->label_count++;
    return writer->label_count;
}

const struct ptx_variable *definition_of(const struct scout_writer *writer, const struct ptx_variable *variable)
{
    return image_variable_definition(writer->request->survey->image, variable);
}

bool is_in_global_memory(const struct ptx_variable *variable)
{
    return variable->space == PTX_GLOBAL || variable->space == PTX_CONST;
}

static size_t find_or_add_slot(struct scout *scout, struct scout_slot slot)
{
    for (size_t i = 0; i < scout->slots.count; i++) {
        const struct scout_slot *known = &scout->slots.items[i];
        if (known->variable == slot.variable && known->parameter_offset == slot.parameter_offset)
            return i;
    }

    VEC_PUSH(scout->slots, slot);
    return scout->slots.count - 1;
}

size_t slot_offset_in_control(struct scout_writer *writer, struct scout_slot slot)
{
    return sizeof(struct scout_control) + find_or_add_slot(writer->scout, slot) * sizeof(struct scout_entry);
}

void write_global_address(struct scout_writer *writer, const char *into, const struct ptx_variable *variable,
                          int64_t offset)
{
    size_t entry = slot_offset_in_control(writer, (struct scout_slot){.variable = definition_of(writer, variable)});
    scout_write(writer, "ld.const.u64 %s, [" SCOUT_CONTROL_NAME "+%zu]; add.s64 %s, %s, %ld;", into,
                entry + offsetof(struct scout_entry, start), into, into, offset);
}
