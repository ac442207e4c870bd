//! Builds and finds the bench targets of a Cargo workspace.

use std::fs;
use std::path::{Path, PathBuf};

use memchr::memmem;
use serde::Deserialize;

use crate::harness::{Call, Error, Host, Program, Programs, own_files, text_of};

/// Text that each harness's programs hold, and no other's.
pub(crate) const CRITERION_MARK: &str = "CRITERION_DEBUG";
pub(crate) const DIVAN_MARK: &str = "DIVAN_SAMPLE_COUNT";

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    id: String,
    name: String,
    version: String,
    manifest_path: PathBuf,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
    #[serde(default, rename = "required-features")]
    required_features: Vec<String>,
}

/// One of the messages of `--message-format=json`.
#[derive(Deserialize)]
struct Artifact {
    package_id: String,
    manifest_path: PathBuf,
    target: Target,
    executable: PathBuf,
}

#[derive(Deserialize)]
struct Manifest {
    #[serde(default)]
    bench: Vec<BenchKeys>,
}

#[derive(Deserialize)]
struct BenchKeys {
    name: String,
    harness: Option<bool>,
}

impl Target {
    fn is_bench(&self) -> bool {
        self.kind.iter().any(|kind| kind == "bench")
    }
}

impl Package {
    /// Its bench targets that have a `main` of their own. The others are libtest's, and need a nightly compiler.
    fn own_mains(&self) -> Vec<&Target> {
        let manifest = fs::read_to_string(&self.manifest_path)
            .ok()
            .and_then(|text| toml::from_str::<Manifest>(&text).ok());
        let keys = manifest.map_or(Vec::new(), |manifest| manifest.bench);
        let has_main = |target: &&Target| {
            keys.iter()
                .any(|keys| keys.name == target.name && keys.harness == Some(false))
        };
        self.targets
            .iter()
            .filter(|target| target.is_bench())
            .filter(has_main)
            .collect()
    }
}

/// `line` is a `cargo bench` with more options, or else the program itself.
pub(crate) fn programs(
    host: &mut dyn Host,
    line: Option<Vec<String>>,
    mark: &str,
) -> Result<Programs, Error> {
    let mut words = line.unwrap_or_else(|| ["cargo", "bench"].map(Into::into).into());
    if !Path::new(&words[0]).ends_with("cargo") {
        words.retain(|word| word != "--bench");
        return Ok(Programs::only(Program::of(Call::of(words))));
    }
    words.truncate(
        words
            .iter()
            .position(|word| word == "--")
            .unwrap_or(words.len()),
    );
    words.retain(|word| word != "--no-run");
    let Some(subcommand) = words.iter().position(|word| word == "bench") else {
        return Err(Error::List(
            "the harness's command must be `cargo bench`, with any options, or the built program"
                .into(),
        ));
    };
    let packages = packages(host, &words, subcommand)?;
    let mut programs = Programs::default();
    let Some(targets) = targets(host.folder(), &packages, &words, &mut programs.unread) else {
        return Ok(programs);
    };

    let build = Call::of(words)
        .with(targets)
        .with(["--no-run", "--message-format=json-render-diagnostics"]);
    let messages = build.require(host, Error::Build)?.stdout;
    let artifacts = messages
        .lines()
        .filter_map(|line| serde_json::from_str::<Artifact>(line).ok());
    for artifact in artifacts.filter(|artifact| artifact.target.is_bench()) {
        let package = packages
            .iter()
            .find(|package| package.id == artifact.package_id);
        let name = format!(
            "{}/{}",
            package.map_or("", |package| &package.name),
            artifact.target.name
        );
        let content = fs::read(&artifact.executable)?;
        let has = |mark: &str| memmem::find(&content, mark.as_bytes()).is_some();
        if has(mark) {
            programs.found.push(Program {
                name,
                call: call_of(&artifact, package),
                ..Program::default()
            });
        } else if !has(CRITERION_MARK) && !has(DIVAN_MARK) && !programs.unread.contains(&name) {
            programs.unread.push(name);
        }
    }
    programs.found.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(programs)
}

fn packages(
    host: &mut dyn Host,
    words: &[String],
    subcommand: usize,
) -> Result<Vec<Package>, Error> {
    let mut call =
        Call::of(words[..subcommand].into()).with(["metadata", "--no-deps", "--format-version=1"]);
    if let Some(place) = words
        .iter()
        .position(|word| word.starts_with("--manifest-path"))
    {
        let length = if words[place].contains('=') { 1 } else { 2 };
        call = call.with(words[place..].iter().take(length));
    }
    let json = call.require(host, Error::Build)?.stdout;
    let metadata: Metadata = serde_json::from_str(&json)
        .map_err(|error| Error::List(format!("`cargo metadata`: {error}")))?;
    Ok(metadata.packages)
}

/// The options that choose the bench targets in and under `folder`, unless `words` choose their own. `None` if there are none.
fn targets(
    folder: &Path,
    packages: &[Package],
    words: &[String],
    unread: &mut Vec<String>,
) -> Option<Vec<String>> {
    let has_option = |names: &[&str]| {
        words
            .iter()
            .any(|word| names.contains(&word.split('=').next().unwrap_or(word)))
    };
    if has_option(&[
        "-p",
        "--package",
        "--workspace",
        "--all",
        "--manifest-path",
        "--bench",
        "--benches",
    ]) {
        return Some(Vec::new());
    }
    let folder = folder.canonicalize().ok()?;
    let folders = || {
        packages
            .iter()
            .filter_map(|package| package.manifest_path.parent())
    };
    let is_under = folders().any(|own| own.starts_with(&folder));
    let around = folders().filter(|own| folder.starts_with(own)).max();
    let top = if is_under { &folder } else { around? };

    let is_outside = |file: &PathBuf| {
        file.ends_with("Cargo.toml")
            && packages
                .iter()
                .all(|package| package.manifest_path != *file)
    };
    let outside = own_files(top)
        .filter(is_outside)
        .filter(|file| text_of(file).contains("[[bench]]"));
    unread.extend(
        outside.filter_map(|file| Some(file.strip_prefix(top).ok()?.to_string_lossy().into())),
    );

    let mut options = Vec::new();
    for package in packages
        .iter()
        .filter(|package| package.manifest_path.starts_with(top))
    {
        let own_mains = package.own_mains();
        let others = package.targets.iter().filter(|target| {
            target.is_bench() && own_mains.iter().all(|own| own.name != target.name)
        });
        unread.extend(others.map(|target| format!("{}/{}", package.name, target.name)));
        for target in own_mains {
            options.extend([
                format!("--package={}", package.id),
                format!("--bench={}", target.name),
            ]);
            let in_package = |feature: &String| {
                if feature.contains('/') {
                    feature.clone()
                } else {
                    format!("{}/{feature}", package.name)
                }
            };
            options.extend(
                target
                    .required_features
                    .iter()
                    .map(|feature| format!("--features={}", in_package(feature))),
            );
        }
    }
    (!options.is_empty()).then_some(options)
}

/// As Cargo would start it.
fn call_of(artifact: &Artifact, package: Option<&Package>) -> Call {
    let folder = artifact
        .manifest_path
        .parent()
        .unwrap_or(&artifact.manifest_path);
    let mut call = Call {
        folder: Some(folder.into()),
        ..Call::of(vec![artifact.executable.to_string_lossy().into()])
    };
    if let Some(package) = package {
        call = call
            .with_variable("CARGO_PKG_NAME", &package.name)
            .with_variable("CARGO_PKG_VERSION", &package.version);
    }
    call.with_variable("CARGO_MANIFEST_DIR", folder)
        .with_variable("CARGO_MANIFEST_PATH", &artifact.manifest_path)
}
