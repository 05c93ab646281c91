//! The caller's identity. It lives in the backend's memory, because any login can set a GUC.

use std::cell::RefCell;
use std::rc::Rc;

use balance_core::{Code, Result};

use super::{BookId, Credential, CredentialId, PersonId, Right, Standing};
use crate::pg::{Cache, Local, Table, Until, export, session, text_enum};

#[derive(Clone)]
struct Acting {
    credential: Rc<Credential>,
    /// The one book that the call works in, once it is known.
    book: Option<BookId>,
}

thread_local! {
    static ACTING: RefCell<Option<Acting>> = const { RefCell::new(None) };
    static AUTHENTICATED: Local<Option<CredentialId>> = const { Local::new(Until::TransactionEnds) };
    static BINDINGS: Cache<session::Login, CredentialId> = const { Cache::new() };
    static CREDENTIALS: Cache<CredentialId, Rc<Credential>> = const { Cache::new() };
}

/// Runs `work` as the credential, within `book` if given, then restores the identity it found.
pub fn acting<T>(credential: &Rc<Credential>, book: Option<BookId>, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Acting>);
    impl Drop for Restore {
        fn drop(&mut self) {
            ACTING.set(self.0.take());
        }
    }
    let _restore = Restore(ACTING.replace(Some(Acting { credential: credential.clone(), book })));
    work()
}

pub(super) fn bound_credential() -> Option<CredentialId> {
    let login = session::login();
    let read = || {
        let binding = Table::read(c"binding").find(c"binding_pkey", &[&login]);
        let (_, credential, name): (session::Login, _, String) = binding?;
        (name == session::login_name()).then_some(credential)
    };
    BINDINGS.with(|cached| cached.get(login, read))
}

/// An application's credential is checked again on each call, so that revoking it holds at once.
pub fn caller() -> Result<Rc<Credential>> {
    if let Some(acting) = ACTING.with_borrow(Clone::clone) {
        return Ok(acting.credential);
    }
    let id = AUTHENTICATED.with(|id| id.with(|id| *id)).or_else(bound_credential).ok_or_else(|| {
        Code::Unauthenticated.error(
            "No key is in use.",
            "Call balance.authenticate(key) in this transaction, or have a DBA call balance.bind_role.",
        )
    })?;
    let read = || Some(Rc::new(Credential::with_id(id)));
    let credential = CREDENTIALS.with(|cached| cached.get(id, read)).expect("it was read");
    credential.check_may_use_sql().map(|()| credential)
}

export!(authenticate(key));
fn authenticate(key: Option<String>) -> Result<()> {
    let set = |new| AUTHENTICATED.with(|id| id.with(|id| *id = new));
    set(None);
    let credential = Credential::of_key(key.as_deref())?;
    credential.check_may_use_sql()?;
    set(credential.id);
    Ok(())
}

export!(books_with(needed));
fn books_with(needed: Right) -> Result<Vec<BookId>> {
    let Ok(caller) = caller() else { return Ok(Vec::new()) };
    let standings = match ACTING.with_borrow(|acting| acting.as_ref()?.book) {
        Some(book) => Standing::of(&caller, book).into_iter().collect(),
        None => Standing::all(&caller),
    };
    let allowed = standings.into_iter().filter(|standing| standing.permit(&caller, needed).is_ok());
    Ok(allowed.map(|standing| standing.book.id).collect())
}

text_enum!(Deed { Act = "act", Approve = "approve", Manage = "manage", CreateBook = "create_book" });

export!(person_who(may));
fn person_who(may: Deed) -> Result<Option<PersonId>> {
    let allowed = |caller: &Rc<Credential>| match may {
        Deed::Act => true,
        Deed::Approve => caller.check_is_person().is_ok(),
        Deed::Manage => caller.check_may_manage().is_ok(),
        Deed::CreateBook => caller.check_may_create_book().is_ok(),
    };
    Ok(caller().ok().filter(allowed).map(|caller| caller.person))
}

export!(current_credential());
fn current_credential() -> Result<Option<CredentialId>> {
    Ok(caller().ok().and_then(|caller| caller.id))
}
