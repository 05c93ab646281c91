//! Who has a role in a book, and the book's two switches for assistants.

use balance_core::text::quoted;
use balance_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use super::people::normal_email;
use super::{BookChoice, BookId, PersonId, Right, Role, Standing, email_of, person_with};
use crate::call::Call;
use crate::pg::{session, sql, text_enum};
use crate::tool::Action;

#[derive(Serialize)]
pub struct Member {
    email: String,
    role: Option<Role>,
}

fn set_role(book: BookId, person: PersonId, role: Option<Role>) -> Result<()> {
    let other_owner = "SELECT EXISTS (SELECT FROM balance.member WHERE book_id = $1 AND person_id <> $2 AND role = 'owner')";
    if role != Some(Role::Owner) && !sql(other_owner, &[&book, &person]).one::<bool>() {
        return Err(Error::invalid(
            "That would leave the book without an owner.",
            "Make someone else an owner first.",
        ));
    }
    if role.is_none() {
        // Or they would work again if the person came back. First, while an owner who leaves may.
        let revoke = "UPDATE balance.credential SET revoked_at = $3 WHERE book_id = $1 AND person_id = $2 AND revoked_at IS NULL";
        sql(revoke, &[&book, &person, &session::now()]).run();
    }
    let change = match role {
        Some(_) => {
            "INSERT INTO balance.member VALUES ($1, $2, $3) ON CONFLICT (book_id, person_id) DO UPDATE SET role = $3"
        }
        None => "UPDATE balance.member SET role = $3 WHERE book_id = $1 AND person_id = $2",
    };
    sql(change, &[&book, &person, &role]).run();
    Ok(())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AddMember {
    book: Option<BookChoice>,
    email: String,
    role: Role,
}

impl Action for AddMember {
    const NAME: &str = "add_member";
    type Answer = Member;

    fn run(self, call: &Call) -> Result<Member> {
        call.in_book(self.book.as_ref(), Right::Manage, |book| {
            set_role(book.id, person_with(&self.email)?, Some(self.role))?;
            Ok(Member { email: normal_email(&self.email)?, role: Some(self.role) })
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RemoveMember {
    book: Option<BookChoice>,
    email: String,
}

impl Action for RemoveMember {
    const NAME: &str = "remove_member";
    type Answer = Member;

    fn run(self, call: &Call) -> Result<Member> {
        let email = normal_email(&self.email)?;
        let standing = Standing::choose(&call.caller, self.book.as_ref())?;
        // Whoever was added may leave. An owner goes the usual way, which keeps one in the book.
        if standing.role < Role::Owner && email == email_of(call.caller.person) {
            call.caller.check_may_manage()?;
            call.note(|event| event.book = Some(standing.book.id));
            return set_role(standing.book.id, call.caller.person, None)
                .map(|()| Member { email, role: None });
        }
        call.in_book(self.book.as_ref(), Right::Manage, |book| {
            let member = "SELECT id FROM balance.member JOIN balance.person ON id = person_id
                          WHERE book_id = $1 AND email = $2 AND role IS NOT NULL";
            let person = sql(member, &[&book.id, &email]).optional().ok_or_else(|| {
                Code::NotFound.error(
                    format!("{} is not a member.", quoted(&email)),
                    "balance member list shows who is.",
                )
            })?;
            set_role(book.id, person, None)?;
            Ok(Member { email, role: None })
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListMembers {
    book: Option<BookChoice>,
}

#[derive(Serialize)]
pub struct Members {
    members: Vec<Member>,
}

impl Action for ListMembers {
    const NAME: &str = "list_members";
    const OUTCOME: &str = "ok";
    type Answer = Members;

    fn run(self, call: &Call) -> Result<Members> {
        call.in_book(self.book.as_ref(), Right::Read, |book| {
            let members =
                "SELECT email, role FROM balance.member JOIN balance.person ON id = person_id
                           WHERE book_id = $1 AND role IS NOT NULL ORDER BY email";
            let members = sql(members, &[&book.id]).all().into_iter();
            Ok(Members { members: members.map(|(email, role)| Member { email, role }).collect() })
        })
    }
}

text_enum!(Level { Off = "off", Read = "read", Write = "write" });

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetAccess {
    book: Option<BookChoice>,
    assistant: Level,
}

#[derive(Serialize)]
pub struct Switches {
    book: String,
    assistant: Level,
}

impl Action for SetAccess {
    const NAME: &str = "set_access";
    type Answer = Switches;

    fn run(self, call: &Call) -> Result<Switches> {
        call.in_book(self.book.as_ref(), Right::Manage, |book| {
            sql(
                "UPDATE balance.book SET assistant_access = $2, assistant_writes = $3 WHERE id = $1",
                &[&book.id, &(self.assistant >= Level::Read), &(self.assistant == Level::Write)],
            )
            .run();
            Ok(Switches { book: book.name.clone(), assistant: self.assistant })
        })
    }
}
