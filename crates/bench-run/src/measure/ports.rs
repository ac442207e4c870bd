//! The `{port}` of each server.

use std::collections::HashMap;
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// Below those that the kernel gives to clients, so that no load tool takes one before its server does.
const PORTS: Range<u16> = 16_384..32_768;

#[derive(Default)]
pub struct Ports(Mutex<HashMap<String, u16>>);

impl Ports {
    pub fn of(&self, server: &str) -> u16 {
        let known = self
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get(server)
            .copied();
        known.unwrap_or_else(|| self.renew(server))
    }

    /// A port that was just in use may be refused to a second start.
    pub fn renew(&self, server: &str) -> u16 {
        let mut given = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // From a random place, so that two runners seldom meet.
        let start = getrandom::u32().expect("Linux gives random bytes") as usize % PORTS.len();
        let is_free = |port: &u16| {
            !given.values().any(|taken| taken == port)
                && TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok()
        };
        let port = PORTS
            .cycle()
            .skip(start)
            .take(PORTS.len())
            .find(is_free)
            .unwrap_or(PORTS.start);
        given.insert(server.into(), port);
        port
    }
}
