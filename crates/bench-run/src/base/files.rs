//! Folders of plain files: listing, copying, and noticing a change.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use bench_format::digest::{Digest, ListedFile, listing_digest};
use bench_format::limits;
use rayon::prelude::*;
use walkdir::WalkDir;

/// How much of the end of a log is shown.
const TAIL_BYTES: u64 = 64 << 10;

/// The relative names of the files under `folder`, sorted. A link or a device is an error.
pub fn names(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in WalkDir::new(folder).follow_root_links(false) {
        let entry = entry?;
        if entry.file_type().is_dir() {
            continue;
        }
        let name = entry
            .path()
            .strip_prefix(folder)
            .ok()
            .and_then(Path::to_str);
        match name.filter(|name| entry.file_type().is_file() && !name.is_empty()) {
            Some(_) if names.len() == limits::FILES => {
                return Err(io::Error::other("it has too many files"));
            }
            Some(name) => names.push(name.to_owned()),
            None => {
                return Err(io::Error::other(format!(
                    "{} is not a plain file with a UTF-8 name",
                    entry.path().display()
                )));
            }
        }
    }
    names.sort();
    Ok(names)
}

pub fn listing(folder: &Path) -> io::Result<Vec<ListedFile>> {
    let listed = |name: String| {
        let (sha256, bytes) = Digest::of_reader(File::open(folder.join(&name))?)?;
        Ok(ListedFile {
            name,
            bytes,
            sha256,
        })
    };
    names(folder)?.into_par_iter().map(listed).collect()
}

/// A file's digest, or that of a folder's listing. Only `.git` is left out, since it differs
/// between two worktrees of one commit. Links are followed; one that is broken or loops counts as its text.
pub fn digest_of_tree(root: &Path) -> io::Result<Digest> {
    if root.is_file() {
        return Ok(Digest::of_reader(File::open(root)?)?.0);
    }
    let mut paths = Vec::new();
    for entry in WalkDir::new(root)
        .follow_links(true)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".git")
    {
        match entry {
            Ok(entry) => paths.extend(entry.file_type().is_file().then(|| entry.into_path())),
            Err(error) => match error
                .path()
                .filter(|path| path.is_symlink() && *path != root)
            {
                Some(link) => paths.push(link.into()),
                None => return Err(error.into()),
            },
        }
    }
    let listed = |path: &std::path::PathBuf| {
        let (sha256, bytes) = match path.is_file() {
            true => Digest::of_reader(File::open(path)?)?,
            false => Digest::of_reader(fs::read_link(path)?.as_os_str().as_encoded_bytes())?,
        };
        Ok(ListedFile {
            name: path
                .strip_prefix(root)
                .unwrap_or(path)
                .to_string_lossy()
                .into(),
            bytes,
            sha256,
        })
    };
    let mut files: Vec<_> = paths.par_iter().map(listed).collect::<io::Result<_>>()?;
    files.sort_by(|a, b| a.name.cmp(&b.name));
    // Two folders that a phase failed to fill would otherwise agree.
    if files.is_empty() {
        Err(io::Error::other("it holds no file"))
    } else {
        Ok(listing_digest(&files))
    }
}

/// The end of a log, from no earlier than `start`.
pub fn tail(log: &Path, start: u64) -> io::Result<String> {
    let mut file = File::open(log)?;
    file.seek(SeekFrom::Start(
        file.metadata()?.len().saturating_sub(TAIL_BYTES).max(start),
    ))?;
    let mut bytes = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

pub fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

/// Copies content only: a mode, a time or an attribute could carry bytes that nobody counted.
pub fn copy(files: &[ListedFile], from: &Path, to: &Path) -> io::Result<()> {
    files.iter().try_for_each(|file| {
        let target = to.join(&file.name);
        create_parent(&target)?;
        io::copy(
            &mut File::open(from.join(&file.name))?,
            &mut File::create(target)?,
        )
        .map(drop)
    })
}

/// Copies with modes, times and links, and enters only what `is_wanted`.
pub fn copy_tree(from: &Path, to: &Path, is_wanted: impl Fn(&Path) -> bool) -> io::Result<()> {
    for entry in WalkDir::new(from)
        .into_iter()
        .filter_entry(|entry| is_wanted(entry.path()))
    {
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(target)?;
        } else if entry.file_type().is_symlink() {
            std::os::unix::fs::symlink(fs::read_link(entry.path())?, target)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), &target)?;
            File::open(target)?.set_modified(entry.metadata()?.modified()?)?;
        }
    }
    Ok(())
}

/// Removes a file or a folder, if it is there.
pub fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

/// Makes `folder` exist and be empty.
pub fn reset(folder: &Path) -> io::Result<()> {
    remove(folder).and_then(|()| fs::create_dir_all(folder))
}

/// Differs after any write to a file, even one that restores its content and its times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Stamp {
    pub inode: (u64, u64),
    pub size: u64,
    written: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    /// The same, but for what a new hard link or a new mode also moves.
    pub fn of_content(self) -> Self {
        Self {
            changed: (0, 0),
            ..self
        }
    }

    pub fn of(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::from)
    }
}

/// A file is hashed again only once it has changed.
#[derive(Default)]
pub struct Digests(HashMap<Stamp, Digest>);

impl Digests {
    pub fn of(&mut self, file: &Path, stamp: Stamp) -> Option<Digest> {
        if let Some(&known) = self.0.get(&stamp) {
            return Some(known);
        }
        let (digest, _) = File::open(file).and_then(Digest::of_reader).ok()?;
        self.0.insert(stamp, digest);
        Some(digest)
    }
}

impl From<&fs::Metadata> for Stamp {
    fn from(file: &fs::Metadata) -> Self {
        Self {
            inode: (file.dev(), file.ino()),
            size: file.size(),
            written: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }
}
