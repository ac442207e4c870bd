//! The files that one launch executes: the program, its interpreter, and the script that it is given.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::linux::launches::Launch;

/// Programs that execute their first operand. A version may follow the name.
const INTERPRETERS: [&str; 20] = [
    "ash", "awk", "gawk", "mawk", "bash", "bun", "busybox", "dash", "ksh", "lua", "node", "nodejs",
    "perl", "php", "pypy", "python", "ruby", "sh", "tclsh", "zsh",
];
/// What follows one of these is code, and no file.
const CODE_OPTIONS: [&str; 3] = ["-c", "-ec", "-lc"];
/// A module is named without these.
const MODULE_ENDINGS: [&str; 4] = [".py", ".js", ".mjs", ".cjs"];
/// The kernel's limits on a `#!` line, and on scripts that interpret scripts.
const FIRST_LINE_BYTES: u64 = 256;
const NESTED_INTERPRETERS: usize = 5;

/// Empty if the launch cannot succeed.
pub(super) fn files(launch: &Launch) -> Vec<PathBuf> {
    // Under another root, a link may lead somewhere that the runner cannot follow.
    let is_program = match launch.file.metadata() {
        Ok(file) => file.is_file() && file.permissions().mode() & 0o111 != 0,
        Err(_) => launch.file.is_symlink(),
    };
    if !is_program {
        return Vec::new();
    }
    let interpreter_of = |script: &PathBuf| Some(launch.resolve(&first_line_interpreter(script)?));
    let mut files: Vec<_> = std::iter::successors(Some(launch.file.clone()), interpreter_of)
        .take(NESTED_INTERPRETERS)
        .collect();
    if names(&launch.file).any(|name| is_interpreter(&name)) {
        files.extend(operands(launch));
    }
    files
}

/// The name that a file was asked for by, and its own.
pub(super) fn names(file: &Path) -> impl Iterator<Item = String> {
    let paths = [Some(file.to_owned()), file.canonicalize().ok()]
        .into_iter()
        .flatten();
    paths.filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned()))
}

fn is_interpreter(name: &str) -> bool {
    let is_loader = name.starts_with("ld") && name.contains(".so");
    is_loader
        || INTERPRETERS.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

fn first_line_interpreter(script: &Path) -> Option<PathBuf> {
    let mut start = Vec::new();
    File::open(script)
        .ok()?
        .take(FIRST_LINE_BYTES)
        .read_to_end(&mut start)
        .ok()?;
    let line = start.strip_prefix(b"#!")?.trim_ascii_start();
    Some(OsStr::from_bytes(line.split(u8::is_ascii_whitespace).next()?).into())
}

/// `tools.gen` may be `tools/gen.py`, and `tools/gen` may be `tools/gen.js`.
fn module_files(launch: &Launch, module: &str) -> Vec<PathBuf> {
    let stems = [module.to_owned(), module.replace('.', "/")];
    let names = stems
        .iter()
        .flat_map(|stem| MODULE_ENDINGS.map(|ending| format!("{stem}{ending}")));
    names
        .map(|name| launch.resolve(name.as_ref()))
        .filter(|file| file.is_file())
        .collect()
}

/// The first operand, which may be a module or a script on `PATH`, and the first that is a file.
/// With no file, the script comes from stdin.
fn operands(launch: &Launch) -> Vec<PathBuf> {
    let mut operands = Vec::new();
    for argument in &launch.arguments {
        if CODE_OPTIONS.iter().any(|option| argument == option) {
            return operands;
        }
        // Python takes `-mNAME` for `-m NAME`.
        let operand = match argument.as_bytes() {
            [b'-', b'm', module @ ..] if !module.is_empty() => OsStr::from_bytes(module),
            [b'-', ..] => continue,
            _ => argument,
        };
        let path = launch.resolve(operand.as_ref());
        if path.is_file() {
            operands.push(path);
            return operands;
        }
        if operands.is_empty() {
            operands.push(path);
            operands.extend(module_files(launch, &operand.to_string_lossy()));
        }
    }
    operands.push(launch.stdin());
    operands
}
