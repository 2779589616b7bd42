// A reference for `compare`.
#include "binary/npy_file.h"
#include "targets.h"

void fuzz_npy(struct bytes input)
{
    AUTO_ARENA struct arena arena = {0};
    struct npy_array array;
    error_free(npy_parse(input, &arena, &array));
}
