//! What the operating system knows about a process's descendants and their ports.

use std::net::SocketAddr;
use std::process::Command;

pub(super) use self::table::{any_alive, groups, has_port};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Signal {
    Terminate,
    Kill,
}

#[cfg(unix)]
pub(super) fn own_group(command: &mut Command) {
    std::os::unix::process::CommandExt::process_group(command, 0);
}

#[cfg(not(unix))]
pub(super) fn own_group(_: &mut Command) {}

#[cfg(unix)]
fn pid(group: u32) -> Option<rustix::process::Pid> {
    // To `kill`, group 1 means every process.
    rustix::process::Pid::from_raw(i32::try_from(group).ok().filter(|id| *id > 1)?)
}

#[cfg(unix)]
pub(super) fn signal(groups: &[u32], signal: Signal) {
    let signal = match signal {
        Signal::Terminate => rustix::process::Signal::TERM,
        Signal::Kill => rustix::process::Signal::KILL,
    };
    for group in groups.iter().copied().filter_map(pid) {
        let _ = rustix::process::kill_process_group(group, signal);
    }
}

#[cfg(not(unix))]
pub(super) fn signal(_: &[u32], _: Signal) {}

#[cfg(unix)]
pub(super) fn exists(process: u32) -> bool {
    pid(process).is_some_and(|process| rustix::process::test_kill_process(process).is_ok())
}

#[cfg(not(unix))]
pub(super) fn exists(_: u32) -> bool {
    true
}

/// The loopback addresses on which the group or its descendants listen, lowest port first.
pub(super) fn listeners(group: u32) -> Vec<SocketAddr> {
    let mut found = Vec::new();
    for bound in table::bound(group) {
        let ip = bound.ip().to_canonical();
        if ip.is_loopback() {
            found.push(SocketAddr::new(ip, bound.port()));
        } else if ip.is_unspecified() {
            found.push((std::net::Ipv4Addr::LOCALHOST, bound.port()).into());
            found.extend(
                ip.is_ipv6()
                    .then(|| SocketAddr::from((std::net::Ipv6Addr::LOCALHOST, bound.port()))),
            );
        }
    }
    found.sort_by_key(|address| (address.port(), address.ip()));
    found.dedup();
    found
}

#[cfg(target_os = "linux")]
mod table {
    use std::collections::HashSet;
    use std::fs;
    use std::net::{IpAddr, SocketAddr};

    struct Entry {
        id: u32,
        parent: u32,
        group: u32,
    }

    /// Every process but the zombies, which nothing may ever reap in a container.
    fn processes() -> Vec<Entry> {
        let entry = |name: &str| {
            let id = name.parse().ok()?;
            let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
            let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
            let zombie = fields.next()? == "Z";
            let (parent, group) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
            // The main thread shows as a zombie while the others still hold the sockets.
            let threads: u32 = fields.nth(14)?.parse().ok()?;
            (!zombie || threads > 1).then_some(Entry { id, parent, group })
        };
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        entries.filter_map(|found| entry(found.file_name().to_str()?)).collect()
    }

    /// The members of a group, and their descendants that have left it.
    fn family(group: u32) -> Vec<Entry> {
        let (mut family, mut others): (Vec<_>, Vec<_>) =
            processes().into_iter().partition(|entry| entry.group == group);
        let mut next = 0;
        while let Some(parent) = family.get(next).map(|entry| entry.id) {
            family.extend(others.extract_if(.., |entry| entry.parent == parent));
            next += 1;
        }
        family
    }

    /// The group, and each group that one of its descendants leads.
    pub fn groups(group: u32) -> Vec<u32> {
        let leaders =
            family(group).into_iter().filter(|entry| entry.id == entry.group && entry.id != group);
        leaders.map(|entry| entry.group).chain([group]).collect()
    }

    pub fn any_alive(groups: &[u32]) -> bool {
        processes().iter().any(|entry| groups.contains(&entry.group))
    }

    pub fn bound(group: u32) -> Vec<SocketAddr> {
        bound_by(family(group).iter().map(|entry| entry.id))
    }

    pub fn has_port(process: u32, port: u16) -> bool {
        bound_by([process].into_iter()).iter().any(|address| address.port() == port)
    }

    fn bound_by(processes: impl Iterator<Item = u32>) -> Vec<SocketAddr> {
        let open: HashSet<_> = processes
            .flat_map(|id| fs::read_dir(format!("/proc/{id}/fd")).into_iter().flatten().flatten())
            .filter_map(|descriptor| fs::read_link(descriptor.path()).ok())
            .map(|link| link.into_os_string())
            .collect();
        let tables = ["/proc/net/tcp", "/proc/net/tcp6"]
            .map(|file| fs::read_to_string(file).unwrap_or_default());
        let listening = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [_, local, _, "0A", _, _, _, _, _, inode, ..]
                if open.contains(std::ffi::OsStr::new(&format!("socket:[{inode}]"))) =>
            {
                address(local)
            }
            _ => None,
        };
        tables.iter().flat_map(|table| table.lines()).filter_map(listening).collect()
    }

    /// The kernel prints an address as 32-bit words in the machine's byte order.
    fn address(text: &str) -> Option<SocketAddr> {
        let (words, port) = text.split_once(':')?;
        let mut bytes = Vec::new();
        for start in (0..words.len()).step_by(8) {
            bytes.extend(u32::from_str_radix(words.get(start..start + 8)?, 16).ok()?.to_ne_bytes());
        }
        let ip = <[u8; 4]>::try_from(&bytes[..])
            .map(IpAddr::from)
            .or_else(|_| <[u8; 16]>::try_from(&bytes[..]).map(IpAddr::from));
        Some(SocketAddr::new(ip.ok()?, u16::from_str_radix(port, 16).ok()?))
    }
}

#[cfg(not(target_os = "linux"))]
mod table {
    use std::net::SocketAddr;
    use std::process::Command;

    pub fn groups(group: u32) -> Vec<u32> {
        vec![group]
    }

    #[cfg(unix)]
    pub fn any_alive(groups: &[u32]) -> bool {
        let mut groups = groups.iter().copied().filter_map(super::pid);
        groups.any(|group| rustix::process::test_kill_process_group(group).is_ok())
    }

    #[cfg(not(unix))]
    pub fn any_alive(_: &[u32]) -> bool {
        false
    }

    pub fn bound(group: u32) -> Vec<SocketAddr> {
        listed("-g", group)
    }

    pub fn has_port(process: u32, port: u16) -> bool {
        listed("-p", process).iter().any(|address| address.port() == port)
    }

    fn listed(flag: &str, id: u32) -> Vec<SocketAddr> {
        let arguments = ["-nP", "-a", "-iTCP", "-sTCP:LISTEN", "-Fn", flag, &id.to_string()];
        let Ok(output) = Command::new("lsof").args(arguments).output() else { return Vec::new() };
        let address = |line: &str| line.strip_prefix('n')?.replace('*', "[::]").parse().ok();
        String::from_utf8_lossy(&output.stdout).lines().filter_map(address).collect()
    }
}
