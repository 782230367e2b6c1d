// Plain loops for which the host's vectoriser has instructions of its own, which a GPU lacks.
#include <warpway.h>

enum { COUNT = 128 };

void mix(uint64_t *out, uint32_t seed) {
  uint32_t item = warpway_global_id(0), count = 64 + item;
  uint8_t bytes[COUNT], others[COUNT];
  int32_t words[COUNT], kept[COUNT] = {0};
  for (uint32_t at = 0; at < COUNT; at++) {
    bytes[at] = at * 37 + seed;
    others[at] = at * at + item;
    words[at] = (at * at + item + seed) % 97;
  }

  int64_t first = -1;
  for (int64_t at = 0; at < COUNT; at++)
    if (bytes[at] == 3 * item) {
      first = at;
      break;
    }
  int32_t last = -7, where = -1, gathered = 0, strided = 0;
  for (uint32_t at = 0; at < count; at++) last = words[at] > 93 ? words[at] : last;
  for (int32_t at = 0; at < COUNT; at++) where = words[at] < 3 ? at : where;
  uint32_t product = 0, distance = 0;
  for (uint32_t at = 0; at < count; at++) product += bytes[at] * others[at];
  for (uint32_t at = 0; at < count; at++) distance += __builtin_abs(bytes[at] - others[at]);
  for (uint32_t at = 0; at < count; at++)
    if (bytes[at] & 1) kept[at] = words[COUNT - 1 - at];
  for (uint32_t at = 0; at < count; at++) gathered += kept[words[at]];
  for (uint32_t at = 0; at < count / 3; at++) strided += kept[3 * at] * kept[3 * at + 2];

  int64_t results[] = {first, last, where, product, distance, gathered, strided};
  out[item] = 0;
  for (uint32_t at = 0; at < sizeof results / sizeof *results; at++) out[item] = out[item] * 1000003 + results[at];
}
