//! Makes up the bundle that a runner would write, with a clock and processes that the test controls.

use std::collections::BTreeMap;

use bench_format::digest::{Digest, ListedFile, listing_digest};
use bench_format::ids::CellId;
use bench_format::plan::codec::{Operation, needs};
use bench_format::plan::{Params, PlanView, Work};
use bench_format::run::{Outcome, Run, Sample, Shard, digest_of_names};
use bench_format::schedule::{Schedule, Turn};
use bench_format::{FORMAT_VERSION, layout, load};
use serde_json::{Value, json};

use crate::support::{Bundle, listed, merge};

/// What every corpus holds; `PIN` in a spec stands for its digest.
pub const DATA: &str = r#"[{"id":1,"size":30,"city":"Oslo"},{"id":2,"size":10,"city":"Rome"},{"id":3,"size":20,"city":null},{"id":4,"size":50,"city":"Rome"}]"#;
/// What every codec stores.
const STORE: &[u8] = b"0123456789";
/// What every suite lists.
pub const CASES: [&str; 2] = ["one", "two"];

pub struct Simulation {
    pub version: u32,
    pub gates: Option<Vec<String>>,
    pub shard: Option<Shard>,
    pub drops_cache: bool,
    pub data: &'static str,
}

/// The run that a sample is wanted for.
pub struct Step<'a> {
    pub subject: &'a str,
    pub operation: Option<&'a str>,
    /// From 0, among the samples; `None` for a warm-up.
    pub place: Option<usize>,
}

impl Default for Simulation {
    fn default() -> Self {
        Self {
            version: FORMAT_VERSION,
            gates: None,
            shard: None,
            drops_cache: true,
            data: DATA,
        }
    }
}

/// Every run is `ok`, and like every other.
pub fn steady(body: &str) -> Bundle {
    simulate(body, |_| json!({}))
}

/// Every run of `subject` has these fields.
pub fn with_fields(body: &str, subject: &str, fields: Value) -> Bundle {
    simulate(body, |step| {
        if step.subject == subject {
            fields.clone()
        } else {
            json!({})
        }
    })
}

/// `a` and `b` have these values of the sample's `field`, the last one again if more are needed.
pub fn with_values(body: &str, field: &str, a: &[u64], b: &[u64]) -> Bundle {
    simulate(body, |step| {
        let values = if step.subject == "a" { a } else { b };
        json!({ field: values[step.place.unwrap_or(0).min(values.len() - 1)] })
    })
}

/// As [`with_values`] for `cpu_ns`, under the stop rule of that format.
pub fn in_format(version: u32, body: &str, a: &[u64], b: &[u64]) -> Bundle {
    Simulation {
        version,
        ..Simulation::default()
    }
    .run(body, |step| {
        let values = if step.subject == "a" { a } else { b };
        let cpu = values[step.place.unwrap_or(0).min(values.len() - 1)];
        json!({ "cpu_ns": cpu, "beside_server": (version > 1).then_some(false) })
    })
}

pub fn simulate(body: &str, fields: impl Fn(&Step) -> Value) -> Bundle {
    Simulation::default().run(body, fields)
}

impl Simulation {
    /// `fields` gives those in which a sample differs from the usual.
    pub fn run(&self, body: &str, fields: impl Fn(&Step) -> Value) -> Bundle {
        let pin = Digest::of(self.data.as_bytes()).to_string();
        let spec = format!("version = 1\nname = 'test'\n{}", body.replace("PIN", &pin));
        let mut plan =
            load::plan(&spec, self.gates.as_deref()).unwrap_or_else(|error| panic!("{error}"));
        if let Some(shard) = self.shard {
            plan = plan.for_shard(shard, None);
        }
        let mut bundle = Bundle {
            spec,
            run: self.record(&plan),
            samples: Vec::new(),
            artifacts: BTreeMap::new(),
        };
        self.list_cases(&plan, &mut bundle);

        let run = serde_json::from_value(bundle.run.clone()).unwrap();
        let (mut schedule, mut clock) = (Schedule::new(&plan, &run), 0);
        while let Some(turn) = schedule.due() {
            let key = &plan.cells[turn.cell].key;
            let mut sample = json!({
                "seq": bundle.samples.len(), "cell": key, "round": turn.round, "warmup": turn.warmup,
                "outcome": "ok", "start_ns": clock,
            });
            if turn.skip.is_none() {
                let place = (!turn.warmup).then(|| turn.round as usize - 1);
                merge(&mut sample, self.usual_sample(&plan, turn.cell));
                merge(
                    &mut sample,
                    fields(&Step {
                        subject: &plan.subject_of(turn.cell).name,
                        operation: key.get("operation"),
                        place,
                    }),
                );
            }
            if !turn.is_counted
                && let Some(metrics) = sample.get_mut("metrics").and_then(Value::as_object_mut)
            {
                metrics.remove("instructions");
            }
            let text = sample.to_string();
            let mut typed: Sample = serde_json::from_str(&text).unwrap();
            let checked = schedule.check(turn, &typed, |_| listing_digest(&self.corpus()));
            typed.outcome = checked.map_or_else(|miss| miss.outcome, |()| Outcome::Ok);
            schedule.record(turn, &typed);
            self.keep(&plan, turn, &typed, &mut bundle);
            clock += typed.wall_ns.unwrap_or(0);
            sample["outcome"] = json!(typed.outcome);
            bundle.samples.push(sample);
        }
        bundle.run["stores"]
            .as_array_mut()
            .unwrap()
            .sort_by_key(|store| plan.cells.position(|cell| json!(cell.key) == store["cell"]));
        bundle
    }

    fn corpus(&self) -> [ListedFile; 1] {
        [listed("data.json", self.data.as_bytes())]
    }

    fn record(&self, plan: &PlanView) -> Value {
        let program = |cell| {
            let digest = Digest::of(b"program");
            json!({
                "subject": plan.subject_of(cell).name, "name": plan.executable_name(cell, &Params::new()),
                "attached": false, "sha256": digest, "sha256_after": digest, "touched": false,
            })
        };
        let probe = |program| json!({ "program": program, "recorded": true, "real_files": 1 });
        let undisturbed = |cell: CellId| json!({ "cell": plan.cells[cell].key, "program_replaced": false, "storage_replaced": false, "storage_grew_later": false });
        let concerned = plan
            .cells_run()
            .filter(|&cell| self.version > 1 && plan.subject_of(cell).is_open_to_interference());
        let mut run = json!(Run::default());
        run["interference"] = concerned.map(undisturbed).collect();
        let fields = json!({
            "format_version": self.version, "complete": true, "gates": self.gates, "shard": self.shard,
            "drops_cache": self.drops_cache, "spec_file_system": "ext4",
            "host": { "hardware_kind": "test", "file_system": "ext4", "pinned_cpus": plan.protocol.cpus },
            "checkout": { "commit": "1234567", "dirty": false },
            "executables": plan.cells_run().map(program).collect::<Vec<_>>(),
            "probes": plan.guarded.iter().map(probe).collect::<Vec<_>>(),
            "shared_work": { "entries_at_start": 0, "entries_after_setup": 0 },
        });
        merge(&mut run, fields);
        for corpus in &plan.corpora {
            run["corpora"][&corpus.name] = json!({ "folder": false, "files": self.corpus(), "changed": false, "references": [] });
        }
        for key in needs::references(plan, |_| true) {
            let reference = json!({ "level": key.level, "framing": key.framing, "library": "0.1", "bytes": 30 });
            run["corpora"][&plan.corpora[key.corpus].name]["references"] = json!([reference]);
        }
        run
    }

    fn usual_sample(&self, plan: &PlanView, cell: CellId) -> Value {
        let subject = plan.subject_of(cell);
        let mut sample = json!({
            "wall_ns": 100, "cpu_ns": 100, "peak_rss_bytes": 100, "peak_rss_method": "wait4", "read_bytes": 100,
            "exit_code": 0, "stdout_bytes": 100, "stdout_sha256": Digest::of(b""), "stderr_bytes": 0, "beside_server": false,
            "launches": subject.forbidden.iter().map(|program| (program, 0)).collect::<BTreeMap<_, _>>(),
        });
        if subject.workload.storage().is_some() {
            let sizes = json!({ "stored_bytes": 100, "physical_bytes": 100, "file_count": 2, "foreign_files": 0, "old_files": 0, "metrics": { "gzip_bytes": 100 } });
            merge(&mut sample, sizes);
        }
        match plan.cells[cell].work {
            Work::Codec(_, Operation::Encode) => {
                let tokens = plan
                    .counts_tokens(cell)
                    .then(|| bench_data::count_tokens(STORE));
                let files = listing_digest(&[listed("store", STORE)]);
                merge(
                    &mut sample,
                    json!({ "stored_bytes": STORE.len(), "files_sha256": files, "tokens": tokens }),
                );
            }
            Work::Codec(_, Operation::Decode) => {
                sample["files_sha256"] = json!(listing_digest(&self.corpus()))
            }
            _ => {}
        }
        sample
    }

    fn slice(&self, plan: &PlanView, cell: CellId) -> Vec<&'static str> {
        match self.shard {
            Some(shard) if plan.is_slice(cell) => vec![CASES[shard.index as usize - 1]],
            _ => CASES.into(),
        }
    }

    fn list_cases(&self, plan: &PlanView, bundle: &mut Bundle) {
        for cell in plan
            .suites
            .iter()
            .map(|suite| suite.cell)
            .filter(|&cell| plan.is_run(cell))
        {
            let slice = self.slice(plan, cell);
            let inventory = json!({ "cell": plan.cells[cell].key, "listed": 2, "chosen": 2, "chosen_sha256": digest_of_names(CASES), "slice": slice.len() });
            bundle.run["inventories"]
                .as_array_mut()
                .unwrap()
                .push(inventory);
            bundle
                .artifacts
                .insert(layout::case_names(cell), (slice.join("\n") + "\n").into());
        }
    }

    /// What the runner keeps of a run, apart from its sample.
    fn keep(&self, plan: &PlanView, turn: Turn, sample: &Sample, bundle: &mut Bundle) {
        match plan.cells[turn.cell].work {
            Work::Suite(_) => {
                let results = bundle
                    .artifacts
                    .entry(layout::case_results(turn.cell))
                    .or_default();
                for case in self.slice(plan, turn.cell) {
                    results.extend(
                        format!(
                            "{}\n",
                            json!({ "run": turn.number, "case": case, "result": "passed" })
                        )
                        .bytes(),
                    );
                }
            }
            Work::Codec(codec, Operation::Encode)
                if turn.is_first() && sample.outcome == Outcome::Ok =>
            {
                let cells = &plan.codecs[codec];
                let store = json!({
                    "cell": plan.cells[turn.cell].key, "stored_bytes": sample.stored_bytes,
                    "files": needs::lists_store(plan, codec).then(|| [listed("store", STORE)]),
                    "decoded": cells.level.map(|_| self.corpus()),
                });
                bundle.run["stores"].as_array_mut().unwrap().push(store);
                if needs::keeps_store(plan, codec) {
                    let packed = zstd::encode_all(self.data.as_bytes(), 1).unwrap();
                    bundle
                        .artifacts
                        .insert(format!("{}/store", layout::store(turn.cell)), STORE.into());
                    bundle
                        .artifacts
                        .insert(layout::corpus_file(&self.corpus()[0].sha256), packed);
                }
            }
            Work::Command(_) if turn.is_counted && turn.round == 1 => {
                let profile = json!({ "main": sample.metrics.get("instructions") });
                bundle
                    .artifacts
                    .insert(layout::profile(turn.cell), profile.to_string().into());
            }
            _ => {}
        }
    }
}
