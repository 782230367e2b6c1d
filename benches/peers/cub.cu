// CUB's forms of the algorithms in `src/algorithms/cases.rs`, each named after its case. They only queue their work.

#include <cstdint>
#include <cub/cub.cuh>

struct Call {
  cudaStream_t stream;
  // Without scratch, a call only sets how many bytes it needs.
  void *scratch;
  size_t scratch_bytes, len;
  const uint32_t *keys, *groups;
  uint32_t *out, *more, *count;
};

struct IsEven {
  __device__ bool operator()(uint32_t key) const { return key % 2 == 0; }
};

struct IsLess {
  __device__ bool operator()(uint32_t a, uint32_t b) const { return a < b; }
};

#define CASE(name, function, ...) \
  extern "C" int cub_##name(Call *it) { return cub::function(it->scratch, it->scratch_bytes, __VA_ARGS__, it->stream); }
#define LEN int(it->len)

CASE(reduce, DeviceReduce::Sum, it->keys, it->out, LEN)
CASE(scan, DeviceScan::InclusiveSum, it->keys, it->out, LEN)
CASE(filter, DeviceSelect::If, it->keys, it->out, it->count, LEN, IsEven())
CASE(partition, DevicePartition::If, it->keys, it->out, it->count, LEN, IsEven())
CASE(unique, DeviceSelect::Unique, it->groups, it->out, it->count, LEN)
CASE(reduce_by_key, DeviceReduce::ReduceByKey, it->groups, it->out, it->keys, it->more, it->count, cub::Sum(), LEN)
CASE(scan_by_key, DeviceScan::InclusiveSumByKey, it->groups, it->keys, it->out, LEN, cub::Equality())
CASE(histogram, DeviceHistogram::HistogramEven, it->keys, it->out, 257, uint64_t(0), uint64_t(1) << 32, LEN)
CASE(sort, DeviceRadixSort::SortKeys, it->keys, it->out, LEN, 0, 32)
CASE(sort_by, DeviceMergeSort::StableSortKeys, it->out, LEN, IsLess())
