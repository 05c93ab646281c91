//! Every refusal: the rule that was broken, what is wrong, and what to do.

use serde::Serialize;

pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! codes {
    ($($variant:ident $name:literal $sqlstate:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
        pub enum Code { $(#[serde(rename = $name)] $variant,)* }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Code::$variant => $name,)* }
            }

            /// A standard SQLSTATE where one fits, else a `B` subclass of the fitting class.
            pub fn sqlstate(self) -> &'static str {
                match self { $(Code::$variant => $sqlstate,)* }
            }
        }
    };
}

codes! {
    Unauthenticated "unauthenticated" "28000",
    Forbidden "forbidden" "42501",
    AssistantAccessOff "assistant_access_off" "42B01",
    ApprovalRequired "approval_required" "42B02",
    Denied "denied" "42B03",
    UnknownTool "unknown_tool" "42B04",
    InsufficientScope "insufficient_scope" "42B05",
    InvalidClient "invalid_client" "28B01",
    InvalidGrant "invalid_grant" "28B02",
    NotFound "not_found" "P0002",
    InvalidArgument "invalid_argument" "22023",
    Ambiguous "ambiguous" "22B01",
    UnreadableFile "unreadable_file" "22B02",
    Unbalanced "unbalanced" "23B01",
    PeriodLocked "period_locked" "23B02",
    AlreadyReversed "already_reversed" "23B03",
    InsufficientFunds "insufficient_funds" "23B04",
    IdempotencyConflict "idempotency_conflict" "23B05",
    Immutable "immutable" "23B06",
    HoldClosed "hold_closed" "23B07",
    AccountArchived "account_archived" "23B08",
    AlreadyExists "already_exists" "23505",
    InUse "in_use" "23503",
    TooLarge "too_large" "54000",
    StalePreview "stale_preview" "55B01",
    OpenWork "open_work" "55B02",
    VersionMismatch "version_mismatch" "55B03",
    Busy "busy" "55P03",
    OutOfResources "out_of_resources" "53000",
    Internal "internal" "XX000",
}

impl Code {
    pub fn error(self, message: impl Into<String>, hint: impl Into<String>) -> Error {
        Error { code: self, message: message.into(), hint: hint.into() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub hint: String,
}

impl Error {
    pub fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Error {
        Code::InvalidArgument.error(message, hint)
    }

    /// Says which part of a larger input the error is about.
    pub fn within(mut self, place: impl std::fmt::Display) -> Error {
        self.message = format!("{place}: {}", self.message);
        self
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} {}", self.message, self.hint)
    }
}

impl std::error::Error for Error {}
