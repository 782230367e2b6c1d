//! The message of a fault, from its site and its record.

use crate::{Report, Site};

/// Ends each piece of a record's text.
const END_OF_PIECE: u8 = 0xff;

impl Site {
    /// The message and `file:line:column` of a fault here, given the words and the used text of its
    /// record. `None` if only the image's reporter can tell.
    pub fn explain(&self, words: &[u64], text: &[u8]) -> Option<(String, Option<String>)> {
        match &self.report {
            Report::Text(template) => Some((fill(template, words), self.location.clone())),
            Report::Recorded => {
                let mut pieces =
                    text.splitn(2, |&it| it == END_OF_PIECE).map(String::from_utf8_lossy);
                let (file, place) = (pieces.next().unwrap_or_default(), *words.first()?);
                let location = match (place >> 32, place as u32) {
                    (line, 0) => format!("{file}:{line}"),
                    (line, column) => format!("{file}:{line}:{column}"),
                };
                Some((pieces.next().unwrap_or_default().into_owned(), Some(location)))
            }
            Report::Reporter(_) => None,
        }
    }
}

/// Puts the words in place of `{0}` to `{3}`.
fn fill(template: &str, words: &[u64]) -> String {
    let fill = |part: &str| {
        let step = |text: String, (index, word): (usize, &u64)| {
            text.replace(&format!("{{{index}}}"), &word.to_string())
        };
        words.iter().take(4).enumerate().fold(part.to_owned(), step)
    };
    template.split("{{").map(fill).collect::<Vec<_>>().join("{")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_template_takes_words_and_escaped_braces() {
        assert_eq!(super::fill("{1} of {0}, {{0} {4}", &[7, 8, 9, 10, 11]), "8 of 7, {0} {4}");
    }
}
