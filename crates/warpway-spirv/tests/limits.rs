//! Small modules that ask for much time, memory or stack get an error, and soon.

use rspirv::spirv::{MAGIC_NUMBER, Op};
use warpway_spirv::{Problem, ReadError, ReadOptions, read};

const INT: u32 = 1;
const ONE: u32 = 2;
const TWO: u32 = 3;

/// A module with the constants 1 and 2. Ids from 10 on are free.
fn module(rest: impl IntoIterator<Item = (Op, Vec<u32>)>) -> Vec<u8> {
    let first = [
        (Op::MemoryModel, vec![2, 2]),
        (Op::TypeInt, vec![INT, 32, 0]),
        (Op::Constant, vec![INT, ONE, 1]),
        (Op::Constant, vec![INT, TWO, 2]),
    ];
    let words = first.into_iter().chain(rest).flat_map(|(op, operands)| {
        [(operands.len() as u32 + 1) << 16 | op as u32].into_iter().chain(operands)
    });
    [MAGIC_NUMBER, 0x1_0000, 0, 100_000, 0]
        .into_iter()
        .chain(words)
        .flat_map(u32::to_le_bytes)
        .collect()
}

fn refusal(bytes: &[u8]) -> ReadError {
    read(bytes, &ReadOptions::default()).expect_err("the module must be refused")
}

fn limit(bytes: &[u8]) -> &'static str {
    match refusal(bytes).problem {
        Problem::Limit(limit) => limit,
        other => panic!("{other}"),
    }
}

#[test]
fn a_constant_that_doubles_forty_times() {
    let level = |n: u32| {
        let (ty, inner, member) =
            if n == 0 { (10, INT, ONE) } else { (10 + 2 * n, 8 + 2 * n, 9 + 2 * n) };
        [
            (Op::TypeArray, vec![ty, inner, TWO]),
            (Op::ConstantComposite, vec![ty, ty + 1, member, member]),
        ]
    };
    assert!(limit(&module((0..40).flat_map(level))).contains("16 MiB"));
}

#[test]
fn one_member_inserted_into_a_billion_zeros() {
    let bytes = module([
        (Op::Constant, vec![INT, 10, 1 << 30]),
        (Op::TypeArray, vec![11, INT, 10]),
        (Op::ConstantNull, vec![11, 12]),
        (Op::SpecConstantOp, vec![11, 13, Op::CompositeInsert as u32, ONE, 12, 0]),
    ]);
    assert!(limit(&bytes).contains("16 MiB"));
}

#[test]
fn types_and_constants_nested_thousands_deep() {
    let arrays =
        (10..5000).map(|id| (Op::TypeArray, vec![id, if id == 10 { INT } else { id - 1 }, ONE]));
    assert_eq!(limit(&module(arrays)), "255 nested types");
    let pointer = [(Op::TypePointer, vec![10, 5, INT]), (Op::Variable, vec![10, 11, 5])];
    let offsets = (12..5000)
        .map(|id| (Op::SpecConstantOp, vec![10, id, Op::PtrAccessChain as u32, id - 1, ONE]));
    assert_eq!(limit(&module(pointer.into_iter().chain(offsets))), "255 nested constants");
}

#[test]
fn every_part_of_a_module_is_read_or_refused_at_a_word_of_it() {
    let whole = module([]);
    for length in 0..whole.len() {
        match read(&whole[..length], &ReadOptions::default()) {
            Ok(_) => assert!(length % 16 == 0, "{length} bytes end inside an instruction"),
            Err(error) => assert!(error.offset <= length / 4, "{error}"),
        }
    }
    let error = refusal(&whole[..whole.len() - 4]).to_string();
    assert_eq!(
        error,
        "SPIR-V at word 16, opcode 43 (OpConstant): the file ends inside the instruction"
    );
}

#[test]
fn options_that_do_not_fit() {
    let bytes = module([(Op::Decorate, vec![10, 1, 7]), (Op::SpecConstant, vec![INT, 10, 0])]);
    for (constants, why) in
        [("7:f32:1", "constant 7 is an i32"), ("8:i32:1", "no specialisation constant 8")]
    {
        let mut options = ReadOptions::default();
        options.constants = constants.parse().unwrap();
        assert!(read(&bytes, &options).unwrap_err().to_string().contains(why));
    }
    for constants in ["7:i8:256", "7:i8:-129", "7:f32:0x100000000", "7:i32", "x:i32:1", "7:i7:1"] {
        assert!(constants.parse::<warpway_spirv::SpecConstants>().is_err(), "{constants}");
    }
}
