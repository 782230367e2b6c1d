//! OpenCL C's functions on images.

use std::collections::HashSet;

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, ImageOperands, Op, Word};
use warpway_llvm::{TypeKind, Value};
use warpway_typed::mangle::demangle;

use super::builtins::Call;
use super::module::ids;
use super::types::Kind;
use super::{Held, Result, Writer, refuse};
use crate::grammar::Operation;
use crate::handle::{Handle, Image};

/// The hints that SPIR-V has from 1.4.
const EXTENSIONS: ImageOperands = ImageOperands::SIGN_EXTEND.union(ImageOperands::ZERO_EXTEND);

/// OpenCL's extension for mipmaps has a level there, but SPIR-V itself forbids it.
const NO_LEVEL: &str = "SPIR-V has a level of detail only for reading an image through a sampler";

/// Whether a parameter is an `i32` that reaches a builtin as a sampler, as in SPIR 1.2.
pub(super) fn is_old_sampler(parameter: Value<'_>) -> bool {
    let (mut pending, mut seen) = (vec![parameter], HashSet::new());
    while let Some(value) = pending.pop().filter(|it| it.ty().kind() == TypeKind::Int(32)) {
        for call in value.users().into_iter().filter(|it| it.is_call() && seen.insert((*it, value)))
        {
            let Some(callee) =
                call.called_function().filter(|it| it.content_type() == call.call_signature())
            else {
                continue;
            };
            let types = demangle(&callee.name()).map(|it| it.1).unwrap_or_default();
            for (index, _) in call.arguments().into_iter().enumerate().filter(|it| it.1 == value) {
                if types.get(index).and_then(Handle::of_parameter) == Some(Handle::Sampler) {
                    return true;
                }
                pending.extend(callee.parameters().get(index));
            }
        }
    }
    false
}

impl<'m> Writer<'m> {
    /// An argument that a mangled name calls a `handle`. Its own type may know more.
    pub(super) fn handle_argument(&mut self, argument: Value<'m>, handle: Handle) -> Result<Held> {
        let own = if argument.is_constant() {
            self.preferred(argument)?
        } else {
            self.held(argument)?.ty
        };
        let ty = if matches!(self.kind(own), Kind::Handle(_)) { own } else { self.handle(handle) };
        self.value_as(argument, ty)
    }

    fn image_argument(&mut self, call: &Call<'_, 'm>) -> Result<Option<(Held, Image)>> {
        let (Some(&first), Some(handle)) =
            (call.arguments.first(), call.types.first().and_then(Handle::of_parameter))
        else {
            return Ok(None);
        };
        let held = self.handle_argument(first, handle)?;
        Ok(match *self.kind(held.ty) {
            Kind::Handle(Handle::Image(image) | Handle::SampledImage(image)) => Some((held, image)),
            _ => None,
        })
    }

    /// The type that `OpSampledImage` or `OpImage` gives.
    pub(super) fn image_result(&mut self, op: Op, call: &Call<'_, 'm>, own: Word) -> Result<Word> {
        let kind = if op == Op::Image { Handle::Image } else { Handle::SampledImage };
        match self.image_argument(call)? {
            Some((_, image)) => Ok(self.handle(kind(image))),
            None if matches!(self.kind(own), Kind::Handle(_)) => Ok(own),
            None => refuse(format!("nothing says what kind of image `{}` takes", call.name)),
        }
    }

    pub(super) fn note_image_operands(
        &mut self,
        op: Op,
        operation: Operation,
        operands: &[Operand],
    ) {
        let is_mask = |it: &rspirv::grammar::LogicalOperand| {
            it.kind == rspirv::grammar::OperandKind::ImageOperands
        };
        let Some(&Operand::LiteralBit32(bits)) =
            operation.operands().iter().position(is_mask).and_then(|it| operands.get(it))
        else {
            return;
        };
        let mask = ImageOperands::from_bits_retain(bits);
        if mask.intersects(EXTENSIONS) {
            self.require_version(4, "the sign of a texel");
        }
        if mask.contains(ImageOperands::NONTEMPORAL) {
            self.require_version(6, "a nontemporal texel");
        }
        if mask.contains(ImageOperands::LOD) && op != Op::ImageSampleExplicitLod {
            self.out.refusal.get_or_insert(NO_LEVEL.into());
        }
    }

    /// Nothing, if the function is none of these.
    pub(super) fn image(&mut self, call: &Call<'_, 'm>) -> Result<Option<Held>> {
        let Some((verb, rest)) = call.name.split_once("_image") else { return Ok(None) };
        let is_texel = matches!(rest, "f" | "h" | "i" | "ui");
        let Some((held, image)) = self.image_argument(call)? else { return Ok(None) };
        match (verb, rest, call.arguments.len()) {
            ("read", _, 2..=5) | ("write", _, 3..=4) if is_texel => self.texel(call, held, image),
            ("get", "_width" | "_height" | "_depth" | "_dim" | "_array_size", 1) => {
                self.size(call, held, image)
            }
            _ => Ok(None),
        }
    }

    fn texel(
        &mut self,
        call: &Call<'_, 'm>,
        mut source: Held,
        image: Image,
    ) -> Result<Option<Held>> {
        let (own, mut rest) = (self.ty(call.value.ty())?, &call.arguments[1..]);
        let (is_write, has_sampler) = (
            call.name.starts_with('w'),
            call.types.get(1).and_then(Handle::of_parameter) == Some(Handle::Sampler),
        );
        if has_sampler && rest.len() > 1 {
            let (sampler, ty) =
                (self.handle(Handle::Sampler), self.handle(Handle::SampledImage(image)));
            let parts = [source, self.value_as(rest[0], sampler)?];
            (source, rest) = (self.apply(Op::SampledImage, ty, &parts), &rest[1..]);
        }
        let mut details = self.all_held(rest.iter().copied())?;
        let place = details.remove(0);
        let written = details.pop_if(|_| is_write);
        let mut mask = match details.len() {
            0 => ImageOperands::NONE,
            1 if image.is_multisampled() => ImageOperands::SAMPLE,
            1 if has_sampler => ImageOperands::LOD,
            // The first level is the one that is used without being named.
            1 if rest[1].is_zero() => {
                details.clear();
                ImageOperands::NONE
            }
            1 => return refuse(NO_LEVEL.into()),
            2 if has_sampler => ImageOperands::GRAD,
            _ => return Ok(None),
        };
        if mask.intersects(ImageOperands::LOD | ImageOperands::GRAD) {
            self.require(Capability::ImageMipmap);
        } else if has_sampler {
            let float = self.float(32);
            (mask, details) = (ImageOperands::LOD, vec![self.bits(float, 0)]);
        }
        // Without this a consumer takes the texel for signed.
        if call.name.ends_with("ui") && self.out.options.max_version.0 >= 4 {
            self.require_version(4, "the sign of a texel");
            mask |= ImageOperands::ZERO_EXTEND;
        }
        let mut operands = ids(&[source.id, place.id]);
        operands.extend(written.map(|it| Operand::IdRef(it.id)));
        operands.extend((!mask.is_empty()).then(|| mask.into()));
        operands.extend(details.iter().map(|it| Operand::IdRef(it.id)));
        let op = match () {
            _ if is_write => Op::ImageWrite,
            _ if has_sampler => Op::ImageSampleExplicitLod,
            _ => Op::ImageRead,
        };
        let ty = if has_sampler { self.vector(self.lanes(own).0, 4) } else { own };
        let texel = self.perform(Operation::Core(op), ty, own, operands)?;
        Ok(Some(if ty == own { texel } else { self.extract(texel, 0) }))
    }

    fn size(&mut self, call: &Call<'_, 'm>, held: Held, image: Image) -> Result<Option<Held>> {
        let (own, sides) = (self.ty(call.value.ty())?, image.dimensions());
        let ((lane, wanted), count) = (self.lanes(own), sides + u32::from(image.is_arrayed()));
        let first = match &call.name["get_image_".len()..] {
            "height" => 1,
            "depth" => 2,
            "array_size" => sides,
            _ => 0,
        };
        if first >= count {
            return Ok(None);
        }
        let (ty, level) = (self.vector(lane, count), self.word(0));
        let all = match image.0[0] == 5 || image.is_multisampled() {
            true => self.apply(Op::ImageQuerySize, ty, &[held]),
            false => self.apply(Op::ImageQuerySizeLod, ty, &[held, level]),
        };
        let side = |index| match index {
            _ if count == 1 => all,
            _ if index < sides || wanted == 1 => self.extract(all, index),
            _ => self.null(lane),
        };
        let lanes: Vec<_> = (first..first + wanted).map(side).collect();
        Ok(Some(if wanted == 1 { lanes[0] } else { self.compose(own, &lanes) }))
    }
}
