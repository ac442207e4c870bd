//! Makes a folder a whole git checkout of a snapshot. It borrows the user's objects, and has its own refs.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::git::{Git, git};
use super::snapshot::Snapshot;
use crate::base::error::{AtPath, Error, Refusal};
use crate::base::files;

/// The user's own settings that decide what a checkout holds, or where it fetches what it lacks.
const SETTINGS: &str =
    r"^(remote|filter|submodule|url)\.|^lfs\.(url|.*\.access)$|^core\.(autocrlf|eol)$";
const MACHINE_CODE_STARTS: [&[u8; 4]; 2] = [b"\x7fELF", b"!<ar"];

fn side_git(folder: &Path) -> Git {
    git(folder)
        .setting("core.hooksPath", folder.join(".git/no-hooks"))
        .setting("core.sparseCheckout", "false")
        .setting("core.trustctime", "true")
        .setting("core.checkStat", "default")
}

/// Writes only the files that differ, and removes all others.
pub(super) fn update(folder: &Path, snapshot: &Snapshot) -> Result<(), Error> {
    link_repository(folder, snapshot)?;
    let indexed = side_git(folder).entries(&["ls-files", "-s", "-z"])?;
    for (path, _) in indexed.iter().filter(|(_, entry)| entry.is_submodule()) {
        let stays = snapshot
            .submodules
            .iter()
            .any(|(own, inner)| own == path && inner.is_some());
        if !stays {
            files::remove(&folder.join(path)).doing("remove", path)?;
        }
    }
    side_git(folder).run(&["read-tree", "-u", "--reset", &snapshot.tree])?;
    side_git(folder).run(&["clean", "-ffdxq"])?;
    for (path, inner) in &snapshot.submodules {
        match inner {
            Some(inner) => update(&folder.join(path), inner)?,
            None => fetch_submodule(folder, path)?,
        }
    }
    Ok(())
}

/// Gives the folder the user's objects, refs and settings, and the snapshot's commit as its HEAD.
pub(super) fn link_repository(folder: &Path, snapshot: &Snapshot) -> Result<(), Error> {
    let (user, own) = (&snapshot.repository, folder.join(".git"));
    // All but the index is made anew, so nothing that a build did to the repository stays.
    let index = fs::read(own.join("index")).ok().zip(
        own.join("index")
            .metadata()
            .and_then(|file| file.modified())
            .ok(),
    );
    files::remove(&own)
        .and_then(|()| fs::create_dir_all(folder))
        .doing("empty", &own)?;
    let format = if snapshot.commit.len() == 64 {
        "sha256"
    } else {
        "sha1"
    };
    git(folder)
        .env("GIT_DEFAULT_REF_FORMAT", "files")
        .env("GIT_DEFAULT_HASH", format)
        .run(&["init", "--quiet", "--template="])?;

    let refs = git(&user.root).run(&[
        "for-each-ref",
        "--format=%(objectname) %(refname)",
        "refs/heads",
        "refs/tags",
        "refs/remotes",
    ])?;
    let write = || {
        fs::write(
            own.join("objects/info/alternates"),
            [user.common.join("objects").as_os_str().as_bytes(), b"\n"].concat(),
        )?;
        fs::write(own.join("packed-refs"), refs)?;
        fs::write(own.join("HEAD"), format!("{}\n", snapshot.commit))?;
        for name in ["shallow", "info/attributes"]
            .into_iter()
            .filter(|name| user.common.join(name).exists())
        {
            files::create_parent(&own.join(name))?;
            fs::copy(user.common.join(name), own.join(name))?;
        }
        if let Some((bytes, written)) = index {
            fs::write(own.join("index"), bytes)?;
            File::open(own.join("index"))?.set_modified(written)?;
        }
        let new = snapshot.new_objects.iter().flat_map(|scratch| {
            ["objects", "lfs"].map(|name| (scratch.join(name), own.join(name)))
        });
        new.filter(|(from, _)| from.exists())
            .try_for_each(|(from, to)| files::copy_tree(&from, &to, |_| true))
    };
    write().doing("write", &own)?;

    let settings = git(&user.root)
        .records(&["config", "--local", "-z", "--get-regexp", SETTINGS])
        .unwrap_or_default();
    let mut settings: Vec<_> = settings
        .iter()
        .map(|setting| String::from_utf8_lossy(setting).into_owned())
        .collect();
    // The relative address of a submodule starts here.
    if !settings
        .iter()
        .any(|setting| setting.starts_with("remote.origin.url\n"))
    {
        settings.push(format!("remote.origin.url\n{}", user.root.display()));
    }
    for (key, value) in settings
        .iter()
        .filter_map(|setting| setting.split_once('\n'))
    {
        git(folder).run(&["config", "--local", "--add", "--", key, value])?;
    }
    Ok(())
}

fn fetch_submodule(folder: &Path, path: &Path) -> Result<(), Error> {
    let arguments = [
        "submodule",
        "update",
        "--init",
        "--recursive",
        "--checkout",
        "--",
    ]
    .map(Path::new);
    match git(folder).run(&[&arguments[..], &[path]].concat()) {
        Err(Error::Refused(cause)) => Err(Refusal::Revision(format!(
            "the submodule {} is not in your checkout at that commit, and could not be fetched; run \
             `git submodule update --init --recursive`, and fetch its history\n{cause}",
            path.display()
        ))
        .into()),
        result => result.map(drop),
    }
}

/// Makes every source newer than anything that was built from it, whether that lies in a cache or among
/// the files themselves.
pub(super) fn renew_times(folder: &Path, snapshot: &Snapshot) -> Result<(), Error> {
    let committed = side_git(folder).entries(&["ls-tree", "-r", "-z", &snapshot.commit])?;
    let now = SystemTime::now();
    for path in snapshot.entries.keys() {
        let age = if committed.contains_key(path) {
            Duration::ZERO
        } else {
            Duration::from_millis(1)
        };
        let path = folder.join(path);
        renew(&path, now - age).doing("touch", &path)?;
    }
    side_git(folder).run(&["update-index", "-q", "--ignore-submodules", "--refresh"])?;
    let mut submodules = snapshot.submodules.iter();
    submodules.try_for_each(|(path, inner)| {
        inner
            .as_ref()
            .map_or(Ok(()), |inner| renew_times(&folder.join(path), inner))
    })
}

fn renew(path: &Path, time: SystemTime) -> io::Result<()> {
    if !path.symlink_metadata()?.is_file() {
        return Ok(());
    }
    let (mut file, mut start) = (File::open(path)?, [0; 4]);
    let is_built = file.read_exact(&mut start).is_ok() && MACHINE_CODE_STARTS.contains(&&start);
    file.set_modified(if is_built {
        time - Duration::from_secs(1)
    } else {
        time
    })
}
