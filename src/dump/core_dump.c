// Opens a dump's file, and finds threads and memory in it.
#include "dump/core_dump.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/limits.h"
#include "base/text.h"
#include "dump/code.h"
#include "dump/tables.h"

enum { MOST_UNPACKED_GIB = 512 };

// Opening

static struct error *map_descriptor(int file, struct bytes *result)
{
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return error_new("it is not an ordinary file");
    if (!status.st_size)
        return error_new("it is empty. The program may have been ended before the driver could write it");

    // libelf may write to the bytes that it is given.
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
    if (bytes == MAP_FAILED)
        return error_new("%s", describe_errno(errno));

    *result = (struct bytes){bytes, (size_t)status.st_size};
    return NULL;
}

static struct error *unpack(gzFile packed, FILE *plain)
{
    enum { CHUNK = 1 << 20 };
    AUTO_FREE uint8_t *chunk = allocate(CHUNK);
    uint64_t total = 0;

    for (int size; (size = gzread(packed, chunk, CHUNK)) > 0; total += (uint64_t)size) {
        if (!total && !is_core_dump((struct bytes){chunk, (size_t)size}))
            return error_new("it is compressed, and what it holds is not a GPU core dump");
        if (total >> 30 >= MOST_UNPACKED_GIB)
            return error_new("it unpacks to more than %d GiB", MOST_UNPACKED_GIB);
        if (fwrite(chunk, 1, (size_t)size, plain) != (size_t)size || fflush(plain) != 0)
            return error_new("it cannot be unpacked: %s. Use gunzip where there is room", describe_errno(errno));
    }

    int problem;
    gzerror(packed, &problem);
    return problem == Z_OK ? NULL : error_new("it is compressed, and is cut short or damaged");
}

// It is unpacked into a file that has no name, because it may be larger than the machine's memory.
static struct error *map_unpacked(int file, struct bytes *result)
{
    FILE *plain = tmpfile();
    if (!plain)
        return error_new("it cannot be unpacked: %s. Use gunzip first", describe_errno(errno));

    gzFile packed = gzdopen(fcntl(file, F_DUPFD_CLOEXEC, 0), "rb");
    struct error *error = packed ? unpack(packed, plain) : error_new("%s", describe_errno(errno));
    if (!error)
        error = map_descriptor(fileno(plain), result);

    gzclose(packed);
    fclose(plain);
    return error;
}

static struct error *map_path(const char *path, struct bytes *result)
{
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return error_new("%s", describe_errno(errno));

    struct error *error = map_descriptor(file, result);
    if (!error && bytes_start_with(*result, "\x1f\x8b")) {
        munmap((void *)result->data, result->size);
        error = map_unpacked(file, result);
    }
    close(file);
    return error;
}

static struct error *read_dump(struct bytes file, bool is_mapped, struct core_dump **result)
{
    struct core_dump *dump = NEW(struct core_dump);
    dump->file = file;
    dump->is_mapped = is_mapped;

    struct error *error = dump_read_tables(dump);
    if (error)
        core_dump_close(dump);
    else
        *result = dump;
    return error;
}

struct error *core_dump_open(const char *path, struct core_dump **result)
{
    struct bytes file = {0};
    struct error *error = map_path(path, &file);
    if (!error)
        error = read_dump(file, true, result);
    return error_context(error, "cannot read %s as a GPU core dump", path);
}

struct error *core_dump_open_bytes(struct bytes file, struct core_dump **result)
{
    return read_dump(file, false, result);
}

void core_dump_close(struct core_dump *dump)
{
    if (!dump)
        return;

    dump_forget_code(dump);
    VEC_FREE(dump->gpus);
    VEC_FREE(dump->grids);
    VEC_FREE(dump->warps);
    VEC_FREE(dump->exceptions);
    VEC_FREE(dump->global_memory);
    VEC_FREE(dump->cubins);
    arena_release(&dump->arena);
    if (dump->is_mapped)
        munmap((void *)dump->file.data, dump->file.size);
    free(dump);
}

bool is_core_dump(struct bytes file)
{
    struct cursor header = {.bytes = file};
    return bytes_start_with(file, ELFMAG) && cursor_number_at(&header, offsetof(Elf64_Ehdr, e_type), 2) == ET_CORE &&
           cursor_number_at(&header, offsetof(Elf64_Ehdr, e_machine), 2) == EM_CUDA;
}

// Threads

const struct dump_thread *core_dump_find_thread(const struct core_dump *dump, const struct dump_grid *grid,
                                                struct dim3 block, struct dim3 thread)
{
    VEC_EACH(each, dump->warps) {
        const struct dump_warp *warp = *each;
        if (warp->block->grid != grid || !dim3_equal(warp->block->index, block))
            continue;

        for (size_t i = 0; i < warp->thread_count; i++)
            if (dim3_equal(warp->threads[i].index, thread))
                return &warp->threads[i];
    }
    return NULL;
}

unsigned dump_warp_number(const struct dump_warp *warp)
{
    return (unsigned)(dim3_index(warp->block->grid->block_size, warp->threads[0].index) / DUMP_WARP_SIZE);
}

// Memory

// Gives the range's bytes from the address on, which are none if the address is outside it.
static struct bytes bytes_from(struct dump_range range, uint64_t address)
{
    struct cursor cursor = {.bytes = range.bytes};
    cursor_seek(&cursor, address - range.start);
    return cursor_rest(cursor).bytes;
}

static struct bytes find_memory(const struct core_dump *dump, const struct dump_thread *thread, uint64_t address)
{
    struct bytes found = {0};
    for (size_t i = 0; i < dump->global_memory.count && !found.size; i++)
        found = bytes_from(dump->global_memory.items[i], address);
    if (!thread)
        return found;

    const struct dump_block *block = thread->warp->block;
    if (!found.size && block->grid->shared_window)
        found = bytes_from((struct dump_range){block->grid->shared_window, block->shared_memory}, address);
    if (!found.size && block->grid->local_window)
        found = bytes_from(thread->local_memory, address - block->grid->local_window);
    return found;
}

size_t core_dump_read(const struct core_dump *dump, const struct dump_thread *thread, uint64_t address, void *bytes,
                      size_t size)
{
    size_t done = 0;
    while (done < size) {
        struct bytes found = find_memory(dump, thread, address + done);
        if (!found.size)
            break;

        size_t part = MIN(found.size, size - done);
        memcpy((uint8_t *)bytes + done, found.data, part);
        done += part;
    }
    return done;
}
