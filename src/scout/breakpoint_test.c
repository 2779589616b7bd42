// Writes the code by which a breakpoint's test gets at registers, variables and memory.
#include "scout/breakpoint_test.h"

#include "ptx/register_names.h"
#include "scout/writer.h"

unsigned scout_hit_label(const struct scout_writer *writer)
{
    return writer->hit_label;
}

void scout_write_possible_hit(struct scout_writer *writer)
{
    scout_write(writer, "bra $ws_%u;", writer->hit_label);
    writer->scout->has_vague_test = true;
}

bool scout_write_register(struct scout_writer *writer, unsigned n, uint32_t reg)
{
    const char *name = ptx_register_name(writer->function->body, reg, &writer->arena);
    unsigned bits = ptx_type_bits(writer->function->body->register_types[reg]);
    if (!name || bits == 8 || bits > 64)
        return false;

    if (bits == 1) {
        scout_write(writer, "selp.u64 %%ws_e%u, 1, 0, %s;", n, name);
    } else if (bits == 64) {
        scout_write(writer, "mov.b64 %%ws_e%u, %s;", n, name);
    } else {
        const char *untyped = bits == 16 ? "%ws_h" : "%ws_w"; // The register itself may be a float.
        scout_write(writer, "mov.b%u %s, %s; cvt.u64.u%u %%ws_e%u, %s;", bits, untyped, name, bits, n, untyped);
    }
    return true;
}

// Whether the function that is being written can name a shared or local variable.
static bool is_declared(const struct scout_writer *writer, const struct ptx_variable *variable)
{
    if (variable->space == PTX_LOCAL && variable->function == writer->function)
        return true;

    VEC_EACH(known, writer->request->survey->variables)
        if (*known == variable)
            return true;
    return false;
}

bool scout_write_address(struct scout_writer *writer, unsigned n, const struct ptx_variable *variable)
{
    variable = definition_of(writer, variable);
    if (!variable)
        return false;

    if (is_in_global_memory(variable)) {
        write_global_address(writer, arena_format(&writer->arena, "%%ws_e%u", n), variable, 0);
        return true;
    }

    if (!is_declared(writer, variable))
        return false;
    scout_write(writer, "mov.u64 %%ws_e%u, %s; cvta.%s.u64 %%ws_e%u, %%ws_e%u;", n, variable->name,
                variable->space == PTX_SHARED ? "shared" : "local", n, n);
    return true;
}

static bool is_scalar_size(uint64_t size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

bool scout_write_parameter(struct scout_writer *writer, unsigned n, const struct ptx_variable *parameter,
                           uint64_t offset, uint64_t size)
{
    bool is_inside = offset < parameter->size && size <= parameter->size - offset;
    if (parameter->function != writer->function || !is_inside || !is_scalar_size(size) || offset % size != 0)
        return false;

    scout_write(writer, "ld.param.u%lu %%ws_e%u, [%s+%lu];", size * 8, n, parameter->name, offset);
    return true;
}

bool scout_write_load(struct scout_writer *writer, unsigned n, uint64_t size)
{
    if (!is_scalar_size(size))
        return false;

    // The flags ask only for alignment, so the test's own read sets off no watchpoint.
    scout_write(writer,
                "mov.u64 %%ws_s, %lu; mov.u32 %%ws_w, %lu; call (%%ws_a), warpstep_locate, (%%ws_e%u, %%ws_s, %%ws_w);"
                " setp.eq.u64 %%ws_p, %%ws_a, 0; @%%ws_p bra $ws_%u; ld.u%lu %%ws_e%u, [%%ws_a];",
                size, size - 1, n, writer->hit_label, size * 8, n);
    return true;
}
