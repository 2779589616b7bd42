// Looks for an array in the frames of a stack, or in a file.
#include "debugger/compare/sides.h"

#include "binary/npy_file.h"
#include "debugger/memory.h"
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

// Something that is asked in one frame after another.
struct frame_question {
    struct error *(*ask)(struct debugger *debugger, const char *expression, struct arena *arena, void *answer);
    const char *expression;
    struct arena *arena;
    void *answer;

    struct frame frame; // The one that has answered.
    size_t frame_number;
};

static bool ask_other_frames(struct debugger *debugger, struct frame_question *question)
{
    unsigned interruptions = debugger_interruptions(debugger);
    struct frame selected = frame_selected(debugger);
    struct frame_stack stack;
    if (!succeeded(stack_of_selection(debugger, ALL_FRAMES, question->arena, &stack)))
        return false;

    size_t tried = 0;
    for (size_t i = 0; i < stack.count && tried < MOST_FRAMES_TRIED; i++) {
        if (i == stack.selected || !stack.frames[i].is_users || debugger_interruptions(debugger) != interruptions)
            continue;

        tried++;
        frame_select(&stack.frames[i]);
        bool has_answered = succeeded(question->ask(debugger, question->expression, question->arena, question->answer));
        frame_select(&selected);
        if (has_answered) {
            question->frame = stack.frames[i];
            question->frame_number = i;
            return true;
        }
    }
    return false;
}

// If no frame answers, the error is the selected one's.
static struct error *ask_frames(struct debugger *debugger, struct frame_question *question)
{
    question->frame = frame_selected(debugger);
    question->frame_number = SELECTED_FRAME;
    struct error *error = question->ask(debugger, question->expression, question->arena, question->answer);

    // The errors of gdb and of Python do not tell an unknown name from anything else.
    bool may_be_elsewhere = question->frame.side == FRAME_DEVICE ? error_is(error, ERROR_UNKNOWN_NAME) : error != NULL;
    if (!may_be_elsewhere || !ask_other_frames(debugger, question))
        return error;

    error_free(error);
    return NULL;
}

static struct error *ask_for_count(struct debugger *debugger, const char *expression, struct arena *arena, void *count)
{
    return debugger_count(debugger, expression, count);
}

struct error *comparison_find_size(struct debugger *debugger, const char *expression, uint64_t *size)
{
    AUTO_ARENA struct arena arena = {0};
    return ask_frames(debugger, &(struct frame_question){ask_for_count, expression, &arena, size});
}

static struct error *ask_for_numbers(struct debugger *debugger, const char *expression, struct arena *arena,
                                     void *numbers)
{
    return debugger_find_numbers(debugger, expression, arena, numbers);
}

struct error *locate_array(struct debugger *debugger, const char *expression, struct arena *arena,
                           struct located_array *array)
{
    struct number_array numbers = {0};
    struct frame_question question = {ask_for_numbers, expression, arena, &numbers};
    TRY(ask_frames(debugger, &question));
    if (numbers.is_whole && !numbers.count)
        return error_new("%s is empty.", expression);

    *array = (struct located_array){
        .name = arena_format(arena, "%s", expression),
        .frame = question.frame,
        .frame_number = question.frame_number,
        .number = numbers.number,
        .shape.width = numbers.width,
        .is_whole = numbers.is_whole,
        .address = numbers.reader ? 0 : numbers.address,
    };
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
