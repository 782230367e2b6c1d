//! Where the pointers of a closure lie, and what they lead to. The compiler reads this from debug
//! information, and the launcher follows it to take borrowed data to a device and back.

use crate::wire::{self, choice, record};

record! {
    /// All that the launcher must know of a closure's types.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[derive(Default)]
    Plan {
        /// The types. The first is that of the closure, and the others are known by their places here.
        layouts: Vec<Layout>,
        /// The type of a loop's results, if those hold references.
        results: Option<u32>,
        /// The pointers that are parameters too. These follow the kernel's other parameters.
        hoisted: Vec<Hoisted>,
        /// An estimate of the instructions that one item runs.
        cost: u64,
        /// Whether the kernel uses a device static.
        has_statics: bool,
        /// Whether it is a form of an algorithm that no GPU is ever asked to run.
        is_for_cpu: bool,
        /// The kernel's constants, if its results may point to them.
        constants: Option<Constants>,
    }

    /// A type.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[derive(Default)]
    Layout {
        /// Its bytes.
        size: u64,
        /// Its alignment.
        align: u64,
        /// All that is more than plain data, each with its offset.
        fields: Vec<Field>,
    }

    /// A place in a type.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    Field {
        /// Where it is.
        offset: u64,
        /// What is there.
        part: Part,
    }

    /// A reference, or the address in a `Box`, a `Vec` or an `Arc`.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[derive(Copy)]
    Pointer {
        /// The layout of its elements.
        target: u32,
        /// The offset of their number, in the type that holds the pointer. Without that there is one.
        length: Option<u64>,
        /// The bytes before the first element, which are an `Arc`'s counts.
        header: u64,
        /// Whether the kernel may write the elements.
        is_exclusive: bool,
        /// Whether it is a source of a loop. The word after its length then says if it is on a device.
        is_source: bool,
    }

    /// One of an enum's variants.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    Variant {
        /// The bytes of its tag. A variant without one is for all other tags.
        tag: Option<[u8; 16]>,
        /// Its fields, with offsets from the start of the type that holds the enum.
        fields: Vec<Field>,
    }

    /// A pointer that is always there. The kernel has a parameter for it, and then one for its length.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[derive(Copy)]
    Hoisted {
        /// The earlier one that leads to its holder, unless that is the closure.
        parent: Option<u32>,
        /// Its offset in that holder.
        offset: u64,
        /// What it is.
        pointer: Pointer,
        /// If what it points to is small, the offset of a copy in the kernel's last parameter.
        copy: Option<u64>,
    }

    /// A static that holds all of a kernel's constants.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    Constants {
        /// Its place among the image's statics.
        index: u32,
        /// The offsets of the 64-bit words to which its own address must be added.
        pointers: Vec<u64>,
    }
}

choice! {
    /// What a [`Field`] holds.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    Part {
        /// An address.
        0 => Pointer(pointer: Pointer),
        /// An atomic of this many bytes.
        1 => Atomic(size: u64),
        /// Elements of a layout, and their number.
        2 => Array(element: u32, count: u64),
        /// The tag of an enum: its bytes, and the variants.
        3 => Tag(size: u64, variants: Vec<Variant>),
        /// The address of a hash table's control bytes, below which its entries lie: their layout, and
        /// the offset of the number of buckets less one.
        4 => Table(entry: u32, mask: u64),
    }
}

impl Plan {
    /// The layout that has this place.
    pub fn layout(&self, place: u32) -> &Layout {
        &self.layouts[place as usize]
    }

    /// Whether an atomic lies among these fields themselves, and not behind their pointers.
    pub fn has_atomics(&self, fields: &[Field]) -> bool {
        fields.iter().any(|field| match &field.part {
            Part::Atomic(_) => true,
            Part::Array(element, _) => self.has_atomics(&self.layout(*element).fields),
            Part::Tag(_, variants) => variants.iter().any(|it| self.has_atomics(&it.fields)),
            Part::Pointer(_) | Part::Table(..) => false,
        })
    }

    /// Whether the kernel can change anything that it borrows.
    pub fn has_writable_data(&self) -> bool {
        fn is_writable(field: &Field) -> bool {
            match &field.part {
                Part::Atomic(_) => true,
                Part::Pointer(pointer) => pointer.is_exclusive,
                Part::Tag(_, variants) => {
                    variants.iter().flat_map(|it| &it.fields).any(is_writable)
                }
                Part::Array(..) | Part::Table(..) => false,
            }
        }
        self.layouts.iter().flat_map(|layout| &layout.fields).any(is_writable)
    }

    /// The bytes of the parameter that holds the copies.
    pub fn copied_bytes(&self) -> u64 {
        let end = |it: &Hoisted| Some(it.copy? + self.layout(it.pointer.target).size);
        self.hoisted.iter().filter_map(end).max().unwrap_or(0)
    }
}
