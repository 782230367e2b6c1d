//! `println!` and its like. Each test runs itself again, to read what it prints.

use std::env;
use std::process::Command;

use kernels::{device, fault_of};

const ITEMS: usize = 200;
const IS_CHILD: &str = "KERNELS_TEST_CHILD";

/// What `scene` writes to standard output between its marks, and to standard error.
pub(crate) fn printed(output_size: &str, scene: fn()) -> Option<[Vec<String>; 2]> {
    if env::var_os(IS_CHILD).is_some() {
        scene();
        return None;
    }
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap(), "--nocapture"])
        // With more, the harness prints a line of its own if a driver takes a minute to compile.
        .arg("--test-threads=1")
        .envs([(IS_CHILD, "1"), ("WARPWAY_OUTPUT_SIZE", output_size)])
        .output()
        .unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "{out}{err}");
    let lines = |text: &str| text.lines().map(String::from).collect();
    Some([lines(out.split("mark\n").nth(1).unwrap()), lines(&err)])
}

fn print_and_fault() {
    let device = device();
    println!("mark");
    let launch = device.tabulate(&mut device.zeros(ITEMS).unwrap(), (), |i, ()| {
        print!("item {i}");
        eprintln!("error {i}");
        println!(" is {:é>i$}\nitem {i} ends", i as f32 / 4.0);
        assert!(dbg!(i) != 7);
        i
    });
    assert_eq!(fault_of(&device, launch).unwrap().item[0], 7);
    println!("mark");
}

fn expected(i: usize) -> [String; 2] {
    [format!("item {i} is {:é>i$}", i as f32 / 4.0), format!("item {i} ends")]
}

#[test]
fn lines_are_whole_and_each_items_are_in_order() {
    let Some([out, err]) = printed("1M", print_and_fault) else { return };
    assert_eq!((out.len(), err.len()), (2 * ITEMS, 2 * ITEMS));
    for i in 0..ITEMS {
        let own = out.iter().filter(|line| line.starts_with(&format!("item {i} ")));
        assert_eq!(own.cloned().collect::<Vec<_>>(), expected(i));
        assert!(err.contains(&format!("error {i}")));
        let is_dbg =
            |line: &String| line.contains(file!()) && line.ends_with(&format!("] i = {i}"));
        assert!(err.iter().any(is_dbg));
    }
}

#[test]
fn lines_that_find_no_room_are_counted() {
    let Some([out, mut err]) = printed("20K", print_and_fault) else { return };
    let notice = err.pop().unwrap();
    assert!(notice.contains("WARPWAY_OUTPUT_SIZE"), "{notice}");
    let dropped: usize = notice.split(' ').find_map(|word| word.parse().ok()).unwrap();
    assert_eq!(out.len() + err.len() + dropped, 4 * ITEMS);
    let whole: Vec<_> = (0..ITEMS).flat_map(expected).collect();
    assert!(out.iter().all(|line| whole.contains(line)), "{out:?}");
}
