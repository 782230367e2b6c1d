//! `warpway translate`: its formats, names and errors. The suite `typed` checks what it writes.

mod project;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Output, Stdio};

use project::{Folder, file_names};
use warpway_metallib::{Library, Release};

const MODULE: &str = "
target triple = \"spir64-unknown-unknown\"
define spir_kernel void @fill(ptr addrspace(1) %out) {
  store i32 7, ptr addrspace(1) %out
  ret void
}";
const BITCODE: &[u8] = b"BC\xc0\xde";

#[track_caller]
fn assert_all(text: &str, wanted: &[&str]) {
    wanted.iter().for_each(|words| project::assert_has(text, words));
}

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("fill.ll", MODULE);
    folder
}

impl Folder {
    /// `< NAME` at the end of `arguments` is standard input.
    fn run(&self, arguments: &str) -> Output {
        let (arguments, input) = arguments.split_once(" < ").unwrap_or((arguments, ""));
        let mut command = self.warpway(&format!("translate {arguments}"));
        command.stdin(match input {
            "" => Stdio::null(),
            name => fs::File::open(self.path(name)).unwrap().into(),
        });
        command.output().unwrap()
    }

    #[track_caller]
    fn translate(&self, arguments: &str) -> Vec<u8> {
        let output = self.run(arguments);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    #[track_caller]
    fn text(&self, input: &str) -> String {
        String::from_utf8(self.translate(&format!("{input} --to ll -o -"))).unwrap()
    }

    #[track_caller]
    fn refuse(&self, arguments: &str, status: i32, words: &[&str]) {
        let output = self.run(arguments);
        let errors = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{errors}");
        assert_all(&errors, words);
    }
}

#[test]
fn every_format_becomes_every_other() {
    let folder = folder();
    let outputs = ["-o a.ll", "-o a.bc", "-o a.spv", "--llvm 7 -o 7.bc", "--llvm 15 -o 15.bc"];
    for output in outputs {
        folder.translate(&format!("fill.ll {output}"));
    }
    for input in outputs.map(|output| output.rsplit(' ').next().unwrap()) {
        // The content says what an input is.
        folder.write("input", folder.read(input));
        for output in ["--to bc", "--to spv", "--llvm 14"] {
            folder.translate(&format!("input {output} -o output"));
            assert_all(&folder.text("output"), &["spir_kernel void @fill(", "store i32 7,"]);
        }
    }
}

#[test]
fn names_and_formats_default_as_for_llvm_spirv() {
    let folder = folder();
    folder.translate("fill.ll --spirv-max-version=1.2 --spirv-ext=-all,+SPV_KHR_linkonce_odr");
    assert!(folder.read("fill.spv").starts_with(&0x0723_0203u32.to_le_bytes()));
    folder.translate("-r fill.spv --spirv-target-env=CL2.0");
    assert!(folder.read("fill.bc").starts_with(BITCODE));
    assert_eq!(folder.translate("- < fill.spv")[..4], *BITCODE);
    assert_eq!(folder.translate("--to spv < fill.ll")[..4], folder.read("fill.spv")[..4]);
    assert_eq!(file_names(&folder.path("")), ["fill.bc", "fill.ll", "fill.spv"]);
}

#[test]
fn equal_input_gives_equal_output() {
    let folder = folder();
    let module = include_str!("../../warpway-typed/tests/modules/pointers.ll");
    folder.write(
        "many.ll",
        module.to_owned() + "declare void @put(i64) declare void @put.float(float)",
    );
    let write = || folder.translate("many.ll --llvm 14 -o -");
    assert!(write() == write());
}

#[test]
fn a_metal_library_is_an_input() {
    let folder = folder();
    let bitcode = folder.translate("fill.ll --llvm 14 -o -");
    let library = Library::of_kernel(Release::ALL[0], "fill", &bitcode);
    folder.write("fill.metallib", library.to_bytes());
    folder.write("fill.air", library.functions()[0].module());
    assert_all(&folder.text("fill.metallib"), &["@fill("]);
    assert_all(&folder.text("fill.air"), &["@fill("]);
    folder.write("cut.metallib", &library.to_bytes()[..100]);
    folder.refuse("cut.metallib -o a.ll", 1, &["cut.metallib", "damaged"]);
}

#[test]
fn a_failure_leaves_the_output_as_it_was() {
    let folder = folder();
    let call =
        "call void @llvm.experimental.memset.pattern.p0.i32.i64(ptr %at, i32 1, i64 %n, i1 false)";
    folder.write("new.ll", format!("define void @fresh(ptr %at, i64 %n) {{\n{call}\nret void\n}}"));
    folder.write("out.bc", "old");
    let path = folder.path("out.bc");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    folder.refuse("new.ll --llvm 14 -o out.bc", 1, &["LLVM 14 cannot express", "`fresh`", call]);
    assert_eq!(folder.read("out.bc"), b"old");

    std::os::unix::fs::symlink("out.bc", folder.path("link.bc")).unwrap();
    folder.translate("fill.ll -o link.bc");
    assert!(folder.read("out.bc").starts_with(BITCODE));
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(file_names(&folder.path("")), ["fill.ll", "link.bc", "new.ll", "out.bc"]);
}

#[test]
fn misuse_and_bad_input_are_told_apart() {
    let folder = folder();
    folder.refuse("fill.ll --llvm 13 -o a.bc", 2, &["7, 14, 15"]);
    folder.refuse("fill.ll --llvm 14 -o a.ll", 2, &["llvm-dis"]);
    folder.refuse("fill.ll --llvm 14 -o a.spv", 2, &["not SPIR-V"]);
    folder.refuse("fill.ll --to ll", 2, &["fill.ll is an input"]);
    folder.refuse("-r fill.ll", 1, &["-r reads SPIR-V"]);
    folder.refuse("absent.ll", 1, &["cannot read absent.ll"]);
    folder.refuse("fill.ll -o absent/a.bc", 1, &["cannot write absent/a.bc"]);
    folder.refuse("-o a.bc", 1, &["<stdin>", "empty"]);
    let inputs: [(&[u8], &str); 4] = [
        (b"define void", "bad:1:"),
        (b"define void @f() {\n%x = add i8 %x, 1\nret void\n}", "invalid IR"),
        (b"\x7fELF\0", "not SPIR-V, LLVM text or bitcode"),
        (b"BC\xc0\xde\0\0\0\0", "bad"),
    ];
    for (content, words) in inputs {
        folder.write("bad", content);
        folder.refuse("bad -o a.bc", 1, &[words]);
    }
}
