//! Every operation: what it means, and how each language spells it.
//!
//! In a spelling, `$0` to `$2` are the operands, `$T` is the result's type and `$U` the last
//! operand's, `$R` and `$S` are those two as signed types, and `$N` is the operand's bits. LLVM's
//! instructions are separated by `;`, and `#0` is the result of the first. An empty spelling means
//! that the language lacks the operation.

use std::cell::Cell;

use ethnum::{AsU256, I256, U256};

use crate::program::{Language, Type};

pub struct Operation {
    pub name: &'static str,
    pub class: Class,
    /// In C, Rust and LLVM.
    spellings: [&'static str; 3],
    /// `None` where the result is undefined, or may differ between hosts.
    pub value: fn(&Operands) -> Option<U256>,
}

/// What the generator must know of an operation. Operands have one type, and a number says how many.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Int(usize),
    Shift,
    Division,
    Comparison,
    Overflow,
    Float(usize),
    FloatComparison,
    /// Takes two integers of this many bits for vectors.
    Vector(u32),
    /// The generator asks for it by name.
    Special,
}

pub struct Operands {
    pub values: [U256; 3],
    /// The last operand's type, and the result's.
    pub from: Type,
    pub to: Type,
}

impl Operation {
    pub fn spelling(&self, language: Language) -> &'static str {
        self.spellings[language as usize]
    }
}

pub fn named(name: &str) -> &'static Operation {
    ALL.iter().find(|it| it.name == name).unwrap_or_else(|| panic!("no operation is called {name}"))
}

thread_local! {
    /// Set by an operation that takes or gives a subnormal `f32` or `f64`.
    pub static MET_SUBNORMAL: Cell<bool> = const { Cell::new(false) };
}

fn noted(value: f64, least_normal: f64) -> f64 {
    MET_SUBNORMAL.set(MET_SUBNORMAL.get() || value != 0.0 && value.abs() < least_normal);
    value
}

impl Operands {
    fn u(&self, at: usize) -> U256 {
        self.values[at]
    }

    fn s(&self, at: usize) -> I256 {
        let spare = 256 - self.from.bits();
        (self.values[at] << spare).as_i256() >> spare
    }

    fn f(&self, at: usize) -> f64 {
        match self.from.bits() {
            16 => half::f16::from_bits(self.u(at).as_u16()).to_f64(),
            32 => noted(f32::from_bits(self.u(at).as_u32()).into(), f32::MIN_POSITIVE.into()),
            _ => noted(f64::from_bits(self.u(at).as_u64()), f64::MIN_POSITIVE),
        }
    }

    /// Rounds to the result's type. For one basic operation on narrower floats, rounding to `f64`
    /// first changes nothing.
    fn float(&self, value: f64) -> Option<U256> {
        Some(match self.to.bits() {
            16 => {
                let exponent = (value.to_bits() >> 52 & 0x7ff) as i32 - 1023;
                let unit = 2f64.powi(exponent.clamp(-14, 16) - 10);
                half::f16::from_f64((value / unit).round_ties_even() * unit).to_bits().into()
            }
            32 => (noted(value, f32::MIN_POSITIVE.into()) as f32).to_bits().into(),
            _ => noted(value, f64::MIN_POSITIVE).to_bits().into(),
        })
    }

    fn fits(&self, value: Option<U256>) -> Option<U256> {
        value.filter(|&it| it <= self.from.ones())
    }

    fn clamp(&self, value: I256, ty: Type) -> U256 {
        let most = (ty.ones() >> 1u32).as_i256();
        value.clamp(-most - 1, most).as_u256()
    }

    fn fits_signed(&self, value: Option<I256>) -> Option<U256> {
        value.map(I256::as_u256).filter(|it| *it == self.clamp(it.as_i256(), self.from))
    }

    fn amount(&self) -> Option<u32> {
        (self.u(1) < self.from.bits().as_u256()).then(|| self.u(1).as_u32())
    }

    /// The first two operands joined, shifted left, and the upper half of that.
    fn funnel(&self, amount: U256, low: U256) -> U256 {
        match (amount % self.from.bits().as_u256()).as_u32() {
            0 => self.u(0),
            by => self.u(0) << by | low >> (self.from.bits() - by),
        }
    }

    /// Hosts differ in which of two zeros is the less.
    fn extreme(&self, pick: fn(f64, f64) -> f64) -> Option<U256> {
        (self.f(0) != self.f(1) || self.u(0) == self.u(1)).then_some(())?;
        self.float(pick(self.f(0), self.f(1)))
    }

    fn lanes(&self, at: usize, bits: u32) -> Vec<u64> {
        let lane = |number: u32| (self.u(at) >> (number * bits) & Type::Int(bits).ones()).as_u64();
        (0..self.from.bits() / bits).map(lane).collect()
    }
}

fn join(bits: u32, lanes: impl DoubleEndedIterator<Item = u64>) -> Option<U256> {
    Some(lanes.rfold(U256::ZERO, |all, lane| all << bits | lane.as_u256() & Type::Int(bits).ones()))
}

fn is(condition: bool) -> Option<U256> {
    Some(condition.into())
}

const fn row(
    name: &'static str,
    class: Class,
    spellings: [&'static str; 3],
    value: fn(&Operands) -> Option<U256>,
) -> Operation {
    Operation { name, class, spellings, value }
}

use Class::*;

/// The interpreter cuts each result to its type.
#[rustfmt::skip]
pub static ALL: &[Operation] = &[
    row("add", Int(2), ["$0 + $1", "$0.wrapping_add($1)", "add $T $0, $1"], |x| Some(x.u(0).wrapping_add(x.u(1)))),
    row("sub", Int(2), ["$0 - $1", "$0.wrapping_sub($1)", "sub $T $0, $1"], |x| Some(x.u(0).wrapping_sub(x.u(1)))),
    row("mul", Int(2), ["$0 * $1", "$0.wrapping_mul($1)", "mul $T $0, $1"], |x| Some(x.u(0).wrapping_mul(x.u(1)))),
    row("and", Int(2), ["$0 & $1", "$0 & $1", "and $T $0, $1"], |x| Some(x.u(0) & x.u(1))),
    row("or", Int(2), ["$0 | $1", "$0 | $1", "or $T $0, $1"], |x| Some(x.u(0) | x.u(1))),
    row("xor", Int(2), ["$0 ^ $1", "$0 ^ $1", "xor $T $0, $1"], |x| Some(x.u(0) ^ x.u(1))),
    row("add_nsw", Special, ["($S)$0 + ($S)$1", "($0 as $S).unchecked_add($1 as $S) as $T", "add nsw $T $0, $1"],
        |x| x.fits_signed(x.s(0).checked_add(x.s(1)))),
    row("shl", Shift, ["$0 << $1", "$0 << $1", "shl $T $0, $1"], |x| Some(x.u(0) << x.amount()?)),
    row("lshr", Shift, ["$0 >> $1", "$0 >> $1", "lshr $T $0, $1"], |x| Some(x.u(0) >> x.amount()?)),
    row("ashr", Shift, ["($S)$0 >> $1", "($0 as $S >> $1) as $T", "ashr $T $0, $1"], |x| Some((x.s(0) >> x.amount()?).as_u256())),
    row("udiv", Division, ["$0 / $1", "$0 / $1", "udiv $T $0, $1"], |x| x.u(0).checked_div(x.u(1))),
    row("urem", Division, ["$0 % $1", "$0 % $1", "urem $T $0, $1"], |x| x.u(0).checked_rem(x.u(1))),
    row("sdiv", Division, ["($S)$0 / ($S)$1", "($0 as $S / $1 as $S) as $T", "sdiv $T $0, $1"],
        |x| x.fits_signed(x.s(0).checked_div(x.s(1)))),
    row("srem", Division, ["($S)$0 % ($S)$1", "($0 as $S % $1 as $S) as $T", "srem $T $0, $1"],
        |x| x.fits_signed(x.s(0).checked_div(x.s(1))).map(|_| (x.s(0) % x.s(1)).as_u256())),

    row("umin", Int(2), ["__builtin_elementwise_min($0, $1)", "$0.min($1)", "call $T @llvm.umin($T $0, $T $1)"], |x| Some(x.u(0).min(x.u(1)))),
    row("umax", Int(2), ["__builtin_elementwise_max($0, $1)", "$0.max($1)", "call $T @llvm.umax($T $0, $T $1)"], |x| Some(x.u(0).max(x.u(1)))),
    row("smin", Int(2), ["__builtin_elementwise_min(($S)$0, ($S)$1)", "($0 as $S).min($1 as $S) as $T", "call $T @llvm.smin($T $0, $T $1)"],
        |x| Some(x.s(0).min(x.s(1)).as_u256())),
    row("smax", Int(2), ["__builtin_elementwise_max(($S)$0, ($S)$1)", "($0 as $S).max($1 as $S) as $T", "call $T @llvm.smax($T $0, $T $1)"],
        |x| Some(x.s(0).max(x.s(1)).as_u256())),
    row("uadd_sat", Int(2), ["__builtin_elementwise_add_sat($0, $1)", "$0.saturating_add($1)", "call $T @llvm.uadd.sat($T $0, $T $1)"],
        |x| Some(x.u(0).saturating_add(x.u(1)).min(x.to.ones()))),
    row("usub_sat", Int(2), ["__builtin_elementwise_sub_sat($0, $1)", "$0.saturating_sub($1)", "call $T @llvm.usub.sat($T $0, $T $1)"],
        |x| Some(x.u(0).saturating_sub(x.u(1)))),
    row("sadd_sat", Int(2), ["__builtin_elementwise_add_sat(($S)$0, ($S)$1)", "($0 as $S).saturating_add($1 as $S) as $T", "call $T @llvm.sadd.sat($T $0, $T $1)"],
        |x| Some(x.clamp(x.s(0).saturating_add(x.s(1)), x.to))),
    row("ssub_sat", Int(2), ["__builtin_elementwise_sub_sat(($S)$0, ($S)$1)", "($0 as $S).saturating_sub($1 as $S) as $T", "call $T @llvm.ssub.sat($T $0, $T $1)"],
        |x| Some(x.clamp(x.s(0).saturating_sub(x.s(1)), x.to))),
    row("ucmp", Int(2), ["", "$0.cmp(&$1) as i8 as $T", "call $T @llvm.ucmp($T $0, $T $1)"], |x| Some((x.u(0).cmp(&x.u(1)) as i8).as_u256())),
    row("scmp", Int(2), ["", "($0 as $S).cmp(&($1 as $S)) as i8 as $T", "call $T @llvm.scmp($T $0, $T $1)"], |x| Some((x.s(0).cmp(&x.s(1)) as i8).as_u256())),
    row("rotate", Int(2), ["", "$0.rotate_left($1 as u32)", "call $T @llvm.fshl($T $0, $T $0, $T $1)"], |x| Some(x.funnel(x.u(1), x.u(0)))),
    row("fshl", Int(3), ["", "", "call $T @llvm.fshl($T $0, $T $1, $T $2)"], |x| Some(x.funnel(x.u(2), x.u(1)))),
    row("fshr", Int(3), ["", "", "call $T @llvm.fshr($T $0, $T $1, $T $2)"], |x| {
        let (bits, by) = (x.from.bits().as_u256(), x.u(2) % x.from.bits().as_u256());
        Some(if by == 0 { x.u(1) } else { x.funnel(bits - by, x.u(1)) })
    }),
    row("ctpop", Int(1), ["__builtin_popcountg($0)", "$0.count_ones() as $T", "call $T @llvm.ctpop($T $0)"], |x| Some(x.u(0).count_ones().into())),
    row("ctlz", Int(1), ["__builtin_clzg($0, $N)", "$0.leading_zeros() as $T", "call $T @llvm.ctlz($T $0, i1 false)"],
        |x| Some((x.u(0).leading_zeros() - (256 - x.from.bits())).into())),
    row("cttz", Int(1), ["__builtin_ctzg($0, $N)", "$0.trailing_zeros() as $T", "call $T @llvm.cttz($T $0, i1 false)"],
        |x| Some(x.u(0).trailing_zeros().min(x.from.bits()).into())),
    row("abs", Int(1), ["__builtin_elementwise_abs(($S)$0)", "($0 as $S).unsigned_abs()", "call $T @llvm.abs($T $0, i1 false)"], |x| Some(x.s(0).unsigned_abs())),
    row("bitreverse", Int(1), ["__builtin_elementwise_bitreverse($0)", "$0.reverse_bits()", "call $T @llvm.bitreverse($T $0)"],
        |x| Some(x.u(0).reverse_bits() >> (256 - x.from.bits()))),
    row("bswap", Special, ["", "$0.swap_bytes()", "call $T @llvm.bswap($T $0)"], |x| Some(x.u(0).swap_bytes() >> (256 - x.from.bits()))),

    row("eq", Comparison, ["$0 == $1", "$0 == $1", "icmp eq $U $0, $1"], |x| is(x.u(0) == x.u(1))),
    row("ne", Comparison, ["$0 != $1", "$0 != $1", "icmp ne $U $0, $1"], |x| is(x.u(0) != x.u(1))),
    row("ult", Comparison, ["$0 < $1", "$0 < $1", "icmp ult $U $0, $1"], |x| is(x.u(0) < x.u(1))),
    row("ule", Comparison, ["$0 <= $1", "$0 <= $1", "icmp ule $U $0, $1"], |x| is(x.u(0) <= x.u(1))),
    row("ugt", Comparison, ["$0 > $1", "$0 > $1", "icmp ugt $U $0, $1"], |x| is(x.u(0) > x.u(1))),
    row("slt", Comparison, ["($S)$0 < ($S)$1", "($0 as $S) < ($1 as $S)", "icmp slt $U $0, $1"], |x| is(x.s(0) < x.s(1))),
    row("sgt", Comparison, ["($S)$0 > ($S)$1", "($0 as $S) > ($1 as $S)", "icmp sgt $U $0, $1"], |x| is(x.s(0) > x.s(1))),
    row("sge", Comparison, ["($S)$0 >= ($S)$1", "($0 as $S) >= ($1 as $S)", "icmp sge $U $0, $1"], |x| is(x.s(0) >= x.s(1))),

    row("uadd_overflows", Overflow, ["__builtin_add_overflow($0, $1, &($U){0})", "$0.overflowing_add($1).1", "call {$U, i1} @llvm.uadd.with.overflow($U $0, $U $1); extractvalue {$U, i1} #0, 1"],
        |x| is(x.fits(x.u(0).checked_add(x.u(1))).is_none())),
    row("usub_overflows", Overflow, ["__builtin_sub_overflow($0, $1, &($U){0})", "$0.overflowing_sub($1).1", "call {$U, i1} @llvm.usub.with.overflow($U $0, $U $1); extractvalue {$U, i1} #0, 1"],
        |x| is(x.u(0) < x.u(1))),
    row("umul_overflows", Overflow, ["__builtin_mul_overflow($0, $1, &($U){0})", "$0.overflowing_mul($1).1", "call {$U, i1} @llvm.umul.with.overflow($U $0, $U $1); extractvalue {$U, i1} #0, 1"],
        |x| is(x.fits(x.u(0).checked_mul(x.u(1))).is_none())),
    row("sadd_overflows", Overflow, ["__builtin_add_overflow(($S)$0, ($S)$1, &($S){0})", "($0 as $S).overflowing_add($1 as $S).1", "call {$U, i1} @llvm.sadd.with.overflow($U $0, $U $1); extractvalue {$U, i1} #0, 1"],
        |x| is(x.fits_signed(x.s(0).checked_add(x.s(1))).is_none())),
    row("ssub_overflows", Overflow, ["__builtin_sub_overflow(($S)$0, ($S)$1, &($S){0})", "($0 as $S).overflowing_sub($1 as $S).1", "call {$U, i1} @llvm.ssub.with.overflow($U $0, $U $1); extractvalue {$U, i1} #0, 1"],
        |x| is(x.fits_signed(x.s(0).checked_sub(x.s(1))).is_none())),
    row("smul_overflows", Overflow, ["__builtin_mul_overflow(($S)$0, ($S)$1, &($S){0})", "($0 as $S).overflowing_mul($1 as $S).1", "call {$U, i1} @llvm.smul.with.overflow($U $0, $U $1); extractvalue {$U, i1} #0, 1"],
        |x| is(x.fits_signed(x.s(0).checked_mul(x.s(1))).is_none())),

    row("select", Special, ["$0 ? $1 : $2", "if $0 { $1 } else { $2 }", "select i1 $0, $T $1, $T $2"], |x| Some(x.u(if x.u(0) == 1 { 1 } else { 2 }))),
    row("trunc", Special, ["$0", "$0 as $T", "trunc $U $0 to $T"], |x| Some(x.u(0))),
    row("zext", Special, ["$0", "$0 as $T", "zext $U $0 to $T"], |x| Some(x.u(0))),
    row("sext", Special, ["($S)$0", "$0 as $S as $T", "sext $U $0 to $T"], |x| Some(x.s(0).as_u256())),
    row("uitofp", Special, ["$0", "$0 as $T", "uitofp $U $0 to $T"], |x| match x.to.bits() {
        32 => x.float((x.u(0).as_u128() as f32).into()),
        _ => x.float(x.u(0).as_u128() as f64),
    }),
    row("sitofp", Special, ["($S)$0", "$0 as $S as $T", "sitofp $U $0 to $T"], |x| match x.to.bits() {
        32 => x.float((x.s(0).as_i128() as f32).into()),
        _ => x.float(x.s(0).as_i128() as f64),
    }),
    row("fptoui", Special, ["({ $U f = $0; !(f > 0) ? ($T)0 : f >= ($U)($T)-1 ? ($T)-1 : ($T)f; })", "$0 as $T", "call $T @llvm.fptoui.sat($U $0)"],
        |x| Some((x.f(0) as u128).as_u256().min(x.to.ones()))),
    row("fptosi", Special, ["", "$0 as $R as $T", "call $T @llvm.fptosi.sat($U $0)"], |x| Some(x.clamp((x.f(0) as i128).into(), x.to))),
    row("fptrunc", Special, ["$0", "$0 as $T", "fptrunc $U $0 to $T"], |x| x.float(x.f(0))),
    row("fpext", Special, ["$0", "$0 as $T", "fpext $U $0 to $T"], |x| x.float(x.f(0))),
    row("from_bits", Special, ["(union { $U i; $T f; }){$0}.f", "$T::from_bits($0)", "bitcast $U $0 to $T"], |x| Some(x.u(0))),
    // The bits of a NaN may differ, so all give 1.
    row("to_bits", Special, ["({ union { $U f; $T i; } x = {$0}; x.f != x.f ? 1 : x.i; })", "match $0 { x if x.is_nan() => 1, x => x.to_bits() }", "fcmp uno $U $0, $0; bitcast $U $0 to $T; select i1 #0, $T 1, $T #1"],
        |x| Some(if x.f(0).is_nan() { U256::ONE } else { x.u(0) })),

    row("fadd", Float(2), ["$0 + $1", "$0 + $1", "fadd $T $0, $1"], |x| x.float(x.f(0) + x.f(1))),
    row("fsub", Float(2), ["$0 - $1", "$0 - $1", "fsub $T $0, $1"], |x| x.float(x.f(0) - x.f(1))),
    row("fmul", Float(2), ["$0 * $1", "$0 * $1", "fmul $T $0, $1"], |x| x.float(x.f(0) * x.f(1))),
    row("fdiv", Float(2), ["$0 / $1", "$0 / $1", "fdiv $T $0, $1"], |x| x.float(x.f(0) / x.f(1))),
    row("frem", Float(2), ["", "$0 % $1", "frem $T $0, $1"], |x| x.float(x.f(0) % x.f(1))),
    row("fma", Float(3), ["__builtin_elementwise_fma($0, $1, $2)", "$0.mul_add($1, $2)", "call $T @llvm.fma($T $0, $T $1, $T $2)"], |x| match x.to.bits() {
        16 => None,
        32 => x.float((x.f(0) as f32).mul_add(x.f(1) as f32, x.f(2) as f32).into()),
        _ => x.float(x.f(0).mul_add(x.f(1), x.f(2))),
    }),
    row("minnum", Float(2), ["__builtin_elementwise_minnum($0, $1)", "$0.min($1)", "call $T @llvm.minnum($T $0, $T $1)"], |x| x.extreme(f64::min)),
    row("maxnum", Float(2), ["__builtin_elementwise_maxnum($0, $1)", "$0.max($1)", "call $T @llvm.maxnum($T $0, $T $1)"], |x| x.extreme(f64::max)),
    row("minimum", Float(2), ["__builtin_elementwise_minimum($0, $1)", "", "call $T @llvm.minimum($T $0, $T $1)"],
        |x| x.float(if x.f(0).is_nan() || x.f(1).is_nan() { f64::NAN } else { std::cmp::min_by(x.f(0), x.f(1), f64::total_cmp) })),
    row("maximum", Float(2), ["__builtin_elementwise_maximum($0, $1)", "", "call $T @llvm.maximum($T $0, $T $1)"],
        |x| x.float(if x.f(0).is_nan() || x.f(1).is_nan() { f64::NAN } else { std::cmp::max_by(x.f(0), x.f(1), f64::total_cmp) })),
    row("copysign", Float(2), ["__builtin_elementwise_copysign($0, $1)", "$0.copysign($1)", "call $T @llvm.copysign($T $0, $T $1)"],
        |x| x.float(x.f(0).copysign(x.f(1))).filter(|_| !x.f(1).is_nan())),
    row("fneg", Float(1), ["-$0", "-$0", "fneg $T $0"], |x| x.float(-x.f(0))),
    row("fabs", Float(1), ["__builtin_elementwise_abs($0)", "$0.abs()", "call $T @llvm.fabs($T $0)"], |x| x.float(x.f(0).abs())),
    row("sqrt", Float(1), ["__builtin_elementwise_sqrt($0)", "$0.sqrt()", "call $T @llvm.sqrt($T $0)"], |x| x.float(x.f(0).sqrt())),
    row("floor", Float(1), ["__builtin_elementwise_floor($0)", "$0.floor()", "call $T @llvm.floor($T $0)"], |x| x.float(x.f(0).floor())),
    row("ceil", Float(1), ["__builtin_elementwise_ceil($0)", "$0.ceil()", "call $T @llvm.ceil($T $0)"], |x| x.float(x.f(0).ceil())),
    row("round", Float(1), ["__builtin_elementwise_round($0)", "$0.round()", "call $T @llvm.round($T $0)"], |x| x.float(x.f(0).round())),
    row("rint", Float(1), ["__builtin_elementwise_rint($0)", "$0.round_ties_even()", "call $T @llvm.rint($T $0)"], |x| x.float(x.f(0).round_ties_even())),
    row("flt", FloatComparison, ["$0 < $1", "$0 < $1", "fcmp olt $U $0, $1"], |x| is(x.f(0) < x.f(1))),
    row("fge", FloatComparison, ["$0 >= $1", "$0 >= $1", "fcmp oge $U $0, $1"], |x| is(x.f(0) >= x.f(1))),
    row("fne", FloatComparison, ["$0 != $1", "$0 != $1", "fcmp une $U $0, $1"], |x| is(x.f(0) != x.f(1))),
    row("classes", FloatComparison, ["", "", "call i1 @llvm.is.fpclass($U $0, i32 60); call i1 @llvm.is.fpclass($U $1, i32 519); xor i1 #0, #1"],
        |x| is((x.f(0).is_sign_negative() && !x.f(0).is_nan()) == x.f(1).is_finite())),

    row("shuffled_sum", Vector(128), ["", "", "bitcast $U $0 to <4 x i32>; bitcast $U $1 to <4 x i32>; shufflevector <4 x i32> #0, <4 x i32> #1, <4 x i32> <i32 5, i32 0, i32 3, i32 6>; call <4 x i32> @llvm.sadd.sat(<4 x i32> #2, <4 x i32> #1); bitcast <4 x i32> #3 to $T"], |x| {
        let both = [x.lanes(0, 32), x.lanes(1, 32)].concat();
        join(32, [5, 0, 3, 6].into_iter().zip(4..8).map(|(a, b)| (both[a] as i32).saturating_add(both[b] as i32) as u64))
    }),
    row("chosen_lanes", Vector(48), ["", "", "bitcast $U $0 to <3 x i16>; bitcast $U $1 to <3 x i16>; icmp slt <3 x i16> #0, #1; call <3 x i16> @llvm.usub.sat(<3 x i16> #0, <3 x i16> #1); select <3 x i1> #2, <3 x i16> #3, <3 x i16> #1; bitcast <3 x i16> #4 to $T"],
        |x| join(16, x.lanes(0, 16).into_iter().zip(x.lanes(1, 16)).map(|(a, b)| if (a as i16) < b as i16 { a.saturating_sub(b) } else { b }))),
    row("lane_bits", Vector(40), ["", "", "bitcast $U $0 to <5 x i8>; bitcast $U $1 to <5 x i8>; icmp ugt <5 x i8> #0, #1; bitcast <5 x i1> #2 to i5; zext i5 #3 to $T"],
        |x| join(1, x.lanes(0, 8).into_iter().zip(x.lanes(1, 8)).map(|(a, b)| (a > b).into()))),
    row("total_in_lane", Vector(64), ["", "", "bitcast $U $0 to <8 x i8>; call i8 @llvm.vector.reduce.add(<8 x i8> #0); and $U $1, 7; insertelement <8 x i8> #0, i8 #1, $U #2; bitcast <8 x i8> #3 to $T"], |x| {
        let mut lanes = x.lanes(0, 8);
        lanes[x.u(1).as_usize() & 7] = lanes.iter().sum();
        join(8, lanes.into_iter())
    }),
    row("greatest_least", Vector(192), ["", "", "bitcast $U $0 to <3 x i64>; bitcast $U $1 to <3 x i64>; call <3 x i64> @llvm.umin(<3 x i64> #0, <3 x i64> #1); call i64 @llvm.vector.reduce.smax(<3 x i64> #2); zext i64 #3 to $T"],
        |x| x.lanes(0, 64).into_iter().zip(x.lanes(1, 64)).map(|(a, b)| a.min(b)).max_by_key(|&it| it as i64).map(U256::from)),
];
