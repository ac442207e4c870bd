//! `bench bisect`. Each step is a bundle, and the admitter judges each.

use std::collections::HashMap;
use std::path::PathBuf;

use bench_format::cell::BENCHMARK;
use bench_format::text::{counted, printable};
use bench_format::verdict::{Conclusion, Judgement, Verdict};
use clap::Args;

use crate::error::Error;
use crate::git::{self, describe};
use crate::output::{print, say};
use crate::revisions::Revisions;
use crate::search::{self, Step};
use crate::session::{Session, Spec};

#[derive(Args)]
#[command(
    after_help = "Exit codes: 0 found the commit, 2 usage, 3 could not narrow it to one, 130 interrupted."
)]
pub struct Bisect {
    /// A commit that is fast enough
    good: String,
    /// A later one that is not
    #[arg(default_value = "HEAD")]
    bad: String,
    #[command(flatten)]
    revisions: Revisions,
    #[command(flatten)]
    session: Session,
}

enum Outcome {
    /// It is slower than this parent.
    Found { commit: String, parent: String },
    /// The first slower commit is after `since`, and no later than `until`.
    Range {
        since: String,
        until: String,
        cause: &'static str,
    },
}

const SPREAD: &str =
    "the slowdown is spread over several commits, and no one of them crosses the threshold";

struct Steps<'a> {
    session: &'a Session,
    revisions: Revisions,
    /// By commit and base.
    taken: HashMap<[String; 2], (Step, Spec<'static>, PathBuf)>,
}

impl Bisect {
    pub fn run(self) -> Result<u8, Error> {
        let (good, bad) = (git::commit(&self.good)?, git::commit(&self.bad)?);
        git::require_ancestor(&good, &bad)?;
        let revisions = self.revisions.with_harnesses([&bad, &good])?;
        if !self
            .session
            .is_to_run(&revisions.spec("bisect", &bad, &good)?)?
        {
            return Ok(0);
        }
        let mut steps = Steps {
            session: &self.session,
            revisions,
            taken: HashMap::new(),
        };
        let outcome = match steps.judge(&bad, &good)? {
            Step::Slower => steps.search(&good, &git::first_parents(&good, &bad))?,
            step => {
                steps.show(&bad, &good)?;
                let cause = if step == Step::Fine {
                    "BAD is not slower than GOOD"
                } else {
                    "BAD could not be shown to be slower than GOOD"
                };
                Outcome::Range {
                    since: good,
                    until: bad,
                    cause,
                }
            }
        };
        let comparisons = counted(steps.taken.len() as u64, "comparison");
        match outcome {
            Outcome::Found { commit, parent } => {
                steps.show(&commit, &parent)?;
                say(&format!(
                    "after {comparisons}, the first slower commit is {}",
                    describe(&commit)
                ));
                print(&format!("{commit}\n"));
                Ok(0)
            }
            Outcome::Range {
                since,
                until,
                cause,
            } => {
                print(&format!("after {comparisons}: {cause}\n{since}..{until}\n"));
                Ok(Conclusion::Abstain.exit_code())
            }
        }
    }
}

impl Steps<'_> {
    /// The last commit of `chain` is slower than `good`.
    fn search(&mut self, good: &str, chain: &[String]) -> Result<Outcome, Error> {
        let narrowed = search::narrow(chain.len(), |place| self.judge(&chain[place], good))?;
        let (first, last) = narrowed.suspects.into_inner();
        let (commit, parents) = (chain[last].clone(), git::parents(&chain[last]));
        if first < last && !narrowed.met_threshold {
            let since = first
                .checked_sub(1)
                .map_or(good, |place| &chain[place])
                .into();
            return Ok(Outcome::Range {
                since,
                until: commit,
                cause: "the commits in this range could not be judged",
            });
        }
        self.confirm(good, commit, &parents)
    }

    /// Whether `commit`, which is slower than `good`, is also slower than its first parent.
    fn confirm(
        &mut self,
        good: &str,
        commit: String,
        parents: &[String],
    ) -> Result<Outcome, Error> {
        let cause = match self.judge(&commit, &parents[0])? {
            Step::Slower => {
                let inside = self.search_merged(good, parents)?;
                return Ok(inside.unwrap_or(Outcome::Found {
                    commit,
                    parent: parents[0].clone(),
                }));
            }
            Step::Unusable => {
                "the last of this range is slower than GOOD, and could not be compared with its parent"
            }
            Step::Fine | Step::NearThreshold => SPREAD,
        };
        Ok(Outcome::Range {
            since: good.into(),
            until: commit,
            cause,
        })
    }

    /// `None` if no branch that was merged is slower by itself, so that the merge is to blame.
    fn search_merged(&mut self, good: &str, parents: &[String]) -> Result<Option<Outcome>, Error> {
        for tip in &parents[1..] {
            let chain = git::first_parents(&parents[0], tip);
            let Some(fork) = chain
                .first()
                .and_then(|first| git::parents(first).into_iter().next())
            else {
                continue;
            };
            // A branch from before GOOD lacks what has made GOOD fast.
            let base = if git::is_ancestor(good, &fork) {
                good
            } else {
                &fork
            };
            if self.judge(tip, base)? == Step::Slower {
                return self.search(base, &chain).map(Some);
            }
        }
        Ok(None)
    }

    fn judge(&mut self, commit: &str, base: &str) -> Result<Step, Error> {
        let pair = [commit, base].map(String::from);
        if let Some((step, ..)) = self.taken.get(&pair) {
            return Ok(*step);
        }
        let spec = self.revisions.spec("bisect", commit, base)?;
        let bundle = match self.session.measure(&spec) {
            // Such as a commit that has no such program. What stops every step has stopped the first.
            Err(Error::NoBundle) if !self.taken.is_empty() => {
                say(&format!("{}: skipped", describe(commit)));
                return Ok(Step::Unusable);
            }
            measured => measured?,
        };
        let verdict = spec.verdict(&bundle)?;
        let (step, summary) = read(&verdict);
        if self.taken.is_empty()
            && let Some(slower) = slower_benchmarks(&verdict)
        {
            self.revisions.filter = slower;
        }
        say(&format!(
            "{}, against {}: {}",
            describe(commit),
            &base[..7],
            printable(&summary)
        ));
        self.taken.insert(pair, (step, spec, bundle));
        Ok(step)
    }

    /// Prints the verdict of a step that was taken.
    fn show(&self, commit: &str, base: &str) -> Result<(), Error> {
        let (_, spec, bundle) = &self.taken[&[commit, base].map(String::from)];
        self.session.show(spec, bundle).map(drop)
    }
}

/// The later steps need only these. `None` if there are none, or the bundle has a name in another form than the harness.
fn slower_benchmarks(verdict: &Verdict) -> Option<Vec<String>> {
    let slower = verdict
        .findings
        .iter()
        .filter(|finding| finding.result == Judgement::Fail && finding.value.is_some());
    let names: Vec<_> = slower
        .filter_map(|finding| finding.cell.get(BENCHMARK))
        .map(String::from)
        .collect();
    let is_plain = |name: &String| {
        !name.starts_with('!') && !name.contains(['…', '~']) && !name.contains("<side>")
    };
    (!names.is_empty() && names.iter().all(is_plain)).then_some(names)
}

fn read(verdict: &Verdict) -> (Step, String) {
    let worst = verdict
        .findings
        .iter()
        .max_by_key(|finding| (finding.result, finding.value.is_some()));
    let reservation = verdict
        .reservations
        .first()
        .map(|held| held.reason.as_str());
    let Some(finding) = worst else {
        return (
            Step::Unusable,
            format!(
                "skipped: {}",
                reservation.unwrap_or("its bundle was rejected")
            ),
        );
    };
    let figure = finding
        .change
        .as_ref()
        .map(|change| &change.display)
        .or(finding.value.as_ref().map(|value| &value.display));
    let reason = finding
        .reason
        .as_deref()
        .or(reservation)
        .unwrap_or_default();
    // A fail with no figure is of a build or a run that failed.
    match (verdict.verdict, figure) {
        (Conclusion::Pass, Some(figure)) => (Step::Fine, format!("fine, {figure}")),
        (Conclusion::Fail, Some(figure)) => (Step::Slower, format!("slower, {figure}")),
        (_, Some(figure)) if finding.is_undecided => {
            (Step::NearThreshold, format!("skipped, {figure}: {reason}"))
        }
        _ => (Step::Unusable, format!("skipped: {reason}")),
    }
}
