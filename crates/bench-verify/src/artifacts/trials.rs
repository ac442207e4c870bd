//! Classifies each data format's round trip, from the corpus and what came back. One file of each is
//! in memory at a time.

use std::collections::{BTreeMap, BTreeSet};

use bench_data::{Dataset, Departure, Document, Framing, Likeness, compare_documents};
use bench_format::digest::{Digest, ListedFile, listing_digest};
use bench_format::layout::{self, RUN, SAMPLES};
use bench_format::limits;
use bench_format::plan::Operation;
use bench_format::run::StoreRecord;
use bench_format::sample::Outcome;
use bench_format::spec::{DataFile, Generate};
use bench_format::trial::{Reached, RoundTrip};
use bench_format::verdict::{ProblemCode as Code, Status};

use super::{Bundle, Recounts, packed, replies};
use crate::problems::Problems;

/// The worst difference so far, or why there is no telling.
type Worst = Result<Option<Departure>, String>;

pub(super) fn check(
    bundle: Bundle,
    recounts: &mut Recounts,
    expected: &mut BTreeSet<String>,
    problems: &mut Problems,
) {
    let Bundle { plan, run, runs, .. } = bundle;
    let mut by_corpus = BTreeMap::<usize, Vec<usize>>::new();
    for cell in plan.cells_run().filter(|&cell| {
        plan.cells[cell].level.is_some() && plan.cells[cell].operation == Some(Operation::Encode)
    }) {
        by_corpus.entry(plan.cells[cell].corpus.unwrap_or(0)).or_default().push(cell);
    }
    let quizzed = plan.quizzed();
    for (corpus, cells) in by_corpus {
        let files = &run.corpora[plan.corpus_name(corpus)].files;
        expected.extend(files.iter().map(|file| layout::corpus_file(&file.sha256)));
        if !run.complete && cells.iter().all(|&cell| runs.cells[cell].first_output.is_none()) {
            continue;
        }
        let stores: Vec<_> =
            cells.iter().map(|cell| recounts.stores.get(cell).map(|&place| &run.stores[place])).collect();
        let decoded: Vec<_> = cells
            .iter()
            .zip(&stores)
            .map(|(&cell, store)| decoded_files(bundle, cell, (*store)?, problems))
            .collect();
        let mut worst: Vec<Worst> = decoded
            .iter()
            .map(|decoded| Ok(decoded.and_then(|decoded| other_files(files, decoded))))
            .collect();
        let comparable: Vec<_> = decoded
            .iter()
            .zip(&worst)
            .map(|(decoded, worst)| decoded.filter(|_| matches!(worst, Ok(None))))
            .collect();
        for (index, file) in files.iter().enumerate() {
            let Some(bytes) = original(bundle, corpus, file, problems) else { return };
            let Ok(document) = Document::parse(&bytes).map_err(|error| {
                problems.add(Code::ArtifactMismatch, format!("{} of the corpus: {error}", file.name))
            }) else {
                return;
            };
            *recounts.records.entry(corpus).or_default() += document.records.len() as u64;
            for (decoded, worst) in comparable.iter().zip(&mut worst) {
                let Some(decoded) = decoded.map(|files| &files[index]).filter(|&decoded| decoded != file)
                else {
                    continue;
                };
                expected.insert(layout::decoded(&decoded.sha256));
                let found = compare(bundle, &document, decoded, files.len() > 1, problems);
                *worst = worse(std::mem::replace(worst, Ok(None)), found);
            }
            let asked = cells.iter().copied().filter(|cell| quizzed.contains(cell) && files.len() == 1);
            recounts.quizzes.extend(replies::check(bundle, &document, asked, expected, problems));
        }
        for (((cell, store), decoded), worst) in cells.into_iter().zip(stores).zip(decoded).zip(worst) {
            let round_trip = match store.zip(decoded) {
                _ if runs.cells[cell + 1].output_varies => {
                    Err("its `decode` runs wrote different files".into())
                }
                Some((_, decoded)) if decoded == files => {
                    Ok(Some(RoundTrip { level: Reached::Byte, why: None }))
                }
                Some((store, _)) => worst.map(|worst| Some(classify(worst, store))),
                None => Ok(None),
            };
            conclude(bundle, cell, round_trip, recounts);
        }
    }
}

/// What the first `decode` wrote, if it was `ok`.
fn decoded_files<'r>(
    bundle: Bundle,
    cell: usize,
    store: &'r StoreRecord,
    problems: &mut Problems,
) -> Option<&'r [ListedFile]> {
    let sampled = bundle.runs.cells[cell + 1].first_output?.files_sha256;
    let fits = |files: &&[ListedFile]| Some(listing_digest(files)) == sampled;
    let files = store.decoded.as_deref().filter(fits);
    problems.require(files.is_some(), Code::RecordMismatch, || {
        format!("{RUN}: what {} decoded is not what {SAMPLES} says", store.cell)
    });
    files
}

fn different(what: String) -> Departure {
    Departure { likeness: Likeness::Different, path: String::new(), what }
}

fn other_files(corpus: &[ListedFile], decoded: &[ListedFile]) -> Option<Departure> {
    let is_same = corpus.iter().map(|file| &file.name).eq(decoded.iter().map(|file| &file.name));
    (!is_same).then(|| different("came back in other files than the corpus has".into()))
}

/// A seeded data set is generated again, so that its pin cannot stand for other data.
fn original(bundle: Bundle, corpus: usize, file: &ListedFile, problems: &mut Problems) -> Option<Vec<u8>> {
    problems
        .require(file.bytes <= limits::DATA_BYTES, Code::OverLimit, || {
            format!("{} has over {} bytes", file.name, limits::DATA_BYTES)
        })
        .then_some(())?;
    let generate = bundle.plan.spec.corpus[corpus].generate.as_ref();
    let Some((generate, name)) = generate.zip(generate.and_then(Generate::json_dataset)) else {
        return packed::read(bundle, &layout::corpus_file(&file.sha256), file, problems);
    };
    let (mut bytes, framing) = (
        vec![0; file.bytes as usize],
        if generate.format == Some(DataFile::Jsonl) { Framing::Lines } else { Framing::Array },
    );
    let written = Dataset::named(name)
        .map(|set| framing.write(set.records(generate.seed(), generate.rows(set.rows)), &mut bytes[..]));
    let is_it = matches!(written, Some(Ok(()))) && Digest::of(&bytes) == file.sha256;
    let corpus = bundle.plan.corpus_name(corpus);
    problems
        .require(is_it, Code::PinMismatch, || {
            format!("corpus `{corpus}` is not the data set that the spec names")
        })
        .then_some(bytes)
}

fn compare(
    bundle: Bundle,
    original: &Document,
    decoded: &ListedFile,
    names_file: bool,
    problems: &mut Problems,
) -> Worst {
    if decoded.bytes > limits::DATA_BYTES {
        return Err(format!("what it decoded is over {} GiB", limits::DATA_BYTES >> 30));
    }
    let bytes =
        packed::read(bundle, &layout::decoded(&decoded.sha256), decoded, problems).unwrap_or_default();
    let found = match Document::parse(&bytes) {
        Ok(document) => compare_documents(original, &document)
            .map_err(|error| format!("the corpus cannot be compared: {error}"))?,
        Err(error) => Some(different(format!("came back unreadable: {error}"))),
    };
    Ok(found.map(|found| {
        if names_file {
            Departure { what: format!("{}, in {}", found.what, decoded.name), ..found }
        } else {
            found
        }
    }))
}

fn worse(so_far: Worst, found: Worst) -> Worst {
    Ok(so_far?.into_iter().chain(found?).min_by_key(|departure| departure.likeness))
}

fn classify(worst: Option<Departure>, store: &StoreRecord) -> RoundTrip {
    let encodes_alike = store.reencoded_sha256.is_some()
        && store.reencoded_sha256 == store.files.as_deref().map(listing_digest);
    let (level, why) = match worst {
        None if encodes_alike => (Reached::Exact, "the file is spelled in another way".into()),
        None => (Reached::Semantic, "encoding it again gives other bytes".into()),
        Some(departure) => {
            let level = match departure.likeness {
                Likeness::Different => Reached::Lossy,
                Likeness::Unordered => Reached::SemanticUnordered,
                Likeness::EqualValues => Reached::Semantic,
            };
            (level, departure.to_string())
        }
    };
    RoundTrip { level, why: Some(why) }
}

fn conclude(
    Bundle { plan, runs, .. }: Bundle,
    cell: usize,
    round_trip: Result<Option<RoundTrip>, String>,
    recounts: &mut Recounts,
) {
    let failed = |cell: usize, level| {
        let failure =
            runs.cells[cell].failure.as_ref().filter(|failure| failure.outcome == Outcome::Error)?;
        Some(RoundTrip { level, why: Some(failure.cause.clone()) })
    };
    let failure = failed(cell, Reached::Unsupported).or_else(|| failed(cell + 1, Reached::DecodeError));
    let doubt = match (&round_trip, plan.cells[cell].level) {
        (Err(cause), _) => Some((Status::Unverified, cause.clone())),
        (Ok(Some(RoundTrip { level, why })), Some(needed)) if *level < needed.into() => Some((
            Status::BelowLevel,
            format!("its round trip is `{level}`, not `{needed}`: {}", why.as_deref().unwrap_or_default()),
        )),
        _ => None,
    };
    recounts.doubts.extend(doubt.map(|doubt| (cell + 1, doubt)));
    recounts.round_trips.extend(failure.or(round_trip.ok().flatten()).map(|round_trip| (cell, round_trip)));
}
