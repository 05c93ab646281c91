//! Bytes to text, on files built here.

use std::io::{Cursor, Write};

use balance_files::{MAX_BYTES, to_text};
use zip::write::SimpleFileOptions;

/// A workbook with one sheet for each `sheetData`. Style 1 is a date.
fn xlsx(sheets: &[&str]) -> Vec<u8> {
    let each = |part: &str| {
        (0..sheets.len()).map(|index| part.replace('@', &index.to_string())).collect::<String>()
    };
    let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let parts = [
        (
            "_rels/.rels",
            format!(
                r#"<Relationships><Relationship Id="r" Type="{kind}/officeDocument" Target="xl/workbook.xml"/></Relationships>"#
            ),
        ),
        (
            "xl/workbook.xml",
            format!(
                r#"<workbook xmlns:r="{kind}"><sheets>{}</sheets></workbook>"#,
                each(r#"<sheet name="S@" sheetId="@" r:id="r@"/>"#)
            ),
        ),
        (
            "xl/_rels/workbook.xml.rels",
            format!(
                "<Relationships>{}</Relationships>",
                each(&format!(
                    r#"<Relationship Id="r@" Type="{kind}/worksheet" Target="worksheets/@.xml"/>"#
                ))
            ),
        ),
        (
            "xl/styles.xml",
            r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>"#
                .into(),
        ),
    ];
    let sheets = sheets.iter().enumerate().map(|(index, data)| {
        (
            format!("xl/worksheets/{index}.xml"),
            format!("<worksheet><sheetData>{data}</sheetData></worksheet>"),
        )
    });
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in
        parts.into_iter().map(|(name, content)| (name.to_owned(), content)).chain(sheets)
    {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn code(bytes: &[u8]) -> &'static str {
    to_text(bytes).unwrap_err().code
}

#[test]
fn decodes_text_and_drops_nul() {
    let text = "Empfänger;Bäckerei Süd;Gebühr";
    let wide: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        text.as_bytes(),
        &wide,
        &encoding_rs::WINDOWS_1252.encode(text).0,
        format!("\u{feff}{text}\0").as_bytes(),
    ] {
        assert_eq!(to_text(bytes).unwrap(), text);
    }
}

#[test]
fn a_workbook_gives_iso_dates_and_exact_numbers() {
    let cells = r#"<row r="2"><c r="A2" s="1"><v>45670</v></c><c r="B2" t="inlineStr"><is><t>A, "B"</t></is></c><c r="D2"><v>80.010000000000005</v></c><c r="E2"><v>1.234</v></c></row>"#;
    assert_eq!(to_text(&xlsx(&[cells])).unwrap(), "\n2025-01-13,\"A, \"\"B\"\"\",,80.01,1.2340\n");
}

#[test]
fn several_sheets_are_named() {
    let cell = r#"<row r="1"><c r="A1"><v>1</v></c></row>"#;
    assert_eq!(to_text(&xlsx(&[cell, cell])).unwrap(), "\u{c}sheet: S0\n1\n\u{c}sheet: S1\n1\n");
}

#[test]
fn refuses_what_is_no_statement() {
    assert!(to_text(b"%PDF-1.7").unwrap_err().hint.contains("CSV"));
    assert_eq!(code(&xlsx(&[""])[..100]), "unreadable_file");
    assert_eq!(code(&[0xd0, 0xcf, 0x11, 0xe0, 0, 0]), "unreadable_file");
}

#[test]
fn refuses_small_files_that_would_grow_huge() {
    assert_eq!(code(&vec![b' '; MAX_BYTES + 1]), "too_large");
    assert_eq!(
        code(&xlsx(&[r#"<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>"#])),
        "too_large"
    );

    let mut bomb = xlsx(&[""]);
    let directory = bomb.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    bomb[directory + 24..directory + 28].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    assert_eq!(code(&bomb), "too_large");
}
