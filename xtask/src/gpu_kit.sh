#!/bin/sh
# Runs Warpway's tests, then its benchmarks, on WARPWAY_DEVICE, such as `vulkan`, or else the first NVIDIA GPU.
programs=$(mktemp -d) && trap 'rm -rf "$programs"' EXIT
tar -xzf "$(dirname "$0")/programs.tar.gz" -C "$programs" && cd "$programs" || exit 1
export WARPWAY_DEVICE="${WARPWAY_DEVICE:-cuda}"

failed=
for program in tests/* benches/benches "benches/benches --loops" "benches/benches --algorithms"; do
  echo "== $program on $WARPWAY_DEVICE"
  ./$program || failed="$failed $program"
done
[ -z "$failed" ] || { echo "FAILED:$failed"; exit 1; }
echo "All passed."
