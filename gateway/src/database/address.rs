//! A database URL, and how the connection to it is secured.

use std::net::IpAddr;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::describe;
use crate::failure::{Failure, Result};

pub struct Address {
    pub config: Config,
    pub tls: MakeRustlsConnect,
}

impl Address {
    /// Unlike libpq, this always verifies a certificate, and insists on TLS beyond this machine
    /// unless the URL says `sslmode=disable`: keys travel over the connection.
    pub fn parse(url: &str) -> Result<Self> {
        let (url, root_file) = take_libpq_options(url);
        let mut config: Config = url.parse().map_err(|error| {
            Failure::invalid(
                format!("The database URL is not valid: {}.", describe(&error)),
                "Write it as postgresql://LOGIN:PASSWORD@HOST:PORT/DATABASE.",
            )
        })?;
        if config.get_ssl_mode() == SslMode::Prefer {
            config.ssl_mode(match is_local(&config) && root_file.is_none() {
                true => SslMode::Disable,
                false => SslMode::Require,
            });
        }
        if config.get_application_name().is_none() {
            config.application_name("balance");
        }
        let tls = match config.get_ssl_mode() {
            SslMode::Disable => trusting(RootCertStore::empty())?,
            _ => tls_settings(root_file.as_deref())?,
        };
        Ok(Self { config, tls: MakeRustlsConnect::new(tls) })
    }
}

/// Trusts the authorities in a file, or else the system's.
pub fn tls_settings(root_file: Option<&str>) -> Result<ClientConfig> {
    trusting(trusted_roots(root_file)?)
}

fn trusting(roots: RootCertStore) -> Result<ClientConfig> {
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds anywhere")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let settings =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    Ok(settings.map_err(Failure::internal)?.with_root_certificates(roots).with_no_client_auth())
}

/// Takes out `sslrootcert` and the verifying modes, which tokio-postgres does not parse.
fn take_libpq_options(url: &str) -> (String, Option<String>) {
    let Some((base, query)) = url.rsplit_once('?') else {
        return (url.to_owned(), None);
    };
    let mut root_file = None;
    let mut kept = Vec::new();
    for option in query.split('&') {
        match option.split_once('=') {
            Some(("sslrootcert", file)) => {
                root_file = Some(percent_decode_str(file).decode_utf8_lossy().into_owned());
            }
            Some(("sslmode", "verify-ca" | "verify-full")) => kept.push("sslmode=require"),
            _ => kept.push(option),
        }
    }
    (format!("{base}?{}", kept.join("&")), root_file)
}

fn is_local(config: &Config) -> bool {
    let is_local_host = |host: &Host| match host {
        Host::Unix(_) => true,
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        }
    };
    config.get_hosts().iter().all(is_local_host)
        && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

fn trusted_roots(file: Option<&str>) -> Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    let Some(file) = file.filter(|file| *file != "system") else {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        return Ok(roots);
    };
    if let Ok(certificates) = CertificateDer::pem_file_iter(file) {
        roots.add_parsable_certificates(certificates.flatten());
    }
    match roots.is_empty() {
        true => Err(Failure::invalid(
            format!("No certificate can be read from {file}."),
            "Point sslrootcert at the PEM file of the authority that signed the server's.",
        )),
        false => Ok(roots),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_goes_without_tls_unasked() {
        for (url, mode) in [
            ("postgresql://app@localhost/books", SslMode::Disable),
            ("postgresql://app@[::1]/books", SslMode::Disable),
            ("postgresql://app@%2Frun%2Fpg/books", SslMode::Disable),
            ("host=db.example.com user=app", SslMode::Require),
            ("postgresql://db.example.com?sslmode=prefer", SslMode::Require),
            ("postgresql://db.example.com?sslmode=disable", SslMode::Disable),
            ("postgresql://localhost?sslmode=verify-full", SslMode::Require),
            ("postgresql://localhost?sslrootcert=system", SslMode::Require),
            ("postgresql://localhost?hostaddr=192.0.2.1", SslMode::Require),
        ] {
            let address = Address::parse(url).unwrap();
            assert_eq!(address.config.get_ssl_mode(), mode, "{url}");
        }
    }
}
