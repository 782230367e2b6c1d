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

use warpway_image::{Report, Site};
use warpway_llvm::{Builder, Module, Value};

use super::support::{call_named, call_routine, cut_before};
use crate::analysis::constants::Constant;
use crate::analysis::uniformity::is_meeting;
use crate::error::{Frame, abridge, primary};
use crate::{Error, Result, names};

/// A site is described by its message, or by one of these and for a case its number.
const RECORDED: &str = "\x01";
const CASE: char = '\x02';
/// Stands before and after a location, which the message follows.
const LOCATED: char = '\x03';

pub(super) fn describe_case(case: u32) -> String {
    format!("{CASE}{case}")
}

pub(super) fn describe_located(location: &str, message: &str) -> Option<String> {
    let is_plain = !location.contains([LOCATED, '\0']) && !message.contains('\0');
    is_plain.then(|| format!("{LOCATED}{location}{LOCATED}{message}"))
}

/// Adds the sites that have no number yet to `sites`.
pub(crate) fn number_fault_sites(module: &Module, sites: &mut Vec<Site>) -> Result<()> {
    let mut number = |call: Value<'_>| {
        let site = describe(call)?;
        let known = sites.iter().position(|other| *other == site);
        sites.extend(known.is_none().then_some(site));
        Ok::<_, Error>(module.i32(known.unwrap_or(sites.len() - 1) as u32))
    };
    for function in module.definitions() {
        let calls = |name| {
            let callee = module.function(name);
            function
                .instructions()
                .into_iter()
                .filter(move |it| callee.is_some() && it.called_function() == callee)
        };
        for call in calls(names::SITE) {
            call.replace_with(number(call)?);
        }
        let faults: Vec<_> = calls(names::FAULT).collect();
        let faults =
            faults.into_iter().map(|call| Ok((call, number(call)?))).collect::<Result<Vec<_>>>()?;
        // Where faults jump to barriers, one block for all would make the loops irreducible.
        let has_meeting = function.instructions().into_iter().any(is_meeting);
        faults
            .chunks(if has_meeting { 1 } else { usize::MAX })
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
    call_named(&builder, names::UNWIND, module.void(), &[]);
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
            names::path_of(call.parent())
        ))
    })?;
    let text = String::from_utf8_lossy(&text);
    let located = text.strip_prefix(LOCATED).and_then(|rest| rest.split_once(LOCATED));
    let report = match text.strip_prefix(CASE).and_then(|case| case.parse().ok()) {
        Some(case) => Report::Reporter(case),
        None if text == RECORDED => Report::Recorded,
        None => Report::Text(located.map_or(&*text, |(_, message)| message).into()),
    };
    let (frames, is_whole) = chain(call);
    let mut chain: Vec<_> = abridge(&frames).iter().map(|it| format!("{it:#}")).collect();
    chain.extend((!is_whole).then(|| "(one of several callers)".into()));
    let location =
        located.map(|(it, _)| it.into()).or_else(|| Some(format!("{:#}", primary(&frames)?)));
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
