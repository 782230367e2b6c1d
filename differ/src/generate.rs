//! Makes a program and its launches from a seed.
//!
//! Nothing here tries to keep a program from looping for ever or from racing. It draws programs until
//! the interpreter has an answer for one. Each program has only some of the [`Features`], because
//! one that has them all is too large to be vectorised, and hides one fault behind another.

mod expressions;
mod graphs;
mod statements;
mod strides;

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::interpret::interpret;
use crate::launch::Launch;
use crate::program::{Block, Form, Function, Language, Program, Type, U32, U64};

/// What a program is mostly about.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Theme {
    /// Branches and loops on a few variables.
    Flow,
    /// Any features together.
    Mixed,
    /// Checked indices in counted loops, which a shortcut can prove.
    Indices,
    /// One kind of atomic update, which the CPU can collect.
    Counting,
    /// Barriers that the whole group is seen to reach.
    Barriers,
    /// Barriers anywhere.
    LooseBarriers,
    /// Integers of any width, vectors and floats.
    Arithmetic,
    /// Loops and loads with strides.
    Strides,
}

/// Seeds take these in turn, so that a short run has them all.
pub const THEMES: [Theme; 19] = {
    use Theme::*;
    [
        Flow,
        Mixed,
        Indices,
        Barriers,
        Flow,
        Arithmetic,
        LooseBarriers,
        Flow,
        Counting,
        Mixed,
        Flow,
        Barriers,
        Indices,
        Flow,
        Mixed,
        Flow,
        Strides,
        Barriers,
        Strides,
    ]
};

#[derive(Clone, Copy)]
struct Features {
    has_loops: bool,
    is_irreducible: bool,
    counted_loops: bool,
    strides: bool,
    two_dimensions: bool,
    arithmetic: bool,
    floats: bool,
    /// Loads from the input and the table, and stores to the output.
    buffers: bool,
    /// Loads from the output too, after which vector code cannot start again.
    updates: bool,
    local_array: bool,
    pointer: bool,
    checks: bool,
    atomics: bool,
    subgroups: bool,
    helpers: usize,
    recursion: bool,
}

struct Generator {
    random: Rng,
    theme: Theme,
    features: Features,
    form: Form,
    variables: Vec<Type>,
    /// The function in the making: its number and its blocks.
    function: usize,
    blocks: Vec<Block>,
    /// How many more graphs or counted loops it may nest.
    nestings: u32,
    /// How many counted loops lie around the current block.
    counters: usize,
    sites: u32,
    /// The operation and the type of the program's counting.
    tally: (&'static str, Type),
}

pub fn generate(seed: u64) -> (Program, Vec<Launch>) {
    generate_as(seed, THEMES[seed as usize % THEMES.len()], None)
}

pub fn generate_as(seed: u64, theme: Theme, language: Option<Language>) -> (Program, Vec<Launch>) {
    let mut random = Rng::with_seed(seed);
    loop {
        // Trying the same features again keeps those that are hard to satisfy from dying out.
        let mut generator = Generator::new(random.fork(), theme, language);
        if let Some(found) = (0..300).find_map(|_| generator.attempt()) {
            return found;
        }
    }
}

/// Groups and their sizes. Few are a multiple of a vector or a subgroup.
const ROWS: [[[u64; 2]; 2]; 8] = [
    [[3, 1], [32, 1]],
    [[4, 1], [32, 1]],
    [[1, 1], [75, 1]],
    [[2, 1], [64, 1]],
    [[3, 1], [37, 1]],
    [[2, 1], [48, 1]],
    [[4, 1], [16, 1]],
    [[1, 1], [130, 1]],
];
const PLANES: [[[u64; 2]; 2]; 3] = [[[2, 2], [19, 2]], [[1, 2], [16, 4]], [[3, 2], [4, 2]]];

const EDGES: [i64; 9] =
    [127, 255, (1 << 31) - 4, 1 << 31, 1 << 32, -(1 << 31), i64::MAX, i64::MAX - 3, i64::MIN];

impl Generator {
    fn new(mut random: Rng, theme: Theme, language: Option<Language>) -> Generator {
        use Theme::*;
        let language = language.unwrap_or(match random.u32(..20) {
            // Only there can a parameter be marked as a buffer's length.
            _ if theme == Indices => Language::Llvm,
            0..7 => Language::C,
            7..10 => Language::Rust,
            _ => Language::Llvm,
        });
        let has_barriers = matches!(theme, Barriers | LooseBarriers);
        let usual = if matches!(theme, Flow | Indices | Strides) { 0 } else { 30 };
        let mut has = |percent: u32| random.u32(..100) < percent;
        let features = Features {
            has_loops: has(if matches!(theme, Indices | Strides) { 20 } else { 88 }),
            is_irreducible: has(20),
            counted_loops: theme == Indices || has(25),
            strides: theme == Strides || theme != Indices && has(usual),
            two_dimensions: has(if theme == Indices { 60 } else { 15 }),
            arithmetic: theme == Arithmetic || theme == Mixed && has(15),
            floats: has(if theme == Arithmetic { 60 } else { usual }),
            buffers: theme != Indices && has(30 + usual),
            updates: has(25),
            local_array: has(usual + 5),
            pointer: theme != Counting && has(usual),
            checks: has(if has_barriers { 85 } else { 15 + usual }),
            atomics: theme == Counting || has(usual),
            subgroups: has(if theme == Barriers { 65 } else { 40 }),
            helpers: usize::from(has(usual)) + usize::from(has(usual / 2)),
            recursion: !has_barriers && has(40),
        };
        let (runs_passes, has_lines) = (language != Language::Rust || has(70), has(50));
        let is_restrict = theme == Counting || !has_barriers && has(80);
        let (forces_paths, fixes_group) = (has(75), has(30));
        let is_one_subgroup =
            has_barriers && features.subgroups && !features.two_dimensions && has(35);
        let level = if language == Language::Llvm { 0 } else { random.u32(..4) };
        let grids = if features.two_dimensions { &PLANES[..] } else { &ROWS };
        let form = Form {
            language,
            level,
            runs_passes,
            // LLVM takes Rust's barriers for plain calls, and may merge some copies of one and not others.
            has_lines: has_lines && !(language == Language::Rust && level > 0 && runs_passes),
            is_restrict,
            forces_paths,
            group: is_one_subgroup
                .then_some([32, 1])
                .or(fixes_group.then(|| grids[random.usize(..grids.len())][1])),
        };
        let (variables, function, blocks, nestings, counters, sites) = Default::default();
        let tally = ("add", U32);
        let mut generator = Generator {
            random,
            theme,
            features,
            form,
            variables,
            function,
            blocks,
            nestings,
            counters,
            sites,
            tally,
        };
        let (float, wide) = (generator.float_type(), generator.int_type());
        generator.variables = [&[U32; 5][..], &[U64; 5], &[Type::Float(32), float, wide]].concat();
        generator.tally = (generator.pick(&statements::UPDATES), generator.atomic_type());
        generator
    }

    fn attempt(&mut self) -> Option<(Program, Vec<Launch>)> {
        self.sites = 0;
        let functions = (0..=self.features.helpers).map(|number| self.function(number)).collect();
        let program = Program { form: self.form, variables: self.variables.clone(), functions };
        let is_cooperative = matches!(self.theme, Theme::Barriers | Theme::LooseBarriers);
        (program.is_cooperative() == is_cooperative).then_some(())?;
        let (mut launches, mut has_ended, mut taken) = (Vec::new(), false, BTreeSet::new());
        let wanted = if self.theme == Theme::Indices { 8 } else { 3 };
        for tried in 0..2 * wanted {
            let launch = self.launch(tried == 0);
            match interpret(&program, &launch) {
                Some(expected) => {
                    has_ended |= expected.faults.is_empty();
                    taken.extend(expected.edges);
                    launches.push(launch);
                }
                None if launches.is_empty() => return None,
                None => {}
            }
            if launches.len() == wanted {
                break;
            }
        }
        // The programs that end most easily are those whose loops are never entered.
        let has_looped = taken.iter().any(|[_, from, to]| to <= from);
        let edges: usize =
            program.functions[0].blocks.iter().map(|it| it.end.targets().len()).sum();
        // A branch that decides on a barrier goes only a few ways in a few launches.
        let eighths = if self.theme == Theme::Barriers { 6 } else { 7 };
        let is_covered = 8 * taken.iter().filter(|it| it[0] == 0).count() >= eighths * edges;
        (launches.len() > 1 && has_ended && is_covered && (has_looped || !self.features.has_loops))
            .then_some((program, launches))
    }

    fn function(&mut self, number: usize) -> Function {
        self.function = number;
        self.blocks = vec![Block::default(); 2];
        self.nestings = if number == 0 { self.random.u32(..4) } else { 0 };
        self.blocks[0].statements = self.prologue();
        self.blocks[1].statements = self.epilogue();
        self.connect(0, 1);
        let blocks = std::mem::take(&mut self.blocks);
        let mut function = Function { blocks, is_noinline: self.random.bool() };
        function.tidy();
        function
    }

    fn launch(&mut self, is_first: bool) -> Launch {
        let grids = if self.features.two_dimensions { &PLANES[..] } else { &ROWS };
        let fitting = grids.iter().filter(|it| self.form.group.is_none_or(|size| size == it[1]));
        let [groups, group] = self.pick(&fitting.copied().collect::<Vec<_>>());
        let [a, b] = [(); 2].map(|()| match self.random.u32(..8) {
            0 => self.pick(&EDGES) as u64,
            1 => self.random.u64(..),
            2 | 3 => self.random.u64(..130),
            _ => self.random.u64(..18).wrapping_sub(2),
        });
        let length = match self.random.u32(..3) {
            _ if self.theme == Theme::Indices => self.pick(&[1 << 30, u64::MAX]),
            1 | 2 if !is_first => self.random.u64(..200),
            _ => 1024,
        };
        Launch { groups, group, length, a, b, contents: self.random.u64(..) }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    fn int_type(&mut self) -> Type {
        const WIDTHS: [u32; 15] = [8, 16, 32, 64, 128, 3, 17, 24, 33, 48, 63, 65, 96, 200, 256];
        let known = match self.form.language {
            _ if !self.features.arithmetic => 4,
            Language::Rust => 5,
            Language::C => 13,
            Language::Llvm => WIDTHS.len(),
        };
        Type::Int(self.pick(&WIDTHS[..known]))
    }

    fn float_type(&mut self) -> Type {
        let has_halves = self.form.language == Language::Llvm && self.features.arithmetic;
        Type::Float(self.pick(&[32, 64, 16][..2 + usize::from(has_halves)]))
    }

    fn atomic_type(&mut self) -> Type {
        let known = if self.form.language == Language::C { 3 } else { 5 };
        Type::Int(self.pick(&[32, 32, 64, 8, 16][..known]))
    }
}
