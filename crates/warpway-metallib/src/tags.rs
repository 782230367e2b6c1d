//! The one way in which the container spells its lists: four letters, a length and a value, over
//! and over until `ENDT`.

const END: &[u8; 4] = b"ENDT";
/// The tags whose length has 32 bits. The others' has 16.
const LONG: [&[u8; 4]; 3] = [b"RBUF", b"SBUF", b"SARC"];
/// The tags of the header's extension whose value is the offset and size of a section.
const SECTIONS: [&[u8; 4]; 7] = [b"HSRC", b"HSRD", b"HDYN", b"RLST", b"SLST", b"VLST", b"ILST"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Tag {
    pub(crate) name: [u8; 4],
    pub(crate) value: Vec<u8>,
}

impl Tag {
    pub(crate) fn new(name: &[u8; 4], value: impl Into<Vec<u8>>) -> Tag {
        Tag { name: *name, value: value.into() }
    }

    pub(crate) fn of_numbers(name: &[u8; 4], numbers: &[usize]) -> Tag {
        Tag::new(name, spell(numbers))
    }

    pub(crate) fn is_section(&self) -> bool {
        SECTIONS.contains(&&self.name)
    }
}

pub(crate) fn find<'a>(tags: &'a [Tag], name: &[u8; 4]) -> Option<&'a [u8]> {
    tags.iter().find(|tag| tag.name == *name).map(|tag| &tag.value[..])
}

/// Offsets and sizes, in 64 bits each.
pub(crate) fn spell(numbers: &[usize]) -> Vec<u8> {
    numbers.iter().flat_map(|&number| (number as u64).to_le_bytes()).collect()
}

/// The reverse of [`spell`], if `bytes` hold exactly `N` numbers.
pub(crate) fn numbers<const N: usize>(bytes: &[u8]) -> Option<[usize; N]> {
    let (words, []) = bytes.as_chunks() else { return None };
    let numbers = words.iter().map(|&word| usize::try_from(u64::from_le_bytes(word)).ok());
    numbers.collect::<Option<Vec<_>>>()?.try_into().ok()
}

pub(crate) fn take<const N: usize>(input: &mut &[u8]) -> Option<[u8; N]> {
    input.split_off(..N)?.try_into().ok()
}

pub(crate) fn read(input: &mut &[u8]) -> Option<Vec<Tag>> {
    let mut tags = Vec::new();
    loop {
        let name = take(input)?;
        let length = match &name {
            END => return Some(tags),
            name if LONG.contains(&name) => u32::from_le_bytes(take(input)?) as usize,
            _ => u16::from_le_bytes(take(input)?).into(),
        };
        tags.push(Tag::new(&name, input.split_off(..length)?));
    }
}

/// Reads tags that follow their own size. Tools disagree on whether the size counts itself, and
/// the tags' end is marked, so it is not used.
pub(crate) fn read_group(input: &mut &[u8]) -> Option<Vec<Tag>> {
    take::<4>(input)?;
    read(input)
}

pub(crate) fn write(tags: &[Tag]) -> Vec<u8> {
    let mut out = Vec::new();
    for Tag { name, value } in tags {
        out.extend(name);
        out.extend(&(value.len() as u32).to_le_bytes()[..if LONG.contains(&name) { 4 } else { 2 }]);
        out.extend(value);
    }
    out.extend(END);
    out
}

pub(crate) fn write_group(tags: &[Tag]) -> Vec<u8> {
    let tags = write(tags);
    [&(tags.len() as u32 + 4).to_le_bytes(), &tags[..]].concat()
}
