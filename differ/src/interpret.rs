//! The reference: a plain interpreter, which shares no code with the compiler.
//!
//! It gives no answer for a launch whose result is not defined: one with undefined behaviour or a
//! race, or in which an item runs for too long.

mod item;
mod memory;

use std::collections::{BTreeSet, HashSet};

use crate::launch::{Fault, Launch, Outcome};
use crate::operations::MET_SUBNORMAL;
use crate::program::{Language, Memory, Program};
use item::{Item, Stop};
use memory::Memories;

const SUBGROUP: usize = 32;

/// What a device may make of a launch.
pub struct Expected {
    /// The output, and the counters.
    buffers: [Vec<u32>; 2],
    /// The words that a fault leaves open.
    open: HashSet<(Memory, usize)>,
    /// One of these must be reported, if there are any.
    pub faults: Vec<Fault>,
    /// The edges that any item has taken, each as a function and two of its blocks.
    pub edges: BTreeSet<[usize; 3]>,
    /// Whether an operation has taken or given a subnormal `f32` or `f64`.
    pub has_subnormals: bool,
}

pub fn interpret(program: &Program, launch: &Launch) -> Option<Expected> {
    let mut memories = Memories::new(launch);
    let (buffers, open, faults, edges) = Default::default();
    let mut expected = Expected { buffers, open, faults, edges, has_subnormals: false };
    MET_SUBNORMAL.set(false);
    for number in 0..launch.groups[0] * launch.groups[1] {
        memories.start_group();
        let group = [number % launch.groups[0], number / launch.groups[0]];
        let item = |local| Item::new(program, launch, group, local);
        let mut items: Vec<_> = (0..launch.group[0] * launch.group[1]).map(item).collect();
        run_group(program, &mut items, &mut memories, &mut expected)?;
        expected.edges.extend(items.into_iter().flat_map(|item| item.edges));
    }
    expected.buffers = [Memory::Output, Memory::Counters].map(|it| memories.words(it));
    Some(Expected { has_subnormals: MET_SUBNORMAL.get(), ..expected })
}

/// In each round, every item that is not waiting runs to its next meeting.
fn run_group(
    program: &Program,
    items: &mut [Item<'_>],
    memories: &mut Memories,
    expected: &mut Expected,
) -> Option<()> {
    let (form, is_cooperative) = (program.form, program.is_cooperative());
    loop {
        memories.written.clear();
        for item in items.iter_mut().filter(|item| item.stop.is_none()) {
            item.run(memories)?;
        }
        let faults: Vec<_> = items.iter().filter_map(|it| Some((it.number, it.fault()?))).collect();
        if !faults.is_empty() {
            // A C compiler may drop a store to a `restrict` buffer that only a fault would show.
            let drops_stores = form.language == Language::C && form.level > 0 && form.is_restrict;
            let is_open = |writer: u64| match faults.iter().any(|it| it.0 == writer) {
                // Where a group leaves together, one fault may stop an item before its own.
                true => drops_stores || is_cooperative && faults.len() > 1,
                false => is_cooperative,
            };
            expected.open.extend(memories.written.iter().filter(|it| is_open(it.0)).map(|it| it.1));
            expected.faults.extend(faults.into_iter().map(|it| it.1));
            return run_on_after_fault(items, memories, expected);
        }
        if items.iter().any(Item::is_at_subgroup_operation) {
            items.chunks_mut(SUBGROUP).try_for_each(exchange)?;
        } else if items.iter().all(|item| item.stop == Some(Stop::Ended)) {
            return Some(());
        } else if items.iter().all(|item| item.stop == items[0].stop) {
            items.iter_mut().for_each(|item| item.stop = None);
            memories.pass_barrier();
        } else {
            // Barriers are told apart by their lines, which only clang is told to keep apart.
            let differs = |item: &Item<'_>| item.statement() != items[0].statement();
            let is_noticed = items.iter().any(|item| item.stop == Some(Stop::Ended))
                || form.language == Language::C && form.has_lines && items.iter().any(differs);
            let message = "only part of the group reached this barrier";
            let fault = |item: &Item<'_>| Fault { item: item.global, message: message.into() };
            expected.faults.extend(items.iter().filter(|it| it.statement().is_some()).map(fault));
            return is_noticed.then_some(());
        }
    }
}

/// A subgroup without a fault may go on to the group's next barrier, or stop at any of its own operations before that.
fn run_on_after_fault(
    items: &mut [Item<'_>],
    memories: &mut Memories,
    expected: &mut Expected,
) -> Option<()> {
    memories.written.clear();
    for lanes in items.chunks_mut(SUBGROUP) {
        while lanes.iter().all(|it| it.fault().is_none())
            && lanes.iter().any(Item::is_at_subgroup_operation)
        {
            exchange(lanes)?;
            lanes.iter_mut().try_for_each(|lane| lane.run(memories))?;
            expected.faults.extend(lanes.iter().filter_map(Item::fault));
        }
    }
    expected.open.extend(memories.written.iter().map(|it| it.1));
    Some(())
}

/// Does the operation that a subgroup has come to, if any.
fn exchange(lanes: &mut [Item<'_>]) -> Option<()> {
    if lanes.iter().any(Item::is_at_subgroup_operation) {
        lanes.iter().all(|lane| lane.stop == lanes[0].stop).then_some(())?;
        let offers: Vec<_> = lanes.iter().map(|lane| lane.offer).collect();
        lanes.iter_mut().for_each(|lane| lane.take_from(&offers));
    }
    Some(())
}

impl Expected {
    /// The first way in which `outcome` is not as expected.
    pub fn difference(&self, outcome: &Outcome) -> Option<String> {
        match (&outcome.fault, self.faults.first()) {
            (Some(fault), expected) if !self.faults.contains(fault) => {
                let same_item = self.faults.iter().find(|it| it.item == fault.item);
                return Some(format!("{fault:?} is reported, not {:?}", same_item.or(expected)));
            }
            (None, Some(fault)) => return Some(format!("nothing is reported, not {fault:?}")),
            _ => {}
        }
        [Memory::Output, Memory::Counters].into_iter().enumerate().find_map(|(buffer, memory)| {
            let pairs = outcome.buffers[buffer].iter().zip(&self.buffers[buffer]).enumerate();
            let mut wrong =
                pairs.filter(|(at, (a, b))| a != b && !self.open.contains(&(memory, *at)));
            let (at, (found, expected)) = wrong.next()?;
            let (name, more) = (memory.name(), wrong.count());
            Some(format!(
                "{name}[{at}] is {found:#x}, not {expected:#x}, and {more} more words differ"
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generate::generate;
    use crate::program::{Address, Block, End, Expr, Function, Statement, U32, U64};

    /// Interprets a kernel of one block, for a group of two.
    fn run(statements: Vec<Statement>, end: End) -> Option<Expected> {
        let (mut program, launches) = generate(0);
        program.functions =
            vec![Function { blocks: vec![Block { statements, end }], is_noinline: false }];
        interpret(&program, &Launch { groups: [1, 1], group: [2, 1], ..launches[0] })
    }

    fn at(memory: Memory, index: Expr) -> Address {
        Address { memory, stride: 4, index }
    }

    fn own() -> Expr {
        Expr::Position("local_id", 0)
    }

    #[test]
    fn a_wrong_word_or_fault_is_a_difference() {
        let store = Statement::Store(at(Memory::Output, own()), Expr::int(U32, 7));
        let expected = run(vec![store], End::Return).unwrap();
        assert_eq!(expected.buffers[0][..2], [7, 7]);
        let mut outcome = Outcome { buffers: expected.buffers.clone(), fault: None };
        assert_eq!(expected.difference(&outcome), None);
        outcome.buffers[1][9] ^= 1;
        assert!(expected.difference(&outcome).unwrap().starts_with("counters[9]"));
        outcome.fault = Some(Fault { item: [0, 0], message: "!".into() });
        assert!(expected.difference(&outcome).unwrap().contains("is reported"));
    }

    #[test]
    fn a_race_has_no_answer_unless_a_barrier_orders_it() {
        let store = Statement::Store(at(Memory::Shared, own()), Expr::int(U32, 7));
        let other = Expr::Load(U32, at(Memory::Shared, own().with_int("xor", 1)).into());
        let load = Statement::Set(0, other);
        let (barrier, all) = (Statement::Barrier, |all: &[&Statement]| {
            run(all.iter().copied().cloned().collect(), End::Return).is_some()
        });
        assert!(all(&[&store, &barrier, &load]));
        assert!(!all(&[&store, &barrier, &load, &store]) && !all(&[&load]));
    }

    #[test]
    fn an_endless_loop_or_a_division_by_zero_has_no_answer() {
        assert!(run(Vec::new(), End::Jump(0)).is_none());
        let quotient = Expr::int(U64, 1).with("udiv", own());
        assert!(run(vec![Statement::Set(5, quotient)], End::Return).is_none());
    }
}
