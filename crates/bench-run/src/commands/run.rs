//! `bench-run SPEC`: pin, set up, measure, clean up, seal.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use bench_format::digest::Digest;
use bench_format::phases::PhaseName;
use bench_format::plan::Plan;
use bench_format::run::{Run, Runner, UNKNOWN_KIND};
use bench_format::{FORMAT_VERSION, layout};
use jiff::Timestamp;

use crate::bundle::Bundle;
use crate::corpus::{self, CorpusError, Staged};
use crate::error::{Error, Refusal};
use crate::hooks::Hooks;
use crate::launch::Launcher;
use crate::progress::Progress;
use crate::request::{Request, Settings};
use crate::session::{self, Session};
use crate::signing::SigningKey;
use crate::spec_file::SpecFile;
use crate::timeline::Timeline;
use crate::work::Work;
use crate::{checkout, host, interrupt, reference};

pub fn run(request: &Request, progress: &Progress) -> Result<(), Error> {
    let (started, mut timeline) = (Timestamp::now(), Timeline::start(progress));
    let mut spec = SpecFile::load(request.spec(), request.gates.as_deref())?;
    let rules = &spec.plan.spec;
    let Settings { hardware_kind, params, other_corpora: others, durations } =
        request.settings(&spec.plan)?;
    if let Some(&cpu) = rules.protocol.cpus.iter().find(|&&cpu| !host::may_use_cpu(cpu)) {
        return Err(Refusal::NoSuchCpu(cpu).into());
    }
    let key = request.sign.as_deref().map(SigningKey::load).transpose()?;
    let checkout = checkout::detect(&spec.path);
    interrupt::catch().map_err(Error::Supervisor)?;
    let work = Work::create(request.work_dir.as_deref(), request.keep_work)?;
    let host = host::detect(hardware_kind, rules.protocol.cpus.clone(), work.root());
    if let Some(objection) = rules.host.objection(&host) {
        return Err(Refusal::WrongHost(objection).into());
    }
    if host.hardware_kind == UNKNOWN_KIND {
        progress
            .warn("the hardware kind is `unknown`; set it with --hardware-kind TAG or BENCH_HARDWARE_KIND");
    }
    spec.plan.warnings.iter().for_each(|warning| progress.warn(warning));
    if request.keep_work {
        progress.say(&format!("keeping the work folder {}", work.root().display()));
    }

    let mut bundle =
        Bundle::create(&request.evidence_dir, started, checkout.as_ref(), spec.plan.runs().start)?;
    let mut hooks = Hooks::new(bundle.logs(), progress);
    let staged = timeline.time(PhaseName::Pinning, || stage(&spec, &others, &work, &mut hooks, progress));
    let mut corpora = staged.inspect_err(|error| timeline.keep_with(&bundle.logs(), error))?;
    let derived_from = (!others.is_empty()).then(|| Digest::of(spec.text.as_bytes()));
    if derived_from.is_some() {
        let pins: Vec<_> =
            others.keys().map(|&index| (spec.plan.corpus_name(index), corpora[index].record.pin())).collect();
        spec.text = spec.derived(&pins);
        spec.plan = Plan::load(&spec.text, request.gates.as_deref()).map_err(|error| Refusal::Flag {
            flag: "--corpus",
            cause: format!("other data stays out of the bundle, and {}", error.message),
        })?;
    }
    let weights = durations.as_ref().map(|durations| durations.record.clone());
    if let Some(shard) = request.shard {
        spec.plan.keep_shard(shard, weights.as_ref());
    }
    bundle.add(layout::SPEC, |file| file.write_all(spec.text.as_bytes()))?;
    let mut seed = [0; 32];
    getrandom::fill(&mut seed).expect("Linux gives random bytes");
    let mut run = Run {
        format_version: FORMAT_VERSION,
        id: bundle.id.clone(),
        started: format!("{started:.3}"),
        runner: Runner {
            version: env!("CARGO_PKG_VERSION").into(),
            compiler: env!("BUILD_COMPILER").into(),
            profile: env!("BUILD_PROFILE").into(),
        },
        host,
        checkout,
        seed: Digest(seed),
        gates: request.gates.clone(),
        params: params.clone(),
        derived_from,
        shard: request.shard,
        weights,
        cases: request.cases.clone(),
        signed: key.is_some(),
        ..Run::default()
    };

    let mut session =
        Session { hooks, bundle: &mut bundle, run: &mut run, progress, confirm_spend: request.confirm_spend };
    let launcher = Launcher { spec: &spec, params: &params, corpora: &corpora, work: &work };
    let cleanups = session::hooks(launcher, "cleanup", |subject| &subject.cleanup);
    let ready = timeline.time(PhaseName::SetUp, || session.set_up(launcher, durations.as_ref()));
    spec.plan.leave_out_empty_slices(&session.run.inventories);
    let (launcher, epoch_ns) =
        (Launcher { spec: &spec, params: &params, corpora: &corpora, work: &work }, timeline.epoch_ns);
    let measured = ready
        .and_then(|ready| timeline.time(PhaseName::Measuring, || session.measure(launcher, ready, epoch_ns)));
    let mut finished = measured.and(timeline.time(PhaseName::CleanUp, || session.clean_up(cleanups)));
    run.host.load_after = host::load();
    corpora.iter_mut().for_each(|corpus| corpus.record.changed = corpus.has_changed());
    if finished.is_ok() && !spec.plan.references(None).is_empty() {
        finished = timeline.time(PhaseName::Reference, || {
            take_references(&spec.plan, &mut corpora, &run, &bundle, progress)
        });
    }
    // After any other error, such as a full disk, what there is may be torn.
    if let Some(error) =
        finished.as_ref().err().filter(|error| !matches!(error, Error::Interrupted | Error::Hook { .. }))
    {
        timeline.keep_with(&bundle.logs(), error);
        return finished;
    }
    run.complete = finished.is_ok();
    run.corpora =
        spec.plan.spec.corpus.keys().cloned().zip(corpora.into_iter().map(|corpus| corpus.record)).collect();
    warn_of_changes(&run, progress);
    progress.step(if run.complete { "sealing" } else { "sealing what there is, as incomplete" });
    let sealed = timeline.time(PhaseName::Sealing, || bundle.settle()).and_then(|files| {
        run.phases.clone_from(&timeline.phases);
        bundle.seal(files, &run, key.as_ref())
    });
    timeline.announce();
    if sealed.is_ok() {
        super::print(&format!("{}\n", bundle.path.display()));
    }
    finished.and(sealed).and(if run.has_mismatch() { Err(Error::Mismatch) } else { Ok(()) })
}

fn stage(
    spec: &SpecFile,
    others: &BTreeMap<usize, PathBuf>,
    work: &Work,
    hooks: &mut Hooks,
    progress: &Progress,
) -> Result<Vec<Staged>, Error> {
    let corpora = || spec.plan.spec.corpus.iter().enumerate();
    if let Some((_, (name, _))) =
        corpora().find(|(index, (_, corpus))| corpus.sha256.is_none() && !others.contains_key(index))
    {
        return Err(corpus::refusal(name, CorpusError::Unpinned));
    }
    let staged = corpora().map(|(index, (name, corpus))| {
        progress.step(&format!("pinning corpus `{name}`"));
        let origin =
            others.get(&index).cloned().map_or_else(|| corpus::origin(spec, index, work, hooks), Ok)?;
        let staged =
            Staged::new(&origin, corpus, spec.needs(index), work.numbered("corpus", index), progress)
                .and_then(|staged| {
                    (!others.contains_key(&index))
                        .then(|| corpus::require_pin(corpus, &staged.record))
                        .transpose()?;
                    Ok(staged)
                });
        staged.map_err(|error| corpus::refusal(name, error))
    });
    staged.collect()
}

fn take_references(
    plan: &Plan,
    corpora: &mut [Staged],
    run: &Run,
    bundle: &Bundle,
    progress: &Progress,
) -> Result<(), Error> {
    for (index, level, framing) in plan.references(None) {
        let (name, corpus) = (plan.corpus_name(index), &mut corpora[index]);
        let stores =
            run.stores.iter().filter(|store| store.cell.get(bench_format::cell::CORPUS) == Some(name));
        // No gate gets a figure from a codec that failed.
        if corpus.record.changed || stores.count() == 0 {
            continue;
        }
        if plan.keeps_corpus(index) && corpus.record.references.is_empty() {
            reference::retain(corpus, bundle)?;
        }
        let size = reference::take(name, corpus, level, framing, progress)?;
        corpus.record.references.push(size);
    }
    Ok(())
}

fn warn_of_changes(run: &Run, progress: &Progress) {
    let corpora = run
        .corpora
        .iter()
        .filter(|(_, corpus)| corpus.changed)
        .map(|(name, _)| format!("the copy of corpus `{name}`"));
    let programs =
        run.executables.iter().filter(|file| file.has_changed()).map(|file| format!("`{}`", file.name));
    for changed in corpora.chain(programs) {
        progress.warn(&format!("{changed} changed during the run, so the bundle will be rejected"));
    }
}
