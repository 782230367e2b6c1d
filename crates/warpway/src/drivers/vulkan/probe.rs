//! Finds out whether a device rounds a multiply-add once. Vulkan leaves that open, but has all those that are marked
//! `NoContraction` agree with each other, so one can speak for all.

use std::sync::Arc;

use warpway_image::VulkanCode;

use super::shader::Shader;
use super::stream::Stream;
use crate::drivers::pointer;
use crate::{Error, Result};

/// A shader that takes the address of two floats `x` and `y`, and replaces `x` with `x * x + y`.
fn module(bits: u32) -> Vec<u8> {
    let text = |text: &[u8]| {
        Vec::from_iter(text.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)))
    };
    let [glsl, main, void, function, word, float, pair, zero, one] = [1, 2, 3, 4, 5, 6, 7, 8, 9];
    let [to_pair, to_float, block, to_block, to_address, pushed, start] =
        [10, 11, 12, 13, 14, 15, 16];
    let [place, address, at_x, at_y, x, y, result, bound] = [17, 18, 19, 20, 21, 22, 23, 24];
    let (buffer, push_constant, aligned, size) = (5349, 9, 2, bits / 8);
    let capabilities = [1, 5347, 5345, 4466, 4467].into_iter().chain((bits == 64).then_some(10));
    let instructions: [(u32, &[u32]); 36] = [
        (11, &[&[glsl][..], &text(b"GLSL.std.450\0\0\0\0")].concat()), // ExtInstImport
        (14, &[5348, 3]), // MemoryModel PhysicalStorageBuffer64 Vulkan
        (15, &[&[5, main][..], &text(b"main\0\0\0\0"), &[pushed]].concat()), // EntryPoint GLCompute
        (16, &[main, 17, 1, 1, 1]), // ExecutionMode LocalSize
        (16, &[main, 4461, bits]), // ExecutionMode SignedZeroInfNanPreserve
        (16, &[main, 4462, bits]), // ExecutionMode RoundingModeRTE
        (71, &[block, 2]), // Decorate Block
        (71, &[pair, 2]), // Decorate Block
        (71, &[result, 42]), // Decorate NoContraction
        (72, &[block, 0, 35, VulkanCode::HEADER as u32]), // MemberDecorate Offset
        (72, &[pair, 0, 35, 0]),
        (72, &[pair, 1, 35, size]),
        (19, &[void]),                  // TypeVoid
        (33, &[function, void]),        // TypeFunction
        (21, &[word, 32, 0]),           // TypeInt
        (22, &[float, bits]),           // TypeFloat
        (30, &[pair, float, float]),    // TypeStruct
        (32, &[to_pair, buffer, pair]), // TypePointer
        (32, &[to_float, buffer, float]),
        (30, &[block, to_pair]),
        (32, &[to_block, push_constant, block]),
        (32, &[to_address, push_constant, to_pair]),
        (43, &[word, zero, 0]), // Constant
        (43, &[word, one, 1]),
        (59, &[to_block, pushed, push_constant]), // Variable
        (54, &[void, main, 0, function]),         // Function
        (248, &[start]),                          // Label
        (65, &[to_address, place, pushed, zero]), // AccessChain
        (61, &[to_pair, address, place]),         // Load
        (65, &[to_float, at_x, address, zero]),
        (65, &[to_float, at_y, address, one]),
        (61, &[float, x, at_x, aligned, size]),
        (61, &[float, y, at_y, aligned, size]),
        (12, &[float, result, glsl, 50, x, x, y]), // ExtInst Fma
        (62, &[at_x, result, aligned, size]),      // Store
        (253, &[]),                                // Return
    ];
    let mut words = vec![0x0723_0203, 0x0001_0500, 0, bound, 0];
    words.extend(capabilities.flat_map(|capability| [2 << 16 | 17, capability]));
    // The last is FunctionEnd.
    for (opcode, operands) in instructions.into_iter().chain([(56, &[][..])]) {
        words.push((operands.len() as u32 + 1) << 16 | opcode);
        words.extend(operands);
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// The device must have floats of so many bits.
pub(super) fn fuses(stream: &Arc<Stream>, bits: u32) -> Result<bool> {
    let context = &stream.context;
    let known = &context.fuses[usize::from(bits == 64)];
    if let Some(&answer) = known.get() {
        return Ok(answer);
    }
    // The square of 1 + e is 1 + 2e + e * e, of which rounding loses the last term.
    let (e, d) = (f32::EPSILON, f64::EPSILON);
    let [x, y, exact] = match bits {
        32 => [1.0 + e, -1.0 - 2.0 * e, e * e].map(|it| it.to_le_bytes().to_vec()),
        _ => [1.0 + d, -1.0 - 2.0 * d, d * d].map(|it| it.to_le_bytes().to_vec()),
    };
    // SAFETY: the module is valid for such a device.
    let (shader, operands) = (unsafe { Shader::new(stream, &module(bits)) }?, [x, y].concat());
    let no_room =
        || Error::OutOfMemory { bytes: operands.len() as u128, device: "the host".into() };
    let pair = context.allocate(operands.len(), true)?.ok_or_else(no_room)?;
    let block = [&[0; VulkanCode::HEADER as usize][..], &pair.address.to_le_bytes()].concat();
    // SAFETY: the pinned memory has room for both numbers, and is read after the wait.
    let answer = unsafe {
        pointer(pair.mapped).copy_from_nonoverlapping(operands.as_ptr(), operands.len());
        let ran = shader.run(Default::default(), [1; 3], &block).and(stream.wait(u64::MAX));
        ran.map(|()| std::slice::from_raw_parts(pointer(pair.mapped), exact.len()) == exact)
    };
    context.free(pair.mapped, true);
    answer.map(|answer| *known.get_or_init(|| answer))
}
