// The one function that Rust needs of this library, which Wine 8 lacks.

unsigned char SystemFunction036(void *, unsigned);

__declspec(dllexport) int ProcessPrng(void *bytes, unsigned long long count) { return SystemFunction036(bytes, count); }
