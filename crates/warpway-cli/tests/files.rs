//! Input files as people save them, and output that is whole or absent, for every command.

mod project;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use project::{Folder, Run, SCALE, assert_has, file_names};

/// Each command that reads code, as the words before and after its input.
const COMMANDS: [(&str, &str); 4] = [
    ("compile", "--kernel scale --target ptx -o -"),
    ("run", "--kernel scale --grid 3 --print 0 -- i32[3] in.npy i32:2"),
    ("explore", "--kernel scale --target ptx --view asm"),
    ("translate", "--to spv -o -"),
];

fn on(folder: &Folder, (before, after): (&str, &str), input: impl AsRef<OsStr>) -> Command {
    let mut command = folder.warpway(before);
    command.arg(input).args(after.split(' '));
    command
}

#[test]
fn text_gives_one_result_however_it_is_saved_named_or_passed() {
    let (folder, windows) =
        (Folder::of_kernels(), format!("\u{feff}{}", SCALE.replace('\n', "\r\n")));
    let wide = |order: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(order).collect();
    let saved: [(&[u8], Vec<u8>); 4] = [
        ("mon échelle.TXT".as_bytes(), windows.clone().into()),
        (b"\xe9chelle", SCALE.replace('\n', "\r").into()),
        (b"little.spv", wide(u16::to_le_bytes)),
        (b"big.bc", wide(u16::to_be_bytes)),
    ];
    for command in COMMANDS {
        let expected = on(&folder, command, "scale.ll").raw(0).stdout;
        assert!(!expected.is_empty());
        for (name, content) in &saved {
            let name = OsStr::from_bytes(name);
            folder.write(name, content);
            assert!(on(&folder, command, name).raw(0).stdout == expected, "{command:?} {name:?}");
        }
        let (before, after) = command;
        for script in [
            format!("set -f; cat little.spv | \"$0\" {before} - {after}"),
            format!("set -f; \"$0\" {before} <(cat scale.ll) {after}"),
        ] {
            assert!(folder.shell(&script).raw(0).stdout == expected, "{script}");
        }
    }
}

#[test]
fn what_is_no_code_or_too_large_is_refused_with_its_cause() {
    let folder = Folder::of_kernels();
    folder.write("packed", b"\x1f\x8b\x08\0");
    folder.write("source", "void scale(int *out) {}");
    folder.write("coloured", format!("\x1b[1m{SCALE}"));
    folder.write("one-line", "word ".repeat(100_000));
    File::create(folder.path("large")).unwrap().set_len((1 << 30) + 1).unwrap();
    for command in COMMANDS {
        for (input, cause) in [
            ("packed", "packed: this is a gzip file"),
            ("source", "compile it first"),
            ("coloured", "colour codes"),
            ("one-line", "one-line:1:1"),
            ("large", "large: it is past the limit of 1 GiB"),
        ] {
            let errors = on(&folder, command, input).exits(1).err;
            assert_has(&errors, cause);
            assert!(errors.len() < 1000, "{command:?} {input}");
        }
        let source = File::open(folder.path("source")).unwrap();
        assert_has(&on(&folder, command, "-").stdin(source).exits(1).err, "<stdin>:1:1");
    }
    assert_has(&folder.warpway("run - --kernel k --grid 1 -- -").exits(2).err, "only once");
}

#[test]
fn an_array_is_read_whatever_its_name_format_and_order() {
    let folder = Folder::of_kernels();
    let header = "{'descr': '>i4', 'fortran_order': True, 'shape': (2, 1, 3), }\n";
    let data = [1, 4, 2, 5, 3, 6].map(i32::to_be_bytes).concat();
    let run = "\"$0\" run scale.ll --kernel scale --grid 6 --print 0 -- 'i32[6]'";
    for (version, name) in [(2, "i32:données.NPY"), (3, "bare")] {
        let length = (header.len() as u32).to_le_bytes();
        folder.write(
            name,
            [b"\x93NUMPY", &[version, 0][..], &length, header.as_bytes(), &data].concat(),
        );
        for words in
            [format!("{name} i32:1"), format!("- i32:1 < {name}"), format!("<(cat {name}) i32:1")]
        {
            assert_eq!(folder.shell(&format!("{run} {words}")).prints(), "1\n2\n3\n4\n5\n6\n");
        }
    }
    folder.write("both.npz", b"PK\x03\x04....");
    assert_has(&folder.shell(&format!("{run} both.npz i32:1")).exits(1).err, "a zip file");
    assert_has(&folder.shell(&format!("{run} /dev/zero i32:1")).exits(1).err, "no .npy file");
}

#[test]
fn outputs_are_written_whole_or_not_at_all() {
    let folder = Folder::of_kernels();
    let compile = "compile scale.ll --kernel scale --target ptx";
    folder.warpway(&format!("{compile} -o out")).prints();
    folder.write("out", "old");
    let before = file_names(&folder.path(""));
    folder.warpway(&format!("{compile} -o out --describe missing/out.json")).exits(1);
    // This ends the writing of any file at 1 KiB, as a full disk would.
    let limited = "trap '' XFSZ; ulimit -f 1; \"$0\" translate scale.ll --to bc -o out";
    assert_has(&folder.shell(limited).exits(1).err, "cannot write out");
    assert_eq!(folder.read("out"), b"old");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), before.len());

    std::os::unix::fs::symlink("later", folder.path("link")).unwrap();
    assert_has(
        &folder.warpway(&format!("{compile} -o link --describe later")).exits(2).err,
        "both",
    );
    folder.warpway(&format!("{compile} -o link")).prints();
    assert_eq!(
        folder.read("later"),
        folder.warpway(&format!("{compile} -o /dev/stdout")).raw(0).stdout
    );
    assert_has(&folder.warpway(&format!("{compile} -o new/")).exits(1).err, "is a directory");
}

#[test]
fn a_closed_pipe_is_no_error_and_a_full_disk_is() {
    let folder = Folder::of_kernels();
    let prints =
        "@text = constant [3 x i8] c\"hi\\00\"  declare i32 @puts(ptr)  declare void @abort()
        define void @says() { call i32 @puts(ptr @text)  ret void }
        define void @fails() { call void @says()  call void @abort()  unreachable }";
    folder.write("prints.ll", prints);
    let says = "run prints.ll --grid 2 --kernel";
    assert_eq!(folder.warpway(&format!("{says} says")).prints(), "hi\nhi\n");
    let closed = || std::io::pipe().unwrap().1;
    let others = ["devices", "cache", "completions zsh", "header c", &format!("{says} says")];
    let commands = COMMANDS.map(|command| on(&folder, command, "scale.ll"));
    for mut command in commands.into_iter().chain(others.map(|it| folder.warpway(it))) {
        assert_eq!(command.stdout(closed()).exits(0).err, "");
        let full = File::create("/dev/full").unwrap();
        assert_has(&command.stdout(full).exits(1).err, "cannot write the output");
    }
    folder.warpway(&format!("{says} fails --timings")).stdout(closed()).stderr(closed()).exits(3);
    folder.warpway("--help").stdout(closed()).exits(0);
    folder.command(project::CARGO_WARPWAY, "--help").stdout(closed()).exits(0);
}
