use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, AtomicUsize};

use crate::data::*;

/// For a value that borrows from its program.
fn shown(value: impl std::fmt::Debug) -> String {
    format!("{value:?}")
}

// Sources.
programs! {
    a_range { (-40..60).into_par_iter().map(|x| x * x).collect::<Vec<_>>() }
    inclusive_ranges_to_the_end_of_a_type {
        #[allow(clippy::reversed_empty_ranges)]
        [250..=255u8, 0..=255, 9..=3].map(|range| range.into_par_iter().map(u32::from).sum::<u32>())
    }
    a_range_of_wide_numbers { (1i128 << 100..(1 << 100) + 50).into_par_iter().max() }
    a_search_in_a_range_too_long_to_count { (0..=u64::MAX).into_par_iter().find_first(|x| x % 10_007 == 10_006) }
    an_array_by_reference { [3u8, 1, 4, 1, 5].par_iter().map(|x| x + 1).collect::<Vec<_>>() }
    an_array_by_value { [1.5f64, 2.5, -3.0].into_par_iter().map(f64::abs).collect::<Vec<_>>() }
    a_vector_by_value { numbers(LEN).into_par_iter().filter(|x| x % 97 == 0).collect::<Vec<_>>() }
    elements_in_place {
        let mut values = numbers(LEN);
        values.par_iter_mut().for_each(|x| *x = *x * 3 + 1);
        values
    }
    chunks { numbers(103).par_chunks(10).map(|chunk| (chunk.len(), chunk[0])).collect::<Vec<_>>() }
    exact_chunks {
        let values = numbers(103);
        let chunks = values.par_chunks_exact(10);
        (chunks.remainder().to_vec(), chunks.map(|chunk| chunk[9]).collect::<Vec<_>>())
    }
    rows_of_an_image {
        let (width, mut pixels) = (17, vec![0u8; 17 * 9 + 4]);
        pixels.par_chunks_mut(width).enumerate().for_each(|(y, row)| {
            row.iter_mut().enumerate().for_each(|(x, pixel)| *pixel = (x ^ y) as u8);
        });
        pixels
    }
    exact_chunks_in_place {
        let mut values = numbers(50);
        let mut chunks = values.par_chunks_exact_mut(8);
        chunks.take_remainder().fill(0);
        chunks.for_each(<[u32]>::reverse);
        values
    }
    windows { [0, 2, 3, 80].map(|len| numbers(len).par_windows(3).map(|it| it[0] * it[2]).collect::<Vec<_>>()) }
    items_of_no_size { (vec![(); 70].par_iter().count(), (0..9).into_par_iter().map(|_| ()).collect::<Vec<()>>()) }
}

// Adaptors.
programs! {
    filter_map { lines().par_iter().filter_map(|line| line.rsplit(' ').next()?.parse::<u8>().ok()).collect::<Vec<_>>() }
    flat_map { numbers(LEN).par_iter().flat_map_iter(|&x| (0..x % 4).map(move |y| x + y)).collect::<Vec<_>>() }
    flat_map_into_a_sum { rows().par_iter().flat_map_iter(|row| row.iter()).sum::<u32>() }
    zip_of_unequal_lengths {
        let (xs, ys) = (numbers(90), numbers(70));
        xs.par_iter().zip(&ys).zip(5..100usize).map(|((x, y), z)| x * y + z as u32).collect::<Vec<_>>()
    }
    zip_of_two_mutable_halves {
        let mut values = numbers(101);
        let (left, right) = values.split_at_mut(50);
        left.par_iter_mut().zip(right.par_iter_mut().rev()).for_each(|(a, b)| std::mem::swap(a, b));
        values
    }
    cloned_strings { lines().par_iter().cloned().map(|line| (line + "!").len()).sum::<usize>() }
    skip_take_step_and_rev {
        numbers(200).par_iter().copied().enumerate().skip(7).step_by(3).take(40).rev().collect::<Vec<_>>()
    }
    skipped_items_are_still_made {
        let made = AtomicUsize::new(0);
        let rest: Vec<_> = (0..30).into_par_iter().inspect(|_| _ = made.fetch_add(1, Relaxed)).skip(25).collect();
        (rest, made)
    }
    hints_change_nothing { (0..500u32).into_par_iter().with_min_len(64).with_max_len(100).map(|x| x % 7).sum::<u32>() }
    a_histogram_by_fold {
        let count = |mut bins: [u32; 16], &x: &u32| {
            bins[x as usize % 16] += 1;
            bins
        };
        let merge = |a: [u32; 16], b: [u32; 16]| std::array::from_fn(|bin| a[bin] + b[bin]);
        numbers(LEN).par_iter().fold(|| [0; 16], count).reduce(|| [0; 16], merge)
    }
    a_fold_on_the_heap_within_the_kernel {
        let push = |mut all: Vec<u32>, &x: &u32| {
            all.push(x);
            all
        };
        numbers(500).par_iter().fold(Vec::new, push).map(|all| all.iter().sum::<u32>()).sum::<u32>()
    }
    a_fold_of_nothing_gives_one_value { (0..0).into_par_iter().fold(|| 5, |a, b: i32| a + b).collect::<Vec<_>>() }
}

// Consumers.
programs! {
    sums_of_floats { [0, 1, 33, LEN].map(|len| numbers(len).par_iter().map(|&x| x as f32 * 0.5).sum::<f32>()) }
    a_dot_product {
        let xs = Vec::from_iter(numbers(LEN).into_iter().map(f64::from));
        xs.par_iter().zip(&xs[5..]).map(|(x, y)| x * y).sum::<f64>()
    }
    a_sum_of_options { [10, 1000].map(|limit| (0..100u32).into_par_iter().map(|x| (x < limit).then_some(x)).sum::<Option<u32>>()) }
    products { [0, 20].map(|last| (1..=last).into_par_iter().product::<u64>()) }
    counts { [0, LEN].map(|len| numbers(len).par_iter().filter(|&&x| x < 100).count()) }
    a_reduction_that_does_not_commute {
        let compose = |(a, b): (u32, u32), (c, d): (u32, u32)| (a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d));
        [0, LEN].map(|len| numbers(len).par_iter().map(|&x| (x | 1, x)).reduce(|| (1, 0), compose))
    }
    reduce_with { [0, 1, LEN].map(|len| numbers(len).into_par_iter().reduce_with(|first, _| first)) }
    the_least_is_the_first_of_its_equals {
        let values = numbers(LEN);
        values.par_iter().min().map(|least| values.iter().position(|it| std::ptr::eq(it, least)))
    }
    the_greatest_is_the_last_of_its_equals { shown(numbers(LEN).par_iter().enumerate().max_by_key(|(_, x)| *x / 100)) }
    min_by_a_float {
        let values = Vec::from_iter(numbers(LEN).into_iter().map(|x| (x as f32 - 500.0).abs()).enumerate());
        values.par_iter().min_by(|a, b| a.1.total_cmp(&b.1)).copied()
    }
    the_longest_line { shown(lines().par_iter().max_by(|a, b| a.len().cmp(&b.len()))) }
    the_shortest_row { shown(rows()[1..].par_iter().min_by_key(|row| row.len())) }
    any { [0, 999, 1000].map(|wanted| numbers(LEN).par_iter().any(|&x| x == wanted)) }
    all { [0, 5, LEN].map(|len| numbers(len).par_iter().all(|&x| x < 999)) }
    find_first { [0, 8000, 9999].map(|from| numbers(LEN).into_par_iter().enumerate().find_first(|&(at, x)| at >= from && x > 900)) }
    find_any { (0..LEN).into_par_iter().find_any(|x| x * x == 8_999 * 8_999) }
    a_found_element_can_be_changed {
        let mut values = numbers(200);
        *values.par_iter_mut().find_first(|x| **x > 950).unwrap() = 0;
        values
    }
    find_map { shown(lines().par_iter().find_map_first(|line| line.strip_prefix("PUT é3"))) }
    positions {
        let values = numbers(LEN);
        (values.par_iter().position_first(|&x| x == 999), values.par_iter().position_any(|&x| x == 1000))
    }
    into_an_option { [100, 6000].map(|len| (0..len).into_par_iter().map(|x| 5000u32.checked_sub(x)).collect::<Option<Vec<_>>>()) }
    into_a_result_with_a_constant_message {
        let check = |x: u32| if x == 77 { Err(["even", "odd"][x as usize % 2]) } else { Ok(x) };
        [50, 100].map(|len| (0..len).into_par_iter().map(check).collect::<Result<Vec<_>, _>>())
    }
    into_a_vector_that_is_there {
        let mut target = vec![1; 500];
        (0..20).into_par_iter().map(|x| -x).collect_into_vec(&mut target);
        target
    }
    extend {
        let mut target = vec![1, 2];
        target.par_extend((0..40).into_par_iter().filter(|x| x % 5 == 0));
        target
    }
    into_other_collections {
        let text: String = (0..26u8).into_par_iter().map(|x| char::from(b'a' + x)).collect();
        let map: BTreeMap<_, _> = numbers(50).into_par_iter().map(|x| (x % 7, x)).collect();
        (text, map, numbers(50).into_par_iter().collect::<BTreeSet<_>>())
    }
    unzip { (0..40u8).into_par_iter().map(|x| (x, f32::from(x) / 4.0)).unzip::<_, _, Vec<_>, Vec<_>>() }
    partition { shown(lines().par_iter().partition::<Vec<_>, Vec<_>, _>(|line| line.starts_with("GET"))) }
    sort {
        [0, 1, 17, 1000].map(numbers).map(|mut values| {
            values.par_sort();
            values
        })
    }
    a_stable_sort_of_strings {
        let mut lines = lines();
        lines.par_sort_by_key(|line| line.len());
        lines
    }
    sorts_by_a_borrowed_table {
        let (weights, mut order) = (numbers(300), Vec::from_iter(0..300usize));
        order.par_sort_unstable_by(|&a, &b| (weights[b], a).cmp(&(weights[a], b)));
        let by_weight = order.clone();
        order.par_sort_by_cached_key(|index| index.to_string());
        (by_weight, order)
    }
}

// What is borrowed.
programs! {
    a_vector_and_numbers_by_reference {
        let (table, scale, width) = (numbers(64), 3u8, 8usize);
        (0..8).into_par_iter().map(|y| table[y * width + y] * u32::from(scale)).collect::<Vec<_>>()
    }
    vectors_of_vectors { shown(rows().par_iter().map(|row| row.iter().max()).collect::<Vec<_>>()) }
    parts_of_strings { shown(lines().par_iter().flat_map_iter(|line| line.split(' ')).collect::<Vec<_>>()) }
    a_boxed_tree {
        let tree = Tree::of(0, 100);
        (0..320).into_par_iter().map(|x| tree.depth_of(x)).collect::<Vec<_>>()
    }
    enums_with_niches {
        let values = Vec::from_iter(numbers(200).into_iter().map(Value::of));
        values.par_iter().map(Value::weight).collect::<Vec<_>>()
    }
    a_method_that_borrows_self {
        struct Model { name: Box<str>, weights: Box<[f32]>, bias: Option<Vec<f32>>, path: std::path::PathBuf }
        impl Model {
            fn apply(&self) -> Vec<f32> {
                let offset = |at: usize| self.bias.as_ref().map_or(0.0, |bias| bias[at % 2]);
                let letters = || (self.name.chars().count() + self.path.as_os_str().len()) as f32;
                self.weights.par_iter().enumerate().map(|(at, x)| x * letters() + offset(at)).collect()
            }
        }
        [None, Some(vec![0.5, 0.25])].map(|bias| Model { name: "é".into(), weights: [1.0, 2.0, 3.0].into(), bias, path: "a/b".into() }.apply())
    }
    shared_owners {
        let (table, name): (Arc<[u32]>, Arc<str>) = (numbers(30).into(), "warp".into());
        let rows = Arc::new(rows());
        let all = [rows.clone(), rows.clone(), Arc::new(vec![])];
        let describe = move |it: &Arc<Vec<Vec<u32>>>| (Arc::ptr_eq(it, &rows), Arc::clone(it).len() + name.len(), table[29]);
        (all.par_iter().map(describe).collect::<Vec<_>>(), Arc::strong_count(&all[0]))
    }
    a_cycle_of_statics {
        struct Ring(u32, &'static Ring);
        static FIRST: Ring = Ring(1, &Ring(2, &Ring(3, &FIRST)));
        let start = &FIRST;
        (0..10).into_par_iter().map(|steps| (0..steps).fold(start, |at, _| at.1).0).collect::<Vec<_>>()
    }
    overlapping_slices {
        let all = numbers(100);
        let parts = [&all[..60], &all[40..], &all[50..50], &all[100..]];
        shown(parts.par_iter().map(|part| (part.as_ptr().addr() - all.as_ptr().addr(), part.last())).collect::<Vec<_>>())
    }
    hash_tables {
        let (map, empty) = (HashMap::<_, _>::from_iter(lines().into_iter().zip(0u32..)), HashSet::<u8>::new());
        lines().par_iter().map(|line| (map[line], empty.contains(&3), map.len())).collect::<Vec<_>>()
    }
    atomics {
        struct Tally { seen: AtomicBool, small: AtomicU8, name: String, total: Arc<AtomicU64> }
        let bins = Vec::from_iter((0..10).map(AtomicU32::new));
        let tally = Tally { seen: false.into(), small: 0.into(), name: "ab".into(), total: Arc::new(5.into()) };
        let (again, tally) = (&bins[3..], &tally);
        numbers(LEN).par_iter().for_each(|&x| {
            bins[x as usize % 10].fetch_add(1, Relaxed);
            again[0].fetch_add(2, Relaxed);
            tally.seen.fetch_or(x == 999, Relaxed);
            tally.small.fetch_add(1, Relaxed);
            tally.total.fetch_add(u64::from(x) * tally.name.len() as u64, Relaxed);
        });
        format!("{bins:?} {:?}", (&tally.seen, &tally.small, &tally.total))
    }
    mutable_references_as_items {
        let mut rows = rows();
        let parts = Vec::from_iter(rows.iter_mut().map(|row| &mut row[..]));
        parts.into_par_iter().for_each(|row| row.iter_mut().for_each(|x| *x /= 2));
        rows
    }
    an_over_aligned_value {
        #[repr(align(512))]
        struct Page(u8);
        let (pages, one) = (Vec::from_iter((0..5).map(Page)), Box::new(Page(9)));
        let misaligned = |page: &Page| std::hint::black_box(&raw const *page).addr() % 512;
        pages.par_iter().map(|page| (page.0 + one.0, misaligned(page) + misaligned(&one))).collect::<Vec<_>>()
    }
    more_vectors_than_become_parameters {
        let [a, b, c, d, e, f, g, h, i, j, k, l, m, n] = std::array::from_fn(|at| numbers(10 + at));
        let sum = |x: usize| [&a, &b, &c, &d, &e, &f, &g, &h, &i, &j, &k, &l, &m, &n].map(|it| it[it.len() - 1 - x]);
        (0..10).into_par_iter().map(sum).collect::<Vec<_>>()
    }
    constants_that_point_to_each_other {
        static COLOURS: [(&str, &[u8]); 3] = [("red", &[1]), ("green", &[2, 3]), ("", &[])];
        const SHADES: &[(&str, &[u8])] = &[("dark", &[4]), ("pale", &[5, 6])];
        (0..5usize).into_par_iter().map(|x| (&SHADES[x % 2], COLOURS[x % 3])).collect::<Vec<_>>()
    }
    a_borrowed_static_keeps_its_address {
        static ROOTS: [u32; 2] = [7, 7];
        let (first, all) = (&ROOTS[0], [&ROOTS[1], &ROOTS[0]]);
        let same: Vec<_> = all.par_iter().map(|&it| (it, std::ptr::eq(it, first))).collect();
        Vec::from_iter(same.into_iter().map(|(it, is_first)| (is_first, std::ptr::eq(it, first))))
    }
    statics_whose_addresses_do_not_matter {
        static WORDS: [&str; 3] = ["GET", "PUT", "é3"];
        static WEIGHTS: [u32; 4] = [3, 1, 4, 1];
        #[inline(never)]
        fn total(values: &[u32]) -> u32 { values.iter().rev().zip(1..).map(|(x, at)| x * at).sum() }
        let (lines, rows) = (lines(), rows());
        let known = lines[..20].par_iter().flat_map_iter(|line| {
            let mut words = Vec::from_iter(line.split_whitespace().chain(WORDS));
            words.sort_unstable();
            words.retain(|word| word.to_uppercase().chars().any(char::is_alphabetic) || word.parse::<f32>() == Ok(7.0));
            words
        });
        let weigh = |row: &Vec<u32>| Vec::from_iter(row.iter().chain(&WEIGHTS)).into_iter().max().unwrap() + total(row) + total(&WEIGHTS);
        shown((known.collect::<Vec<_>>(), rows.par_iter().map(weigh).collect::<Vec<_>>()))
    }
    variants_that_cannot_exist {
        #[derive(Clone, Copy, Debug)]
        #[allow(dead_code)]
        enum Token<'a, E> { Bad(E), Word(Option<u64>, &'a str), End }
        fn copies<E: Copy + Send + Sync + std::fmt::Debug>(bad: Option<E>) -> String {
            let word = String::from("word");
            let mut tokens = vec![Token::Word(None, &word), Token::End, Token::Word(Some(3), &word[1..])];
            tokens.extend(bad.map(Token::Bad));
            let shorten = |token: &_| match *token {
                Token::Word(number, text) => Token::Word(number, &text[1..]),
                other => other,
            };
            shown(tokens.par_iter().map(shorten).collect::<Vec<_>>())
        }
        (copies::<Infallible>(None), copies::<[Infallible; 0]>(Some([])))
    }
    a_sum_whose_signs_alternate {
        let values = Vec::from_iter((0..2_000_000).map(|at| [10_000_000, -10_000_000][at % 2]));
        values.par_iter().sum::<i32>()
    }
    generic_functions {
        fn total<T: Sync, S: Send + std::iter::Sum>(values: &[T], weigh: impl Fn(&T) -> S + Sync) -> S {
            values.par_iter().map(&weigh).sum()
        }
        fn middle(items: impl IndexedParallelIterator<Item = u32>) -> Option<u32> {
            let half = items.len() / 2;
            items.take(half).max()
        }
        let bonus = 2;
        (total(&lines(), |line| line.len() + bonus), middle(numbers(30).into_par_iter()))
    }
    a_loop_within_a_loop { rows().par_iter().map(|row| row.par_iter().filter(|x| *x % 2 == 0).sum::<u32>()).collect::<Vec<_>>() }
    a_sort_within_a_loop {
        let mut values = numbers(60);
        values.par_chunks_mut(7).for_each(|chunk| chunk.par_sort_unstable());
        values
    }
    each_item_is_dropped_once {
        let drops = AtomicUsize::new(0);
        let items = Vec::from_iter((0..100).map(|x| Counted(x, &drops)));
        let kept: Vec<_> = items.into_par_iter().skip(10).take(50).filter(|it| it.0 % 2 == 0).collect();
        let (before, values) = (drops.load(Relaxed), Vec::from_iter(kept.into_iter().map(|it| it.0)));
        (before, values, drops.load(Relaxed))
    }
    a_panic_has_its_message {
        let (table, name) = (numbers(100), String::from("table"));
        let past = panic_of(|| (0..101).into_par_iter().map(|x| table[x]).max());
        (past, panic_of(|| (0..9).into_par_iter().for_each(|x| assert!(x != 4, "{name} lacks {x}"))))
    }
}
