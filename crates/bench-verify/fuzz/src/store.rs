//! Any six files are a store that gives exactly the sizes that it lists, or an error.

#![no_main]

use std::{fs, io};

use logstore_read::layout::TABLES;
use logstore_read::{Store, Visitor};

struct Total(u64);

impl Visitor for Total {
    fn bytes(&mut self, _: usize, bytes: &[u8]) -> io::Result<()> {
        self.0 += bytes.len() as u64;
        Ok(())
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    bench_verify_fuzz::allow_handled_panics();
    let folder = tempfile::tempdir().unwrap();
    for (table, content) in TABLES.iter().zip(bench_verify_fuzz::split(input)) {
        fs::write(folder.path().join(table.file), content).unwrap();
    }
    let mut total = Total(0);
    if let Ok(store) = Store::open(folder.path())
        && store.read(&mut total).is_ok()
    {
        assert_eq!(
            total.0,
            store.files().iter().map(|file| file.size).sum::<u64>()
        );
    }
});
