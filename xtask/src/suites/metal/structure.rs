//! Our vector add against the one that Apple's compiler made, for each version of macOS, as LLVM 14
//! reads them. Apple's libraries are not in the repository, but in `shared/metallib` beside it.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use warpway_metallib::Release;

use super::{module_of, output, verify};
use crate::Result;
use crate::project::{root, target};

const VECTOR_ADD: &str = "
declare i64 @warpway_global_id(i32)
define void @vadd(ptr %a, ptr %b, ptr %c) {
  %i = call i64 @warpway_global_id(i32 0)
  %in.a = getelementptr float, ptr %a, i64 %i
  %in.b = getelementptr float, ptr %b, i64 %i
  %in.c = getelementptr float, ptr %c, i64 %i
  %x = load float, ptr %in.a
  %y = load float, ptr %in.b
  %sum = fadd float %x, %y
  store float %sum, ptr %in.c
  ret void
}";

/// Apple's words, and ours in their place. Nothing else may differ.
const DIFFERENCES: [(&str, &str); 9] = [
    // A kernel gives the host's answer.
    ("fast_math_enable", "fast_math_disable"),
    // Positions always have three dimensions.
    ("*, i32)*", "*, <3 x i32>)*"),
    ("!\"uint\"", "!\"uint3\""),
    ("!\"a\"", "!\"argument_0\""),
    ("!\"b\"", "!\"argument_1\""),
    ("!\"c\"", "!\"argument_2\""),
    ("!\"i\"", "!\"thread_position_in_grid\""),
    // The minor version of the SDK that happened to be installed.
    ("[i32 14, i32 4]", "[i32 14, i32 0]"),
    ("[i32 26, i32 5]", "[i32 26, i32 0]"),
];

pub(super) fn compare_with_apples() -> Result {
    let (folder, apples) = (tempfile::tempdir()?, root().join("../shared/metallib"));
    let [source, ours] = ["vadd.ll", "vadd.metallib"].map(|name| folder.path().join(name));
    std::fs::write(&source, VECTOR_ADD)?;
    for macos in Release::ALL.iter().map(|release| release.macos()) {
        let mut compile = Command::new(target().join("debug/warpway"));
        compile.args(["compile", "--kernel=vadd", &format!("--target=metal:{macos}"), "-o"]);
        output(compile.args([&ours, &source]))?;
        verify(&ours)?;
        if !apples.is_dir() {
            eprintln!(
                "NOT CHECKED: macOS {macos} beside Apple's, which is not in {}",
                apples.display()
            );
            continue;
        }
        let expected = structure(&apples.join(format!("constants.{macos}.metallib")))?;
        let expected =
            DIFFERENCES.iter().fold(expected, |text, (theirs, own)| text.replace(theirs, own));
        let found = structure(&ours)?;
        if found != expected {
            return Err(
                format!("for macOS {macos} we write\n{found}\nand Apple\n{expected}").into()
            );
        }
        eprintln!("the vector add for macOS {macos} has the structure of Apple's");
    }
    Ok(())
}

/// The headers of the container and of the wrapper, the triple and layout, and all named metadata
/// with its nodes written out.
fn structure(library: &Path) -> Result<String> {
    let module = module_of(library)?;
    let (bytes, air) = (std::fs::read(library)?, std::fs::read(&module)?);
    // Between these lies the bitcode's size.
    let wrapper = [&air[..12], &air[16..24]].concat();
    let mut lines = vec![format!("{:x?}, {wrapper:x?}, {} over", &bytes[..16], air.len() % 16)];
    let text = output(Command::new("llvm-dis-14").arg(module.path()).args(["-o", "-"]))?;
    let definitions = text.lines().filter_map(|line| line.split_once(" = "));
    let nodes: HashMap<_, _> = definitions.clone().collect();
    for (name, value) in definitions {
        match name {
            // Apple's kernel has two constants that the host sets.
            "!air.function_constants" => {}
            "!llvm.ident" => lines.push(name.into()),
            _ if ["target ", "source_", "!air.", "!llvm."]
                .iter()
                .any(|it| name.starts_with(it)) =>
            {
                lines.push(format!("{name} = {}", write_out(value, &nodes)));
            }
            _ => {}
        }
    }
    Ok(lines.join("\n"))
}

/// `text`, with each node's number replaced by the node.
fn write_out(text: &str, nodes: &HashMap<&str, &str>) -> String {
    let word = |word: &str| {
        let name = word.trim_end_matches([',', '}']);
        let node = nodes.get(name).map(|node| write_out(node, nodes) + &word[name.len()..]);
        node.unwrap_or(word.into())
    };
    text.split_inclusive([' ', '{', ',']).map(word).collect()
}
