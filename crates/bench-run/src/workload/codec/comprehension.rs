//! Comprehension: has each codec encode the sample, and keeps the model's raw replies.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::rc::Rc;

use bench_data::comprehension::{Task, TaskSet};
use bench_data::{Document, Likeness, compare_documents, count_o200k_tokens};
use bench_format::digest::{Digest, total_bytes};
use bench_format::ids::{CellId, CorpusId};
use bench_format::plan::codec::model::Model;
use bench_format::plan::codec::{CodecCells, Operation, needs};
use bench_format::run::{ComprehensionRecord, ReplyLine};
use bench_format::text::{counted, grouped};
use bench_format::{layout, limits};

use super::convert::Conversion;
use super::model::Client;
use crate::base::error::{AtPath, Error, Refusal};
use crate::base::files;
use crate::base::progress::{Counting, Progress};
use crate::measure::executor::Executor;
use crate::measure::launch::Launcher;
use crate::measure::seen::Seen;

pub struct Prompts<'a> {
    client: Client,
    formats: Vec<FormatPrompts<'a>>,
}

struct FormatPrompts<'a> {
    cells: &'a CodecCells,
    tasks: Rc<[Task]>,
    /// The sample in this format, if it can be shown in it.
    data: Option<String>,
}

impl FormatPrompts<'_> {
    fn prompts(&self) -> impl Iterator<Item = (&Task, String)> {
        self.data.iter().flat_map(|data| {
            self.tasks
                .iter()
                .map(|task| (task, task.prompt(&self.cells.codec.label, data)))
        })
    }
}

impl<'a> Prompts<'a> {
    /// Before any run, so that the cost is known, and can be refused, before any time is spent.
    pub fn prepare(executor: &mut Executor<'a>, is_confirmed: bool) -> Result<Option<Self>, Error> {
        let (launcher, plan) = (executor.launcher, executor.launcher.plan);
        let codecs = needs::comprehension(plan);
        let Some(model) = &plan.model else {
            return Ok(None);
        };
        if codecs.is_empty() {
            return Ok(None);
        }
        let (mut formats, mut tasks_of) = (Vec::new(), BTreeMap::new());
        for cells in codecs.into_iter().map(|codec| &plan.codecs[codec]) {
            let folder = launcher.work.numbered("sample", cells.corpus);
            let tasks = match tasks_of.get(&cells.corpus) {
                Some(tasks) => Rc::clone(tasks),
                None => write_sample(launcher, model, cells.corpus, &folder)?,
            };
            tasks_of.insert(cells.corpus, Rc::clone(&tasks));
            let data = encode_sample(executor, cells, &folder)?;
            if let Err(why) = &data {
                executor.progress.warn(&format!(
                    "{} gets no prompt, for its sample: {why}",
                    plan.cells[cells.encode].key
                ));
            }
            formats.push(FormatPrompts {
                cells,
                tasks,
                data: data.ok(),
            });
        }
        announce_cost(&formats, model, executor.progress);
        if !is_confirmed {
            return Err(Refusal::Unconfirmed.into());
        }
        Ok(Some(Self {
            client: Client::new(launcher, model, executor.progress)?,
            formats,
        }))
    }

    /// `succeeded` are the cells that have had a run that was `ok`.
    pub fn ask(
        mut self,
        executor: &Executor,
        succeeded: &BTreeSet<CellId>,
        records: &mut Vec<ComprehensionRecord>,
    ) -> Result<(), Error> {
        let (plan, progress, bundle) =
            (executor.launcher.plan, executor.progress, &*executor.bundle);
        // A codec that failed can pass nothing, so nothing is spent on it.
        for format in self
            .formats
            .iter_mut()
            .filter(|format| !succeeded.contains(&format.cells.decode))
        {
            format.data = None;
        }
        let count = self
            .formats
            .iter()
            .filter(|format| format.data.is_some())
            .map(|format| format.tasks.len() as u64)
            .sum();
        progress.counted_step(
            &format!("sending {}", counted(count, "prompt")),
            count,
            Counting::Runs,
        );
        for format in &self.formats {
            let key = &plan.cells[format.cells.encode].key;
            let data_sha256 = format.data.as_ref().map(|data| Digest::of(data.as_bytes()));
            records.push(ComprehensionRecord {
                cell: key.clone(),
                data_sha256,
            });
            let Some((data, digest)) = format.data.as_ref().zip(data_sha256) else {
                continue;
            };
            bundle.add(&layout::output(&digest), |file| {
                file.write_all(data.as_bytes())
            })?;

            let (name, mut lines) = (layout::replies(format.cells.encode), Vec::new());
            let asked = format.prompts().try_for_each(|(task, prompt)| {
                progress.doing(&format!("asking a {} task on {key}", task.kind));
                let (status, body) = self.client.ask(&prompt)?;
                let line = ReplyLine {
                    prompt_sha256: Digest::of(prompt.as_bytes()),
                    status,
                    body: body.into(),
                };
                serde_json::to_writer(&mut lines, &line).doing("write", name.as_ref())?;
                lines.push(b'\n');
                progress.advance(1);
                Ok::<_, Error>(())
            });
            // Replies that were paid for are kept, even after Ctrl-C.
            bundle
                .add(&name, |file| file.write_all(&lines))
                .and(asked)?;
        }
        progress.end_bar();
        Ok(())
    }
}

fn announce_cost(formats: &[FormatPrompts], model: &Model, progress: &Progress) {
    let prompts = formats.iter().flat_map(FormatPrompts::prompts);
    let sizes: Vec<_> = prompts
        .map(|(_, prompt)| count_o200k_tokens(&prompt))
        .collect();
    let all: Option<u64> = sizes.iter().copied().sum();
    let largest = all.map(|_| sizes.iter().flatten().copied().max().unwrap_or(0));
    let shown = |tokens: Option<u64>| tokens.map_or("an unknown number of".into(), grouped);
    progress.step(&format!(
        "{} for {}: {} tokens by o200k, and {} in the largest; each reply may take {} more",
        counted(sizes.len() as u64, "prompt"),
        Client::describe(model),
        shown(all),
        shown(largest),
        model.max_tokens
    ));
}

fn write_sample(
    launcher: Launcher,
    model: &Model,
    corpus: CorpusId,
    folder: &Path,
) -> Result<Rc<[Task]>, Error> {
    let refuse = |cause: &dyn Display| {
        Refusal::Model(format!(
            "corpus `{}`: {cause}",
            launcher.plan.corpora[corpus].name
        ))
    };
    let corpus = &launcher.corpora[corpus];
    let [file] = &corpus.record.files[..] else {
        return Err(refuse(&"a sample is drawn from one file, and it has several").into());
    };
    let (original, path) = (corpus.folder.join(&file.name), folder.join(&file.name));
    let bytes = fs::read(&original).doing("read", &original)?;
    let document = Document::parse(&bytes).map_err(|error| refuse(&error))?;
    let set = TaskSet::new(&document, model.records, model.tasks, model.seed)
        .map_err(|error| refuse(&error))?;
    files::create_parent(&path)
        .and_then(|()| document.framing.write(&set.sample, File::create(&path)?))
        .doing("write", &path)?;
    Ok(set.tasks.into())
}

/// The inner error is why the sample cannot be shown in this format. The text of several files is joined.
fn encode_sample(
    executor: &mut Executor,
    cells: &CodecCells,
    sample: &Path,
) -> Result<Result<String, String>, Error> {
    let launcher = executor.launcher;
    let (store, decoded) = (
        launcher.work.fresh("store-again")?,
        launcher.work.fresh("decoded")?,
    );
    let (mut encoding, mut decoding) = (Seen::default(), Seen::default());

    let Some(files) = Conversion::new(cells, Operation::Encode, sample, &store)
        .prepare_and_run(executor, &mut encoding)?
    else {
        return Ok(Err(format!(
            "`encode` failed: {}",
            encoding.observation.stderr_tail.trim()
        )));
    };
    let texts = files
        .iter()
        .map(|file| fs::read_to_string(store.join(&file.name)).ok());
    let Some(text) = (total_bytes(&files) <= limits::OUTPUT_BYTES)
        .then(|| texts.collect())
        .flatten()
    else {
        return Ok(Err(format!(
            "it is not UTF-8 text of at most {} MiB",
            limits::OUTPUT_BYTES >> 20
        )));
    };
    if Conversion::new(cells, Operation::Decode, &store, &decoded)
        .prepare_and_run(executor, &mut decoding)?
        .is_none()
    {
        return Ok(Err(format!(
            "`decode` failed: {}",
            decoding.observation.stderr_tail.trim()
        )));
    }

    // The answers are the sample's, so a prompt must hold exactly that.
    let name = &launcher.corpora[cells.corpus].record.files[0].name;
    let [ours, theirs] =
        [sample, &decoded].map(|folder| fs::read(folder.join(name)).unwrap_or_default());
    let compared = Document::parse(&ours)
        .and_then(|ours| compare_documents(&ours, &Document::parse(&theirs)?));
    Ok(match compared {
        Ok(Some(departure)) if departure.likeness == Likeness::Different => {
            Err(departure.to_string())
        }
        Ok(_) => Ok(text),
        Err(error) => Err(error.to_string()),
    })
}
