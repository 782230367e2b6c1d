//! Programs for Windows, linked with nothing of Microsoft's and run by Wine.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::Tools;
use crate::Result;
use crate::checkers::{self, Needs, Unpacked};
use crate::project::{output, root};

/// A program without windows needs nothing else that these depend on.
const WINE: Unpacked = Unpacked {
    name: "wine",
    release: "bookworm",
    packages: &["wine64", "libwine", "libunwind8", "libz-mingw-w64"],
    needs: Needs::Nothing,
};
/// The import libraries that Rust asks for, each with the DLL that has its functions.
const IMPORTS: [(&str, &str); 7] = [
    ("kernel32", "kernel32"),
    ("ntdll", "ntdll"),
    ("userenv", "userenv"),
    ("ws2_32", "ws2_32"),
    ("dbghelp", "dbghelp"),
    ("advapi32", "advapi32"),
    ("msvcrt", "ucrtbase"),
];
const TARGET: &str = "--target=x86_64-pc-windows-msvc";

pub(super) fn install(rust: &Path, folder: &Path) -> Result<Tools> {
    checkers::debian("clang-22", "clang-22")?;
    let (wine, sources) = (WINE.install()?.join("usr"), root().join("xtask/src/hosts"));
    // Debian's script looks for the server where it would be installed.
    fs::write(wine.join("lib/wine/wineserver"), "#!/bin/sh\nexec \"$0\"64 \"$@\"\n")?;
    let tools = rust.join("lib/rustlib/x86_64-unknown-linux-gnu/bin");
    let link = |arguments: &[&str]| {
        output(
            Command::new(tools.join("rust-lld"))
                .args(["-flavor", "link"])
                .args(arguments)
                .current_dir(folder),
        )
    };
    for (library, dll) in IMPORTS {
        let bytes =
            fs::read(wine.join(format!("lib/x86_64-linux-gnu/wine/x86_64-windows/{dll}.dll")))?;
        let file = object::read::pe::PeFile64::parse(&*bytes)?;
        let exports = file.export_table()?.ok_or("a DLL of Wine's exports nothing")?.exports()?;
        let names = exports.iter().filter_map(|it| str::from_utf8(it.name?).ok());
        // `ntdll` has a few functions of the C library too, and not all in their usual form.
        let is_wanted = |name: &&str| {
            dll != "ntdll" || name.starts_with(char::is_uppercase) || *name == "__chkstk"
        };
        let names = Vec::from_iter(names.filter(is_wanted)).join("\n");
        fs::write(folder.join("exports.def"), format!("LIBRARY {dll}.dll\nEXPORTS\n{names}\n"))?;
        link(&["/lib", "/machine:x64", "/def:exports.def", &format!("/out:{library}.lib")])?;
    }
    output(
        Command::new("clang-22")
            .args([TARGET, "-O1", "-c", "-ffreestanding"])
            .arg(sources.join("startup.c"))
            .current_dir(folder),
    )?;
    // The crate `libc` asks for this name, and it is as good as any.
    link(&["/lib", "startup.o", "/out:legacy_stdio_definitions.lib"])?;

    let mut compiler =
        ["clang-22", TARGET, "-O1", "-ffreestanding", "-nostdlib", "-shared", "-fuse-ld=lld-link"]
            .map(Into::into)
            .to_vec();
    compiler.extend(["-B".into(), tools.join("gcc-ld").into(), "-Wl,-lldmingw".into()]);
    compiler.extend(
        ["msvcrt", "ntdll", "advapi32"].map(|name| folder.join(format!("{name}.lib")).into()),
    );
    let mut random = Command::new(&compiler[0]);
    output(
        random
            .arg(sources.join("bcryptprimitives.c"))
            .args(&compiler[1..])
            .args(["-Wl,-noentry", "-obcryptprimitives.dll"])
            .current_dir(folder),
    )?;

    let (wine, folder) = (wine.display(), folder.display());
    let script = format!(
        "export WINEPREFIX='{folder}/wine' WINEDEBUG=-all\n\
         export WINEPATH=\"{folder};{wine}/x86_64-w64-mingw32/lib;$LD_LIBRARY_PATH\" WINEDLLOVERRIDES=mscoree,mshtml=\n\
         LD_LIBRARY_PATH='{wine}/lib/x86_64-linux-gnu' exec '{wine}/lib/wine/wine64' \"$@\""
    );
    let flags = format!("-Lnative={folder} -Clink-arg=legacy_stdio_definitions.lib");
    Ok(Tools { script, linker: "rust-lld", flags, compiler })
}
