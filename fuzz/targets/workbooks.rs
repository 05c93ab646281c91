//! Any bytes, read as a file, as the sheet inside an XLSX, and as the records inside an XLS.
//! Changed from outside, a container would only fail its checksums.
#![no_main]

use std::io::{Cursor, Write};

use balance_files::to_text;
use zip::write::SimpleFileOptions;

const AROUND_A_SHEET: [(&str, &str); 4] = [
    (
        "_rels/.rels",
        r#"<Relationships><Relationship Id="r" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" Target="xl/workbook.xml"/></Relationships>"#,
    ),
    (
        "xl/workbook.xml",
        r#"<workbook xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><sheets><sheet name="S" sheetId="1" r:id="r"/></sheets></workbook>"#,
    ),
    (
        "xl/_rels/workbook.xml.rels",
        r#"<Relationships><Relationship Id="r" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet" Target="sheet.xml"/></Relationships>"#,
    ),
    (
        "xl/styles.xml",
        r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>"#,
    ),
];

libfuzzer_sys::fuzz_target!(init: abort_only_on_own_panics(), |bytes: &[u8]| {
    for file in [bytes, &xlsx(bytes), &xls(bytes)] {
        assert!(!to_text(file).is_ok_and(|text| text.contains('\0')));
    }
});

/// `to_text` turns a library's panic into a refusal, and would hide one of ours with it.
fn abort_only_on_own_panics() {
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let file = panic.location().map_or("", |location| location.file());
        if file.contains("gateway/files") || file.starts_with("targets/") {
            abort(panic);
        }
    }));
}

fn xlsx(sheet: &[u8]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let around = AROUND_A_SHEET.map(|(name, content)| (name, content.as_bytes()));
    for (name, content) in around.into_iter().chain([("xl/sheet.xml", sheet)]) {
        archive.start_file(name, stored).expect("it is in memory");
        archive.write_all(content).expect("it is in memory");
    }
    archive.finish().expect("it is in memory").into_inner()
}

fn xls(records: &[u8]) -> Vec<u8> {
    let mut file = cfb::CompoundFile::create(Cursor::new(Vec::new())).expect("it is in memory");
    let stream = file.create_stream("Workbook");
    stream.and_then(|mut stream| stream.write_all(records)).expect("it is in memory");
    file.into_inner().into_inner()
}
