//! What the admitter concludes.

mod change;
mod document;
mod evidence;
mod figure;
mod formats;
mod problem;
mod ranking;

pub use self::change::*;
pub use self::document::*;
pub use self::evidence::*;
pub use self::figure::*;
pub use self::formats::*;
pub use self::problem::*;
pub use self::ranking::*;
