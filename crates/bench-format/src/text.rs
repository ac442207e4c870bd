//! Text for people.

use std::borrow::Cow;

/// It could drive a terminal, turn the text around, or break XML.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// `text` with its unprintable characters escaped.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let mut shown = String::new();
    for c in text.chars() {
        if is_unprintable(c) {
            shown.extend(c.escape_default())
        } else {
            shown.push(c)
        }
    }
    shown.into()
}

/// As [`printable`], but lines stay lines.
pub fn printable_lines(text: &str) -> String {
    text.lines()
        .map(|line| printable(&line.replace('\t', "    ")).into_owned())
        .collect::<Vec<_>>()
        .join("\n")
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy)
        .collect();
    groups.join(",")
}

/// `1 file`, `2,000 files`.
pub fn counted(number: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        grouped(number),
        if number == 1 { "" } else { "s" }
    )
}

/// The end of a message about an unknown name: the nearest known one, or all of them.
pub fn suggestion<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    let likeness = |name: &str| strsim::jaro_winkler(&unknown.to_lowercase(), name);
    match known
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
    {
        None => "there are none".into(),
        Some(nearest) if likeness(nearest) > 0.75 || known.len() > 24 => {
            format!("did you mean `{nearest}`?")
        }
        Some(_) => format!("expected one of `{}`", known.join("`, `")),
    }
}

/// `a, b and 7 more`.
pub fn some_of(names: &[impl AsRef<str>], most: usize) -> String {
    let shown: Vec<_> = names.iter().take(most).map(AsRef::as_ref).collect();
    let more = if names.len() > most {
        format!(" and {} more", grouped((names.len() - most) as u64))
    } else {
        String::new()
    };
    shown.join(", ") + &more
}

/// `3 runs`, or `3 to 200 runs`.
pub fn counted_range(counts: &std::ops::RangeInclusive<u64>, noun: &str) -> String {
    let most = counted(*counts.end(), noun);
    if counts.start() == counts.end() {
        most
    } else {
        format!("{} to {most}", grouped(*counts.start()))
    }
}
