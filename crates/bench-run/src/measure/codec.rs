//! A codec's runs. The store of the first `encode` is the one that is counted, kept and decoded.

use std::fs;
use std::path::{Path, PathBuf};

use bench_format::digest::{ListedFile, listing_digest, total_bytes};
use bench_format::layout;
use bench_format::placeholder::{INPUT, OUTPUT};
use bench_format::plan::Operation;
use bench_format::run::StoreRecord;
use bench_format::sample::Incident;
use bench_format::spec::{OWN_PROGRAM, Per};

use super::{Measurer, Seen, mismatch};
use crate::corpus::Staged;
use crate::error::{AtPath, Error};
use crate::files;
use crate::launch::Paths;
use crate::supervisor::{Job, Observation, Output};

pub(super) struct Store {
    pub record: StoreRecord,
    pub folder: PathBuf,
    pub files: Vec<ListedFile>,
}

impl<'a> Measurer<'a> {
    pub(super) fn corpus(&self, cell: usize) -> &'a Staged {
        &self.launcher.corpora[self.launcher.plan().cells[cell].corpus.expect("a codec's cell has a corpus")]
    }

    pub(super) fn fresh(&self, name: &str) -> Result<PathBuf, Error> {
        let folder = self.launcher.work.root().join(name);
        files::reset(&folder).doing("empty", &folder)?;
        Ok(folder)
    }

    fn counts_file(&self) -> PathBuf {
        self.launcher.work.root().join("counts.json")
    }

    pub(super) fn encode(&mut self, cell: usize, seen: &mut Seen) -> Result<(), Error> {
        let (plan, corpus) = (self.launcher.plan(), self.corpus(cell));
        let is_first = !self.stores.contains_key(&cell);
        let folder = self.fresh(&if is_first { format!("store-{cell}") } else { "store-again".into() })?;
        let Some(files) = self.convert(cell, &corpus.folder, &folder, None, seen)? else { return Ok(()) };
        seen.stored_bytes = Some(total_bytes(&files));
        if !is_first {
            return Ok(());
        }
        seen.tokens = plan.counts_tokens(cell).then(|| super::trial::tokens(&folder, &files)).flatten();
        let log = match seen.report.count_templates(corpus) {
            Ok(log) => log,
            Err(error) => {
                seen.fault(Incident::BadReport, error);
                return Ok(());
            }
        };
        let record = StoreRecord {
            cell: plan.cells[cell].key.clone(),
            files: plan.lists_store(cell).then(|| files.clone()),
            stored_bytes: total_bytes(&files),
            log,
            mismatch: None,
            decoded: None,
            reencoded_sha256: None,
        };
        self.new_store = Some(Store { record, folder, files });
        Ok(())
    }

    pub(super) fn keep_store_if(&mut self, cell: usize, is_ok: bool) -> Result<(), Error> {
        let Some(store) = self.new_store.take().filter(|_| is_ok) else { return Ok(()) };
        if self.launcher.plan().retains(cell) {
            let kept = self.bundle.path.join(layout::store(cell));
            files::copy(&store.files, &store.folder, &kept).doing("write", &kept)?;
        }
        self.stores.insert(cell, store);
        Ok(())
    }

    /// The decoder gets a copy of the stored files and an empty `{work}`, so nothing uncounted helps.
    pub(super) fn decode(&mut self, cell: usize, seen: &mut Seen) -> Result<(), Error> {
        let corpus = self.corpus(cell);
        let (copy, decoded, work) =
            (self.fresh("store-copy")?, self.fresh("decoded")?, self.fresh("decode-work")?);
        let store = &self.stores[&(cell - 1)];
        let copied = files::copy(&store.files, &store.folder, &copy).and_then(|()| files::listing(&copy));
        if copied.doing("copy the store to", &copy)? != store.files {
            seen.fault(Incident::NotStarted, "the store has changed since it was counted");
            return Ok(());
        }
        let Some(files) = self.convert(cell, &copy, &decoded, Some(&work), seen)? else { return Ok(()) };
        if self.launcher.plan().cells[cell].level.is_some() {
            return self.keep_decoded(cell, &decoded, files);
        }

        let is_logstore = self.launcher.plan().subject_of(cell).builtin.is_some();
        let (counts, retains) = (self.counts_file(), self.launcher.plan().retains(cell));
        let store = self.stores.get_mut(&(cell - 1)).expect("`decode` runs after `encode`");
        if is_logstore {
            let json = fs::read(&counts).doing("read", &counts)?;
            store.record.log = Some(serde_json::from_slice(&json).doing("read", &counts)?);
        }
        let logstore = is_logstore.then_some(store.folder.as_path());
        if let Some(mut mismatch) = mismatch::find(corpus, &decoded, &files, logstore)? {
            self.progress.say(&mismatch.to_string());
            if !retains {
                mismatch.redact(&corpus.record.files);
            }
            store.record.mismatch = Some(mismatch);
        }
        Ok(())
    }

    /// Runs the cell from one folder into another, and lists what it wrote if it succeeded.
    pub(super) fn convert(
        &mut self,
        cell: usize,
        from: &Path,
        to: &Path,
        work: Option<&Path>,
        seen: &mut Seen,
    ) -> Result<Option<Vec<ListedFile>>, Error> {
        let plan = self.launcher.plan();
        let subject = plan.subject_of(cell);
        let whole = subject.builtin.is_some() || subject.per == Some(Per::Folder);
        let names = self
            .corpus(cell)
            .record
            .files
            .iter()
            .enumerate()
            .map(|(index, file)| (Some(index), file.name.as_str()));
        let parts: Vec<_> = if whole { vec![(None, "")] } else { names.collect() };
        self.cool(cell)?;
        for (file, name) in parts {
            let (input, output) =
                if whole { (from.into(), to.into()) } else { (from.join(name), to.join(name)) };
            files::create_parent(&output).doing("create", &output)?;
            let mut job = self.job(cell, Paths { input: Some(&input), output: Some(&output), work });
            job.env.extend(seen.iterations.map(super::trial::iterations_variable));
            job.timeout_ns = job.timeout_ns.saturating_sub(seen.observation.wall_ns);
            add(&mut seen.observation, self.supervisor.run(&job)?);
            self.read_report(file, seen);
            let wanted = plan.cells[cell].expect.exit_code.unwrap_or(0);
            if seen.report.unsupported.is_some()
                || seen.observation.incident.is_some()
                || seen.observation.exit_code != Some(wanted.into())
            {
                return Ok(None);
            }
            if !output.exists() {
                seen.fault(Incident::NoOutput, format_args!("nothing was written for {name}"));
                return Ok(None);
            }
        }
        let files = files::listing(to).map_err(|error| seen.fault(Incident::NoOutput, error)).ok();
        seen.files_sha256 = files.as_deref().map(listing_digest);
        Ok(files)
    }

    fn job(&self, cell: usize, paths: Paths) -> Job {
        let plan = self.launcher.plan();
        let Some(command) = plan.command_of(cell) else {
            let text = |path: Option<&Path>| path.unwrap_or(Path::new("")).to_string_lossy().into_owned();
            let decodes = plan.cells[cell].operation == Some(Operation::Decode);
            let mut argv =
                vec![OWN_PROGRAM.into(), "logstore".into(), if decodes { "decode" } else { "encode" }.into()];
            argv.extend([text(paths.input), text(paths.output)]);
            argv.extend(decodes.then(|| format!("--counts={}", text(Some(&self.counts_file())))));
            return self.launcher.timed_argv(cell, argv, paths);
        };
        let mut job = self.launcher.timed(cell, command, paths);
        job.stdin = paths.input.filter(|_| !command.mentions(INPUT)).map(Into::into);
        if let Some(output) = paths.output.filter(|_| !command.mentions(OUTPUT)) {
            job.output = Output::Saved(output.into());
        }
        job
    }
}

/// Adds one more process to a run.
fn add(total: &mut Observation, next: Observation) {
    if total.start_ns == 0 {
        *total = Observation { stdout_sha256: None, stdin_consumed: None, ..next };
        return;
    }
    total.wall_ns += next.wall_ns;
    total.cpu_ns += next.cpu_ns;
    total.user_ns += next.user_ns;
    total.stdout_bytes += next.stdout_bytes;
    total.stderr_bytes += next.stderr_bytes;
    total.read_bytes = total.read_bytes.zip(next.read_bytes).map(|(sum, more)| sum + more);
    total.peak_rss = total.peak_rss.into_iter().chain(next.peak_rss).max_by_key(|(bytes, _)| *bytes);
    (total.exit_code, total.signal, total.incident) = (next.exit_code, next.signal, next.incident);
    total.stderr_tail = next.stderr_tail;
}
