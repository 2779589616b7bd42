// Reads the memory order, the scope and the proxy from an opcode, with the defaults that PTX gives each instruction.
#include "check/sync_info.h"

#include "check/clocks.h"
#include "engine/in_flight.h"

static enum memory_scope scope_of(const struct ptx_opcode *opcode)
{
    if (ptx_has_modifier(opcode, PTX_MOD_CLUSTER))
        return SCOPE_CLUSTER;

    bool is_of_mbarrier = opcode->mnemonic == PTX_MBARRIER || ptx_has_modifier(opcode, PTX_MOD_MBARRIER);
    return ptx_has_modifier(opcode, PTX_MOD_CTA) || is_of_mbarrier ? SCOPE_BLOCK : SCOPE_GPU;
}

static enum order_strength proxy_spaces_of(const struct ptx_opcode *opcode)
{
    if (!ptx_has_modifier(opcode, PTX_MOD_ASYNC))
        return 0;
    if (opcode->space == PTX_GENERIC)
        return ORDERS_FOR_ASYNC;
    return opcode->space == PTX_GLOBAL ? ORDERS_GLOBAL_FOR_ASYNC : ORDERS_SHARED_FOR_ASYNC;
}

// Gives QUEUE_COUNT for an op that is not asynchronous.
static enum async_queue queue_of(const struct op *op, const struct ptx_opcode *opcode)
{
    if (op->kind == OP_ASYNC_STORE)
        return QUEUE_NONE;
    if (op->kind == OP_ASYNC_PRODUCT)
        return opcode->mnemonic == PTX_WGMMA ? QUEUE_WARPGROUP : QUEUE_TENSOR_CORE;

    if (op->kind == OP_ASYNC_COPY && !ptx_has_modifier(opcode, PTX_MOD_BULK))
        return QUEUE_COPIES;
    if (op->kind == OP_ASYNC_COPY)
        return ptx_has_modifier(opcode, PTX_MOD_MBARRIER) ? QUEUE_NONE : QUEUE_BULK_COPIES;

    if (op->kind != OP_TENSOR_MEMORY)
        return QUEUE_COUNT;
    if (ptx_has_modifier(opcode, PTX_MOD_LD))
        return QUEUE_TENSOR_LOADS;
    if (ptx_has_modifier(opcode, PTX_MOD_ST))
        return QUEUE_TENSOR_STORES;
    return ptx_has_modifier(opcode, PTX_MOD_CP) ? QUEUE_TENSOR_CORE : QUEUE_COUNT;
}

struct sync_info sync_info_of(const struct op *op, const struct ptx_opcode *opcode)
{
    if (op->kind == OP_FENCE && ptx_has_modifier(opcode, PTX_MOD_PROXY))
        return (struct sync_info){.proxy_spaces = (uint8_t)proxy_spaces_of(opcode)};

    bool names_acquire = ptx_has_modifier(opcode, PTX_MOD_ACQUIRE);
    bool names_release = ptx_has_modifier(opcode, PTX_MOD_RELEASE);
    bool names_order = names_acquire || names_release || ptx_has_modifier(opcode, PTX_MOD_RELAXED);
    bool synchronises = op->kind == OP_FENCE || op->kind == OP_BARRIER || op->kind == OP_MBARRIER;
    bool does_both = ptx_has_modifier(opcode, PTX_MOD_ACQ_REL) || (synchronises && !names_order);

    enum async_queue queue = queue_of(op, opcode);
    bool is_async = queue != QUEUE_COUNT;
    return (struct sync_info){
        .scope = (uint8_t)scope_of(opcode),
        .queue = (uint8_t)queue,
        .acquires = names_acquire || does_both,
        .releases = names_release || does_both,
        .is_async = is_async,
        .uses_async_proxy = is_async && queue != QUEUE_COPIES && op->kind != OP_ASYNC_STORE,
        .syncs_warp = op->kind == OP_WARP_COLLECTIVE && opcode->mnemonic == PTX_BAR,
        .is_by_whole_warp = opcode->mnemonic == PTX_WMMA || opcode->mnemonic == PTX_WGMMA,
        .renews_mbarrier = ptx_has_modifier(opcode, PTX_MOD_INIT) || ptx_has_modifier(opcode, PTX_MOD_INVAL),
    };
}
