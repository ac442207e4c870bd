//! Comprehension: has each codec encode the sample, and keeps the model's raw replies.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::rc::Rc;

use bench_data::quiz::{Quiz, Task};
use bench_data::{Document, Likeness, compare_documents, count_tokens};
use bench_format::digest::{Digest, total_bytes};
use bench_format::text::{counted, grouped};
use bench_format::trial::{QuizRecord, ReplyLine};
use bench_format::{layout, limits};

use super::{Measurer, Seen};
use crate::error::{AtPath, Error, Refusal};
use crate::model::Client;
use crate::progress::Counting;

pub struct Prompts {
    client: Client,
    /// By `encode` cell: the tasks, and the sample in its format.
    cells: BTreeMap<usize, (Rc<[Task]>, Option<String>)>,
}

impl Measurer<'_> {
    /// Before any run, so that the cost is known, and can be refused, before any time is spent.
    pub fn prepare_prompts(&mut self, is_confirmed: bool) -> Result<Option<Prompts>, Error> {
        let (plan, mut cells, mut by_corpus) = (self.launcher.plan(), BTreeMap::new(), BTreeMap::new());
        let Some(model) = plan.spec.model.as_ref().filter(|_| !plan.quizzed().is_empty()) else {
            return Ok(None);
        };
        let mut sizes = Vec::new();
        for cell in plan.quizzed() {
            let folder = self.launcher.work.numbered("sample", plan.cells[cell].corpus.unwrap_or(0));
            if !by_corpus.contains_key(&folder) {
                by_corpus.insert(folder.clone(), self.write_sample(cell, &folder)?);
            }
            let (tasks, data) = (Rc::clone(&by_corpus[&folder]), self.encode_sample(cell, &folder)?);
            let unsent = |why| {
                self.progress.warn(&format!("{} gets no prompt, for its sample: {why}", plan.cells[cell].key))
            };
            let data = data.map_err(unsent).ok();
            let prompts = data
                .iter()
                .flat_map(|data| tasks.iter().map(|task| task.prompt(plan.format_name(cell), data)));
            sizes.extend(prompts.map(|prompt| count_tokens(prompt.as_bytes()).map(|counts| counts[0])));
            cells.insert(cell, (tasks, data));
        }
        let shown = |tokens: Option<u64>| tokens.map_or("an unknown number of".into(), grouped);
        let (all, largest) =
            (sizes.iter().copied().sum::<Option<u64>>(), sizes.iter().flatten().copied().max().unwrap_or(0));
        self.progress.step(&format!(
            "{} for {}: {} tokens by o200k, and {} in the largest; each reply may take {} more",
            counted(sizes.len() as u64, "prompt"),
            Client::describe(model),
            shown(all),
            shown(all.map(|_| largest)),
            model.max_tokens
        ));
        if !is_confirmed {
            return Err(Refusal::Unconfirmed.into());
        }
        Ok(Some(Prompts { client: Client::new(self.launcher, model, self.progress)?, cells }))
    }

    fn write_sample(&self, cell: usize, folder: &Path) -> Result<Rc<[Task]>, Error> {
        let (plan, corpus) = (self.launcher.plan(), self.corpus(cell));
        let refuse = |cause: &dyn std::fmt::Display| {
            Refusal::Model(format!("corpus `{}`: {cause}", plan.corpus_of(cell).map_or("", |(name, _)| name)))
        };
        let (Some(model), [file]) = (&plan.spec.model, &corpus.record.files[..]) else {
            return Err(refuse(&"a sample is drawn from one file, and it has several").into());
        };
        let (original, path) = (corpus.folder.join(&file.name), folder.join(&file.name));
        let bytes = fs::read(&original).doing("read", &original)?;
        let document = Document::parse(&bytes).map_err(|error| refuse(&error))?;
        let quiz =
            Quiz::new(&document, model.records, model.tasks, model.seed).map_err(|error| refuse(&error))?;
        crate::files::create_parent(&path)
            .and_then(|()| document.framing.write(&quiz.sample, File::create(&path)?))
            .doing("write", &path)?;
        Ok(quiz.tasks.into())
    }

    /// The error is why the sample cannot be shown in this format. The text of several files is joined.
    fn encode_sample(&mut self, cell: usize, sample: &Path) -> Result<Result<String, String>, Error> {
        let (store, decoded, name) =
            (self.fresh("store-again")?, self.fresh("decoded")?, &self.corpus(cell).record.files[0].name);
        let (mut encoding, mut decoding) = (Seen::default(), Seen::default());
        let Some(files) = self.convert_aside(cell, sample, &store, &mut encoding)? else {
            return Ok(Err(format!("`encode` failed: {}", encoding.observation.stderr_tail.trim())));
        };
        let texts = files.iter().map(|file| fs::read_to_string(store.join(&file.name)).ok());
        let Some(text) = (total_bytes(&files) <= limits::OUTPUT_BYTES).then(|| texts.collect()).flatten()
        else {
            return Ok(Err(format!("it is not UTF-8 text of at most {} MiB", limits::OUTPUT_BYTES >> 20)));
        };
        if self.convert_aside(cell + 1, &store, &decoded, &mut decoding)?.is_none() {
            return Ok(Err(format!("`decode` failed: {}", decoding.observation.stderr_tail.trim())));
        }
        // The answers are the sample's, so a prompt must hold exactly that.
        let [ours, theirs] = [sample, &decoded].map(|folder| fs::read(folder.join(name)).unwrap_or_default());
        let compared =
            Document::parse(&ours).and_then(|ours| compare_documents(&ours, &Document::parse(&theirs)?));
        Ok(match compared {
            Ok(Some(departure)) if departure.likeness == Likeness::Different => Err(departure.to_string()),
            compared => compared.map(|_| text).map_err(|error| error.to_string()),
        })
    }

    pub fn ask(
        &mut self,
        Prompts { mut client, cells }: Prompts,
        records: &mut Vec<QuizRecord>,
    ) -> Result<(), Error> {
        let plan = self.launcher.plan();
        // A codec that failed can pass nothing, so nothing is spent on it.
        let cells = cells
            .into_iter()
            .map(|(cell, (tasks, data))| (cell, tasks, data.filter(|_| self.has_succeeded[cell + 1])));
        let cells: Vec<_> = cells.collect();
        let count =
            cells.iter().filter(|(.., data)| data.is_some()).map(|(_, tasks, _)| tasks.len() as u64).sum();
        self.progress.counted_step(&format!("sending {}", counted(count, "prompt")), count, Counting::Runs);
        for (cell, tasks, data) in cells {
            let data_sha256 = data.as_ref().map(|data| Digest::of(data.as_bytes()));
            records.push(QuizRecord { cell: plan.cells[cell].key.clone(), data_sha256 });
            let Some((data, digest)) = data.zip(data_sha256) else { continue };
            self.bundle.add(&layout::output(&digest), |file| file.write_all(data.as_bytes()))?;
            let (name, mut lines) = (layout::replies(cell), Vec::new());
            let asked = tasks.iter().try_for_each(|task| {
                self.progress.doing(&format!("asking a {} task on {}", task.kind, plan.cells[cell].key));
                let prompt = task.prompt(plan.format_name(cell), &data);
                let (status, body) = client.ask(&prompt)?;
                let line =
                    ReplyLine { prompt_sha256: Digest::of(prompt.as_bytes()), status, body: body.into() };
                lines.extend(
                    serde_json::to_vec(&line).doing("write", name.as_ref())?.into_iter().chain([b'\n']),
                );
                self.progress.advance(1);
                Ok::<_, Error>(())
            });
            // Replies that were paid for are kept, even after Ctrl-C.
            self.bundle.add(&name, |file| file.write_all(&lines)).and(asked)?;
        }
        self.progress.end_bar();
        Ok(())
    }
}
