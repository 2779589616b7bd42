// The handler of segmentation faults, and the protection of guarded pages.
#include "inject/shim/host_faults.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "inject/attach.h"
#include "inject/origin.h"
#include "inject/shim/connection.h"
#include "inject/shim/threads.h"

// Bits of the error code of an x86 page fault.
enum { PAGE_FAULT_WRITE = 1 << 1, PAGE_FAULT_FETCH = 1 << 4 };

static VEC(struct guard) guards;
static _Atomic bool has_ever_guarded;

static void report_host_fault(uint64_t address, bool is_write)
{
    struct request request = {.kind = REQUEST_HOST_FAULT, .host_fault = {.address = address, .is_write = is_write}};
    record_origin(&request);

    // The first address is the C library's code that the handler returns to. The second is the faulting instruction
    // itself, and is moved on to look like a return address, as the rest are.
    memmove(request.origin, request.origin + 1, sizeof request.origin - sizeof *request.origin);
    request.origin[0]++;

    fflush(stdout);
    exchange(&request, NULL, NULL, NULL);
}

// The instruction is tried again when this returns. If its page was guarded, the reply has lifted the guard by then.
// Any other fault ends the program as it would have without the shim.
static void on_segmentation_fault(int number, siginfo_t *fault, void *context)
{
    greg_t cause = ((const ucontext_t *)context)->uc_mcontext.gregs[REG_ERR];
    bool is_write = cause & PAGE_FAULT_WRITE;
    bool was_sent = fault->si_code <= 0;
    uint64_t address = was_sent ? 0 : (uintptr_t)fault->si_addr;

    bool is_host_visible = address >= HOST_VISIBLE_BASE && address < HOST_VISIBLE_BASE + POOL_HALF;
    if (has_ever_guarded && is_host_visible && !(cause & PAGE_FAULT_FETCH)) {
        report_host_fault(address, is_write);
        return;
    }

    signal(number, SIG_DFL);
    if (was_sent)
        raise(number);
    if (address >= LOWEST_DEVICE_ADDRESS && address < HOST_VISIBLE_BASE)
        report_host_fault(address, is_write);
    request_attach(ATTACH_CRASHED);
}

void host_faults_catch(void)
{
    struct sigaction present;
    if (sigaction(SIGSEGV, NULL, &present) != 0)
        return;

    // The shim's own handler, which only requests an attach, may be there already.
    const struct sigaction action = {.sa_sigaction = on_segmentation_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    if (present.sa_handler == SIG_DFL || is_own_code((uintptr_t)present.sa_handler))
        sigaction(SIGSEGV, &action, NULL);
}

static bool may_guard(void)
{
    // With this setting, a real launch has ended when its call returns.
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    if (blocking && blocking[0] == '1')
        return false;

    // A program's own handler would take a guard for a crash.
    struct sigaction present;
    return sigaction(SIGSEGV, NULL, &present) == 0 && present.sa_sigaction == on_segmentation_fault;
}

static void protect(const struct guard *guard, int protection)
{
    mprotect((void *)(uintptr_t)guard->start, guard->size, protection);
}

void guards_update(bool keeps_guards, const struct guard *added, size_t count)
{
    if (!has_ever_guarded && !count)
        return;

    SHIM_LOCKED;
    if (!keeps_guards) {
        VEC_EACH(guard, guards)
            protect(guard, PROT_READ | PROT_WRITE);
        guards.count = 0;
        return;
    }

    for (size_t i = 0; i < count && may_guard(); i++) {
        has_ever_guarded = true;
        protect(&added[i], added[i].is_written ? PROT_NONE : PROT_READ);
        VEC_PUSH(guards, added[i]);
    }
}
