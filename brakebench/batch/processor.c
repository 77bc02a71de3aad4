/* Asks an x86-64 processor, and the operating system, which vector instructions may be used.

Source: Intel 64 and IA-32 Architectures Software Developer's Manual, volume 1, sections 14.3 and 15.2. */

#include <cpuid.h>

#ifdef _WIN32
__declspec(dllexport)
#else
__attribute__((visibility("default")))
#endif
int widest_vector(void) {
    unsigned a, b, c, d, saved_registers;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE) || !(c & bit_AVX) || !(c & bit_FMA)) return 128;
    __asm__("xgetbv" : "=a"(saved_registers), "=d"(d) : "c"(0));
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d) || !(b & bit_AVX2) || (saved_registers & 0x06) != 0x06) return 128;
    return (b & bit_AVX512F) && (b & bit_AVX512DQ) && (saved_registers & 0xe0) == 0xe0 ? 512 : 256;
}
