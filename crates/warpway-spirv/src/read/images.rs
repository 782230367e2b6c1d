//! Images and samplers, as calls of OpenCL C's functions.

use rspirv::spirv::{ImageOperands, Op};

use super::Reader;
use super::calls::Argument;
use super::decode::Instruction;
use super::error::{Result, invalid};
use super::types::{Kind, Type};
use super::values::{Lazy, Value};
use crate::handle::{Handle, Image};

fn image_of(value: &Value) -> Result<Image> {
    match value.ty.handle() {
        Some(Handle::Image(image)) => Ok(image),
        _ => invalid(format!("`{}` is not an image", value.ty)),
    }
}

impl<'a> Reader<'a> {
    pub(super) fn sampler(&mut self, bits: u32) -> Result<Value> {
        let ty = self.handle_type(Handle::Sampler)?;
        self.call_symbol("__translate_sampler_initializer", &ty, &[Value::word(bits)])
    }

    /// Nothing, if the instruction is another or OpenCL C has no function for its operands.
    pub(super) fn image(&mut self, it: Instruction<'a>, ty: &Type) -> Result<Option<Value>> {
        match it.op {
            Op::SampledImage => {
                let [image, sampler] = self.first(it)?;
                let (image, sampler) =
                    (image.expect(ty.member(0)?)?, sampler.expect(ty.member(1)?)?);
                Ok(Some(Value::lazy(ty, Lazy::SampledImage(image, sampler))))
            }
            Op::Image => Ok(self.unsample(it.word(0)?)?.into_iter().next()),
            Op::ImageSampleExplicitLod => {
                let source = self.unsample(it.word(0)?)?;
                self.texel(it, source, None, ty)
            }
            Op::ImageRead | Op::ImageFetch => {
                self.first(it).and_then(|[image]| self.texel(it, vec![image], None, ty))
            }
            Op::ImageWrite => self
                .first(it)
                .and_then(|[image, _, texel]| self.texel(it, vec![image], Some(texel), ty)),
            Op::ImageQuerySizeLod if self.operand(it.word(1)?)?.as_bits() != Some(0) => Ok(None),
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                self.first(it).and_then(|[image]| self.size(image, ty))
            }
            _ => Ok(None),
        }
    }

    /// The image and the sampler.
    fn unsample(&mut self, id: u32) -> Result<Vec<Value>> {
        let sampled = self.operand(id)?;
        match sampled.as_lazy() {
            Some(Lazy::SampledImage(image, sampler)) => Ok(vec![image.clone(), sampler.clone()]),
            _ if matches!(sampled.ty.kind, Kind::Struct { .. }) && sampled.ty.count()? == 2 => {
                self.members(&sampled)
            }
            _ => invalid("the operand is not a sampled image"),
        }
    }

    /// Reads a texel, or writes one. `source` is the image, and the sampler if there is one.
    fn texel(
        &mut self,
        it: Instruction<'a>,
        source: Vec<Value>,
        written: Option<Value>,
        ty: &Type,
    ) -> Result<Option<Value>> {
        let (image, rest) = (image_of(&source[0])?, it.from(2 + usize::from(written.is_some())));
        let mask = ImageOperands::from_bits_retain(rest.first().copied().unwrap_or(0));
        let hints =
            ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND | ImageOperands::NONTEMPORAL;
        if !(hints | ImageOperands::LOD | ImageOperands::GRAD | ImageOperands::SAMPLE)
            .contains(mask)
        {
            return Ok(None);
        }
        let mut details = self.values(rest.get(1..).unwrap_or_default())?;
        if mask.contains(ImageOperands::LOD) && details.first().and_then(Value::as_bits) == Some(0)
        {
            details.remove(0);
        }
        let signed = !mask.contains(ImageOperands::ZERO_EXTEND);
        let texel = written.as_ref().map_or(ty, |it| &it.ty).clone();
        let suffix = match texel.scalar().kind {
            Kind::Float(16) => "h",
            Kind::Float(32) => "f",
            Kind::Int(32) if signed => "i",
            Kind::Int(32) => "ui",
            _ => return Ok(None),
        };
        let count = image.dimensions() + u32::from(image.is_arrayed());
        let place = self.value(it.word(1)?)?;
        let place = self.with_lanes(&place, count.next_power_of_two())?;
        let lanes = if image.is_depth() { 1 } else { 4 };
        let mut arguments: Vec<Argument> = source
            .into_iter()
            .chain([place])
            .chain(details)
            .map(|it| self.typed(it, true))
            .collect();
        if let Some(written) = written {
            let written = self.with_lanes(&written, lanes)?;
            arguments.push(self.typed(written, signed));
            return self.call_opencl(&format!("write_image{suffix}"), ty, &arguments);
        }
        let read = self.call_opencl(
            &format!("read_image{suffix}"),
            &texel.scalar().vector(lanes),
            &arguments,
        )?;
        read.map(|it| self.with_lanes(&it, ty.lanes())).transpose()
    }

    /// Drops lanes, or adds zeros.
    fn with_lanes(&mut self, value: &Value, count: u32) -> Result<Value> {
        if value.ty.bits().is_none() {
            return invalid(format!("`{}` is not a number or a vector", value.ty));
        } else if value.ty.lanes() == count {
            return Ok(value.clone());
        }
        let mut lanes = self.members(value)?;
        lanes.resize(count as usize, Value::zero(value.ty.scalar()));
        self.compose(&value.ty.scalar().vector(count), lanes)
    }

    fn size(&mut self, image: Value, ty: &Type) -> Result<Option<Value>> {
        let (kind, arguments) = (image_of(&image)?, [self.typed(image, true)]);
        let sides = ["width", "height", "depth"].into_iter().take(kind.dimensions() as usize);
        let layers = kind.is_arrayed().then(|| ("array_size", self.size_type()));
        let mut lanes = Vec::new();
        for (name, result) in
            sides.map(|it| (it, Type::int(32))).chain(layers).take(ty.lanes() as usize)
        {
            let Some(size) = self.call_opencl(&format!("get_image_{name}"), &result, &arguments)?
            else {
                return Ok(None);
            };
            lanes.push(self.resize(&size, ty.scalar(), false)?);
        }
        lanes.resize(ty.lanes() as usize, Value::zero(ty.scalar()));
        self.compose(ty, lanes).map(Some)
    }
}
