//! Checking a launch's arguments against its kernel's parameters.

use std::sync::Arc;

use warpway_image::{Image, Parameter};

use crate::drivers::{Memory, Queue};
use crate::raw::{Argument, Value};
use crate::{Error, Result};

/// Matches arguments with parameters. Values of no size have no place in the result. Those that
/// the kernel takes in memory come with copies, which must last until the launch is queued.
pub(crate) fn bind(
    image: &Image,
    arguments: &[Argument<'_>],
    queue: &Arc<Queue>,
) -> Result<(Vec<Value>, Vec<Memory>)> {
    let Image { name, parameters, .. } = image;
    if arguments.len() != parameters.len() {
        let (takes, given) = (parameters.len(), arguments.len());
        return Err(Error::Invalid(format!("`{name}` takes {takes} arguments, but got {given}")));
    }
    let (mut values, mut copies) = (Vec::with_capacity(arguments.len()), Vec::new());
    for (index, (argument, &parameter)) in arguments.iter().zip(parameters).enumerate() {
        match (argument.value, parameter) {
            (Value::Bytes(_, 0), Parameter::Bytes(0, _)) => {}
            (Value::Word(_, Parameter::Int(129..)), _) => {
                return Err(Error::Invalid(format!(
                    "argument {index} of `{name}` has more than 128 bits; pass it with `bytes_of`"
                )));
            }
            (Value::Word(_, fits), _) if fits == parameter => values.push(argument.value),
            (Value::Bytes(start, size), Parameter::Copied(expected, align))
                if size as u64 == expected =>
            {
                let copy = Memory::stale(queue, size as u128, align as usize)?;
                // SAFETY: the argument borrows `size` bytes, and the memory is new.
                unsafe { copy.write(0, start, size)? };
                values.push(Value::word(copy.address(), Parameter::Pointer));
                copies.push(copy);
            }
            (Value::Bytes(_, size), _) if size_by_value(parameter) == Some(size as u64) => {
                values.push(argument.value);
            }
            (value, _) => {
                let given = describe(match value {
                    Value::Word(_, fits) => fits,
                    Value::Bytes(_, size) => Parameter::Bytes(size as u64, 1),
                });
                let takes = describe(parameter);
                let why = format!("argument {index} of `{name}` must be {takes}, but is {given}");
                return Err(Error::Invalid(why));
            }
        }
    }
    Ok((values, copies))
}

fn size_by_value(parameter: Parameter) -> Option<u64> {
    match parameter {
        Parameter::Int(bits) | Parameter::Float(bits) => Some(bits.div_ceil(8).into()),
        Parameter::Bytes(size, _) => Some(size),
        Parameter::Pointer | Parameter::Copied(..) => None,
    }
}

fn describe(parameter: Parameter) -> String {
    match parameter {
        Parameter::Pointer => "a buffer".into(),
        Parameter::Int(bits) => format!("an integer of {bits} bits"),
        Parameter::Float(bits) => format!("a float of {bits} bits"),
        Parameter::Bytes(size, _) | Parameter::Copied(size, _) => {
            format!("a value of {size} bytes")
        }
    }
}
