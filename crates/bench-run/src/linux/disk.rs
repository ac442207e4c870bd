//! The disk under a folder.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{fs, io};

use bench_format::run::Disk;
use nix::sys::stat::{major, minor};
use nix::sys::statvfs::statvfs;
use procfs::process::Process;

/// `None` on a file system that reports no size at all.
pub fn free_bytes(folder: &Path) -> io::Result<Option<u64>> {
    let disk = statvfs(folder)?;
    Ok((disk.blocks() > 0).then(|| disk.blocks_available() * disk.fragment_size()))
}

/// The type of the last and deepest mount that holds `folder`.
pub fn file_system(folder: &Path) -> Option<String> {
    let folder = folder.canonicalize().ok()?;
    let mounts = Process::myself()
        .and_then(|process| process.mountinfo())
        .ok()?;
    let holding = mounts.into_iter().filter_map(|mount| {
        let point = mount.mount_point.to_str()?.replace("\\040", " ");
        folder
            .starts_with(&point)
            .then_some((point.len(), mount.fs_type))
    });
    holding
        .max_by_key(|(depth, _)| *depth)
        .map(|(_, kind)| kind)
}

pub fn kind(folder: &Path) -> Option<Disk> {
    let number = fs::metadata(folder).ok()?.dev();
    let device = format!("/sys/dev/block/{}:{}", major(number), minor(number));
    let device = Path::new(&device).canonicalize().ok()?;
    // A virtio disk says that it rotates, whatever is behind it.
    if device.to_str()?.contains("/virtio") {
        return Some(Disk::Virtual);
    }
    let mut disks = device.ancestors().take(2);
    let rotates = disks.find_map(|disk| fs::read_to_string(disk.join("queue/rotational")).ok())?;
    Some(if rotates.trim() == "1" {
        Disk::Rotational
    } else {
        Disk::SolidState
    })
}
