//! Panics give the host's message and location. `compare` returns how many items panic.

use std::fmt;
use std::hint::black_box;

use kernels::compare;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Failure {
    Unit,
    Pair(u8, [i16; 3]),
    Named { wide: u128, ratio: Option<f64> },
}

fn failure(word: u32) -> Failure {
    match word % 3 {
        0 => Failure::Unit,
        1 => Failure::Pair(word as u8, [word as i16, -1, (word >> 16) as i16]),
        _ => Failure::Named {
            wide: u128::from(word) << 70,
            ratio: (word & 8 == 0).then(|| f64::from(word) / 7.0),
        },
    }
}

struct Celsius(f32);

impl fmt::Display for Celsius {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:+.1}°", self.0)
    }
}

#[track_caller]
#[inline(never)]
fn at_caller(word: u32) -> u32 {
    assert!(word % 2 == 5, "odd {word}");
    word
}

#[test]
fn the_checks_of_core_have_their_own_words() {
    let panics = compare(|i, words| {
        let (word, text) = (words[i], ["añb", "x"][i & 1]);
        match i % 64 {
            0 => words[word as usize],
            1 => words[word as usize..].len() as u32,
            2 => word / (word & 1 ^ word & 1 | words[0] >> 31 >> 1),
            3 => word.clamp(word | 1, 0),
            4 => (word as f32).clamp(word as f32, f32::NAN) as u32,
            5 => word.checked_sub(u32::MAX).expect("no room"),
            6 => black_box("añb")[..2].len() as u32,
            7 => text[word as usize..].len() as u32,
            8 => char::from_digit(word, word | 64).map_or(0, u32::from),
            9 => std::cell::RefCell::new(word).replace_with(|_| unimplemented!("{}", word as i8)),
            10 => at_caller(word),
            11 => at_caller(word + 1),
            12 => std::panic::panic_any(word),
            _ => word,
        }
    });
    assert_eq!(panics, 4 * 13);
}

#[test]
fn plain_values_are_formatted_with_their_options() {
    let panics = compare(|i, words| {
        let (word, width) = (words[i], i % 11);
        match i % 32 {
            0 => black_box(Err::<u32, _>(failure(word))).unwrap(),
            1 => panic!("{:#?} and {:>width$.*}", failure(word), width / 2, word as f32),
            2 => panic!(
                "{} {:#06x} {:?} {{{}}}",
                Celsius(word as f32),
                words[i + 1],
                (word as u8 as char, true),
                u128::from(word) << 90
            ),
            3 => {
                assert_ne!(failure(word), failure(black_box(word)), "at {i:03}");
                0
            }
            4 => panic!("{:?}", [u64::from(word); 200]),
            _ => word,
        }
    });
    assert_eq!(panics, 8 * 5);
}

#[derive(Debug)]
#[allow(dead_code)]
struct Borrowed<'a> {
    name: &'a str,
    rest: Option<&'a u32>,
}

#[test]
fn values_that_hold_pointers_are_formatted_too() {
    let panics = compare(|i, words| {
        let (word, name) = (words[i], ["left\n", "rïght", ""][i % 3]);
        match i % 32 {
            0 => panic!("{name:>9} {word} {name:?}"),
            1 => panic!("{0:#x} {1:02x?} {0} {1:?}", word, &words[i..i + i % 5]),
            2 => black_box(Err::<u32, _>(Borrowed { name, rest: words.get(i * 5) })).expect(name),
            3 => {
                assert_eq!(words[i..i + 2], words[..1], "{}", format_args!("{name}-{word}"));
                0
            }
            _ => word,
        }
    });
    assert_eq!(panics, 8 * 4);
}

#[test]
fn a_message_too_long_for_the_record_says_that_it_was_cut() {
    let device = kernels::device();
    let (mut out, text) =
        (device.zeros::<u8>(1).unwrap(), device.upload("é".repeat(20_000).as_bytes()).unwrap());
    let launch = device
        .tabulate(&mut out, &text, |_, text| panic!("{}", str::from_utf8(text).unwrap_or("")));
    let fault = kernels::fault_of(&device, launch).unwrap();
    assert_eq!(fault.message, "é".repeat(((16 << 10) - file!().len() - 1) / 2) + " [cut short]");
    assert!(fault.location.unwrap().starts_with(file!()));
}

#[test]
fn a_message_whose_formatting_faults_says_that_it_is_incomplete() {
    struct Sixth<'a>(&'a [u32]);
    impl fmt::Display for Sixth<'_> {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("sixth ")
                .and_then(|()| f.write_str(["even", "odd"][self.0[5] as usize % 2]))
        }
    }
    let device = kernels::device();
    let message = |length| {
        let (words, mut out) = (device.zeros(length).unwrap(), device.zeros::<u32>(1).unwrap());
        let launch = device.tabulate(&mut out, &words, |_, words| panic!("{}", Sixth(words)));
        kernels::fault_of(&device, launch).unwrap().message
    };
    assert!(message(5).starts_with("sixth  [incomplete: "), "{}", message(5));
    assert_eq!(message(6), "sixth even");
}

/// Writes its value, and returns an error if that is odd.
struct Picky<T>(T);

impl<T: std::borrow::Borrow<u32>> fmt::Display for Picky<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{}>", self.0.borrow())?;
        if self.0.borrow() % 2 == 1 { Err(fmt::Error) } else { Ok(()) }
    }
}

#[test]
fn a_formatter_that_returns_an_error_ends_the_message() {
    /// Panics unless its word is even.
    struct Even<'a>(&'a [u32], u32);
    impl fmt::Display for Even<'_> {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(f, "{}", self.0[..1][self.1 as usize % 2])
        }
    }
    let panics = compare(|i, words| {
        let (word, held) = (i as u32 / 64, &words[i]);
        match i % 64 {
            0 => panic!("plain {} then {word}", Picky(word)),
            1 => panic!("{word} by pointer {} then {word} and {}", Picky(held), Picky(&words[0])),
            2 => panic!("{} and never a panic in {}", Picky(word), Even(words, word)),
            3 => {
                panic!("{} then {}", format_args!("nested {} too", Picky(word)), Even(words, word))
            }
            4 => black_box(format!("{}", Picky(word | 1))).len() as u32,
            5 => black_box(Picky(word | 1).to_string()).len() as u32,
            _ => word,
        }
    });
    assert_eq!(panics, 4 * 6);
}

#[test]
fn a_formatter_that_returns_an_error_makes_print_fault() {
    let device = kernels::device();
    let print = |i: usize| eprintln!("{} then {i}", Picky(1));
    let launch = device.tabulate(&mut device.zeros::<u8>(1).unwrap(), (), move |i, ()| {
        print(i);
        0
    });
    let fault = kernels::fault_of(&device, launch).unwrap();
    assert_eq!(fault.message, kernels::on_host(|| print(0)).unwrap_err().1);
}
