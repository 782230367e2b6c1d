//! What the tests with generated kernels share.

/// The seeds to try: `WARPWAY_TEST_SEEDS`, such as `0..5000`, or else the first `count`.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    std::env::var("WARPWAY_TEST_SEEDS").map_or(0..count, |text| {
        let (first, end) = text.split_once("..").unwrap();
        first.parse().unwrap()..end.parse().unwrap()
    })
}

pub struct Random(pub u64);

impl Random {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 16
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.next() as usize % limit
    }

    pub fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.below(all.len())].clone()
    }
}
/// LLVM text in the making.
#[derive(Default)]
pub struct Text {
    pub lines: String,
    names: usize,
}

pub trait WritesText {
    fn text(&mut self) -> &mut Text;

    fn line(&mut self, line: &str) {
        self.text().lines.extend([line, "\n"]);
    }

    /// A new name, for a block or a value.
    fn name(&mut self) -> String {
        self.text().names += 1;
        format!("n{}", self.text().names)
    }

    /// Adds an instruction, and returns its result.
    fn value(&mut self, instruction: &str) -> String {
        let name = format!("%{}", self.name());
        self.line(&format!("{name} = {instruction}"));
        name
    }
}
