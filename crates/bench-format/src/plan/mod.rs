//! A checked spec, as its cells and what each gate asks of them.

mod answers;
mod cells;
mod checks;
mod gate_rules;
mod projection_rules;
mod spec_rules;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

pub use self::answers::Answer;
use crate::cell::Cell;
use crate::digest::Digest;
use crate::spec::{
    Command, Corpus, Expect, Fault, Gate, GateKind, Metric, Order, Reference, Samples, Spec, SpecError,
    Statistic, Subject,
};
use crate::text::{grouped, suggestion};
use crate::{limits, placeholder, sign_test};

pub struct Plan {
    pub spec: Spec,
    pub cells: Vec<PlannedCell>,
    /// By subject: its run of `cells`.
    pub subject_cells: Vec<Range<usize>>,
    /// One for each finding, of the gates that are run.
    pub checks: Vec<Check>,
    pub warnings: Vec<String>,
    pub timeout_ns: u64,
    pub max_time_ns: u64,
    /// By gate: the rounds that its confidence takes at the least, or 0.
    fewest_rounds: Vec<u32>,
}

pub struct PlannedCell {
    pub key: Cell,
    pub subject: usize,
    pub corpus: Option<usize>,
    /// A codec's `decode` cell directly follows its `encode` cell.
    pub operation: Option<Operation>,
    pub expect: Arc<Expect>,
    /// If it has one, the bundle keeps its output.
    pub answer: Option<Answer>,
    pub is_cold: bool,
    pub warmups: u32,
    /// The samples that it gets in any case.
    pub least_samples: u32,
    /// It goes on to this many while a gate with a confidence is undecided. 0 if it is not run.
    pub most_samples: u32,
    /// Its indices into [`Plan::checks`], as subject or as baseline.
    pub checks: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Encode,
    Decode,
}

/// One gate on one cell. A gate on a store has the `encode` cell.
pub struct Check {
    pub gate: usize,
    pub cell: usize,
    pub baseline: Option<usize>,
}

impl PlannedCell {
    /// The corpus that a `decode` cell must give back.
    pub fn decodes(&self) -> Option<usize> {
        self.corpus.filter(|_| self.operation == Some(Operation::Decode))
    }
}

impl Check {
    pub fn cells(&self) -> impl Iterator<Item = usize> + use<> {
        [self.cell].into_iter().chain(self.baseline)
    }
}

impl Plan {
    /// `selection` names the gates to run; `None` is all of them.
    pub fn load(text: &str, selection: Option<&[String]>) -> Result<Self, SpecError> {
        Self::new(Spec::parse(text)?, selection).map_err(|fault| fault.locate(text))
    }

    fn new(spec: Spec, selection: Option<&[String]>) -> Result<Self, Fault> {
        spec_rules::check(&spec)?;
        let mut warnings = gate_rules::check(&spec)?;
        let (cells, subject_cells) = cells::expand(&spec)?;
        let confidences = spec.gates.iter().map(|gate| gate.kind.confidence());
        let fewest_rounds = confidences
            .map(|level| level.map_or(0, |level| sign_test::fewest_rounds(&level.value)))
            .collect();
        let (timeout_ns, max_time_ns) = (spec.protocol.timeout_ns(), spec.protocol.max_time_ns());
        let mut plan = Self {
            spec,
            cells,
            subject_cells,
            checks: Vec::new(),
            warnings: Vec::new(),
            timeout_ns,
            max_time_ns,
            fewest_rounds,
        };
        answers::bind(&mut plan)?;
        projection_rules::check(&plan)?;
        plan.checks = checks::bind(&plan)?;
        if let Some(selection) = selection {
            plan.require_gates(selection).map_err(|message| Fault::at(&[], message))?;
            plan.checks.retain(|check| selection.contains(&plan.spec.gates[check.gate].id));
        }
        for (index, check) in plan.checks.iter().enumerate() {
            check.cells().for_each(|cell| plan.cells[cell].checks.push(index));
        }
        // A run that could pass as a whole must run every cell, since any of them could fail.
        let is_partial = selection
            .is_some_and(|ids| plan.spec.gates.iter().any(|gate| !gate.advisory && !ids.contains(&gate.id)));
        let canonical =
            plan.cells.iter().filter(|cell| !cell.checks.is_empty()).filter_map(|cell| match cell.answer {
                Some(Answer::SameAs(canonical)) => Some(canonical),
                _ => None,
            });
        let canonical: BTreeSet<_> = canonical.collect();
        for cell in 0..plan.cells.len() {
            plan.count_runs(cell, is_partial && !canonical.contains(&cell));
        }
        plan.require_decidable()?;
        if plan.runs().end > limits::RUNS {
            return Err(Fault::at(
                &["protocol"],
                format!("a spec may call for at most {} runs", grouped(limits::RUNS)),
            ));
        }
        let readings = plan
            .cells
            .iter()
            .map(|cell| (u64::from(cell.warmups) + u64::from(cell.most_samples)) * cell.checks.len() as u64);
        if readings.sum::<u64>() > limits::READINGS {
            return Err(Fault::at(
                &["protocol"],
                format!("the gates may read at most {} runs in all", grouped(limits::READINGS)),
            ));
        }
        if plan.spec.gates.iter().all(|gate| gate.advisory) {
            warnings.push("no gate counts towards the verdict, so it can never be a pass".into());
        }
        Ok(Self { warnings, ..plan })
    }

    /// An error names the first of `ids` that is no gate of the spec.
    pub fn require_gates(&self, ids: &[String]) -> Result<(), String> {
        let known = || self.spec.gates.iter().map(|gate| gate.id.as_str());
        match ids.iter().find(|&id| !known().any(|known| known == id)) {
            Some(id) => Err(format!("the spec has no gate `{id}`; {}", suggestion(id, known()))),
            None => Ok(()),
        }
    }

    fn count_runs(&mut self, index: usize, only_gated: bool) {
        let (protocol, subject, cell) = (&self.spec.protocol, self.subject_of(index), &self.cells[index]);
        let sequential = protocol.order == Order::Sequential;
        let gated = self.with_partner(index).any(|cell| !self.cells[cell].checks.is_empty());
        // Under `sequential` a subject may prepare for a later one.
        if only_gated && !gated && !sequential {
            return;
        }
        let kinds = || cell.checks.iter().map(|&check| &self.gate_of(&self.checks[check]).kind);
        let timed = kinds().any(|kind| kind.metric().is_some_and(|metric| !metric.is_measured_once()));
        let samples = subject.samples.or(protocol.samples).unwrap_or(Samples::Auto);
        let once = samples == Samples::Auto && (sequential || (cell.operation.is_some() && !timed));
        let usual = if kinds().any(|kind| kind.statistic() == Some(Statistic::P95)) { 60 } else { 10 };
        let (least, most) = match samples {
            Samples::Fixed(count) => (count, count),
            Samples::Auto if once => (1, 1),
            Samples::Auto if kinds().all(|kind| kind.confidence().is_none()) => (usual, usual),
            // A statistic must not rest on the few rounds that another gate happened to need.
            Samples::Auto if kinds().any(|kind| kind.statistic().is_some()) => {
                (usual, protocol.max_samples().max(usual))
            }
            Samples::Auto => (1, protocol.max_samples()),
        };
        let warmups = subject.warmups.or(protocol.warmups).unwrap_or(u32::from(!once));
        // The store must be there before a `decode` warms up.
        if cell.operation == Some(Operation::Decode) && warmups > 0 {
            self.cells[index - 1].warmups = self.cells[index - 1].warmups.max(1);
        }
        let cell = &mut self.cells[index];
        (cell.warmups, cell.least_samples, cell.most_samples) = (warmups, least, most);
    }

    fn require_decidable(&self) -> Result<(), Fault> {
        for checks in self.checks.chunk_by(|a, b| a.gate == b.gate) {
            let Some(confidence) = self.gate_of(&checks[0]).kind.confidence() else { continue };
            let needed = self.fewest_rounds[checks[0].gate];
            let allowed = checks
                .iter()
                .flat_map(Check::cells)
                .map(|cell| self.cells[cell].most_samples)
                .min()
                .unwrap_or(0);
            if allowed < needed {
                let message = format!(
                    "this gate could never be decided: a confidence of {confidence} takes at least {needed} samples, and \
                     it gets {allowed}; allow more, or say `confidence = \"none\"`"
                );
                return Err(Fault::at(&["gate", &checks[0].gate.to_string()], message));
            }
        }
        Ok(())
    }

    /// The fewest and the most runs, warm-ups included, if none fails.
    pub fn runs(&self) -> Range<u64> {
        self.cells.iter().enumerate().fold(0..0, |runs, (index, cell)| {
            let warmups = u64::from(cell.warmups);
            runs.start + warmups + u64::from(self.fewest_samples(index))
                ..runs.end + warmups + u64::from(cell.most_samples)
        })
    }

    /// The samples that a cell takes if its gates are decided as soon as they can be.
    pub fn fewest_samples(&self, cell: usize) -> u32 {
        let cell = &self.cells[cell];
        cell.checks
            .iter()
            .map(|&check| self.fewest_rounds[self.checks[check].gate])
            .fold(cell.least_samples, u32::max)
    }

    pub fn subject_of(&self, cell: usize) -> &Subject {
        &self.spec.subject[self.cells[cell].subject]
    }

    pub fn subject_name(&self, cell: usize) -> &str {
        self.cells[cell].key.get(crate::cell::SUBJECT).unwrap_or_default()
    }

    /// The cells that `--gates` has not left out.
    pub fn cells_run(&self) -> impl Iterator<Item = usize> {
        (0..self.cells.len()).filter(|&cell| self.cells[cell].most_samples > 0)
    }

    /// What the cell times. `None` for a built-in.
    pub fn command_of(&self, cell: usize) -> Option<&Command> {
        let subject = self.subject_of(cell);
        match self.cells[cell].operation {
            Some(Operation::Encode) => subject.encode.as_ref(),
            Some(Operation::Decode) => subject.decode.as_ref(),
            None => subject.command.as_ref().or(subject.shell.as_ref()),
        }
    }

    /// The value of the axis or parameter `name` in this cell.
    pub fn setting<'a>(
        &'a self,
        cell: usize,
        params: &'a BTreeMap<String, String>,
        name: &str,
    ) -> Option<&'a str> {
        let on_axis = self.cells[cell].key.get(name).filter(|_| self.spec.matrix.contains_key(name));
        on_axis.or_else(|| params.get(name).map(String::as_str))
    }

    /// `text` with axes and parameters filled in. Paths, which are private, stay placeholders.
    pub fn fill_settings(&self, cell: usize, params: &BTreeMap<String, String>, text: &str) -> String {
        placeholder::fill(text, |name| self.setting(cell, params, name))
    }

    /// The name under which `run.json` lists the cell's program.
    pub fn program_name(&self, cell: usize, params: &BTreeMap<String, String>) -> String {
        match self.command_of(cell) {
            Some(Command::Argv(argv)) => self.fill_settings(cell, params, &argv[0].0),
            Some(Command::Shell(_)) => "bash".into(),
            None => "bench-run".into(),
        }
    }

    /// The name under which `run.json` lists the footprint of the cell's `storage`.
    pub fn storage_name(&self, cell: usize, params: &BTreeMap<String, String>) -> Option<String> {
        let name = self.fill_settings(cell, params, self.subject_of(cell).storage.as_ref()?);
        let corpus = self.corpus_of(cell).map_or("", |(name, _)| name);
        Some(name.replace("{corpus}", &format!("{{corpus.{corpus}}}")))
    }

    /// The digest that the cell's program must have. A codec's pin is its encoder's.
    pub fn executable_pin(&self, cell: usize) -> Option<Digest> {
        self.subject_of(cell).sha256.filter(|_| self.cells[cell].operation != Some(Operation::Decode))
    }

    pub fn corpus_name(&self, corpus: usize) -> &str {
        self.spec.corpus.get_index(corpus).map_or("", |(name, _)| name)
    }

    pub fn corpus_of(&self, cell: usize) -> Option<(&String, &Corpus)> {
        self.spec.corpus.get_index(self.cells[cell].corpus?)
    }

    pub fn gate_of(&self, check: &Check) -> &Gate {
        &self.spec.gates[check.gate]
    }

    /// A codec's `encode` and `decode` cells, which stand or fall together; any other cell alone.
    pub fn with_partner(&self, cell: usize) -> Range<usize> {
        match self.cells[cell].operation {
            Some(Operation::Encode) => cell..cell + 2,
            Some(Operation::Decode) => cell - 1..cell + 1,
            None => cell..cell + 1,
        }
    }

    /// The metrics to keep for a cell: the usual four, and those that its gates read.
    pub fn metrics_of(&self, cell: usize) -> BTreeSet<Metric> {
        let read = self.cells[cell]
            .checks
            .iter()
            .filter_map(|&check| self.gate_of(&self.checks[check]).kind.metric());
        let stored =
            self.subject_of(cell).storage.iter().flat_map(|_| [Metric::StoredBytes, Metric::GzipBytes]);
        [Metric::Wall, Metric::Cpu, Metric::PeakRss, Metric::ReadBytes]
            .into_iter()
            .chain(stored)
            .chain(read.cloned())
            .collect()
    }

    /// The zstd sizes that the gates need, or only those in `gates`, as corpus, level and framing.
    pub fn references(&self, gates: Option<&[String]>) -> BTreeSet<(usize, i32, Reference)> {
        let checks = self
            .checks
            .iter()
            .filter(|check| gates.is_none_or(|gates| gates.contains(&self.gate_of(check).id)));
        let needed = checks.filter_map(|check| match &self.gate_of(check).kind {
            GateKind::Compression(gate) => {
                Some((self.cells[check.cell].corpus?, gate.reference_level, gate.reference))
            }
            _ => None,
        });
        needed.collect()
    }

    /// Whether a bundle with this corpus's reference holds the corpus itself: it is retained, and
    /// no built-in store would give it back.
    pub fn keeps_corpus(&self, corpus: usize) -> bool {
        let rebuilds =
            |cell: usize| self.cells[cell].corpus == Some(corpus) && self.subject_of(cell).builtin.is_some();
        self.spec.corpus[corpus].retain && !self.cells_run().any(rebuilds)
    }

    /// Whether the bundle holds this codec cell's store.
    pub fn retains(&self, cell: usize) -> bool {
        self.corpus_of(cell).is_some_and(|(_, corpus)| corpus.retain)
    }

    /// Whether `run.json` names the store's files. A user's codec could put private text in a name.
    pub fn lists_store(&self, cell: usize) -> bool {
        self.retains(cell) || self.subject_of(cell).builtin.is_some()
    }

    /// Whether a `convergence` gate reads this `encode` cell.
    pub fn counts_templates(&self, cell: usize) -> bool {
        let kinds = self.cells[cell].checks.iter().map(|&check| &self.gate_of(&self.checks[check]).kind);
        kinds.into_iter().any(|kind| matches!(kind, GateKind::Convergence(_)))
    }
}
