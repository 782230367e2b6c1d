//! `warpway explore`.

use std::io::IsTerminal;
use std::path::PathBuf;

use warpway_compiler::{Input, Stage};

use super::{input, kernel};
use crate::catalog::Catalog;
use crate::explorer::{self, Inputs, Start, View};
use crate::failure::{Failure, Result};

pub(super) const EXAMPLES: &str = "\
Examples:
  warpway explore
  warpway explore --example blur --kernel sharpen --target ptx
  warpway explore scale.bc --kernel scale --target gcn --view asm > scale.s";

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Files as for `compile`, or the list of kernels that a refusal names [default: the package here]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A function of the files; in a package, part of a kernel's name [default: ask]
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Such as `cpu` or `ptx:sm_90` [default: one that refuses the kernel, else the build's first]
    #[arg(long)]
    target: Option<String>,
    /// The view to open, or without a terminal to print
    #[arg(long)]
    view: Option<View>,
    /// The stage to open
    #[arg(long, value_parser = kernel::stage())]
    stage: Option<Stage>,
    #[command(flatten)]
    cargo: Cargo,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Cargo's options, for a package")]
#[group(conflicts_with = "inputs")]
struct Cargo {
    #[arg(short, long, value_name = "SPEC")]
    package: Vec<String>,
    #[arg(long, value_name = "NAME")]
    bin: Vec<String>,
    #[arg(long, value_name = "NAME")]
    example: Vec<String>,
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    #[arg(long, value_name = "NAME")]
    bench: Vec<String>,
    #[arg(short = 'F', long)]
    features: Vec<String>,
    #[arg(long, value_name = "NAME")]
    profile: Vec<String>,
    #[arg(long, value_name = "PATH")]
    manifest_path: Vec<String>,
    #[arg(short, long)]
    release: bool,
    #[arg(long)]
    lib: bool,
    #[arg(long)]
    tests: bool,
    #[arg(long)]
    all_targets: bool,
    #[arg(long)]
    workspace: bool,
    #[arg(long)]
    all_features: bool,
    #[arg(long)]
    no_default_features: bool,
}

impl Cargo {
    fn options(&self) -> Vec<String> {
        let valued = [
            ("package", &self.package),
            ("bin", &self.bin),
            ("example", &self.example),
            ("test", &self.test),
            ("bench", &self.bench),
            ("features", &self.features),
            ("profile", &self.profile),
            ("manifest-path", &self.manifest_path),
        ];
        let switches = [
            ("release", self.release),
            ("lib", self.lib),
            ("tests", self.tests),
            ("all-targets", self.all_targets),
            ("workspace", self.workspace),
            ("all-features", self.all_features),
            ("no-default-features", self.no_default_features),
        ];
        let valued = valued
            .into_iter()
            .flat_map(|(name, values)| values.iter().map(move |value| format!("--{name}={value}")));
        valued
            .chain(switches.iter().filter(|it| it.1).map(|(name, _)| format!("--{name}")))
            .collect()
    }
}

pub(super) fn run(arguments: &Arguments) -> Result<()> {
    let named = arguments.target.as_deref().unwrap_or_default();
    let (plain, suffix) = named.split_at(explorer::without_shortcut(named).len());
    let target =
        arguments.target.as_ref().map(|_| warpway_compiler::check_target(plain)).transpose()?;
    let inputs = input::for_worker(&arguments.inputs)?;
    let inputs = match (&inputs[..], &arguments.kernel) {
        ([], _) => Inputs::Package(arguments.cargo.options()),
        ([Input::Path(path)], _) if Catalog::read(path).is_some() => Inputs::Catalog(path.clone()),
        (_, Some(kernel)) => {
            Inputs::Files { inputs, kernel: kernel.clone(), target: target.clone() }
        }
        (_, None) => {
            return Err(Failure::usage("say which function is the kernel, with --kernel NAME"));
        }
    };
    let Arguments { kernel, view, stage, .. } = arguments;
    let start = Start {
        kernel: kernel.clone(),
        target: target.map(|it| it + suffix),
        view: *view,
        stage: *stage,
    };
    if std::io::stdout().is_terminal() {
        return explorer::browse(&inputs, &start);
    }
    let (text, verdict) = explorer::text(&inputs, &start)?;
    super::print(&text).and(verdict)
}
