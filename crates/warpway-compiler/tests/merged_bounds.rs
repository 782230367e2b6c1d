//! Merged bounds give the host's results at every length.

use warpway::raw::{Argument, Image, Program};
use warpway::{Device, Grid};
use warpway_compiler::{Compiler, Input, Job, Source, Stage, Toolchain};

const ITEMS: usize = 96;
const OFFSETS: [i64; 4] = [0, -3, 17, 1];

/// Each item sums the elements at its offsets. `each` adds one that is there, with `#` for its number,
/// and `end` finishes.
fn kernel([each, end]: [&str; 2]) -> String {
    let step = |(at, offset)| {
        format!(
            "%index{at} = add i64 %i, {offset}
             %fits{at} = icmp ult i64 %index{at}, %n
             br i1 %fits{at}, label %inside{at}, label %next{at}
             inside{at}:
             %place{at} = getelementptr i32, ptr %in, i64 %index{at}
             %value{at} = load i32, ptr %place{at}
             {}
             br label %next{at}
             next{at}:\n",
            each.replace('#', &format!("{at}")),
        )
    };
    format!(
        "declare i64 @warpway_global_id(i32)
         define void @k(ptr noalias readonly %in, i64 %n, ptr noalias %out) {{
         %i = call i64 @warpway_global_id(i32 0)
         %own = getelementptr i32, ptr %out, i64 %i
         %sum = alloca i32
         store i32 0, ptr %sum
         {}
         %total = load i32, ptr %sum
         {end}
         ret void
         }}",
        OFFSETS.into_iter().enumerate().map(step).collect::<String>()
    )
}

#[test]
fn guards_agree_with_the_host_at_every_length() {
    Device::open_named("cpu:avx2").expect("this test needs AVX2");
    let in_a_register = "%old# = load i32, ptr %sum
        %new# = add i32 %old#, %value#
        store i32 %new#, ptr %sum";
    // Running an item again would repeat these.
    let with_atomics = "atomicrmw add ptr %own, i32 %value# monotonic";
    let ways = [([in_a_register, "store i32 %total, ptr %own"], true), ([with_atomics, ""], false)];
    for (way, is_vector) in ways {
        let mut compiler = Compiler::new(Toolchain::find().unwrap()).unwrap();
        compiler.observe(move |stage, _, text| match stage {
            Stage::Lowered => assert!(text.contains("\"warpway-merged\"")),
            Stage::Optimized => assert_eq!(text.contains(" x i32>"), is_vector, "{text}"),
            _ => {}
        });
        let text = kernel(way);
        let source = Source::new([Input::Bytes("bounds.ll".into(), text.into())], "k");
        let image = compiler.compile(&Job::new(source, vec!["cpu:avx2".into()])).unwrap().image;
        let device = Device::open_named("cpu").unwrap();
        let values: Vec<u32> = (1..=2 * ITEMS as u32).map(|it| it * it).collect();
        let inputs = device.upload(&values).unwrap();
        // SAFETY: the compiler has just made the image.
        let program =
            unsafe { Program::load(&device, Image::from_bytes(&image).unwrap()) }.unwrap();
        for length in 0..ITEMS + 20 {
            let sums = device.zeros::<u32>(ITEMS).unwrap();
            let arguments = [
                Argument::buffer(&inputs),
                Argument::int(length as u64, 64),
                Argument::buffer(&sums),
            ];
            // SAFETY: the kernel tests each index against a length that the buffer has.
            unsafe { program.launch(Grid::groups([1], [ITEMS]), &arguments) }.unwrap();
            let sum = |i: i64| {
                OFFSETS.iter().filter_map(|by| values[..length].get((i + by) as usize)).sum()
            };
            let expected: Vec<u32> = (0..ITEMS as i64).map(sum).collect();
            assert_eq!(sums.to_vec().unwrap(), expected, "length {length}");
        }
    }
}
