// Reads through texture objects.
#include "engine/ops/texture.h"

#include <emmintrin.h>
#include <math.h>

#include "engine/simd/rows.h"

enum sampling { SAMPLE_BASE, SAMPLE_LEVEL, SAMPLE_GRADIENT, SAMPLE_GATHER };
enum { CHANNELS = 4, CUBE_FACES = 6, WEIGHT_BITS = 8, WEIGHT_ONE = 1 << WEIGHT_BITS };

static unsigned coordinate_count(enum geometry geometry)
{
    return (unsigned[]){1, 2, 3, 1, 2, 3, 3}[geometry];
}

bool begin_lookup(struct warp *warp, const struct op *op, unsigned lane, struct lookup *lookup)
{
    const struct gpu *gpu = warp->runner->launch->gpu;
    *lookup = (struct lookup){.warp = warp, .op = op, .lane = lane, .sources = op->args + op->result_count};
    uint64_t handle = source(lookup, SOURCE_HANDLE);
    lookup->texture = handle < gpu->textures.count ? gpu->textures.items[handle] : NULL;
    lookup->dimensions = coordinate_count(op->variant);
    if (!lookup->texture)
        warp_fail(warp, op, lane, FAULT_ILLEGAL, "%#lx is not a texture or surface object, or it has been destroyed",
                  handle);
    return lookup->texture != NULL;
}

static uint32_t extent(const struct texture_level *level, unsigned axis)
{
    return axis == 0 ? level->width : axis == 1 ? level->height : level->depth;
}

// Gives -1 for the border.
static inline int64_t address_texel(const struct lookup *lookup, unsigned axis, int64_t index, int64_t size)
{
    if (index >= 0 && index < size)
        return index;
    const struct texture *texture = lookup->texture;
    enum texture_addressing addressing = texture->is_buffer ? TEXTURE_BORDER : texture->addressing[axis];
    if (lookup->op->variant >= GEOMETRY_CUBE || (!texture->normalized_coordinates && addressing != TEXTURE_BORDER))
        addressing = TEXTURE_CLAMP;
    int64_t phase = (index % (2 * size) + 2 * size) % (2 * size);
    const int64_t results[] = {phase % size, index < 0 ? 0 : size - 1, phase < size ? phase : 2 * size - 1 - phase, -1};
    return results[addressing];
}

static inline double channel_value(const struct texture *texture, uint32_t bits)
{
    unsigned size = texture->channel_bytes * 8;
    if (texture->kind == TEXEL_FLOAT)
        return size == 16 ? float_decode(PTX_F16, bits, 0) : float_from_bits(bits);
    bool is_signed = texture->kind == TEXEL_SIGNED;
    double value = is_signed ? (double)sign_extend(bits, size) : bits;
    return texture->normalized_reads ? MAX(value / (double)low_bits(UINT64_MAX, size - is_signed), -1) : value;
}

static inline void decode_texel(const struct texture *texture, const uint8_t *bytes, double *texel)
{
    for (size_t i = 0; i < texture->channels; i++, bytes += texture->channel_bytes)
        texel[i] = channel_value(texture, texture->channel_bytes == 4   ? *(const uint32_t *)bytes
                                          : texture->channel_bytes == 2 ? *(const uint16_t *)bytes
                                                                        : *bytes);
}

static inline void read_texel(struct lookup *lookup, const struct texture_level *level, const int64_t *indexes,
                              double *texel)
{
    const struct texture *texture = lookup->texture;
    int64_t at[3] = {0, 0, MIN(lookup->layer, level->depth - 1)};
    bool outside = false;
    for (unsigned axis = 0; axis < MIN(lookup->dimensions, 3); axis++)
        outside |= (at[axis] = address_texel(lookup, axis, indexes[axis], extent(level, axis))) < 0;
    uint32_t copy[CHANNELS] = {0};
    const uint8_t *bytes = (const uint8_t *)copy;
    size_t size = (size_t)texture->channels * texture->channel_bytes;
    uint64_t address = line_address(level, (uint64_t)at[1], (uint64_t)at[2]) + (uint64_t)at[0] * size;
    if (!outside && lookup->texels && level == texture->levels)
        bytes = lookup->texels + (address - level->address);
    else if (!outside && !lookup->failed)
        lookup->failed =
            !access_copy(lookup->warp, lookup->op, lookup->lane, address, copy, size, MEMORY_GLOBAL | MEMORY_READ);
    memset(texel, 0, CHANNELS * sizeof *texel);
    decode_texel(texture, bytes, texel);
    for (size_t i = 0; i < texture->channels && outside && !texture->is_buffer; i++)
        texel[i] = texture->border[i];
}

static double bounded(double value)
{
    return isnan(value) ? 0 : MAX(MIN(value, 0x1p40), -0x1p40);
}

// Plain x86-64 has no instruction for floor.
static int64_t round_down(double value)
{
    return (int64_t)value - ((double)(int64_t)value > value);
}

// Filtering weights have eight fraction bits, as in the hardware.
static void locate_sample(const struct lookup *lookup, const struct texture_level *level, bool filters, int64_t *low,
                          double *weights)
{
    for (unsigned axis = 0; axis < lookup->dimensions; axis++) {
        bool normalized = lookup->texture->normalized_coordinates || lookup->op->variant >= GEOMETRY_CUBE;
        double place = bounded((double)lookup->coordinates[axis] * (normalized ? extent(level, axis) : 1));
        int64_t fixed = filters ? round_down((place - 0.5) * WEIGHT_ONE + 0.5) : round_down(place) * WEIGHT_ONE;
        low[axis] = fixed >> WEIGHT_BITS;
        weights[axis] = (double)(fixed & (WEIGHT_ONE - 1)) / WEIGHT_ONE;
    }
}

static void sample_level(struct lookup *lookup, unsigned number, double share, double *sum)
{
    const struct texture_level *level = &lookup->texture->levels[number];
    int64_t low[3] = {0};
    double weights[3] = {0};
    locate_sample(lookup, level, lookup->texture->linear_filter, low, weights);
    if (share == 1 && weights[0] + weights[1] + weights[2] == 0) {
        read_texel(lookup, level, low, sum);
        return;
    }
    for (unsigned corner = 0; corner < 1U << lookup->dimensions; corner++) {
        int64_t indexes[3];
        double weight = share, texel[CHANNELS];
        for (unsigned axis = 0; axis < 3; axis++) {
            indexes[axis] = low[axis] + (corner >> axis & 1);
            weight *= corner >> axis & 1 ? weights[axis] : 1 - weights[axis];
        }
        if (weight == 0)
            continue;
        read_texel(lookup, level, indexes, texel);
        for (unsigned i = 0; i < CHANNELS; i++)
            sum[i] = weight == 1 ? texel[i] : sum[i] + weight * texel[i];
    }
}

static void gather_corners(struct lookup *lookup, double *result)
{
    int64_t low[3] = {0};
    double weights[3], texel[CHANNELS];
    locate_sample(lookup, lookup->texture->levels, true, low, weights);
    for (unsigned i = 0; i < CHANNELS; i++) { // Anticlockwise from the lower left.
        read_texel(lookup, lookup->texture->levels, (int64_t[]){low[0] + (i == 1 || i == 2), low[1] + (i < 2), 0},
                   texel);
        result[i] = texel[lookup->op->immediate];
    }
}

static void choose_face(struct lookup *lookup)
{
    float x = lookup->coordinates[0], y = lookup->coordinates[1], z = lookup->coordinates[2];
    unsigned axis = fabsf(z) >= fabsf(x) && fabsf(z) >= fabsf(y) ? 2 : fabsf(y) >= fabsf(x);
    float major = fabsf(lookup->coordinates[axis]);
    unsigned face = axis * 2 + (lookup->coordinates[axis] < 0);
    const float across[CUBE_FACES][2] = {{-z, -y}, {z, -y}, {x, z}, {x, -z}, {x, -y}, {-x, -y}};
    lookup->coordinates[0] = (across[face][0] / major + 1) / 2;
    lookup->coordinates[1] = (across[face][1] / major + 1) / 2;
    lookup->layer = lookup->layer * CUBE_FACES + face;
    lookup->dimensions = 2;
}

static double level_of_detail(const struct lookup *lookup)
{
    const struct texture *texture = lookup->texture;
    double detail = lookup->op->mode == SAMPLE_LEVEL ? float_from_bits(source(lookup, SOURCE_REST)) : 0;
    if (lookup->op->mode == SAMPLE_GRADIENT) {
        double squares[2] = {0};
        for (unsigned i = 0; i < 6; i++)
            squares[i / 3] +=
                pow((double)float_from_bits(source(lookup, SOURCE_REST + i)) * extent(texture->levels, i % 3), 2);
        detail = log2(MAX(squares[0], squares[1])) / 2;
    }
    detail = MIN(MAX(bounded(detail + texture->level_bias), texture->lowest_level), texture->highest_level);
    return MAX(MIN(bounded(detail), texture->level_count - 1), 0);
}

static void sample(struct lookup *lookup, double *result)
{
    const struct op *op = lookup->op;
    int64_t indexes[3];
    lookup->layer = (uint32_t)source(lookup, SOURCE_LAYER);
    for (unsigned axis = 0; axis < 3; axis++) {
        indexes[axis] = (int32_t)source(lookup, SOURCE_COORDINATES + axis);
        lookup->coordinates[axis] = float_from_bits((uint64_t)indexes[axis]);
    }
    if (op->source_type != PTX_F32) {
        read_texel(lookup, lookup->texture->levels, indexes, result);
        return;
    }
    lookup->dimensions = MAX(lookup->dimensions, 2); // A line is sampled as a plane at y = 0, which a border shows.
    if (op->variant >= GEOMETRY_CUBE)
        choose_face(lookup);
    if (op->mode == SAMPLE_GATHER) {
        gather_corners(lookup, result);
        return;
    }
    if (lookup->texture->level_count == 1) {
        sample_level(lookup, 0, 1, result);
        return;
    }
    double detail = level_of_detail(lookup);
    detail = lookup->texture->linear_mip_filter ? floor(detail * WEIGHT_ONE) / WEIGHT_ONE : floor(detail + 0.5);
    sample_level(lookup, (unsigned)detail, 1 - (detail - floor(detail)), result);
    if (detail != floor(detail))
        sample_level(lookup, (unsigned)detail + 1, detail - floor(detail), result);
}

// Keeps a lane's result until no other lane can fail.
static inline void keep_result(const struct lookup *lookup, unsigned lane, const double *texel,
                               uint32_t words[CHANNELS][WARP_SIZE])
{
    const struct texture *texture = lookup->texture;
    for (unsigned i = 0; i < texture->channels || (lookup->op->mode == SAMPLE_GATHER && i < CHANNELS); i++)
        words[i][lane] = lookup->op->type == PTX_F16 ? (uint32_t)float_encode(PTX_F16, texel[i], 0)
                         : texture->kind == TEXEL_FLOAT || texture->normalized_reads
                             ? float_bits((float)texel[i])
                             : (uint32_t)(int64_t)bounded(texel[i]);
}

static const uint8_t *open_texels(const struct lookup *lookup)
{
    const struct texture_level *level = lookup->texture->levels;
    struct runner *runner = lookup->warp->runner;
    uint64_t texel = (uint64_t)lookup->texture->channels * lookup->texture->channel_bytes;
    if (lookup->warp->observed || !level->width || !level->height || level->pitch % texel)
        return NULL;
    struct window *window = runner_window(runner, level->address);
    if (level->address - window->start >= window->size)
        runner_open_window(runner, window, level->address, MEMORY_READ);
    uint64_t start = level->address - window->start,
             end = line_address(level, level->height - 1, level->depth - 1) + level->width * texel;
    return window->allows & MEMORY_READ && end - window->start <= window->size ? window->bytes + start : NULL;
}

// Every lane's place along an axis, in fixed point; negative if a texel that it needs is outside.
static void place_row(const struct lookup *lookup, unsigned axis, int32_t *restrict places)
{
    const struct texture *texture = lookup->texture;
    const uint32_t *restrict given = row(lookup->warp, lookup->sources[SOURCE_COORDINATES + axis]);
    uint32_t size = extent(texture->levels, axis), reach = MIN(size, INT32_MAX / WEIGHT_ONE);
    if (lookup->op->source_type != PTX_F32) {
        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            places[lane] = given[lane] < reach ? (int32_t)(given[lane] * WEIGHT_ONE) : -1;
        return;
    }
    double scale = (texture->normalized_coordinates ? size : 1) * (double)WEIGHT_ONE;
    double bias = texture->linear_filter ? (1 - WEIGHT_ONE) / 2.0 : 0;
    int32_t kept = texture->linear_filter ? -1 : -WEIGHT_ONE, last = (int32_t)(reach - 1) * WEIGHT_ONE;
    for (unsigned lane = 0; lane < WARP_SIZE; lane += 2) { // A number out of range converts to the least integer.
        __m128d place = _mm_cvtps_pd(_mm_castsi128_ps(_mm_loadl_epi64((const __m128i *)(given + lane)))) * scale + bias;
        _mm_storel_epi64((__m128i *)(places + lane),
                         _mm_cvttpd_epi32(place) |
                             _mm_cvttpd_epi32(_mm_and_pd(_mm_cmplt_pd(place, _mm_setzero_pd()), _mm_set1_pd(-1))));
    }
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        places[lane] = (places[lane] & kept) > last ? -1 : places[lane] & kept;
}

static inline void blend_corners(const struct texture *texture, const uint8_t *first, int32_t x, int32_t y, double *sum)
{
    double across = (double)(x % WEIGHT_ONE) / WEIGHT_ONE, down = (double)(y % WEIGHT_ONE) / WEIGHT_ONE;
    for (size_t corner = 0; corner < 4; corner++) {
        double weight = (corner & 1 ? across : 1 - across) * (corner & 2 ? down : 1 - down), texel[CHANNELS];
        if (weight == 0)
            continue;
        decode_texel(texture,
                     first + corner % 2 * texture->channels * texture->channel_bytes +
                         corner / 2 * texture->levels->pitch,
                     texel);
        for (unsigned i = 0; i < texture->channels; i++)
            sum[i] = weight == 1 ? texel[i] : sum[i] + weight * texel[i];
    }
}

// Nearly all reads are of one plane, away from its edges. This does those, and gives the other lanes.
static uint32_t sample_inside(const struct lookup *first, uint32_t lanes, uint32_t words[CHANNELS][WARP_SIZE])
{
    const struct texture *texture = first->texture;
    const uint8_t *plane = first->texels;
    if (!plane || first->op->variant > GEOMETRY_2D || first->op->mode == SAMPLE_GATHER || texture->level_count > 1)
        return lanes;
    const uint64_t *handles = row(first->warp, first->sources[SOURCE_HANDLE]), handle = handles[first->lane];
    size_t channels = texture->channels, size = channels * texture->channel_bytes, pitch = texture->levels->pitch;
    bool as_stored = texture->channel_bytes == 4 && first->op->type != PTX_F16;
    int32_t xs[WARP_SIZE], ys[WARP_SIZE];
    place_row(first, 0, xs);
    place_row(first, 1, ys);
    uint32_t rest = 0;
    EACH_LANE(lane, lanes) {
        if (handles[lane] != handle || (xs[lane] | ys[lane]) < 0) {
            rest |= 1U << lane;
            continue;
        }
        const uint8_t *texel =
            plane + (size_t)(ys[lane] >> WEIGHT_BITS) * pitch + (size_t)(xs[lane] >> WEIGHT_BITS) * size;
        if (as_stored && (xs[lane] | ys[lane]) % WEIGHT_ONE == 0) {
            for (size_t i = 0; i < channels; i++)
                words[i][lane] = ((const uint32_t *)texel)[i];
        } else {
            double sum[CHANNELS] = {0};
            blend_corners(texture, texel, xs[lane], ys[lane], sum);
            keep_result(first, lane, sum, words);
        }
    }
    return rest;
}

static const struct op *run_sample(struct warp *warp, const struct op *op, uint32_t lanes)
{
    _Alignas(64) uint32_t words[CHANNELS][WARP_SIZE] = {0};
    struct lookup lookup;
    if (!begin_lookup(warp, op, first_lane(lanes), &lookup))
        return LEAVE;
    const struct texture *opened = lookup.texture;
    const uint8_t *texels = lookup.texels = open_texels(&lookup);
    uint32_t rest = sample_inside(&lookup, lanes, words);
    EACH_LANE(lane, rest) {
        double texel[CHANNELS] = {0};
        if (!begin_lookup(warp, op, lane, &lookup))
            return LEAVE;
        lookup.texels = lookup.texture == opened ? texels : NULL;
        sample(&lookup, texel);
        if (lookup.failed)
            return LEAVE;
        keep_result(&lookup, lane, texel, words);
    }
    for (unsigned i = 0; i < CHANNELS; i++)
        rows_accesses()->copy(row(warp, op->args[i]), words[i], WIDTH_32, lanes);
    if (op->result_count > CHANNELS) // Every texel is resident.
        *predicate(warp, op->args[CHANNELS]) |= lanes;
    return op + 1;
}

static void add_up_to_three(struct decoder *decoder, const struct ptx_operand *vector, unsigned first,
                            enum ptx_type type)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        if (axis >= coordinate_count(decoder->op.variant))
            add_constant(decoder, 0);
        else
            add_source(decoder, element_at(decoder, vector, MAX(vector->part_count, first + axis + 1), first + axis),
                       type);
    }
}

void add_object_and_place(struct decoder *decoder, const struct ptx_operand *address, enum ptx_type type)
{
    int geometry = take_any(decoder, "1d|2d|3d|a1d|a2d|cube|acube");
    if (geometry < 0 || address->kind != PTX_OPERAND_ADDRESS || address->part_count != 2) {
        refuse(decoder, "this geometry, or a separate sampler, is not modelled");
        return;
    }
    const struct ptx_operand *place = &address->parts[1];
    decoder->op.variant = (uint8_t)geometry;
    add_source(decoder, &address->parts[0], PTX_U64);
    if (is_layered(geometry))
        add_source(decoder, element_at(decoder, place, MAX(place->part_count, 2), 0), PTX_U32);
    else
        add_constant(decoder, 0);
    add_up_to_three(decoder, place, is_layered(geometry), type);
}

static void decode_sample(struct decoder *decoder, int gathers)
{
    int sampling = take_any(decoder, "base|level|grad");
    decoder->op.mode = gathers ? SAMPLE_GATHER : (uint32_t)MAX(sampling, 0);
    if (gathers) {
        int channel = take_any(decoder, "r|g|b|a");
        decoder->op.immediate = MAX(channel, 0);
    }
    take(decoder, "v4");
    decoder->op.type = take_type(decoder);
    decoder->op.source_type = take_type(decoder);
    const struct ptx_operand *results = operand_at(decoder, 0);
    for (unsigned i = 0; i < CHANNELS; i++)
        add_result(decoder,
                   element_at(decoder, results->kind == PTX_OPERAND_PAIR ? results->parts : results, CHANNELS, i),
                   PTX_B32);
    if (results->kind == PTX_OPERAND_PAIR)
        add_result(decoder, &results->parts[1], PTX_PRED);
    add_object_and_place(decoder, operand_at(decoder, 1), decoder->op.source_type);
    if (decoder->op.mode == SAMPLE_LEVEL)
        add_source(decoder, operand_at(decoder, 2), decoder->op.source_type);
    for (unsigned i = 2; i < 4 && decoder->op.mode == SAMPLE_GRADIENT; i++)
        add_up_to_three(decoder, operand_at(decoder, i), 0, PTX_F32);
    emit(decoder, OP_SAMPLE_TEXTURE, run_sample);
}

static const struct op *run_query(struct warp *warp, const struct op *op, uint32_t lanes)
{
    EACH_LANE(lane, lanes) {
        struct lookup lookup;
        if (!begin_lookup(warp, op, lane, &lookup))
            return LEAVE;
        lane_set(warp, op->arg[0], lane,
                 op->mode < 3 ? extent(lookup.texture->levels, op->mode) : lookup.texture->level_count);
    }
    return op + 1;
}

static void decode_query(struct decoder *decoder, int unused)
{
    const struct ptx_operand *object = operand_at(decoder, 1);
    decoder->op.mode = (uint32_t)take_any(decoder, "width|height|depth|num_mipmap_levels");
    add_result(decoder, operand_at(decoder, 0), take_type(decoder));
    add_source(decoder, object->kind == PTX_OPERAND_ADDRESS && object->part_count ? object->parts : object, PTX_U64);
    emit(decoder, OP_QUERY_TEXTURE, run_query);
}

static const struct mnemonic mnemonics[] = {
    {"tex", decode_sample, false},   {"tld4", decode_sample, true},  {"txq", decode_query},
    {"suld", decode_surface, false}, {"sust", decode_surface, true}, {"suq", decode_query},
};

FAMILY(texture_family, "Textures and surfaces", mnemonics);
