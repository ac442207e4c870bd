//! A program reads its whole environment as it starts, and the size of that and of its arguments decides
//! where its stack lies. So all counted runs get as many variables, and as many bytes.

use crate::linux::supervisor::Job;

pub(super) struct Padding {
    variables: usize,
    bytes: usize,
}

fn filler(number: usize) -> (String, String) {
    (format!("BENCH_PAD_{number:04}"), String::new())
}

/// A shell exports the folder, as `PWD`.
fn bytes_of(job: &Job) -> usize {
    let variables = job
        .environment()
        .into_iter()
        .map(|(name, value)| name.len() + value.len() + 2);
    let arguments = job.argv.iter().map(|argument| argument.len() + 1);
    variables.chain(arguments).sum::<usize>() + job.folder.as_os_str().len()
}

impl Padding {
    pub fn for_all(jobs: impl Iterator<Item = Job>) -> Self {
        let sizes: Vec<_> = jobs
            .map(|job| (job.environment().len(), bytes_of(&job)))
            .collect();
        // Every job gets one filler at least, to hold the bytes.
        let variables = sizes
            .iter()
            .map(|&(variables, _)| variables)
            .max()
            .unwrap_or(0)
            + 1;
        let filler_bytes = filler(0).0.len() + 2;
        let filled = sizes
            .iter()
            .map(|&(own, bytes)| bytes + (variables - own) * filler_bytes);
        Self {
            variables,
            bytes: filled.max().unwrap_or(0),
        }
    }

    pub fn apply(&self, job: &mut Job) {
        let missing = self.variables.saturating_sub(job.environment().len());
        job.env.extend((0..missing).map(filler));
        let missing = self.bytes.saturating_sub(bytes_of(job));
        if let Some((_, value)) = job.env.last_mut() {
            value.extend(std::iter::repeat_n('x', missing));
        }
    }
}
