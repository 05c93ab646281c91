//! Counts events by key, a minute at a time.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const WINDOW: Duration = Duration::from_secs(60);

pub struct Counter<K> {
    /// Zero for no limit.
    pub limit: u32,
    windows: Mutex<HashMap<K, (Instant, u32)>>,
}

impl<K: Eq + Hash> Counter<K> {
    pub fn new(limit: u32) -> Self {
        Self { limit, windows: Mutex::default() }
    }

    /// Adds to the key's count, or says how long to wait if that has reached the limit.
    pub fn add(&self, key: K, events: u32, now: Instant) -> Result<(), Duration> {
        if self.limit == 0 {
            return Ok(());
        }
        let mut windows = self.windows.lock().unwrap_or_else(PoisonError::into_inner);
        if windows.len() == windows.capacity() {
            windows.retain(|_, (end, _)| *end > now);
            let live = windows.len();
            windows.reserve(live);
        }
        let (end, count) = windows.entry(key).or_insert((now, 0));
        if *end <= now || *count == 0 {
            (*end, *count) = (now + WINDOW, 0);
        }
        if *count >= self.limit {
            return Err(*end - now);
        }
        *count += events;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_at_its_limit_waits_for_the_rest_of_its_minute() {
        let (counter, start) = (Counter::new(2), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        assert_eq!(counter.add("a", 1, at(0)), Ok(()));
        assert_eq!(counter.add("a", 1, at(10)), Ok(()));
        assert_eq!(counter.add("a", 0, at(45)), Err(Duration::from_secs(15)));
        assert_eq!(counter.add("b", 1, at(45)), Ok(()));
        assert_eq!(counter.add("a", 1, at(60)), Ok(()));
    }

    #[test]
    fn ended_minutes_are_forgotten() {
        let (counter, start) = (Counter::new(1), Instant::now());
        for key in 0..10_000 {
            counter.add(key, 1, start + Duration::from_secs(key)).unwrap();
        }
        assert!(counter.windows.lock().unwrap().capacity() < 500);
    }
}
