//! C's `<math.h>` for kernels: `__warpway_NAME` stands in for the host's `NAME`.
//!
//! The `f64` functions come from the `libm` crate. The `f32` ones are written here with `f32` and
//! integer arithmetic alone and no stack, because `f64` is slow or absent on most GPUs. Nothing
//! sets `errno`, `signgam` or an exception flag. `docs/math.md` has the measured errors.
//!
//! Unless a comment says otherwise, a polynomial is a minimax fit for the relative error of the
//! function that it serves, on the interval that its comment gives.

/// Evaluates a polynomial whose coefficients start at the constant term.
macro_rules! polynomial {
    ($x:expr; $last:expr $(,)?) => { $last };
    ($x:expr; $first:expr, $($rest:expr),+ $(,)?) => {
        $crate::runtime::math::native::fmaf(polynomial!($x; $($rest),+), $x, $first)
    };
}

mod arc;
mod double;
mod erf;
mod exact;
mod exp;
mod gamma;
mod hyperbolic;
mod log;
pub(super) mod native;
mod pair;
mod power;
#[cfg(test)]
mod tests;
mod trig;

pub use self::{arc::*, double::*, erf::*, exact::*, exp::*, gamma::*};
pub use self::{hyperbolic::*, log::*, power::*, trig::*};
