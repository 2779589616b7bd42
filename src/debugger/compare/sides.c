// Looks for an array in the frames of a stack, or in a file.
#include "debugger/compare/sides.h"

#include "binary/npy_file.h"
#include "debugger/stack.h"
#include "debugger/state.h"
#include "device/inspect.h"

enum { MOST_FRAMES_TRIED = 16 };

static_assert((int)MOST_NPY_AXES < (int)MOST_COMPARED_AXES, "a complex number needs an axis more");

static struct array_shape make_shape(unsigned rank, const uint64_t *sizes, uint64_t width, uint64_t count)
{
    struct array_shape shape = {.rank = rank, .width = width, .count = count};
    memcpy(shape.sizes, sizes, rank * sizeof *sizes);
    if (!rank)
        shape.sizes[shape.rank++] = 1;
    if (width > 1)
        shape.sizes[shape.rank++] = width;
    return shape;
}

static struct error *find_in_frame(const struct frame *frame, const char *expression, struct arena *arena,
                                   struct number_array *numbers)
{
    struct frame selected = frame_selected(frame->debugger);
    frame_select(frame);
    struct error *error = debugger_find_numbers(frame->debugger, expression, arena, numbers);
    frame_select(&selected);
    return error;
}

static bool find_in_other_frame(struct debugger *debugger, struct arena *arena, struct located_array *array,
                                struct number_array *numbers)
{
    unsigned interruptions = debugger_interruptions(debugger);
    struct frame_stack stack;
    if (!succeeded(stack_of_selection(debugger, ALL_FRAMES, arena, &stack)))
        return false;

    size_t tried = 0;
    for (size_t i = 0; i < stack.count && tried < MOST_FRAMES_TRIED; i++) {
        if (i == stack.selected || !stack.frames[i].is_users || debugger_interruptions(debugger) != interruptions)
            continue;

        tried++;
        if (succeeded(find_in_frame(&stack.frames[i], array->name, arena, numbers))) {
            array->frame = stack.frames[i];
            array->frame_number = i;
            return true;
        }
    }
    return false;
}

struct error *locate_array(struct debugger *debugger, const char *expression, struct arena *arena,
                           struct located_array *array)
{
    *array = (struct located_array){
        .name = arena_format(arena, "%s", expression),
        .frame = frame_selected(debugger),
        .frame_number = SELECTED_FRAME,
    };
    struct number_array numbers;
    struct error *error = debugger_find_numbers(debugger, expression, arena, &numbers);

    // The errors of gdb and of Python do not tell an unknown name from anything else.
    bool may_be_elsewhere = array->frame.side == FRAME_DEVICE ? error_is(error, ERROR_UNKNOWN_NAME) : error != NULL;
    if (may_be_elsewhere && find_in_other_frame(debugger, arena, array, &numbers))
        error_free(error);
    else if (error)
        return error;

    if (numbers.is_whole && !numbers.count)
        return error_new("%s is empty.", expression);

    array->number = numbers.number;
    array->is_whole = numbers.is_whole;
    array->address = numbers.reader ? 0 : numbers.address;
    array->shape.width = numbers.width;
    if (numbers.count && (numbers.is_whole || numbers.rank))
        array->shape = make_shape(numbers.rank, numbers.sizes, numbers.width, numbers.count);
    else if (numbers.reader)
        array->count_left = numbers.reach;
    return NULL;
}

static const struct type *type_of_file(const struct npy_array *file, struct arena *arena)
{
    unsigned bits = file->number_size * 8;
    switch (file->kind) {
    case NPY_BOOL:
        return type_builtin("bool");
    case NPY_SIGNED:
        return type_builtin(arena_format(arena, "int%u_t", bits));
    case NPY_UNSIGNED:
        return type_builtin(arena_format(arena, "uint%u_t", bits));
    case NPY_FLOAT:
        break;
    }

    if (file->number_size == sizeof(double))
        return type_builtin("double");
    return type_builtin(file->number_size == sizeof(float) ? "float" : "__half");
}

struct error *locate_file(const char *path, struct arena *arena, struct located_array *array)
{
    struct npy_array file;
    TRY(npy_read(path, arena, &file));

    *array = (struct located_array){
        .name = arena_format(arena, "%s", path),
        .is_file = true,
        .frame_number = SELECTED_FRAME,
        .number = type_of_file(&file, arena),
        .shape = make_shape(file.rank, file.sizes, file.width, file.count),
        .is_whole = true,
        .values.bytes = (uint8_t *)file.bytes,
    };
    return NULL;
}

void measure_allocation(struct located_array *array)
{
    enum { CHUNK = 1 << 20 };
    struct device *device = array->frame.debugger->device;
    if (!device || !array->address)
        return;

    // A read stops at the end of the allocation. Each overlaps the next, so that none starts in a neighbour.
    AUTO_FREE uint8_t *bytes = allocate(CHUNK + 1);
    uint64_t size = 0;
    size_t got;
    do {
        got = device_read(device, array->address + size, bytes, CHUNK + 1);
        size += MIN(got, CHUNK);
    } while (got > CHUNK && size / array->number->size <= MOST_COMPARED_NUMBERS);

    array->count_left = size / array->number->size;
}

// The numbers are found again, since evaluating the other side has made what was found before invalid.
static struct error *read_in_selected_frame(struct located_array *array, uint64_t count, struct arena *arena)
{
    struct debugger *debugger = array->frame.debugger;
    struct number_array numbers;
    TRY(debugger_find_numbers(debugger, array->name, arena, &numbers));

    bool has_changed = numbers.number->size != array->number->size || (numbers.is_whole && numbers.count < count);
    if (has_changed)
        return error_new("It changes each time that it is evaluated.");
    TRY(debugger_read_placed_numbers(debugger, &numbers, count, arena, &array->values));

    array->address = numbers.address;
    array->naming = naming_choose(debugger, array->name, &numbers, located_number_address(array, 0), arena);
    return NULL;
}

struct error *read_located_array(struct located_array *array, uint64_t count, struct arena *arena)
{
    if (array->is_file)
        return NULL;

    struct frame selected = frame_selected(array->frame.debugger);
    frame_select(&array->frame);
    struct error *error = read_in_selected_frame(array, count, arena);
    frame_select(&selected);
    return error_context(error, "Cannot read %s", array->name);
}

uint64_t located_number_address(const struct located_array *array, uint64_t position)
{
    if (array->values.addresses)
        return array->values.addresses[position];
    return array->address + position * array->number->size;
}
