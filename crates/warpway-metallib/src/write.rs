//! From a library to bytes. Every offset, size and hash is worked out anew.

use sha2::{Digest, Sha256};

use crate::tags::{self, Tag};
use crate::{HEADER, Library, MAGIC};

impl Library {
    /// The `.metallib` file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let [mut list, mut public, mut private, mut modules] = [const { Vec::new() }; 4];
        for function in &self.functions {
            let offsets = [public.len(), private.len(), modules.len()];
            let fill = |tag: &Tag| match &tag.name {
                b"HASH" => Tag::new(&tag.name, &Sha256::digest(&function.module)[..]),
                b"OFFT" => Tag::of_numbers(&tag.name, &offsets),
                b"MDSZ" => Tag::of_numbers(&tag.name, &[function.module.len()]),
                _ => tag.clone(),
            };
            list.extend(tags::write_group(&function.entry.iter().map(fill).collect::<Vec<_>>()));
            public.extend(tags::write_group(&function.public_metadata));
            private.extend(tags::write_group(&function.private_metadata));
            modules.extend(&function.module);
        }
        // The list's size leaves out its count.
        let count = (self.functions.len() as u32).to_le_bytes();
        let mut places = vec![HEADER, list.len()];
        let mut end = HEADER + count.len() + list.len() + self.extension(0).0.len();
        for section in [&public, &private, &modules] {
            places.extend([end, section.len()]);
            end += section.len();
        }
        let (extension, sections) = self.extension(end);
        places.insert(0, end + sections.len());
        let header = [&MAGIC[..], &self.identity, &tags::spell(&places), &count].concat();
        [header, list, extension, public, private, modules, sections].concat()
    }

    /// The header's extension, and the sections that it names, if those lie from `start` on.
    fn extension(&self, start: usize) -> (Vec<u8>, Vec<u8>) {
        let Some(tags) = &self.extension else { return Default::default() };
        let mut sections = Vec::new();
        let place = |tag: &Tag| {
            if !tag.is_section() {
                return tag.clone();
            }
            let offset = start + sections.len();
            sections.extend(&tag.value);
            Tag::of_numbers(&tag.name, &[offset, tag.value.len()])
        };
        (tags::write(&tags.iter().map(place).collect::<Vec<_>>()), sections)
    }
}
