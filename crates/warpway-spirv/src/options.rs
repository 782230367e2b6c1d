//! The options of both directions, in the syntax that `llvm-spirv` gives them.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::floats;

/// How to read a module.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// Which names builtins get.
    pub environment: Environment,
    /// Values for specialisation constants.
    pub constants: SpecConstants,
    /// The latest version that the module may have.
    pub max_version: Version,
    /// The extensions that the module may use.
    pub extensions: Extensions,
}

/// How to write a module.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WriteOptions {
    /// The latest version to write. A module gets the earliest that has all it needs.
    pub max_version: Version,
    /// The extensions that may be used, where the module cannot be written without.
    pub extensions: Extensions,
}

/// Which names builtins get in LLVM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Environment {
    /// `CL1.2`: those of OpenCL C 1.2, and later ones for what it cannot say.
    #[default]
    OpenCl12,
    /// `CL2.0`: those of OpenCL C 2.0.
    OpenCl20,
    /// `SPV-IR`: those of SPIR-V's instructions, after `__spirv_`.
    SpirvIr,
}

impl FromStr for Environment {
    type Err = String;

    fn from_str(text: &str) -> Result<Environment, String> {
        match text {
            "CL1.2" => Ok(Environment::OpenCl12),
            "CL2.0" => Ok(Environment::OpenCl20),
            "SPV-IR" => Ok(Environment::SpirvIr),
            _ => Err(format!("there is no environment `{text}`; use CL1.2, CL2.0 or SPV-IR")),
        }
    }
}

/// A version of SPIR-V, from `1.0` to `1.6`, which is the default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub(crate) u8);

impl Default for Version {
    fn default() -> Version {
        Version(6)
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Version, String> {
        match text.as_bytes() {
            [b'1', b'.', minor @ b'0'..=b'6'] => Ok(Version(minor - b'0')),
            _ => Err(format!("there is no SPIR-V version `{text}`; use 1.0 to 1.6")),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "1.{}", self.0)
    }
}

/// A set of extensions: by default all. Text such as `+all,-SPV_KHR_linkonce_odr` starts from none.
#[derive(Clone, Debug, Default)]
pub struct Extensions {
    forbids_others: bool,
    named: BTreeMap<String, bool>,
}

impl Extensions {
    pub(crate) fn allows(&self, name: &str) -> bool {
        self.named.get(name).copied().unwrap_or(!self.forbids_others)
    }
}

impl FromStr for Extensions {
    type Err = String;

    fn from_str(text: &str) -> Result<Extensions, String> {
        let mut set = Extensions { forbids_others: true, named: BTreeMap::new() };
        for item in text.split(',') {
            match item.split_at_checked(1) {
                Some((sign @ ("+" | "-"), "all")) => {
                    set = Extensions { forbids_others: sign == "-", named: BTreeMap::new() };
                }
                Some((sign @ ("+" | "-"), name)) if name.starts_with("SPV_") => {
                    set.named.insert(name.to_owned(), sign == "+");
                }
                _ => return Err(format!("`{item}` is not +SPV_NAME, -SPV_NAME, +all or -all")),
            }
        }
        Ok(set)
    }
}

/// Values for specialisation constants, as `ID:TYPE:VALUE` with spaces between. The types are
/// `i1` to `i64` and `f16` to `f64`, and a value in hexadecimal gives the bits.
#[derive(Clone, Debug, Default)]
pub struct SpecConstants(pub(crate) BTreeMap<u32, SpecValue>);

#[derive(Clone, Copy, Debug)]
pub(crate) struct SpecValue {
    pub(crate) is_float: bool,
    pub(crate) width: u32,
    pub(crate) bits: u64,
}

impl FromStr for SpecConstants {
    type Err = String;

    fn from_str(text: &str) -> Result<SpecConstants, String> {
        let parse = |item| {
            spec_constant(item).ok_or_else(|| {
                format!("`{item}` is not ID:TYPE:VALUE, such as 1:i32:7, with a value that fits")
            })
        };
        text.split_whitespace().map(parse).collect::<Result<_, _>>().map(SpecConstants)
    }
}

fn spec_constant(item: &str) -> Option<(u32, SpecValue)> {
    let [id, ty, value] = item.split(':').collect::<Vec<_>>()[..] else { return None };
    let (is_float, width) = match ty {
        "i1" | "i8" | "i16" | "i32" | "i64" => (false, ty[1..].parse().ok()?),
        "f16" | "f32" | "f64" => (true, ty[1..].parse().ok()?),
        _ => return None,
    };
    let number: i128 = match value.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?.into(),
        None if ty == "f32" => value.parse::<f32>().ok()?.to_bits().into(),
        None if is_float => floats::from_double(value.parse().ok()?, width).into(),
        None => value.parse().ok()?,
    };
    let bits = number as u64 & u64::MAX >> (64 - width);
    let fits = (-1 << (width - 1)..1 << width).contains(&number);
    fits.then_some((id.parse().ok()?, SpecValue { is_float, width, bits }))
}
