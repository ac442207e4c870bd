//! A folder to run specs in, and the means to edit a bundle as a forger would.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use bench_format::digest::{Digest, ListedFile, listing};
use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

pub const HEADER: &str = "version = 1\nname = \"test\"\nhost.allow_unknown_kind = true\n";
pub const RUNNER: &str = env!("CARGO_BIN_EXE_bench-run");

pub struct Sandbox(TempDir);

#[derive(Debug)]
pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A path in the shared data, or `None`, said aloud, where that is absent.
pub fn shared(path: &str) -> Option<PathBuf> {
    let path = repository().join("../shared").join(path);
    if !path.exists() {
        std::io::Write::write_all(&mut std::io::stderr(), b"skipped: ../shared is absent\n")
            .unwrap();
    }
    path.exists().then_some(path)
}

pub fn admitter() -> PathBuf {
    let path = Path::new(RUNNER).with_file_name("bench-admit");
    assert!(
        path.exists(),
        "these tests need both commands: run `cargo test --workspace`"
    );
    path
}

pub fn finish(command: &mut Command) -> Finished {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Finished {
        code: output.status.code().unwrap_or(-1),
        stdout,
        stderr,
    }
}

impl Finished {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no `{text}` in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    pub fn bundle(&self) -> Bundle {
        Bundle(self.stdout.strip_suffix('\n').unwrap().into())
    }

    /// The bundle that `bench` named last.
    pub fn evidence(&self) -> Bundle {
        Bundle(
            self.stderr
                .rsplit("the evidence is in ")
                .next()
                .unwrap()
                .trim_end()
                .into(),
        )
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"))
    }
}

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With `spec.toml`, which is `body` under a header.
    pub fn with_spec(body: &str) -> Self {
        let sandbox = Self::new();
        sandbox.write("spec.toml", format!("{HEADER}{body}"));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .env("XDG_CACHE_HOME", self.path("cache"))
            .env_remove("BENCH_HARDWARE_KIND");
        command.stdin(Stdio::null());
        command
    }

    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        finish(self.command("bash").args(["-euc", script]))
            .exits(0)
            .stdout
    }

    pub fn runner(&self, args: &[&str]) -> Finished {
        finish(self.command(RUNNER).args(args))
    }

    pub fn bench_command(&self) -> Command {
        let mut command = self.command(admitter().with_file_name("bench"));
        command.env("XDG_STATE_HOME", self.path(".state"));
        command
    }

    pub fn bench(&self, args: &[&str]) -> Finished {
        finish(self.bench_command().args(args))
    }

    pub fn run_command(&self, flags: &[&str]) -> Command {
        let mut command = self.command(RUNNER);
        command
            .arg("spec.toml")
            .arg("--evidence-dir")
            .arg(self.path("evidence"))
            .args(flags);
        command
    }

    pub fn run(&self, flags: &[&str]) -> Finished {
        finish(&mut self.run_command(flags))
    }

    /// Pins the spec and runs it to a complete bundle.
    #[track_caller]
    pub fn bundle(&self) -> Bundle {
        self.runner(&["pin", "spec.toml"]).exits(0);
        self.run(&[]).exits(0).bundle()
    }

    pub fn admitter(&self, args: &[&str]) -> Finished {
        finish(self.command(admitter()).args(args))
    }

    pub fn admit(&self, bundle: &Bundle, flags: &[&str]) -> Finished {
        finish(self.command(admitter()).arg(&bundle.0).args(flags))
    }

    /// The JSON verdict, whose exit code must be the one for `conclusion`.
    #[track_caller]
    pub fn verdict(&self, bundle: &Bundle, conclusion: &str) -> Value {
        let code = ["pass", "fail", "", "abstain", "rejected"]
            .iter()
            .position(|name| *name == conclusion)
            .unwrap();
        let verdict = self
            .admit(bundle, &["--format", "json"])
            .exits(code as i32)
            .json();
        assert_eq!(verdict["verdict"], conclusion);
        verdict
    }

    /// Asserts a rejection with this code, whose message has each of `words`, and no figures.
    #[track_caller]
    pub fn rejects(&self, bundle: &Bundle, code: &str, words: &[&str]) {
        let verdict = self.verdict(bundle, "rejected");
        let fits = |problem: &Value| {
            problem["code"] == code
                && words
                    .iter()
                    .all(|word| problem["message"].as_str().unwrap().contains(word))
        };
        assert!(
            verdict["problems"].as_array().unwrap().iter().any(fits),
            "no {code} {words:?} in {:#}",
            verdict["problems"]
        );
        assert_eq!(
            (&verdict["findings"], &verdict["evidence"]),
            (&Value::Array(Vec::new()), &Value::Null)
        );
    }

    /// A copy of `bundle`, edited and then sealed anew.
    pub fn forge(&self, bundle: &Bundle, edit: impl FnOnce(&Bundle)) -> Bundle {
        let copy = self.copy(bundle);
        edit(&copy);
        copy.reseal();
        copy
    }

    pub fn copy(&self, bundle: &Bundle) -> Bundle {
        let copy = Bundle(TempDir::new_in(self.0.path()).unwrap().keep());
        bundle
            .names()
            .iter()
            .for_each(|name| copy.write(name, bundle.read(name)));
        copy
    }

    #[track_caller]
    pub fn wait_for(&self, name: &str) {
        assert!(
            eventually(|| self.path(name).metadata().is_ok_and(|file| file.len() > 0)),
            "{name} never appeared"
        );
    }

    /// Whether the process whose id is in the file `name` is still there.
    pub fn is_alive(&self, name: &str) -> bool {
        fs::read_to_string(format!("/proc/{}/stat", self.read(name).trim()))
            .is_ok_and(|stat| !stat.contains(") Z "))
    }
}

pub fn eventually(condition: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !condition() && start.elapsed() < Duration::from_secs(30) {
        std::thread::sleep(Duration::from_millis(10));
    }
    condition()
}

pub struct Bundle(pub PathBuf);

impl Bundle {
    pub fn names(&self) -> Vec<String> {
        let files = WalkDir::new(&self.0)
            .sort_by_file_name()
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        files
            .map(|entry| {
                entry
                    .path()
                    .strip_prefix(&self.0)
                    .unwrap()
                    .to_str()
                    .unwrap()
                    .into()
            })
            .collect()
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.join(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.0.join(name).parent().unwrap()).unwrap();
        fs::write(self.0.join(name), content).unwrap();
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.0.join(name)).unwrap();
    }

    #[track_caller]
    pub fn replace(&self, name: &str, old: &str, new: &str) {
        assert!(self.text(name).contains(old), "no `{old}` in {name}");
        self.write(name, self.text(name).replacen(old, new, 1));
    }

    pub fn run(&self) -> Value {
        serde_json::from_slice(&self.read("run.json")).unwrap()
    }

    pub fn samples(&self) -> Vec<Value> {
        self.text("samples.jsonl")
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// The first sample of the subject `name`.
    pub fn sample_of(&self, name: &str) -> Value {
        self.samples()
            .into_iter()
            .find(|sample| sample["cell"]["subject"] == name)
            .unwrap()
    }

    pub fn edit_run(&self, edit: impl FnOnce(&mut Value)) {
        let mut run = self.run();
        edit(&mut run);
        self.write("run.json", run.to_string());
    }

    /// A careful forger numbers the lines again.
    pub fn edit_samples(&self, edit: impl FnOnce(&mut Vec<Value>)) {
        let mut samples = self.samples();
        edit(&mut samples);
        samples
            .iter_mut()
            .zip(0..)
            .for_each(|(sample, seq)| sample["seq"] = seq.into());
        self.write(
            "samples.jsonl",
            samples
                .iter()
                .map(|sample| format!("{sample}\n"))
                .collect::<String>(),
        );
    }

    /// The files under `prefix`, with their names from there.
    pub fn listing(&self, prefix: &str) -> Vec<ListedFile> {
        let listed = self
            .names()
            .into_iter()
            .filter(|name| !name.starts_with("SHA256SUMS"))
            .filter_map(|name| {
                let content = self.read(&name);
                Some(ListedFile {
                    name: name.strip_prefix(prefix)?.into(),
                    bytes: content.len() as u64,
                    sha256: Digest::of(&content),
                })
            });
        listed.collect()
    }

    pub fn reseal(&self) {
        self.write("SHA256SUMS", listing(&self.listing("")));
    }
}

/// The first finding of the gate `id`.
pub fn finding<'v>(verdict: &'v Value, id: &str) -> &'v Value {
    verdict["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|finding| finding["gate"] == id)
        .unwrap()
}

pub fn number(value: &Value) -> u64 {
    value
        .as_u64()
        .unwrap_or_else(|| panic!("{value} is not a count"))
}

#[track_caller]
pub fn assert_has(value: &Value, text: &str) {
    assert!(value.to_string().contains(text), "no `{text}` in {value:#}");
}

/// A `[[gate]]` whose id is its kind.
pub fn gate(kind: &str, subject: &str, keys: &str) -> String {
    format!("[[gate]]\nid = '{kind}'\nkind = '{kind}'\nsubject = '{subject}'\n{keys}\n")
}
