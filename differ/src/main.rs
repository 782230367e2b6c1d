//! Hunts for wrong answers: generated programs run on devices, and are compared with a plain
//! interpreter. `cargo xtask differ` installs what this needs and runs it; `docs/contributing/testing.md` has the method.

mod compile;
mod generate;
mod hunt;
mod interpret;
mod launch;
mod operations;
mod print;
mod program;
mod runner;
mod shrink;
mod trial;

use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use generate::Theme;
use program::Language;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
#[command(bin_name = "cargo xtask differ")]
struct Options {
    /// As `WARPWAY_DEVICE` names them. `cpu` is each instruction set that the processor has.
    #[arg(default_value = "cpu")]
    devices: Vec<String>,
    /// Each seed gives one program.
    #[arg(long, default_value = "0..1000", value_parser = parse_seeds)]
    seeds: Range<u64>,
    /// Leave out each launch that meets a subnormal `f32` or `f64`, for a device that flushes those.
    #[arg(long)]
    flushes: bool,
    /// Build for `spirv:basic` or `vulkan:basic`, which a device takes that lacks something.
    #[arg(long)]
    basic: bool,
    /// Compile for another system, as in rustc's `--target`.
    #[arg(long, requires = "through", value_name = "TRIPLE")]
    host: Option<String>,
    /// What runs programs of that system, and this program as built for it.
    #[arg(long, requires = "host", num_args = 2, value_names = ["RUNNER", "PROGRAM"])]
    through: Vec<PathBuf>,
    /// Where failing programs are kept.
    #[arg(long, default_value = "target/differ")]
    failures: PathBuf,
    /// Print a seed's program and launches, and run nothing.
    #[arg(long, value_name = "SEED")]
    print: Option<u64>,
    /// Print a module of unusual arithmetic that needs no device, for the tests of translation.
    #[arg(long, value_name = "SEED")]
    print_module: Option<u64>,
}

fn parse_seeds(text: &str) -> Result<Range<u64>> {
    let (first, end) = text.split_once("..").ok_or("seeds are written like 0..1000")?;
    let seeds = first.parse()?..end.parse()?;
    if seeds.is_empty() { Err("there is no seed in that range".into()) } else { Ok(seeds) }
}

fn main() -> ExitCode {
    let outcome = match std::env::args().nth(1).as_deref() {
        Some(compile::ROLE) => return compile::serve(),
        Some(runner::ROLE) => runner::serve().map_err(Into::into),
        _ => run(Options::parse()),
    };
    outcome
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run(options: Options) -> Result {
    if let Some(seed) = options.print {
        let (program, launches) = generate::generate(seed);
        eprintln!("{:?}", program.form);
        launches.iter().for_each(|launch| eprintln!("{launch:?}"));
        print!("{}", print::source(&program));
    } else if let Some(seed) = options.print_module {
        let (program, launches) =
            generate::generate_as(seed, Theme::Arithmetic, Some(Language::Llvm));
        let ends =
            |it: &&_| interpret::interpret(&program, it).is_some_and(|it| it.faults.is_empty());
        let launch = launches.iter().find(ends).expect("a program has a launch without a fault");
        print!("{}", print::without_a_device(&program, launch));
    } else {
        hunt::hunt(&options)?;
    }
    Ok(())
}
