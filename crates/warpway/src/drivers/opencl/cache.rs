//! Keeps the binaries that drivers build, so that a later run skips their compilers.
//!
//! A file holds its whole key, then a checksum and the binary, so that neither a clash of names nor
//! a damaged file reaches the driver. Any failure here only means building again.

use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{env, fs};

pub(super) struct Entry {
    key: Vec<u8>,
    path: PathBuf,
}

fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

impl Entry {
    /// `None` if there is no folder for a cache.
    pub(super) fn new(key: Vec<u8>) -> Option<Entry> {
        let variable = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        let usual =
            || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
        let folder = variable("WARPWAY_CACHE").or_else(|| Some(usual()?.join("warpway")))?;
        Some(Entry { path: folder.join("opencl").join(format!("{:016x}", hash(&key))), key })
    }

    pub(super) fn read(&self) -> Option<Vec<u8>> {
        let content = fs::read(&self.path).ok()?;
        let (sum, binary) = content.strip_prefix(&self.key[..])?.split_first_chunk()?;
        (*sum == hash(binary).to_le_bytes()).then(|| binary.to_vec())
    }

    pub(super) fn write(&self, binary: &[u8]) {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let draft = self.path.with_extension(format!(
            "{}-{}",
            std::process::id(),
            COUNT.fetch_add(1, Ordering::Relaxed)
        ));
        let content = [&self.key, &hash(binary).to_le_bytes()[..], binary].concat();
        let folder = self.path.parent().map_or(Ok(()), fs::create_dir_all);
        if folder
            .and_then(|()| fs::write(&draft, content))
            .and_then(|()| fs::rename(&draft, &self.path))
            .is_err()
        {
            let _ = fs::remove_file(draft);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_file_with_the_same_key_is_read() {
        let folder = env::temp_dir().join(format!("warpway-opencl-{}", std::process::id()));
        let entry = |key: &[u8]| Entry { key: key.into(), path: folder.join("binary") };
        entry(b"one").write(b"code");
        assert_eq!(entry(b"one").read().as_deref(), Some(&b"code"[..]));
        assert_eq!(entry(b"two").read(), None);
        let content = fs::read(folder.join("binary")).unwrap();
        fs::write(folder.join("binary"), &content[..content.len() - 1]).unwrap();
        assert_eq!(entry(b"one").read(), None);
        fs::remove_dir_all(folder).unwrap();
    }
}
