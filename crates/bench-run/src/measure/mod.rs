//! What every workload needs to run a process and to record what happened.

pub mod executor;
pub mod guard;
pub mod hooks;
pub mod instructions;
pub mod launch;
pub mod logs;
pub mod outputs;
pub mod ports;
pub mod report;
pub mod seen;
pub mod servers;
pub mod side;
pub mod storage;
