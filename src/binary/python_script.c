#include "binary/python_script.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"

static bool names_its_interpreter(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;

    char start[sizeof "#!"] = "";
    bool is_read = read(file, start, sizeof start - 1) > 0;
    close(file);
    return is_read && string_equal(start, "#!");
}

bool script_needs_python(const char *path)
{
    return ends_with(path, ".py") && !(access(path, X_OK) == 0 && names_its_interpreter(path));
}
