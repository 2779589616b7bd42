// The allocator knows only a number of bytes. So these hooks stand before the functions that make or resize a tensor,
// and read its shape afterwards through the C interface that PyTorch keeps stable for compiled models.
#include <dlfcn.h>

#include "base/text.h"
#include "inject/python/imports.h"
#include "inject/python/tensors.h"
#include "inject/python/torch.h"

#define EMPTY_SYMBOL \
    "_ZN2at6detail13empty_genericEN3c108ArrayRefIlEEPNS1_9AllocatorENS1_14DispatchKeySetENS1_10ScalarTypeESt8optional" \
    "INS1_12MemoryFormatEE"
#define STRIDED_SYMBOL \
    "_ZN2at6detail21empty_strided_genericEN3c108ArrayRefIlEES3_PNS1_9AllocatorENS1_14DispatchKeySetENS1_10ScalarTypeE"
#define RESIZE_SYMBOL "_ZN2at6native12resize_cuda_ERKNS_6TensorEN3c108ArrayRefIlEESt8optionalINS4_12MemoryFormatEE"

enum { MOST_TYPES = 128 };

// An at::IntArrayRef.
struct torch_numbers {
    const int64_t *items;
    size_t count;
};

// A `tensor` points to an at::Tensor. The two functions that return one are given the place for it.
static struct {
    void *(*empty)(void *tensor, struct torch_numbers shape, void *allocator, uint64_t keys, int8_t type,
                   uint16_t format);
    void *(*empty_strided)(void *tensor, struct torch_numbers shape, struct torch_numbers strides, void *allocator,
                           uint64_t keys, int8_t type);
    void *(*resize)(void *tensor, struct torch_numbers shape, uint16_t format);
    int32_t (*get_type)(void *tensor, int32_t *type);
} torch;

static const char *type_names[MOST_TYPES]; // By PyTorch's number.

static void *note_shape(void *tensor, struct torch_numbers shape)
{
    uint64_t address = torch_take_last_tensor();
    int32_t type = 0;
    if (address && torch.get_type(tensor, &type) == 0 && type >= 0 && type < MOST_TYPES && type_names[type])
        warpstep_tensor_shape(address, type_names[type], shape.items, (uint32_t)shape.count, false);
    return tensor;
}

static void *on_empty(void *tensor, struct torch_numbers shape, void *allocator, uint64_t keys, int8_t type,
                      uint16_t format)
{
    torch_take_last_tensor();
    return note_shape(torch.empty(tensor, shape, allocator, keys, type, format), shape);
}

static void *on_empty_strided(void *tensor, struct torch_numbers shape, struct torch_numbers strides, void *allocator,
                              uint64_t keys, int8_t type)
{
    torch_take_last_tensor();
    return note_shape(torch.empty_strided(tensor, shape, strides, allocator, keys, type), shape);
}

// Many operators begin with an empty result, and resize it.
static void *on_resize(void *tensor, struct torch_numbers shape, uint16_t format)
{
    torch_take_last_tensor();
    return note_shape(torch.resize(tensor, shape, format), shape);
}

static void learn_types(void *library)
{
    static const char *const names[] = {
        "bool",           "int8",          "int16",           "int32",       "int64",
        "uint8",          "uint16",        "uint32",          "uint64",      "float16",
        "bfloat16",       "float32",       "float64",         "complex32",   "complex64",
        "complex128",     "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz",
        "float8_e8m0fnu",
    };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_TEXT struct text symbol = {0};
        text_format(&symbol, "aoti_torch_dtype_%s", names[i]);

        int32_t (*number_of_type)(void) = dlsym(library, symbol.bytes);
        int32_t number = number_of_type ? number_of_type() : -1;
        if (number >= 0 && number < MOST_TYPES)
            type_names[number] = names[i];
    }
}

const char *warpstep_torch_follow_shapes(void *library)
{
    torch.get_type = dlsym(library, "aoti_torch_get_dtype");
    if (!torch.get_type)
        return "it does not give a tensor's type";
    learn_types(library);

    struct diverted_import imports[] = {
        {EMPTY_SYMBOL, on_empty, (void **)&torch.empty},
        {STRIDED_SYMBOL, on_empty_strided, (void **)&torch.empty_strided},
        {RESIZE_SYMBOL, on_resize, (void **)&torch.resize},
    };
    imports_divert(library, imports, COUNT_OF(imports));
    return imports[0].is_diverted && imports[1].is_diverted ? NULL : "it makes its tensors with other functions";
}
