//! Global variables: the module's own, and those that stand for builtins.

use std::collections::{HashMap, HashSet};

use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Capability, Decoration, LinkageType, Op, Word};
use warpway_llvm::{Linkage, TypeKind, Value};

use super::constants::{is_blank, is_short};
use super::module::literals;
use super::spaces::Space;
use super::{Goal, Held, Result, Writer, refuse, unsupported};
use crate::builtins::{self, Holds};
use crate::notes;

/// The words in a row of a long initial value, for the target.
const ROW: usize = 4096;
/// What the stack's specialisation constant is until a loader sets it.
const STACK_BYTES: u32 = 16 << 10;

#[derive(Default)]
pub(super) struct Variables<'m> {
    written: HashMap<Value<'m>, Held>,
    /// Those whose initial values are being written, with the import that stands for each in a cycle.
    open: HashMap<Value<'m>, Option<Held>>,
    builtins: HashMap<BuiltIn, Held>,
    pub(super) ids: HashSet<Word>,
    /// The specialisation constants, among which are those computed from addresses.
    pub(super) special: HashSet<Word>,
}

/// Whether a variable is the program's, and not LLVM's or a builtin.
pub(super) fn is_data(variable: Value<'_>) -> bool {
    let name = variable.name();
    !name.starts_with("llvm.")
        && variable.section() != "llvm.metadata"
        && builtins::variable_named(&name).is_none()
}

impl<'m> Writer<'m> {
    pub(super) fn all_variables(&mut self) -> Result<()> {
        for variable in self.llvm.variables() {
            if let Some(which) = notes::STRUCTORS.iter().position(|&it| it == variable.name()) {
                self.at(variable, |writer| writer.structors(variable, which))?;
            } else if is_data(variable) {
                self.at(variable, |writer| writer.variable(variable))?;
            }
        }
        Ok(())
    }

    /// The address of a variable.
    pub(super) fn variable(&mut self, variable: Value<'m>) -> Result<Held> {
        if let Some(&known) = self.variables.written.get(&variable) {
            return Ok(known);
        }
        let address = match &self.goal {
            Goal::Target(_, kernels) => {
                self.variable_of_words(variable, kernels.variable(variable))?
            }
            Goal::Translation(_) if self.variables.open.contains_key(&variable) => {
                return self.stand_in(variable);
            }
            Goal::Translation(_) => self.typed_variable(variable)?,
        };
        self.variables.written.insert(variable, address);
        Ok(address)
    }

    pub(super) fn add_variable(
        &mut self,
        space: Space,
        content: Word,
        initial: Option<Held>,
    ) -> Held {
        let ty = self.pointer(space, content);
        let operands = [space.class().into()]
            .into_iter()
            .chain(initial.map(|it| Operand::IdRef(it.id)))
            .collect();
        let id = self.declare(Op::Variable, Some(ty), operands);
        self.variables.ids.insert(id);
        Held { id, ty }
    }

    fn home(&self, variable: Value<'m>) -> Result<Space> {
        let TypeKind::Pointer(number) = variable.ty().kind() else { return unsupported(variable) };
        self.space_numbered(number).map(|it| if it == Space::Generic { Space::Global } else { it })
    }

    /// The name and the linkage of a symbol that other modules see.
    pub(super) fn linkage(&self, symbol: Value<'m>) -> Result<Option<(String, LinkageType)>> {
        let may_repeat = self.out.options.extensions.allows("SPV_KHR_linkonce_odr");
        let linkage = match symbol.linkage() {
            _ if symbol.is_local() => return Ok(None),
            Linkage::AvailableExternally => LinkageType::Import,
            _ if symbol.is_declaration() => LinkageType::Import,
            Linkage::LinkOnce if may_repeat => LinkageType::LinkOnceODR,
            _ => LinkageType::Export,
        };
        match String::from_utf8(symbol.name_bytes()) {
            Ok(name) if name.is_empty() && linkage != LinkageType::Import => Ok(None),
            Ok(name) if !name.is_empty() => Ok(Some((name, linkage))),
            _ => refuse("a symbol needs a name in UTF-8".into()),
        }
    }

    /// Nothing may name a variable before it is declared, so a cycle goes through an import of it.
    fn stand_in(&mut self, variable: Value<'m>) -> Result<Held> {
        if let Some(known) = self.variables.open[&variable] {
            return Ok(known);
        }
        let (space, byte) = (self.home(variable)?, self.int(8));
        let import = self.add_variable(space, byte, None);
        self.variables.open.insert(variable, Some(import));
        Ok(import)
    }

    fn typed_variable(&mut self, variable: Value<'m>) -> Result<Held> {
        let (space, mut linkage, content) =
            (self.home(variable)?, self.linkage(variable)?, variable.content_type());
        let types = self.recovered().expect("this is a translation");
        if variable.is_thread_local() {
            return refuse("SPIR-V has no thread-local variables".into());
        } else if !is_data(variable) {
            return unsupported(format!("this use of @{}", variable.name()));
        }
        let mut ty = self.lower_content(
            &types,
            types.pointee(types.of(variable)).unwrap_or(types.plain(content)),
        )?;
        let is_imported = linkage.as_ref().is_some_and(|it| it.1 == LinkageType::Import);
        self.variables.open.insert(variable, None);
        let initial = match variable.initializer().filter(|_| !is_imported) {
            Some(blank) if is_blank(blank) => {
                let is_left_out = space == Space::Shared && !blank.is_zero() || !self.has_null(ty);
                (!is_left_out).then(|| self.null(ty))
            }
            Some(value) if self.fits(content) && is_short(value) => {
                Some(self.constantly(|it| it.value_as(value, ty))?)
            }
            Some(value) => Some(self.in_pieces(value)?),
            None => None,
        };
        ty = initial.map_or(ty, |it| it.ty);
        let address = self.add_variable(space, ty, initial);
        if let Some(import) = self.variables.open.remove(&variable).flatten() {
            let local = || (notes::local(&variable.name(), address.id), LinkageType::Export);
            self.link(import.id, &linkage.get_or_insert_with(local).0, LinkageType::Import);
        }
        if let Some((name, linkage)) = linkage {
            self.link(address.id, &name, linkage);
        }
        if content.is_sized() {
            let align =
                if variable.align() == 0 { self.layout.align(content) } else { variable.align() };
            self.align(address.id, align);
        }
        if variable.is_read_only() {
            self.decorate(address.id, Decoration::Constant, None);
        }
        self.name(address.id, &variable.name());
        Ok(address)
    }

    /// The array of words for `size` bytes. It holds whole 32-bit words, which atomics need.
    pub(super) fn storage(&mut self, size: u64, align: u32) -> Word {
        let unit = align.clamp(4, 8);
        let word = self.int(unit * 8);
        self.array(word, size.div_ceil(unit.into()).max(1))
    }

    pub(super) fn align(&mut self, id: Word, align: u32) {
        let least = if self.is_target() { 4 } else { 1 };
        self.decorate(id, Decoration::Alignment, literals(&[align.max(least)]));
    }

    /// The type of [`crate::Primitive::Stack`].
    pub(super) fn stack(&mut self) -> Word {
        let (byte, word) = (self.int(8), self.int(32));
        let size = self.declare(Op::SpecConstant, Some(word), literals(&[STACK_BYTES]).collect());
        self.decorate(size, Decoration::SpecId, literals(&[0]));
        self.array_of(byte, size)
    }

    fn variable_of_words(&mut self, variable: Value<'m>, space: Space) -> Result<Held> {
        let Some(initial) = variable.initializer() else { return unsupported(variable) };
        let align = variable.align().max(self.layout.align(initial.ty()));
        let (ty, initial) = match initial.as_bytes() {
            Some(bytes) => {
                self.words(&bytes, align.clamp(4, 8) as usize).map(|it| (it.ty, Some(it)))?
            }
            None if is_blank(initial) => {
                let ty = self.storage(self.layout.size(initial.ty()), align);
                (ty, (space != Space::Shared).then(|| self.null(ty)))
            }
            None => return unsupported(variable),
        };
        let address = self.add_variable(space, ty, initial);
        self.align(address.id, align);
        if space == Space::Constant {
            self.decorate(address.id, Decoration::Constant, None);
        }
        self.name(address.id, &format!("v{}.{}", address.id, variable.name()));
        Ok(address)
    }

    fn words(&mut self, bytes: &[u8], unit: usize) -> Result<Held> {
        let number =
            |chunk: &[u8]| chunk.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
        let mut words: Vec<_> = bytes.chunks(unit).map(number).collect();
        if words.len() > ROW {
            words.resize(words.len().next_multiple_of(ROW), 0);
        }
        let word = self.int(unit as u32 * 8);
        let mut members: Vec<_> = words.into_iter().map(|it| self.bits(word, it)).collect();
        for length in [members.len().min(ROW), members.len() / ROW] {
            if length > 1 || members[0].ty == word {
                let ty = self.array(members[0].ty, length as u64);
                members = members
                    .chunks(length)
                    .map(|row| self.composite(ty, row))
                    .collect::<Result<_>>()?;
            }
        }
        Ok(members[0])
    }

    /// Loads the whole of a builtin variable.
    pub(super) fn load_builtin(&mut self, which: BuiltIn, holds: Holds) -> Held {
        let (bits, lanes) = match holds {
            Holds::Sizes(_) => (self.size_bits, 3),
            Holds::Size => (self.size_bits, 1),
            Holds::Uint => (32, 1),
            Holds::Mask => (32, 4),
        };
        let lane = self.int(bits);
        let ty = self.vector(lane, lanes);
        let address = self.variables.builtins.get(&which).copied().unwrap_or_else(|| {
            let (address, name) =
                (self.add_variable(Space::Input, ty, None), format!("__spirv_BuiltIn{which:?}"));
            if holds == Holds::Mask {
                self.require(Capability::GroupNonUniformBallot);
            }
            self.decorate(address.id, Decoration::BuiltIn, Some(which.into()));
            self.decorate(address.id, Decoration::Constant, None);
            self.name(address.id, &name);
            self.variables.builtins.insert(which, address);
            address
        });
        self.apply(Op::Load, ty, &[address])
    }
}
