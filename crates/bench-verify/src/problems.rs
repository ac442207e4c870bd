//! The problems of one stage.

use bench_format::verdict::{Problem, ProblemCode};

/// A forged bundle could otherwise fill the memory with messages.
const MOST_PROBLEMS: usize = 100;
const MESSAGE_CHARS: usize = 600;

#[derive(Default)]
pub(crate) struct Problems(Vec<Problem>);

impl Problems {
    pub fn add(&mut self, code: ProblemCode, message: impl AsRef<str>) {
        if !self.is_full() {
            self.0.push(Problem {
                code,
                message: message.as_ref().chars().take(MESSAGE_CHARS).collect(),
            });
        }
    }

    /// Adds a problem unless `holds`, and returns `holds`.
    pub fn require(
        &mut self,
        holds: bool,
        code: ProblemCode,
        message: impl FnOnce() -> String,
    ) -> bool {
        if !holds {
            self.add(code, message());
        }
        holds
    }

    pub fn has(&self, code: ProblemCode) -> bool {
        self.0.iter().any(|problem| problem.code == code)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= MOST_PROBLEMS
    }

    /// `value`, if there is no problem.
    pub fn or<T>(self, value: T) -> Result<T, Vec<Problem>> {
        self.or_some(Some(value))
    }

    /// As [`Self::or`], for a value that is missing only when there is a problem.
    pub fn or_some<T>(self, value: Option<T>) -> Result<T, Vec<Problem>> {
        value.filter(|_| self.is_empty()).ok_or(self.0)
    }
}
