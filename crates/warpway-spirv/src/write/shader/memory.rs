//! A shader's loads, stores and atomics, and its inputs.

use rspirv::spirv::{BuiltIn, Capability, Decoration, Op, Word};
use warpway_llvm::graph::reverse_postorder;
use warpway_llvm::{Opcode, Ordering, TypeKind, Value};

use super::body::Body;
use super::{Result, Shader, ShaderCall, add, bits_of};

/// LLVM's address spaces. Any other is private memory.
pub(super) const GLOBAL: u32 = 1;
const SHARED: u32 = 3;

/// SPIR-V's storage classes.
pub(super) const INPUT: Word = 1;
const WORKGROUP: Word = 4;
const PRIVATE: Word = 6;
pub(super) const FUNCTION: Word = 7;
const PUSH_CONSTANT: Word = 9;
const BUFFER: Word = 5349;
/// Stands for a buffer that nothing writes.
const READ_ONLY: Word = 0;

/// Its scopes. A queue family is the widest that needs no further feature, and holds all of a launch.
const GROUP: Word = 2;
const QUEUE_FAMILY: Word = 5;

/// The bits of a memory access.
const VOLATILE: Word = 0x1;
const ALIGNED: Word = 0x2;
const NON_PRIVATE: Word = 0x20;

/// Those of the semantics, which order both buffers and shared memory.
fn semantics(acquires: bool, releases: bool) -> Word {
    const BOTH_MEMORIES: Word = 0x140;
    const AVAILABLE: Word = 0x2000;
    const VISIBLE: Word = 0x4000;
    match (acquires, releases) {
        (false, false) => 0,
        (true, false) => BOTH_MEMORIES | 0x2 | VISIBLE,
        (false, true) => BOTH_MEMORIES | 0x4 | AVAILABLE,
        (true, true) => BOTH_MEMORIES | 0x8 | AVAILABLE | VISIBLE,
    }
}

impl Shader<'_> {
    /// A variable of the module, whose type `ty` makes if it is new.
    pub(super) fn global(
        &mut self,
        storage: Word,
        builtin: Option<BuiltIn>,
        ty: impl FnOnce(&mut Self) -> Word,
    ) -> Word {
        let key = (storage, builtin.map_or(0, |it| it as Word));
        if let Some(&(_, id)) = self.globals.iter().find(|global| global.0 == key) {
            return id;
        }
        let ty = ty(self);
        let (pointer, id) = (self.pointer(storage, ty), self.id());
        add(&mut self.declarations, Op::Variable, &[pointer, id, storage]);
        builtin.inspect(|&builtin| self.decorate(id, Decoration::BuiltIn, &[builtin as Word]));
        self.globals.push((key, id));
        id
    }

    /// The type of a pointer to a struct of one `ty`, which is how a driver is told that nothing writes it. It can then
    /// use its quickest loads, also after a barrier.
    fn read_only_block(&mut self, ty: Word) -> Word {
        let key = vec![Decoration::NonWritable as Word, Word::MAX, ty];
        let block = self.declared.get(&key).copied().unwrap_or_else(|| {
            let block = self.id();
            add(&mut self.declarations, Op::TypeStruct, &[block, ty]);
            self.decorate(block, Decoration::Block, &[]);
            for decoration in [
                &[Decoration::Offset as Word, 0][..],
                &[Decoration::NonWritable as Word],
                &[Decoration::Restrict as Word],
            ] {
                add(&mut self.decorations, Op::MemberDecorate, &[&[block, 0], decoration].concat());
            }
            block
        });
        self.declared.insert(key, block);
        self.pointer(BUFFER, block)
    }

    fn push_constants(&mut self) -> Word {
        self.global(PUSH_CONSTANT, None, |shader| {
            let (word, len) = (shader.int(32), shader.word(shader.plan.pushed / 4 + 2));
            // Only these two may have a layout, so they are not shared with other uses.
            let [array, block] = [(); 2].map(|()| shader.id());
            add(&mut shader.declarations, Op::TypeArray, &[array, word, len]);
            add(&mut shader.declarations, Op::TypeStruct, &[block, array]);
            shader.decorate(array, Decoration::ArrayStride, &[4]);
            shader.decorate(block, Decoration::Block, &[]);
            add(
                &mut shader.decorations,
                Op::MemberDecorate,
                &[block, 0, Decoration::Offset as Word, 0],
            );
            block
        })
    }
}

impl<'m> Body<'_, 'm> {
    pub(super) fn position(&mut self, builtin: BuiltIn, axis: u32) -> Word {
        let word = self.shader.int(32);
        let vector = self.shader.declare(Op::TypeVector, None, &[word, 3]);
        let variable = self.shader.global(INPUT, Some(builtin), |_| vector);
        let all = self.make(Op::Load, vector, &[variable]);
        self.make(Op::CompositeExtract, word, &[all, axis])
    }

    /// 32 or 64 bits of the arguments.
    pub(super) fn argument(&mut self, offset: u32, bits: u32) -> Word {
        let (ty, pushed) = (self.shader.int(bits), self.shader.plan.pushed);
        if offset + bits / 8 <= pushed {
            return self.pushed(offset, bits);
        }
        let (long, distance) = (self.shader.int(64), self.shader.number(64, offset.into()));
        let (start, pointer) = (self.pushed(pushed, 64), self.shader.pointer(BUFFER, ty));
        let address = self.make(Op::IAdd, long, &[start, distance]);
        let address = self.make(Op::ConvertUToPtr, pointer, &[address]);
        self.make(Op::Load, ty, &[address, ALIGNED, bits / 8])
    }

    fn pushed(&mut self, offset: u32, bits: u32) -> Word {
        let (word, block, zero) =
            (self.shader.int(32), self.shader.push_constants(), self.shader.word(0));
        let pointer = self.shader.pointer(PUSH_CONSTANT, word);
        let words = Vec::from_iter((0..bits / 32).map(|part| {
            let index = self.shader.word(offset / 4 + part);
            let address = self.make(Op::AccessChain, pointer, &[block, zero, index]);
            self.make(Op::Load, word, &[address])
        }));
        if let [only] = words[..] {
            return only;
        }
        let (pair, long) =
            (self.shader.declare(Op::TypeVector, None, &[word, 2]), self.shader.int(64));
        let both = self.make(Op::CompositeConstruct, pair, &words);
        self.make(Op::Bitcast, long, &[both])
    }

    pub(super) fn barrier(&mut self) {
        let (scope, semantics) = (self.shader.word(GROUP), self.shader.word(semantics(true, true)));
        self.add(Op::ControlBarrier, &[scope, scope, semantics]);
    }

    /// SPIR-V's pointer to the element at `index` from `base`.
    pub(super) fn element(&mut self, base: Value<'m>, mut index: Word) -> Word {
        let (plan, word) = (self.shader.plan, self.shader.int(32));
        let is_shared = base.ty().kind() == TypeKind::Pointer(SHARED);
        let (storage, unit, number, size) = if is_shared {
            (WORKGROUP, plan.shared_unit, 3, plan.sizes[1])
        } else {
            (PRIVATE, 4, 4, plan.sizes[0])
        };
        let ty = self.shader.int(8 * unit);
        if let Some(&array) = self.arrays.get(&base) {
            let pointer = self.shader.pointer(FUNCTION, ty);
            return self.make(Op::AccessChain, pointer, &[array, index]);
        }
        let array = self.shader.global(storage, None, |shader| {
            let len = shader.specialised(number, size.div_ceil(unit).max(1));
            shader.declare(Op::TypeArray, None, &[ty, len])
        });
        if let Some(&offset @ 1..) = plan.offsets.get(&base) {
            let first = self.shader.word(offset / unit);
            index = self.make(Op::IAdd, word, &[index, first]);
        }
        let pointer = self.shader.pointer(storage, ty);
        self.make(Op::AccessChain, pointer, &[array, index])
    }

    /// Whether every way to `address` starts at a [`ShaderCall::ReadOnlyArgument`].
    fn is_read_only(&self, address: Value<'m>) -> bool {
        let sources = |it: Value<'m>| match it.opcode() {
            Some(Opcode::GetElementPtr | Opcode::Freeze | Opcode::Phi | Opcode::Select) => {
                Vec::from_iter(it.operands().filter(|it| it.ty().is_pointer()))
            }
            _ => Vec::new(),
        };
        let is_start = |it: Value<'m>| {
            it.is_call()
                && matches!(
                    (self.shader.plan.call)(it.callee()),
                    Some(ShaderCall::ReadOnlyArgument)
                )
        };
        reverse_postorder(address, sources)
            .into_iter()
            .all(|it| !sources(it).is_empty() || is_start(it))
    }

    /// SPIR-V's pointer to a `ty` at `address`, and its storage class.
    fn address(
        &mut self,
        address: Value<'m>,
        ty: Word,
        bits: u32,
        [loads, is_plain]: [bool; 2],
    ) -> Result<(Word, Word)> {
        let id = self.value(address)?;
        match (address.ty().kind(), bits) {
            (TypeKind::Pointer(GLOBAL), 8) => {
                self.shader.require(Capability::StorageBuffer8BitAccess)
            }
            (TypeKind::Pointer(GLOBAL), 16) => {
                self.shader.require(Capability::StorageBuffer16BitAccess)
            }
            (TypeKind::Pointer(GLOBAL), _) => {}
            (TypeKind::Pointer(SHARED), _) => return Ok((id, WORKGROUP)),
            _ => return Ok((id, PRIVATE)),
        }
        let (pointer, id) =
            (self.shader.pointer(BUFFER, ty), if loads { self.hide_address(id) } else { id });
        if loads && is_plain && self.is_read_only(address) {
            let (block, first) = (self.shader.read_only_block(ty), self.shader.word(0));
            let whole = self.make(Op::ConvertUToPtr, block, &[id]);
            return Ok((self.make(Op::AccessChain, pointer, &[whole, first]), READ_ONLY));
        }
        Ok((self.make(Op::ConvertUToPtr, pointer, &[id]), BUFFER))
    }

    /// A load, a store, an atomic or a fence.
    pub(super) fn access(&mut self, access: Value<'m>) -> Result<Option<Word>> {
        use Ordering::{AcqRel, Acquire, NotAtomic, Release, SeqCst};
        let (ordering, is_store) = (access.ordering(), access.is(Opcode::Store));
        let acquires = matches!(ordering, Acquire | AcqRel | SeqCst) && !is_store;
        let releases = matches!(ordering, Release | AcqRel | SeqCst) && !access.is(Opcode::Load);
        let (widest, fence) =
            (self.shader.word(QUEUE_FAMILY), self.shader.word(semantics(true, true)));
        // Vulkan has no single order of all atomics, but a full fence before each is what hardware needs for one.
        if access.is(Opcode::Fence) || ordering == SeqCst {
            self.add(Op::MemoryBarrier, &[widest, fence]);
        }
        if access.is(Opcode::Fence) {
            return Ok(None);
        }
        let content =
            if access.is(Opcode::Load) { access } else { access.operand(u32::from(!is_store)) };
        let (ty, bits) = (self.shader.ty(content.ty())?, bits_of(content.ty()));
        let (address, storage) = self.address(
            access.operand(is_store.into()),
            ty,
            bits,
            [access.is(Opcode::Load), ordering == NotAtomic && !access.is_volatile()],
        )?;
        if ordering == NotAtomic {
            let volatile = if access.is_volatile() && storage != PRIVATE { VOLATILE } else { 0 };
            let how = match storage {
                BUFFER => vec![volatile | ALIGNED | NON_PRIVATE, access.align()],
                READ_ONLY => vec![ALIGNED, access.align()],
                WORKGROUP => vec![volatile | NON_PRIVATE],
                _ => Vec::new(),
            };
            if !is_store {
                return Ok(Some(self.make(Op::Load, ty, &[vec![address], how].concat())));
            }
            let value = self.value(content)?;
            self.add(Op::Store, &[vec![address, value], how].concat());
            return Ok(None);
        }
        if bits == 64 {
            self.shader.require(Capability::Int64Atomics);
            self.shader.features.insert(if storage == WORKGROUP {
                "shared-atomics64"
            } else {
                "atomics64"
            });
        }
        let scope = if storage == WORKGROUP { self.shader.word(GROUP) } else { widest };
        let how = [address, scope, self.shader.word(semantics(acquires, releases))];
        if access.is(Opcode::Load) {
            return Ok(Some(self.make(Op::AtomicLoad, ty, &how)));
        }
        let value = self.value(content)?;
        let op = match access.opcode() {
            Some(Opcode::Store) => {
                self.add(Op::AtomicStore, &[&how[..], &[value]].concat());
                return Ok(None);
            }
            Some(Opcode::CmpXchg) => {
                let acquires =
                    acquires || matches!(access.exchange_orderings()[1], Acquire | SeqCst);
                let [success, failure] = [releases, false]
                    .map(|releases| self.shader.word(semantics(acquires, releases)));
                let (new, bool, pair) = (
                    self.value(access.operand(2))?,
                    self.shader.bool(),
                    self.shader.ty(access.ty())?,
                );
                let old = self.make(
                    Op::AtomicCompareExchange,
                    ty,
                    &[address, scope, success, failure, new, value],
                );
                let is_swapped = self.make(Op::IEqual, bool, &[old, value]);
                return Ok(Some(self.make(Op::CompositeConstruct, pair, &[old, is_swapped])));
            }
            _ => crate::write::atomics::integer_update(access)?,
        };
        Ok(Some(self.make(op, ty, &[&how[..], &[value]].concat())))
    }
}
