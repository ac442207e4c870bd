//! `bench diff`.

use bench_format::plan::WORKTREE;
use clap::Args;

use crate::error::Error;
use crate::git;
use crate::revisions::Revisions;
use crate::session::Session;

#[derive(Args)]
pub struct Diff {
    /// The revision to compare with [default: the merge base with the default branch]
    base: Option<String>,
    #[command(flatten)]
    revisions: Revisions,
    #[command(flatten)]
    session: Session,
}

impl Diff {
    pub fn run(self) -> Result<u8, Error> {
        // The hash, so that the spec says for good what was measured.
        let base = self
            .base
            .as_deref()
            .map_or_else(git::default_base, git::commit)?;
        let revisions = self.revisions.with_harnesses([WORKTREE, &base])?;
        self.session
            .conclude(&revisions.spec("diff", WORKTREE, &base)?)
    }
}
