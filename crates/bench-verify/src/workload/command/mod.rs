//! A command's evidence: the answers that it printed, and the footprint that it left.

mod answers;
mod footprints;
mod profiles;
mod revisions;
mod same_output;
mod server;
mod unequal_work;

pub(super) use self::answers::check_answers;
pub(super) use self::footprints::shared_footprints;
pub(super) use self::profiles::check_profiles;
pub(super) use self::revisions::check_revisions;
pub(crate) use self::same_output::other_output;
pub(crate) use self::server::server_doubt;
pub(crate) use self::unequal_work::unequal_work;
