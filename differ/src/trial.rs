//! Tries one program on some devices, and compares what they make of it with the interpreter.

use std::cell::Cell;

use warpway_image::Image;

use crate::compile::{Builder, NOTED_PATHS};
use crate::interpret::{Expected, interpret};
use crate::launch::Launch;
use crate::program::Program;
use crate::runner::Runner;
use crate::{Options, Result};

/// A device, by its name and that of its target.
#[derive(Clone)]
pub struct Subject {
    pub device: String,
    pub target: String,
}

pub struct Difference {
    pub subject: Subject,
    /// The launch that shows it, unless the program was not compiled or did not come back.
    pub launch: Option<Launch>,
    pub what: String,
}

#[derive(Default)]
pub struct Verdict {
    /// The devices that gave the interpreter's answers.
    pub agreed: Vec<String>,
    pub differences: Vec<Difference>,
    /// The optional paths that the program took, on any device.
    pub paths: Vec<String>,
    pub has_faulted: bool,
    /// Whether a launch was left out for its subnormal numbers.
    pub has_skipped: bool,
}

pub struct Laboratory {
    builder: Builder,
    runner: Runner,
    /// Whether the devices flush subnormal numbers.
    flushes: bool,
}

impl Laboratory {
    pub fn new(options: &Options) -> Result<Laboratory> {
        let (builder, runner) =
            (Builder::new(options.host.clone())?, Runner::new(options.through.clone())?);
        Ok(Laboratory { builder, runner, flushes: options.flushes })
    }

    /// Launches that the interpreter has no answer for are left out.
    pub fn try_out(
        &mut self,
        program: &Program,
        launches: &[Launch],
        subjects: &[Subject],
    ) -> Result<Verdict> {
        let (flushes, has_skipped) = (self.flushes, Cell::new(false));
        let answer = |launch: Launch| {
            let expected = interpret(program, &launch)?;
            let is_skipped = flushes && expected.has_subnormals;
            has_skipped.set(has_skipped.get() || is_skipped);
            (!is_skipped).then_some((launch, expected))
        };
        let answers: Vec<_> = launches.iter().copied().filter_map(answer).collect();
        let mut verdict = Verdict { has_skipped: has_skipped.get(), ..Verdict::default() };
        if answers.is_empty() {
            return Ok(verdict);
        }
        verdict.has_faulted = answers.iter().any(|it| !it.1.faults.is_empty());
        let mut targets: Vec<_> = subjects.iter().map(|it| it.target.clone()).collect();
        targets.dedup();
        let input = self.builder.input(program)?;
        let compiled = match self.builder.compile(input, program.form, targets.clone()) {
            Ok(compiled) => compiled,
            Err(_) if subjects.len() > 1 => return self.try_each(program, launches, subjects),
            Err(error) if is_beyond_emulator(program, &error.to_string()) => return Ok(verdict),
            Err(error) => {
                let (subject, what) = (subjects[0].clone(), format!("it is not compiled: {error}"));
                verdict.differences.push(Difference { subject, launch: None, what });
                return Ok(verdict);
            }
        };
        verdict.paths = compiled.warnings;
        verdict.paths.retain(|it| NOTED_PATHS.contains(&it.as_str()));

        let Image { builds, shortcuts, .. } = Image::from_bytes(&compiled.image)?;
        for subject in subjects {
            // A build's name also has the details that its target left to the default.
            let shortcut = shortcuts
                .iter()
                .find(|it| builds[it.of as usize].target.starts_with(&subject.target));
            let premise = shortcut.map(|it| &it.premise);
            // At the least length that a shortcut allows, and with one element fewer.
            let tight =
                premise.iter().flat_map(|it| launches.iter().filter_map(|own| own.tightened(it)));
            let borders =
                tight.flat_map(|it| [it, Launch { length: it.length.saturating_sub(1), ..it }]);
            let borders: Vec<_> = borders.filter_map(answer).collect();
            let all: Vec<_> = answers.iter().chain(&borders).collect();
            if premise.is_some_and(|premise| all.iter().any(|it| premise.holds(&it.0))) {
                verdict.paths.push("shortcut".into());
            }
            match self.compare(subject, &compiled.image, &all)? {
                Some(difference) => verdict.differences.push(difference),
                None => verdict.agreed.push(subject.device.clone()),
            }
        }
        Ok(verdict)
    }

    /// Finds which of several targets cannot be compiled.
    fn try_each(
        &mut self,
        program: &Program,
        launches: &[Launch],
        subjects: &[Subject],
    ) -> Result<Verdict> {
        let mut all = Verdict::default();
        for subject in subjects {
            let verdict = self.try_out(program, launches, std::slice::from_ref(subject))?;
            all.agreed.extend(verdict.agreed);
            all.differences.extend(verdict.differences);
        }
        match all.agreed.len() == subjects.len() {
            true => Err("the targets are compiled one by one, but not together".into()),
            false => Ok(all),
        }
    }

    fn compare(
        &mut self,
        subject: &Subject,
        image: &[u8],
        answers: &[&(Launch, Expected)],
    ) -> Result<Option<Difference>> {
        let launches: Vec<_> = answers.iter().map(|it| it.0).collect();
        let found = match self.runner.run(&subject.device, image, &launches)? {
            Ok(outcomes) => {
                answers.iter().zip(outcomes).find_map(|((launch, expected), outcome)| {
                    Some((Some(*launch), expected.difference(&outcome)?))
                })
            }
            Err(why) => Some((None, why)),
        };
        Ok(found.map(|(launch, what)| Difference { subject: subject.clone(), launch, what }))
    }
}

/// The emulator refuses most intrinsics on integers of more than 128 bits, and their division.
fn is_beyond_emulator(program: &Program, error: &str) -> bool {
    error.starts_with("the emulator cannot run") && program.has(|it| it.ty().bits() > 128)
}
