//! Vulkan without a GPU: two releases of lavapipe, which run shaders, and AMD's compiler, which builds them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::checkers::{Checker, Needs, Unpacked};
use crate::project::{self, executables, output};

/// It fuses multiply-adds, and flushes subnormal numbers. It crashes with subgroups of 16, and in the code that the
/// validation layer adds to shaders.
const LAVAPIPE: Checker = Checker {
    name: "lavapipe",
    packages: &[
        "mesa-lavapipe=26.2.3",
        "vulkan-validation-layers=1.4",
        "libvulkan-loader=1.4",
        "libvulkan-headers=1.4",
    ],
};

/// Mesa 25.0, whose lavapipe does none of that, with RADV; and Intel's compiler for OpenCL.
const DEBIAN: Unpacked = Unpacked {
    name: "debian-drivers",
    release: "bookworm",
    packages: &["mesa-vulkan-drivers", "libvulkan1", "intel-opencl-icd"],
    needs: Needs::WhatIsMissing,
};

const GLSLANG: Checker = Checker { name: "glslang", packages: &["glslang=16"] };

/// The variables that make a driver the only one.
#[derive(Clone)]
pub(crate) struct Driver {
    pub(crate) name: String,
    pub(crate) prefix: PathBuf,
    /// Whether it takes subnormal numbers for zeros.
    pub(crate) flushes: bool,
    pub(crate) variables: Vec<(&'static str, OsString)>,
}

impl Driver {
    fn new(name: &str, prefix: PathBuf, libraries: &str, file: &str) -> Driver {
        let paths = [("LD_LIBRARY_PATH", libraries), ("VK_DRIVER_FILES", file)];
        let variables = paths.map(|(variable, path)| (variable, prefix.join(path).into())).into();
        Driver { name: name.into(), prefix, flushes: false, variables }
            .with("WARPWAY_DEVICE", "vulkan")
    }

    pub(crate) fn lavapipe() -> Result<Driver> {
        let file = "share/vulkan/icd.d/lvp_icd.x86_64.json";
        Ok(Driver { flushes: true, ..Driver::new("lavapipe 26", LAVAPIPE.install()?, "lib", file) })
    }

    fn debians(name: &str, file: &str) -> Result<Driver> {
        Ok(Driver::new(
            name,
            DEBIAN.install()?,
            "usr/lib/x86_64-linux-gnu",
            &format!("usr/share/vulkan/icd.d/{file}"),
        ))
    }

    pub(crate) fn older_lavapipe() -> Result<Driver> {
        Driver::debians("lavapipe 25", "lvp_icd.json")
    }

    pub(crate) fn with(mut self, variable: &'static str, value: impl Into<OsString>) -> Driver {
        self.variables.push((variable, value.into()));
        self
    }

    /// Lavapipe then takes a third of the time over a large shader.
    pub(crate) fn unoptimized(self) -> Driver {
        self.with("GALLIVM_PERF", "nopt")
    }

    /// Preloads these files of `xtask/src/vulkan`, each of which says why.
    pub(crate) fn preloading(self, names: &[&str]) -> Result<Driver> {
        let library = project::target().join(format!("{}.so", names.join("-")));
        let mut cc = Command::new("cc");
        cc.current_dir(project::root().join("xtask/src/vulkan"));
        cc.args(["-shared", "-fPIC", "-o"]).arg(&library);
        output(cc.args(names.iter().map(|name| format!("{name}.c"))))?;
        Ok(self.with("LD_PRELOAD", library))
    }

    pub(crate) fn with_subgroups_of(mut self, items: u32) -> Driver {
        self.name += &format!(", subgroups of {items}");
        self.with("LP_NATIVE_VECTOR_WIDTH", (32 * items).to_string())
    }

    /// A program ends at the first complaint of the validation layer, which also checks synchronisation, and with
    /// `checks_shaders` each access that a shader makes.
    pub(crate) fn validated(mut self, checks_shaders: bool) -> Result<Driver> {
        self.name += if checks_shaders { ", validated with its shaders" } else { ", validated" };
        let (prefix, is_on) = (LAVAPIPE.install()?, if checks_shaders { "1" } else { "0" });
        // The layer's library comes after the driver's own, which are the first variable.
        self.variables[0].1.extend([":".as_ref(), prefix.join("lib").as_os_str()]);
        let settings = [
            ("VK_LOADER_LAYERS_ENABLE", "*validation"),
            ("VK_LAYER_VALIDATE_SYNC", "1"),
            ("VK_LAYER_GPUAV_ENABLE", is_on),
            ("VK_LAYER_GPUAV_SAFE_MODE", is_on),
            ("VK_LAYER_REPORT_FLAGS", "error,warn"),
            ("VK_LAYER_DEBUG_ACTION", "VK_DBG_LAYER_ACTION_LOG_MSG,VK_DBG_LAYER_ACTION_BREAK"),
            // With two of these, the layer speaks of its own settings. With the third, it has waited 10 s for lavapipe to compile.
            (
                "VK_LAYER_MESSAGE_ID_FILTER",
                "VALIDATION-SETTINGS,WARNING-Setting-Limit-Adjusted,INTERNAL-ERROR-VkSemaphore-state-timeout",
            ),
        ];
        self.variables.extend(settings.map(|(name, value)| (name, value.into())));
        Ok(self.with("VK_LAYER_PATH", prefix.join("share/vulkan/explicit_layer.d")))
    }

    pub(crate) fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.envs(self.variables.iter().cloned());
        command
    }
}

/// AMD's compiler in Mesa, for a Radeon RX 7900.
pub(crate) struct Radv(Driver, PathBuf);

impl Radv {
    pub(crate) fn install() -> Result<Radv> {
        let program = executables(project::cargo().args(["build", "--bin=plain-vulkan"]))?
            .remove("plain-vulkan");
        let driver =
            Driver::debians("RADV", "radeon_icd.json")?.with("RADV_FORCE_FAMILY", "navi31");
        Ok(Radv(driver, program.ok_or("cargo built no plain-vulkan")?))
    }

    /// Builds a shader for groups of this shape, and returns the compiler's counts.
    pub(crate) fn build(&self, file: &Path, group: [u32; 2]) -> Result<BTreeMap<String, f64>> {
        let counts =
            output(self.0.command(&self.1).arg(file).args(group.map(|it| it.to_string())))?;
        let counts = BTreeMap::from_iter(
            counts
                .lines()
                .filter_map(|it| it.split_once('\t'))
                .filter_map(|(name, count)| Some((name.into(), count.parse().ok()?))),
        );
        if counts.contains_key("Instructions") {
            Ok(counts)
        } else {
            Err(format!("RADV made no code of {}", file.display()).into())
        }
    }
}

/// Has Intel's compiler build a module for OpenCL, for the GPU of an 11th-generation Core.
pub(crate) fn ocloc() -> Result<impl Fn(&Path) -> Result + Sync> {
    let driver = Driver::debians("ocloc", "")?;
    Ok(move |file: &Path| {
        let (mut ocloc, folder) =
            (driver.command(driver.prefix.join("usr/bin/ocloc")), tempfile::tempdir()?);
        ocloc.args([
            "compile",
            "-spirv_input",
            "-device",
            "tgllp",
            "-options",
            "-cl-std=CL3.0",
            "-file",
        ]);
        output(ocloc.arg(file).current_dir(&folder)).map(drop)
    })
}

/// Compiles each of the benchmark's kernels in GLSL to `NAME.spv` in `folder`.
pub(crate) fn build_peers(folder: &Path, keeps_subnormals: bool) -> Result {
    let (glslang, source) = (
        GLSLANG.install()?.join("bin/glslang"),
        project::root().join("benches/peers/kernels.comp"),
    );
    std::fs::read_to_string(&source)?
        .lines()
        .filter_map(|line| line.split_once("if defined KERNEL_"))
        .try_for_each(|(_, name)| {
            let mut command = Command::new(&glslang);
            command.args(keeps_subnormals.then_some("-DKEEPS_SUBNORMALS"));
            command.args(["--target-env", "vulkan1.2", &format!("-DKERNEL_{name}"), "-o"]);
            output(command.arg(folder.join(format!("{name}.spv"))).arg(&source)).map(drop)
        })
}
