//! A bundle in memory, and what the verifier says of it.

use std::collections::BTreeMap;
use std::fs;

use bench_format::digest::{Digest, ListedFile, listing};
use bench_format::layout;
use bench_format::verdict::{Finding, Judgement, Problem, ProblemCode};
use bench_verify::{Demands, Ruling, Terms};
use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Bundle {
    pub spec: String,
    pub run: Value,
    pub samples: Vec<Value>,
    pub artifacts: BTreeMap<String, Vec<u8>>,
}

pub fn rule_on(bundles: &[Bundle], terms: Terms) -> Result<Ruling, Vec<Problem>> {
    let demands = Demands {
        terms,
        ..Demands::default()
    };
    let admitted = bundles
        .iter()
        .map(|bundle| bench_verify::admit(bundle.sealed().path(), &demands));
    Ok(bench_verify::reconcile(admitted.collect::<Result<_, _>>()?)?.ruling(terms))
}

impl Bundle {
    fn sealed(&self) -> tempfile::TempDir {
        let mut files = self.artifacts.clone();
        let samples: String = self
            .samples
            .iter()
            .map(|sample| format!("{sample}\n"))
            .collect();
        for (name, text) in [
            (layout::SPEC, self.spec.clone()),
            (layout::RUN, self.run.to_string()),
            (layout::SAMPLES, samples),
        ] {
            files.insert(name.into(), text.into());
        }
        let seal = listing(
            &files
                .iter()
                .map(|(name, content)| listed(name, content))
                .collect::<Vec<_>>(),
        );
        files.insert(layout::SEAL.into(), seal.into());
        let folder = tempfile::tempdir().unwrap();
        for (name, content) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        folder
    }

    pub fn with(&self, edit: impl FnOnce(&mut Self)) -> Self {
        let mut copy = self.clone();
        edit(&mut copy);
        copy
    }

    /// With `fields` merged into `run.json`.
    pub fn with_run(&self, fields: Value) -> Self {
        self.with(|copy| merge(&mut copy.run, fields))
    }

    pub fn renumber(&mut self) {
        for (sample, seq) in self.samples.iter_mut().zip(0..) {
            sample["seq"] = seq.into();
        }
    }

    /// As if the run had been interrupted after this many samples.
    pub fn cut(&self, samples: usize) -> Self {
        self.with(|copy| {
            copy.samples.truncate(samples);
            copy.run["complete"] = false.into();
        })
    }

    #[track_caller]
    pub fn ruling(&self) -> Ruling {
        rule_on(std::slice::from_ref(self), Terms::default()).unwrap()
    }

    #[track_caller]
    pub fn finding(&self) -> Finding {
        self.ruling().findings.remove(0)
    }

    #[track_caller]
    pub fn passes(&self) {
        expect(&self.ruling(), Judgement::Pass, "");
    }

    #[track_caller]
    pub fn abstains(&self, cause: &str) {
        expect(&self.ruling(), Judgement::Abstain, cause);
    }

    #[track_caller]
    pub fn fails(&self, cause: &str) {
        expect(&self.ruling(), Judgement::Fail, cause);
    }

    #[track_caller]
    pub fn is_rejected(&self, code: ProblemCode) {
        let problems = rule_on(std::slice::from_ref(self), Terms::default())
            .err()
            .unwrap_or_default();
        assert!(
            problems.iter().any(|problem| problem.code == code),
            "no {code} in {problems:#?}"
        );
    }
}

#[track_caller]
pub fn expect(ruling: &Ruling, result: Judgement, cause: &str) {
    let findings = ruling
        .findings
        .iter()
        .flat_map(|finding| [&finding.reason, &finding.advice])
        .flatten();
    let causes: Vec<_> = findings
        .chain(
            ruling
                .reservations
                .iter()
                .map(|reservation| &reservation.reason),
        )
        .collect();
    assert_eq!(ruling.result, result, "{causes:#?}");
    assert!(
        cause.is_empty() || causes.iter().any(|found| found.contains(cause)),
        "no `{cause}` in {causes:#?}"
    );
}

pub fn listed(name: &str, content: &[u8]) -> ListedFile {
    ListedFile {
        name: name.into(),
        bytes: content.len() as u64,
        sha256: Digest::of(content),
    }
}

/// Objects are merged key by key, and anything else is replaced.
pub fn merge(target: &mut Value, fields: Value) {
    match fields {
        Value::Object(fields) if target.is_object() => fields
            .into_iter()
            .for_each(|(key, value)| merge(&mut target[&key], value)),
        other => *target = other,
    }
}

/// A `[[gate]]` on the subject `a`, whose id is its kind.
pub fn gate(kind: &str, keys: &str) -> String {
    format!("[[gate]]\nid = '{kind}'\nkind = '{kind}'\nsubject = 'a'\n{keys}\n")
}

pub fn limit(metric: &str, keys: &str) -> String {
    gate("limit", &format!("metric = '{metric}'\n{keys}"))
}

/// Of `a` over `b`.
pub fn ratio(metric: &str, keys: &str) -> String {
    gate(
        "ratio",
        &format!("baseline = 'b'\nmetric = '{metric}'\n{keys}"),
    )
}

/// The commands `a` and `b`, each with these keys.
pub fn commands(keys: &str) -> String {
    format!("[subject.a]\ncommand = ['a']\n{keys}\n[subject.b]\ncommand = ['b']\n{keys}\n")
}
