//! Runs the files in `tests/gcn`. Each names a pass on its first line, and lists after `; expect:`
//! text that the result must have, in that order.

use warpway_llvm::Context;

use super::*;
use crate::{Compiler, Toolchain};

#[test]
fn each_file_gets_its_expected_result() {
    let compiler = Compiler::new(Toolchain::find().unwrap()).unwrap();
    let gcn = parse(None).unwrap().variants(compiler.llvm()).unwrap().remove(0).machine;
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/gcn")).unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        let module = Context::new(compiler.llvm()).parse("test", text.as_bytes()).unwrap();
        module.retarget(&compiler.host().unwrap());
        match text.lines().next().unwrap().trim_start_matches("; pass: ") {
            "copy-byval" => copy_byval::copy_byval(&module),
            "promise-own-memory" => promise_own_memory::promise_own_memory(&module),
            "wrap-kernel" => wrap_kernel::wrap_kernel(&module).unwrap(),
            "move-to-address-spaces" => {
                module.retarget(&gcn);
                move_to_address_spaces::move_to_address_spaces(&module);
            }
            other => panic!("there is no pass `{other}`"),
        }
        module.verify().unwrap();
        let (result, expected) = (module.to_text(), text.split_once("; expect:\n").unwrap().1);
        let mut rest = result.as_str();
        for line in expected.lines().map(|line| line.trim_start_matches([';', ' '])) {
            rest = rest.split_once(line).unwrap_or_else(|| panic!("no `{line}` in {result}")).1;
        }
    }
}
