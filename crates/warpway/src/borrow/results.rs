//! Gives the references in a loop's results addresses that the host can follow.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::{Mutex, PoisonError};

use warpway_image::Static;
use warpway_image::plan::{Constants, Pointer};

use super::Call;
use super::reach::{Found, at, visit, word};
use super::sources::Home;
use crate::drivers::{Memory, Queue, lock};
use crate::{Error, Result};

/// The bytes of a kernel's constants, for when they lie at `address`.
pub(crate) fn relocated(initial: &[u8], constants: &Constants, address: u64) -> Vec<u8> {
    let mut bytes = initial.to_vec();
    for &offset in &constants.pointers {
        let word = bytes[offset as usize..].first_chunk_mut().expect("it is a word");
        *word = u64::from_le_bytes(*word).wrapping_add(address).to_le_bytes();
    }
    bytes
}

/// The address of the host's copy of a kernel's constants, which is `'static` as they are.
fn mirror(pool: &Static, constants: &Constants) -> Result<u64> {
    static MIRRORS: Mutex<BTreeMap<[u8; 16], Memory>> = Mutex::new(BTreeMap::new());
    let mut mirrors = MIRRORS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(memory) = mirrors.get(&pool.id) {
        return Ok(memory.address());
    }
    let memory = Memory::stale(Queue::host(), pool.initial.len() as u128, pool.align as usize)?;
    memory.write_bytes(0, &relocated(&pool.initial, constants, memory.address()))?;
    Ok(mirrors.entry(pool.id).or_insert(memory).address())
}

impl Call<'_> {
    /// Mends `count` results. `homes` are the buffers that the loop reads. After an error the results
    /// must be forgotten.
    ///
    /// # Safety
    ///
    /// `start` must hold that many results of this call's launches, as the device has written them.
    pub(crate) unsafe fn restore(
        &self,
        start: *mut u8,
        count: usize,
        homes: &[Home<'_>],
    ) -> Result<()> {
        let image = &self.kernel.image;
        let Some((plan, results)) =
            image.plan.as_ref().and_then(|plan| Some((plan, plan.layout(plan.results?))))
        else {
            return Ok(());
        };
        // Each range of the device's own, with the address of the host's copy if there can be one.
        let mut own = Vec::from_iter(self.heap.iter().map(|heap| (heap.memory.span(), None)));
        for (index, item) in (0..).zip(&image.statics) {
            let span = lock(&self.device.common().statics).get(&item.id).map(Memory::span);
            let constants = plan.constants.as_ref().filter(|constants| constants.index == index);
            let copy = constants.map(|constants| mirror(item, constants)).transpose()?;
            own.extend(span.map(|span| (span, copy)));
        }
        if own.is_empty() && self.loan.is_none() {
            return Ok(());
        }
        let mut mirrors = vec![None; homes.len()];
        let mut translate = |address: u64, pointer: Pointer, count: usize| -> Result<u64> {
            let layout = plan.layout(pointer.target);
            if let Some(host) = self.loan.as_ref().and_then(|loan| loan.to_host(address)) {
                return Ok(host as u64);
            }
            // One range may start where another ends, so it is the whole target that counts.
            let end = address.saturating_add(count as u64 * layout.size);
            let holds = |span: &RangeInclusive<u64>| span.contains(&address) && span.contains(&end);
            match own.iter().find(|(span, _)| holds(span)) {
                Some((span, Some(copy))) => return Ok(copy + (address - span.start())),
                None if self.loan.is_none() => return Ok(address),
                _ => {}
            }
            match homes.iter().zip(&mut mirrors).find(|(home, _)| holds(&home.span)) {
                _ if count == 0 || layout.size == 0 => Ok(layout.align),
                Some(_) if pointer.is_exclusive => Err(Error::Invalid(format!(
                    "a result of `{}` is a `&mut` into a buffer, which the host cannot write; return its index",
                    image.name
                ))),
                Some((home, copy)) => {
                    let start = *copy.insert(copy.map_or_else(|| home.mirror(), Ok)?);
                    Ok(start + (address - home.span.start()))
                }
                None => Err(Error::Invalid(format!(
                    "a result of `{}` points to the device's own memory, such as a device static or a leaked `Box`; return the value",
                    image.name
                ))),
            }
        };
        let mut outcome = Ok(());
        let mut mend = |found| {
            let Found::Pointer(place, pointer, count) = found else { return };
            // SAFETY: a pointer lies there, in a result that is ours.
            unsafe {
                match translate(word(place) as u64, pointer, count) {
                    Ok(address) => {
                        at(place).cast::<*mut u8>().write_unaligned(at(address as usize))
                    }
                    Err(error) => outcome = Err(error),
                }
            }
        };
        for index in 0..count {
            // SAFETY: the caller's promise.
            unsafe {
                visit(
                    plan,
                    &results.fields,
                    start.expose_provenance() + index * results.size as usize,
                    &mut mend,
                )
            };
        }
        outcome
    }
}
