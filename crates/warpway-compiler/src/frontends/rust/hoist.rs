//! Chooses the pointers of a closure that become parameters of its kernel, and declares those.
//!
//! A slice that is loaded from the closure could be anywhere and of any length. As a parameter it is known
//! to be in global memory and apart from the others, and the launcher can check indices against its length.

use std::collections::VecDeque;

use warpway_image::plan::{Hoisted, Layout, Part, Plan};
use warpway_llvm::{Attribute, Module, Place};

use super::forward_borrows::{COPY, EXCLUSIVE, LOADED};
use crate::ir::facts::ELEMENT;
use crate::passes::append_parameter;

const MOST_POINTERS: usize = 20;
/// OpenCL promises 1024 bytes for parameters, of which the inputs and the launcher's state need some.
const MOST_BYTES: u64 = 768;
/// A larger value is read where it lies.
const LARGEST_COPY: u64 = 128;
const COPY_ALIGN: u64 = 16;

/// Fills in the plan's hoisted pointers, the nearest to the closure first.
pub(super) fn choose(plan: &mut Plan) {
    let (mut holders, mut hoisted) = (VecDeque::from([(None, 0)]), Vec::new());
    let (mut room, mut copied) = (MOST_BYTES.saturating_sub(plan.layout(0).size), 0u64);
    while let Some((parent, holder)) = holders.pop_front() {
        for field in &plan.layout(holder).fields {
            let Part::Pointer(pointer) = field.part else { continue };
            let target = plan.layout(pointer.target);
            if pointer.header > 0 || target.size == 0 || hoisted.len() == MOST_POINTERS || room < 16
            {
                continue;
            }
            room -= 16;
            let is_single = pointer.length.is_none() && !plan.has_atomics(&target.fields);
            let is_small =
                target.size + COPY_ALIGN <= room.min(LARGEST_COPY) && target.align <= COPY_ALIGN;
            let copy = (is_single && is_small).then(|| copied.next_multiple_of(target.align));
            if let Some(start) = copy {
                (room, copied) = (room - (start + target.size - copied), start + target.size);
            }
            if pointer.length.is_none() {
                holders.push_back((Some(hoisted.len() as u32), pointer.target));
            }
            hoisted.push(Hoisted { parent, offset: field.offset, pointer, copy });
        }
    }
    plan.hoisted = hoisted;
}

/// Adds the parameters to the only kernel of a module. Its first one is the closure.
pub(super) fn declare(module: &Module, plan: &Plan) {
    let mut places = Vec::new();
    let append = |ty, name, attributes: &[Attribute<'_>]| {
        let parameter = append_parameter(ty, name);
        let (function, place) = crate::ir::facts::place_of(parameter);
        let all = [attributes, &[Attribute::Flag("noundef")]].concat();
        all.into_iter().for_each(|attribute| function.add_attribute(place, attribute));
        let Place::Parameter(index) = place else { unreachable!("it is a parameter") };
        (parameter, index)
    };
    let constant = [Attribute::Flag("noalias"), Attribute::Flag("readonly")];
    for &Hoisted { parent, offset, pointer, copy } in &plan.hoisted {
        let &Layout { size, align, ref fields } = plan.layout(pointer.target);
        let mut attributes = vec![Attribute::Flag("nonnull"), Attribute::Number("align", align)];
        if !pointer.is_exclusive && !plan.has_atomics(fields) {
            attributes.extend(constant);
        }
        if pointer.length.is_none() {
            attributes.push(Attribute::Number("dereferenceable", size));
        }
        let holder = parent.map_or(0, |parent| places[parent as usize]);
        let (address, index) = append(module.ptr(), "borrowed", &attributes);
        places.push(index);
        LOADED.set(address, &(holder, offset));
        copy.inspect(|&start| COPY.set(address, &(start, size)));
        if pointer.is_exclusive && parent.is_none() {
            EXCLUSIVE.put_on(address);
        }
        if let Some(length) = pointer.length {
            ELEMENT.set(address, &size);
            LOADED.set(append(module.int(64), "length", &[]).0, &(holder, length));
        }
    }
    if plan.copied_bytes() > 0 {
        let bytes = Attribute::Typed("byval", module.bytes(plan.copied_bytes()));
        append(
            module.ptr(),
            "copies",
            &[bytes, Attribute::Number("align", COPY_ALIGN), constant[0], constant[1]],
        );
    }
}
