//! SPIR-V as words, as far as Warpway reads and changes its own modules.
#![allow(missing_docs)]

pub const HEADER: usize = 5;
/// The header's word that is greater than every id.
pub const BOUND: usize = 3;

pub const NAME: u32 = 5;
pub const ENTRY_POINT: u32 = 15;
pub const TYPE_BOOL: u32 = 20;
pub const TYPE_INT: u32 = 21;
pub const TYPE_FLOAT: u32 = 22;
pub const TYPE_ARRAY: u32 = 28;
pub const TYPE_STRUCT: u32 = 30;
pub const TYPE_POINTER: u32 = 32;
pub const CONSTANT: u32 = 43;
pub const SPEC_CONSTANT: u32 = 50;
pub const FUNCTION: u32 = 54;
pub const FUNCTION_PARAMETER: u32 = 55;
pub const VARIABLE: u32 = 59;
pub const LOAD: u32 = 61;
pub const STORE: u32 = 62;
pub const POINTER_TO_INTEGER: u32 = 117;
pub const INTEGER_TO_POINTER: u32 = 120;
pub const EQUAL: u32 = 170;
pub const CONTROL_BARRIER: u32 = 224;
pub const MEMORY_BARRIER: u32 = 225;
pub const ATOMIC_LOAD: u32 = 227;
pub const ATOMIC_STORE: u32 = 228;
pub const ATOMIC_XOR: u32 = 242;
pub const LABEL: u32 = 248;
pub const BRANCH: u32 = 249;
pub const BRANCH_CONDITIONAL: u32 = 250;
pub const SWITCH: u32 = 251;

/// Storage classes.
pub const SHARED: u32 = 4;
pub const GLOBAL: u32 = 5;
pub const PRIVATE: u32 = 7;

pub fn of(module: &[u8]) -> Vec<u32> {
    module.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// Each instruction's position, opcode and operands, or `None` if the module is damaged.
pub fn instructions(words: &[u32]) -> Option<Vec<(usize, u32, &[u32])>> {
    let (mut found, mut at) = (Vec::new(), HEADER);
    while let Some(&first) = words.get(at) {
        let end = at + (first as usize >> 16);
        found.push((at, first & 0xffff, words.get(at + 1..end)?));
        at = end;
    }
    Some(found)
}

pub fn append(words: &mut Vec<u32>, opcode: u32, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | opcode);
    words.extend(operands);
}

pub fn text(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
    bytes.map(char::from).collect()
}
