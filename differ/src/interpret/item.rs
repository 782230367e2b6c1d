//! One work item, which runs until it ends, faults or waits for others.

use ethnum::U256;

use super::memory::{Access, Bytes, Memories, Pointer, unwritten};
use crate::launch::{Fault, Launch};
use crate::operations::Operands;
use crate::program::{Address, End, Expr, Memory, Program, Statement, Type, variable};

/// An item that runs more blocks, or calls more deeply, is taken never to end.
const MOST_BLOCKS: u32 = 300;
const DEEPEST: usize = 5;

/// A function, a block of it, and how many of that block's statements have been begun.
type Place = [usize; 3];

#[derive(PartialEq)]
pub enum Stop {
    Ended,
    Faulted(String),
    /// With the place in each frame.
    Meeting(Vec<Place>),
}

struct Frame {
    place: Place,
    variables: Vec<U256>,
    local: Bytes,
    pointer: Option<Pointer>,
}

pub struct Item<'a> {
    program: &'a Program,
    launch: &'a Launch,
    group: [u64; 2],
    pub global: [u64; 2],
    pub number: u64,
    frames: Vec<Frame>,
    blocks: u32,
    pub edges: Vec<[usize; 3]>,
    pub stop: Option<Stop>,
    /// What it brings to a subgroup operation: a value, and the lane that it wants.
    pub offer: [u32; 2],
}

impl<'a> Item<'a> {
    pub fn new(program: &'a Program, launch: &'a Launch, group: [u64; 2], local: u64) -> Item<'a> {
        let [width, height] = launch.group;
        let global = [group[0] * width + local % width, group[1] * height + local / width];
        let number = global[1] * width * launch.groups[0] + global[0];
        let (frames, blocks, edges, stop, offer) = Default::default();
        let mut item =
            Item { program, launch, group, global, number, frames, blocks, edges, stop, offer };
        item.enter(0);
        item
    }

    fn enter(&mut self, function: usize) {
        let mut variables = vec![U256::ZERO; self.program.variables.len()];
        let caller = self.frames.last();
        if let Some(caller) = caller {
            variable::PASSED.into_iter().for_each(|it| variables[it] = caller.variables[it]);
        }
        let (local, pointer) = (unwritten(Memory::Local), caller.and_then(|it| it.pointer));
        self.frames.push(Frame { place: [function, 0, 0], variables, local, pointer });
    }

    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("an item that runs has a frame")
    }

    pub fn fault(&self) -> Option<Fault> {
        let Some(Stop::Faulted(message)) = &self.stop else { return None };
        Some(Fault { item: self.global, message: message.clone() })
    }

    /// The place of the meeting that it waits at.
    pub fn statement(&self) -> Option<Place> {
        let Some(Stop::Meeting(places)) = &self.stop else { return None };
        places.last().copied()
    }

    fn meeting(&self) -> Option<&'a Statement> {
        let [function, block, begun] = self.statement()?;
        Some(&self.program.functions[function].blocks[block].statements[begun - 1])
    }

    pub fn is_at_subgroup_operation(&self) -> bool {
        self.meeting().is_some_and(|it| !matches!(it, Statement::Barrier))
    }

    /// Ends the subgroup operation that it waits at.
    pub fn take_from(&mut self, offers: &[[u32; 2]]) {
        let (variable, value) = match self.meeting() {
            Some(&Statement::Shuffle(variable, _)) => {
                (variable, offers.get(self.offer[1] as usize).unwrap_or(&self.offer)[0])
            }
            Some(&Statement::Ballot(variable, _)) => {
                (variable, offers.iter().rfold(0, |bits, offer| bits << 1 | offer[0]))
            }
            _ => unreachable!("it waits at a subgroup operation"),
        };
        (self.frame().variables[variable], self.stop) = (value.into(), None);
    }

    pub fn run(&mut self, memories: &mut Memories) -> Option<()> {
        while self.stop.is_none() {
            let [function, number, begun] = self.frame().place;
            let block = &self.program.functions[function].blocks[number];
            if let Some(statement) = block.statements.get(begun) {
                self.frame().place[2] += 1;
                self.execute(statement, memories)?;
                continue;
            }
            let next = match &block.end {
                End::Return => {
                    let result = self.frames.pop()?.variables[variable::WIDE];
                    match self.frames.last_mut() {
                        Some(caller) => caller.variables[variable::WIDE] = result,
                        None => self.stop = Some(Stop::Ended),
                    }
                    continue;
                }
                End::Jump(target) => *target,
                End::Branch(condition, targets) => {
                    targets[usize::from(self.value(condition, memories)? == 0)]
                }
                End::Switch(choice, targets) => {
                    targets[self.value(choice, memories)?.as_usize().min(targets.len() - 1)]
                }
            };
            self.frame().place = [function, next, 0];
            self.blocks += 1;
            if !self.edges.contains(&[function, number, next]) {
                self.edges.push([function, number, next]);
            }
            (self.blocks < MOST_BLOCKS).then_some(())?;
        }
        Some(())
    }

    fn execute(&mut self, statement: &Statement, memories: &mut Memories) -> Option<()> {
        match statement {
            Statement::Set(variable, value) => {
                self.frame().variables[*variable] = self.value(value, memories)?;
            }
            Statement::Store(at, value) => {
                let (ty, value) = (value.ty(), self.value(value, memories)?);
                write(self.bytes(at, size(ty), Access::Write, memories)?, value);
            }
            Statement::Point(at) => {
                let pointer = self.address(at, memories)?;
                (pointer.offset / 4 < pointer.memory.words()).then_some(())?;
                self.frame().pointer = Some(pointer);
            }
            Statement::Copy { to, from, length } => {
                let length = self.value(length, memories)?.as_usize();
                let bytes = self.bytes(from, length, Access::Read, memories)?.to_vec();
                bytes.iter().all(Option::is_some).then_some(())?;
                self.bytes(to, length, Access::Write, memories)?.copy_from_slice(&bytes);
            }
            Statement::Fill { to, byte, length } => {
                let (byte, length) = (self.value(byte, memories)?, self.value(length, memories)?);
                self.bytes(to, length.as_usize(), Access::Write, memories)?
                    .fill(Some(byte.as_u8()));
            }
            Statement::Atomic { operation, at, operand, old } => {
                let (ty, operand) = (operand.ty(), self.value(operand, memories)?);
                let access = match (operation.map(|it| it.name), old) {
                    (Some("sub"), None) => Access::Update("add", size(ty)),
                    (Some(name), None) => Access::Update(name, size(ty)),
                    _ => Access::Write,
                };
                let bytes = self.bytes(at, size(ty), access, memories)?;
                let before = read(bytes)?;
                let operands = Operands { values: [before, operand, operand], from: ty, to: ty };
                write(bytes, operation.map_or(Some(operand), |it| (it.value)(&operands))?);
                old.iter().for_each(|&variable| self.frame().variables[variable] = before);
            }
            Statement::Check { site, condition, value } => {
                let value = self.value(value, memories)?;
                if self.value(condition, memories)? == 0 {
                    self.stop = Some(Stop::Faulted(format!("check {site} failed with {value}")));
                }
            }
            Statement::Read(variable, index) => {
                let (number, length) = (self.value(index, memories)?.as_u64(), self.launch.length);
                (length <= Memory::Input.words()).then_some(())?;
                if number >= length {
                    self.stop = Some(Stop::Faulted(format!(
                        "index out of bounds: the len is {length} but the index is {number}"
                    )));
                } else {
                    let at = Address { memory: Memory::Input, stride: 4, index: index.clone() };
                    let word = read(self.bytes(&at, 4, Access::Read, memories)?)?;
                    self.frame().variables[*variable] = word;
                }
            }
            Statement::Call(condition, callees) => {
                let callee = callees[usize::from(self.value(condition, memories)? == 0)];
                (self.frames.len() < DEEPEST).then_some(())?;
                self.blocks += 1;
                self.enter(callee);
            }
            Statement::Barrier => {}
            Statement::Shuffle(variable, lane) => {
                let lane = self.value(lane, memories)?.as_u32();
                self.offer = [self.frame().variables[*variable].as_u32(), lane];
            }
            Statement::Ballot(_, vote) => self.offer = [self.value(vote, memories)?.as_u32(), 0],
        }
        if statement.is_meeting() {
            self.stop = Some(Stop::Meeting(self.frames.iter().map(|it| it.place).collect()));
        }
        Some(())
    }

    fn value(&mut self, expression: &Expr, memories: &mut Memories) -> Option<U256> {
        Some(match *expression {
            Expr::Constant(_, value) => value,
            Expr::Variable(_, number) => self.frame().variables[number],
            Expr::Argument("length") => self.launch.length.into(),
            Expr::Argument("a") => self.launch.a.into(),
            Expr::Argument(_) => self.launch.b.into(),
            Expr::Position(name, dimension) => self.position(name, dimension as usize).into(),
            Expr::Load(ty, ref at) => read(self.bytes(at, size(ty), Access::Read, memories)?)?,
            Expr::Apply(to, operation, ref operands) => {
                let mut values = [U256::ZERO; 3];
                for (value, operand) in values.iter_mut().zip(operands) {
                    *value = self.value(operand, memories)?;
                }
                (operation.value)(&Operands { values, from: operands.last()?.ty(), to })?
                    & to.ones()
            }
        })
    }

    fn position(&self, name: &str, dimension: usize) -> u64 {
        match name {
            "global_id" => self.global[dimension],
            "local_id" => self.global[dimension] % self.launch.group[dimension],
            "group_id" => self.group[dimension],
            "group_size" => self.launch.group[dimension],
            "group_count" => self.launch.groups[dimension],
            _ => unreachable!("there is no builtin for {name}"),
        }
    }

    fn address(&mut self, at: &Address, memories: &mut Memories) -> Option<Pointer> {
        let start = match at.memory {
            Memory::Pointer => self.frame().pointer?,
            memory => Pointer { memory, frame: self.frames.len() - 1, offset: 0 },
        };
        let offset = self.value(&at.index, memories)?.as_u64().checked_mul(at.stride)?;
        let offset = start.offset.checked_add(offset).filter(|it| it % at.stride == 0)?;
        Some(Pointer { offset, ..start })
    }

    fn bytes<'b>(
        &'b mut self,
        at: &Address,
        length: usize,
        access: Access,
        memories: &'b mut Memories,
    ) -> Option<&'b mut [Option<u8>]> {
        match self.address(at, memories)? {
            Pointer { memory: Memory::Local, frame, offset } => {
                self.frames[frame].local.get_mut(offset as usize..)?.get_mut(..length)
            }
            pointer => memories.touch(self.number, pointer, length, access),
        }
    }
}

fn size(ty: Type) -> usize {
    ty.bits() as usize / 8
}

fn read(bytes: &[Option<u8>]) -> Option<U256> {
    bytes.iter().try_rfold(U256::ZERO, |value, byte| Some(value << 8 | U256::from((*byte)?)))
}

fn write(bytes: &mut [Option<u8>], value: U256) {
    bytes.iter_mut().zip(value.to_le_bytes()).for_each(|(byte, value)| *byte = Some(value));
}
