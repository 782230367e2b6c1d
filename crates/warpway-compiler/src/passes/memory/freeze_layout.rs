//! Spells out the sizes and offsets that would change with the data layout, so that the caller can
//! change it. Buffers and captured values keep the host's layout on every device.
//!
//! ```text
//! before:  %field = getelementptr { i8, i256 }, ptr %p, i64 0, i32 1      ; i256 aligned to 16
//! after:   %field = getelementptr i8, ptr %p, i64 16
//! ```

use warpway_llvm::{
    Attribute, Builder, Layout, Linkage, Module, Opcode, Place, Type, TypeKind, Value, ValueKind,
};

use crate::analysis::addresses::offset_terms;
use crate::analysis::graph::reachable_from;
use crate::ir::{Arithmetic, remake_variable};
use crate::{Error, Result};

pub(crate) fn freeze_layout(module: &Module, new: &Layout) -> Result<()> {
    let layouts = Layouts { old: module.layout(), new };
    for variable in module.variables() {
        layouts.freeze_variable(variable);
    }
    for function in module.functions() {
        layouts.freeze_byval(function, function.parameters().len());
    }
    for instruction in module.instructions() {
        layouts.freeze_instruction(instruction);
    }
    // The optimiser spells constant addresses as byte offsets, so only raw input can have this.
    let parts = |it: Value<'_>| it.is_constant() && !it.is_symbol();
    let roots =
        module.instructions().into_iter().chain(module.variables()).flat_map(Value::operands);
    let constants =
        reachable_from(roots.filter(|&it| parts(it)), |it| it.operands().filter(|&it| parts(it)));
    match constants
        .into_iter()
        .find(|it| it.is(Opcode::GetElementPtr) && layouts.differ(it.indexed_type()))
    {
        Some(address) => {
            Err(Error::Input(format!("the constant `{address}` depends on the host's data layout")))
        }
        None => Ok(()),
    }
}

struct Layouts<'a> {
    old: Layout,
    new: &'a Layout,
}

impl Layouts<'_> {
    /// Whether `ty` changes its size, or anything within it its place.
    fn differ(&self, ty: Type<'_>) -> bool {
        ty.is_sized()
            && ty.any(&|ty| {
                let moved = |field| self.old.offset(ty, field) != self.new.offset(ty, field);
                self.old.size(ty) != self.new.size(ty)
                    || ty.kind() == TypeKind::Struct && (0..ty.len() as u32).any(moved)
            })
    }

    fn is_shifting_aggregate(&self, ty: Type<'_>) -> bool {
        matches!(ty.kind(), TypeKind::Struct | TypeKind::Array) && self.differ(ty)
    }

    fn freeze_variable(&self, variable: Value<'_>) {
        let ty = variable.content_type();
        let Some(value) =
            variable.initializer().filter(|_| variable.linkage() != Linkage::Appending)
        else {
            return;
        };
        if variable.align() == 0 {
            variable.set_align(self.old.align(ty));
        }
        if self.is_shifting_aggregate(ty) {
            variable.replace_uses(remake_variable(variable, Some(self.padded(value)), None));
        }
    }

    /// A packed constant with each member at its old offset.
    fn padded<'m>(&self, value: Value<'m>) -> Value<'m> {
        let (module, ty) = (value.module(), value.ty());
        if value.is_zero() || value.kind() == ValueKind::Undefined {
            return module.bytes(self.old.size(ty)).zero();
        }
        if !self.is_shifting_aggregate(ty) {
            return value;
        }
        let (mut fields, mut end) = (Vec::new(), 0);
        for index in 0..ty.len() as u32 {
            let member = self.padded(value.member(index).expect("it is in range"));
            let offset = self.old.offset(ty, index);
            fields.extend([module.bytes(offset.saturating_sub(end)).zero(), member]);
            end = offset.max(end) + self.new.size(member.ty());
        }
        fields.push(module.bytes(self.old.size(ty).saturating_sub(end)).zero());
        module.const_packed(&fields)
    }

    fn freeze_byval(&self, holder: Value<'_>, parameters: usize) {
        for place in (0..parameters as u32).map(Place::Parameter) {
            if let Some(ty) = holder.byval_type(place).filter(|&ty| self.differ(ty)) {
                let align = holder.align_attribute(place).unwrap_or(self.old.align(ty).into());
                holder.add_attribute(place, Attribute::Number("align", align));
                let bytes = holder.module().bytes(self.old.size(ty));
                holder.add_attribute(place, Attribute::Typed("byval", bytes));
            }
        }
    }

    fn freeze_instruction(&self, instruction: Value<'_>) {
        let (module, builder) = (instruction.module(), || Builder::before(instruction));
        match instruction.opcode() {
            Some(Opcode::Call) => self.freeze_byval(instruction, instruction.arguments().len()),
            Some(Opcode::Alloca) if self.differ(instruction.allocated_type()) => {
                let ty = module.bytes(self.old.size(instruction.allocated_type()));
                let slot = builder().alloca(ty, instruction.align());
                slot.set_operand(0, instruction.operand(0));
                instruction.replace_with(slot);
            }
            Some(Opcode::GetElementPtr)
                if self.differ(instruction.indexed_type()) && instruction.ty().is_pointer() =>
            {
                let (builder, (constant, terms)) =
                    (builder(), offset_terms(&self.old, instruction));
                let start = builder.offset(instruction.operand(0), constant as u64);
                instruction.replace_with(terms.into_iter().fold(
                    start,
                    |address, (index, stride)| {
                        let index = builder.resize(index, module.int(64), true);
                        builder.offset_by(address, builder.mul(index, module.i64(stride)))
                    },
                ));
            }
            Some(Opcode::Load) if self.is_shifting_aggregate(instruction.ty()) => {
                let loaded = self.load(&builder(), instruction.ty(), instruction.operand(0));
                instruction.replace_with(loaded);
            }
            Some(Opcode::Store) if self.is_shifting_aggregate(instruction.operand(0).ty()) => {
                self.store(&builder(), instruction.operand(0), instruction.operand(1));
                instruction.erase();
            }
            _ => {}
        }
    }

    fn load<'m>(&self, builder: &Builder<'m>, ty: Type<'m>, address: Value<'m>) -> Value<'m> {
        if !self.is_shifting_aggregate(ty) {
            return builder.load(ty, address, 1);
        }
        let member = |index| {
            let address = builder.offset(address, self.old.offset(ty, index));
            self.load(builder, ty.member(index), address)
        };
        builder.compose(ty, (0..ty.len() as u32).map(member))
    }

    fn store<'m>(&self, builder: &Builder<'m>, value: Value<'m>, address: Value<'m>) {
        if !self.is_shifting_aggregate(value.ty()) {
            builder.store(value, address, 1);
            return;
        }
        for index in 0..value.ty().len() as u32 {
            let (member, offset) =
                (builder.extract(value, index), self.old.offset(value.ty(), index));
            self.store(builder, member, builder.offset(address, offset));
        }
    }
}
