//! Which files are code. To `grep` a source file is only data, so it counts only where its interpreter reads it.

use std::ffi::OsString;
use std::path::Path;

/// The names of interpreters, less any version; and the extensions of the files that they load.
const INTERPRETERS: [(&str, &str); 16] = [
    ("python pypy", "py pyc pyz"),
    ("node nodejs bun deno", "js mjs cjs ts mts cts tsx jsx wasm"),
    ("sh bash dash ash zsh ksh busybox", "sh bash zsh"),
    ("java", "jar class java"),
    ("dotnet mono", "dll exe"),
    ("ruby", "rb"),
    ("perl", "pl pm"),
    ("php", "php phar"),
    ("lua luajit", "lua"),
    ("awk gawk mawk", "awk"),
    ("R Rscript", "R r"),
    ("julia", "jl"),
    ("beam.smp", "beam ex exs"),
    ("tclsh", "tcl"),
    ("wasmtime wasmer", "wasm wat"),
    // `go run` keeps its program in a cache, under the digest of the sources that it has just read.
    ("go", "go"),
];
/// These take a script, whatever it is called, as their first operand.
const TAKE_A_SCRIPT: &str =
    "python pypy node nodejs sh bash dash ash zsh ksh ruby perl php lua luajit Rscript julia tclsh";
/// Sources that only a build makes into code.
const COMPILED: &str =
    "c h cc cpp cxx hh hpp rs go zig java kt scala cs swift hs ml f90 pyx s S asm";

fn has_word(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn has_extension(file: &Path, extensions: &str) -> bool {
    file.extension()
        .is_some_and(|extension| has_word(extensions, &extension.to_string_lossy()))
}

/// `python3.13t` is `python`.
fn name_of(program: &Path) -> String {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    name.split(|c: char| c.is_ascii_digit())
        .next()
        .unwrap_or_default()
        .into()
}

pub(super) fn loads(program: &Path, file: &Path) -> bool {
    let name = name_of(program);
    INTERPRETERS
        .iter()
        .any(|(names, extensions)| has_word(names, &name) && has_extension(file, extensions))
}

pub(super) fn looks_like_code(file: &Path) -> bool {
    INTERPRETERS
        .iter()
        .any(|(_, extensions)| has_extension(file, extensions))
}

pub(super) fn needs_compiling(file: &Path) -> bool {
    has_extension(file, COMPILED)
}

/// The argument that names the script, unless an option gives the code or a module.
pub(super) fn script_among<'a>(program: &Path, arguments: &'a [OsString]) -> Option<&'a Path> {
    if !has_word(TAKE_A_SCRIPT, &name_of(program)) {
        return None;
    }
    let gives_code = |option: &str| {
        ["--eval", "--print"].contains(&option)
            || (!option.starts_with("--") && option.contains(['c', 'e', 'E', 'm', 'p', 'r']))
    };
    let is_shell = name_of(program).ends_with("sh");
    for argument in arguments {
        let text = argument.to_string_lossy();
        if !text.starts_with('-') {
            return Some(argument.as_ref());
        }
        if if is_shell {
            text.contains('c')
        } else {
            gives_code(&text)
        } {
            return None;
        }
    }
    None
}
