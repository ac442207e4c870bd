//! What the admitter concludes.

mod document;
mod evidence;
mod figure;
mod formats;
mod problem;

pub use self::document::*;
pub use self::evidence::*;
pub use self::figure::*;
pub use self::formats::*;
pub use self::problem::*;
