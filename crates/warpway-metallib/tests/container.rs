//! Libraries of our own, and those that Apple's compiler made. The latter are not in the
//! repository: they are read from `shared/metallib` beside it, and `cargo xtask test unit` runs
//! the tests that need them if they are there.

use std::path::Path;

use warpway_metallib::{Error, Library, Release, is_library};

/// The name and bytes of each of Apple's libraries.
fn apples() -> Vec<(String, Vec<u8>)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/metallib");
    let files = folder.read_dir().unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let read = |file: std::fs::DirEntry| {
        let name = file.file_name().to_str()?.strip_suffix(".metallib")?.to_owned();
        Some((name, std::fs::read(file.path()).unwrap()))
    };
    let all: Vec<_> = files.map(Result::unwrap).filter_map(read).collect();
    assert!(all.len() >= 24, "{} has only {} libraries", folder.display(), all.len());
    all
}

fn ours() -> Library {
    Library::of_kernel(Release::ALL[0], "größe", b"BC\xc0\xde and so on")
}

#[test]
#[ignore = "needs Apple's libraries"]
fn apples_libraries_are_written_back_byte_for_byte() {
    for (name, bytes) in apples() {
        let library = Library::from_bytes(&bytes).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(library.to_bytes() == bytes, "{name}");
        assert_eq!(library.functions().len(), if name.starts_with("kernels") { 3 } else { 1 });
        for function in library.functions() {
            assert!(function.is_kernel() && function.module()[20..].starts_with(b"BC\xc0\xde"));
        }
    }
}

#[test]
#[ignore = "needs Apple's libraries"]
fn our_header_entry_and_wrapper_are_apples() {
    for (name, bytes) in apples() {
        let is_for = |release: &&Release| name == format!("kernel.{}", release.macos());
        let Some(&release) = Release::ALL.iter().find(is_for) else { continue };
        let library = Library::from_bytes(&bytes).unwrap();
        let (name, module) = (library.functions()[0].name(), library.functions()[0].module());
        let size = u32::from_le_bytes(module[12..16].try_into().unwrap()) as usize;
        let made = Library::of_kernel(release, name, &module[20..][..size]);
        assert_eq!(made.functions()[0].module(), module);
        // Apple's entry goes on with the place of its reflection, which is optional.
        let (made, entry) =
            (made.to_bytes(), 96..bytes.windows(4).position(|it| it == b"RFLT").unwrap());
        assert_eq!((&made[..16], &made[entry.clone()]), (&bytes[..16], &bytes[entry]));
    }
}

#[test]
fn a_library_reads_back() {
    let bytes = ours().to_bytes();
    assert!(is_library(&bytes) && !is_library(ours().functions()[0].module()));
    assert_eq!(Library::from_bytes(&bytes), Ok(ours()));
    assert_eq!(Library::from_bytes(b"BC\xc0\xde"), Err(Error::NotALibrary));
}

#[test]
fn damage_is_an_error_or_leaves_the_module_whole() {
    let bytes = ours().to_bytes();
    for at in 0..bytes.len() {
        assert!(Library::from_bytes(&bytes[..at]).is_err(), "{at} bytes");
        for change in [1, 0x10, 0xff] {
            let mut changed = bytes.clone();
            changed[at] ^= change;
            let Ok(library) = Library::from_bytes(&changed) else { continue };
            let is_whole =
                |it: &warpway_metallib::Function| it.module() == ours().functions()[0].module();
            assert!(library.functions().iter().all(is_whole), "byte {at}");
            assert_eq!(Library::from_bytes(&library.to_bytes()), Ok(library));
        }
    }
    let mut changed = bytes;
    *changed.last_mut().unwrap() ^= 1;
    assert_eq!(Library::from_bytes(&changed), Err(Error::WrongHash("größe".into())));
}
