/* For an AArch64 with SVE, where clang vectorises loops for a length that it does not know. */
void scales(float *out, int count) {
    for (int at = 0; at < count; at++) out[at] *= 2;
}

void squares(__bf16 *out) { out[0] = out[1] * out[1]; }

/* glibc's FP_ILOGB0 and FP_ILOGBNAN are not those of x86-64. */
int ilogbf(float);
void exponents(int *out, float zero) {
    out[0] = ilogbf(zero), out[1] = ilogbf(zero / zero), out[2] = ilogbf(zero + 9);
}
