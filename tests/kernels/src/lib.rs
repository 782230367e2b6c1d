//! What the kernel tests share: running one closure on the host and on the device, and comparing.

use std::cell::RefCell;
use std::fmt::Debug;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use warpway::{Device, Element, Error, Fault};

/// The device that `WARPWAY_DEVICE` names, else the best.
pub fn device() -> Device {
    Device::open().unwrap()
}

/// A panic's location and message.
pub type Panic = (String, String);

/// Runs `f` on the host, and returns its panic without printing it.
pub fn on_host<T>(f: impl FnOnce() -> T) -> Result<T, Panic> {
    thread_local!(static CAUGHT: RefCell<Option<Option<Panic>>> = const { RefCell::new(None) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let message = info.payload_as_str().unwrap_or("Box<dyn Any>").to_owned();
            match CAUGHT.take() {
                Some(_) => CAUGHT.set(Some(Some((info.location().unwrap().to_string(), message)))),
                None => usual(info),
            }
        }));
    });
    CAUGHT.set(Some(None));
    let result = panic::catch_unwind(AssertUnwindSafe(f));
    let caught = CAUGHT.take().flatten();
    result.map_err(|_| caught.unwrap())
}

/// The fault of a launch, whether the launch or the next wait returns it.
pub fn fault_of(device: &Device, launch: Result<(), Error>) -> Option<Fault> {
    match launch.and_then(|()| device.synchronize()) {
        Ok(()) => None,
        Err(Error::Fault(fault)) => Some(*fault),
        Err(other) => panic!("{other}"),
    }
}

/// Checks that for each `i` below `count` the device gives what the host does, as judged by
/// `same`, or the same panic. Returns how many items panic.
pub fn compare_by<T, F>(count: usize, input: &[u32], f: F, same: impl Fn(T, T) -> bool) -> usize
where
    T: Element + Debug,
    F: Fn(usize, &[u32]) -> T + Copy + Send + 'static,
{
    let device = device();
    let expected: Vec<_> = (0..count).map(|i| on_host(|| f(i, input))).collect();
    let (input, mut out) = (device.upload(input).unwrap(), device.filled(count, None).unwrap());
    let mut launch = |only: Option<usize>| {
        let item = move |i, input: &[u32]| only.is_none_or(|only| only == i).then(|| f(i, input));
        (fault_of(&device, device.tabulate(&mut out, &input, item)), out.to_vec().unwrap())
    };
    let check = |fault: Fault| {
        let (location, message) = expected[fault.item[0]].as_ref().expect_err(&fault.to_string());
        assert_eq!((fault.location.as_ref(), &fault.message), (Some(location), message));
        assert!(fault.to_string().contains(&format!("panicked at {location}:\n{message}")));
    };

    let (fault, values) = launch(None);
    let panicking: Vec<_> = (0..count).filter(|&i| expected[i].is_err()).collect();
    assert_eq!(fault.is_some(), !panicking.is_empty(), "{fault:?}");
    fault.map(check);
    for (i, (value, expected)) in values.into_iter().zip(&expected).enumerate() {
        let agrees = match (value, expected) {
            (Some(value), Ok(expected)) => same(value, *expected),
            (value, expected) => value.is_none() && expected.is_err(),
        };
        assert!(agrees, "item {i}: the device has {value:?}, the host {expected:?}");
    }
    for &i in &panicking {
        check(launch(Some(i)).0.unwrap_or_else(|| panic!("item {i} did not fault")));
    }
    panicking.len()
}

/// 256 items on [`words`], which must equal the host's. Returns how many panic.
pub fn compare<T, F>(f: F) -> usize
where
    T: Element + Debug + PartialEq,
    F: Fn(usize, &[u32]) -> T + Copy + Send + 'static,
{
    compare_by(256, &words(1024), f, |a, b| a == b)
}

/// The same, where no item may panic.
pub fn agree<T, F>(f: F)
where
    T: Element + Debug + PartialEq,
    F: Fn(usize, &[u32]) -> T + Copy + Send + 'static,
{
    assert_eq!(compare(f), 0);
}

/// Pseudo-random words, the same on each run.
pub fn words(count: usize) -> Vec<u32> {
    (1..=count as u64).map(|i| (mix(mix(i, 1), 2) >> 32) as u32).collect()
}

/// Folds `x` into a running hash.
pub fn mix(hash: u64, x: u64) -> u64 {
    (hash.rotate_left(29) ^ x)
        .wrapping_add(0x632b_e59b_d9b4_e019)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Hashes bytes.
pub fn hash(bytes: impl AsRef<[u8]>) -> u64 {
    bytes.as_ref().iter().fold(1, |hash, &byte| mix(hash, byte.into()))
}

/// A barrier in another crate than the kernel's.
pub fn barrier_in_dependency() {
    warpway::barrier();
}
