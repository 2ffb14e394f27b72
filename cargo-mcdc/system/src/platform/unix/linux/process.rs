//! What `/proc` shows of a running process. Where there is no `/proc`, no process is found.

use crate::paths::canonical;
use crate::platform::Activity;
use std::fs::{self, File};
use std::hash::Hasher;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

static PAGE_BYTES: LazyLock<Option<u64>> =
    LazyLock::new(|| Some(1024 * Process(std::process::id()).number("smaps", "KernelPageSize:")?));

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Process(pub u32);

impl Process {
    pub fn all() -> impl Iterator<Item = Self> {
        numbers_in("/proc".as_ref()).map(Self)
    }

    pub fn parent(self) -> Option<Self> {
        Some(Self(self.number("status", "\nPPid:")?.try_into().ok()?))
    }

    pub fn marker(self) -> Option<u32> {
        self.number("limits", "Max file locks")?.try_into().ok()
    }

    pub fn exists(self) -> bool {
        self.path("").exists()
    }

    pub fn runs(self, executable: &Path) -> bool {
        canonical(executable)
            .is_ok_and(|it| fs::read_link(self.path("exe")).is_ok_and(|own| own == it))
    }

    /// The bytes of memory that it has touched. What it has only reserved costs nothing.
    pub fn memory(self) -> u64 {
        let kilobytes = ["RssAnon:", "RssShmem:", "VmSwap:"].map(|it| self.number("status", it));
        1024 * kilobytes.into_iter().flatten().sum::<u64>()
    }

    /// The bytes that it has written, or if that is more, that its open files take up on disk.
    pub fn output(self) -> u64 {
        let on_disk = |descriptor: u32| {
            let link = self.path(&format!("fd/{descriptor}"));
            let is_writable = fs::symlink_metadata(&link).ok()?.mode() & 0o200 != 0;
            Some(512 * fs::metadata(link).ok().filter(|_| is_writable)?.blocks())
        };
        let open: u64 = numbers_in(&self.path("fd")).filter_map(on_disk).sum();
        open.max(self.number("io", "wchar:").unwrap_or(0))
    }

    /// The time on a processor of its threads, and of the children that it has waited for.
    pub fn processor_time(self) -> Duration {
        let text = fs::read_to_string(self.path("stat")).unwrap_or_default();
        let after_name = text.rsplit(") ").next().unwrap_or_default().split(' ');
        let ticks = after_name.skip(11).take(4).flat_map(str::parse::<u64>);
        Duration::from_millis(10 * ticks.sum::<u64>())
    }

    /// The longest that one of its threads has waited for a processor, in all.
    pub fn time_queued(self) -> Duration {
        let of = |thread: u32| self.number(&format!("task/{thread}/schedstat"), " ");
        Duration::from_nanos(numbers_in(&self.path("task")).filter_map(of).max().unwrap_or(0))
    }

    /// What each thread is doing, with the main one first.
    pub fn activities(self) -> Vec<Activity> {
        let activity = |thread: u32| {
            let read = |name| fs::read_to_string(self.path(&format!("task/{thread}/{name}"))).ok();
            if read("status")?.contains("(zombie)") {
                return Some(Activity::Blocked);
            }
            let call = read("syscall")?;
            let (number, arguments) = call.split_once(" 0x")?;
            let arguments = arguments.split(" 0x").map_while(|it| u64::from_str_radix(it, 16).ok());
            activity_in(number.parse().ok()?, &Vec::from_iter(arguments))
        };
        numbers_in(&self.path("task")).map(|it| activity(it).unwrap_or(Activity::Other)).collect()
    }

    /// Hashes as much of the `length` bytes at `address` as can be read.
    pub fn hash_bytes(self, address: u64, length: usize, hasher: &mut impl Hasher) {
        let mut bytes = vec![0; length];
        let read = File::open(self.path("mem")).and_then(|it| it.read_at(&mut bytes, address));
        hasher.write(&bytes[..read.unwrap_or(0)]);
    }

    /// Hashes its private memory, and how much it has read and written. `None` if that cannot be
    /// read, or is too much to read quickly.
    pub fn hash_state(self, hasher: &mut impl Hasher) -> Option<()> {
        const MAX_BYTES: u64 = 256 << 20;
        hasher.write(&fs::read(self.path("io")).ok()?);
        let (maps, mut total) = (fs::read_to_string(self.path("maps")).ok()?, 0);
        let (memory, page) = (File::open(self.path("mem")).ok()?, (*PAGE_BYTES)?);
        let page_map = File::open(self.path("pagemap")).ok();
        for line in maps.lines().filter(|line| line.contains(" rw-p ")) {
            let (start, end) = line.split_once(' ')?.0.split_once('-')?;
            let [start, end] = [start, end].map(|it| u64::from_str_radix(it, 16).ok());
            let (mut address, length) = (start?, end? - start?);
            total = Some(total + length).filter(|total| *total <= MAX_BYTES)?;
            // Most of a stack has never been touched. Without the map, every page is read.
            let mut entries = vec![u8::MAX; (8 * length / page) as usize];
            if let Some(map) = &page_map {
                map.read_exact_at(&mut entries, 8 * address / page).ok()?;
            }
            let is_in_use = |entry: &[u8; 8]| u64::from_ne_bytes(*entry) >> 62 != 0;
            for pages in entries.as_chunks().0.chunk_by(|a, b| is_in_use(a) == is_in_use(b)) {
                let length = page * pages.len() as u64;
                if is_in_use(&pages[0]) {
                    let mut bytes = vec![0; length as usize];
                    memory.read_exact_at(&mut bytes, address).ok()?;
                    hasher.write_u64(address);
                    hasher.write(&bytes);
                }
                address += length;
            }
        }
        Some(())
    }

    /// The number after `label`, in one of its files in `/proc`.
    fn number(self, file: &str, label: &str) -> Option<u64> {
        let text = fs::read_to_string(self.path(file)).ok()?;
        text.split_once(label)?.1.split_whitespace().next()?.parse().ok()
    }

    fn path(self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.0).into()
    }
}

fn numbers_in(directory: &Path) -> impl Iterator<Item = u32> + use<> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// What a thread that is in this system call is doing.
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
fn activity_in(call: libc::c_long, arguments: &[u64]) -> Option<Activity> {
    let is_negative = |index: usize| arguments.get(index).is_some_and(|it| (*it as i32) < 0);
    let is_blocked = match call {
        libc::SYS_futex if *arguments.get(3)? != 0 => return Some(Activity::TimedWait),
        libc::SYS_futex | libc::SYS_wait4 | libc::SYS_waitid | libc::SYS_read => true,
        libc::SYS_ppoll => *arguments.get(2)? == 0,
        libc::SYS_epoll_pwait => is_negative(3),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_epoll_wait => is_negative(3),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_poll => is_negative(2),
        _ => false,
    };
    is_blocked.then_some(Activity::Blocked)
}

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
fn activity_in(_call: i64, _arguments: &[u64]) -> Option<Activity> {
    None
}
