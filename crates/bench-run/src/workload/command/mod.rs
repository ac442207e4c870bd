//! A command: one process tree for each run.

mod answers;
mod extract;
mod process;

pub use self::answers::{keep_answers, pinned_answer};
pub use self::extract::check_regexes;
pub use self::process::{Commands, iterate};
