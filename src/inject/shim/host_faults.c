// The handlers of segmentation faults, and of the traps by which one instruction is let into a protected page.
#include "inject/shim/host_faults.h"

#include <signal.h>
#include <stdio.h>
#include <ucontext.h>

#include "inject/attach.h"
#include "inject/origin.h"
#include "inject/shim/connection.h"
#include "inject/shim/guarded_pages.h"
#include "inject/shim/threads.h"

// Bits of the error code of an x86 page fault.
enum { PAGE_FAULT_WRITE = 1 << 1, PAGE_FAULT_FETCH = 1 << 4 };

// With this bit of the flags register, the processor traps after each instruction.
enum { TRAP_FLAG = 1 << 8 };

// The pages that are open for the one instruction that this thread is running. Any beyond these just stay open.
enum { MOST_OPENED_PAGES = 4 };
static THREAD_LOCAL uint64_t opened_pages[MOST_OPENED_PAGES];
static THREAD_LOCAL unsigned opened_count;

static struct request describe_access(uint64_t address, bool is_write)
{
    struct request request = {.kind = REQUEST_HOST_FAULT, .host_fault = {.address = address, .is_write = is_write}};
    record_origin(&request);
    return request;
}

static void report_access(struct request request)
{
    fflush(stdout);
    exchange(&request, NULL, NULL, NULL);
}

static void report_host_fault(uint64_t address, bool is_write)
{
    struct request request = describe_access(address, is_write);

    // The first address is the C library's code that the handler returns to. The second is the faulting instruction
    // itself, and is moved on to look like a return address, as the rest are.
    memmove(request.origin, request.origin + 1, sizeof request.origin - sizeof *request.origin);
    request.origin[0]++;
    report_access(request);
}

void guards_check_buffer(uint64_t start, uint64_t size, bool is_write)
{
    uint64_t address;
    if (pages_find_breach(start, size, is_write, &address))
        report_access(describe_access(address, is_write));
}

// Any other trap ends the program as it would have without the shim.
static void on_trap(int number, siginfo_t *trap, void *context)
{
    if (!opened_count && trap->si_code != TRAP_TRACE) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }

    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    while (opened_count)
        page_close(opened_pages[--opened_count]);
}

// Gives false if the program has its own use for traps.
static bool catch_traps(const ucontext_t *context)
{
    struct sigaction present;
    if (sigismember(&context->uc_sigmask, SIGTRAP) || sigaction(SIGTRAP, NULL, &present) != 0)
        return false;
    if (present.sa_handler != SIG_DFL)
        return present.sa_sigaction == on_trap;

    const struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    return sigaction(SIGTRAP, &action, NULL) == 0;
}

// Opens the page, and has it closed again as soon as the faulting instruction has run.
static void let_neighbour_through(ucontext_t *context, uint64_t address)
{
    if (!page_open(address) || opened_count == MOST_OPENED_PAGES || !catch_traps(context))
        return;

    opened_pages[opened_count++] = address;
    context->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
}

static void on_protected_page(ucontext_t *context, uint64_t address, bool is_write)
{
    uint64_t breach;
    if (pages_find_breach(address, 1, is_write, &breach))
        report_host_fault(breach, is_write);
    else
        let_neighbour_through(context, address);
}

// The instruction is tried again when this returns. If it broke a guard, the reply has lifted the guard by then. A
// fault that no guard caused ends the program as it would have without the shim.
static void on_segmentation_fault(int number, siginfo_t *fault, void *context)
{
    greg_t cause = ((const ucontext_t *)context)->uc_mcontext.gregs[REG_ERR];
    bool is_write = cause & PAGE_FAULT_WRITE;
    bool was_sent = fault->si_code <= 0;
    uint64_t address = was_sent ? 0 : (uintptr_t)fault->si_addr;

    if (pages_were_ever_guarded() && is_host_visible(address) && !(cause & PAGE_FAULT_FETCH)) {
        on_protected_page(context, address, is_write);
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

void guards_update(bool keeps_guards, const struct guard *added, size_t count)
{
    if (!keeps_guards && pages_were_ever_guarded())
        pages_lift_guards();
    if (count && may_guard())
        pages_add_guards(added, count);
}
