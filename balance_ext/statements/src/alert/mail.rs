//! The messages of an `.eml` or mbox file, as plain text.

use jiff::civil::Date;
use mail_parser::decoders::html::html_to_text;
use mail_parser::{Encoding, MessageParser, PartType};
use sha2::{Digest, Sha256};

use crate::{Context, Problem};

const MAX_MESSAGES: usize = 10_000;
/// Also bounds the nesting of forwarded messages, which are dropped recursively.
const MAX_PARTS: usize = 50;

#[derive(Default)]
pub struct Message {
    pub line: u32,
    pub id: Option<String>,
    /// The day in the sender's time zone, and the instant.
    pub sent: Option<(Date, i64)>,
    pub subject: String,
    pub body: String,
}

impl Message {
    /// The same for each copy of a message. One that is sent again can have a new Message-ID.
    pub fn identity(&self) -> Option<String> {
        let Some((_, instant)) = self.sent else {
            return self.id.clone();
        };
        let digest = Sha256::digest(Vec::from_iter(self.body.split_whitespace()).join(" "));
        let text: String = digest[..8].iter().map(|byte| format!("{byte:02x}")).collect();
        Some(format!("{instant}-{text}"))
    }
}

pub fn is_mail(head: &str) -> bool {
    let lines = head
        .lines()
        .skip(usize::from(head.starts_with("From ")))
        .take_while(|line| !line.trim().is_empty());
    let mut names = Vec::new();
    for line in lines.filter(|line| !line.starts_with([' ', '\t'])) {
        match line.split_once(':') {
            Some((name, _))
                if name
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)) =>
            {
                names.push(name.to_ascii_lowercase())
            }
            _ => return false,
        }
    }
    let has = |wanted: &[&str]| names.iter().any(|name| wanted.contains(&name.as_str()));
    has(&["subject", "message-id", "mime-version", "received"])
        && has(&["from", "date", "to", "return-path"])
        && (names.len() > 10 || head.contains("\n\n") || head.contains("\n\r\n"))
}

pub fn messages(text: &str, context: &Context) -> Result<Vec<Message>, Problem> {
    let text = text.trim_start();
    let mut starts = vec![0];
    if text.starts_with("From ") {
        for (at, _) in text.match_indices("\nFrom ") {
            let head = &text[at + 1..text.floor_char_boundary(at + 16_384)];
            if head.lines().nth(1).is_some_and(|line| line.contains(':')) && is_mail(head) {
                starts.push(at + 1);
            }
            context.step(at);
            if starts.len() > MAX_MESSAGES {
                return Err(Problem::too_large(format!("{MAX_MESSAGES} messages")));
            }
        }
    }
    starts.push(text.len());
    let (mut messages, mut line) = (Vec::new(), 1);
    for range in starts.windows(2) {
        (context.keep_going)();
        let raw = &text[range[0]..range[1]];
        let without_envelope = if raw.starts_with("From ") {
            raw.split_once('\n').map_or("", |(_, rest)| rest)
        } else {
            raw
        };
        if raw.to_ascii_lowercase().matches("content-type").count() > MAX_PARTS {
            return Err(Problem::too_large(format!("{MAX_PARTS} parts in one message")));
        }
        let parsed = MessageParser::default()
            .parse(without_envelope)
            .ok_or_else(|| Problem::at_line(line, "the message cannot be read"))?;
        let forwarded: Vec<_> = parsed.parts.iter().filter_map(|part| part.message()).collect();
        if forwarded.is_empty() {
            messages.push(plain(&parsed, line));
        }
        messages.extend(forwarded.into_iter().map(|message| plain(message, line)));
        line += raw.matches('\n').count() as u32;
    }
    Ok(messages)
}

fn plain(message: &mail_parser::Message, line: u32) -> Message {
    let text = |part: &mail_parser::MessagePart| {
        // The file is already text, so a part's charset applies only under a transfer encoding.
        let raw = message.raw_message.get(part.offset_body as usize..part.offset_end as usize);
        let raw = raw
            .filter(|_| part.encoding == Encoding::None)
            .and_then(|raw| str::from_utf8(raw).ok());
        match &part.body {
            PartType::Text(text) => raw.unwrap_or(text).to_owned(),
            PartType::Html(html) => from_html(raw.unwrap_or(html)),
            _ => String::new(),
        }
    };
    // The plain part can be no more than "View this message in a browser".
    let bodies = message.text_bodies().chain(message.html_bodies()).map(text);
    let has_amount = |body: &String| {
        !super::mentions::find(crate::text::start(body, super::MAX_TEXT)).is_empty()
    };
    let bodies: Vec<String> = bodies.take(4).collect();
    let sent = message.date().and_then(|sent| {
        Some((
            Date::new(sent.year as i16, sent.month as i8, sent.day as i8).ok()?,
            sent.to_timestamp(),
        ))
    });
    Message {
        line,
        id: message.message_id().and_then(crate::text::present),
        sent,
        subject: crate::text::tidy(message.subject().unwrap_or("")),
        body: bodies
            .iter()
            .find(|body| has_amount(body))
            .or(bodies.first())
            .cloned()
            .unwrap_or_default(),
    }
}

/// Keeps cells and blocks on lines of their own.
pub fn from_html(html: &str) -> String {
    let mut html = crate::text::start(html, 500_000).to_owned();
    for tag in ["</td", "</TD", "</th", "</div", "</DIV", "</h1", "</h2", "</h3", "</li"] {
        html = html.replace(tag, &format!("<br>{tag}"));
    }
    html_to_text(&html)
}
