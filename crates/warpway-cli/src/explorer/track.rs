//! One kernel's way to one target: the files that its job has dumped, stage by stage.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::rc::Rc;

use tempfile::TempDir;
use warpway_compiler::{Diagnostic, Error, Job, Stage, Toolchain};
use warpway_image::{Build, Image};

use super::inputs::Kernel;
use super::listing::Listing;
use crate::failure::{Failure, Result};

/// Starts the name of each dumped file.
const STEM: &str = "kernel";
/// The variant without the checks that the launcher makes.
const SHORTCUT: &str = "shortcut";

pub(super) struct Track {
    pub(super) target: String,
    /// The instruction set, for a target that builds several, or [`SHORTCUT`].
    pub(super) variant: String,
    /// At least one.
    pub(super) steps: Vec<Step>,
    pub(super) outcome: std::result::Result<Build, Error>,
    toolchain: Toolchain,
    _folder: Rc<TempDir>,
}

pub(super) struct Step {
    /// None for the module as it was refused.
    pub(super) stage: Option<Stage>,
    pub(super) path: PathBuf,
    listing: OnceCell<Rc<Listing>>,
}

impl Step {
    pub(super) fn name(&self) -> String {
        self.stage.map_or("refused".into(), |stage| stage.to_string())
    }

    pub(super) fn read(&self) -> Result<Vec<u8>> {
        std::fs::read(&self.path).map_err(|error| Failure::io("read", &self.path, error))
    }

    pub(super) fn text(&self) -> String {
        String::from_utf8_lossy(&self.read().unwrap_or_default()).into_owned()
    }
}

/// The tracks of the job that the build runs. If that fails, each target has a job of its own,
/// since one refusal would hide what becomes of the others.
pub(super) fn run(kernel: &Kernel, targets: &[String]) -> Result<Vec<Rc<Track>>> {
    let folder =
        tempfile::tempdir().map_err(|it| Failure::io("create", "a folder".as_ref(), it))?;
    let folder = Rc::new(folder);
    let mut job = Job::new(kernel.source.clone(), targets.to_vec());
    job.dump = Some(folder.path().join(STEM));
    let image = crate::worker::new(&kernel.toolchain)?.compile(&job).and_then(|compiled| {
        Image::from_bytes(&compiled.image).map_err(|error| Error::Internal(error.to_string()))
    });
    let file = |label: &str, stage: Stage| {
        let label = if label.is_empty() { String::new() } else { format!("{label}.") };
        let extension = if stage == Stage::Asm { "s" } else { "ll" };
        folder.path().join(format!("{STEM}.{label}{}-{stage}.{extension}", stage as u32))
    };
    if image.is_err() && targets.len() > 1 && file("", Stage::Portable).is_file() {
        let each = targets.chunks(1).map(|target| run(kernel, target));
        return Ok(each.collect::<Result<Vec<_>>>()?.concat());
    }

    let entries = std::fs::read_dir(folder.path()).into_iter().flatten().flatten();
    let names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    let mut tracks = Vec::new();
    for target in targets {
        let label = target.replace(':', "-");
        let ending = format!(".{}-{}.ll", Stage::Optimized as u32, Stage::Optimized);
        let mut variants: Vec<_> = (names.iter())
            .filter_map(|name| {
                name.strip_prefix(&format!("{STEM}.{label}-"))?.strip_suffix(&ending)
            })
            .collect();
        // The baseline comes first, as in `--emit`.
        variants.sort_by_key(|&variant| (variant != "baseline", variant));
        if variants.is_empty() || file(&label, Stage::Optimized).is_file() {
            variants.retain(|&variant| variant == SHORTCUT);
            variants.insert(0, "");
        }
        for variant in variants {
            let labels = [String::new(), label.clone(), format!("{label}-{variant}")];
            let find =
                |stage| labels.iter().rev().map(|it| file(it, stage)).find(|it| it.is_file());
            let refused = folder.path().join(format!("{STEM}.refused.ll"));
            let steps: Vec<_> = (Stage::ALL.into_iter())
                .filter_map(|stage| Some((Some(stage), find(stage)?)))
                .chain(refused.is_file().then_some((None, refused)))
                .map(|(stage, path)| Step { stage, path, listing: OnceCell::new() })
                .collect();
            let build = |image: &Image| {
                let index = image.builds.iter().position(|it| it.target == *target).unwrap_or(0);
                let mut shortcuts = image.shortcuts.iter().filter(|_| variant == SHORTCUT);
                let shortcut = shortcuts.find(|it| it.of as usize == index);
                shortcut.map_or(&image.builds[index], |it| &it.build).clone()
            };
            let outcome = image.as_ref().map(build).map_err(Error::clone);
            if let (Err(error), true) = (&outcome, steps.is_empty()) {
                return Err(error.clone().into());
            }
            let (target, variant, toolchain) =
                (target.clone(), variant.into(), kernel.toolchain.clone());
            tracks.push(Rc::new(Track {
                target,
                variant,
                steps,
                outcome,
                toolchain,
                _folder: folder.clone(),
            }));
        }
    }
    Ok(tracks)
}

/// The target in a name such as `ptx:sm_90:shortcut`.
pub(crate) fn without_shortcut(name: &str) -> &str {
    name.strip_suffix(SHORTCUT).and_then(|it| it.strip_suffix(':')).unwrap_or(name)
}

impl Track {
    pub(super) fn name(&self) -> String {
        [&*self.target, &self.variant].join(":").trim_end_matches(':').into()
    }

    pub(super) fn verdict(&self) -> Result<()> {
        self.outcome.as_ref().map(drop).map_err(|error| error.clone().into())
    }

    pub(super) fn refusals(&self) -> &[Diagnostic] {
        match &self.outcome {
            Err(Error::Refused(diagnostics)) => diagnostics,
            _ => &[],
        }
    }

    pub(super) fn find(&self, stage: Option<Stage>) -> Option<usize> {
        self.steps.iter().position(|step| step.stage == stage)
    }

    /// The step with that stage, or the last if the job did not get so far.
    pub(super) fn nearest(&self, stage: Option<Stage>) -> usize {
        self.find(stage).or(self.find(Some(Stage::Optimized))).unwrap_or(self.steps.len() - 1)
    }

    pub(super) fn listing(&self, index: usize) -> Rc<Listing> {
        let step = &self.steps[index];
        let read = || match step.stage {
            // These two have no line tables, and borrow those of the step before.
            Some(Stage::Legal) => {
                Listing::of_module(&step.text()).tied_to(&self.listing(index - 1))
            }
            Some(Stage::Asm) => {
                let legal = self.steps[index - 1].text();
                let worker = crate::worker::new(&self.toolchain).ok();
                let twin =
                    worker.and_then(|mut it| it.locate(&self.target, &self.variant, legal).ok());
                let twin = twin.unwrap_or_default();
                Listing::of_assembly(
                    &step.text(),
                    &String::from_utf8_lossy(&twin),
                    &self.listing(index - 1),
                )
            }
            Some(Stage::Optimized) => {
                Listing::of_module(&step.text()).recalling(&self.listing(index - 1))
            }
            _ => Listing::of_module(&step.text()),
        };
        step.listing.get_or_init(|| Rc::new(read())).clone()
    }
}
