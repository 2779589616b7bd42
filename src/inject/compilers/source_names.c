#include "inject/compilers/source_names.h"

#include <ctype.h>
#include <pthread.h>

#include "base/map.h"
#include "base/text.h"

struct named_text {
    const char *name;
    uint64_t hash;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct name_map taken_names;
static struct arena arena;

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

// The name is the first word that comes before a parenthesis and is not an attribute, as __launch_bounds__ is.
static void add_first_kernel(struct text *name, const char *text)
{
    const char *at = strstr(text, "__global__");
    while (at && *at) {
        size_t length = word_length(at);
        if (length && !starts_with(at, "__") && *skip_spaces(at + length) == '(') {
            text_append(name, at, length);
            return;
        }
        at += MAX(length, 1);
    }
    text_add(name, "source");
}

static void add_numbered(struct text *numbered, const char *name, unsigned number)
{
    const char *extension = strrchr(base_name(name), '.');
    if (!extension)
        extension = name + strlen(name);
    text_format(numbered, "%.*s-%u%s", (int)(extension - name), name, number, extension);
}

// Gives null if another text has the name.
static const char *take_name(const char *name, uint64_t hash)
{
    struct named_text *owner = name_map_find(&taken_names, name);
    if (!owner) {
        owner = ARENA_NEW(&arena, struct named_text);
        *owner = (struct named_text){arena_format(&arena, "%s", name), hash};
        name_map_put(&taken_names, owner->name, strlen(name), owner);
    }
    return owner->hash == hash ? owner->name : NULL;
}

const char *warpstep_name_source(const char *name, const char *text)
{
    AUTO_TEXT struct text wanted = {0};
    if (name && *name && !string_equal(name, "default_program")) {
        text_add(&wanted, name);
    } else {
        add_first_kernel(&wanted, text);
        text_add(&wanted, ".cu");
    }

    uint64_t hash = hash_bytes(text, strlen(text));
    pthread_mutex_lock(&lock);
    const char *given = take_name(text_string(&wanted), hash);
    for (unsigned number = 2; !given; number++) {
        AUTO_TEXT struct text numbered = {0};
        add_numbered(&numbered, text_string(&wanted), number);
        given = take_name(text_string(&numbered), hash);
    }
    pthread_mutex_unlock(&lock);
    return given;
}
