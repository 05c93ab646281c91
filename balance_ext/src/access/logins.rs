//! Database logins: binding one to an app key, and keeping gateways off the wrong ones.

use balance_core::text::quoted;
use balance_core::{Code, Result};

use super::{Credential, identity};
use crate::audit::Event;
use crate::pg::session::{Login, RoleName};
use crate::pg::{export, sql};

fn login_named(name: &RoleName) -> Result<Login> {
    sql("SELECT oid::regrole FROM pg_roles WHERE rolname = $1::text::name", &[&name.0])
        .optional()
        .ok_or_else(|| {
            Code::NotFound
                .error(format!("There is no role {}.", quoted(&name.0)), "Create the login first.")
        })
}

fn audit(credential: &Credential, function: &str, login: &RoleName) {
    let summary = Some(format!("The login {}", quoted(&login.0)));
    Event { book: credential.book, summary, ..Event::default() }
        .record(credential, function, "applied");
}

export!(bind_role(login, key));
fn bind_role(login: RoleName, key: String) -> Result<()> {
    let credential = Credential::of_key(Some(&key))?;
    credential.check_may_use_sql()?;
    sql(
        "INSERT INTO balance.binding VALUES ($1, $2, $3) ON CONFLICT (login) DO UPDATE SET credential_id = $2, login_name = $3",
        &[&login_named(&login)?, &credential.id, &login.0],
    )
    .run();
    audit(&credential, "bind_role", &login);
    Ok(())
}

export!(unbind_role(login));
fn unbind_role(login: RoleName) -> Result<()> {
    let unbind = "DELETE FROM balance.binding WHERE login_name = $1 OR login = to_regrole(quote_ident($1)) RETURNING credential_id";
    for id in sql(unbind, &[&login.0]).all() {
        audit(&Credential::with_id(id), "unbind_role", &login);
    }
    Ok(())
}

export!(check_login());
fn check_login() -> Result<()> {
    let exempt = "SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = session_user";
    let fault = if sql(exempt, &[]).one() {
        "bypasses row-level security"
    } else if identity::bound_credential().is_some() {
        "is bound to an app key"
    } else {
        return check_keys_are_not_logged();
    };
    Err(Code::Forbidden.error(
        format!("A gateway must not serve through this login, which {fault}."),
        "Give it a login of its own: CREATE ROLE gateway LOGIN; GRANT balance_client TO gateway.",
    ))
}

/// Keys travel as parameters, which the server can be set to log.
pub fn check_keys_are_not_logged() -> Result<()> {
    let logging = "SELECT quote_ident(session_user) WHERE current_setting('log_parameter_max_length_on_error') <> '0'
        OR current_setting('log_parameter_max_length') <> '0' AND (current_setting('log_statement') = 'all'
            OR current_setting('log_min_duration_statement') <> '-1' OR current_setting('log_min_duration_sample') <> '-1'
            OR current_setting('log_transaction_sample_rate') <> '0')";
    let Some(login) = sql(logging, &[]).optional::<String>() else { return Ok(()) };
    Err(Code::Forbidden.error(
        "The server would write keys to its log, since it logs this login's parameters.",
        format!(
            "As a superuser: ALTER ROLE {login} SET log_parameter_max_length = 0; \
             ALTER ROLE {login} SET log_parameter_max_length_on_error = 0."
        ),
    ))
}
