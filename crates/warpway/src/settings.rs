//! What a user can set.

use crate::drivers::Driver;
use crate::{Error, Result};

/// No address space is larger, and sums of a few such sizes cannot overflow.
const LIMIT: usize = 1 << 47;

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub(crate) heap_size: usize,
    pub(crate) stack_size: usize,
    pub(crate) output_size: usize,
    pub(crate) takes_shortcuts: bool,
}

impl Settings {
    pub(crate) fn from_environment(driver: &dyn Driver) -> Result<Settings> {
        Ok(Settings {
            heap_size: size_variable("WARPWAY_HEAP_SIZE", driver.default_heap_size())?,
            stack_size: size_variable("WARPWAY_STACK_SIZE", driver.default_stack_size())?,
            output_size: size_variable("WARPWAY_OUTPUT_SIZE", 16 << 20)?,
            takes_shortcuts: std::env::var_os("WARPWAY_SHORTCUTS").is_none_or(|it| it != "0"),
        })
    }
}

pub(crate) fn checked(size: usize) -> Result<usize> {
    match size {
        ..LIMIT => Ok(size),
        _ => Err(Error::Limit(format!("a size of {size} bytes is past the limit of 2^47"))),
    }
}

fn size_variable(name: &str, default: usize) -> Result<usize> {
    let Some(text) = std::env::var_os(name).filter(|text| !text.is_empty()) else {
        return Ok(default);
    };
    text.to_str().and_then(parse_size).ok_or_else(|| {
        Error::Invalid(format!("{name} is {text:?}, which is no size like 65536, 64K, 512M or 2G"))
    })
}

fn parse_size(text: &str) -> Option<usize> {
    let text = text.trim();
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let number: usize = text[..text.len() - unit.len()].parse().ok()?;
    let shift = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => 0,
        "k" | "kb" | "kib" => 10,
        "m" | "mb" | "mib" => 20,
        "g" | "gb" | "gib" => 30,
        _ => return None,
    };
    number.checked_mul(1 << shift).filter(|&size| size < LIMIT)
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes_take_binary_units() {
        assert_eq!(
            ["12", "64K", "3 MiB", "2g"].map(parse_size),
            [12, 64 << 10, 3 << 20, 2 << 30].map(Some)
        );
        assert_eq!(["", "K", "-1", "1.5M", "1T", "99999999999G"].map(parse_size), [None; 6]);
    }
}
