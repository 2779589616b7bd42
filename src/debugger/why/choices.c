#include "debugger/why/choices.h"

#include "debugger/why/sites.h"
#include "ptx/flow.h"

enum { MOST_BRANCHES_PASSED = 64, MOST_JUMPS_FOLLOWED = 4 };

// Lowering may have merged the copy into the join with the operation that comes before it.
bool feeds_choice(const struct why_site *site)
{
    const struct ptx_instruction *own = site_instruction(site), *copy = own;
    if (site->is_lifted || !own->operand_count || own->operands[0].kind != PTX_OPERAND_REGISTER)
        return false;
    if (own->role == PTX_ORDINARY && ptx_copies_register(own + 1) && own[1].operands[1].index == own->operands[0].index)
        copy = own + 1;
    if (copy->role != PTX_JOIN_INPUT)
        return false;

    while (copy->role != PTX_ORDINARY)
        copy++;
    return copy->parsed->mnemonic != PTX_BRA || copy->operands[0].index > site->instruction;
}

// With -G, a member function begins with a test of `this`, whose two ways meet before either has done anything.
static bool decides_nothing(const struct why_site *branch)
{
    const struct ptx_body *body = branch->function->body;
    const struct ptx_instruction *own = site_instruction(branch);
    if (own->parsed->mnemonic != PTX_BRA)
        return false;

    uint32_t other_way = ptx_next_instruction(body, branch->instruction);
    for (unsigned i = 0; i < MOST_JUMPS_FOLLOWED && ptx_always_jumps(&body->instructions[other_way]); i++)
        other_way = ptx_next_instruction(body, other_way);
    return other_way == own->operands[0].index;
}

struct error *find_deciding_branch(struct explanation *why, struct why_record *record, const struct flow_node *copy,
                                   struct flow_node *branch)
{
    *branch = (struct flow_node){0};
    if (copy->kind != FLOW_BRANCH && !feeds_choice(site_of(why, copy)))
        return NULL;

    // The side that was taken may have called functions, which have branches of their own.
    uint64_t time = copy->time;
    for (unsigned i = 0; i < MOST_BRANCHES_PASSED; i++) {
        TRY(dataflow_last_branch(record->flow, copy->thread, time, branch));
        if (!branch->call || branch->call->depth < copy->call->depth)
            break;

        // A branch that comes later in the text belongs to an earlier turn of a loop.
        bool is_own = branch->call == copy->call && !site_of(why, branch)->is_lifted;
        if (is_own && branch->instruction >= copy->instruction)
            break;
        if (is_own && !decides_nothing(site_of(why, branch)))
            return NULL;
        time = branch->time;
    }

    branch->call = NULL;
    return NULL;
}
