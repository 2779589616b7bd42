// What happens around a program's calls of NVRTC. Each source gets a name of its own, and is supplied to warpstep.
//
// Under a debugger, the user's source is also compiled a second time, with -G. That PTX is the *twin* of the optimised
// code that the program gets, and is what warpstep runs in its place. A real GPU runs the optimised code as ever, for
// any launch that cannot stop.
#pragma once

#include "inject/compilers/options.h"
#include "protocol/producers.h"

struct nvrtc_sources {
    const char *text, *name;
    int header_count;
    const char *const *headers, *const *header_names;
};

typedef int nvrtc_create_fn(void **program, const char *text, const char *name, int header_count,
                            const char *const *headers, const char *const *header_names);

// A program may have several versions of NVRTC.
struct nvrtc {
    options_fn *compile;
    const void *address; // Any in the same library.
};

// Each gives the status of NVRTC's own call. `caller` says whose code is making it.
int nvrtc_create(nvrtc_create_fn *original, void **program, struct nvrtc_sources sources);
int nvrtc_compile(struct nvrtc nvrtc, void *program, struct compiler_options options, enum producer caller);
