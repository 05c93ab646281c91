//! Fetching a client ID metadata document, from an address that a stranger chose.

use std::error::Error;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::{Request, StatusCode, header};
use http_body_util::{BodyExt, Limited};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpStream, lookup_host};
use tokio_rustls::TlsConnector;
use url::{Position, Url};

use crate::database::tls_settings;
use crate::failure::{Failure, Result};

const LARGEST: usize = 32 << 10;
const TIMEOUT: Duration = Duration::from_secs(5);

/// The host that publishes a client, if its id is a document's address.
pub fn publisher(client_id: &str) -> Option<String> {
    Some(Url::parse(client_id).ok()?.host_str()?.to_owned())
}

pub async fn fetch(client_id: &str, private_hosts: &[String]) -> Result<Bytes> {
    let url =
        Url::parse(client_id).ok().filter(|url| is_plain(url, client_id)).ok_or_else(|| {
            let hint =
                "It must be https with a path, and without a login, a fragment or dot segments.";
            Failure::invalid("The client_id is not the address of a metadata document.", hint)
        })?;
    let cause = match tokio::time::timeout(TIMEOUT, get(&url, private_hosts)).await {
        Ok(Ok(document)) => return Ok(document),
        Ok(Err(cause)) => cause.to_string(),
        Err(_) => "it took too long".to_owned(),
    };
    // To the log only, or the page would tell which names exist inside the network.
    tracing::warn!(host = url.host_str(), cause, "a client's metadata document was not fetched");
    Err(Failure::invalid(
        "The client's metadata document could not be fetched.",
        "It must be on a public address, at most 32 KiB, and served without a redirect. \
         The gateway's log has the cause.",
    ))
}

fn is_plain(url: &Url, written: &str) -> bool {
    let has_login = !url.username().is_empty() || url.password().is_some();
    let is_normal = written.ends_with(&url[Position::BeforePath..])
        && !written.contains("/../")
        && !written.contains("/./");
    url.scheme() == "https"
        && url.path() != "/"
        && url.fragment().is_none()
        && !has_login
        && is_normal
}

/// It connects to the very addresses that it checked, follows no redirect and uses no proxy.
async fn get(url: &Url, private_hosts: &[String]) -> Result<Bytes, Box<dyn Error + Send + Sync>> {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let addresses: Vec<SocketAddr> =
        lookup_host((host, url.port().unwrap_or(443))).await?.collect();
    let may_be_private = private_hosts.iter().any(|named| named.eq_ignore_ascii_case(host));
    if !may_be_private && !addresses.iter().all(|address| is_public(address.ip())) {
        return Err("its address is private, and --private-client-host does not name it".into());
    }
    let stream = TcpStream::connect(&addresses[..]).await?;
    let tls = TlsConnector::from(Arc::new(tls_settings(None)?));
    let stream = tls.connect(host.to_owned().try_into()?, stream).await?;
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    let request = Request::get(&url[Position::BeforePath..])
        .header(header::HOST, &url[Position::BeforeHost..Position::AfterPort])
        .header(header::ACCEPT, "application/json")
        .header(header::USER_AGENT, concat!("balance/", env!("CARGO_PKG_VERSION")));
    let response = sender.send_request(request.body(Body::empty())?).await?;
    if response.status() != StatusCode::OK {
        return Err(format!("the answer was {}", response.status()).into());
    }
    Ok(Limited::new(response.into_body(), LARGEST).collect().await?.to_bytes())
}

/// Outside IANA's special-purpose ranges, and those that wrap an IPv4 address.
fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => !matches!(
            address.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..=127, ..]
                | [169, 254, ..]
                | [172, 16..=31, ..]
                | [192, 0, 0 | 2, _]
                | [192, 88, 99, _]
                | [192, 168, ..]
                | [198, 18 | 19, ..]
                | [198, 51, 100, _]
                | [203, 0, 113, _]
        ),
        IpAddr::V6(address) => match address.segments() {
            [0x2001, 0..0x200 | 0xdb8, ..] | [0x2002, ..] | [0x3fff, 0..0x1000, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_addresses_on_the_open_internet_are_public() {
        let private = "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.2 169.254.1.1 172.31.0.1 192.0.0.8 \
            192.168.1.1 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::ffff:10.0.0.1 ::10.0.0.1 \
            64:ff9b::a00:1 2001::1 2001:db8::1 2002:a00:1:: fc00::1 fe80::1 ff02::1";
        let public = "11.0.0.1 100.128.0.1 172.32.0.1 ::ffff:11.0.0.1 2001:200::1 2a00::1";
        for (addresses, expected) in [(private, false), (public, true)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }

    #[test]
    fn a_documents_address_is_plain_https_with_a_path() {
        for (address, expected) in [
            ("https://example.com/client.json", true),
            ("https://example.com:8443/client?version=2", true),
            ("http://example.com/client.json", false),
            ("https://example.com", false),
            ("https://name@example.com/client.json", false),
            ("https://example.com/client.json#part", false),
            ("https://example.com/a/../client.json", false),
        ] {
            assert_eq!(is_plain(&address.parse().unwrap(), address), expected, "{address}");
        }
    }
}
