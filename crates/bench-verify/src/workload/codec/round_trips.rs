//! Classifies each data format's round trip, from the corpus and what came back. One file of each is
//! in memory at a time.

use std::collections::{BTreeMap, BTreeSet};

use bench_data::comprehension::TaskSet;
use bench_data::{Dataset, Departure, Document, Framing, Likeness, compare_documents};
use bench_format::TiVec;
use bench_format::digest::{Digest, ListedFile, listing_digest};
use bench_format::ids::{CellId, CodecId, CorpusId};
use bench_format::layout::{self, RUN, SAMPLES};
use bench_format::limits;
use bench_format::plan::DataFile;
use bench_format::plan::codec::{CodecCells, needs};
use bench_format::run::{Outcome, StoreRecord};
use bench_format::verdict::{ProblemCode as Code, Reached, RoundTrip, Status};

use super::recount::CodecRecount;
use super::{packed, replies};
use crate::bundle::Bundle;
use crate::evidence::{Cause, Trouble, Troubles};
use crate::inspection::Inspection;

/// The worst difference so far, or why there is no telling.
type Worst = Result<Option<Departure>, String>;

/// One codec's round trip, while the corpus's files are gone through.
struct Comparison<'a> {
    codec: CodecId,
    /// Its store, and what its first `decode` wrote, if that was `ok`.
    decoded: Option<(&'a StoreRecord, &'a [ListedFile])>,
    has_same_files: bool,
    worst: Worst,
}

pub(crate) fn check_round_trips(
    inspection: &mut Inspection,
    recounts: &mut TiVec<CodecId, CodecRecount>,
    troubles: &mut Troubles,
) {
    let (bundle, plan) = (inspection.bundle, &inspection.bundle.plan);
    let mut by_corpus = BTreeMap::<CorpusId, Vec<CodecId>>::new();
    for (codec, cells) in needs::codecs(plan).filter(|(_, cells)| cells.level.is_some()) {
        by_corpus.entry(cells.corpus).or_default().push(codec);
    }
    let asked = needs::comprehension(plan);
    let mut records = BTreeMap::new();
    for (corpus, codecs) in by_corpus {
        inspection.allow(
            bundle
                .corpus(corpus)
                .files
                .iter()
                .map(|file| layout::corpus_file(&file.sha256)),
        );
        if !bundle.run.complete && codecs.iter().all(|&codec| recounts[codec].store.is_none()) {
            continue;
        }
        let mut comparisons: Vec<_> = codecs
            .into_iter()
            .map(|codec| Comparison::new(inspection, codec, &recounts[codec]))
            .collect();
        let Some(count) = read_corpus(inspection, corpus, &mut comparisons, &asked, recounts)
        else {
            return;
        };
        records.insert(corpus, count);
        for comparison in comparisons {
            let codec = comparison.codec;
            let (round_trip, trouble) = comparison.conclude(bundle);
            recounts[codec].round_trip = round_trip;
            // A gate may excuse a low level, so that must not take the place of another trouble.
            if let Some(trouble) = trouble {
                troubles.entry(plan.codecs[codec].decode).or_insert(trouble);
            }
        }
    }
    for (recount, cells) in recounts.iter_mut().zip(&plan.codecs) {
        recount.records = records.get(&cells.corpus).copied();
    }
}

/// Compares each file with what came back, and grades the replies about it. Returns its records.
fn read_corpus(
    inspection: &mut Inspection,
    corpus: CorpusId,
    comparisons: &mut [Comparison],
    asked: &BTreeSet<CodecId>,
    recounts: &mut TiVec<CodecId, CodecRecount>,
) -> Option<u64> {
    let (plan, files) = (
        &inspection.bundle.plan,
        &inspection.bundle.corpus(corpus).files,
    );
    let asked: Vec<_> = comparisons
        .iter()
        .map(|comparison| comparison.codec)
        .filter(|codec| asked.contains(codec))
        .collect();
    let mut records = 0;
    for (index, file) in files.iter().enumerate() {
        let bytes = original(inspection, corpus, file)?;
        let document = Document::parse(&bytes).map_err(|error| {
            inspection.problems.add(
                Code::ArtifactMismatch,
                format!("{} of the corpus: {error}", file.name),
            );
        });
        let document = document.ok()?;
        records += document.records.len() as u64;
        for comparison in comparisons.iter_mut() {
            comparison.add_file(inspection, files, index, &document);
        }
        if let Some(model) = &plan.model
            && !asked.is_empty()
            && files.len() == 1
            && let Ok(set) = TaskSet::new(&document, model.records, model.tasks, model.seed)
        {
            for &codec in &asked {
                recounts[codec].grades =
                    replies::grade(inspection, &plan.codecs[codec], model, &set.tasks);
            }
        }
    }
    Some(records)
}

/// A seeded data set is generated again, so that its pin cannot stand for other data.
fn original(inspection: &mut Inspection, corpus: CorpusId, file: &ListedFile) -> Option<Vec<u8>> {
    if file.bytes > limits::DATA_BYTES {
        inspection.problems.add(
            Code::OverLimit,
            format!("{} has over {} bytes", file.name, limits::DATA_BYTES),
        );
        return None;
    }
    let corpus = &inspection.bundle.plan.corpora[corpus];
    let Some(keys) = corpus.json_dataset() else {
        return packed::read(inspection, &layout::corpus_file(&file.sha256), file);
    };
    let mut bytes = vec![0; file.bytes as usize];
    let framing = if keys.format == DataFile::Jsonl {
        Framing::Lines
    } else {
        Framing::Array
    };
    let written = Dataset::named(&keys.name).map(|set| {
        framing.write(
            set.records(keys.seed, keys.row_count(set.rows)),
            &mut bytes[..],
        )
    });
    let is_it = matches!(written, Some(Ok(()))) && Digest::of(&bytes) == file.sha256;
    let message = || {
        format!(
            "corpus `{}` is not the data set that the spec names",
            corpus.name
        )
    };
    inspection
        .problems
        .require(is_it, Code::PinMismatch, message)
        .then_some(bytes)
}

fn different(what: String) -> Departure {
    Departure {
        likeness: Likeness::Different,
        path: String::new(),
        what,
    }
}

impl<'a> Comparison<'a> {
    fn new(inspection: &mut Inspection<'a>, codec: CodecId, recount: &CodecRecount) -> Self {
        let (bundle, cells) = (inspection.bundle, &inspection.bundle.plan.codecs[codec]);
        let mut comparison = Self {
            codec,
            decoded: None,
            has_same_files: false,
            worst: Ok(None),
        };
        let decodes = &bundle.cells[cells.decode];
        let Some(store) = recount.store(bundle).filter(|_| decodes.has_run()) else {
            return comparison;
        };
        let Some(files) = store
            .decoded
            .as_deref()
            .filter(|files| Some(listing_digest(files)) == decodes.first_files())
        else {
            inspection.problems.add(
                Code::RecordMismatch,
                format!(
                    "{RUN}: what {} decoded is not what {SAMPLES} says",
                    store.cell
                ),
            );
            return comparison;
        };
        comparison.decoded = Some((store, files));
        comparison.has_same_files = bundle
            .corpus(cells.corpus)
            .files
            .iter()
            .map(|file| &file.name)
            .eq(files.iter().map(|file| &file.name));
        if !comparison.has_same_files {
            comparison.worst = Ok(Some(different(
                "came back in other files than the corpus has".into(),
            )));
        }
        comparison
    }

    fn add_file(
        &mut self,
        inspection: &mut Inspection,
        corpus: &[ListedFile],
        index: usize,
        original: &Document,
    ) {
        let Some((_, files)) = self.decoded else {
            return;
        };
        if !self.has_same_files || files[index] == corpus[index] {
            return;
        }
        let mut found = compare(inspection, original, &files[index]);
        if let Ok(Some(departure)) = &mut found
            && corpus.len() > 1
        {
            departure.what += &format!(", in {}", files[index].name);
        }
        let so_far = std::mem::replace(&mut self.worst, Ok(None));
        self.worst = so_far.and_then(|so_far| {
            Ok(so_far
                .into_iter()
                .chain(found?)
                .min_by_key(|departure| departure.likeness))
        });
    }

    /// The level that it reached, and what that makes of its `decode` cell.
    fn conclude(self, bundle: &Bundle) -> (Option<RoundTrip>, Option<Trouble>) {
        let cells = &bundle.plan.codecs[self.codec];
        let reached = match self.decoded {
            _ if bundle.cells[cells.decode].output_varies => {
                Err("its `decode` runs wrote different files".into())
            }
            Some((_, files)) if files == bundle.corpus(cells.corpus).files => Ok(Some(RoundTrip {
                level: Reached::Byte,
                why: None,
            })),
            Some((store, _)) => self.worst.map(|worst| Some(classify(worst, store))),
            None => Ok(None),
        };
        let trouble = trouble_of(cells, &reached);
        let error_in = |cell: CellId, level| {
            let failure = bundle.cells[cell]
                .failure
                .as_ref()
                .filter(|failure| failure.outcome == Outcome::Error)?;
            Some(RoundTrip {
                level,
                why: Some(failure.cause.clone()),
            })
        };
        let error = error_in(cells.encode, Reached::Unsupported)
            .or_else(|| error_in(cells.decode, Reached::DecodeError));
        (error.or(reached.ok().flatten()), trouble)
    }
}

fn trouble_of(cells: &CodecCells, reached: &Result<Option<RoundTrip>, String>) -> Option<Trouble> {
    let (RoundTrip { level, why }, needed) = match reached {
        Ok(round_trip) => (round_trip.as_ref()?, cells.level?),
        Err(reason) => {
            let cause = Cause::new(
                reason,
                "make `decode` write the same JSON each time, in files of at most 2 GiB",
            );
            return Some(Trouble {
                status: Status::Unverified,
                cause,
            });
        }
    };
    (*level < needed.into()).then(|| Trouble {
        status: Status::BelowLevel,
        cause: Cause::new(
            format!("its round trip is `{level}`, not `{needed}`: {}", why.as_deref().unwrap_or_default()),
            "fix the codec, or leave this data out; if the values are equal, a `reconstruction` gate can set a lower `level`",
        ),
    })
}

fn compare(inspection: &mut Inspection, original: &Document, decoded: &ListedFile) -> Worst {
    if decoded.bytes > limits::DATA_BYTES {
        return Err(format!(
            "what it decoded is over {} GiB",
            limits::DATA_BYTES >> 30
        ));
    }
    let bytes =
        packed::read(inspection, &layout::decoded(&decoded.sha256), decoded).unwrap_or_default();
    match Document::parse(&bytes) {
        Ok(document) => compare_documents(original, &document)
            .map_err(|error| format!("the corpus cannot be compared: {error}")),
        Err(error) => Ok(Some(different(format!("came back unreadable: {error}")))),
    }
}

fn classify(worst: Option<Departure>, store: &StoreRecord) -> RoundTrip {
    let encodes_alike = store.reencoded_sha256.is_some()
        && store.reencoded_sha256 == store.files.as_deref().map(listing_digest);
    let (level, why) = match worst {
        None if encodes_alike => (Reached::Exact, "the file is spelled in another way".into()),
        None => (
            Reached::Semantic,
            "encoding it again gives other bytes".into(),
        ),
        Some(departure) => {
            let level = match departure.likeness {
                Likeness::Different => Reached::Lossy,
                Likeness::Unordered => Reached::SemanticUnordered,
                Likeness::EqualValues => Reached::Semantic,
            };
            (level, departure.to_string())
        }
    };
    RoundTrip {
        level,
        why: Some(why),
    }
}
