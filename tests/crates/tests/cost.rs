//! What kernels do not use, they do not pay for. This reads the program's own PTX.

#[allow(dead_code)]
#[path = "../../kernels/tests/math/methods.rs"]
mod methods;

use std::any::type_name_of_val;

use warpway_image::{Build, Code, Image};

unsafe extern "C" {
    static __start_warpway_images: u8;
    static __stop_warpway_images: u8;
}

/// Runs `f`, and returns its build for PTX and that one's text.
fn ptx_of(f: impl Fn(usize, &[f32]) -> f32 + Copy + Send) -> (Build, String) {
    let device = kernels::device();
    let (input, mut out) = (device.upload(&[1.0, 2.0]).unwrap(), device.zeros(2).unwrap());
    device.tabulate(&mut out, &input, f).unwrap();

    let (start, stop) = (&raw const __start_warpway_images, &raw const __stop_warpway_images);
    let start = std::hint::black_box(start);
    // SAFETY: the linker puts these at the ends of a section that is never written.
    let section = unsafe { std::slice::from_raw_parts(start, stop.addr() - start.addr()) };
    let images = warpway_image::index(section).unwrap().into_iter();
    let mut images = images.map(|(_, bytes)| Image::from_bytes(bytes).unwrap());
    let image = images.find(|image| image.name == type_name_of_val(&f)).unwrap();
    let with_text = |build: Build| match &build.code {
        Code::Ptx(.., text) => Some((String::from_utf8(text.clone()).unwrap(), build)),
        _ => None,
    };
    let (text, build) = image.builds.into_iter().find_map(with_text).expect("no build for PTX");
    (build, text)
}

fn assert_lacks(text: &str, words: &[&str]) {
    for word in words {
        assert_eq!(text.lines().find(|line| line.contains(word)), None);
    }
}

#[test]
fn plain_arithmetic_has_no_runtime() {
    let (build, text) = ptx_of(|i, xs| xs.get(i).map_or(0.0, |x| 2.0 * x + 1.0));
    let needs = build.needs;
    assert!(!needs.heap && !needs.output && !needs.recursion && build.sites.is_empty());
    assert_lacks(&text, &[".func", ".local", "atom.", "__warpway"]);
    assert!(text.lines().filter(|line| line.ends_with(';')).count() < 40, "{text}");
}

#[test]
fn each_service_is_asked_for_alone() {
    fn allocate(i: usize, xs: &[f32]) -> f32 {
        std::hint::black_box(xs.to_vec())[i]
    }
    fn print(i: usize, _: &[f32]) -> f32 {
        print!("");
        i as f32
    }
    let [allocating, printing] = [ptx_of(allocate), ptx_of(print)].map(|(build, _)| build.needs);
    assert!(allocating.heap && !allocating.output);
    assert!(printing.output && !printing.heap);
}

#[test]
fn f32_methods_use_no_f64_and_no_stack() {
    let (_, text) = ptx_of(|i, xs| match *xs {
        [x, y] => methods::single(i, x, y),
        _ => 0.0,
    });
    assert!(text.contains("sqrt.rn.f32"));
    assert_lacks(&text, &[".f64", ".local"]);
}

#[test]
fn a_float_in_a_message_is_formatted_by_the_host() {
    let (_, text) = ptx_of(|i, xs| {
        assert!(xs[i] > 0.0, "{} is not above {:.1}", xs[i], f64::from(xs[0]));
        xs[i]
    });
    assert_lacks(&text, &[".func", ".local"]);
}

#[test]
fn a_borrowed_slice_is_read_as_an_input_is() {
    fn weigh(i: usize, xs: &[f32]) -> f32 {
        xs.iter().fold(i as f32, |total, x| total * x + 1.0)
    }
    // The instructions of each loop, without their operands.
    let loops = |text: &str| {
        let blocks = text.split("\n$").filter_map(|block| block.split_once(':'));
        let bodies =
            blocks.filter_map(|(label, body)| Some(body.split_once(&format!("${label};"))?.0));
        let opcode = |line: &str| {
            line.split_whitespace().find(|word| !word.starts_with('@')).map(String::from)
        };
        Vec::from_iter(bodies.map(|body| Vec::from_iter(body.lines().filter_map(opcode))))
    };
    let table = vec![1.0, 2.0];
    let (input, borrowed) = (ptx_of(weigh).1, ptx_of(|i, _| weigh(i, &table)).1);
    assert!(loops(&input).concat().iter().any(|it| it.starts_with("ld.global.nc")), "{input}");
    assert_eq!(loops(&borrowed), loops(&input));
}
