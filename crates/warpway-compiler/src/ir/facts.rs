//! What one pass tells a later one. A fact is a part of the module, so every stage can be printed and
//! read again. It is an attribute that starts with `warpway-`, and holds its value as JSON.

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;
use warpway_llvm::{Attribute, Module, Place, Value, ValueKind};

const PREFIX: &str = "warpway-";

/// On the one function that is the job's entry.
pub(crate) const KERNEL: Mark = Mark::new("kernel");
/// On an entry that is called and not launched, so that its pointers may point anywhere.
pub(crate) const PLAIN: Mark = Mark::new("plain");
/// On the kernel, if the launcher must not pad its groups.
pub(crate) const EXACT_GRID: Mark = Mark::new("exact-grid");
/// On the kernel: the most items that a group may have.
pub(crate) const GROUP_LIMIT: Fact<u64> = Fact::new("group-limit");
/// On the kernel: the size of every group.
pub(crate) const GROUP_SHAPE: Fact<[u64; 3]> = Fact::new("group-shape");
/// On a buffer that its length follows: the bytes of an element.
pub(crate) const ELEMENT: Fact<u64> = Fact::new("element");
/// On a stack slot that holds the same for all items of a group.
pub(crate) const UNIFORM: Mark = Mark::new("uniform");

/// A fact without a value, about a function, a parameter or an instruction.
#[derive(Clone, Copy)]
pub(crate) struct Mark(&'static str);

/// A value that is known of a function or a parameter.
pub(crate) struct Fact<T>(&'static str, PhantomData<T>);

/// A number that is known of a whole module.
pub(crate) struct ModuleFact(pub(crate) &'static str);

/// The function that has the attributes of a function or a parameter, and their place there.
pub(crate) fn place_of(holder: Value<'_>) -> (Value<'_>, Place) {
    if holder.kind() != ValueKind::Argument {
        return (holder, Place::Function);
    }
    let index = holder.parent().parameters().iter().position(|&parameter| parameter == holder);
    (holder.parent(), Place::Parameter(index.expect("it is its function's") as u32))
}

/// Whether a function or a parameter has an attribute of LLVM's own.
pub(crate) fn has_attribute(holder: Value<'_>, name: &str) -> bool {
    let (function, place) = place_of(holder);
    function.has_attribute(place, name)
}

/// Whether an attribute's key is that of a fact.
pub(crate) fn is_fact(key: &str) -> bool {
    key.starts_with(PREFIX)
}

fn key(name: &str) -> String {
    format!("{PREFIX}{name}")
}

impl Mark {
    pub(crate) const fn new(name: &'static str) -> Mark {
        Mark(name)
    }

    /// The name of its attribute, or on an instruction of its metadata.
    pub(crate) fn key(self) -> String {
        key(self.0)
    }

    pub(crate) fn is_on(self, holder: Value<'_>) -> bool {
        match holder.is_instruction() {
            true => holder.attachment(&self.key()).is_some(),
            false => has_attribute(holder, &self.key()),
        }
    }

    pub(crate) fn put_on(self, holder: Value<'_>) {
        if holder.is_instruction() {
            return holder.set_tag(&self.key(), true);
        }
        let (function, place) = place_of(holder);
        function.add_attribute(place, Attribute::Text(&self.key(), ""));
    }

    pub(crate) fn take_off(self, function: Value<'_>) {
        function.unmark(&self.key());
    }
}

impl<T: Serialize + DeserializeOwned> Fact<T> {
    pub(crate) const fn new(name: &'static str) -> Fact<T> {
        Fact(name, PhantomData)
    }

    pub(crate) fn of(&self, holder: Value<'_>) -> Option<T> {
        let ((function, place), key) = (place_of(holder), key(self.0));
        let (_, text) = function.text_attributes(place).into_iter().find(|(own, _)| *own == key)?;
        serde_json::from_str(&text).ok()
    }

    pub(crate) fn set(&self, holder: Value<'_>, value: &T) {
        let ((function, place), text) = (place_of(holder), serde_json::to_string(value));
        let text = text.expect("facts are plain data");
        function.add_attribute(place, Attribute::Text(&key(self.0), &text));
    }

    pub(crate) fn forget(&self, function: Value<'_>) {
        function.unmark(&key(self.0));
    }
}

impl ModuleFact {
    pub(crate) fn of(&self, module: &Module) -> Option<u64> {
        module.flag(&key(self.0))?.as_u64()
    }

    /// The module must not have it yet.
    pub(crate) fn set(&self, module: &Module, value: u32) {
        module.add_flag(&key(self.0), value);
    }
}

pub(crate) fn is_kernel(function: Value<'_>) -> bool {
    KERNEL.is_on(function)
}

/// The kernel of a module that a front end has prepared.
pub(crate) fn kernel(module: &Module) -> Value<'_> {
    module.definitions().into_iter().find(|&it| is_kernel(it)).expect("a module has a kernel")
}

/// The most items that one of the kernel's groups can have.
pub(crate) fn most_items(module: &Module) -> u64 {
    GROUP_LIMIT.of(kernel(module)).unwrap_or(warpway_device::abi::GROUP_LIMIT)
}
