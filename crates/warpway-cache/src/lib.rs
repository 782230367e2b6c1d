//! The one cache on disk: compiled kernels, the device runtime, and what drivers build.
//!
//! **Internal to Warpway:** but for `warpway_compiler::Cache`, this may change in any release.
//!
//! This crate does not know what an entry means. No call on the way of a build can fail: an entry
//! that is missing, damaged or cannot be written only has to be made again.
//!
//! An entry is written under another name and then renamed, so no reader sees half of one, and it
//! starts with a hash of its key and content. Entries lie in 16 folders, each of which keeps to its
//! share of the limit by dropping what was used longest ago.
#![forbid(unsafe_code)]

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;
use std::{env, fmt, io};

use xxhash_rust::xxh3::Xxh3Default;

const SHARDS: u64 = 16;
const DEFAULT_LIMIT: u64 = 1 << 30;

/// A hash of everything that an entry depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(u128);

impl Key {
    /// The key of these parts. Where one ends and the next starts counts.
    pub fn of(parts: &[&[u8]]) -> Key {
        let mut hasher = Xxh3Default::new();
        for part in parts {
            hasher.update(&(part.len() as u64).to_le_bytes());
            hasher.update(part);
        }
        Key(hasher.digest128())
    }

    /// The hash.
    #[doc(hidden)]
    pub fn to_bytes(self) -> [u8; 16] {
        self.0.to_le_bytes()
    }

    fn seal(self, content: &[u8]) -> [u8; 16] {
        Key::of(&[&self.0.to_le_bytes(), content]).0.to_le_bytes()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

/// A cache's folder and limit.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    limit: u64,
}

struct Entry {
    used: SystemTime,
    size: u64,
    path: PathBuf,
}

impl Cache {
    /// The user's cache: `WARPWAY_CACHE`, else `warpway` in `XDG_CACHE_HOME`, `~/.cache` or `LOCALAPPDATA`, with a
    /// limit of `WARPWAY_CACHE_MIB` or 1 GiB. `None` if there is no home, or `WARPWAY_CACHE` is `off`.
    pub fn find() -> Option<Cache> {
        let variable = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        let usual =
            || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
        let usual = || usual().or_else(|| variable("LOCALAPPDATA"));
        let folder = variable("WARPWAY_CACHE").or_else(|| Some(usual()?.join("warpway")))?;
        let limit = env::var("WARPWAY_CACHE_MIB").ok().and_then(|it| it.parse::<u64>().ok());
        let limit = limit.map_or(DEFAULT_LIMIT, |mib| mib.saturating_mul(1 << 20));
        (folder != Path::new("off")).then(|| Cache::at(folder, limit))
    }

    /// A cache of at most `limit` bytes in `folder`, which is made when it is first written to.
    pub fn at(folder: impl Into<PathBuf>, limit: u64) -> Cache {
        let folder = folder.into();
        Cache { folder: std::path::absolute(&folder).unwrap_or(folder), limit }
    }

    /// Where the cache is.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The most bytes that the entries take together.
    pub fn limit(&self) -> u64 {
        self.limit
    }

    fn shard(&self, number: u64) -> PathBuf {
        self.folder.join(format!("entries/{number:x}"))
    }

    fn path(&self, key: Key) -> PathBuf {
        self.shard(key.0 as u64 % SHARDS).join(key.to_string())
    }

    /// The content that was put under `key`, if it is still there and whole.
    #[doc(hidden)]
    pub fn get(&self, key: Key) -> Option<Vec<u8>> {
        let path = self.path(key);
        fs::metadata(&path).ok().filter(|it| it.is_file() && it.len() <= self.limit)?;
        let mut bytes = fs::read(&path).ok()?;
        let (seal, content) = bytes.split_first_chunk()?;
        (*seal == key.seal(content)).then_some(())?;
        let _ = File::options()
            .write(true)
            .open(&path)
            .and_then(|file| file.set_modified(SystemTime::now()));
        Some(bytes.split_off(16))
    }

    /// Keeps `content`, if it can.
    #[doc(hidden)]
    pub fn put(&self, key: Key, content: &[u8]) {
        static DRAFTS: AtomicU64 = AtomicU64::new(0);
        let (path, bytes) = (self.path(key), [&key.seal(content), content].concat());
        let (Some(shard), Some(room)) =
            (path.parent(), (self.limit / SHARDS).checked_sub(bytes.len() as u64))
        else {
            return;
        };
        let number = DRAFTS.fetch_add(1, Ordering::Relaxed);
        let draft = path.with_extension(format!("{}-{number}", std::process::id()));
        trim(shard, room);
        let written = fs::create_dir_all(shard)
            .and_then(|()| fs::write(&draft, bytes))
            .and_then(|()| fs::rename(&draft, &path));
        if written.is_err() {
            let _ = fs::remove_file(draft);
        }
    }

    /// As [`Cache::get`], but makes and keeps what is missing. Processes take turns at that, so
    /// that what is slow to make is made once.
    #[doc(hidden)]
    pub fn get_or_make<E>(
        &self,
        key: Key,
        make: impl FnOnce() -> Result<Vec<u8>, E>,
    ) -> Result<Vec<u8>, E> {
        if let Some(content) = self.get(key) {
            return Ok(content);
        }
        let _turn = fs::create_dir_all(&self.folder)
            .and_then(|()| File::open(&self.folder))
            .and_then(|folder| folder.lock().map(|()| folder));
        self.get(key).map_or_else(|| make().inspect(|content| self.put(key, content)), Ok)
    }

    /// The number of entries, and their bytes.
    pub fn usage(&self) -> (usize, u64) {
        let all: Vec<_> = (0..SHARDS).flat_map(|number| entries(&self.shard(number))).collect();
        (all.len(), all.iter().map(|entry| entry.size).sum())
    }

    /// Removes every entry, and nothing else that the folder holds.
    pub fn clear(&self) -> io::Result<()> {
        let mut all = (0..SHARDS).flat_map(|number| entries(&self.shard(number)));
        all.try_for_each(|entry| match fs::remove_file(entry.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            other => other,
        })
    }
}

/// The files of a shard, among them the drafts of writers that were killed.
fn entries(shard: &Path) -> Vec<Entry> {
    let describe = |entry: fs::DirEntry| {
        let facts = entry.metadata().ok().filter(|it| !it.is_dir())?;
        Some(Entry { used: facts.modified().ok()?, size: facts.len(), path: entry.path() })
    };
    fs::read_dir(shard).into_iter().flatten().flatten().filter_map(describe).collect()
}

fn trim(shard: &Path, room: u64) {
    let (mut all, mut total) = (entries(shard), 0);
    all.sort_by_key(|entry| std::cmp::Reverse(entry.used));
    for entry in all {
        total += entry.size;
        if total > room {
            let _ = fs::remove_file(entry.path);
        }
    }
}
