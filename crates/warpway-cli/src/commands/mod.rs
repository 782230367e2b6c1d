//! The command line.

mod cache;
pub(crate) mod cargo;
mod compile;
mod devices;
mod doctor;
mod explore;
mod input;
mod kernel;
mod new;
mod output;
mod run;
mod translate;

use std::ffi::OsString;

use clap::{CommandFactory, Parser};

use crate::failure::Result;
use crate::report::Format;
use crate::stdout::print;

/// Runs ordinary code on GPUs.
#[derive(Parser)]
#[command(
    name = "warpway",
    version,
    after_help = "\
Examples:
  warpway new demo && cd demo && cargo run
  warpway doctor
  warpway compile scale.bc --kernel scale --target ptx -o scale.ptx

To build any other Rust program with its kernels, use `cargo warpway run|build|test`.
Exit status: 0 done, 1 input refused, 2 usage, 3 the kernel faulted, 70 a fault of Warpway's."
)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
    /// How to report errors: for people, or as rustc's JSON diagnostics on standard output
    #[arg(long, global = true, value_name = "FORMAT", value_parser = ["human", "json"], display_order = 100)]
    message_format: Option<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Create a Rust package that runs a kernel
    #[command(after_help = new::EXAMPLES)]
    New(new::Arguments),
    /// Check the toolchain, the set-up of cargo, and the drivers and devices
    #[command(after_help = doctor::EXAMPLES)]
    Doctor,
    /// List the devices of this machine
    #[command(after_help = devices::EXAMPLES)]
    Devices,
    /// Compile a kernel to a target's own file
    #[command(after_help = compile::EXAMPLES)]
    Compile(compile::Arguments),
    /// Compile a kernel and run it once
    #[command(after_help = run::EXAMPLES)]
    Run(run::Arguments),
    /// Browse a kernel's source, IR and assembly, stage by stage
    #[command(after_help = explore::EXAMPLES)]
    Explore(explore::Arguments),
    /// Translate a module between SPIR-V, current LLVM and typed-pointer LLVM
    #[command(after_help = translate::EXAMPLES)]
    Translate(translate::Arguments),
    /// Show or clear the cache of compiled kernels
    #[command(after_help = cache::EXAMPLES)]
    Cache(cache::Arguments),
    /// Print the file that declares the device's functions for another language
    #[command(after_help = "\
Examples:
  warpway header c > warpway.h
  warpway header julia > warpway.jl")]
    Header {
        /// The language of the kernels
        language: Language,
    },
    /// Print a script with which a shell completes these commands
    #[command(after_help = "\
Examples:
  warpway completions bash > ~/.local/share/bash-completion/completions/warpway
  warpway completions fish > ~/.config/fish/completions/warpway.fish
  source <(warpway completions zsh)")]
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Language {
    /// C and C++
    C,
    /// Julia
    Julia,
}

/// `arguments` are without the program's name.
pub(crate) fn run(arguments: &[OsString]) -> Result<()> {
    let CommandLine { command, message_format } =
        CommandLine::parse_from([&["warpway".into()], arguments].concat());
    let format =
        if message_format.is_some_and(|it| it == "json") { Format::Json } else { Format::Human };
    let outcome = match command {
        Command::New(arguments) => new::run(&arguments),
        Command::Doctor => doctor::run(),
        Command::Devices => devices::run(),
        Command::Compile(arguments) => compile::run(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Explore(arguments) => explore::run(&arguments),
        Command::Translate(arguments) => translate::run(&arguments),
        Command::Cache(arguments) => cache::run(&arguments),
        Command::Header { language: Language::C } => print(include_str!("../../include/warpway.h")),
        Command::Header { language: Language::Julia } => {
            print(include_str!("../../include/warpway.jl"))
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CommandLine::command(), "warpway", &mut script);
            print(script)
        }
    };
    outcome.map_err(|failure| failure.shown_as(format))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The command lines among a help text's examples, without what is the shell's.
    fn examples(command: &clap::Command) -> Vec<Vec<String>> {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let words = |line: &str| {
            let ours = line.split_once("warpway ")?.1.split(['>', '|', '&', ')', '#']).next()?;
            let words = ours.split_whitespace().map(|word| word.trim_matches('\'').to_owned());
            Some(["warpway".to_owned()].into_iter().chain(words).collect())
        };
        help.lines().filter(|line| line.starts_with("  ")).filter_map(words).collect()
    }

    #[test]
    fn every_command_has_examples_that_parse() {
        let top = CommandLine::command();
        for command in top.get_subcommands().chain([&top]) {
            assert!(!examples(command).is_empty(), "{command}");
            for words in examples(command) {
                CommandLine::try_parse_from(&words).unwrap_or_else(|it| panic!("{words:?}: {it}"));
            }
        }
    }

    #[test]
    fn the_manual_has_every_command_and_option() {
        let page = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/command-line.md");
        let (page, top) = (std::fs::read_to_string(page).unwrap(), CommandLine::command());
        for command in top.get_subcommands().chain([&top]) {
            assert!(page.contains(command.get_name()), "{command}");
            for option in command.get_arguments().filter_map(|it| it.get_long()) {
                assert!(page.contains(&format!("--{option}")), "{command} --{option}");
            }
        }
    }
}
