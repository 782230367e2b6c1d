//! From bytes to a library.

use sha2::{Digest, Sha256};

use crate::tags::{self, Tag, find, numbers, take};
use crate::{Error, Function, HEADER, Library, MAGIC};

const LIST: Error = Error::Damaged("its list of functions");

impl Library {
    /// Reads a `.metallib` file, and checks each module against its hash.
    pub fn from_bytes(bytes: &[u8]) -> Result<Library, Error> {
        let mut header = bytes.strip_prefix(MAGIC).ok_or(Error::NotALibrary)?;
        let identity = take(&mut header);
        let numbers = bytes.get(16..HEADER).and_then(numbers::<9>);
        let (identity, [size, list, _, places @ ..]) =
            identity.zip(numbers).ok_or(Error::Damaged("its header"))?;
        let bytes = bytes.get(..size).ok_or(Error::Damaged("its length"))?;
        let section =
            |at: usize| part(bytes, places[at], places[at + 1]).ok_or(Error::Damaged("its header"));
        let (public, private, modules) = (section(0)?, section(2)?, section(4)?);

        let mut rest = bytes.get(list..places[0]).ok_or(LIST)?;
        let count = u32::from_le_bytes(take(&mut rest).ok_or(LIST)?);
        let entries: Vec<_> =
            (0..count).map(|_| tags::read_group(&mut rest)).collect::<Option<_>>().ok_or(LIST)?;
        let extension = (!rest.is_empty())
            .then(|| extension(rest, bytes).ok_or(Error::Damaged("its header's extension")))
            .transpose()?;

        let mut starts: Vec<_> = entries.iter().filter_map(|it| Some(offsets(it)?[2])).collect();
        starts.sort_unstable();
        let sections = Sections { public, private, modules, starts };
        // Parts that overlap could make a small file into a huge library.
        let mut room = bytes.len();
        let function = |entry| {
            let function = sections.function(entry)?;
            let metadata = function.public_metadata.iter().chain(&function.private_metadata);
            let size = metadata.map(|tag| 6 + tag.value.len()).sum::<usize>();
            room = room.checked_sub(size + function.module.len()).ok_or(LIST)?;
            Ok(function)
        };
        let functions = entries.into_iter().map(function).collect::<Result<_, _>>()?;
        Ok(Library { identity, functions, extension })
    }
}

fn part(bytes: &[u8], offset: usize, size: usize) -> Option<&[u8]> {
    bytes.get(offset..)?.get(..size)
}

/// Where a function's public metadata, private metadata and module start, in their sections.
fn offsets(entry: &[Tag]) -> Option<[usize; 3]> {
    numbers(find(entry, b"OFFT")?)
}

fn extension(mut input: &[u8], file: &[u8]) -> Option<Vec<Tag>> {
    let (mut tags, mut room) = (tags::read(&mut input)?, file.len());
    for tag in tags.iter_mut().filter(|tag| tag.is_section()) {
        let [offset, size] = numbers(&tag.value)?;
        room = room.checked_sub(size)?;
        tag.value = part(file, offset, size)?.to_vec();
    }
    Some(tags)
}

struct Sections<'a> {
    public: &'a [u8],
    private: &'a [u8],
    modules: &'a [u8],
    /// Of all modules, in order.
    starts: Vec<usize>,
}

impl Sections<'_> {
    fn function(&self, mut entry: Vec<Tag>) -> Result<Function, Error> {
        let name = find(&entry, b"NAME").and_then(|name| name.strip_suffix(&[0])).ok_or(LIST)?;
        let name = String::from_utf8_lossy(name).into_owned();
        let [public, private, start] = offsets(&entry).ok_or(LIST)?;
        let size = match find(&entry, b"MDSZ") {
            Some(size) => numbers::<1>(size).ok_or(LIST)?[0],
            None => {
                let next = self.starts.get(self.starts.partition_point(|&it| it <= start));
                next.unwrap_or(&self.modules.len()).saturating_sub(start)
            }
        };
        let module = part(self.modules, start, size).ok_or(Error::Damaged("its modules"))?;
        if find(&entry, b"HASH").is_some_and(|hash| *hash != Sha256::digest(module)[..]) {
            return Err(Error::WrongHash(name));
        }
        let metadata = |section: &[u8], offset: usize| {
            let tags = section.get(offset..).and_then(|mut group| tags::read_group(&mut group));
            tags.ok_or(Error::Damaged("the metadata of a function"))
        };
        let is_derived = |tag: &&mut Tag| matches!(&tag.name, b"HASH" | b"OFFT" | b"MDSZ");
        entry.iter_mut().filter(is_derived).for_each(|tag| tag.value.clear());
        Ok(Function {
            name,
            entry,
            public_metadata: metadata(self.public, public)?,
            private_metadata: metadata(self.private, private)?,
            module: module.to_vec(),
        })
    }
}
