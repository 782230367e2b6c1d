//! Counts the instructions in `nvdisasm`'s listing that run when nothing faults.

/// Only the claim of the fault record has this.
const CLAIM: &str = "ATOM.E.CAS";

/// The instructions for each `unit` in the loop that has the fewest. Without a unit, or without a
/// loop that has it, the whole kernel counts, but not its subroutines.
pub(super) fn hot_length(listing: &str, unit: Option<&str>) -> Option<f64> {
    let is_code =
        |line: &&str| line.contains("/*") && line.ends_with(';') || line.starts_with(".L");
    let lines: Vec<_> = listing.lines().map(str::trim).filter(is_code).collect();
    let target = |line: &str| {
        let label = line.split_once("BRA")?.1.split_once("`(")?.1.split(')').next()?;
        lines.iter().position(|line| line.strip_suffix(':') == Some(label))
    };
    let next = |at: usize| {
        let words: Vec<_> = lines[at].split_whitespace().collect();
        let is_sure = matches!(words[..], [_, "EXIT", ..] | [_, "BRA", _] | [_, "BRA", _, ";"])
            || lines[at].contains("RET");
        target(lines[at]).into_iter().chain((!is_sure && at + 1 < lines.len()).then_some(at + 1))
    };
    // What can only lead to a claim is cold, and so is what only such code leads to.
    let mut doomed: Vec<_> = lines.iter().map(|line| line.contains(CLAIM)).collect();
    for at in (0..lines.len()).rev().cycle().take(3 * lines.len()) {
        doomed[at] |=
            !lines[at].contains("EXIT") && next(at).count() > 0 && next(at).all(|to| doomed[to]);
    }
    let (mut hot, mut pending) = (vec![false; lines.len()], vec![0]);
    while let Some(at) = pending.pop() {
        if !doomed[at] && !std::mem::replace(&mut hot[at], true) {
            pending.extend(next(at));
        }
    }
    let count = |range: std::ops::Range<usize>, word: &str| {
        range.filter(|&at| hot[at] && lines[at].ends_with(';') && lines[at].contains(word)).count()
            as f64
    };
    let length = |range: std::ops::Range<usize>| {
        count(range.clone(), "")
            / unit.filter(|it| !it.is_empty()).map_or(1.0, |unit| count(range, unit))
    };
    let loops = (0..lines.len()).filter(|&end| hot[end] && unit.is_some());
    let loops =
        loops.filter_map(|end| Some(target(lines[end]).filter(|&start| start < end)?..end + 1));
    let shortest = loops.map(length).filter(|it| it.is_finite()).min_by(f64::total_cmp);
    shortest.or(Some(length(0..lines.len()))).filter(|it| it.is_finite())
}

#[test]
fn what_leads_to_a_fault_does_not_count() {
    let listing = "
        /*0000*/ MOV R1, RZ ;
        .L_x_0:
        /*0010*/ @P0 BRA `(.L_x_1) ;
        /*0020*/ MOV R2, RZ ;
        /*0030*/ ATOM.E.CAS R0 ;
        /*0040*/ EXIT ;
        .L_x_1:
        /*0050*/ FMUL R1, R1 ;
        /*0060*/ FMUL R1, R1 ;
        /*0070*/ @P1 BRA `(.L_x_0) ;
        /*0080*/ EXIT ;
        /*0090*/ NOP ;";
    assert_eq!([None, Some("FMUL")].map(|unit| hot_length(listing, unit)), [Some(6.0), Some(2.0)]);
}
