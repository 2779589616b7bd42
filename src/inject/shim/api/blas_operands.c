// Finds the operands of cuBLAS calls in the pool, and converts their elements.
#include "inject/shim/api/blas_operands.h"

#include "base/minifloat.h"
#include "inject/shim/calls.h"
#include "inject/shim/connection.h"
#include "inject/shim/memory.h"

static size_t element_size(cudaDataType type)
{
    switch (type) {
    case CUDA_R_64F:
        return sizeof(double);
    case CUDA_R_32F:
        return sizeof(float);
    case CUDA_R_16F:
    case CUDA_R_16BF:
        return sizeof(uint16_t);
    default:
        refuse("%s with the data type %d is not supported without a GPU", current_call->name, type);
    }
}

double read_number(const void *at, cudaDataType type)
{
    if (type == CUDA_R_64F)
        return *(const double *)at;
    if (type == CUDA_R_32F)
        return *(const float *)at;
    return minifloat_decode(*(const uint16_t *)at, type == CUDA_R_16F ? FORMAT_F16 : FORMAT_BF16);
}

void write_number(void *at, cudaDataType type, double value)
{
    if (type == CUDA_R_64F)
        *(double *)at = value;
    else if (type == CUDA_R_32F)
        *(float *)at = (float)value;
    else
        *(uint16_t *)at =
            (uint16_t)minifloat_encode(value, type == CUDA_R_16F ? FORMAT_F16 : FORMAT_BF16, ROUND_NEAREST, false);
}

void *reach_elements(const void *pointer, size_t count, cudaDataType type)
{
    struct memory_info memory = memory_expose(pointer);
    size_t offset = (uintptr_t)pointer - memory.address;
    if (count && (memory.kind == MEMORY_KIND_NONE || count * element_size(type) > memory.size - offset))
        refuse("%s was given %zu elements at %p, which are not all in one allocation of device memory",
               current_call->name, count, pointer);
    return memory_bytes(memory.address, memory.offset) + offset;
}

void *reach_vector(const void *pointer, int count, int step, cudaDataType type)
{
    size_t span = count > 0 ? (size_t)(count - 1) * (size_t)abs(step) + 1 : 0;
    return reach_elements(pointer, span, type);
}

double vector_element(const uint8_t *start, cudaDataType type, int count, int step, int index)
{
    size_t position = (size_t)(step < 0 ? count - 1 - index : index);
    return read_number(start + position * (size_t)abs(step) * element_size(type), type);
}

bool matrix_stride_fits(struct blas_matrix matrix, int rows, int columns)
{
    int line_length = matrix.transposed ? columns : rows;
    return matrix.stride >= MAX(line_length, 1);
}

static size_t element_index(struct blas_matrix matrix, size_t row, size_t column)
{
    if (matrix.transposed)
        return row * (size_t)matrix.stride + column;
    return column * (size_t)matrix.stride + row;
}

size_t matrix_offset(struct blas_matrix matrix, size_t row, size_t column)
{
    return element_index(matrix, row, column) * element_size(matrix.type);
}

// The elements from the first to the last.
static size_t matrix_span(struct blas_matrix matrix, int rows, int columns)
{
    if (!rows || !columns)
        return 0;
    return element_index(matrix, (size_t)rows - 1, (size_t)columns - 1) + 1;
}

void *reach_matrix(struct blas_matrix matrix, int rows, int columns, int batch)
{
    long long batch_offset = matrix.batch_stride * batch * (long long)element_size(matrix.type);
    return reach_elements((const char *)matrix.start + batch_offset, matrix_span(matrix, rows, columns), matrix.type);
}

struct matrix_view matrix_view_open(struct blas_matrix matrix, int rows, int columns, int batch)
{
    struct matrix_view view = {.in_memory = reach_matrix(matrix, rows, columns, batch),
                               .count = matrix_span(matrix, rows, columns)};
    if (element_size(matrix.type) != sizeof(uint16_t)) {
        view.elements = view.in_memory;
        return view;
    }

    view.widened = NEW_ARRAY(float, view.count);
    for (size_t i = 0; i < view.count; i++)
        view.widened[i] = (float)read_number(view.in_memory + i * sizeof(uint16_t), matrix.type);
    view.elements = view.widened;
    return view;
}

// The gaps between columns are not the matrix's, and are left alone.
void matrix_view_write_back(const struct matrix_view *view, struct blas_matrix matrix, int rows)
{
    if (!view->widened)
        return;
    for (size_t i = 0; i < view->count; i++)
        if (i % (size_t)matrix.stride < (size_t)rows)
            write_number(view->in_memory + i * sizeof(uint16_t), matrix.type, view->widened[i]);
}

void matrix_view_close(struct matrix_view *view)
{
    free(view->widened);
}
