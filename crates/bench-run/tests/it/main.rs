//! Both commands, used as a user would. `cargo test --workspace` builds the two.

mod agreement;
mod audit;
mod bad_bundles;
mod bundles;
mod codecs;
mod comprehension;
mod convergence;
mod corpora;
mod coverage;
mod data_formats;
mod doubts;
mod forged_samples;
mod forged_stores;
mod guard;
mod junit;
mod logs;
mod matrices;
mod phases;
mod processes;
mod protocol;
mod reports;
mod shards;
mod signatures;
mod specs;
mod storage;
mod support;
