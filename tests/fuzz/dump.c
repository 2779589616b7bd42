// A GPU core dump, with all that the prompt can ask of it.
#include "commands/wording/dumps.h"
#include "eval/format.h"
#include "targets.h"

static void format_arguments(struct core_dump *dump, const struct dump_grid *grid, struct text *text)
{
    AUTO_ARENA struct arena arena = {0};
    struct machine_arguments arguments = dump_arguments(dump, grid, NULL);
    for (size_t i = 0; i < arguments.count; i++) {
        const struct type *type = arguments.items[i].type;
        const struct expression *value = expression_of_bytes(type, arena_allocate(&arena, type->size), &arena);
        error_free(expression_format(value, (struct subject){0}, (struct format){0}, text));
    }
}

static void look_at(struct core_dump *dump)
{
    AUTO_ARENA struct arena arena = {0};
    struct ownership ownership = {0};
    finding_of_dump(dump, &ownership, &arena);
    ownership_release(&ownership);

    AUTO_TEXT struct text text = {0};
    struct sink sink = sink_to_text(&text);
    struct dump_view view = {.dump = dump, .fault = core_dump_fault(dump)};
    view.thread = view.fault.thread;
    print_dump_summary(&sink, &view);
    print_dump_remarks(&sink, &view);
    print_dump_kernels(&sink, &view);
    print_dump_threads(&sink, &view);
    print_dump_memory(&sink, &view);
    if (!view.thread)
        return;

    char bytes[64];
    core_dump_read(dump, view.thread, view.fault.grid->shared_window, bytes, sizeof bytes);
    core_dump_read(dump, view.thread, view.fault.grid->local_window + view.thread->local_memory.start, bytes,
                   sizeof bytes);
    format_arguments(dump, view.fault.grid, &text);
}

void fuzz_dump(struct bytes input)
{
    // libelf may write to what it is given.
    AUTO_FREE uint8_t *copy = copy_of(input.data, input.size);
    struct core_dump *dump = NULL;
    if (succeeded(core_dump_open_bytes((struct bytes){copy, input.size}, &dump)))
        look_at(dump);
    core_dump_close(dump);
}
