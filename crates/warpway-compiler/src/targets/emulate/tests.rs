//! Plants mistakes in the targets' last IR, and sees that the emulator does not pass them.

use warpway_emulator::{Family, Gpu, Launch};
use warpway_llvm::Context;

use super::function::translate;
use crate::{Compiler, Input, Job, Source, Stage, Toolchain};

const KERNEL: &str = include_str!("../../../tests/targets/mirror.ll");

struct Subject {
    compiler: Compiler,
    family: Family,
    legal: String,
}

fn subjects() -> [Subject; 2] {
    [Subject::new(Family::Ptx, "ptx"), Subject::new(Family::Gcn, "gcn")]
}

impl Subject {
    fn new(family: Family, target: &str) -> Subject {
        let source = Source::new([Input::Bytes("mirror.ll".into(), KERNEL.into())], "k");
        let job = Job { stop_at: Some(Stage::Legal), ..Job::new(source, vec![target.into()]) };
        let compiler = Compiler::new(Toolchain::find().unwrap()).unwrap();
        let legal = String::from_utf8(compiler.compile(&job).unwrap().files.remove(0)).unwrap();
        let subject = Subject { compiler, family, legal };
        assert_eq!(subject.run(&subject.legal), Ok(()));
        subject
    }

    fn run(&self, text: &str) -> Result<(), String> {
        let module = Context::new(self.compiler.llvm()).parse("legal", text.as_bytes()).unwrap();
        module.verify().unwrap();
        let mut gpu = Gpu::new(self.family);
        let (out, mut second) = (gpu.allocate(96).unwrap(), 100u64 << 32);
        if self.family == Family::Metal {
            super::air::check(module.function("k").unwrap()).map_err(|it| it.to_string())?;
            let block = gpu.allocate(8).unwrap();
            gpu.bytes(block, 8).unwrap().copy_from_slice(&second.to_le_bytes());
            second = block;
        }
        let module = gpu.load(translate(&module, self.family).map_err(|it| it.to_string())?);
        let arguments = &[out, second].map(u64::to_le_bytes).concat();
        let (group_size, group_count) = ([8, 1, 1], [3, 1, 1]);
        gpu.launch(
            &module,
            &Launch { group_size, group_count, arguments, shared: 0, stack: 1024 },
        )?;
        let expected: Vec<_> = (0..24u32).flat_map(|id| (100 + (id ^ 7)).to_le_bytes()).collect();
        if *gpu.bytes(out, 96).unwrap() == expected { Ok(()) } else { Err("wrong values".into()) }
    }

    /// Changes the first line that has `marker`.
    fn edit(&self, marker: &str, change: impl FnOnce(&str) -> String) -> String {
        let line = self.legal.lines().find(|line| line.contains(marker)).expect(&self.legal);
        self.legal.replacen(line, &change(line), 1)
    }

    #[track_caller]
    fn fails(&self, text: &str, message: &str) {
        let error = self.run(text).expect_err(text);
        assert!(error.contains(message), "{:?}: {error}", self.family);
    }

    fn pick(&self, ptx: &'static str, gcn: &'static str) -> &'static str {
        if self.family == Family::Ptx { ptx } else { gcn }
    }
}

#[test]
fn a_wrong_address_space_is_found() {
    for subject in subjects() {
        for (marker, space, message) in [
            ("store i32 %sum", 3, "cast from another address space"),
            ("store i32 %sum", 5, "cast from another address space"),
            ("store i32 %narrow", 1, "which is in shared memory"),
        ] {
            let planted = subject.edit(marker, |line| {
                let [store, address] = [0, 1].map(|at| line.split(", ").nth(at).unwrap());
                let to = format!("ptr addrspace({space})");
                format!("%wrong = addrspacecast {address} to {to}\n{store}, {to} %wrong")
            });
            subject.fails(&planted, message);
        }
    }
}

#[test]
fn a_wrong_argument_offset_is_found() {
    for subject in subjects() {
        let retyped = |ty| subject.edit("i32 %unused", |line| line.replace("i32 %unused", ty));
        subject.fails(&retyped("i64 %unused"), "outside every live buffer");
        subject.fails(&retyped("[0 x i8] %unused"), "wrong values");
    }
}

#[test]
fn swapped_index_intrinsics_are_found() {
    for subject in subjects() {
        let (item, group) =
            (subject.pick(".tid.x", "workitem.id.x"), subject.pick(".ctaid.x", "workgroup.id.x"));
        let swapped = subject.legal.replace(item, "\0").replace(group, item).replace('\0', group);
        subject.fails(&swapped, "outside every live buffer");
        subject.fails(&subject.legal.replace(item, &item.replace(".x", ".y")), "wrong values");
    }
}

#[test]
fn a_missing_divergent_or_unfenced_barrier_is_found() {
    for subject in subjects() {
        let barrier =
            subject.pick("call void @llvm.nvvm.barrier", "call void @llvm.amdgcn.s.barrier");
        let id = subject.pick("nvvm.read.ptx.sreg.tid.x", "amdgcn.workitem.id.x");
        subject.fails(&subject.edit(barrier, |_| String::new()), "wrong values");
        for (odd, message) in
            [("ret void", "has ended"), ("$\nbr label %joined", "waits at another")]
        {
            let blocks = format!(
                "%who = call i32 @llvm.{id}()\n%bit = trunc i32 %who to i1\n\
                 br i1 %bit, label %odd, label %even\n\
                 odd:\n{odd}\neven:\n$\nbr label %joined\njoined:"
            );
            subject.fails(&subject.edit(barrier, |line| blocks.replace('$', line)), message);
        }
        if subject.family == Family::Gcn {
            subject.fails(&subject.edit(") release", |_| String::new()), "no release fence");
            subject.fails(&subject.edit(") acquire", |_| String::new()), "no acquire fence");
        }
    }
}

#[test]
fn on_metal_each_wrong_address_space_is_found() {
    let subject = Subject::new(Family::Metal, "metal");
    let through = |marker: &str, conversion: &str, space: u32| {
        subject.edit(marker, |line| {
            let [store, address] = [0, 1].map(|at| line.split(", ").nth(at).unwrap());
            let (to, conversion) =
                (format!("ptr addrspace({space})"), conversion.replace('$', address));
            format!("{conversion} to {to}\n{store}, {to} %wrong")
        })
    };
    let by_integer = "%number = ptrtoint $ to i64\n%wrong = inttoptr i64 %number";
    for space in [0, 2, 3] {
        subject.fails(&through("store i32 %sum", by_integer, space), "another kind of memory");
    }
    for space in [0, 1, 2] {
        subject.fails(&through("addrspace(3) %own", by_integer, space), "in shared memory");
    }
    subject.fails(&through("store i32 %sum", "%wrong = addrspacecast $", 0), "casts between");
    subject.fails(&through("store i32 %sum", by_integer, 4), "no memory of the GPU");
}

#[test]
fn on_metal_wrong_metadata_is_found() {
    let subject = Subject::new(Family::Metal, "metal");
    for (right, wrong, message) in [
        ("index\", i32 1,", "index\", i32 2,", "outside every live buffer"),
        ("index\", i32 1,", "index\", i32 0,", "metadata does not fit"),
        ("index\", i32 1,", "index\", i32 31,", "metadata does not fit"),
        ("space\", i32 1,", "space\", i32 2,", "metadata does not fit"),
        ("air.read_write", "air.read", "which is read-only"),
        ("uint3", "uint2", "metadata does not fit"),
        ("air.thread_position_in_grid", "air.thread_position_in_threadgroup", "wrong values"),
    ] {
        subject.fails(&subject.legal.replace(right, wrong), message);
    }
}

#[test]
fn on_metal_what_the_driver_mistreats_is_found() {
    let subject = Subject::new(Family::Metal, "metal");
    let out = "ptr addrspace(1) %argument_0";
    for (planted, message) in [
        ("fence seq_cst".into(), "on which the driver aborts"),
        (format!("%a = load double, {out}"), "a type that Metal lacks"),
        (format!("%a = load i128, {out}"), "a type that Metal lacks"),
        (format!("%a = load {{ i32, i32 }}, {out}"), "a whole struct"),
        ("call void @llvm.trap()".into(), "no function of AIR's"),
        ("unreachable\nnext:".into(), "would be a trap"),
        (
            format!(
                "%a = getelementptr i8, {out}, i64 1\n%b = getelementptr i8, ptr addrspace(1) %a, i64 1"
            ),
            "chain of byte offsets",
        ),
    ] {
        subject.fails(&subject.edit("ret void", |line| format!("{planted}\n{line}")), message);
    }
    let barrier = "call void @air.wg.barrier";
    subject
        .fails(&subject.edit(barrier, |line| line.replace("i32 3", "i32 1")), "no release fence");
    subject.fails(&subject.edit(barrier, |line| line.replace("i32 1", "i32 2")), "nothing that");
}
