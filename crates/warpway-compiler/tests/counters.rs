//! The CPU collects updates of a buffer that nothing reads, and only those.

use std::cell::Cell;
use std::rc::Rc;

use warpway::raw::{Argument, Image, Program};
use warpway::{Device, Grid};
use warpway_compiler::{Compiler, Input, Job, Source, Stage, Toolchain};

const ITEMS: u64 = 20_000;
const WORDS: usize = 1100;
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

struct Outcome {
    is_collected: bool,
    has_faulted: bool,
    tally: Vec<u64>,
    seen: Vec<u64>,
}

/// Runs `body` with `%a` and `%b` as one buffer that starts as `first`. Item `%i` has a number `%mixed`,
/// and may leave a word at `%seen`.
fn run(body: &str, first: u64) -> Outcome {
    let text = format!(
        "declare i64 @warpway_global_id(i32)
         declare void @warpway_fault(ptr, i64, i64, i64, i64)
         @message = constant [2 x i8] c\"!\\00\"
         define internal i64 @peek(ptr %at) noinline {{
           %word = load atomic i64, ptr %at monotonic, align 8
           ret i64 %word
         }}
         define void @k(ptr %a, ptr %b, ptr noalias %out) {{
           %i = call i64 @warpway_global_id(i32 0)
           %mixed = mul i64 %i, {SPREAD}
           %seen = getelementptr i64, ptr %out, i64 %i
           {body}
           ret void
         }}"
    );
    let (mut compiler, found) =
        (Compiler::new(Toolchain::find().unwrap()).unwrap(), Rc::new(Cell::new(false)));
    let is_collected = found.clone();
    compiler.observe(move |stage, _, text| {
        found.update(|so_far| so_far || stage == Stage::Optimized && text.contains("\napply"));
    });
    let target = if Device::open_named("cpu:avx2").is_ok() { "cpu:avx2" } else { "cpu:baseline" };
    let source = Source::new([Input::Bytes("tally.ll".into(), text.into())], "k");
    let image = compiler.compile(&Job::new(source, vec![target.into()])).unwrap().image;

    let device = Device::open_named("cpu").unwrap();
    let tally = device.upload(&[first; WORDS]).unwrap();
    let seen = device.zeros::<u64>(ITEMS as usize).unwrap();
    // SAFETY: the compiler has just made the image, and each body keeps within the buffers.
    let outcome = unsafe {
        let program = Program::load(&device, Image::from_bytes(&image).unwrap()).unwrap();
        program
            .launch(Grid::items([ITEMS as usize]), &[&tally, &tally, &seen].map(Argument::buffer))
    };
    let [tally, seen] = [tally, seen].map(|it| it.to_vec().unwrap());
    Outcome { is_collected: is_collected.get(), has_faulted: outcome.is_err(), tally, seen }
}

/// What `atomicrmw` leaves, for numbers that lie in the top bits of a word.
fn apply(op: &str, old: u64, value: u64) -> u64 {
    match op {
        "add" => old.wrapping_add(value),
        "sub" => old.wrapping_sub(value),
        "and" => old & value,
        "or" => old | value,
        "xor" => old ^ value,
        "min" => (old as i64).min(value as i64) as u64,
        "max" => (old as i64).max(value as i64) as u64,
        "umin" => old.min(value),
        _ => old.max(value),
    }
}

#[test]
fn each_kind_of_update_gives_the_hosts_result_near_the_start_and_far_from_it() {
    for op in ["add", "sub", "and", "or", "xor", "min", "max", "umin", "umax"] {
        for bits in [8, 32, 64] {
            // Every third element is left alone.
            let (size, spare, first) = (bits / 8, 64 - bits, 0x8877_6655_4433_2211_u64);
            let pairs = WORDS as u64 * 8 / size / 3;
            let outcome = run(
                &format!(
                    "%pair = urem i64 %i, {pairs}
                     %odd = lshr i64 %mixed, 63
                     %third = mul i64 %pair, 3
                     %index = add i64 %third, %odd
                     %at = getelementptr i{bits}, ptr %a, i64 %index
                     %wide = zext i64 %mixed to i65
                     %value = trunc i65 %wide to i{bits}
                     atomicrmw {op} ptr %at, i{bits} %value monotonic"
                ),
                first,
            );
            let mut expected = vec![first; WORDS];
            for i in 0..ITEMS {
                let mixed = i.wrapping_mul(SPREAD);
                let bit = (i % pairs * 3 + (mixed >> 63)) * bits;
                let (word, shift) = (&mut expected[bit as usize / 64], bit % 64);
                let new = apply(op, *word >> shift << spare, mixed << spare) >> spare;
                *word = *word & !(u64::MAX >> spare << shift) | new << shift;
            }
            assert!(outcome.is_collected && outcome.tally == expected, "{op} of i{bits}");
        }
    }
}

#[test]
fn two_names_for_one_tally_both_count() {
    let body = "atomicrmw add ptr %a, i64 5 monotonic\n atomicrmw sub ptr %b, i64 2 monotonic";
    let outcome = run(body, 7);
    assert!(outcome.is_collected);
    assert_eq!(outcome.tally[..2], [7 + 3 * ITEMS, 7]);
}

#[test]
fn updates_before_a_fault_are_kept() {
    let outcome = run(
        "atomicrmw add ptr %a, i64 1 monotonic
         store i64 1, ptr %seen
         %is_bad = icmp eq i64 %i, 12345
         br i1 %is_bad, label %bad, label %good
         bad: call void @warpway_fault(ptr @message, i64 0, i64 0, i64 0, i64 0)
         unreachable
         good:",
        0,
    );
    assert!(outcome.is_collected && outcome.has_faulted && outcome.seen[12345] == 1);
    assert_eq!(outcome.tally[0], outcome.seen.iter().sum::<u64>());
}

#[test]
fn an_item_that_looks_sees_its_own_update() {
    let looks = [
        "%word = load atomic i64, ptr %a monotonic, align 8",
        "%word = load atomic i64, ptr %b monotonic, align 8",
        "%word = atomicrmw add ptr %b, i64 %mixed.none monotonic",
        "%word = call i64 @peek(ptr %b)",
        "%number = ptrtoint ptr %b to i64
         store volatile i64 %number, ptr %seen
         %again = load volatile ptr, ptr %seen
         %word = load atomic i64, ptr %again monotonic, align 8",
    ];
    for look in looks {
        let outcome = run(
            &format!(
                "%mixed.none = lshr i64 %i, 40
                 atomicrmw add ptr %a, i64 1 monotonic
                 {look}
                 store i64 %word, ptr %seen"
            ),
            0,
        );
        assert!(!outcome.is_collected && !outcome.seen.contains(&0), "{look}");
        assert_eq!(outcome.tally[0], ITEMS);
    }
}

#[test]
fn updates_of_two_kinds_keep_their_order() {
    let outcome = run(
        "%index = urem i64 %i, 100
         %one = getelementptr i64, ptr %a, i64 %index
         %same = getelementptr i64, ptr %b, i64 %index
         atomicrmw add ptr %one, i64 1 monotonic
         atomicrmw umin ptr %same, i64 1 monotonic",
        1,
    );
    assert!(!outcome.is_collected);
    assert_eq!(outcome.tally, [1; WORDS]);
}
