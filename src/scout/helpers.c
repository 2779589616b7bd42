// Writes the scout's own PTX functions. The comment on each gives its code in outline, with the members of struct
// scout_control and struct scout_report under their own names.
#include "scout/helpers.h"

#include <assert.h>

#include "scout/pipelines.h"

#define CONTROL(member) offsetof(struct scout_control, member)
#define REPORT(member) offsetof(struct scout_report, member)

// The PTX below loads these pairs as vectors, and divides by four to get from an entry's size to an address's.
static_assert(offsetof(struct scout_entry, start) == 0 && offsetof(struct scout_entry, readable) == 8, "one vector");
static_assert(offsetof(struct scout_entry, writable) == 16 && offsetof(struct scout_entry, shift) == 24, "one vector");
static_assert(REPORT(first_hit) == 0 && REPORT(abandon_from) == 8, "one vector");
static_assert(sizeof(struct scout_entry) == 4 * sizeof(uint64_t), "an entry is four words");

void load_control(struct scout_writer *writer, const char *into, size_t offset)
{
    scout_write(writer, "ld.const.u64 %s, [" SCOUT_CONTROL_NAME "+%zu];", into, offset);
}

void write_block_number(struct scout_writer *writer)
{
    const char *id = writer->request->has_clusters ? "clusterid" : "ctaid";
    scout_write(writer,
                ".reg .b32 %%ws_i<3>; .reg .b64 %%ws_block, %%ws_report, %%ws_value; .reg .pred %%ws_is;\n"
                "mov.u32 %%ws_i0, %%%s.z; mov.u32 %%ws_i1, %%n%s.y; mov.u32 %%ws_i2, %%%s.y;\n"
                "mad.lo.u32 %%ws_i0, %%ws_i0, %%ws_i1, %%ws_i2;\n"
                "mov.u32 %%ws_i1, %%n%s.x; mov.u32 %%ws_i2, %%%s.x; cvt.u64.u32 %%ws_block, %%ws_i2;\n"
                "mad.wide.u32 %%ws_block, %%ws_i0, %%ws_i1, %%ws_block;",
                id, id, id, id, id);
    load_control(writer, "%ws_report", CONTROL(report));
}

//     if (!is_rerun) {
//         first_hit = min(first_hit, block);
//         abandon_from = min(abandon_from, block);
//     } else if (block >= hits_from) {
//         rerun_first = min(rerun_first, block);
//         rerun_end = max(rerun_end, block + 1);
//     }
//
// It reads before each atomic, which most hits then have no need of.
static void write_hit(struct scout_writer *writer)
{
    scout_write(writer, ".func warpstep_hit() {");
    write_block_number(writer);
    load_control(writer, "%ws_value", CONTROL(is_rerun));
    scout_write(writer, "setp.ne.u64 %%ws_is, %%ws_value, 0; @%%ws_is bra $ws_rerun;");

    scout_write(writer,
                "ld.volatile.global.u64 %%ws_value, [%%ws_report+%zu]; setp.le.u64 %%ws_is, %%ws_value, %%ws_block;\n"
                "@%%ws_is ret; red.global.min.u64 [%%ws_report+%zu], %%ws_block;",
                REPORT(first_hit), REPORT(first_hit));

    // An abandoned block may hold a lock, so a kernel that may wait is left to finish the blocks that it has begun.
    if (!writer->request->survey->may_wait)
        scout_write(writer, "red.global.min.u64 [%%ws_report+%zu], %%ws_block;", REPORT(abandon_from));

    scout_write(writer, "ret;\n$ws_rerun:");
    load_control(writer, "%ws_value", CONTROL(hits_from));
    scout_write(writer,
                "setp.lt.u64 %%ws_is, %%ws_block, %%ws_value; @%%ws_is ret;\n"
                "ld.volatile.global.u64 %%ws_value, [%%ws_report+%zu]; setp.lt.u64 %%ws_is, %%ws_block, %%ws_value;\n"
                "@%%ws_is red.global.min.u64 [%%ws_report+%zu], %%ws_block; add.s64 %%ws_block, %%ws_block, 1;\n"
                "ld.volatile.global.u64 %%ws_value, [%%ws_report+%zu]; setp.gt.u64 %%ws_is, %%ws_block, %%ws_value;\n"
                "@%%ws_is red.global.max.u64 [%%ws_report+%zu], %%ws_block; ret; }",
                REPORT(rerun_first), REPORT(rerun_first), REPORT(rerun_end), REPORT(rerun_end));
}

// The member of the report that says from which block on threads exit.
static size_t exit_threshold(const struct kernel_survey *survey)
{
    if (survey->has_group_waits)
        return REPORT(quit_from);
    return survey->is_pipelined ? REPORT(drain_from) : REPORT(abandon_from);
}

// Loops call this now and then, so that one which never ends cannot hold the GPU.
//
//     if (!is_real && block >= the threshold) { warpstep_hit(); exit; }
static void write_poll(struct scout_writer *writer)
{
    const struct kernel_survey *survey = writer->request->survey;
    scout_write(writer, ".func warpstep_poll() {");
    write_block_number(writer);
    load_control(writer, "%ws_value", CONTROL(is_real));
    scout_write(writer,
                "setp.ne.u64 %%ws_is, %%ws_value, 0; @%%ws_is ret;\n"
                "ld.volatile.global.u64 %%ws_value, [%%ws_report+%zu]; setp.lt.u64 %%ws_is, %%ws_block, %%ws_value;\n"
                "@%%ws_is ret; call warpstep_hit, (); %s exit; }",
                exit_threshold(survey), survey->is_pipelined ? "call warpstep_linger, ();" : "");
}

// Gives null if the launch has no shared memory.
static const struct ptx_variable *any_shared_variable(const struct scout_request *request)
{
    VEC_EACH(each, request->survey->variables) {
        const struct ptx_variable *variable = *each;
        uint64_t size = variable->linkage == PTX_EXTERN ? request->dynamic_shared : variable->size;
        if (variable->space == PTX_SHARED && size > 0)
            return variable;
    }
    return NULL;
}

// Gives every thread of the cluster the %ws_is of its first block. The kernel may need all the shared memory there is,
// so this borrows a byte that the kernel has yet to write.
static void write_cluster_agreement(struct scout_writer *writer)
{
    const struct ptx_variable *borrowed = any_shared_variable(writer->request);
    const char *name = borrowed ? borrowed->name : "warpstep_agreement";
    if (!borrowed)
        scout_write(writer, ".shared .b8 %s[1];", name);

    scout_write(writer,
                "selp.u32 %%ws_i0, 1, 0, %%ws_is; mov.u32 %%ws_i1, %s; st.shared.u8 [%%ws_i1], %%ws_i0;\n"
                "barrier.cluster.arrive; barrier.cluster.wait;\n"
                "mapa.shared::cluster.u32 %%ws_i1, %%ws_i1, 0; ld.shared::cluster.u8 %%ws_i0, [%%ws_i1];\n"
                "setp.ne.u32 %%ws_is, %%ws_i0, 0; barrier.cluster.arrive; barrier.cluster.wait;",
                name);
}

//     if (block < first_block || block >= end_block) exit;
//     if (!is_real && block >= min(first_hit, abandon_from)) goto $ws_bad;
//
// The report changes as other blocks run, so a barrier brings all the block's threads to the same decision.
void write_kernel_entry(struct scout_writer *writer)
{
    scout_write(writer, "{");
    write_block_number(writer);

    load_control(writer, "%ws_value", CONTROL(first_block));
    scout_write(writer, "setp.lt.u64 %%ws_is, %%ws_block, %%ws_value; @%%ws_is exit;");
    load_control(writer, "%ws_value", CONTROL(end_block));
    scout_write(writer, "setp.ge.u64 %%ws_is, %%ws_block, %%ws_value; @%%ws_is exit;");

    load_control(writer, "%ws_value", CONTROL(is_real));
    scout_write(writer,
                "setp.ne.u64 %%ws_is, %%ws_value, 0; @%%ws_is bra $ws_begin;\n"
                "ld.volatile.global.v2.u64 {%%ws_value, %%ws_report}, [%%ws_report+%zu];\n"
                "min.u64 %%ws_value, %%ws_value, %%ws_report; setp.ge.u64 %%ws_is, %%ws_block, %%ws_value;\n"
                "bar.red.or.pred %%ws_is, 0, %%ws_is;",
                REPORT(first_hit));
    if (writer->request->has_clusters)
        write_cluster_agreement(writer);
    scout_write(writer, "@%%ws_is bra $ws_bad; }\n$ws_begin:");
}

// Leaves the address in %key, as it would be in the cluster's first block. A draining block keeps out of the others.
static void write_cluster_address(struct scout_writer *writer)
{
    scout_write(writer,
                "isspacep.shared::cluster %%is, %%address; @!%%is bra $global;\n"
                "cvta.to.shared::cluster.u64 %%key, %%address;\n"
                "{ .reg .b32 %%rank; cvt.u32.u64 %%word, %%key; getctarank.shared::cluster.u32 %%rank, %%word;\n"
                "mapa.shared::cluster.u32 %%word, %%word, 0; cvt.u64.u32 %%key, %%word;\n"
                "mov.u32 %%word, %%cluster_nctarank; setp.ge.u32 %%is, %%rank, %%word; @%%is bra $bad;\n"
                "mov.u32 %%word, %%cluster_ctarank; setp.eq.u32 %%is, %%rank, %%word; } @%%is bra $shared;\n"
                "call (%%word), warpstep_drains, (); setp.ne.u32 %%is, %%word, 0; @%%is bra $bad;\n$shared:");
}

// A shared address must lie wholly within one of the shared variables. Any other address goes on to $global.
static void write_shared_search(struct scout_writer *writer)
{
    bool may_be_remote = writer->request->survey->reaches_other_blocks;
    if (may_be_remote)
        write_cluster_address(writer);
    else
        scout_write(writer,
                    "isspacep.shared %%is, %%address; @!%%is bra $global; cvta.to.shared.u64 %%key, %%address;");

    VEC_EACH(each, writer->request->survey->variables) {
        const struct ptx_variable *variable = *each;
        if (variable->space != PTX_SHARED)
            continue;

        if (variable->linkage == PTX_EXTERN)
            scout_write(writer, "mov.u32 %%word, %%dynamic_smem_size; cvt.u64.u32 %%limit, %%word;");
        else
            scout_write(writer, "mov.u64 %%limit, %lu;", variable->size);

        if (may_be_remote)
            scout_write(writer,
                        "mov.u32 %%word, %s; mapa.shared::cluster.u32 %%word, %%word, 0; cvt.u64.u32 %%start, %%word;",
                        variable->name);
        else
            scout_write(writer, "mov.u64 %%start, %s;", variable->name);
        scout_write(writer,
                    "sub.s64 %%offset, %%key, %%start; setp.lt.u64 %%is, %%offset, %%limit;"
                    " add.s64 %%offset, %%offset, %%size; setp.le.and.u64 %%is, %%offset, %%limit, %%is; @%%is ret;");
    }
    scout_write(writer, "bra $bad;\n$global:");
}

// Sets %watched if the access has `flag` and overlaps one of the watchpoints at the offset `watches` in the control
// variable. %key holds the end of the access.
static void write_watch_tests(struct scout_writer *writer, size_t watches, unsigned flag)
{
    for (size_t i = 0; i < SCOUT_WATCHES; i++) {
        size_t watch = watches + i * sizeof(struct scout_watch);
        scout_write(writer, "and.b32 %%word, %%flags, %u; setp.ne.u32 %%is, %%word, 0;", flag);
        load_control(writer, "%start", watch + offsetof(struct scout_watch, start));
        load_control(writer, "%limit", watch + offsetof(struct scout_watch, end));
        scout_write(writer,
                    "setp.gt.and.u64 %%is, %%key, %%start, %%is; setp.lt.and.u64 %%is, %%address, %%limit, %%is;"
                    " or.pred %%watched, %%watched, %%is;");
    }
}

// Leaves the allocation's entry in %entry, and the moved address in %result.
static void write_table_search(struct scout_writer *writer)
{
    // A binary search finds the last entry that starts at or below the address. The first entry starts at zero.
    load_control(writer, "%entry", CONTROL(table));
    load_control(writer, "%count", CONTROL(table_count));
    scout_write(writer,
                "$search: .pragma \"nounroll\"; shr.u64 %%offset, %%count, 1;\n"
                "mad.lo.u64 %%key, %%offset, %zu, %%entry; ld.global.nc.u64 %%start, [%%key];\n"
                "setp.le.u64 %%is, %%start, %%address; selp.u64 %%entry, %%key, %%entry, %%is;\n"
                "sub.s64 %%count, %%count, %%offset; setp.gt.u64 %%is, %%count, 1; @%%is bra $search;",
                sizeof(struct scout_entry));

    // The whole access must lie within `readable`.
    scout_write(writer, "ld.global.nc.v2.u64 {%%start, %%limit}, [%%entry]; sub.s64 %%offset, %%address, %%start;\n"
                        "setp.ge.u64 %%is, %%offset, %%limit; add.s64 %%offset, %%offset, %%size;\n"
                        "setp.gt.or.u64 %%is, %%offset, %%limit, %%is; @%%is bra $bad;");

    // The address moves by `shift`. Reads, writes and atomics have the flags 1, 2 and 3, and need the rights 1, 2
    // and 4.
    scout_write(writer,
                "ld.global.nc.v2.u64 {%%limit, %%start}, [%%entry+%zu]; add.s64 %%result, %%address, %%start;\n"
                "bfe.u32 %%word, %%flags, %u, 2; add.s32 %%word, %%word, 31; shr.u64 %%key, %%limit, %%word;\n"
                "and.b64 %%key, %%key, 1; setp.ne.u64 %%is, %%key, 0; @%%is bra $bad;",
                offsetof(struct scout_entry, writable), LOCATE_USE_SHIFT);

    // A write needs `has_room`.
    scout_write(writer,
                "and.b64 %%limit, %%limit, 1;\n"
                "and.b32 %%word, %%flags, %u; setp.ne.u32 %%is, %%word, 0;\n"
                "setp.eq.and.u64 %%is, %%limit, 0, %%is; @%%is bra $unwritable;",
                LOCATE_WRITES);
}

//     if (size == 0) return any valid address;
//     if (the address is misaligned) return 0;
//     if (it is local, or it reads a parameter) return address;
//     if (it is shared) return it is within a variable ? address : 0;
//     if (it is within no entry, or is forbidden there) return 0;
//     if (it writes, and the allocation has no copy) { abandon_from = 0; add it to wanted; return 0; }
//     if (it meets a watchpoint) warpstep_hit();
//     return address + shift;
static void write_locate(struct scout_writer *writer)
{
    scout_write(
        writer,
        ".func (.reg .b64 %%result) warpstep_locate(.reg .b64 %%address, .reg .b64 %%size, .reg .b32 %%flags) {\n"
        ".reg .b64 %%key, %%start, %%limit, %%offset, %%entry, %%count; .reg .b32 %%word;"
        " .reg .pred %%is, %%watched;\n"
        "setp.eq.u64 %%is, %%size, 0; @%%is bra $nothing; mov.u64 %%result, %%address;\n"
        "cvt.u32.u64 %%word, %%address; and.b32 %%word, %%word, %%flags; and.b32 %%word, %%word, 255;\n"
        "setp.ne.u32 %%is, %%word, 0; @%%is bra $bad; isspacep.local %%is, %%address; @%%is ret;");
    if (writer->request->survey->has_parameter_pointers)
        scout_write(
            writer,
            "isspacep.param %%is, %%address; and.b32 %%word, %%flags, %u; setp.eq.and.u32 %%is, %%word, 0, %%is;"
            " @%%is ret;",
            LOCATE_WRITES);
    write_shared_search(writer);
    write_table_search(writer);

    if (writer->request->has_watches) {
        scout_write(writer, "add.s64 %%key, %%address, %%size; mov.pred %%watched, 0;");
        write_watch_tests(writer, CONTROL(writes), LOCATE_WRITES);
        write_watch_tests(writer, CONTROL(reads), LOCATE_READS);
        scout_write(writer, "@%%watched call warpstep_hit, ();");
    }

    scout_write(writer, "ret;\n$nothing:");
    load_control(writer, "%result", CONTROL(table));

    // The element of `wanted` is the entry's index in the table, modulo their number.
    scout_write(writer, "ret;\n$unwritable:");
    load_control(writer, "%key", CONTROL(report));
    scout_write(writer,
                "st.volatile.global.u64 [%%key+%zu], 0; and.b64 %%entry, %%entry, %zu; shr.u64 %%entry, %%entry, 2;\n"
                "add.s64 %%key, %%key, %%entry; st.global.u64 [%%key+%zu], %%address;\n"
                "$bad: mov.u64 %%result, 0; ret; }",
                REPORT(abandon_from), (SCOUT_WANTS - 1) * sizeof(struct scout_entry), REPORT(wanted));
}

void write_helpers(struct scout_writer *writer)
{
    write_hit(writer);
    if (writer->request->survey->is_pipelined)
        write_pipeline_helpers(writer);
    write_poll(writer);
    write_locate(writer);
}
