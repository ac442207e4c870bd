//! Holds a run against the spec's `[claim]`.

use bench_format::plan::{PlanView, Release, Toolchain};
use bench_format::run::{Run, UNKNOWN_KIND, Virtualisation};

/// Each way in which the run falls short. What is unknown is unmet.
pub(crate) fn unmet(plan: &PlanView, run: &Run) -> Vec<String> {
    let (claim, host) = (&plan.claim, &run.host);
    let mut unmet: Vec<String> = Vec::new();
    if claim.clean_checkout {
        match &run.checkout {
            None => unmet.push("the spec was not in a git checkout".into()),
            Some(checkout) if checkout.dirty => unmet.push("the checkout had changes".into()),
            Some(_) => {}
        }
    }
    if claim.pinned_cpus && host.pinned_cpus.is_empty() {
        unmet.push("no CPU was pinned".into());
    }
    if let Some(kind) = &claim.hardware_kind
        && (*kind != host.hardware_kind || kind == UNKNOWN_KIND)
    {
        unmet.push(format!(
            "the hardware kind is `{}`, not `{kind}`",
            host.hardware_kind
        ));
    }
    if let Some(most) = &claim.max_load {
        match &host.load_before {
            None => unmet.push("the load is unknown".into()),
            Some(load) if load.value > most.value => {
                unmet.push(format!("the load was {load}, above {most}"))
            }
            Some(_) => {}
        }
    }
    if claim.no_vm {
        match host.virtualisation {
            None => unmet.push("the host may be a virtual machine".into()),
            Some(Virtualisation::Vm | Virtualisation::ContainerInVm) => {
                unmet.push("the host is a virtual machine".into())
            }
            Some(Virtualisation::None | Virtualisation::Container) => {}
        }
    }
    if let Some(Release { path, sha256 }) = &claim.release {
        match run.identity.release_sha256 {
            None => unmet.push(format!("the release archive {path} was not there")),
            Some(found) if found != *sha256 => {
                unmet.push(format!("{path} has the digest {found}, not the pinned one"))
            }
            Some(_) => {}
        }
    }
    if let Some(wanted) = &claim.toolchain {
        unmet.extend(other_toolchain(wanted, run.identity.toolchain.as_deref()));
        if run.format().records_surroundings {
            unmet.extend(other_toolchains_of_subjects(wanted, plan, run));
        }
    }
    unmet
}

fn other_toolchains_of_subjects(wanted: &Toolchain, plan: &PlanView, run: &Run) -> Vec<String> {
    let mut subjects: Vec<_> = plan.cells_run().map(|cell| plan.subject_of(cell)).collect();
    subjects.dedup_by_key(|subject| &subject.name);
    let others = subjects
        .into_iter()
        .filter(|subject| subject.has_own_surroundings())
        .filter_map(|subject| {
            let own = run
                .toolchains
                .iter()
                .filter(|found| found.subject == subject.name);
            let mut outputs = own.map(|found| Some(found.output.as_str()));
            let mut outputs = [outputs.next().flatten()].into_iter().chain(outputs);
            let cause = outputs.find_map(|output| other_toolchain(wanted, output))?;
            Some(format!(
                "with the `env` and `folder` of `{}`, {cause}",
                subject.name
            ))
        });
    others.collect()
}

/// By whole words, so that `1.9` is not `1.95.0`, nor that `1.95.0-nightly`.
fn other_toolchain(wanted: &Toolchain, output: Option<&str>) -> Option<String> {
    let Some(output) = output.filter(|output| !output.is_empty()) else {
        return Some("the toolchain's command failed".into());
    };
    let [words, version] =
        [output, &wanted.version].map(|text| text.split_whitespace().collect::<Vec<_>>());
    let first_line = output.lines().next().unwrap_or_default();
    (!words.windows(version.len()).any(|words| words == version))
        .then(|| format!("the toolchain is `{first_line}`, not `{}`", wanted.version))
}
