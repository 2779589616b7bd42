// Writes warpstep_tensor. It reads those of a map's fields that say which bytes a copy touches, from the places that
// cuda/tensor_map.c gives. The map is held in %m0 to %m31, a word each.
#include "scout/tensor_maps.h"

#include "cuda/tensor_map.h"
#include "scout/helpers.h"

enum {
    MAP_WORDS = sizeof(CUtensorMap) / sizeof(uint32_t),
    VECTOR_WORDS = 4,
    BOX_ALIGNMENT = 128,

    FORM_WORD = 2,
    IM2COL_BIT = 1,
    RANK_SHIFT = 4,
    FORM_MASK = 7 << RANK_SHIFT | IM2COL_BIT,
    TYPE_SHIFT = 7,
    INTERLEAVE_SHIFT = 11,

    FIRST_STRIDE_WORD = 3,
    HIGH_STRIDES_WORD = 7,
    FIRST_SIZE_WORD = 8,
    STEPS_WORD = 13,
    FIRST_BOX_BYTE = 55,

    MOST_PROBES = 2048,
};

// From the lowest digit up, the bytes of an element for each code of a type. Zero stands for one that is not known.
#define ELEMENT_BYTES_BY_TYPE UINT64_C(0x28442884421)

// The state of an entry in the table of moved maps.
enum { ENTRY_FREE, ENTRY_BEING_WRITTEN, ENTRY_READY };

uint32_t tensor_form(unsigned rank, bool is_im2col)
{
    return (rank - 1) << RANK_SHIFT | (is_im2col ? IM2COL_BIT : 0);
}

// Loads or stores a whole map, between the registers %NAME0 and up and the address in a register.
static void write_transfer(struct scout_writer *writer, bool stores, const char *name, const char *address)
{
    for (unsigned i = 0; i < MAP_WORDS; i += VECTOR_WORDS) {
        const char *words = arena_format(&writer->arena, "{%%%s%u, %%%s%u, %%%s%u, %%%s%u}", name, i, name, i + 1, name,
                                         i + 2, name, i + 3);
        size_t offset = i * sizeof(uint32_t);
        if (stores)
            scout_write(writer, "st.v4.b32 [%s+%zu], %s;", address, offset, words);
        else
            scout_write(writer, "ld.volatile.v4.b32 %s, [%s+%zu];", words, address, offset);
    }
}

static void write_field(struct scout_writer *writer, const char *into, unsigned word, unsigned shift, unsigned bits)
{
    scout_write(writer, "bfe.u32 %%word, %%m%u, %u, %u; cvt.u64.u32 %s, %%word;", word, shift, bits, into);
}

// Sets %element to an element's bytes, and %whole if the copy is taken to touch the whole tensor. An interleaved
// tensor's elements are its groups of channels.
static void write_form(struct scout_writer *writer)
{
    scout_write(writer, "and.b32 %%word, %%m%d, %d; setp.ne.u32 %%is, %%word, %%form; @%%is bra $bad;", FORM_WORD,
                FORM_MASK);
    scout_write(writer,
                "bfe.u32 %%word, %%m%d, %d, 4; shl.b32 %%word, %%word, 2; mov.b64 %%element, %lu;\n"
                "shr.u64 %%element, %%element, %%word; and.b64 %%element, %%element, 15;\n"
                "setp.eq.u64 %%is, %%element, 0; @%%is bra $bad;",
                FORM_WORD, TYPE_SHIFT, ELEMENT_BYTES_BY_TYPE);
    scout_write(writer,
                "bfe.u32 %%word, %%m%d, %d, 2; setp.ne.u32 %%whole, %%word, 0;\n"
                "mov.b64 %%value, %d; @%%whole shl.b64 %%element, %%value, %%word;\n"
                "and.b32 %%word, %%form, %d; setp.ne.or.u32 %%whole, %%word, 0, %%whole;",
                FORM_WORD, INTERLEAVE_SHIFT, TENSOR_CHUNK_BYTES / 2, IM2COL_BIT);
}

static void write_stride(struct scout_writer *writer, unsigned dimension)
{
    if (dimension == 0) {
        scout_write(writer, "mov.b64 %%stride, %%element;");
        return;
    }

    scout_write(writer,
                "bfe.u32 %%word, %%m%d, %u, 4; mov.b64 %%stride, {%%m%u, %%word}; mul.lo.u64 %%stride, %%stride, %d;",
                HIGH_STRIDES_WORD, 4 * (dimension - 1), FIRST_STRIDE_WORD + dimension - 1, TENSOR_CHUNK_BYTES);
}

// Finds the first and the last element that the box covers along one dimension. With %whole, they are the tensor's own.
// A write that starts before the tensor is bad. Otherwise the range is cut to the tensor, which may leave it %empty.
// Its two ends are then added to %low and %high, and %box_bytes is multiplied by the elements that the box takes.
//
// The fields for a size, a box and a step hold one less than those.
static void write_dimension(struct scout_writer *writer, unsigned dimension)
{
    unsigned box_byte = FIRST_BOX_BYTE + dimension;
    scout_write(writer, "setp.lt.u32 %%is, %%form, %u; @%%is bra $measured;", tensor_form(dimension + 1, false));
    write_stride(writer, dimension);
    write_field(writer, "%box", box_byte / 4, box_byte % 4 * 8, 8);

    scout_write(writer,
                "cvt.s64.s32 %%first, %%x%u; cvt.u64.u32 %%last, %%m%u; add.s64 %%value, %%first, %%box;\n"
                "@%%whole mov.b64 %%first, 0; @!%%whole min.s64 %%last, %%last, %%value;\n"
                "setp.lt.and.s64 %%is, %%first, 0, %%writes; @%%is bra $bad;",
                dimension, FIRST_SIZE_WORD + dimension);

    // A row must start at a chunk, and takes no steps.
    if (dimension == 0) {
        scout_write(writer,
                    "mul.lo.s64 %%value, %%first, %%stride; and.b64 %%value, %%value, %d;\n"
                    "setp.ne.u64 %%is, %%value, 0; @%%is bra $bad;",
                    TENSOR_CHUNK_BYTES - 1);
    } else {
        scout_write(writer,
                    "bfe.u32 %%word, %%m%d, %u, 3; add.u32 %%word, %%word, 1; cvt.u32.u64 %%index, %%box;\n"
                    "div.u32 %%word, %%index, %%word; cvt.u64.u32 %%box, %%word;",
                    STEPS_WORD, 3 * dimension);
    }

    scout_write(writer, "max.s64 %%first, %%first, 0; setp.gt.or.s64 %%empty, %%first, %%last, %%empty;\n"
                        "mad.lo.u64 %%low, %%first, %%stride, %%low; mad.lo.u64 %%high, %%last, %%stride, %%high;\n"
                        "mad.lo.u64 %%box_bytes, %%box_bytes, %%box, %%box_bytes;");
}

// Leaves the touched bytes of the tensor from %low up to %high, unless %empty is set.
static void write_extent(struct scout_writer *writer)
{
    scout_write(writer,
                "and.b32 %%word, %%flags, %u; setp.ne.u32 %%writes, %%word, 0; mov.pred %%empty, 0;\n"
                "mov.b64 %%low, {%%m0, %%m1}; add.s64 %%high, %%low, %%element; mov.b64 %%box_bytes, %%element;",
                LOCATE_WRITES);
    for (unsigned dimension = 0; dimension < TENSOR_MOST_DIMENSIONS; dimension++)
        write_dimension(writer, dimension);
    scout_write(writer, "$measured: @%%whole mov.b64 %%box_bytes, %d;", TENSOR_CHUNK_BYTES);
}

static void write_locate_call(struct scout_writer *writer, const char *into, const char *address, const char *size)
{
    scout_write(writer, "call (%s), warpstep_locate, (%s, %s, %%word); setp.eq.u64 %%is, %s, 0; @%%is bra $bad;", into,
                address, size, into);
}

//     for (index = hash(map); probes are left; index++)
//         if (the entry is free, and this thread claims it) { write it; mark it ready; return it; }
//         else if (it is ready and equal) return it;
//     return 0;
//
// An entry that is being written is passed over, so no thread waits for another. The table may then hold a map twice.
static void write_moved_map_search(struct scout_writer *writer)
{
    scout_write(writer, "mov.b32 %%index, 0; mov.b32 %%probes, %d;", MOST_PROBES);
    for (unsigned i = 0; i < MAP_WORDS; i++)
        scout_write(writer, "add.u32 %%index, %%index, %%m%u; mul.lo.u32 %%index, %%index, 0x9e3779b1;", i);

    load_control(writer, "%low", offsetof(struct scout_control, moved_maps));
    scout_write(writer,
                "shr.u32 %%index, %%index, 16;\n"
                "$probe: .pragma \"nounroll\"; sub.u32 %%probes, %%probes, 1; setp.eq.u32 %%is, %%probes, 0;\n"
                "@%%is bra $bad; add.u32 %%index, %%index, 1; and.b32 %%index, %%index, %d;\n"
                "mad.wide.u32 %%high, %%index, %zu, %%low;\n"
                "mad.wide.u32 %%result, %%index, %zu, %%low; add.s64 %%result, %%result, %zu;",
                SCOUT_MOVED_MAPS - 1, sizeof(uint64_t), sizeof(CUtensorMap), offsetof(struct scout_moved_maps, maps));

    scout_write(writer,
                "atom.acquire.gpu.global.cas.b32 %%word, [%%high], %d, %d; setp.eq.u32 %%is, %%word, %d;\n"
                "@%%is bra $claimed; setp.ne.u32 %%is, %%word, %d; @%%is bra $probe;",
                ENTRY_FREE, ENTRY_BEING_WRITTEN, ENTRY_FREE, ENTRY_READY);
    write_transfer(writer, false, "n", "%result");
    for (unsigned i = 0; i < MAP_WORDS; i++)
        scout_write(writer, "setp.ne.or.u32 %%is, %%m%u, %%n%u, %%is;", i, i);
    scout_write(writer, "@%%is bra $probe; bra $found;\n$claimed:");

    write_transfer(writer, true, "m", "%result");
    scout_write(writer,
                "fence.proxy.tensormap::generic.release.gpu; st.release.gpu.global.b32 [%%high], %d;\n"
                "$found: fence.proxy.tensormap::generic.acquire.gpu [%%result], %zu; ret;",
                ENTRY_READY, sizeof(CUtensorMap));
}

void write_tensor_helper(struct scout_writer *writer)
{
    scout_write(writer,
                ".func (.reg .b64 %%result) warpstep_tensor(.reg .b64 %%map, .reg .b64 %%shared, .reg .b32 %%flags,"
                " .reg .b32 %%form, .reg .b32 %%x0, .reg .b32 %%x1, .reg .b32 %%x2, .reg .b32 %%x3, .reg .b32 %%x4) {\n"
                ".reg .b32 %%m<%d>, %%n<%d>, %%word, %%index, %%probes; .reg .pred %%is, %%whole, %%writes, %%empty;\n"
                ".reg .b64 %%element, %%stride, %%box, %%first, %%last, %%low, %%high, %%box_bytes, %%value;",
                MAP_WORDS, MAP_WORDS);

    scout_write(writer, "mov.b64 %%value, %zu; mov.b32 %%word, %u;", sizeof(CUtensorMap),
                LOCATE_READS | (TENSOR_MAP_ALIGNMENT - 1));
    write_locate_call(writer, "%result", "%map", "%value");
    write_transfer(writer, false, "m", "%result");
    write_form(writer);
    write_extent(writer);

    scout_write(writer, "mov.b32 %%word, %d;", BOX_ALIGNMENT - 1);
    write_locate_call(writer, "%value", "%shared", "%box_bytes");

    // The program's own map will do if the copy touches nothing of the tensor, or if the tensor has not moved.
    scout_write(writer, "@%%empty ret; sub.s64 %%high, %%high, %%low; or.b32 %%word, %%flags, %d;",
                TENSOR_CHUNK_BYTES - 1);
    write_locate_call(writer, "%value", "%low", "%high");
    scout_write(writer, "sub.s64 %%value, %%value, %%low; setp.eq.u64 %%is, %%value, 0; @%%is ret;\n"
                        "mov.b64 %%low, {%%m0, %%m1}; add.s64 %%low, %%low, %%value; mov.b64 {%%m0, %%m1}, %%low;");

    write_moved_map_search(writer);
    scout_write(writer, "$bad: mov.b64 %%result, 0; ret; }");
    arena_release(&writer->arena);
}
