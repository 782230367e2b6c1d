// Kernels that print what the C library gives them. Built for the host, each runs in a loop.
#include <assert.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t warpway_global_id(unsigned dim);

void formats(void) {
  int i = warpway_global_id(0);
  const char *names[] = {"zero", "one", "", "three"};
  char letters[3] = {'a', 'b', 'c' + i};
  printf("%d|%5u|%-4x|%#o|%+ld|%llu|%zu|%hhd|%hd|%c|%%\n", -i, i, 255 * i, i, LONG_MIN + i,
         ULLONG_MAX - i, sizeof names, 250 + i, 65530 + i, 'A' + i);
  printf("%f|%.2e|%10.3g|%a|%-*.*f|%F\n", i / 3.0f, i * 1e300, 1e-5 * i, 0.75 * i, 9, i, 2.5,
         1.0 / i);
  printf("%s|%8s|%.2s|%.*s|", names[i], names[i], names[i], 3, letters);
  printf("one line from two calls\n");
  printf("%s\n", names[i]);
  const char *none = i < 9 ? 0 : "";
  printf(i % 2 ? "%s|%.5s|%.6s|%*d\n" : "%9s|%3.0s|%-8s|%.*d\n", none, none, none, i - 2, 7);
  putchar('0' + i);
  printf("\n");
  puts("plain");
  fprintf(stdout, "%d to ", i);
  fprintf(stderr, "error %d", i);
  fputs("a stream", stdout);
  fprintf(stderr, " ends\n");
  fputc('\n', stdout);
  fflush(stdout);
}

void memory(void) {
  size_t i = warpway_global_id(0);
  char *text = malloc(8 + i), *zeros = calloc(100 + i, 3);
  memset(text, 'x', 7 + i);
  text[7 + i] = 0;
  text = realloc(text, 2000);
  memcpy(text + 1, "abcdef", 3 + i);
  memmove(text + 2, text, 1 + i);
  strcpy(zeros + 1, text);
  strncpy(zeros + 20, text, 2 + 5 * i);
  strcat(zeros + 20, "!");
  void *aligned = aligned_alloc(256, 512), *placed = 0;
  int failed = posix_memalign(&placed, 64, i);
  printf("%s %s %zu %d %d %d %d %td %td %td %d %d %d\n", zeros + 1, zeros + 20, strlen(text),
         zeros[299], strcmp(text, "xxa") > 0, strncmp(text, "xaxz", i + 1) < 0,
         memcmp(text, zeros + 1, 4 + i), (char *)memchr(text, 'b', 9 + i) ? 1L : 0L,
         strchr(text, 0) - text, strrchr(text, 'x') - text,
         (int)((uintptr_t)aligned % 256 + (uintptr_t)placed % 64), failed, abs(1 - (int)i));
  free(text), free(zeros), free(aligned), free(placed), free(0);
}

void asserts(void) { assert(warpway_global_id(0) != 2 && "not two"); }

void aborts(void) {
  if (warpway_global_id(0) == 1) abort();
}

void numbers_arguments(void) { printf(warpway_global_id(0) == 3 ? "%2$d %1$d\n" : "%d\n", 1, 2); }

void counts(void) {
  int count;
  char format[] = "%p\n";
  if (warpway_global_id(0) == 2) format[1] = 'n';
  fprintf(stderr, format, &count);
}

void prints_wide(void) { printf("%ls\n", L"wide"); }

void *volatile kept;

void leaks(void) {
  for (;;) kept = malloc(1000);
}

void recurses(void) {
  volatile int depth = 1;
  if (depth) recurses();
  depth = 0;
}

void outgrows(void) {
  volatile char bytes[1 + (warpway_global_id(0) << 40)];
  bytes[0] = 1;
}
