//! A command's evidence: the answers that it printed.

mod answers;

pub(super) use self::answers::check_answers;
