//! Confines a program to one folder, with no network. A pull request decides what Helm and Kustomize
//! are asked to read, and no search of their inputs finds every way to ask.

use std::path::Path;

#[cfg_attr(
    not(target_os = "linux"),
    expect(dead_code, reason = "only Linux confines")
)]
pub struct Allowed<'a> {
    /// What may be run.
    pub programs: Vec<&'a Path>,
    /// What may be read.
    pub folder: &'a Path,
    /// An empty folder that may be written to.
    pub scratch: Option<&'a Path>,
}

/// Runs `work` on a thread whose child processes can do only what is `allowed`, and open no socket.
/// `None` if this system cannot enforce that.
#[cfg(target_os = "linux")]
pub fn confined<T: Send>(allowed: &Allowed<'_>, work: impl FnOnce() -> T + Send) -> Option<T> {
    // Both limits hold for one thread and for all that it starts, and cannot be lifted again.
    let confine_and_work = || {
        linux::limit_files(allowed)?;
        linux::forbid_sockets()?;
        Some(work())
    };
    std::thread::scope(|scope| scope.spawn(confine_and_work).join().ok()?)
}

#[cfg(not(target_os = "linux"))]
pub fn confined<T: Send>(_: &Allowed<'_>, _: impl FnOnce() -> T + Send) -> Option<T> {
    None
}

#[cfg(target_os = "linux")]
mod linux {
    use std::env::consts::ARCH;
    use std::path::Path;

    use itertools::Itertools;
    use landlock::{
        ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus,
        path_beneath_rules,
    };
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

    /// What a Go program needs if it is linked with the C library. Their folders hold other files
    /// too, so only these are allowed.
    const LIBRARIES: [&str; 8] = [
        "ld-linux-x86-64.so.2",
        "ld-linux-aarch64.so.1",
        "ld-musl-x86_64.so.1",
        "ld-musl-aarch64.so.1",
        "libc.so.6",
        "libdl.so.2",
        "libpthread.so.0",
        "libresolv.so.2",
    ];
    /// Helm's date functions read the time zones.
    const SYSTEM_FILES: [&str; 2] = ["/etc/ld.so.cache", "/usr/share/zoneinfo"];

    /// Landlock needs Linux 5.13.
    pub fn limit_files(allowed: &crate::sandbox::Allowed<'_>) -> Option<()> {
        let of_architecture = format!("/lib/{ARCH}-linux-gnu");
        let libraries = ["/lib", "/lib64", "/usr/lib", &of_architecture]
            .into_iter()
            .cartesian_product(LIBRARIES)
            .map(|(folder, library)| Path::new(folder).join(library));
        let (read, write) = (AccessFs::ReadFile, AccessFs::WriteFile);
        let rules = path_beneath_rules(
            libraries.chain(allowed.programs.iter().map(|program| program.to_path_buf())),
            read | AccessFs::Execute,
        )
        .chain(path_beneath_rules(
            [allowed.folder],
            read | AccessFs::ReadDir,
        ))
        .chain(path_beneath_rules(
            allowed.scratch,
            AccessFs::from_write(ABI::V3) | read | AccessFs::ReadDir,
        ))
        .chain(path_beneath_rules(SYSTEM_FILES, read))
        .chain(path_beneath_rules(["/dev/null"], read | write));
        let status = Ruleset::default()
            .handle_access(AccessFs::from_all(ABI::V3))
            .and_then(Ruleset::create)
            .and_then(|ruleset| ruleset.add_rules(rules))
            .and_then(|ruleset| ruleset.restrict_self())
            .ok()?;
        (status.ruleset != RulesetStatus::NotEnforced).then_some(())
    }

    /// Landlock's own limit on the network needs Linux 6.7, and lets DNS through.
    pub fn forbid_sockets() -> Option<()> {
        let calls = [libc::SYS_socket, libc::SYS_io_uring_setup];
        let filter = SeccompFilter::new(
            calls.map(|call| (call as _, Vec::new())).into(),
            SeccompAction::Allow,
            SeccompAction::Errno(libc::EACCES.unsigned_abs()),
            ARCH.try_into().ok()?,
        );
        seccompiler::apply_filter(&BpfProgram::try_from(filter.ok()?).ok()?).ok()
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::fs;
    use std::net::{TcpListener, UdpSocket};

    use super::*;

    #[test]
    #[ignore = "needs Linux with Landlock"]
    fn only_the_folder_can_be_read_and_no_socket_opened() {
        let [inside, outside] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let [staged, private] = [&inside, &outside].map(|folder| folder.path().join("file"));
        let attempts = || {
            [
                fs::read(&staged).is_ok(),
                fs::read(&private).is_ok(),
                fs::write(&staged, "").is_ok(),
                TcpListener::bind("127.0.0.1:0").is_ok(),
                UdpSocket::bind("127.0.0.1:0").is_ok(),
            ]
        };
        let allowed = Allowed {
            programs: Vec::new(),
            folder: inside.path(),
            scratch: None,
        };
        fs::write(&staged, "").and(fs::write(&private, "")).unwrap();
        assert_eq!(
            confined(&allowed, attempts),
            Some([true, false, false, false, false])
        );
        assert_eq!(attempts(), [true; 5]);
    }
}
