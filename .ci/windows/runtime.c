/* What Rust's code needs of the static part of Microsoft's C runtime. It runs no constructors, and Rust has none. */
#include <windows.h>

#define IN_SECTION(name) __attribute__((section(name), used))

BOOL WINAPI _DllMainCRTStartup(void *module, DWORD reason, void *reserved) { return TRUE; }

int _fltused;

/* The linker sorts sections by name, so these enclose the thread-locals, and the callbacks that drop them. */
IN_SECTION(".tls") char _tls_start = 0;
IN_SECTION(".tls$ZZZ") char _tls_end = 0;
IN_SECTION(".CRT$XLA") const PIMAGE_TLS_CALLBACK __xl_a = 0;
IN_SECTION(".CRT$XLZ") const PIMAGE_TLS_CALLBACK __xl_z = 0;
ULONG _tls_index;
const IMAGE_TLS_DIRECTORY64 _tls_used = {
    (ULONG64)&_tls_start, (ULONG64)&_tls_end, (ULONG64)&_tls_index, (ULONG64)(&__xl_a + 1),
};

/* The type of a panic points to the vtable of C++'s `type_info`, and nothing calls through it. */
const void *const type_info_vtable __asm__("\"??_7type_info@@6B@\"") = NULL;
