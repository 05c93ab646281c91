//! How much each credential, address and tenant may ask of one gateway.
//!
//! What is remembered here only rations requests. The database checks the key on every call.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::counter::Counter;
use super::refusal::Limit;
use super::{Refusal, buffered};
use crate::database::{Database, Identity};
use crate::failure::{Failure, Result};

const MOST_KNOWN_KEYS: usize = 20_000;
/// How long a request waits for one of its tenant's others to end.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const SLOW_LANE_PAUSE: Duration = Duration::from_millis(20);
const SLOW_LANE_WAIT: Duration = Duration::from_secs(1);

/// Each is for a minute, with zero for no limit.
#[derive(Clone, Copy)]
pub struct Rates {
    pub calls: u32,
    pub attempts: u32,
}

impl Rates {
    pub const USUAL: Self = Self { calls: 200, attempts: 20 };
}

#[derive(PartialEq, Eq, Hash)]
enum Tenant {
    Person(String),
    Book(i64),
}

/// Whose a key is, and the shares that its requests count against.
pub struct Known {
    pub identity: Identity,
    shares: Vec<Arc<Semaphore>>,
}

pub struct Admission {
    calls: Counter<i64>,
    attempts: Counter<IpAddr>,
    slow_lane: Semaphore,
    known: Mutex<HashMap<[u8; 32], Arc<Known>>>,
    shares: Mutex<HashMap<Tenant, Weak<Semaphore>>>,
    share: usize,
}

impl Admission {
    pub fn new(rates: Rates, connections: usize) -> Self {
        Self {
            calls: Counter::new(rates.calls),
            attempts: Counter::new(rates.attempts),
            slow_lane: Semaphore::new(1),
            known: Mutex::default(),
            shares: Mutex::default(),
            share: (connections * 3 / 4).max(1),
        }
    }

    /// Counts a failure, or a request that anyone may make and that stores or sends something.
    pub fn count_attempt(&self, address: IpAddr) -> Result<(), Refusal> {
        self.add_attempts(address, 1)
    }

    fn add_attempts(&self, address: IpAddr, count: u32) -> Result<(), Refusal> {
        self.attempts.add(subscriber(address), count, Instant::now()).map_err(|wait| {
            let message = "Too many sign-ins or failed attempts came from this address.";
            Refusal::too_many(Limit::Attempts, message, wait)
        })
    }

    /// Runs the check of a secret. Once an address has failed too often, its checks take turns in
    /// one slow lane, so that those who share it and hold a good secret are not locked out.
    pub async fn check<T>(
        &self,
        address: IpAddr,
        check: impl Future<Output = Result<T>>,
    ) -> Result<Result<T>, Refusal> {
        let Err(refusal) = self.add_attempts(address, 0) else { return Ok(check.await) };
        let Ok(_turn) = timeout(SLOW_LANE_WAIT, self.slow_lane.acquire()).await else {
            return Err(refusal);
        };
        sleep(SLOW_LANE_PAUSE).await;
        check.await.map(Ok).or(Err(refusal))
    }

    /// `check`, counting a failure.
    pub async fn attempt<T>(
        &self,
        address: IpAddr,
        check: impl Future<Output = Result<T>>,
    ) -> Result<T, Refusal> {
        let outcome = self.check(address, check).await?.map_err(Refusal::from);
        if outcome.as_ref().is_err_and(|refusal| refusal.status.is_client_error()) {
            self.count_attempt(address)?;
        }
        outcome
    }

    /// `None` for a key that the database refuses.
    pub async fn identify(
        &self,
        database: &Database,
        key: &str,
        address: IpAddr,
    ) -> Result<Option<Arc<Known>>, Refusal> {
        let digest = Sha256::digest(key).into();
        if let Some(known) = locked(&self.known).get(&digest) {
            return Ok(Some(known.clone()));
        }
        let identity = match self.check(address, database.whoami(key)).await? {
            Err(failure) if failure.is_unauthenticated() => return Ok(None),
            other => other?,
        };
        let (mut known, mut shares) = (locked(&self.known), locked(&self.shares));
        if known.len() >= MOST_KNOWN_KEYS {
            known.clear();
            shares.retain(|_, share| share.strong_count() > 0);
        }
        // Both, since a person can make more books and a book can have more people.
        let tenants =
            [Some(Tenant::Person(identity.person.clone())), identity.book.map(Tenant::Book)];
        let share_of = |tenant| {
            let kept = shares.entry(tenant).or_default();
            let share = kept.upgrade().unwrap_or_else(|| Arc::new(Semaphore::new(self.share)));
            *kept = Arc::downgrade(&share);
            share
        };
        let shares = tenants.into_iter().flatten().map(share_of).collect();
        Ok(Some(known.entry(digest).or_insert(Arc::new(Known { identity, shares })).clone()))
    }

    pub fn forget(&self, key: &str) {
        locked(&self.known).remove(&Sha256::digest(key)[..]);
    }

    /// Counts a call, waits for the tenant's turn, and only then reads the body and answers.
    pub async fn admit(
        &self,
        known: Arc<Known>,
        request: Request,
        largest_body: usize,
        next: Next,
    ) -> Result<Response, Refusal> {
        self.calls.add(known.identity.credential, 1, Instant::now()).map_err(|wait| {
            let message =
                format!("This credential has made {} calls in a minute.", self.calls.limit);
            Refusal::too_many(Limit::Calls, message, wait)
        })?;
        let mut turns = Vec::new();
        for share in &known.shares {
            turns.push(timeout(LONGEST_WAIT, share.clone().acquire_owned()).await.map_err(
                |_| {
                    let message = "This person's or book's other calls are still running.";
                    Refusal::too_many(Limit::Connections, message, Duration::from_secs(4))
                },
            )?);
        }
        let request = buffered(request, largest_body).await?;
        // In a task of its own, since a query runs on when its client hangs up.
        let answering = tokio::spawn(async move {
            let _turns = turns;
            next.run(request).await
        });
        Ok(answering.await.map_err(Failure::internal)?)
    }
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// With IPv6, one subscriber has a whole /64.
fn subscriber(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        other => other,
    }
}
