//! Turns a file's bytes into the text that the extension reads.
#![forbid(unsafe_code)]

mod workbook;

pub use workbook::is_workbook;

/// The largest file that is read, in bytes.
pub const MAX_BYTES: usize = 32 * 1024 * 1024;

/// Why a file gave no text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// `unreadable_file` or `too_large`.
    pub code: &'static str,
    pub message: String,
    pub hint: String,
}

impl Problem {
    fn unreadable(message: impl Into<String>) -> Self {
        Self {
            code: "unreadable_file",
            message: message.into(),
            hint: "Download the transactions from the bank as CSV, XLSX, OFX, QFX, CAMT, MT940 or QIF.".into(),
        }
    }

    pub fn too_large(limit: String) -> Self {
        Self {
            code: "too_large",
            message: format!("The file is over the limit of {limit}."),
            hint: "Download shorter periods and import them one by one.".into(),
        }
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} {}", self.message, self.hint)
    }
}

impl std::error::Error for Problem {}

/// The file as text without NUL. A workbook becomes CSV.
pub fn to_text(bytes: &[u8]) -> Result<String, Problem> {
    if bytes.len() > MAX_BYTES {
        return Err(Problem::too_large(format!("{} MB", MAX_BYTES >> 20)));
    }
    if bytes.trim_ascii_start().starts_with(b"%PDF-") {
        return Err(Problem::unreadable(
            "The file is a PDF, whose figures cannot be read reliably.",
        ));
    }
    if is_workbook(bytes) {
        // The workbook reader can panic on a damaged file.
        return std::panic::catch_unwind(|| workbook::to_csv(bytes))
            .unwrap_or_else(|panic| Err(workbook::damaged(panic)));
    }
    Ok(decode(bytes).replace('\0', ""))
}

fn decode(bytes: &[u8]) -> String {
    let mut detector = chardetng::EncodingDetector::new(chardetng::Iso2022JpDetection::Deny);
    // Detection is slow, and needs only a sample from where the plain ASCII ends.
    let end = bytes.len().min(encoding_rs::Encoding::ascii_valid_up_to(bytes) + 256 * 1024);
    detector.feed(&bytes[..end], end == bytes.len());
    detector.guess(None, chardetng::Utf8Detection::Allow).decode(bytes).0.into_owned()
}
