#include "binary/archive.h"

#include <ar.h>

#include "base/text.h"

bool archive_is_thin(struct bytes file)
{
    return file.size >= SARMAG && !memcmp(file.data, "!<thin>\n", SARMAG);
}

bool is_archive(struct bytes file)
{
    return archive_is_thin(file) || (file.size >= SARMAG && !memcmp(file.data, ARMAG, SARMAG));
}

// A name is "NAME/", or "/OFFSET" into the table of long names, where each ends with "/\n".
static const char *member_name(struct arena *arena, const char *field, struct bytes long_names)
{
    if (field[0] != '/')
        return arena_string(arena, field, strcspn(field, "/"));
    struct cursor table = {.bytes = long_names};
    cursor_slice(&table, strtoull(field + 1, NULL, 10));
    struct bytes rest = cursor_slice(&table, cursor_left(&table));
    const uint8_t *end = rest.size ? memmem(rest.data, rest.size, "/\n", 2) : NULL;
    return end ? arena_string(arena, (const char *)rest.data, (size_t)(end - rest.data)) : field;
}

struct error *archive_read(struct arena *arena, struct bytes file, archive_members *members)
{
    struct cursor cursor = {.bytes = file};
    struct bytes long_names = {0};
    for (cursor_slice(&cursor, SARMAG); cursor_left(&cursor);) {
        size_t offset = cursor.position;
        const struct ar_hdr *header = (const struct ar_hdr *)cursor_slice(&cursor, sizeof *header).data;
        if (!header || memcmp(header->ar_fmag, ARFMAG, sizeof header->ar_fmag) != 0)
            return error_new("the archive is damaged at offset %zu; build or copy it again", offset);
        const char *field = arena_string(arena, header->ar_name, sizeof header->ar_name);
        uint64_t size = strtoull(arena_string(arena, header->ar_size, sizeof header->ar_size), NULL, 10);
        bool is_table = field[0] == '/' && (field[1] < '0' || field[1] > '9');
        struct bytes bytes = cursor_slice(&cursor, is_table || !archive_is_thin(file) ? size : 0);
        if (cursor.overrun)
            return error_new("the archive is cut short; build or copy it again");
        cursor_slice(&cursor, MIN(bytes.size % 2, cursor_left(&cursor)));
        if (starts_with(field, "//"))
            long_names = bytes;
        else if (!is_table)
            VEC_PUSH(*members, {member_name(arena, field, long_names), bytes});
    }
    return NULL;
}
