//! `bench-run SPEC`: pin, set up, measure, clean up, seal.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::Write;
use std::path::PathBuf;

use bench_format::digest::Digest;
use bench_format::plan::Plan;
use bench_format::run::{Run, Runner, UNKNOWN_KIND, Version};
use bench_format::spec::{Command, Subject};
use bench_format::{FORMAT_VERSION, layout};
use jiff::Timestamp;

use crate::bundle::Bundle;
use crate::corpus::{self, CorpusError, Staged};
use crate::error::{AtPath, Error, Refusal};
use crate::executables::Executables;
use crate::hooks::Hooks;
use crate::launch::Launcher;
use crate::measure::Measurer;
use crate::progress::Progress;
use crate::request::Request;
use crate::signing::SigningKey;
use crate::spec_file::SpecFile;
use crate::supervisor::{Job, now_ns};
use crate::work::Work;
use crate::{checkout, host, interrupt, reference, storage};

/// How much of a `version` command's output is recorded.
const VERSION_CHARS: usize = 1000;

pub fn run(request: &Request, progress: &Progress) -> Result<(), Error> {
    let (started, epoch_ns) = (Timestamp::now(), now_ns());
    let mut spec = SpecFile::load(request.spec.as_deref().unwrap_or("".as_ref()), request.gates.as_deref())?;
    let rules = &spec.plan.spec;
    let (kind, params, others) =
        (request.hardware_kind(rules)?, request.params(rules)?, request.other_corpora(rules)?);
    if let Some(&cpu) = rules.protocol.cpus.iter().find(|&&cpu| !host::may_use_cpu(cpu)) {
        return Err(Refusal::NoSuchCpu(cpu).into());
    }
    let key = request.sign.as_deref().map(SigningKey::load).transpose()?;
    let checkout = checkout::detect(&spec.path);
    interrupt::catch().map_err(Error::Supervisor)?;
    let work = Work::create(request.work_dir.as_deref(), request.keep_work)?;
    let host = host::detect(kind, rules.protocol.cpus.clone(), work.root());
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
    let mut corpora = stage(&spec, &others, &work, &mut hooks, progress)?;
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
        corpora: BTreeMap::new(),
        executables: Vec::new(),
        versions: Vec::new(),
        stores: Vec::new(),
        records: Vec::new(),
        footprints: Vec::new(),
        servers: Vec::new(),
        drops_cache: false,
        complete: false,
        signed: key.is_some(),
    };

    let launcher = Launcher { spec: &spec, params: &params, corpora: &corpora, work: &work };
    let measured = set_up_and_measure(launcher, epoch_ns, &mut hooks, &mut bundle, &mut run, progress);
    let cleaned = clean_up(launcher, hooks, progress);
    run.host.load_after = host::load();
    corpora.iter_mut().for_each(|corpus| corpus.record.changed = corpus.has_changed());
    let finished = measured
        .and(cleaned)
        .and_then(|()| take_references(&spec.plan, &mut corpora, &run, &bundle, progress));
    run.complete = match finished {
        Ok(()) => true,
        Err(Error::Interrupted) => false,
        Err(error) => return Err(error),
    };
    run.corpora =
        spec.plan.spec.corpus.keys().cloned().zip(corpora.into_iter().map(|corpus| corpus.record)).collect();
    warn_of_changes(&run, progress);
    progress.step(if run.complete { "sealing" } else { "sealing what there is, as incomplete" });
    bundle.seal(&run, key.as_ref())?;
    super::print(&format!("{}\n", bundle.path.display()));
    match run.complete {
        false => Err(Error::Interrupted),
        true if run.stores.iter().any(|store| store.mismatch.is_some()) => Err(Error::Mismatch),
        true => Ok(()),
    }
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

/// Each cell that has the hook, with its job. Cells that would run the very same job share one.
fn hook_jobs(launcher: Launcher, hook: fn(&Subject) -> &Option<Command>) -> Vec<(usize, Job)> {
    let plan = launcher.plan();
    let jobs = plan
        .cells_run()
        .filter_map(|cell| Some((cell, launcher.hook(cell, hook(plan.subject_of(cell)).as_ref()?))));
    let mut seen = HashSet::new();
    jobs.filter(|(cell, job)| seen.insert((plan.cells[*cell].subject, job.argv.clone()))).collect()
}

fn run_hook(
    launcher: Launcher,
    hooks: &mut Hooks,
    key: &str,
    (cell, job): (usize, Job),
) -> Result<String, Error> {
    let plan = launcher.plan();
    let what = format!("`{key}` of subject `{}`", plan.subject_name(cell));
    hooks.run(&what, &format!("subject-{}-{key}", plan.cells[cell].subject), job)
}

fn set_up_and_measure(
    launcher: Launcher,
    epoch_ns: u64,
    hooks: &mut Hooks,
    bundle: &mut Bundle,
    run: &mut Run,
    progress: &Progress,
) -> Result<(), Error> {
    let plan = launcher.plan();
    for folder in plan.subject_cells.iter().map(|cells| launcher.work_folder(cells.start)) {
        fs::create_dir_all(&folder).doing("create", &folder)?;
    }
    for job in hook_jobs(launcher, |subject| &subject.setup) {
        let subject = plan.subject_name(job.0);
        progress.step(&format!("setting up `{subject}`"));
        run_hook(launcher, hooks, "setup", job).map(|output| hooks.show(&output))?;
        run.servers.extend(hooks.started_server.then(|| subject.into()));
        run.servers.dedup();
    }
    let executables = Executables::find(launcher, bundle)?;
    let mut measure = || {
        for job in hook_jobs(launcher, |subject| &subject.version) {
            let subject = plan.subject_name(job.0).into();
            let output = launcher.without_private_paths(&run_hook(launcher, hooks, "version", job)?);
            run.versions
                .push(Version { subject, output: output.trim().chars().take(VERSION_CHARS).collect() });
        }
        let mut measurer = Measurer::new(launcher, progress, bundle)?;
        run.drops_cache = measurer.drops_cache();
        let measured = measurer
            .measure(run.seed, epoch_ns, hooks)
            .and_then(|()| measurer.take_records(&mut run.records));
        run.stores = measurer.into_stores();
        run.footprints = measured.and_then(|()| storage::measure(launcher, progress))?;
        Ok(())
    };
    let measured = measure();
    run.executables = executables.finish();
    measured
}

/// Runs every `cleanup`, the last first, and then ends whatever the hooks left running.
fn clean_up(launcher: Launcher, mut hooks: Hooks, progress: &Progress) -> Result<(), Error> {
    let mut result = if interrupt::take() { Err(Error::Interrupted) } else { Ok(()) };
    for job in hook_jobs(launcher, |subject| &subject.cleanup).into_iter().rev() {
        progress.step(&format!("cleaning up `{}`", launcher.plan().subject_name(job.0)));
        match run_hook(launcher, &mut hooks, "cleanup", job) {
            Ok(output) => hooks.show(&output),
            Err(Error::Interrupted) => result = Err(Error::Interrupted),
            Err(error) => progress.warn(&error.to_string()),
        }
    }
    result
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
