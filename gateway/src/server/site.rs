//! What every request shares.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::extract::FromRef;
use axum::http::HeaderName;
use axum::http::uri::Authority;
use url::Url;

use super::{Admission, Rates};
use crate::database::Database;
use crate::failure::{Failure, Result};
use crate::signin::Mailer;

pub struct Site {
    pub database: Database,
    /// Through the `balance_signin` login. Without it no one can sign in, and MCP takes only keys.
    pub signin: Option<Database>,
    pub mailer: Option<Mailer>,
    pub origins: Origins,
    pub admission: Admission,
    /// The header in which a proxy passes on the client's address.
    pub address_header: Option<HeaderName>,
    /// Hosts whose client metadata documents may be fetched from a private address.
    pub private_client_hosts: Vec<String>,
    pub serves_mcp: bool,
}

impl Site {
    /// The pages alone, for a person who is signed in already.
    pub fn pages(database: Database, address: SocketAddr) -> Self {
        Self {
            admission: Admission::new(Rates::USUAL, database.connections()),
            database,
            signin: None,
            mailer: None,
            origins: Origins::new(address, None),
            address_header: None,
            private_client_hosts: Vec::new(),
            serves_mcp: false,
        }
    }

    pub fn signin(&self) -> Result<&Database> {
        self.signin.as_ref().ok_or_else(|| {
            let hint = "Run `balance open`, or give `balance serve` a BALANCE_SIGNIN_URL.";
            Failure::new("not_found", "This gateway signs no one in.", hint)
        })
    }
}

impl FromRef<Arc<Site>> for Database {
    fn from_ref(site: &Arc<Site>) -> Self {
        site.database.clone()
    }
}

/// The names that the gateway answers to, each as `scheme://host[:port]`.
pub struct Origins {
    public: Option<Arc<str>>,
    /// The listening address, then `localhost`.
    direct: [Arc<str>; 2],
}

impl Origins {
    pub fn new(mut address: SocketAddr, public_url: Option<&Url>) -> Self {
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        let direct = [address.to_string(), format!("localhost:{}", address.port())];
        Self {
            public: public_url.map(|url| url.origin().ascii_serialization().into()),
            direct: direct.map(|name| format!("http://{}", name.trim_end_matches(":80")).into()),
        }
    }

    /// For links that leave the gateway, which must not depend on anything in a request.
    pub fn main(&self) -> &Arc<str> {
        self.public.as_ref().unwrap_or(&self.direct[0])
    }

    /// The origin that a request with this `Host` is for, or `None` if it is for someone else.
    pub fn of_host(&self, host: &str) -> Option<&Arc<str>> {
        let host: Authority = host.parse().ok()?;
        let names_it = |origin: &&Arc<str>| {
            let rest = origin.split_once("://").and_then(|(_, name)| {
                let (name, rest) = name.split_at_checked(host.host().len())?;
                name.eq_ignore_ascii_case(host.host()).then_some(rest)
            });
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
        };
        let named = self.public.iter().chain(&self.direct).find(names_it);
        let named = named.or(["127.0.0.1", "[::1]"].contains(&host.host()).then(|| self.main()))?;
        Some(self.public.as_ref().unwrap_or(named))
    }

    pub fn includes(&self, origin: &str) -> bool {
        self.public.iter().chain(&self.direct).any(|own| own.eq_ignore_ascii_case(origin))
    }

    /// What tokens are bound to. It is the same however a client spells the gateway's address.
    pub fn resource(&self) -> String {
        format!("{}/mcp", self.main())
    }

    pub fn is_resource(&self, named: &str) -> bool {
        Url::parse(named).is_ok_and(|url| {
            let origin = url.origin().ascii_serialization();
            self.public.as_deref().map_or(self.includes(&origin), |public| public == origin)
                && ["/", "/mcp", "/mcp/"].contains(&&url[url::Position::BeforePath..])
        })
    }
}
