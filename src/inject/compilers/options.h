// Reads and adds to the options that a program gives NVRTC or nvJitLink.
#pragma once

#include <stdbool.h>

// Both nvrtcCompileProgram and nvJitLinkCreate have this form.
typedef int options_fn(void *subject, int count, const char *const *options);

// They are as the program gave them, and so may not be valid.
struct compiler_options {
    int count;
    const char *const *items;
};

bool options_are_valid(struct compiler_options options);

// `list` is as word_index takes it.
bool options_have_any(struct compiler_options options, const char *list);
bool options_ask_for_lines(struct compiler_options options);

// Adds -lineinfo, unless the options ask for lines already.
int call_with_lines(options_fn *function, void *subject, struct compiler_options options);

// Adds -G, and asks NVRTC for PTX alone. The options must be valid.
int call_for_debug_ptx(options_fn *function, void *program, struct compiler_options options);
