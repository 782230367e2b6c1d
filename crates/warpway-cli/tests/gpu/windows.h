// What `mock.c` needs of the C library, for a DLL that is built without Microsoft's headers.

#include <stdarg.h>
#include <stddef.h>

char *getenv(const char *), *strcpy(char *, const char *), *strstr(const char *, const char *);
void abort(void), free(void *), _aligned_free(void *), *malloc(size_t), *calloc(size_t, size_t), *_aligned_malloc(size_t, size_t);
void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t), *memset(void *, int, size_t);
int atoi(const char *), strcmp(const char *, const char *), strncmp(const char *, const char *, size_t);
int memcmp(const void *, const void *, size_t), fflush(void *), fputc(int, void *);
size_t strlen(const char *);
unsigned long strtoul(const char *, char **, int);
void *__acrt_iob_func(unsigned);
int __stdio_common_vfprintf(unsigned long long, void *, const char *, void *, va_list);
int __stdio_common_vsprintf(unsigned long long, char *, size_t, const char *, void *, va_list);

int _fltused;

#define stderr __acrt_iob_func(2)
#define aligned_alloc(align, size) _aligned_malloc(size, align)
#define aligned_free _aligned_free
#define sprintf(text, ...) snprintf(text, 256, __VA_ARGS__)

static int fprintf(void *file, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = __stdio_common_vfprintf(0, file, format, NULL, arguments);
  va_end(arguments);
  fflush(file);
  return length;
}

static int snprintf(char *text, size_t size, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = __stdio_common_vsprintf(2, text, size, format, NULL, arguments);
  va_end(arguments);
  return length;
}

static const void *memmem(const char *all, size_t size, const char *part, size_t length) {
  for (size_t at = 0; at + length <= size; at++)
    if (!memcmp(all + at, part, length)) return all + at;
  return NULL;
}

static void leave(void);

int DllMainCRTStartup(void *library, unsigned is_loaded, void *reserved) {
  if (!is_loaded) leave();
  return 1;
}
