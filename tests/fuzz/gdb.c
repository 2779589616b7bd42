// gdb's replies, and the quoting of what is sent to it.
#include "debugger/host/mi.h"
#include "targets.h"

void fuzz_gdb(struct bytes input)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_TEXT struct text read_back = {0};
    const char *line = arena_string(&arena, (const char *)input.data, input.size), *quoted = mi_quote(&arena, line);
    json_decref(mi_read_results(line));
    if (strpbrk(quoted, "\r\n"))
        abort();
    mi_read_string(&quoted, &read_back);
    if (*quoted) // It would have been more than one parameter.
        abort();
}
