//! The one path of every tool call: authenticate, authorise, run, audit.

use std::cell::RefCell;
use std::rc::Rc;

use balance_core::text::one_line;
use balance_core::{Code, Error, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::access::{self, BookChoice, Credential, Kind, Right, Standing, identity};
use crate::audit::Event;
use crate::ledger::Book;
use crate::pg::{self, Jsonb, export, text_enum};
use crate::tool::{Actor, Handler};
use crate::{catalogue, proposals};

text_enum!(
    /// What a person said when the MCP client asked them. No tool argument can set it.
    Answer { Accept = "accept", Decline = "decline" }
);

pub struct Call {
    pub caller: Rc<Credential>,
    pub answer: Option<Answer>,
    /// What the MCP client may ask the person, when the call fails for want of approval.
    pub question: RefCell<Option<String>>,
    event: RefCell<Event>,
}

#[derive(Clone, Copy, PartialEq)]
enum Door {
    Tools,
    Mcp,
    Management,
}

impl Call {
    fn new(caller: Credential, answer: Option<Answer>) -> Call {
        Call {
            caller: Rc::new(caller),
            answer,
            question: RefCell::default(),
            event: RefCell::default(),
        }
    }

    /// Adds to the call's audit event.
    pub fn note(&self, note: impl FnOnce(&mut Event)) {
        note(&mut self.event.borrow_mut());
    }

    /// Runs `work` in one book, which is then all that the policies let it see.
    pub fn in_book<T>(
        &self,
        choice: Option<&BookChoice>,
        right: Right,
        work: impl FnOnce(&Book) -> Result<T>,
    ) -> Result<T> {
        let id = Standing::choose(&self.caller, choice)?.book.id;
        self.note(|event| event.book = Some(id));
        identity::acting(&self.caller, Some(id), || match right {
            Right::Read => pg::with_one_snapshot(|| work(&Book::open(id, right)?)),
            _ => work(&Book::open_in_turn(id, right)?),
        })
    }

    /// Runs the call so that a failure undoes its work, and audits it either way.
    fn perform(&self, door: Door, name: &str, arguments: Option<Jsonb>) -> Result<Value> {
        let attempt = || match identity::acting(&self.caller, None, || {
            self.dispatch(door, name, arguments)
        }) {
            // These close a proposal, which has to last. They have undone anything else themselves.
            Err(error) if matches!(error.code, Code::Denied | Code::StalePreview) => Ok(Err(error)),
            other => other.map(Ok),
        };
        let outcome = pg::subtransaction(attempt).flatten();
        let audited =
            outcome.as_ref().map_or_else(|error| error.code.name(), |(outcome, _)| outcome);
        self.event.take().record(&self.caller, name, audited);
        outcome.map(|(_, result)| result)
    }

    fn dispatch(
        &self,
        door: Door,
        name: &str,
        arguments: Option<Jsonb>,
    ) -> Result<(&'static str, Value)> {
        self.caller.check_live()?;
        if door == Door::Mcp && self.caller.kind != Kind::Assistant {
            return Err(Code::Unauthenticated.error(
                format!(
                    "MCP takes only assistant keys, and this one is of kind {}.",
                    self.caller.kind
                ),
                "Make one with balance key create.",
            ));
        }
        let mut arguments = match arguments.map(|arguments| arguments.parse()).transpose()? {
            None | Some(Value::Null) => json!({}),
            Some(object @ Value::Object(_)) => object,
            Some(_) => {
                return Err(Error::invalid(
                    "The arguments are not a JSON object.",
                    "Pass one, such as {}.",
                ));
            }
        };
        let act =
            |actor: &Actor, arguments: &Value| Ok((actor.outcome, (actor.run)(self, arguments)?));
        if door == Door::Management {
            self.caller.check_is_person()?;
            return act(catalogue::find_management(name)?, &arguments);
        }
        let tool = catalogue::find(name)?;
        catalogue::check_offered(tool, &self.caller)?;
        match &tool.handler {
            Handler::Action(actor) => act(actor, &arguments),
            Handler::Read(read) => {
                let choice = take_book(&mut arguments)?;
                self.in_book(choice.as_ref(), Right::Read, |book| {
                    Ok(("ok", read(self, book, &arguments)?))
                })
            }
            Handler::Write(writer) => {
                let choice = take_book(&mut arguments)?;
                let preview = |book: &Book| {
                    Ok(("preview", proposals::preview(self, book, tool.name, writer, &arguments)?))
                };
                self.in_book(choice.as_ref(), writer.right, preview)
            }
        }
    }
}

fn take_book(arguments: &mut Value) -> Result<Option<BookChoice>> {
    let given =
        arguments.as_object_mut().and_then(|fields| fields.remove("book")).unwrap_or_default();
    Option::deserialize(given)
        .map_err(|error| Error::invalid(format!("book: {error}."), "list_books shows both."))
}

pub fn envelope(outcome: Result<Value>, question: Option<String>) -> Jsonb {
    Jsonb::of(&match (outcome, question) {
        (Ok(result), _) => json!({"ok": true, "result": result}),
        (Err(error), None) => json!({"ok": false, "error": error}),
        (Err(Error { code, message, hint }), Some(question)) => {
            json!({"ok": false, "error": {"code": code, "message": message, "hint": hint, "question": question}})
        }
    })
}

fn serve(
    door: Door,
    caller: Result<Credential>,
    name: Option<String>,
    arguments: Option<Jsonb>,
    answer: Option<Answer>,
) -> Result<Jsonb> {
    let call = match caller {
        Ok(caller) => Call::new(caller, answer),
        Err(error) => return Ok(envelope(Err(error), None)),
    };
    let outcome = call.perform(door, name.as_deref().unwrap_or_default(), arguments);
    Ok(envelope(outcome, call.question.take().filter(|_| door == Door::Mcp)))
}

export!(call(key, tool, args));
fn call(key: Option<String>, tool: Option<String>, args: Option<Jsonb>) -> Result<Jsonb> {
    serve(Door::Tools, Credential::of_key(key.as_deref()), tool, args, None)
}

export!(mcp_call(key, tool, args, answer));
fn mcp_call(
    key: Option<String>,
    tool: Option<String>,
    args: Option<Jsonb>,
    answer: Option<Answer>,
) -> Result<Jsonb> {
    serve(Door::Mcp, Credential::of_key(key.as_deref()), tool, args, answer)
}

export!(manage(key, action, args));
fn manage(key: Option<String>, action: Option<String>, args: Option<Jsonb>) -> Result<Jsonb> {
    serve(Door::Management, Credential::of_key(key.as_deref()), action, args, None)
}

export!(manage_as(email, action, args));
fn manage_as(email: String, action: Option<String>, args: Option<Jsonb>) -> Result<Jsonb> {
    serve(
        Door::Management,
        access::person_known_as(&email).map(Credential::on_behalf_of),
        action,
        args,
        None,
    )
}

export!(administer(email, action, args));
fn administer(email: String, action: String, args: Option<Jsonb>) -> Result<Jsonb> {
    let call = Call::new(Credential::on_behalf_of(access::person_known_as(&email)?), None);
    Ok(Jsonb::of(&call.perform(Door::Management, &action, args)?))
}

export!(whoami(key));
fn whoami(key: Option<String>) -> Result<Jsonb> {
    let describe = |caller: Credential| {
        caller.check_live()?;
        let Credential { id, kind, scope, approval, book, person, tools, expires_at, .. } = caller;
        let person = access::email_of(person);
        let resource =
            key.as_deref().and_then(access::Token::find).and_then(|token| token.resource);
        Ok(json!({
            "credential": id, "kind": kind, "scope": scope, "approval": approval, "person": person,
            "book": book, "tools": tools, "expires_at": expires_at, "resource": resource,
        }))
    };
    Ok(envelope(Credential::of_key(key.as_deref()).and_then(describe), None))
}

export!(record_failure(key, tool, code, message));
fn record_failure(
    key: Option<String>,
    tool: String,
    code: String,
    message: Option<String>,
) -> Result<()> {
    // A client may add failures under its own key, and nothing that looks like a success.
    if code != "timeout" && Code::ALL.iter().all(|known| known.name() != code) {
        return Err(Error::invalid(
            "That is not an error code.",
            "Pass timeout, or a code that a tool can answer.",
        ));
    }
    if let Ok(caller) = Credential::of_key(key.as_deref()) {
        let summary = message.map(|message| one_line(&message, 200));
        Event { summary, ..Event::default() }.record(&caller, &tool, &code);
    }
    Ok(())
}
