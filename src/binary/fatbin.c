#include "binary/fatbin.h"

#include <elf.h>
#include <lz4.h>
#include <zstd.h>

#define FATBIN_MAGIC 0xba55ed50
#define LARGEST_ENTRY (UINT64_C(1) << 30)
enum { FLAG_ZLIB = 0x1000, FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000, SMALLEST_ENTRY_HEADER = 48 };
enum { FLAG_ONE_ARCHITECTURE = 0x100000, FLAG_ONE_FAMILY = 0x200000 };

static struct bytes read_source_path(struct cursor header)
{
    uint64_t offset = cursor_number_at(&header, 32, 4), size = cursor_number_at(&header, 36, 4);
    cursor_number_at(&header, offset, 0);
    return cursor_slice(&header, size);
}

static struct error *read_entry(struct cursor *cursor, struct fatbin_entry *entry)
{
    struct cursor header = cursor_rest(*cursor);
    entry->kind = (unsigned)cursor_number_at(&header, 0, 2);
    uint64_t header_size = cursor_number_at(&header, 4, 4), size = cursor_number_at(&header, 8, 8);
    uint64_t compressed_size = cursor_number_at(&header, 16, 4);
    entry->architecture = (unsigned)cursor_number_at(&header, 28, 4);
    entry->version = (unsigned)(cursor_number_at(&header, 26, 2) * 10 + cursor_number_at(&header, 24, 2));
    entry->source = read_source_path(header);
    entry->flags = cursor_number_at(&header, 40, 8);
    bool compressed = entry->flags & (FLAG_ZLIB | FLAG_LZ4 | FLAG_ZSTD);
    entry->plain_size = compressed ? cursor_number_at(&header, 56, 8) : size;
    size_t offset = cursor->position;
    cursor_slice(cursor, header_size);
    entry->stored = cursor_slice(cursor, size);
    if (header.overrun || cursor->overrun || header_size < SMALLEST_ENTRY_HEADER ||
        (compressed && compressed_size > size))
        return error_new("the fatbin's entry at offset %zu is damaged", offset);
    entry->stored.size = compressed ? compressed_size : size;
    return NULL;
}

static unsigned cubin_architecture(struct cursor elf)
{
    enum { FIRST_ABI_WITH_WIDE_FLAGS = 8 };
    uint64_t flags = cursor_number_at(&elf, offsetof(Elf64_Ehdr, e_flags), 4);
    return (flags >> (cursor_number_at(&elf, EI_ABIVERSION, 1) >= FIRST_ABI_WITH_WIDE_FLAGS ? 8 : 0)) & 0xff;
}

bool is_fatbin(struct bytes bytes)
{
    return cursor_number(&(struct cursor){.bytes = bytes}, 4) == FATBIN_MAGIC;
}

const char *fatbin_suffix(const struct fatbin_entry *entry)
{
    return entry->flags & FLAG_ONE_FAMILY ? "f" : entry->flags & FLAG_ONE_ARCHITECTURE ? "a" : "";
}

struct error *fatbin_read(struct cursor *cursor, fatbin_entries *entries)
{
    struct cursor whole = cursor_rest(*cursor);
    if (!is_fatbin(whole.bytes)) {
        bool is_cubin = whole.bytes.size >= SELFMAG && !memcmp(whole.bytes.data, ELFMAG, SELFMAG);
        VEC_PUSH(*entries, {is_cubin ? CODE_CUBIN : CODE_PTX, is_cubin ? cubin_architecture(whole) : 0, 0,
                            whole.bytes.size, cursor_slice(cursor, whole.bytes.size)});
        return NULL;
    }
    uint64_t header_size = cursor_number_at(&whole, 6, 2), size = cursor_number_at(&whole, 8, 8);
    cursor_slice(cursor, MAX(header_size, 16));
    struct cursor payload = {.bytes = cursor_slice(cursor, size)};
    if (cursor->overrun)
        return error_new("the fatbin is cut short");
    while (cursor_left(&payload)) {
        struct fatbin_entry entry;
        TRY(read_entry(&payload, &entry));
        VEC_PUSH(*entries, entry);
    }
    return NULL;
}

struct error *fatbin_extract(const struct fatbin_entry *entry, char **bytes, size_t *size)
{
    if (entry->plain_size > LARGEST_ENTRY || entry->stored.size > LARGEST_ENTRY)
        return error_new("the fatbin holds device code of %lu bytes; the limit is 1 GiB", entry->plain_size);
    if (entry->flags & FLAG_ZLIB)
        return error_new("the device code is compressed in the way of a CUDA toolkit that is too old; rebuild with "
                         "CUDA 11 or later");
    char *plain = allocate(entry->plain_size + 1);
    size_t got = entry->plain_size;
    if (entry->flags & FLAG_ZSTD)
        got = ZSTD_decompress(plain, entry->plain_size, entry->stored.data, entry->stored.size);
    else if (entry->flags & FLAG_LZ4)
        got = (size_t)LZ4_decompress_safe((const char *)entry->stored.data, plain, (int)entry->stored.size,
                                          (int)entry->plain_size);
    else if (got)
        memcpy(plain, entry->stored.data, got);
    if (got > entry->plain_size) {
        free(plain);
        return error_new("the fatbin's compressed device code is damaged");
    }
    *bytes = plain;
    *size = got;
    return NULL;
}
