//! Numbers the places where a kernel can fault, and gives each function one block that records
//! them. Text, locations and call chains go to the image, and the device keeps only the numbers.
//!
//! ```text
//! before:  call void @warpway_fault(ptr @text, i64 %i, i64 0, i64 0, i64 0)
//! after:   br label %fault
//!        fault:
//!          %site = phi i32 [ 0, %here ], ...
//!          %word = phi i64 [ %i, %here ], ...
//!          %record = call ptr @__warpway_claim(i32 %site)
//!          call void @__warpway_put_word(ptr %record, i64 0, i64 %word)
//!          call void @warpway_unwind()
//! ```

use warpway_image::Site;
use warpway_llvm::{Builder, Module, Value};

use crate::analysis::constants::Constant;
use crate::error::{Frame, abridge, primary};
use crate::ir::{self, Builtin, call_routine, cut_before, is_collective};
use crate::passes::Run;
use crate::{Error, Result};

/// Adds the sites that have no number yet to those of the run.
pub(super) fn number_fault_sites(run: &Run<'_>, module: &Module) -> Result<()> {
    let sites = &mut run.products.borrow_mut().sites;
    let mut number = |call: Value<'_>| {
        let site = describe(call)?;
        let known = sites.iter().position(|other| *other == site);
        sites.extend(known.is_none().then_some(site));
        Ok::<_, Error>(module.i32(known.unwrap_or(sites.len() - 1) as u32))
    };
    for function in module.definitions() {
        let calls = |builtin: Builtin| {
            function.instructions().into_iter().filter(move |&it| builtin.is_called_by(it))
        };
        for call in calls(Builtin::Site) {
            call.replace_with(number(call)?);
        }
        let faults: Vec<_> = calls(Builtin::Fault).collect();
        let faults =
            faults.into_iter().map(|call| Ok((call, number(call)?))).collect::<Result<Vec<_>>>()?;
        // Where faults jump to barriers, one block for all would make the loops irreducible.
        let has_collective = function.instructions().into_iter().any(is_collective);
        faults
            .chunks(if has_collective { 1 } else { usize::MAX })
            .for_each(|faults| record(function, faults));
    }
    Ok(())
}

/// Replaces each fault, which comes with its number, by a jump to one block that records it.
fn record<'m>(function: Value<'m>, faults: &[(Value<'m>, Value<'m>)]) {
    let used = |call: Value<'_>| {
        call.arguments()[1..].iter().rposition(|word| !word.is_zero()).map_or(0, |last| last + 1)
    };
    let words = faults.iter().map(|&(call, _)| used(call)).max().unwrap_or(0);
    let (module, exit) = (function.module(), function.add_block("fault"));
    let builder = Builder::at_end(exit);
    let site = builder.phi(module.int(32));
    let words: Vec<_> = (0..words).map(|_| builder.phi(module.int(64))).collect();
    let record = call_routine(&builder, "claim", module.ptr(), &[site]);
    for (index, &word) in (0..).zip(&words) {
        call_routine(&builder, "put_word", module.void(), &[record, module.i64(index), word]);
    }
    call_routine(&builder, "put_position", module.void(), &[record]);
    Builtin::Unwind.call(&builder, &[]);
    builder.unreachable();
    for &(call, number) in faults {
        let arguments = call.arguments();
        let from = cut_before(call).jump(exit).block();
        site.add_incoming(number, from);
        words.iter().zip(&arguments[1..]).for_each(|(word, &value)| word.add_incoming(value, from));
    }
}

fn describe(call: Value<'_>) -> Result<Site> {
    let text = Constant::at(call.operand(0)).and_then(|text| text.c_string()).ok_or_else(|| {
        Error::Input(format!(
            "`{}` faults with a message that is not a constant",
            ir::path_of(call.parent())
        ))
    })?;
    let text = String::from_utf8_lossy(&text);
    let (report, located) = ir::read_description(&text);
    let (frames, is_whole) = chain(call);
    let mut chain: Vec<_> = abridge(&frames).iter().map(|it| format!("{it:#}")).collect();
    chain.extend((!is_whole).then(|| "(one of several callers)".into()));
    let location = located.map(String::from).or_else(|| Some(format!("{:#}", primary(&frames)?)));
    Ok(Site { report, location, chain })
}

/// The frames of `call` and of its callers, as far as there is only one, and whether that is as far
/// as the kernel. The device keeps no stack of calls.
fn chain(mut call: Value<'_>) -> (Vec<Frame>, bool) {
    let (mut frames, mut seen) = (Vec::new(), Vec::new());
    loop {
        frames.extend(call.frames().into_iter().map(Frame::from));
        seen.push(call);
        match call.parent().calls()[..] {
            [] => return (frames, true),
            [only] if !seen.contains(&only) => call = only,
            _ => return (frames, false),
        }
    }
}
