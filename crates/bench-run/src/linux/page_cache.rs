//! `cache = "cold"`. Only the kernel can really empty its page cache, so nothing here imitates it.

use std::fs::File;
use std::io::{self, Write};

pub struct PageCache(File);

impl PageCache {
    /// `None` where this process may not drop it.
    pub fn open() -> Option<Self> {
        File::options()
            .write(true)
            .open("/proc/sys/vm/drop_caches")
            .ok()
            .map(Self)
    }

    /// Dirty pages cannot be dropped, so they are written first.
    pub fn drop_all(&mut self) -> io::Result<()> {
        nix::unistd::sync();
        self.0.write_all(b"3")
    }
}
