#include "inject/python/layout.h"

#include "inject/python/interpreter.h"

enum {
    LONGEST_NAME = 4096,    // In characters.
    FIRST_OWNER_IN_C = 3,   // From this owner on, a frame only marks where C has entered the interpreter.
    REFERENCE_TAG_MASK = 3, // From Python 3.14, the pointer to a frame's code has flags in these bits.
};

// Offsets in bytes, for x86-64. A member that the version lacks is zero.
static const struct layout {
    const char *version;
    uint16_t thread_c_frame; // Where this exists, `current_frame` is in the struct that it points to.
    uint16_t current_frame;
    uint16_t previous, code, instruction, owner; // These are in a frame.
    uint16_t file, function, bytecode;           // These are in a code object.
    uint16_t index_unit; // Where `instruction` is an index and no pointer, the bytes that it counts in.
} layouts[] = {
    {"3.9.", 0, 24, 24, 32, 104, 0, 104, 112, 0, 1},    {"3.10.", 0, 24, 24, 32, 96, 0, 104, 112, 0, 2},
    {"3.11.", 56, 8, 48, 32, 56, 69, 112, 128, 184, 0}, {"3.12.", 56, 0, 8, 0, 56, 70, 112, 128, 192, 0},
    {"3.13.", 0, 72, 8, 0, 56, 70, 112, 128, 200, 0},   {"3.14.", 0, 72, 8, 0, 56, 74, 112, 128, 208, 0},
};

static const struct layout *layout;
static bool is_known;

static void *pointer_at(const void *object, size_t offset)
{
    return *(void *const *)((const char *)object + offset);
}

// Walking

struct frame_walk frame_walk_begin(void)
{
    const void *holder = PyGILState_GetThisThreadState();
    if (holder && layout->thread_c_frame)
        holder = pointer_at(holder, layout->thread_c_frame);
    return (struct frame_walk){holder ? pointer_at(holder, layout->current_frame) : NULL};
}

bool frame_walk_next(struct frame_walk *walk, struct running_frame *frame)
{
    const char *at = walk->next;
    while (at && layout->owner && at[layout->owner] >= FIRST_OWNER_IN_C)
        at = pointer_at(at, layout->previous);
    if (!at)
        return false;

    frame->code = (void *)((uintptr_t)pointer_at(at, layout->code) & ~(uintptr_t)REFERENCE_TAG_MASK);
    if (layout->index_unit)
        frame->instruction = *(const uint32_t *)(at + layout->instruction);
    else
        frame->instruction = (uintptr_t)pointer_at(at, layout->instruction);

    walk->next = pointer_at(at, layout->previous);
    return true;
}

// Reading a frame. The interpreter's functions that are used here only read, and so need no GIL.

static int bytecode_offset(struct running_frame frame)
{
    if (layout->index_unit)
        return (int)frame.instruction * layout->index_unit;
    return (int)(frame.instruction - (uintptr_t)frame.code - layout->bytecode);
}

bool running_frame_position(struct running_frame frame, uint32_t *line, uint32_t *column)
{
    int offset = bytecode_offset(frame);
    int number = PyCode_Addr2Line(frame.code, offset);
    if (number <= 0)
        return false;

    int first_column = -1, unused;
    if (PyCode_Addr2Location)
        PyCode_Addr2Location(frame.code, offset, &unused, &first_column, &unused, &unused);

    *line = (uint32_t)number;
    *column = (uint32_t)(first_column + 1);
    return true;
}

static void add_as_utf8(struct text *text, uint32_t character)
{
    // Python keeps a path's bytes that are not UTF-8 as these surrogates.
    bool is_escaped_byte = character >= 0xdc80 && character <= 0xdcff;
    if (character < 0x80 || is_escaped_byte) {
        text_append(text, &(char){(char)character}, 1);
        return;
    }

    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned following = 1 + (character >= 0x800) + (character >= 0x10000);
    text_append(text, &(char){(char)(leads[following] | character >> (6 * following))}, 1);
    while (following-- > 0)
        text_append(text, &(char){(char)(0x80 | (character >> (6 * following) & 0x3f))}, 1);
}

// PyUnicode_AsUTF8 would allocate, which needs the GIL.
static void add_string(struct text *text, void *string)
{
    ssize_t length = MIN(PyUnicode_GetLength(string), LONGEST_NAME);
    for (ssize_t i = 0; i < length; i++)
        add_as_utf8(text, PyUnicode_ReadChar(string, i));
}

void running_frame_file(struct running_frame frame, struct text *file)
{
    add_string(file, pointer_at(frame.code, layout->file));
}

void running_frame_function(struct running_frame frame, struct text *function)
{
    add_string(function, pointer_at(frame.code, layout->function));
}

// Learning the layout

static bool has_member_at(void *object, const char *name, size_t offset)
{
    void *member = PyObject_GetAttrString(object, name);
    Py_DecRef(member);
    return member == pointer_at(object, offset);
}

// A build for debugging or without the GIL has the same version and other offsets.
static bool layout_fits(void *frame_object)
{
    struct frame_walk walk = frame_walk_begin();
    struct running_frame frame;
    if (!frame_walk_next(&walk, &frame))
        return false;

    void *code = PyFrame_GetCode(frame_object);
    Py_DecRef(code);
    if (frame.code != code || !has_member_at(code, "co_filename", layout->file))
        return false;

    uint32_t line, column;
    return running_frame_position(frame, &line, &column) && (int)line == PyFrame_GetLineNumber(frame_object);
}

void layout_learn(void)
{
    const char *version = Py_GetVersion();
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (starts_with(version, layouts[i].version))
            layout = &layouts[i];

    void *frame_object = PyEval_GetFrame();
    is_known = layout && frame_object && !strstr(version, "free-threading") && layout_fits(frame_object);
}

bool layout_is_known(void)
{
    return is_known;
}
