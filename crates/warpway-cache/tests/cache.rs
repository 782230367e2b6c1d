//! The cache gives what was put or nothing, whatever happens to its folder and its writers.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use warpway_cache::{Cache, Key};

fn key(number: u32) -> Key {
    Key::of(&[&number.to_le_bytes()])
}

fn content(number: u32) -> Vec<u8> {
    number.to_le_bytes().repeat(1000 + number as usize % 7 * 4000)
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

#[test]
fn parts_of_a_key_do_not_run_together() {
    assert_ne!(Key::of(&[b"ab", b"c"]), Key::of(&[b"a", b"bc"]));
}

#[test]
fn a_damaged_entry_is_made_again() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::at(folder.path(), 1 << 24);
    cache.put(key(2), &content(2));
    let other = fs::read(&files(folder.path())[0]).unwrap();
    cache.clear().unwrap();
    cache.put(key(1), &content(1));
    let path = files(folder.path()).remove(0);
    let whole = fs::read(&path).unwrap();
    let mut flipped = whole.clone();
    flipped[100] ^= 1;
    for damaged in [&[][..], &whole[..10], &whole[..whole.len() - 1], &flipped, &other] {
        fs::write(&path, damaged).unwrap();
        assert_eq!(cache.get(key(1)), None);
        assert_eq!(cache.get_or_make(key(1), || Ok::<_, ()>(content(1))), Ok(content(1)));
        assert_eq!(cache.get(key(1)), Some(content(1)));
    }
}

#[test]
fn a_cache_that_cannot_be_written_only_forgets() {
    let file = tempfile::NamedTempFile::new().unwrap();
    // Not even root can write in either.
    for folder in [&file.path().join("below"), Path::new("/proc/self")] {
        let cache = Cache::at(folder, 1 << 24);
        assert_eq!(cache.get_or_make(key(1), || Ok::<_, ()>(content(1))), Ok(content(1)));
        assert_eq!((cache.get(key(1)), cache.usage()), (None, (0, 0)));
    }
}

#[test]
fn the_limit_holds_and_what_is_in_use_stays() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("other"), "not ours").unwrap();
    let cache = Cache::at(folder.path(), 4 << 20);
    for number in 0..300 {
        cache.put(key(number), &content(number));
        assert_eq!(cache.get(key(0)), Some(content(0)));
        assert!(cache.usage().1 <= cache.limit());
    }
    assert!(cache.usage().1 > cache.limit() / 2);
    cache.put(key(300), &vec![0; 5 << 20]);
    assert_eq!(cache.get(key(300)), None);
    cache.clear().unwrap();
    assert_eq!(files(folder.path()), [folder.path().join("other")]);
}

/// Runs itself as the writers.
#[test]
fn writers_that_race_and_are_killed_leave_only_whole_entries() {
    const NAME: &str = "writers_that_race_and_are_killed_leave_only_whole_entries";
    let check = |cache: &Cache| {
        let found = (0..40).filter_map(|number| Some((number, cache.get(key(number))?)));
        found.inspect(|(number, bytes)| assert!(*bytes == content(*number))).count()
    };
    if let Some(folder) = env::var_os("CACHE_TO_WRITE") {
        let cache = Cache::at(folder, 1 << 26);
        return (0..100_000).for_each(|number| cache.put(key(number % 40), &content(number % 40)));
    }
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::at(folder.path(), 1 << 26);
    for _ in 0..5 {
        let mut writer = Command::new(env::current_exe().unwrap());
        writer.arg(NAME).env("CACHE_TO_WRITE", folder.path()).stdout(Stdio::null());
        let writers = [(); 3].map(|()| writer.spawn().unwrap());
        for _ in 0..2000 {
            std::thread::sleep(Duration::from_millis(10));
            if check(&cache) == 40 {
                break;
            }
        }
        for mut writer in writers {
            writer.kill().and_then(|()| writer.wait()).unwrap();
        }
        assert_eq!(check(&cache), 40);
        cache.clear().unwrap();
        assert_eq!(files(folder.path()), [] as [PathBuf; 0]);
    }
}
