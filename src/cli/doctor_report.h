// The doctor's report on a build, as text for a person or as JSON. Both go to standard output.
#pragma once

#include "doctor/doctor.h"

// The line that the user asked about. The file is null if there is none.
struct asked_line {
    char *file;
    unsigned line;
};

void print_doctor_text(struct examination *examination, struct asked_line asked);
void print_doctor_json(struct examination *examination, struct asked_line asked);

// Notes are not counted.
static inline size_t count_problems(const struct examination *examination)
{
    size_t count = 0;
    VEC_EACH(problem, examination->problems)
        if (!problem_is_note((*problem)->code))
            count++;
    return count;
}

// Where the PTX of a source file comes from. It can be recovered from machine code that was built with -G or -lineinfo.
enum ptx_supply { SUPPLY_NONE, SUPPLY_EMBEDDED, SUPPLY_RECOVERED };

static inline enum ptx_supply ptx_supply(const struct source *source)
{
    if (!source->package->units.count)
        return SUPPLY_NONE;
    return source->package->recovered ? SUPPLY_RECOVERED : SUPPLY_EMBEDDED;
}
