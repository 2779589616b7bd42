#include "dump/code.h"

// Null if the cubin cannot be read.
static struct machine_code *code_of_cubin(struct core_dump *dump, size_t index)
{
    struct machine_code *code = number_map_get(&dump->machine_code, index);
    if (!code)
        code = machine_code_open(dump->cubins.items[index]);
    if (code)
        number_map_put(&dump->machine_code, index, code);
    return code;
}

static struct machine_code *code_at(struct core_dump *dump, uint64_t address)
{
    for (size_t i = 0; i < dump->cubins.count; i++) {
        struct machine_code *code = code_of_cubin(dump, i);
        if (code && machine_code_holds(code, address))
            return code;
    }
    return NULL;
}

const struct machine_place *dump_place_at(struct core_dump *dump, uint64_t address)
{
    struct machine_place *place = number_map_get(&dump->places, address);
    if (place)
        return place;

    place = ARENA_NEW(&dump->arena, struct machine_place);
    struct machine_code *code = code_at(dump, address);
    if (code) {
        *place = machine_code_place(code, address);
    } else {
        struct machine_frame unknown = {.function = "??", .address = address};
        *place = (struct machine_place){arena_copy(&dump->arena, &unknown, sizeof unknown), 1};
    }

    number_map_put(&dump->places, address, place);
    return place;
}

const char *dump_kernel_symbol(struct core_dump *dump, const struct dump_grid *grid)
{
    return dump_place_at(dump, grid->entry)->kernel_symbol;
}

static void add_place(const struct machine_place *place, uint64_t pc, machine_frame_list *frames)
{
    for (size_t i = 0; i < place->frame_count; i++) {
        VEC_PUSH(*frames, place->frames[i]);
        VEC_LAST(*frames).address = pc;
    }
}

// A thread that has trapped or failed an assertion has gone past the instruction that did so, as a caller has.
static bool has_gone_past(const struct dump_thread *thread, uint64_t pc)
{
    const struct dump_warp *warp = thread->warp;
    if (pc != thread->pc || warp->exception.has_pc || !thread->is_active)
        return false;
    return warp->has_trapped || thread->exception;
}

void dump_add_frames(struct core_dump *dump, uint64_t pc, const struct dump_thread *thread, machine_frame_list *frames)
{
    bool is_past = thread && has_gone_past(thread, pc);
    add_place(dump_place_at(dump, is_past ? pc - 1 : pc), pc, frames);

    for (size_t i = 0; thread && i < thread->call_depth; i++) {
        // Optimised code need not keep a return address that it will not use, as before an assertion that has failed.
        // The driver then gives the start of a function.
        uint64_t address = thread->return_addresses[i];
        if (dump_place_at(dump, address)->function_start == address)
            return;
        add_place(dump_place_at(dump, address - 1), address, frames);
    }
}

struct machine_arguments dump_arguments(struct core_dump *dump, const struct dump_grid *grid,
                                        const struct executable *executable)
{
    struct machine_code *code = code_at(dump, grid->entry);
    return code ? machine_arguments_of(code, grid->entry, executable) : (struct machine_arguments){0};
}

void dump_forget_code(struct core_dump *dump)
{
    for (size_t i = 0; i < dump->machine_code.capacity; i++)
        if (dump->machine_code.entries[i].value)
            machine_code_close(dump->machine_code.entries[i].value);
    number_map_release(&dump->machine_code);
    number_map_release(&dump->places);
}
