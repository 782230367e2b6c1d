//! Constructors run once, before the first launch.

mod gpu;

use gpu::Kernel;

/// LLVM evaluates no atomic, so `body` runs on the device.
fn with_constructor(body: &str) -> Kernel {
    Kernel::new(&format!(
        "@count = internal global i32 40
        @kept = global ptr null
        @llvm.global_ctors = appending global [1 x {{ i32, ptr, ptr }}]
          [{{ i32, ptr, ptr }} {{ i32 65535, ptr @start, ptr null }}]
        declare void @abort()
        declare ptr @malloc(i64)
        define internal void @start() {{
          %before = atomicrmw add ptr @count, i32 2 monotonic
          {body}
          ret void
        }}
        define void @k(ptr %out) {{
          %i = call i64 @warpway_global_id(i32 0)
          %count = load i32, ptr @count
          %kept = load volatile ptr, ptr @kept
          %at = getelementptr i32, ptr %out, i64 %i
          store i32 %count, ptr %at
          ret void
        }}"
    ))
}

const LAUNCH: &str = "--grid 3 --print 0 -- u32[3]";

#[test]
fn one_item_runs_them_on_each_device() {
    let kernel = with_constructor("");
    for device in ["cpu:baseline", "emulate:ptx", "emulate:gcn"] {
        assert_eq!(kernel.run(device, LAUNCH).succeeded(), "42\n42\n42\n", "{device}");
    }
}

#[test]
fn their_fault_is_the_one_reported() {
    with_constructor("call void @abort()").run("cpu:baseline", LAUNCH).failed_with("abort");
}

#[test]
fn they_cannot_allocate() {
    let kernel = with_constructor("%new = call ptr @malloc(i64 4)\nstore ptr %new, ptr @kept");
    kernel
        .run("cpu:baseline", LAUNCH)
        .failed_with("a constructor or the first value of a `static` may allocate");
}
