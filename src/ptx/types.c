// The properties of PTX's types, and the names of types and state spaces.
#include "ptx/types.h"

#include "base/text.h"

static const struct {
    const char *spelling;
    unsigned bits;
    char family;
} types[PTX_TYPE_COUNT] = {[PTX_NO_TYPE] = {"", 0, 0},
#define X(name, spelling, bits, family) [PTX_##name] = {spelling, bits, family},
                           PTX_TYPES(X)
#undef X
};

enum ptx_type ptx_type_named(const char *name, size_t length)
{
    for (int type = PTX_NO_TYPE + 1; type < PTX_TYPE_COUNT; type++) {
        const char *spelling = types[type].spelling;
        if (spelling[0] == name[0] && !strncmp(spelling, name, length) && !spelling[length])
            return (enum ptx_type)type;
    }
    return PTX_NO_TYPE;
}

unsigned ptx_type_bits(enum ptx_type type)
{
    return types[type].bits;
}

bool ptx_type_is_signed(enum ptx_type type)
{
    return types[type].family == 's';
}

bool ptx_type_is_float(enum ptx_type type)
{
    return types[type].family == 'f';
}

bool ptx_type_is_opaque(enum ptx_type type)
{
    return types[type].family == 'o';
}

enum ptx_space ptx_space_named(const char *name, size_t length)
{
    int index = word_index("global|const|shared|local|param|reg", name, length);
    return index < 0 ? PTX_GENERIC : (enum ptx_space)(PTX_GLOBAL + index);
}
