#include "capture/manifest.h"

#include <jansson.h>

#include "base/minifloat.h"
#include "base/text.h"

struct packer {
    blob_list *blobs;
    uint64_t offset;
};

static json_t *pack_blob(struct packer *packer, struct bytes bytes)
{
    VEC_PUSH(*packer->blobs, bytes);
    packer->offset += bytes.size;
    return json_pack("[II]", (json_int_t)(packer->offset - bytes.size), (json_int_t)bytes.size);
}

static json_t *pack_dim3(struct dim3 size)
{
    return json_pack("[III]", (json_int_t)size.x, (json_int_t)size.y, (json_int_t)size.z);
}

// JSON's strings are UTF-8, and a path need not be.
static json_t *pack_text(const char *text)
{
    json_t *string = text ? json_string(text) : NULL;
    return string ? string : json_null();
}

static json_t *pack_memory(struct packer *packer, const struct captured_memory *memory)
{
    const char *kind = CAPTURE_MEMORY_KINDS;
    for (unsigned i = 0; i < memory->kind; i++)
        kind = strchr(kind, '|') + 1;
    json_t *bytes = pack_blob(packer, memory->bytes);
    return json_pack("{sI sI ss% so sb so so}", "address", (json_int_t)memory->address, "size",
                     (json_int_t)memory->size, "kind", kind, strcspn(kind, "|"), "name", pack_text(memory->name),
                     "freed", memory->freed, "bytes", bytes, "defined", pack_blob(packer, memory->defined));
}

// Floats are kept as their bits, since JSON has no infinities.
static json_t *pack_texture(const struct captured_texture *captured)
{
    const struct texture *texture = &captured->texture;
    json_t *levels = json_array(), *floats = json_array();
    for (const struct texture_level *level = texture->levels; level < texture->levels + texture->level_count; level++)
        json_array_append_new(levels, json_pack("[IIo]", (json_int_t)level->address, (json_int_t)level->pitch,
                                                pack_dim3((struct dim3){level->width, level->height, level->depth})));
    const float values[] = {texture->border[0],  texture->border[1],    texture->border[2],    texture->border[3],
                            texture->level_bias, texture->lowest_level, texture->highest_level};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        json_array_append_new(floats, json_integer((json_int_t)float_bits(values[i])));
    return json_pack("{sI so s[iii] s[iii] s[bbbbb] so}", "handle", (json_int_t)captured->handle, "levels", levels,
                     "texel", texture->kind, texture->channels, texture->channel_bytes, "addressing",
                     texture->addressing[0], texture->addressing[1], texture->addressing[2], "modes",
                     texture->is_buffer, texture->linear_filter, texture->linear_mip_filter,
                     texture->normalized_coordinates, texture->normalized_reads, "floats", floats);
}

static json_t *add_list(json_t *root, const char *key)
{
    json_t *list = json_array();
    json_object_set_new(root, key, list);
    return list;
}

char *manifest_create(const struct capture *capture, blob_list *blobs)
{
    struct packer packer = {blobs};
    json_t *root =
        json_pack("{so so so so si si so so so sI sb sI sI so}", "program", pack_text(capture->program), "device",
                  pack_text(capture->device), "kernel", pack_text(capture->kernel), "launched_at",
                  pack_text(capture->launched_at), "architecture", capture->architecture, "multiprocessors",
                  capture->multiprocessors, "grid", pack_dim3(capture->grid), "block", pack_dim3(capture->block),
                  "cluster", pack_dim3(capture->cluster), "dynamic_shared", (json_int_t)capture->dynamic_shared,
                  "cooperative", capture->cooperative, "first_block", (json_int_t)capture->first_block, "heap_limit",
                  (json_int_t)capture->heap_limit, "parameters", pack_blob(&packer, capture->parameters));
    json_t *list = add_list(root, "code");
    VEC_EACH(code, capture->code)
        json_array_append_new(list, pack_blob(&packer, *code));
    list = add_list(root, "sources");
    VEC_EACH(source, capture->sources)
        json_array_append_new(
            list, json_pack("{so so}", "path", pack_text(source->path), "text", pack_blob(&packer, source->text)));
    list = add_list(root, "memory");
    VEC_EACH(memory, capture->memory)
        json_array_append_new(list, pack_memory(&packer, memory));
    list = add_list(root, "functions");
    VEC_EACH(function, capture->functions)
        json_array_append_new(
            list, json_pack("{so sI}", "name", pack_text(function->name), "address", (json_int_t)function->address));
    list = add_list(root, "textures");
    VEC_EACH(texture, capture->textures)
        json_array_append_new(list, pack_texture(texture));
    char *text = json_dumps(root, JSON_COMPACT);
    json_decref(root);
    return text;
}

// The first thing that is wrong is noted, and the reading goes on with zeros.
struct unpacker {
    struct bytes data;
    struct arena *arena;
    const char *key, *bad_key;
};

static void require(struct unpacker *unpacker, bool holds)
{
    if (!holds && !unpacker->bad_key)
        unpacker->bad_key = unpacker->key;
}

static json_t *member(struct unpacker *unpacker, const json_t *object, const char *key)
{
    unpacker->key = key;
    return json_object_get(object, key);
}

static uint64_t number_of(struct unpacker *unpacker, const json_t *value, uint64_t most)
{
    bool fits = json_is_integer(value) && json_integer_value(value) >= 0 && (uint64_t)json_integer_value(value) <= most;
    require(unpacker, fits);
    return fits ? (uint64_t)json_integer_value(value) : 0;
}

static uint32_t element_of(struct unpacker *unpacker, const json_t *list, size_t index)
{
    return (uint32_t)number_of(unpacker, json_array_get(list, index), UINT32_MAX);
}

static uint64_t read_number(struct unpacker *unpacker, const json_t *object, const char *key, uint64_t most)
{
    return number_of(unpacker, member(unpacker, object, key), most);
}

static const char *read_text(struct unpacker *unpacker, const json_t *object, const char *key)
{
    const char *text = json_string_value(member(unpacker, object, key));
    return text ? arena_format(unpacker->arena, "%s", text) : NULL;
}

static struct dim3 dim3_of(struct unpacker *unpacker, const json_t *list)
{
    return (struct dim3){element_of(unpacker, list, 0), element_of(unpacker, list, 1), element_of(unpacker, list, 2)};
}

static struct bytes blob_of(struct unpacker *unpacker, const json_t *pair)
{
    struct cursor cursor = {.bytes = unpacker->data};
    cursor_slice(&cursor, number_of(unpacker, json_array_get(pair, 0), UINT64_MAX));
    struct bytes bytes = cursor_slice(&cursor, number_of(unpacker, json_array_get(pair, 1), UINT64_MAX));
    require(unpacker, !cursor.overrun);
    return bytes;
}

static struct captured_memory memory_of(struct unpacker *unpacker, const json_t *object)
{
    const char *kind = read_text(unpacker, object, "kind");
    int index = kind ? word_index(CAPTURE_MEMORY_KINDS, kind, strlen(kind)) : -1;
    require(unpacker, index >= 0);
    struct captured_memory memory = {.kind = (unsigned)MAX(index, 0), .name = read_text(unpacker, object, "name")};
    memory.address = read_number(unpacker, object, "address", INT64_MAX);
    memory.size = read_number(unpacker, object, "size", INT64_MAX);
    memory.freed = json_is_true(member(unpacker, object, "freed"));
    memory.bytes = blob_of(unpacker, member(unpacker, object, "bytes"));
    require(unpacker, memory.bytes.size == (memory.freed ? 0 : memory.size));
    memory.defined = blob_of(unpacker, member(unpacker, object, "defined"));
    require(unpacker, !memory.defined.size || memory.defined.size == memory.bytes.size);
    return memory;
}

static struct captured_texture texture_of(struct unpacker *unpacker, const json_t *object)
{
    enum { LARGEST_HANDLE = 1 << 24 };
    struct captured_texture captured = {read_number(unpacker, object, "handle", LARGEST_HANDLE)};
    struct texture *texture = &captured.texture;
    const json_t *list = member(unpacker, object, "levels");
    texture->level_count = (unsigned)MIN(json_array_size(list), MOST_MIP_LEVELS);
    for (unsigned i = 0; i < texture->level_count; i++) {
        const json_t *level = json_array_get(list, i);
        struct dim3 size = dim3_of(unpacker, json_array_get(level, 2));
        texture->levels[i] = (struct texture_level){number_of(unpacker, json_array_get(level, 0), INT64_MAX),
                                                    element_of(unpacker, level, 1), size.x, size.y, size.z};
    }
    struct dim3 texel = dim3_of(unpacker, member(unpacker, object, "texel"));
    texture->kind = (enum texel_kind)texel.x;
    texture->channels = texel.y;
    texture->channel_bytes = texel.z;
    list = member(unpacker, object, "addressing");
    for (unsigned axis = 0; axis < 3; axis++)
        texture->addressing[axis] = (enum texture_addressing)element_of(unpacker, list, axis);
    bool *modes[] = {&texture->is_buffer, &texture->linear_filter, &texture->linear_mip_filter,
                     &texture->normalized_coordinates, &texture->normalized_reads};
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        *modes[i] = json_is_true(json_array_get(member(unpacker, object, "modes"), i));
    float *floats[] = {&texture->border[0],  &texture->border[1],    &texture->border[2],    &texture->border[3],
                       &texture->level_bias, &texture->lowest_level, &texture->highest_level};
    for (size_t i = 0; i < COUNT_OF(floats); i++)
        *floats[i] = float_from_bits(element_of(unpacker, member(unpacker, object, "floats"), i));
    return captured;
}

static void read_launch(struct unpacker *unpacker, const json_t *root, struct capture *capture)
{
    enum { NEWEST_ARCHITECTURE = 999, MOST_MULTIPROCESSORS = 1 << 16 };
    capture->program = read_text(unpacker, root, "program");
    capture->device = read_text(unpacker, root, "device");
    capture->launched_at = read_text(unpacker, root, "launched_at");
    capture->kernel = read_text(unpacker, root, "kernel");
    require(unpacker, capture->kernel);
    capture->architecture = (unsigned)read_number(unpacker, root, "architecture", NEWEST_ARCHITECTURE);
    capture->multiprocessors = (unsigned)read_number(unpacker, root, "multiprocessors", MOST_MULTIPROCESSORS);
    require(unpacker, capture->multiprocessors);
    capture->grid = dim3_of(unpacker, member(unpacker, root, "grid"));
    capture->block = dim3_of(unpacker, member(unpacker, root, "block"));
    capture->cluster = dim3_of(unpacker, member(unpacker, root, "cluster"));
    capture->dynamic_shared = (uint32_t)read_number(unpacker, root, "dynamic_shared", UINT32_MAX);
    capture->cooperative = json_is_true(member(unpacker, root, "cooperative"));
    capture->first_block = read_number(unpacker, root, "first_block", dim3_volume(capture->grid));
    capture->heap_limit = read_number(unpacker, root, "heap_limit", INT64_MAX);
    capture->parameters = blob_of(unpacker, member(unpacker, root, "parameters"));
}

static void read_lists(struct unpacker *unpacker, const json_t *root, struct capture *capture)
{
    const json_t *item, *list = member(unpacker, root, "code");
    size_t i;
    require(unpacker, json_array_size(list));
    json_array_foreach(list, i, item) VEC_PUSH(capture->code, blob_of(unpacker, item));
    list = member(unpacker, root, "sources");
    json_array_foreach(list, i, item) VEC_PUSH(
        capture->sources, {read_text(unpacker, item, "path"), blob_of(unpacker, member(unpacker, item, "text"))});
    list = member(unpacker, root, "memory");
    json_array_foreach(list, i, item) VEC_PUSH(capture->memory, memory_of(unpacker, item));
    list = member(unpacker, root, "functions");
    json_array_foreach(list, i, item) VEC_PUSH(
        capture->functions, {read_text(unpacker, item, "name"), read_number(unpacker, item, "address", INT64_MAX)});
    list = member(unpacker, root, "textures");
    json_array_foreach(list, i, item) VEC_PUSH(capture->textures, texture_of(unpacker, item));
}

struct error *manifest_read(struct bytes text, struct bytes data, struct capture *capture)
{
    json_error_t problem;
    json_t *root = json_loadb(text.size ? (const char *)text.data : "", text.size, 0, &problem);
    if (!root)
        return error_new("its manifest is not JSON: %s", problem.text);
    struct unpacker unpacker = {data, &capture->arena};
    read_launch(&unpacker, root, capture);
    read_lists(&unpacker, root, capture);
    json_decref(root);
    return unpacker.bad_key ? error_new("its manifest has no valid \"%s\"", unpacker.bad_key) : NULL;
}
