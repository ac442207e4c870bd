//! Every `setup` runs before any cell does, so a later one can replace what an earlier one made.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use bench_format::digest::Digest;
use bench_format::ids::CellId;
use bench_format::run::Interference;

use crate::base::files::{Digests, Stamp};
use crate::measure::launch::{Launcher, Paths, find_program};
use crate::measure::storage;

/// What each cell's own `setup` left.
#[derive(Default)]
pub(super) struct Products {
    by_cell: BTreeMap<CellId, Product>,
    digests: Digests,
}

#[derive(Clone, Default)]
struct Product {
    /// Its program, its `stdin`, and each other file that its command names.
    files: BTreeMap<PathBuf, Digest>,
    stored_bytes: Option<u64>,
}

impl Products {
    /// Right after the `setup` that these cells share.
    pub fn note(&mut self, launcher: Launcher, cells: &[CellId]) {
        let mut sizes = HashMap::new();
        for &cell in cells {
            let product = self.look(launcher, cell, &mut sizes);
            self.by_cell.insert(cell, product);
        }
    }

    /// After the last `setup`.
    pub fn interference(mut self, launcher: Launcher) -> Vec<Interference> {
        let (plan, mut sizes) = (launcher.plan, HashMap::new());
        let concerned = plan
            .cells_run()
            .filter(|&cell| plan.subject_of(cell).is_open_to_interference());
        let records = concerned.map(|cell| {
            let own = self.by_cell.remove(&cell);
            let (own, now) = own
                .map(|own| (own, self.look(launcher, cell, &mut sizes)))
                .unwrap_or_default();
            Interference {
                cell: plan.cells[cell].key.clone(),
                program_replaced: own
                    .files
                    .iter()
                    .any(|(path, digest)| now.files.get(path) != Some(digest)),
                storage_replaced: own.stored_bytes.is_some()
                    && own.stored_bytes != now.stored_bytes,
                storage_grew_later: false,
            }
        });
        records.collect()
    }

    /// `sizes` holds those of the paths that have been read since the last `setup`.
    fn look(
        &mut self,
        launcher: Launcher,
        cell: CellId,
        sizes: &mut HashMap<PathBuf, Option<u64>>,
    ) -> Product {
        let job = launcher
            .plan
            .command_line(cell)
            .map(|line| launcher.timed(cell, line, Paths::default()));
        let paths = job.into_iter().flat_map(|job| {
            let named = launcher
                .words(cell)
                .into_iter()
                .flat_map(|word| [Some(job.folder.join(&word)), find_program(&job, &word)]);
            let named: Vec<_> = named.flatten().collect();
            named.into_iter().chain([job.program]).chain(job.stdin)
        });
        let digest =
            |path: PathBuf| Some((path.clone(), self.digests.of(&path, Stamp::of(&path)?)?));
        Product {
            files: paths
                .filter(|path| path.is_file())
                .filter_map(digest)
                .collect(),
            stored_bytes: storage::path_of(launcher, cell).and_then(|path| {
                *sizes
                    .entry(path)
                    .or_insert_with_key(|path| storage::stored_bytes(path))
            }),
        }
    }
}
