// Lowers the first function of the PTX on standard input, and prints the index of each instruction that is refused.
// A launch would stop at the first, so test_forms.py could not ask about so many through a program.
#include <stdio.h>

#include "base/text.h"
#include "engine/code.h"
#include "engine/image.h"

static struct error *list_refusals(struct ptx_module *module)
{
    struct image *image;
    if (!module->functions.count)
        return error_new("the PTX has no function");
    TRY(image_create(&module, 1, (struct image_host){0}, &image));

    const struct code *code = function_code(image->functions.items[0]);
    for (uint32_t i = 0; i < code->op_count; i++)
        if (code->ops[i].kind == OP_UNSUPPORTED)
            printf("%u %s\n", code->ops[i].instruction, code->ops[i].refusal);

    image_destroy(image);
    return NULL;
}

int main(void)
{
    char *text = NULL;
    size_t capacity = 0;
    ssize_t length = getdelim(&text, &capacity, '\0', stdin);
    if (length < 0) {
        free(text);
        return EXIT_FAILURE;
    }

    struct ptx_module *module;
    struct error *error = ptx_parse(text, (size_t)length, &module);
    if (!error)
        error = list_refusals(module);
    ptx_module_destroy(module);
    if (!error)
        return EXIT_SUCCESS;

    fprintf(stderr, "%s\n", error->message);
    error_free(error);
    return EXIT_FAILURE;
}
