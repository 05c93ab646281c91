//! OAuth clients: registered here, or described by a metadata document that the gateway fetched.

use balance_core::redirect::{self, Redirect};
use balance_core::text::{check_length, one_line};
use balance_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use super::{DAY, after, new_secret, sweep};
use crate::access::hash;
use crate::pg::{Bytes, session, sql};

const MOST_REDIRECTS: usize = 20;
/// Anyone may register, so a client that no one consents to is not kept.
const UNUSED_LIFETIME: i64 = 30 * DAY;

pub struct Client {
    pub name: String,
    redirect_uris: Vec<String>,
    secret_hash: Option<Bytes>,
}

impl Client {
    pub fn with_id(id: &str) -> Result<Client> {
        let find =
            "SELECT name, redirect_uris, secret_hash FROM balance.oauth_client WHERE id = $1";
        let (name, redirect_uris, secret_hash) = sql(find, &[&id]).optional().ok_or_else(|| {
            let hint = "Remove this server from the assistant's settings and add it again.";
            Code::InvalidClient.error("The client is not registered here.", hint)
        })?;
        Ok(Client { name, redirect_uris, secret_hash })
    }

    pub fn redirect<'a>(&self, uri: &'a str) -> Result<Redirect<'a>> {
        let is_registered = |asked: &Redirect| {
            let mut registered = self.redirect_uris.iter().filter_map(|uri| Redirect::parse(uri));
            registered.any(|registered| registered == *asked)
        };
        Redirect::parse(uri).filter(is_registered).ok_or_else(|| {
            let hint = "It must send one of its registered addresses, letter for letter.";
            Code::InvalidClient.error("The client did not register that redirect_uri.", hint)
        })
    }
}

/// How a client names itself at the token and revocation endpoints.
#[derive(Deserialize)]
pub struct Claim {
    pub client_id: String,
    client_secret: Option<String>,
}

impl Claim {
    pub fn check(&self) -> Result<Client> {
        let client = Client::with_id(&self.client_id)?;
        if client.secret_hash.is_some()
            && client.secret_hash != self.client_secret.as_deref().map(hash)
        {
            let hint = "Send the one that registration returned.";
            return Err(Code::InvalidClient.error("The client's secret is missing or wrong.", hint));
        }
        Ok(client)
    }
}

#[derive(Deserialize)]
pub struct Register {
    /// The address of its metadata document, which is then its id.
    document: Option<String>,
    client_name: Option<String>,
    redirect_uris: Vec<String>,
    #[serde(default)]
    confidential: bool,
}

#[derive(Serialize)]
pub struct Registered {
    client_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    client_secret: Option<String>,
    client_name: String,
    redirect_uris: Vec<String>,
}

pub fn register(client: Register) -> Result<Registered> {
    let Register { document, client_name, mut redirect_uris, confidential } = client;
    // Some clients list an address for each way they can run, so one usable address is enough.
    redirect_uris.retain(|uri| Redirect::parse(uri).is_some());
    if !(1..=MOST_REDIRECTS).contains(&redirect_uris.len()) {
        return Err(Error::invalid(
            format!("redirect_uris must hold 1 to {MOST_REDIRECTS} usable addresses."),
            "Use https, or http on localhost, 127.0.0.1 or [::1], without a fragment.",
        ));
    }
    let client_id = document.unwrap_or_else(|| hex::encode(session::random_bytes::<16>()));
    check_length("client's id", &client_id, redirect::LONGEST)?;
    let client_name = Some(one_line(client_name.unwrap_or_default().trim(), 100));
    let client_name =
        client_name.filter(|name| !name.is_empty()).unwrap_or("Unnamed client".into());
    let (client_secret, secret_hash) = confidential.then(new_secret).unzip();
    sweep();
    sql(
        "INSERT INTO balance.oauth_client VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (id) DO UPDATE SET name = $2, redirect_uris = $3",
        &[&client_id, &client_name, &redirect_uris, &secret_hash, &after(UNUSED_LIFETIME)],
    )
    .run();
    Ok(Registered { client_id, client_secret, client_name, redirect_uris })
}

#[derive(Deserialize)]
pub struct Find {
    client_id: String,
    redirect_uri: String,
}

#[derive(Serialize)]
pub struct Described {
    name: String,
    redirect_host: String,
    on_loopback: bool,
}

/// What the person is told of a client, if it may be answered at that address.
pub fn find(Find { client_id, redirect_uri }: Find) -> Result<Described> {
    let client = Client::with_id(&client_id)?;
    let redirect = client.redirect(&redirect_uri)?;
    let (redirect_host, on_loopback) = (redirect.host.to_owned(), redirect.is_loopback());
    Ok(Described { name: client.name, redirect_host, on_loopback })
}
