//! Every link of the Markdown leads to a file and a heading, and every page that code names exists.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{BrokenLink, Event, Options, Parser, Tag, TagEnd};

use crate::project::root;

/// The repository's files, without what is built or hidden.
fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().flatten().filter(|entry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        !(name.starts_with('.') || name == "target" || entry.path().is_symlink())
    });
    let below = |path: PathBuf| if path.is_dir() { files(&path) } else { vec![path] };
    entries.map(|entry| entry.path()).flat_map(below).collect()
}

/// The anchors of a page's headings, as GitHub spells them.
fn anchors(page: &str) -> Vec<String> {
    let (mut anchors, mut heading) = (Vec::new(), None);
    for event in Parser::new(page) {
        match (event, &mut heading) {
            (Event::Start(Tag::Heading { .. }), _) => heading = Some(String::new()),
            (Event::Text(text) | Event::Code(text), Some(heading)) => heading.push_str(&text),
            (Event::End(TagEnd::Heading(_)), _) => anchors.extend(heading.take()),
            _ => {}
        }
    }
    let is_dropped = |letter: char| !(letter.is_alphanumeric() || " -_".contains(letter));
    anchors.iter().map(|it| it.to_lowercase().replace(is_dropped, "").replace(' ', "-")).collect()
}

fn resolves(from: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let path = if file.is_empty() { from.into() } else { from.with_file_name(file) };
    let has_anchor = |page: String| anchors(&page).iter().any(|it| it == anchor);
    link.contains("://")
        || path.exists() && (anchor.is_empty() || fs::read_to_string(path).is_ok_and(has_anchor))
}

fn broken_links(path: &Path, page: &str) -> Vec<String> {
    // A reference without a definition counts, but not `[text]` alone, which may be plain text.
    let undefined = |link: BrokenLink<'_>| {
        (link.link_type == pulldown_cmark::LinkType::Reference)
            .then(|| (link.reference.into_static(), "".into()))
    };
    let links =
        Parser::new_with_broken_link_callback(page, Options::ENABLE_TABLES, Some(undefined))
            .filter_map(|event| match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    Some(dest_url)
                }
                _ => None,
            });
    links.filter(|link| !resolves(path, link)).map(String::from).collect()
}

/// Each `docs/NAME.md` in a text, with its anchor if it has one.
fn named_pages(text: &str) -> impl Iterator<Item = &str> {
    let is_part = |letter: char| letter.is_ascii_alphanumeric() || "/-.#".contains(letter);
    let words = text.split(move |letter| !is_part(letter)).map(|it| it.trim_end_matches('.'));
    words.filter(|it| it.starts_with("docs/") && it.contains(".md") && !it.contains("NAME"))
}

#[test]
fn all_resolve() {
    let mut broken = Vec::new();
    for path in files(root()) {
        let Ok(text) = fs::read_to_string(&path) else { continue };
        let mut here: Vec<_> = named_pages(&text).map(String::from).collect();
        here.retain(|page| !resolves(&root().join("README.md"), page));
        if path.extension().is_some_and(|it| it == "md") {
            here.extend(broken_links(&path, &text));
        }
        broken.extend(here.iter().map(|link| format!("{}: {link}", path.display())));
    }
    assert!(broken.is_empty(), "these lead nowhere:\n{}", broken.join("\n"));
}

#[test]
fn a_missing_file_or_heading_is_found() {
    let page = "[a](CONTRIBUTING.md#contributing) [b](CONTRIBUTING.md#none) ![c](none.png) [d][e] \
                [f](https://example.org) `[g](code)`";
    let broken = broken_links(&root().join("README.md"), page);
    assert_eq!(broken, ["CONTRIBUTING.md#none", "none.png", "e"]);
}
