use kernels::{hash, mix};

use crate::{agree, bytes, sentence};

#[test]
fn base64() {
    use base64::prelude::*;
    agree(|i, words| {
        let text = BASE64_STANDARD.encode(bytes(i, words));
        mix(hash(BASE64_STANDARD.decode(&text).unwrap()), hash(text))
    });
}

#[test]
fn regex_lite() {
    agree(|i, words| {
        let pattern = regex_lite::Regex::new(r"(\w+)@\w+\.org|\d+").unwrap();
        pattern.find_iter(&sentence(i, words)).map(|found| found.end() as u64).fold(0, mix)
    });
}

#[test]
fn ryu() {
    agree(|i, words| hash(ryu::Buffer::new().format(f64::from_bits(mix(1, words[i].into())))));
}

#[test]
fn semver() {
    agree(|i, words| {
        let version = semver::Version::parse(&format!("1.{i}.0-release.candidate.{}", words[i]));
        let wanted = semver::VersionReq::parse(">=1.9.0-alpha, <2").unwrap();
        version.map_or(2, |it| mix(wanted.matches(&it).into(), hash(it.pre.as_str())))
    });
}

#[test]
fn strsim() {
    agree(|i, words| {
        let (a, b) = (sentence(i, words), sentence(i + 1, words));
        mix(strsim::damerau_levenshtein(&a, &b) as u64, strsim::jaro_winkler(&a, &b).to_bits())
    });
}

#[test]
fn unicode_normalization() {
    use unicode_normalization::UnicodeNormalization;
    agree(|i, words| sentence(i, words).nfkc().map(u64::from).fold(0, mix));
}

#[test]
fn unicode_segmentation() {
    use unicode_segmentation::UnicodeSegmentation;
    agree(|i, words| sentence(i, words).graphemes(true).map(hash).fold(0, mix));
}
