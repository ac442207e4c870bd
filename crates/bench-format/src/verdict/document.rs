//! What the admitter concludes. It holds no clock time, so the same bundle gives the same bytes.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::change::{Change, FunctionChange};
use super::evidence::Evidence;
use super::figure::Figure;
use super::formats::RoundTrip;
use super::problem::Problem;
use super::ranking::Ranking;
use crate::cell::Cell;
use crate::gate::{GateKind, Level};
use crate::metric::Metric;
use crate::plan::Law;
use crate::run::{CaseResult, Shard};
use crate::threshold::Threshold;

pub const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    pub version: u32,
    pub verdict: Conclusion,
    /// The weakest basis among the findings that count.
    pub basis: Option<Basis>,
    /// Why the bundle was rejected. A rejected bundle has no findings.
    pub problems: Vec<Problem>,
    pub findings: Vec<Finding>,
    /// What keeps the run as a whole from passing.
    pub reservations: Vec<Reservation>,
    /// Not measured, and without effect on the verdict.
    #[serde(default)]
    pub projections: Vec<Projected>,
    /// Under `[protocol] rank`: the cells that have figures, the lowest first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ranking: Option<Ranking>,
    /// Worth knowing, and without effect on the verdict.
    pub notes: Vec<String>,
    /// The gates that `--gates` chose; `null` for all.
    pub scope: Option<Vec<String>>,
    /// Whether `--require-recomputed` was in force.
    pub require_recomputed: bool,
    /// The bundle's id; for a rejected one, its folder's name.
    pub bundle: String,
    /// `null` if the bundle was rejected.
    pub evidence: Option<Evidence>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Conclusion {
    Pass,
    Abstain,
    Fail,
    Rejected,
}

impl Conclusion {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Pass => 0,
            Self::Fail => 1,
            Self::Abstain => 3,
            Self::Rejected => 4,
        }
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Judgement {
    Pass,
    Abstain,
    Fail,
}

impl From<Judgement> for Conclusion {
    fn from(judgement: Judgement) -> Self {
        match judgement {
            Judgement::Pass => Self::Pass,
            Judgement::Abstain => Self::Abstain,
            Judgement::Fail => Self::Fail,
        }
    }
}

/// `recomputed` from bytes that the admitter read, or `attested` by the runner.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Basis {
    Attested,
    Recomputed,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Reservation {
    pub reason: String,
    pub advice: String,
}

/// One gate on one cell.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub gate: String,
    pub kind: GateKind,
    pub cell: Cell,
    pub baseline: Option<Cell>,
    /// The metric of a `ratio` or `limit`.
    pub metric: Option<Metric>,
    pub result: Judgement,
    pub advisory: bool,
    pub value: Option<Figure>,
    pub threshold: Option<Threshold>,
    pub basis: Basis,
    /// The cause of anything but a pass.
    pub reason: Option<String>,
    pub advice: Option<String>,
    /// What the figure came from.
    pub counts: IndexMap<String, u64>,
    /// Further lines for a reader.
    pub details: Vec<String>,
    /// It abstains only because its rounds do not decide it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_undecided: bool,
    /// For a ratio of times or instructions: `value` as a reader is shown it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    /// For a ratio of instructions: the ten functions whose counts changed most.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub functions: Vec<FunctionChange>,
    /// With a confidence: the thresholds between which the same rounds would be undecided.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undecided: Option<[Figure; 2]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub convergence: Option<ConvergenceDetail>,
    /// For `coverage`: each case of the last run, with its duration. An ignored one has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<CaseFinding>,
    /// For `reconstruction` on a data format: the level that it needs, and the one that it reached.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub level: Option<Level>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub round_trip: Option<RoundTrip>,
    /// For a run in shards.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub measured_on: Option<Place>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CaseFinding {
    pub case: String,
    /// `null` unless it has exactly one.
    pub result: Option<CaseResult>,
    pub duration_ns: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    pub shard: Shard,
    pub hardware_kind: String,
    pub cpu_model: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ConvergenceDetail {
    pub by_line: u64,
    pub services: Vec<ServiceFinding>,
    /// Records between the points of `curve`.
    pub cadence: u64,
    /// The whole corpus, as pairs of records and templates. It judges nothing.
    pub curve: Vec<[u64; 2]>,
    /// The point of `curve` nearest the mark, and its share of the final count.
    pub nearest_mark: Option<[u64; 2]>,
    pub ratio_near_mark: Option<Figure>,
    /// The first point of `curve` at which the trailing 64 lie within 5% of the end.
    pub plateau_at: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ServiceFinding {
    pub name: String,
    /// `null` if it is not judged.
    pub result: Option<Judgement>,
    pub reason: Option<String>,
    pub value: Option<Figure>,
    pub records: u64,
    pub templates: u64,
    pub templates_at_mark: Option<u64>,
}

/// One cell's median wall time, carried to a larger size by a declared law.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Projected {
    pub projection: String,
    pub cell: Cell,
    pub size: String,
    pub law: Law,
    pub outlook: Outlook,
    /// In decimal digits; `null` for a cell without figures.
    pub projected_ns: Option<String>,
    /// It starts with the word `projected`.
    pub display: String,
}

/// Over an hour is `impractical`; over a day, or from a cell without figures, is `fail`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outlook {
    Practical,
    Impractical,
    Fail,
}
