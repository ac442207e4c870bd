//! Puts the compiler and profile that built the runner into its bundles.

use std::env;
use std::process::Command;

fn main() {
    let rustc = env::var_os("RUSTC").expect("Cargo sets RUSTC");
    let version = Command::new(rustc)
        .arg("--version")
        .output()
        .expect("the compiler runs")
        .stdout;
    println!(
        "cargo::rustc-env=BUILD_COMPILER={}",
        String::from_utf8_lossy(&version).trim()
    );
    println!(
        "cargo::rustc-env=BUILD_PROFILE={}",
        env::var("PROFILE").expect("Cargo sets PROFILE")
    );
    println!("cargo::rerun-if-changed=build.rs");
}
