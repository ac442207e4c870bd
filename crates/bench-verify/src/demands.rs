//! What the caller asks of a bundle, and of its gates.

use crate::signers::AllowedSigners;

#[derive(Default)]
pub struct Demands<'a> {
    /// The bundle must have been made from exactly this spec.
    pub spec: Option<&'a [u8]>,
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
