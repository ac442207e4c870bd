//! Reading and replacing the user's files.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use crate::error::Error;

pub fn read(path: &Path, most_bytes: u64) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(most_bytes).read_to_end(&mut bytes))
        .map_err(Error::io("read", path))?;
    Ok(bytes)
}

/// All or nothing, and with the permissions that the file had. A link is replaced, not followed.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let write = || {
        let path = &std::path::absolute(path)?;
        let mut file = tempfile::Builder::new()
            .make_in(path.parent().unwrap_or(path), |path| File::create_new(path))?;
        file.write_all(bytes)?;
        if let Ok(old) = path.metadata() {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.as_file().sync_all()?;
        Ok(file.persist(path).map(drop)?)
    };
    write().map_err(Error::io("write", path))
}
