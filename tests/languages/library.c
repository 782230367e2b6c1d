/* The pure functions of the C library. Each item calls them on its own arguments, and hashes all that they give. */
#define _GNU_SOURCE
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <warpway.h>

static uint64_t stir(uint64_t hash, uint64_t x) { return (hash << 29 | hash >> 35) * 0x9e3779b97f4a7c15u + x; }
#define ADD(x) (hash = stir(hash, (uint64_t)(x)))
#define SIGN(x) ADD(((x) > 0) - ((x) < 0))
#define PLACE(found, text) ADD((found) ? (char *)(found) - (text) : -1)

static const char TEXTS[32][32] = {
    "", " ", "-", "+7x", " \t-0012 ", "0x", "0x1F", "-0XfFg", "0777", "089", "zz", "2147483648", "9223372036854775807",
    "-9223372036854775809", "18446744073709551616", "-1", "1e", "1e+3x", ".5.5", "-.e1", "1e-400", "4.9406564584124654e-324",
    "0x1.8p1", "0x.000001p-1051", "0x1.fffffffffffff8p1023", "0x1.00000100000000000001", "INFinity!", "-infi", "nan(a_1)x",
    "nan(", "16777217.0000001", "a,b;;c d,",
};

typedef struct { unsigned char key, order, rest; } Entry;
static int by_key(const void *a, const void *b) { return ((const Entry *)a)->key - ((const Entry *)b)->key; }

void mix(uint64_t *out, uint32_t seed) {
    int item = warpway_global_id(0);
    uint64_t hash = 0;
    for (int c = 6 * item - 128; c < 6 * item - 122; c++) {
        ADD(isalpha(c)), ADD(isdigit(c)), ADD(isspace(c)), ADD(ispunct(c)), ADD(isxdigit(c)), ADD(iscntrl(c));
        ADD((isalnum)(c)), ADD((isupper)(c)), ADD((islower)(c)), ADD((isprint)(c)), ADD((isgraph)(c)), ADD((isblank)(c));
        ADD(tolower(c)), ADD(toupper(c)), ADD((tolower)(c)), ADD((toupper)(c));
    }

    const char *text = TEXTS[item % 32], *other = TEXTS[(item * 7 + seed) % 32];
    char *end = (char *)text;
    int base = item < 32 ? 0 : (int[]){10, 16, 36, 8}[item % 4];
    ADD(strtol(text, &end, base)), ADD(end - text), ADD(strtoull(text, &end, base)), ADD(end - text), ADD(atoi(text));
    union { double value; uint64_t bits; } wide = {strtod(text, &end)};
    ADD(wide.value == wide.value ? wide.bits : 1), ADD(end - text);
    union { float value; uint32_t bits; } narrow = {strtof(text, NULL)};
    ADD(narrow.value == narrow.value ? narrow.bits : 1);

    ADD(strspn(text, other)), ADD(strcspn(text, other)), PLACE(strpbrk(text, other), text), PLACE(strstr(text, other + 1), text);
    PLACE(memrchr(text, '0' + item % 3, 9), text), SIGN(strcasecmp(text, other)), SIGN(strncasecmp(text, "0X1f", item % 5));
    char joined[72], *rest, *copy = strdup(text);
    strncat(strcpy(joined, copy), other, item % 9);
    free(copy);
    for (char *token = strtok_r(joined, ",; 0", &rest); token; token = strtok_r(NULL, ",; 0", &rest)) ADD(token - joined), ADD(strlen(token));

    div_t small = div(item - 40, 7);
    lldiv_t large = lldiv((long long)seed << 30, -1 - item);
    ADD(small.quot), ADD(small.rem), ADD(large.quot), ADD(large.rem), ADD(ffs(item * 24));

    Entry entries[70], wanted = {item % 16};
    unsigned state = seed + item;
    for (int at = 0; at < item + 3; at++) entries[at] = (Entry){rand_r(&state) % (1 + item / 2), at, 0};
    qsort(entries, item + 3, sizeof(Entry), by_key);
    for (int at = 0; at < item + 3; at++) ADD(entries[at].order);
    PLACE(bsearch(&wanted, entries, item + 3, sizeof(Entry), by_key), (char *)entries);
    out[item] = hash;
}

/* With -D_FORTIFY_SOURCE, this is a fault from 9 on. */
void copies(uint64_t *out, uint32_t count) {
    uint64_t own[8];
    memcpy(own, out, count * sizeof *own);
    out[0] = own[count - 1] + 1;
}
