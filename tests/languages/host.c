/* Runs the kernel `mix` on the host, one item after the other, and prints what it wrote. It needs
 * no C library on AArch64, where it runs under an emulator. */
#include <warpway.h>

enum { ITEMS = 64, SEED = 12345 };

void mix(uint64_t *out, uint32_t seed);

static size_t item;
size_t warpway_global_id(unsigned dim) { return dim ? 0 : item; }

#ifdef __aarch64__
static void linux_call(long number, long first, const void *second, long third) {
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = first, x2 __asm__("x2") = third;
    register const void *x1 __asm__("x1") = second;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
}
static void putchar(char letter) { linux_call(64, 1, &letter, 1); }
void *memcpy(void *to, const void *from, size_t size) {
    while (size--) ((volatile char *)to)[size] = ((const char *)from)[size];
    return to;
}
int main(void);
void _start(void) { linux_call(93, main(), 0, 0); }
#else
int putchar(int);
#endif

static void print(uint64_t number) {
    if (number >= 10) print(number / 10);
    putchar('0' + number % 10);
}

int main(void) {
    static uint64_t out[ITEMS];
    for (item = 0; item < ITEMS; item++) {
        mix(out, SEED);
        print(out[item]);
        putchar('\n');
    }
    return 0;
}
