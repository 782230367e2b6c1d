//! Refuses a kernel that would notice that it has its own copy of a `static`. A reference that it borrows
//! leads to the host's static, or to another copy, so the two addresses would differ where the host has one.
//!
//! ```text
//! refused:  %same = icmp eq ptr %borrowed, @STATIC
//!           store ptr @STATIC, ptr %result
//! ```

use std::collections::HashMap;

use warpway_llvm::{Module, Opcode, TypeKind, Value, ValueKind};

use crate::analysis::addresses::origins;
use crate::analysis::effects::is_block_operation;
use crate::analysis::graph::{reachable, reachable_from};
use crate::passes::{Run, refuse_as};
use crate::{Code, Error, Frame, Result, ir};

/// A value, or what lies in memory behind it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source<'m> {
    Itself(Value<'m>),
    Behind(Value<'m>),
}

pub(super) fn check_static_addresses(run: &Run<'_>, module: &mut Module) -> Result<()> {
    if !module.variables().into_iter().any(is_static) {
        return Ok(());
    }
    let returns_pointers = run.job().source.plan().is_some_and(|plan| plan.results.is_some());
    let mut in_slots = HashMap::<_, Vec<_>>::new();
    let instructions = module.functions().into_iter().flat_map(Value::instructions);
    for (address, written) in instructions.filter_map(write) {
        for slot in origins(address).into_iter().filter(|it| it.is(Opcode::Alloca)) {
            in_slots.entry(slot).or_default().push(written);
        }
    }
    let sources = |source| reachable_from([source], |source| steps_back(source, &in_slots));
    let mut verdict = refuse_as(Code::HostPointer, module, |instruction| {
        let (found, deed) = if instruction.is(Opcode::ICmp) && is_address(instruction.operand(0)) {
            let [left, right] =
                [0, 1].map(|side| sources(Source::Itself(instruction.operand(side))));
            // What both sides may come from is a walk along one slice.
            let found = [(&left, &right), (&right, &left)].into_iter().find_map(|(one, other)| {
                other.iter().find(|it| is_borrowed(it) && !one.contains(it))?;
                one.iter().filter(|it| !other.contains(it)).find_map(named_static)
            });
            (found?, "compares a borrowed reference with")
        } else {
            let (address, written) = write(instruction).filter(|_| returns_pointers)?;
            sources(Source::Itself(address)).into_iter().find(is_borrowed)?;
            (sources(written).iter().find_map(named_static)?, "returns")
        };
        let path = ir::path_of(found);
        Some((
            format!("the kernel {deed} the address of the static `{path}`, of which a device has its own copy"),
            "take a reference to the static outside the closure, and use that; or if its address does not matter, make it a `const`".into(),
        ))
    });
    if let (Err(Error::Refused(diagnostics)), crate::Source::Rust(kernel)) =
        (&mut verdict, &run.job().source)
    {
        // It is the launcher that stores a result, after the user's closure has ended.
        for it in diagnostics.iter_mut().filter(|it| !it.chain.iter().any(Frame::is_theirs)) {
            it.chain =
                vec![Frame { function: kernel.name.clone(), location: kernel.location.clone() }];
        }
    }
    verdict
}

/// Rustc marks the address of every other constant as meaningless.
fn is_static(symbol: Value<'_>) -> bool {
    symbol.kind() == ValueKind::Variable && symbol.is_read_only() && symbol.address_matters()
}

fn named_static<'m>(source: &Source<'m>) -> Option<Value<'m>> {
    match *source {
        Source::Itself(value) => is_static(value).then_some(value),
        Source::Behind(_) => None,
    }
}

fn is_borrowed(&(Source::Itself(value) | Source::Behind(value)): &Source<'_>) -> bool {
    value.kind() == ValueKind::Argument && ir::is_kernel(ir::facts::place_of(value).0)
}

fn is_address(value: Value<'_>) -> bool {
    matches!(value.ty().kind(), TypeKind::Pointer(_)) || value.is(Opcode::PtrToInt)
}

/// Where an instruction writes what may be an address, and that.
fn write(instruction: Value<'_>) -> Option<(Value<'_>, Source<'_>)> {
    if is_block_operation(instruction) && is_address(instruction.operand(1)) {
        return Some((instruction.operand(0), Source::Behind(instruction.operand(1))));
    }
    (instruction.is(Opcode::Store) && is_address(instruction.operand(0)))
        .then(|| (instruction.operand(1), Source::Itself(instruction.operand(0))))
}

/// What a source is made of. Unlike [`origins`], this goes through calls and memory.
fn steps_back<'m>(
    source: Source<'m>,
    in_slots: &HashMap<Value<'m>, Vec<Source<'m>>>,
) -> Vec<Source<'m>> {
    let (value, same): (_, fn(_) -> _) = match source {
        Source::Itself(value) => (value, Source::Itself),
        Source::Behind(value) => (value, Source::Behind),
    };
    let is_behind = source == Source::Behind(value);
    let earlier = match (value.opcode(), value.kind()) {
        (Some(Opcode::Load), _) => return vec![Source::Behind(value.operand(0))],
        (Some(Opcode::Alloca), _) if is_behind => {
            let held = in_slots.get(&value).into_iter().flatten();
            let deeper = |&(Source::Itself(it) | Source::Behind(it)): &_| Source::Behind(it);
            return held.clone().copied().chain(held.map(deeper)).collect();
        }
        (_, ValueKind::Variable) if is_behind => {
            return value.operands().flat_map(reachable).map(Source::Itself).collect();
        }
        (_, ValueKind::Argument) => {
            let function = ir::facts::place_of(value).0;
            let pairs = function
                .calls()
                .into_iter()
                .flat_map(|call| function.parameters().into_iter().zip(call.arguments()));
            pairs
                .filter(|&(parameter, _)| parameter == value)
                .map(|(_, argument)| argument)
                .collect()
        }
        (Some(Opcode::Call), _) => {
            let body = value.called_function().into_iter().flat_map(Value::instructions);
            body.filter(|it| it.is(Opcode::Ret)).flat_map(Value::operands).collect()
        }
        (Some(Opcode::PtrToInt | Opcode::ExtractValue | Opcode::InsertValue), _) => value
            .operands()
            .filter(|it| it.ty().any(&|ty| matches!(ty.kind(), TypeKind::Pointer(_))))
            .collect(),
        _ => origins(value),
    };
    earlier.into_iter().map(same).collect()
}
