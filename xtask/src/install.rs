//! `cargo xtask install`: installs the last commit as users would, and uses it outside the repository.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::Result;
use crate::checkers::Checker;
use crate::project::{self, output, root, run, target};

/// The oldest Rust that Warpway supports. It links with the system's C compiler.
pub(crate) const OLDEST: Checker = Checker {
    name: "rust-1.94",
    packages: &["--no-deps", "rust=1.94.0", "rust-std-x86_64-unknown-linux-gnu=1.94.0"],
};
pub(crate) const RESULT: &str = "[6, 7, 27, 97] reach 1 in [8, 16, 111, 118] steps";

/// Someone with one Rust toolchain and an empty folder, into which Warpway is installed.
struct User<'a> {
    llvm: &'a str,
    toolchain: &'a Path,
    home: tempfile::TempDir,
}

/// `versions` are those of LLVM to try, by default all.
pub(crate) fn check(versions: &[String]) -> Result {
    let all = ["22", "21"].map(String::from);
    if let Some(unknown) = versions.iter().find(|it| !all.contains(it)) {
        return Err(format!("`{unknown}` is none of LLVM {}", all.join(" and ")).into());
    }
    let packages = package()?;
    for llvm in if versions.is_empty() { &all } else { versions } {
        let toolchain = &toolchain(llvm)?;
        let user = || tempfile::tempdir().map(|home| User { llvm, toolchain, home });
        let (first, second) = (user()?, user()?);
        first.install_packages(&packages)?;
        first.start_a_package("path = \"third-party/warpway\"")?;
        let commit = second.install_from_git()?;
        second.start_a_package(&format!("rev = \"{commit}\""))?;
        eprintln!("both installations work with LLVM {llvm}");
    }
    Ok(())
}

/// The `.crate` files.
fn package() -> Result<Vec<PathBuf>> {
    let folder = target().join("package");
    let _ = fs::remove_dir_all(&folder);
    // Installing them builds each of them, which is all that verifying would do.
    run(project::cargo().args(["package", "--no-verify", "--package=warpway*"]))?;
    project::files(&folder, ".crate")
}

/// The folder of a `rustc` on this version of LLVM, and of its `cargo`.
fn toolchain(llvm: &str) -> Result<PathBuf> {
    let sysroot = match llvm {
        "21" => OLDEST.install()?,
        _ => output(Command::new("rustc").arg("--print=sysroot"))?.trim().into(),
    };
    expect(Command::new(sysroot.join("bin/rustc")).arg("-vV"), &format!("LLVM version: {llvm}."))?;
    Ok(sysroot.join("bin"))
}

fn expect(command: &mut Command, wanted: &str) -> Result {
    let printed = output(command)?;
    let missing = || format!("{command:?} did not print `{wanted}`:\n{printed}").into();
    printed.contains(wanted).then_some(()).ok_or_else(missing)
}

impl User<'_> {
    fn command(&self, folder: &str, line: &str) -> Result<Command> {
        let mut words = line.split(' ');
        let mut command = Command::new(words.next().unwrap_or_default());
        // Cargo has set some of these for this very program.
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("WARPWAY_")
                || ["CARGO", "RUSTC", "RUSTC_WRAPPER", "LD_LIBRARY_PATH"].contains(&&*text)
            {
                command.env_remove(name);
            }
        }
        let path = env::var_os("PATH").unwrap_or_default();
        let first = [self.home.path().join("bin"), self.toolchain.into()];
        command.env("PATH", env::join_paths(first.into_iter().chain(env::split_paths(&path)))?);
        command.env("WARPWAY_CACHE", self.home.path().join("cache"));
        // Both users of a toolchain share the builds of other people's crates, and keep them small.
        command.env("CARGO_TARGET_DIR", target().join("install").join(self.llvm));
        command.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
        command.args(words).current_dir(self.home.path().join(folder));
        Ok(command)
    }

    /// Leaves no source behind.
    fn install_packages(&self, packages: &[PathBuf]) -> Result {
        let unpacked = tempfile::tempdir()?;
        let mut install = self.command("", "cargo install --debug --root .")?;
        for package in packages {
            run(Command::new("tar").arg("-xzf").arg(package).current_dir(&unpacked))?;
            let stem = package.file_stem().unwrap_or_default().to_string_lossy();
            let (folder, name) =
                (unpacked.path().join(&*stem), stem.rsplit_once('-').ok_or("no version")?.0);
            for file in ["LICENSE-APACHE", "LICENSE-MIT", "README.md"] {
                if fs::read(folder.join(file)).ok() != Some(fs::read(root().join(file))?) {
                    return Err(format!("{stem} lacks {file}").into());
                }
            }
            // No registry has this version yet.
            match name {
                "warpway-cli" => install.arg("--path").arg(folder),
                _ => install.arg(format!("--config=patch.crates-io.{name}.path={folder:?}")),
            };
        }
        run(&mut install)
    }

    /// Returns the commit.
    fn install_from_git(&self) -> Result<String> {
        let commit = output(Command::new("git").args(["rev-parse", "HEAD"]).current_dir(root()))?;
        // In a build folder that is used again, cargo takes another commit's build for this one's.
        let built = target().join("install").join(self.llvm).join("debug/.fingerprint");
        for entry in fs::read_dir(built)? {
            let entry = entry?;
            if entry.file_name().as_encoded_bytes().starts_with(b"warpway") {
                fs::remove_dir_all(entry.path())?;
            }
        }
        let line = format!("cargo install --debug --root . warpway-cli --rev {}", commit.trim());
        run(self.command("", &line)?.arg(format!("--git=file://{}", root().display())))?;
        Ok(commit.trim().into())
    }

    /// `dependency` is part of what the package must say about `warpway`.
    fn start_a_package(&self, dependency: &str) -> Result {
        run(&mut self.command("", "warpway new demo")?)?;
        expect(&mut self.command("demo", "cat Cargo.toml")?, dependency)?;
        expect(&mut self.command("demo", "cargo run")?, RESULT)?;
        self.run_alone(&target().join("install").join(self.llvm).join("debug/demo"))?;
        for target in ["emulate:ptx", "emulate:gcn", "emulate:metal"] {
            let mut test = self.command("demo", "cargo warpway test")?;
            expect(test.env("WARPWAY_TARGETS", target).env("WARPWAY_DEVICE", target), "1 passed")?;
        }
        let readme = fs::read_to_string(root().join("README.md"))?;
        let example = readme
            .split("```")
            .find_map(|it| it.strip_prefix("rust\n"))
            .ok_or("the README has no example")?;
        fs::write(
            self.home.path().join("demo/src/main.rs"),
            format!("fn main() {{\n{example}println!(\"{{total}} in all\");\n}}\n"),
        )?;
        expect(self.command("demo", "cargo run")?.env("WARPWAY_DEVICE", "cpu"), "50 in all")?;
        expect(&mut self.command("demo", "warpway doctor")?, &format!("LLVM      {}.", self.llvm))?;
        expect(&mut self.command("", "warpway header c")?, "warpway_global_id")
    }

    /// Runs `program` in a root folder that has only it and the C library.
    fn run_alone(&self, program: &Path) -> Result {
        let (bare, needed) = (tempfile::tempdir()?, output(Command::new("ldd").arg(program))?);
        for library in needed.split_whitespace().filter_map(|word| word.strip_prefix('/')) {
            let name = library.rsplit('/').next().unwrap_or_default();
            if !["libc.so", "libm.so", "libgcc_s.so", "ld-linux"]
                .iter()
                .any(|it| name.starts_with(it))
            {
                return Err(format!("the program needs {name}").into());
            }
            let copy = bare.path().join(library);
            fs::create_dir_all(copy.parent().unwrap_or(&copy))?;
            fs::copy(Path::new("/").join(library), copy)?;
        }
        fs::copy(program, bare.path().join("demo"))?;
        let mut alone = Command::new("unshare");
        expect(
            alone.env_clear().args(["--map-root-user", "--root"]).arg(bare.path()).arg("/demo"),
            RESULT,
        )
    }
}
