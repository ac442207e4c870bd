//! Reads the Callgrind format, as it is written with no compression.

use bench_format::run::Profile;

pub(super) const UNFINISHED: &str = "a process was killed before it wrote its counts";
const NAME_CHARS: usize = 200;

pub(super) fn was_made_at_exec(dump: &str) -> bool {
    let trigger = dump
        .lines()
        .find_map(|line| line.strip_prefix("desc: Trigger: --dump-before="));
    trigger.is_some_and(|function| function.contains("exec"))
}

/// A dump counts only if its lines add up to the total that it ends with.
pub(super) fn add_dump(dump: &str, profile: &mut Profile) -> Result<(), String> {
    let (mut object, mut function) = ("", String::new());
    let (mut sum, mut lines) = (0_u64, dump.lines());
    while let Some(line) = lines.next() {
        if let Some(name) = line.strip_prefix("ob=") {
            object = name;
        } else if let Some(name) = line.strip_prefix("fn=") {
            function = comparable_name(name, object);
        } else if line.starts_with("calls=") {
            // The next line is the callee's cost, which it also has under its own name.
            lines.next();
        } else if line.starts_with(|c: char| c.is_ascii_digit()) {
            let count = line.split(' ').nth(1).map_or(Ok(0), str::parse::<u64>);
            let count = count.map_err(|_| format!("Valgrind wrote the line `{line}`"))?;
            sum += count;
            *profile.0.entry(function.clone()).or_default() += count;
        } else if let Some(total) = line.strip_prefix("totals:") {
            if total.trim().parse() != Ok(sum) {
                return Err(format!(
                    "Valgrind's counts add up to {sum}, and it gives a total of{total}"
                ));
            }
            return Ok(());
        }
    }
    Err(UNFINISHED.into())
}

/// Leaves out what differs between two builds of one function: its address, or the hash of a Rust symbol.
fn comparable_name(function: &str, object: &str) -> String {
    if function.starts_with("0x") || function == "???" {
        let file = object.rsplit('/').next().unwrap_or_default();
        return if file.contains(".so") {
            format!("(no symbol, in {file})")
        } else {
            "(no symbol)".into()
        };
    }
    let is_hash =
        |hash: &str| hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    let name = match function.rsplit_once("::h") {
        Some((name, hash)) if is_hash(hash) => name,
        _ => function,
    };
    name.chars().take(NAME_CHARS).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const DUMP: &str = "events: Ir\nsummary: 12\n\nob=/bin/tool\nfl=a.rs\nfn=tool::main::h0123456789abcdef\n0 5\n\
                        cob=/lib/libz.so.1\ncfn=0x0010\ncalls=2 0\n0 7\n\nob=/lib/libz.so.1\nfn=0x0010\n0 7\n\ntotals: 12\n";

    #[test]
    fn a_function_has_only_its_own_instructions() {
        let mut profile = Profile::default();
        add_dump(DUMP, &mut profile).unwrap();
        let expected = [
            ("(no symbol, in libz.so.1)".into(), 7),
            ("tool::main".into(), 5),
        ];
        assert_eq!(profile.0, expected.into());
    }

    #[test]
    fn a_dump_that_is_not_whole_gives_no_count() {
        for dump in [
            "",
            &DUMP.replace("totals: 12\n", ""),
            &DUMP.replace("0 5\n", ""),
        ] {
            assert!(add_dump(dump, &mut Profile::default()).is_err());
        }
    }
}
