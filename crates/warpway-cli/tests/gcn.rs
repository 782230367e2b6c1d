//! What the `gcn` target promises, as seen in its assembly and metadata.

mod gpu;

use gpu::{Kernel, MIXED, RECURSIVE, metadata};

const PROCESSORS: [(&str, &str); 4] =
    [("gcn:gfx90a", "64"), ("gcn:gfx942", "64"), ("gcn:gfx1100", "32"), ("gcn:gfx1201", "32")];

#[test]
fn arguments_are_read_in_place_with_the_hosts_alignment() {
    for (target, wave) in PROCESSORS {
        let assembly = Kernel::new(MIXED).assembly(target);
        assert_eq!(metadata(&assembly, ".offset"), ["0", "8", "16", "32", "48", "64", "80"]);
        assert_eq!(metadata(&assembly, ".private_segment_fixed_size"), ["0"]);
        assert_eq!(metadata(&assembly, ".wavefront_size"), [wave]);
        assert!(
            assembly.contains("global_store") && !assembly.contains("flat_store"),
            "{assembly}"
        );
    }
}

#[test]
fn the_stack_is_counted_through_indirect_calls_and_marked_if_it_recurses() {
    let indirect = "
        @table = constant [2 x ptr] [ptr @small, ptr @large]
        define internal void @small(i64 %at) noinline { ret void }
        define internal void @large(i64 %at) noinline {
          %slot = alloca [3000 x i8]
          %byte = getelementptr i8, ptr %slot, i64 %at
          store volatile i8 1, ptr %byte
          ret void
        }
        define void @k(i64 %which, i64 %at) {
          %entry = getelementptr ptr, ptr @table, i64 %which
          %callee = load ptr, ptr %entry
          call void %callee(i64 %at)
          ret void
        }";
    for (target, _) in PROCESSORS {
        let assembly = Kernel::new(indirect).assembly(target);
        let size: u32 = metadata(&assembly, ".private_segment_fixed_size")[0].parse().unwrap();
        assert!((3000..3200).contains(&size), "{size}");
        assert_eq!(metadata(&assembly, ".uses_dynamic_stack"), ["false"]);
        assert_eq!(
            metadata(&Kernel::new(RECURSIVE).assembly(target), ".uses_dynamic_stack"),
            ["true"]
        );
    }
}

#[test]
fn float_atomics_are_instructions_where_those_keep_denormals() {
    let adds = |ty: &str, target| {
        let kernel = format!(
            "define void @k(ptr %sums, {ty} %x) {{
              %id = call i64 @warpway_global_id(i32 0)
              %sum = getelementptr {ty}, ptr %sums, i64 %id
              atomicrmw fadd ptr %sum, {ty} %x monotonic
              ret void
            }}"
        );
        let assembly = Kernel::new(&kernel).assembly(target);
        assert_ne!(
            assembly.contains("global_atomic_add_f"),
            assembly.contains("cmpswap"),
            "{assembly}"
        );
        assembly.contains("global_atomic_add_f")
    };
    assert_eq!(PROCESSORS.map(|(target, _)| adds("float", target)), [false, true, true, true]);
    assert_eq!(PROCESSORS.map(|(target, _)| adds("double", target)), [true, true, false, false]);
}

#[test]
fn a_barrier_waits_for_shared_memory() {
    let kernel = Kernel::new(gpu::REVERSE);
    for (target, _) in PROCESSORS {
        let assembly = kernel.assembly(target);
        let before = assembly.split_once("s_barrier").unwrap().0;
        let since_store = before.split_once("\tds_").unwrap().1;
        assert!(
            since_store.contains("lgkmcnt(0)") || since_store.contains("dscnt 0x0"),
            "{assembly}"
        );
        assert_eq!(metadata(&assembly, ".group_segment_fixed_size"), ["512"]);
    }
}
