#include "base/assert.h"

#include "base/text.h"

void assertion_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "warpstep: internal error at %s:%d: expected that %s\n", base_name(file), line, condition);
    fputs("This is a bug in warpstep, not in your program. Please report it with the commands that led here.\n",
          stderr);
    abort();
}
