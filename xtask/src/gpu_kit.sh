#!/bin/sh
# Runs Warpway's tests, then its benchmarks, on WARPWAY_DEVICE or else the first NVIDIA GPU.
cd "$(dirname "$0")" || exit 1
export WARPWAY_DEVICE="${WARPWAY_DEVICE:-cuda}"

failed=
for program in tests/* benches/benches "benches/benches --loops"; do
  echo "== $program on $WARPWAY_DEVICE"
  ./$program || failed="$failed $program"
done
[ -z "$failed" ] || { echo "FAILED:$failed"; exit 1; }
echo "All passed."
