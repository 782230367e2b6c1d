//! The emulated GPUs agree with the CPU, and stop a kernel that misuses memory.

mod gpu;

use std::fmt::Write;

use gpu::{Kernel, MIXED, MIXED_ARGUMENTS, RECURSIVE, REVERSE};

const DEVICES: [&str; 3] = ["emulate:ptx", "emulate:gcn", "emulate:metal"];

#[track_caller]
fn agree(kernel: &str, rest: &str) -> String {
    let kernel = Kernel::new(kernel);
    let expected = kernel.run("cpu:baseline", rest).succeeded();
    for device in DEVICES {
        let out = kernel.run(device, rest).succeeded();
        let first = out.lines().zip(expected.lines()).position(|(got, expected)| got != expected);
        assert!(out == expected, "{device} differs from the CPU at value {first:?}");
    }
    expected
}

#[test]
fn arguments_of_every_shape_arrive() {
    let out = agree(MIXED, &format!("--grid 1 --print 1 -- {MIXED_ARGUMENTS}"));
    assert_eq!(out, "1\n2\n3\n1065353216\n5\n6\n");
}

#[test]
fn every_index_is_right_in_every_dimension() {
    let mut text = String::from(
        "define void @k(ptr %out) {
          %x = call i64 @warpway_global_id(i32 0)
          %y = call i64 @warpway_global_id(i32 1)
          %z = call i64 @warpway_global_id(i32 2)
          %own = getelementptr [15 x [8 x [20 x i8]]], ptr %out, i64 %z, i64 %y, i64 %x\n",
    );
    for (row, query) in
        ["global_id", "local_id", "group_id", "group_size", "group_count"].iter().enumerate()
    {
        for dimension in 0..4 {
            let at = 4 * row + dimension;
            writeln!(text, "%v{at} = call i64 @warpway_{query}(i32 {dimension})").unwrap();
            writeln!(text, "%b{at} = trunc i64 %v{at} to i8").unwrap();
            writeln!(
                text,
                "%p{at} = getelementptr i8, ptr %own, i64 {at}\nstore i8 %b{at}, ptr %p{at}"
            )
            .unwrap();
        }
    }
    agree(&(text + "ret void\n}"), "--grid 8x15x12 --group 2x5x6 --print 0 -- u8[28800]");
}

#[test]
fn groups_meet_at_barriers() {
    assert!(agree(REVERSE, "--grid 128 --group 64 --print 0 -- u64[128]").starts_with("63\n62\n"));
}

#[test]
fn subgroups_are_the_same_in_waves_of_either_size() {
    let kernel = "
        declare i32 @warpway_subgroup_shuffle(i32, i32)
        declare i32 @warpway_subgroup_ballot(i32)
        define void @k(ptr %out) {
          %x = call i64 @warpway_global_id(i32 0)
          %y = call i64 @warpway_global_id(i32 1)
          %own = getelementptr [11 x <2 x i32>], ptr %out, i64 %y, i64 %x
          %address = getelementptr [11 x i8], ptr null, i64 %y, i64 %x
          %item = ptrtoint ptr %address to i32
          %square = mul i32 %item, %item
          %lane = urem i32 %square, 37
          %got = call i32 @warpway_subgroup_shuffle(i32 %item, i32 %lane)
          %vote = and i32 %lane, 1
          %votes = call i32 @warpway_subgroup_ballot(i32 %vote)
          %half = insertelement <2 x i32> poison, i32 %got, i32 0
          %both = insertelement <2 x i32> %half, i32 %votes, i32 1
          store <2 x i32> %both, ptr %own
          ret void
        }";
    let rest = "--grid 11x10 --group 11x10 --print 0 -- u32[220]";
    assert_eq!(
        agree(kernel, rest),
        Kernel::new(kernel).run("emulate:gcn:gfx90a", rest).succeeded()
    );
    for target in ["gcn:gfx90a", "gcn:gfx1201"] {
        assert!(Kernel::new(kernel).assembly(target).contains("ds_bpermute_b32"));
    }
}

#[test]
fn recursion_runs_until_the_stack_is_full() {
    assert_eq!(agree(RECURSIVE, "--grid 1 --print 0 -- u64[1] u64:100"), "5050\n");
    for device in DEVICES {
        Kernel::new(RECURSIVE)
            .run(device, "--grid 1 -- u64[1] u64:100000")
            .failed_with("stack overflow in `sum`");
    }
}

#[test]
fn slots_may_hold_pointers_to_slots_and_be_sized_late() {
    let kernel = "
        define internal i64 @follow(ptr byval([2 x ptr]) %pair) noinline {
          %first = load ptr, ptr %pair
          %inner = load ptr, ptr %first
          %value = load i64, ptr %inner
          %at = getelementptr ptr, ptr %pair, i64 1
          %second = load volatile ptr, ptr %at
          %null = icmp eq ptr %second, null
          store volatile ptr %first, ptr %at
          %bit = zext i1 %null to i64
          %sum = add i64 %value, %bit
          ret i64 %sum
        }
        define void @k(ptr %out, i64 %count) {
        start:
          %holder = alloca ptr
          %pair = alloca [2 x ptr]
          br label %loop
        loop:
          %turn = phi i64 [0, %start], [%next, %loop]
          %top = call ptr @llvm.stacksave()
          %numbers = alloca i64, i64 %count
          store i64 %turn, ptr %numbers
          store ptr %numbers, ptr %holder
          %value = insertvalue [2 x ptr] zeroinitializer, ptr %holder, 0
          store [2 x ptr] %value, ptr %pair
          %a = call i64 @follow(ptr byval([2 x ptr]) %pair)
          %b = call i64 @follow(ptr byval([2 x ptr]) %pair)
          %sum = add i64 %a, %b
          store i64 %sum, ptr %out
          call void @llvm.stackrestore(ptr %top)
          %next = add i64 %turn, 1
          %more = icmp ult i64 %next, %count
          br i1 %more, label %loop, label %end
        end:
          ret void
        }";
    assert_eq!(agree(kernel, "--grid 1 --print 0 -- u64[1] u64:200"), "400\n");
    Kernel::new(kernel).assembly("gcn");
}

#[test]
fn a_misuse_stops_the_kernel() {
    let cases = [
        ("%out", 16, "wrote 4 bytes at the"),
        ("%out", -4, "outside every live buffer"),
        ("%out", 2, "not aligned to 4"),
        ("%slot", 16, "outside every live stack slot"),
        ("@fixed", 0, "which is read-only"),
        ("%null", 0, "which is in no memory"),
    ];
    for (base, offset, message) in cases {
        let kernel = Kernel::new(&format!(
            "@fixed = constant i32 1
            define void @k(ptr %out, i64 %offset) {{
              %slot = alloca [16 x i8], align 4
              %null = load ptr, ptr %out
              %at = getelementptr i8, ptr {base}, i64 %offset
              store volatile i32 1, ptr %at
              ret void
            }}"
        ));
        // AIR has no way to spell a write to a constant.
        for device in DEVICES.into_iter().filter(|it| base != "@fixed" || !it.ends_with("metal")) {
            kernel.run(device, &format!("--grid 1 -- u8[16] i64:{offset}")).failed_with(message);
        }
    }
    for device in DEVICES {
        Kernel::new(REVERSE)
            .run(device, "--grid 65 --group 65 -- u64[65]")
            .failed_with("outside every shared variable");
    }
}

/// Compares the result of each of `operations` for every pair of 16 values of type
/// `T`, which are `%a` and `%b`. An operation names
/// its result's type first. That result is `%r`, or `%r2` if further lines define one.
fn each_pair(ty: &str, values: [String; 16], prelude: &str, operations: &[String]) {
    let mut text = format!(
        "@values = constant [16 x T] [T {}]
        define void @k(ptr %out) {{
          %x = call i64 @warpway_global_id(i32 0)
          %y = call i64 @warpway_global_id(i32 1)
          %pa = getelementptr T, ptr @values, i64 %x
          %pb = getelementptr T, ptr @values, i64 %y
          %a = load T, ptr %pa
          %b = load T, ptr %pb
          {prelude}\n",
        values.join(", T ")
    );
    for (number, operation) in operations.iter().enumerate() {
        let (result, code) = operation.split_once(": ").unwrap();
        writeln!(text, "{}", format!("%r = {code}").replace("%r", &format!("%r{number}.")))
            .unwrap();
        let last = if code.contains("%r2") { "2" } else { "" };
        writeln!(text, "%p{number} = getelementptr [16 x [16 x [32 x i8]]], ptr %out, i64 {number}, i64 %y, i64 %x").unwrap();
        writeln!(text, "store {result} %r{number}.{last}, ptr %p{number}, align 16").unwrap();
    }
    let rest = format!("--grid 16x16 --print 0 -- u128[{}]", 512 * operations.len());
    agree(&(text + "ret void\n}").replace('T', ty), &rest);
}

#[test]
fn integers_of_any_width_compute_as_on_the_cpu() {
    for bits in [8u32, 24, 64, 128, 200] {
        let (ty, least) = (format!("i{bits}"), i128::MIN >> 128u32.saturating_sub(bits));
        let mixed = |seed: u128| {
            (seed.wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835) as i128)
                >> 128u32.saturating_sub(bits)
        };
        let edges = [0, 1, 2, -1, -2, least, least + 1, !least];
        let values = std::array::from_fn(|at| {
            edges.get(at).copied().unwrap_or(mixed(at as u128)).to_string()
        });
        let prelude = format!(
            "%byte = and T %b, 255\n%low = trunc T %byte to i7\n%wide = zext i7 %low to i32\n%fits = urem i32 %wide, {bits}\n\
             %amount = trunc i32 %fits to i7\n%s = zext i7 %amount to T\n%half = lshr T %b, 1\n%d = or T %half, 1"
        );
        let mut all = Vec::new();
        let mut add = |names: &str, pattern: &str| {
            all.extend(names.split(' ').map(|it| pattern.replace('$', it)))
        };
        add("add sub mul and or xor", "T: $ T %a, %b");
        add("shl lshr ashr", "T: $ T %a, %s");
        add("eq ne ult ule ugt uge slt sle sgt sge", "i8: icmp $ T %a, %b\n%r2 = sext i1 %r to i8");
        add("zext sext", "i256: $ T %a to i256");
        if bits <= 128 {
            add("udiv urem sdiv srem", "T: $ T %a, %d");
            add(
                "umin umax smin smax uadd.sat usub.sat sadd.sat ssub.sat",
                "T: call T @llvm.$(T %a, T %b)",
            );
            add("ctpop bitreverse", "T: call T @llvm.$(T %a)");
            add("abs ctlz cttz", "T: call T @llvm.$(T %a, i1 false)");
            add("fshl fshr", "T: call T @llvm.$(T %a, T %d, T %b)");
            add("ucmp scmp", "i8: call i8 @llvm.$(T %a, T %b)");
            add(
                "uadd usub umul sadd ssub smul",
                "T: call {T, i1} @llvm.$.with.overflow(T %a, T %b)\n%r0 = extractvalue {T, i1} %r, 0\n\
                 %r1 = extractvalue {T, i1} %r, 1\n%r2 = select i1 %r1, T 77, T %r0",
            );
            add("float double", "$: sitofp T %a to $");
            add("float double", "$: uitofp T %a to $");
        }
        each_pair(&ty, values, &prelude, &all);
    }
}

#[test]
fn floats_compute_as_on_the_cpu() {
    let (tiny, infinity) = (f32::from_bits(3), f32::INFINITY);
    let values = [
        0.0,
        0.5,
        -0.5,
        1.5,
        2.5,
        -2.5,
        0.1,
        -7.3,
        300.7,
        1e10,
        -1e30,
        3e38,
        tiny,
        infinity,
        -infinity,
        f32::NAN,
    ];
    for ty in ["float", "double"] {
        // Which NaN a device gives is its own affair.
        let tidy = "\n%r1 = fcmp uno T %r, 0.0\n%r2 = select i1 %r1, T 77.0, T %r";
        let mut all = Vec::new();
        let mut add = |names: &str, pattern: &str| {
            all.extend(names.split(' ').map(|it| pattern.replace('$', it)))
        };
        add("fadd fsub fmul fdiv", &format!("T: $ T %a, %b{tidy}"));
        add(
            "sqrt floor ceil trunc round roundeven fabs",
            &format!("T: call T @llvm.$(T %a){tidy}"),
        );
        add(
            "minnum maxnum minimum maximum copysign",
            &format!("T: call T @llvm.$(T %a, T %b){tidy}"),
        );
        add("fma", &format!("T: call T @llvm.$(T %a, T %b, T %a){tidy}"));
        add("oeq one olt ole ord ueq une ugt uge", "i8: fcmp $ T %a, %b\n%r2 = zext i1 %r to i8");
        add("3 144 264 516", "i8: call i1 @llvm.is.fpclass(T %a, i32 $)\n%r2 = zext i1 %r to i8");
        add("i8 i32 i64", "$: call $ @llvm.fptosi.sat(T %a)");
        add("i8 i32 i64", "$: call $ @llvm.fptoui.sat(T %a)");
        each_pair(ty, values.map(|it| format!("0x{:016x}", f64::from(it).to_bits())), "", &all);
    }
}

#[test]
fn atomics_for_nvidia_have_the_narrowest_scope_and_a_float_sum_is_one_instruction() {
    let assembly = Kernel::new(
        "declare ptr @warpway_shared(i64, i64)
        define void @k(ptr %buffer, float %x) {
          %shared = call ptr @warpway_shared(i64 4, i64 4)
          %a = atomicrmw add ptr %shared, i32 1 acquire
          store atomic i32 %a, ptr %buffer release, align 4
          %b = atomicrmw fadd ptr %buffer, float %x monotonic
          ret void
        }",
    )
    .assembly("ptx");
    for wanted in [".cta;", "st.release.gpu", "global.add.f32"] {
        assert!(assembly.contains(wanted), "no {wanted} in {assembly}");
    }
    assert!(!assembly.contains(".sys"), "{assembly}");
}

#[test]
fn traffic_shows_a_missing_barrier() {
    let count = |text: &str| {
        Kernel::new(text).run("emulate:ptx", "--grid 64 --group 64 --traffic -- u64[64]").errors
    };
    let counted = "k: 0 sectors read and 16 written in 2 requests; 0 bank conflicts in 4 requests to shared memory";
    assert_eq!(count(REVERSE).trim(), counted);
    // Each of the last 32 items writes what one of the first has read, and reads what it has written.
    let racing = REVERSE.replace("  call void @warpway_barrier()\n", "");
    assert_eq!(count(&racing).trim(), format!("{counted}, of which 64 accesses race"));
}

#[test]
fn a_subgroup_that_faults_at_a_switch_meets_one_that_has_passed_it_by() {
    let kernel = Kernel::new(
        "declare i32 @warpway_subgroup_shuffle(i32, i32)
         declare void @warpway_barrier()
         define void @k(ptr %out, i32 %mode) {
           %id = call i64 @warpway_local_id(i32 0)
           %own = getelementptr i32, ptr %out, i64 %id
           %fails = icmp eq i64 %id, 3
           br i1 %fails, label %fault, label %choose
         fault:
           call void @llvm.trap()
           unreachable
         choose:
           store i32 1, ptr %own
           switch i32 %mode, label %fault [ i32 0, label %shuffle  i32 1, label %store  i32 2, label %meet ]
         shuffle:
           %short = trunc i64 %id to i32
           %theirs = call i32 @warpway_subgroup_shuffle(i32 %short, i32 3)
           br label %meet
         store:
           store volatile i32 7, ptr %own
           br label %meet
         meet:
           %value = phi i32 [ %theirs, %shuffle ], [ 8, %store ], [ 9, %choose ]
           store i32 %value, ptr %own
           call void @warpway_barrier()
           store i32 0, ptr %out
           ret void
         }",
    );
    for device in ["emulate:ptx", "emulate:gcn", "emulate:metal"] {
        kernel.run(device, "--grid 64 --group 64 -- u32[64] u32:5").failed_with("reached a trap");
    }
}

#[test]
fn both_versions_of_vector_code_copy_between_stack_arrays() {
    let mix = |at| {
        format!(
            "%a{at} = mul i32 %v{at}, 77\n%b{at} = lshr i32 %a{at}, 13\n%v{} = xor i32 %a{at}, %b{at}\n",
            at + 1
        )
    };
    let kernel = Kernel::new(&format!(
        "define void @k(ptr noalias %out, ptr noalias %in, i64 %n, i64 %stride) {{
           %copied = alloca [16 x i32], align 16
           %indexed = alloca [8 x i32], align 16
           %id = call i64 @warpway_global_id(i32 0)
           %own = getelementptr i32, ptr %in, i64 %id
           call void @llvm.memcpy(ptr align 4 %copied, ptr align 4 %own, i64 32, i1 false)
           %half = getelementptr i8, ptr %copied, i64 32
           call void @llvm.memcpy(ptr align 4 %half, ptr align 4 %own, i64 32, i1 false)
           %part = getelementptr i32, ptr %copied, i64 %n
           call void @llvm.memcpy(ptr align 4 %indexed, ptr align 4 %part, i64 32, i1 false)
           %written = getelementptr i32, ptr %indexed, i64 %stride
           %short = trunc i64 %id to i32
           store i32 %short, ptr %written
           %read = getelementptr i32, ptr %indexed, i64 %n
           %v0 = load i32, ptr %read
           {}
           %place = mul i64 %id, %stride
           %result = getelementptr i32, ptr %out, i64 %place
           store i32 %v150, ptr %result
           ret void
         }}",
        (0..150).map(mix).collect::<String>()
    ));
    for stride in [1, 2] {
        let launch =
            format!("--grid 16 --group 16 --print 0 -- u32[32] u32[32] u64:{stride} u64:{stride}");
        assert_eq!(
            kernel.run("cpu", &launch).succeeded(),
            kernel.run("emulate:ptx", &launch).succeeded()
        );
    }
}
