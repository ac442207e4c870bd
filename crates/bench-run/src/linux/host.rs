//! The machine's identity, from `/proc` and `/sys`. It holds no host or user name.

use std::path::Path;
use std::{env, fs, thread};

use bench_format::number::Quantity;
use bench_format::run::{Host, Virtualisation};
use nix::sched::sched_getaffinity;
use nix::unistd::Pid;
use procfs::process::Process;
use procfs::{CpuInfo, Current, LoadAverage, Meminfo};

use super::disk;

/// `work` is the folder that runs will read and write in.
pub fn detect(hardware_kind: String, pinned_cpus: Vec<usize>, work: &Path) -> Host {
    let cpus = CpuInfo::current().ok();
    let cpu_field = |key| cpus.as_ref()?.get_field(0, key);
    let memory_bytes = Meminfo::current().ok().map(|memory| memory.mem_total);
    let first_cpu = pinned_cpus.first().unwrap_or(&0);
    Host {
        hardware_kind,
        architecture: env::consts::ARCH.into(),
        cpu_model: ["model name", "Model", "CPU part"]
            .into_iter()
            .find_map(cpu_field)
            .map(Into::into),
        cpus: cpus
            .as_ref()
            .map(|cpus| cpus.num_cores() as u64)
            .filter(|&count| count > 0),
        usable_cpus: thread::available_parallelism()
            .ok()
            .map(|count| count.get() as u64),
        memory_bytes,
        usable_memory_bytes: memory_bytes
            .map(|total| cgroup_memory_limit().map_or(total, |limit| limit.min(total))),
        kernel: read("/proc/sys/kernel/osrelease"),
        os: os_name(),
        virtualisation: virtualisation(cpu_field("flags")),
        governor: read(format!(
            "/sys/devices/system/cpu/cpu{first_cpu}/cpufreq/scaling_governor"
        )),
        file_system: disk::file_system(work),
        disk: disk::kind(work),
        load_before: load(),
        load_after: None,
        pinned_cpus,
    }
}

pub fn load() -> Option<Quantity> {
    format!("{:.2}", LoadAverage::current().ok()?.one)
        .parse()
        .ok()
}

pub fn may_use_cpu(cpu: usize) -> bool {
    sched_getaffinity(Pid::from_raw(0))
        .and_then(|allowed| allowed.is_set(cpu))
        .unwrap_or(false)
}

/// This process's resident memory.
pub fn resident_bytes() -> Option<u64> {
    Some(Process::myself().ok()?.status().ok()?.vmrss? * 1024)
}

fn read(path: impl AsRef<Path>) -> Option<String> {
    Some(fs::read_to_string(path).ok()?.trim().into())
}

fn os_name() -> Option<String> {
    let release = read("/etc/os-release")?;
    let name = release
        .lines()
        .find_map(|line| line.strip_prefix("PRETTY_NAME="))?;
    Some(name.trim_matches('"').into())
}

/// The tightest limit on this process's cgroup or one above it, under cgroups 2 or 1.
fn cgroup_memory_limit() -> Option<u64> {
    let cgroups = Process::myself().ok()?.cgroups().ok()?;
    let limits = cgroups.into_iter().filter_map(|cgroup| {
        let (root, file) = match cgroup.controllers.concat().as_str() {
            "" => ("/sys/fs/cgroup", "memory.max"),
            "memory" => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let groups = Path::new(cgroup.pathname.trim_start_matches('/')).ancestors();
        groups
            .filter_map(|group| read(Path::new(root).join(group).join(file))?.parse().ok())
            .min()
    });
    limits.min()
}

/// x86 has a CPU flag for it; on other machines, only a positive sign can be trusted.
fn virtualisation(cpu_flags: Option<&str>) -> Option<Virtualisation> {
    let has_virtio =
        fs::read_dir("/sys/bus/virtio/devices").is_ok_and(|mut devices| devices.next().is_some());
    let is_vm = has_virtio
        || Path::new("/sys/hypervisor/type").exists()
        || cpu_flags?.split(' ').any(|flag| flag == "hypervisor");
    let signs = [
        "/.dockerenv",
        "/run/.containerenv",
        "/run/systemd/container",
    ];
    let is_container = signs.iter().any(|sign| Path::new(sign).exists())
        || env::var_os("KUBERNETES_SERVICE_HOST").is_some();
    Some(match (is_vm, is_container) {
        (true, true) => Virtualisation::ContainerInVm,
        (true, false) => Virtualisation::Vm,
        (false, true) => Virtualisation::Container,
        (false, false) => Virtualisation::None,
    })
}
