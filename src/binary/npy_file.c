// Parses a .npy file's header, which is a Python dictionary, and puts the numbers that follow it in row-major order.
#include "binary/npy_file.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/text.h"

static const char magic[] = "\x93NUMPY";

struct npy_header {
    const char *description; // Of an element, such as "<f4".
    bool has_order, has_shape;
    bool is_column_major;
};

static struct error *damaged_header(void)
{
    return error_new("its header is damaged. Write it again with numpy.save.");
}

// Moves past the token, and past the spaces on either side of it.
static bool take_token(const char **text, const char *token)
{
    const char *start = skip_spaces(*text);
    if (!starts_with(start, token))
        return false;
    *text = skip_spaces(start + strlen(token));
    return true;
}

// Gives null if there is no string.
static const char *take_string(const char **text, struct arena *arena)
{
    const char *start = *text;
    bool is_quoted = *start == '\'' || *start == '"';
    const char *end = is_quoted ? strchr(start + 1, *start) : NULL;
    if (!end)
        return NULL;

    *text = end + 1;
    return arena_string(arena, start + 1, (size_t)(end - start - 1));
}

static struct error *take_sizes(const char **text, struct npy_array *array)
{
    if (!take_token(text, "("))
        return damaged_header();

    for (array->rank = 0; !take_token(text, ")"); array->rank++) {
        if (!isdigit((unsigned char)**text))
            return damaged_header();
        if (array->rank == MOST_NPY_AXES)
            return error_new("it has more than %d axes. Reshape it.", MOST_NPY_AXES);

        char *end;
        array->sizes[array->rank] = strtoull(*text, &end, 10);
        *text = end;
        take_token(text, "L"); // Python 2 wrote this after a long integer.
        if (!take_token(text, ",") && *skip_spaces(*text) != ')')
            return damaged_header();
    }
    return NULL;
}

static struct error *take_item(const char **text, struct arena *arena, struct npy_header *header,
                               struct npy_array *array)
{
    const char *key = take_string(text, arena);
    if (!key || !take_token(text, ":"))
        return damaged_header();

    if (string_equal(key, "shape")) {
        header->has_shape = true;
        return take_sizes(text, array);
    }
    if (string_equal(key, "fortran_order")) {
        header->is_column_major = take_token(text, "True");
        header->has_order = header->is_column_major || take_token(text, "False");
        return NULL;
    }
    if (!string_equal(key, "descr"))
        return damaged_header();

    if (**text == '[')
        return error_new("its elements are records. Save one field, as in numpy.save(path, a['x']).");
    header->description = take_string(text, arena);
    return NULL;
}

static struct error *parse_dictionary(const char *text, struct arena *arena, struct npy_header *header,
                                      struct npy_array *array)
{
    if (!take_token(&text, "{"))
        return damaged_header();

    while (!take_token(&text, "}")) {
        TRY(take_item(&text, arena, header, array));
        if (!take_token(&text, ",") && *skip_spaces(text) != '}')
            return damaged_header();
    }

    bool is_complete = header->description && header->has_order && header->has_shape;
    return is_complete ? NULL : damaged_header();
}

static struct error *take_header(struct cursor *cursor, struct arena *arena, const char **text)
{
    if (!cursor->bytes.size)
        return error_new("it is empty.");
    if (bytes_start_with(cursor->bytes, "PK"))
        return error_new("it is an .npz archive. Unzip it, and name one of the .npy files in it.");
    if (!bytes_start_with(cursor->bytes, magic))
        return error_new("it is not a .npy file. Write one with numpy.save.");

    unsigned major = (unsigned)cursor_number_at(cursor, strlen(magic), 1);
    unsigned minor = (unsigned)cursor_number(cursor, 1);
    if (!cursor->overrun && (major < 1 || major > 3 || minor))
        return error_new("it has version %u.%u of the format, and only 1.0, 2.0 and 3.0 can be read.", major, minor);

    uint64_t length = cursor_number(cursor, major == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
    if (length > LONGEST_NPY_HEADER)
        return error_new("its header is longer than %d bytes.", LONGEST_NPY_HEADER);

    struct bytes header = cursor_slice(cursor, length);
    if (cursor->overrun)
        return error_new("it is cut short, within its header.");
    if (!header.size)
        return damaged_header();
    *text = arena_string(arena, (const char *)header.data, header.size);
    return NULL;
}

// The description starts with the order of the bytes.
static struct error *choose_element(const char *description, struct npy_array *array)
{
    static const char supported[] = "b1|i1|i2|i4|i8|u1|u2|u4|u8|f2|f4|f8|c8|c16";
    bool has_order = *description && strchr("<>|=", *description);
    const char *code = description + has_order;
    if (word_index(supported, code, strlen(code)) < 0)
        return error_new("its elements are of the type '%.32s', and not bools, integers, or real or complex floats of "
                         "up to 64 bits. Convert them, as in a.astype('float64').",
                         description);

    bool is_complex = *code == 'c';
    array->kind = is_complex ? NPY_FLOAT : (enum npy_kind)code[0];
    array->width = is_complex ? 2 : 1;
    array->number_size = (unsigned)strtoul(code + 1, NULL, 10) / array->width;
    return NULL;
}

static struct error *count_numbers(struct npy_array *array)
{
    array->count = array->width;
    for (unsigned axis = 0; axis < array->rank; axis++) {
        if (!array->sizes[axis])
            return error_new("its array is empty.");
        if (array->sizes[axis] > MOST_NPY_NUMBERS / array->count)
            return error_new("it has more than %d numbers. Save a part.", MOST_NPY_NUMBERS);
        array->count *= array->sizes[axis];
    }
    return NULL;
}

// Gives where a column-major file has the element that is at this position in row-major order.
static uint64_t column_major_position(const struct npy_array *array, uint64_t position)
{
    uint64_t result = 0;
    for (unsigned axis = array->rank; axis-- > 0; position /= array->sizes[axis])
        result = result * array->sizes[axis] + position % array->sizes[axis];
    return result;
}

static void copy_column_major(const struct npy_array *array, const uint8_t *from, uint8_t *to)
{
    size_t size = (size_t)array->number_size * array->width;
    for (uint64_t i = 0; i < array->count / array->width; i++)
        memcpy(to + i * size, from + column_major_position(array, i) * size, size);
}

static void reverse_bytes(uint8_t *number, unsigned size)
{
    for (unsigned i = 0; i < size / 2; i++) {
        uint8_t byte = number[i];
        number[i] = number[size - 1 - i];
        number[size - 1 - i] = byte;
    }
}

struct error *npy_parse(struct bytes file, struct arena *arena, struct npy_array *array)
{
    struct cursor cursor = {file};
    struct npy_header header = {0};
    const char *text = NULL;
    *array = (struct npy_array){0};
    TRY(take_header(&cursor, arena, &text));
    TRY(parse_dictionary(text, arena, &header, array));
    TRY(choose_element(header.description, array));
    TRY(count_numbers(array));

    size_t size = array->count * array->number_size;
    if (cursor_left(&cursor) < size)
        return error_new("it is cut short, and has %zu of the %zu bytes of its numbers.", cursor_left(&cursor), size);
    struct bytes data = cursor_slice(&cursor, size);

    uint8_t *bytes = arena_allocate(arena, size);
    if (header.is_column_major)
        copy_column_major(array, data.data, bytes);
    else
        memcpy(bytes, data.data, size);

    bool is_big_endian = *header.description == '>';
    for (size_t at = 0; is_big_endian && at < size; at += array->number_size)
        reverse_bytes(bytes + at, array->number_size);

    array->bytes = bytes;
    return NULL;
}

static struct error *parse_descriptor(int file, struct arena *arena, struct npy_array *array)
{
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return error_new("it is not an ordinary file.");
    if (!status.st_size)
        return npy_parse((struct bytes){0}, arena, array);

    size_t size = (size_t)status.st_size;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED)
        return error_new("%s.", describe_errno(errno));

    struct error *error = npy_parse((struct bytes){bytes, size}, arena, array);
    munmap(bytes, size);
    return error;
}

struct error *npy_read(const char *path, struct arena *arena, struct npy_array *array)
{
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return error_new("Cannot read %s: %s.", path, describe_errno(errno));

    struct error *error = parse_descriptor(file, arena, array);
    close(file);
    return error_context(error, "Cannot read %s", path);
}
