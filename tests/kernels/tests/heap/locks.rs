//! A thread that holds a standard stream can use a device for which another thread has to print.

use std::io::{stderr, stdout};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::thread::{scope, sleep, spawn};
use std::time::Duration;

use kernels::{device, fault_of};
use warpway::{Device, Error};

use crate::printing::printed;

/// Long enough for another thread to come to the stream's lock.
const PAUSE: Duration = Duration::from_millis(200);

/// Turns a deadlock into a failure.
fn start() -> Device {
    spawn(|| {
        sleep(Duration::from_secs(300));
        std::process::abort();
    });
    device()
}

fn say(device: &Device, out: &mut warpway::Buffer<u8>, number: u32) -> Result<(), Error> {
    device.update(out, (), move |_, _, ()| {
        println!("out {number}");
        eprintln!("error {number}");
    })
}

#[test]
fn a_thread_that_holds_a_stream_can_wait_for_the_device() {
    fn while_holding<T>(device: &Device, number: u32, stream: T) {
        scope(|scope| {
            scope.spawn(|| say(device, &mut device.zeros(1).unwrap(), number).unwrap());
            sleep(PAUSE);
            device.synchronize().unwrap();
            drop(stream);
        });
    }
    let scene = || {
        let device = start();
        println!("mark");
        say(&device, &mut device.zeros(1).unwrap(), 1).unwrap();
        device.synchronize().unwrap();
        while_holding(&device, 2, stdout().lock());
        while_holding(&device, 3, stderr().lock());
        println!("mark");
    };
    let Some([out, err]) = printed("1M", scene) else { return };
    assert_eq!(out, ["out 1", "out 2", "out 3"]);
    assert_eq!(err, ["error 1", "error 2", "error 3"]);
}

#[test]
fn a_thread_that_holds_a_stream_can_lend_atomics_while_another_lends_and_prints() {
    let scene = || {
        let (device, count) = (start(), AtomicU32::new(0));
        let count_aloud = || {
            let item = |_, _: &mut u8, ()| println!("count {}", count.fetch_add(1, Relaxed));
            device.update(&mut device.zeros(1).unwrap(), (), item).unwrap();
        };
        println!("mark");
        count_aloud();
        let stream = stdout().lock();
        scope(|scope| {
            scope.spawn(count_aloud);
            sleep(PAUSE);
            count_aloud();
            drop(stream);
        });
        println!("mark");
    };
    let Some([mut out, _]) = printed("1M", scene) else { return };
    out.sort();
    assert_eq!(out, ["count 0", "count 1", "count 2"]);
}

#[test]
fn a_wait_shows_the_output_that_another_thread_has_taken() {
    let scene = || {
        let device = start();
        let (mut out, stream) = (device.zeros(1).unwrap(), stdout().lock());
        println!("mark");
        say(&device, &mut out, 1).unwrap();
        scope(|scope| {
            scope.spawn(|| device.synchronize().unwrap());
            sleep(PAUSE);
            device.synchronize().unwrap();
            println!("host");
            say(&device, &mut out, 2).unwrap();
            drop(stream);
        });
        println!("mark");
    };
    let Some([out, err]) = printed("1M", scene) else { return };
    assert_eq!(out, ["out 1", "host", "out 2"]);
    assert_eq!(err, ["error 1", "error 2"]);
}

#[test]
fn a_panics_message_can_print_while_another_thread_holds_the_stream() {
    struct Noisy(usize);
    impl std::fmt::Display for Noisy {
        #[expect(clippy::print_in_format_impl, reason = "that is what is tested")]
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            println!("formatting");
            write!(f, "noisy {}", self.0)
        }
    }
    let scene = || {
        let device = start();
        let fail = || {
            let item = |i, _: &mut u8, ()| panic!("{}", Noisy(i));
            let launch = device.update(&mut device.zeros(1).unwrap(), (), item);
            assert_eq!(fault_of(&device, launch).unwrap().message, "noisy 0");
        };
        println!("mark");
        fail();
        let stream = stdout().lock();
        scope(|scope| {
            scope.spawn(fail);
            sleep(PAUSE);
            device.synchronize().unwrap();
            drop(stream);
        });
        println!("mark");
    };
    let Some([out, _]) = printed("1M", scene) else { return };
    assert_eq!(out, ["formatting"; 2]);
}
