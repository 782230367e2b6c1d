//! C++ computes a `static` local when it is first reached, under a lock. Items of a GPU run in step and cannot wait for
//! each other, so a constructor computes it. Nobody can tell, if it depends on constants alone and cannot fail. Any other is refused.
//!
//! ```text
//! before:  if (__cxa_guard_acquire(&guard)) { table = make(); __cxa_guard_release(&guard); }
//! after:   void constructor() { table = make(); }
//! ```

use std::collections::HashMap;

use warpway_llvm::{Block, Builder, Linkage, Module, Opcode, Predicate, Value, ValueKind};

use crate::Result;
use crate::analysis::graph::{mentioned, reachable_from, symbols_in};
use crate::ir::{self, Arithmetic, Builtin, copy_blocks, end_in_fault};

const CONSTRUCTOR: &str = "static_locals";
/// Functions of the C library with an effect, other than those that name a variable such as `stdout`.
const PRINTERS: [&str; 5] = ["printf", "__printf_chk", "vprintf", "puts", "putchar"];

pub(super) fn hoist_static_locals(module: &mut Module) -> Result<()> {
    if !define_constructor(module) {
        return Ok(());
    }
    // It goes first, since other constructors may use the variables.
    let name = ir::own_name(CONSTRUCTOR);
    let entry = "{ i32, ptr, ptr }";
    let text = format!(
        "declare void @{name}()\n@llvm.global_ctors = appending global [1 x {entry}] [{entry} {{ i32 0, ptr @{name}, ptr null }}]"
    );
    let list = module.context().parse(CONSTRUCTOR, text.as_bytes())?;
    list.copy_layout(module);
    Ok(module.link(list)?)
}

fn define_constructor(module: &Module) -> bool {
    let calls_for = |name, guard| {
        let calls = module.function(name).map(Value::calls).unwrap_or_default();
        Vec::from_iter(calls.into_iter().filter(|it| it.arguments() == [guard]))
    };
    let mut pending = Vec::new();
    for guard in module
        .variables()
        .into_iter()
        .filter(|it| it.name().starts_with("_ZGV") && !it.is_declaration())
    {
        let releases = calls_for("__cxa_guard_release", guard);
        releases.iter().for_each(|&it| _ = Builder::at_end(it.split_before()).jump(it.block()));
        pending.push((
            guard,
            calls_for("__cxa_guard_acquire", guard),
            Vec::from_iter(releases.into_iter().map(Value::block)),
        ));
    }
    // The variables that have been computed, and that nothing changes afterwards. Later ones may read them.
    let (mut end, mut settled) = (None, Vec::new());
    loop {
        let found = pending.iter().enumerate().find_map(|(at, (guard, calls, ends))| {
            let sites: Vec<_> =
                calls.iter().map(|&call| Site::at(call, ends)).collect::<Option<_>>()?;
            let used = |it: &Value<'_>| {
                !settled.contains(it) && sites.iter().any(|site| site.variables.contains(it))
            };
            let own = Vec::from_iter(module.variables().into_iter().filter(used));
            (!sites.is_empty() && own.iter().all(|&it| is_guarded_by(it, *guard)))
                .then_some((at, sites, own))
        });
        let Some((at, sites, own)) = found else { break };
        let (guard, calls, _) = pending.remove(at);
        settled.extend(own.iter().filter(|&&it| is_only_read_outside(it, &sites)).chain([&guard]));
        let block = end.unwrap_or_else(|| {
            module
                .add_function(&ir::own_name(CONSTRUCTOR), module.void().function(&[]))
                .add_block("start")
        });
        end = Some(construct(block, &sites, &own));
        guard.set_initializer(Some(guard.content_type().constant(1)));
        calls.into_iter().for_each(|call| call.replace_with(call.ty().zero()));
    }
    end.map(|block| Builder::at_end(block).ret(None)).is_some()
}

/// Whether `variable` is the guard's own, or the temporary that such a reference is bound to. The optimiser adds a suffix to
/// the parts of a variable, and the linker to one of two files' variables.
fn is_guarded_by(variable: Value<'_>, guard: Value<'_>) -> bool {
    let [name, guard] =
        [variable, guard].map(|it| it.name().split('.').next().unwrap_or_default().to_owned());
    let rest = &guard["_ZGV".len()..];
    name.strip_prefix("_Z").is_some_and(|it| it == rest || it == format!("GR{rest}_"))
}

fn is_only_read_outside<'m>(variable: Value<'m>, sites: &[Site<'m>]) -> bool {
    let is_address =
        |it: &Value<'_>| it.kind() == ValueKind::Expression || it.is(Opcode::GetElementPtr);
    let addresses =
        reachable_from([variable], |it: Value<'m>| it.users().into_iter().filter(is_address));
    let is_harmless = |user: Value<'m>| {
        is_address(&user)
            || user.is_instruction()
                && (user.is(Opcode::Load)
                    || user
                        .called_function()
                        .is_some_and(|it| it.name().starts_with("llvm.invariant.start"))
                    || sites.iter().any(|site| site.blocks.contains(&user.block())))
    };
    // It could hold its own address.
    !variable.content_type().any(&|it| it.is_pointer())
        && addresses.into_iter().flat_map(Value::users).all(is_harmless)
}

/// Computes the variables `own` at the end of `block`, and returns the block that follows. Where the function was inlined, each
/// site has its own copy of the code. They can differ by a constant argument, and then it matters which comes first.
fn construct<'m>(mut block: Block<'m>, sites: &[Site<'m>], own: &[Value<'m>]) -> Block<'m> {
    let (function, module) = (block.function(), block.function().module());
    let size = |variable: Value<'m>| module.i64(module.layout().size(variable.content_type()));
    let twin = |variable: Value<'m>| {
        let twin = module.add_variable(&ir::own_name("first_value"), variable.content_type(), 0);
        twin.set_initializer(variable.initializer());
        twin.set_linkage(Linkage::Internal);
        twin.set_align(variable.align().max(1));
        twin
    };
    block = sites[0].copy_after(block);
    for site in &sites[1..] {
        let builder = Builder::at_end(block);
        let kept = Vec::from_iter(own.iter().map(|&variable| {
            let kept = twin(variable);
            builder.copy_bytes(kept, variable, size(variable));
            builder.copy_bytes(variable, twin(variable), size(variable));
            (kept, variable)
        }));
        block = site.copy_after(block);
        for (kept, variable) in kept {
            let [same, other] = ["same", "other"].map(|name| function.add_block(name));
            let builder = Builder::at_end(block);
            let order =
                builder.call_named("memcmp", module.int(32), &[kept, variable, size(variable)]);
            builder.branch(builder.differ(order, module.i32(0)), other, same);
            end_in_fault(
                &Builder::at_end(other),
                "the first value of a `static` local depends on which call comes first",
                &[],
            );
            block = same;
        }
    }
    block
}

/// The code between taking a guard and releasing it.
struct Site<'m> {
    blocks: Vec<Block<'m>>,
    /// The blocks that start with a release.
    ends: Vec<Block<'m>>,
    /// The stack slots that it uses, as no other code does.
    slots: Vec<Value<'m>>,
    /// The variables that it may read or write, other than constants.
    variables: Vec<Value<'m>>,
}

impl<'m> Site<'m> {
    /// `None` if the code depends on the item or the caller, or has an effect.
    fn at(acquire: Value<'m>, ends: &[Block<'m>]) -> Option<Site<'m>> {
        let function = acquire.parent();
        let [test] = acquire.users()[..] else { return None };
        let branch = acquire.block().terminator();
        let is_test =
            acquire.is(Opcode::Call) && test.is(Opcode::ICmp) && test.operand(1).is_zero();
        let ([yes, no], true) = (
            <[_; 2]>::try_from(branch.block().successors()).ok()?,
            is_test && test.users() == [branch],
        ) else {
            return None;
        };
        let start = match test.predicate() {
            Predicate::Eq => no,
            Predicate::Ne => yes,
            _ => return None,
        };
        let inside = reachable_from([start], |it: Block<'m>| {
            it.successors().into_iter().filter(|it| !ends.contains(it))
        });
        let blocks = Vec::from_iter(
            function.reverse_postorder().into_iter().filter(|it| inside.contains(it)),
        );
        let code = Vec::from_iter(blocks.iter().flat_map(|block| block.instructions()));
        let is_inside = |it: Value<'m>| it.is_instruction() && inside.contains(&it.block());
        let leaves = |it: &Value<'m>| {
            it.is(Opcode::Ret)
                || it.is(Opcode::Phi)
                    && it.incoming().iter().any(|(_, from)| !inside.contains(from))
        };
        if blocks.first() != Some(&start) || code.iter().any(leaves) {
            return None;
        }

        let operands = || code.iter().flat_map(|it| it.operands());
        let mut slots = Vec::new();
        for operand in operands().filter(|&it| {
            !is_inside(it) && (it.is_instruction() || it.kind() == ValueKind::Argument)
        }) {
            let is_slot = operand.is(Opcode::Alloca) && operand.operand(0).as_u64() == Some(1);
            (is_slot && operand.users().into_iter().all(is_inside)).then_some(())?;
            slots.push(operand);
        }
        let mut symbols = reachable_from(symbols_in(operands()), mentioned);
        // The host may never come here, so the constructor must not print or fault.
        let has_effect = |&it: &Value<'m>| {
            it.is_function()
                && (Builtin::of(it).is_some()
                    || it.has("noreturn")
                    || PRINTERS.contains(&&*it.name()))
        };
        if symbols.iter().any(has_effect) {
            return None;
        }
        symbols.retain(|it| it.kind() == ValueKind::Variable && !it.is_read_only());
        Some(Site { blocks, ends: ends.to_vec(), slots, variables: symbols })
    }

    /// Goes on from `block` with a copy, and returns the block that follows.
    fn copy_after(&self, block: Block<'m>) -> Block<'m> {
        let (function, mut values) = (block.function(), HashMap::new());
        let builder = Builder::at_end(block);
        for &slot in &self.slots {
            values.entry(slot).or_insert_with(|| {
                Builder::at_start(function).alloca(slot.allocated_type(), slot.align())
            });
        }
        let copies = copy_blocks(&self.blocks, function, &mut values);
        builder.jump(copies[&self.blocks[0]]);
        let next = function.add_block("next");
        for copy in self.blocks.iter().map(|it| copies[it]) {
            self.ends.iter().for_each(|&end| copy.redirect(end, next));
        }
        next
    }
}
