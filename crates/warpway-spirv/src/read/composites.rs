//! The instructions that make and take apart vectors, matrices, arrays and structs.

use rspirv::spirv::Op;

use super::Reader;
use super::build::emit;
use super::decode::Instruction;
use super::error::{Result, invalid};
use super::text::list;
use super::types::{Kind, Type};
use super::values::Value;

impl<'a> Reader<'a> {
    /// The result of such an instruction, unless it is another.
    pub(super) fn composite(&mut self, it: Instruction<'a>, ty: &Type) -> Result<Option<Value>> {
        let value = match it.op {
            Op::CopyObject => self.operand(it.word(0)?),
            Op::CopyLogical => self.first(it).and_then(|[it]| self.copy_logically(it, ty)),
            Op::CompositeConstruct => {
                let mut members = Vec::new();
                for part in self.values(it.words)? {
                    members.extend(if ty.lanes() > 1 { self.members(&part)? } else { vec![part] });
                }
                self.compose(ty, members)
            }
            Op::CompositeExtract => {
                let [whole] = self.first(it)?;
                it.from(1).iter().try_fold(whole, |whole, &index| self.extract(&whole, index))
            }
            Op::CompositeInsert => {
                self.first(it).and_then(|[part, whole]| self.insert_at(whole, it.from(2), part))
            }
            Op::VectorShuffle => {
                self.first(it).and_then(|[left, right]| self.shuffle(left, right, it.from(2), ty))
            }
            Op::VectorExtractDynamic => {
                let [vector, index] = self.first(it)?;
                emit!(self, vector.ty.scalar(), "extractelement {vector}, {index}")
            }
            Op::VectorInsertDynamic => {
                let [vector, lane, index] = self.first(it)?;
                emit!(self, &vector.ty, "insertelement {vector}, {lane}, {index}")
            }
            Op::VectorTimesScalar => {
                self.first(it).and_then(|[vector, scalar]| self.scale(&vector, &scalar))
            }
            Op::MatrixTimesVector => {
                self.first(it).and_then(|[matrix, vector]| self.apply(&matrix, &vector))
            }
            Op::MatrixTimesScalar => {
                let [matrix, scalar] = self.first(it)?;
                self.map(&matrix, ty, |reader, column| reader.scale(column, &scalar))
            }
            Op::MatrixTimesMatrix => {
                let [left, right] = self.first(it)?;
                self.map(&right, ty, |reader, column| reader.apply(&left, column))
            }
            Op::OuterProduct => {
                let [left, right] = self.first(it)?;
                self.map(&right, ty, |reader, lane| reader.scale(&left, lane))
            }
            Op::VectorTimesMatrix => {
                let [vector, matrix] = self.first(it)?;
                self.map(&matrix, ty, |reader, column| {
                    let products = reader.binary("fmul", &vector, column)?;
                    reader.members(&products).and_then(|lanes| reader.reduce("fadd", lanes))
                })
            }
            Op::Transpose => self.first(it).and_then(|[matrix]| self.transpose(&matrix, ty)),
            _ => return Ok(None),
        };
        value.map(Some)
    }

    fn map(
        &mut self,
        whole: &Value,
        ty: &Type,
        mut change: impl FnMut(&mut Self, &Value) -> Result<Value>,
    ) -> Result<Value> {
        let members =
            self.members(whole)?.iter().map(|it| change(self, it)).collect::<Result<_>>()?;
        self.compose(ty, members)
    }

    fn copy_logically(&mut self, value: Value, ty: &Type) -> Result<Value> {
        if value.ty == *ty {
            return Ok(value);
        }
        let mut indices = 0..;
        self.map(&value, ty, |reader, member| {
            reader.copy_logically(member.clone(), ty.member(indices.next().unwrap_or(0))?)
        })
    }

    /// The path is no longer than the type is deep, or else extracting fails.
    fn insert_at(&mut self, whole: Value, path: &[u32], part: Value) -> Result<Value> {
        match *path {
            [] => part.expect(&whole.ty),
            [index] => self.insert(&whole, index, part),
            [index, ..] => {
                let inner = self.extract(&whole, index)?;
                let inner = self.insert_at(inner, &path[1..], part)?;
                self.insert(&whole, index, inner)
            }
        }
    }

    pub(super) fn shuffle(
        &mut self,
        left: Value,
        right: Value,
        mask: &[u32],
        ty: &Type,
    ) -> Result<Value> {
        let (first, second) = (left.ty.lanes(), right.ty.lanes());
        let is_sound = |vector: &Type| {
            matches!(vector.kind, Kind::Vector(..)) && vector.scalar() == ty.scalar()
        };
        if ![&left.ty, &right.ty, ty].into_iter().all(is_sound)
            || mask.len() != ty.lanes() as usize
            || mask.iter().any(|&lane| lane >= first + second && lane != u32::MAX)
        {
            return invalid("the vectors and the components do not fit the result");
        } else if first == second && !self.is_global() {
            // An undefined lane of the mask would make poison, which is stronger than SPIR-V's.
            let mask =
                list(mask.iter().map(|&it| Value::word(if it == u32::MAX { first } else { it })));
            return emit!(
                self,
                ty,
                "shufflevector {left}, {right}, <{} x i32> <{mask}>",
                ty.lanes()
            );
        }
        let pick = |&lane: &u32| match lane {
            u32::MAX => Ok(Value::undefined(ty.scalar())),
            _ if lane < first => self.extract(&left, lane),
            _ => self.extract(&right, lane - first),
        };
        let lanes = mask.iter().map(pick).collect::<Result<_>>()?;
        self.compose(ty, lanes)
    }

    fn scale(&mut self, vector: &Value, scalar: &Value) -> Result<Value> {
        let factors = self.splat(scalar, &vector.ty)?;
        self.binary("fmul", vector, &factors)
    }

    /// A matrix times a vector.
    fn apply(&mut self, matrix: &Value, vector: &Value) -> Result<Value> {
        let (columns, lanes) = (self.members(matrix)?, self.members(vector)?);
        if columns.len() != lanes.len() {
            return invalid("the vector needs a component for each column");
        }
        let terms = columns.iter().zip(&lanes).map(|(column, lane)| self.scale(column, lane));
        let terms = terms.collect::<Result<_>>()?;
        self.reduce("fadd", terms)
    }

    fn transpose(&mut self, matrix: &Value, ty: &Type) -> Result<Value> {
        let (columns, mut rows) = (self.members(matrix)?, Vec::new());
        for row in 0..matrix.ty.member(0)?.lanes() {
            let lanes =
                columns.iter().map(|column| self.extract(column, row)).collect::<Result<_>>()?;
            rows.push(self.compose(ty.member(0)?, lanes)?);
        }
        self.compose(ty, rows)
    }
}
