//! The corruptions. Text is also changed word by word, which often leaves a valid module.

use crate::random::Random;

/// Something that differs from `valid`.
pub(super) fn corrupt(random: &mut Random, valid: &[u8]) -> Vec<u8> {
    loop {
        let changed = match str::from_utf8(valid) {
            Ok(text) if random.below(4) > 0 => reword(random, text).into_bytes(),
            _ => damage(random, valid.to_vec()),
        };
        if changed != valid {
            return changed;
        }
    }
}

fn damage(random: &mut Random, mut bytes: Vec<u8>) -> Vec<u8> {
    let (size, at) = (bytes.len(), random.below(bytes.len() - 4));
    let (word, length) = (at & !3, 1 + random.below(32.min(size - at)));
    match random.below(10) {
        0..3 => bytes[at] ^= 1 << random.below(8),
        3 | 4 => (0..2).for_each(|_| bytes[random.below(size)] ^= 1 << random.below(8)),
        5 => bytes[at] = random.below(256) as u8,
        6 => {
            let extreme = [0, 1, 0x7fff_ffff, 0x8000_0000, u32::MAX][random.below(5)];
            bytes[word..word + 4].copy_from_slice(&extreme.to_le_bytes());
        }
        7 => bytes.copy_within(at..at + length, random.below(size - length)),
        8 => drop(bytes.drain(at..at + length)),
        _ => bytes.truncate(at),
    }
    bytes
}

fn reword(random: &mut Random, text: &str) -> String {
    const NUMBERS: [&str; 8] =
        ["0", "1", "-1", "3", "65", "4096", "2147483648", "9223372036854775807"];
    let mut lines: Vec<_> = text.lines().map(String::from).collect();
    // Most of a module is metadata, in which a change seldom matters.
    let is_wanted = |line: &str| !line.is_empty() && !line.starts_with(['!', ';']);
    let code: Vec<_> = (0..lines.len()).filter(|&at| is_wanted(&lines[at])).collect();
    let at = if random.below(8) == 0 {
        random.below(lines.len())
    } else {
        code[random.below(code.len())]
    };
    match random.below(8) {
        0 => drop(lines.remove(at)),
        1 => lines.swap(at, at.saturating_sub(1 + random.below(3))),
        choice => {
            let own = words(&lines[at]);
            let Some(&old) = own.get(random.below(own.len())) else { return text.into() };
            let alike: Vec<_> =
                words(text).into_iter().filter(|&it| class(it) == class(old)).collect();
            let new = match class(old) {
                '0' if choice < 6 => NUMBERS[random.below(NUMBERS.len())],
                _ => alike[random.below(alike.len())],
            };
            // Throughout, a type or a symbol is changed consistently.
            if choice == 7 && matches!(class(old), 't' | '@') {
                return text.replace(old, new);
            }
            let start = old.as_ptr().addr() - lines[at].as_ptr().addr();
            let changed = [&lines[at][..start], new, &lines[at][start + old.len()..]].concat();
            lines[at] = changed;
        }
    }
    lines.join("\n") + "\n"
}

fn words(text: &str) -> Vec<&str> {
    let words = text.split(|letter: char| letter.is_whitespace() || ",()[]{}<>=".contains(letter));
    words.filter(|word| !word.is_empty()).collect()
}

/// Words of one class can often stand for each other: values, symbols, numbers, types and so on.
fn class(word: &str) -> char {
    let is_integer = word.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok());
    match word.chars().next() {
        Some(sigil @ ('%' | '@' | '!' | '#')) => sigil,
        Some('0'..='9' | '-') => '0',
        _ if is_integer || ["ptr", "float", "double", "void"].contains(&word) => 't',
        _ => 'a',
    }
}
