//! Declaring LLVM's own functions. The C API takes a list of types on trust, so only intrinsics whose
//! lists are known here can be had this way; [`Module::declare`] gives any other by its full name.

use crate::sys::llvm;
use crate::types::Class;
use crate::{Module, Type, Value};

/// For each list, of `i`ntegers, `f`loats, `p`ointers or `a`ny of those, the intrinsics that take it.
const OVERLOADS: [(&str, &str); 10] = [
    (
        "i",
        "abs bitreverse bswap ctlz ctpop cttz expect fshl fshr smax smin umax umin sadd.sat ssub.sat \
         uadd.sat usub.sat sshl.sat ushl.sat sadd.with.overflow ssub.with.overflow smul.with.overflow \
         uadd.with.overflow usub.with.overflow umul.with.overflow vector.reduce.add vector.reduce.and \
         vector.reduce.or vector.reduce.xor vector.reduce.umax vector.reduce.umin",
    ),
    (
        "f",
        "acos asin atan atan2 canonicalize ceil copysign cos cosh exp exp10 exp2 fabs floor fma \
         fmuladd is.fpclass log log10 log2 maximum maximumnum maxnum minimum minimumnum minnum \
         nearbyint pow rint round roundeven sin sinh sqrt tan tanh trunc",
    ),
    ("p", "lifetime.end lifetime.start stackrestore stacksave"),
    ("ii", "scmp ucmp"),
    ("if", "fptosi.sat fptoui.sat llrint llround lrint lround"),
    ("fi", "frexp ldexp powi"),
    ("pi", "memset ptrmask"),
    ("ppi", "memcpy memmove"),
    ("ap", "masked.gather masked.load masked.scatter masked.store"),
    ("a", "ssa.copy is.constant"),
];

impl Module {
    /// The intrinsic called `name`, for the given overloaded types.
    #[track_caller]
    pub fn intrinsic(&self, name: &str, overloads: &[Type<'_>]) -> Value<'_> {
        let id = llvm!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        assert!(id != 0, "LLVM has no intrinsic {name}");
        let stem = name.trim_start_matches("llvm.");
        let list = match llvm!(LLVMIntrinsicIsOverloaded(id)) {
            0 => Some(""),
            _ => OVERLOADS.iter().find(|it| it.1.split(' ').any(|it| it == stem)).map(|it| it.0),
        };
        let fits = |(letter, ty): (char, &Type<'_>)| match ty.class() {
            Some(Class::Int(_)) => "ia".contains(letter),
            Some(Class::Float(_)) => "fa".contains(letter),
            Some(Class::Pointer(_)) => "pa".contains(letter),
            None => false,
        };
        let needs_vector = stem.starts_with("masked.") || stem.starts_with("vector.");
        assert!(
            list.is_some_and(
                |it| it.len() == overloads.len() && it.chars().zip(overloads).all(fits)
            ) && (!needs_vector || overloads[0].lanes().is_some()),
            "{name} is not known for {overloads:?}"
        );
        let mut types: Vec<_> = overloads.iter().map(|&ty| self.own_type(ty)).collect();
        let (start, count) = (types.as_mut_ptr(), types.len());
        // Its name may be taken by something else, which LLVM then returns.
        let function = self.value(llvm!(LLVMGetIntrinsicDeclaration(self.raw, id, start, count)));
        assert!(function.is_function(), "{function} has the name of an intrinsic");
        function
    }
}
