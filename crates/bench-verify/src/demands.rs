//! What the caller asks of a bundle, and of its gates.

use bench_format::plan::Params;

use crate::signers::AllowedSigners;

/// The spec that a bundle must have been made from, byte for byte.
pub struct AgreedSpec {
    pub bytes: Vec<u8>,
    /// Any other parameter must have the spec's default.
    pub params: Params,
}

#[derive(Default)]
pub struct Demands<'a> {
    pub spec: Option<&'a AgreedSpec>,
    /// The start of the hash of the commit that it must have run on, with no changes.
    pub commit: Option<&'a str>,
    /// The seal must be signed by one of these.
    pub signers: Option<&'a AllowedSigners>,
    /// Those that it will be judged on, so that no other gate's reference is taken again.
    pub terms: Terms<'a>,
    /// Told of the bytes done and to do, while a zstd reference is taken.
    pub progress: Option<&'a (dyn Fn(u64, u64) + Sync)>,
}

#[derive(Clone, Copy, Default)]
pub struct Terms<'a> {
    /// Judge only these.
    pub gates: Option<&'a [String]>,
    /// An attested pass is an abstention.
    pub require_recomputed: bool,
}

impl Terms<'_> {
    pub fn covers(&self, gate: &String) -> bool {
        self.gates.is_none_or(|gates| gates.contains(gate))
    }
}
