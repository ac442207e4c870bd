//! OpenSSH signatures, and the allowed-signers file of `ssh-keygen -Y verify`.

use bench_format::layout::{SEAL, SIGNATURE, SIGNATURE_NAMESPACE};
use bench_format::verdict::{ProblemCode as Code, Signer};
use ssh_key::{HashAlg, LineEnding, PublicKey, SshSig};
use wildmatch::WildMatch;

use crate::problems::Problems;

/// The keys that may sign evidence, each with its principals.
#[derive(Debug)]
pub struct AllowedSigners(Vec<(PublicKey, Vec<String>)>);

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum SignersError {
    #[error("line {0}: expected PRINCIPALS [namespaces=\"…\"] KEYTYPE KEY")]
    Syntax(usize),
    /// To pass over a limit such as `valid-before` would allow more than the file does.
    #[error("line {0}: the option `{1}` is not supported; only `namespaces` is")]
    Option(usize, String),
}

impl AllowedSigners {
    pub fn parse(text: &str) -> Result<Self, SignersError> {
        let mut signers = Vec::new();
        let lines = text
            .trim_start_matches('\u{feff}')
            .lines()
            .map(str::trim)
            .zip(1..);
        for (line, number) in lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#')) {
            let fields = split_unquoted(line, char::is_whitespace);
            let key_at =
                |at: usize| PublicKey::from_openssh(&fields.get(at..at + 2)?.join(" ")).ok();
            let (key, options) = (key_at(1)
                .map(|key| (key, ""))
                .or_else(|| Some((key_at(2)?, fields[1]))))
            .ok_or(SignersError::Syntax(number))?;
            let mut applies = true;
            for option in split_unquoted(options, |c| c == ',') {
                let (name, value) = option.split_once('=').unwrap_or((option, ""));
                if !name.eq_ignore_ascii_case("namespaces") {
                    return Err(SignersError::Option(number, name.into()));
                }
                let patterns = value
                    .strip_prefix('"')
                    .and_then(|value| value.strip_suffix('"'));
                applies &= allows_evidence(patterns.ok_or(SignersError::Syntax(number))?);
            }
            let principals = fields[0]
                .trim_matches('"')
                .split(',')
                .filter(|name| !name.is_empty() && !name.starts_with('!'));
            let principals: Vec<_> = principals.map(Into::into).collect();
            if applies {
                signers.push((key, principals));
            }
        }
        Ok(Self(signers))
    }
}

fn split_unquoted(text: &str, separates: impl Fn(char) -> bool) -> Vec<&str> {
    let mut quoted = false;
    let ends_field = |c| {
        quoted ^= c == '"';
        !quoted && separates(c)
    };
    text.split(ends_field)
        .filter(|field| !field.is_empty())
        .collect()
}

/// A pattern list of `ssh_config`: one pattern must match, and none that starts with `!`.
fn allows_evidence(patterns: &str) -> bool {
    let matches = |pattern: &str| WildMatch::new(pattern).matches(SIGNATURE_NAMESPACE);
    patterns.split(',').any(matches)
        && !patterns
            .split(',')
            .filter_map(|pattern| pattern.strip_prefix('!'))
            .any(matches)
}

/// A signature that is there must hold, whether or not one is demanded.
pub(crate) fn verify(
    pem: &[u8],
    seal: &[u8],
    allowed: Option<&AllowedSigners>,
    problems: &mut Problems,
) -> Option<Signer> {
    let is_as_written = |signature: &SshSig| {
        signature.version() == SshSig::VERSION
            && signature
                .to_pem(LineEnding::LF)
                .is_ok_and(|written| written.as_bytes() == pem)
    };
    let Some(signature) = SshSig::from_pem(pem).ok().filter(is_as_written) else {
        problems.add(
            Code::SignatureInvalid,
            format!("{SIGNATURE} is not a signature as `ssh-keygen -Y sign` writes it"),
        );
        return None;
    };
    let key = PublicKey::from(signature.public_key().clone());
    if key.verify(SIGNATURE_NAMESPACE, seal, &signature).is_err() {
        let message = format!(
            "{SIGNATURE} is not a signature of this {SEAL} in the namespace `{SIGNATURE_NAMESPACE}`"
        );
        problems.add(Code::SignatureInvalid, message);
        return None;
    }
    let entries = allowed
        .iter()
        .flat_map(|allowed| &allowed.0)
        .filter(|(allowed, _)| allowed.key_data() == key.key_data());
    let signer = Signer {
        key: key.fingerprint(HashAlg::Sha256).to_string(),
        principals: entries.flat_map(|(_, names)| names.clone()).collect(),
    };
    problems.require(allowed.is_none() || !signer.principals.is_empty(), Code::SignerNotAllowed, || {
        format!(
            "{SIGNATURE} was made by {}, which the allowed signers do not list for `{SIGNATURE_NAMESPACE}`",
            signer.key
        )
    });
    Some(signer)
}
