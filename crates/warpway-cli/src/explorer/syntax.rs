//! Colours for a line of source, IR or assembly, going by its words alone.

use ratatui::style::{Color, Style};
use ratatui::text::Span;

const KEYWORDS: &str = "as break case const continue else enum extern fn for if impl in let loop match mod \
                        move mut pub return static struct switch trait unsafe use void where while";

pub(super) fn colour(line: &str, is_source: bool) -> Vec<Span<'static>> {
    let in_word =
        |it: char| it.is_alphanumeric() || it == '_' || !is_source && "%@!.$:#".contains(it);
    let (mut spans, mut rest) = (Vec::new(), line);
    let mut has_operation = is_source;
    while let Some(first) = rest.chars().next() {
        let word_end = || rest.find(|it| !in_word(it)).unwrap_or(rest.len());
        let is_comment = rest.starts_with("//")
            || !is_source && (rest.starts_with("; ") || rest.starts_with("# "));
        let (end, colour) = match first {
            _ if is_comment => (rest.len(), Some(Color::DarkGray)),
            '"' => (rest[1..].find('"').map_or(rest.len(), |at| at + 2), Some(Color::Green)),
            _ if !in_word(first) => (first.len_utf8(), None),
            '0'..='9' => (word_end(), Some(Color::Magenta)),
            '%' => (word_end(), Some(Color::Cyan)),
            '@' if !rest.starts_with("@%") => (word_end(), Some(Color::Yellow)),
            '@' => (word_end(), Some(Color::Cyan)),
            '!' | '#' | '.' => (word_end(), Some(Color::DarkGray)),
            _ => {
                let word = &rest[..word_end()];
                let is_keyword = is_source && KEYWORDS.split(' ').any(|it| it == word);
                let is_operation = !std::mem::replace(&mut has_operation, true);
                let is_name = word.ends_with(':') || rest[word.len()..].starts_with(['(', '!']);
                let colour = match is_name {
                    true if !is_keyword => Some(Color::Yellow),
                    _ => (is_keyword || is_operation).then_some(Color::LightBlue),
                };
                (word.len(), colour)
            }
        };
        spans.push(Span::styled(rest[..end].to_owned(), Style { fg: colour, ..Style::new() }));
        rest = &rest[end..];
    }
    spans
}
