//! The machine's identity, from `/proc` and `/sys`. It holds no host or user name.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{env, fs, thread};

use bench_format::number::Quantity;
use bench_format::run::Host;
use nix::sched::sched_getaffinity;
use nix::sys::stat::{major, minor};
use nix::unistd::Pid;

/// `work` is the folder that runs will read and write in.
pub fn detect(hardware_kind: String, pinned_cpus: Vec<usize>, work: &Path) -> Host {
    let cpuinfo = read("/proc/cpuinfo").unwrap_or_default();
    let memory_bytes = bytes_in("/proc/meminfo", "MemTotal");
    let device =
        fs::metadata(work).ok().map(|folder| format!("{}:{}", major(folder.dev()), minor(folder.dev())));
    let cpu = pinned_cpus.first().unwrap_or(&0);
    Host {
        hardware_kind,
        architecture: env::consts::ARCH.into(),
        cpu_model: ["model name", "Model", "CPU part"]
            .iter()
            .find_map(|key| field(&cpuinfo, key, ':'))
            .map(Into::into),
        cpus: Some(cpuinfo.lines().filter(|line| line.starts_with("processor")).count() as u64)
            .filter(|&count| count > 0),
        usable_cpus: thread::available_parallelism().ok().map(|count| count.get() as u64),
        memory_bytes,
        usable_memory_bytes: memory_bytes
            .map(|total| cgroup_memory_limit().map_or(total, |limit| limit.min(total))),
        kernel: read("/proc/sys/kernel/osrelease"),
        os: read("/etc/os-release")
            .and_then(|release| Some(field(&release, "PRETTY_NAME", '=')?.trim_matches('"').into())),
        virtualisation: virtualisation(&cpuinfo),
        governor: read(format!("/sys/devices/system/cpu/cpu{cpu}/cpufreq/scaling_governor")),
        file_system: file_system(work),
        disk: device.as_deref().and_then(disk_kind),
        load_before: load(),
        load_after: None,
        pinned_cpus,
    }
}

pub fn load() -> Option<Quantity> {
    read("/proc/loadavg")?.split(' ').next()?.parse().ok()
}

pub fn may_use_cpu(cpu: usize) -> bool {
    sched_getaffinity(Pid::from_raw(0)).and_then(|allowed| allowed.is_set(cpu)).unwrap_or(false)
}

/// This process's resident memory.
pub fn resident_bytes() -> Option<u64> {
    bytes_in("/proc/self/status", "VmRSS")
}

fn bytes_in(path: &str, key: &str) -> Option<u64> {
    Some(field(&read(path)?, key, ':')?.strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
}

fn read(path: impl AsRef<Path>) -> Option<String> {
    Some(fs::read_to_string(path).ok()?.trim().into())
}

fn field<'t>(text: &'t str, key: &str, separator: char) -> Option<&'t str> {
    text.lines()
        .filter_map(|line| line.split_once(separator))
        .find(|(name, _)| name.trim() == key)
        .map(|(_, value)| value.trim())
}

/// The tightest limit on this process's cgroup or one above it, under cgroups 2 or 1.
fn cgroup_memory_limit() -> Option<u64> {
    let cgroups = read("/proc/self/cgroup")?;
    let limits = cgroups.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (root, file) = match controllers {
            "" => ("/sys/fs/cgroup", "memory.max"),
            "memory" => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        Path::new(group)
            .ancestors()
            .filter_map(|group| read(Path::new(root).join(group).join(file))?.parse().ok())
            .min()
    });
    limits.min()
}

/// x86 has a flag for it; on other machines, only a positive sign can be trusted.
fn virtualisation(cpuinfo: &str) -> Option<String> {
    let flagged = field(cpuinfo, "flags", ':').map(|flags| flags.split(' ').any(|flag| flag == "hypervisor"));
    let has_virtio =
        fs::read_dir("/sys/bus/virtio/devices").is_ok_and(|mut devices| devices.next().is_some());
    let vm = if has_virtio || Path::new("/sys/hypervisor/type").exists() { Some(true) } else { flagged };
    let container = ["/.dockerenv", "/run/.containerenv", "/run/systemd/container"]
        .iter()
        .any(|sign| Path::new(sign).exists())
        || env::var_os("KUBERNETES_SERVICE_HOST").is_some();
    let kind = match (vm?, container) {
        (true, true) => "vm+container",
        (true, false) => "vm",
        (false, true) => "container",
        (false, false) => "none",
    };
    Some(kind.into())
}

/// The type of the last and deepest mount that holds `folder`.
fn file_system(folder: &Path) -> Option<String> {
    let (mounts, folder) = (read("/proc/self/mounts")?, folder.canonicalize().ok()?);
    let holding = mounts.lines().filter_map(|line| {
        let mut fields = line.split(' ').skip(1);
        let point = fields.next()?.replace("\\040", " ");
        folder.starts_with(&point).then_some((point.len(), fields.next()?))
    });
    holding.max_by_key(|(depth, _)| *depth).map(|(_, kind)| kind.into())
}

fn disk_kind(device: &str) -> Option<String> {
    let device = Path::new("/sys/dev/block").join(device).canonicalize().ok()?;
    // A virtio disk says that it rotates, whatever is behind it.
    if device.to_str()?.contains("/virtio") {
        return Some("virtual".into());
    }
    let rotates = device.ancestors().take(2).find_map(|disk| read(disk.join("queue/rotational")))?;
    Some(if rotates == "1" { "rotational" } else { "solid-state" }.into())
}
