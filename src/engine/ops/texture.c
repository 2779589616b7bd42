// Texture and surface objects.
#include <math.h>

#include "engine/access.h"
#include "engine/decoder.h"

enum geometry { GEOMETRY_1D, GEOMETRY_2D, GEOMETRY_3D, GEOMETRY_A1D, GEOMETRY_A2D, GEOMETRY_CUBE, GEOMETRY_ACUBE };
enum sampling { SAMPLE_BASE, SAMPLE_LEVEL, SAMPLE_GRADIENT, SAMPLE_GATHER };
enum out_of_range { RANGE_TRAP, RANGE_CLAMP, RANGE_ZERO };
enum { CHANNELS = 4, CUBE_FACES = 6, WEIGHT_BITS = 8, WEIGHT_ONE = 1 << WEIGHT_BITS };

static unsigned coordinate_count(enum geometry geometry)
{
    return (unsigned[]){1, 2, 3, 1, 2, 3, 3}[geometry];
}

static bool is_layered(enum geometry geometry)
{
    return geometry == GEOMETRY_A1D || geometry == GEOMETRY_A2D || geometry == GEOMETRY_ACUBE;
}

// One lane's use of an object. The sources are its handle, the layer, three coordinates, and then the op's own.
struct lookup {
    struct warp *warp;
    const struct op *op;
    unsigned lane;
    const struct texture *texture;
    const slot_t *sources;
    unsigned dimensions;
    uint32_t layer;
    float coordinates[3];
    bool failed;
};

enum { SOURCE_HANDLE, SOURCE_LAYER, SOURCE_COORDINATES, SOURCE_REST = SOURCE_COORDINATES + 3 };

static inline uint64_t source(const struct lookup *lookup, unsigned index)
{
    return lane_get(lookup->warp, lookup->sources[index], lookup->lane);
}

static bool begin_lookup(struct warp *warp, const struct op *op, unsigned lane, struct lookup *lookup)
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

static uint64_t line_address(const struct texture_level *level, uint64_t y, uint64_t z)
{
    return level->address + (z * level->height + y) * level->pitch;
}

// Gives -1 for the border.
static int64_t address_texel(const struct lookup *lookup, unsigned axis, int64_t index, int64_t size)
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

static double channel_value(const struct texture *texture, uint32_t bits)
{
    unsigned size = texture->channel_bytes * 8;
    if (texture->kind == TEXEL_FLOAT)
        return size == 16 ? float_decode(PTX_F16, bits, 0) : float_from_bits(bits);
    bool is_signed = texture->kind == TEXEL_SIGNED;
    double value = is_signed ? (double)sign_extend(bits, size) : bits;
    return texture->normalized_reads ? MAX(value / (double)low_bits(UINT64_MAX, size - is_signed), -1) : value;
}

static void read_texel(struct lookup *lookup, const struct texture_level *level, const int64_t *indexes, double *texel)
{
    const struct texture *texture = lookup->texture;
    int64_t at[3] = {0, 0, MIN(lookup->layer, level->depth - 1)};
    bool outside = false;
    for (unsigned axis = 0; axis < MIN(lookup->dimensions, 3); axis++)
        outside |= (at[axis] = address_texel(lookup, axis, indexes[axis], extent(level, axis))) < 0;
    uint8_t bytes[4 * CHANNELS + 4] = {0};
    size_t size = (size_t)texture->channels * texture->channel_bytes;
    if (!outside && !lookup->failed)
        lookup->failed = !access_copy(lookup->warp, lookup->op, lookup->lane,
                                      line_address(level, (uint64_t)at[1], (uint64_t)at[2]) + (uint64_t)at[0] * size,
                                      bytes, size, MEMORY_GLOBAL | MEMORY_READ);
    memset(texel, 0, CHANNELS * sizeof *texel);
    for (size_t i = 0; i < texture->channels; i++) {
        uint32_t bits;
        memcpy(&bits, bytes + i * texture->channel_bytes, sizeof bits);
        bits = (uint32_t)low_bits(bits, texture->channel_bytes * 8);
        texel[i] = outside && !texture->is_buffer ? texture->border[i] : channel_value(texture, bits);
    }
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

static const struct op *run_sample(struct warp *warp, const struct op *op, uint32_t lanes)
{
    double results[WARP_SIZE][CHANNELS] = {0};
    uint32_t floats = 0;
    EACH_LANE(lane, lanes) {
        struct lookup lookup;
        if (!begin_lookup(warp, op, lane, &lookup) || (sample(&lookup, results[lane]), lookup.failed))
            return LEAVE;
        floats |= (uint32_t)(lookup.texture->kind == TEXEL_FLOAT || lookup.texture->normalized_reads) << lane;
    }
    for (unsigned i = 0; i < CHANNELS; i++) {
        uint32_t *channel = row(warp, op->args[i]);
        EACH_LANE(lane, lanes)
            channel[lane] = op->type == PTX_F16  ? (uint32_t)float_encode(PTX_F16, results[lane][i], 0)
                            : floats >> lane & 1 ? float_bits((float)results[lane][i])
                                                 : (uint32_t)(int64_t)bounded(results[lane][i]);
    }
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

static void add_object_and_place(struct decoder *decoder, const struct ptx_operand *address, enum ptx_type type)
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
    emit(decoder, run_sample, 0);
}

// A surface's x coordinate counts bytes. Gives false if the place is outside and is not to be clamped.
static bool surface_address(const struct lookup *lookup, uint32_t size, uint64_t *address)
{
    const struct texture *texture = lookup->texture;
    const struct texture_level *level = texture->levels;
    int64_t last[3] = {(int64_t)level->width * texture->channels * texture->channel_bytes - size, level->height - 1,
                       level->depth - 1},
            at[3];
    bool inside = true;
    for (unsigned axis = 0; axis < 3; axis++) {
        int64_t wanted = (int32_t)source(
            lookup, axis == 2 && is_layered(lookup->op->variant) ? SOURCE_LAYER : SOURCE_COORDINATES + axis);
        at[axis] = MAX(MIN(wanted, last[axis]), 0);
        inside &= at[axis] == wanted;
    }
    *address = line_address(level, (uint64_t)at[1], (uint64_t)at[2]) + (uint64_t)at[0];
    return inside || lookup->op->immediate == RANGE_CLAMP;
}

static const struct op *run_surface(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const slot_t *values = op->result_count ? op->args : op->args + SOURCE_REST;
    size_t element = ptx_type_bits(op->type) / 8,
           count = op->result_count ? op->result_count : op->arg_count - (size_t)SOURCE_REST;
    uint64_t addresses[WARP_SIZE];
    uint32_t inside = 0, size = (uint32_t)(element * count);
    EACH_LANE(lane, lanes) {
        struct lookup lookup;
        if (!begin_lookup(warp, op, lane, &lookup))
            return LEAVE;
        if (surface_address(&lookup, size, &addresses[lane]))
            inside |= 1U << lane;
        else if (op->immediate == RANGE_TRAP)
            return warp_fail(warp, op, lane, FAULT_ILLEGAL,
                             "a surface access at byte %d of row %d is outside the surface",
                             (int)source(&lookup, SOURCE_COORDINATES), (int)source(&lookup, SOURCE_COORDINATES + 1));
    }
    struct lane_bytes bytes;
    if (!access_lanes(warp, op, inside, addresses, size, op->mode, &bytes))
        return LEAVE;
    EACH_LANE(lane, lanes)
        for (size_t i = 0; i < count; i++) {
            uint64_t value = op->result_count ? 0 : lane_get(warp, values[i], lane);
            if (inside >> lane & 1 && op->result_count)
                memcpy(&value, bytes.at[lane] + i * element, element);
            else if (inside >> lane & 1)
                memcpy(bytes.at[lane] + i * element, &value, element);
            if (op->result_count)
                lane_set(warp, values[i], lane, value);
        }
    return op + 1;
}

static void decode_surface(struct decoder *decoder, int stores)
{
    take(decoder, "b");
    take(decoder, "ca|cg|cs|cv|wb|wt");
    unsigned count = take_vector(decoder);
    enum ptx_type type = decoder->op.type = take_type(decoder);
    decoder->op.immediate = take_any(decoder, "clamp|zero") + 1;
    take(decoder, "trap");
    decoder->op.mode = MEMORY_GLOBAL | (stores ? MEMORY_WRITE : MEMORY_READ);
    if (ptx_type_bits(type) < 8 || ptx_type_bits(type) * count > 128)
        refuse(decoder, "an access of its size is not modelled");
    for (unsigned i = 0; i < count && !stores; i++)
        add_result(decoder, element_at(decoder, operand_at(decoder, 0), count, i), type);
    add_object_and_place(decoder, operand_at(decoder, !stores), PTX_S32);
    for (unsigned i = 0; i < count && stores; i++)
        add_source(decoder, element_at(decoder, operand_at(decoder, 1), count, i), type);
    emit(decoder, run_surface, 0);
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
    emit(decoder, run_query, 0);
}

static const struct mnemonic mnemonics[] = {
    {"tex", decode_sample, false},   {"tld4", decode_sample, true},  {"txq", decode_query},
    {"suld", decode_surface, false}, {"sust", decode_surface, true}, {"suq", decode_query},
};

FAMILY(texture_family, "Textures and surfaces", mnemonics);
