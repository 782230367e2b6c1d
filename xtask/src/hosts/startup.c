// Stands in for the static part of Microsoft's C runtime, which cannot be had without their licence. The rest is
// Wine's `ucrtbase.dll`.

#include <stdarg.h>
#include <stddef.h>

typedef void (*Function)(void);

int _fltused;
// C++ exceptions, which are Rust's panics, name this table but never call through it.
void *type_info_table __asm__("??_7type_info@@6B@");

// The linker sorts sections by what follows the dollar sign, so these stand around what Rust puts there.
__attribute__((section(".CRT$XCA"))) const Function first_initializer = 0;
__attribute__((section(".CRT$XCZ"))) const Function last_initializer = 0;
__attribute__((section(".CRT$XLA"))) const Function first_thread_callback = 0;
__attribute__((section(".CRT$XLZ"))) const Function last_thread_callback = 0;
__attribute__((section(".tls"))) char _tls_start = 0;
__attribute__((section(".tls$ZZZ"))) char _tls_end = 0;
unsigned _tls_index;
const struct { const void *start, *end, *index, *callbacks; unsigned zeros, flags; } _tls_used = {
    &_tls_start, &_tls_end, &_tls_index, &first_thread_callback + 1, 0, 0};

int main(int, char **), _crt_atexit(Function);
void exit(int), _initterm(const Function *, const Function *);
int __stdio_common_vsprintf(unsigned long long, char *, size_t, const char *, void *, va_list);

void mainCRTStartup(void) {
  _initterm(&first_initializer, &last_initializer);
  exit(main(0, NULL));
}

int atexit(Function function) { return _crt_atexit(function); }

int snprintf(char *text, size_t size, const char *format, ...) {
  enum { AS_IN_C99 = 2 };
  va_list arguments;
  va_start(arguments, format);
  int length = __stdio_common_vsprintf(AS_IN_C99, text, size, format, NULL, arguments);
  va_end(arguments);
  return length;
}
