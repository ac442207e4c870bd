//! Holds a run against the spec's `[claim]`.

use bench_format::plan::{Claim, Toolchain};
use bench_format::run::{Run, UNKNOWN_KIND, Virtualisation};

/// Each way in which the run falls short. What is unknown is unmet.
pub(crate) fn unmet(claim: &Claim, run: &Run) -> impl Iterator<Item = String> + use<> {
    let host = &run.host;
    let checkout = match &run.checkout {
        None => Some("the spec was not in a git checkout"),
        Some(checkout) => checkout.dirty.then_some("the checkout had changes"),
    };
    let load = claim
        .max_load
        .as_ref()
        .and_then(|most| match &host.load_before {
            None => Some("the load is unknown".into()),
            Some(load) => {
                (load.value > most.value).then(|| format!("the load was {load}, above {most}"))
            }
        });
    let kind = claim
        .hardware_kind
        .as_ref()
        .filter(|&kind| *kind != host.hardware_kind || kind == UNKNOWN_KIND);
    let vm = match host.virtualisation {
        Some(Virtualisation::None | Virtualisation::Container) => None,
        Some(Virtualisation::Vm | Virtualisation::ContainerInVm) => {
            Some("the host is a virtual machine")
        }
        None => Some("the host may be a virtual machine"),
    };
    let release = claim
        .release
        .as_ref()
        .and_then(|release| match run.identity.release_sha256 {
            None => Some(format!(
                "the release archive {} was not there",
                release.path
            )),
            Some(found) => (found != release.sha256).then(|| {
                format!(
                    "{} has the digest {found}, not the pinned one",
                    release.path
                )
            }),
        });
    [
        checkout.filter(|_| claim.clean_checkout).map(Into::into),
        (claim.pinned_cpus && host.pinned_cpus.is_empty()).then(|| "no CPU was pinned".into()),
        kind.map(|kind| {
            format!(
                "the hardware kind is `{}`, not `{kind}`",
                host.hardware_kind
            )
        }),
        load,
        vm.filter(|_| claim.no_vm).map(Into::into),
        release,
        claim
            .toolchain
            .as_ref()
            .and_then(|wanted| other_toolchain(wanted, run.identity.toolchain.as_deref())),
    ]
    .into_iter()
    .flatten()
}

/// By whole words, so that `1.9` is not `1.95.0`, nor that `1.95.0-nightly`.
fn other_toolchain(wanted: &Toolchain, output: Option<&str>) -> Option<String> {
    let Some(output) = output else {
        return Some("the toolchain's command failed".into());
    };
    let [words, version] =
        [output, &wanted.version].map(|text| text.split_whitespace().collect::<Vec<_>>());
    let first_line = output.lines().next().unwrap_or_default();
    (!words.windows(version.len()).any(|words| words == version))
        .then(|| format!("the toolchain is `{first_line}`, not `{}`", wanted.version))
}
