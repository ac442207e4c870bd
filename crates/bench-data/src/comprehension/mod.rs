//! Comprehension: a seeded sample, tasks whose answers are computed from it, and their prompts. The
//! admitter makes them again, so none of this may change.

mod grade;
mod reply;
mod tasks;

use std::collections::BTreeSet;

pub use self::grade::Grade;
pub use self::reply::Reply;
pub use self::tasks::{Answer, Task};
use crate::chance::Chance;
use crate::{Document, Json, NotJson};

pub struct TaskSet<'a> {
    pub sample: Vec<Json<'a>>,
    pub tasks: Vec<Task>,
}

#[derive(Debug, thiserror::Error)]
pub enum TaskError {
    #[error(transparent)]
    NotJson(#[from] NotJson),
    #[error(
        "tasks need at least two records, and a key such as `id` whose value is a different number or short string in each"
    )]
    NoKey,
}

impl<'a> TaskSet<'a> {
    /// Up to `each` tasks of each kind that the sample allows.
    pub fn new(
        document: &Document<'a>,
        records: usize,
        each: usize,
        seed: u64,
    ) -> Result<Self, TaskError> {
        // Floyd's way to choose without repeats; the sample keeps the file's order.
        let (count, mut chance, mut chosen) = (
            document.records.len(),
            Chance::new("sample", seed, 0),
            BTreeSet::new(),
        );
        for last in count.saturating_sub(records)..count {
            if !chosen.insert(chance.below(last as u64 + 1) as usize) {
                chosen.insert(last);
            }
        }
        let sample: Vec<_> = chosen
            .into_iter()
            .map(|index| document.record(index))
            .collect::<Result<_, _>>()?;
        Ok(Self {
            tasks: tasks::of(&sample, each, seed).ok_or(TaskError::NoKey)?,
            sample,
        })
    }
}

impl Task {
    /// The same for every format, but for its name and the data.
    pub fn prompt(&self, format: &str, data: &str) -> String {
        format!(
            "Here are some records, in the format {format}.\n\n<data>\n{}\n</data>\n\n{}\n\n\
             Reply with one JSON value and nothing else. Reply null if what is asked for is null or is not there.\n",
            data.trim_end_matches('\n'),
            self.question
        )
    }
}
