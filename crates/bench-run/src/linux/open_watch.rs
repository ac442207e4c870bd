//! Notices when a file is opened.

pub use nix::errno::Errno;
pub use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify, WatchDescriptor};
