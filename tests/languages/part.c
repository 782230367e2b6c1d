/* What mix.c needs from another file. */
#include <stdint.h>

const uint32_t primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};

/* A library that is linked without its constructor would give other answers. */
static uint64_t factor;
__attribute__((constructor)) static void start(void) { factor = 0x9e3779b97f4a7c15; }

#ifdef __x86_64__
/* Only the host has a use for this one, and only the host could run it. */
char *getenv(const char *);
char *home;
__attribute__((constructor)) static void look_around(void) { home = getenv("HOME"); }
#endif

uint64_t stir(uint64_t hash, uint64_t word) {
#ifdef __aarch64__
    const uint64_t factor = 0x9e3779b97f4a7c15; /* There, the host runs no constructors. */
#endif
    hash = (hash ^ word) * factor;
    return hash ^ hash >> 29;
}
