/* The little that Rust's programs need of Microsoft's C runtime. `install` compiles each part alone. */

#include <windows.h>

void run_constructors(void);

#ifdef SHARED
/* The linker sorts the sections of each group by name, so these two enclose the program's own. */
#define BOUNDS(type, name, first, last) \
    __attribute__((used, section(first))) type name##_start; \
    __attribute__((used, section(last))) type name##_end;

typedef void (*Constructor)(void);
BOUNDS(Constructor, constructors, ".CRT$XCA", ".CRT$XCZ")
BOUNDS(PIMAGE_TLS_CALLBACK, callbacks, ".CRT$XLA", ".CRT$XLZ")
BOUNDS(char, thread_locals, ".tls", ".tls$ZZZ")

ULONG _tls_index;
const IMAGE_TLS_DIRECTORY _tls_used = {
    .StartAddressOfRawData = (ULONG_PTR)&thread_locals_start,
    .EndAddressOfRawData = (ULONG_PTR)&thread_locals_end,
    .AddressOfIndex = (ULONG_PTR)&_tls_index,
    .AddressOfCallBacks = (ULONG_PTR)(&callbacks_start + 1),
};

/* The compiler only refers to these: one wherever there is a float, and one in a panic's type. */
int _fltused;
void *type_info_table __asm__("\"??_7type_info@@6B@\"") = 0;

__attribute__((used, section(".drectve")))
static char more_libraries[] = " /defaultlib:ucrtbase /defaultlib:ntdll ";

void run_constructors(void) {
    /* As numbers, since C lets no pointer lead from one variable to another. */
    volatile ULONG_PTR next = (ULONG_PTR)&constructors_start;
    for (; next < (ULONG_PTR)&constructors_end; next += sizeof(Constructor)) {
        Constructor constructor = *(Constructor *)next;
        if (constructor) {
            constructor();
        }
    }
}
#endif

#ifdef PROGRAM
/* Under its own name, GCC would make it call MinGW's start-up code. Rust asks Windows for its arguments. */
int rust_main(int, char **) __asm__("main");

void mainCRTStartup(void) {
    run_constructors();
    exit(rust_main(0, NULL));
}
#endif

#ifdef LIBRARY
BOOL _DllMainCRTStartup(HINSTANCE library, DWORD reason, void *reserved) {
    if (reason == DLL_PROCESS_ATTACH) {
        run_constructors();
    }
    return TRUE;
}
#endif

#ifdef RANDOM
/* `std` takes its random bytes from a library that Wine 8 lacks. */
#include <ntsecapi.h>

__declspec(dllexport) BOOL ProcessPrng(BYTE *bytes, SIZE_T length) {
    return RtlGenRandom(bytes, length);
}
#endif
