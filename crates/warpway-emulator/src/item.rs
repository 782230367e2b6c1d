//! One work item, which runs until it must wait for others.

use crate::address::{self, Space};
use crate::arithmetic::{compute, divide, fused, mask, signed};
use crate::group::Group;
use crate::memory::{Fences, Stack, View};
use crate::traffic::Trail;
use crate::{Family, Function, Instruction, Misuse, Op};

/// After this many jumps an item lets the others run, since it may be waiting for one of them.
const TURN: u32 = 1 << 14;
/// The stack that a call takes besides its slots.
const CALL_BYTES: u64 = 16;

#[derive(Default)]
pub(crate) struct Item {
    registers: Vec<u128>,
    /// The innermost call.
    pub(crate) frame: Frame,
    pub(crate) callers: Vec<Frame>,
    stack: Stack,
    fences: Fences,
    trail: Trail,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Frame {
    pub(crate) function: usize,
    pub(crate) next: usize,
    /// Where its registers start.
    base: usize,
    /// The stack's top before the call.
    stack: u64,
}

/// Why an item is not running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pause {
    Ready,
    Barrier,
    Warp(Instruction),
    Done,
}

impl Item {
    pub(crate) fn start(&mut self, kernel: &Function) {
        self.stack.restore(0);
        self.fences = Fences::default();
        self.trail.clear();
        self.enter(kernel, Frame::default());
    }

    fn enter(&mut self, function: &Function, frame: Frame) {
        let end = frame.base + function.registers as usize;
        if self.registers.len() < end {
            self.registers.resize(end, 0);
        }
        for (register, constant) in &function.constants {
            self.registers[frame.base + *register as usize] = constant.value;
        }
        self.frame = frame;
    }

    pub(crate) fn register(&mut self, number: u32) -> &mut u128 {
        &mut self.registers[self.frame.base + number as usize]
    }

    /// Runs the item numbered `number` in its group.
    pub(crate) fn run(&mut self, group: &mut Group<'_>, number: u32) -> Result<Pause, Misuse> {
        let (functions, mut turn) = (group.functions, TURN);
        loop {
            let (frame, function) = (self.frame, &functions[self.frame.function]);
            let step = self.run_in_function(group, number, &mut turn)?;
            let listed = || (0..).zip(&function.lists[step.b as usize..step.c as usize]);
            match step.op {
                Op::Call => {
                    let (base, stack) = (frame.base + function.registers as usize, self.stack.top);
                    self.stack.top += CALL_BYTES;
                    self.stack.push(0, 1, group.launch.stack)?;
                    self.callers.push(self.frame);
                    group.counter.iter().for_each(|it| {
                        it.call(&mut self.trail, frame.function, self.frame.next - 1)
                    });
                    let callee = Frame { function: step.a as usize, next: 0, base, stack };
                    self.enter(&functions[callee.function], callee);
                    for (to, &from) in listed() {
                        *self.register(to) = self.registers[frame.base + from as usize];
                    }
                }
                Op::Return => {
                    let Some(caller) = self.callers.pop() else { return Ok(Pause::Done) };
                    self.stack.restore(frame.stack);
                    self.trail.leave_call();
                    self.frame = caller;
                    let first = functions[caller.function].code[caller.next - 1].to;
                    for (to, &from) in listed() {
                        *self.register(first + to) = self.registers[frame.base + from as usize];
                    }
                }
                Op::Barrier if group.gpu.family == Family::Ptx => return Ok(Pause::Barrier),
                Op::Barrier if self.fences.unreleased => {
                    return Err(
                        "wrote shared memory, then met a barrier with no release fence".into()
                    );
                }
                Op::Barrier => {
                    self.fences.unacquired = true;
                    return Ok(Pause::Barrier);
                }
                Op::Warp => return Ok(Pause::Warp(step)),
                _ => return Ok(Pause::Ready),
            }
        }
    }

    /// Returns the instruction that leaves the function, waits, or ends the item's turn.
    fn run_in_function(
        &mut self,
        group: &mut Group<'_>,
        item: u32,
        turn: &mut u32,
    ) -> Result<Instruction, Misuse> {
        let (code, family) = (&group.functions[self.frame.function].code[..], group.gpu.family);
        let (registers, mut next) = (&mut self.registers[self.frame.base..], self.frame.next);
        let (stack, fences) = (&mut self.stack, &mut self.fences);
        let mut memory = View { gpu: group.gpu, shared: &mut group.shared, stack, fences, item };
        let last = loop {
            let step = &code[next];
            next += 1;
            let bits = step.bits;
            if let Some(counter) = &mut group.counter {
                counter.step(
                    &mut self.trail,
                    item,
                    (self.frame.function, next - 1),
                    step,
                    registers,
                );
            }
            macro_rules! get {
                ($field:ident) => {
                    registers[step.$field as usize]
                };
            }
            macro_rules! jump {
                ($target:expr) => {{
                    next = $target as usize;
                    *turn -= 1;
                    if *turn == 0 {
                        break step;
                    }
                    continue;
                }};
            }
            let result = match step.op {
                Op::Move => get!(a),
                Op::Add => get!(a).wrapping_add(get!(b)) & mask(bits),
                Op::Sub => get!(a).wrapping_sub(get!(b)) & mask(bits),
                Op::Mul => get!(a).wrapping_mul(get!(b)) & mask(bits),
                Op::MulAdd => get!(a).wrapping_add(get!(b).wrapping_mul(get!(c))) & mask(bits),
                Op::And => get!(a) & get!(b),
                Op::Or => get!(a) | get!(b),
                Op::Xor => get!(a) ^ get!(b),
                Op::Shl => get!(a).wrapping_shl(get!(b) as u32) & mask(bits),
                Op::LShr => get!(a).wrapping_shr(get!(b) as u32),
                Op::AShr => signed(get!(a), bits).wrapping_shr(get!(b) as u32) as u128 & mask(bits),
                Op::SExt => signed(get!(a), bits) as u128 & mask(step.c as u8),
                Op::Eq => (get!(a) == get!(b)).into(),
                Op::Ne => (get!(a) != get!(b)).into(),
                Op::Ult => (get!(a) < get!(b)).into(),
                Op::Ule => (get!(a) <= get!(b)).into(),
                Op::Slt => (signed(get!(a), bits) < signed(get!(b), bits)).into(),
                Op::Sle => (signed(get!(a), bits) <= signed(get!(b), bits)).into(),
                Op::Select => registers[if get!(a) != 0 { step.b } else { step.c } as usize],
                Op::UDiv | Op::SDiv | Op::URem | Op::SRem => {
                    divide(step.op, bits, get!(a), get!(b))?
                }
                Op::Fma => fused(bits, [get!(a), get!(b), get!(c)]),

                Op::Load => read(scalar(&mut memory, step, get!(a) as u64, false)?) & mask(bits),
                Op::Store => {
                    write(scalar(&mut memory, step, get!(a) as u64, true)?, get!(b));
                    continue;
                }
                Op::Atomic | Op::Copy | Op::Fill | Op::StackRestore | Op::Fence => {
                    change_memory(&mut memory, step, registers)?;
                    continue;
                }
                Op::Cast => {
                    let to = Space::ALL[step.c as usize];
                    address::cast(family, get!(a) as u64, step.space, to, item).into()
                }
                Op::IsIn => (address::space_of(get!(a) as u64) == step.space).into(),
                Op::Alloca => {
                    let size = get!(a).try_into().unwrap_or(u64::MAX);
                    memory.stack.push(size, step.c.into(), group.launch.stack)?.into()
                }
                Op::StackSave => memory.stack.top.into(),
                Op::Query => group.place.answer(step.a, step.b as usize, item).into(),

                Op::Jump => jump!(step.to),
                Op::Branch => jump!(if get!(a) != 0 { step.to } else { step.c }),
                Op::JumpIfEqual if get!(a) == get!(b) => jump!(step.to),
                Op::JumpIfEqual => continue,
                Op::Assume if get!(a) != 0 => continue,
                Op::Assume => return Err("broke an assumption of the optimiser's".into()),
                Op::Unreachable => return Err("reached code that is marked unreachable".into()),
                Op::Call | Op::Return | Op::Barrier | Op::Warp => break step,
                op => compute(op, bits, get!(a), get!(b), step.c),
            };
            get!(to) = result;
        };
        self.frame.next = next;
        Ok(*last)
    }
}

#[inline]
fn scalar<'a>(
    memory: &'a mut View<'_>,
    step: &Instruction,
    address: u64,
    writes: bool,
) -> Result<&'a mut [u8], Misuse> {
    let bytes = memory.access(step.space, address, usize::from(step.bits).div_ceil(8), writes)?;
    match address & (u64::from(step.c) - 1) {
        0 => Ok(bytes),
        _ => Err(format!("used the address {address:#x}, which is not aligned to {}", step.c)),
    }
}

#[inline]
fn read(bytes: &[u8]) -> u128 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]).into(),
        _ => bytes.iter().rfold(0, |value, &byte| value << 8 | u128::from(byte)),
    }
}

#[inline]
fn write(bytes: &mut [u8], value: u128) {
    match bytes.len() {
        4 => bytes.copy_from_slice(&(value as u32).to_le_bytes()),
        8 => bytes.copy_from_slice(&(value as u64).to_le_bytes()),
        size => bytes.copy_from_slice(&value.to_le_bytes()[..size]),
    }
}

fn change_memory(
    memory: &mut View<'_>,
    step: &Instruction,
    registers: &[u128],
) -> Result<(), Misuse> {
    let get = |register: u32| registers[register as usize] as u64;
    match step.op {
        Op::Fence => {
            memory.fences.unacquired &= step.c & 1 == 0;
            memory.fences.unreleased &= step.c & 2 == 0;
        }
        Op::StackRestore => memory.stack.restore(get(step.a)),
        Op::Atomic => {
            let is_private = [step.space, address::space_of(get(step.a))].contains(&Space::Private);
            if is_private && memory.gpu.family == Family::Ptx {
                return Err("used an atomic on its stack, where PTX has none".into());
            }
        }
        _ if get(step.c) == 0 => {}
        Op::Fill => memory
            .access(step.space, get(step.a), get(step.c) as usize, true)?
            .fill(get(step.b) as u8),
        _ => {
            let (from, size) = (Space::ALL[step.to as usize], get(step.c) as usize);
            let bytes = memory.access(from, get(step.b), size, false)?.to_vec();
            memory.access(step.space, get(step.a), size, true)?.copy_from_slice(&bytes);
        }
    }
    Ok(())
}
