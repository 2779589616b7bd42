// Writes jumps and trampolines.
#include "inject/shim/trampolines.h"

#include <sys/mman.h>

#include "base/memory.h"

enum { PAGE_BYTES = 4096, TRAMPOLINE_SIZE = 32 };

static const uint8_t load_rax[] = {0x48, 0xb8};                              // mov $IMMEDIATE64, %rax
static const uint8_t store_rax_in_thread[] = {0x64, 0x48, 0x89, 0x04, 0x25}; // mov %rax, %fs:OFFSET32
static const uint8_t jump_to_rax[] = {0xff, 0xe0};                           // jmp *%rax
static const uint8_t jump_through_rax[] = {0xff, 0x20};                      // jmp *(%rax)

static_assert(JUMP_SIZE == sizeof load_rax + sizeof(uintptr_t) + sizeof jump_to_rax, "see write_jump");
static_assert(offsetof(struct patched_call, function) == 0, "a trampoline jumps through the start of its call");

static void write_jump(uint8_t *code, const uint8_t *target)
{
    code = mempcpy(code, load_rax, sizeof load_rax);
    code = mempcpy(code, &target, sizeof(uintptr_t));
    memcpy(code, jump_to_rax, sizeof jump_to_rax);
}

bool entry_is_patched(const uint8_t *entry)
{
    return memcmp(entry, load_rax, sizeof load_rax) == 0 &&
           memcmp(entry + JUMP_SIZE - sizeof jump_to_rax, jump_to_rax, sizeof jump_to_rax) == 0;
}

static void write_trampoline(uint8_t *code, const struct patched_call *call)
{
    int32_t offset_in_thread = (int32_t)((intptr_t)&current_call - (intptr_t)__builtin_thread_pointer());

    code = mempcpy(code, load_rax, sizeof load_rax);
    code = mempcpy(code, &call, sizeof(uintptr_t));
    code = mempcpy(code, store_rax_in_thread, sizeof store_rax_in_thread);
    code = mempcpy(code, &offset_in_thread, sizeof offset_in_thread);
    memcpy(code, jump_through_rax, sizeof jump_through_rax);
}

static uint8_t *map_writable(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static uintptr_t page_of(const void *address)
{
    return (uintptr_t)address / PAGE_BYTES * PAGE_BYTES;
}

// The pages stay executable, since other threads may be running code that shares them.
static bool allow_writes(uintptr_t start, size_t size)
{
    return mprotect((void *)start, size, PROT_READ | PROT_WRITE | PROT_EXEC) == 0;
}

static void seal_as_code(uintptr_t start, size_t size)
{
    mprotect((void *)start, size, PROT_READ | PROT_EXEC);
}

bool patch_entries(const struct code_patch *patches, size_t count)
{
    uintptr_t start = UINTPTR_MAX;
    uintptr_t end = 0;
    for (size_t i = 0; i < count; i++) {
        start = MIN(start, page_of(patches[i].entry));
        end = MAX(end, (uintptr_t)patches[i].entry + JUMP_SIZE);
    }

    uint8_t *trampolines = map_writable(count * TRAMPOLINE_SIZE);
    if (!trampolines || !allow_writes(start, end - start))
        return false;

    for (size_t i = 0; i < count; i++) {
        uint8_t *trampoline = trampolines + i * TRAMPOLINE_SIZE;
        write_trampoline(trampoline, patches[i].call);
        write_jump(patches[i].entry, trampoline);
    }

    seal_as_code((uintptr_t)trampolines, count * TRAMPOLINE_SIZE);
    seal_as_code(start, end - start);
    return true;
}

bool redirect_symbol(Elf64_Sym *symbol, uintptr_t base, any_function *wrapper)
{
    uintptr_t symbol_page = page_of(&symbol->st_value);
    uint8_t *trampoline = map_writable(PAGE_BYTES);
    if (!trampoline || !allow_writes(symbol_page, PAGE_BYTES))
        return false;

    // The call is kept in the trampoline's own page.
    struct patched_call *call = (struct patched_call *)(trampoline + TRAMPOLINE_SIZE);
    *call = (struct patched_call){.function = wrapper, .original = (any_function *)(base + symbol->st_value)};
    write_trampoline(trampoline, call);
    symbol->st_value = (uintptr_t)trampoline - base;

    seal_as_code((uintptr_t)trampoline, PAGE_BYTES);
    seal_as_code(symbol_page, PAGE_BYTES); // The symbol table may share a page with code.
    return true;
}
