//! Builds the benchmark's kernels in ISPC.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::checkers::Needs;
use crate::checkers::Unpacked;
use crate::project::{output, root};

/// It needs a later C library than most machines have, so it comes with its own.
const ISPC: Unpacked =
    Unpacked { name: "ispc", release: "trixie", packages: &["ispc"], needs: Needs::Everything };

/// A library in `folder` for each width of vectors that could be the fastest on this machine.
pub(super) fn build(folder: &Path) -> Result<Vec<PathBuf>> {
    let (system, peers) = (ISPC.install()?.join("usr"), root().join("benches/peers"));
    let libraries = system.join("lib/x86_64-linux-gnu");
    let widest = std::arch::is_x86_feature_detected!("avx512vl").then_some("avx512skx-x16");
    let build = |target: &str| {
        let library = folder.join(format!("ispc-{target}.so"));
        let mut cc = Command::new("cc");
        cc.args(["-O2", "-shared", "-fPIC", "-fopenmp", "-o"])
            .arg(&library)
            .arg(peers.join("tasks.c"));
        for (part, flag) in [("plain", "--opt=disable-fma"), ("fused", "-DFUSED")] {
            let (mut ispc, object) = (
                Command::new(libraries.join("ld-linux-x86-64.so.2")),
                folder.join(format!("{part}.o")),
            );
            ispc.arg("--library-path").arg(&libraries).arg(system.join("bin/ispc"));
            ispc.args(["-O3", "--pic", "--wno-perf", &format!("--target={target}"), flag, "-o"])
                .arg(&object);
            output(ispc.arg(peers.join("kernels.ispc")))?;
            cc.arg(object);
        }
        output(&mut cc).map(|_| library)
    };
    ["avx2-i32x8", "avx2-i32x16"].into_iter().chain(widest).map(build).collect()
}
