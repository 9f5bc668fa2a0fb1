//! A Helm repository and a git repository on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Dir;

/// It serves until the tests end.
pub struct Server {
    pub url: String,
    connections: Arc<AtomicUsize>,
}

impl Server {
    fn start(scheme: &str, serve: impl Fn(TcpStream) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("{scheme}://{}", listener.local_addr().unwrap());
        let connections = Arc::new(AtomicUsize::new(0));
        let counted = connections.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                counted.fetch_add(1, Ordering::SeqCst);
                serve(stream);
            }
        });
        Self { url, connections }
    }

    /// Serves the files in `folder` over HTTP.
    pub fn of_files(folder: &Dir) -> Self {
        let folder = folder.path.clone();
        Self::start("http", move |mut stream| {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let path = head.first().and_then(|request| request.split(' ').nth(1));
            let file = folder.join(path.unwrap_or_default().trim_start_matches('/'));
            let (status, body) = match std::fs::read(file) {
                Ok(body) => ("200 OK", body),
                Err(_) => ("404 Not Found", Vec::new()),
            };
            let length = body.len();
            let head = format!(
                "HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n"
            );
            // Helm may hang up on an error before it has read all of it.
            let _ = stream.write_all(&[head.as_bytes(), &body].concat());
        })
    }

    /// Serves the repositories in `folder` over git's own protocol.
    pub fn of_repositories(folder: &Dir) -> Self {
        let folder = folder.path.clone();
        Self::start("git", move |stream| {
            std::process::Command::new("git")
                .args(["daemon", "--inetd", "--export-all", "--informative-errors"])
                .arg(format!("--base-path={}", folder.display()))
                .stdin(OwnedFd::from(stream.try_clone().unwrap()))
                .stdout(OwnedFd::from(stream))
                .status()
                .unwrap();
        })
    }

    pub fn connections(&self) -> usize {
        self.connections.load(Ordering::SeqCst)
    }
}
