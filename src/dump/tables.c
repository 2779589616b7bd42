// The layout of the rows is documented in the CUDA toolkit's cudacoredump.h.
#include "dump/tables.h"

#include "binary/elf_file.h"
#include "dump/sections.h"

// Where each field lies in its row.
enum { GPU_NAME = 0, GPU_NUMBER = 24, GPU_MAJOR = 56, GPU_MINOR = 60 };
enum { CONTEXT_ID = 0, CONTEXT_SHARED_WINDOW = 8, CONTEXT_LOCAL_WINDOW = 16 };
enum { GRID_ID = 0, GRID_CONTEXT = 8, GRID_ENTRY = 24, GRID_BLOCKS = 72, GRID_THREADS = 84 };
enum { MULTIPROCESSOR_EXCEPTION = 8, MULTIPROCESSOR_HAS_PC = 12, MULTIPROCESSOR_PC = 16 };
enum { BLOCK_GRID = 0, BLOCK_POSITION = 8 };
enum { WARP_ERROR_PC = 0, WARP_ACTIVE_LANES = 16, WARP_HAS_TRAPPED = 20, WARP_HAS_ERROR_PC = 24 };
enum { THREAD_PC = 0, THREAD_LANE = 16, THREAD_POSITION = 20, THREAD_EXCEPTION = 32 };
enum { CALL_RETURN_ADDRESS = 8, CALL_LEVEL = 16 };
enum { METADATA_DRIVER = 8 };

enum { MOST_THREADS_IN_BLOCK = 1 << 16, MOST_CONTEXTS = 4096, MOST_CALLS = 1 << 16 };

struct table_reader {
    struct core_dump *dump;
    struct dump_sections sections;
    const struct dump_gpu *gpu; // The one that is being read.
    struct number_map grids;    // That GPU's, by their ids.
};

static struct dump_section child(const struct table_reader *reader, struct dump_row row, enum dump_section_kind kind)
{
    return dump_child(&reader->sections, row, kind);
}

static struct dim3 read_dim3(struct dump_row row, size_t offset)
{
    return (struct dim3){dump_word(row, offset), dump_word(row, offset + 4), dump_word(row, offset + 8)};
}

// Threads

// The stack ends at the first level that has no row.
static void read_calls(struct table_reader *reader, struct dump_section table, struct dump_thread *thread)
{
    size_t count = MIN(dump_row_count(table), MOST_CALLS);
    if (!count)
        return;

    uint64_t *addresses = ARENA_ARRAY(&reader->dump->arena, uint64_t, count);
    for (size_t i = 0; i < count; i++) {
        struct dump_row row = dump_row_of(table, i);
        if (dump_word(row, CALL_LEVEL) < count)
            addresses[dump_word(row, CALL_LEVEL)] = dump_long(row, CALL_RETURN_ADDRESS);
    }

    thread->return_addresses = addresses;
    while (thread->call_depth < count && addresses[thread->call_depth])
        thread->call_depth++;
}

static struct dump_thread read_thread(struct table_reader *reader, struct dump_row row, uint32_t active_lanes)
{
    struct dump_section local = child(reader, row, DUMP_LOCAL_MEMORY);
    struct dump_thread thread = {.index = read_dim3(row, THREAD_POSITION),
                                 .pc = dump_long(row, THREAD_PC),
                                 .exception = dump_word(row, THREAD_EXCEPTION),
                                 .is_active = active_lanes >> dump_word(row, THREAD_LANE) % DUMP_WARP_SIZE & 1,
                                 .registers = child(reader, row, DUMP_REGISTERS).bytes,
                                 .predicates = child(reader, row, DUMP_PREDICATES).bytes,
                                 .local_memory = {local.address, local.bytes}};
    read_calls(reader, child(reader, row, DUMP_CALLS), &thread);
    return thread;
}

static void read_warp(struct table_reader *reader, struct dump_row row, const struct dump_block *block)
{
    struct dump_section table = child(reader, row, DUMP_THREADS);
    size_t count = MIN(dump_row_count(table), DUMP_WARP_SIZE);
    if (!count)
        return;

    struct dump_thread *threads = ARENA_ARRAY(&reader->dump->arena, struct dump_thread, count);
    struct dump_warp *warp = ARENA_NEW(&reader->dump->arena, struct dump_warp);
    *warp = (struct dump_warp){
        .block = block,
        .exception = {.has_pc = dump_word(row, WARP_HAS_ERROR_PC) != 0, .pc = dump_long(row, WARP_ERROR_PC)},
        .has_trapped = dump_word(row, WARP_HAS_TRAPPED) != 0,
        .uniform_registers = child(reader, row, DUMP_UNIFORM_REGISTERS).bytes,
        .uniform_predicates = child(reader, row, DUMP_UNIFORM_PREDICATES).bytes,
        .threads = threads,
        .thread_count = count};

    for (size_t i = 0; i < count; i++) {
        threads[i] = read_thread(reader, dump_row_of(table, i), dump_word(row, WARP_ACTIVE_LANES));
        threads[i].warp = warp;
        if (!warp->exception.code)
            warp->exception.code = threads[i].exception;
    }
    VEC_PUSH(reader->dump->warps, warp);
}

// A block whose launch the driver has not described is left out, since nothing could be said of its threads.
static void read_block(struct table_reader *reader, struct dump_row row)
{
    const struct dump_grid *grid = number_map_get(&reader->grids, dump_long(row, BLOCK_GRID));
    if (!grid)
        return;

    struct dump_block *block = ARENA_NEW(&reader->dump->arena, struct dump_block);
    *block = (struct dump_block){grid, read_dim3(row, BLOCK_POSITION), child(reader, row, DUMP_SHARED_MEMORY).bytes};

    struct dump_section warps = child(reader, row, DUMP_WARPS);
    for (size_t i = 0; i < dump_row_count(warps); i++)
        read_warp(reader, dump_row_of(warps, i), block);
}

static void read_multiprocessor(struct table_reader *reader, struct dump_row row)
{
    struct dump_exception exception = {dump_word(row, MULTIPROCESSOR_EXCEPTION),
                                       dump_word(row, MULTIPROCESSOR_HAS_PC) != 0, dump_long(row, MULTIPROCESSOR_PC)};
    if (exception.code)
        VEC_PUSH(reader->dump->exceptions, {reader->gpu, exception});

    struct dump_section blocks = child(reader, row, DUMP_BLOCKS);
    for (size_t i = 0; i < dump_row_count(blocks); i++)
        read_block(reader, dump_row_of(blocks, i));
}

// Launches

static bool is_possible_block(struct dim3 size)
{
    uint32_t longest = MAX(size.x, MAX(size.y, size.z));
    return longest <= MOST_THREADS_IN_BLOCK && dim3_volume(size) && dim3_volume(size) <= MOST_THREADS_IN_BLOCK;
}

static struct error *read_grid(struct table_reader *reader, struct dump_row row, struct dump_section contexts)
{
    struct dump_grid *grid = ARENA_NEW(&reader->dump->arena, struct dump_grid);
    *grid = (struct dump_grid){.gpu = reader->gpu,
                               .id = dump_long(row, GRID_ID),
                               .entry = dump_long(row, GRID_ENTRY),
                               .grid_size = read_dim3(row, GRID_BLOCKS),
                               .block_size = read_dim3(row, GRID_THREADS),
                               .parameters = child(reader, row, DUMP_PARAMETERS).bytes};
    if (!is_possible_block(grid->block_size))
        return error_new("it is damaged: a launch has blocks of (%u,%u,%u) threads", grid->block_size.x,
                         grid->block_size.y, grid->block_size.z);

    for (size_t i = 0; i < MIN(dump_row_count(contexts), MOST_CONTEXTS); i++) {
        struct dump_row context = dump_row_of(contexts, i);
        if (dump_long(context, CONTEXT_ID) == dump_long(row, GRID_CONTEXT)) {
            grid->shared_window = dump_long(context, CONTEXT_SHARED_WINDOW);
            grid->local_window = dump_long(context, CONTEXT_LOCAL_WINDOW);
        }
    }

    VEC_PUSH(reader->dump->grids, grid);
    number_map_put(&reader->grids, grid->id, grid);
    return NULL;
}

static struct error *read_gpu(struct table_reader *reader, struct dump_row row)
{
    enum { LONGEST_NAME = 256 };
    struct arena *arena = &reader->dump->arena;
    struct cursor strings = {.bytes = reader->sections.strings};
    cursor_seek(&strings, dump_long(row, GPU_NAME));
    struct bytes name = cursor_slice(&strings, MIN(cursor_left(&strings), LONGEST_NAME));

    struct dump_gpu *gpu = ARENA_NEW(arena, struct dump_gpu);
    *gpu = (struct dump_gpu){.name = elf_string(name, 0),
                             .number = dump_word(row, GPU_NUMBER),
                             .architecture = dump_word(row, GPU_MAJOR) * 10 + dump_word(row, GPU_MINOR)};
    VEC_PUSH(reader->dump->gpus, gpu);
    reader->gpu = gpu;
    number_map_release(&reader->grids);

    struct dump_section grids = child(reader, row, DUMP_GRIDS);
    for (size_t i = 0; i < dump_row_count(grids); i++)
        TRY(read_grid(reader, dump_row_of(grids, i), child(reader, row, DUMP_CONTEXTS)));

    struct dump_section multiprocessors = child(reader, row, DUMP_MULTIPROCESSORS);
    for (size_t i = 0; i < dump_row_count(multiprocessors); i++)
        read_multiprocessor(reader, dump_row_of(multiprocessors, i));
    return NULL;
}

static struct error *read_all(struct table_reader *reader)
{
    struct core_dump *dump = reader->dump;
    TRY(dump_sections_read(dump->file, &reader->sections));

    VEC_EACH(section, reader->sections.all) {
        if (section->kind == DUMP_GLOBAL_MEMORY || section->kind == DUMP_MANAGED_MEMORY)
            VEC_PUSH(dump->global_memory, {section->address, section->bytes});
        else if (section->kind == DUMP_LOADED_CUBIN && section->bytes.size)
            VEC_PUSH(dump->cubins, section->bytes);
    }

    struct dump_row top = {0};
    struct dump_row metadata = {.bytes = child(reader, top, DUMP_METADATA).bytes};
    dump->driver_version = dump_word(metadata, METADATA_DRIVER);

    struct dump_section gpus = child(reader, top, DUMP_GPUS);
    if (!dump_row_count(gpus))
        return error_new("it is damaged: it describes no GPU");
    for (size_t i = 0; i < dump_row_count(gpus); i++)
        TRY(read_gpu(reader, dump_row_of(gpus, i)));
    return NULL;
}

struct error *dump_read_tables(struct core_dump *dump)
{
    struct table_reader reader = {.dump = dump};
    struct error *error = read_all(&reader);
    dump_sections_release(&reader.sections);
    number_map_release(&reader.grids);
    return error;
}
