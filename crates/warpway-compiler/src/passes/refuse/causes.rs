//! One diagnostic for each cause. A line that opens a file leads to dozens of system calls, statics
//! and thread-locals, none of which the user wrote.

use warpway_llvm::Value;

use crate::error::{abridge, primary};
use crate::passes::Problem;
use crate::{Code, Diagnostic, Frame, Location, Owner};

/// A problem at one instruction.
pub(crate) struct Finding<'m> {
    pub(crate) instruction: Value<'m>,
    pub(crate) problem: Problem,
    /// The innermost frame first.
    pub(crate) chain: Vec<Frame>,
}

impl Finding<'_> {
    fn place(&self) -> Option<&Location> {
        primary(&self.chain).filter(|place| place.line != 0)
    }

    /// Whether it is about a variable that the user, or a crate of their choice, has declared.
    pub(crate) fn names_their_state(&self) -> bool {
        matches!(self.problem.code, Code::ThreadLocal | Code::HostStatic)
            && self.problem.symbol.as_deref().is_some_and(|it| it.contains("::"))
            && !self.names_item_of_std()
    }

    fn names_item_of_std(&self) -> bool {
        let path = self.problem.symbol.as_deref().unwrap_or_default().trim_start_matches('<');
        ["std::", "core::", "alloc::", "std_detect::"].iter().any(|root| path.starts_with(root))
    }

    fn is_service(&self) -> bool {
        matches!(self.problem.code, Code::Io | Code::Clock | Code::Threads | Code::System)
    }

    /// Whether it is a detail of `std` that no service accounts for, as in dropping an `io::Error`.
    fn is_aftermath(&self) -> bool {
        let catches = |frame: &&Frame| frame.function.ends_with("catch_unwind");
        self.problem.symbol.is_some()
            && !abridge(&self.chain).first().is_some_and(catches)
            && !(self.is_service() || self.names_their_state())
            && (self.names_item_of_std()
                || self.chain.first().and_then(Frame::owner) == Some(Owner::Std))
    }

    /// Of the findings at one place, the lowest explains the others. What a thread-local's
    /// initialiser does, or a static's lock, follows from the use of that variable.
    fn rank(&self) -> (u8, usize) {
        let class = match self.problem.code {
            Code::ThreadLocal if self.names_their_state() => 0,
            _ if self.is_aftermath() => 3,
            _ if self.names_their_state() => 1,
            _ => 2,
        };
        (class, self.chain.len())
    }

    fn has_cause_of(&self, other: &Finding<'_>) -> bool {
        self.problem.code == other.problem.code
            && (self.is_service() || self.problem.message == other.problem.message)
    }
}

/// The diagnostics, each with its instruction, in the order of the source.
pub(super) fn group(mut findings: Vec<Finding<'_>>) -> Vec<(Value<'_>, Diagnostic)> {
    if findings.iter().any(|it| it.is_service() || it.names_their_state()) {
        findings.retain(|it| !it.is_aftermath());
    }
    findings.sort_by_cached_key(Finding::rank);
    let mut nearest = Vec::<Finding<'_>>::new();
    for finding in findings {
        let place = finding.place();
        if place.is_none() || nearest.iter().all(|other| other.place() != place) {
            nearest.push(finding);
        }
    }
    nearest.sort_by_cached_key(|it| {
        let place = it.place();
        (
            place.is_none(),
            place.map(|place| (place.owner(), place.path(), place.line, place.column)),
        )
    });

    let mut causes = Vec::<(Finding<'_>, Vec<Location>)>::new();
    for finding in nearest {
        let Some((first, also)) = causes.iter_mut().find(|(it, _)| it.has_cause_of(&finding))
        else {
            causes.push((finding, Vec::new()));
            continue;
        };
        let is_new = |place: &&Location| {
            let mut listed = first.place().into_iter().chain(&*also);
            !listed.any(|it| (it.line, &it.file) == (place.line, &place.file))
        };
        let place = finding.place().filter(is_new).cloned();
        also.extend(place);
    }
    let diagnostic = |(Finding { instruction, problem, chain }, also)| {
        let Problem { code, message, help, .. } = problem;
        (instruction, Diagnostic { also, ..Diagnostic::new(code, message, help, chain) })
    };
    causes.into_iter().map(diagnostic).collect()
}
