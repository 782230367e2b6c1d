//! Refuses a kernel that would notice that it has its own copy of a `static`. A reference that it borrows
//! leads to the host's static, or to another copy, so the two addresses would differ where the host has one.
//!
//! ```text
//! refused:  %same = icmp eq ptr %borrowed, @STATIC
//!           store ptr @STATIC, ptr %result
//! ```

use std::collections::{HashMap, HashSet};

use warpway_llvm::{Module, Opcode, TypeKind, Value, ValueKind};

use crate::analysis::addresses::origins;
use crate::analysis::effects::is_block_operation;
use crate::analysis::graph::{reachable, reachable_from};
use crate::passes::{Run, refuse_as};
use crate::{Code, Error, Frame, Owner, Result, ir};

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
    let contents = contents(module);
    let sources = |source| reachable_from([source], |source| steps_back(source, &contents));
    let mut verdict = refuse_as(Code::HostPointer, module, |instruction| {
        let (found, deed) = if instruction.is(Opcode::ICmp)
            && instruction.operands().any(is_address)
        {
            let [left, right] =
                [0, 1].map(|side| sources(Source::Itself(instruction.operand(side))));
            // What both sides may come from is one slice, if one of them has moved along it.
            let has_moved = |it: &Source<'_>| matches!(it, Source::Itself(it) if it.is(Opcode::GetElementPtr) || it.is(Opcode::Phi));
            let mut moved = left.iter().chain(&right).copied().filter(has_moved);
            let is_walk = !asks_identity(instruction)
                && moved.any(|it| sources(it).iter().any(|it| named_static(it).is_some()));
            let found = [(&left, &right), (&right, &left)].into_iter().find_map(|(one, other)| {
                other.iter().find(|it| is_borrowed(it) && !(is_walk && one.contains(it)))?;
                one.iter().filter(|it| !(is_walk && other.contains(it))).find_map(named_static)
            });
            (found?, "compares a borrowed reference with")
        } else {
            let (address, written) = write(instruction).filter(|_| returns_pointers)?;
            sources(Source::Itself(address)).into_iter().find(is_borrowed)?;
            // Results that were collected on the heap leave as the address of that memory.
            let direct = sources(written);
            let on_heap = direct.iter().filter_map(|it| match *it {
                Source::Itself(memory) if is_allocation(memory) => Some(Source::Behind(memory)),
                _ => None,
            });
            let mut all = direct.iter().copied().chain(on_heap.flat_map(sources));
            (all.find_map(|it| named_static(&it))?, "returns")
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

/// Whether a comparison is the user's own, or is spelt in a way that no walk along a slice is.
fn asks_identity(comparison: Value<'_>) -> bool {
    let innermost = comparison.frames().into_iter().next().map(Frame::from);
    innermost.is_some_and(|it| {
        it.owner() == Some(Owner::User)
            || ["core::ptr::eq", "core::ptr::addr_eq"].contains(&&*it.function)
    })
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
    matches!(value.ty().kind(), TypeKind::Pointer(_))
        || origins(value).iter().any(|it| it.is(Opcode::PtrToInt))
}

/// Where an instruction writes what may be an address, and that.
fn write(instruction: Value<'_>) -> Option<(Value<'_>, Source<'_>)> {
    if is_block_operation(instruction) && is_address(instruction.operand(1)) {
        return Some((instruction.operand(0), Source::Behind(instruction.operand(1))));
    }
    // A small copy has become a load and a store of a number.
    let is_copy =
        |value: Value<'_>| value.is(Opcode::Load) && value.ty().kind() == TypeKind::Int(64);
    let may_be_address = |value| is_address(value) || is_copy(value);
    (instruction.is(Opcode::Store) && may_be_address(instruction.operand(0)))
        .then(|| (instruction.operand(1), Source::Itself(instruction.operand(0))))
}

/// Whether it is a pointer from a function that the runtime will define, as its allocator is.
fn is_allocation(value: Value<'_>) -> bool {
    value.is(Opcode::Call)
        && is_address(value)
        && value.called_function().is_some_and(Value::is_declaration)
}

/// What may be written to each stack slot and allocation.
type Contents<'m> = HashMap<Value<'m>, Vec<Source<'m>>>;

/// An address may itself come from memory, so this goes on until it finds nothing new.
fn contents(module: &Module) -> Contents<'_> {
    let instructions = module.functions().into_iter().flat_map(Value::instructions);
    let (writes, mut contents) = (Vec::from_iter(instructions.filter_map(write)), Contents::new());
    let mut known = HashSet::new();
    loop {
        let before = known.len();
        for &(address, written) in &writes {
            for source in reachable_from([Source::Itself(address)], |it| steps_back(it, &contents))
            {
                if let Source::Itself(memory) = source
                    && (memory.is(Opcode::Alloca) || is_allocation(memory))
                    && known.insert((memory, written))
                {
                    contents.entry(memory).or_default().push(written);
                }
            }
        }
        if known.len() == before {
            return contents;
        }
    }
}

/// What a source is made of. Unlike [`origins`], this goes through calls and memory.
fn steps_back<'m>(source: Source<'m>, contents: &Contents<'m>) -> Vec<Source<'m>> {
    let (value, same): (_, fn(_) -> _) = match source {
        Source::Itself(value) => (value, Source::Itself),
        Source::Behind(value) => (value, Source::Behind),
    };
    let is_behind = source == Source::Behind(value);
    let earlier = match (value.opcode(), value.kind()) {
        (Some(Opcode::Load), _) => return vec![Source::Behind(value.operand(0))],
        _ if is_behind && (value.is(Opcode::Alloca) || is_allocation(value)) => {
            let held = contents.get(&value).into_iter().flatten();
            let deeper = |&(Source::Itself(it) | Source::Behind(it)): &_| Source::Behind(it);
            // Memory that has grown holds what it held before.
            let grown = value.operands().filter(|&it| is_address(it)).map(Source::Behind);
            return held.clone().copied().chain(held.map(deeper)).chain(grown).collect();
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
