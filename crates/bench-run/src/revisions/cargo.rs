//! Cargo's build folder is all that one build hands on to the next, since Cargo checks what it reuses.
//! Its checks go by times, and trust a build script to say what it reads. So the repository's own
//! packages are reused only where nothing but Rust files changed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use toml_edit::DocumentMut;
use walkdir::WalkDir;

use super::snapshot::Snapshot;
use crate::base::files;

const MANIFEST: &str = "Cargo.toml";

fn home(variable: &str, default: &str) -> PathBuf {
    env::var_os(variable).map_or_else(
        || env::home_dir().unwrap_or_default().join(default),
        Into::into,
    )
}

fn settings_files() -> Vec<PathBuf> {
    let homes = [
        home("CARGO_HOME", ".cargo"),
        env::home_dir().unwrap_or_default().join(".cargo"),
    ];
    homes
        .iter()
        .flat_map(|home| ["config.toml", "config"].map(|name| home.join(name)))
        .collect()
}

/// `rustc` on `PATH` is usually rustup, which stays the same when a toolchain does not.
pub(super) fn toolchain_files() -> Vec<PathBuf> {
    let rustup = home("RUSTUP_HOME", ".rustup");
    let toolchains = fs::read_dir(rustup.join("toolchains"))
        .into_iter()
        .flatten()
        .flatten();
    let mut compilers: Vec<_> = toolchains
        .map(|toolchain| toolchain.path().join("bin/rustc"))
        .collect();
    compilers.sort();
    [
        compilers,
        settings_files(),
        vec![rustup.join("settings.toml")],
    ]
    .concat()
}

/// Whether the user has moved the target folder out of its usual place in the checkout.
pub(super) fn has_shared_target(is_set: impl Fn(&str) -> bool) -> bool {
    ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"]
        .into_iter()
        .any(is_set)
        || settings_files()
            .iter()
            .any(|file| fs::read_to_string(file).is_ok_and(|text| text.contains("target-dir")))
}

/// Where Cargo would put it by default, for a build that starts in `folder`.
pub(super) fn usual_target(folder: &Path, root: &Path) -> PathBuf {
    let packages = || {
        folder
            .ancestors()
            .take_while(|folder| folder.starts_with(root))
            .filter(|folder| folder.join(MANIFEST).exists())
    };
    let workspace = packages().find(|folder| {
        manifest(&folder.join(MANIFEST)).is_some_and(|keys| keys.contains_key("workspace"))
    });
    // A relative one follows a build that enters another folder first.
    workspace
        .or(packages().next())
        .map_or("target".into(), |top| top.join("target"))
}

fn manifest(path: &Path) -> Option<DocumentMut> {
    fs::read_to_string(path).ok()?.parse().ok()
}

/// From the files that are gone and those that were written, since the last build in a slot.
pub(super) fn can_trust_times([gone, written]: &[Vec<&Path>; 2]) -> bool {
    gone.iter().all(|path| {
        path.iter().any(|name| name == "target") || !path.starts_with(super::cache::SOURCES)
    }) && written
        .iter()
        .all(|path| path.extension() == Some("rs".as_ref()))
}

/// Gives a new slot the dependencies that another has compiled.
pub(super) fn seed(from: &Path, to: &Path) -> io::Result<()> {
    files::copy_tree(from, to, |path| !path.ends_with("incremental"))
}

/// Removes what the build scripts of the checkout's own packages made, and Cargo's notes on those packages.
pub(super) fn forget_own_packages(
    build_folder: &Path,
    root: &Path,
    snapshot: &Snapshot,
) -> io::Result<()> {
    let manifests = snapshot
        .files()
        .into_iter()
        .filter(|(path, _)| path.ends_with(MANIFEST));
    let name_in = |path: &Path| {
        Some(
            manifest(&root.join(path))?
                .get("package")?
                .get("name")?
                .as_str()?
                .to_owned(),
        )
    };
    let own: HashSet<_> = manifests.filter_map(|(path, _)| name_in(&path)).collect();
    // As in `x86_64-unknown-linux-gnu/release/build/NAME-HASH`.
    let units = WalkDir::new(build_folder)
        .max_depth(4)
        .into_iter()
        .flatten()
        .filter(|entry| {
            let name = entry.file_name().to_string_lossy();
            let is_unit = entry.path().parent().is_some_and(|parent| {
                parent.ends_with("build") || parent.ends_with(".fingerprint")
            });
            is_unit
                && (own.contains(&*name)
                    || name
                        .rsplit_once('-')
                        .is_some_and(|(name, _)| own.contains(name)))
        });
    units
        .collect::<Vec<_>>()
        .iter()
        .try_for_each(|unit| files::remove(unit.path()))
}
