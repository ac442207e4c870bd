//! A command's evidence: the answers that it printed, and the footprint that it left.

mod answers;
mod footprints;
mod profiles;

pub(super) use self::answers::check_answers;
pub(super) use self::footprints::shared_footprints;
pub(super) use self::profiles::check_profiles;
