//! One file for each subcommand.

pub mod check;
pub mod datasets;
pub mod init;
pub mod pin;
pub mod request;
pub mod run;
pub mod slurm;
