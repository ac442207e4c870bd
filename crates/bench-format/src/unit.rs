//! Units, as specs and programs spell them.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    None,
    Nanoseconds,
    Bytes,
    PerSecond,
    BytesPerSecond,
}

/// The first four are those that are shown.
pub(crate) const TIMES: [(&str, u64); 14] = [
    ("ns", 1),
    ("µs", 1_000),
    ("ms", 1_000_000),
    ("s", 1_000_000_000),
    ("us", 1_000),
    ("μs", 1_000),
    ("nsec", 1),
    ("usec", 1_000),
    ("msec", 1_000_000),
    ("sec", 1_000_000_000),
    ("seconds", 1_000_000_000),
    ("m", 60_000_000_000),
    ("min", 60_000_000_000),
    ("h", 3_600_000_000_000),
];

/// The first five are those that are shown.
pub(crate) const SIZES: [(&str, u64); 10] = [
    ("B", 1),
    ("KiB", 1 << 10),
    ("MiB", 1 << 20),
    ("GiB", 1 << 30),
    ("TiB", 1 << 40),
    ("bytes", 1),
    ("kB", 1_000),
    ("MB", 1_000_000),
    ("GB", 1_000_000_000),
    ("TB", 1_000_000_000_000),
];

const PREFIXES: [(&str, u64); 6] = [
    ("", 1),
    ("k", 1_000),
    ("K", 1_000),
    ("M", 1_000_000),
    ("G", 1_000_000_000),
    ("T", 1_000_000_000_000),
];

/// What a rate may count, and still be just a number per second.
const THINGS: &str = " 1 op ops req reqs requests item items elem char row rows";

impl Unit {
    /// The unit that `text` is a multiple of, and that multiple. `None` for one that is not known.
    pub fn parse(text: &str) -> Option<(Self, u64)> {
        // `M` alone could be minutes or megabytes, so only sizes ignore case.
        let size = |text: &str| {
            SIZES
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(text))
                .map(|size| size.1)
        };
        let count = |text: &str, things: &str| {
            let is_thing = |rest: &str| things.split(' ').any(|thing| thing == rest);
            PREFIXES
                .iter()
                .find(|(prefix, _)| text.strip_prefix(prefix).is_some_and(is_thing))
                .map(|prefix| prefix.1)
        };
        if let Some(what) = text.strip_suffix("/s").or(text.strip_suffix("/sec")) {
            let bytes = size(what).map(|scale| (Self::BytesPerSecond, scale));
            return bytes.or_else(|| Some((Self::PerSecond, count(what, THINGS)?)));
        }
        let text = text.trim_end_matches("/op");
        let time = TIMES.iter().find(|(name, _)| *name == text);
        time.map(|time| (Self::Nanoseconds, time.1))
            .or_else(|| Some((Self::Bytes, size(text)?)))
            .or_else(|| Some((Self::PerSecond, count(text, "Hz rps qps tps")?)))
            .or(text.is_empty().then_some((Self::None, 1)))
    }

    /// As a sample spells it.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Nanoseconds => "ns",
            Self::Bytes => "B",
            Self::PerSecond => "1/s",
            Self::BytesPerSecond => "B/s",
        }
    }

    /// A unit that is not known is none.
    pub fn of_symbol(symbol: &str) -> Self {
        let mut all = [
            Self::Nanoseconds,
            Self::Bytes,
            Self::PerSecond,
            Self::BytesPerSecond,
        ]
        .into_iter();
        all.find(|unit| unit.symbol() == symbol)
            .unwrap_or(Self::None)
    }
}

/// More of it is better.
pub fn is_rate(symbol: &str) -> bool {
    ["/s", "/sec", "/second", "/ms", "/min", "/h"]
        .iter()
        .any(|end| symbol.ends_with(end))
}
