//! Runs the files in `tests/legalize`. Each names a pass on its first line, and holds the expected
//! module after `; expect:`. With `WARPWAY_BLESS=1` the expectations are rewritten, for review.

use std::fs;

use warpway_llvm::Context;

use super::*;
use crate::{Compiler, Toolchain};

const EXPECT: &str = "; expect:\n";
const OTHERS: &[(&str, Pass)] =
    passes![expand_atomics, expand_wide_funnels, move_frames_to_stack, store_initial_pointers];

/// A module's text, without declarations, attributes, and the routines that are written as text.
fn show(module: &Module) -> String {
    let is_routine = |name: &str| name.starts_with("warpway.") && name != "warpway.recursion";
    let functions = module.definitions().into_iter().filter(|it| !is_routine(&it.name()));
    let text: String =
        module.variables().into_iter().chain(functions).map(|it| format!("{it}\n")).collect();
    let words = |line: &str| {
        let code = line.split(';').next().unwrap_or(line).trim_end();
        code.split(' ').filter(|word| !word.starts_with('#')).collect::<Vec<_>>().join(" ")
    };
    text.lines()
        .map(words)
        .filter(|line| !line.is_empty())
        .map(|line| format!(";   {line}\n"))
        .collect()
}

#[test]
fn each_file_gets_its_expected_result() {
    let compiler = Compiler::new(Toolchain::find().unwrap()).unwrap();
    let mut untested: Vec<_> = REDUCE.iter().chain(OTHERS).map(|(name, _)| *name).collect();
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/legalize")).unwrap() {
        let path = file.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        let input = text.split(EXPECT).next().unwrap();
        let name =
            input.lines().next().unwrap().strip_prefix("; pass: ").unwrap().replace('-', "_");
        let (_, pass) = REDUCE.iter().chain(OTHERS).find(|it| it.0 == name).unwrap();
        untested.retain(|&it| it != name);
        let mut module = Context::new(compiler.llvm()).parse(&name, input.as_bytes()).unwrap();
        module.retarget(&compiler.host().unwrap());
        pass(&mut module).unwrap();
        module.verify().unwrap();
        assert!(module.definitions().into_iter().all(make_reducible::is_reducible), "{name}");
        let actual = format!("{input}{EXPECT}{}", show(&module));
        if std::env::var_os("WARPWAY_BLESS").is_some() {
            fs::write(&path, actual).unwrap();
        } else {
            assert!(
                text == actual,
                "{} gives:\n{actual}\nIf that is right, run this test with WARPWAY_BLESS=1.",
                path.display()
            );
        }
    }
    assert_eq!(untested, [""; 0]);
}
