#include "eval/format_opaque.h"

#include "engine/mbarriers.h"
#include "eval/access.h"

// An mbarrier may have any type of its size, so it is known by having been initialised as one.
static bool format_mbarrier(const struct expression *expression, struct subject subject, struct text *text)
{
    const struct type *type = expression_type(expression);
    union mbarrier barrier;
    bool could_be_barrier = (type->kind == TYPE_INTEGER || type->kind == TYPE_STRUCT) && type->size == sizeof barrier;
    if (!could_be_barrier || !subject.thread.warp || !expression_is_in_memory(expression))
        return false;

    uint64_t address;
    struct error *error = expression_address(expression, subject, &address);
    bool is_barrier = !error && mbarrier_look(subject.thread.warp, address, &barrier);
    error_free(error);
    if (!is_barrier)
        return false;

    text_format(text, "<mbarrier: parity %u, %u of %u arrivals pending, %d bytes pending>", (unsigned)barrier.phase,
                (unsigned)barrier.pending, (unsigned)barrier.expected, (int)barrier.transactions);
    return true;
}

// Each list is in the order of cuTensorMapEncodeTiled's arguments: the innermost dimension comes first.
#define ADD_LIST(text, name, numbers, count) \
    do { \
        text_format(text, ", %s {", name); \
        for (unsigned i_ = 0; i_ < (count); i_++) \
            text_format(text, "%s%ld", i_ ? ", " : "", (int64_t)(numbers)[i_]); \
        text_add(text, "}"); \
    } while (0)

static void add_box(const struct tensor_map *map, unsigned rank, struct text *text)
{
    if (!map->is_im2col) {
        ADD_LIST(text, "box", map->box, rank);
        return;
    }

    unsigned corners = rank < 3 ? 0 : MIN(tensor_map_corner_count(map), TENSOR_MOST_IMAGE_DIMENSIONS);
    text_format(text, ", im2col of %u pixels by %u channels", map->pixels, map->box[0]);
    ADD_LIST(text, "lower corner", map->lower_corner, corners);
    ADD_LIST(text, "upper corner", map->upper_corner, corners);
}

// Only what differs from the plainest map is mentioned.
static void add_options(const struct tensor_map *map, unsigned rank, struct text *text)
{
    bool skips_elements = false;
    for (unsigned i = 0; i < rank; i++)
        skips_elements |= map->steps[i] != 1;

    if (skips_elements)
        ADD_LIST(text, "element strides", map->steps, rank);
    if (map->interleave)
        text_format(text, ", %u-byte interleave", TENSOR_CHUNK_BYTES << (map->interleave - 1));
    if (map->swizzle)
        text_format(text, ", %u-byte swizzle", tensor_map_swizzle_bytes(map));
    if (map->atomicity)
        text_format(text, " in units of %u bytes", map->atomicity == 3 ? 64 : 32);
    if (map->fills_with_nan)
        text_add(text, ", NaN outside");
}

void format_tensor_map(const CUtensorMap *bytes, struct text *text)
{
    if (memcmp(bytes, &(CUtensorMap){0}, sizeof *bytes) == 0) {
        text_add(text, "<tensor map: all zeros>");
        return;
    }

    struct tensor_map map = tensor_map_decode(bytes);
    unsigned rank = MIN(map.rank, TENSOR_MOST_DIMENSIONS);
    text_format(text, "<tensor map: %s at 0x%lx", tensor_map_type_name(&map), map.address);
    ADD_LIST(text, "sizes", map.sizes, rank);
    if (rank > 1)
        ADD_LIST(text, "byte strides", map.strides, rank - 1);
    add_box(&map, rank, text);
    add_options(&map, rank, text);

    const char *problem = tensor_map_problem(&map);
    if (problem)
        text_format(text, "; invalid: %s", problem);
    text_add(text, ">");
}

// Libraries give CUtensorMap names of their own, so it is known by its one member.
static bool is_tensor_map(const struct type *type)
{
    if (type->kind != TYPE_STRUCT || type->size != sizeof(CUtensorMap))
        return false;

    size_t count;
    const struct member *members = type_members(type, &count);
    return count == 1 && members[0].name && string_equal(members[0].name, "opaque");
}

bool format_opaque_object(const struct expression *expression, struct subject subject, struct text *text)
{
    if (!is_tensor_map(expression_type(expression)))
        return format_mbarrier(expression, subject, text);

    CUtensorMap bytes;
    if (!expression_read(expression, subject, &bytes))
        return false;
    format_tensor_map(&bytes, text);
    return true;
}
