#include <immintrin.h>

void adds(__m256i *vectors) { vectors[0] = _mm256_add_epi32(vectors[0], vectors[1]); }

void shuffles(__m256i *vectors) { vectors[0] = _mm256_shuffle_epi8(vectors[0], vectors[1]); }
