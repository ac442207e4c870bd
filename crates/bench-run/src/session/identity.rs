//! What `[claim]` asks of the thing under test: its release archive, and the toolchain.

use std::fs::File;

use bench_format::digest::Digest;
use bench_format::run::Identity;

use crate::base::error::Error;
use crate::base::progress::Progress;
use crate::measure::hooks::Hooks;
use crate::measure::launch::{self, Launcher};

/// What cannot be found leaves the claim unmet, which the admitter says.
pub fn observe(
    launcher: Launcher,
    hooks: &mut Hooks,
    progress: &Progress,
) -> Result<Identity, Error> {
    let (claim, mut identity) = (&launcher.plan.claim, Identity::default());
    if let Some(release) = &claim.release {
        match File::open(launcher.spec.folder().join(&release.path)).and_then(Digest::of_reader) {
            Ok((digest, _)) => identity.release_sha256 = Some(digest),
            Err(error) => progress.warn(&format!("[claim] release, {}: {error}", release.path)),
        }
    }
    if let Some(toolchain) = &claim.toolchain {
        let job = launch::untimed(
            launcher.spec,
            toolchain.command.argv(|_| None::<&str>),
            Vec::new(),
        );
        match hooks.run("the command of [claim] toolchain", "toolchain", job) {
            Ok(output) => identity.toolchain = Some(launcher.fit_for_bundle(&output)),
            Err(error @ Error::Hook { .. }) => progress.warn(&error.to_string()),
            Err(error) => return Err(error),
        }
    }
    Ok(identity)
}
