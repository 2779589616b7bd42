// Loads a Natvis file, and words the outcome.
#include "commands/natvis_files.h"

#include "eval/natvis/files.h"

struct error *load_natvis_file(const struct sink *out, const char *path)
{
    AUTO_TEXT struct text warnings = {0};
    TRY(natvis_load(path, &warnings));
    sink_print(out, "%s", text_string(&warnings));
    return NULL;
}
