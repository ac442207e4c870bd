//! All that differs between the versions of the bundle format.

pub struct Format {
    /// Otherwise `run.json` has one size for each `storage`, from after the last run.
    pub sizes_storage_after_each_run: bool,
    /// Otherwise the guard was a stand-in on `PATH`, and a watch for opens.
    pub watches_launches: bool,
    /// Otherwise a command's run for `iterations` had a warm cache, even in a cold cell.
    pub iterates_cold: bool,
    /// Otherwise `run.json` lists the servers that `setup` started, and no others.
    pub looks_for_servers_at_each_run: bool,
    /// `run.json` has `interference`, `sources`, `toolchains` and `spec_file_system` where they matter.
    pub records_surroundings: bool,
    pub stop_rule: StopRule,
}

pub struct StopRule {
    /// Otherwise a paired gate is judged on all its rounds.
    pub first_decision_is_final: bool,
    /// A factor, as a fraction, by which the totals of a pass may miss the threshold.
    pub totals_may_miss_by: [u128; 2],
    /// Blocks of rounds can fail a gate, and a pass may not rest on a few lucky rounds.
    pub weighs_tails: bool,
    /// The paired findings of a plan share half the risk of a wrong fail.
    pub shares_risk_of_fail: bool,
    /// Unless the run has lasted `min_time`.
    pub rounds_for_a_pass: u32,
    /// Until the run has lasted this long, the default `max_samples` stops no cell.
    pub patience_ns: u64,
    /// A baseline runs in each round in which its subject does.
    pub baseline_keeps_pace: bool,
}

pub const LATEST_STOP_RULE: &StopRule = &FORMATS[FORMATS.len() - 1].stop_rule;

const FORMATS: [Format; 2] = [
    Format {
        sizes_storage_after_each_run: false,
        watches_launches: false,
        iterates_cold: false,
        looks_for_servers_at_each_run: false,
        records_surroundings: false,
        stop_rule: StopRule {
            first_decision_is_final: true,
            totals_may_miss_by: [3, 2],
            weighs_tails: false,
            shares_risk_of_fail: false,
            rounds_for_a_pass: 0,
            patience_ns: 0,
            baseline_keeps_pace: false,
        },
    },
    Format {
        sizes_storage_after_each_run: true,
        watches_launches: true,
        iterates_cold: true,
        looks_for_servers_at_each_run: true,
        records_surroundings: true,
        stop_rule: StopRule {
            first_decision_is_final: false,
            totals_may_miss_by: [1, 1],
            weighs_tails: true,
            shares_risk_of_fail: true,
            rounds_for_a_pass: 60,
            patience_ns: 60_000_000_000,
            baseline_keeps_pace: true,
        },
    },
];

/// The version that the runner writes.
pub const FORMAT_VERSION: u32 = FORMATS.len() as u32;

impl Format {
    /// The admitter rejects a version that does not exist before it asks this.
    pub(crate) fn of(version: u32) -> &'static Self {
        &FORMATS[version as usize - 1]
    }
}
