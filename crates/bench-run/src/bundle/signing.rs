//! Signs a seal as `ssh-keygen -Y sign` does.

use std::error::Error;
use std::path::Path;
use std::{fs, io};

use bench_format::layout::SIGNATURE_NAMESPACE;
use ssh_key::{HashAlg, LineEnding, PrivateKey};

use crate::base::error::Refusal;

pub struct SigningKey(PrivateKey);

impl SigningKey {
    /// Asks for the passphrase and tries the key now, so that neither can spoil a finished run.
    pub fn load(path: &Path) -> Result<Self, Refusal> {
        let load = || -> Result<Self, Box<dyn Error>> {
            let mut key = PrivateKey::from_openssh(fs::read_to_string(path)?.trim())
                .map_err(|error| format!("it is not an OpenSSH private key ({error})"))?;
            if key.is_encrypted() {
                let passphrase = rpassword::prompt_password(format!("Passphrase for {}: ", path.display()))
                    .map_err(|error| {
                    format!("it is encrypted, and there is no terminal to ask for its passphrase ({error})")
                })?;
                key = key
                    .decrypt(passphrase)
                    .map_err(|_| "the passphrase is wrong")?;
            }
            let key = Self(key);
            key.sign(b"trial")?;
            Ok(key)
        };
        load().map_err(|error| Refusal::Flag {
            flag: "--sign",
            cause: format!("{}: {error}", path.display()),
        })
    }

    pub fn sign(&self, seal: &[u8]) -> io::Result<String> {
        let signature = self.0.sign(SIGNATURE_NAMESPACE, HashAlg::Sha512, seal);
        signature
            .and_then(|signature| signature.to_pem(LineEnding::LF))
            .map_err(io::Error::other)
    }
}
