//! The payee and memo within a `:86:` field.

/// The width at which SWIFT wraps, even within a word.
const LINE_WIDTH: usize = 65;
/// The width of a German subfield.
const SUBFIELD_WIDTH: usize = 27;

pub fn split(text: &str) -> (String, String) {
    let joined = text.replace('\n', "");
    numbered(&joined)
        .or_else(|| coded(&joined))
        .unwrap_or_else(|| (String::new(), unwrap(text.lines(), LINE_WIDTH)))
}

fn unwrap<'a>(pieces: impl Iterator<Item = &'a str>, width: usize) -> String {
    pieces
        .flat_map(|piece| [piece, if piece.chars().count() == width { "" } else { " " }])
        .collect()
}

/// German and Polish banks: `166?00GUTSCHRIFT?20memo?32name`.
fn numbered(text: &str) -> Option<(String, String)> {
    let rest = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let separator = rest.chars().next().filter(|letter| "?~^<>".contains(*letter))?;
    let subfields = |wanted: fn(u8) -> bool| {
        let numbered = rest
            .split(separator)
            .filter_map(|part| Some((part.get(..2)?.parse().ok()?, part.get(2..)?)));
        unwrap(numbered.filter(|(number, _)| wanted(*number)).map(|(_, text)| text), SUBFIELD_WIDTH)
    };
    let memo = subfields(|number| matches!(number, 20..=29 | 60..=63));
    // SEPA puts references before the text that the payer wrote.
    let memo = memo.split_once("SVWZ+").map_or(memo.as_str(), |(_, purpose)| purpose);
    let memo = if memo.trim().is_empty() { subfields(|number| number == 0) } else { memo.into() };
    Some((subfields(|number| matches!(number, 32 | 33)), memo))
}

/// Dutch banks: `/NAME/name/REMI/memo/`, or `/CNTP/account/bic/name/city/`.
fn coded(text: &str) -> Option<(String, String)> {
    const CODES: [&str; 19] = [
        "NAME", "REMI", "CNTP", "EREF", "MARF", "CSID", "IBAN", "BIC", "ISDT", "ORDP", "BENM",
        "ADDR", "PURP", "TRTP", "RTRN", "ULTC", "ULTD", "PREF", "SVCL",
    ];
    let parts: Vec<&str> = crate::text::start(text, 2000).strip_prefix('/')?.split('/').collect();
    let after = |code: &str| {
        let from = parts.iter().position(|part| *part == code)? + 1;
        Some(
            parts[from..]
                .iter()
                .copied()
                .take_while(|part| !CODES.contains(part))
                .collect::<Vec<_>>(),
        )
    };
    let payee = after("NAME")
        .map(|name| name.join("/"))
        .or_else(|| Some((*after("CNTP")?.get(2)?).to_owned()));
    let memo = after("REMI").map(|mut memo| {
        memo.retain(|part| !matches!(part.trim(), "" | "USTD" | "STRD" | "CUR"));
        memo.join("/")
    });
    (payee.is_some() || memo.is_some())
        .then(|| (payee.unwrap_or_default().trim_end_matches('/').into(), memo.unwrap_or_default()))
}
