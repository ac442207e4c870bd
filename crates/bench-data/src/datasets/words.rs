//! The words that records are made of. Names are joined from syllables, and are nobody's.

pub const SYLLABLES: &[&str] = &[
    "ka", "lo", "mi", "ren", "sa", "tor", "vi", "an", "del", "no", "ru", "bel", "is", "om", "pa",
    "thi",
];
pub const ROLES: &[&str] = &["admin", "editor", "viewer", "guest", "owner", "auditor"];
pub const COUNTRIES: &[&str] = &[
    "BR", "CA", "DE", "EG", "FR", "IN", "JP", "KE", "MX", "NO", "PL", "US",
];
pub const STATUSES: &[&str] = &[
    "placed",
    "paid",
    "packed",
    "shipped",
    "delivered",
    "returned",
];
pub const EVENTS: &[&str] = &[
    "click", "view", "scroll", "search", "purchase", "login", "logout", "error",
];
pub const EVENT_KEYS: &[&str] = &[
    "page",
    "referrer",
    "query",
    "device",
    "browser",
    "campaign",
    "variant",
    "locale",
    "depth",
    "amount",
    "attempt",
    "latency_ms",
];
pub const LEVELS: &[&str] = &[
    "INFO", "INFO", "INFO", "INFO", "INFO", "DEBUG", "WARN", "ERROR",
];
pub const SERVICES: &[&str] = &["gateway", "billing", "search", "storage"];
pub const MESSAGES: &[&str] = &[
    "request completed",
    "request completed",
    "cache miss, reading from the origin",
    "connection returned to the pool",
    "retrying after a timeout",
    "health check passed",
];
pub const PHRASES: &[&str] = &[
    "señal débil",
    "größere Brücke",
    "тихая река",
    "καλή μέρα",
    "静かな朝",
    "远处的山",
    "맑은 하늘",
    "نهر هادئ",
    "בוקר טוב",
    "शांत नदी",
    "ฟ้าใส",
    "🌊🚲",
    "👩\u{200d}🔬",
    "cafe\u{301}",
    "𝔘𝔫𝔦",
    "say \"so\"",
    "back\\slash",
    "two\nlines",
    "tab\there",
    "a|b, c",
    "no\u{a0}break",
    "line\u{2028}separator",
];
pub const LOOKALIKES: &[&str] = &[
    "42", "-7", "3.14", "1e3", "true", "false", "null", "007", "[1]", "{}",
];
pub const AWKWARD_KEYS: &[&str] = &[
    "",
    " ",
    "a.b",
    "a,b",
    "with \"quotes\"",
    "two\nlines",
    "0",
    "null",
    "ключ",
    "a|b",
    "-",
    "#",
];
pub const PROSE: &[&str] = &[
    "the", "the", "the", "of", "of", "and", "and", "a", "to", "in", "is", "that", "with", "for",
    "each", "every", "river", "bridge", "harbour", "engine", "ledger", "garden", "signal",
    "winter", "market", "letter", "machine", "village", "carries", "follows", "measures", "opens",
    "returns", "keeps", "crosses", "builds", "slowly", "often", "never", "again", "narrow",
    "quiet", "heavy", "early", "distant", "careful", "because", "although", "between", "under",
];
