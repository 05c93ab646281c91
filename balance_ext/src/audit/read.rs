//! Reading the audit log.

use balance_core::{Date, Period, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::access::CredentialId;
use crate::ledger::Book;
use crate::page::{Limit, read_cursor};
use crate::pg::{FromRow, Jsonb, Row, Timestamp, sql};
use crate::tool::Read;

/// Who did what, and when: each call of a tool or SQL function with its outcome, approver and what
/// it touched, newest first.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadAuditLog {
    /// A write is its own tool's preview, then a `confirm` with outcome applied.
    tool: Option<String>,
    /// applied (a change), ok (a read), preview, an error code, or error for any failure.
    outcome: Option<String>,
    from: Option<Date>,
    to: Option<Date>,
    limit: Option<u32>,
    cursor: Option<String>,
}

#[derive(Serialize)]
pub struct Events {
    total: i64,
    events: Vec<ShownEvent>,
    next_cursor: Option<String>,
}

#[derive(Serialize)]
struct ShownEvent {
    /// An audit row's id, or an entry's if it is its own event.
    #[serde(skip)]
    row: (Option<i64>, Option<i64>),
    at: Timestamp,
    credential: Option<CredentialId>,
    person: Option<String>,
    tool: String,
    outcome: String,
    approved_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    summary: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    touched: Option<Value>,
}

impl FromRow for ShownEvent {
    fn from_row(columns: &mut Row) -> ShownEvent {
        let (row, at, credential, person, tool, outcome, approved_by, summary) = columns.read();
        let mut json = || columns.take::<Option<Jsonb>>().and_then(|stored| stored.parse().ok());
        let (arguments, touched) = (json(), json());
        ShownEvent {
            row,
            at,
            credential,
            person,
            tool,
            outcome,
            approved_by,
            summary,
            arguments,
            touched,
        }
    }
}

/// Rows without a book are the reader's own calls that named none, as the policy sees to.
macro_rules! events {
    ($query:literal) => {
        concat!(
            "WITH calls AS NOT MATERIALIZED (
                 SELECT * FROM balance.audit
                 WHERE ($2 IS NULL OR tool = $2)
                     AND ($3 IS NULL OR outcome = $3 OR $3 = 'error' AND outcome NOT IN ('ok', 'preview', 'applied'))
                     AND ($4 IS NULL OR at >= $4::timestamp AT TIME ZONE $6)
                     AND ($5 IS NULL OR at < ($5 + 1)::timestamp AT TIME ZONE $6)
             ), posts AS NOT MATERIALIZED (
                 SELECT id, created_at, credential_id, via FROM balance.entries
                 WHERE $11 AND book_id = $1 AND via IS NOT NULL AND ($2 IS NULL OR via = $2) AND ($3 IS NULL OR $3 = 'applied')
                     AND ($4 IS NULL OR created_at >= $4::timestamp AT TIME ZONE $6)
                     AND ($5 IS NULL OR created_at < ($5 + 1)::timestamp AT TIME ZONE $6)
             ) ",
            $query
        )
    };
}

impl Read for ReadAuditLog {
    const NAME: &str = "read_audit_log";
    const PAGED: &[&str] = &["events"];
    type Answer = Events;

    fn read(self, book: &Book) -> Result<Events> {
        Period::new(self.from, self.to)?;
        let limit = Limit::new(self.limit)?;
        let (mut call, mut post) =
            read_cursor(self.cursor.as_deref())?.unwrap_or((i64::MAX, i64::MAX));
        let ReadAuditLog { tool, outcome, from, to, .. } = &self;
        let posted = book.sql_entry_count();
        let values: [&dyn crate::pg::ToSql; 11] = [
            &book.id,
            tool,
            outcome,
            from,
            to,
            &book.time_zone,
            &book.caller.person,
            &{ call },
            &{ post },
            &limit.fetch(),
            &(posted > 0),
        ];
        let count = |query| sql(query, &values).replanned().one::<i64>();
        let takes_every_post = tool.is_none()
            && from.or(*to).is_none()
            && outcome.as_deref().is_none_or(|outcome| outcome == "applied");
        let posted =
            if takes_every_post { posted } else { count(events!("SELECT count(*) FROM posts")) };
        let called = count(events!(
            "SELECT (SELECT count(*) FROM calls WHERE book_id = $1)
                 + (SELECT count(*) FROM calls WHERE book_id IS NULL AND person_id = $7)"
        ));
        let calls = events!(
            "SELECT id, NULL::bigint, at, credential_id, (SELECT email FROM balance.person p WHERE p.id = person_id),
                 tool, outcome, approved_by, summary, arguments, touched
             FROM ((SELECT * FROM calls WHERE book_id = $1 AND id < $8 ORDER BY id DESC LIMIT $10) UNION ALL
                   (SELECT * FROM calls WHERE book_id IS NULL AND person_id = $7 AND id < $8 ORDER BY id DESC LIMIT $10)) call
             ORDER BY id LIMIT 2 * $10"
        );
        let posts = events!(
            "SELECT NULL::bigint, id, created_at, credential_id,
                 (SELECT email FROM balance.credential c JOIN balance.person p ON p.id = person_id WHERE c.id = credential_id),
                 via, 'applied', NULL, NULL, NULL::jsonb, jsonb_build_object('entries', jsonb_build_array(id))
             FROM (SELECT * FROM posts WHERE id < $9 ORDER BY id DESC LIMIT $10) post ORDER BY id"
        );
        // Each source is taken strictly in its id order, so that the cursor skips and repeats nothing.
        let [mut calls, mut posts] =
            [calls, posts].map(|query| sql(query, &values).replanned().all::<ShownEvent>());
        // Later pages take nothing newer than this one could, from either source.
        call = calls.last().and_then(|event| event.row.0).map_or(0, |id| id + 1);
        post = posts.last().and_then(|event| event.row.1).map_or(0, |id| id + 1);
        let newest = || {
            let time = |events: &[ShownEvent]| events.last().map(|event| event.at);
            if time(&calls) >= time(&posts) { calls.pop() } else { posts.pop() }
        };
        let mut events: Vec<_> = std::iter::from_fn(newest).take(limit.fetch() as usize).collect();
        let more = limit.cut(&mut events).is_some();
        for event in &events {
            (call, post) = (event.row.0.unwrap_or(call), event.row.1.unwrap_or(post));
        }
        Ok(Events {
            total: called + posted,
            events,
            next_cursor: more.then(|| format!("{call}/{post}")),
        })
    }
}
