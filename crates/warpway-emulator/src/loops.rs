//! The loops of a function, by which the counter of traffic knows which round a lane is in.

use crate::{Instruction, Op};

pub(crate) struct Loops {
    /// For each instruction, the first instructions of the loops around it, the outermost first.
    around: Vec<Vec<u32>>,
}

fn successors(code: &[Instruction], at: usize) -> Vec<usize> {
    let step = &code[at];
    match step.op {
        Op::Jump => vec![step.to as usize],
        Op::Branch => vec![step.to as usize, step.c as usize],
        Op::JumpIfEqual => vec![step.to as usize, at + 1],
        Op::Return | Op::Unreachable => Vec::new(),
        _ => vec![at + 1],
    }
}

impl Loops {
    pub(crate) fn of(code: &[Instruction]) -> Loops {
        let (mut earlier, mut latches) =
            (vec![Vec::new(); code.len()], vec![Vec::new(); code.len()]);
        // A search in depth. An edge to an instruction that is still open closes a loop.
        let (mut is_seen, mut is_open) = (vec![false; code.len()], vec![false; code.len()]);
        let (mut path, mut entered) = (Vec::<(usize, Vec<usize>)>::new(), Vec::new());
        let mut next = (!code.is_empty()).then_some(0);
        loop {
            if let Some(at) = next.take() {
                (is_seen[at], is_open[at]) = (true, true);
                entered.push(at);
                path.push((at, successors(code, at)));
            }
            let Some((from, left)) = path.last_mut() else { break };
            let Some(to) = left.pop() else {
                is_open[*from] = false;
                path.pop();
                continue;
            };
            earlier[to].push(*from);
            if is_open[to] {
                latches[to].push(*from);
            }
            next = (!is_seen[to]).then_some(to);
        }
        // An outer loop is entered first.
        let mut around = vec![Vec::new(); code.len()];
        for header in entered.into_iter().filter(|&at| !latches[at].is_empty()) {
            let mut left = latches[header].clone();
            around[header].push(header as u32);
            while let Some(at) = left.pop() {
                if around[at].last() != Some(&(header as u32)) {
                    around[at].push(header as u32);
                    left.extend(&earlier[at]);
                }
            }
        }
        Loops { around }
    }

    pub(crate) fn around(&self, at: usize) -> &[u32] {
        &self.around[at]
    }
}
