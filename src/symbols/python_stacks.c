#include "symbols/python_stacks.h"

#include <fnmatch.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "protocol/python_stacks.h"

enum { LONGEST_TEXT = 16384 };

// The program can write anything here, so nothing in it is trusted.
static const char *file;

int python_stacks_file(void)
{
    static int descriptor = -1;
    if (file)
        return descriptor;

    descriptor = memfd_create("warpstep-python-frames", MFD_CLOEXEC);
    bool has_size = descriptor >= 0 && ftruncate(descriptor, PYTHON_FILE_SIZE) == 0;
    void *mapped = has_size ? mmap(NULL, PYTHON_FILE_SIZE, PROT_READ, MAP_SHARED, descriptor, 0) : MAP_FAILED;
    if (mapped == MAP_FAILED) {
        close(descriptor);
        return -1;
    }

    madvise(mapped, PYTHON_FILE_SIZE, MADV_DONTDUMP);
    file = mapped;
    return descriptor;
}

uint64_t python_stack_in(const uint64_t *addresses, size_t count)
{
    for (size_t i = 0; addresses && i < count && addresses[i]; i++)
        if (is_python_stack(addresses[i]))
            return addresses[i];
    return 0;
}

// Control characters are replaced, since a script can give its code any name.
static const char *read_text(uint32_t offset, struct arena *arena)
{
    if (offset >= PYTHON_FILE_SIZE)
        return "??";

    size_t length = strnlen(file + offset, MIN(LONGEST_TEXT, PYTHON_FILE_SIZE - offset));
    char *text = arena_string(arena, file + offset, length);
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            *at = '?';
    return text;
}

// "<string>" may be the user's `python -c`, or a function that a library has written, as torch.compile does.
static void rename_if_generated(struct host_line *frame, const struct host_line *caller)
{
    bool is_function = frame->python.thread && !string_equal(frame->function, "<module>");
    if (is_function && string_equal(frame->file, "<string>") && is_python_library(caller->file))
        frame->file = GENERATED_PYTHON;
}

void python_stack_list(uint64_t entry, struct arena *arena, host_line_list *frames)
{
    struct python_frame_record record = {.caller = (uint32_t)entry / PYTHON_FILE_ALIGNMENT * PYTHON_FILE_ALIGNMENT};

    // A stack may go on into that of one other thread.
    for (size_t i = 0; file && i < (size_t)2 * MOST_PYTHON_FRAMES; i++) {
        if (!record.caller || record.caller > PYTHON_FILE_SIZE - sizeof record)
            return;
        memcpy(&record, file + record.caller, sizeof record);

        struct host_line frame = {.file = read_text(record.file, arena),
                                  .function = read_text(record.function, arena),
                                  .line = record.line,
                                  .column = record.column,
                                  .python = {.thread = record.thread, .depth = record.depth}};
        if (frames->count)
            rename_if_generated(&VEC_LAST(*frames), &frame);
        if (!strstr(frame.file, "/warpstep/agent/"))
            VEC_PUSH(*frames, frame);
    }
}

// Inductor names a file "c" and a hash, in a folder that is named by the hash's first two letters.
static bool is_from_inductor(const char *path)
{
    enum { HASH_LENGTH = 51 };
    const char *name = base_name(path);
    bool is_hash = name[0] == 'c' && strspn(name + 1, "abcdefghijklmnopqrstuvwxyz234567") == HASH_LENGTH;
    return is_hash && string_equal(name + 1 + HASH_LENGTH, ".py");
}

bool is_python_library(const char *path)
{
    static const char *const patterns[] = {
        "*/lib/python3*/*.py",  "*/lib64/python3*/*.py", "*/site-packages/*.py",
        "*/dist-packages/*.py", "*/warpstep/agent/*.py", "<frozen *>",
        "<eval_with_key>*",     "*/bin/pytest*",         "*/bin/torchrun",
        "*/bin/ipython*",       GENERATED_PYTHON,
    };

    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], path, 0) == 0)
            return true;
    return is_from_inductor(path);
}
