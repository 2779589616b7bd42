// How a Python stack fits into one entry of an origin.
//
// warpstep has one file of frames, which every process of the program maps and adds to. A frame is written once and
// names its caller, so the place of the innermost stands for the whole stack. Nothing is ever taken out. A stack can
// therefore be read after its code has been freed, and after its process has ended.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The file is sparse. It holds some millions of frames, and stacks that are new after that are not recorded.
enum { PYTHON_FILE_SIZE = 256 << 20, PYTHON_FILE_ALIGNMENT = 8 };

// Of a deeper stack, only the innermost frames are recorded.
enum { MOST_PYTHON_FRAMES = 2000 };

// The file begins with this. Frames and their texts follow, and each is known by its offset.
struct python_file_header {
    uint64_t used; // In bytes, after the header.
};

struct python_frame_record {
    uint64_t thread;         // As threading.get_ident() gives it.
    uint32_t caller;         // It is zero in the outermost frame, and may be a frame of another thread.
    uint32_t file, function; // These are UTF-8, and end with a zero byte.
    uint32_t line, column;   // The column is zero if it is not known.
    uint32_t depth;          // How many of its thread's frames are further out.
};

// No address has this bit. The entry's lower half is the offset of the innermost frame.
#define PYTHON_STACK_TAG (UINT64_C(1) << 63)

static inline bool is_python_stack(uint64_t entry)
{
    return entry & PYTHON_STACK_TAG;
}
