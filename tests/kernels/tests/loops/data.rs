//! What the programs borrow.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// More than one batch of a search, and more than one index for each run.
pub const LEN: usize = 9001;

pub fn numbers(len: usize) -> Vec<u32> {
    kernels::words(len).into_iter().map(|word| word % 1000).collect()
}

pub fn lines() -> Vec<String> {
    let line = |number: u32| {
        format!("{} é{} {number}", ["GET", "PUT", ""][number as usize % 3], number % 7)
    };
    numbers(300).into_iter().map(line).chain([String::new()]).collect()
}

pub fn rows() -> Vec<Vec<u32>> {
    (0..70).map(|row| numbers(row * 3 % 41)).collect()
}

pub enum Tree {
    Leaf,
    Node { value: u32, children: [Box<Tree>; 2] },
}

impl Tree {
    /// A search tree of the multiples of three in a range.
    pub fn of(low: u32, high: u32) -> Tree {
        match low.midpoint(high) {
            _ if low == high => Tree::Leaf,
            middle => Tree::Node {
                value: 3 * middle,
                children: [Tree::of(low, middle), Tree::of(middle + 1, high)].map(Box::new),
            },
        }
    }

    pub fn depth_of(&self, wanted: u32) -> Option<u32> {
        match self {
            Tree::Leaf => None,
            Tree::Node { value, .. } if *value == wanted => Some(0),
            Tree::Node { value, children } => {
                Some(children[usize::from(*value < wanted)].depth_of(wanted)? + 1)
            }
        }
    }
}

pub enum Value {
    Null,
    Number(u8, u128),
    Text(String),
    List(Vec<Value>),
    Maybe(Option<Box<Value>>, bool),
}

impl Value {
    pub fn of(seed: u32) -> Value {
        match seed % 5 {
            0 => Value::Null,
            1 => Value::Number(seed as u8, u128::from(seed) << 70),
            2 => Value::Text(seed.to_string()),
            3 => Value::List((0..seed % 4).map(|part| Value::of(seed / 5 + part)).collect()),
            _ => Value::Maybe(
                (seed > 300).then(|| Box::new(Value::of(seed / 5))),
                seed.is_multiple_of(2),
            ),
        }
    }

    pub fn weight(&self) -> u32 {
        match self {
            Value::Null => 1,
            Value::Number(small, wide) => u32::from(*small) + (wide >> 70) as u32,
            Value::Text(text) => text.bytes().map(u32::from).sum(),
            Value::List(parts) => parts.iter().map(Value::weight).sum(),
            Value::Maybe(inner, flag) => {
                inner.as_ref().map_or(7, |it| it.weight()) + u32::from(*flag)
            }
        }
    }
}

/// Counts its drops.
pub struct Counted<'a>(pub u32, pub &'a AtomicUsize);

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.1.fetch_add(1, Relaxed);
    }
}

/// The message of the panic that `work` ends in.
pub fn panic_of<T>(work: impl FnOnce() -> T) -> String {
    let payload = catch_unwind(AssertUnwindSafe(work)).err().expect("it does not panic");
    let text = payload.downcast_ref::<&str>().map(|text| text.to_string());
    text.unwrap_or_else(|| *payload.downcast().unwrap())
}
