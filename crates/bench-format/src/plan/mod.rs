//! A checked spec, as its cells and what each gate asks of them.

mod answers;
mod cells;
mod checks;
mod gate_rules;
mod phase_rules;
mod projection_rules;
mod runs;
mod shards;
mod spec_rules;
mod stores;
mod trials;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

pub use self::answers::Answer;
use crate::cell::Cell;
use crate::digest::Digest;
use crate::shard::Shard;
use crate::spec::{Command, Corpus, Expect, Fault, Gate, Level, Metric, Spec, SpecError, Subject};
use crate::text::suggestion;
use crate::{placeholder, sign_test};

pub struct Plan {
    pub spec: Spec,
    pub cells: Vec<PlannedCell>,
    /// By subject: its run of `cells`.
    pub subject_cells: Vec<Range<usize>>,
    /// One for each finding, of the gates that are run.
    pub checks: Vec<Check>,
    pub warnings: Vec<String>,
    /// The part that it has been narrowed to.
    pub shard: Option<Shard>,
    /// Some cell has a [`PlannedCell::level`].
    pub has_trials: bool,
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
    pub answer: Option<Answer>,
    /// The bundle holds its stdout, for its answer or its tokens.
    pub keeps_output: bool,
    /// For a data format on trial: what its round trip must reach. The admitter judges that.
    pub level: Option<Level>,
    /// The cell of an earlier phase whose `input` it must have.
    pub same_input_as: Option<usize>,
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
    /// The corpus that a `decode` cell must give back, byte for byte.
    pub fn decodes(&self) -> Option<usize> {
        self.corpus.filter(|_| self.operation == Some(Operation::Decode) && self.level.is_none())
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
        phase_rules::check(&spec)?;
        trials::check(&spec)?;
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
            shard: None,
            has_trials: false,
            timeout_ns,
            max_time_ns,
            fewest_rounds,
        };
        answers::bind(&mut plan)?;
        projection_rules::check(&plan)?;
        phase_rules::bind_inputs(&mut plan)?;
        plan.checks = checks::bind(&plan)?;
        trials::bind(&mut plan)?;
        answers::require_retained(&plan)?;
        phase_rules::require_own_footprints(&plan)?;
        phase_rules::require_lone_slices(&plan)?;
        if let Some(selection) = selection {
            plan.require_gates(selection).map_err(|message| Fault::at(&[], message))?;
            plan.checks.retain(|check| selection.contains(&plan.spec.gates[check.gate].id));
        }
        plan.index_checks();
        plan.allot_runs(selection)?;
        if plan.spec.gates.iter().all(|gate| gate.advisory) {
            warnings.push("no gate counts towards the verdict, so it can never be a pass".into());
        }
        Ok(Self { warnings, ..plan })
    }

    fn index_checks(&mut self) {
        self.cells.iter_mut().for_each(|cell| cell.checks.clear());
        for (index, check) in self.checks.iter().enumerate() {
            check.cells().for_each(|cell| self.cells[cell].checks.push(index));
        }
    }

    /// The programs that the cell may not launch, each with its place in `forbid`.
    pub fn forbidden(&self, cell: usize) -> impl Iterator<Item = (usize, &String)> {
        let forbid = self.spec.guard.forbid.iter().enumerate();
        forbid.filter(move |(_, program)| !self.subject_of(cell).allow.contains(program))
    }

    /// An error names the first of `ids` that is no gate of the spec.
    pub fn require_gates(&self, ids: &[String]) -> Result<(), String> {
        let known = || self.spec.gates.iter().map(|gate| gate.id.as_str());
        match ids.iter().find(|&id| !known().any(|known| known == id)) {
            Some(id) => Err(format!("the spec has no gate `{id}`; {}", suggestion(id, known()))),
            None => Ok(()),
        }
    }

    pub fn subject_of(&self, cell: usize) -> &Subject {
        &self.spec.subject[self.cells[cell].subject]
    }

    pub fn subject_name(&self, cell: usize) -> &str {
        self.cells[cell].key.get(crate::cell::SUBJECT).unwrap_or_default()
    }

    /// The cells that `--gates` and `--shard` have not left out.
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
        let stored = self.subject_of(cell).storage.iter().flat_map(|_| Metric::OF_STORAGE);
        [Metric::Wall, Metric::Cpu, Metric::PeakRss, Metric::ReadBytes]
            .into_iter()
            .chain(stored)
            .chain(self.counts_tokens(cell).then_some(Metric::OF_TOKENS).into_iter().flatten())
            .chain(read.cloned())
            .collect()
    }
}
